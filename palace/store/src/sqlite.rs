//! Opening a database in WAL mode whose files may be read-only, or may have been.

use std::fs;
use std::path::{Path, PathBuf};

use loci_core::Result;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use crate::regular;

const LOG: &str = "-wal";
const SHARED_MEMORY: &str = "-shm";
const JOURNAL: &str = "-journal";

fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// True also of a file that is not there.
fn is_writable(path: &Path) -> bool {
    #[cfg(unix)]
    let is_writable = rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    let is_writable =
        fs::metadata(path).is_ok_and(|it| it.is_dir() || !it.permissions().readonly());
    is_writable || !path.exists()
}

/// The file or folder that keeps a database from being written, if one does. SQLite gives the files
/// beside it the permissions that it had when they were made, so those are first given its present ones.
pub fn obstacle(database: &Path) -> Option<PathBuf> {
    let own = [database, database.parent()?].into_iter().find(|path| !is_writable(path));
    let stays_read_only = |path: &PathBuf| {
        let mend = || fs::set_permissions(path, fs::metadata(database)?.permissions());
        !(is_writable(path) || (mend().is_ok() && is_writable(path)))
    };
    own.map(Path::to_owned).or_else(|| {
        [LOG, SHARED_MEMORY].into_iter().map(|it| beside(database, it)).find(stays_read_only)
    })
}

/// Opens it for writing, unless it has an [`obstacle`]. Nothing is then made beside it.
pub fn open(database: &Path, flags: OpenFlags, is_read_only: bool) -> Result<Connection> {
    regular::ensure(["", LOG, SHARED_MEMORY, JOURNAL].map(|suffix| beside(database, suffix)))?;
    if !is_read_only {
        return Ok(Connection::open_with_flags(database, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?);
    }
    let connect = |how: &str| {
        let name = percent_encode(database.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{name}?{how}"), flags)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(|_| db)
    };
    let has_log = fs::metadata(beside(database, LOG)).is_ok_and(|log| log.len() > 0);
    Ok(if !has_log {
        connect("immutable=1")?
    } else if beside(database, SHARED_MEMORY).exists() {
        connect("readonly_shm=1")?
    } else {
        // Only so does SQLite read a log without making that file.
        let db = connect(if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" })?;
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        db
    })
}
