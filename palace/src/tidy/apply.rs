//! Reviewed consolidation: a plan, a person's decisions, and carrying those out.

use std::collections::BTreeSet;

use loci_core::{Error, Result};
use loci_store::{IfBusy, Task, Undone, undo};

use super::plan_file::Decisions;
use super::{Decision, Plan, Tidied};
use crate::context::part;
use crate::tidy;

part! {
    /// Reviewed consolidation.
    Tidying
}

impl Tidying<'_> {
    /// Works out what could be tidied, and writes that to a file with the decisions so far.
    pub fn plan(&self) -> Result<Plan> {
        if !self.store.exists() {
            return tidy::survey(&self.store, &Decisions::default());
        }
        let _lock = self.folder.lock(Task::Tidy, IfBusy::Wait)?;
        self.write_plan(&Decisions::read(&self.folder)?)
    }

    /// Marks lines of the last plan, by their ids or unique prefixes of them.
    pub fn decide(&self, ids: &[impl AsRef<str>], decision: Decision) -> Result<()> {
        let _lock =
            self.store.exists().then(|| self.folder.lock(Task::Tidy, IfBusy::Wait)).transpose()?;
        let decisions = Decisions::read(&self.folder)?;
        let find = |prefix: &str| {
            let wanted = prefix.trim().to_lowercase();
            let mut found =
                decisions.ids(None).filter(|id| !wanted.is_empty() && id.starts_with(&wanted));
            match (found.next(), found.next()) {
                (Some(id), None) => Ok(id),
                (Some(first), Some(second)) => Err(Error::ambiguous(prefix, first, second)),
                (None, _) => Err(Error::not_found(format!(
                    "no suggestion has the id {prefix:?}; `loci tidy` lists them"
                ))),
            }
        };
        let ids = ids.iter().map(|id| find(id.as_ref())).collect::<Result<Vec<_>>>()?;
        if ids.is_empty() { Ok(()) } else { decisions.mark(&self.folder, &ids, decision) }
    }

    /// Carries out the accepted lines that still apply, in one transaction. With `seen`, it refuses
    /// unless just those are accepted.
    pub fn apply(&self, seen: Option<&[String]>) -> Result<Tidied> {
        let mut tidied = Tidied::default();
        if !self.store.exists() {
            return Ok(tidied);
        }
        let _lock = self.folder.lock(Task::Tidy, IfBusy::Wait)?;
        let decisions = Decisions::read(&self.folder)?;
        let ids: Vec<&str> = decisions.ids(Some(Decision::Accepted)).collect();
        if seen.is_some_and(|seen| {
            BTreeSet::from_iter(seen.iter().map(String::as_str))
                != BTreeSet::from_iter(ids.iter().copied())
        }) {
            return Err(Error::invalid(
                "the plan has been marked elsewhere too; check it, then apply it",
            ));
        }
        if ids.is_empty() {
            return Ok(tidied);
        }
        let mut accepted = self.survey(&decisions)?.suggestions;
        accepted.retain(|suggestion| suggestion.decision == Decision::Accepted);
        accepted.sort_by_key(tidy::Suggestion::turn);
        let stale = ids.iter().filter(|id| accepted.iter().all(|suggestion| suggestion.id != **id));
        tidied
            .warnings
            .extend(stale.map(|id| format!("{id} was left, since what it was about has changed")));
        self.store.change(|writer| {
            undo::undoably(writer, || {
                for suggestion in accepted {
                    match writer.attempt(|| suggestion.carry_out(writer))? {
                        Ok(()) => tidied.applied.push(suggestion),
                        Err(
                            error @ (Error::Invalid(_)
                            | Error::NotFound(_)
                            | Error::NoSuchDrawer(_)
                            | Error::Graph(_)),
                        ) => {
                            tidied.warnings.push(format!("{} was left: {error}", suggestion.id));
                        }
                        Err(error) => return Err(error),
                    }
                }
                Ok(())
            })
        })?;
        decisions.mark(&self.folder, &ids, Decision::Open)?;
        self.write_plan(&Decisions::read(&self.folder)?)?;
        Ok(tidied)
    }

    /// Takes back the last tidying that has not been. What has changed again since stays as it is.
    /// With `seen`, it refuses unless that is the last one's id.
    pub fn undo(&self, seen: Option<&str>) -> Result<Undone> {
        if undo::count_tidyings(&self.store)? == 0 {
            return Err(Error::not_found("there is no tidying to undo; `loci tidy` makes a plan"));
        }
        self.store.change(|writer| match (seen, undo::last_tidying(writer)?) {
            (Some(seen), Some(last)) if last.id != seen => {
                Err(Error::invalid("that is no longer the last tidying; look at the plan again"))
            }
            _ => undo::undo(writer),
        })
    }

    pub(crate) fn survey(&self, decisions: &Decisions) -> Result<Plan> {
        let _moment = self.store.snapshot()?;
        tidy::survey(&self.store, decisions)
    }

    fn write_plan(&self, decisions: &Decisions) -> Result<Plan> {
        let plan = self.survey(decisions)?;
        decisions.write(&self.folder, &plan)?;
        Ok(Plan { file: Some(self.folder.plan().display().to_string()), ..plan })
    }
}
