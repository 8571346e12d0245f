//! The files that a tool call changed: with an editor, a patch or the shell.

use std::path::Path;

use loci_core::{EDITORS, Result, Voice};
use loci_sources::{SCRIPT_TOOL, written_by_input, written_by_script};
use loci_store::{Step, Store, ThreadRow, cards};

use crate::project::relative_path;

/// The hosts' tools that take a shell line or a patch.
const RUNNERS: [&str; 10] = [
    "Bash",
    "PowerShell",
    "Shell",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell_call",
    "run_shell_command",
    "run_terminal_cmd",
    "ApplyPatch",
];

/// Output that is sent here is thrown away, or nearly.
const SCRATCH: [&str; 4] = ["/dev/", "/tmp/", "/var/tmp/", "/private/tmp/"];

/// Relative to the thread's project where they lie in it.
pub(super) fn edited(store: &Store, thread: &ThreadRow, step: &Step) -> Result<Vec<String>> {
    let tool = step.tool.as_deref().filter(|_| step.voice == Voice::ToolCall).unwrap_or_default();
    if EDITORS.contains(&tool) {
        return cards::paths(store, step.no);
    }
    if tool != SCRIPT_TOOL && !RUNNERS.contains(&tool) {
        return Ok(Vec::new());
    }
    let call = cards::require(store, step.no)?;
    let files = if tool == SCRIPT_TOOL {
        written_by_script(&call.text)
    } else {
        written_by_input(&call.text)
    };
    // A script may put its patch together, and its paths may also name what it only read.
    if files.is_empty() && tool == SCRIPT_TOOL && call.text.contains("apply_patch(") {
        return Ok(call.card.paths);
    }
    let folder = Path::new(thread.facts.folder.as_deref().unwrap_or_default());
    let relative = |file: &String| match folder.as_os_str().is_empty() {
        true => file.clone(),
        false => relative_path(folder, file),
    };
    let is_kept = |file: &String| !SCRATCH.iter().any(|scratch| file.starts_with(scratch));
    Ok(files.iter().map(relative).filter(is_kept).collect())
}
