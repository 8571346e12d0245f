//! A remote's settings, and the wings that they let it receive.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// A place to sync with, as `config.toml` has it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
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
    /// What it has is copied into this palace; true by default. One that is too large for that can still be searched.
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

    pub fn scope(&self) -> Scope {
        if self.all_wings { Scope::All } else { Scope::Wings(self.wings.iter().cloned().collect()) }
    }
}

/// What a remote may receive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Scope {
    All,
    /// By their names.
    Wings(BTreeSet<String>),
}

impl Scope {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let names = match self {
            Self::All => None,
            Self::Wings(names) => Some(names),
        };
        names.into_iter().flatten()
    }
}

/// Which PostgreSQL remotes a question goes to, besides this palace.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach {
    None,
    All,
    /// By its name or its address.
    One(String),
}
