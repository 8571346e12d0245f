//! What the hooks of one conversation tell each other.

use std::collections::{BTreeMap, BTreeSet};

use loci_palace::DrawerId;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memo {
    /// Human messages so far, and how many there were at the last reminder.
    pub(super) prompts: u64,
    pub(super) reminded_at: u64,
    pub(super) last_prompt: Option<String>,
    /// The thread's length at its last compaction.
    pub(super) compacted_at: u64,
    /// The drawers that each agent has been shown, the main one under the empty name.
    pub(super) given: BTreeMap<String, Vec<DrawerId>>,
    /// A wake-up that waits for the next prompt.
    pub(super) due: Option<Arrival>,
    /// A hash for each line of the wake-ups that the agent has.
    pub(super) briefed: BTreeSet<u32>,
    /// The transcript's length when a hook last saw to it.
    pub(super) seen_bytes: u64,
}

/// What an agent has before it when it is woken.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Arrival {
    Nothing,
    /// The conversation so far.
    Resumed,
    /// A summary of that.
    Compacted,
}
