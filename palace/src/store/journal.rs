//! Write transactions, and the journal that each appends to.

use std::cell::Cell;
use std::collections::HashSet;
use std::ops::Deref;

use loci_graph::Time;
use rusqlite::{Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use super::{Queries, Store};
use crate::error::{Error, Result, at};
use crate::id::{self, DrawerNo, Key};
use crate::vocabulary::words;

words! {
    /// What a journal entry's key names.
    pub(super) enum Change {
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

words! {
    /// The mutable fields, each of which merges on its own.
    pub(super) enum Field {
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
        Hearsay = "hearsay",
    }
}

/// When and where a change was made, in an order that every machine agrees on.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stamp {
    pub(super) clock: i64,
    pub(super) origin: i64,
}

/// How much of the journal an index has seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Watermark {
    seq: u64,
    /// That entry's clock, which tells this history from any other, such as that of an older copy
    /// which has been written to since.
    clock: i64,
}

impl Watermark {
    pub(crate) fn seq(self) -> u64 {
        self.seq
    }
}

/// One write transaction; see [`Store::change`].
pub(crate) struct Writer<'a> {
    store: &'a Store,
    tx: Transaction<'a>,
    pub(super) now: Time,
    origin: i64,
    clock: Cell<i64>,
}

impl Deref for Writer<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Writer<'_> {
    pub(crate) fn commit(self) -> Result<()> {
        self.follow_up()?;
        self.db.run("UPDATE palace SET clock = ?1 WHERE clock <> ?1", [self.clock.get()])?;
        Ok(self.tx.commit()?)
    }

    /// What follows from a transaction's changes, whichever way they came in.
    fn follow_up(&self) -> Result<()> {
        let sql =
            "SELECT seq FROM journal WHERE clock <= (SELECT clock FROM palace) ORDER BY seq DESC";
        let began = self.db.value(sql, [])?.unwrap_or(0);
        self.lift_withdrawals(began)?;
        self.find_seams(began)?;
        self.confine_new(began)
    }

    pub(super) fn record(&self, change: Change, key: Key) -> rusqlite::Result<Stamp> {
        self.record_as(self.origin, change, key)
    }

    pub(super) fn record_as(
        &self,
        origin: i64,
        change: Change,
        key: Key,
    ) -> rusqlite::Result<Stamp> {
        // Never the stopped clock, which could put this origin ahead of all others for good.
        let wall = Time::now().millis().clamp(0, i64::MAX >> 17) << 16;
        let stamp = Stamp { clock: wall.max(self.clock.get() + 1), origin };
        self.clock.set(stamp.clock);
        let sql = "INSERT INTO journal (origin, clock, kind, key) VALUES (?, ?, ?, ?)";
        self.db.run(sql, params![stamp.origin, stamp.clock, change, key])?;
        Ok(stamp)
    }

    /// Makes later changes come after one that was made elsewhere.
    pub(super) fn witness(&self, clock: i64) {
        self.clock.set(self.clock.get().max(clock.min(i64::MAX >> 1)));
    }

    pub(super) fn record_field(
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
    pub(super) fn nudge(&self, change: Change, key: Key, field: Field, born: i64) -> Result<()> {
        let origin = self.record(change, key)?.origin;
        let sql = "INSERT INTO stamps VALUES (?1, ?2, false, ?3 + 1, ?4) ON CONFLICT DO UPDATE SET clock = clock + 1, origin = ?4";
        Ok(self.db.run(sql, params![key, field, born, origin]).map(drop)?)
    }

    /// Marks what has changed since this entry as changed by forgetting, so that its earlier values
    /// are taken out of shared batches.
    pub(crate) fn mark_redone(&self, after: u64) -> Result<()> {
        self.db.run(
            "INSERT OR REPLACE INTO stamps SELECT key, ?2, true, max(clock), origin FROM journal j
             WHERE seq > ?1 AND NOT EXISTS (SELECT 1 FROM tombstones WHERE key = j.key) GROUP BY key",
            params![after, Field::Redone],
        )?;
        Ok(())
    }
}

impl Store {
    /// Whether a person set a field last, in which case no rule may change it.
    pub(super) fn is_chosen(&self, key: Key, field: Field) -> Result<bool> {
        let sql = "SELECT by_person FROM stamps WHERE key = ? AND field = ?";
        Ok(self.db.value(sql, params![key, field])?.unwrap_or(false))
    }

    fn write(&self) -> Result<Writer<'_>> {
        if !self.exists() {
            return Err(Error::NoPalace(self.folder.path().to_owned()));
        }
        self.ensure_writable()?;
        let queued = self.folder.join_queue(self.patience.in_queue());
        let tx = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        drop(queued);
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

