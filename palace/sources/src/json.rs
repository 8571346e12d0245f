//! JSON as it is found in the wild.

mod items;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use loci_core::decode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::items::Items;

/// Read into a tree, JSON takes several times its size.
pub(crate) const LARGEST_DOCUMENT: u64 = 128 << 20;

/// A field that counts as absent if it has an unexpected type, so that a host changing one
/// field never costs the whole record.
#[derive(Debug, Clone)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> std::ops::Deref for Lenient<T> {
    type Target = Option<T>;

    fn deref(&self) -> &Option<T> {
        &self.0
    }
}

impl Lenient<bool> {
    pub fn is_true(&self) -> bool {
        self.0 == Some(true)
    }
}

impl Lenient<String> {
    /// The string, unless it is empty.
    pub fn text(&self) -> Option<&str> {
        self.0.as_deref().filter(|text| !text.is_empty())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(parse_json(raw)))
    }
}

pub fn parse_json<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// An object's keys, in lower case.
pub(crate) fn keys(record: &str) -> Option<Vec<String>> {
    let object: BTreeMap<String, IgnoredAny> = serde_json::from_str(record).ok()?;
    Some(object.keys().map(|key| key.to_lowercase()).collect())
}

/// For a format whose records differ too much for one type to describe them.
pub(crate) fn value(record: &str) -> Result<Value, String> {
    serde_json::from_str(record)
        .map_err(|error| format!("not valid JSON ({})", describe_json_error(&error)))
}

/// A small file.
pub fn text_of(file: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(file)
        .with_context(|| format!("cannot read {}; check its permissions", file.display()))?;
    Ok(decode(&bytes).with_context(|| format!("cannot read {}", file.display()))?.into_owned())
}

pub fn file(file: &Path) -> anyhow::Result<Value> {
    serde_json::from_str(&mend_surrogates(&text_of(file)?))
        .with_context(|| format!("{} is not valid JSON; correct it and try again", file.display()))
}

/// An object's fields, each absent if it is empty or of another type.
pub trait Fields {
    fn text(&self, field: &str) -> Option<&str>;
    fn list(&self, field: &str) -> &[Value];

    /// Empty if it is absent.
    fn str(&self, field: &str) -> &str {
        self.text(field).unwrap_or_default()
    }

    fn owned(&self, field: &str) -> Option<String> {
        self.text(field).map(str::to_owned)
    }

    /// One of a closed set, in lower case.
    fn word(&self, field: &str) -> String {
        self.text(field).unwrap_or_default().trim().to_lowercase()
    }
}

impl Fields for Value {
    fn text(&self, field: &str) -> Option<&str> {
        self[field].as_str().filter(|text| !text.is_empty())
    }

    fn list(&self, field: &str) -> &[Value] {
        self[field].as_array().map_or(&[], Vec::as_slice)
    }
}

/// The items of a list, or anything else as the only one.
pub(crate) fn parts(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

/// The texts in a string, a part that has `text`, or a list of those.
pub(crate) fn texts(content: &Value) -> Vec<&str> {
    parts(content).iter().filter_map(|part| part.as_str().or(part.text("text"))).collect()
}

/// A string as it is, null as nothing, and anything else as JSON.
pub fn spelled(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(crate) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}

/// How many places in a torn line are tried as the start of another record.
const MOST_STARTS: usize = 1000;

/// The values on a line: usually one, but a lost newline must not lose two records. If one was torn
/// off, the whole ones that were written after it follow its error.
pub(crate) fn values(
    line: &str,
    is_record: impl Fn(&str) -> bool,
) -> Vec<serde_json::Result<&str>> {
    let parse = |text| {
        let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        values.map(|value| value.map(RawValue::get)).collect::<Vec<_>>()
    };
    let mut values = parse(line);
    if values.last().is_some_and(Result::is_err) {
        let end_of = |value: &&str| value.as_ptr().addr() - line.as_ptr().addr() + value.len();
        let torn = line[values.iter().flatten().next_back().map_or(0, end_of)..].trim_start();
        // A part of the torn one may be whole too, but is followed by a comma or a bracket, or by nothing
        // where the line was cut; and it does not open as a record does.

        let starts = torn.match_indices("{\"").skip_while(|(at, _)| *at == 0).take(MOST_STARTS);
        let mut rests = starts.map(|(at, _)| parse(&torn[at..]));
        let is_whole = |rest: &Vec<serde_json::Result<&str>>| {
            rest.iter().all(|value| value.as_ref().is_ok_and(|record| is_record(record)))
        };
        values.extend(rests.find(is_whole).into_iter().flatten());
    }
    values
}

/// serde_json's message, less the line number if that is 1, as it is for each record of a log.
pub fn describe_json_error(error: &serde_json::Error) -> String {
    let message =
        error.to_string().replace("recursion limit exceeded", "nested over 128 levels deep");
    if error.line() > 1 {
        return message;
    }
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    format!("{cause} at column {}", error.column())
}

/// Turns escapes such as `\ud83d`, left where a host cut an emoji in two, into U+FFFD.
pub fn mend_surrogates(line: &str) -> Cow<'_, str> {
    if !line.contains("\\ud") && !line.contains("\\uD") {
        return line.into();
    }
    let unit = |at: usize| u16::from_str_radix(line.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(line);
    let mut at = 0;
    while let Some(found) =
        line.as_bytes().get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\'))
    {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// A string's text, and any other value as it was written.
pub fn text_or_json(raw: &RawValue) -> String {
    parse_json(raw).unwrap_or_else(|| raw.get().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_mended() {
        let read = |json| serde_json::from_str::<String>(&mend_surrogates(json)).unwrap();
        assert_eq!(
            read(r#""a\ud83d b\uDE00 \ud83d\ud83d\ude00""#),
            "a\u{fffd} b\u{fffd} \u{fffd}😀"
        );
        assert_eq!(read(r#""\\ud83d""#), r"\ud83d");
    }
}
