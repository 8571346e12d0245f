//! How a model wants to be used, from the files that sentence-transformers saves beside it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{ModelError, Result};
use crate::spec::ModelSpec;

const MODULES: &str = "modules.json";
const POOLING: &str = "1_Pooling/config.json";
const WINDOW: &str = "sentence_bert_config.json";
const PROMPTS: &str = "config_sentence_transformers.json";

/// All optional: a bare BERT model is mean-pooled over its whole window.
pub(crate) const FILES: [&str; 4] = [MODULES, POOLING, WINDOW, PROMPTS];

/// Those that every sentence-transformers model has.
pub(crate) const ESSENTIAL_FILES: [&str; 3] = [MODULES, POOLING, WINDOW];

/// How the vectors of a text's tokens become one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pooling {
    Mean,
    First,
    Max,
}

#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub(crate) pooling: Pooling,
    /// Whether the prefix's tokens count towards the mean.
    pub(crate) pools_prefix: bool,
    pub(crate) window: Option<usize>,
    pub(crate) lowercase: bool,
    pub(crate) query_prefix: String,
    pub(crate) passage_prefix: String,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Window {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Prompts {
    prompts: BTreeMap<String, String>,
}

impl Recipe {
    /// `known_as` holds the names that may reveal the model's family.
    pub(crate) fn read(spec: &ModelSpec, folder: &Path, known_as: &str) -> Result<Self> {
        let unsupported = |cause| ModelError::Unsupported { name: spec.name(), cause };

        for module in optional::<Vec<Module>>(&folder.join(MODULES))? {
            let class = module.class.rsplit('.').next().unwrap_or_default();
            if !matches!(class, "Transformer" | "Pooling" | "Normalize") {
                return Err(unsupported(format!("it needs a {class} layer after BERT")));
            }
        }

        let settings: BTreeMap<String, Value> = optional(&folder.join(POOLING))?;
        let modes: Vec<&str> = settings
            .iter()
            .filter_map(|(key, value)| match value {
                Value::String(mode) if key == "pooling_mode" => Some(mode.as_str()),
                Value::Bool(true) => key.strip_prefix("pooling_mode_"),
                _ => None,
            })
            .collect();
        let pooling = match modes[..] {
            // Vectors are normalised, so dividing by the length or by its root is the same.
            [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Pooling::Mean,
            ["cls" | "cls_token"] => Pooling::First,
            ["max" | "max_tokens"] => Pooling::Max,
            _ => return Err(unsupported(format!("it pools by {}", modes.join(" and ")))),
        };

        let window: Window = optional(&folder.join(WINDOW))?;
        let Prompts { prompts } = optional(&folder.join(PROMPTS))?;
        let declared = |keys: &[&str]| {
            keys.iter()
                .filter_map(|key| prompts.get(*key))
                .find(|prompt| !prompt.is_empty())
                .cloned()
        };
        let (query, passage) = family_prefixes(known_as);
        Ok(Self {
            pooling,
            pools_prefix: settings.get("include_prompt") != Some(&Value::Bool(false)),
            window: window.max_seq_length,
            lowercase: window.do_lower_case,
            query_prefix: spec
                .query_prefix
                .clone()
                .or_else(|| declared(&["query"]))
                .unwrap_or_else(|| query.to_owned()),
            passage_prefix: spec
                .passage_prefix
                .clone()
                .or_else(|| declared(&["document", "passage", "corpus"]))
                .unwrap_or_else(|| passage.to_owned()),
        })
    }
}

/// E5 and English BGE models need prefixes that only their model cards mention.
fn family_prefixes(names: &str) -> (&'static str, &'static str) {
    let names = names.to_lowercase();
    let has = |word| names.split(|c: char| !c.is_alphanumeric()).any(|part| part == word);
    if has("e5") {
        ("query: ", "passage: ")
    } else if has("bge") && has("en") {
        ("Represent this sentence for searching relevant passages: ", "")
    } else {
        ("", "")
    }
}

fn optional<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if path.exists() { read_json(path) } else { Ok(T::default()) }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|cause| ModelError::damaged(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| ModelError::damaged(path, cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, files: &[(&str, &str)]) -> Result<Recipe> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("1_Pooling")).unwrap();
        for (file, text) in files {
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        Recipe::read(&ModelSpec::default(), folder.path(), name)
    }

    #[test]
    fn declared_prefixes_beat_the_familys() {
        let recipe = read("e5-small-v2", &[]).unwrap();
        assert_eq!((&*recipe.query_prefix, &*recipe.passage_prefix), ("query: ", "passage: "));
        let recipe =
            read("e5-small-v2", &[(PROMPTS, r#"{"prompts": {"query": "Q ", "document": "D "}}"#)])
                .unwrap();
        assert_eq!((&*recipe.query_prefix, &*recipe.passage_prefix), ("Q ", "D "));
    }

    #[test]
    fn refuses_what_it_would_compute_wrongly() {
        let dense = read("", &[(MODULES, r#"[{"type": "sentence_transformers.models.Dense"}]"#)]);
        assert!(dense.unwrap_err().to_string().contains("Dense layer"));
        let last = read("", &[(POOLING, r#"{"pooling_mode_lasttoken": true}"#)]);
        assert!(last.unwrap_err().to_string().contains("pools by lasttoken"));
    }
}
