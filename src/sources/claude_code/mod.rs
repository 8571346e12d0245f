//! Claude Code's transcripts, from version 1.0 on.

pub(super) mod history;
mod offload;
mod speech;
mod threads;
mod tools;
mod wire;

use std::path::Path;

use loci_palace::{DrawerId, Entry, Identity, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::speech::{Speaker, Speech};
use self::threads::Threads;
use self::tools::Calls;
use self::wire::Record;
use super::blocks::{Block, blocks};
use super::harvest::{Harvest, Skip};
use super::recall::{Recalls, only_recalls};
use super::{Context, json};

/// Part of every id, so it can never change.
const FORMAT: &str = "claude-code";

/// The tool that a shell command typed by the user is filed under.
const SHELL: &str = "Shell";

pub(super) fn recognises(keys: &[String]) -> bool {
    let has = |wanted: &str| keys.iter().any(|key| key == wanted);
    has("type")
        && (["sessionid", "parentuuid", "leafuuid", "messageid"].into_iter().any(has)
            || (has("uuid") && has("message")))
}

pub(crate) fn thread_id(session: &str) -> ThreadId {
    ThreadId::new(FORMAT, &[session])
}

/// What a person typed of a prompt as the host hands it to a hook; none if the host made it.
pub(crate) fn human_words(prompt: &str) -> Option<String> {
    match speech::interpret(prompt, Speaker::Human) {
        Speech::Said(Voice::User, text) => Some(text.into_owned()),
        Speech::Typed { text, .. } => Some(text.to_owned()),
        _ => None,
    }
}

/// Whether a file or folder is one that is read through a transcript, or holds nothing said.
pub(super) fn is_companion(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == offload::FOLDER
        || name == "sessions-index.json"
        || (name.starts_with("agent-") && name.ends_with(".meta.json"))
        || (name == "journal.jsonl" && path.ancestors().any(|folder| folder.ends_with("subagents")))
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    threads: Threads,
    calls: Calls,
    last_time: Option<Time>,
    /// A reply spans records, and a private span may too: the reply's id, and how many are open.
    open_spans: Option<(String, usize)>,
    /// Whether the last shell command that the user typed only read the palace.
    shell_recalls: bool,
    /// The offloaded files that could not be found.
    missing: Vec<String>,
    recalls: Recalls,
}

/// One record, and the entries that it gives.
struct Turn<'a> {
    record: &'a Record<'a>,
    /// None if the record has no time of its own.
    stamp: Option<Time>,
    said_at: Time,
    entries: Vec<Entry>,
    skipped: Vec<Skip>,
    /// What it holds of Loci's own output.
    recalled: String,
}

impl Turn<'_> {
    /// The id of a block, if the record has one. A fork's blocks keep those of its original.
    fn id(&self, block: usize) -> Option<DrawerId> {
        let original = self.record.forked_from.as_ref().and_then(|fork| fork.message_uuid.text());
        original.or(self.record.uuid.text()).map(|uuid| DrawerId::hosted(FORMAT, uuid, block))
    }

    /// Adds an entry for a block, or for the words that are its `part`. `call` is the id of the
    /// tool call that it belongs to.
    fn add(
        &mut self,
        (block, part): (usize, Option<usize>),
        call: Option<&str>,
        voice: Voice,
        text: impl Into<String>,
    ) -> &mut Entry {
        let narrow = |id: DrawerId| part.map_or(id, |part| id.part(part));
        let slot =
            format!("{block} {} {}", part.map_or(0, |part| part + 1), call.unwrap_or_default());
        let identity = match (self.id(block).map(narrow), self.stamp) {
            (Some(id), _) => {
                let own = self
                    .record
                    .uuid
                    .text()
                    .map(|uuid| narrow(DrawerId::hosted(FORMAT, uuid, block)));
                Identity::Hosted { id, copy: own.filter(|own| *own != id), slot }
            }
            (None, Some(_)) => Identity::Timed { slot },
            (None, None) => Identity::Unhosted { role: voice.to_string(), timed_in: None },
        };
        self.entries.push_mut(Entry::new(identity, voice, text, self.said_at))
    }

    /// Text in the user's turn, which is often not the user's.
    fn add_speech(&mut self, index: usize, text: &str, speaker: Speaker) {
        let place = (index, None);
        match speech::interpret(text, speaker) {
            Speech::Said(voice, text) => drop(self.add(place, None, voice, text)),
            Speech::Typed { text, command } => {
                self.add(place, None, Voice::User, text).regarding = Some(command.to_owned())
            }
            Speech::ShellOutput => {
                self.add(place, None, Voice::ToolResult, text).tool = Some(SHELL.to_owned())
            }
            Speech::Report(report) => {
                let entry = self.add(place, None, Voice::ToolResult, report);
                (entry.tool, entry.is_prose) = (Some("Agent".to_owned()), true);
            }
            Speech::Skipped(why) => self.skipped.push(why),
        }
    }

    fn add_other(&mut self, index: usize, block: &Block) {
        match block.attachment() {
            Some(text) => drop(self.add((index, None), None, Voice::Document, text)),
            None => self.skipped.push(Skip::Unknown),
        }
    }
}

