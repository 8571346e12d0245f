//! Rooms. A merged room stays as a row that leads to the other, so that its old name still finds it.

use loci_core::{
    DrawerId, DrawerNo, Error, Hint, Key, Message, Result, RoomNo, ThreadId, WingNo, gist, id,
    label, message, no_such,
};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::{Queries, json_list};
use crate::{tombstones, wings};

pub fn of_drawer(store: &Store, drawer: DrawerNo) -> Result<RoomNo> {
    Ok(store.db.query_row("SELECT room FROM drawers WHERE no = ?", [drawer], |row| row.get(0))?)
}

pub fn of_drawers(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<RoomNo>> {
    let sql = "SELECT DISTINCT room FROM drawers WHERE no IN (SELECT value FROM json_each(?))";
    Ok(store.db.rows(sql, [json_list(drawers.iter().map(|no| no.0))], |row| row.get(0))?)
}

/// Empties a room into another, and leaves no redirect.
pub fn evacuate(writer: &Writer, room: RoomNo, into: RoomNo) -> Result<()> {
    let moved: Vec<DrawerId> = writer.db.rows(
        "UPDATE drawers SET room = ?2 WHERE room = ?1 RETURNING id",
        [room, into],
        |row| row.get(0),
    )?;
    writer.nudge_all(
        Change::Thread,
        "UPDATE threads SET room = ?2 WHERE room = ?1",
        [room, into],
    )?;
    moved
        .into_iter()
        .try_for_each(|drawer| writer.record_field(Change::Card, drawer.0, Field::Room, true))
}

/// Deletes those of these rooms that are empty, with their tunnels and earlier names, and every
/// other empty one that nothing leads to. A thread leaves such rooms behind as its topic changes.
pub fn clear_away(writer: &Writer, rooms: &[RoomNo]) -> Result<()> {
    let empty: Vec<(RoomNo, Key)> = writer.db.rows(
        "WITH empty AS (
             SELECT no FROM rooms r WHERE NOT EXISTS (SELECT 1 FROM drawers WHERE room = r.no) AND NOT EXISTS (SELECT 1 FROM threads WHERE room = r.no)
               AND (no IN (SELECT value FROM json_each(?1)) OR ((merged_into IS NULL OR id IN (SELECT key FROM stamps WHERE key = r.id AND field = 'merged_into' AND NOT by_person))
                    AND no NOT IN (SELECT one FROM tunnels UNION SELECT other FROM tunnels UNION SELECT merged_into FROM rooms WHERE merged_into NOT NULL))))
         SELECT no, id FROM rooms WHERE no IN empty OR merged_into IN empty ORDER BY merged_into IS NULL",
        [json_list(rooms.iter().map(|room| room.0))],
        |row| row.try_into(),
    )?;
    for (room, id) in empty {
        let tunnels: Vec<Key> = writer.db.rows(
            "DELETE FROM tunnels WHERE ?1 IN (one, other) RETURNING id",
            [room],
            |row| row.get(0),
        )?;
        tunnels
            .into_iter()
            .try_for_each(|tunnel| tombstones::bury(writer, Change::Tunnel, tunnel))?;
        writer.db.run("DELETE FROM rooms WHERE no = ?", params![room])?;
        tombstones::bury(writer, Change::Room, id)?;
    }
    Ok(())
}

pub(crate) fn missing(store: &Store, wing: Option<WingNo>, name: &str) -> Result<Message> {
    let known = store.db.rows(
        "SELECT r.name FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.merged_into IS NULL AND w.home = coalesce(?, w.home)",
        [wing],
        |row| row.get(0),
    )?;
    let noun = wing
        .map(|wing| wings::name(store, wing))
        .transpose()?
        .map_or("room".to_owned(), |wing| format!("room in {wing}"));
    Ok(message!("", no_such(&noun, name, &known), " ", Hint::ListPlaces, " lists them."))
}

/// The room that goes by this name in a wing, or did before it was merged or renamed.
pub fn named(store: &Store, wing: WingNo, name: &str) -> Result<Option<RoomNo>> {
    Ok(store.db.value(
        "SELECT coalesce(r.merged_into, r.no) FROM rooms r JOIN wings w ON w.no = r.wing
         WHERE r.label = ? AND w.home = ? ORDER BY r.merged_into IS NOT NULL, r.no",
        params![label(name), wing],
    )?)
}

/// The room that `WING/ROOM` names. Either name may hold a slash itself.
pub fn find(store: &Store, path: &str) -> Result<RoomNo> {
    let mut fault = None;
    for (at, _) in path.match_indices('/') {
        let (wing_name, room_name) = (&path[..at], &path[at + 1..]);
        match wings::named(store, wing_name)? {
            Some(wing) => match named(store, wing, room_name)? {
                Some(room) => return Ok(room),
                None => fault = Some(missing(store, Some(wing), room_name)?),
            },
            None if fault.is_none() => fault = Some(wings::missing(store, wing_name)?),
            None => {}
        }
    }
    Err(fault.map_or_else(
        || Error::invalid(format!("{path:?} names no room; give it as WING/ROOM")),
        Error::not_found,
    ))
}

pub fn is_occupied(store: &Store, room: RoomNo) -> Result<bool> {
    Ok(store.db.value::<u8>("SELECT 1 FROM drawers WHERE room = ?", [room])?.is_some())
}

pub fn name(store: &Store, room: RoomNo) -> Result<String> {
    Ok(store.db.query_row("SELECT name FROM rooms WHERE no = ?", [room], |row| row.get(0))?)
}

