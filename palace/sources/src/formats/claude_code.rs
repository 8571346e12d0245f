//! Claude Code's transcripts, from version 1.0 on.

mod answers;
mod kinds;
mod offload;
mod queue;
mod speech;
mod threads;
mod tools;
mod turn;
mod wire;

use std::path::Path;

use loci_core::{DrawerId, Entry, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::queue::Queue;
use self::speech::{Speaker, Speech};
use self::threads::{Thread, Threads};
use self::tools::Calls;
use self::turn::Turn;
use self::wire::Record;
use super::common::{FileContext, blocks};
use super::{Format, Recognise, Sample, Shape, claude_mem};
use crate::json::{describe_json_error, parse_json, text_or_json};
use crate::parsed::Parsed;
use crate::recall::Recalls;
use crate::skip::Skip;
use crate::tool_calls::{SHELL_COMMAND, SHELL_TOOL, only_recalls, shell_operands};

/// Part of every id, so it can never change.
pub(super) const FORMAT: &str = "claude-code";

pub(crate) fn thread_id(session: &str) -> ThreadId {
    ThreadId::new(FORMAT, &[session])
}

/// What a person typed of a prompt as the host hands it to a hook; none if the host made it.
pub fn human_words(prompt: &str) -> Option<String> {
    if let Some((_, feedback)) = speech::approved_plan(prompt, None) {
        return Some(feedback.to_owned()).filter(|feedback| !feedback.is_empty());
    }
    match speech::interpret(prompt, Speaker::Human) {
        Speech::Said(Voice::User, text) => Some(text.into_owned()),
        Speech::Typed { text, .. } => Some(text.to_owned()),
        _ => None,
    }
}

/// Whether a file or folder is one that is read through a transcript, or holds nothing said.
pub(crate) fn is_companion(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == offload::FOLDER
        || name == "sessions-index.json"
        || (name.starts_with("agent-") && name.ends_with(".meta.json"))
        || (name == "journal.jsonl" && path.ancestors().any(|folder| folder.ends_with("subagents")))
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ClaudeCode {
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
    /// That command, whose output is a record of its own.
    #[serde(default)]
    shell_command: Option<DrawerId>,
    #[serde(default)]
    queue: Queue,
    /// Whether the session is claude-mem's observer, once its first prompt has shown that.
    #[serde(default)]
    is_observer: Option<bool>,
}

impl Recognise for ClaudeCode {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["type"])
            && (sample.has_any(&["sessionid", "parentuuid", "leafuuid", "messageid"])
                || sample.has(&["uuid", "message"]))
    }
}

impl Format for ClaudeCode {
    fn thread(&self) -> Option<ThreadId> {
        Some(thread_id(self.threads.session()))
    }

    /// Whether a file that only a preview was filed for has turned up.
    fn is_outdated(&self, path: &Path) -> bool {
        self.missing
            .iter()
            .any(|name| offload::find(name, path, Some(self.threads.session())).is_some())
    }

    fn is_undecided(&self) -> bool {
        self.queue.is_undecided()
    }

    fn may_give_nothing(&self) -> bool {
        self.is_observer == Some(true)
    }

