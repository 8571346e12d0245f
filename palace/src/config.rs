//! Settings files: the palace's `config.toml` and a project's `.loci.toml`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::num::NonZero;
use std::path::Path;
use std::str::FromStr;

use loci_core::{Error, Remote, Result, UnknownWord, at, decode, word_enum};
use loci_models::{ModelSpec, Runtime};
use loci_store::{Folder, regular};
use schemars::{JsonSchema, schema_for};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

const RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";

/// Unknown keys are refused, since a misspelt one would silently change nothing. The fields' comments
/// are the manual's text.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// `default`, `english`, or a sentence model's Hugging Face name or folder. `loci model` sets it.
    model: String,
    /// Put before each query; by default what the model's files ask for.
    query_prefix: Option<String>,
    /// Likewise, before each passage.
    passage_prefix: Option<String>,
    /// The cross-encoder's name or folder; by default `cross-encoder/ms-marco-MiniLM-L6-v2`.
    reranker: Option<String>,
    /// How many threads a model may use.
    threads: Option<NonZero<usize>>,
    /// What teammates see you as; by default git's `user.name`. Palaces with the same name here, or else the same `user.email` in git, are one person's.
    pub(crate) name: Option<String>,
    /// Paths and globs that are never filed.
    exclude: Vec<String>,
    pub(crate) hooks: HookSettings,
    pub(crate) remotes: BTreeMap<String, Remote>,
}

/// What hooks do besides saving.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    /// How the agent is reminded to record facts and write its diary: `prompt` (the default), `stop` or `off`.
    #[serde(deserialize_with = "any_case")]
    #[schemars(with = "String")]
    pub reminder: Reminder,
    /// After how many human messages; 15 by default, and 0 for never.
    pub remind_every: u64,
    /// Whether a prompt or a failed command may get hints; true by default.
    pub hints: bool,
    /// Whether the commits of a repository in which an agent works are filed; true by default.
    pub commits: bool,
    /// Which transcripts that no hook saw are filed when a conversation starts: `all` (the default), `project` or `off`.
    #[serde(deserialize_with = "any_case")]
    #[schemars(with = "String")]
    pub catch_up: CatchUp,
    /// The hosts without hooks whose histories are caught up on too. `setup` keeps this list.
    pub follow: Vec<String>,
    /// The most characters in a wake-up; 6,000 by default, and 0 for none.
    pub wake_up_budget: usize,
}

impl Default for HookSettings {
    fn default() -> Self {
        Self {
            reminder: Reminder::Prompt,
            remind_every: 15,
            hints: true,
            commits: true,
            catch_up: CatchUp::All,
            follow: Vec::new(),
            wake_up_budget: 6000,
        }
    }
}

word_enum! {
    /// How a reminder reaches the agent.
    pub enum Reminder {
        /// With the next prompt, which costs no turn.
        Prompt = "prompt",
        /// By keeping the agent from stopping, once.
        Stop = "stop",
        /// Not at all.
        Off = "off",
    }
}

word_enum! {
    /// How far a catch-up reaches, from least to most.
    pub enum CatchUp {
        /// Nowhere.
        Off = "off",
        /// The current project's transcripts.
        Project = "project",
        /// Those of every project.
        All = "all",
    }
}

