//! What the pages of an export say. None tells when it was written, so that git sees only real changes.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use loci_palace::{
    Calendar, Contents, Drawer, Fact, Filter, Palace, Place, Thread, Voice, readable,
};

use super::markdown::{escaped, fenced, prose};
use super::tree::Tree;
use crate::cite;
use crate::cli::terminal::count;

pub(super) const INDEX: &str = "index.md";

#[derive(Default)]
struct Room {
    threads: Vec<Thread>,
    /// The drawers that are in no thread.
    notes: Vec<Drawer>,
}

/// With `contents`, only those.
pub(super) fn write(
    palace: &Palace,
    contents: Option<&Contents>,
    calendar: &Calendar,
    tree: &mut Tree,
) -> Result<()> {
    let mut wings: BTreeMap<String, BTreeMap<String, Room>> = BTreeMap::new();
    let mut threads = HashSet::new();
    for drawer in palace.drawers().all()? {
        let drawer = drawer?;
        match drawer.card.thread {
            _ if !is_among(contents, &drawer) => {}
            Some(thread) => _ = threads.insert(thread),
            None => {
                let rooms = wings.entry(drawer.card.wing.clone()).or_default();
                rooms.entry(drawer.card.room.clone()).or_default().notes.push(drawer);
            }
        }
    }
    for thread in palace.drawers().threads(&Filter::default(), None)?.items {
        if contents.is_none() || threads.contains(&thread.id) {
            let rooms = wings.entry(thread.wing.clone()).or_default();
            rooms.entry(thread.room.clone()).or_default().threads.push(thread);
        }
    }
    let has_place =
        |place: &Place| wings.get(&place.wing).is_some_and(|rooms| rooms.contains_key(&place.room));
    let mut tunnels = palace.places().explicit_tunnels(None)?;
    tunnels.retain(|it| contents.is_none() || has_place(&it.from) && has_place(&it.to));

    let mut index = "# Palace\n\n".to_owned();
    for (wing, rooms) in wings {
        let folder = tree.name("", &wing);
        index += &format!(
            "- [{}]({folder}/{INDEX}), {}\n",
            escaped(&wing),
            count(rooms.len() as u64, "room")
        );
        let mut page = format!("# {}\n\n[Palace](../{INDEX})\n", escaped(&wing));
        for (name, room) in rooms {
            page += &format!("\n## {}\n\n", escaped(&name));
            page += &Writer { palace, contents, calendar, wing: &wing, room: &name }
                .room(room, &folder, tree)?;
        }
        tree.write(format!("{folder}/{INDEX}"), &page)?;
    }

    let mut facts = palace.facts().all(None)?;
    facts.retain(|fact| contents.is_none_or(|it| it.has(fact)));
    if !facts.is_empty() {
        index += &format!("\n[Facts](facts.md), {}\n", facts.len());
        let line = |fact: &Fact| {
            format!(
                "- {}\n",
                escaped(&format!(
                    "{} ({})",
                    fact.triple,
                    cite::standing(fact, calendar.now(), calendar)
                ))
            )
        };
        tree.write(
            "facts.md".to_owned(),
            &format!("# Facts\n\n{}", facts.iter().map(line).collect::<String>()),
        )?;
    }
    let tunnels = tunnels.into_iter().map(|tunnel| {
        let label = tunnel.label.map(|label| format!(": {label}")).unwrap_or_default();
        format!("- Between {}\n", escaped(&format!("{} and {}{label}", tunnel.from, tunnel.to)))
    });
    let tunnels: String = tunnels.collect();
    if !tunnels.is_empty() {
        index += &format!("\n## Tunnels\n\n{tunnels}");
    }
    tree.write(INDEX.to_owned(), &index)
}

fn is_among(contents: Option<&Contents>, drawer: &Drawer) -> bool {
    contents.is_none_or(|it| it.drawers.contains(&drawer.card.id))
}

struct Writer<'a> {
    palace: &'a Palace,
    contents: Option<&'a Contents>,
    calendar: &'a Calendar,
    wing: &'a str,
    room: &'a str,
}