    /// Ids are scattered, so each transaction of an import writes most of their index's pages. They
    /// are therefore all kept in the cache, and copied out of the log less often.
    pub(crate) fn write_in_bulk(&self) -> Result<Writer<'_>> {
        self.db.execute_batch("PRAGMA cache_size = -98304; PRAGMA wal_autocheckpoint = 32768;")?;
        self.write()
    }

    pub(crate) fn has_waiting_writer(&self) -> bool {
        self.folder.has_queue()
    }

    /// Runs `change` in one transaction, which is committed if it succeeds.
    pub(crate) fn change<T>(&self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        let writer = self.write()?;
        let outcome = change(&writer)?;
        writer.commit()?;
        Ok(outcome)
    }

    /// Tells this very file from any copy of it.
    pub(super) fn home(&self) -> Result<Key> {
        let path = self.folder.database();
        let metadata = path.metadata().map_err(at(&path))?;
        #[cfg(unix)]
        let file = u128::from(std::os::unix::fs::MetadataExt::ino(&metadata));
        #[cfg(not(unix))]
        let file = metadata
            .created()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok())
            .map_or(0, |age| age.as_nanos());
        let path = path.canonicalize().map_err(at(&path))?;
        Ok(id::derive("home", &[path.as_os_str().as_encoded_bytes(), &file.to_le_bytes()]))
    }

    /// Whether an index at `mark` was built from this database's history. A copy shares that with
    /// its original, up to the moment when it was made.
    pub(crate) fn recognises(&self, mark: Watermark) -> Result<bool> {
        let sql = "SELECT 1 FROM journal WHERE seq = ? AND clock = ?";
        Ok(mark == Watermark::default()
            || self.db.value::<u8>(sql, params![mark.seq, mark.clock])?.is_some())
    }

    /// How many journal entries lie past `mark`.
    pub(crate) fn backlog(&self, mark: Watermark) -> Result<u64> {
        Ok(self.journal_head()?.saturating_sub(mark.seq))
    }

    pub(crate) fn journal_head(&self) -> Result<u64> {
        Ok(self.db.value("SELECT coalesce(max(seq), 0) FROM journal", [])?.unwrap_or(0))
    }

    /// The mark at the journal's end.
    pub(super) fn head_mark(&self) -> Result<Watermark> {
        let sql = "SELECT seq, clock FROM journal ORDER BY seq DESC LIMIT 1";
        let read = |row: &rusqlite::Row| Ok(Watermark { seq: row.get(0)?, clock: row.get(1)? });
        Ok(self.db.row(sql, [], read)?.unwrap_or_default())
    }

    /// Every drawer that has come, changed or gone since `mark`; none if `most` entries do not tell.
    pub(super) fn changed_drawers(
        &self,
        mark: Watermark,
        most: u64,
    ) -> Result<Option<Vec<DrawerNo>>> {
        if !self.recognises(mark)? || self.backlog(mark)? > most {
            return Ok(None);
        }
        let entries: Vec<(Change, Option<DrawerNo>)> = self.db.rows(
            "SELECT kind, coalesce((SELECT no FROM drawers WHERE id = journal.key), (SELECT drawer FROM tombstones t WHERE t.key = journal.key))
             FROM journal WHERE seq > ?",
            [mark.seq],
            |row| row.try_into(),
        )?;
        // Earlier releases moved a merged room's drawers under that one entry.
        let is_whole = entries.iter().all(|(change, _)| *change != Change::Room);
        Ok(is_whole.then(|| entries.into_iter().filter_map(|(_, drawer)| drawer).collect()))
    }

    /// All the drawers that an index at `mark` cannot be right about yet.
    pub(crate) fn changed_texts(&self, mark: Watermark) -> Result<HashSet<DrawerNo>> {
        Ok(self
            .new_texts(mark, i64::MAX.cast_unsigned())?
            .into_iter()
            .flat_map(|(drawers, _)| drawers)
            .collect())
    }

    /// The drawers with new text, or none any more, among the next `limit` entries past `mark`, and the mark after
    /// those entries; `None` at the end of the journal.
    pub(crate) fn new_texts(
        &self,
        mark: Watermark,
        limit: u64,
    ) -> Result<Option<(Vec<DrawerNo>, Watermark)>> {
        let entries = self.db.rows(
            "SELECT seq, clock,
                    CASE kind WHEN ?3 THEN (SELECT no FROM drawers WHERE id = journal.key)
                              WHEN ?4 THEN (SELECT drawer FROM tombstones t WHERE t.key = journal.key) END
             FROM journal WHERE seq > ?1 ORDER BY seq LIMIT ?2",
            params![mark.seq, limit, Change::Text, Change::Forgotten],
            |row| {
                Ok((
                    Watermark { seq: row.get(0)?, clock: row.get(1)? },
                    row.get::<_, Option<DrawerNo>>(2)?,
                ))
            },
        )?;
        let drawers = entries.iter().filter_map(|(_, drawer)| *drawer).collect();
        Ok(entries.last().map(|(mark, _)| (drawers, *mark)))
    }
}
