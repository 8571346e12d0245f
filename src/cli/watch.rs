//! `mine --watch`: filing what changes, until the process is stopped.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use loci_palace::{IndexRequest, MineRequest, Palace, Skip, absolute};
use notify::{Config, Event, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};

use super::app::App;
use super::mined::Mined;
use super::progress;
use crate::hooks::{Jobs, start_worker};

/// Changes are filed after this much quiet, and at the latest after the second span.
const QUIET: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(3);

type Notice = notify::Result<Event>;

pub(super) fn run(
    app: &App,
    palace: &Palace,
    mut request: MineRequest,
    no_embed: bool,
) -> Result<()> {
    let (sender, notices) = mpsc::channel();
    // Before the first pass, so that nothing falls between.
    let _watcher =
        watch::<RecommendedWatcher>(&request.paths, sender.clone()).or_else(|cause| {
            app.warn([format!(
            "the system cannot tell of changes ({cause}), so they are looked for every few seconds"
        )]);
            watch::<PollWatcher>(&request.paths, sender)
                .context("cannot watch; check the paths and their permissions")
        })?;
    let own = absolute(&app.location.folder);
    loop {
        let mined = Mined::of(palace.sources().mine(&request, &mut progress::bars())?, false);
        let report = &mined.report;
        if request.changed.is_none()
            || report.added + report.revised + report.retired + report.failed > 0
            || report.skipped.contains_key(&Skip::Unreadable)
        {
            palace.indexes().update(IndexRequest::KEYWORDS, &mut |_| {})?;
            // An hour of embedding must not hold up the next change.
            if !no_embed {
                start_worker(&app.location, &palace.hook_state(), Jobs::default())?;
            }
            mined.tell(app)?;
            if app.json {
                writeln!(std::io::stdout(), "{}", serde_json::to_string(&mined)?)?;
            }
        }
        if request.changed.is_none() {
            app.say(|out| writeln!(out, "Watching for changes; Ctrl-C stops."))?;
        }
        request.changed = Some(await_changes(&notices, &own, &request.paths)?);
    }
}

fn watch<W: Watcher + 'static>(
    paths: &[PathBuf],
    sender: Sender<Notice>,
) -> notify::Result<Box<dyn Watcher>> {
    let mut watcher = W::new(sender, Config::default().with_poll_interval(PATIENCE))?;
    for path in paths.iter().map(|path| absolute(path)) {
        match path.parent().filter(|_| path.is_file()) {
            // An editor saves by putting another file in its place.
            Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive)?,
            None => watcher.watch(&path, RecursiveMode::Recursive)?,
        }
    }
    Ok(Box::new(watcher))
}

/// The files and folders that have changed; all of `roots` if the system has lost track.
fn await_changes(
    notices: &Receiver<Notice>,
    palace: &Path,
    roots: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let paths = |notice: Notice| {
        let paths = match notice {
            // Reading them is an event too.
            Ok(event) if event.kind.is_access() => Vec::new(),
            Ok(event) if !event.need_rescan() => event.paths,
            _ => roots.to_vec(),
        };
        let reach = |path: PathBuf| match path.parent() {
            Some(folder) if path.ends_with(".gitignore") => absolute(folder),
            _ => absolute(&path),
        };
        paths
            .into_iter()
            .map(reach)
            .filter(|path| !path.starts_with(palace) && path.iter().all(|part| part != ".git"))
    };
    let mut changed = BTreeSet::new();
    while changed.is_empty() {
        changed.extend(paths(
            notices.recv().context("the system stopped telling of changes; start again")?,
        ));
    }
    let began = Instant::now();
    while began.elapsed() < PATIENCE
        && let Ok(notice) = notices.recv_timeout(QUIET)
    {
        changed.extend(paths(notice));
    }
    Ok(changed)
}
