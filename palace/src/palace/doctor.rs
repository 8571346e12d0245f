//! Checking a palace, and repairing what can be derived again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;

use super::Palace;
use super::forgetting::UNPURGED;
use crate::error::{Error, Result};
use crate::filing::{self, Batch, Bookmark, Filed};
use crate::folder::{IfBusy, Task};
use crate::index::{Indexed, Indexing, Progress, Soundness, Vectors};
use crate::vocabulary::words;

words! {
    /// How a check came out, from best to worst.
    pub enum Verdict {
        /// Nothing is amiss.
        Ok = "ok",
        /// Something is unfinished, or worth knowing.
        Warning = "warning",
        /// Something is damaged or missing.
        Failed = "failed",
    }
}

/// What was found about one part of a palace.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The part.
    pub name: &'static str,
    /// How it came out.
    pub verdict: Verdict,
    /// What was found, and what to do about it.
    pub message: String,
}

impl Check {
    /// The name of the check whose failure calls for [`Palace::salvage`].
    pub const DATABASE: &str = "database";

    /// A check's outcome.
    pub fn new(name: &'static str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self { name, verdict, message: message.into() }
    }

    /// For a database that cannot be opened or read.
    pub fn of_damage(cause: &str) -> Self {
        Self::new(
            Self::DATABASE,
            Verdict::Failed,
            format!(
                "it is damaged ({cause}); `loci doctor --fix` salvages it, and keeps the old file"
            ),
        )
    }
}

impl Palace {
    /// Checks the database, each drawer, both indexes and the spool. It changes nothing.
    pub fn examine(&self) -> Result<Vec<Check>> {
        if !self.store.exists() {
            return Ok(vec![if self.folder.index().exists() {
                let message = "palace.db is gone, though its index is here; put it back, `loci restore` a backup, or file something to begin anew";
                Check::new("palace", Verdict::Failed, message)
            } else {
                Check::new(
                    Check::DATABASE,
                    Verdict::Warning,
                    Error::NoPalace(self.folder.path().to_owned()).to_string(),
                )
            }]);
        }
        let (drawers, damaged) = match self.store.verify() {
            Err(Error::Damaged(cause)) => return Ok(vec![Check::of_damage(&cause)]),
            outcome => outcome?,
        };
        let texts = match &damaged[..] {
            [] => (Verdict::Ok, format!("all {drawers} agree with their checksums")),
            some => {
                let ids: Vec<String> = some.iter().take(10).map(|id| id.short()).collect();
                let cure = "`loci doctor --fix` mends those whose transcripts still exist; for others, restore a backup, or edit or forget them";
                (
                    Verdict::Failed,
                    format!(
                        "{} of {drawers} have changed on disk ({}); {cure}",
                        some.len(),
                        ids.join(", ")
                    ),
                )
            }
        };
        let purge = self.store.purge_owed()?.map(|_| {
            Check::new(
                "forgetting",
                Verdict::Warning,
                format!("{UNPURGED}; `loci doctor --fix` erases them"),
            )
        });
        let spool = match self.porch().spool_counts() {
            (0, 0) => (Verdict::Ok, "empty".to_owned()),
            (waiting, 0) => (
                Verdict::Warning,
                format!("{waiting} batches wait; `loci doctor --fix` files them"),
            ),
            (_, unreadable) => (
                Verdict::Warning,
                format!(
                    "{unreadable} batches could not be read, and lie in it as .unreadable; delete them once their transcripts are filed"
                ),
            ),
        };
        let checks = [
            Check::new(Check::DATABASE, Verdict::Ok, "SQLite finds it whole"),
            Check::new("drawers", texts.0, texts.1),
            index_check("keywords", || self.keywords().check())?,
            index_check("vectors", || self.examine_vectors())?,
            Check::new("spool", spool.0, spool.1),
        ];
        let settings = self.porch().settings().err();
        let settings =
            settings.map(|fault| Check::new("settings", Verdict::Warning, fault.to_string()));
        Ok(checks.into_iter().chain(purge).chain(settings).chain(self.check_access()).collect())
    }

    /// An owner may mean the database or its folder to be read-only, but no file of SQLite's alone.
    fn check_access(&self) -> Option<Check> {
        let Err(Error::ReadOnly(path)) = self.store.ensure_writable() else { return None };
        let is_meant = path == self.folder.database() || path == self.folder.path();
        Some(Check::new(
            "access",
            if is_meant { Verdict::Warning } else { Verdict::Failed },
            format!("{} is read-only; nothing is filed until you can write to it", path.display()),
        ))
    }

    fn examine_vectors(&self) -> Result<Soundness> {
        let Some(_lock) = self.folder.lock_to_look(Task::Vectors) else {
            return Ok(Soundness::Busy);
        };
        Vectors::paths(&self.folder).iter().try_fold(Soundness::Unbuilt, |best, path| {
            Ok(best.max(Vectors::examine(path, &self.store)?))
        })
    }

    /// Builds the keyword index anew, and the vectors if they are damaged, and then does all that
    /// [`Palace::index`] does. It deletes no drawer, and downloads nothing.
    pub fn repair(&self, progress: &mut dyn FnMut(Progress)) -> Result<Indexed> {
        self.store.change(|writer| writer.rejoin().and_then(|()| writer.recount()))?;
        self.keywords().discard()?;
        {
            let _lock = self.folder.lock(Task::Vectors, IfBusy::Wait)?;
            for path in Vectors::paths(&self.folder) {
                if guarded(|| Vectors::examine(&path, &self.store)).is_err() {
                    Vectors::strip(&path, &self.store)?;
                }
            }
        }
        self.index(Indexing { offline: true, ..Indexing::default() }, progress)
    }

    /// Like [`Palace::file`], and also writes again any text that has changed on disk.
    pub fn mend(&self, batch: Batch) -> Result<Filed> {
        self.store.change(|writer| filing::mend(writer, batch))
    }

    /// Every file that has been read, with how far.
    pub fn sources(&self) -> Result<Vec<(String, Bookmark)>> {
        self.store.bookmarks()
    }
}

/// A library may well panic on a damaged file.
fn guarded(check: impl FnOnce() -> Result<Soundness>) -> Result<Soundness> {
    catch_unwind(AssertUnwindSafe(check))
        .unwrap_or_else(|_| Err(Error::Index("it cannot be read".to_owned())))
}

fn index_check(name: &'static str, check: impl FnOnce() -> Result<Soundness>) -> Result<Check> {
    let (verdict, message) = match guarded(check) {
        Ok(Soundness::Sound { drawers }) => {
            (Verdict::Ok, format!("agrees with the database on {drawers} drawers"))
        }
        Ok(Soundness::Unbuilt) => (Verdict::Ok, "not built yet; `loci index` builds it".to_owned()),
        Ok(Soundness::Busy) => (
            Verdict::Warning,
            "being written by another process; check again when that has finished".to_owned(),
        ),
        Err(Error::Index(cause)) => {
            (Verdict::Failed, format!("damaged ({cause}); `loci doctor --fix` builds it again"))
        }
        Err(error) => return Err(error),
    };
    Ok(Check::new(name, verdict, message))
}
