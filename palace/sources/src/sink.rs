//! Where batches go. It is all that reading knows of a palace.

use std::collections::VecDeque;
use std::path::Path;

use loci_core::{Batch, Bookmark, DrawerId, Filed, Result, ThreadId, Warnings};
use serde::{Deserialize, Serialize};

/// What has been kept out of one source so far, and so what else must be. It goes in its bookmark.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Withheld {
    pub threads: VecDeque<ThreadId>,
    pub calls: VecDeque<DrawerId>,
    pub entries: u64,
}

pub trait Sink {
    /// How far a source has been read.
    fn bookmark(&mut self, source: &str) -> Result<Option<Bookmark>>;

    fn resume(&self) -> Resume;

    /// Whether a file must not even be opened.
    fn excludes(&self, file: &Path) -> bool;

    /// Takes what is excluded out of a batch, and returns how many entries that was.
    fn withhold(&self, batch: &mut Batch, withheld: &mut Withheld) -> u64;

    /// Fails with [`Error::Overtaken`](loci_core::Error::Overtaken) if the batch no longer starts at
    /// its source's bookmark.
    fn take(&mut self, batch: Batch) -> Result<Filed>;

    /// Makes all that it took durable, and returns any warnings.
    fn finish(&mut self) -> Result<Warnings>;
}

/// Whether a source is read on from its bookmark, and not from its start.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    Never,
    /// Not if it may be excluded no longer, or may have been edited in place.
    IfCertain,
    /// A hook has no time to look.
    Always,
}
