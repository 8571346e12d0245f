//! Slack's export: lists of people and channels, and a file of messages for each channel and day.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use loci_core::{DrawerId, ThreadId, Voice};
use regex::{Captures, Regex};
use serde_json::Value;

use super::common::{FileContext, hosted};
use super::{Format, Sample};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::skip::Skip;

/// Part of every id, so it can never change. Channels go in a wing of this name.
const FORMAT: &str = "slack";

/// The files that describe a workspace: its people, and then its channels.
pub(crate) const LISTS: [&str; 6] =
    ["users.json", "org_users.json", "channels.json", "groups.json", "mpims.json", "dms.json"];

/// How the kinds of message end that no one said.
const NOTICES: &[&str] = &[
    "_join",
    "_leave",
    "_name",
    "archive",
    "pinned_item",
    "bot_add",
    "bot_remove",
    "bot_enable",
    "bot_disable",
    "_changed",
    "_deleted",
    "_replied",
    "tombstone",
    "reminder_add",
    "huddle_thread",
    "_to_private",
    "_to_public",
    "_permissions",
    "file_mention",
    "_canvas_updated",
    "sh_room_created",
    "joiner_notification",
];

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>").expect("it is valid"));

static ACCESS_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[?&]t=xox[\w-]+").expect("it is valid"));

pub(crate) fn recognises(sample: &Sample) -> bool {
    sample.has(&["ts"])
        && sample.has_any(&["type", "subtype", "user", "bot_id"])
        && !sample.has(&["role", "content"])
}

#[derive(Debug, Default)]
pub(crate) struct Workspace {
    /// People and channels by their ids.
    names: HashMap<String, String>,
    /// By the names of their folders.
    channels: HashMap<String, Channel>,
}

#[derive(Debug)]
struct Channel {
    id: String,
    /// For direct messages, whom they are with.
    person: Option<String>,
}

impl Workspace {
    /// `list` gives the text of a file, if it is there. In Enterprise Grid a workspace lies in
    /// `teams/`, and the lists above that hold for it too.
    pub(crate) fn load(root: &Path, mut list: impl FnMut(&Path) -> Option<String>) -> Self {
        let grid = root.parent().filter(|teams| teams.ends_with("teams")).and_then(Path::parent);
        let [users, members, channels, groups, parties, directs] = LISTS.map(|name| {
            let texts =
                grid.into_iter().chain([root]).filter_map(|folder| list(&folder.join(name)));
            let parse =
                |text: String| serde_json::from_str::<Vec<Value>>(&json::mend_surrogates(&text));
            texts.flat_map(parse).flatten().collect::<Vec<_>>()
        });
        let mut users = [users, members].concat();
        users.sort_by_key(|user| user.owned("id"));
        users.dedup_by_key(|user| user.owned("id"));
        let mut workspace = Self::default();
        for named in users.iter().chain(&channels).chain(&groups) {
            let name = named
                .owned("real_name")
                .or(named["profile"].owned("real_name"))
                .or(named.owned("name"));
            workspace.names.extend(named.owned("id").zip(name));
        }
        for channel in channels.iter().chain(&groups).chain(&parties) {
            let id = channel.owned("id").map(|id| Channel { id, person: None });
            workspace.channels.extend(channel.owned("name").zip(id));
        }
        // The export does not say whose it is. Its owner is in every direct conversation, and if
        // several are, presumably owns the workspace.
        let is_in_all = |user: &&Value| {
            directs.iter().all(|direct| direct.list("members").contains(&user["id"]))
        };
        let mut owners: Vec<&Value> = users.iter().filter(is_in_all).collect();
        if owners.len() > 1 {
            owners.retain(|user| user["is_primary_owner"] == true);
        }
        for direct in &directs {
            let mut members: Vec<&Value> = direct.list("members").iter().collect();
            members.dedup();
            if members.len() > 1 {
                members.retain(|member| owners.iter().all(|owner| owner["id"] != **member));
            }
            let people: Vec<&str> = members
                .iter()
                .filter_map(|member| Some(workspace.name(member.as_str()?)))
                .collect();
            let person = Some(people.join(" and ")).filter(|person| !person.is_empty());
            workspace
                .channels
                .extend(direct.owned("id").map(|id| (id.clone(), Channel { id, person })));
        }
        workspace
    }

    fn name<'a>(&'a self, id: &'a str) -> &'a str {
        self.names.get(id).map_or(id, String::as_str)
    }

    /// A text as it was typed and shown, without the markup that Slack stores it in.
    fn plain(&self, text: &str) -> String {
        let text = MARKUP.replace_all(text, |found: &Captures| {
            let (target, label) = (&found[2], found.get(3).map(|label| label.as_str()));
            match (&found[1], label) {
                ("!", label) => format!("@{}", label.unwrap_or(target).trim_start_matches('@')),
                ("", Some(label)) if target.ends_with(label) => label.to_owned(),
                ("", Some(label)) => format!("{label} ({target})"),
                ("", None) => target.to_owned(),
                (sign, label) => format!(
                    "{sign}{}",
                    self.names.get(target).map(String::as_str).or(label).unwrap_or(target)
                ),
            }
        });
        let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        ACCESS_TOKEN.replace_all(&text, "").into_owned()
    }
}

