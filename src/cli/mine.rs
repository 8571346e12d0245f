use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc;

use anyhow::Result;
use indicatif::HumanCount;
use loci_palace::{Indexing, Palace, Placement};
use serde::Serialize;

use super::progress::{self, Unit};
use super::terminal::{BOLD, Out, count, paint};
use super::{App, watch};
use crate::sources::{Documents, Miner, Report, Sink, Source, discover_with, reread};

/// The thread that indexes keywords is woken after this much of the sources.
const BYTES_PER_INDEXING: u64 = 2 << 20;

#[derive(clap::Args, Default)]
#[command(after_help = "Example: loci mine ~/.claude/projects")]
pub(super) struct Args {
    /// Files, or folders to search for them; formats are told by content
    #[arg(required = true)]
    pub(super) paths: Vec<PathBuf>,
    /// File everything in this wing [default: each conversation's project]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
    /// File everything in this room [default: each conversation's topic]
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// Leave embedding to a later `loci index`; keyword search works at once
    #[arg(long)]
    pub(super) no_embed: bool,
    /// Say what would be filed, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Go on filing what changes, until stopped
    #[arg(long, conflicts_with_all = ["dry_run", "limit"])]
    watch: bool,
    /// What to take from folders
    #[arg(long, value_enum, ignore_case = true, default_value = "projects")]
    mode: Mode,
    /// Also take the documents that git ignores
    #[arg(long)]
    no_gitignore: bool,
    /// Take these although git ignores them, by their paths within the folder
    #[arg(long, value_name = "PATHS", value_delimiter = ',')]
    include_ignored: Vec<PathBuf>,
    /// Try only the first N files [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// MemPalace's flags that have nothing to choose here
    #[arg(long, hide = true, aliases = ["extract", "max-chunks-per-file"])]
    agent: Vec<String>,
    #[arg(long, hide = true)]
    include_subagents: bool,
    #[arg(skip)]
    may_be_empty: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Mode {
    /// Conversations and documents
    #[default]
    Projects,
    /// Only conversations
    Convos,
}

impl Args {
    pub(super) fn of(paths: Vec<PathBuf>) -> Self {
        Self { paths, may_be_empty: true, ..Self::default() }
    }

    pub(super) fn only_conversations(self) -> Self {
        Self { mode: Mode::Convos, ..self }
    }

    pub(super) fn discover(&self) -> (Vec<Source>, Vec<String>) {
        let documents = match self.mode {
            Mode::Convos => Documents::None,
            Mode::Projects if self.no_gitignore => Documents::All,
            Mode::Projects => Documents::Unignored,
        };
        discover_with(&self.paths, &self.include_ignored, documents, self.limit)
    }
}

#[derive(Serialize)]
pub(super) struct Mined {
    #[serde(flatten)]
    pub(super) report: Report,
    embedded: u64,
    pending_vectors: u64,
    dry_run: bool,
}

impl Mined {
    pub(super) fn of(report: Report, dry_run: bool) -> Self {
        Self { report, embedded: 0, pending_vectors: 0, dry_run }
    }

    pub(super) fn tell(&self, app: &App) -> Result<()> {
        app.terminal.warn(&self.report.warnings);
        app.terminal.say(|out| describe(out, self))
    }

    /// Indexes what was filed, and tells people how that went.
    pub(super) fn index(&mut self, app: &App, palace: &Palace, no_embed: bool) -> Result<()> {
        let Report { files, added, revised, withdrawn, .. } = self.report;
        if self.dry_run || files + added + revised + withdrawn == 0 {
            return Ok(());
        }
        let mut indexing = keywords_only();
        indexing.keywords_only = no_embed;
        let indexed = palace.index(indexing, &mut progress::bars())?;
        app.terminal.warn(&indexed.warnings);
        app.terminal.say(|out| super::index::describe_vectors(out, &indexed))?;
        (self.embedded, self.pending_vectors) = (indexed.embedded, indexed.pending_vectors);
        self.report.warnings.extend(indexed.warnings);
        Ok(())
    }

