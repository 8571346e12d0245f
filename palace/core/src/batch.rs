//! What a source reader hands over. It knows nothing of storage.

mod entry;

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

pub use self::entry::{Entry, Identity, Keys, Recollection};
use crate::id::{DrawerId, ThreadId};
use crate::messages::Warnings;
use crate::private::redact;

/// A stretch of one source, filed in one transaction together with its bookmark.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Batch {
    /// The file's absolute path.
    pub source: String,
    /// The bookmark that this stretch starts at; none if it starts the file.
    pub from: Option<Bookmark>,
    /// Where the next stretch will start.
    pub to: Bookmark,
    /// The user's choice of place, which beats every rule.
    pub placement: Placement,
    pub conversations: Vec<Conversation>,
    /// Titles that the host gave to whichever thread holds a drawer, in this source or another.
    pub titles: Vec<(DrawerId, String)>,
    /// Whether an older reader has filed this stretch. What is new in it was lost then, and not
    /// said since.
    #[serde(default)]
    pub is_upgrade: bool,
}

impl Batch {
    /// Drops private spans, and the entries that held nothing else. Returns how many those were.
    pub fn redact(&mut self) -> u64 {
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

impl Bookmark {
    /// The state does not count, since it is not kept if it holds a name that was forgotten.
    pub fn is_at(&self, other: &Self) -> bool {
        (self.offset, &self.fingerprint, self.entries)
            == (other.offset, &other.fingerprint, other.entries)
    }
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
pub struct Conversation {
    pub id: ThreadId,
    /// Its host's name for it.
    pub key: String,
    pub host: String,
    /// The thread that started this one.
    pub parent: Option<ThreadId>,
    pub agent: Option<String>,
    /// The first working folder, spelled as on the machine where it took place.
    pub folder: Option<String>,
    /// All the folders that it had open, if it may have had several. Only exclusions read them.
    #[serde(skip)]
    pub roots: Vec<String>,
    /// The git remote, if the host recorded it.
    pub remote: Option<String>,
    /// The git branches that it was on, in order.
    pub branches: Vec<String>,
    /// The titles that it was given, in order.
    pub titles: Vec<Title>,
    /// Set if its prompts are those of a thread whose transcript is gone. They are left out if
    /// that thread was filed, and so is any prompt that another source gave at about that time.
    pub stands_in_for: Option<ThreadId>,
    /// The threads that may have been filed in its stead, and give up the prompts that it brings.
    #[serde(default)]
    pub stand_ins: Vec<ThreadId>,
    /// The wing to begin in, if it took place in no folder.
    pub wing: Option<String>,
    /// The room that its source suggests, such as a channel or a folder.
    pub room: Option<String>,
    pub entries: Vec<Entry>,
    /// What looks like a message of it and is none, such as a host's notice or a replay. Any that
    /// was filed leaves the palace.
    #[serde(default)]
    pub disowned: Vec<Entry>,
    /// Whether the same goes for all of it.
    #[serde(default)]
    pub is_disowned: bool,
    #[serde(default)]
    pub is_document: bool,
    /// The messages that are private throughout, by their hosts' ids.
    #[serde(default)]
    pub private: Vec<DrawerId>,
    /// The private spans, to be looked for in what was filed before they were marked.
    #[serde(skip)]
    pub spans: Vec<String>,
    /// Whether it has any. Unlike them, this goes through the spool.
    #[serde(default)]
    pub has_spans: bool,
}

impl Conversation {
    pub fn new(id: ThreadId, host: &str, key: &str) -> Self {
        Self {
            id,
            key: key.to_owned(),
            host: host.to_owned(),
            parent: None,
            agent: None,
            folder: None,
            roots: Vec::new(),
            remote: None,
            branches: Vec::new(),
            titles: Vec::new(),
            stands_in_for: None,
            stand_ins: Vec::new(),
            wing: None,
            room: None,
            entries: Vec::new(),
            disowned: Vec::new(),
            is_disowned: false,
            is_document: false,
            private: Vec::new(),
            spans: Vec::new(),
            has_spans: false,
        }
    }

    /// A file, by its path in the project that `folder` lies in, or else in `wing`. Its entries must
    /// be all of its sections: those that it had before and has no more leave search, and stay as
    /// history. Filing gives it its id.
    pub fn document(path: &str) -> Self {
        let id = ThreadId::new(DOCUMENT_HOST, &[path]);
        Self { is_document: true, ..Self::new(id, DOCUMENT_HOST, path) }
    }

    fn redact(&mut self) -> u64 {
        for Title::User(title) | Title::Host(title) in &mut self.titles {
            *title = redact(title).into_owned();
        }
        for entry in &mut self.disowned {
            entry.redact(self.is_document);
        }
        let before = self.entries.len();
        self.entries.retain_mut(|entry| {
            self.spans.extend(entry.redact(self.is_document));
            let is_private = entry.is_redacted && entry.text.trim().is_empty();
            if is_private && let Some(id) = entry.hosted_id() {
                self.private.push(id);
            }
            !is_private
        });
        self.has_spans |= !self.spans.is_empty();
        (before - self.entries.len()) as u64
    }
}

/// A thread's title.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Title {
    User(String),
    Host(String),
}

/// What became of a batch's entries.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filed {
    pub added: u64,
    pub unchanged: u64,
    /// Already here with another text or voice.
    pub revised: u64,
    /// Removed, since they were filed by mistake or have been marked private since.
    pub withdrawn: u64,
    /// Sections that a document no longer has.
    pub retired: u64,
    /// Filed without a private span.
    pub redacted: u64,
    /// Wholly private, and so dropped.
    pub private: u64,
    pub forgotten: u64,
    pub warnings: Warnings,
}

impl AddAssign for Filed {
    fn add_assign(&mut self, other: Self) {
        self.added += other.added;
        self.unchanged += other.unchanged;
        self.revised += other.revised;
        self.withdrawn += other.withdrawn;
        self.retired += other.retired;
        self.redacted += other.redacted;
        self.private += other.private;
        self.forgotten += other.forgotten;
        self.warnings.extend(other.warnings);
    }
}

/// The host of every document's thread, and part of its id.
pub const DOCUMENT_HOST: &str = "document";

/// The host of the threads that hold a repository's commits.
pub const GIT_HOST: &str = "git";
