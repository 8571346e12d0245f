//! The one background process of a palace. It looks again for what the host wrote after a hook
//! had run, files the spool, indexes, embeds, syncs and exits.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use loci_palace::{
    CatchUp, HookSettings, HookState, HookStep, IndexRequest, Palace, Progress, Scope, StepOutcome,
    SyncRequest, SyncWith, Time, WorkerLock,
};
use serde::{Deserialize, Serialize};

use super::guard::Log;
use super::neighbours;
use super::underway::Tracker;
use crate::hosts::{HEADLESS, project_folder};
use crate::location::{Location, given_phrase, new_phrase};

const JOBS: &str = "jobs";
const DOWNLOAD: &str = "download";
const SYNC: &str = "sync";

/// How often transcripts are looked at, and for how long after the last hook.
const PAUSE: Duration = Duration::from_millis(300);
const LINGER: Duration = Duration::from_millis(2500);

const CATCH_UP_PAUSE: Duration = Duration::from_secs(120);

/// A machine without a network should not try for the model at every turn.
const DOWNLOAD_PAUSE_MILLIS: i64 = 3_600_000;

/// A server asks as it starts. Once an upgrade has replaced the file, Linux gives a path that is not there.
static PROGRAM: LazyLock<io::Result<PathBuf>> = LazyLock::new(std::env::current_exe);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Jobs {
    is_wanted: bool,
    pub(super) transcripts: BTreeSet<(PathBuf, Scope)>,
    /// Transcripts whose neighbours should be caught up on.
    pub(super) sweeps: BTreeSet<(PathBuf, CatchUp)>,
    pub(super) histories: BTreeSet<CatchingUp>,
    /// Folders whose repositories may have new commits.
    pub(super) projects: BTreeSet<PathBuf>,
}

/// A host whose history should be caught up on, from within a project.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct CatchingUp {
    pub(super) host: String,
    pub(super) project: PathBuf,
    pub(super) reach: CatchUp,
}

/// Does `work`, and has the hosts without hooks caught up on before it, during it and after it. Their
/// MCP server is all of Loci that they start.
pub(crate) fn keep_catching_up<T>(location: &Location, work: impl FnOnce() -> T) -> T {
    LazyLock::force(&PROGRAM);
    let ask = || {
        let hook_state = HookState::of(&location.folder)?;
        let HookSettings { follow, catch_up: reach, .. } = hook_state.settings()?;
        if follow.is_empty() || reach == CatchUp::Off || std::env::var_os(HEADLESS).is_some() {
            return Ok(());
        }
        let histories = follow.into_iter().map(|host| CatchingUp {
            host,
            project: project_folder(None),
            reach,
        });
        start_worker(
            location,
            &hook_state,
            Jobs { histories: histories.collect(), ..Jobs::default() },
        )
    };
    let ask =
        || ask().unwrap_or_else(|error: anyhow::Error| tracing::warn!(%error, "no catching up"));
    let (working, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            ask();
            while ended.recv_timeout(CATCH_UP_PAUSE) == Err(RecvTimeoutError::Timeout) {
                ask();
            }
            ask();
        });
        let _working = working;
        work()
    })
}

/// Has the worker sync when it is done, with the remotes that ask for that.
pub(crate) fn ask_for_sync(hook_state: &HookState, is_urgent: bool) -> Result<()> {
    Ok(hook_state.memo(SYNC, |asked: &mut Option<bool>| *asked = (*asked).max(Some(is_urgent)))?)
}

