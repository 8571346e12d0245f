//! Slack's export: lists of people and channels, and a file of messages for each channel and day.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use loci_palace::{DrawerId, ThreadId, Voice};
use regex::{Captures, Regex};
use serde_json::Value;

use super::Context;
use super::harvest::{Harvest, Skip, hosted};
use super::json::{self, Fields};

/// Part of every id, so it can never change. Channels go in a wing of this name.
const FORMAT: &str = "slack";

/// The files that describe a workspace.
pub(super) const LISTS: [&str; 5] =
    ["users.json", "channels.json", "groups.json", "mpims.json", "dms.json"];

/// The kinds of message that someone said.
const SAID: &[&str] = &[
    "bot_message",
    "me_message",
    "thread_broadcast",
    "reply_broadcast",
    "file_share",
    "file_comment",
];

static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>").expect("it is valid"));
static ACCESS_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[?&]t=xox[\w-]+").expect("it is valid"));

pub(super) fn recognises(keys: &[String]) -> bool {
    ["type", "subtype", "user", "bot_id"].iter().any(|key| json::has(keys, &["ts", key]))
}

#[derive(Debug, Default)]
pub(super) struct Workspace {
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
    /// `list` gives the text of one of [`LISTS`], if it is there.
    pub(super) fn read(list: impl FnMut(&str) -> Option<String>) -> Self {
        let parse = |text: Option<String>| {
            serde_json::from_str::<Vec<Value>>(&json::mend_surrogates(&text?)).ok()
        };
        let [users, channels, groups, parties, directs] =
            LISTS.map(list).map(|text| parse(text).unwrap_or_default());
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

    pub(super) fn read_message(
        &self,
        item: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let message = json::value(item)?;
        if message.text("subtype").is_some_and(|subtype| !SAID.contains(&subtype)) {
            harvest.skip(Skip::Bookkeeping);
            return Ok(());
        }
        let at = context.time(&message["ts"], harvest).ok_or("it has no time in \"ts\"")?;
        let folder =
            context.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
        let channel = self.channels.get(&*folder);
        let channel_id = channel.map_or(&*folder, |channel| &channel.id);
        let id =
            DrawerId::hosted(FORMAT, &format!("{channel_id} {}", json::spelled(&message["ts"])), 0);

        let is_bot = message.text("bot_id").is_some() || message["subtype"] == "bot_message";
        // A person's attachments are previews of links, and a bot's are often all that it says.
        let attached = message.list("attachments").iter().filter(|_| is_bot);
        let attached = attached
            .filter_map(|attachment| attachment.text("text").or(attachment.text("fallback")));
        let own =
            message.text("text").map_or_else(|| in_blocks(&message["blocks"]), |text| vec![text]);
        let text = self.plain(&own.into_iter().chain(attached).collect::<Vec<_>>().join("\n"));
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
            harvest.skip(Skip::Empty);
        }
        let known = message.text("user").and_then(|user| self.names.get(user).cloned());
        let author = known
            .or(message["user_profile"].owned("real_name"))
            .or(message["bot_profile"].owned("name"));
        let author = author.or_else(|| {
            ["username", "user", "bot_id"].iter().find_map(|field| message.owned(field))
        });
        entries.iter_mut().for_each(|entry| entry.author.clone_from(&author));
        harvest.carry_private_spans(0, &mut entries);

        // Replies lie under their own days, and the message that began them may have been filed
        // before it had any.
        let stretch = message.owned("thread_ts").unwrap_or_else(|| context.stem());
        let thread = ThreadId::new(FORMAT, &[channel_id, &stretch]);
        let conversation = harvest.conversation(thread, FORMAT, &format!("{folder}/{stretch}"));
        (conversation.wing, conversation.room) =
            match channel.and_then(|channel| channel.person.clone()) {
                Some(person) => (Some(person), Some("direct-messages".to_owned())),
                None => (Some(FORMAT.to_owned()), Some(folder.into_owned())),
            };
        conversation.entries.extend(entries);
        Ok(())
    }
}

/// The texts of a message's layout, however deep they lie.
fn in_blocks(blocks: &Value) -> Vec<&str> {
    match (blocks, blocks.text("text")) {
        (_, Some(text)) => vec![text],
        (Value::Array(items), _) => items.iter().flat_map(in_blocks).collect(),
        (Value::Object(fields), _) => fields.values().flat_map(in_blocks).collect(),
        _ => Vec::new(),
    }
}
