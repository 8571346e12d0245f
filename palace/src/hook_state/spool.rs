//! Batches that could not be filed, each in a synced file of its own.
//!
//! A file's name is its source's hash and a serial number, so a source's batches are filed in order.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use loci_core::{Batch, Bookmark, Error, Filed, Result, at};
use loci_graph::is_named_after;
use loci_store::{IfBusy, Store, Task, Writer, folder, regular, sync_dir};
use serde::{Deserialize, Serialize};

use super::health::HookStep;
use super::{HookState, MEMOS, file_name};
use crate::filing;

const SPOOL: &str = "spool";
const EXTENSION: &str = "json";

/// The spool is longest when the palace is busiest, so its batches share their turns at writing.
const TURN: Duration = Duration::from_millis(500);

/// A spool may outlive the release that wrote it, so a variant is never changed.
#[derive(Serialize, Deserialize)]
enum SpoolFile {
    V1(Batch),
}

impl HookState {
    /// Keeps a batch, less its private spans, until it can be filed. When this returns, it is on disk.
    ///
    /// Fails with [`Error::Overtaken`] if another process has just done so for the same source.
    pub fn spool(&self, mut batch: Batch) -> Result<()> {
        batch.redact();
        let last = self.last_of(&batch.source);
        let serial = last.as_ref().and_then(|last| {
            last.file_stem()?.to_str()?.rsplit_once('-')?.1.parse::<u64>().ok()?.checked_add(1)
        });
        let source = file_name(batch.source.as_bytes());
        let name = format!("{source}-{:08}.{EXTENSION}", serial.unwrap_or(0));
        let bytes =
            serde_json::to_vec(&SpoolFile::V1(batch)).expect("a batch has only string keys");
        // A hook and the worker may have read the same lines at once.
        if last.is_some_and(|last| regular::read(&last).is_ok_and(|spooled| spooled == bytes)) {
            return Ok(());
        }
        let is_kept = self.somewhere(SPOOL, |place| {
            let write = || {
                let mut file = tempfile::NamedTempFile::new_in(place)?;
                file.write_all(&bytes)?;
                file.as_file().sync_all()?;
                match file.persist_noclobber(place.join(&name)) {
                    Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
                    outcome => outcome.map(|_| true).map_err(|failure| failure.error),
                }
            };
            let is_kept = write().map_err(at(place))?;
            place.ancestors().take(2).for_each(sync_dir);
            Ok(is_kept)
        })?;
        if is_kept { Ok(()) } else { Err(Error::Overtaken) }
    }

    /// How far a source has been spooled; none if nothing of it waits.
    pub fn bookmark(&self, source: &str) -> Option<Bookmark> {
        let SpoolFile::V1(batch) =
            serde_json::from_slice(&regular::read(&self.last_of(source)?).ok()?).ok()?;
        Some(batch.to)
    }

    fn last_of(&self, source: &str) -> Option<PathBuf> {
        let prefix = file_name(source.as_bytes());
        let is_of_source = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
        };
        self.spooled().into_iter().rfind(is_of_source)
    }

    pub(super) fn spooled(&self) -> Vec<PathBuf> {
        self.in_spool(true)
    }

    /// The batches that wait; or else those that were set aside, or never finished.
    fn in_spool(&self, waits: bool) -> Vec<PathBuf> {
        let entries = self.places(SPOOL).flat_map(fs::read_dir).flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        files.retain(|path| {
            path.extension().is_some_and(|extension| extension == EXTENSION) == waits
        });
        files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
        files
    }

    /// How many batches wait, and how many were set aside.
    pub(crate) fn spool_counts(&self) -> (usize, usize) {
        (
            self.spooled().len(),
            self.in_spool(false).iter().filter(|path| path.extension().is_some()).count(),
        )
    }

    /// Deletes the memos, and what can never be filed, if they hold a text that is being forgotten.
    pub(crate) fn discard_holding(&self, text: &str) -> Result<()> {
        let quoted = serde_json::Value::from(text).to_string();
        let holds = |path: &PathBuf| {
            regular::read(path).is_ok_and(|bytes| {
                is_named_after(&String::from_utf8_lossy(&bytes), &quoted[1..quoted.len() - 1])
            })
        };
        let memos =
            self.places(MEMOS).flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
        memos.chain(self.in_spool(false)).filter(holds).try_for_each(|path| folder::remove(&path))
    }

    pub fn has_spool(&self) -> bool {
        !self.spooled().is_empty()
    }

    /// A file is removed only after its batch has been committed.
    pub(crate) fn unspool(&self, store: &Store) -> Result<Filed> {
        let mut filed = Filed::default();
        if !self.has_spool() {
            return Ok(filed);
        }
        // Only what waits now, since hooks may add to it for as long as the palace is busy.
        let mut waiting = self.spooled().into_iter().peekable();
        while waiting.peek().is_some() {
            // For one turn, so that a worker at low priority holds up no one for longer.
            let _lock = self.folder.lock(Task::Spool, IfBusy::Wait)?;
            let taken = store.change(|writer| {
                let (began, mut taken) = (Instant::now(), Vec::new());
                for path in waiting.by_ref() {
                    match regular::read(&path).map(|bytes| serde_json::from_slice(&bytes)) {
                        Ok(Ok(SpoolFile::V1(batch))) => {
                            filed += file(writer, batch)?;
                            taken.push(path);
                        }
                        // Another process has filed it.
                        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                        Err(cause) if path.is_file() => return Err(at(&path)(cause)),
                        _ => filed.warnings.push(set_aside(&path)?),
                    }
                    if began.elapsed() > TURN {
                        break;
                    }
                }
                Ok(taken)
            })?;
            taken.iter().try_for_each(|path| fs::remove_file(path).map_err(at(path)))?;
        }
        self.report("spool", &[(HookStep::Save, Ok(()))], store.now())?;
        Ok(filed)
    }
}

fn file(writer: &Writer, batch: Batch) -> Result<Filed> {
    match filing::file(writer, batch.clone()) {
        // The source was filed some other way meanwhile, perhaps after it had changed. Ids absorb the
        // repeats, and the empty bookmark has it read from its start next time.
        Err(Error::Overtaken) => {
            filing::file(writer, Batch { from: None, to: Bookmark::default(), ..batch })
        }
        outcome => outcome,
    }
}

fn set_aside(path: &Path) -> Result<String> {
    let aside = path.with_extension("unreadable");
    fs::rename(path, &aside).map_err(at(path))?;
    Ok(format!(
        "{} is damaged, or from a newer Loci, and was set aside; `loci mine` files its transcript if that still exists",
        aside.display()
    ))
}
