//! How far the worker's long task has come, for `status` to tell.

use std::fmt;
use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use loci_palace::{HookState, Progress};
use serde::{Deserialize, Serialize};

const MEMO: &str = "underway";

/// A shorter task leaves no memo.
const NOTE_EVERY: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(crate) struct Underway {
    is_download: bool,
    percent: u64,
    left: Duration,
}

impl Underway {
    pub(crate) fn of(hook_state: &HookState) -> Option<Self> {
        hook_state.peek(MEMO)
    }

    /// From the pace since `first` was done.
    fn estimate(
        is_download: bool,
        [first, done, total]: [u64; 3],
        taken: Duration,
    ) -> Option<Self> {
        let share = total.checked_sub(done)? as f64 / done.checked_sub(first)? as f64;
        let left = Duration::try_from_secs_f64(taken.as_secs_f64() * share).ok()?;
        Some(Self { is_download, percent: 100 * done / total, left })
    }
}

impl fmt::Display for Underway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = if self.is_download { "the model's download is " } else { "" };
        write!(f, "{task}{}% done, about {} left", self.percent, HumanDuration(self.left))
    }
}

/// Keeps the memo current, until it is dropped.
pub(super) struct Tracker<'a> {
    hook_state: &'a HookState,
    /// Whether the task is a download, when it was first seen, and how much was done then.
    start: Option<(bool, Instant, u64)>,
    noted_at: Instant,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(hook_state: &'a HookState) -> Self {
        Self { hook_state, start: None, noted_at: Instant::now() }
    }

    pub(super) fn follow(&mut self, progress: &Progress) {
        let (is_download, done, total) = match *progress {
            Progress::Download { done, total } => (true, done, total),
            Progress::Embedding { done, total } => (false, done, total),
            _ => return,
        };
        // Each file of a model counts from the start.
        self.start
            .take_if(|(was_download, _, first)| *was_download != is_download || *first > done);
        let (_, began, first) = *self.start.get_or_insert((is_download, Instant::now(), done));
        if self.noted_at.elapsed() > NOTE_EVERY {
            self.note(Underway::estimate(is_download, [first, done, total], began.elapsed()));
        }
    }

    fn note(&mut self, underway: Option<Underway>) {
        // Without it, `status` only says less.
        let _ = self.hook_state.memo(MEMO, |memo| *memo = underway);
        self.noted_at = Instant::now();
    }
}

impl Drop for Tracker<'_> {
    fn drop(&mut self) {
        if Underway::of(self.hook_state).is_some() {
            self.note(None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_goes_by_the_pace_so_far() {
        let told = |counts| {
            Underway::estimate(false, counts, Duration::from_secs(60)).map(|it| it.to_string())
        };
        assert_eq!(told([100, 200, 800]).unwrap(), "25% done, about 6 minutes left");
        assert_eq!([told([5, 5, 9]), told([0, 0, 0]), told([0, 9, 5])], [None, None, None]);
    }
}
