//! Putting right what was filed: a wrong voice, texts that were marked private since, and drawers
//! that should not be there. Each leaves a stamp, by which it beats any copy that has not heard of it.

use rusqlite::params;

use super::journal::{Change, Field};
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{self, DrawerId, DrawerNo, Key};
use crate::privacy::mask;
use crate::text::brief;
use crate::vocabulary::{Register, Voice};

/// The key of the tombstone of a drawer that was withdrawn, and has not been filed again.
fn withdrawal_of(id: DrawerId) -> Key {
    id.0.map(|byte| !byte)
}

impl Store {
    pub(crate) fn is_withdrawn(&self, id: DrawerId) -> Result<bool> {
        self.is_forgotten(withdrawal_of(id))
    }

    /// The drawer that a tombstone withdraws, if it is one of that kind. Only its id counts: a drawer
    /// that has it as an alias is the one that it was a mistaken copy of.
    pub(crate) fn withdrawn_by(tombstone: Key) -> DrawerId {
        DrawerId(withdrawal_of(DrawerId(tombstone)))
    }

    /// How often a drawer has been withdrawn. If it is here, it was filed after the last of those.
    pub(crate) fn withdrawals(&self, id: DrawerId) -> Result<u32> {
        let sql = "SELECT clock FROM stamps WHERE key = ? AND field = ?";
        let count: Option<i64> = self.db.value(sql, params![id, Field::Withdrawn])?;
        Ok(count.and_then(|count| count.try_into().ok()).unwrap_or(0))
    }

    /// Whether it had texts that were marked private, here or in a palace that syncs. No trace of
    /// them is kept, so filing must not let a source without such marks revise it.
    pub(crate) fn has_erased_texts(&self, id: DrawerId) -> Result<bool> {
        let sql = "SELECT 1 FROM stamps WHERE key = ? AND field = ?";
        Ok(self.db.value::<u8>(sql, params![id, Field::Erased])?.is_some())
    }

    /// Whether a drawer has lost words to a correction, or to a secret that was found across its ends.
    pub(super) fn has_lost_words(&self, id: DrawerId) -> Result<bool> {
        let sql = "SELECT 1 FROM stamps WHERE key = ?1 AND field IN (?2, ?3)
                   UNION ALL SELECT 1 FROM drawers JOIN seams ON drawer = no WHERE id = ?1";
        Ok(self.db.value::<u8>(sql, params![id, Field::Erased, Field::Withdrawn])?.is_some())
    }

    /// Whether a drawer is here, and has these words now.
    pub(super) fn still_says(&self, id: DrawerId, quote: &str) -> Result<bool> {
        let Some(known) = self.known(id.0)? else { return Ok(false) };
        let flat = |text: &str| brief(&mask(text), usize::MAX);
        Ok(self.indexable(known.no)?.is_some_and(|drawer| {
            [drawer.text(), drawer.view().text()]
                .iter()
                .any(|text| flat(text).contains(&flat(quote)))
        }))
    }
}

