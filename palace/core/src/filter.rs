use loci_graph::Time;

use crate::vocabulary::{Hall, Memory, Todo, Voice};

/// Which drawers to consider. Every field that is set must hold, and within a list any one
/// value. Names are matched without regard to letter case.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// Names of wings.
    pub wings: Vec<String>,
    /// Names of rooms, in any wing.
    pub rooms: Vec<String>,
    /// Also the rooms that a tunnel joins to those wings and rooms.
    pub tunnels: bool,
    /// Halls.
    pub halls: Vec<Hall>,
    /// Voices.
    pub voices: Vec<Voice>,
    /// Kinds of memory.
    pub memories: Vec<Memory>,
    /// A prefix of a thread's id, or its host's name for it.
    pub thread: Option<String>,
    /// People, models or kinds of subagent.
    pub authors: Vec<String>,
    /// Programs that it was said in.
    pub hosts: Vec<String>,
    /// Files or folders that a tool was given: a name, a relative path or an absolute one.
    pub files: Vec<String>,
    /// The whole paths of the files that they were read from.
    pub sources: Vec<String>,
    /// The whole paths of files that hold them, or of folders that those lie in.
    pub read_from: Vec<String>,
    /// Names of tools.
    pub tools: Vec<String>,
    /// Only the results of tools that failed.
    pub failed: bool,
    /// Only pinned drawers.
    pub pinned: bool,
    /// Only todos in these states.
    pub todos: Vec<Todo>,
    /// At least this sure. A drawer that states no confidence counts as certain.
    pub min_confidence: Option<f64>,
    /// Stated to be at most this sure.
    pub max_confidence: Option<f64>,
    /// Only drawers that have expired.
    pub expired: bool,
    /// Only drawers that expire before this time.
    pub expires_before: Option<Time>,
    /// Only drawers that say what would invalidate them.
    pub conditional: bool,
    /// Said at or after this time.
    pub since: Option<Time>,
    /// Said before this time.
    pub before: Option<Time>,
}