impl Reader {
    pub(super) fn thread(&self) -> ThreadId {
        thread_id(self.threads.session())
    }

    /// Whether a file that only a preview was filed for has turned up.
    pub(super) fn is_outdated(&self, path: &Path) -> bool {
        self.missing
            .iter()
            .any(|name| offload::find(name, path, Some(self.threads.session())).is_some())
    }

    pub(super) fn read(
        &mut self,
        json: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let record: Record = serde_json::from_str(json).map_err(|error| json::describe(&error))?;
        let kind = record.kind.text().ok_or("it has no \"type\"")?.to_lowercase();
        let stamp = record.timestamp.and_then(|raw| {
            let parsed = context
                .calendar
                .parse(&json::parse::<String>(raw).unwrap_or_else(|| raw.get().to_owned()));
            parsed
                .map_err(|error| {
                    harvest
                        .remarks
                        .push(format!("the timestamp {error}; filed under the time before it"))
                })
                .ok()
        });
        self.last_time = stamp.or(self.last_time);
        let said_at = self.last_time.unwrap_or(context.modified);
        let mut turn = Turn {
            record: &record,
            stamp,
            said_at,
            entries: Vec::new(),
            skipped: Vec::new(),
            recalled: String::new(),
        };

        let thread = self.threads.of(&record, context.path);
        let content = || {
            record
                .message
                .as_ref()
                .and_then(|message| message.content)
                .ok_or("its message has no content")
        };
        let mut title = None;
        match (kind.as_str(), record.subtype.text()) {
            ("assistant", _) => self.assistant(&mut turn, content()?, &thread),
            ("user", _) => {
                self.user(&mut turn, content()?, Speaker::of(&record, &thread), context, harvest)
            }
            ("attachment", _) => match record.attachment.as_ref().and_then(Speaker::of_queued) {
                Some((speaker, prompt)) => self.user(&mut turn, prompt, speaker, context, harvest),
                None => {
                    let content =
                        record.attachment.as_ref().and_then(|attachment| attachment.content);
                    let context =
                        content.map(RawValue::get).filter(|context| context.contains("Loci"));
                    turn.recalled.extend(context);
                    turn.skipped.push(Skip::Injected);
                }
            },
            ("system", Some(subtype @ ("away_summary" | "local_command"))) => {
                let speaker =
                    if subtype == "away_summary" { Speaker::Summariser } else { Speaker::Terminal };
                turn.add_speech(
                    0,
                    &record.content.and_then(json::parse::<String>).unwrap_or_default(),
                    speaker,
                );
            }
            ("summary", _) => {
                // It may well describe another file's session, so it goes by the message it names.
                let titled = record.leaf_uuid.text().zip(record.summary.text());
                harvest
                    .batch
                    .titles
                    .extend(titled.map(|(leaf, title)| {
                        (DrawerId::hosted(FORMAT, leaf, 0), title.to_owned())
                    }));
            }
            ("ai-title", _) => {
                title = record.ai_title.text().map(|title| Title::Host(title.to_owned()))
            }
            ("custom-title", _) => {
                title = record.custom_title.text().map(|title| Title::User(title.to_owned()))
            }
            _ => harvest.pass_over(content().is_ok()),
        }

        let Turn { mut entries, skipped, recalled, .. } = turn;
        skipped.into_iter().for_each(|why| harvest.skip(why));
        self.drop_recalled_shell_output(&mut entries, harvest);
        self.recalls.follow(&recalled, &mut entries);
        self.carry_private_spans(&record, &mut entries, harvest);
        if kind == "user" && !thread.is_subagent() {
            self.threads.note_prompt(&record, &mut entries);
        }
        if title.is_some() || !entries.is_empty() || record.cwd.text().is_some() {
            let conversation = thread.conversation(&record, context.path, harvest);
            conversation.titles.extend(title);
            let moved_to =
                record.cwd.text().filter(|cwd| conversation.folder.as_deref() != Some(cwd));
            for entry in &mut entries {
                entry.folder = moved_to.map(str::to_owned);
                if matches!(entry.voice, Voice::Assistant | Voice::Thinking | Voice::ToolCall) {
                    entry.author = conversation
                        .agent
                        .clone()
                        .or_else(|| record.message.as_ref()?.model.0.clone());
                }
            }
            conversation.entries.extend(entries);
        }
        Ok(())
    }

