use loci_palace::{Batch, Bookmark, Bulk, Filed, Palace, Porch, Rehearsal, Result};

/// Where a miner's batches go.
pub(crate) enum Sink<'a> {
    Palace(&'a Palace),
    /// Reads each source from its start, and writes again what has changed on disk.
    Mending(&'a Palace),
    Bulk(Bulk<'a>),
    Rehearsal(Rehearsal<'a>),
    /// A palace that cannot be written may still know how far a source was read.
    Spool(&'a Porch, Option<&'a Palace>),
}

impl Sink<'_> {
    pub(super) fn bookmark(&mut self, source: &str) -> Result<Option<Bookmark>> {
        match self {
            Self::Palace(palace) | Self::Mending(palace) => palace.bookmark(source),
            Self::Bulk(bulk) => bulk.bookmark(source),
            Self::Rehearsal(rehearsal) => rehearsal.bookmark(source),
            Self::Spool(porch, palace) => {
                Ok(porch.bookmark(source).or_else(|| (*palace)?.bookmark(source).ok()?))
            }
        }
    }

    /// Whether a source is read on from its bookmark, and not from its start.
    pub(super) fn resumes(&self) -> bool {
        !matches!(self, Self::Rehearsal(_) | Self::Mending(_))
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        if let Self::Bulk(bulk) = self { bulk.commit() } else { Ok(()) }
    }

    pub(super) fn take(&mut self, batch: Batch) -> Result<Filed> {
        match self {
            Self::Palace(palace) => palace.file(batch),
            Self::Mending(palace) => palace.mend(batch),
            Self::Bulk(bulk) => bulk.file(batch),
            Self::Rehearsal(rehearsal) => rehearsal.file(batch),
            Self::Spool(porch, _) => porch.spool(batch).map(|()| Filed::default()),
        }
    }
}
