//! One model's vectors, in a folder named by its fingerprint so that two models never mix.
//!
//! `vectors.db` holds each vector under the hash of its text, the passages that use it, and the
//! queue of drawers to embed. Sketches beside it make all but the newest passages quick to search.

mod embed;
mod exchange;
mod nearest;
mod sketches;
mod sketching;
mod stand_in;
mod upkeep;

use std::ops::Range;
use std::path::{Path, PathBuf};

use half::f16;
use loci_core::{DrawerNo, Error, IndexFault, Key, Register, Result, from_halves};
use loci_models::{Model, ModelSpec};
use loci_store::{
    Folder, Queries, Store, Watermark, cards, folder, journal, sqlite, wait_for_turn,
};
use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

pub use self::embed::{Effort, Embedding};
pub use self::exchange::VectorExchange;
pub use self::nearest::Likeness;
use self::sketches::{Mapping, Sketches};
pub use self::stand_in::stand_in;

/// Raise it when passages are cut or stored differently.
const VERSION: u32 = 3;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS state (one INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS vectors (no INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, numbers BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS passages (
        no INTEGER PRIMARY KEY AUTOINCREMENT, drawer INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
        vector INTEGER NOT NULL
    );
    CREATE INDEX IF NOT EXISTS passages_by_drawer ON passages (drawer);
    CREATE TABLE IF NOT EXISTS queue (drawer INTEGER PRIMARY KEY, is_prose INTEGER NOT NULL, said_at INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS queue_in_order ON queue (is_prose, said_at DESC, drawer DESC);";

const FILE: &str = "vectors.db";

const ENTRIES_PER_READ: u64 = 8192;

/// Up to this much of the journal is looked through while someone waits.
pub(super) const SHORT_BACKLOG: u64 = 8192;

/// Past any passage's number.
const END: u64 = i64::MAX.cast_unsigned();

#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    version: u32,
    /// The queue accounts for the journal up to here.
    mark: Watermark,
    /// The cosine that this model gives to unrelated texts.
    floor: Option<f32>,
    /// How to load the model when it is no longer the palace's.
    model: Option<ModelSpec>,
    /// The highest number of a drawer that it has met.
    #[serde(default)]
    last_drawer: u64,
    /// Named for their layout, so that no release reads another's.
    #[serde(default, rename = "segments_and_tail")]
    sketches: Sketches,
}

/// A part of a drawer's view, and the hash of what the model was shown for it.
pub struct Passage {
    pub(super) range: Range<usize>,
    pub(super) hash: Key,
}

pub struct Vectors {
    db: Connection,
    path: PathBuf,
    mapping: Mapping,
}

impl Vectors {
    pub fn path(folder: &Folder, model: &Model) -> PathBuf {
        root(folder).join(model.fingerprint())
    }

    /// For reading; none if nothing usable has been built from this database with this model.
    pub fn open(folder: &Folder, model: &Model, store: &Store) -> Option<Self> {
        let vectors =
            Self::connect(&Self::path(folder, model), rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE)
                .ok()?;
        // A search reads hundreds of scattered pages, and mapped they cost no system calls.
        vectors.db.pragma_update(None, "mmap_size", i32::MAX).ok()?;
        vectors.fits(store).then_some(vectors)
    }

    /// Whether it was built from this database, by this version.
    pub fn fits(&self, store: &Store) -> bool {
        self.state().is_ok_and(|state| {
            state.version == VERSION && journal::recognises(store, state.mark).unwrap_or(false)
        })
    }

    /// For writing, under the vectors lock.
    pub fn create(path: &Path, store: &Store) -> Result<Self> {
        folder::create_private_dir(path)?;
        let vectors = Self::connect(path, rusqlite::OpenFlags::default())?;
        vectors.db.pragma_update(None, "journal_mode", "WAL").in_index()?;
        vectors.db.execute_batch(&format!("BEGIN; {SCHEMA} COMMIT;")).in_index()?;
        let state = vectors.state()?;
        if state.version != VERSION || !journal::recognises(store, state.mark)? {
            vectors.reset()?;
        }
        Ok(vectors)
    }

    fn connect(path: &Path, flags: rusqlite::OpenFlags) -> Result<Self> {
        let file = path.join(FILE);
        let is_read_only = match sqlite::obstacle(&file) {
            // Not as a fault of the index, which would cost its vectors.
            Some(obstacle) if flags.contains(rusqlite::OpenFlags::SQLITE_OPEN_CREATE) => {
                return Err(Error::ReadOnly(obstacle));
            }
            obstacle => obstacle.is_some(),
        };
        let mut db = sqlite::open(&file, flags, is_read_only).in_index()?;
        db.busy_handler(Some(wait_for_turn)).in_index()?;
        // Losing the last commits to a power cut only means embedding those drawers again.
        db.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -32768;",
        )
        .in_index()?;
        Ok(Self { db, path: path.to_owned(), mapping: Mapping::default() })
    }

    fn state(&self) -> Result<State> {
        let json: Option<String> = self.db.value("SELECT json FROM state", []).in_index()?;
        json.map_or_else(|| Ok(State::default()), |json| serde_json::from_str(&json).in_index())
    }

    /// Changes the tables and the state together.
    fn write(&self, change: impl FnOnce(&mut State) -> Result<()>) -> Result<()> {
        let tx = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate).in_index()?;
        let mut state = self.state()?;
        change(&mut state)?;
        tx.run(
            "INSERT OR REPLACE INTO state VALUES (1, ?)",
            [serde_json::to_string(&state).in_index()?],
        )
        .in_index()?;
        tx.commit().in_index()
    }

    /// Forgets everything but the vectors themselves, which are what is costly to make.
    pub(super) fn reset(&self) -> Result<()> {
        self.write(|state| {
            *state = State {
                version: VERSION,
                floor: state.floor,
                model: state.model.take(),
                ..State::default()
            };
            self.db.execute_batch("DELETE FROM passages; DELETE FROM queue;").in_index()
        })
    }

    pub fn check(&self) -> Result<()> {
        match self.db.value::<String>("PRAGMA integrity_check(1)", []).in_index()? {
            Some(verdict) if verdict != "ok" => Err(Error::Index(verdict)),
            _ => Ok(()),
        }
    }

    /// Notes which model this is, and its floor.
    pub(super) fn calibrate(
        &self,
        model: &Model,
        measure: impl FnOnce() -> Result<f32>,
    ) -> Result<()> {
        let known = self.state()?;
        if known.floor.is_some() && known.model.as_ref() == Some(model.spec()) {
            return Ok(());
        }
        let floor = known.floor.map_or_else(measure, Ok)?;
        self.write(|state| {
            (state.floor, state.model) = (Some(floor), Some(model.spec().clone()));
            Ok(())
        })
    }

    /// Queues the drawers that the journal has brought since the last time.
    pub(super) fn follow_journal(&self, store: &Store) -> Result<()> {
        while let Some((drawers, mark)) =
            journal::new_texts(store, self.state()?.mark, ENTRIES_PER_READ)?
        {
            self.write(|state| {
                state.mark = mark;
                for no in drawers {
                    state.last_drawer = state.last_drawer.max(no.0);
                    self.requeue(no, store)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Drops a drawer's passages, and queues it if it is still one to embed.
    fn requeue(&self, no: DrawerNo, store: &Store) -> Result<()> {
        self.db.run("DELETE FROM passages WHERE drawer = ?", [no]).in_index()?;
        let changed =
            match cards::meta(store, no)?.filter(|drawer| drawer.register != Register::Traffic) {
                Some(drawer) => self.db.run(
                    "INSERT OR REPLACE INTO queue VALUES (?, ?, ?)",
                    params![no, drawer.register == Register::Prose, drawer.said_at],
                ),
                None => self.db.run("DELETE FROM queue WHERE drawer = ?", [no]),
            };
        changed.in_index().map(drop)
    }

    /// The next drawers to embed: human words first, then prose, newest first.
    pub fn queued(&self, limit: usize) -> Result<Vec<DrawerNo>> {
        let sql = "SELECT drawer FROM queue ORDER BY is_prose, said_at DESC, drawer DESC LIMIT ?";
        self.db.rows(sql, [limit], |row| row.get(0)).in_index()
    }

    /// The drawers that should have vectors and have none: in the queue, or not even there yet.
    pub fn count_pending(&self, store: &Store) -> Result<u64> {
        let _moment = self.db.unchecked_transaction().in_index()?;
        let mut pending = self.db.value("SELECT count(*) FROM queue", []).in_index()?.unwrap_or(0);
        if self.backlog(store)? > SHORT_BACKLOG {
            // Among so many, the few that were only revised can go uncounted.
            return Ok(pending
                + cards::count_embeddable_after(store, DrawerNo(self.state()?.last_drawer))?);
        }
        for no in journal::changed_texts(store, self.state()?.mark)? {
            let is_queued = self
                .db
                .value::<u8>("SELECT 1 FROM queue WHERE drawer = ?", [no])
                .in_index()?
                .is_some();
            pending += u64::from(
                !is_queued
                    && cards::meta(store, no)?
                        .is_some_and(|drawer| drawer.register != Register::Traffic),
            );
        }
        Ok(pending)
    }

    /// Whether a worker has something to do even if no drawer is known to be pending.
    pub fn needs_tending(&self, store: &Store) -> Result<bool> {
        Ok(self.sketching().lacks_sketches()? || self.backlog(store)? > 0)
    }

    pub(super) fn backlog(&self, store: &Store) -> Result<u64> {
        journal::backlog(store, self.state()?.mark)
    }

    pub fn has(&self, hash: Key) -> Result<bool> {
        Ok(self
            .db
            .value::<u8>("SELECT 1 FROM vectors WHERE hash = ?", [hash])
            .in_index()?
            .is_some())
    }

    pub fn keep(&self, vectors: impl IntoIterator<Item = (Key, Vec<f32>)>) -> Result<()> {
        self.write(|_| {
            vectors.into_iter().try_for_each(|(hash, vector)| {
                let sql = "INSERT OR IGNORE INTO vectors (hash, numbers) VALUES (?, ?)";
                self.db.run(sql, params![hash, pack(&vector)]).in_index().map(drop)
            })
        })
    }

    /// Takes drawers off the queue, with passages whose vectors are all kept.
    pub fn finish(&self, drawers: &[(DrawerNo, Vec<Passage>)]) -> Result<()> {
        self.write(|_| {
            for (no, passages) in drawers {
                for Passage { range, hash } in passages {
                    let sql = "INSERT INTO passages (drawer, start, end, vector) SELECT ?, ?, ?, no FROM vectors WHERE hash = ?";
                    self.db.run(sql, params![no, range.start, range.end, hash]).in_index()?;
                }
                self.db.run("DELETE FROM queue WHERE drawer = ?", [no]).in_index()?;
            }
            Ok(())
        })
    }

    /// Visits every passage that is numbered above `after`, and up to `last`.
    fn scan(
        &self,
        after: u64,
        last: u64,
        mut visit: impl FnMut(u64, DrawerNo, &[f32]) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT p.no, p.drawer, v.numbers FROM passages p JOIN vectors v ON v.no = p.vector WHERE p.no > ? AND p.no <= ? ORDER BY p.no";
        let mut statement = self.db.prepare_cached(sql).in_index()?;
        let mut rows = statement.query([after, last]).in_index()?;
        while let Some(row) = rows.next().in_index()? {
            visit(row.get(0).in_index()?, row.get(1).in_index()?, &unpack(row, 2).in_index()?)?;
        }
        Ok(())
    }
}

fn root(folder: &Folder) -> PathBuf {
    folder.index().join("vectors")
}

/// Half precision moves a cosine by about 0.00001, and halves the file.
fn pack(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|number| f16::from_f32(*number).to_le_bytes()).collect()
}

fn unpack(row: &rusqlite::Row, column: usize) -> rusqlite::Result<Vec<f32>> {
    Ok(from_halves(row.get_ref(column)?.as_blob()?))
}

fn mean(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mut mean = vec![0.0; vectors.first().map_or(0, Vec::len)];
    for vector in vectors {
        mean.iter_mut()
            .zip(vector)
            .for_each(|(mean, number)| *mean += number / vectors.len() as f32);
    }
    mean
}

/// For vectors of length 1, their cosine. It keeps eight sums, which the compiler can add at once.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|at| sums[at] + a[at] * b[at]);
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(sums).sum()
}
