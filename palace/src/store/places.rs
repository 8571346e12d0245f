//! Wings and rooms.

use rusqlite::{Params, params};

use super::journal::{Change, Field};
use super::{Queries, Store, Writer};
use crate::error::{Error, Result};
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

impl Locator {
    /// Its kind, value and footing.
    fn columns(&self) -> (&'static str, &str, Option<Footing>) {
        match self {
            Self::Id(id) => ("id", id, None),
            Self::Remote(remote) => ("remote", remote, None),
            Self::Name(name) => ("name", name, None),
            Self::Path(path, footing) => ("path", path, Some(*footing)),
        }
    }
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
    /// The wing that goes by this name, or did before it was merged or renamed.
    pub(crate) fn wing_named(&self, name: &str) -> Result<Option<WingNo>> {
        let sql = "SELECT home FROM wings WHERE label = ? ORDER BY home <> no, no";
        match self.db.value(sql, [label(name)])? {
            None => Ok(self.wing_at(&Locator::Name(label(name)))?.map(|(wing, _)| wing)),
            found => Ok(found),
        }
    }

    /// Like [`Store::wing_named`], for a wing that must be there.
    pub(crate) fn find_wing(&self, name: &str) -> Result<WingNo> {
        self.wing_named(name)?.map_or_else(|| Err(Error::NotFound(self.no_such_wing(name)?)), Ok)
    }

