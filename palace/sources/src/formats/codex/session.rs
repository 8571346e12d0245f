//! Which session a rollout is of, and what its user has named it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::json::{self, Fields};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Session {
    pub(super) id: String,
    pub(super) parent: Option<String>,
    pub(super) is_subagent: bool,
    /// Whether Codex runs it for itself on a copy of other sessions, as to review an approval.
    #[serde(default)]
    pub(super) is_internal: bool,
    pub(super) folder: Option<String>,
    pub(super) remote: Option<String>,
    pub(super) branch: Option<String>,
}

impl Session {
    pub(super) fn read(meta: &Value) -> Option<Self> {
        let subagent = &meta["source"]["subagent"];
        let purposes = [subagent, &subagent["other"], &meta["thread_source"]].map(Value::as_str);
        let is_internal = |purpose: &str| {
            purpose.starts_with("guardian") || matches!(purpose, "memory_consolidation" | "compact")
        };
        Some(Self {
            id: meta.text("id")?.to_owned(),
            parent: subagent["thread_spawn"]
                .owned("parent_thread_id")
                .or(meta.owned("parent_thread_id").filter(|_| !subagent.is_null())),
            is_subagent: !subagent.is_null(),
            is_internal: !meta["source"]["internal"].is_null()
                || purposes.into_iter().flatten().any(is_internal),
            folder: meta.owned("cwd"),
            // Less any password, which a bookmark should not keep.
            remote: meta["git"].text("repository_url").map(|url| match url.split_once("://") {
                Some((scheme, rest)) => {
                    format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or(rest))
                }
                None => url.to_owned(),
            }),
            branch: meta["git"].owned("branch"),
        })
    }
}

/// Names are kept apart from the rollouts, in a list where the last line counts.
pub(super) fn name(session: &str, rollout: &Path) -> Option<String> {
    let is_top = |it: &&Path| it.ends_with("sessions") || it.ends_with("archived_sessions");
    let index = rollout.ancestors().take(5).find(is_top)?.with_file_name("session_index.jsonl");
    let bytes = std::fs::read(Some(index).filter(|index| index.is_file())?).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().rev().filter(|line| line.contains(session));
    let mut records = lines.flat_map(|line| json::value(line.trim_start_matches('\u{feff}')));
    records.find(|record| record["id"] == session)?.owned("thread_name")
}
