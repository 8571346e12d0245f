//! The knowledge graph's statements as they travel. None ever changes, so merging is their union.

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use super::Teller;
use super::latest::{Mergeable, Version};
use crate::id::{DrawerId, RecordId, WingId};
use crate::secrets::masked_object;

/// An assertion, with all that has been said about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FactRecord {
    pub id: RecordId,
    pub born: Version,
    pub recorded_at: Time,
    pub subject: String,
    pub predicate: String,
    pub object: String,
    pub valid_from: Option<Time>,
    pub valid_to: Option<Time>,
    pub confidence: Option<f64>,
    pub wing: Option<WingId>,
    /// Only the drawers that its readers may read, each with its quote.
    pub evidence: Vec<(DrawerId, Option<String>)>,
    pub closures: Vec<ClosureRecord>,
    /// Set as it is sent, if it is about the user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub teller: Option<Teller>,
}

impl FactRecord {
    pub fn is_about_its_teller(&self) -> bool {
        Teller::is_meant_by(&self.subject)
    }

    pub fn mask(&mut self) {
        self.subject.mask();
        self.object = masked_object(&self.predicate, &self.object);
        self.predicate.mask();
        self.evidence.iter_mut().for_each(|(_, quote)| quote.mask());
    }
}

/// An end or, without a time, a retraction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClosureRecord {
    pub id: RecordId,
    pub born: Version,
    pub recorded_at: Time,
    pub ends_at: Option<Time>,
    pub successor: Option<RecordId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AliasRecord {
    pub id: RecordId,
    pub born: Version,
    pub recorded_at: Time,
    pub name: String,
    /// None undoes the alias.
    pub entity: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CardinalityRecord {
    pub id: RecordId,
    pub born: Version,
    pub recorded_at: Time,
    pub predicate: String,
    pub is_single: bool,
}