fn any_case<'de, D: Deserializer<'de>, T: FromStr<Err = UnknownWord>>(
    deserializer: D,
) -> Result<T, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl Config {
    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        read_toml(&folder.config()).map(Option::unwrap_or_default)
    }

    /// Faulty settings hold up filing only if they may have been meant to exclude something.
    pub(crate) fn exclusions(folder: &Folder) -> Result<Vec<String>> {
        match Self::read(folder) {
            Err(_) if !speaks_of_exclusion(&folder.config()) => Ok(Vec::new()),
            config => Ok(config?.exclude),
        }
    }

    pub(crate) fn runtime(&self) -> Runtime {
        Runtime { threads: self.threads, ..Runtime::default() }
    }

    pub(crate) fn model(self, folder: &Folder) -> ModelSpec {
        ModelSpec::new(&self.model, folder.path())
            .with_prefixes(self.query_prefix, self.passage_prefix)
    }

    pub(crate) fn reranker(&self, folder: &Folder) -> ModelSpec {
        let name = self.reranker.as_deref().map(str::trim);
        let name = name.filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("default"));
        ModelSpec::new(name.unwrap_or(RERANKER), folder.path())
    }

    pub(crate) fn set_model(folder: &Folder, name: &str) -> Result<()> {
        Self::change(folder, |settings| settings["model"] = toml_edit::value(name))
    }

    pub(crate) fn set_reminder(folder: &Folder, reminder: Reminder) -> Result<()> {
        // Indexing would panic if `hooks` were no table.
        Self::read(folder)?;
        Self::change(folder, |settings| {
            settings["hooks"]["reminder"] = toml_edit::value(reminder.as_str())
        })
    }

    pub(crate) fn set_followed(folder: &Folder, hosts: &[String]) -> Result<()> {
        if Self::read(folder)?.hooks.follow == hosts {
            return Ok(());
        }
        Self::change(folder, |settings| {
            settings.entry("hooks").or_insert(toml_edit::table())["follow"] =
                toml_edit::value(toml_edit::Array::from_iter(hosts))
        })
    }

    /// With none, removes it.
    pub(crate) fn set_remote(folder: &Folder, name: &str, remote: Option<&Remote>) -> Result<()> {
        // Indexing would panic if `remotes` were no table.
        Self::read(folder)?;
        let table = remote.map(toml_edit::ser::to_document).transpose();
        let table =
            table.map_err(|cause| Error::invalid(format!("cannot write that remote: {cause}")))?;
        Self::change(folder, |settings| {
            let mut implicit = toml_edit::Table::new();
            implicit.set_implicit(true);
            let remotes = settings.entry("remotes").or_insert(implicit.into());
            match (table, remotes.as_table_like_mut()) {
                (Some(table), Some(remotes)) => remotes.insert(name, table.into_table().into()),
                (None, Some(remotes)) => remotes.remove(name),
                (_, None) => None,
            };
        })
    }

    /// Keeps the file's comments and layout.
    fn change(folder: &Folder, change: impl FnOnce(&mut toml_edit::DocumentMut)) -> Result<()> {
        let path = folder.config();
        let text = read_text(&path)?.unwrap_or_default();
        let mut document: toml_edit::DocumentMut =
            text.parse().map_err(|cause: toml_edit::TomlError| {
                invalid(&path, &text, cause.span(), cause.message())
            })?;
        change(&mut document);
        folder.replace(&path, &document.to_string())
    }
}

/// What a project says about itself.
#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProjectConfig {
    /// Folders that share an id share a wing.
    pub(crate) id: Option<String>,
    /// The wing's name; by default the folder's.
    pub(crate) wing: Option<String>,
    /// The room for all of its conversations; by default each one's topic.
    pub(crate) room: Option<String>,
    /// `true` to file nothing of the project, or a list of paths and globs within it.
    #[schemars(with = "bool")]
    pub(crate) exclude: Exclude,
}

/// For the manual: where each group of settings stands, and its JSON schema.
pub fn describe_settings() -> [(&'static str, schemars::Schema); 4] {
    [
        ("`config.toml`, in the palace's folder", schema_for!(Config)),
        ("`[hooks]` in `config.toml`", schema_for!(HookSettings)),
        ("`[remotes.NAME]` in `config.toml`", schema_for!(Remote)),
        ("`.loci.toml`, in a project", schema_for!(ProjectConfig)),
    ]
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "exclude takes true, or a list of paths")]
pub(crate) enum Exclude {
    All(bool),
    Paths(Vec<String>),
}

impl Default for Exclude {
    fn default() -> Self {
        Self::All(false)
    }
}

pub(crate) fn speaks_of_exclusion(settings: &Path) -> bool {
    // If it is in another encoding, it may.
    read_text(settings).map_or(settings.is_file(), |text| {
        text.is_some_and(|text| text.to_lowercase().contains("exclu"))
    })
}

impl ProjectConfig {
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(".loci.toml");
        if path.is_file() { read_toml(&path) } else { Ok(None) }
    }
}

pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    match regular::read(path) {
        Ok(bytes) => decode(&bytes)
            .map(|text| Some(text.into_owned()))
            .map_err(|cause| Error::Config { path: path.to_owned(), cause: cause.to_string() }),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(_) if regular::is_special(path) => {
            Err(Error::Config { path: path.to_owned(), cause: regular::IRREGULAR.to_owned() })
        }
        Err(cause) => Err(at(path)(cause)),
    }
}

fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        toml_edit::de::from_str(&text)
            .map_err(|cause| invalid(path, &text, cause.span(), cause.message()))
    };
    read_text(path)?.map(parse).transpose()
}

fn invalid(path: &Path, text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> Error {
    let line = 1 + text
        .bytes()
        .take(span.map_or(0, |span| span.start))
        .filter(|byte| *byte == b'\n')
        .count();
    Error::Config { path: path.to_owned(), cause: format!("line {line}: {}", message.trim()) }
}
