//! The words in a record whose shape is not known.

use serde_json::Value;

use crate::recall::is_locis_output;

/// They say where and when, in any record.
const ENVELOPE: &[&str] = &["cwd", "timestamp", "gitBranch", "version", "slug", "type", "subtype"];
/// Whatever these hold was said, however short.
const SPOKEN: &[&str] = &["content", "text", "message", "prompt", "parts"];

/// Its strings that read like something said, in order; none if it has no such.
pub(super) fn of(record: &Value) -> Option<String> {
    let mut found = Vec::new();
    gather(record, "", &mut found);
    found.dedup();
    (!found.is_empty()).then(|| found.join("\n\n"))
}

fn gather<'a>(value: &'a Value, key: &str, found: &mut Vec<&'a str>) {
    match value {
        _ if ENVELOPE.contains(&key) => {}
        Value::String(text) if is_prose(key, text) && !is_locis_output(text) => found.push(text),
        Value::Array(items) => items.iter().for_each(|item| gather(item, key, found)),
        // A block of text whose field has a new name.
        Value::Object(fields) if value["type"] == "text" && !fields.contains_key("text") => {
            let others = fields.iter().filter(|(key, _)| !ENVELOPE.contains(&key.as_str()));
            others.for_each(|(_, value)| gather(value, "text", found))
        }
        Value::Object(fields) => fields.iter().for_each(|(key, value)| gather(value, key, found)),
        _ => {}
    }
}

fn is_prose(key: &str, text: &str) -> bool {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    let is_path = (text.starts_with('/') || text.get(1..3) == Some(":\\")) && !text.contains('\n');
    // Some scripts have no spaces, and no id is written in them.
    let is_unspaced = text.chars().filter(|c| !c.is_ascii() && c.is_alphabetic()).nth(3).is_some();
    let fewest = if SPOKEN.contains(&key) && text.len() < 40 { 1 } else { 3 };
    !is_path && (is_unspaced || words.take(fewest).count() == fewest)
}
