//! Removing drawers for good, with all that quotes them.

use loci_graph::Erasure;
use rusqlite::params;

use super::journal::{Change, Field};
use super::select::json_list;
use super::{Loss, Queries, Store, Writer};
use crate::error::Result;
use crate::filing::label;
use crate::id::{self, DrawerId, DrawerNo, Key, ThreadNo};
use crate::vocabulary::{Register, Voice};

/// The drawers in the first parameter.
const THESE: &str = "(SELECT value FROM json_each(?1))";

fn list(drawers: &[DrawerNo]) -> String {
    json_list(drawers.iter().map(|no| no.0))
}

/// Marks a triple as forgotten, for another tool's records of it, which have no id here.
pub(crate) fn key_of_triple(triple: &loci_graph::Triple) -> Key {
    id::derive("triple", &[label(&triple.to_string()).as_bytes()])
}

impl Store {
    /// Each of these drawers with each thread that holds it.
    pub(crate) fn holders(&self, drawers: &[DrawerNo]) -> Result<Vec<(ThreadNo, DrawerNo)>> {
        let sql =
            format!("SELECT thread, drawer FROM members WHERE drawer IN {THESE} ORDER BY thread");
        Ok(self.db.rows(&sql, [list(drawers)], |row| row.try_into())?)
    }

    pub(super) fn aliases_of(&self, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
        let sql = format!("SELECT key FROM aliases WHERE drawer IN {THESE}");
        Ok(self.db.rows(&sql, [list(drawers)], |row| row.get(0))?)
    }

    pub(crate) fn ids(&self, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
        Ok(self.db.rows(
            &format!("SELECT id FROM drawers WHERE no IN {THESE} ORDER BY no"),
            [list(drawers)],
            |row| row.get(0),
        )?)
    }
}

impl Writer<'_> {
    /// Leaves tombstones under their ids and aliases, so that no import brings them back.
    pub(crate) fn forget(&self, drawers: &[DrawerNo]) -> Result<()> {
        self.remove_drawers(drawers, |no, id| {
            let stamp = self.record(Change::Forgotten, id.0)?;
            self.db.run(
                "INSERT INTO tombstones
                 SELECT key, ?1, ?3, ?4 FROM (SELECT ?2 AS key UNION SELECT key FROM aliases WHERE drawer = ?1) WHERE true
                 ON CONFLICT DO UPDATE SET drawer = ?1",
                params![no, id, stamp.clock, stamp.origin],
            )?;
            // A batch may have it under what is only an alias here.
            if self.is_confined(Loss::Whole(id.0))? {
                for alias in self.aliases_of(&[no])? {
                    self.mark_confined(Loss::Whole(alias.0))?;
                }
            }
            self.dig_grave(id.0, no)
        })
    }

    /// Sends a tombstone where this drawer's wing goes.
    pub(super) fn dig_grave(&self, tombstone: Key, drawer: DrawerNo) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO graves
                   SELECT ?, w.id FROM drawers d JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing WHERE d.no = ?";
        Ok(self.db.run(sql, params![tombstone, drawer]).map(drop)?)
    }

    /// `bury` is given each drawer while it is still there, and must leave a tombstone with its row.
    pub(super) fn remove_drawers(
        &self,
        drawers: &[DrawerNo],
        bury: impl Fn(DrawerNo, DrawerId) -> Result<()>,
    ) -> Result<()> {
        let these = list(drawers);
        // A failure or a refusal quotes the call that it answers, and any result has its paths.
        let answers: Vec<DrawerNo> = self.db.rows(
            &format!(
                "SELECT d.no FROM members m CROSS JOIN drawers d ON d.no = m.drawer
                 WHERE m.thread IN (SELECT thread FROM members WHERE drawer IN {THESE}) AND d.no NOT IN {THESE}
                   AND d.reply_to IN (SELECT id FROM drawers WHERE no IN {THESE})"
            ),
            [&these],
            |row| row.get(0),
        )?;
        self.scrub(&answers, None)?;

        for (no, id) in self.db.rows(
            &format!("SELECT no, id FROM drawers WHERE no IN {THESE}"),
            [&these],
            |row| <(DrawerNo, DrawerId)>::try_from(row),
        )? {
            bury(no, id)?;
            self.db.run("DELETE FROM stamps WHERE key = ?", [id])?;
        }
        let sql = format!(
            "SELECT voice, register, count(*) FROM drawers WHERE no IN {THESE} GROUP BY 1, 2"
        );
        for (voice, register, count) in
            self.db.rows(&sql, [&these], |row| <(Voice, Register, i64)>::try_from(row))?
        {
            self.tally(voice, register, -count)?;
        }
        for table in ["texts", "revisions", "paths", "members", "aliases", "folds", "seams"] {
            self.db.run(&format!("DELETE FROM {table} WHERE drawer IN {THESE}"), [&these])?;
        }
        self.db.run(&format!("DELETE FROM drawers WHERE no IN {THESE}"), [&these])?;
        self.owe_purge()
    }

    pub(super) fn owe_purge(&self) -> Result<()> {
        Ok(self.db.run("UPDATE purges SET owed = owed + 1", []).map(drop)?)
    }

    /// Clears the fields of these cards that hold a text; with none, those that were taken from a call.
    pub(crate) fn scrub(&self, drawers: &[DrawerNo], text: Option<&str>) -> Result<()> {
        for change in [
            "UPDATE texts SET regarding = NULL WHERE coalesce(instr(regarding, ?2), true) AND drawer",
            "DELETE FROM paths WHERE coalesce(instr(path, ?2), true) AND drawer",
            "UPDATE drawers SET author = NULL WHERE instr(author, ?2) AND voice <> 'diary' AND no",
        ] {
            self.db.run(&format!("{change} IN {THESE}"), params![list(drawers), text])?;
        }
        let sql = format!(
            "UPDATE drawers SET invalidates_when = NULL WHERE instr(invalidates_when, ?2) AND no IN {THESE} RETURNING id"
        );
        for drawer in self.db.rows(&sql, params![list(drawers), text], |row| row.get(0))? {
            self.record_field(Change::Card, drawer, Field::InvalidatesWhen, true)?;
        }
        self.ids(drawers)?
            .into_iter()
            .try_for_each(|drawer| self.record_field(Change::Text, drawer.0, Field::Mentions, true))
    }

    /// Those that go for another machine's forgetting get no tombstones: they may have evidence there
    /// that was never shared.
    pub(crate) fn erase_facts(&self, erasure: &Erasure, is_echo: bool) -> Result<()> {
        let erased = self.state(|recorder| recorder.erase(erasure))?;
        if is_echo {
            return Ok(());
        }
        erased.others.into_iter().try_for_each(|statement| self.bury(Change::Fact, statement))?;
        for assertion in erased.assertions {
            self.bury(Change::Fact, assertion.id)?;
            self.bury(Change::Fact, key_of_triple(&assertion.triple))?;
        }
        Ok(())
    }

    /// A tombstone for what is no drawer.
    pub(super) fn bury(&self, change: Change, key: Key) -> Result<()> {
        let stamp = self.record(change, key)?;
        self.db.run(
            "INSERT OR IGNORE INTO tombstones VALUES (?, NULL, ?, ?)",
            params![key, stamp.clock, stamp.origin],
        )?;
        self.db.run("DELETE FROM stamps WHERE key = ?", [key])?;
        Ok(())
    }
}
