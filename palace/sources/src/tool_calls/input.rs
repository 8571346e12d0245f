//! What a tool call's input shows: the files that it names, and whether it only uses the palace.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::operands::{path_within, shell_operands};
use super::recalling::{is_locis_tool, only_recalls};
use super::script::{SCRIPT_TOOL, ScriptPart, script_parts};
use crate::json::{self, Fields};

const PATH_FIELDS: [&str; 7] =
    ["file_path", "filePath", "filepath", "absolute_path", "path", "target_file", "notebook_path"];

static PATCHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$")
        .expect("it is valid")
});

#[derive(Default)]
pub(crate) struct ToolInput {
    /// Whether all that the call does is to use the palace.
    pub(crate) recalls: bool,
    pub(crate) paths: Vec<String>,
    /// Other words that may name files.
    pub(crate) operands: Vec<String>,
}

fn patched(patch: &str) -> impl Iterator<Item = String> {
    PATCHED.captures_iter(patch).map(|found| found[1].to_owned())
}

/// The values, at any depth, of the fields whose names speak of files. Each tool has names of its own.
fn in_path_fields(input: &Value) -> Vec<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?i)path|file|glob|^(?:include|uri|source|destination)s?$")
            .expect("it is valid")
    });
    match input {
        Value::Array(items) => items.iter().flat_map(in_path_fields).collect(),
        Value::Object(fields) => {
            let named = fields.iter().filter(|(name, _)| NAME.is_match(name));
            let texts = named.flat_map(|(_, value)| json::texts(value));
            let paths = texts.filter(|text| !text.contains('\n'));
            let paths = paths.map(|path| path.trim_start_matches("file://").to_owned());
            paths.chain(fields.values().flat_map(in_path_fields)).collect()
        }
        _ => Vec::new(),
    }
}

impl ToolInput {
    pub(crate) fn read(tool: &str, text: &str) -> Self {
        let input: Value = serde_json::from_str(text).unwrap_or_default();
        if tool == SCRIPT_TOOL && input.is_null() {
            return Self::of_script(text);
        }
        // pi's tool of the same kind.
        if tool == "codemode" {
            return Self::of_script(input.str("code"));
        }
        // A shell line stands alone, or last in `["zsh", "-lc", LINE]`.
        let lines = Some(json::texts(&input["commands"]).join("\n")).filter(|it| !it.is_empty());
        let mut words = [&input["command"], &input["cmd"]].map(json::texts).concat();
        words.extend(lines.as_deref());
        let command = words.last().copied();
        let is_for_loci = matches!(input["server"].as_str(), Some("loci" | "user-loci"));
        let named = PATH_FIELDS.iter().filter_map(|field| input.owned(field));
        let patch = input.text("input").or(input.text("patchText")).or(command).unwrap_or(text);

        let line = match words[..] {
            [_, "-c" | "-lc" | "-Command", line] | [line] => line.to_owned(),
            _ => words.join(" "),
        };
        let folder = ["workdir", "dir_path", "cwd"].iter().find_map(|field| input.text(field));
        let lines = [line.as_str()].into_iter().chain(input.text("chars"));
        let operands = lines.flat_map(shell_operands).chain(in_path_fields(&input));
        Self {
            recalls: is_locis_tool(tool) || is_for_loci || command.is_some_and(only_recalls),
            paths: named.chain(patched(patch)).collect(),
            operands: operands.map(|word| path_within(folder.unwrap_or_default(), &word)).collect(),
        }
    }

    /// Codex's `exec` runs JavaScript that calls the other tools. Its strings are read, and it is not run.
    fn of_script(script: &str) -> Self {
        let (mut input, mut tools, mut commands) = (Self::default(), Vec::new(), Vec::new());
        for part in script_parts(script) {
            match part {
                ScriptPart::Tool(tool) => tools.push(tool),
                ScriptPart::Field(_, text) | ScriptPart::Variable(_, text)
                    if PATCHED.is_match(&text) =>
                {
                    input.paths.extend(patched(&text))
                }
                ScriptPart::Field(key, path) if PATH_FIELDS.contains(&key) => {
                    input.paths.push(path)
                }
                ScriptPart::Field("cmd" | "command" | "chars", line) => commands.push(line),
                ScriptPart::Field("workdir", folder) => input.operands.push(folder),
                ScriptPart::Field(..) => {}
                // It may be given to a tool later.
                ScriptPart::Variable(_, text) => {
                    input.operands.extend(shell_operands(&text).into_iter().chain([text]))
                }
            }
        }
        input.operands.extend(commands.iter().flat_map(|line| shell_operands(line)));
        input.operands.extend(input.paths.clone());
        let others = tools.iter().filter(|tool| !is_locis_tool(tool)).count();
        input.recalls = !tools.is_empty()
            && others == commands.len()
            && commands.iter().all(|line| only_recalls(line));
        input
    }
}
