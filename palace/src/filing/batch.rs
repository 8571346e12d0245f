//! What a source reader hands over. It knows nothing of storage.

use std::ops::AddAssign;

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use super::document;
use super::project::Project;
use crate::id::{self, DrawerId, Key, ThreadId};
use crate::privacy::{Redactor, redact};
use crate::store::Store;
use crate::vocabulary::{Hall, Memory, Voice, words};

/// A stretch of one source, filed in one transaction together with its bookmark.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Batch {
    /// The file's absolute path.
    pub source: String,
    /// The bookmark that this stretch starts at; none if it starts the file.
    pub from: Option<Bookmark>,
    /// Where the next stretch will start.
    pub to: Bookmark,
    /// The user's choice of place, which beats every rule.
    pub placement: Placement,
    /// What was said, by thread.
    pub conversations: Vec<Conversation>,
    /// Titles that the host gave to whichever thread holds a drawer, in this source or another.
    pub titles: Vec<(DrawerId, String)>,
}

impl Batch {
    /// Drops private spans, and the entries that held nothing else. Returns how many those were.
    pub(crate) fn redact(&mut self) -> u64 {
        for (_, title) in &mut self.titles {
            *title = redact(title).into_owned();
        }
        self.conversations.iter_mut().map(Conversation::redact).sum()
    }
}

/// How far a source has been read. Its reader gives the fields their meaning.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Bytes read.
    pub offset: u64,
    /// Tells whether the bytes before the offset are still the same.
    pub fingerprint: String,
    /// What the reader must remember to go on. It must hold none of the text.
    pub state: String,
    /// How many drawers the bytes before the offset gave.
    pub entries: u64,
}

/// A wing and room that the user named.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// In place of the project's wing.
    pub wing: Option<String>,
    /// In place of each thread's topic.
    pub room: Option<String>,
}

/// New messages of one thread, and what they reveal about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conversation {
    /// The thread.
    pub id: ThreadId,
    /// Its host's name for it.
    pub key: String,
    /// The program that it took place in.
    pub host: String,
    /// The thread that started this one.
    pub parent: Option<ThreadId>,
    /// The kind of subagent.
    pub agent: Option<String>,
    /// The first working folder, spelled as on the machine where it took place.
    pub folder: Option<String>,
    /// The git remote, if the host recorded it.
    pub remote: Option<String>,
    /// The git branches that it was on, in order.
    pub branches: Vec<String>,
    /// The titles that it was given, in order.
    pub titles: Vec<Title>,
    /// Set if its prompts are those of a thread whose transcript is gone. They are left out if
    /// that thread was filed, and so is any prompt that another source gave at about that time.
    pub stands_in_for: Option<ThreadId>,
    /// The wing to begin in, if it took place in no folder.
    pub wing: Option<String>,
    /// The room that its source suggests, such as a channel or a folder.
    pub room: Option<String>,
    /// Its messages, in order.
    pub entries: Vec<Entry>,
    #[serde(default)]
    pub(super) is_document: bool,
}

impl Conversation {
    /// A thread with nothing in it yet.
    pub fn new(id: ThreadId, host: &str, key: &str) -> Self {
        Self {
            id,
            key: key.to_owned(),
            host: host.to_owned(),
            parent: None,
            agent: None,
            folder: None,
            remote: None,
            branches: Vec::new(),
            titles: Vec::new(),
            stands_in_for: None,
            wing: None,
            room: None,
            entries: Vec::new(),
            is_document: false,
        }
    }

    /// A file, by its path in the project that `folder` lies in, or else in `wing`. Its entries must
    /// be all of its sections: those that it had before and has no more leave search, and stay as
    /// history. Filing gives it its id.
    pub fn document(path: &str) -> Self {
        let id = ThreadId::new(document::HOST, &[path]);
        Self { is_document: true, ..Self::new(id, document::HOST, path) }
    }

    pub(super) fn project(&self, folder: Option<&str>, in_repository: bool) -> Option<Project> {
        folder.map(|folder| Project::at(folder, self.remote.as_deref(), in_repository))
    }

