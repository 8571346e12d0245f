//! The files that a tool call changed: with an editor, a patch or the shell.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{script, shell};
use crate::error::Result;
use crate::filing::relative_path;
use crate::store::{Step, Store, ThreadRow};
use crate::vocabulary::{EDITORS, Voice};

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

static PATCHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
        .expect("it is valid")
});

/// Relative to the thread's project where they lie in it.
pub(super) fn edited(store: &Store, thread: &ThreadRow, step: &Step) -> Result<Vec<String>> {
    let tool = step.tool.as_deref().filter(|_| step.voice == Voice::ToolCall).unwrap_or_default();
    if EDITORS.contains(&tool) {
        return store.paths(step.no);
    }
    if tool != script::EXEC && !RUNNERS.contains(&tool) {
        return Ok(Vec::new());
    }
    let call = store.drawer_at(step.no)?;
    let files = if tool == script::EXEC { in_script(&call.text) } else { in_input(&call.text) };
    // A script may put its patch together, and its paths may also name what it only read.
    if files.is_empty() && tool == script::EXEC && call.text.contains("apply_patch(") {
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

fn in_input(text: &str) -> Vec<String> {
    let Ok(input) = serde_json::from_str::<Value>(text) else { return patched(text, "") };
    let folder = ["workdir", "dir_path", "directory"].iter().find_map(|key| input[key].as_str());
    let line =
        match ["command", "cmd", "input"].iter().find_map(|key| input.get(key)).unwrap_or(&input) {
            Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
            line => line.as_str().map(str::to_owned),
        };
    in_line(&line.unwrap_or_default(), folder.unwrap_or_default())
}

fn in_script(text: &str) -> Vec<String> {
    let files = script::strings(text).flat_map(|(name, string)| match name {
        "cmd" | "command" => in_line(&string, ""),
        _ => patched(&string, ""),
    });
    files.collect()
}

/// A patch is not read as commands, since its lines may look like any.
fn in_line(line: &str, folder: &str) -> Vec<String> {
    let (before, rest) = line.split_once("*** Begin Patch").unwrap_or((line, ""));
    let (patch, after) = rest.split_once("*** End Patch").unwrap_or((rest, ""));
    [patched(patch, folder), shell::written(&format!("{before}{after}"), folder)].concat()
}

fn patched(patch: &str, folder: &str) -> Vec<String> {
    PATCHED.captures_iter(patch).map(|found| shell::joined(folder, &found[1])).collect()
}
