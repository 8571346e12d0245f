//! Where the readers' batches go, less what the user has excluded.

use std::path::Path;

use loci_core::{Batch, Bookmark, Filed, Result, Warnings};
use loci_sources::{Resume, Sink, Withheld};
use loci_store::{Store, bookmarks};

use crate::exclusions::Exclusions;
use crate::filing::{self, Bulk, DryRun};
use crate::hook_state::HookState;

pub(crate) enum Destination<'a> {
    /// A transaction for each batch.
    Palace(&'a Store),
    /// Likewise, from each source's start, and it writes again what has changed on disk.
    Mending(&'a Store),
    Bulk(Bulk<'a>),
    DryRun(DryRun<'a>),
    /// A palace that cannot be written may still know how far a source was read.
    Spool(&'a HookState, Option<&'a Store>),
}

pub(crate) struct FilteredSink<'a> {
    pub(crate) to: Destination<'a>,
    pub(crate) exclusions: Exclusions,
}

impl Sink for FilteredSink<'_> {
    fn bookmark(&mut self, source: &str) -> Result<Option<Bookmark>> {
        match &mut self.to {
            Destination::Palace(store) | Destination::Mending(store) => {
                bookmarks::bookmark(store, source)
            }
            Destination::Bulk(bulk) => bulk.bookmark(source),
            Destination::DryRun(dry_run) => dry_run.bookmark(source),
            Destination::Spool(state, store) => Ok(state
                .bookmark(source)
                .or_else(|| bookmarks::bookmark((*store)?, source).ok()?)),
        }
    }

    fn resume(&self) -> Resume {
        match self.to {
            Destination::DryRun(_) | Destination::Mending(_) => Resume::Never,
            Destination::Bulk(_) => Resume::IfCertain,
            Destination::Palace(_) | Destination::Spool(..) => Resume::Always,
        }
    }

    fn excludes(&self, file: &Path) -> bool {
        self.exclusions.covers(file)
    }

    fn withhold(&self, batch: &mut Batch, withheld: &mut Withheld) -> u64 {
        self.exclusions.apply(batch, withheld)
    }

    fn take(&mut self, batch: Batch) -> Result<Filed> {
        match &mut self.to {
            Destination::Palace(store) => store.change(|writer| filing::file(writer, batch)),
            Destination::Mending(store) => store.change(|writer| filing::mend(writer, batch)),
            Destination::Bulk(bulk) => bulk.file(batch),
            Destination::DryRun(dry_run) => dry_run.file(batch),
            Destination::Spool(state, _) => state.spool(batch).map(|()| Filed::default()),
        }
    }

    fn finish(&mut self) -> Result<Warnings> {
        if let Destination::Bulk(bulk) = &mut self.to {
            bulk.commit()?;
        }
        Ok(self.exclusions.faults().into_iter().collect())
    }
}
