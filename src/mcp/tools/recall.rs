//! Recall in steps: a line per hit, then its neighbours, then whole drawers.

use anyhow::{Result, ensure};
use loci_palace::{Filter, Hall, Memory, Mode, Voice, readable};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{id, refuse_unused, word};
use crate::cite::{self, LINE_CHARS};
use crate::mcp::desk::Desk;
use crate::mcp::page::Answer;
use crate::mcp::tool::{Effect, Tool};

const MOST_HITS: usize = 200;

/// A count within the cap, and a note if it had to be lowered.
fn capped(name: &str, wanted: usize) -> (usize, Option<String>) {
    let note =
        (wanted > MOST_HITS).then(|| format!("{name} was lowered to {MOST_HITS}, its highest"));
    (wanted.min(MOST_HITS), note)
}

/// Search all past conversations, notes and diaries by words and meaning. Use it before answering
/// about earlier work, decisions or preferences. Covers all wings (projects), the current one first.
/// Gives a dated line per hit, and the current facts about anything the query names.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// A question, words or an id. Empty lists what the filters keep, newest first
    query: String,
    /// Only this project, or "personal"
    wing: Option<String>,
    /// Only this topic
    room: Option<String>,
    #[schemars(extend("enum" = Hall::WORDS))]
    hall: Option<String>,
    /// "user" is what the person typed
    #[schemars(extend("enum" = Voice::WORDS))]
    voice: Option<String>,
    #[schemars(extend("enum" = Memory::WORDS))]
    memory: Option<String>,
    /// A conversation's id
    thread: Option<String>,
    author: Option<String>,
    host: Option<String>,
    /// Only tool calls on this path
    file: Option<String>,
    /// Only calls to this tool
    tool: Option<String>,
    /// Only failed tool calls
    failed: Option<bool>,
    /// Such as 2025-03-14, yesterday, 2 weeks ago
    since: Option<String>,
    before: Option<String>,
    /// With wing: also rooms joined to it
    tunnels: Option<bool>,
    /// One hit per conversation
    by_thread: Option<bool>,
    #[schemars(extend("enum" = Mode::WORDS))]
    mode: Option<String>,
    /// Slower, more exact
    rerank: Option<bool>,
    /// Also the team's server
    remote: Option<bool>,
    /// Default 10
    limit: Option<usize>,
}

impl Tool for Search {
    const NAME: &str = "search";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, desk: &Desk) -> Result<Answer> {
        let mut filter = Filter::default();
        filter.wings.extend(self.wing);
        filter.rooms.extend(self.room);
        filter.halls.extend(word::<Hall>("hall", self.hall)?);
        filter.voices.extend(word::<Voice>("voice", self.voice)?);
        filter.memories.extend(word::<Memory>("memory", self.memory)?);
        filter.thread = self.thread.map(|thread| id(&thread).to_owned());
        filter.authors.extend(self.author);
        filter.hosts.extend(self.host);
        filter.files.extend(self.file);
        filter.tools.extend(self.tool);
        filter.failed = self.failed.unwrap_or(false);
        filter.since = desk.time("since", self.since.as_deref())?;
        filter.before = desk.time("before", self.before.as_deref())?;
        filter.tunnels = self.tunnels.unwrap_or(false);
        let (limit, lowered) = capped("limit", self.limit.unwrap_or(10));
        let [is_remote, by_thread, rerank] =
            [self.remote, self.by_thread, self.rerank].map(|flag| flag == Some(true));
        let mode = word("mode", self.mode)?.unwrap_or(Mode::Hybrid);
        if self.query.trim().is_empty() {
            let only_here = "only this palace is listed; give a query to search the team's server";
            refuse_unused(
                "without a query",
                &[("mode", mode != Mode::Hybrid), ("rerank", rerank)],
            )?;
            let only_here = is_remote.then(|| only_here.to_owned());
            return Ok(list(desk, &filter, limit, by_thread)?.noting(lowered).noting(only_here));
        }

        let mut search = loci_palace::Search::new(self.query);
        search.home = if filter.wings.is_empty() { desk.current_wing()? } else { None };
        (search.filter, search.limit) = (filter, limit);
        (search.by_thread, search.rerank, search.mode) = (by_thread, rerank, mode);
        search.remotes = if is_remote { desk.palace.servers()? } else { Vec::new() };
        let mut found = desk.palace.search(&search)?;
        found
            .warnings
            .extend((is_remote && search.remotes.is_empty()).then(|| cite::NO_SERVER.to_owned()));
        let facts = found.facts.iter().map(|fact| format!("Fact: {}", desk.fact(fact)));
        let hits = found.hits.iter().map(|hit| cite::hit(hit, LINE_CHARS, &desk.calendar));
        Ok(Answer::quoting(found.named.iter().map(cite::subject).chain(facts).chain(hits))
            .or_say("Nothing found. Try other words or fewer filters.")
            .noting(lowered)
            .noting(found.warnings))
    }
}

