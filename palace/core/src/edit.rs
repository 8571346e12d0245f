//! What a call to an editing tool does to a file, and that as a diff.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::vocabulary::EDITORS;

const OLD_TEXT: [&str; 6] = ["old_string", "oldString", "old_str", "old_text", "oldText", "before"];
const NEW_TEXT: [&str; 7] =
    ["new_string", "newString", "new_str", "new_text", "newText", "after", "new_source"];

const CONTEXT_LINES: usize = 2;

/// After this, a diff is finished roughly. It is still right, only longer.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// As the tool was given it.
    pub path: String,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    Replace {
        old: String,
        new: String,
    },
    /// The whole of its new text.
    Write(String),
    Delete,
    /// It is the file that had this path.
    MovedFrom(String),
    /// A shell line wrote to it.
    Unknown,
}

impl Edit {
    /// Those of a tool that takes them as JSON. Each host has its own names for the fields.
    pub fn of_call(tool: &str, input: &str) -> Vec<Self> {
        let input = EDITORS.contains(&tool).then(|| serde_json::from_str::<Value>(input).ok());
        let Some(input) = input.flatten() else { return Vec::new() };
        let text = |object: &Value, fields: &[&str]| {
            fields.iter().find_map(|field| Some(object[field].as_str()?.to_owned()))
        };
        let Some(path) =
            text(&input, &["file_path", "filePath", "filepath", "notebook_path", "path"])
        else {
            return Vec::new();
        };
        let change = |part: &Value| match text(part, &NEW_TEXT) {
            Some(new) => Change::Replace { old: text(part, &OLD_TEXT).unwrap_or_default(), new },
            // Its content is a diff, in a form of the host's own.
            None if matches!(tool, "editedExistingFile" | "appliedDiff") => Change::Unknown,
            None => text(part, &["content", "contents", "file_text"])
                .map_or(Change::Unknown, Change::Write),
        };
        let parts = input["edits"].as_array().map_or(std::slice::from_ref(&input), Vec::as_slice);
        parts.iter().map(|part| Self { path: path.clone(), change: change(part) }).collect()
    }

    /// Those of a patch in Codex's format, one for each hunk.
    pub fn of_patch(patch: &str) -> Vec<Self> {
        let blank = || Change::Replace { old: String::new(), new: String::new() };
        let mut edits: Vec<Self> = Vec::new();
        for line in patch.lines() {
            let last = edits.last().map(|last| last.path.clone()).unwrap_or_default();
            let heading = line.strip_prefix("*** ").and_then(|rest| rest.split_once(": "));
            let next = match heading {
                Some(("Add File", path)) => Some((path, Change::Write(String::new()))),
                Some(("Update File", path)) => Some((path, blank())),
                Some(("Delete File", path)) => Some((path, Change::Delete)),
                Some(("Move to", path)) => {
                    edits.push(Self { path: path.to_owned(), change: Change::MovedFrom(last) });
                    Some((path, blank()))
                }
                _ => (line.starts_with("@@") && !last.is_empty()).then(|| (&*last, blank())),
            };
            let (sign, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
            match (next, edits.last_mut().map(|edit| &mut edit.change)) {
                (Some((path, change)), _) => edits.push(Self { path: path.to_owned(), change }),
                (None, Some(Change::Write(text))) if sign == "+" => text.extend([rest, "\n"]),
                (None, Some(Change::Replace { old, new })) => {
                    for (side, own) in [(old, "-"), (new, "+")] {
                        if sign == own || sign == " " {
                            side.extend([rest, "\n"]);
                        }
                    }
                }
                _ => {}
            }
        }
        edits.retain(|edit| edit.change != blank());
        edits
    }
}

impl Change {
    /// The lines that it leaves in the file, each with whether it wrote that line.
    pub fn new_lines(&self) -> Vec<(&str, bool)> {
        let Some((old, new)) = self.sides() else { return Vec::new() };
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        let kept = diff.iter_all_changes().filter_map(|line| Some((line.new_index()?, line.tag())));
        kept.map(|(at, tag)| (new[at], tag == ChangeTag::Insert)).collect()
    }

    /// In the unified format, but without line numbers, which a call does not have.
    pub fn diff(&self) -> String {
        let Some((old, new)) = self.sides() else {
            return match self {
                Self::Delete => "(deleted)\n".to_owned(),
                Self::MovedFrom(path) => format!("(moved from {path})\n"),
                _ => "(written by a shell command)\n".to_owned(),
            };
        };
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
        let mut text = String::new();
        for hunk in diff.grouped_ops(CONTEXT_LINES) {
            text.push_str("@@\n");
            for line in hunk.iter().flat_map(|op| diff.iter_changes(op)) {
                text.push_str(&format!("{}{}\n", line.tag(), line.value()));
            }
        }
        text
    }

    fn sides(&self) -> Option<(&str, &str)> {
        match self {
            Self::Replace { old, new } => Some((old, new)),
            Self::Write(new) => Some(("", new)),
            _ => None,
        }
    }
}

/// A call's edits as one diff; none if it is no edit, or changes no line.
pub fn diff_of_call(tool: &str, input: &str) -> Option<String> {
    let mut edits = Edit::of_call(tool, input);
    edits.retain(|edit| edit.change != Change::Unknown);
    Some(edits.iter().map(|edit| edit.change.diff()).collect()).filter(|it: &String| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_has_the_lines_that_changed() {
        let input =
            r#"{"file_path":"a","old_string":"1\n2\n3\n4\nold","new_string":"1\n2\n3\n4\nnew"}"#;
        assert_eq!(diff_of_call("Edit", input).unwrap(), "@@\n 3\n 4\n-old\n+new\n");
        assert_eq!(diff_of_call("Read", input), None);
    }

    #[test]
    fn a_patch_gives_an_edit_for_each_hunk() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ fn\n keep\n-x\n+y\n@@\n+z\n\
                     *** Add File: c\n+é\n*** Delete File: d\n*** End Patch";
        let edits: Vec<String> = Edit::of_patch(patch)
            .iter()
            .map(|it| format!("{} {}", it.path, it.change.diff()))
            .collect();
        let wanted = [
            "b (moved from a)\n",
            "b @@\n keep\n-x\n+y\n",
            "b @@\n+z\n",
            "c @@\n+é\n",
            "d (deleted)\n",
        ];
        assert_eq!(edits, wanted);
    }
}
