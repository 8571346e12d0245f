//! Write transactions. Each journals what it changes, which is how the indexes and remotes hear of it.

use std::cell::Cell;
use std::ops::Deref;

use file_id::FileId;
use loci_core::{Error, Key, Result, Time, Version, at, id, word_enum};
use loci_graph::{Graph, GraphError, Recorder};
use rusqlite::{Params, Transaction, TransactionBehavior, params};

use super::{Store, schema};
use crate::sql::Queries;

impl Writer<'_> {
    /// Makes statements in the graph, and journals each.
    pub fn state<T>(
        &self,
        statement: impl FnOnce(&Recorder) -> Result<T, GraphError>,
    ) -> Result<T> {
        let stamp = || {
            let id = id::random();
            self.record(Change::Fact, id).map(|stamp| loci_graph::Stamp {
                id,
                clock: stamp.clock,
                origin: stamp.origin,
            })
        };
        Ok(statement(&Recorder::new(&self.db, self.now, &stamp).masked(self.mask()))?)
    }

    pub fn commit(self) -> Result<()> {
        (self.commit_hooks.before_commit)(&self)?;
        self.db.run("UPDATE palace SET clock = ?1 WHERE clock <> ?1", [self.clock.get()])?;
        Ok(self.tx.commit()?)
    }

    pub(crate) fn record(&self, change: Change, key: Key) -> rusqlite::Result<Stamp> {
        self.record_as(self.origin, change, key)
    }

    pub(crate) fn record_as(
        &self,
        origin: i64,
        change: Change,
        key: Key,
    ) -> rusqlite::Result<Stamp> {
        let stamp = Stamp { clock: self.next_version().clock, origin };
        let sql = "INSERT INTO journal_entries (origin, clock, kind, key) VALUES (?, ?, ?, ?)";
        self.db.run(sql, params![stamp.origin, stamp.clock, change, key])?;
        Ok(stamp)
    }

    /// Advances the hybrid clock: the wall's milliseconds, and below them a count that keeps it rising.
    pub(crate) fn next_version(&self) -> Version {
        // Never the stopped clock, which could put this origin ahead of all others for good.
        let wall = Time::now().millis().clamp(0, i64::MAX >> 17) << 16;
        self.clock.set(wall.max(self.clock.get() + 1));
        Version::birth(self.clock.get(), self.origin)
    }

    /// Makes later changes come after one that was made elsewhere.
    pub fn observe_clock(&self, clock: i64) {
        self.clock.set(self.clock.get().max(clock.min(i64::MAX >> 1)));
    }

    pub(crate) fn record_field(
        &self,
        change: Change,
        key: Key,
        field: Field,
        by_person: bool,
    ) -> Result<()> {
        let stamp = self.record(change, key)?;
        // A rule's change to what a person set is as good as theirs, or elsewhere it would lose to that.
        let sql = "INSERT INTO stamps VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET by_person = by_person OR ?3, clock = ?4, origin = ?5";
        self.db.run(sql, params![key, field, by_person, stamp.clock, stamp.origin])?;
        Ok(())
    }

    /// For a change that only follows from another. It beats the value that it replaces, and no
    /// later one that has yet to arrive. `born` is the clock of the row's creation.
    pub(crate) fn nudge(&self, change: Change, key: Key, field: Field, born: i64) -> Result<()> {
        let origin = self.record(change, key)?.origin;
        let sql = "INSERT INTO stamps VALUES (?1, ?2, false, ?3 + 1, ?4) ON CONFLICT DO UPDATE SET clock = clock + 1, origin = ?4";
        Ok(self.db.run(sql, params![key, field, born, origin]).map(drop)?)
    }

    /// Runs one part of a transaction, which goes on without it if it fails.
    pub fn attempt<T>(&self, part: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        self.db.run("SAVEPOINT part", [])?;
        let outcome = part();
        if outcome.is_err() {
            self.db.run("ROLLBACK TO part", [])?;
        }
        self.db.run("RELEASE part", [])?;
        Ok(outcome)
    }

    /// Runs an update of where things lie, and journals each of them.
    pub(crate) fn nudge_all(
        &self,
        change: Change,
        update: &str,
        params: impl Params,
    ) -> Result<()> {
        let changed: Vec<(Key, i64)> =
            self.db.rows(&format!("{update} RETURNING id, clock"), params, |row| row.try_into())?;
        changed.into_iter().try_for_each(|(id, born)| self.nudge(change, id, Field::Room, born))
    }
}

