//! Bringing the keyword and vector indexes up to date, and what is derived. All follow the journal, and can be made again.

use loci_core::{Progress, Result, Warnings};
use loci_search::{Effort, Embedding};
use loci_store::{IfBusy, purges};
use serde::Serialize;

use crate::context::part;
use crate::models::Models;
use crate::sources::Sources;
use crate::{derived, purge};

/// What to bring up to date.
#[derive(Debug, Clone, Copy, Default)]
pub struct IndexRequest {
    /// Build both indexes anew. Vectors already computed with the current model are reused.
    pub rebuild: bool,
    /// Leave embedding, and the model's download, for later.
    pub keywords_only: bool,
    /// Leave a task to another process that is already at it, rather than wait for it.
    pub share: bool,
    /// Do without a model that is not on this machine, rather than download it.
    pub offline: bool,
}

impl IndexRequest {
    /// What follows a write that someone waits for: it takes moments, and never downloads.
    pub const KEYWORDS: Self =
        Self { rebuild: false, keywords_only: true, share: true, offline: false };
}

/// What indexing did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Indexed {
    /// Drawers filed from the spool.
    pub unspooled: u64,
    pub keywords: u64,
    pub embedded: u64,
    /// Drawers that meaning search still cannot find.
    pub pending_vectors: u64,
    /// Why some could not be embedded, and what to do about it.
    pub warnings: Warnings,
}

part! {
    /// The keyword and vector indexes.
    Indexes
}

impl Indexes<'_> {
    /// Files the spool and brings the indexes up to date, downloading the model if it is needed.
    /// Having no model is not an error: keywords are indexed all the same, and a warning says what
    /// is missing.
    pub fn update(
        &self,
        indexing: IndexRequest,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Indexed> {
        let mut indexed = Indexed::default();
        if !self.store.exists() {
            indexed.warnings.push(self.no_palace());
            return Ok(indexed);
        }
        self.store.ensure_writable()?;
        let filed = Sources(self).unspool()?;
        (indexed.unspooled, indexed.warnings) = (filed.added, filed.warnings);
        let if_busy = if indexing.share { IfBusy::Leave } else { IfBusy::Wait };
        if indexing.rebuild {
            self.keywords().discard()?;
            self.store.change(loci_store::derived::mark_all)?;
        }
        indexed.keywords = self.keywords().catch_up(if_busy, progress)?;
        derived::catch_up_threads(self, progress)?;

        let mut effort = if indexing.rebuild { Effort::Rebuild } else { Effort::All };
        // Embedding gives way to a forgetting, and goes on after its purge.
        loop {
            indexed.warnings.extend(purge::run(self).err().as_ref().map(purge::explain));
            if indexing.keywords_only {
                break;
            }
            let owed = purges::owed(&self.store)?;
            // Someone who shares the work is not here to check the model.
            if indexing.share && !Models(self).has_work()? {
                break;
            }
            let stand_in = Models(self).stand_in().and_then(|it| Models(self).load(&it).ok());
            let loaded = Models(self).spec().and_then(|spec| {
                if indexing.offline {
                    Models(self).load(&spec)
                } else {
                    Models(self).fetch(&spec, progress)
                }
            });
            let embedded = loaded.and_then(|loaded| {
                Embedding { stand_in: stand_in.as_deref(), ..self.embedding(&loaded) }
                    .run(effort, if_busy, progress)
            });
            indexed.embedded += embedded.or_else(|error| {
                indexed.warnings.push(Models(self).explain(error)?);
                // Without a network, the earlier model may have to serve for long.
                stand_in.map_or(Ok(0), |it| self.embedding(&it).run(Effort::All, if_busy, progress))
            })?;
            if purges::owed(&self.store)? == owed {
                break;
            }
            effort = Effort::All;
        }
        derived::catch_up(self, if_busy, progress)?;
        indexed.pending_vectors = Models(self).count_pending()?;
        Ok(indexed)
    }
}
