//! JSON, which may have comments.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::Document;

/// Hosts write lone surrogates, which no parser takes, so all are hidden behind characters for
/// private use while the text is a tree.
const MASKS: [(&str, &str); 2] = [("\\ud", "\\\\\u{10fffd}"), ("\\uD", "\\\\\u{10fffc}")];

pub(super) struct Json {
    root: CstRootNode,
    object: CstObject,
}

impl Json {
    pub(super) fn parse(text: &str, is_json5: bool) -> Result<Self> {
        // Backslashes pair up from the left, and only one that is left over opens an escape.
        let mask = |piece: &str| {
            MASKS.iter().fold(piece.to_owned(), |piece, (plain, mask)| piece.replace(plain, mask))
        };
        let text = text.split("\\\\").map(mask).collect::<Vec<_>>().join("\\\\");
        let options = ParseOptions {
            allow_loose_object_property_names: is_json5,
            allow_missing_commas: false,
            allow_single_quoted_strings: is_json5,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(&text, &options)?;
        Ok(Self { object: root.object_value_or_create().context("it is not a JSON object")?, root })
    }

    /// The object that has a path's last key, and that key.
    fn holder<'a>(&self, path: &[&'a str]) -> Option<(CstObject, &'a str)> {
        let (key, above) = path.split_last()?;
        Some((above.iter().try_fold(self.object.clone(), |it, key| it.object_value(key))?, key))
    }
}

impl Document for Json {
    fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        let (key, above) = path.split_last().context("no setting was named")?;
        let holder = above.iter().try_fold(self.object.clone(), |it, key| {
            it.object_value_or_create(key).with_context(|| format!("its {key:?} is not an object"))
        })?;
        match holder.get(key) {
            Some(present) => present.set_value(input(value)),
            None => drop(holder.append(key, input(value))),
        }
        Ok(())
    }

    fn push(&mut self, path: &[&str], item: &Value) {
        if let Some(list) = self.holder(path).and_then(|(holder, key)| holder.array_value(key)) {
            list.append(input(item));
        }
    }

    fn take_out(&mut self, path: &[&str], item: Option<usize>) {
        let Some((holder, key)) = self.holder(path) else { return };
        match item.zip(holder.array_value(key)) {
            Some((nth, list)) => list.elements().remove(nth).remove(),
            None => holder.get(key).into_iter().for_each(|entry| entry.remove()),
        }
    }

    fn text(&self) -> Result<String> {
        Ok(MASKS
            .iter()
            .fold(self.root.to_string(), |text, (plain, mask)| text.replace(mask, plain)))
    }

    fn as_json(&self) -> Option<CstObject> {
        Some(self.object.clone())
    }
}

pub(in crate::hosts) fn input(value: &Value) -> CstInputValue {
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
