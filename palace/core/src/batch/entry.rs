//! One thing that was said, and the keys that it is recognised by.

use std::borrow::Cow;

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use crate::id::{self, DrawerId, Key, ThreadId};
use crate::private::{Redactor, Unclosed, redact};
use crate::vocabulary::{Fidelity, Hall, Memory, Voice};

/// How an entry is recognised when it is met again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Identity {
    /// By its host's id for it.
    Hosted {
        /// Of the record, or of the one that it was forked from.
        id: DrawerId,
        /// The fork's own id for it, which a fork of the fork will point to.
        copy: Option<DrawerId>,
        /// Tells apart entries of one time, voice and text: a block's index, or a call's id.
        slot: String,
    },
    /// By its time, voice and text, for a record that has no id in a format whose forks copy it.
    Timed {
        /// As for [`Identity::Hosted`].
        slot: String,
    },
    /// By its thread, role and text, and how often those came before in the source.
    Unhosted {
        /// The speaker, in the format's own terms.
        role: String,
        /// If it has a time of its own, the file's name. It is then recognised in a file of that
        /// name even after the file's head has changed, and with it the thread.
        timed_in: Option<String>,
    },
}

/// Something said, on its way to becoming a drawer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub identity: Identity,
    pub voice: Voice,
    pub text: String,
    pub said_at: Time,
    /// The person, model or kind of subagent.
    pub author: Option<String>,
    /// The tool's name, for a call; a result that has `reply_to` takes its call's.
    pub tool: Option<String>,
    /// The files that the tool was given. A result takes its call's.
    pub paths: Vec<String>,
    pub is_error: bool,
    /// Whether it is a plan or a report, though it travels as tool traffic.
    pub is_prose: bool,
    pub fidelity: Fidelity,
    /// The call that it is the result of, or that a person answers.
    pub reply_to: Option<DrawerId>,
    /// What it responds to. A person's reply to a call, or a failure, takes the call's opening.
    pub regarding: Option<String>,
    /// The prompt that was taken back to make way for this one.
    pub rewinds: Option<DrawerId>,
    /// How many private spans the earlier blocks of its message left open.
    pub open_spans: usize,
    /// For a reply: what its agent had been shown from the palace, if its turn drew on nothing else.
    pub recollection: Option<Recollection>,
    /// Whether it lies on a branch that was left, if its source says.
    pub is_abandoned: Option<bool>,
    /// Episodic by default.
    pub memory: Option<Memory>,
    /// Classified from the text by default.
    pub hall: Option<Hall>,
    /// The text that an [`Identity::Unhosted`] id comes from, if that is not the text to keep. So a
    /// reader can learn to leave something out, and the id stays.
    #[serde(default)]
    pub as_written: Option<String>,
    /// The thread and id that a released reader gave it, where those had to change.
    #[serde(default)]
    pub formerly: Option<(ThreadId, DrawerId)>,
    /// The message that its words were found in. It is not added once that is forgotten.
    #[serde(default)]
    pub found_in: Option<DrawerId>,
    /// Whether its source states its time, though it has no id.
    #[serde(default)]
    pub is_dated: bool,
    /// Whether its host copied it from another host's conversation, which may be filed too.
    #[serde(default)]
    pub is_imported: bool,
    /// Whether a person's own words are part of it, though it is a tool's result.
    #[serde(default)]
    pub quotes_a_person: bool,
    /// The words of a shell line or script that may name files. Only exclusions read them.
    #[serde(skip)]
    pub operands: Vec<String>,
    /// The working folder, if that is no longer its conversation's. Only exclusions read it.
    #[serde(skip)]
    pub folder: Option<String>,
    pub is_redacted: bool,
}

/// The memories that an agent had before it in one turn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Recollection {
    /// The prompt that opened the turn.
    pub prompt: Option<DrawerId>,
    /// Drawers' ids, or prefixes of them.
    pub cited: Vec<String>,
}

