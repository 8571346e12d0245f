//! Mending what an earlier reading of a source filed.

use rusqlite::params;

use super::journal::{Change, Field};
use super::{Known, NewDrawer, Queries, Store, ThreadRow, Writer};
use crate::error::Result;
use crate::id::{self, DrawerId, DrawerNo, Key, SourceNo, ThreadNo};

impl Store {
    /// Whether a person has changed a drawer, or a fact rests on it.
    pub(crate) fn is_marked(&self, drawer: DrawerNo) -> Result<bool> {
        let sql = "SELECT 1 FROM drawers d WHERE no = ? AND (room_chosen OR hall_chosen OR pinned
                       OR EXISTS (SELECT 1 FROM evidence WHERE drawer = d.id)
                       OR EXISTS (SELECT 1 FROM stamps WHERE key = d.id AND by_person
                                  AND field IN ('text', 'memory', 'confidence', 'expires_at', 'invalidates_when')))";
        Ok(self.db.value::<u8>(sql, [drawer])?.is_some())
    }

    pub(crate) fn is_edited(&self, drawer: DrawerId) -> Result<bool> {
        self.is_chosen(drawer.0, Field::Text)
    }

    pub(crate) fn has_revisions(&self, drawer: DrawerNo) -> Result<bool> {
        Ok(self.db.value::<u8>("SELECT 1 FROM revisions WHERE drawer = ?", [drawer])?.is_some())
    }

    /// Each drawer of a thread, in order.
    pub(crate) fn known_in(&self, thread: ThreadNo) -> Result<Vec<Known>> {
        let sql = "SELECT id FROM members JOIN drawers ON no = drawer WHERE members.thread = ? ORDER BY position";
        let ids: Vec<Key> = self.db.rows(sql, [thread], |row| row.get(0))?;
        ids.into_iter().filter_map(|id| self.known(id).transpose()).collect()
    }

    pub(crate) fn last_of(&self, thread: ThreadNo) -> Result<Option<DrawerNo>> {
        let sql = "SELECT drawer FROM members WHERE thread = ? ORDER BY position DESC LIMIT 1";
        Ok(self.db.value(sql, [thread])?)
    }

    /// The tool's results that answer a call.
    pub(crate) fn results_of(&self, thread: ThreadNo, call: DrawerId) -> Result<Vec<DrawerId>> {
        let sql = "SELECT id FROM members m CROSS JOIN drawers d ON d.no = m.drawer
                   WHERE m.thread = ? AND reply_to = ? AND voice = 'tool_result'";
        Ok(self.db.rows(sql, params![thread, call], |row| row.get(0))?)
    }

    /// The drawers of a thread, and of those that its source gave when it opened otherwise.
    pub(crate) fn drawers_of_versions(
        &self,
        source: SourceNo,
        thread: ThreadNo,
    ) -> Result<Vec<DrawerNo>> {
        let sql = "SELECT DISTINCT m.drawer FROM threads t JOIN members m ON m.thread = t.no
                   WHERE t.no = ?2 OR t.source = ?1 AND t.host = (SELECT host FROM threads WHERE no = ?2)";
        Ok(self.db.rows(sql, params![source, thread], |row| row.get(0))?)
    }

    /// The files from which threads of this one's host came, each with one of those threads.
    pub(crate) fn sources_like(
        &self,
        thread: ThreadNo,
    ) -> Result<Vec<(SourceNo, ThreadNo, String)>> {
        let sql = "SELECT s.no, min(t.no), s.path FROM threads t JOIN sources s ON s.no = t.source
                   WHERE t.host = (SELECT host FROM threads WHERE no = ?) GROUP BY s.no";
        Ok(self.db.rows(sql, params![thread], |row| row.try_into())?)
    }

    /// Whether the present reading of a source has met a message without an id.
    pub(crate) fn has_met(&self, source: SourceNo, first: DrawerId) -> Result<bool> {
        let sql = "SELECT 1 FROM repeats WHERE source = ? AND key = ?";
        Ok(self.db.value::<u8>(sql, params![source, first])?.is_some())
    }

    /// Of the conversations that other hosts had in a folder, the one that holds most of these texts.
    pub(crate) fn likest_thread(
        &self,
        folder: &str,
        host: &str,
        texts: &[&str],
    ) -> Result<Option<ThreadNo>> {
        let checksums: Vec<_> = texts.iter().map(|text| DrawerId(id::checksum(text))).collect();
        let sql = "SELECT t.no FROM threads t JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer
                   WHERE t.folder = ? AND t.host <> ? AND t.parent IS NULL AND d.checksum IN (SELECT unhex(value) FROM json_each(?))
                   GROUP BY t.no ORDER BY count(DISTINCT d.checksum) DESC, t.no LIMIT 1";
        Ok(self.db.value(sql, params![folder, host, serde_json::json!(checksums).to_string()])?)
    }

    /// The statements whose quotes from a drawer pass a test.
    pub(crate) fn quoting(
        &self,
        drawer: DrawerId,
        test: impl Fn(&str) -> bool,
    ) -> Result<Vec<Key>> {
        let sql = "SELECT a.id, e.quote FROM evidence e JOIN assertions a ON a.no = e.assertion
                   WHERE e.drawer = ? AND e.quote NOT NULL";
        let quotes: Vec<(Key, String)> = self.db.rows(sql, [drawer], |row| row.try_into())?;
        Ok(quotes.into_iter().filter(|(_, quote)| test(quote)).map(|(id, _)| id).collect())
    }
}

