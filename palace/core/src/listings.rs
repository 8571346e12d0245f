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
    /// What it is called.
    pub name: String,
    /// How many drawers it holds.
    pub drawers: u64,
    /// Its rooms, the most recently used first.
    pub rooms: Vec<Room>,
}

/// A topic within a wing.
#[derive(Debug, Clone, Serialize)]
pub struct Room {
    /// What it is called.
    pub name: String,
    /// How many drawers it holds.
    pub drawers: u64,
    /// How many of them are in each hall.
    pub halls: BTreeMap<Hall, u64>,
    /// When its latest drawer was said.
    pub last_said_at: Time,
}

/// All that a map needs. Rooms of one name are listed once, and not as a tunnel for each pair.
#[derive(Debug, Clone, Serialize)]
pub struct Atlas {
    /// Every wing that holds a drawer.
    pub wings: Vec<Wing>,
    /// The tunnels that were added.
    pub tunnels: Vec<Tunnel>,
    /// Each set of rooms that their name joins.
    pub namesakes: Vec<Vec<Place>>,
}

/// How much was said on one day.
#[derive(Debug, Clone, Serialize)]
pub struct Day {
    /// As `2025-03-14`.
    pub day: String,
    /// How many drawers.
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
    /// The kind of subagent.
    pub agent: Option<String>,
    /// The program that it took place in.
    pub host: String,
    /// The git branch that it was last on.
    pub branch: Option<String>,
    /// The project or person.
    pub wing: String,
    /// The topic.
    pub room: String,
    /// How many drawers it holds, shared ones included.
    pub drawers: u64,
    /// When its earliest drawer was said.
    pub first_said_at: Time,
    /// When its latest drawer was said.
    pub last_said_at: Time,
    /// The file that it was first read from.
    pub source: Option<String>,
}

/// The first of the things that a filter keeps.
#[derive(Debug, Clone)]
pub struct Listing<T> {
    /// No more than were asked for.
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
    /// How many entries it holds.
    pub entries: u64,
    /// When the latest was written.
    pub last_said_at: Time,
}

/// A room, by its name and its wing's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// The project or person.
    pub wing: String,
    /// The topic.
    pub room: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.wing, self.room)
    }
}

word_enum! {
    /// How a tunnel came to be.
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
    /// How it came to be.
    pub kind: TunnelKind,
    /// In a walk, the end nearer to the start.
    pub from: Place,
    /// The other end.
    pub to: Place,
    /// Why it was added.
    pub label: Option<String>,
    /// In a walk, how many tunnels lie between the start and its far end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hops: Option<u32>,
}
