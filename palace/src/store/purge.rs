//! Deleting is not erasing: SQLite leaves old bytes within pages, and in its log.

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;

use super::{Queries, Store};
use crate::error::{Error, Result};

/// How long a reader may keep the log from being emptied.
const READERS_WAIT: Duration = Duration::from_secs(5);

/// Numbers the forgettings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Purge(u64);

impl Store {
    /// The latest forgetting, if traces of it may be left.
    pub(crate) fn purge_owed(&self) -> Result<Option<Purge>> {
        Ok(self.db.value("SELECT owed FROM purges WHERE owed > done", [])?.map(Purge))
    }

    /// Writes the file anew, and records that the indexes and it are clean.
    pub(crate) fn complete(&self, purge: Purge) -> Result<()> {
        // Held throughout: the log can be emptied only while no one writes.
        let _queue = self.folder.join_queue(self.patience.in_queue());
        if self.db.value("SELECT done >= ? FROM purges", [purge.0])? == Some(true) {
            return Ok(());
        }
        // The copy is as large as the palace.
        let rewritten = self.db.execute_batch("PRAGMA temp_store = FILE; VACUUM;");
        self.db.execute_batch("PRAGMA temp_store = MEMORY")?;
        rewritten?;
        empty_log(&self.folder.database())?;
        Ok(self.db.run("UPDATE purges SET done = max(done, ?)", [purge.0]).map(drop)?)
    }
}

/// On a connection of its own, which does not wait long.
pub(crate) fn empty_log(database: &Path) -> Result<()> {
    let db = Connection::open(database)?;
    db.busy_timeout(READERS_WAIT / 50)?;
    // Another's checkpoint makes it fail at once.
    for _ in 0..25 {
        if db.value("PRAGMA wal_checkpoint(TRUNCATE)", [])? == Some(false) {
            return Ok(());
        }
        std::thread::sleep(READERS_WAIT / 50);
    }
    Err(Error::Busy)
}
