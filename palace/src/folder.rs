//! The palace's folder: what lies where, and the locks that processes share.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Result, at};

const QUEUE: &str = "queue";

#[derive(Debug, Clone)]
pub(crate) struct Folder(PathBuf);

/// Work that one process does at a time. An hour of embedding must not hold up keywords, so
/// each has its own lock.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Task {
    Migrate,
    Keywords,
    Vectors,
    Spool,
    Replace,
    Tidy,
    Sync,
}

/// What to do when another process is already at a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfBusy {
    Wait,
    Leave,
}

/// Held until dropped. The operating system frees it if the process dies, so none goes stale.
#[derive(Debug)]
pub(crate) struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Folder {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        std::path::absolute(path).map(Self).map_err(at(path))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("palace.db")
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.0.join("palace.db-wal")
    }

    /// Where a database is built that is to take the place of the palace's.
    pub(crate) fn staging(&self) -> PathBuf {
        self.0.join("staging")
    }

    /// Where those are kept that it took the place of.
    pub(crate) fn replaced(&self) -> PathBuf {
        self.0.join("replaced")
    }

    pub(crate) fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub(crate) fn identity(&self) -> PathBuf {
        self.0.join("identity.md")
    }

    /// What `tidy` last suggested, with a person's marks.
    pub(crate) fn plan(&self) -> PathBuf {
        self.0.join("tidy-plan.md")
    }

    pub(crate) fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    pub(crate) fn keywords(&self) -> PathBuf {
        self.index().join("keywords")
    }

    /// Makes the folder, for its owner alone. One that already holds things keeps its permissions.
    pub(crate) fn make(&self) -> Result<()> {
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
    pub(crate) fn create(&self) -> Result<()> {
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
    pub(crate) fn replace(&self, path: &Path, text: &str) -> Result<()> {
        let replace = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(text.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(path).map(drop).map_err(|failure| failure.error)
        };
        replace().map_err(at(path))
    }

    pub(crate) fn lock(&self, task: Task, if_busy: IfBusy) -> Result<Option<Lock>> {
        let (file, path) = self.lock_file(&format!("{task:?}").to_lowercase())?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if if_busy == IfBusy::Leave => return Ok(None),
            Err(TryLockError::WouldBlock) => file.lock().map_err(at(&path))?,
            Err(TryLockError::Error(cause)) => return Err(at(&path)(cause)),
        }
        Ok(Some(Lock(file)))
    }

    /// Shows an import that a writer waits, for as long as the lock is held. One that goes without
    /// only waits longer.
    pub(crate) fn join_queue(&self) -> Option<Lock> {
        let (file, _) = self.lock_file(QUEUE).ok()?;
        // An import holds it for the moment that it takes to look.
        let again = |_| {
            std::thread::sleep(Duration::from_millis(1));
            file.try_lock_shared()
        };
        file.try_lock_shared().or_else(again).ok().map(|()| Lock(file))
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
        create_private_dir(&folder)?;
        Ok((open_private(&path).map_err(at(&path))?, path))
    }
}

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(at(path))
}

pub(crate) fn open_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// Makes new names in a folder durable, on systems where a folder can be opened.
pub(crate) fn sync_dir(path: &Path) {
    let _ = File::open(path).and_then(|folder| folder.sync_all());
}

/// Removes a folder, or a file that stands where a folder should.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(at(path)(cause)),
        _ => Ok(()),
    }
}

/// The bytes in a file, or in everything under a folder.
pub(crate) fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_is_a_queue_until_its_last_writer_leaves() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path()).unwrap();
        assert!(!folder.has_queue());
        let (first, second) = (folder.join_queue().unwrap(), folder.join_queue().unwrap());
        drop(first);
        assert!(folder.has_queue());
        drop(second);
        assert!(!folder.has_queue());
    }
}
