//! Reading the journal, and the version of each field. Indexes and remotes follow it to learn what has changed.

use std::collections::HashSet;

use loci_core::{DrawerNo, Key, Latest, Result, Version};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::watermark::Watermark;

/// Marks what has changed since this entry as changed by forgetting, so that its earlier values
/// are taken out of shared batches.
pub fn mark_redone(writer: &Writer, after: u64) -> Result<()> {
    writer.db.run(
        "INSERT OR REPLACE INTO stamps SELECT key, ?2, true, max(clock), origin FROM journal_entries j
         WHERE seq > ?1 AND NOT EXISTS (SELECT 1 FROM tombstones WHERE key = j.key) GROUP BY key",
        params![after, Field::Redone],
    )?;
    Ok(())
}

/// Whether a person set a field last, in which case no rule may change it.
pub(crate) fn is_chosen(store: &Store, key: Key, field: Field) -> Result<bool> {
    let sql = "SELECT by_person FROM stamps WHERE key = ? AND field = ?";
    Ok(store.db.value(sql, params![key, field])?.unwrap_or(false))
}

/// Whether an index at `mark` was built from this database's history. A copy shares that with
/// its original, up to the moment when it was made.
pub fn recognises(store: &Store, mark: Watermark) -> Result<bool> {
    let sql = "SELECT 1 FROM journal_entries WHERE seq = ? AND clock = ?";
    Ok(mark == Watermark::default()
        || store.db.value::<u8>(sql, params![mark.seq, mark.clock])?.is_some())
}

/// How many journal entries lie past `mark`.
pub fn backlog(store: &Store, mark: Watermark) -> Result<u64> {
    Ok(head(store)?.saturating_sub(mark.seq))
}

pub fn head(store: &Store) -> Result<u64> {
    Ok(store.db.value("SELECT coalesce(max(seq), 0) FROM journal_entries", [])?.unwrap_or(0))
}

/// The mark at the journal's end.
pub(crate) fn head_mark(store: &Store) -> Result<Watermark> {
    let sql = "SELECT seq, clock FROM journal_entries ORDER BY seq DESC LIMIT 1";
    let read = |row: &rusqlite::Row| Ok(Watermark { seq: row.get(0)?, clock: row.get(1)? });
    Ok(store.db.row(sql, [], read)?.unwrap_or_default())
}

/// Every drawer that has come, changed or gone since `mark`; none if `most` entries do not tell.
pub(crate) fn changed_drawers(
    store: &Store,
    mark: Watermark,
    most: u64,
) -> Result<Option<Vec<DrawerNo>>> {
    if !recognises(store, mark)? || backlog(store, mark)? > most {
        return Ok(None);
    }
    let entries: Vec<(Change, Option<DrawerNo>)> = store.db.rows(
        "SELECT kind, coalesce((SELECT no FROM drawers WHERE id = journal_entries.key), (SELECT drawer FROM tombstones t WHERE t.key = journal_entries.key))
         FROM journal_entries WHERE seq > ?",
        [mark.seq],
        |row| row.try_into(),
    )?;
    // Earlier releases moved a merged room's drawers under that one entry.
    let is_whole = entries.iter().all(|(change, _)| *change != Change::Room);
    Ok(is_whole.then(|| entries.into_iter().filter_map(|(_, drawer)| drawer).collect()))
}

/// All the drawers that an index at `mark` cannot be right about yet.
pub fn changed_texts(store: &Store, mark: Watermark) -> Result<HashSet<DrawerNo>> {
    Ok(new_texts(store, mark, i64::MAX.cast_unsigned())?
        .into_iter()
        .flat_map(|(drawers, _)| drawers)
        .collect())
}