/// It is not in the list of formats, since a day's file cannot be read without the lists beside it.
impl Format for Rc<Workspace> {
    fn read(
        &mut self,
        item: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let message = json::value(item)?;
        let subtype = message.text("subtype").unwrap_or_default();
        if NOTICES.iter().any(|ending| subtype.ends_with(ending)) {
            parsed.skip(Skip::Bookkeeping);
            return Ok(());
        }
        let at = context.time(&message["ts"], parsed).ok_or("it has no time in \"ts\"")?;
        let folder =
            context.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let channel = self.channels.get(&*folder);
        let channel_id = channel.map_or(&*folder, |channel| &channel.id);
        let id_in = |channel| {
            DrawerId::hosted(FORMAT, &format!("{channel} {}", json::spelled(&message["ts"])), 0)
        };
        let id = id_in(channel_id);

        let is_bot = message.text("bot_id").is_some()
            || matches!(subtype, "bot_message" | "slackbot_response");
        let text = self.plain(&said(&message, is_bot).join("\n"));
        let voice = if is_bot { Voice::Assistant } else { Voice::User };
        let mut entries: Vec<_> =
            (!text.trim().is_empty()).then(|| hosted(id, voice, text, at)).into_iter().collect();
        let files = message
            .list("files")
            .iter()
            .map(|file| format!("[file: {}]", file.text("name").unwrap_or("unnamed")));
        let forwarded = message
            .list("attachments")
            .iter()
            .filter(|attachment| attachment["is_share"] == true && !is_bot);
        for (index, text) in files
            .chain(forwarded.filter_map(|shared| Some(self.plain(shared.text("text")?))))
            .enumerate()
        {
            entries.push(hosted(id.part(index), Voice::Document, text, at));
        }
        if entries.is_empty() {
            parsed.skip(Skip::Empty);
        }
        let speaker = message.text("user").or(message["comment"].text("user"));
        let known = speaker.and_then(|user| self.names.get(user).cloned());
        let author = known
            .or(message["user_profile"].owned("real_name"))
            .or(message["bot_profile"].owned("name"));
        let author = author.or_else(|| {
            ["username", "user", "bot_id"].iter().find_map(|field| message.owned(field))
        });
        entries.iter_mut().for_each(|entry| entry.author.clone_from(&author));
        parsed.carry_private_spans(0, &mut entries);

        // Replies lie under their own days, and the message that began them may have been filed
        // before it had any.
        let stretch = message.owned("thread_ts").unwrap_or_else(|| context.stem());
        let thread = ThreadId::new(FORMAT, &[channel_id, &stretch]);
        // A zip without `users.json` was once read as if it had no lists.
        if channel_id != folder {
            let (thread, former) = (ThreadId::new(FORMAT, &[&folder, &stretch]), id_in(&folder));
            let parts = (0..entries.len()).map(|index| (id.part(index), former.part(index)));
            let ids: Vec<_> = parts.chain([(id, former)]).collect();
            for entry in &mut entries {
                let former = ids.iter().find(|(id, _)| Some(*id) == entry.hosted_id());
                entry.formerly = former.map(|(_, former)| (thread, *former));
            }
        }
        let conversation = parsed.conversation(thread, FORMAT, &format!("{folder}/{stretch}"));
        (conversation.wing, conversation.room) =
            match channel.and_then(|channel| channel.person.clone()) {
                Some(person) => (Some(person), Some("direct-messages".to_owned())),
                None => (Some(FORMAT.to_owned()), Some(folder.into_owned())),
            };
        conversation.entries.extend(entries);
        Ok(())
    }
}

/// A person's blocks repeat their text, and their attachments are previews of links. A bot's text is
/// often only a stand-in for those.
fn said(message: &Value, is_bot: bool) -> Vec<&str> {
    let own =
        message.text("topic").or(message.text("purpose")).or(message["comment"].text("comment"));
    let own = own.or(message.text("text"));
    let mut said: Vec<&str> = own.into_iter().collect();
    let mut more = if is_bot || own.is_none() { in_blocks(&message["blocks"]) } else { Vec::new() };
    for attachment in message.list("attachments").iter().filter(|_| is_bot) {
        let fields =
            attachment.list("fields").iter().flat_map(|it| [it.text("title"), it.text("value")]);
        let texts = ["pretext", "title", "text"].map(|field| attachment.text(field)).into_iter();
        let mut texts: Vec<&str> = texts.chain(fields).flatten().collect();
        texts.extend(in_blocks(&attachment["blocks"]));
        more.extend(if texts.is_empty() {
            attachment.text("fallback").into_iter().collect()
        } else {
            texts
        });
    }
    said.extend(more.into_iter().filter(|text| own.is_none_or(|own| !own.contains(text))));
    said
}

/// The texts of a message's layout, however deep they lie.
fn in_blocks(blocks: &Value) -> Vec<&str> {
    match (blocks, blocks.text("text")) {
        (Value::Object(block), _) if block.get("type").is_some_and(|kind| kind == "actions") => {
            Vec::new()
        }
        (_, Some(text)) => vec![text],
        (Value::Array(items), _) => items.iter().flat_map(in_blocks).collect(),
        (Value::Object(fields), _) => fields.values().flat_map(in_blocks).collect(),
        _ => Vec::new(),
    }
}