    pub(super) fn exit_code(&self) -> ExitCode {
        if self.report.failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    // A mistyped path should not leave an empty palace behind.
    let writes = !args.dry_run && args.paths.iter().any(|path| path.exists());
    let palace = if writes { app.create()? } else { app.open()? };
    if args.watch && args.paths.iter().all(|path| path.exists()) {
        watch::run(app, &palace, args)?;
    }
    let mined = mine(app, &palace, args)?;
    app.terminal.print(&mined, |_| Ok(()))?;
    Ok(mined.exit_code())
}

pub(super) fn keywords_only() -> Indexing {
    let mut indexing = Indexing::default();
    (indexing.keywords_only, indexing.share) = (true, true);
    indexing
}

/// Files and indexes, and tells people how it went after each.
pub(super) fn mine(app: &App, palace: &Palace, args: &Args) -> Result<Mined> {
    let mut mined = file(app, palace, args)?;
    mined.index(app, palace, args.no_embed).map(|()| mined)
}

pub(super) fn file(app: &App, palace: &Palace, args: &Args) -> Result<Mined> {
    let (sources, failures) = args.discover();
    let mut mined = pour(app, palace, args, &sources, failures)?;
    if mined.report.files + mined.report.failed == 0 && !args.may_be_empty {
        mined
            .report
            .warnings
            .push("found no conversations or documents; check the path".to_owned());
    }
    mined.tell(app).map(|()| mined)
}

pub(super) fn pour(
    app: &App,
    palace: &Palace,
    args: &Args,
    sources: &[Source],
    failures: Vec<String>,
) -> Result<Mined> {
    let sink =
        if args.dry_run { Sink::Rehearsal(palace.rehearse()) } else { Sink::Bulk(palace.bulk()) };
    let mut miner = Miner::new(
        sink,
        &app.calendar,
        Placement { wing: args.wing.clone(), room: args.room.clone() },
        palace.porch().exclusions()?,
    );
    // It may hold the start of what is about to be read.
    if !args.dry_run && palace.exists() {
        miner.report.count(palace.unspool()?, BTreeMap::new());
    }
    failures.into_iter().for_each(|failure| miner.report.fail(failure));
    let bar = progress::bar("Filing", Unit::Bytes, sources.iter().map(|source| source.bytes).sum());
    let mut report = std::thread::scope(|scope| {
        let (nudge, nudges) = mpsc::sync_channel(1);
        let address = &app.address;
        // On the other core, and a connection of its own. Whatever fails here is met again, and told, by
        // the indexing that follows the import.
        scope.spawn(move || {
            nudges.iter().try_for_each(|()| {
                address.open()?.index_alongside(&|| nudges.recv().is_ok()).map(drop)
            })
        });
        let mut unindexed = 0;
        for source in sources {
            let end = bar.position() + source.bytes;
            miner.mine(source, &mut |bytes| {
                bar.inc(bytes);
                unindexed += bytes;
                if unindexed >= BYTES_PER_INDEXING && !args.dry_run && nudge.try_send(()).is_ok() {
                    unindexed = 0;
                }
            })?;
            bar.set_position(end);
        }
        miner.finish()
    })?;
    if !args.dry_run && palace.exists() {
        report.add(reread(palace, &app.calendar)?);
    }
    Ok(Mined::of(report, args.dry_run))
}

fn describe(out: Out, Mined { report, dry_run, .. }: &Mined) -> io::Result<()> {
    let verb = if *dry_run { "Would file" } else { "Filed" };
    write!(
        out,
        "{verb} {} from {}",
        paint(BOLD, count(report.added, "new drawer")),
        count(report.files, "file")
    )?;
    for (number, what) in [
        (report.unchanged, "already filed"),
        (report.revised, "revised"),
        (report.retired, "now only history"),
        (report.withdrawn, "removed as misread or private"),
        (report.redacted, "with private spans left out"),
    ] {
        if number > 0 {
            write!(out, "; {} {what}", HumanCount(number))?;
        }
    }
    writeln!(out, ".")?;
    let mut skipped: Vec<String> = report
        .skipped
        .iter()
        .map(|(why, number)| format!("{} {}", HumanCount(*number), why.describe()))
        .collect();
    if report.ignored > 0 {
        skipped.push(format!("{} in other formats", count(report.ignored, "file")));
    }
    if !skipped.is_empty() {
        writeln!(out, "Skipped: {}.", skipped.join(", "))?;
    }
    if report.failed > 0 {
        writeln!(out, "Could not read {}.", count(report.failed, "path"))?;
    }
    Ok(())
}