    fn drop_recalled_shell_output(&mut self, entries: &mut Vec<Entry>, harvest: &mut Harvest) {
        entries.retain(|entry| {
            if entry.regarding.as_deref() == Some(speech::SHELL_COMMAND) {
                self.shell_recalls = only_recalls(&entry.text);
            }
            let is_recalled = self.shell_recalls && entry.tool.as_deref() == Some(SHELL);
            if is_recalled {
                harvest.skip(Skip::Recalled);
            }
            !is_recalled
        });
    }

    fn carry_private_spans(
        &mut self,
        record: &Record,
        entries: &mut [Entry],
        harvest: &mut Harvest,
    ) {
        let reply = record.message.as_ref().and_then(|message| message.id.text());
        let carried = self.open_spans.take_if(|(id, _)| Some(id.as_str()) == reply);
        let open = harvest.carry_private_spans(carried.map_or(0, |(_, open)| open), entries);
        if let Some(reply) = reply.filter(|_| open > 0) {
            self.open_spans = Some((reply.to_owned(), open));
        }
    }

    fn assistant(&mut self, turn: &mut Turn, content: &RawValue, thread: &threads::Thread) {
        let model = turn.record.message.as_ref().and_then(|message| message.model.text());
        if turn.record.is_api_error_message.is_true() || model == Some("<synthetic>") {
            return turn.skipped.push(Skip::Injected);
        }
        let reply = if thread.is_compactor() { Voice::Summary } else { Voice::Assistant };
        for (index, block) in blocks(content).iter().enumerate() {
            let mut said = |voice, text: Option<&str>| match text {
                Some(text) => drop(turn.add((index, None), None, voice, text)),
                None => turn.skipped.push(Skip::Empty),
            };
            match block.kind.text().unwrap_or_default() {
                "text" if block.text.0.is_some() => said(reply, block.text.text()),
                "thinking" | "redacted_thinking" => said(Voice::Thinking, block.thinking.text()),
                // Tools that run on the server come with prefixes, and with their results.
                kind if kind.ends_with("tool_use") => self.calls.call(turn, index, block),
                kind if kind.ends_with("tool_result") => {
                    drop(self.calls.result(turn, index, block, None))
                }
                _ => turn.add_other(index, block),
            }
        }
    }

    fn user(
        &mut self,
        turn: &mut Turn,
        content: &RawValue,
        speaker: Speaker,
        context: &Context,
        harvest: &mut Harvest,
    ) {
        for (index, block) in blocks(content).iter().enumerate() {
            match block.kind.text().unwrap_or_default() {
                "text" if block.text.0.is_some() => {
                    turn.add_speech(index, block.text.text().unwrap_or_default(), speaker)
                }
                "tool_result" => {
                    let outcome = self.calls.result(turn, index, block, Some(context.path));
                    if let Some(name) = outcome.missing {
                        harvest.remarks.push(format!("{name}, which holds this tool's whole output, is missing; its preview was filed"));
                        self.missing.push(name);
                    }
                    if let Some((agent, kind)) = outcome.subagent {
                        self.threads.subagent(&agent).named(kind, harvest);
                    }
                }
                _ if speaker == Speaker::Host => turn.skipped.push(Skip::Injected),
                _ => turn.add_other(index, block),
            }
        }
    }
}
