//! A remote's settings, and the wings that they let it receive.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::vocabulary::{UnknownWord, Voice};
use crate::word_enum;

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
    /// What it may receive of those: `notes`, `decisions`, `facts`, `diary`, `messages`, `reasoning`, `tools` or `documents`; by default all.
    #[serde(default, skip_serializing_if = "Kinds::is_all")]
    #[schemars(with = "Vec<String>")]
    pub kinds: Kinds,
    /// It is the user's own, so secrets go unmasked, and what comes from it is the user's.
    #[serde(default)]
    pub own: bool,
    /// It is synced with in the background: when a conversation starts and ends, and every five minutes during it.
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
        Self {
            address,
            wings: Vec::new(),
            all_wings: false,
            kinds: Kinds::default(),
            own: false,
            auto: false,
            pull: true,
        }
    }

    pub fn scope(&self) -> Scope {
        if self.all_wings { Scope::All } else { Scope::Wings(self.wings.iter().cloned().collect()) }
    }
}

word_enum! {
    /// A part of a wing that can be shared without the rest.
    pub enum Kind {
        /// With todos.
        Notes = "notes",
        /// The messages with which a person settled something.
        Decisions = "decisions",
        Facts = "facts",
        Diary = "diary",
        /// Prompts, replies and summaries, and their conversations' titles.
        Messages = "messages",
        Reasoning = "reasoning",
        /// Calls and their results.
        Tools = "tools",
        /// With commits.
        Documents = "documents",
    }
}

impl From<Voice> for Kind {
    fn from(voice: Voice) -> Self {
        match voice {
            Voice::User | Voice::Assistant | Voice::Summary | Voice::Prompt => Self::Messages,
            Voice::Thinking => Self::Reasoning,
            Voice::ToolCall | Voice::ToolResult => Self::Tools,
            Voice::Note => Self::Notes,
            Voice::Diary => Self::Diary,
            Voice::Document => Self::Documents,
        }
    }
}

/// Every kind, unless it names some.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Kinds(pub BTreeSet<Kind>);

impl Kinds {
    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.is_all() || self.0.contains(&kind)
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.is_all() || (!other.is_all() && self.0.is_superset(&other.0))
    }
}

impl TryFrom<Vec<String>> for Kinds {
    type Error = UnknownWord;

    fn try_from(words: Vec<String>) -> Result<Self, UnknownWord> {
        words.iter().map(|word| word.parse()).collect::<Result<_, _>>().map(Self)
    }
}

/// The wings that a remote may receive.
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
