//! A remote's settings, and where it is.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::postgres::Server;
use crate::error::{Error, Result, at};

/// A place to sync with, as `config.toml` has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Remote {
    /// A folder, or a `postgres://` address without a password.
    pub address: String,
    /// The wings that it may receive.
    #[serde(default)]
    pub wings: Vec<String>,
    /// It may receive every wing, and the facts that belong to none.
    #[serde(default)]
    pub all_wings: bool,
    /// It is the user's own, so secrets go unmasked.
    #[serde(default)]
    pub own: bool,
    /// It is synced with in the background when a conversation ends.
    #[serde(default)]
    pub auto: bool,
    /// What it has is copied into this palace. One that is too large for that can still be searched.
    #[serde(default = "yes")]
    pub pull: bool,
}

fn yes() -> bool {
    true
}

impl Remote {
    /// One that receives nothing.
    pub fn new(address: impl Into<String>) -> Self {
        let address = address.into();
        Self { address, wings: Vec::new(), all_wings: false, own: false, auto: false, pull: true }
    }

    pub(crate) fn scope(&self) -> Scope {
        if self.all_wings { Scope::All } else { Scope::Wings(self.wings.iter().cloned().collect()) }
    }
}

/// What a remote may receive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// By their names.
    Wings(BTreeSet<String>),
}

impl Scope {
    /// The wings that it names one by one.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        let names = match self {
            Self::All => None,
            Self::Wings(names) => Some(names),
        };
        names.into_iter().flatten()
    }
}

/// It prints without a password.
#[derive(Clone)]
pub(crate) enum Address {
    Folder(PathBuf),
    Postgres(Server),
}

impl Address {
    /// A relative path is taken from `base`.
    pub(crate) fn parse(text: &str, base: &Path) -> Result<Self> {
        let (text, lower) = (text.trim(), text.trim().to_lowercase());
        if lower.starts_with("postgres://") || lower.starts_with("postgresql://") {
            return Server::parse(text).map(Self::Postgres);
        }
        // It is not repeated, since it may have a password.
        if text.is_empty()
            || ["://", "password=", "postgres:", "postgresql:"]
                .iter()
                .any(|sign| lower.contains(sign))
        {
            return Err(Error::Invalid(
                "that is no remote's address; give a folder, or postgres://USER@HOST/DATABASE"
                    .to_owned(),
            ));
        }
        let in_home = Path::new(text).strip_prefix("~").ok().zip(std::env::home_dir());
        let path = in_home.map_or_else(|| base.join(text), |(rest, home)| home.join(rest));
        let path = std::path::absolute(&path).map_err(at(&path))?;
        // The ledger knows it by its path, which must be the same before it is made and after.
        let real = path.ancestors().find_map(|known| {
            Some(
                known
                    .canonicalize()
                    .ok()?
                    .join(path.strip_prefix(known).ok()?)
                    .components()
                    .collect(),
            )
        });
        Ok(Self::Folder(real.unwrap_or(path)))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Postgres(server) => server.fmt(f),
        }
    }
}
