//! Which thread a record belongs to: a session, or one of its subagents.

use std::path::Path;

use loci_core::{Conversation, DrawerId, Entry, ThreadId, Title, Voice, decode};
use serde::{Deserialize, Serialize};

use super::wire::Record;
use super::{FORMAT, thread_id};
use crate::formats::common::Recent;
use crate::formats::{claude_history, claude_mem, specstory};
use crate::json::Lenient;
use crate::parsed::Parsed;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Threads {
    /// For the records that do not repeat it.
    session: String,
    /// Version 1.0 interleaves subagents in the main file with no id, so each record is traced to
    /// the first of its chain.
    chains: Recent<String>,
    /// Prompts by the record that they follow. A second one there means a rewind.
    prompts: Recent<DrawerId>,
    /// For the records that do not name it.
    #[serde(default)]
    folder: Option<String>,
}

pub(super) struct Thread {
    session: String,
    agent: Option<String>,
}

impl Threads {
    pub(super) fn of(&mut self, record: &Record, path: &Path) -> Thread {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        if let Some(session) = record.session_id.text().or(self.session.is_empty().then_some(&stem))
        {
            session.clone_into(&mut self.session);
        }
        if let Some(folder) = record.cwd.text().filter(|it| Some(*it) != self.folder()) {
            self.folder = Some(folder.to_owned());
        }
        let agent = match (record.agent_id.text(), record.is_sidechain.is_true()) {
            (Some(agent), _) => Some(agent.to_owned()),
            (None, true) => {
                Some(stem.strip_prefix("agent-").map_or_else(|| self.chain(record), str::to_owned))
            }
            (None, false) => None,
        };
        Thread { session: self.session.clone(), agent }
    }

    fn chain(&mut self, record: &Record) -> String {
        let (uuid, parent) = (record.uuid.text().unwrap_or_default(), record.parent_uuid.text());
        let first = parent
            .and_then(|parent| self.chains.get(parent))
            .map_or(uuid, String::as_str)
            .to_owned();
        self.chains.put(uuid, first.clone());
        first
    }

    pub(super) fn folder(&self) -> Option<&str> {
        self.folder.as_deref()
    }

    pub(super) fn session(&self) -> &str {
        &self.session
    }

    pub(super) fn subagent(&self, agent: &str) -> Thread {
        Thread { session: self.session.clone(), agent: Some(agent.to_owned()) }
    }

    /// Marks a prompt that takes the place of an earlier one.
    pub(super) fn note_prompt(&mut self, record: &Record, entries: &mut [Entry]) {
        let prompt =
            entries.iter_mut().find(|entry| entry.voice == Voice::User && entry.reply_to.is_none());
        if let (Some(prompt), Some(parent)) = (prompt, record.parent_uuid.text())
            && let Some(id) = prompt.hosted_id()
        {
            prompt.rewinds = self.prompts.take(parent);
            self.prompts.put(parent, id);
        }
    }
}

/// The file that lies beside a subagent's transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    agent_type: Lenient<String>,
    description: Lenient<String>,
}

impl Thread {
    pub(super) fn is_subagent(&self) -> bool {
        self.agent.is_some()
    }

    /// The subagent that writes the summary when a conversation is compacted.
    pub(super) fn is_compactor(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.starts_with("acompact"))
    }

    fn within<'a>(&self, parsed: &'a mut Parsed) -> &'a mut Conversation {
        let session = thread_id(&self.session);
        let Some(agent) = &self.agent else {
            let conversation = parsed.conversation(session, FORMAT, &self.session);
            if conversation.stand_ins.is_empty() {
                let stand_ins =
                    [claude_history::stand_in, claude_mem::thread_id, specstory::thread_id];
                conversation.stand_ins = stand_ins.map(|of| of(&self.session)).into();
            }
            return conversation;
        };
        let conversation = parsed.conversation(
            ThreadId::new(FORMAT, &[&self.session, agent]),
            FORMAT,
            &format!("agent-{agent}"),
        );
        conversation.parent = Some(session);
        conversation
    }

    /// Records the kind of a subagent, as its parent's transcript gives it.
    pub(super) fn named(&self, kind: String, parsed: &mut Parsed) {
        self.within(parsed).agent = Some(kind);
    }

    /// The thread's part of the batch, with what `record` reveals about it.
    pub(super) fn conversation<'a>(
        &self,
        record: &Record,
        path: &Path,
        parsed: &'a mut Parsed,
    ) -> &'a mut Conversation {
        let conversation = self.within(parsed);
        if self.is_subagent() && conversation.entries.is_empty() && conversation.agent.is_none() {
            let bytes = std::fs::read(path.with_extension("meta.json")).unwrap_or_default();
            let meta: Meta =
                serde_json::from_str(&decode(&bytes).unwrap_or_default()).unwrap_or_default();
            conversation.agent = meta.agent_type.0;
            conversation.titles.extend(meta.description.0.map(Title::Host));
        }
        if conversation.folder.is_none() {
            conversation.folder = record.cwd.text().map(str::to_owned);
        }
        // Outside a repository, the branch is given as `HEAD`.
        if let Some(branch) = record.git_branch.text().filter(|branch| *branch != "HEAD")
            && conversation.branches.last().is_none_or(|last| last != branch)
        {
            conversation.branches.push(branch.to_owned());
        }
        conversation
    }
}
