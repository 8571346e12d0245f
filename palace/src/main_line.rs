//! What a repository's bookmark holds: how far its commits and its main line have been read.

use loci_core::{Placement, Time};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct GitState {
    /// The branches' hashes at the last reading.
    pub(crate) tips: Vec<String>,
    /// Whether all commits before those are filed, and not only the latest.
    pub(crate) is_whole: bool,
    /// Where a shallow clone was cut off. When that moves, older commits have come.
    pub(crate) cut_at: String,
    /// Whether a partial clone lacked manifests, which may have been fetched since.
    pub(crate) has_gaps: bool,
    pub(crate) main: Option<MainLine>,
    /// The version of the rules that read its manifests.
    pub(crate) rules: u32,
    /// Where its user had it filed.
    pub(crate) place: Placement,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MainLine {
    pub(crate) name: String,
    pub(crate) hash: String,
    /// When its last commit did.
    pub(crate) landed_at: Time,
}

impl MainLine {
    pub(crate) fn in_bookmark(state: &str) -> Option<Self> {
        serde_json::from_str::<GitState>(state).ok()?.main
    }
}
