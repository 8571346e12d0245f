use loci_palace::{Batch, Bookmark, Filed, Palace, Porch, Rehearsal, Result};

/// Where a miner's batches go.
pub(crate) enum Sink<'a> {
    Palace(&'a Palace),
    Rehearsal(Rehearsal<'a>),
    /// A palace that cannot be written may still know how far a source was read.
    Spool(&'a Porch, Option<&'a Palace>),
}

impl Sink<'_> {
    pub(super) fn bookmark(&self, source: &str) -> Result<Option<Bookmark>> {
        match self {
            Self::Palace(palace) => palace.bookmark(source),
            Self::Rehearsal(_) => Ok(None),
            Self::Spool(porch, palace) => {
                Ok(porch.bookmark(source).or_else(|| (*palace)?.bookmark(source).ok()?))
            }
        }
    }

    pub(super) fn take(&mut self, batch: Batch) -> Result<Filed> {
        match self {
            Self::Palace(palace) => palace.file(batch),
            Self::Rehearsal(rehearsal) => rehearsal.file(batch),
            Self::Spool(porch, _) => porch.spool(batch).map(|()| Filed::default()),
        }
    }
}