    pub(crate) fn wing_name(&self, wing: WingNo) -> Result<String> {
        Ok(self.db.query_row("SELECT name FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
    }

    /// A wing's id, and then those of the wings that were merged into it.
    pub(crate) fn wing_ids(&self, wing: WingNo) -> Result<Vec<Key>> {
        let sql = "SELECT id FROM wings WHERE home = ? ORDER BY home <> no";
        Ok(self.db.rows(sql, [wing], |row| row.get(0))?)
    }

    /// The wing that a locator leads to and, for a path, the most that is known about it.
    pub(crate) fn wing_at(&self, locator: &Locator) -> Result<Option<(WingNo, Option<Footing>)>> {
        let (kind, value, _) = locator.columns();
        // A forgotten folder still leads to its wing. A forgotten name is free again.
        let pseudonym = self.pseudonym(value)?.filter(|_| kind != "name");
        Ok(self.db.row(
            "SELECT home, footing FROM locators l JOIN wings w ON w.no = l.wing
             WHERE kind = ?1 AND value IN (?2, ?3) AND machine = (SELECT iif(?1 = 'path', machine, x'') FROM palace)",
            params![kind, value, pseudonym],
            |row| row.try_into(),
        )?)
    }

    /// The room that goes by this name in a wing, or did before it was merged or renamed.
    pub(crate) fn room_named(&self, wing: WingNo, name: &str) -> Result<Option<RoomNo>> {
        Ok(self.db.value(
            "SELECT coalesce(r.merged_into, r.no) FROM rooms r JOIN wings w ON w.no = r.wing
             WHERE r.label = ? AND w.home = ? ORDER BY r.merged_into IS NOT NULL, r.no",
            params![label(name), wing],
        )?)
    }

    /// The room that `WING/ROOM` names. Either name may hold a slash itself.
    pub(crate) fn find_room(&self, path: &str) -> Result<RoomNo> {
        let mut fault = None;
        for (at, _) in path.match_indices('/') {
            let (wing_name, room_name) = (&path[..at], &path[at + 1..]);
            match self.wing_named(wing_name)? {
                Some(wing) => match self.room_named(wing, room_name)? {
                    Some(room) => return Ok(room),
                    None => fault = Some(self.no_such_room(Some(wing), room_name)?),
                },
                None if fault.is_none() => fault = Some(self.no_such_wing(wing_name)?),
                None => {}
            }
        }
        Err(fault.map_or_else(
            || Error::Invalid(format!("{path:?} names no room; give it as WING/ROOM")),
            Error::NotFound,
        ))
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

    pub(crate) fn is_occupied(&self, room: RoomNo) -> Result<bool> {
        Ok(self.db.value::<u8>("SELECT 1 FROM drawers WHERE room = ?", [room])?.is_some())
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
    /// The wings of folders under `path` that were in some repository, but not seen as its root.
    pub(crate) fn wings_inside(&self, path: &str) -> Result<Vec<WingNo>> {
        Ok(self.db.rows(
            "SELECT DISTINCT home FROM locators l JOIN wings w ON w.no = l.wing
             WHERE kind = 'path' AND machine = (SELECT machine FROM palace)
               AND value > ?1 || '/' AND value < ?1 || '0' AND footing = ?2",
            params![path, Footing::Inside],
            |row| row.get(0),
        )?)
    }

    pub(crate) fn create_wing(&self, name: &str) -> Result<WingNo> {
        self.vouch_for(name)?;
        let id = id::random();
        let stamp = self.record(Change::Wing, id)?;
        let sql = "INSERT INTO wings (id, name, label, clock, origin) VALUES (?, ?, ?, ?, ?)";
        self.db.run(sql, params![id, name, label(name), stamp.clock, stamp.origin])?;
        let wing = WingNo(self.db.last_insert_rowid().cast_unsigned());
        self.db.run("UPDATE wings SET home = no WHERE no = ?", [wing])?;
        Ok(wing)
    }

    pub(crate) fn add_locator(&self, wing: WingNo, locator: &Locator) -> Result<()> {
        let (kind, value, footing) = locator.columns();
        if self.wing_at(locator)?.is_none_or(|(_, known)| known < footing) {
            self.db.run(
                "INSERT INTO locators SELECT ?1, iif(?1 = 'path', machine, x''), ?2, ?3, ?4 FROM palace WHERE true
                 ON CONFLICT DO UPDATE SET footing = ?4",
                params![kind, value, wing, footing],
            )?;
            self.record(Change::Wing, self.wing_id(wing)?)?;
        }
        Ok(())
    }

    /// The old name goes on leading to the wing, for the scripts and settings that use it.
    pub(crate) fn rename_wing(&self, wing: WingNo, name: &str) -> Result<()> {
        self.vouch_for(name)?;
        let sql = "INSERT OR REPLACE INTO locators SELECT 'name', x'', label, no, NULL FROM wings WHERE no = ?";
        self.db.run(sql, [wing])?;
        self.db.run(
            "UPDATE wings SET name = ?, label = ? WHERE no = ?",
            params![name, label(name), wing],
        )?;
        self.record_field(Change::Wing, self.wing_id(wing)?, Field::Name, true)
    }

    /// Nothing moves, so clearing the redirect undoes the merge. No rule joins a wing that a person
    /// has set apart.
    pub(crate) fn merge_wing(&self, from: WingNo, into: WingNo, by_person: bool) -> Result<()> {
        for wing in [from, into] {
            if !by_person && self.is_chosen(self.wing_id(wing)?, Field::MergedInto)? {
                return Ok(());
            }
        }
        self.db.run("UPDATE wings SET merged_into = ?2 WHERE no = ?1", [from, into])?;
        self.db.run("UPDATE wings SET home = ?2 WHERE home = ?1", [from, into])?;
        self.record_field(Change::Wing, self.wing_id(from)?, Field::MergedInto, by_person)
    }

    /// Sets the merged wing of this name apart again, with those that were merged into it.
    pub(crate) fn unmerge_wing(&self, name: &str) -> Result<Option<WingNo>> {
        let sql =
            "SELECT no FROM wings WHERE label = ? AND merged_into IS NOT NULL ORDER BY no DESC";
        let Some(wing) = self.db.value(sql, [label(name)])? else { return Ok(None) };
        self.db.run("UPDATE wings SET merged_into = NULL WHERE no = ?", [wing])?;
        self.db.run(
            "WITH RECURSIVE family (no) AS (SELECT ?1 UNION SELECT w.no FROM wings w JOIN family f ON w.merged_into = f.no)
             UPDATE wings SET home = ?1 WHERE no IN family",
            [wing],
        )?;
        self.record_field(Change::Wing, self.wing_id(wing)?, Field::MergedInto, true)?;
        Ok(Some(wing))
    }

    pub(super) fn wing_id(&self, wing: WingNo) -> Result<Key> {
        Ok(self.db.query_row("SELECT id FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
    }

    /// The room of this name in a wing, made if need be.
    pub(crate) fn room(&self, wing: WingNo, name: &str) -> Result<RoomNo> {
        self.room_named(wing, name)?.map_or_else(|| self.create_room(wing, name), Ok)
    }

    /// Makes `name` a room of its own in a wing, spelled so, even if it led to another before.
    pub(crate) fn claim_room(&self, wing: WingNo, name: &str) -> Result<RoomNo> {
        let claimed: Vec<(RoomNo, Key)> = self.db.rows(
            "UPDATE rooms SET name = ?1, merged_into = NULL
             WHERE label = ?2 AND wing IN (SELECT no FROM wings WHERE home = ?3) RETURNING no, id",
            params![name, label(name), wing],
            |row| row.try_into(),
        )?;
        for (_, id) in &claimed {
            self.record_field(Change::Room, *id, Field::Name, true)?;
            self.record_field(Change::Room, *id, Field::MergedInto, true)?;
        }
        claimed.iter().map(|(room, _)| *room).min().map_or_else(|| self.create_room(wing, name), Ok)
    }

    /// Empties a room, and its namesakes in merged wings, into another.
    pub(crate) fn merge_room(&self, from: RoomNo, into: RoomNo) -> Result<()> {
        let namesakes: Vec<(RoomNo, Key)> = self.db.rows(
            "SELECT r.no, r.id FROM rooms own JOIN rooms r ON r.label = own.label JOIN wings w ON w.no = r.wing
             WHERE own.no = ?1 AND r.no <> ?2 AND w.home = (SELECT home FROM wings WHERE no = own.wing)",
            [from, into],
            |row| row.try_into(),
        )?;
        for (room, id) in namesakes {
            let sql = "UPDATE rooms SET merged_into = ?2 WHERE no = ?1 OR merged_into = ?1";
            self.db.run(sql, [room, into])?;
            self.record_field(Change::Room, id, Field::MergedInto, true)?;
            self.vacate(room, into)?;
        }
        // Or the rules would take them back to a room of the old name in the old wing.
        self.nudge_all(
            Change::Thread,
            "UPDATE threads SET room_chosen = 1, wing_chosen = wing_chosen OR ?2 WHERE room = ?1 AND (NOT room_chosen OR ?2 > wing_chosen)",
            params![into, self.wing_of(from)? != self.wing_of(into)?],
        )
    }

    /// Moves all that is in a merged room to where it leads.
    pub(super) fn vacate(&self, room: RoomNo, into: RoomNo) -> Result<()> {
        for (change, sql) in [
            (Change::Card, "UPDATE drawers SET room = ?2 WHERE room = ?1"),
            (Change::Thread, "UPDATE threads SET room = ?2 WHERE room = ?1"),
            (Change::Tunnel, "UPDATE tunnels SET one = ?2 WHERE one = ?1"),
            (Change::Tunnel, "UPDATE tunnels SET other = ?2 WHERE other = ?1"),
        ] {
            self.nudge_all(change, sql, [room, into])?;
        }
        Ok(())
    }

    /// Runs an update of where things lie, and journals each of them.
    pub(super) fn nudge_all(
        &self,
        change: Change,
        update: &str,
        params: impl Params,
    ) -> Result<()> {
        let changed: Vec<(Key, i64)> =
            self.db.rows(&format!("{update} RETURNING id, clock"), params, |row| row.try_into())?;
        changed.into_iter().try_for_each(|(id, born)| self.nudge(change, id, Field::Room, born))
    }

    fn create_room(&self, wing: WingNo, name: &str) -> Result<RoomNo> {
        let id = id::random();
        let stamp = self.record(Change::Room, id)?;
        let sql = "INSERT INTO rooms (id, wing, name, label, gist, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.db.run(
            sql,
            params![id, wing, name, label(name), gist(name).join(" "), stamp.clock, stamp.origin],
        )?;
        Ok(RoomNo(self.db.last_insert_rowid().cast_unsigned()))
    }
}
