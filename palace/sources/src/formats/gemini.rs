//! Gemini CLI's sessions: a log of lines, or in older versions one document.

mod offload;
mod replay;
mod speech;

use std::path::Path;

use loci_core::{DrawerId, Entry, Identity, ThreadId, Time, Title, Voice, decode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::replay::Replay;
use super::common::{Calls, FileContext, answered, hosted, hosted_id, short_hash, typed_command};
use super::{Format, Recognise, Sample, Shape, specstory};
use crate::json::{self, Fields, parts};
use crate::parsed::Parsed;
use crate::skip::Skip;
use crate::tool_calls::only_recalls;

/// Part of every id, so it can never change.
const FORMAT: &str = "gemini-cli";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Gemini {
    session: Option<String>,
    parent: Option<String>,
    /// The SHA-256 of its project's folder.
    project: Option<String>,
    folder: Option<String>,
    has_messages: bool,
    rewound_to: Option<DrawerId>,
    last_time: Option<Time>,
    /// A hash of the last prompt, which the host shows again with each message of its own in that turn.
    last_prompt: Option<u32>,
    replay: Replay,
    calls: Calls,
}

impl Recognise for Gemini {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["sessionid"]) && sample.has_any(&["projecthash", "starttime"])
    }
}

impl Format for Gemini {
    fn thread(&self) -> Option<ThreadId> {
        Some(ThreadId::new(FORMAT, &[self.session()]))
    }

    fn is_undecided(&self) -> bool {
        self.replay.is_undecided()
    }

    fn read(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record = json::value(record)?;
        if self.session.is_none() {
            self.begin(&record, context, parsed);
        }
        let header = record.get("$set").unwrap_or(&record);
        let (mut entries, mut copies) = (Vec::new(), Vec::new());
        if let Some(id) = record.text("$rewindTo") {
            self.rewound_to = Some(hosted_id(FORMAT, self.session(), id, 0));
        } else if let Some(messages) = header["messages"].as_array() {
            // After a compression they are earlier messages under new ids, behind their summary.
            let is_repeat = self.has_messages;
            for message in messages {
                let said = self.message(message, context, parsed);
                entries.extend(
                    said.into_iter().filter(|entry| !is_repeat || entry.voice == Voice::Summary),
                );
            }
            self.replay.end();
        } else if record.get("type").is_some() {
            (entries, copies) = self.line(&record, context, parsed);
        } else if record.get("$patch").is_some() {
            self.replay.end();
            parsed.skip(Skip::Bookkeeping);
        } else if ["$set", "sessionId"].iter().any(|key| record.get(key).is_some()) {
            parsed.skip(Skip::Bookkeeping);
        } else {
            let (kind, at) =
                (record.as_object().and_then(|it| it.keys().next()), self.now(context));
            let entry = |voice, text| {
                Entry::new(Identity::Timed { slot: FORMAT.to_owned() }, voice, text, at)
            };
            entries.extend(parsed.unknown(kind.map_or("", String::as_str), &record, entry));
        }
        let mut disowned = self.calls.settle(&mut entries, parsed);
        // Those of a list were never filed as they stand in it.
        if header.get("messages").is_some() && self.has_messages {
            disowned.clear();
        }
        self.has_messages |= !entries.is_empty();
        if self.folder.is_none() {
            self.folder = entries
                .iter()
                .flat_map(|entry| &entry.paths)
                .find_map(|path| self.project_above(path));
        }

        let title = header.owned("summary").map(Title::Host);
        if !entries.is_empty() || title.is_some() || disowned.len() + copies.len() > 0 {
            let conversation = parsed.conversation(
                ThreadId::new(FORMAT, &[self.session()]),
                FORMAT,
                self.session(),
            );
            conversation.parent =
                self.parent.as_deref().map(|parent| ThreadId::new(FORMAT, &[parent]));
            conversation.folder.clone_from(&self.folder);
            conversation.stand_ins = vec![specstory::thread_id(self.session())];
            conversation.titles.extend(title);
            if !copies.is_empty() {
                conversation
                    .entries
                    .retain(|it| it.hosted_id().is_none_or(|id| !copies.contains(&id)));
            }
            let copies = copies.into_iter().map(|id| hosted(id, Voice::User, "", context.modified));
            conversation.disowned.extend(disowned.into_iter().chain(copies));
            entries.into_iter().for_each(|entry| put(&mut conversation.entries, entry));
        }
        Ok(())
    }
}

