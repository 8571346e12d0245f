//! The keyword and vector indexes. Both are derived from `palace.db` by following its journal,
//! so either can be deleted at any moment.

mod embed;
mod kept;
mod keywords;
mod sketches;
mod vectors;

use serde::Serialize;

pub(crate) use self::embed::{Effort, Embedding};
pub(crate) use self::kept::{Kept, Lent, Listing};
pub(crate) use self::keywords::{KeywordIndex, KeywordReader, Match, OnDisk, damping};
pub(crate) use self::vectors::{Likeness, VectorTrade, Vectors, from_halves};

/// How an index is, if it is not damaged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Soundness {
    /// There is none of this database, or of this version.
    Unbuilt,
    Busy,
    Sound {
        drawers: u64,
    },
}

/// What to bring up to date.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Indexing {
    /// Build both indexes anew. Vectors already computed with the current model are reused.
    pub rebuild: bool,
    /// Leave embedding, and the model's download, for later.
    pub keywords_only: bool,
    /// Leave a task to another process that is already at it, rather than wait for it.
    pub share: bool,
    /// Do without a model that is not on this machine, rather than download it.
    pub offline: bool,
}

/// What indexing did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Indexed {
    /// Drawers filed from the spool.
    pub unspooled: u64,
    /// Drawers added to the keyword index.
    pub keywords: u64,
    /// Drawers made findable by meaning.
    pub embedded: u64,
    /// Drawers that meaning search still cannot find.
    pub pending_vectors: u64,
    /// Why some could not be embedded, and what to do about it.
    pub warnings: Vec<String>,
}

/// How far a long task has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are alike, and each variant gives their unit")]
pub enum Progress {
    /// Journal entries read into the keyword index.
    Keywords { done: u64, total: u64 },
    /// Bytes of the model.
    Download { done: u64, total: u64 },
    /// Drawers embedded.
    Embedding { done: u64, total: u64 },
    /// Batches taken from a remote.
    Receiving { done: u64, total: u64 },
    /// Changes sent to it.
    Sending { done: u64, total: u64 },
}
