//! What travels: the whole present state of one thing, with the version of each field.
//!
//! A batch may outlive the release that wrote it, so a field is never renamed.

mod drawer;
mod facts;
mod latest;
mod sync_batch;
mod teller;
mod texts;

use serde::{Deserialize, Serialize};

pub use self::drawer::{
    DrawerPlace, DrawerRecord, Earlier, Expiry, HallChoice, Mentions, PassageMark, PassageRecord,
    Text, VectorRecord, VectorStore, from_halves,
};
pub use self::facts::{AliasRecord, CardinalityRecord, ClosureRecord, FactRecord};
pub use self::latest::{Latest, Mergeable, Version};
pub use self::sync_batch::{BatchName, Envelope, SyncBatch, Unreadable};
pub use self::teller::{Standpoint, Teller};
use crate::id::{Key, RecordId, ThreadId, TunnelId, WingId};
use crate::names::GENERAL;
use crate::vocabulary::TitleKind;

impl Mergeable for WingId {}

impl Mergeable for ThreadId {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WingRecord {
    pub id: WingId,
    pub born: Version,
    pub name: Latest<String>,
    pub merged_into: Latest<Option<WingId>>,
    /// Each locator's kind and value. Paths stay on their machine.
    pub locators: Vec<(String, String)>,
}

/// A room, which is known by its wing and its name. Its id only lets its tombstone find it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoomRef {
    pub wing: WingId,
    pub name: String,
    pub id: Option<RecordId>,
}

impl RoomRef {
    pub fn key(&self) -> Option<Key> {
        self.id.map(|id| id.0)
    }
}

impl Mergeable for RoomRef {
    fn mask(&mut self) {
        self.name.mask();
    }

    fn blank(&mut self) {
        (self.name, self.id) = (GENERAL.to_owned(), None);
    }
}

/// A room that a person has renamed or merged. Others travel only as the places of things.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoomRecord {
    pub spot: Latest<RoomRef>,
    pub merged_into: Latest<Option<RoomRef>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadRecord {
    pub id: ThreadId,
    /// The default, for a thread that is known only from its drawers.
    pub born: Version,
    pub key: String,
    pub host: String,
    pub parent: Option<ThreadId>,
    pub title: Latest<Option<ThreadTitle>>,
    pub about: Latest<About>,
    pub place: Latest<Option<ThreadPlace>>,
}

impl ThreadRecord {
    /// Leaves out the names that forgetting has changed, so that others keep theirs.
    pub fn withhold_losses(&mut self) {
        if self.title.value.as_ref().is_some_and(|title| title.kind == TitleKind::Final) {
            self.title.withdraw();
            self.about.withdraw();
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadTitle {
    pub kind: TitleKind,
    pub text: String,
}

impl Mergeable for ThreadTitle {
    fn mask(&mut self) {
        self.text.mask();
    }

    /// One that forgetting has taken altogether beats one that it has let stand.
    fn rank(&self) -> u8 {
        1 + self.kind as u8 + u8::from(self.kind == TitleKind::Final && self.text.is_empty())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct About {
    pub agent: Option<String>,
    pub branch: Option<String>,
    pub topic_branch: Option<String>,
    pub topic: Option<String>,
}

impl Mergeable for About {
    fn mask(&mut self) {
        [&mut self.agent, &mut self.branch, &mut self.topic_branch, &mut self.topic]
            .into_iter()
            .for_each(Mergeable::mask);
    }

    fn blank(&mut self) {
        (self.branch, self.topic_branch, self.topic) = (None, None, None);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ThreadPlace {
    pub spot: RoomRef,
    pub wing_chosen: bool,
    pub room_chosen: bool,
}

impl Mergeable for ThreadPlace {
    fn mask(&mut self) {
        self.spot.mask();
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TunnelRecord {
    pub id: TunnelId,
    pub born: Version,
    pub ends: Latest<Ends>,
    pub label: Latest<Option<String>>,
    pub is_removed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ends(pub [RoomRef; 2]);

impl Mergeable for Ends {
    fn mask(&mut self) {
        self.0.iter_mut().for_each(Mergeable::mask);
    }

    fn blank(&mut self) {
        self.0.iter_mut().for_each(Mergeable::blank);
    }
}
