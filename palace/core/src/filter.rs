//! Which drawers an operation considers. It is only data; the store turns it into SQL.

use loci_graph::Time;

use crate::vocabulary::{Hall, Memory, Todo, Voice};

/// Which drawers to consider. Every field that is set must hold, and within a list any one
/// value. Names are matched without regard to letter case.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub wings: Vec<String>,
    pub rooms: Vec<String>,
    /// Also the rooms that a tunnel joins to those wings and rooms.
    pub tunnels: bool,
    pub halls: Vec<Hall>,
    pub voices: Vec<Voice>,
    pub memories: Vec<Memory>,
    /// A prefix of a thread's id, or its host's name for it.
    pub thread: Option<String>,
    /// People, models or kinds of subagent.
    pub authors: Vec<String>,
    pub hosts: Vec<String>,
    /// Files or folders that a tool was given: a name, a relative path or an absolute one.
    pub files: Vec<String>,
    /// The whole paths of the files that they were read from.
    pub sources: Vec<String>,
    /// The whole paths of files that hold them, or of folders that those lie in.
    pub read_from: Vec<String>,
    pub tools: Vec<String>,
    pub failed: bool,
    pub pinned: bool,
    pub todos: Vec<Todo>,
    /// At least this sure. A drawer that states no confidence counts as certain.
    pub min_confidence: Option<f64>,
    pub max_confidence: Option<f64>,
    pub expired: bool,
    pub expires_before: Option<Time>,
    /// Only drawers that say what would invalidate them.
    pub conditional: bool,
    pub since: Option<Time>,
    pub before: Option<Time>,
}