impl Store {
    pub fn graph(&self, known_at: Option<Time>) -> Graph<'_> {
        // A running clock may step back, and must not hide what was just recorded.
        known_at
            .or(self.stopped_at)
            .map_or_else(|| Graph::new(&self.db), |time| Graph::known_at(&self.db, time))
            .masked(self.mask())
    }

    fn write(&self) -> Result<Writer<'_>> {
        if !self.exists() {
            return Err(Error::NoPalace(self.folder.path().to_owned()));
        }
        self.ensure_writable()?;
        let queued = self.folder.join_queue(self.wait().in_queue());
        let tx = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        drop(queued);
        schema::ensure_known(&self.db)?;
        let home =
            Some(self.home()?).filter(|home| Some(*home) == self.file).ok_or(Error::Replaced)?;
        // A copy must not go on writing as the palace that it was copied from. Its clock skips up to
        // a millisecond, so that their later entries differ even if both clocks are ahead of the time.
        let renew = "UPDATE palace SET home = ?1, incarnation = ?2, origin = random(), clock = clock + (random() & 65535)
                     WHERE home <> ?1";
        self.db.run(renew, [home, id::random()])?;
        let (origin, clock) =
            self.db.query_row("SELECT origin, clock FROM palace", [], |row| row.try_into())?;
        Ok(Writer { store: self, tx, now: self.now(), origin, clock: Cell::new(clock) })
    }

    /// Runs `work` on an empty palace in memory, which has this one's clock and shows secrets as it does.
    pub(crate) fn in_scratch<T>(&self, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let store = &self.empty_twin()?;
        let tx = Transaction::new_unchecked(&store.db, TransactionBehavior::Immediate)?;
        work(&Writer { store, tx, now: self.now(), origin: 0, clock: Cell::new(0) })
    }

    /// Ids are scattered, so each transaction of an import writes most of their index's pages. They
    /// are therefore all kept in the cache, and copied out of the log less often.
    pub fn write_in_bulk(&self) -> Result<Writer<'_>> {
        self.db.execute_batch("PRAGMA cache_size = -98304; PRAGMA wal_autocheckpoint = 32768;")?;
        self.write()
    }

    pub fn has_waiting_writer(&self) -> bool {
        self.folder.has_queue()
    }

    /// Runs `change` in one transaction, which is committed if it succeeds.
    pub fn change<T>(&self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let writer = self.write()?;
        let outcome = change(&writer)?;
        writer.commit()?;
        Ok(outcome)
    }

    /// Tells this very file from any copy of it.
    pub fn home(&self) -> Result<Key> {
        let path = self.folder.database();
        let file = match file_id::get_file_id(&path).map_err(at(&path))? {
            FileId::Inode { inode_number: number, .. }
            | FileId::LowRes { file_index: number, .. } => number.into(),
            FileId::HighRes { file_id, .. } => file_id,
        };
        let path = path.canonicalize().map_err(at(&path))?;
        Ok(id::derive("home", &[path.as_os_str().as_encoded_bytes(), &u128::to_le_bytes(file)]))
    }
}

word_enum! {
    /// What a journal entry's key names.
    pub(crate) enum Change {
        /// A drawer that is new or has new text, and so must be indexed.
        Text = "text",
        /// A drawer whose card changed, or that gained an alias.
        Card = "card",
        /// A drawer that is gone, and so must leave the indexes.
        Forgotten = "forgotten",
        Thread = "thread",
        Wing = "wing",
        Room = "room",
        Tunnel = "tunnel",
        /// Any statement in the knowledge graph.
        Fact = "fact",
    }
}

word_enum! {
    /// The mutable fields, each of which merges on its own.
    pub enum Field {
        Text = "text",
        Room = "room",
        SaidAt = "said_at",
        Register = "register",
        Title = "title",
        /// With the agent and the topic.
        Branch = "branch",
        MergedInto = "merged_into",
        Name = "name",
        Hall = "hall",
        Memory = "memory",
        Confidence = "confidence",
        ExpiresAt = "expires_at",
        InvalidatesWhen = "invalidates_when",
        Pinned = "pinned",
        Todo = "todo",
        Label = "label",
        Removed = "removed",
        /// A drawer's author, paths and what it is regarding.
        Mentions = "mentions",
        /// The threads in which a drawer is abandoned.
        Abandoned = "abandoned",
        /// With the register and the tool, once a reader has corrected them.
        Voice = "voice",
        /// No field, but when a drawer's earlier texts were last erased.
        Erased = "erased",
        /// No field, but how often a drawer has been withdrawn, in the place of a clock.
        Withdrawn = "withdrawn",
        /// No field, but the mark of a thing that forgetting has changed.
        Redone = "redone",
        /// No field, but the mark of a wing's name that only a teammate has used.
        TeammatesName = "hearsay",
    }
}

/// When and where a change was made, in an order that every machine agrees on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) clock: i64,
    pub(crate) origin: i64,
}

/// One write transaction; see [`Store::change`].
pub struct Writer<'a> {
    store: &'a Store,
    tx: Transaction<'a>,
    pub now: Time,
    origin: i64,
    clock: Cell<i64>,
}

impl Deref for Writer<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