impl Writer<'_> {
    /// Gives a drawer the author, paths and subject that its source gives now, unless forgetting has
    /// cleared some. Returns whether that was a change.
    pub(crate) fn correct_mentions(&self, drawer: &Known, new: &NewDrawer) -> Result<bool> {
        if self.is_chosen(drawer.id.0, Field::Mentions)? {
            return Ok(false);
        }
        let no = drawer.no;
        let sql = "UPDATE drawers SET author = ?2 WHERE no = ?1 AND author IS NOT ?2";
        let mut changes = self.db.run(sql, params![no, new.author])?;
        let sql = "UPDATE texts SET regarding = ?2 WHERE drawer = ?1 AND regarding IS NOT ?2";
        changes += self.db.run(sql, params![no, new.regarding])?;
        for path in new.paths {
            changes +=
                self.db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", params![no, path])?;
        }
        if changes > 0 {
            self.record_field(Change::Text, drawer.id.0, Field::Mentions, false)?;
        }
        Ok(changes > 0)
    }

    /// Takes a drawer out of one thread. If it was first seen there, the next that holds it takes it over.
    pub(crate) fn leave(&self, thread: &ThreadRow, drawer: &Known) -> Result<()> {
        let sql = "DELETE FROM members WHERE thread = ? AND drawer = ?";
        if self.db.run(sql, params![thread.no, drawer.no])? == 0 {
            return Ok(());
        }
        self.touch_thread(thread.id)?;
        match self.holders(&[drawer.no])?.first().filter(|_| drawer.thread == Some(thread.no)) {
            Some((next, _)) => self.hand_over(drawer, *next),
            None => self.touch_drawer(drawer.id),
        }
    }

    /// Makes a thread the one that a drawer was first seen in, and so the one that it moves with.
    pub(crate) fn hand_over(&self, drawer: &Known, thread: ThreadNo) -> Result<()> {
        self.db.run(
            "UPDATE drawers SET thread = t.no, source = t.source, room = iif(drawers.room_chosen, drawers.room, coalesce(t.room, drawers.room))
             FROM threads t WHERE drawers.no = ? AND t.no = ?",
            params![drawer.no, thread],
        )?;
        self.record_field(Change::Card, drawer.id.0, Field::Room, false)
    }

    /// For a text that was taken for a version of this drawer, and is another message.
    pub(crate) fn drop_revision(&self, drawer: DrawerNo, text: &str) -> Result<()> {
        let sql = "DELETE FROM revisions WHERE drawer = ? AND checksum = ?";
        Ok(self.db.run(sql, params![drawer, id::checksum(text)]).map(drop)?)
    }

    /// A tombstone for a message that was never filed, and lies among what was forgotten.
    pub(crate) fn keep_out(&self, id: DrawerId) -> Result<()> {
        self.bury(Change::Forgotten, id.0)
    }
}
