//! `palace.db`: everything that cannot be recomputed. All SQL on it is in this module.
//!
//! Reads are methods of [`Store`]. Writes are methods of [`Writer`], which is one transaction
//! and journals what it changes.

mod amend;
mod cards;
mod codec;
mod copies;
mod corrections;
mod drawer_set;
mod drawers;
mod facts;
mod fingerprints;
mod forget;
mod journal;
mod losses;
mod names;
mod overview;
mod places;
mod purge;
mod recent;
mod refile;
mod salvage;
mod schema;
mod seams;
mod select;
mod selected;
mod sightings;
mod sources;
mod sync;
mod threads;
mod tidying;
mod transfer;
mod tunnels;
mod turns;
mod undo;
mod verify;

use std::path::PathBuf;
use std::time::SystemTime;

use loci_graph::{Time, Veil};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row, Transaction};

pub(crate) use self::amend::Setting;
pub(crate) use self::cards::{Indexable, Standing};
pub(crate) use self::copies::replace;
pub(crate) use self::drawer_set::DrawerSet;
pub(crate) use self::drawers::{Known, NewDrawer};
pub(crate) use self::fingerprints::ForgottenNames;
pub(crate) use self::forget::key_of_triple;
pub(crate) use self::journal::{Watermark, Writer};
pub(crate) use self::losses::Losses;
pub(crate) use self::names::Named;
pub(crate) use self::places::{Footing, Locator};
pub(crate) use self::purge::empty_log;
pub(crate) use self::recent::{Kept, Step, Stretch};
pub(crate) use self::salvage::{Haul, SALVAGED};
pub(crate) use self::schema::{Patience, wait_for_turn};
pub(crate) use self::select::{Selection, enclosed, is_absolute, no_such};
pub(crate) use self::sync::{Audience, Item, Loss, Subject, Tainted, Welcome};
pub(crate) use self::threads::{ThreadFacts, ThreadRow, TitleKind};
pub(crate) use self::tidying::Writing;
pub(crate) use self::transfer::{Line, Roll, Taken, is_known_type};
pub(crate) use self::tunnels::{Dug, Site};
use crate::error::{Error, Result};
use crate::folder::Folder;
use crate::id::Key;
use crate::sqlite;

pub(crate) struct Store {
    db: Connection,
    folder: Folder,
    /// Which file this is; none if there is none.
    file: Option<Key>,
    patience: Patience,
    read_only: Option<ReadOnly>,
    answers: selected::Answers,
    pub(crate) stopped_at: Option<Time>,
    /// Whether secrets are read as they were said.
    pub(crate) reveals: bool,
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
    pub(crate) fn open(folder: &Folder, patience: Patience) -> Result<Self> {
        let database = folder.database();
        let exists = database.try_exists().map_err(crate::error::at(&database))?;
        let read_only = ReadOnly::of(folder).filter(|_| exists);
        let db = if exists {
            schema::open(folder, patience, read_only.is_some())?
        } else {
            schema::open_empty()?
        };
        let mut store = Self {
            db,
            folder: folder.clone(),
            file: None,
            patience,
            read_only,
            answers: Default::default(),
            stopped_at: None,
            reveals: false,
        };
        store.file = exists.then(|| store.home()).transpose()?;
        if patience == Patience::Long {
            // Until that succeeds, each drawer's are found as it is read.
            let _ = store.finish_seams();
        }
        Ok(store)
    }

    /// Opens the file again if it has been made, replaced or removed since, or was read-only and has changed.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        let has_changed = self.read_only.is_some() && ReadOnly::of(&self.folder) != self.read_only;
        if has_changed || self.home().ok() != self.file {
            *self = Self {
                stopped_at: self.stopped_at,
                reveals: self.reveals,
                ..Self::open(&self.folder, self.patience)?
            };
        }
        Ok(())
    }

    fn veil(&self) -> Veil {
        if self.reveals { |text| text } else { crate::privacy::masked }
    }

    pub(crate) fn now(&self) -> Time {
        self.stopped_at.unwrap_or_else(Time::now)
    }

    /// Whether there is a file behind this store; if not, it is empty and cannot be written.
    pub(crate) fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// Fails with [`Error::ReadOnly`] if it is.
    pub(crate) fn ensure_writable(&self) -> Result<()> {
        self.read_only.as_ref().map_or(Ok(()), |it| Err(Error::ReadOnly(it.0.clone())))
    }

    /// Fails if what was read of a read-only store may be of more than one moment.
    pub(crate) fn ensure_still(&self) -> Result<()> {
        let database = |read_only: &ReadOnly| read_only.1[0];
        match self.read_only.as_ref().map(database) {
            then @ Some(_) if then != ReadOnly::of(&self.folder).as_ref().map(database) => {
                Err(Error::NotFound(
                    "the palace is read-only here, and was written meanwhile; try again".to_owned(),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Until it is dropped, every read sees the same moment.
    pub(crate) fn snapshot(&self) -> Result<Transaction<'_>> {
        Ok(self.db.unchecked_transaction()?)
    }
}

/// Cached statements, for the four shapes that queries come in.
pub(crate) trait Queries {
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<usize>;

    /// The first column of the first row, if there is one.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> rusqlite::Result<Option<T>> {
        self.row(sql, params, |row| row.get(0))
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>>;

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>>;
}

impl Queries for Connection {
    fn run(&self, sql: &str, params: impl Params) -> rusqlite::Result<usize> {
        self.prepare_cached(sql)?.execute(params)
    }

    fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        self.prepare_cached(sql)?.query_row(params, read).optional()
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        self.prepare_cached(sql)?.query_map(params, read)?.collect()
    }
}
