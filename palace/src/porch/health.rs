//! What went wrong in hooks, which have no one to tell at the time.

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use super::Porch;
use crate::error::Result;
use crate::privacy::mask;
use crate::text::brief;
use crate::vocabulary::words;

const MEMO: &str = "health";

const DAY_MILLIS: i64 = 86_400_000;

/// A fault that has not come back for a week is dropped.
const FAULT_LIFE_MILLIS: i64 = 7 * DAY_MILLIS;

words! {
    /// The step at which a hook failed.
    pub enum Trouble {
        /// Its command line.
        Usage = "usage",
        /// What the host sent it.
        Input = "input",
        /// The palace's settings.
        Config = "config",
        /// Reading the transcript.
        Transcript = "transcript",
        /// Writing to the palace.
        Save = "save",
        /// Waiting for another writer.
        Lock = "lock",
        /// Reading from the palace.
        Recall = "recall",
        /// Indexing, or starting the worker that does it.
        Index = "index",
        /// It panicked, or ran out of time.
        Crash = "crash",
    }
}

impl Trouble {
    /// Whether one hook's success at this step shows that it works for all.
    fn is_shared(self) -> bool {
        matches!(self, Self::Config | Self::Transcript | Self::Save | Self::Lock)
    }
}

/// How a step went: well, or not, with the cause and the next step.
pub type Finding = (Trouble, Result<(), String>);

/// How well the hooks are doing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capture {
    /// When a hook last brought the palace up to date with a transcript.
    pub last_saved_at: Option<Time>,
    /// How many batches wait in the spool.
    pub spooled: u64,
    /// Those of the last week, the latest first.
    pub faults: Vec<Fault>,
}

/// One hook's failures at one step.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The hook's event, or `worker`.
    pub hook: String,
    /// The step.
    pub trouble: Trouble,
    /// The latest cause, and what to do about it.
    pub message: String,
    /// How often it happened.
    pub count: u64,
    /// When it last did.
    pub last_at: Time,
    /// Whether that step has succeeded since.
    pub is_resolved: bool,
    /// Whether the start of a conversation has mentioned it since.
    pub is_told: bool,
}

impl Capture {
    /// What is still amiss.
    pub fn warnings(&self) -> Vec<String> {
        let faults = self.faults.iter().filter(|fault| !fault.is_resolved);
        let spooled = (self.spooled > 0)
            .then(|| "part of a conversation waits in the spool; `loci index` files it".to_owned());
        faults
            .map(|fault| format!("the {} hook failed: {}", fault.hook, fault.message))
            .chain(spooled)
            .collect()
    }

    fn drop_old(&mut self, now: Time) {
        self.faults.retain(|fault| now.millis() - fault.last_at.millis() < FAULT_LIFE_MILLIS);
    }

    fn resolve(&mut self, hook: &str, trouble: Trouble) {
        for fault in &mut self.faults {
            fault.is_resolved |=
                fault.trouble == trouble && (trouble.is_shared() || fault.hook == hook);
        }
    }

    fn add(&mut self, hook: &str, trouble: Trouble, message: &str, now: Time) {
        let is_same = |fault: &mut Fault| fault.trouble == trouble && fault.hook == hook;
        let before = self.faults.extract_if(.., is_same).last();
        // Someone who runs sessions without transcripts on purpose need not hear of each.
        let is_old_news = |before: &Fault| {
            before.is_told
                && trouble == Trouble::Transcript
                && now.millis() - before.last_at.millis() < DAY_MILLIS
        };
        let fault = Fault {
            hook: hook.to_owned(),
            trouble,
            message: brief(&mask(message), 600),
            count: before.as_ref().map_or(0, |before| before.count) + 1,
            last_at: now,
            is_resolved: false,
            is_told: before.as_ref().is_some_and(is_old_news),
        };
        self.faults.insert(0, fault);
    }
}

impl Porch {
    /// Records how a hook's steps went. A step that both failed and succeeded has failed.
    pub fn report(&self, hook: &str, findings: &[Finding], now: Time) -> Result<()> {
        self.memo(MEMO, |capture: &mut Capture| {
            for (trouble, _) in findings.iter().filter(|(_, outcome)| outcome.is_ok()) {
                capture.resolve(hook, *trouble);
                if *trouble == Trouble::Save {
                    capture.resolve(hook, Trouble::Lock);
                    capture.last_saved_at = Some(now);
                }
            }
            for (trouble, outcome) in findings {
                if let Err(message) = outcome {
                    capture.add(hook, *trouble, message, now);
                }
            }
            capture.drop_old(now);
        })
    }

    /// How well the hooks are doing.
    pub fn capture(&self, now: Time) -> Capture {
        let mut capture: Capture = self.peek(MEMO);
        capture.drop_old(now);
        capture.spooled = self.spooled().len() as u64;
        capture
    }

    /// The faults that no one has been told of since they last happened, which now count as told,
    /// and any that still keeps conversations from being saved.
    pub fn take_untold(&self) -> Result<Vec<Fault>> {
        self.memo(MEMO, |capture: &mut Capture| {
            let is_due = |fault: &&Fault| match fault.trouble {
                // The spool has made up for it.
                Trouble::Lock => !fault.is_resolved,
                Trouble::Save => !fault.is_resolved || !fault.is_told,
                _ => !fault.is_told,
            };
            let untold = capture.faults.iter().filter(is_due).cloned().collect();
            capture.faults.iter_mut().for_each(|fault| fault.is_told = true);
            untold
        })
    }
}
