//! What the readers keep in a source's bookmark.

use loci_palace::{Bookmark, Placement, Withheld};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Reader;
use super::shelf::Shelf;

/// Raise it when a reader changes: every known source is then read again from its start.
pub(super) const READERS_VERSION: u32 = 2;

/// How far a log of lines has been read.
#[derive(Serialize, Deserialize)]
pub(super) struct Position {
    pub(super) version: u32,
    /// How many lines have ended.
    pub(super) line: u64,
    /// Under another placement the file is read again, which moves its threads.
    pub(super) placement: Placement,
    /// How far an older reader had come, until this one has caught up.
    #[serde(default)]
    pub(super) upgrade_until: u64,
    /// When the file was last changed, in milliseconds, which shows an edit that kept its length.
    #[serde(default)]
    pub(super) modified: i64,
    pub(super) reader: Reader,
    #[serde(default)]
    pub(super) withheld: Withheld,
}

/// Of a source that is read whole.
#[derive(Serialize)]
pub(super) struct Poured<'a> {
    pub(super) version: u32,
    pub(super) placement: &'a Placement,
    pub(super) shelf: Option<&'a Shelf>,
}

/// What any version's state of either kind tells.
#[derive(Deserialize)]
pub(super) struct Header {
    version: u32,
    pub(super) placement: Placement,
    /// A document keeps the project that it was first filed in, whichever folder is named later.
    pub(super) shelf: Option<Shelf>,
    #[serde(default)]
    upgrade_until: u64,
    reader: Option<IgnoredAny>,
}

impl Header {
    pub(super) fn of(bookmark: &Bookmark) -> Option<Self> {
        serde_json::from_str(&bookmark.state).ok()
    }

    pub(super) fn is_of_a_log(&self) -> bool {
        self.reader.is_some()
    }

    pub(super) fn is_current(&self) -> bool {
        self.version == READERS_VERSION
    }

    /// The bytes of the source that only an older reader has been through.
    pub(super) fn upgrade_until(&self, bookmark: &Bookmark) -> u64 {
        if self.is_current() { self.upgrade_until } else { bookmark.offset }
    }
}
