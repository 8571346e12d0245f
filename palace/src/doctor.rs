//! Checking a palace, and repairing what can be derived again.

mod diagnose;

use std::panic::{AssertUnwindSafe, catch_unwind};

use loci_core::{Error, Progress, Result, id, word_enum};
use loci_search::{Soundness, Vectors};
use loci_store::{IfBusy, SALVAGED, Task, purges, verify};
use serde::Serialize;

pub(crate) use self::diagnose::diagnose;
pub use self::diagnose::{Diagnosis, DoctorRequest, Repairs};
use crate::context::part;
use crate::filing::{self, Note};
use crate::indexes::{IndexRequest, Indexed, Indexes};
use crate::purge::UNPURGED;
use crate::salvage::Replacement;

word_enum! {
    /// How a check came out, from best to worst.
    pub enum Verdict {
        Ok = "ok",
        Warning = "warning",
        Failed = "failed",
    }
}

/// What was found about one part of a palace.
#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub message: String,
}

impl Check {
    /// The name of the check whose failure calls for a salvage.
    const DATABASE: &str = "database";
    pub const CAPTURE: &str = "capture";

    pub fn new(name: &'static str, verdict: Verdict, message: impl Into<String>) -> Self {
        Self { name, verdict, message: message.into() }
    }

    fn of_damage(cause: &str) -> Self {
        Self::new(
            Self::DATABASE,
            Verdict::Failed,
            format!(
                "it is damaged ({cause}); `loci doctor --fix` salvages it, and keeps the old file"
            ),
        )
    }
}

part! {
/// Checking a palace that opens.
Doctor
}

impl Doctor<'_> {
    /// Keeps the salvaged texts that no drawer has as notes in the wing `salvaged`, and says how many.
    fn keep_strays(&self, salvaged: &Replacement) -> Result<u64> {
        let held = verify::checksums(&self.store)?;
        let strays = salvaged
            .strays
            .iter()
            .filter(|text| !text.trim().is_empty() && !held.contains(&id::checksum(text)));
        strays
            .map(|text| {
                filing::add(&self.store, &Note::new(text, SALVAGED))
                    .map(|added| u64::from(added.is_new))
            })
            .sum()
    }

    /// Checks the database, each drawer, both indexes and the spool. It changes nothing.
    pub fn examine(&self) -> Result<Vec<Check>> {
        if !self.store.exists() {
            return Ok(vec![if self.folder.index().exists() {
                let message = "palace.db is gone, though its index is here; put it back, `loci restore` a backup, or file something to begin anew";
                Check::new("palace", Verdict::Failed, message)
            } else {
                Check::new(Check::DATABASE, Verdict::Warning, self.no_palace().to_string())
            }]);
        }
        let (drawers, damaged) = match verify::check(&self.store) {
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
        let purge = purges::owed(&self.store)?.map(|_| {
            Check::new(
                "forgetting",
                Verdict::Warning,
                format!("{UNPURGED}; `loci doctor --fix` erases them"),
            )
        });
        let spool = match self.hook_state().spool_counts() {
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
        let settings = self.hook_state().settings().err();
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
    /// indexing does. It deletes no drawer, and downloads nothing.
    fn repair(&self, progress: &mut dyn FnMut(Progress)) -> Result<Indexed> {
        self.store
            .change(|writer| verify::rejoin(writer).and_then(|()| verify::recount(writer)))?;
        self.keywords().discard()?;
        {
            let _lock = self.folder.lock(Task::Vectors, IfBusy::Wait)?;
            for path in Vectors::paths(&self.folder) {
                if guarded(|| Vectors::examine(&path, &self.store)).is_err() {
                    Vectors::strip(&path, &self.store)?;
                }
            }
        }
        Indexes(self).update(IndexRequest { offline: true, ..IndexRequest::default() }, progress)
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