impl Gemini {
    fn session(&self) -> &str {
        self.session.as_deref().unwrap_or_default()
    }

    fn now(&self, context: &FileContext) -> Time {
        self.last_time.unwrap_or(context.modified)
    }

    /// A message on a line of its own: its entries, and the ids of those that are only copies.
    fn line(
        &mut self,
        message: &Value,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> (Vec<Entry>, Vec<DrawerId>) {
        let mut entries = self.message(message, context, parsed);
        let at = self.now(context);
        if let Some(mut copies) = self.replay.judge(message, at) {
            let again = entries.extract_if(.., |entry| entry.voice != Voice::Summary);
            copies.extend(again.filter_map(|entry| entry.hosted_id()));
            parsed.skip(Skip::Bookkeeping);
            return (entries, copies);
        }
        if message.word("type") == "user" {
            let prompts = entries.iter().filter(|entry| entry.voice != Voice::Summary);
            prompts.filter_map(Entry::hosted_id).for_each(|id| self.replay.doubt(id, at));
        }
        if let Some(first) = entries.first_mut() {
            first.rewinds = self.rewound_to.take();
        }
        (entries, Vec::new())
    }

    fn begin(&mut self, header: &Value, context: &FileContext, parsed: &mut Parsed) {
        self.session = header.owned("sessionId").or_else(|| Some(context.stem()));
        self.project = header.owned("projectHash");
        self.last_time = context.time(&header["startTime"], parsed);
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
            .and_then(|root| Some(decode(&root).ok()?.trim().to_owned()))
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

    fn message(
        &mut self,
        message: &Value,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Vec<Entry> {
        self.last_time = context.time(&message["timestamp"], parsed).or(self.last_time);
        let at = self.now(context);
        let key = message.owned("id").unwrap_or_else(|| at.millis().to_string());
        let id = hosted_id(FORMAT, self.session(), &key, 0);
        match message.word("type").as_str() {
            "user" => self.prompt(message, id, at, context),
            "gemini" => self.reply(message, id, at, context, parsed),
            "info" | "warning" | "error" => {
                parsed.skip(Skip::Bookkeeping);
                Vec::new()
            }
            kind => parsed
                .unknown(kind, message, |voice, text| hosted(id, voice, text, at))
                .into_iter()
                .collect(),
        }
    }

    /// A tool's result comes here too, but is taken from its call.
    fn prompt(
        &mut self,
        message: &Value,
        id: DrawerId,
        at: Time,
        context: &FileContext,
    ) -> Vec<Entry> {
        let (mut typed, mut entries) = (Vec::new(), Vec::new());
        let shown = json::texts(&message["displayContent"]).into_iter();
        let shown: Vec<String> = shown.map(speech::without_hook_context).collect();
        let is_command = shown.first().is_some_and(|shown| shown.starts_with('/'));
        // A nudge, or a hook's reason for going on, is shown as the prompt that began the turn.
        let mut is_continuation =
            !is_command && self.last_prompt == Some(short_hash(&shown.concat()));
        for (index, part) in parts(&message["content"]).iter().enumerate() {
            let attached = |text: &str| hosted(id.part(index), Voice::Document, text, at);
            let Some(whole) = part.as_str().or(part.text("text")) else {
                let kind = part["inlineData"].text("mimeType");
                entries.extend(kind.map(|kind| attached(&format!("[file: {kind}]"))));
                continue;
            };
            let text = speech::without_hook_context(whole);
            let is_nudge = text == speech::NUDGE
                && !shown.contains(&text)
                && (!shown.is_empty() || !speech::was_typed(self.session(), at, context));
            let is_hosts = is_nudge || speech::is_notice(&text);
            if is_hosts || text != whole {
                let listed = json::between(whole, "**Workspace Directories:**\n  - ", "\n");
                self.folder = self.folder.take().or(listed.map(|folder| folder.trim().to_owned()));
                self.calls.injected(whole);
            }
            if is_hosts || text.trim().is_empty() && text != whole {
                is_continuation |=
                    is_hosts && !shown.is_empty() && index == 0 && !whole.starts_with('<');
                self.calls.disown_quietly(attached(""));
            } else if shown.is_empty() {
                typed.push(speech::steering(&text).map_or(text.clone(), str::to_owned));
            } else if shown.contains(&text) || text.starts_with('@') || text.contains(" @") {
                is_continuation = false;
                entries.extend((!shown.contains(&text)).then(|| attached(&text)));
            } else if !text.trim().is_empty() {
                // What `@file` or a command was expanded to.
                entries.push(attached(&text));
            }
        }
        let text = if shown.is_empty() { typed } else { shown }.concat();
        if is_continuation || text.trim().is_empty() {
            let copies = entries.extract_if(.., |_| is_continuation).chain([hosted(
                id,
                Voice::User,
                "",
                at,
            )]);
            copies.for_each(|entry| self.calls.disown_quietly(entry));
            return entries;
        }
        if let Some([command, output]) = speech::shell(&text) {
            let kept = if only_recalls(&command) { 1 } else { 2 };
            let output = hosted(id.part(0), Voice::ToolResult, output, at);
            return typed_command(hosted(id, Voice::User, command, at), output)
                .into_iter()
                .take(kept)
                .collect();
        }
        let voice = match &self.parent {
            _ if speech::is_summary(&text) => Voice::Summary,
            Some(_) => Voice::Prompt,
            None => Voice::User,
        };
        self.last_prompt = Some(short_hash(&text));
        entries.insert(0, hosted(id, voice, text, at));
        entries
    }

    fn reply(
        &mut self,
        message: &Value,
        id: DrawerId,
        at: Time,
        context: &FileContext,
        parsed: &mut Parsed,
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
        if speech::is_hosts_reply(&text) {
            self.calls.disown(hosted(id, Voice::Assistant, "", at), Skip::Injected);
        } else if !text.trim().is_empty() {
            entries.push(hosted(id, Voice::Assistant, text, at));
        }
        for (index, call) in message.list("toolCalls").iter().enumerate() {
            let id = DrawerId::hosted(FORMAT, &id.to_string(), index);
            entries.extend(self.calls.call(
                (id, None),
                call.text("name").unwrap_or("unknown"),
                &json::spelled(&call["args"]),
                at,
            ));
            // It may hold the responses to all the calls that were made with it.
            let responses = parts(&call["result"]).iter().map(|part| &part["functionResponse"]);
            let response = responses
                .filter(|it| !it["response"].is_null())
                .min_by_key(|it| it["id"] != call["id"])
                .map(|it| &it["response"]);
            if let Some(response) = response {
                let text = json::spelled(
                    response.get("output").or(response.get("error")).unwrap_or(response),
                );
                let failed = call["status"] == "error" || response.get("error").is_some();
                let at = context.time(&call["timestamp"], parsed).unwrap_or(at);
                let answers = speech::answers(call, &text);
                let (text, fidelity) = offload::restore(text, call, context.path);
                let Some(mut result) = self.calls.result((id, 0), text, failed, at) else {
                    continue;
                };
                result.fidelity = fidelity;
                result.quotes_a_person = !answers.is_empty();
                entries.push(result);
                entries.extend(answered(id, answers, at));
            }
        }
        for entry in entries.iter_mut().filter(|entry| entry.reply_to.is_none()) {
            entry.author = message.owned("model");
        }
        entries
    }
}

/// A message is written again whenever it grows, and the later line replaces the earlier.
fn put(entries: &mut Vec<Entry>, entry: Entry) {
    match entries.iter_mut().rev().take(256).find(|held| held.identity == entry.identity) {
        Some(held) if entry.fidelity < held.fidelity => {}
        Some(held) => {
            let rewinds = held.rewinds;
            *held = entry;
            held.rewinds = held.rewinds.or(rewinds);
        }
        None => entries.push(entry),
    }
}
