//! The palace's folder: what lies where, and the locks that processes share.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use loci_core::{Result, at};

use crate::regular;

const QUEUE: &str = "queue";

#[derive(Debug, Clone)]
pub struct Folder(PathBuf);

/// Work that one process does at a time. An hour of embedding must not hold up keywords, so
/// each has its own lock.
#[derive(Debug, Clone, Copy)]
pub enum Task {
    Migrate,
    Keywords,
    Vectors,
    Derive,
    Dream,
    Spool,
    Replace,
    Tidy,
    Sync,
    Keys,
}

/// What to do when another process is already at a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfBusy {
    Wait,
    Leave,
}

/// Held until dropped. The operating system frees it if the process dies, so none goes stale.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] Option<File>);

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        std::path::absolute(path).map(Self).map_err(at(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("palace.db")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("palace.db-wal")
    }

    /// Where a database is built that is to take the place of the palace's.
    pub fn staging(&self) -> PathBuf {
        self.0.join("staging")
    }

    /// Where those are kept that it took the place of.
    pub fn replaced(&self) -> PathBuf {
        self.0.join("replaced")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn identity(&self) -> PathBuf {
        self.0.join("identity.md")
    }

    pub fn keys(&self) -> PathBuf {
        self.0.join("keys.json")
    }

    /// What `tidy` last suggested, with a person's marks.
    pub fn plan(&self) -> PathBuf {
        self.0.join("tidy-plan.md")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    pub fn keywords(&self) -> PathBuf {
        self.index().join("keywords")
    }

    /// Makes the folder, for its owner alone. One that already holds things keeps its permissions.
    pub fn make(&self) -> Result<()> {
        create_private_dir(&self.0)?;
        #[cfg(unix)]
        if fs::read_dir(&self.0).is_ok_and(|mut entries| entries.next().is_none()) {
            use std::os::unix::fs::PermissionsExt;
            // Fails on someone else's folder, where the files' own permissions still hold.
            let _ = fs::set_permissions(&self.0, fs::Permissions::from_mode(0o700));
        }
        Ok(())
    }

    /// Makes the folder and an empty database file.
    pub fn create(&self) -> Result<()> {
        let database = self.database();
        if !database.exists() {
            self.make()?;
            // Under the lock, because closing any handle to a database drops the POSIX locks
            // that another thread's connection holds on it.
            let _lock = self.lock(Task::Migrate, IfBusy::Wait)?;
            if !database.exists() {
                // It was of a database that is gone, and would make this one look truncated.
                remove(&self.keywords())?;
                open_private(&database).map_err(at(&database))?;
                sync_dir(&self.0);
                self.0.parent().map(sync_dir);
            }
        }
        Ok(())
    }

    /// Gives one of its files new content, in one step.
    pub fn replace(&self, path: &Path, text: &str) -> Result<()> {
        let replace = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        replace().map_err(at(path))
    }

    pub fn lock(&self, task: Task, if_busy: IfBusy) -> Result<Option<Lock>> {
        let (file, path) = self.lock_file(&format!("{task:?}").to_lowercase())?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if if_busy == IfBusy::Leave => return Ok(None),
            Err(TryLockError::WouldBlock) => file.lock().map_err(at(&path))?,
            Err(TryLockError::Error(cause)) => return Err(at(&path)(cause)),
        }
        Ok(Some(Lock(Some(file))))
    }

    /// Keeps others from a task while its result is looked at; none if one is at it. A read-only
    /// palace has no lock to give, and needs none.
    pub fn lock_to_look(&self, task: Task) -> Option<Lock> {
        self.lock(task, IfBusy::Leave).unwrap_or(Some(Lock(None)))
    }

    /// Waits to be the next to write, for `longest` at most. Whoever holds this has no rival for
    /// SQLite's lock, which would otherwise go back to the writer that has just let go of it. One
    /// that goes without still writes safely.
    pub fn join_queue(&self, longest: Duration) -> Option<Lock> {
        let (file, _) = self.lock_file(QUEUE).ok()?;
        if file.try_lock().is_ok() {
            return Some(Lock(Some(file)));
        }
        // The system serves those who block in order, but has no time limit, and the holder may be suspended.
        let (sender, receiver) = mpsc::channel();
        let wait = move || drop(sender.send(file.lock().map(|()| Lock(Some(file)))));
        std::thread::Builder::new().spawn(wait).ok()?;
        receiver.recv_timeout(longest).ok()?.ok()
    }

    /// Whether a writer waits, or there is no telling.
    pub(crate) fn has_queue(&self) -> bool {
        !self.lock_file(QUEUE).is_ok_and(|(file, _)| file.try_lock().is_ok())
    }

    /// Locks live outside `index/`, which may be deleted at any moment.
    fn lock_file(&self, name: &str) -> Result<(File, PathBuf)> {
        let folder = self.0.join("locks");
        let path = folder.join(name);
        if let Ok(file) = open_private(&path) {
            return Ok((file, path));
        }
        if regular::is_special(&path) {
            remove(&path)?;
        }
        create_private_dir(&folder)?;
        Ok((open_private(&path).map_err(at(&path))?, path))
    }
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(at(path))
}

pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    regular::open_with(options.read(true).write(true).create(true).truncate(false), path)
}

/// Makes new names in a folder durable, on systems where a folder can be opened.
pub fn sync_dir(path: &Path) {
    let _ = File::open(path).and_then(|folder| folder.sync_all());
}

/// Removes a folder, or a file that stands where a folder should.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(at(path)(cause)),
        _ => Ok(()),
    }
}

/// The bytes in a file, or in everything under a folder.
pub fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_queue_has_one_head_and_no_one_waits_for_it_for_ever() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path()).unwrap();
        assert!(!folder.has_queue());
        let first = folder.join_queue(Duration::ZERO).unwrap();
        assert!(folder.has_queue() && folder.join_queue(Duration::ZERO).is_none());
        drop(first);
        assert!(folder.join_queue(Duration::MAX).is_some());
    }
}
