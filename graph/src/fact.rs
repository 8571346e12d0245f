//! A fact as it is read: derived from statements, and never stored.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Time;

/// What a fact says: `api` `uses` `Redis`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Triple {
    pub subject: String,
    /// In lower case, with underscores between its words.
    pub predicate: String,
    /// An entity, or a value.
    pub object: String,
}

impl Triple {
    pub fn new(
        subject: impl Into<String>,
        predicate: impl Into<String>,
        object: impl Into<String>,
    ) -> Self {
        Self { subject: subject.into(), predicate: predicate.into(), object: object.into() }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.subject, self.predicate, self.object)
    }
}

/// A triple, and one unbroken window in which it held. Assertions that overlap make one fact.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fact {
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