    fn read(
        &mut self,
        json: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record: Record =
            serde_json::from_str(json).map_err(|error| describe_json_error(&error))?;
        let kind = record.kind.text().ok_or("it has no \"type\"")?.to_lowercase();
        let stamp =
            record.timestamp.and_then(|raw| context.time(&text_or_json(raw).into(), parsed));
        self.last_time = stamp.or(self.last_time);
        let mut turn = Turn::new(&record, stamp, self.last_time.unwrap_or(context.modified));
        let thread = self.threads.of(&record, context.path);
        let content = record.message.as_ref().and_then(|message| message.content);
        if kind == "user" && self.is_observer.is_none() {
            let (folder, prompt) = (record.cwd.text(), content.map_or("", RawValue::get));
            self.is_observer = Some(claude_mem::is_observer(folder.unwrap_or_default(), prompt));
        }
        // It is shown another session, and says nothing of its own.
        if self.is_observer == Some(true) {
            thread.conversation(&record, context.path, parsed).is_disowned = true;
            parsed.skip(Skip::Injected);
            return Ok(());
        }

        let (content, mut title) = (content.ok_or("its message has no content"), None);
        match kind.as_str() {
            "assistant" => self.assistant(&mut turn, content?, &thread, parsed),
            "user" => {
                self.user(&mut turn, content?, Speaker::of(&record, &thread), context, parsed)
            }
            "attachment" => self.attachment(&mut turn, json, context, parsed),
            "system" => system(&mut turn, json, parsed),
            "queue-operation" => self.queue_operation(&mut turn, context, parsed),
            "summary" => {
                // It may well describe another file's session, so it goes by the message it names.
                let titled = record.leaf_uuid.text().zip(record.summary.text());
                let titled = titled
                    .map(|(leaf, title)| (DrawerId::hosted(FORMAT, leaf, 0), title.to_owned()));
                parsed.batch.titles.extend(titled);
            }
            "ai-title" => title = record.ai_title.text().map(|it| Title::Host(it.to_owned())),
            "custom-title" => {
                title = record.custom_title.text().map(|it| Title::User(it.to_owned()))
            }
            kind if kinds::is_bookkeeping(kind) => parsed.skip(Skip::Bookkeeping),
            kind => turn.add_unknown(0, kind, json, parsed),
        }

        let Turn { mut entries, disowned, skipped, recalled, .. } = turn;
        skipped.into_iter().for_each(|why| parsed.skip(why));
        self.follow_shell(&mut entries, parsed);
        self.recalls.follow(&recalled, &mut entries);
        self.carry_private_spans(&record, &mut entries, parsed);
        if kind == "user" && !thread.is_subagent() {
            self.threads.note_prompt(&record, &mut entries);
            if entries
                .first()
                .is_some_and(|first| first.voice == Voice::User && first.regarding.is_none())
            {
                self.queue.note_prompt();
            }
        }
        if title.is_some()
            || !entries.is_empty()
            || record.cwd.text().is_some()
            || !disowned.is_empty()
        {
            let conversation = thread.conversation(&record, context.path, parsed);
            conversation.titles.extend(title);
            conversation.disowned.extend(disowned);
            let here = record.cwd.text().or(self.threads.folder());
            // The queue's records name no folder, and may be the first of a batch.
            conversation.folder = conversation.folder.take().or(here.map(str::to_owned));
            let moved_to = here.filter(|cwd| conversation.folder.as_deref() != Some(cwd));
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
}

impl ClaudeCode {
    fn queue_operation(&mut self, turn: &mut Turn, context: &FileContext, parsed: &mut Parsed) {
        let now = (self.threads.session(), turn.said_at);
        let Some(delivered) = self.queue.operate(turn.record, now, context) else {
            return parsed.skip(Skip::Bookkeeping);
        };
        (turn.queued_as, turn.said_at) = (Some(delivered.key), delivered.typed_at);
        self.user(turn, &delivered.content, Speaker::Human, context, parsed);
    }

    fn attachment(
        &mut self,
        turn: &mut Turn,
        json: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) {
        let attachment = turn.record.attachment.as_ref();
        let kind = attachment.and_then(|attachment| attachment.kind.text()).unwrap_or_default();
        if let Some((speaker, prompt)) = attachment.and_then(Speaker::of_queued) {
            // It says better than the queue whose words they are. The ids and the time stay the
            // queue's, since a hook may have filed those before this record was written.
            if let Some((key, typed_at)) = self.queue.attach(prompt, self.threads.session()) {
                turn.said_at = typed_at;
                let key = turn.queued_as.insert(key);
                let ids: Vec<_> = (0..blocks(prompt).len()).map(|at| queue::id(key, at)).collect();
                for held in &mut parsed.batch.conversations {
                    held.entries.retain(|it| it.hosted_id().is_none_or(|id| !ids.contains(&id)));
                }
            }
            self.user(turn, prompt, speaker, context, parsed);
        } else if kinds::is_injected(kind) {
            let content = attachment.and_then(|attachment| attachment.content).map(RawValue::get);
            turn.recalled.extend(content.filter(|context| context.contains("Loci")));
            turn.skipped.push(Skip::Injected);
        } else {
            turn.add_unknown(0, &format!("attachment/{kind}"), json, parsed);
        }
    }

    /// Ties a typed command's output to it, and drops that if the command only read the palace.
    fn follow_shell(&mut self, entries: &mut Vec<Entry>, parsed: &mut Parsed) {
        entries.retain_mut(|entry| {
            if entry.regarding.as_deref() == Some(SHELL_COMMAND) {
                self.shell_recalls = only_recalls(&entry.text);
                self.shell_command = entry.hosted_id();
                entry.operands = shell_operands(&entry.text);
            }
            let is_output = entry.tool.as_deref() == Some(SHELL_TOOL) && entry.reply_to.is_none();
            if is_output && self.shell_recalls {
                parsed.skip(Skip::Recalled);
                return false;
            }
            entry.reply_to = entry.reply_to.or(self.shell_command.filter(|_| is_output));
            true
        });
    }

    fn carry_private_spans(&mut self, record: &Record, entries: &mut [Entry], parsed: &mut Parsed) {
        let reply = record.message.as_ref().and_then(|message| message.id.text());
        let carried = self.open_spans.take_if(|(id, _)| Some(id.as_str()) == reply);
        let open = parsed.carry_private_spans(carried.map_or(0, |(_, open)| open), entries);
        if let Some(reply) = reply.filter(|_| open > 0) {
            self.open_spans = Some((reply.to_owned(), open));
        }
    }

    fn assistant(
        &mut self,
        turn: &mut Turn,
        content: &RawValue,
        thread: &Thread,
        parsed: &mut Parsed,
    ) {
        self.queue.note_reply();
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
                _ => turn.add_other(index, block, parsed),
            }
        }
    }

