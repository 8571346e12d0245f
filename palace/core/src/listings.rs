//! The palace seen from above: its size, its map and its threads.

use std::collections::BTreeMap;
use std::fmt;

use loci_graph::Time;
use serde::Serialize;

use crate::id::{ThreadId, TunnelId, WingId};
use crate::messages::Warnings;
use crate::vocabulary::Hall;
use crate::word_enum;

/// A project or person.
#[derive(Debug, Clone, Serialize)]
pub struct Wing {
    /// Stays the same if the wing is renamed.
    pub id: WingId,
    pub name: String,
    pub drawers: u64,
    /// Its rooms, the most recently used first.
    pub rooms: Vec<Room>,
}

/// A topic within a wing.
#[derive(Debug, Clone, Serialize)]
pub struct Room {
    pub name: String,
    pub drawers: u64,
    pub halls: BTreeMap<Hall, u64>,
    pub last_said_at: Time,
}

/// All that a map needs. Rooms of one name are listed once, and not as a tunnel for each pair.
#[derive(Debug, Clone, Serialize)]
pub struct PalaceMap {
    /// Every wing that holds a drawer.
    pub wings: Vec<Wing>,
    pub tunnels: Vec<Tunnel>,
    /// Each set of rooms that their name joins.
    pub namesakes: Vec<Vec<Place>>,
}

/// How much was said on one day.
#[derive(Debug, Clone, Serialize)]
pub struct Day {
    /// As `2025-03-14`.
    pub day: String,
    pub drawers: u64,
}

/// A conversation.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Thread {
    /// Any unique prefix names the thread.
    pub id: ThreadId,
    /// Its host's name for it: a session's id, or a file's name.
    pub key: String,
    /// The title that the user or the host gave it, else its opening words.
    pub title: String,
    /// The thread that started this one, if it is a subagent's.
    pub parent: Option<ThreadId>,
    pub agent: Option<String>,
    pub host: String,
    /// Whose conversation it was, if not the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teammate: Option<String>,
    /// The git branch that it was last on.
    pub branch: Option<String>,
    pub wing: String,
    pub room: String,
    /// How many drawers it holds, shared ones included.
    pub drawers: u64,
    pub first_said_at: Time,
    pub last_said_at: Time,
    /// The file that it was first read from.
    pub source: Option<String>,
}

/// The first of the things that a filter keeps.
#[derive(Debug, Clone)]
pub struct Listing<T> {
    pub items: Vec<T>,
    /// How many the filter keeps in all.
    pub total: u64,
    /// Names in the filter that match nothing.
    pub warnings: Warnings,
}

/// One agent's diary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diary {
    /// A kind of subagent, a host, or any name that was given.
    pub agent: String,
    pub entries: u64,
    pub last_said_at: Time,
}

/// A room, by its name and its wing's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub wing: String,
    pub room: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.wing, self.room)
    }
}

word_enum! {
    pub enum TunnelKind {
        /// Someone added it.
        Explicit = "explicit",
        /// Its rooms share a name.
        Implicit = "implicit",
    }
}

/// A way between two rooms, in both directions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Tunnel {
    /// Only an explicit tunnel has one.
    pub id: Option<TunnelId>,
    pub kind: TunnelKind,
    /// In a walk, the end nearer to the start.
    pub from: Place,
    pub to: Place,
    pub label: Option<String>,
    /// In a walk, how many tunnels lie between the start and its far end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hops: Option<u32>,
}
