//! What the readers keep in a source's bookmark.

use loci_core::{Bookmark, Placement, ThreadId};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::document_place::DocumentPlace;
use crate::formats::Reader;
use crate::sink::Withheld;

/// Raise it when a reader changes: every known source is then read again from its start.
pub const READERS_VERSION: u32 = 2;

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
pub(super) struct WholeState<'a> {
    pub(super) version: u32,
    pub(super) placement: &'a Placement,
    #[serde(rename = "shelf")]
    pub(super) place: Option<&'a DocumentPlace>,
    pub(super) is_a_hosts: bool,
}

/// What any version's state of either kind tells.
#[derive(Deserialize)]
pub(super) struct Header {
    version: u32,
    pub(super) placement: Placement,
    /// A document keeps the project that it was first filed in, whichever folder is named later.
    #[serde(rename = "shelf")]
    pub(super) place: Option<DocumentPlace>,
    #[serde(default)]
    upgrade_until: u64,
    reader: Option<IgnoredAny>,
    /// It is a file that a host writes anew, or its database.
    #[serde(default)]
    is_a_hosts: bool,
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

/// The thread that a transcript's last lines were filed in.
pub fn last_thread(bookmark: &Bookmark) -> Option<ThreadId> {
    serde_json::from_str::<Position>(&bookmark.state).ok()?.reader.thread()
}

/// Where its user had a transcript filed; none if the bookmark is another kind of file's.
pub fn placement_of_transcript(bookmark: &Bookmark) -> Option<Placement> {
    Header::of(bookmark)
        .filter(|it| it.is_of_a_log() || it.is_a_hosts)
        .map(|header| header.placement)
}
