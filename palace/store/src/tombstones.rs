//! What was forgotten or withdrawn, by key alone. A tombstone holds no text, and keeps any import or
//! sync from bringing the thing back.

use loci_core::{DrawerId, DrawerNo, Key, Result, RoomNo, ThreadId, id, label};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::journal;
use crate::sql::Queries;

pub fn is_withdrawn(store: &Store, id: DrawerId) -> Result<bool> {
    is_forgotten(store, withdrawal_of(id))
}

/// The drawer that a tombstone withdraws, if it is one of that kind. Only its id counts: a drawer
/// that has it as an alias is the one that it was a mistaken copy of.
pub fn withdrawn_by(tombstone: Key) -> DrawerId {
    DrawerId(withdrawal_of(DrawerId(tombstone)))
}

/// How often a drawer has been withdrawn. If it is here, it was filed after the last of those.
pub fn withdrawals(store: &Store, id: DrawerId) -> Result<u32> {
    let sql = "SELECT clock FROM stamps WHERE key = ? AND field = ?";
    let count: Option<i64> = store.db.value(sql, params![id, Field::Withdrawn])?;
    Ok(count.and_then(|count| count.try_into().ok()).unwrap_or(0))
}

pub fn any(store: &Store) -> Result<bool> {
    Ok(store.db.value::<u8>("SELECT 1 FROM tombstones", [])?.is_some())
}

pub fn is_forgotten(store: &Store, key: Key) -> Result<bool> {
    Ok(store.db.value::<u8>("SELECT 1 FROM tombstones WHERE key = ?", [key])?.is_some())
}

/// What tombstones from elsewhere have overtaken: drawers, and those that facts still cite.
pub fn overtaken(store: &Store) -> Result<(Vec<DrawerNo>, Vec<DrawerId>)> {
    let drawers = "SELECT no FROM tombstones JOIN drawers ON id = key UNION SELECT a.drawer FROM tombstones JOIN aliases a USING (key)";
    let cited = "SELECT DISTINCT key FROM evidence e JOIN tombstones ON key = e.drawer";
    Ok((store.db.rows(drawers, [], |row| row.get(0))?, store.db.rows(cited, [], |row| row.get(0))?))
}

/// Whether forgetting has taken anything from a thread.
pub fn has_forgotten_in(store: &Store, thread: ThreadId) -> Result<bool> {
    journal::is_chosen(store, thread.0, Field::Redone)
}

/// Whether it was this palace that forgot something, and not another that told it to.
pub fn has_forgotten_itself(store: &Store, key: Key) -> Result<bool> {
    let sql = "SELECT 1 FROM tombstones t, palace p WHERE key = ? AND t.origin = p.origin";
    Ok(store.db.value::<u8>(sql, [key])?.is_some())
}

/// A tombstone for a message that was never filed, and lies among what was forgotten.
pub fn keep_out(writer: &Writer, id: DrawerId) -> Result<()> {
    bury(writer, Change::Forgotten, id.0)
}

/// Sends a tombstone where this drawer's wing goes.
pub(crate) fn assign_wing(writer: &Writer, tombstone: Key, drawer: DrawerNo) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO graves
               SELECT ?, w.id FROM drawers d JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing WHERE d.no = ?";
    Ok(writer.db.run(sql, params![tombstone, drawer]).map(drop)?)
}

/// A tombstone for what is no drawer.
pub(crate) fn bury(writer: &Writer, change: Change, key: Key) -> Result<()> {
    let stamp = writer.record(change, key)?;
    writer.db.run(
        "INSERT OR IGNORE INTO tombstones VALUES (?, NULL, ?, ?)",
        params![key, stamp.clock, stamp.origin],
    )?;
    writer.db.run("DELETE FROM stamps WHERE key = ?", [key])?;
    Ok(())
}

pub(crate) fn is_confined(store: &Store, loss: Loss) -> Result<bool> {
    is_forgotten(store, loss.mark())
}

pub(crate) fn mark_confined(writer: &Writer, loss: Loss) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO tombstones SELECT ?, NULL, clock, origin FROM palace";
    Ok(writer.db.run(sql, [loss.mark()]).map(drop)?)
}

/// Marks the title that waits for a drawer as forgotten.
pub(crate) fn key_of_title(drawer: DrawerId) -> Key {
    id::derive("title", &[&drawer.0])
}

/// Marks a triple as forgotten, for another tool's records of it, which have no id here.
pub fn key_of_triple(triple: &loci_graph::Triple) -> Key {
    id::derive("triple", &[label(&triple.to_string()).as_bytes()])
}

/// The key of the tombstone of a drawer that was withdrawn, and has not been filed again.
pub(crate) fn withdrawal_of(id: DrawerId) -> Key {
    id.0.map(|byte| !byte)
}

/// What forgetting did to something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    Whole(Key),
    /// It took a title, a name or a mention from it.
    Words(Key),
}

impl Loss {
    pub(crate) fn key(self) -> Key {
        let (Self::Whole(key) | Self::Words(key)) = self;
        key
    }

    pub(crate) fn mark(self) -> Key {
        match self {
            Self::Whole(key) => id::derive("confined", &[&key]),
            Self::Words(key) => id::derive("confined words", &[&key]),
        }
    }
}

/// The graph's statements that have a tombstone and are still here.
pub fn overtaken_statements(store: &Store) -> Result<Vec<Key>> {
    let sql = "SELECT id FROM (SELECT id FROM assertions UNION ALL SELECT id FROM closures
                               UNION ALL SELECT id FROM entity_aliases UNION ALL SELECT id FROM cardinalities)
               JOIN tombstones ON key = id";
    Ok(store.db.rows(sql, [], |row| row.get(0))?)
}

/// Likewise the rooms.
pub fn overtaken_rooms(store: &Store) -> Result<Vec<RoomNo>> {
    Ok(store.db.rows("SELECT no FROM rooms JOIN tombstones ON key = id", [], |row| row.get(0))?)
}

/// Deletes the tunnels that have one. Returns how many they were.
pub fn delete_overtaken_tunnels(writer: &Writer) -> Result<usize> {
    Ok(writer.db.run("DELETE FROM tunnels WHERE id IN (SELECT key FROM tombstones)", [])?)
}

/// Leaves a tombstone for an assertion, if this palace made it and it has none.
pub fn bury_own_fact(writer: &Writer, id: Key) -> Result<()> {
    let sql = "SELECT 1 FROM assertions a, palace p WHERE id = ?1 AND a.origin = p.origin
               AND NOT EXISTS (SELECT 1 FROM tombstones WHERE key = ?1)";
    writer.db.value::<u8>(sql, [id])?.map_or(Ok(()), |_| bury(writer, Change::Fact, id))
}
