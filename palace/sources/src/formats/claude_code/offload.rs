//! Tool output too long for the transcript, which then holds only a preview and a path.

use std::path::{Path, PathBuf};

use loci_core::Fidelity;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::parse_json;

pub(super) const FOLDER: &str = "tool-results";

const OPENING: &str = "<persisted-output>";

/// The best copy there is of a result: from its file, else from the host's own record of it.
pub(super) fn restore(
    text: String,
    transcript: Option<&Path>,
    session: Option<&str>,
    recorded: Option<&RawValue>,
) -> (String, Fidelity) {
    if !text.starts_with(OPENING) {
        return (text, Fidelity::Whole);
    }
    let file = transcript
        .zip(file_name(&text))
        .and_then(|(transcript, name)| find(name, transcript, session));
    if let Some(bytes) = file.and_then(|file| std::fs::read(file).ok()) {
        // A command may print any bytes. The host showed them so too, and refusing would lose the rest.
        return (String::from_utf8_lossy(&bytes).into_owned(), Fidelity::Whole);
    }
    match recorded.and_then(parse_json::<Value>).map(|recorded| from_record(&recorded)) {
        Some(recovered) if recovered.len() > text.len() => (recovered, Fidelity::Recovered),
        _ => (text, Fidelity::Preview),
    }
}

pub(super) fn file_name(preview: &str) -> Option<&str> {
    preview.split_once("saved to: ")?.1.lines().next()?.trim().rsplit(['/', '\\']).next()
}

/// Only a file's name is taken from the transcript, and it is looked for only in the session's
/// folder: the transcript may have been moved, and must not be able to name any other file.
pub(super) fn find(name: &str, transcript: &Path, session: Option<&str>) -> Option<PathBuf> {
    let is_plain = |name: &&str| {
        !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':'])
    };

    let own = transcript.with_extension("");
    let of_subagent = transcript
        .ancestors()
        .find(|folder| folder.ends_with("subagents"))
        .and_then(Path::parent)
        .map(Path::to_owned);
    let by_id = session.filter(is_plain).map(|session| transcript.with_file_name(session));
    [Some(own), of_subagent, by_id].into_iter().flatten().find_map(|session| {
        let file = session.join(FOLDER).join(Some(name).filter(is_plain)?);
        let is_within = file.canonicalize().ok()?.starts_with(session.canonicalize().ok()?);
        (is_within && file.is_file()).then_some(file)
    })
}

/// Each tool has its own shape of record.
fn from_record(recorded: &Value) -> String {
    let join = |values: &mut dyn Iterator<Item = &Value>| {
        values.map(from_record).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    };
    match recorded {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(blocks) => join(&mut blocks.iter()),
        _ => {
            let fields =
                ["stdout", "stderr", "text", "content", "result", "output", "file", "filenames"];
            Some(join(&mut fields.iter().map(|field| &recorded[field])))
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| recorded.to_string())
        }
    }
}
