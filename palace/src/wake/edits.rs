//! The files that a tool call changed: with an editor, a patch or the shell.

use std::path::Path;

use loci_core::{Result, Step, Voice};
use loci_sources::{Actions, SCRIPT_TOOL, edits_by, shell_commands};
use loci_store::{Store, ThreadRow, cards};

use crate::project::relative_path;

/// Output that is sent here is thrown away, or nearly.
const SCRATCH: [&str; 4] = ["/dev/", "/tmp/", "/var/tmp/", "/private/tmp/"];

/// Relative to the thread's project where they lie in it.
pub(super) fn edited(store: &Store, thread: &ThreadRow, step: &Step) -> Result<Vec<String>> {
    let tool = step.tool.as_deref().filter(|_| step.voice == Voice::ToolCall).unwrap_or_default();
    if loci_core::EDITORS.contains(&tool) {
        return cards::paths(store, step.no);
    }
    if !Actions::are_possible(tool) {
        return Ok(Vec::new());
    }
    let call = cards::require(store, step.no)?;
    let Actions { mut edits, lines, folder, .. } = Actions::read(tool, &call.text);
    for line in &lines {
        edits.extend(
            shell_commands(line, &folder).0.iter().flat_map(|command| edits_by(command, line)),
        );
    }
    let files: Vec<String> = edits.into_iter().map(|edit| edit.path).collect();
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
