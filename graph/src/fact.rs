//! A fact as it is read: worked out from statements or a derivation, and never stored.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::{FactId, Time, Triple};

/// A triple, and one unbroken window in which it held. Assertions that overlap make one fact.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fact {
    #[serde(skip)]
    pub id: FactId,
    /// With aliases resolved.
    #[serde(flatten)]
    pub triple: Triple,
    /// Its first instant; none if that is unknown.
    pub valid_from: Option<Time>,
    /// The first instant at which it no longer held; none if it has no end.
    pub valid_to: Option<Time>,
    /// The object that took this one's place when it ended.
    pub replaced_by: Option<String>,
    pub recorded_at: Time,
    /// The last that was stated, from 0 to 1.
    pub confidence: Option<f64>,
    pub evidence: Vec<EvidenceId>,
    /// The words in those drawers that bear it out.
    pub quotes: Vec<Quote>,
    /// Whether a rule worked it out, and nobody stated it.
    pub derived: bool,
    /// The object's, in this window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The hash of the commit that made it so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// A fact that a rule has worked out.
#[derive(Debug, Clone, PartialEq)]
pub struct Derivation {
    pub triple: Triple,
    pub from: Time,
    pub to: Option<Time>,
    pub replaced_by: Option<String>,
    pub version: Option<String>,
    pub commit: Option<String>,
    /// Whether it gives way to any value that is stated for its subject and predicate, and not only to its own.
    pub is_exclusive: bool,
    /// When its evidence arrived.
    pub recorded_at: Time,
    pub evidence: Vec<EvidenceId>,
}

impl Fact {
    /// Windows are half-open: a fact holds at its start, and not at its end.
    pub fn holds_at(&self, time: Time) -> bool {
        self.valid_from.is_none_or(|from| from <= time) && self.valid_to.is_none_or(|to| time < to)
    }
}

/// The id of a drawer. The graph only stores it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EvidenceId(pub [u8; 16]);

impl fmt::Display for EvidenceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:032x}", u128::from_be_bytes(self.0)))
    }
}

impl Serialize for EvidenceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Words from a drawer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Quote {
    pub drawer: EvidenceId,
    pub text: String,
}

/// How many objects a subject may have for a predicate at one time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cardinality {
    /// A later one ends the earlier.
    Single,
    Multi,
}
