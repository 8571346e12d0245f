//! Changing JSON settings, and nothing in them but what was meant.

use std::path::Path;

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use loci_palace::decode;
use serde_json::Value;

use super::edit::{Change, read};

/// Hosts write lone surrogates, which no parser takes, so all are hidden behind characters for
/// private use while the text is a tree.
const MASKS: [(&str, &str); 2] = [("\\ud", "\\\\\u{10fffd}"), ("\\uD", "\\\\\u{10fffc}")];

/// Changes the root object, and says what it did.
pub(super) struct InJson<F: Fn(&CstObject) -> Result<Vec<String>>>(pub(super) F);

impl<F: Fn(&CstObject) -> Result<Vec<String>>> Change for InJson<F> {
    fn rewrite(&self, bytes: &[u8]) -> Result<(String, Vec<String>)> {
        let root = parse(bytes)?;
        let changes = self.0(&root.object_value_or_create().context("it is not a JSON object")?)?;
        Ok((
            MASKS.iter().fold(root.to_string(), |text, (plain, mask)| text.replace(mask, plain)),
            changes,
        ))
    }

    /// Give or take empty lists and objects, and a version with nothing under it.
    fn is_alike(&self, one: &[u8], other: &[u8]) -> bool {
        fn prune(value: Value) -> Option<Value> {
            match value {
                Value::Object(fields) => {
                    let kept =
                        fields.into_iter().filter_map(|(key, value)| Some((key, prune(value)?)));
                    Some(Value::Object(kept.collect()))
                        .filter(|kept| *kept != serde_json::json!({}))
                }
                Value::Array(items) if items.is_empty() => None,
                value => Some(value),
            }
        }
        let settings = |bytes| {
            prune(value(bytes))
                .filter(|value| !value.is_null() && *value != serde_json::json!({ "version": 1 }))
        };
        // Every comment has a slash, and equal settings have equally many.
        let slashes = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'/').count();
        settings(one) == settings(other) && slashes(one) == slashes(other)
    }
}

fn parse(bytes: &[u8]) -> Result<CstRootNode> {
    let mut text = String::new();
    // Backslashes pair up from the left, and only one that is left over opens an escape.
    for (index, piece) in decode(bytes)?.split("\\\\").enumerate() {
        text.push_str(if index > 0 { "\\\\" } else { "" });
        text.push_str(
            &MASKS.iter().fold(piece.to_owned(), |piece, (plain, mask)| piece.replace(plain, mask)),
        );
    }
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    Ok(CstRootNode::parse(&text, &options)?)
}

/// A file's settings; null if it is missing or cannot be read.
pub(super) fn peek(file: &Path) -> Value {
    read(file).ok().flatten().map(|bytes| value(&bytes)).unwrap_or_default()
}

fn value(bytes: &[u8]) -> Value {
    let plain = serde_json::from_slice(bytes).ok();
    plain.or_else(|| parse(bytes).ok()?.to_serde_value()).unwrap_or_default()
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}

/// Its section goes with it, if that held nothing else.
pub(super) fn remove_entry(root: &CstObject, section: &str, name: &str) {
    let Some(entries) = root.object_value(section) else { return };
    entries.get(name).into_iter().for_each(|entry| entry.remove());
    root.get(section)
        .filter(|_| entries.properties().is_empty())
        .into_iter()
        .for_each(|section| section.remove());
}
