//! Changing another program's JSON settings, and nothing in them but what was meant.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Serialize;
use serde_json::Value;

/// Added to a file's name for its copy. An empty copy stands for a file that did not exist.
const BACKUP: &str = ".before-loci";

/// Hosts write lone surrogates, which no parser takes, so all are hidden behind characters for
/// private use while the text is a tree.
const MASKS: [(&str, &str); 2] = [("\\ud", "\\\\\u{10fffd}"), ("\\uD", "\\\\\u{10fffc}")];

/// Changes the root object, and says what it did, a line each.
pub(super) type Change<'a> = Box<dyn Fn(&CstObject) -> Result<Vec<String>> + 'a>;

/// A change to one file, worked out and not yet made.
#[derive(Serialize)]
pub(crate) struct Edit<'a> {
    pub(crate) file: PathBuf,
    /// None if the file is already as it should be.
    pub(crate) changes: Vec<String>,
    #[serde(skip)]
    change: Change<'a>,
    #[serde(skip)]
    removes: bool,
}

impl<'a> Edit<'a> {
    /// `removes` says that `change` takes all of Loci out.
    pub(super) fn plan(file: PathBuf, removes: bool, change: Change<'a>) -> Result<Self> {
        let mut edit = Self { file, changes: Vec::new(), change, removes };
        edit.changes = edit.outcome(&read(&edit.file)?.unwrap_or_default())?.1;
        Ok(edit)
    }

    /// Reads the file afresh, since its host may have written it while a question was asked.
    pub(crate) fn apply(&self) -> Result<()> {
        let before = read(&self.file)?;
        let (after, changes) = self.outcome(before.as_deref().unwrap_or_default())?;
        let backup =
            PathBuf::from_iter([[self.file.as_os_str(), BACKUP.as_ref()].join("".as_ref())]);
        let original = read(&backup)?;
        if !self.removes {
            if changes.is_empty() {
                return Ok(());
            }
            if original.is_none() {
                write(&backup, before.as_deref().unwrap_or_default(), &self.file)?;
            }
            return write(&self.file, after.as_bytes(), &self.file);
        }
        if !changes.is_empty() {
            // If nothing else has changed since, the file gets its very bytes back.
            match original.as_deref().filter(|original| is_alike(original, after.as_bytes())) {
                Some([]) => {
                    fs::remove_file(&self.file).with_context(|| cannot("remove", &self.file))?
                }
                original => write(&self.file, original.unwrap_or(after.as_bytes()), &self.file)?,
            }
        }
        original
            .map_or(Ok(()), |_| fs::remove_file(&backup).with_context(|| cannot("remove", &backup)))
    }

    fn outcome(&self, bytes: &[u8]) -> Result<(String, Vec<String>)> {
        let attempt = || {
            let root = parse(bytes)?;
            let Some(settings) = root.object_value_or_create() else {
                bail!("it is not a JSON object")
            };
            let changes = (self.change)(&settings)?;
            let text = MASKS
                .iter()
                .fold(root.to_string(), |text, (plain, mask)| text.replace(mask, plain));
            Ok((text, changes))
        };
        attempt().with_context(|| {
            format!("{} was left as it is; correct it and try again", self.file.display())
        })
    }
}

fn parse(bytes: &[u8]) -> Result<CstRootNode> {
    let mut text = String::new();
    // Backslashes pair up from the left, and only one that is left over opens an escape.
    for (index, piece) in loci_palace::decode(bytes).split("\\\\").enumerate() {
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

/// Whether two files have the same settings and comments, give or take empty lists and objects.
fn is_alike(one: &[u8], other: &[u8]) -> bool {
    fn prune(value: Value) -> Option<Value> {
        match value {
            Value::Object(fields) => {
                let kept = fields.into_iter().filter_map(|(key, value)| Some((key, prune(value)?)));
                Some(Value::Object(kept.collect())).filter(|kept| *kept != serde_json::json!({}))
            }
            Value::Array(items) if items.is_empty() => None,
            value => Some(value),
        }
    }
    let settings = |bytes| prune(value(bytes)).filter(|value| !value.is_null());
    // Every comment has a slash, and equal settings have equally many.
    let slashes = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'/').count();
    settings(one) == settings(other) && slashes(one) == slashes(other)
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

fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).with_context(|| cannot("read", file)),
    }
}

/// In one step, through any link, and with the permissions of `like`.
fn write(file: &Path, bytes: &[u8], like: &Path) -> Result<()> {
    let replace = || {
        let target =
            file.canonicalize().or_else(|_| file.read_link().map(|link| file.with_file_name(link)));
        let target = target.unwrap_or_else(|_| file.to_owned());
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(bytes)?;
        if let Ok(old) = like.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        new.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().with_context(|| cannot("write", file))
}

fn cannot(verb: &str, file: &Path) -> String {
    format!("cannot {verb} {}; check its permissions and the free space", file.display())
}
