//! Opening `palace.db`, and bringing it up to this version's format.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use loci_core::{Error, Result, id};
use rusqlite::config::DbConfig;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::drawer_set::Gather;
use crate::folder::{Folder, IfBusy, Task};
use crate::sqlite;

/// A palace of format N has had the first N of these applied.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001_palace.sql"),
    loci_graph::MIGRATIONS[0],
    include_str!("migrations/0003_purges.sql"),
    include_str!("migrations/0004_tidying.sql"),
    include_str!("migrations/0005_sync.sql"),
    include_str!("migrations/0006_privacy.sql"),
    loci_graph::MIGRATIONS[1],
    include_str!("migrations/0008_derived.sql"),
    include_str!("migrations/0009_tellers.sql"),
    include_str!("migrations/0010_fence.sql"),
];

/// "LOCI", in the file's header.
const APPLICATION_ID: i32 = 0x4c4f_4349;

/// How long a writer waits for its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LockWait {
    /// About a minute.
    Long,
    /// Some tenths of a second, for a hook.
    Short,
}

impl LockWait {
    pub(super) fn of(is_impatient: &AtomicBool) -> Self {
        if is_impatient.load(Ordering::Relaxed) { Self::Short } else { Self::Long }
    }

    pub(super) fn handler(self) -> fn(i32) -> bool {
        match self {
            Self::Long => wait_for_turn,
            Self::Short => |attempts| attempts < 350 && wait_for_turn(attempts),
        }
    }

    /// How long it waits for the writers ahead of it, before it tries its luck.
    pub(crate) fn in_queue(self) -> Duration {
        Duration::from_millis(if self == Self::Long { 10_000 } else { 200 })
    }
}

pub(super) fn open(folder: &Folder, wait: LockWait, is_read_only: bool) -> Result<Connection> {
    let is_empty = |file: std::fs::Metadata| file.is_file() && file.len() == 0;
    if folder.keywords().exists() && folder.database().metadata().is_ok_and(is_empty) {
        return Err(Error::Damaged("it is empty, though it once had an index".to_owned()));
    }
    connect(folder, wait, is_read_only).map_err(|error| match error {
        // Its header says one format, and its tables another.
        // SQLite has no code of their own for these, so only its words tell.
        Error::Database(cause)
            if ["already exists", "unsupported file format"]
                .iter()
                .any(|sign| cause.contains(sign)) =>
        {
            Error::Damaged("its header is wrong".to_owned())
        }
        error => error,
    })
}

fn connect(folder: &Folder, wait: LockWait, is_read_only: bool) -> Result<Connection> {
    let mut db = sqlite::open(&folder.database(), OpenFlags::SQLITE_OPEN_READ_WRITE, is_read_only)?;
    configure(&mut db, wait)?;
    if is_read_only {
        let applied = format(&db, folder)?;
        return if applied < MIGRATIONS.len() { migrated_copy(&db, applied) } else { Ok(db) };
    }
    // A checkpoint costs two more syncs, and the worker that follows a hook does it.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wait == LockWait::Short)?;
    if format(&db, folder)? < MIGRATIONS.len() {
        // Switching to WAL fails at once, without waiting, if another process is doing the same.
        let _lock = folder.lock(Task::Migrate, IfBusy::Wait)?;
        let applied = format(&db, folder)?;
        db.pragma_update(None, "journal_mode", "WAL")?;
        migrate(&mut db, applied)?;
    }
    Ok(db)
}

/// Stands in for an older palace that cannot be written. SQLite keeps a database without a name in
/// the temporary folder, where no one else can open it and no crash leaves it behind.
fn migrated_copy(old: &Connection, applied: usize) -> Result<Connection> {
    let mut db = Connection::open("")?;
    rusqlite::backup::Backup::new(old, &mut db)?.run_to_completion(
        i32::MAX,
        Duration::from_millis(1),
        None,
    )?;
    configure(&mut db, LockWait::Long)?;
    migrate(&mut db, applied)?;
    Ok(db)
}

/// Stands in for a palace that does not exist yet, so that reading one needs no special case.
pub(super) fn open_empty() -> Result<Connection> {
    let mut db = Connection::open_in_memory()?;
    configure(&mut db, LockWait::Long)?;
    migrate(&mut db, 0)?;
    Ok(db)
}

fn configure(db: &mut Connection, wait: LockWait) -> Result<()> {
    db.busy_handler(Some(wait.handler()))?;
    db.set_prepared_statement_cache_capacity(128);
    db.create_aggregate_function("drawer_set", 1, FunctionFlags::default(), Gather)?;
    db.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
         PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768; PRAGMA temp_store = MEMORY;
         PRAGMA journal_size_limit = 16777216;",
    )?;
    Ok(())
}

/// Polls often, for about a minute. SQLite's own handler backs off to 100 ms, and so misses the
/// short gaps between an import's transactions.
pub fn wait_for_turn(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(1));
    attempts < 60_000
}

/// Only reads, so a file that is refused is left untouched.
fn format(db: &Connection, folder: &Folder) -> Result<usize> {
    let (application, found, tables): (i32, usize, u64) = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && tables > 0 {
        return Err(Error::NotAPalace(folder.database()));
    }
    known(found)
}

/// A newer build may migrate the palace under a connection that is open.
pub(super) fn ensure_known(db: &Connection) -> Result<()> {
    known(db.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?).map(drop)
}

fn known(found: usize) -> Result<usize> {
    let known = MIGRATIONS.len();
    if found > known { Err(Error::TooNew { found, known }) } else { Ok(found) }
}

fn migrate(db: &mut Connection, applied: usize) -> Result<()> {
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in &MIGRATIONS[applied..] {
        tx.execute_batch(migration)?;
    }
    if applied == 0 {
        // The empty home makes the first write choose an origin and an incarnation.
        tx.execute(
            "INSERT INTO palace VALUES (1, ?, 0, zeroblob(16), zeroblob(16), 0)",
            [id::random()],
        )?;
        tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    tx.pragma_update(None, "user_version", MIGRATIONS.len())?;
    Ok(tx.commit()?)
}
