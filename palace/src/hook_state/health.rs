//! What went wrong in hooks, which have no one to tell at the time.

use loci_core::{DAY_MILLIS, Hint, Result, Time, Warnings, brief, mask, message, word_enum};
use serde::{Deserialize, Serialize};

use super::HookState;

const MEMO: &str = "health";

/// A fault that has not come back for a week is dropped.
const FAULT_LIFE_MILLIS: i64 = 7 * DAY_MILLIS;

word_enum! {
    pub enum HookStep {
        /// Its command line.
        Usage = "usage",
        /// What the host sent it.
        Input = "input",
        Config = "config",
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

impl HookStep {
    /// Whether one hook's success at this step shows that it works for all.
    fn is_shared(self) -> bool {
        matches!(self, Self::Config | Self::Transcript | Self::Save | Self::Lock)
    }
}

/// How a step went: well, or not, with the cause and the next step.
pub type StepOutcome = (HookStep, Result<(), String>);

/// How well the hooks are doing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct HookHealth {
    /// When a hook last brought the palace up to date with a transcript.
    pub last_saved_at: Option<Time>,
    pub spooled: u64,
    /// Those of the last week, the latest first.
    pub faults: Vec<HookFault>,
}

/// One hook's failures at one step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HookFault {
    /// The hook's event, or `worker`.
    pub hook: String,
    /// The step.
    #[serde(rename = "trouble")]
    pub step: HookStep,
    pub message: String,
    pub count: u64,
    pub last_at: Time,
    /// Whether that step has succeeded since.
    pub is_resolved: bool,
    /// Whether the start of a conversation has mentioned it since.
    pub is_told: bool,
}

impl HookHealth {
    pub fn warnings(&self) -> Warnings {
        let faults = self.faults.iter().filter(|fault| !fault.is_resolved);
        let spooled = (self.spooled > 0).then(|| {
            message!("part of a conversation waits in the spool; ", Hint::RunIndex, " files it")
        });
        faults
            .map(|fault| format!("the {} hook failed: {}", fault.hook, fault.message).into())
            .chain(spooled)
            .collect()
    }

    fn drop_old(&mut self, now: Time) {
        self.faults.retain(|fault| now.millis() - fault.last_at.millis() < FAULT_LIFE_MILLIS);
    }

    fn resolve(&mut self, hook: &str, step: HookStep) {
        for fault in &mut self.faults {
            fault.is_resolved |= fault.step == step && (step.is_shared() || fault.hook == hook);
        }
    }

    fn add(&mut self, hook: &str, step: HookStep, message: &str, now: Time) {
        let is_same = |fault: &mut HookFault| fault.step == step && fault.hook == hook;
        let before = self.faults.extract_if(.., is_same).last();
        // Someone who runs sessions without transcripts on purpose need not hear of each.
        let is_old_news = |before: &HookFault| {
            before.is_told
                && step == HookStep::Transcript
                && now.millis() - before.last_at.millis() < DAY_MILLIS
        };
        let fault = HookFault {
            hook: hook.to_owned(),
            step,
            message: brief(&mask(message), 600),
            count: before.as_ref().map_or(0, |before| before.count) + 1,
            last_at: now,
            is_resolved: false,
            is_told: before.as_ref().is_some_and(is_old_news),
        };
        self.faults.insert(0, fault);
    }
}

impl HookState {
    /// Records how a hook's steps went. A step that both failed and succeeded has failed.
    pub fn report(&self, hook: &str, findings: &[StepOutcome], now: Time) -> Result<()> {
        self.memo(MEMO, |capture: &mut HookHealth| {
            for (step, _) in findings.iter().filter(|(_, outcome)| outcome.is_ok()) {
                capture.resolve(hook, *step);
                if *step == HookStep::Save {
                    capture.resolve(hook, HookStep::Lock);
                    capture.last_saved_at = Some(now);
                }
            }
            for (step, outcome) in findings {
                if let Err(message) = outcome {
                    capture.add(hook, *step, message, now);
                }
            }
            capture.drop_old(now);
        })
    }

    pub fn capture(&self, now: Time) -> HookHealth {
        let mut capture: HookHealth = self.peek(MEMO);
        capture.drop_old(now);
        capture.spooled = self.spooled().len() as u64;
        capture
    }

    /// The faults that no one has been told of since they last happened, which now count as told,
    /// and any that still keeps conversations from being saved.
    pub fn take_untold(&self) -> Result<Vec<HookFault>> {
        self.memo(MEMO, |capture: &mut HookHealth| {
            let is_due = |fault: &&HookFault| match fault.step {
                // The spool has made up for it.
                HookStep::Lock => !fault.is_resolved,
                HookStep::Save => !fault.is_resolved || !fault.is_told,
                _ => !fault.is_told,
            };
            let untold = capture.faults.iter().filter(is_due).cloned().collect();
            capture.faults.iter_mut().for_each(|fault| fault.is_told = true);
            untold
        })
    }
}