/// The drawers with new text, or none any more, among the next `limit` entries past `mark`, and the mark after
/// those entries; `None` at the end of the journal.
pub fn new_texts(
    store: &Store,
    mark: Watermark,
    limit: u64,
) -> Result<Option<(Vec<DrawerNo>, Watermark)>> {
    let entries = store.db.rows(
        "SELECT seq, clock,
                CASE kind WHEN ?3 THEN (SELECT no FROM drawers WHERE id = journal_entries.key)
                          WHEN ?4 THEN (SELECT drawer FROM tombstones t WHERE t.key = journal_entries.key) END
         FROM journal_entries WHERE seq > ?1 ORDER BY seq LIMIT ?2",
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

pub fn origin(store: &Store) -> Result<i64> {
    Ok(store.db.query_row("SELECT origin FROM palace", [], |row| row.get(0))?)
}

/// A palace that another has been writing as goes on under a new origin, from its next write.
pub fn renew_origin(writer: &Writer) -> Result<()> {
    Ok(writer.db.run("UPDATE palace SET origin = random()", []).map(drop)?)
}

pub(crate) fn versions(store: &Store, key: Key, born: Version) -> Result<Versions> {
    let sql = "SELECT field, by_person, clock, origin FROM stamps WHERE key = ?";
    let changed = store.db.rows(sql, [key], |row| {
        Ok((row.get("field")?, Version { by_person: row.get("by_person")?, ..birth(row)? }))
    })?;
    Ok(Versions { born, changed })
}

/// Stores the versions that differ from those that a thing has.
pub(crate) fn set_versions(
    writer: &Writer,
    key: Key,
    born: Version,
    fields: &[(Field, Version)],
) -> Result<()> {
    let present = versions(writer, key, born)?;
    writer.observe_clock(born.clock);
    for &(field, version) in fields {
        if present.version(field) == version {
            continue;
        } else if version == born {
            writer.db.run("DELETE FROM stamps WHERE key = ? AND field = ?", params![key, field])?;
        } else {
            writer.observe_clock(version.clock);
            writer.db.run(
                "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?, ?, ?)",
                params![key, field, version.by_person, version.clock, version.origin],
            )?;
        }
    }
    Ok(())
}

/// Journals whatever the journal does not mention, as after a salvage.
pub(crate) fn complete(writer: &Writer) -> Result<()> {
    Ok(writer.db.execute_batch(
        "INSERT INTO journal_entries (origin, clock, kind, key)
         SELECT * FROM (
             SELECT origin, clock, 'wing', id AS key FROM wings
             UNION ALL SELECT origin, clock, 'room', id FROM rooms
             UNION ALL SELECT origin, clock, 'thread', id FROM threads WHERE clock > 0
             UNION ALL SELECT origin, clock, 'tunnel', id FROM tunnels
             UNION ALL SELECT origin, clock, 'fact', id FROM assertions
             UNION ALL SELECT origin, clock, 'fact', id FROM entity_aliases
             UNION ALL SELECT origin, clock, 'fact', id FROM cardinalities WHERE clock > 0
             UNION ALL SELECT origin, clock, 'forgotten', key FROM tombstones JOIN graves USING (key)
         ) WHERE key NOT IN (SELECT key FROM journal_entries WHERE kind NOT IN ('text', 'card'))",
    )?)
}

/// The versions of one thing's fields.
pub struct Versions {
    pub(crate) born: Version,
    changed: Vec<(String, Version)>,
}

impl Versions {
    pub(crate) fn last_change(&self, field: Field) -> Option<Version> {
        self.changed.iter().find(|(name, _)| name == field.as_str()).map(|(_, version)| *version)
    }

    pub(crate) fn version(&self, field: Field) -> Version {
        self.last_change(field).unwrap_or(self.born)
    }

    pub(crate) fn of<T>(&self, field: Field, value: T) -> Latest<T> {
        Latest { version: self.version(field), value }
    }
}

/// From a row's `clock` and `origin`.
pub(crate) fn birth(row: &rusqlite::Row) -> rusqlite::Result<Version> {
    Ok(Version::birth(row.get("clock")?, row.get("origin")?))
}
