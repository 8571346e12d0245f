//! The part of a palace that hooks can use when its database cannot be opened. It may not need
//! the database for anything but emptying the spool.

mod health;
mod spool;

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use loci_core::{Result, at, id};
use loci_store::{Folder, create_private_dir, open_private, regular};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::health::HookHealth;
pub use self::health::{HookFault, HookStep, StepOutcome};
use crate::config::{Config, HookSettings, Reminder};
use crate::exclusions::Exclusions;

const MEMOS: &str = "hooks";
const WORKER_LOCK: &str = "worker.lock";

/// A memo is held for microseconds, so a longer wait means that its holder is suspended.
const LOCK_WAIT_MILLIS: u32 = 500;

/// As long as a host keeps a conversation that could be resumed, and some more.
const MEMO_LIFE: Duration = Duration::from_secs(60 * 86_400);

/// Where hooks leave memos for each other, faults for `status`, and what they could not file.
///
/// It lies in the palace's folder. When that cannot be written, it lies in the user's folder for
/// state, where every later process looks too.
#[derive(Debug, Clone)]
pub struct HookState {
    folder: Folder,
    fallback: Option<PathBuf>,
}

/// The right to be a palace's one worker, until it is dropped.
#[derive(Debug)]
pub struct WorkerLock {
    _lock: File,
    path: PathBuf,
}

impl WorkerLock {
    /// Whether the palace has been deleted since, and so must not be made again.
    pub fn is_orphaned(&self) -> bool {
        !self.path.exists()
    }
}

impl HookState {
    /// That of the palace in `folder`. Nothing is created until something is left there.
    pub fn of(folder: &Path) -> Result<Self> {
        Folder::new(folder).map(Self::new)
    }

    pub(crate) fn new(folder: Folder) -> Self {
        let plain: PathBuf = folder.path().components().collect();
        let fallback = etcetera::choose_base_strategy().ok().map(|user| {
            let state = user.state_dir().unwrap_or_else(|| user.cache_dir());
            state.join("loci").join(file_name(plain.as_os_str().as_encoded_bytes()))
        });
        Self { folder, fallback }
    }

    /// The `[hooks]` table of the palace's settings.
    pub fn settings(&self) -> Result<HookSettings> {
        Ok(Config::read(&self.folder)?.hooks)
    }

    /// Sets how hooks remind the agent, in `config.toml`.
    pub fn set_reminder(&self, reminder: Reminder) -> Result<()> {
        Config::set_reminder(&self.folder, reminder)
    }

    /// Sets which hosts without hooks are caught up on, in `config.toml`.
    pub fn set_followed(&self, hosts: &[String]) -> Result<()> {
        Config::set_followed(&self.folder, hosts)
    }

    /// What is not to be filed. It fails rather than ignore settings that may exclude something.
    pub(crate) fn exclusions(&self) -> Result<Exclusions> {
        Exclusions::read(&self.folder)
    }

    /// Changes the memo of this name, one process at a time. A memo is not synced, and one that is
    /// missing or damaged reads as the default, so it must hold nothing that cannot be lost.
    pub fn memo<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let (mut file, path) = self.open(&memo_name(name))?;
        let update = || {
            let before = read_locked(&mut file)?;
            let mut memo: T = serde_json::from_slice(&before).unwrap_or_default();
            let outcome = change(&mut memo);
            let mut after = serde_json::to_vec(&memo)?;
            if after != before.trim_ascii_end() {
                // Padded rather than truncated, which some file systems answer with a flush.
                after.resize(after.len().max(before.len()), b' ');
                file.rewind()?;
                file.write_all(&after)?;
            }
            Ok(outcome)
        };
        update().map_err(at(&path))
    }

    /// Reads a memo, and creates nothing.
    pub fn peek<T: Default + DeserializeOwned>(&self, name: &str) -> T {
        let name = memo_name(name);
        let file =
            self.places(MEMOS).rev().find_map(|place| regular::open(&place.join(&name)).ok());
        let bytes = file.and_then(|mut file| read_locked(&mut file).ok()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Removes the memos that have not changed for two months.
    pub fn prune(&self) {
        for entry in self.places(MEMOS).flat_map(fs::read_dir).flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).map(|time| time.elapsed());
            if matches!(age, Ok(Ok(age)) if age > MEMO_LIFE)
                && entry.path().extension().is_some_and(|extension| extension == "json")
            {
                // It can stay for the next time.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// None if another process is the worker.
    pub fn lock_worker(&self) -> Result<Option<WorkerLock>> {
        let (file, path) = self.open(WORKER_LOCK)?;
        // Someone who only looks holds it for a moment too.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(WorkerLock { _lock: file, path })),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
                Err(TryLockError::Error(cause)) => return Err(at(&path)(cause)),
            }
        }
        Ok(None)
    }

    pub fn has_worker(&self) -> bool {
        let mut locks =
            self.places(MEMOS).flat_map(|place| regular::open(&place.join(WORKER_LOCK)));
        locks.any(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The palace's own folder of this name, and then the fallback's.
    fn places(&self, name: &str) -> impl DoubleEndedIterator<Item = PathBuf> {
        let roots = [Some(self.folder.path()), self.fallback.as_deref()];
        roots.into_iter().flatten().map(move |root| root.join(name))
    }

    /// Does `work` in the first place that allows it, or fails as the palace's own did.
    fn somewhere<T>(&self, name: &str, work: impl Fn(&Path) -> Result<T>) -> Result<T> {
        let attempt = |place: PathBuf| create_private_dir(&place).and_then(|()| work(&place));
        let own = self.folder.make().and_then(|()| attempt(self.folder.path().join(name)));
        own.or_else(|error| match &self.fallback {
            Some(fallback) => attempt(fallback.join(name)).map_err(|_| error),
            None => Err(error),
        })
    }

    /// A file that once had to go in the fallback stays there, so that there is only ever one of it.
    fn open(&self, name: &str) -> Result<(File, PathBuf)> {
        let open = |path: PathBuf| Ok((open_private(&path).map_err(at(&path))?, path));
        match self.fallback.as_ref().map(|fallback| fallback.join(MEMOS).join(name)) {
            Some(path) if path.exists() => open(path),
            _ => self.somewhere(MEMOS, |place| open(place.join(name))),
        }
    }
}

/// Names come from hosts, and must not be able to act as paths. Spool files that outlive a release
/// are found by this, so the word that it is derived under can never change.
fn file_name(name: &[u8]) -> String {
    format!("{:032x}", u128::from_be_bytes(id::derive("porch", &[name])))
}

fn memo_name(name: &str) -> String {
    format!("{}.json", file_name(name.as_bytes()))
}

/// The lock lasts until the file is closed.
fn read_locked(file: &mut File) -> io::Result<Vec<u8>> {
    for _ in 0..LOCK_WAIT_MILLIS {
        match file.try_lock() {
            Ok(()) => {
                let mut bytes = Vec::new();
                return file.read_to_end(&mut bytes).map(|_| bytes);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
    Err(io::Error::other("another process keeps it locked"))
}
