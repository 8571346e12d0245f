//! Codex CLI's rollouts: bare items, or enveloped ones with events in legacy or paginated form.

mod kinds;
mod session;
mod speech;
mod tools;
mod turns;

use std::path::Path;

use loci_core::{Entry, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::session::Session;
use self::speech::Speech;
use self::tools::Tools;
use self::turns::Turns;
use super::common::{
    Calls, FileContext, Recent, hosted_id, short_hash, typed_command, unhosted, without_text,
};
use super::{Format, Recognise, Sample, Shape, claude_code, specstory};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::skip::Skip;
use crate::tool_calls::only_recalls;

/// Part of every id, so it can never change.
const FORMAT: &str = "codex";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Codex {
    session: Option<Session>,
    /// Each message comes as an event and as an item, and only events are free of the host's text.
    has_events: bool,
    /// A hash of the last message that was taken from an item, should its event still come.
    unannounced: Option<ThreadId>,
    /// Hashes of the plans and goals so far, each of which is written several times.
    met: Recent<()>,
    /// A hash of the name that the thread was last given.
    name: Option<u32>,
    model: Option<String>,
    last_time: Option<Time>,
    turns: Turns,
    tools: Tools,
    calls: Calls,
}

fn inherited_from(parent: &str) -> ThreadId {
    ThreadId::new(FORMAT, &[parent, "inherited"])
}

/// The message in an event, if it holds one.
fn announced(event: &Value) -> Option<(Voice, String)> {
    let item = &event["item"];
    match (event.text("type")?, item.text("type")) {
        ("user_message", _) => Some((Voice::User, event.owned("message")?)),
        ("agent_message", _) => Some((Voice::Assistant, event.owned("message")?)),
        ("item_completed", Some("UserMessage")) => {
            Some((Voice::User, json::texts(&item["content"]).join("\n")))
        }
        ("item_completed", Some("AgentMessage")) => {
            Some((Voice::Assistant, json::texts(&item["content"]).concat()))
        }
        _ => None,
    }
}

impl Recognise for Codex {
    const SHAPE: Shape = Shape::HostLog;

    fn recognises(sample: &Sample) -> bool {
        sample.has(&["timestamp", "type", "payload"])
            || sample.has(&["id", "timestamp", "instructions"])
            || sample.has(&["record_type"])
    }
}

impl Format for Codex {
    fn thread(&self) -> Option<ThreadId> {
        Some(ThreadId::new(FORMAT, &[self.session()]))
    }

    fn may_give_nothing(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.is_internal)
    }

    /// Whether the thread has been given another name.
    fn is_outdated(&self, path: &Path) -> bool {
        session::name(self.session(), path).is_some_and(|name| Some(short_hash(&name)) != self.name)
    }

    /// Finds out whether the file has events, which shows by the first reply.
    fn look_ahead(&mut self, record: &str, _: &FileContext) -> bool {
        let record: Value = serde_json::from_str(record).unwrap_or_default();
        self.has_events = record["type"] == "event_msg" && announced(&record["payload"]).is_some();
        self.has_events || record.get("payload").unwrap_or(&record)["role"] == "assistant"
    }

    fn read(
        &mut self,
        record: &str,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Result<(), String> {
        let record = json::value(record)?;
        let item = record.get("payload").unwrap_or(&record);
        let kind = record.text("type");
        let is_first = self.session.is_none();
        if is_first {
            let meta = Session::read(item).filter(|_| matches!(kind, None | Some("session_meta")));
            self.session =
                meta.or_else(|| Some(Session { id: context.stem(), ..Session::default() }));
        }
        self.last_time = context.time(&record["timestamp"], parsed).or(self.last_time);
        let at = self.last_time.unwrap_or(context.modified);
        if kind == Some("turn_context") || item["type"] == "task_started" {
            let subagent = self.session.as_ref().filter(|session| session.parent.is_some());
            self.turns.begin(item, subagent.map(|session| session.id.as_str()));
        }
        let (thread, name) = (ThreadId::new(FORMAT, &[self.session()]), self.session().to_owned());
        if self.session.as_ref().is_some_and(|session| session.is_internal) {
            parsed.conversation(thread, FORMAT, &name).is_disowned = true;
            parsed.skip(Skip::Injected);
            return Ok(());
        }

        let mut entries = match kind {
            Some("event_msg") => self.event(item, at, parsed),
            Some("compacted") => item
                .owned("message")
                .map(|text| self.said(Voice::Summary, text, at))
                .into_iter()
                .collect(),
            Some("turn_context") => {
                self.model = item.owned("model");
                Vec::new()
            }
            Some("response_item") | None => self.item(item.text("type"), item, at, context, parsed),
            _ => self.item(kind, item, at, context, parsed),
        };
        let mut disowned = self.calls.settle(&mut entries, parsed);
        if let Some(at) = self.turns.inherited_at() {
            self.stand_in(&entries, at, parsed);
            disowned.extend(entries.drain(..).map(without_text));
        }
        let is_named = item["type"] == "thread_name_updated" && item["thread_id"] == *name;
        let title = match is_first {
            true => session::name(&name, context.path),
            false => item.owned("thread_name").filter(|_| is_named && self.name.is_none()),
        };
        if is_first {
            self.name = title.as_deref().map(short_hash);
        }
        let has_news = !entries.is_empty() || !disowned.is_empty() || title.is_some();
        let Some(session) = self.session.as_ref().filter(|_| has_news) else { return Ok(()) };
        let conversation = parsed.conversation(thread, FORMAT, &session.id);
        conversation.parent =
            session.parent.as_deref().map(|parent| ThreadId::new(FORMAT, &[parent]));
        (conversation.folder, conversation.remote) =
            (session.folder.clone(), session.remote.clone());
        conversation.branches = session.branch.iter().cloned().collect();
        conversation.stand_ins =
            vec![specstory::thread_id(&session.id), inherited_from(&session.id)];
        conversation.titles.extend(title.map(Title::User));
        conversation.disowned.extend(disowned);
        for mut entry in entries {
            if matches!(entry.voice, Voice::Assistant | Voice::Thinking | Voice::ToolCall) {
                entry.author.clone_from(&self.model);
            }
            conversation.entries.push(entry);
        }
        Ok(())
    }
}

impl Codex {
    fn session(&self) -> &str {
        self.session.as_ref().map_or("", |session| &session.id)
    }

    /// A subagent's copy of its parent's turn lacks parts, so its ids would be other messages'. It is
    /// kept apart, for as long as the parent's own rollout is not filed.
    fn stand_in(&self, entries: &[Entry], at: Time, parsed: &mut Parsed) {
        let session = self.session.as_ref().and_then(|it| Some((it, it.parent.as_deref()?)));
        let Some((session, parent)) = session.filter(|_| !entries.is_empty()) else { return };
        let copy = parsed.conversation(inherited_from(parent), FORMAT, &format!("copy-{parent}"));
        copy.stands_in_for = Some(ThreadId::new(FORMAT, &[parent]));
        (copy.folder, copy.remote) = (session.folder.clone(), session.remote.clone());
        copy.entries.extend(entries.iter().filter_map(|entry| match entry.voice {
            Voice::User | Voice::Prompt if entry.regarding.is_none() => {
                Some(unhosted(Voice::User, entry.text.clone(), at))
            }
            Voice::Assistant => Some(unhosted(entry.voice, entry.text.clone(), at)),
            _ => None,
        }));
    }

    fn event(&mut self, event: &Value, at: Time, parsed: &mut Parsed) -> Vec<Entry> {
        if let Some((voice, text)) = announced(event).filter(|(_, text)| !text.trim().is_empty()) {
            self.has_events = true;
            let is_filed = self.unannounced.take() == Some(ThreadId::new(FORMAT, &[&text]));
            return if is_filed { Vec::new() } else { self.message(voice, text, at) };
        }
        let (kind, item) = (event.text("type").unwrap_or_default(), &event["item"]);
        let entry = match (kind, item.text("type")) {
            // Without events, the reply that holds it is filed whole.
            ("item_completed", Some("Plan")) if self.has_events => {
                item.text("text").and_then(|plan| self.once(Voice::Assistant, plan, at))
            }
            ("item_completed", Some("CommandExecution")) => {
                self.tools.command_ended(item);
                None
            }
            ("thread_rolled_back", _) => {
                self.turns.roll_back(event["num_turns"].as_u64().unwrap_or(1) as usize);
                None
            }
            (_, item) if kinds::is_plain_event(kind, item) => None,
            (_, item) => return self.unknown(item.unwrap_or(kind), event, at, parsed),
        };
        if entry.is_none() {
            parsed.skip(Skip::Bookkeeping);
        }
        entry.into_iter().collect()
    }

    fn item(
        &mut self,
        kind: Option<&str>,
        item: &Value,
        at: Time,
        context: &FileContext,
        parsed: &mut Parsed,
    ) -> Vec<Entry> {
        let call = item.text("call_id").map(|call| hosted_id(FORMAT, self.session(), call, 0));
        let entry = match (kind.unwrap_or_default(), call) {
            ("message", _) => return self.item_of_message(item, at),
            ("reasoning", _) => {
                let text = [json::texts(&item["summary"]), json::texts(&item["content"])]
                    .concat()
                    .join("\n\n");
                if text.is_empty() {
                    parsed.skip(Skip::Empty);
                }
                (!text.is_empty()).then(|| self.said(Voice::Thinking, text, at))
            }
            (kind, Some(call)) if kind.ends_with("_output") => {
                return self.tools.output(item, (call, at), context, &mut self.calls);
            }
            (_, Some(call)) => self.tools.call(item, call, at, &mut self.calls),
            ("web_search_call", None) => {
                let mut entry = self.said(Voice::ToolCall, json::spelled(&item["action"]), at);
                entry.tool = Some("web_search".to_owned());
                Some(entry)
            }
            ("image_generation_call", None) => {
                item.owned("revised_prompt").map(|prompt| self.found(Voice::ToolCall, prompt, at))
            }
            // Another agent's words. They are often encrypted, and then only a heading is left.
            ("agent_message" | "inter_agent_communication" | "function_call_output", None) => {
                let text = tools::text_of(item.get("content").unwrap_or(&item["output"]));
                let is_said = !text.trim().is_empty() && !text.trim_end().ends_with("Payload:");
                is_said.then(|| self.found(Voice::Prompt, text, at))
            }
            ("realtime_item", None) => {
                let spoken = Some(&item["channels"]["voice_transcript"]).filter(|it| !it.is_null());
                let spoken = spoken.unwrap_or(item);
                let voice = if spoken["role"] == "user" { Voice::User } else { Voice::Assistant };
                spoken.owned("text").map(|text| self.found(voice, text, at))
            }
            (kind, None) if kinds::is_bookkeeping(kind) => {
                parsed.skip(Skip::Bookkeeping);
                None
            }
            (kind, None) => return self.unknown(kind, item, at, parsed),
        };
        entry.into_iter().collect()
    }

    /// It has what the host added, and some things that no event has.
    fn item_of_message(&mut self, item: &Value, at: Time) -> Vec<Entry> {
        let (mut own, mut entries) = (Vec::new(), Vec::new());
        for text in json::texts(&item["content"]) {
            if item["role"] == "user" {
                entries.extend(speech::shell(text).into_iter().flat_map(|it| self.shell(it, at)));
                entries
                    .extend(speech::goal(text).and_then(|goal| self.once(Voice::User, &goal, at)));
            }
            if item["role"] == "assistant" || (item["role"] == "user" && !speech::is_injected(text))
            {
                own.push(text);
                continue;
            }
            self.calls.injected(text);
            // The oldest files name their folder nowhere else.
            if let Some(session) = self.session.as_mut().filter(|session| session.folder.is_none())
            {
                session.folder = json::between(text, "<cwd>", "</cwd>").map(str::to_owned);
            }
        }
        let (text, is_users) = (own.join("\n"), item["role"] == "user");
        if self.has_events && !is_users {
            let plans = speech::proposed_plans(&text);
            entries.extend(plans.filter_map(|plan| self.once(Voice::Assistant, plan, at)));
        } else if !self.has_events && !text.trim().is_empty() {
            self.unannounced = Some(ThreadId::new(FORMAT, &[&text]));
            entries.extend(self.message(
                if is_users { Voice::User } else { Voice::Assistant },
                text,
                at,
            ));
        }
        entries
    }

    fn shell(&mut self, [command, output]: [&str; 2], at: Time) -> Vec<Entry> {
        let mut result = self.found(Voice::ToolResult, output.to_owned(), at);
        result.is_error = tools::has_failed(output);
        let both = typed_command(self.found(Voice::User, command.to_owned(), at), result);
        both.into_iter().take(if only_recalls(command) { 1 } else { 2 }).collect()
    }

    /// A prompt or a reply. Its id comes from all of it, whatever is then left out.
    fn message(&mut self, voice: Voice, text: String, at: Time) -> Vec<Entry> {
        let mut entry = self.said(voice, text.clone(), at);
        let is_imported = self.turns.is_imported();
        let speech = match voice {
            _ if let Some((voice, tool)) =
                speech::imported_traffic(&text).filter(|_| is_imported) =>
            {
                entry.tool = tool.map(str::to_owned);
                Speech::Said(voice, text.clone(), Vec::new())
            }
            Voice::User if is_imported => claude_code::human_words(&text)
                .map_or(Speech::Host, |words| Speech::Said(voice, words, Vec::new())),
            Voice::User => speech::interpret(&text),
            _ if speech::is_hosts_reply(&text) => Speech::Host,
            _ => {
                let plans: Vec<&str> = speech::proposed_plans(&text).collect();
                let new = plans.iter().filter(|plan| self.is_new(plan)).count();
                let is_only_plans = text.starts_with("<proposed_plan>")
                    && text.trim_end().ends_with("</proposed_plan>");
                if new > 0 || !is_only_plans {
                    return vec![entry];
                }
                Speech::Host
            }
        };
        let (voice, kept, more) = match speech {
            Speech::Said(Voice::User, kept, more) => (entry.voice, kept, more),
            Speech::Said(voice, kept, more) => (voice, kept, more),
            Speech::Plan(plan) if self.is_new(&plan) => (Voice::Assistant, plan, Vec::new()),
            Speech::Plan(_) | Speech::Host => (voice, String::new(), Vec::new()),
        };
        let found_in = entry.hosted_id();
        let more = more.into_iter().map(|(regarding, words)| {
            let mut said = self.found(entry.voice, words, at);
            (said.regarding, said.found_in) = (regarding, found_in);
            said
        });
        let mut entries: Vec<Entry> = more.collect();
        if kept.trim().is_empty() {
            self.calls.disown(entry, Skip::Injected);
        } else {
            entry.as_written = (found_in.is_none() && kept != text).then_some(text);
            (entry.voice, entry.text) = (voice, kept);
            entries.push(entry);
        }
        entries
    }

    fn unknown(&mut self, kind: &str, record: &Value, at: Time, parsed: &mut Parsed) -> Vec<Entry> {
        parsed
            .unknown(kind, record, |voice, text| self.found(voice, text, at))
            .into_iter()
            .collect()
    }

    fn is_new(&mut self, text: &str) -> bool {
        let hash = short_hash(text.trim()).to_string();
        let is_new = self.met.take(&hash).is_none();
        self.met.put(&hash, ());
        is_new
    }

    fn once(&mut self, voice: Voice, text: &str, at: Time) -> Option<Entry> {
        self.is_new(text).then(|| self.found(voice, text.to_owned(), at))
    }

    fn said(&mut self, voice: Voice, text: String, at: Time) -> Entry {
        let session = self.session.get_or_insert_default();
        let voice = if voice == Voice::User && session.is_subagent { Voice::Prompt } else { voice };
        self.turns.said(&session.id, voice, text, at)
    }

    fn found(&mut self, voice: Voice, text: String, at: Time) -> Entry {
        self.turns.found(&self.session.get_or_insert_default().id, voice, text, at)
    }
}
