//! Removing a drawer for good.

use std::time::Duration;

use loci_graph::EvidenceId;
use rusqlite::{Connection, params};

use super::journal::Change;
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{DrawerId, DrawerNo};

impl Writer<'_> {
    /// Leaves tombstones under its id and its aliases, so that no import brings it back.
    pub(crate) fn forget(&self, no: DrawerNo, id: DrawerId) -> Result<()> {
        let stamp = self.record(Change::Forgotten, id.0)?;
        self.db.run(
            "INSERT OR IGNORE INTO tombstones
             SELECT key, ?1, ?3, ?4 FROM (SELECT ?2 AS key UNION SELECT key FROM aliases WHERE drawer = ?1)",
            params![no, id, stamp.clock, stamp.origin],
        )?;
        // A failure or a refusal quotes the call that it answers.
        let quoting: Vec<DrawerId> = self.db.rows(
            "UPDATE texts SET regarding = NULL WHERE regarding IS NOT NULL AND drawer IN (
                 SELECT d.no FROM members own JOIN members m ON m.thread = own.thread JOIN drawers d ON d.no = m.drawer
                 WHERE own.drawer = ? AND d.reply_to = ?)
             RETURNING (SELECT id FROM drawers WHERE no = drawer)",
            params![no, id],
            |row| row.get(0),
        )?;
        quoting.iter().try_for_each(|drawer| self.record(Change::Text, drawer.0).map(drop))?;
        if let Some(drawer) = self.standing(no)? {
            self.tally(drawer.voice, drawer.register, -1)?;
        }
        self.db.run(
"UPDATE threads SET active_at = NULL WHERE no IN (SELECT thread FROM members WHERE drawer = ?1)
                 AND NOT EXISTS (SELECT 1 FROM members WHERE thread = threads.no AND drawer <> ?1)", [no])?;
        for table in ["texts", "revisions", "paths", "members", "aliases"] {
            self.db.run(&format!("DELETE FROM {table} WHERE drawer = ?"), [no])?;
        }
        self.db.run("DELETE FROM stamps WHERE key = ?", [id])?;
        self.db.run("DELETE FROM drawers WHERE no = ?", [no])?;
        self.state(|recorder| recorder.withdraw(EvidenceId(id.0)))
    }
}

impl Store {
    /// Empties the write-ahead log, which still holds deleted text, unless someone is reading it.
    pub(crate) fn truncate_log(&self) -> Result<()> {
        // A connection of its own, which does not wait for readers.
        let db = Connection::open(self.folder.database())?;
        db.busy_timeout(Duration::from_millis(100))?;
        Ok(db.row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())).map(drop)?)
    }
}
