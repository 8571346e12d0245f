//! `mine`: files what is under some paths, once or as it changes, and then indexes it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{Documents, MineRequest, Palace, Placement};

use super::app::App;
use super::mined::Mined;
use super::terminal::exit_code;
use super::{progress, watch};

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

    pub(super) fn request(&self) -> MineRequest {
        MineRequest {
            paths: self.paths.clone(),
            documents: match self.mode {
                Mode::Convos => Documents::None,
                Mode::Projects if self.no_gitignore => Documents::All,
                Mode::Projects => Documents::Unignored,
            },
            include_ignored: self.include_ignored.clone(),
            limit: self.limit,
            placement: Placement { wing: self.wing.clone(), room: self.room.clone() },
            dry_run: self.dry_run,
            may_be_empty: self.may_be_empty || self.watch,
            changed: None,
        }
    }
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    // A mistyped path should not leave an empty palace behind.
    let writes = !args.dry_run && args.paths.iter().any(|path| path.exists());
    let palace = if writes { app.create()? } else { app.open()? };
    if args.watch && args.paths.iter().all(|path| path.exists()) {
        watch::run(app, &palace, args.request(), args.no_embed)?;
    }
    let mined = mine(app, &palace, args)?;
    app.print(&mined, |_| Ok(()))?;
    Ok(exit_code(mined.report.failed == 0))
}

/// Files and indexes, and tells people how it went after each.
pub(super) fn mine(app: &App, palace: &Palace, args: &Args) -> Result<Mined> {
    let mut mined = file(app, palace, args)?;
    mined.index(app, palace, args.no_embed).map(|()| mined)
}

pub(super) fn file(app: &App, palace: &Palace, args: &Args) -> Result<Mined> {
    let report = palace.sources().mine(&args.request(), &mut progress::bars())?;
    let mined = Mined::of(report, args.dry_run);
    mined.tell(app).map(|()| mined)
}
