//! Deleting is not erasing: SQLite leaves old bytes within pages, and in its log.

use std::path::Path;
use std::time::Duration;

use loci_core::{Error, Result};
use rusqlite::Connection;

use crate::db::{Store, Writer};
use crate::sql::Queries;

/// How long a reader may keep the log from being emptied.
const READERS_WAIT: Duration = Duration::from_secs(5);

/// Numbers the forgettings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Purge(u64);

/// The latest forgetting, if traces of it may be left.
pub fn owed(store: &Store) -> Result<Option<Purge>> {
    Ok(store.db.value("SELECT owed FROM purges WHERE owed > done", [])?.map(Purge))
}

/// The latest forgetting. What was read before one must not be written after it.
pub fn latest(store: &Store) -> Result<Option<Purge>> {
    Ok(store.db.value("SELECT owed FROM purges", [])?.map(Purge))
}

/// Writes the file anew, and records that the indexes and it are clean.
pub fn complete(store: &Store, purge: Purge) -> Result<()> {
    // Held throughout: the log can be emptied only while no one writes.
    let _queue = store.folder.join_queue(store.wait().in_queue());
    if store.db.value("SELECT done >= ? FROM purges", [purge.0])? == Some(true) {
        return Ok(());
    }
    // The copy is as large as the palace.
    let rewritten = store.db.execute_batch("PRAGMA temp_store = FILE; VACUUM;");
    store.db.execute_batch("PRAGMA temp_store = MEMORY")?;
    rewritten?;
    empty_log(&store.folder.database())?;
    Ok(store.db.run("UPDATE purges SET done = max(done, ?)", [purge.0]).map(drop)?)
}

/// On a connection of its own, which does not wait long.
pub fn empty_log(database: &Path) -> Result<()> {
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

pub(crate) fn owe(writer: &Writer) -> Result<()> {
    Ok(writer.db.run("UPDATE purges SET owed = owed + 1", []).map(drop)?)
}
