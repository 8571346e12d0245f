//! Codex CLI's rollouts: bare items, or enveloped ones with events in legacy or paginated form.

use loci_palace::{DrawerId, Entry, Identity, ThreadId, Time, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Context;
use super::calls::Calls;
use super::harvest::{Harvest, Skip, hosted, hosted_id};
use super::json::{self, Fields};

/// Part of every id, so it can never change.
const FORMAT: &str = "codex";

/// How the host's own text in the user's turn opens.
const INJECTED: &[&str] = &[
    "# AGENTS.md",
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "<subagent_notification>",
    "<hook_prompt",
    "<image",
    "</image>",
];

/// How many prompts can be rolled back.
const PROMPTS: usize = 32;

pub(super) fn recognises(keys: &[String]) -> bool {
    json::has(keys, &["timestamp", "type", "payload"])
        || json::has(keys, &["id", "timestamp", "instructions"])
        || json::has(keys, &["record_type"])
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Reader {
    session: Option<Session>,
    /// Each message comes as an event and as an item, and only events are free of the host's text.
    has_events: bool,
    /// A hash of the last message that was taken from an item, should its event still come.
    unannounced: Option<ThreadId>,
    /// A fork copies its parent's turns under new times, but with their ids.
    turn: Option<String>,
    said_in_turn: usize,
    prompts: Vec<DrawerId>,
    rolled_back: Option<DrawerId>,
    model: Option<String>,
    last_time: Option<Time>,
    calls: Calls,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Session {
    id: String,
    parent: Option<String>,
    is_subagent: bool,
    folder: Option<String>,
    remote: Option<String>,
    branch: Option<String>,
}

impl Session {
    fn read(meta: &Value) -> Option<Self> {
        let subagent = &meta["source"]["subagent"];
        Some(Self {
            id: meta.text("id")?.to_owned(),
            parent: subagent["thread_spawn"].owned("parent_thread_id"),
            is_subagent: !subagent.is_null(),
            folder: meta.owned("cwd"),
            // Less any password, which a bookmark should not keep.
            remote: meta["git"].text("repository_url").map(|url| match url.split_once("://") {
                Some((scheme, rest)) => {
                    format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or(rest))
                }
                None => url.to_owned(),
            }),
            branch: meta["git"].owned("branch"),
        })
    }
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

/// A shell's output says how it ended, as JSON or in its first lines.
fn has_failed(output: &str) -> bool {
    let code = |line: &str| {
        let code =
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "));
        code?.trim().parse::<i64>().ok()
    };
    let recorded = serde_json::from_str::<Value>(output)
        .ok()
        .and_then(|output| output["metadata"]["exit_code"].as_i64());
    recorded.or_else(|| output.lines().take(4).find_map(code)).is_some_and(|code| code != 0)
        || output.starts_with("Script failed")
}

impl Reader {
    pub(super) fn thread(&self) -> ThreadId {
        ThreadId::new(FORMAT, &[self.session.as_ref().map_or("", |session| &session.id)])
    }

    /// Finds out whether the file has events, which shows by the first reply.
    pub(super) fn look_ahead(&mut self, record: &str) -> bool {
        let record: Value = serde_json::from_str(record).unwrap_or_default();
        self.has_events = record["type"] == "event_msg" && announced(&record["payload"]).is_some();
        self.has_events || record.get("payload").unwrap_or(&record)["role"] == "assistant"
    }

    pub(super) fn read(
        &mut self,
        record: &str,
        context: &Context,
        harvest: &mut Harvest,
    ) -> Result<(), String> {
        let record = json::value(record)?;
        let item = record.get("payload").unwrap_or(&record);
        let kind = record.text("type");
        if self.session.is_none() {
            let meta = Session::read(item).filter(|_| matches!(kind, None | Some("session_meta")));
            self.session =
                meta.or_else(|| Some(Session { id: context.stem(), ..Session::default() }));
        }
        self.last_time = context.time(&record["timestamp"], harvest).or(self.last_time);
        let at = self.last_time.unwrap_or(context.modified);
        if let Some(turn) = item.owned("turn_id").filter(|turn| Some(turn) != self.turn.as_ref())
            && (kind == Some("turn_context") || item["type"] == "task_started")
        {
            (self.turn, self.said_in_turn) = (Some(turn), 0);
        }

        let mut entries = Vec::new();
        match kind {
            Some("event_msg") => entries.extend(self.event(item, at, harvest)),
            Some("compacted") => entries
                .extend(item.owned("message").map(|text| self.said(Voice::Summary, text, at))),
            Some("turn_context") => self.model = item.owned("model"),
            _ => entries = self.item(item, at, harvest),
        }
        self.calls.settle(&mut entries, harvest);
        let thread = self.thread();
        let Some(session) = self.session.as_ref().filter(|_| !entries.is_empty()) else {
            return Ok(());
        };
        let conversation = harvest.conversation(thread, FORMAT, &session.id);
        conversation.parent =
            session.parent.as_deref().map(|parent| ThreadId::new(FORMAT, &[parent]));
        (conversation.folder, conversation.remote) =
            (session.folder.clone(), session.remote.clone());
        conversation.branches = session.branch.iter().cloned().collect();
        for mut entry in entries {
            if matches!(entry.voice, Voice::Assistant | Voice::Thinking | Voice::ToolCall) {
                entry.author.clone_from(&self.model);
            }
            conversation.entries.push(entry);
        }
        Ok(())
    }

    fn event(&mut self, event: &Value, at: Time, harvest: &mut Harvest) -> Option<Entry> {
        if event["type"] == "thread_rolled_back" {
            let turns = event["num_turns"].as_u64().unwrap_or(1) as usize;
            let first = self.prompts.drain(self.prompts.len().saturating_sub(turns)..).next();
            self.rolled_back = first.or(self.rolled_back);
        }
        let Some((voice, text)) = announced(event).filter(|(_, text)| !text.trim().is_empty())
        else {
            harvest.skip(Skip::Bookkeeping);
            return None;
        };
        self.has_events = true;
        let is_filed = self.unannounced.take() == Some(ThreadId::new(FORMAT, &[&text]));
        (!is_filed).then(|| self.said(voice, text, at))
    }

    fn item(&mut self, item: &Value, at: Time, harvest: &mut Harvest) -> Vec<Entry> {
        let session = self.session.as_ref().map_or("", |session| &session.id);
        let call = item.text("call_id").map(|call| hosted_id(FORMAT, session, call, 0));
        let entry = match (item.text("type").unwrap_or_default(), call) {
            ("message", _) => return self.message(item, at),
            ("reasoning", _) => {
                let text = [json::texts(&item["summary"]), json::texts(&item["content"])]
                    .concat()
                    .join("\n\n");
                if text.is_empty() {
                    harvest.skip(Skip::Empty);
                }
                (!text.is_empty()).then(|| self.said(Voice::Thinking, text, at))
            }
            (kind, Some(call)) if kind.ends_with("_output") => {
                let output = &item["output"];
                let text = if output.is_array() {
                    json::texts(output).concat()
                } else {
                    json::spelled(output)
                };
                let failed = has_failed(&text);
                self.calls.result(call, text, failed, at)
            }
            (kind, Some(call)) => {
                let input =
                    ["arguments", "input", "action"].iter().find_map(|field| item.get(field));
                let tool = match (item.text("namespace"), item.text("name").unwrap_or(kind)) {
                    (Some(space), name) => format!("{}__{name}", space.trim_end_matches('_')),
                    (None, name) => name.to_owned(),
                };
                self.calls.call(call, &tool, &input.map(json::spelled).unwrap_or_default(), at)
            }
            ("web_search_call", None) => {
                let mut entry = self.said(Voice::ToolCall, json::spelled(&item["action"]), at);
                entry.tool = Some("web_search".to_owned());
                Some(entry)
            }
            _ => {
                harvest.pass_over(!json::texts(&item["content"]).is_empty());
                None
            }
        };
        entry.into_iter().collect()
    }

    fn message(&mut self, item: &Value, at: Time) -> Vec<Entry> {
        let mut own = Vec::new();
        for text in json::texts(&item["content"]) {
            let is_injected = INJECTED.iter().any(|opening| text.trim_start().starts_with(opening));
            if item["role"] == "assistant" || (item["role"] == "user" && !is_injected) {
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
        let text = own.join("\n");
        if self.has_events || text.trim().is_empty() {
            return Vec::new();
        }
        self.unannounced = Some(ThreadId::new(FORMAT, &[&text]));
        vec![self.said(
            if item["role"] == "user" { Voice::User } else { Voice::Assistant },
            text,
            at,
        )]
    }

    fn said(&mut self, voice: Voice, text: String, at: Time) -> Entry {
        let session = self.session.get_or_insert_default();
        let voice = if voice == Voice::User && session.is_subagent { Voice::Prompt } else { voice };
        let Some(turn) = &self.turn else {
            return Entry::new(
                Identity::Unhosted { role: voice.to_string(), timed_in: None },
                voice,
                text,
                at,
            );
        };
        let id = hosted_id(FORMAT, &session.id, turn, self.said_in_turn);
        let mut entry = hosted(id, voice, text, at);
        if voice == Voice::User && self.said_in_turn == 0 {
            entry.rewinds = self.rolled_back.take();
            self.prompts.drain(..self.prompts.len().saturating_sub(PROMPTS));
            self.prompts.push(id);
        }
        self.said_in_turn += 1;
        entry
    }
}
