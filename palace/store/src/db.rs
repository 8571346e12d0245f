//! The connection to `palace.db`, and its transactions. It knows no table but the journal.

mod schema;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use loci_core::{Error, Key, Result, Scope, Time, at, masked};
use loci_graph::Mask;
use rusqlite::{Connection, Transaction};

pub use self::schema::{LockWait, wait_for_turn};
pub use self::writer::Writer;
pub(crate) use self::writer::{Change, Field};
use crate::folder::Folder;
use crate::selection::Answers;
use crate::sqlite;

/// Every remote that the settings name, by its address, with what it may receive.
pub(crate) type ConfiguredRemotes = fn(&Folder) -> Vec<(String, Scope)>;

/// What a commit must do that rests on higher layers. They are handed in, so that no way of writing
/// can skip them.
#[derive(Clone, Copy)]
pub struct CommitHooks {
    pub(crate) before_commit: fn(&Writer) -> Result<()>,
    pub(crate) remotes: ConfiguredRemotes,
}

/// An open `palace.db`. It holds no transaction between calls.
pub struct Store {
    pub(crate) db: Connection,
    pub folder: Folder,
    /// Which file this is; none if there is none.
    file: Option<Key>,
    /// Shared with the connection's busy handler.
    is_impatient: Arc<AtomicBool>,
    pub(crate) commit_hooks: CommitHooks,
    read_only: Option<ReadOnly>,
    pub(crate) answers: Answers,
    pub stopped_at: Option<Time>,
    /// Whether secrets are read as they were said.
    pub reveals: bool,
}

/// What keeps a store from being written, and how its files looked when it was opened. Such a store
/// may hold no lock, and so not learn of a write by someone who is allowed to.
#[derive(PartialEq)]
struct ReadOnly(PathBuf, [Option<(u64, SystemTime)>; 2]);

impl ReadOnly {
    fn of(folder: &Folder) -> Option<Self> {
        let look = |path: PathBuf| {
            path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok()
        };
        let obstacle = sqlite::obstacle(&folder.database())?;
        Some(Self(obstacle, [folder.database(), folder.log()].map(look)))
    }
}

impl Store {
    pub fn connect(folder: &Folder, wait: LockWait, commit_hooks: CommitHooks) -> Result<Self> {
        let database = folder.database();
        let exists = database.try_exists().map_err(at(&database))?;
        let read_only = ReadOnly::of(folder).filter(|_| exists);
        let mut db = if exists {
            schema::open(folder, wait, read_only.is_some())?
        } else {
            schema::open_empty()?
        };
        let is_impatient = Arc::new(AtomicBool::new(wait == LockWait::Short));
        let shared = Arc::clone(&is_impatient);
        db.busy_handler(Some(move |attempts| LockWait::of(&shared).handler()(attempts)))?;
        let mut store = Self {
            db,
            folder: folder.clone(),
            file: None,
            is_impatient,
            commit_hooks,
            read_only,
            answers: Default::default(),
            stopped_at: None,
            reveals: false,
        };
        store.file = exists.then(|| store.home()).transpose()?;
        Ok(store)
    }

    fn empty_twin(&self) -> Result<Self> {
        let (db, folder, is_impatient) =
            (schema::open_empty()?, self.folder.clone(), Arc::default());
        Ok(Self {
            db,
            folder,
            file: None,
            is_impatient,
            read_only: None,
            answers: Default::default(),
            ..*self
        })
    }

    /// Opens the file again if it has been made, replaced or removed since, or was read-only and has changed.
    pub fn refresh(&mut self) -> Result<()> {
        let has_changed = self.read_only.is_some() && ReadOnly::of(&self.folder) != self.read_only;
        if has_changed || self.home().ok() != self.file {
            *self = Self {
                stopped_at: self.stopped_at,
                reveals: self.reveals,
                ..Self::connect(&self.folder, self.wait(), self.commit_hooks)?
            };
        }
        schema::ensure_known(&self.db)
    }

    pub(crate) fn mask(&self) -> Mask {
        if self.reveals { |text| text } else { masked }
    }

    pub fn now(&self) -> Time {
        self.stopped_at.unwrap_or_else(Time::now)
    }

    /// Whether there is a file behind this store; if not, it is empty and cannot be written.
    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// Fails with [`Error::ReadOnly`] if it is.
    pub fn ensure_writable(&self) -> Result<()> {
        self.read_only.as_ref().map_or(Ok(()), |it| Err(Error::ReadOnly(it.0.clone())))
    }

    /// Fails if what was read of a read-only store may be of more than one moment.
    pub fn ensure_still(&self) -> Result<()> {
        let database = |read_only: &ReadOnly| read_only.1[0];
        match self.read_only.as_ref().map(database) {
            then @ Some(_) if then != ReadOnly::of(&self.folder).as_ref().map(database) => {
                Err(Error::not_found(
                    "the palace is read-only here, and was written meanwhile; try again",
                ))
            }
            _ => Ok(()),
        }
    }

    /// Whether someone is waiting on this process, as on a hook.
    pub fn is_impatient(&self) -> bool {
        self.wait() == LockWait::Short
    }

    pub(crate) fn wait(&self) -> LockWait {
        LockWait::of(&self.is_impatient)
    }

    /// Runs `work` without waiting long for another writer, as a reader should not.
    pub fn impatiently<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let usual = self.is_impatient.swap(true, Ordering::Relaxed);
        let outcome = work();
        self.is_impatient.store(usual, Ordering::Relaxed);
        outcome
    }

    /// Until it is dropped, every read sees the same moment.
    pub fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }
}
