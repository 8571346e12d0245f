//! Filing transcripts and documents: on request, from hooks, and again when a reader has changed.

mod audit;
mod commits;
mod save;
mod sink;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use loci_core::{Batch, Filed, Placement, Progress, Result, ThreadId};
use loci_sources::git::Repository;
use loci_sources::{
    Documents, Miner, READERS_VERSION, Report, absolute, discover_with, last_thread, read_again,
};
use loci_store::{IfBusy, bookmarks};

pub use self::audit::{Audit, Gap};
use self::commits::Cause;
pub(crate) use self::save::Saver;
pub(crate) use self::sink::{Destination, FilteredSink};
use crate::context::Context;
use crate::context::part;
use crate::exclusions::Exclusions;
use crate::filing::{self, Bulk, DryRun};

/// The thread that indexes keywords is woken after this much of the sources.
const BYTES_PER_INDEXING: u64 = 2 << 20;

/// What to file.
#[derive(Debug, Clone, Default)]
pub struct MineRequest {
    /// Files, or folders to search for them.
    pub paths: Vec<PathBuf>,
    pub documents: Documents,
    /// Paths within those folders to take although git ignores them.
    pub include_ignored: Vec<PathBuf>,
    /// How many files to try; 0 for all.
    pub limit: Option<usize>,
    pub placement: Placement,
    pub dry_run: bool,
    /// Whether it is no surprise if there is nothing under the paths.
    pub may_be_empty: bool,
    /// For a watcher: only the files at or under these.
    pub changed: Option<BTreeSet<PathBuf>>,
}

part! {
    /// Filing transcripts and documents.
    Sources
}

impl<'a> Sources<'a> {
    /// Files what is new under some paths. A fault in a file goes into the report, and only one in
    /// the palace is an error. It may be interrupted at any moment.
    pub fn mine(
        &self,
        request: &MineRequest,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Report> {
        let MineRequest { paths, include_ignored, documents, limit, dry_run, .. } = request;
        let (mut sources, mut failures) = discover_with(paths, include_ignored, *documents, *limit);
        if let Some(changed) = &request.changed {
            sources.retain(|source| source.path.ancestors().any(|path| changed.contains(path)));
            failures.clear();
        }
        let to = match dry_run {
            true => Destination::DryRun(DryRun::new(&self.0.store)),
            false => Destination::Bulk(Bulk::new(&self.0.store)),
        };
        let (mut miner, writes) =
            (self.miner(to, request.placement.clone())?, !dry_run && self.store.exists());
        // It may hold the start of what is about to be read.
        if writes {
            miner.report.count(self.unspool()?, BTreeMap::new());
        }
        failures.into_iter().for_each(|failure| miner.report.fail(failure));

        let (total, folder) = (sources.iter().map(|source| source.bytes).sum(), self.folder.path());
        let mut report = std::thread::scope(|scope| {
            let (nudge, nudges) = mpsc::sync_channel(1);
            // On the other core, and a connection of its own. Whatever fails here is met again, and
            // told, by the indexing that follows the import.
            scope.spawn(move || {
                let await_more = || nudges.recv().is_ok();
                let index = |()| {
                    Context::open(folder)?
                        .keywords()
                        .follow(IfBusy::Leave, &mut |_| {}, &await_more)
                        .map(drop)
                };
                nudges.iter().try_for_each(index)
            });
            let (mut done, mut unindexed) = (0, 0);
            for source in &sources {
                let end = done + source.bytes;
                miner.mine(source, &mut |bytes| {
                    (done, unindexed) = (done + bytes, unindexed + bytes);
                    progress(Progress::Filing { done, total });
                    if unindexed >= BYTES_PER_INDEXING && writes && nudge.try_send(()).is_ok() {
                        unindexed = 0;
                    }
                })?;
                done = end;
            }
            miner.finish()
        })?;
        let repositories = paths.iter().filter_map(|path| Repository::at(&absolute(path)));
        let mut has_commits = false;
        for repository in
            repositories.filter(|_| *documents != Documents::None && limit.is_none_or(|it| it == 0))
        {
            let cause = Cause::Mining { placement: &request.placement, dry_run: !writes };
            report.include(self.file_commits(&repository, cause, progress)?);
            has_commits = true;
        }
        if writes {
            report.add(self.reread(progress)?);
        }
        if report.files + report.failed == 0 && !has_commits && !request.may_be_empty {
            report.warnings.push("found no conversations or documents; check the path");
        }
        Ok(report)
    }

    /// Reads known sources again: all of them after a reader has changed, and those that filing has
    /// asked for.
    pub fn reread(&self, progress: &mut dyn FnMut(Progress)) -> Result<Report> {
        let due = bookmarks::rereads(&self.store, READERS_VERSION)?;
        if due.is_empty() {
            return Ok(Report::default());
        }
        let report = read_again(
            self.miner(Destination::Bulk(Bulk::new(&self.0.store)), Placement::default())?,
            due,
            progress,
        )?;
        self.store
            .change(|writer| bookmarks::finish_rereads(writer, READERS_VERSION))
            .map(|()| report)
    }

    /// Files a batch and its bookmark in one transaction. When this returns, the drawers are on
    /// disk and any search finds them by keyword.
    pub fn file(&self, batch: Batch) -> Result<Filed> {
        self.store.change(|writer| filing::file(writer, batch))
    }

    /// Files what hooks had to leave in the spool.
    pub fn unspool(&self) -> Result<Filed> {
        self.hook_state().unspool(&self.store)
    }

    /// The thread that a transcript's last lines were filed in.
    pub fn thread_of(&self, transcript: &Path) -> Option<ThreadId> {
        last_thread(
            &bookmarks::bookmark(&self.store, &absolute(transcript).to_string_lossy()).ok()??,
        )
    }

    pub(crate) fn miner(&self, to: Destination<'a>, placement: Placement) -> Result<Miner<'a>> {
        let sink = FilteredSink { to, exclusions: Exclusions::read(&self.folder)? };
        Ok(Miner::new(sink, self.calendar(), placement))
    }
}
