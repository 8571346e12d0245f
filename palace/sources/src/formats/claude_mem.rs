//! What transcripts need to know of claude-mem: its observer's sessions, and the threads that it
//! stands in for.

use loci_core::ThreadId;

/// Part of every id, so it can never change.
pub(crate) const FORMAT: &str = "claude-mem";

/// Where the thread of a host's session would be.
pub(crate) fn thread_id(session: &str) -> ThreadId {
    ThreadId::new(FORMAT, &[session])
}

/// Whether a session, by its folder or project and its first prompt, is one in which a model is
/// shown another session to take notes on.
pub(crate) fn is_observer(folder: &str, prompt: &str) -> bool {
    let folder = folder.replace('\\', "/");
    let opening = prompt.trim_start_matches(['"', ' ', '\n']);
    let is_shown_one = prompt.contains("<observed_from_primary_session>")
        && (folder.ends_with("observer-sessions")
            || ["<observed_from", "Hello memory agent", "You are a Claude-Mem"]
                .iter()
                .any(|it| opening.starts_with(it)));
    is_shown_one || folder.ends_with(".claude-mem/observer-sessions")
}