    fn user(
        &mut self,
        turn: &mut Turn,
        content: &RawValue,
        speaker: Speaker,
        context: &FileContext,
        parsed: &mut Parsed,
    ) {
        for (index, block) in blocks(content).iter().enumerate() {
            match block.kind.text().unwrap_or_default() {
                "text" if block.text.0.is_some() => {
                    turn.add_speech(index, block.text.text().unwrap_or_default(), speaker)
                }
                "tool_result" => {
                    let outcome = self.calls.result(turn, index, block, Some(context.path));
                    if let Some(name) = outcome.missing {
                        parsed.remarks.push(format!("{name}, which holds this tool's whole output, is missing; its preview was filed"));
                        self.missing.push(name);
                    }
                    if let Some((agent, kind)) = outcome.subagent {
                        self.threads.subagent(&agent).named(kind, parsed);
                    }
                }
                _ if speaker == Speaker::Host => turn.skipped.push(Skip::Injected),
                _ => turn.add_other(index, block, parsed),
            }
        }
    }
}

fn system(turn: &mut Turn, json: &str, parsed: &mut Parsed) {
    let text = turn.record.content.and_then(parse_json::<String>).unwrap_or_default();
    match turn.record.subtype.text().unwrap_or_default() {
        "away_summary" => turn.add_speech(0, &text, Speaker::Summariser),
        "local_command" => turn.add_speech(0, &text, Speaker::Terminal),
        "informational" if let Some((_, prompt)) = text.split_once("\n\nOriginal prompt: ") => {
            let entry = turn.add((0, None), None, Voice::User, prompt);
            entry.regarding = Some("a prompt that a hook blocked".to_owned());
        }
        subtype if kinds::is_notice(subtype) => parsed.skip(Skip::Bookkeeping),
        subtype => turn.add_unknown(0, &format!("system/{subtype}"), json, parsed),
    }
}
