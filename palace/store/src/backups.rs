//! Copying the database while it is in use, and putting another in its place.

use std::fs;
use std::path::{Path, PathBuf};

use loci_core::{Error, Key, Result, at};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::db::{Store, wait_for_turn};
use crate::folder::{self, Folder, IfBusy, Task};
use crate::sql::Queries;

/// A file of the palace's folder, by its name, and its text.
pub(crate) type Companion = (String, String);

/// Writes one moment of the database into an empty file, and the companions with it.
pub fn copy_into(store: &Store, file: &Path, companions: &[Companion]) -> Result<()> {
    let name = file.to_str().ok_or_else(|| {
        Error::invalid(format!("{} is not valid Unicode; choose another name", file.display()))
    })?;
    store.db.execute("VACUUM INTO ?", [name])?;
    let copy = Connection::open(file)?;
    copy.execute("CREATE TABLE companions (name TEXT PRIMARY KEY, text TEXT NOT NULL) STRICT", [])?;
    companions.iter().try_for_each(|(name, text)| {
        copy.run("INSERT INTO companions VALUES (?, ?)", [name, text]).map(drop)
    })?;
    Ok(())
}

/// Whether a backup is of this palace; none if the file is no backup.
pub fn is_source_of(store: &Store, file: &Path) -> Result<Option<bool>> {
    let sql = "SELECT machine FROM sqlite_schema, palace WHERE name = 'companions'";
    let backup = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let theirs: Option<Key> = backup.and_then(|backup| backup.value(sql, [])).ok().flatten();
    let ours = store.db.value("SELECT machine FROM palace", [])?;
    Ok(theirs.map(|theirs| Some(theirs) == ours))
}

/// Takes the companions out of a copy, and makes it a database like any other.
pub fn unpack(store: &Store) -> Result<Vec<Companion>> {
    store.db.execute_batch(
        "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS companions (name, text)",
    )?;
    let companions =
        store.db.rows("SELECT name, text FROM companions", [], |row| row.try_into())?;
    store.db.execute_batch("DROP TABLE companions")?;
    Ok(companions)
}

/// Has `build` make a database in a folder of its own, and close it. That then takes the place of
/// the palace's, which is kept. Returns where, if there was one.
pub fn replace<T>(
    folder: &Folder,
    build: impl FnOnce(&Folder) -> Result<T>,
) -> Result<(T, Option<PathBuf>)> {
    folder.make()?;
    let _lock = folder.lock(Task::Replace, IfBusy::Wait)?;
    let staging = Folder::new(&folder.staging())?;
    folder::remove(staging.path()).and_then(|()| staging.make())?;
    let writers_wait = hold(&folder.database());
    let swap = |built| {
        // Windows replaces no file that is open.
        let _still_waiting = writers_wait.filter(|_| cfg!(unix));
        #[cfg(windows)]
        ensure_closed(&folder.database())?;
        let kept = folder.database().exists().then(|| keep(folder)).transpose()?;
        // The old log would be taken for the new file's.
        [folder.log(), folder.path().join("palace.db-shm")]
            .iter()
            .try_for_each(|file| folder::remove(file))?;
        fs::rename(staging.database(), folder.database()).map_err(at(&folder.database()))?;
        folder::sync_dir(folder.path());
        Ok((built, kept))
    };
    let outcome = build(&staging).and_then(swap);
    folder::remove(staging.path()).and(outcome)
}

/// The write lock, if the file is sound enough to have one.
fn hold(database: &Path) -> Option<Connection> {
    let mut db = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).ok()?;
    db.busy_handler(Some(wait_for_turn)).ok()?;
    // With an empty log, a crash in the midst of the swap loses nothing.
    let _ = db.execute_batch("PRAGMA wal_checkpoint(FULL)");
    db.execute_batch("BEGIN IMMEDIATE").ok().map(|()| db)
}

#[cfg(windows)]
fn ensure_closed(database: &Path) -> Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    const SHARING_VIOLATION: i32 = 32;
    match fs::File::options().read(true).share_mode(0).open(database) {
        Err(cause) if cause.raw_os_error() == Some(SHARING_VIOLATION) => Err(Error::InUse),
        _ => Ok(()),
    }
}

/// The folder that it makes is a palace too.
fn keep(folder: &Folder) -> Result<PathBuf> {
    let free = (1..)
        .map(|number| folder.replaced().join(number.to_string()))
        .find(|place| !place.exists());
    let kept = Folder::new(&free.unwrap_or_default())?;
    kept.make()?;
    for (from, to) in [
        (folder.database(), kept.database()),
        (folder.log(), kept.log()),
        (folder.config(), kept.config()),
        (folder.identity(), kept.identity()),
    ] {
        if from.exists() {
            let is_replaced_whole = from == folder.database() || from == folder.log();
            let linked = is_replaced_whole && fs::hard_link(&from, &to).is_ok();
            if !linked {
                fs::copy(&from, &to).map_err(at(&to))?;
            }
        }
    }
    kept.path().ancestors().take(2).for_each(folder::sync_dir);
    Ok(kept.path().to_owned())
}
