//! Making entries of what a host's messages say. A reader only tells whose each part is.

use loci_core::{Conversation, DrawerId, Entry, Identity, ThreadId, Time, Title, Voice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Calls, FileContext, Recent, hosted, unhosted};
use crate::json;
use crate::parsed::Parsed;
use crate::skip::Skip;

/// What a reader remembers of a conversation from one message to the next.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    /// What `--host` matches. It enters every id, so it can never change.
    host: String,
    pub(crate) key: String,
    /// The key of the conversation whose subagent this is.
    pub(crate) parent: Option<String>,
    pub(crate) folder: Option<String>,
    /// All the folders that an editor had open.
    pub(crate) roots: Vec<String>,
    /// For a message that has no time of its own.
    pub(crate) last_time: Option<Time>,
    /// Its host copies messages into a fork, each with its time, by which they are known again.
    pub(crate) has_forks: bool,
    calls: Calls,
    /// By the model's ids, which some models use again and again.
    call_ids: Recent<DrawerId>,
    /// By the record that each follows.
    prompts: Recent<DrawerId>,
}

impl Session {
    pub(crate) fn new(host: &str, key: &str) -> Self {
        Self { host: host.to_owned(), key: key.to_owned(), ..Self::default() }
    }

    pub(crate) fn subagent(&self, key: &str) -> Self {
        let (parent, folder) = (Some(self.key.clone()), self.folder.clone());
        Self { parent, folder, has_forks: self.has_forks, ..Self::new(&self.host, key) }
    }

    pub(crate) fn thread(&self) -> ThreadId {
        ThreadId::new(&self.host, &[&self.key])
    }

    pub(crate) fn conversation<'a>(&self, parsed: &'a mut Parsed) -> &'a mut Conversation {
        let conversation = parsed.conversation(self.thread(), &self.host, &self.key);
        conversation.parent = self.parent.as_ref().map(|key| ThreadId::new(&self.host, &[key]));
        conversation.folder.clone_from(&self.folder);
        conversation.roots.clone_from(&self.roots);
        conversation
    }

    pub(crate) fn title(&self, title: Option<&str>, parsed: &mut Parsed) {
        if let Some(title) = title {
            self.conversation(parsed).titles.push(Title::Host(title.to_owned()));
        }
    }

    /// `key` is its host's id for it. Without one, each part is known by its text.
    pub(crate) fn message<'a>(
        &'a mut self,
        key: Option<&str>,
        time: &Value,
        context: &FileContext,
        parsed: &'a mut Parsed,
    ) -> Message<'a> {
        self.last_time = context.time(time, parsed).or(self.last_time);
        let (at, key) = (self.last_time.unwrap_or(context.modified), key.map(str::to_owned));
        Message { session: self, parsed, key, at, model: None, calls: 0, entries: Vec::new() }
    }
}

/// One message, which joins its conversation when it is dropped.
pub(crate) struct Message<'a> {
    session: &'a mut Session,
    parsed: &'a mut Parsed,
    key: Option<String>,
    at: Time,
    pub(crate) model: Option<String>,
    calls: usize,
    entries: Vec<Entry>,
}

impl Message<'_> {
    /// In a subagent's conversation, the user's turn is another agent's.
    pub(crate) fn user(&mut self, text: &str) {
        self.say(if self.session.parent.is_some() { Voice::Prompt } else { Voice::User }, text);
    }

    /// Its id counts only the parts in its own voice, so that it stays while the message grows.
    pub(crate) fn say(&mut self, voice: Voice, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let nth = self.entries.iter().filter(|entry| entry.voice == voice).count();
        self.entries.push(match &self.key {
            Some(key) => {
                let entry = hosted(self.id(&format!("{key} {voice}"), nth), voice, text, self.at);
                self.slotted(entry, &nth.to_string())
            }
            None => unhosted(voice, text, self.at),
        });
    }

    /// For a prompt in a tree of records. An earlier one that follows the same record was taken back.
    pub(crate) fn follows(&mut self, record: &str) {
        let prompt = self.entries.iter_mut().find(|entry| entry.voice == Voice::User);
        if let Some((id, prompt)) = prompt.and_then(|it| Some((it.hosted_id()?, it))) {
            prompt.rewinds = self.session.prompts.take(record).filter(|earlier| *earlier != id);
            self.session.prompts.put(record, id);
        }
    }

    /// `call` is the model's id for it.
    pub(crate) fn call(&mut self, call: &str, tool: &str, input: &Value) {
        let input = json::spelled(input);
        let id = match &self.key {
            Some(key) => self.id(&format!("{key} call"), self.calls),
            None => self.id(&format!("{call} {tool} {input}"), 0),
        };
        self.calls += 1;
        self.session.call_ids.put(call, id);
        let entry = self.session.calls.call((id, None), tool, &input, self.at);
        self.entries.extend(entry.map(|entry| self.slotted(entry, call)));
    }

    /// Keeps the place of a call that cannot be read yet.
    pub(crate) fn skip_call(&mut self) {
        self.calls += 1;
    }

    /// None if it is Loci's own output.
    pub(crate) fn result(
        &mut self,
        call: &str,
        text: String,
        has_failed: bool,
    ) -> Option<&mut Entry> {
        let known = self.session.call_ids.get(call).copied();
        let id = known.unwrap_or_else(|| self.id(&format!("{call} {}", self.at.millis()), 0));
        let entry = self.session.calls.result((id, 0), text, has_failed, self.at)?;
        self.entries.push(self.slotted(entry, call));
        self.entries.last_mut()
    }

    /// Words of the host's or of a hook's, which may hold Loci's hints.
    pub(crate) fn injected(&mut self, text: &str) {
        self.session.calls.injected(text);
    }

    pub(crate) fn bookkeeping(&mut self) {
        self.parsed.skip(Skip::Bookkeeping);
    }

    /// A part of a kind that the reader does not know.
    pub(crate) fn unknown(&mut self, kind: &str, part: &Value) {
        let record = self.key.clone().unwrap_or_else(|| part.to_string());
        let (id, at) = (self.id(&format!("{record} {kind}"), self.entries.len()), self.at);
        let entry = self.parsed.unknown(kind, part, |voice, text| hosted(id, voice, text, at));
        self.entries.extend(entry);
    }

    fn id(&self, record: &str, block: usize) -> DrawerId {
        DrawerId::hosted(&self.session.host, &format!("{} {record}", self.session.key), block)
    }

    fn slotted(&self, mut entry: Entry, name: &str) -> Entry {
        if let (true, Identity::Hosted { slot, .. }) = (self.session.has_forks, &mut entry.identity)
        {
            *slot = format!("{} {name}", self.session.host);
        }
        entry
    }
}

impl Drop for Message<'_> {
    fn drop(&mut self) {
        let disowned = self.session.calls.settle(&mut self.entries, self.parsed);
        for entry in &mut self.entries {
            if matches!(entry.voice, Voice::Assistant | Voice::Thinking | Voice::ToolCall) {
                entry.author.clone_from(&self.model);
            }
        }
        if !self.entries.is_empty() || !disowned.is_empty() {
            let conversation = self.session.conversation(self.parsed);
            conversation.entries.append(&mut self.entries);
            conversation.disowned.extend(disowned);
        }
    }
}
