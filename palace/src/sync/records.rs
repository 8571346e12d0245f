//! What travels: the whole present state of one thing, with the version of each field.
//!
//! A batch may outlive the release that wrote it, so a field is never renamed.

mod drawer;
mod facts;
mod texts;

use serde::{Deserialize, Serialize};

pub(crate) use self::drawer::{
    DrawerPlace, DrawerRecord, Earlier, Expiry, HallChoice, Mentions, PassageRecord, Text,
    VectorRecord,
};
pub(crate) use self::facts::{AliasRecord, CardinalityRecord, ClosureRecord, FactRecord};
use super::{Latest, Value, Version};
use crate::filing::GENERAL;
use crate::id::{Key, RecordId, ThreadId, TunnelId, WingId};
use crate::store::TitleKind;

impl Value for WingId {}
impl Value for ThreadId {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WingRecord {
    pub(crate) id: WingId,
    pub(crate) born: Version,
    pub(crate) name: Latest<String>,
    pub(crate) merged_into: Latest<Option<WingId>>,
    /// Each locator's kind and value. Paths stay on their machine.
    pub(crate) locators: Vec<(String, String)>,
}

/// A room, which is known by its wing and its name. Its id only lets its tombstone find it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub(crate) wing: WingId,
    pub(crate) name: String,
    pub(crate) id: Option<RecordId>,
}

impl Spot {
    pub(crate) fn key(&self) -> Option<Key> {
        self.id.map(|id| id.0)
    }
}

impl Value for Spot {
    fn mask(&mut self) {
        self.name.mask();
    }

    fn blank(&mut self) {
        (self.name, self.id) = (GENERAL.to_owned(), None);
    }
}

/// A room that a person has renamed or merged. Others travel only as the places of things.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RoomRecord {
    pub(crate) spot: Latest<Spot>,
    pub(crate) merged_into: Latest<Option<Spot>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThreadRecord {
    pub(crate) id: ThreadId,
    /// The default, for a thread that is known only from its drawers.
    pub(crate) born: Version,
    pub(crate) key: String,
    pub(crate) host: String,
    pub(crate) parent: Option<ThreadId>,
    pub(crate) title: Latest<Option<ThreadTitle>>,
    pub(crate) about: Latest<About>,
    pub(crate) place: Latest<Option<ThreadPlace>>,
}

impl ThreadRecord {
    /// Leaves out the names that forgetting has changed, so that others keep theirs.
    pub(crate) fn withhold_losses(&mut self) {
        if self.title.value.as_ref().is_some_and(|title| title.kind == TitleKind::Final) {
            self.title.withdraw();
            self.about.withdraw();
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThreadTitle {
    pub(crate) kind: TitleKind,
    pub(crate) text: String,
}

impl Value for ThreadTitle {
    fn mask(&mut self) {
        self.text.mask();
    }

    /// One that forgetting has taken altogether beats one that it has let stand.
    fn rank(&self) -> u8 {
        1 + self.kind as u8 + u8::from(self.kind == TitleKind::Final && self.text.is_empty())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct About {
    pub(crate) agent: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) topic_branch: Option<String>,
    pub(crate) topic: Option<String>,
}

impl Value for About {
    fn mask(&mut self) {
        [&mut self.agent, &mut self.branch, &mut self.topic_branch, &mut self.topic]
            .into_iter()
            .for_each(Value::mask);
    }

    fn blank(&mut self) {
        (self.branch, self.topic_branch, self.topic) = (None, None, None);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThreadPlace {
    pub(crate) spot: Spot,
    pub(crate) wing_chosen: bool,
    pub(crate) room_chosen: bool,
}

impl Value for ThreadPlace {
    fn mask(&mut self) {
        self.spot.mask();
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TunnelRecord {
    pub(crate) id: TunnelId,
    pub(crate) born: Version,
    pub(crate) ends: Latest<Ends>,
    pub(crate) label: Latest<Option<String>>,
    pub(crate) is_removed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ends(pub(crate) [Spot; 2]);

impl Value for Ends {
    fn mask(&mut self) {
        self.0.iter_mut().for_each(Value::mask);
    }

    fn blank(&mut self) {
        self.0.iter_mut().for_each(Value::blank);
    }
}
