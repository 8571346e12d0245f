//! A file of settings, in any of the hosts' syntaxes. Nothing in it changes but what was meant.

mod json;
mod toml;
mod yaml;

use std::path::Path;

use anyhow::Result;
use jsonc_parser::cst::CstObject;
use loci_palace::decode;
use serde_json::{Value, json};

pub(super) use self::json::input;
use super::edit::read;

/// A path is a list of keys. What is missing on the way to one is made.
pub(super) trait Document {
    fn value(&self) -> Value;

    fn set(&mut self, path: &[&str], value: &Value) -> Result<()>;

    /// Adds to the end of a list that is there.
    fn push(&mut self, path: &[&str], item: &Value);

    /// Takes out a key, or an item of its list.
    fn take_out(&mut self, path: &[&str], item: Option<usize>);

    fn text(&self) -> Result<String>;

    fn as_json(&self) -> Option<CstObject> {
        None
    }
}

impl dyn Document {
    pub(super) fn get(&self, path: &[&str]) -> Value {
        at(&self.value(), path).clone()
    }

    pub(super) fn append(&mut self, path: &[&str], item: &Value) -> Result<()> {
        match self.get(path) {
            Value::Null => self.set(path, &json!([item]))?,
            Value::Array(_) => self.push(path, item),
            _ => anyhow::bail!("its {:?} is not a list", path.join(".")),
        }
        Ok(())
    }

    /// What held nothing else goes with it.
    pub(super) fn remove(&mut self, path: &[&str], item: Option<usize>) {
        self.take_out(path, item);
        for length in (1..=path.len()).rev() {
            if [json!({}), json!([])].contains(&self.get(&path[..length])) {
                self.take_out(&path[..length], None);
            }
        }
    }
}

pub(super) fn at<'a>(value: &'a Value, path: &[&str]) -> &'a Value {
    path.iter().fold(value, |within, key| &within[key])
}

/// The file's name tells its syntax.
pub(super) fn parse(file: &Path, bytes: &[u8]) -> Result<Box<dyn Document>> {
    let text = decode(bytes)?;
    Ok(match file.extension().and_then(|it| it.to_str()) {
        Some("toml") => Box::new(toml::Toml::parse(&text)?),
        Some("yaml") => Box::new(yaml::Yaml::parse(&text)?),
        _ => Box::new(json::Json::parse(&text, file.ends_with("openclaw.json"))?),
    })
}

/// A file's settings; null if it is missing or cannot be read.
pub(super) fn peek(file: &Path) -> Value {
    let bytes = read(file).ok().flatten().unwrap_or_default();
    let plain = serde_json::from_slice(&bytes).ok();
    plain.or_else(|| Some(parse(file, &bytes).ok()?.value())).unwrap_or_default()
}

/// For a syntax whose library writes only line feeds.
fn with_line_ends(text: String, has_crlf: bool) -> String {
    if has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
