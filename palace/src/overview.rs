//! The palace seen from above: its size, its map and its threads.

use std::collections::BTreeMap;

use loci_graph::Time;
use serde::Serialize;

use crate::id::{ThreadId, WingId};
use crate::porch::Capture;
use crate::sync::Lag;
use crate::tunnels::{Place, Tunnel};
use crate::vocabulary::{Hall, Voice};

/// What a palace holds, and what it has yet to index.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The palace's folder.
    pub palace: String,
    /// How many drawers there are.
    pub drawers: u64,
    /// How many threads hold a drawer.
    pub threads: u64,
    /// How many wings hold a drawer.
    pub wings: u64,
    /// How many rooms hold a drawer.
    pub rooms: u64,
    /// How many facts the knowledge graph holds, ended ones included.
    pub facts: u64,
    /// Drawers by voice.
    pub voices: BTreeMap<Voice, u64>,
    /// When the earliest drawer was said.
    pub first_said_at: Option<Time>,
    /// When the latest drawer was said.
    pub last_said_at: Option<Time>,
    /// Drawers that meaning search cannot find yet.
    pub pending_vectors: u64,
    /// Whether traces of what was forgotten have yet to be erased.
    pub is_purging: bool,
    /// The embedding model.
    pub model: ModelStatus,
    /// The size of `palace.db`.
    pub database_bytes: u64,
    /// The size of `index/`.
    pub index_bytes: u64,
    /// How well the hooks are doing.
    pub capture: Capture,
    /// How far behind each remote is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remotes: Vec<Lag>,
    /// What is amiss, and what to do about it.
    pub warnings: Vec<String>,
}

/// Which embedding model a palace uses.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ModelStatus {
    /// Its name on the hub, or its folder; none if the settings cannot be read.
    pub name: Option<String>,
    /// Whether its files are on this machine.
    pub ready: bool,
}

/// A project or person.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Day {
    /// As `2025-03-14`.
    pub day: String,
    /// How many drawers.
    pub drawers: u64,
}

/// A conversation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Listing<T> {
    /// No more than were asked for.
    pub items: Vec<T>,
    /// How many the filter keeps in all.
    pub total: u64,
    /// Names in the filter that match nothing.
    pub warnings: Vec<String>,
}
