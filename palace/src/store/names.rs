//! Taking forgotten words out of titles, branches, rooms' names and labels.

use rusqlite::params;
use rusqlite::types::FromSql;

use super::journal::{Change, Field};
use super::select::json_list;
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{self, DrawerId, DrawerNo, Key, RoomNo, ThreadNo, TunnelId};
use crate::privacy::mask;

/// Marks the title that waits for a drawer as forgotten.
pub(super) fn key_of_title(drawer: DrawerId) -> Key {
    id::derive("title", &[&drawer.0])
}

/// The things whose names pass a test.
#[derive(Debug, Default)]
pub(crate) struct Named {
    pub(crate) threads: Vec<ThreadNo>,
    pub(crate) rooms: Vec<RoomNo>,
    tunnels: Vec<TunnelId>,
    waiting_titles: Vec<DrawerId>,
    /// Each of those, for a person.
    pub(crate) descriptions: Vec<String>,
    /// Wings, diaries, tools, files and folders, whose names come from no text and stay.
    pub(crate) others: Vec<String>,
}

impl Store {
    pub(crate) fn named(&self, test: &dyn Fn(&str) -> bool) -> Result<Named> {
        let mut named = Named::default();
        let said = &mut named.descriptions;
        named.threads = self.those(
            "SELECT no, concat_ws(' / ', title, branch, topic_branch, topic) FROM threads",
            test,
            ("thread's name", said),
        )?;
        named.rooms = self.those(
            "SELECT no, name FROM rooms WHERE label <> 'general'",
            test,
            ("room", said),
        )?;
        named.tunnels = self.those(
            "SELECT id, label FROM tunnels WHERE label NOT NULL",
            test,
            ("tunnel's label", said),
        )?;
        named.waiting_titles =
            self.those("SELECT drawer, title FROM waiting_titles", test, ("title", said))?;
        let others = "SELECT name FROM wings UNION SELECT path FROM sources UNION SELECT value FROM locators
                      UNION SELECT folder FROM threads WHERE folder NOT NULL UNION SELECT tool FROM drawers WHERE tool NOT NULL
                      UNION SELECT author FROM drawers WHERE voice = 'diary' AND author NOT NULL";
        named.others = self.db.rows(others, [], |row| row.get(0))?;
        named.others.retain(|name| test(name));
        Ok(named)
    }

    /// The first column of the rows whose second passes the test, each of which is also described.
    fn those<T: FromSql>(
        &self,
        sql: &str,
        test: &dyn Fn(&str) -> bool,
        (noun, descriptions): (&str, &mut Vec<String>),
    ) -> Result<Vec<T>> {
        let mut rows: Vec<(T, String)> = self.db.rows(sql, [], |row| row.try_into())?;
        rows.retain(|(_, name)| test(name));
        descriptions.extend(rows.iter().map(|(_, name)| format!("{noun} \"{}\"", mask(name))));
        Ok(rows.into_iter().map(|(thing, _)| thing).collect())
    }

    /// The titles whose threads have not come yet. Nothing tells which source gave one, or what it sums up.
    pub(crate) fn waiting(&self) -> Result<Named> {
        let waiting_titles =
            self.db.rows("SELECT drawer FROM waiting_titles", [], |row| row.get(0))?;
        Ok(Named { waiting_titles, ..Named::default() })
    }

    pub(crate) fn rooms_of(&self, drawers: &[DrawerNo]) -> Result<Vec<RoomNo>> {
        let sql = "SELECT DISTINCT room FROM drawers WHERE no IN (SELECT value FROM json_each(?))";
        Ok(self.db.rows(sql, [json_list(drawers.iter().map(|no| no.0))], |row| row.get(0))?)
    }
}

impl Writer<'_> {
    pub(crate) fn drop_labels(&self, named: &Named) -> Result<()> {
        for tunnel in &named.tunnels {
            self.db.run("UPDATE tunnels SET label = NULL WHERE id = ?", [tunnel])?;
            self.record_field(Change::Tunnel, tunnel.0, Field::Label, true)?;
        }
        for drawer in &named.waiting_titles {
            self.take_title_for(*drawer)?;
            self.bury(Change::Thread, key_of_title(*drawer))?;
        }
        Ok(())
    }

    /// Empties a room into another, and leaves no redirect.
    pub(crate) fn evacuate(&self, room: RoomNo, into: RoomNo) -> Result<()> {
        let moved: Vec<DrawerId> = self.db.rows(
            "UPDATE drawers SET room = ?2 WHERE room = ?1 RETURNING id",
            [room, into],
            |row| row.get(0),
        )?;
        self.nudge_all(
            Change::Thread,
            "UPDATE threads SET room = ?2 WHERE room = ?1",
            [room, into],
        )?;
        moved
            .into_iter()
            .try_for_each(|drawer| self.record_field(Change::Card, drawer.0, Field::Room, true))
    }

    /// Takes a thread that holds nothing out of its room.
    pub(crate) fn unplace(&self, thread: ThreadNo) -> Result<()> {
        Ok(self.db.run("UPDATE threads SET room = NULL WHERE no = ?", [thread]).map(drop)?)
    }

    /// Deletes those of these rooms that are empty, with their tunnels and earlier names, and every
    /// other empty one that nothing leads to. A thread leaves such rooms behind as its topic changes.
    pub(crate) fn clear_away(&self, rooms: &[RoomNo]) -> Result<()> {
        let empty: Vec<(RoomNo, Key)> = self.db.rows(
            "WITH empty AS (
                 SELECT no FROM rooms r WHERE NOT EXISTS (SELECT 1 FROM drawers WHERE room = r.no) AND NOT EXISTS (SELECT 1 FROM threads WHERE room = r.no)
                   AND (no IN (SELECT value FROM json_each(?1)) OR (merged_into IS NULL
                        AND no NOT IN (SELECT one FROM tunnels UNION SELECT other FROM tunnels UNION SELECT merged_into FROM rooms WHERE merged_into NOT NULL))))
             SELECT no, id FROM rooms WHERE no IN empty OR merged_into IN empty ORDER BY merged_into IS NULL",
            [json_list(rooms.iter().map(|room| room.0))],
            |row| row.try_into(),
        )?;
        for (room, id) in empty {
            let tunnels: Vec<Key> = self.db.rows(
                "DELETE FROM tunnels WHERE ?1 IN (one, other) RETURNING id",
                [room],
                |row| row.get(0),
            )?;
            tunnels.into_iter().try_for_each(|tunnel| self.bury(Change::Tunnel, tunnel))?;
            self.db.run("DELETE FROM rooms WHERE no = ?", params![room])?;
            self.bury(Change::Room, id)?;
        }
        Ok(())
    }
}
