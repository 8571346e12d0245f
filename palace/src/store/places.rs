//! Wings and rooms.

use rusqlite::params;

use super::journal::{Change, Field};
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::filing::{gist, label};
use crate::id::{self, Key, RoomNo, ThreadId, WingNo};
use crate::vocabulary::words;

/// Something that a wing is known by. Two wings that share one are the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Locator {
    /// From `.loci.toml`.
    Id(String),
    /// Normalised, and without credentials.
    Remote(String),
    /// The label of a name that the user gave.
    Name(String),
    /// A folder on this machine.
    Path(String, Footing),
}

words! {
    /// What is known about a folder, from least to most.
    pub(crate) enum Footing {
        /// Nothing.
        Loose = "loose",
        /// It lies in a repository, whose root may be further up.
        Inside = "inside",
        /// It was seen to be the root of a project.
        Root = "root",
    }
}

impl Store {
    /// The wing that goes by this name, or did before it was merged.
    pub(crate) fn wing_named(&self, name: &str) -> Result<Option<WingNo>> {
        Ok(self.db.value(
            "SELECT home FROM wings WHERE label = ? ORDER BY home <> no, no",
            [label(name)],
        )?)
    }

    /// Whether a wing is known by nothing but a name.
    pub(crate) fn has_only_a_name(&self, wing: WingNo) -> Result<bool> {
        let sql = "SELECT 1 FROM wings w JOIN locators l ON l.wing = w.no WHERE w.home = ? AND l.kind <> 'name'";
        Ok(self.db.value::<u8>(sql, [wing])?.is_none())
    }

    pub(crate) fn wing_of(&self, room: RoomNo) -> Result<WingNo> {
        let mut statement = self.db.prepare_cached(
            "SELECT home FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.no = ?",
        )?;
        Ok(statement.query_row([room], |row| row.get(0))?)
    }

    pub(crate) fn room_name(&self, room: RoomNo) -> Result<String> {
        Ok(self.db.query_row("SELECT name FROM rooms WHERE no = ?", [room], |row| row.get(0))?)
    }

    /// The name of a room with this gist, in any wing, that holds more than `thread`'s own work.
    pub(crate) fn room_with_gist(
        &self,
        gist: &str,
        wing: WingNo,
        thread: ThreadId,
    ) -> Result<Option<String>> {
        Ok(self.db.value(
            "SELECT r.name FROM rooms r JOIN wings w ON w.no = r.wing
             WHERE r.gist = ?1 AND EXISTS (
                 SELECT 1 FROM drawers d LEFT JOIN threads t ON t.no = d.thread
                 WHERE d.room = r.no AND t.id IS NOT ?3 AND t.parent IS NOT ?3)
             ORDER BY w.home <> ?2, r.no",
            params![gist, wing, thread],
        )?)
    }
}

impl Writer<'_> {
    fn columns<'a>(
        &'a self,
        locator: &'a Locator,
    ) -> (&'static str, &'a [u8], &'a str, Option<Footing>) {
        match locator {
            Locator::Id(id) => ("id", &[], id, None),
            Locator::Remote(remote) => ("remote", &[], remote, None),
            Locator::Name(name) => ("name", &[], name, None),
            Locator::Path(path, footing) => ("path", &self.machine, path, Some(*footing)),
        }
    }

    /// The wing that a locator leads to and, for a path, the most that is known about it.
    pub(crate) fn wing_at(&self, locator: &Locator) -> Result<Option<(WingNo, Option<Footing>)>> {
        let (kind, machine, value, _) = self.columns(locator);
        Ok(self.db.row(
            "SELECT home, footing FROM locators l JOIN wings w ON w.no = l.wing WHERE kind = ? AND machine = ? AND value = ?",
            params![kind, machine, value],
            |row| row.try_into(),
        )?)
    }

    /// The wings of folders under `path` that were in some repository, but not seen as its root.
    pub(crate) fn wings_inside(&self, path: &str) -> Result<Vec<WingNo>> {
        Ok(self.db.rows(
            "SELECT DISTINCT home FROM locators l JOIN wings w ON w.no = l.wing
             WHERE kind = 'path' AND machine = ?1 AND value > ?2 || '/' AND value < ?2 || '0' AND footing = ?3",
            params![self.machine, path, Footing::Inside],
            |row| row.get(0),
        )?)
    }

    pub(crate) fn create_wing(&self, name: &str) -> Result<WingNo> {
        let id = id::random();
        let stamp = self.record(Change::Wing, id)?;
        let sql = "INSERT INTO wings (id, name, label, clock, origin) VALUES (?, ?, ?, ?, ?)";
        self.db.run(sql, params![id, name, label(name), stamp.clock, stamp.origin])?;
        let wing = WingNo(self.db.last_insert_rowid().cast_unsigned());
        self.db.run("UPDATE wings SET home = no WHERE no = ?", [wing])?;
        Ok(wing)
    }

    pub(crate) fn add_locator(&self, wing: WingNo, locator: &Locator) -> Result<()> {
        let (kind, machine, value, footing) = self.columns(locator);
        if self.wing_at(locator)?.is_none_or(|(_, known)| known < footing) {
            let sql = "INSERT INTO locators VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET footing = ?5";
            self.db.run(sql, params![kind, machine, value, wing, footing])?;
            self.record(Change::Wing, self.wing_id(wing)?)?;
        }
        Ok(())
    }

    /// Nothing moves, so clearing the redirect undoes the merge.
    pub(crate) fn merge_wing(&self, from: WingNo, into: WingNo) -> Result<()> {
        self.db.run("UPDATE wings SET merged_into = ?2 WHERE no = ?1", [from, into])?;
        self.db.run("UPDATE wings SET home = ?2 WHERE home = ?1", [from, into])?;
        self.record_field(Change::Wing, self.wing_id(from)?, Field::MergedInto, false)
    }

    fn wing_id(&self, wing: WingNo) -> Result<Key> {
        Ok(self.db.query_row("SELECT id FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
    }

    /// The room of this name in a wing, made if need be.
    pub(crate) fn room(&self, wing: WingNo, name: &str) -> Result<RoomNo> {
        let label = label(name);
        let sql = "SELECT r.no FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.label = ? AND w.home = ? ORDER BY r.no";
        if let Some(room) = self.db.value(sql, params![label, wing])? {
            return Ok(room);
        }
        let id = id::random();
        let stamp = self.record(Change::Room, id)?;
        let sql = "INSERT INTO rooms (id, wing, name, label, gist, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.db.run(
            sql,
            params![id, wing, name, label, gist(name).join(" "), stamp.clock, stamp.origin],
        )?;
        Ok(RoomNo(self.db.last_insert_rowid().cast_unsigned()))
    }
}