impl Writer<'_> {
    /// A better reader has found that a drawer has another voice.
    pub(crate) fn correct_voice(
        &self,
        drawer: DrawerNo,
        voice: Voice,
        register: Register,
        tool: Option<&str>,
    ) -> Result<()> {
        let Some(was) = self.standing(drawer)? else { return Ok(()) };
        if self.set_voice(drawer, voice, register, tool)? {
            self.record_field(Change::Text, was.id.0, Field::Voice, false)?;
        }
        Ok(())
    }

    /// Returns whether that was a change.
    pub(super) fn set_voice(
        &self,
        drawer: DrawerNo,
        voice: Voice,
        register: Register,
        tool: Option<&str>,
    ) -> Result<bool> {
        let Some(was) = self.standing(drawer)? else { return Ok(false) };
        let sql = "UPDATE drawers SET voice = ?2, register = ?3, tool = ?4 WHERE no = ?1 AND (voice, register, tool) IS NOT (?2, ?3, ?4)";
        let is_change = self.db.run(sql, params![drawer, voice, register, tool])? > 0;
        if is_change {
            self.tally(was.voice, was.register, -1)?;
            self.tally(voice, register, 1)?;
        }
        Ok(is_change)
    }

    /// After a drawer was revised because part of it was marked private. Its present text becomes its
    /// only one, in every palace that syncs.
    pub(crate) fn erase_earlier_texts(&self, drawer: DrawerNo) -> Result<()> {
        let Some(id) = self.standing(drawer)?.map(|drawer| drawer.id) else { return Ok(()) };
        let before = self.journal_head()?;
        self.db.run("DELETE FROM revisions WHERE drawer = ?", [drawer])?;
        self.record_field(Change::Text, id.0, Field::Erased, false)?;
        self.erase_traces(id, before)
    }

    /// Of the words that a drawer has lost after this entry of the journal: in quotes, on disk and in
    /// shared batches.
    pub(super) fn erase_traces(&self, id: DrawerId, after: u64) -> Result<()> {
        let sql = "SELECT rowid, quote FROM evidence WHERE drawer = ? AND quote NOT NULL";
        for (row, quote) in self.db.rows(sql, [id], |row| <(i64, String)>::try_from(row))? {
            if !self.still_says(id, &quote)? {
                self.db.run("UPDATE evidence SET quote = NULL WHERE rowid = ?", [row])?;
            }
        }
        self.mark_redone(after)?;
        self.owe_purge()
    }

    /// Removes drawers that were filed by mistake, or have been marked private. Unlike those that are
    /// forgotten, they may be filed again, and the facts that cite them lose only their quotes.
    pub(crate) fn withdraw(&self, drawers: &[DrawerNo]) -> Result<()> {
        let (before, ids) = (self.journal_head()?, self.ids(drawers)?);
        // Another palace may have one of them under what is an alias here.
        let mut counts = Vec::new();
        for key in ids.iter().copied().chain(self.aliases_of(drawers)?) {
            counts.push((key, self.withdrawals(key)?.saturating_add(1)));
        }
        self.take_out(drawers, self.origin()?)?;
        for (key, count) in counts {
            self.count_withdrawals(key, count)?;
        }
        ids.into_iter().try_for_each(|id| self.erase_traces(id, before))
    }

    /// Another palace has withdrawn a drawer `count` times. Returns whether that took one from here.
    pub(super) fn take_withdrawal(&self, id: DrawerId, count: u32, echo: i64) -> Result<bool> {
        if count <= self.withdrawals(id)? {
            return Ok(false);
        }
        let before = self.journal_head()?;
        let here = self.known(id.0)?.filter(|known| known.id == id);
        match here {
            Some(known) => self.take_out(&[known.no], echo)?,
            None => self.bury_withdrawn(id, None, echo)?,
        }
        self.count_withdrawals(id, count)?;
        match here {
            Some(_) => self.erase_traces(id, before).map(|()| true),
            None => self.mark_redone(before).map(|()| false),
        }
    }

    fn take_out(&self, drawers: &[DrawerNo], origin: i64) -> Result<()> {
        let mut threads: Vec<_> = self.holders(drawers)?.into_iter().map(|held| held.0).collect();
        threads.dedup();
        self.remove_drawers(drawers, |no, id| {
            self.bury_withdrawn(id, Some(no), origin)?;
            self.dig_grave(withdrawal_of(id), no)
        })?;
        threads.into_iter().try_for_each(|thread| self.touch_thread(self.thread_at(thread)?.id))
    }

    fn bury_withdrawn(&self, id: DrawerId, no: Option<DrawerNo>, origin: i64) -> Result<()> {
        self.lift_withdrawal(id)?;
        let stamp = self.record_as(origin, Change::Forgotten, withdrawal_of(id))?;
        let sql = "INSERT INTO tombstones VALUES (?, ?, ?, ?)";
        Ok(self.db.run(sql, params![withdrawal_of(id), no, stamp.clock, origin]).map(drop)?)
    }

    /// Journalled, so that the batches which have this key are looked at.
    fn count_withdrawals(&self, id: DrawerId, count: u32) -> Result<()> {
        self.record(Change::Card, id.0)?;
        let sql = "INSERT OR REPLACE INTO stamps VALUES (?, ?, false, ?, 0)";
        Ok(self.db.run(sql, params![id, Field::Withdrawn, count]).map(drop)?)
    }

    /// Those that were filed again after this entry of the journal are withdrawn no more.
    pub(super) fn lift_withdrawals(&self, after: u64) -> Result<()> {
        let sql = "SELECT d.id FROM journal j CROSS JOIN stamps s ON s.key = j.key AND s.field = ?2
                   CROSS JOIN drawers d ON d.id = j.key WHERE j.seq > ?1 AND j.kind = ?3";
        let ids =
            self.db.rows(sql, params![after, Field::Withdrawn, Change::Text], |row| row.get(0))?;
        ids.into_iter().try_for_each(|id| self.lift_withdrawal(id))
    }

    /// The tombstone moves to a key that means nothing, since an index may still need its row.
    fn lift_withdrawal(&self, id: DrawerId) -> Result<()> {
        let (key, spent) = (withdrawal_of(id), id::random());
        let sql = "UPDATE tombstones SET key = ?2 WHERE key = ?1 AND drawer NOT NULL";
        if self.db.run(sql, [key, spent])? > 0 {
            self.record(Change::Forgotten, spent)?;
        }
        Ok(self.db.run("DELETE FROM tombstones WHERE key = ?", [key]).map(drop)?)
    }
}

#[cfg(test)]
mod tests;
