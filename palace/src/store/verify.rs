//! Finding out whether the database still says what was written to it.

use std::collections::HashSet;

use rusqlite::params;

use super::drawers::Known;
use super::journal::Change;
use super::{Queries, Store, Writer, codec};
use crate::error::{Error, Result};
use crate::id::{self, DrawerId, DrawerNo};

impl Store {
    /// How many drawers there are, and those of them whose text, now or earlier, has changed on disk.
    /// Fails with [`Error::Damaged`] on any worse fault.
    pub(crate) fn verify(&self) -> Result<(u64, Vec<DrawerId>)> {
        let _moment = self.snapshot()?;
        self.read_everything().map_err(|error| match error {
            Error::Database(cause) => Error::Damaged(cause),
            error => error,
        })
    }

    fn read_everything(&self) -> Result<(u64, Vec<DrawerId>)> {
        let verdict: Option<String> = self.db.value("PRAGMA integrity_check(1)", [])?;
        if let Some(fault) = verdict.filter(|verdict| verdict != "ok") {
            return Err(Error::Damaged(crate::text::brief(&fault, 120)));
        }
        if let Some(table) = self.db.value::<String>("PRAGMA foreign_key_check", [])? {
            return Err(Error::Damaged(format!("a row of {table} refers to one that is gone")));
        }
        let (all, mut damaged) = (self.all_drawers()?, Vec::new());
        for no in &all {
            let drawer = self
                .stored(*no)?
                .ok_or_else(|| Error::Damaged("a drawer has no text".to_owned()))?;
            self.standing(*no)?;
            let sql = "SELECT checksum FROM revisions WHERE drawer = ? ORDER BY no";
            let earlier: Vec<id::Key> = self.db.rows(sql, [no], |row| row.get(0))?;
            let is_whole = !drawer.is_damaged
                && drawer.revisions.iter().map(|revision| id::checksum(&revision.text)).eq(earlier);
            damaged.extend((!is_whole).then_some(drawer.card.id));
        }
        Ok((all.len() as u64, damaged))
    }

    pub(crate) fn checksums(&self) -> Result<HashSet<id::Key>> {
        Ok(self
            .db
            .rows("SELECT checksum FROM drawers", [], |row| row.get(0))?
            .into_iter()
            .collect())
    }

    /// Whether masking changes anything that the indexes read of a drawer.
    pub(crate) fn has_secret(&self, no: DrawerNo) -> Result<bool> {
        Ok(self.stored(no)?.is_some_and(|drawer| drawer.clone().masked() != drawer))
    }
}

impl Writer<'_> {
    pub(crate) fn recount(&self) -> Result<()> {
        Ok(self.db.execute_batch("DELETE FROM tallies; INSERT INTO tallies SELECT voice, register, count(*) FROM drawers GROUP BY 1, 2")?)
    }

    /// Gives back their threads to the drawers that lost them in a salvage, and have been filed again.
    pub(crate) fn rejoin(&self) -> Result<()> {
        let sql = "UPDATE drawers SET thread = (SELECT min(thread) FROM members WHERE drawer = no)
                   WHERE thread IS NULL AND no IN (SELECT drawer FROM members)";
        Ok(self.db.run(sql, []).map(drop)?)
    }

    /// Accepts a drawer's earlier texts as they now stand on disk.
    pub(crate) fn reseal(&self, drawer: DrawerNo) -> Result<()> {
        let sql = "SELECT no, codec, body FROM revisions WHERE drawer = ?";
        let earlier: Vec<(i64, String)> =
            self.db.rows(sql, [drawer], |row| Ok((row.get(0)?, codec::text(row)?)))?;
        for (no, text) in earlier {
            self.db.run(
                "UPDATE revisions SET checksum = ? WHERE no = ?",
                params![id::checksum(&text), no],
            )?;
        }
        Ok(())
    }

    /// Puts a drawer's text back if it has changed on disk and this is the text. Returns whether it did.
    pub(crate) fn restore_text(&self, drawer: &Known, text: &str) -> Result<bool> {
        let is_due = drawer.has_text(text)
            && self.stored(drawer.no)?.is_some_and(|drawer| drawer.is_damaged);
        if is_due {
            let (codec, body) = codec::encode(text);
            self.db.run(
                "UPDATE texts SET codec = ?, body = ? WHERE drawer = ?",
                params![codec, body.as_ref(), drawer.no],
            )?;
            self.record(Change::Text, drawer.id.0)?;
        }
        Ok(is_due)
    }
}
