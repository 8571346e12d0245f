//! Explicit tunnels, and the rooms that tunnels can join.

use rusqlite::params;

use super::journal::{Change, Field};
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{self, Key, RoomNo, TunnelId, WingNo};
use crate::tunnels::Place;

/// A room as tunnels see it.
#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) room: RoomNo,
    pub(crate) wing: WingNo,
    pub(crate) label: String,
    pub(crate) place: Place,
    pub(crate) is_occupied: bool,
}

/// An explicit tunnel.
#[derive(Debug)]
pub(crate) struct Dug {
    pub(crate) id: TunnelId,
    pub(crate) ends: [RoomNo; 2],
    pub(crate) label: Option<String>,
}

impl Store {
    /// Every room, by label and then by wing.
    pub(crate) fn sites(&self) -> Result<Vec<Site>> {
        Ok(self.db.rows(
            "SELECT r.no, home.no, r.label, home.name, r.name, EXISTS (SELECT 1 FROM drawers WHERE room = r.no)
             FROM rooms r JOIN wings w ON w.no = r.wing JOIN wings home ON home.no = w.home
             WHERE r.merged_into IS NULL ORDER BY r.label, home.label, home.no, r.no",
            [],
            |row| {
                let place = Place { wing: row.get(3)?, room: row.get(4)? };
                Ok(Site { room: row.get(0)?, wing: row.get(1)?, label: row.get(2)?, place, is_occupied: row.get(5)? })
            },
        )?)
    }

    /// Whether a tunnel was ever added between two rooms.
    pub(crate) fn was_dug(&self, ends: [RoomNo; 2]) -> Result<bool> {
        let sql = "SELECT 1 FROM tunnels WHERE (one, other) IN (VALUES (?1, ?2), (?2, ?1))";
        Ok(self.db.value::<u8>(sql, ends)?.is_some())
    }

    /// Every explicit tunnel, the oldest first.
    pub(crate) fn dug(&self) -> Result<Vec<Dug>> {
        let sql = "SELECT id, one, other, label FROM tunnels WHERE NOT removed ORDER BY clock";
        Ok(self.db.rows(sql, [], |row| {
            Ok(Dug { id: row.get(0)?, ends: [row.get(1)?, row.get(2)?], label: row.get(3)? })
        })?)
    }
}

impl Writer<'_> {
    pub(crate) fn dig(&self, [one, other]: [RoomNo; 2]) -> Result<TunnelId> {
        let id = TunnelId(id::random());
        let stamp = self.record(Change::Tunnel, id.0)?;
        let sql = "INSERT INTO tunnels (id, one, other, clock, origin) VALUES (?, ?, ?, ?, ?)";
        self.db.run(sql, params![id, one, other, stamp.clock, stamp.origin])?;
        Ok(id)
    }

    pub(crate) fn label_tunnel(&self, id: TunnelId, label: &str) -> Result<()> {
        self.db.run("UPDATE tunnels SET label = ? WHERE id = ?", params![label, id])?;
        self.record_field(Change::Tunnel, id.0, Field::Label, true)
    }

    /// Unlike removing it, this leaves the rooms as if they had never had one.
    pub(super) fn delete_tunnel(&self, id: Key) -> Result<()> {
        self.db.run("DELETE FROM tunnels WHERE id = ?", [id])?;
        self.bury(Change::Tunnel, id)
    }

    pub(crate) fn remove_tunnel(&self, id: TunnelId) -> Result<()> {
        self.db.run("UPDATE tunnels SET removed = 1, label = NULL WHERE id = ?", [id])?;
        self.record_field(Change::Tunnel, id.0, Field::Removed, true)
    }
}
