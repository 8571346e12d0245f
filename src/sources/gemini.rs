//! Gemini CLI's sessions: a log of lines, or in older versions one document.

use std::path::Path;

use loci_palace::{DrawerId, Entry, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Context;
use super::calls::Calls;
use super::harvest::{Harvest, Skip, hosted, hosted_id};
use super::json::{self, Fields};

/// Part of every id, so it can never change.
const FORMAT: &str = "gemini-cli";

pub(super) fn recognises(keys: &[String]) -> bool {
    json::has(keys, &["sessionid", "projecthash"]) || json::has(keys, &["sessionid", "starttime"])
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    session: Option<String>,
    parent: Option<String>,
    /// The SHA-256 of its project's folder.
    project: Option<String>,
    folder: Option<String>,
    has_messages: bool,
    rewound_to: Option<DrawerId>,
    last_time: Option<Time>,
    calls: Calls,
}

/// A message's content is a string, a part or a list of either.
fn parts(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

fn is_snapshot(text: &str) -> bool {
    text.trim_start().starts_with('<') && text.contains("<state_snapshot>")
}

impl Reader {
    pub(super) fn thread(&self) -> ThreadId {
        ThreadId::new(FORMAT, &[self.session()])
    }

    fn session(&self) -> &str {
        self.session.as_deref().unwrap_or_default()
    }

    pub(super) fn read(
        &mut self,
        record: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let record = json::value(record)?;
        if self.session.is_none() {
            self.begin(&record, context, harvest);
        }
        let header = record.get("$set").unwrap_or(&record);
        let mut entries = Vec::new();
        if let Some(id) = record.text("$rewindTo") {
            self.rewound_to = Some(hosted_id(FORMAT, self.session(), id, 0));
        } else if let Some(messages) = header["messages"].as_array() {
            // After a compression they are earlier messages under new ids, behind their summary.
            let is_repeat = self.has_messages;
            for message in messages {
                let said = self.message(message, context, harvest);
                entries.extend(
                    said.into_iter().filter(|entry| !is_repeat || entry.voice == Voice::Summary),
                );
            }
        } else if record.get("type").is_some() {
            entries = self.message(&record, context, harvest);
            if let Some(first) = entries.first_mut() {
                first.rewinds = self.rewound_to.take();
            }
        } else {
            harvest.skip(Skip::Bookkeeping);
        }
        self.has_messages |= !entries.is_empty();
        if self.folder.is_none() {
            self.folder = entries
                .iter()
                .flat_map(|entry| &entry.paths)
                .find_map(|path| self.project_above(path));
        }

        let title = header.owned("summary").map(Title::Host);
        if !entries.is_empty() || title.is_some() {
            let conversation = harvest.conversation(self.thread(), FORMAT, self.session());
            conversation.parent =
                self.parent.as_deref().map(|parent| ThreadId::new(FORMAT, &[parent]));
            conversation.folder.clone_from(&self.folder);
            conversation.titles.extend(title);
            entries.into_iter().for_each(|entry| put(&mut conversation.entries, entry));
        }
        Ok(())
    }

    fn begin(&mut self, header: &Value, context: &Context, harvest: &mut Harvest) {
        self.session = header.owned("sessionId").or_else(|| Some(context.stem()));
        self.project = header.owned("projectHash");
        self.last_time = context.time(&header["startTime"], harvest);
        let above = context
            .path
            .parent()
            .and_then(Path::file_name)
            .filter(|_| header["kind"] == "subagent");
        self.parent = above.map(|parent| parent.to_string_lossy().into_owned());
        let chats = context.path.ancestors().take(3).find(|folder| folder.ends_with("chats"));
        let root =
            chats.and_then(|chats| std::fs::read(chats.with_file_name(".project_root")).ok());
        self.folder = root
            .map(|root| loci_palace::decode(&root).trim().to_owned())
            .filter(|root| !root.is_empty());
    }

    /// Old files hold only a hash of their folder, which one of those above a file that was used has.
    fn project_above(&self, path: &str) -> Option<String> {
        let hash = |folder: &str| {
            Sha256::digest(folder).iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        };
        let folders = path.match_indices(['/', '\\']).map(|(end, _)| &path[..end]);
        folders.chain([path]).find(|folder| Some(hash(folder)) == self.project).map(str::to_owned)
    }

    fn message(&mut self, message: &Value, context: &Context, harvest: &mut Harvest) -> Vec<Entry> {
        self.last_time = context.time(&message["timestamp"], harvest).or(self.last_time);
        let at = self.last_time.unwrap_or(context.modified);
        let key = message.owned("id").unwrap_or_else(|| at.millis().to_string());
        let id = hosted_id(FORMAT, self.session(), &key, 0);
        let mut entries = match message.word("type").as_str() {
            "user" => self.prompt(message, id, at),
            "gemini" => self.reply(message, id, at, context, harvest),
            kind => {
                harvest.pass_over(
                    !matches!(kind, "info" | "warning" | "error")
                        && !json::texts(&message["content"]).is_empty(),
                );
                Vec::new()
            }
        };
        self.calls.settle(&mut entries, harvest);
        entries
    }

    /// A tool's result comes here too, but is taken from its call.
    fn prompt(&mut self, message: &Value, id: DrawerId, at: Time) -> Vec<Entry> {
        let (mut typed, mut entries) = (Vec::new(), Vec::new());
        let shown = json::texts(&message["displayContent"]);
        for (index, part) in parts(&message["content"]).iter().enumerate() {
            let attached = |text: &str| hosted(id.part(index), Voice::Document, text, at);
            let Some(text) = part.as_str().or(part.text("text")) else {
                let kind = part["inlineData"].text("mimeType");
                entries.extend(kind.map(|kind| attached(&format!("[file: {kind}]"))));
                continue;
            };
            if ["<session_context>", "<hook_context>"]
                .iter()
                .any(|tag| text.trim_start().starts_with(tag))
            {
                let listed = json::between(text, "**Workspace Directories:**\n  - ", "\n");
                self.folder = self.folder.take().or(listed.map(|folder| folder.trim().to_owned()));
                self.calls.injected(text);
            } else if shown.is_empty() {
                typed.push(text);
            } else if !shown.contains(&text) && !text.trim().is_empty() {
                // What `@file` or a command was expanded to.
                entries.push(attached(text));
            }
        }
        let text = if shown.is_empty() { typed } else { shown }.concat();
        let voice = match &self.parent {
            _ if is_snapshot(&text) => Voice::Summary,
            Some(_) => Voice::Prompt,
            None => Voice::User,
        };
        entries.splice(..0, (!text.trim().is_empty()).then(|| hosted(id, voice, text, at)));
        entries
    }

    fn reply(
        &mut self,
        message: &Value,
        id: DrawerId,
        at: Time,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (index, thought) in message.list("thoughts").iter().enumerate() {
            let text: Vec<&str> =
                ["subject", "description"].iter().filter_map(|field| thought.text(field)).collect();
            entries.extend(
                (!text.is_empty())
                    .then(|| hosted(id.part(index), Voice::Thinking, text.join("\n"), at)),
            );
        }
        let spoken = parts(&message["content"]).iter().filter(|part| part["thought"] != true);
        let text: String = spoken.flat_map(json::texts).collect();
        entries.extend((!text.trim().is_empty()).then(|| hosted(id, Voice::Assistant, text, at)));
        for (index, call) in message.list("toolCalls").iter().enumerate() {
            let id = DrawerId::hosted(FORMAT, &id.to_string(), index);
            entries.extend(self.calls.call(
                id,
                call.text("name").unwrap_or("unknown"),
                &json::spelled(&call["args"]),
                at,
            ));
            let response = parts(&call["result"])
                .iter()
                .map(|part| &part["functionResponse"]["response"])
                .find(|response| !response.is_null());
            if let Some(response) = response {
                let text = json::spelled(
                    response.get("output").or(response.get("error")).unwrap_or(response),
                );
                let failed = call["status"] == "error" || response.get("error").is_some();
                let at = context.time(&call["timestamp"], harvest).unwrap_or(at);
                entries.extend(self.calls.result(id, text, failed, at));
            }
        }
        for entry in entries.iter_mut().filter(|entry| entry.voice != Voice::ToolResult) {
            entry.author = message.owned("model");
        }
        entries
    }
}

/// A message is written again whenever it grows, and the later line replaces the earlier.
fn put(entries: &mut Vec<Entry>, entry: Entry) {
    match entries.iter_mut().rev().take(256).find(|held| held.identity == entry.identity) {
        Some(held) => {
            let rewinds = held.rewinds;
            *held = entry;
            held.rewinds = held.rewinds.or(rewinds);
        }
        None => entries.push(entry),
    }
}
