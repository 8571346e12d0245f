//! The knowledge graph's statements as they travel. None ever changes, so merging is their union.

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use crate::id::{DrawerId, RecordId, WingId};
use crate::privacy::masked_object;
use crate::sync::{Value, Version};

/// An assertion, with all that has been said about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FactRecord {
    pub(crate) id: RecordId,
    pub(crate) born: Version,
    pub(crate) recorded_at: Time,
    pub(crate) subject: String,
    pub(crate) predicate: String,
    pub(crate) object: String,
    pub(crate) valid_from: Option<Time>,
    pub(crate) valid_to: Option<Time>,
    pub(crate) confidence: Option<f64>,
    pub(crate) wing: Option<WingId>,
    /// Only the drawers that its readers may read, each with its quote.
    pub(crate) evidence: Vec<(DrawerId, Option<String>)>,
    pub(crate) closures: Vec<ClosureRecord>,
}

impl FactRecord {
    pub(crate) fn mask(&mut self) {
        self.subject.mask();
        self.object = masked_object(&self.predicate, &self.object);
        self.predicate.mask();
        self.evidence.iter_mut().for_each(|(_, quote)| quote.mask());
    }
}

/// An end or, without a time, a retraction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClosureRecord {
    pub(crate) id: RecordId,
    pub(crate) born: Version,
    pub(crate) recorded_at: Time,
    pub(crate) ends_at: Option<Time>,
    pub(crate) successor: Option<RecordId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AliasRecord {
    pub(crate) id: RecordId,
    pub(crate) born: Version,
    pub(crate) recorded_at: Time,
    pub(crate) name: String,
    /// None undoes the alias.
    pub(crate) entity: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CardinalityRecord {
    pub(crate) id: RecordId,
    pub(crate) born: Version,
    pub(crate) recorded_at: Time,
    pub(crate) predicate: String,
    pub(crate) is_single: bool,
}