/// The name of a room with this gist, in any wing, that holds more than `thread`'s own work.
pub fn with_gist(
    store: &Store,
    gist: &str,
    wing: WingNo,
    thread: ThreadId,
) -> Result<Option<String>> {
    Ok(store.db.value(
        "SELECT r.name FROM rooms r JOIN wings w ON w.no = r.wing
         WHERE r.gist = ?1 AND EXISTS (
             SELECT 1 FROM drawers d LEFT JOIN threads t ON t.no = d.thread
             WHERE d.room = r.no AND t.id IS NOT ?3 AND t.parent IS NOT ?3)
         ORDER BY w.home <> ?2, r.no",
        params![gist, wing, thread],
    )?)
}

/// The room of this name in a wing, made if need be.
pub fn find_or_create(writer: &Writer, wing: WingNo, name: &str) -> Result<RoomNo> {
    named(writer, wing, name)?.map_or_else(|| create(writer, wing, name), Ok)
}

/// Makes `name` a room of its own in a wing, spelled so, even if it led to another before.
pub fn claim(writer: &Writer, wing: WingNo, name: &str) -> Result<RoomNo> {
    let claimed: Vec<(RoomNo, Key)> = writer.db.rows(
        "UPDATE rooms SET name = ?1, merged_into = NULL
         WHERE label = ?2 AND wing IN (SELECT no FROM wings WHERE home = ?3) RETURNING no, id",
        params![name, label(name), wing],
        |row| row.try_into(),
    )?;
    for (_, id) in &claimed {
        writer.record_field(Change::Room, *id, Field::Name, true)?;
        writer.record_field(Change::Room, *id, Field::MergedInto, true)?;
    }
    claimed.iter().map(|(room, _)| *room).min().map_or_else(|| create(writer, wing, name), Ok)
}

/// Empties a room, and its namesakes in merged wings, into another.
pub fn merge(writer: &Writer, from: RoomNo, into: RoomNo) -> Result<()> {
    let namesakes: Vec<(RoomNo, Key)> = writer.db.rows(
        "SELECT r.no, r.id FROM rooms own JOIN rooms r ON r.label = own.label JOIN wings w ON w.no = r.wing
         WHERE own.no = ?1 AND r.no <> ?2 AND w.home = (SELECT home FROM wings WHERE no = own.wing)",
        [from, into],
        |row| row.try_into(),
    )?;
    for (room, id) in namesakes {
        let sql = "UPDATE rooms SET merged_into = ?2 WHERE no = ?1 OR merged_into = ?1";
        writer.db.run(sql, [room, into])?;
        writer.record_field(Change::Room, id, Field::MergedInto, true)?;
        vacate(writer, room, into)?;
    }
    // Or the rules would take them back to a room of the old name in the old wing.
    writer.nudge_all(
        Change::Thread,
        "UPDATE threads SET room_chosen = 1, wing_chosen = wing_chosen OR ?2 WHERE room = ?1 AND (NOT room_chosen OR ?2 > wing_chosen)",
        params![into, wings::of_room(writer, from)? != wings::of_room(writer, into)?],
    )
}

/// Has the name of a room that a rule has emptied lead to where its conversations went.
pub fn redirect(writer: &Writer, from: RoomNo, into: RoomNo) -> Result<()> {
    let sql = "UPDATE rooms SET merged_into = ?2 WHERE no = ?1 OR merged_into = ?1 RETURNING id";
    let ids: Vec<Key> = writer.db.rows(sql, [from, into], |row| row.get(0))?;
    ids.into_iter()
        .try_for_each(|id| writer.record_field(Change::Room, id, Field::MergedInto, false))
}

/// Moves all that is in a merged room to where it leads.
pub(crate) fn vacate(writer: &Writer, room: RoomNo, into: RoomNo) -> Result<()> {
    for (change, sql) in [
        (Change::Card, "UPDATE drawers SET room = ?2 WHERE room = ?1"),
        (Change::Thread, "UPDATE threads SET room = ?2 WHERE room = ?1"),
        (Change::Tunnel, "UPDATE tunnels SET one = ?2 WHERE one = ?1"),
        (Change::Tunnel, "UPDATE tunnels SET other = ?2 WHERE other = ?1"),
    ] {
        writer.nudge_all(change, sql, [room, into])?;
    }
    Ok(())
}

fn create(writer: &Writer, wing: WingNo, name: &str) -> Result<RoomNo> {
    let id = id::random();
    let stamp = writer.record(Change::Room, id)?;
    let sql = "INSERT INTO rooms (id, wing, name, label, gist, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)";
    writer.db.run(
        sql,
        params![id, wing, name, label(name), gist(name).join(" "), stamp.clock, stamp.origin],
    )?;
    Ok(RoomNo(writer.db.last_insert_rowid().cast_unsigned()))
}

/// The rooms of a wing that a person has named, or has put a note or a thread in.
pub fn kept_by_a_person(store: &Store, wing: WingNo) -> Result<Vec<RoomNo>> {
    let sql = "SELECT DISTINCT r.no FROM drawers d INDEXED BY drawers_by_voice JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
               WHERE voice = 'note' AND w.home = ?1 AND r.label <> 'general'
               UNION SELECT r.no FROM wings w JOIN rooms r ON r.wing = w.no JOIN threads t ON t.room = r.no
               WHERE w.home = ?1 AND room_chosen AND r.label <> 'general'";
    Ok(store.db.rows(sql, [wing], |row| row.get(0))?)
}
