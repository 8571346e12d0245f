//! Changing TOML settings, and nothing in them but what was meant.

use std::path::Path;

use anyhow::Result;
use loci_palace::decode;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::edit::{Change, read};

/// Changes the document, and says what it did.
pub(super) struct InToml<F: Fn(&mut DocumentMut) -> Result<Vec<String>>>(pub(super) F);

impl<F: Fn(&mut DocumentMut) -> Result<Vec<String>>> Change for InToml<F> {
    fn rewrite(&self, bytes: &[u8]) -> Result<(String, Vec<String>)> {
        let before = decode(bytes)?;
        let mut settings: DocumentMut = before.parse()?;
        let changes = self.0(&mut settings)?;
        let after = settings.to_string();
        let has_crlf = before.contains("\r\n");
        Ok((
            if has_crlf { after.replace("\r\n", "\n").replace('\n', "\r\n") } else { after },
            changes,
        ))
    }

    fn is_alike(&self, one: &[u8], other: &[u8]) -> bool {
        let both = decode(one).ok().zip(decode(other).ok());
        both.is_some_and(|(one, other)| one.split_whitespace().eq(other.split_whitespace()))
    }
}

/// A file's settings; null if it is missing or cannot be read.
pub(super) fn peek(file: &Path) -> Value {
    let bytes = read(file).ok().flatten();
    bytes.and_then(|bytes| toml_edit::de::from_str(&decode(&bytes).ok()?).ok()).unwrap_or_default()
}
