//! Tool output too long for the model, which the transcript has only the ends of.

use std::path::Path;

use loci_core::Fidelity;
use serde_json::Value;

use super::speech;

const FOLDER: &str = "tool-outputs";

const POINTERS: [&str; 3] =
    ["For full output see: ", "Full output saved to: ", "Full output available at: "];

/// The best copy there is: from its file, which resuming deletes, else from what the user was shown.
pub(super) fn restore(text: String, call: &Value, transcript: &Path) -> (String, Fidelity) {
    if !speech::is_shortened(&text) {
        return (text, Fidelity::Whole);
    }
    match (from_file(&text, transcript), call["resultDisplay"].as_str()) {
        (Some(whole), _) => (whole, Fidelity::Whole),
        (None, Some(shown)) if shown.len() > text.len() => (shown.to_owned(), Fidelity::Recovered),
        _ => (text, Fidelity::Preview),
    }
}

/// It is looked for only in the project's own folder of them, since a transcript may have been moved,
/// and must not be able to name any other file.
fn from_file(preview: &str, transcript: &Path) -> Option<String> {
    let named = POINTERS.iter().find_map(|it| preview.split_once(it))?.1.lines().next()?;
    let within = named.trim().replace('\\', "/").rsplit_once(&format!("/{FOLDER}/"))?.1.to_owned();
    let chats = transcript.ancestors().take(3).find(|folder| folder.ends_with("chats"))?;
    let folder = chats.with_file_name(FOLDER).canonicalize().ok()?;
    let file = folder
        .join(within)
        .canonicalize()
        .ok()
        .filter(|it| it.starts_with(&folder) && it.is_file())?;
    // A command may print any bytes.
    Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned())
}
