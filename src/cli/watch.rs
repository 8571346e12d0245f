//! `mine --watch`: filing what changes, until the process is stopped.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use loci_palace::Palace;
use notify::{Config, Event, PollWatcher, RecommendedWatcher, RecursiveMode, Watcher};

use super::App;
use super::mine::{self, Args};
use crate::hooks::worker;
use crate::sources::{Source, absolute};

/// Changes are filed after this much quiet, and at the latest after the second span.
const QUIET: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(3);

type Notice = notify::Result<Event>;

pub(super) fn run(app: &App, palace: &Palace, args: &Args) -> Result<()> {
    let (sender, notices) = mpsc::channel();
    // Before the first pass, so that nothing falls between.
    let _watcher = watch::<RecommendedWatcher>(&args.paths, sender.clone()).or_else(|cause| {
        app.terminal.warn(&[format!(
            "the system cannot tell of changes ({cause}), so they are looked for every few seconds"
        )]);
        watch::<PollWatcher>(&args.paths, sender)
            .context("cannot watch; check the paths and their permissions")
    })?;
    let (own, mut changed) = (absolute(&app.address.folder), None::<BTreeSet<PathBuf>>);
    loop {
        let is_changed = |source: &Source| {
            changed
                .as_ref()
                .is_none_or(|changed| source.path.ancestors().any(|path| changed.contains(path)))
        };
        let (mut sources, failures) = args.discover();
        sources.retain(is_changed);
        let mined = mine::pour(
            app,
            palace,
            args,
            &sources,
            if changed.is_none() { failures } else { Vec::new() },
        )?;
        let report = &mined.report;
        if changed.is_none() || report.added + report.revised + report.retired + report.failed > 0 {
            palace.index(mine::keywords_only(), &mut |_| {})?;
            // An hour of embedding must not hold up the next change.
            if !args.no_embed {
                worker::summon(&app.address, &palace.porch(), &[], None)?;
            }
            mined.tell(app)?;
            if app.terminal.json {
                writeln!(std::io::stdout(), "{}", serde_json::to_string(&mined)?)?;
            }
        }
        if changed.is_none() {
            app.terminal.say(|out| writeln!(out, "Watching for changes; Ctrl-C stops."))?;
        }
        changed = Some(await_changes(&notices, &own, &args.paths)?);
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