/// Leaves a job, and starts the worker unless it is there.
pub(crate) fn start_worker(location: &Location, hook_state: &HookState, more: Jobs) -> Result<()> {
    hook_state.memo(JOBS, |jobs: &mut Jobs| {
        jobs.is_wanted = true;
        jobs.transcripts.extend(more.transcripts);
        jobs.sweeps.extend(more.sweeps);
        jobs.histories.extend(more.histories);
        jobs.projects.extend(more.projects);
    })?;
    if hook_state.has_worker() {
        return Ok(());
    }
    let spawn = || {
        let mut command = Command::new(PROGRAM.as_ref().map_err(io::Error::kind)?);
        command.arg("worker").arg("--palace").arg(&location.folder).env_remove("LOCI_NOW");
        command.args(location.stopped_at.map(|now| format!("--now={now}")));
        // It must hold on to neither the host's pipes nor the user's folder.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.current_dir(location.folder.ancestors().last().unwrap_or(&location.folder));
        detach(&mut command);
        command.spawn().map(drop)
    };
    spawn().context("the background worker could not be started; run `loci index` instead")
}

#[cfg(unix)]
fn detach(command: &mut Command) {
    // In a group of its own, it outlives the signal that ends the host's.
    std::os::unix::process::CommandExt::process_group(command, 0);
}

#[cfg(windows)]
fn detach(command: &mut Command) {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    // With no console at all, each `git` that it runs would open a window.
    const CREATE_NO_WINDOW: u32 = 0x800_0000;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x4000;
    const HANDLE_FLAG_INHERIT: u32 = 1;
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    // A child inherits these even when it is given others, and the host would wait for it to close them.
    for handle in [std::io::stdout().as_raw_handle(), std::io::stderr().as_raw_handle()] {
        // SAFETY: it changes one flag of a handle, and fails harmlessly on an invalid one.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | BELOW_NORMAL_PRIORITY_CLASS;
    std::os::windows::process::CommandExt::creation_flags(command, flags);
}

pub(crate) fn run_worker(location: &Location) -> Result<()> {
    // Where that is refused, it only runs at the usual priority.
    #[cfg(unix)]
    let _ = rustix::process::nice(10);
    let hook_state = HookState::of(&location.folder)?;
    // A hook that found the lock taken has left its job to us, so we look once more after freeing it.
    while hook_state.peek::<Jobs>(JOBS).is_wanted
        && let Some(lock) = hook_state.lock_worker()?
    {
        let (log, findings) = Log::new();
        log.catch_panics();
        let mut worker = Worker {
            location,
            hook_state: &hook_state,
            lock,
            log,
            findings,
            watched: BTreeSet::new(),
            asked_at: Instant::now(),
        };
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| worker.work()));
        worker.report();
        if !matches!(outcome, Ok(Ok(()))) {
            break;
        }
    }
    // Without the lock, so that a slow network keeps no other worker from saving.
    if hook_state.peek::<Option<bool>>(SYNC).is_some()
        && !hook_state.has_worker()
        && let Some(is_urgent) = hook_state.memo(SYNC, Option::<bool>::take)?
    {
        let request = SyncRequest {
            with: SyncWith::Automatic { is_urgent },
            phrase: given_phrase()?,
            new_phrase: new_phrase()?,
            ..SyncRequest::default()
        };
        location.open()?.sync(&request, &mut |_| {})?;
    }
    Ok(())
}

struct Worker<'a> {
    location: &'a Location,
    hook_state: &'a HookState,
    lock: WorkerLock,
    log: Log,
    findings: Receiver<StepOutcome>,
    watched: BTreeSet<(PathBuf, Scope)>,
    asked_at: Instant,
}