fn list(desk: &Desk, filter: &Filter, limit: usize, by_thread: bool) -> Result<Answer> {
    ensure!(
        by_thread || *filter != Filter::default(),
        "the query is empty; say what to look for, or give a filter"
    );
    let listing = match by_thread {
        true => desk.palace.list_by_thread(filter, limit)?,
        false => desk.palace.list(filter, Some(limit))?,
    };
    let lines = listing
        .items
        .iter()
        .map(|drawer| cite::line(&drawer.card, &readable(drawer), LINE_CHARS, &desk.calendar));
    let more = listing.total - listing.items.len() as u64;
    let more = (more > 0).then(|| format!("{more} more; raise limit, or add a filter"));
    Ok(Answer::quoting(lines)
        .or_say("Nothing passes those filters.")
        .noting(listing.warnings.into_iter().chain(more)))
}

/// Show the messages around one, a line each, in order.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Timeline {
    /// A hit's id, or a conversation's to start at its beginning
    id: String,
    /// How many on each side; default 5
    around: Option<usize>,
}

impl Tool for Timeline {
    const NAME: &str = "timeline";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, desk: &Desk) -> Result<Answer> {
        let centre = id(&self.id).to_lowercase();
        let (around, lowered) = capped("around", self.around.unwrap_or(5));
        let servers = desk.palace.servers().unwrap_or_default();
        let drawers = desk.palace.timeline_with(id(&self.id), around as u32, &servers)?;
        let thread = drawers.iter().find_map(|drawer| drawer.card.thread);
        let lines = drawers.iter().map(|drawer| {
            let is_centre = drawer.card.id.to_string().starts_with(&centre);
            let (mark, most) = if is_centre { ("> ", 4 * LINE_CHARS) } else { ("", LINE_CHARS) };
            format!("{mark}{}", cite::line(&drawer.card, &readable(drawer), most, &desk.calendar))
        });
        Ok(Answer::quoting(
            thread
                .map(|thread| format!("Conversation {}", thread.short()))
                .into_iter()
                .chain(lines),
        )
        .noting(lowered))
    }
}

/// Read whole memories or conversations, word for word, by their ids.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Read {
    ids: Vec<String>,
}

impl Tool for Read {
    const NAME: &str = "read";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, desk: &Desk) -> Result<Answer> {
        ensure!(!self.ids.is_empty(), "ids is empty; give at least one, from `search`");
        let (mut texts, servers) = (Vec::new(), desk.palace.servers().unwrap_or_default());
        for wanted in &self.ids {
            let opened = desk.palace.open_id(wanted, &servers)?;
            texts.extend(opened.subject.iter().map(cite::subject));
            texts.extend(opened.drawers.iter().map(|drawer| {
                format!("{}:\n{}", cite::heading(&drawer.card, &desk.calendar), drawer.text)
            }));
        }
        Ok(Answer::quoting([texts.join("\n\n")]))
    }
}
