//! Drawing the consequences of what other machines did. Each is a change of this palace's own, and
//! travels in turn, so that machines that knew different things at the time still end up agreeing.

use std::collections::HashMap;
use std::hash::Hash;

use loci_core::{DrawerId, Key, Result, RoomNo, ThreadId, TunnelId, Version};
use rusqlite::params;

use super::drawer_records::drawer_record;
use super::room_records::spot;
use super::thread_records::thread_record;
use crate::db::{Change, Field, Writer};
use crate::sql::Queries;
use crate::{drawers, journal, rooms, tunnels};

/// Where the links from `start` end. If they run in a ring, `cut` takes one of its links away and
/// says whose.
pub(super) fn end_of<T: Copy + Eq + Hash>(
    start: T,
    links: &mut HashMap<T, Option<T>>,
    mut cut: impl FnMut(&[T]) -> Result<T>,
) -> Result<T> {
    let mut trail = vec![start];
    while let Some(next) = links.get(&trail[trail.len() - 1]).copied().flatten() {
        match trail.iter().position(|seen| *seen == next) {
            Some(ring) => {
                links.insert(cut(&trail[ring..])?, None);
                trail.truncate(1);
            }
            None => trail.push(next),
        }
    }
    Ok(trail[trail.len() - 1])
}

/// Follows up on the batches that were merged after this entry of the journal. Returns whether
/// they brought tombstones, which the caller must then apply.
pub fn settle(writer: &Writer, after: u64) -> Result<bool> {
    follow_threads(writer, after)?;
    follow_redirects(writer)?;
    drop_twin_tunnels(writer)?;
    let sql = "SELECT 1 FROM journal_entries WHERE seq > ? AND kind = 'forgotten'";
    Ok(writer.db.value::<u8>(sql, [after])?.is_some())
}

/// A thread that was moved on one machine takes along what was said in it on another.
fn follow_threads(writer: &Writer, after: u64) -> Result<()> {
    let strays: Vec<(DrawerId, ThreadId, RoomNo)> = writer.db.rows(
        "SELECT d.id, t.id, t.room FROM threads t JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer
         WHERE t.no IN (SELECT x.no FROM journal_entries j CROSS JOIN threads x ON x.id = j.key WHERE seq > ?1
                        UNION SELECT x.thread FROM journal_entries j CROSS JOIN drawers x ON x.id = j.key WHERE seq > ?1)
           AND d.thread = t.no AND NOT d.room_chosen AND d.room <> t.room",
        [after],
        |row| row.try_into(),
    )?;
    for (id, thread, room) in strays {
        let drawer = drawers::lookup(writer, id.0)?
            .map(|known| drawer_record(writer, known.no))
            .transpose()?;
        if let Some((drawer, thread)) = drawer.flatten().zip(thread_record(writer, thread)?)
            && thread.place.version > drawer.place.version
        {
            writer.db.run("UPDATE drawers SET room = ? WHERE id = ?", params![room, id])?;
            journal::set_versions(
                writer,
                id.0,
                drawer.born,
                &[(Field::Room, thread.place.version)],
            )?;
            writer.record(Change::Card, id.0)?;
        }
    }
    Ok(())
}

/// Leaves every merged room empty, and leading straight to one that is not merged.
fn follow_redirects(writer: &Writer) -> Result<()> {
    let sql = "SELECT no, merged_into FROM rooms WHERE merged_into NOT NULL ORDER BY no";
    let rooms: Vec<(RoomNo, Option<RoomNo>)> = writer.db.rows(sql, [], |row| row.try_into())?;
    let mut links = rooms.iter().copied().collect();
    for (room, _) in rooms {
        let end = end_of(room, &mut links, |ring| cut_oldest_redirect(writer, ring))?;
        if end != room {
            let sql = "UPDATE rooms SET merged_into = ?2 WHERE no = ?1 AND merged_into <> ?2";
            writer.db.run(sql, [room, end])?;
            rooms::vacate(writer, room, end)?;
        }
    }
    Ok(())
}

fn cut_oldest_redirect(writer: &Writer, ring: &[RoomNo]) -> Result<RoomNo> {
    let mut links = Vec::new();
    for &room in ring {
        let id = spot(writer, room)?.key().unwrap_or_default();
        links.push((
            journal::versions(writer, id, Version::default())?.version(Field::MergedInto),
            id,
            room,
        ));
    }
    let (_, id, room) =
        links.into_iter().min().unwrap_or((Version::default(), Key::default(), ring[0]));
    writer.db.run("UPDATE rooms SET merged_into = NULL WHERE no = ?", [room])?;
    writer.nudge(Change::Room, id, Field::MergedInto, 0)?;
    Ok(room)
}

/// Of two tunnels that were dug between the same rooms, the later stays.
fn drop_twin_tunnels(writer: &Writer) -> Result<()> {
    let twins: Vec<TunnelId> = writer.db.rows(
        "WITH ends AS (SELECT r.no, w.home || '/' || r.label AS name FROM rooms r JOIN wings w ON w.no = r.wing)
         SELECT id FROM (
             SELECT t.id, row_number() OVER (PARTITION BY min(a.name, b.name), max(a.name, b.name) ORDER BY clock DESC, origin) AS nth
             FROM tunnels t JOIN ends a ON a.no = t.one JOIN ends b ON b.no = t.other WHERE NOT removed)
         WHERE nth > 1",
        [],
        |row| row.get(0),
    )?;
    twins.into_iter().try_for_each(|tunnel| tunnels::mark_removed(writer, tunnel))
}