    fn redact(&mut self) -> u64 {
        for Title::User(title) | Title::Host(title) in &mut self.titles {
            *title = redact(title).into_owned();
        }
        let before = self.entries.len();
        self.entries.retain_mut(|entry| {
            // It has been through the spool.
            if entry.is_redacted {
                return true;
            }
            for field in entry.regarding.iter_mut().chain(&mut entry.author).chain(&mut entry.paths)
            {
                *field = redact(field).into_owned();
            }
            match (Redactor { depth: entry.open_spans }).redact(&entry.text) {
                std::borrow::Cow::Borrowed(_) => true,
                std::borrow::Cow::Owned(public) => {
                    (entry.text, entry.is_redacted) = (public, true);
                    !entry.text.trim().is_empty()
                }
            }
        });
        (before - self.entries.len()) as u64
    }
}

/// A thread's title.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Title {
    /// Set by the user.
    User(String),
    /// Made up by the host.
    Host(String),
}

/// How an entry is recognised when it is met again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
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

words! {
    /// How complete a copy of a text is. A poorer copy never replaces a better one.
    pub enum Fidelity {
        /// Only its beginning.
        Preview = "preview",
        /// Put together from another record of it.
        Recovered = "recovered",
        /// The text itself.
        Whole = "whole",
    }
}

/// Something said, on its way to becoming a drawer.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// How it is recognised.
    pub identity: Identity,
    /// Who or what produced it.
    pub voice: Voice,
    /// Exactly what was said.
    pub text: String,
    /// When.
    pub said_at: Time,
    /// The person, model or kind of subagent.
    pub author: Option<String>,
    /// The tool that was called.
    pub tool: Option<String>,
    /// The files that the tool was given. A result takes its call's.
    pub paths: Vec<String>,
    /// Whether the tool failed.
    pub is_error: bool,
    /// Whether it is a plan or a report, though it travels as tool traffic.
    pub is_prose: bool,
    /// How complete the text is.
    pub fidelity: Fidelity,
    /// The tool call that it answers.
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
    /// The working folder, if that is no longer its conversation's. Only exclusions read it.
    #[serde(skip)]
    pub folder: Option<String>,
    pub(super) is_redacted: bool,
}

/// The memories that an agent had before it in one turn.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recollection {
    /// The prompt that opened the turn.
    pub prompt: Option<DrawerId>,
    /// Drawers' ids, or prefixes of them.
    pub cited: Vec<String>,
}

impl Entry {
    /// An entry with only what every entry needs.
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
            folder: None,
            is_redacted: false,
        }
    }

    /// Its id and aliases. `repeats` counts one more of a message and says how many came before.
    pub(super) fn keys<E>(
        &self,
        thread: ThreadId,
        mut repeats: impl FnMut(DrawerId) -> Result<u64, E>,
    ) -> Result<Keys, E> {
        let replay = |slot: &str| {
            let time = self.said_at.millis().to_le_bytes();
            id::derive(
                "replay",
                &[&time, self.voice.as_str().as_bytes(), slot.as_bytes(), self.text.as_bytes()],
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
                let id = |repeats| DrawerId::unhosted(thread, role, &self.text, repeats);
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
pub(super) struct Keys {
    pub(super) id: DrawerId,
    pub(super) copy: Option<Key>,
    /// The same for a record that its host wrote again under a new id.
    pub(super) replay: Option<Key>,
}

impl Keys {
    /// Those that a host or the source's order vouches for.
    pub(super) fn ids(&self) -> impl Iterator<Item = Key> {
        std::iter::once(self.id.0).chain(self.copy)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Key> {
        self.ids().chain(self.replay)
    }

    pub(super) fn are_forgotten(&self, store: &Store) -> crate::Result<bool> {
        self.all().try_fold(false, |any, key| Ok(any || store.is_forgotten(key)?))
    }
}

/// What became of a batch's entries.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filed {
    /// New drawers.
    pub added: u64,
    /// Already here.
    pub unchanged: u64,
    /// Already here with another text, which is kept as a revision.
    pub revised: u64,
    /// Sections that a document no longer has.
    pub retired: u64,
    /// Filed without a private span.
    pub redacted: u64,
    /// Wholly private, and so dropped.
    pub private: u64,
    /// Forgotten earlier, and so not filed again.
    pub forgotten: u64,
    /// What could not be taken into account, and why.
    pub warnings: Vec<String>,
}

impl AddAssign for Filed {
    fn add_assign(&mut self, other: Self) {
        self.added += other.added;
        self.unchanged += other.unchanged;
        self.revised += other.revised;
        self.retired += other.retired;
        self.redacted += other.redacted;
        self.private += other.private;
        self.forgotten += other.forgotten;
        self.warnings.extend(other.warnings);
    }
}