impl Worker<'_> {
    fn work(&mut self) -> Result<()> {
        let mut palace = None;
        while self.asked_at.elapsed() < LINGER {
            std::thread::sleep(PAUSE);
            if self.lock.is_orphaned() {
                return Ok(());
            }
            let opened = palace.take().and_then(Result::ok).map_or_else(
                || self.location.create(),
                |mut palace: Palace| palace.refresh().map(|()| palace),
            );
            if self.look(&opened)?
                && let Ok(opened_palace) = &opened
            {
                self.index(opened_palace, &opened);
                // It may have taken long, and the host may have written meanwhile.
                self.look(&opened)?.then(|| self.index(opened_palace, &opened));
            }
            self.report();
            palace = Some(opened);
        }
        self.hook_state.prune();
        self.log.pass(HookStep::Crash);
        Ok(())
    }

    /// Takes on new jobs and saves what has been written. Returns whether there was any of either.
    fn look(&mut self, palace: &loci_palace::Result<Palace>) -> Result<bool> {
        let jobs: Jobs = self.hook_state.memo(JOBS, std::mem::take)?;
        self.watched.extend(jobs.transcripts);
        let mut sources = neighbours::with_subagents(&self.watched);
        sources.extend(
            jobs.sweeps
                .iter()
                .flat_map(|(transcript, reach)| neighbours::all_around(transcript, *reach)),
        );
        sources.extend(
            jobs.histories
                .iter()
                .flat_map(|it| neighbours::history_of(&it.host, &it.project, it.reach)),
        );
        let unspooled = palace.as_ref().is_ok_and(|palace| self.unspool(palace));
        let (calendar, log) = (self.location.calendar(), |step| self.log.record(step));
        let saved = Palace::save(palace, self.hook_state, &calendar, &sources, u64::MAX, &log);
        if let Ok(palace) = palace
            && (jobs.is_wanted || unspooled || saved > 0)
        {
            // Saving has told of any fault that this could meet, and it is tried again next time.
            let _ = palace.sources().reread(&mut |_| {});
            // Nor is it a fault of capture that git is missing. `loci mine` tells of that.
            jobs.projects.iter().for_each(|folder| _ = palace.sources().follow_commits(folder));
        }
        if jobs.is_wanted {
            self.asked_at = Instant::now();
        }
        Ok(jobs.is_wanted || unspooled || saved > 0)
    }

    fn unspool(&self, palace: &Palace) -> bool {
        if !self.hook_state.has_spool() {
            return false;
        }
        let filed = self.log.note(HookStep::Save, palace.sources().unspool());
        filed
            .iter()
            .flat_map(|filed| &filed.warnings)
            .for_each(|warning| self.log.fail(HookStep::Index, warning));
        filed.is_some()
    }

    fn index(&mut self, palace: &Palace, opened: &loci_palace::Result<Palace>) {
        if self.hook_state.has_spool() {
            return;
        }
        let mut indexing = IndexRequest { share: true, ..IndexRequest::default() };
        let now = self.location.now();
        let is_recent =
            |tried: Time| (0..DOWNLOAD_PAUSE_MILLIS).contains(&(now.millis() - tried.millis()));
        indexing.offline = self.hook_state.peek::<Option<Time>>(DOWNLOAD).is_some_and(is_recent);
        let (mut looked_at, mut tracker) = (Instant::now(), Tracker::new(self.hook_state));
        let indexed = palace.indexes().update(indexing, &mut |progress| {
            tracker.follow(&progress);
            // An hour of embedding must not hold up the next turn.
            if matches!(progress, Progress::Embedding { .. }) && looked_at.elapsed() > PAUSE {
                if self.lock.is_orphaned() {
                    std::process::exit(0);
                }
                if self.look(opened).unwrap_or(false) {
                    let mut keywords = indexing;
                    keywords.keywords_only = true;
                    self.log.note(HookStep::Index, palace.indexes().update(keywords, &mut |_| {}));
                }
                looked_at = Instant::now();
            }
        });
        // A missing model is no fault of capture, and `status` tells of it anyway.
        let lacks_model = self
            .log
            .note(HookStep::Index, indexed)
            .is_some_and(|indexed| !indexed.warnings.is_empty());
        if lacks_model && !indexing.offline {
            self.log
                .note(HookStep::Index, self.hook_state.memo(DOWNLOAD, |tried| *tried = Some(now)));
        }
    }

    fn report(&self) {
        let findings: Vec<StepOutcome> = self.findings.try_iter().collect();
        if !findings.is_empty() && !self.lock.is_orphaned() {
            // If that cannot be written, the next hook finds it out too, and has someone to tell.
            let _ = self.hook_state.report("worker", &findings, self.location.now());
        }
    }
}
