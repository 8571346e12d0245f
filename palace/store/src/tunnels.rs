//! Explicit tunnels, and the rooms that tunnels can join.

mod network;

use loci_core::{Key, Place, Result, RoomNo, TunnelId, WingNo, id};
use rusqlite::params;

pub use self::network::{Network, add, remove};
use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::tombstones;

/// A room as tunnels see it.
#[derive(Debug)]
pub struct RoomRow {
    pub room: RoomNo,
    pub wing: WingNo,
    pub label: String,
    pub place: Place,
    pub is_occupied: bool,
}

/// An explicit tunnel.
#[derive(Debug)]
pub(crate) struct TunnelRow {
    pub(crate) id: TunnelId,
    pub(crate) ends: [RoomNo; 2],
    pub(crate) label: Option<String>,
}

/// Every room, by label and then by wing.
pub fn room_rows(store: &Store) -> Result<Vec<RoomRow>> {
    Ok(store.db.rows(
        "SELECT r.no, home.no, r.label, home.name, r.name, EXISTS (SELECT 1 FROM drawers WHERE room = r.no)
         FROM rooms r JOIN wings w ON w.no = r.wing JOIN wings home ON home.no = w.home
         WHERE r.merged_into IS NULL ORDER BY r.label, home.label, home.no, r.no",
        [],
        |row| {
            let place = Place { wing: row.get(3)?, room: row.get(4)? };
            Ok(RoomRow { room: row.get(0)?, wing: row.get(1)?, label: row.get(2)?, place, is_occupied: row.get(5)? })
        },
    )?)
}

/// Whether a tunnel was ever added between two rooms.
pub fn ever_joined(store: &Store, ends: [RoomNo; 2]) -> Result<bool> {
    let sql = "SELECT 1 FROM tunnels WHERE (one, other) IN (VALUES (?1, ?2), (?2, ?1))";
    Ok(store.db.value::<u8>(sql, ends)?.is_some())
}

/// Every explicit tunnel, the oldest first.
pub(crate) fn explicit(store: &Store) -> Result<Vec<TunnelRow>> {
    let sql = "SELECT id, one, other, label FROM tunnels WHERE NOT removed ORDER BY clock";
    Ok(store.db.rows(sql, [], |row| {
        Ok(TunnelRow { id: row.get(0)?, ends: [row.get(1)?, row.get(2)?], label: row.get(3)? })
    })?)
}

pub(crate) fn create(writer: &Writer, [one, other]: [RoomNo; 2]) -> Result<TunnelId> {
    let id = TunnelId(id::random());
    let stamp = writer.record(Change::Tunnel, id.0)?;
    let sql = "INSERT INTO tunnels (id, one, other, clock, origin) VALUES (?, ?, ?, ?, ?)";
    writer.db.run(sql, params![id, one, other, stamp.clock, stamp.origin])?;
    Ok(id)
}

pub(crate) fn set_label(writer: &Writer, id: TunnelId, label: &str) -> Result<()> {
    writer.db.run("UPDATE tunnels SET label = ? WHERE id = ?", params![label, id])?;
    writer.record_field(Change::Tunnel, id.0, Field::Label, true)
}

/// Unlike removing it, this leaves the rooms as if they had never had one. Returns false, and leaves
/// it, if it has been labelled or removed.
pub(crate) fn delete_if_untouched(writer: &Writer, id: Key) -> Result<bool> {
    let sql = "DELETE FROM tunnels WHERE id = ? AND label IS NULL AND NOT removed";
    if writer.db.run(sql, [id])? == 0 {
        return Ok(false);
    }
    tombstones::bury(writer, Change::Tunnel, id).map(|()| true)
}

pub(crate) fn mark_removed(writer: &Writer, id: TunnelId) -> Result<()> {
    writer.db.run("UPDATE tunnels SET removed = 1, label = NULL WHERE id = ?", [id])?;
    writer.record_field(Change::Tunnel, id.0, Field::Removed, true)
}