impl Entry {
    pub fn new(identity: Identity, voice: Voice, text: impl Into<String>, said_at: Time) -> Self {
        Self {
            identity,
            voice,
            text: text.into(),
            said_at,
            author: None,
            tool: None,
            paths: Vec::new(),
            is_error: false,
            is_prose: false,
            fidelity: Fidelity::Whole,
            reply_to: None,
            regarding: None,
            rewinds: None,
            open_spans: 0,
            recollection: None,
            is_abandoned: None,
            memory: None,
            hall: None,
            as_written: None,
            formerly: None,
            found_in: None,
            is_dated: false,
            is_imported: false,
            quotes_a_person: false,
            operands: Vec::new(),
            folder: None,
            is_redacted: false,
        }
    }

    pub fn hosted_id(&self) -> Option<DrawerId> {
        if let Identity::Hosted { id, .. } = self.identity { Some(id) } else { None }
    }

    /// What a `<private>` that is never closed means in it. In what a program printed or read, it
    /// is a word like any other, since nobody there meant to hide the rest.
    pub fn unclosed(&self) -> Unclosed {
        let is_a_programs =
            matches!(self.voice, Voice::ToolCall | Voice::ToolResult | Voice::Document);
        if is_a_programs && !self.quotes_a_person { Unclosed::IsText } else { Unclosed::Hides }
    }

    /// Drops its private spans, and returns them. A section of a document is its author's own words.
    pub fn redact(&mut self, is_section: bool) -> Vec<String> {
        // It has been through the spool.
        if self.is_redacted {
            return Vec::new();
        }
        for field in self.regarding.iter_mut().chain(&mut self.author).chain(&mut self.paths) {
            *field = redact(field).into_owned();
        }
        if matches!(self.identity, Identity::Unhosted { .. }) {
            let written = self.as_written.as_ref().unwrap_or(&self.text);
            let mut redactor = Redactor::new(self.open_spans, Unclosed::Hides);
            if let Cow::Owned(public) = redactor.redact(written) {
                self.as_written = Some(public);
            }
        }
        let unclosed = if is_section { Unclosed::Hides } else { self.unclosed() };
        let mut redactor = Redactor::new(self.open_spans, unclosed);
        if let Cow::Owned(public) = redactor.redact(&self.text) {
            (self.text, self.is_redacted) = (public, true);
        }
        redactor.spans
    }

    /// Its id and aliases. `repeats` counts one more of a message and says how many came before.
    pub fn keys<E>(
        &self,
        thread: ThreadId,
        mut repeats: impl FnMut(DrawerId) -> Result<u64, E>,
    ) -> Result<Keys, E> {
        let text = self.as_written.as_ref().unwrap_or(&self.text);
        let replay = |slot: &str| {
            let time = self.said_at.millis().to_le_bytes();
            id::derive(
                "replay",
                &[&time, self.voice.as_str().as_bytes(), slot.as_bytes(), text.as_bytes()],
            )
        };
        // Led by its time, so that a conversation's aliases lie together in their index.
        let alias = |mut key: Key| {
            key[..6].copy_from_slice(&self.said_at.millis().to_be_bytes()[2..]);
            key
        };
        Ok(match &self.identity {
            Identity::Hosted { id, copy, slot } => {
                Keys { id: *id, copy: copy.map(|copy| copy.0), replay: Some(alias(replay(slot))) }
            }
            Identity::Timed { slot } => {
                let key = replay(slot);
                Keys { id: DrawerId(key), copy: None, replay: Some(alias(key)) }
            }
            Identity::Unhosted { role, timed_in } => {
                let id = |repeats| DrawerId::unhosted(thread, role, text, repeats);
                let mut nth = |file: &str| {
                    Ok(replay(&format!("{file} {}", repeats(DrawerId(replay(file)))?)))
                };
                let replay = timed_in.as_deref().map(&mut nth).transpose()?.map(alias);
                Keys { id: id(repeats(id(0))?), copy: None, replay }
            }
        })
    }
}

/// Everything that an entry may already be filed under.
pub struct Keys {
    pub id: DrawerId,
    pub copy: Option<Key>,
    /// The same for a record that its host wrote again under a new id.
    pub replay: Option<Key>,
}

impl Keys {
    /// Those that a host or the source's order vouches for.
    pub fn ids(&self) -> impl Iterator<Item = Key> {
        std::iter::once(self.id.0).chain(self.copy)
    }

    pub fn all(&self) -> impl Iterator<Item = Key> {
        self.ids().chain(self.replay)
    }
}
