//! What a call asks for, whichever host's tool it is: edits, and shell lines.

use loci_core::{EDITORS, Edit, join_path};
use serde_json::Value;

use super::script::{SCRIPT_TOOL, ScriptPart, script_parts};
use crate::json::Fields;

/// The hosts' tools that take a shell line or a patch.
const RUNNERS: &[&str] = &[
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
    "bash",
    "powershell",
    "terminal",
    "execute_command",
    "run_commands",
    "run_in_terminal",
    "run_terminal_command",
    "developer__shell",
];

#[derive(Debug, Default)]
pub struct Actions {
    pub edits: Vec<Edit>,
    pub lines: Vec<String>,
    /// Where those start, if the call says.
    pub folder: String,
    /// Whether the call returns before they end.
    pub is_background: bool,
}

impl Actions {
    /// Whether a tool's calls can have any.
    pub fn are_possible(tool: &str) -> bool {
        tool == SCRIPT_TOOL || EDITORS.contains(&tool) || RUNNERS.contains(&tool)
    }

    pub fn read(tool: &str, text: &str) -> Self {
        let mut actions = Self { edits: Edit::of_call(tool, text), ..Self::default() };
        if !actions.edits.is_empty() {
            return actions;
        }
        match serde_json::from_str::<Value>(text) {
            Ok(input) => actions.take_input(&input),
            Err(_) if tool == SCRIPT_TOOL => {
                script_parts(text).for_each(|it| actions.take_part(it))
            }
            Err(_) => actions.edits = Edit::of_patch(text),
        }
        actions
            .edits
            .iter_mut()
            .for_each(|edit| edit.path = join_path(&actions.folder, &edit.path));
        actions
    }

    fn take_input(&mut self, input: &Value) {
        let field = |names: &[&str]| names.iter().find_map(|name| input.get(name));
        let folder = field(&["workdir", "dir_path", "directory"]).and_then(Value::as_str);
        self.folder = folder.unwrap_or_default().to_owned();
        self.is_background = field(&["run_in_background", "is_background"]) == Some(&true.into());
        input.list("commands").iter().filter_map(Value::as_str).for_each(|it| self.take_line(it));
        let line = match field(&["command", "cmd", "input", "patchText"]).unwrap_or(input) {
            Value::Array(words) => {
                match &words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
                    [_, "-c" | "-lc" | "-Command", line] | ["apply_patch", line] => {
                        Some((*line).to_owned())
                    }
                    words => shlex::try_join(words.iter().copied()).ok(),
                }
            }
            line => line.as_str().map(str::to_owned),
        };
        self.take_line(&line.unwrap_or_default());
    }

    fn take_part(&mut self, part: ScriptPart) {
        match part {
            ScriptPart::Field("cmd" | "command", line)
            | ScriptPart::Variable("cmd" | "command", line) => {
                self.take_line(&line);
            }
            ScriptPart::Field("workdir", folder) => self.folder = folder,
            ScriptPart::Field(_, text) | ScriptPart::Variable(_, text) => {
                self.edits.extend(Edit::of_patch(&text));
            }
            ScriptPart::Tool(_) => {}
        }
    }

    /// A patch is not read as commands, since its lines may look like any.
    fn take_line(&mut self, line: &str) {
        let (before, rest) = line.split_once("*** Begin Patch").unwrap_or((line, ""));
        let (patch, after) = rest.split_once("*** End Patch").unwrap_or((rest, ""));
        self.edits.extend(Edit::of_patch(patch));
        self.lines.extend(Some(format!("{before}{after}")).filter(|it| !it.trim().is_empty()));
    }
}
