//! Which model is meant: a name on the hub, or a folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const DEFAULT: &str = "ibm-granite/granite-embedding-97m-multilingual-r2";
const ENGLISH: &str = "sentence-transformers/all-MiniLM-L6-v2";

/// Which model to use, and how to address it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelSpec {
    pub(crate) origin: Origin,
    pub(crate) query_prefix: Option<String>,
    pub(crate) passage_prefix: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Origin {
    Hub(String),
    Folder(PathBuf),
}

impl ModelSpec {
    /// Reads `default` (or `multilingual`), `english`, a Hugging Face name or a folder. A relative folder is
    /// looked for in `base`, and a name without an owner under `sentence-transformers`.
    pub fn new(name: &str, base: &Path) -> Self {
        let name = name.trim();
        let origin = match name.to_lowercase().as_str() {
            "" | "default" | "multilingual" => Origin::Hub(DEFAULT.to_owned()),
            "english" => Origin::Hub(ENGLISH.to_owned()),
            _ if base.join(name).is_dir() || !is_hub_name(name) => Origin::Folder(base.join(name)),
            _ if name.contains('/') => Origin::Hub(name.to_owned()),
            _ => Origin::Hub(format!("sentence-transformers/{name}")),
        };
        Self { origin, query_prefix: None, passage_prefix: None }
    }

    /// Sets the text put before queries and passages, in place of what the model declares.
    #[must_use]
    pub fn with_prefixes(self, query: Option<String>, passage: Option<String>) -> Self {
        Self { query_prefix: query, passage_prefix: passage, ..self }
    }

    /// The model's full name on the hub, or its folder.
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Hub(name) => name.clone(),
            Origin::Folder(folder) => folder.display().to_string(),
        }
    }

    /// Whether the model's files come from the hub, and so can be downloaded again.
    pub fn is_on_hub(&self) -> bool {
        matches!(self.origin, Origin::Hub(_))
    }
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self::new("default", Path::new(""))
    }
}

fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.splitn(2, '/').all(is_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_presets_hub_names_and_folders_apart() {
        let base = tempfile::tempdir().unwrap();
        std::fs::create_dir(base.path().join("mine")).unwrap();
        let origin = |name| ModelSpec::new(name, base.path()).origin;
        assert_eq!(origin("Multilingual"), Origin::Hub(DEFAULT.into()));
        assert_eq!(origin("all-MiniLM-L6-v2"), Origin::Hub(ENGLISH.into()));
        assert_eq!(origin("intfloat/e5-small-v2"), Origin::Hub("intfloat/e5-small-v2".into()));
        assert_eq!(origin("mine"), Origin::Folder(base.path().join("mine")));
        assert_eq!(origin("../gone"), Origin::Folder(base.path().join("../gone")));
    }
}
