//! Running a hook's work so that neither a panic nor a hang can reach the host.

use std::fmt::Display;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use loci_palace::{HookStep, StepOutcome};

/// Where a hook notes how each step went. What it has noted survives whatever it meets later.
#[derive(Clone)]
pub(super) struct Log(Sender<StepOutcome>);

impl Log {
    pub(super) fn new() -> (Self, mpsc::Receiver<StepOutcome>) {
        let (sender, receiver) = mpsc::channel();
        (Self(sender), receiver)
    }

    /// Gives the step's value, if it has one.
    pub(super) fn note<T>(&self, step: HookStep, outcome: Result<T, impl Display>) -> Option<T> {
        self.record((step, outcome.as_ref().map(drop).map_err(|error| format!("{error:#}"))));
        outcome.ok()
    }

    pub(super) fn record(&self, outcome: StepOutcome) {
        // A cause may quote a transcript, so only the step is traced.
        tracing::debug!(step = %outcome.0, ok = outcome.1.is_ok(), "hook step");
        // The receiver is gone only when the process is about to end.
        let _ = self.0.send(outcome);
    }

    pub(super) fn pass(&self, step: HookStep) {
        self.note(step, Ok::<_, &str>(()));
    }

    pub(super) fn fail(&self, step: HookStep, cause: impl Display) {
        self.note::<()>(step, Err(cause));
    }

    /// Has a panic noted by its place alone, since its message may quote a conversation.
    pub(super) fn catch_panics(&self) {
        let log = self.clone();
        std::panic::set_hook(Box::new(move |panic| {
            let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
            log.fail(
                HookStep::Crash,
                format_args!("it panicked{place}; please report this as a bug"),
            );
        }));
    }
}

/// Work that is still under way at the limit ends with the process. A transaction then rolls back,
/// and the worker, which was started first, does it over.
pub(super) fn run<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce(&Log) -> T + Send + 'static,
) -> (Option<T>, Vec<StepOutcome>) {
    let (log, findings) = Log::new();
    log.catch_panics();
    let (sender, receiver) = mpsc::channel();
    let own_log = log.clone();
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work(&own_log))));
    let outcome = match thread.map(|_| receiver.recv_timeout(limit)) {
        Ok(Ok(outcome)) => Some(outcome),
        Ok(Err(RecvTimeoutError::Disconnected)) => None,
        Ok(Err(RecvTimeoutError::Timeout)) => {
            log.fail(HookStep::Crash, format_args!(
                "it gave up after {limit:.0?} and left the rest to the background; if this goes on, run `loci index`"
            ));
            None
        }
        Err(cause) => {
            log.fail(HookStep::Crash, format_args!("it could not start a thread: {cause}"));
            None
        }
    };
    let mut findings: Vec<StepOutcome> = findings.try_iter().collect();
    findings
        .extend((outcome.is_some() && !findings.is_empty()).then_some((HookStep::Crash, Ok(()))));
    (outcome, findings)
}

/// Lets tests bring about what no input should. Release builds leave it out.
pub(super) fn failpoint() {
    if cfg!(debug_assertions) {
        match std::env::var("LOCI_FAILPOINT").as_deref() {
            Ok("panic") => panic!("the failpoint is set"),
            Ok("hang") => std::thread::sleep(Duration::MAX),
            _ => {}
        }
    }
}
