//! Drawing the consequences of what other machines did. Each is a change of this palace's own, and
//! travels in turn, so that machines that knew different things at the time still end up agreeing.

use std::collections::HashMap;
use std::hash::Hash;

use loci_graph::EvidenceId;
use rusqlite::params;

use crate::error::Result;
use crate::filing::{self, Doomed};
use crate::id::{DrawerId, Key, RoomNo, ThreadId, TunnelId};
use crate::store::journal::{Change, Field};
use crate::store::{Queries, Writer};
use crate::sync::Version;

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

impl Writer<'_> {
    /// Follows up on the batches that were merged after this entry of the journal. Returns how many
    /// drawers their tombstones took.
    pub(crate) fn settle(&self, after: u64) -> Result<u64> {
        self.follow_threads(after)?;
        self.follow_redirects()?;
        self.drop_twin_tunnels()?;
        let sql = "SELECT 1 FROM journal WHERE seq > ? AND kind = 'forgotten'";
        if self.db.value::<u8>(sql, [after])?.is_some() { self.obey() } else { Ok(0) }
    }

    /// A thread that was moved on one machine takes along what was said in it on another.
    fn follow_threads(&self, after: u64) -> Result<()> {
        let strays: Vec<(DrawerId, ThreadId, RoomNo)> = self.db.rows(
            "SELECT d.id, t.id, t.room FROM threads t JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer
             WHERE t.no IN (SELECT x.no FROM journal j CROSS JOIN threads x ON x.id = j.key WHERE seq > ?1
                            UNION SELECT x.thread FROM journal j CROSS JOIN drawers x ON x.id = j.key WHERE seq > ?1)
               AND d.thread = t.no AND NOT d.room_chosen AND d.room <> t.room",
            [after],
            |row| row.try_into(),
        )?;
        for (id, thread, room) in strays {
            let drawer = self.known(id.0)?.map(|known| self.drawer_record(known.no)).transpose()?;
            if let Some((drawer, thread)) = drawer.flatten().zip(self.thread_record(thread)?)
                && thread.place.version > drawer.place.version
            {
                self.db.run("UPDATE drawers SET room = ? WHERE id = ?", params![room, id])?;
                self.set_versions(id.0, drawer.born, &[(Field::Room, thread.place.version)])?;
                self.record(Change::Card, id.0)?;
            }
        }
        Ok(())
    }

    /// Leaves every merged room empty, and leading straight to one that is not merged.
    fn follow_redirects(&self) -> Result<()> {
        let sql = "SELECT no, merged_into FROM rooms WHERE merged_into NOT NULL ORDER BY no";
        let rooms: Vec<(RoomNo, Option<RoomNo>)> = self.db.rows(sql, [], |row| row.try_into())?;
        let mut links = rooms.iter().copied().collect();
        for (room, _) in rooms {
            let end = end_of(room, &mut links, |ring| self.cut_oldest_redirect(ring))?;
            if end != room {
                let sql = "UPDATE rooms SET merged_into = ?2 WHERE no = ?1 AND merged_into <> ?2";
                self.db.run(sql, [room, end])?;
                self.vacate(room, end)?;
            }
        }
        Ok(())
    }

    fn cut_oldest_redirect(&self, ring: &[RoomNo]) -> Result<RoomNo> {
        let mut links = Vec::new();
        for &room in ring {
            let id = self.spot(room)?.key().unwrap_or_default();
            links.push((
                self.versions(id, Version::default())?.version(Field::MergedInto),
                id,
                room,
            ));
        }
        let (_, id, room) =
            links.into_iter().min().unwrap_or((Version::default(), Key::default(), ring[0]));
        self.db.run("UPDATE rooms SET merged_into = NULL WHERE no = ?", [room])?;
        self.nudge(Change::Room, id, Field::MergedInto, 0)?;
        Ok(room)
    }

    /// Of two tunnels that were dug between the same rooms, the later stays.
    fn drop_twin_tunnels(&self) -> Result<()> {
        let twins: Vec<TunnelId> = self.db.rows(
            "WITH ends AS (SELECT r.no, w.home || '/' || r.label AS name FROM rooms r JOIN wings w ON w.no = r.wing)
             SELECT id FROM (
                 SELECT t.id, row_number() OVER (PARTITION BY min(a.name, b.name), max(a.name, b.name) ORDER BY clock DESC, origin) AS nth
                 FROM tunnels t JOIN ends a ON a.no = t.one JOIN ends b ON b.no = t.other WHERE NOT removed)
             WHERE nth > 1",
            [],
            |row| row.get(0),
        )?;
        twins.into_iter().try_for_each(|tunnel| self.remove_tunnel(tunnel))
    }

    /// Forgets whatever has a tombstone and is still here.
    pub(in crate::store) fn obey(&self) -> Result<u64> {
        let (drawers, cited) = self.overtaken()?;
        let mut doomed = Doomed { drawers, is_echo: true, ..Doomed::default() };
        doomed.facts.keeps_aliases = true;
        doomed.facts.drawers.extend(cited.iter().map(|id| EvidenceId(id.0)));
        doomed.facts.statements = self.db.rows(
            "SELECT id FROM (SELECT id FROM assertions UNION ALL SELECT id FROM closures
                             UNION ALL SELECT id FROM entity_aliases UNION ALL SELECT id FROM cardinalities)
             JOIN tombstones ON key = id",
            [],
            |row| row.get(0),
        )?;
        let tunnels =
            self.db.run("DELETE FROM tunnels WHERE id IN (SELECT key FROM tombstones)", [])?;
        if tunnels + doomed.drawers.len() + cited.len() + doomed.facts.statements.len() > 0 {
            // Only the machine that made a fact is sure to know all of its evidence.
            let mut own = Vec::new();
            for erased in self.graph(None).erased_by(&doomed.erasure(self)?)? {
                let sql =
                    "SELECT id FROM assertions a, palace p WHERE id = ?1 AND a.origin = p.origin
                           AND NOT EXISTS (SELECT 1 FROM tombstones WHERE key = ?1)";
                own.extend(self.db.value::<Key>(sql, [erased.id])?);
            }
            filing::forget(self, &doomed)?;
            own.into_iter().try_for_each(|fact| self.bury(Change::Fact, fact))?;
        }
        let sql = "SELECT no FROM rooms JOIN tombstones ON key = id";
        let rooms = self.db.rows(sql, [], |row| row.get(0))?;
        if !rooms.is_empty() {
            self.clear_away(&rooms)?;
        }
        Ok(doomed.drawers.len() as u64)
    }
}
