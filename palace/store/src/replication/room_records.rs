//! Rooms and tunnels as records.

use loci_core::{
    Ends, Key, Result, RoomNo, RoomRecord, RoomRef, TunnelId, TunnelRecord, Version, checked_name,
    gist, id, label,
};
use rusqlite::params;

use super::Merger;
use super::wing_records::wing_no;
use crate::db::{Change, Field, Store};
use crate::journal::{self, birth};
use crate::sql::Queries;

pub(crate) fn spot(store: &Store, room: RoomNo) -> Result<RoomRef> {
    let sql = "SELECT w.id, r.name, r.id FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.no = ?";
    let (wing, name, id) = store.db.prepare_cached(sql)?.query_row([room], |row| row.try_into())?;
    Ok(RoomRef { wing, name, id })
}

pub fn room_record(store: &Store, id: Key) -> Result<Option<RoomRecord>> {
    let sql = "SELECT no, merged_into FROM rooms WHERE id = ?";
    let Some((room, merged_into)) = store.db.row(sql, [id], |row| row.try_into())? else {
        return Ok(None);
    };
    // Each machine may have made the room itself, so its birth counts for nothing.
    let versions = journal::versions(store, id, Version::default())?;
    let target = Option::map(merged_into, |target| spot(store, target)).transpose()?;
    Ok(Some(RoomRecord {
        spot: versions.of(Field::Name, spot(store, room)?),
        merged_into: versions.of(Field::MergedInto, target),
    }))
}

pub fn tunnel_record(store: &Store, id: TunnelId) -> Result<Option<TunnelRecord>> {
    let sql = "SELECT one, other, label, removed, clock, origin FROM tunnels WHERE id = ?";
    let Some(((one, other, label, is_removed), born)) =
        store.db.row(sql, [id], |row| Ok((row.try_into()?, birth(row)?)))?
    else {
        return Ok(None);
    };
    let versions = journal::versions(store, id.0, born)?;
    Ok(Some(TunnelRecord {
        id,
        born,
        ends: versions.of(Field::Room, Ends([spot(store, one)?, spot(store, other)?])),
        label: versions.of(Field::Label, label),
        is_removed,
    }))
}

impl Merger<'_> {
    /// That very room, though it may have been merged into another. It is made if need be.
    pub(super) fn room_at(&self, spot: &RoomRef) -> Result<RoomNo> {
        let (writer, name) = (self.writer, checked_name(&spot.name)?);
        let wing = wing_no(writer, spot.wing)?;
        let sql = "SELECT no, id, name FROM rooms WHERE label = ? AND wing = ? ORDER BY no";
        let found: Option<(RoomNo, Key, String)> =
            writer.db.row(sql, params![label(&name), wing], |row| row.try_into())?;
        if let Some((room, id, spelling)) = found {
            // Any rule will do for two spellings that nobody chose between, if all follow it.
            if name < spelling && !journal::is_chosen(writer, id, Field::Name)? {
                writer.db.run("UPDATE rooms SET name = ? WHERE no = ?", params![name, room])?;
            }
            return Ok(room);
        }
        let sql = "SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM rooms WHERE id = ?1 UNION ALL SELECT 1 FROM tombstones WHERE key = ?1)";
        let id =
            writer.db.value::<Option<Key>>(sql, [spot.id])?.flatten().unwrap_or_else(id::random);
        let stamp = writer.record_as(self.options.echo, Change::Room, id)?;
        writer.db.run(
            "INSERT INTO rooms (id, wing, name, label, gist, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![id, wing, name, label(&name), gist(&name).join(" "), stamp.clock, stamp.origin],
        )?;
        Ok(RoomNo(writer.db.last_insert_rowid().cast_unsigned()))
    }

    pub(super) fn take_room(&self, theirs: RoomRecord) -> Result<()> {
        let (writer, room) = (self.writer, self.room_at(&theirs.spot.value)?);
        let id = spot(writer, room)?.key().unwrap_or_default();
        let Some(mine) = room_record(writer, id)? else { return Ok(()) };
        let mut merged = mine.clone();
        merged.spot.merge(theirs.spot);
        merged.merged_into.merge(theirs.merged_into);
        if merged == mine {
            return Ok(());
        }
        let target =
            merged.merged_into.value.as_ref().map(|spot| self.room_at(spot)).transpose()?;
        writer.db.run(
            "UPDATE rooms SET name = ?, merged_into = nullif(?, no) WHERE no = ?",
            params![checked_name(&merged.spot.value.name)?, target, room],
        )?;
        let versions =
            [(Field::Name, merged.spot.version), (Field::MergedInto, merged.merged_into.version)];
        journal::set_versions(writer, id, Version::default(), &versions)?;
        self.echo(Change::Room, id)
    }

    pub(crate) fn take_tunnel(&self, theirs: TunnelRecord) -> Result<()> {
        let (writer, mine) = (self.writer, tunnel_record(self.writer, theirs.id)?);
        let mut merged = mine.clone().unwrap_or_else(|| theirs.clone());
        merged.ends.merge(theirs.ends);
        merged.label.merge(theirs.label);
        merged.is_removed |= theirs.is_removed;
        merged.label.value.take_if(|_| merged.is_removed);
        if mine.as_ref() == Some(&merged) {
            return Ok(());
        }
        let TunnelRecord { id, born, ends, label, is_removed } = merged;
        let [one, other] = [self.room_at(&ends.value.0[0])?, self.room_at(&ends.value.0[1])?];
        writer.db.run(
            "INSERT INTO tunnels VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET one = ?2, other = ?3, label = ?4, removed = ?5",
            params![id, one, other, label.value, is_removed, born.clock, born.origin],
        )?;
        journal::set_versions(
            writer,
            id.0,
            born,
            &[(Field::Room, ends.version), (Field::Label, label.version)],
        )?;
        self.echo(Change::Tunnel, id.0)
    }
}