impl Writer<'_> {
    /// Returns the list of its pages, for the wing's index.
    fn room(
        &self,
        Room { mut threads, mut notes }: Room,
        wing_folder: &str,
        tree: &mut Tree,
    ) -> Result<String> {
        let (folder, mut list) = (tree.name(wing_folder, self.room), String::new());
        if !notes.is_empty() {
            notes.sort_by_key(|note| note.card.said_at);
            list +=
                &format!("- [Notes]({folder}/notes.md), {}\n", count(notes.len() as u64, "drawer"));
            tree.write(format!("{wing_folder}/{folder}/notes.md"), &self.page("Notes", &notes))?;
        }
        threads.sort_by_key(|thread| (thread.first_said_at, thread.id.to_string()));
        for mut thread in threads {
            let filter = Filter { thread: Some(thread.id.to_string()), ..Filter::default() };
            let day = self.calendar.day(thread.first_said_at);
            let mut drawers = self.palace.drawers().list(&filter, None)?.items;
            // A title may be the opening of a message that stays behind.
            if drawers
                .iter()
                .find(|it| it.card.voice == Voice::User)
                .is_some_and(|it| !is_among(self.contents, it))
            {
                "Conversation".clone_into(&mut thread.title);
            }
            let name = tree.name(&thread.id.to_string(), &format!("{day} {}", thread.title));
            let page = format!("{folder}/{name}-{}.md", thread.id.short());
            list += &format!(
                "- {day} [{}]({page}), {}, {}\n",
                escaped(&thread.title),
                escaped(&thread.host),
                count(thread.drawers, "drawer")
            );
            drawers.retain(|drawer| is_among(self.contents, drawer));
            tree.write(format!("{wing_folder}/{page}"), &self.page(&thread.title, &drawers))?;
        }
        Ok(list)
    }

    fn page(&self, title: &str, drawers: &[Drawer]) -> String {
        let mut page = format!(
            "# {}\n\n[{}](../{INDEX}) / {}\n",
            escaped(title),
            escaped(self.wing),
            escaped(self.room)
        );
        // A document is shown as it is now.
        let is_history = |drawer: &&Drawer| {
            drawer.card.abandoned && drawer.card.host.as_deref() == Some("document")
        };
        for drawer @ Drawer { card, .. } in drawers.iter().filter(|drawer| !is_history(drawer)) {
            let marks = [
                (card.is_error, "failed"),
                (card.is_expired, "expired"),
                (card.abandoned, "abandoned"),
                (card.pinned, "pinned"),
            ];
            let marks = marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark));
            let who = card.tool.as_deref().or(card.author.as_deref());
            let heading: Vec<&str> = [card.voice.as_str()]
                .into_iter()
                .chain(who)
                .chain(card.teammate.as_deref())
                .chain(card.todo.map(|todo| todo.as_str()))
                .chain(marks)
                .collect();
            let regarding = card.regarding.as_deref().filter(|regarding| *regarding != title);
            let regarding = regarding
                .map(|regarding| format!(", regarding {}", escaped(regarding)))
                .unwrap_or_default();
            let is_code = card.voice == Voice::Document
                && card.paths.iter().any(|path| !path.to_lowercase().ends_with(".md"));
            let body = match card.voice {
                Voice::ToolCall | Voice::ToolResult => fenced(&readable(drawer)),
                _ if is_code => fenced(&drawer.text),
                _ => prose(&drawer.text),
            };
            let (heading, time) =
                (escaped(&heading.join(", ")), self.calendar.minute(card.said_at));
            page += &format!(
                "\n---\n\n## {heading}\n\n{time}, `{}`{regarding}\n\n{body}\n",
                card.id.short()
            );
            if let Some(it) = &card.corrected_by {
                page += &format!(
                    "\nCorrected in `{}`: {}\n",
                    it.id.short(),
                    escaped(&loci_palace::brief(&it.text, 400))
                );
            }
        }
        page
    }
}
