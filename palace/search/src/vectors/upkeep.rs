//! Erasing vectors that nothing uses any more, and checking the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use loci_core::{DrawerNo, Error, IndexFault, Result};
use loci_store::{Folder, Queries, Store, cards, empty_log, folder, journal};
use rusqlite::OpenFlags;

use super::{FILE, Vectors, dot, root, unpack};
use crate::soundness::Soundness;

/// How far a vector's squared length may be from 1, in half precision.
const ROUNDING: f32 = 0.01;

pub(super) fn is_unit(vector: &[f32]) -> bool {
    (dot(vector, vector) - 1.0).abs() < ROUNDING
}

impl Vectors {
    /// The folder of each model that has been used.
    pub fn paths(folder: &Folder) -> Vec<PathBuf> {
        std::fs::read_dir(root(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect()
    }

    /// Under the vectors lock. It needs no model.
    pub fn purge(path: &Path, store: &Store) -> Result<()> {
        let purge = || {
            let vectors = Self::create(path, store)?;
            vectors.follow_journal(store)?;
            vectors.drop_strays()
        };
        match purge() {
            Err(Error::Index(_)) => folder::remove(path),
            outcome => outcome.and_then(|()| empty_log(&path.join(FILE))),
        }
    }

    /// Drops the vectors and sketches of passages that are gone.
    fn drop_strays(&self) -> Result<()> {
        self.db
            .run("DELETE FROM vectors WHERE no NOT IN (SELECT vector FROM passages)", [])
            .in_index()?;
        self.sketching().drop_stray_sketches()
    }

    /// Under the vectors lock. Fails with [`Error::Index`] if they are damaged, or are not of the
    /// drawers that the database has.
    pub fn examine(path: &Path, store: &Store) -> Result<Soundness> {
        if !path.join(FILE).exists() {
            return Ok(Soundness::Unbuilt);
        }
        let vectors = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        vectors.check()?;
        if vectors.db.value::<u8>("SELECT 1 FROM sqlite_schema", []).in_index()?.is_none() {
            return Ok(Soundness::Unbuilt);
        }
        let state = vectors.state()?;
        if !vectors.fits(store) {
            return Ok(Soundness::Unbuilt);
        }
        let fault = |fault: &str| Err(Error::Index(fault.to_owned()));
        if !vectors.misshapen()?.is_empty() {
            return fault("some vectors have changed");
        }
        if vectors
            .db
            .value::<u8>("SELECT 1 FROM passages WHERE vector NOT IN (SELECT no FROM vectors)", [])
            .in_index()?
            .is_some()
        {
            return fault("a passage has lost its vector");
        }
        let sketches = &state.sketches;
        if !sketches.are_intact(path)
            || vectors.sketching().count_between(0, sketches.last())? > sketches.count()
        {
            return fault("the sketches have changed");
        }

        let _moment = store.snapshot()?;
        let changed = journal::changed_texts(store, state.mark)?;
        let held = vectors
            .db
            .rows("SELECT drawer FROM passages UNION SELECT drawer FROM queue", [], |row| {
                row.get(0)
            })
            .in_index()?;
        let [held, wanted]: [HashSet<DrawerNo>; 2] =
            [held, cards::embeddable(store)?].map(|drawers| {
                drawers.into_iter().filter(|drawer| !changed.contains(drawer)).collect()
            });
        for missing in wanted.difference(&held) {
            if cards::indexable(store, *missing)?
                .is_some_and(|drawer| drawer.view().text().contains(char::is_alphanumeric))
            {
                return fault("a drawer is neither embedded nor queued");
            }
        }
        if !held.is_subset(&wanted) {
            return fault("they are of drawers that the database lacks");
        }
        Ok(Soundness::Sound { drawers: held.len() as u64 })
    }

    /// The vectors that are not of length 1, or not as long as the first.
    fn misshapen(&self) -> Result<Vec<u64>> {
        let mut dimensions = None;
        let judge = |row: &rusqlite::Row| {
            let vector = unpack(row, 1)?;
            let is_sound =
                is_unit(&vector) && vector.len() == *dimensions.get_or_insert(vector.len());
            row.get(0).map(|no: u64| (!is_sound).then_some(no))
        };
        Ok(self
            .db
            .rows("SELECT no, numbers FROM vectors", [], judge)
            .in_index()?
            .into_iter()
            .flatten()
            .collect())
    }

    /// Under the vectors lock. Keeps only the vectors that seem sound, for the next run to reuse.
    pub fn strip(path: &Path, store: &Store) -> Result<()> {
        let strip = || {
            let vectors = Self::create(path, store)?;
            vectors.check()?;
            vectors.misshapen()?.into_iter().try_for_each(|no| {
                vectors.db.run("DELETE FROM vectors WHERE no = ?", [no]).in_index().map(drop)
            })?;
            vectors.reset()
        };
        strip().or_else(|_| folder::remove(path))
    }
}
