//! What leads on from a project or a conversation: files, subagents and commits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use loci_core::{Error, Hint, Relation, Result, Thread, Time, is_absolute, message};
use loci_store::{findings, overview, recent, threads, wings};
use serde::Serialize;

use super::{CommitNote, History, commits_of};
use crate::derived::unretracted;
use crate::session::ThreadReader;

/// A conversation from another machine has no folder.
const THREADS_TRIED: usize = 50;

#[derive(Debug, Clone, Serialize)]
pub struct ChangedFile {
    pub path: String,
    /// How many conversations changed it.
    pub threads: usize,
    pub last_changed_at: Time,
}

/// What came of a conversation, each in the order of time.
#[derive(Debug, Clone, Serialize)]
pub struct Offshoots {
    pub subagents: Vec<Thread>,
    pub commits: Vec<CommitNote>,
}

impl History<'_> {
    /// Those that a wing's conversations changed: its project's own first, and of them the latest.
    pub fn files(&self, wing: &str) -> Result<Vec<ChangedFile>> {
        self.freshen()?;
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let changes = findings::of_wing(store, wings::find(store, wing)?, &[Relation::Changed])?;
        let mut by_path = BTreeMap::new();
        for (thread, change) in unretracted(store, changes)? {
            let (threads, last) =
                by_path.entry(change.object).or_insert((HashSet::new(), change.at));
            threads.insert(thread);
            *last = change.at.max(*last);
        }
        let file = |(path, (threads, last_changed_at)): (_, (HashSet<_>, _))| ChangedFile {
            path,
            threads: threads.len(),
            last_changed_at,
        };
        let mut files = Vec::from_iter(by_path.into_iter().map(file));
        files.sort_by_key(|file| (is_absolute(&file.path), Reverse(file.last_changed_at)));
        Ok(files)
    }

    /// The checkout that a wing's latest conversation worked in. It may be gone, and if none is known,
    /// this is a folder that is not there.
    pub fn checkout(&self, wing: &str) -> Result<PathBuf> {
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        for thread in recent::recent_threads(store, wings::find(store, wing)?, None, THREADS_TRIED)?
        {
            let thread = threads::require(store, thread)?;
            let reader = ThreadReader::new(store, &thread, 0)?;
            if let Some(project) = &*reader.project {
                return Ok(reader.repository().map_or_else(
                    || project.checkout.clone().into(),
                    |git| git.checkout().to_owned(),
                ));
            }
        }
        Ok(self.folder.staging().join("nowhere"))
    }

    pub fn offshoots(&self, thread: &str) -> Result<Offshoots> {
        self.freshen()?;
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let missing = || {
            Error::not_found(message!(
                "no thread has the id {thread:?}; ",
                Hint::ListThreads,
                " lists them"
            ))
        };
        let row = threads::require(store, threads::find(store, thread)?.ok_or_else(missing)?)?;
        let subagents =
            threads::subagents(store, row.id)?.into_iter().filter(|it| it.room.is_some());
        let mut subagents =
            subagents.map(|it| overview::summarise(store, it.no)).collect::<Result<Vec<_>>>()?;
        subagents.sort_by_key(|it| it.first_said_at);
        Ok(Offshoots { subagents, commits: commits_of(store, &row)? })
    }
}
