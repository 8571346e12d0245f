//! The command line. Each command parses its flags, calls [`loci_palace::Palace`], and prints.

mod add;
mod app;
mod backup;
mod demo;
mod diary;
mod doctor;
mod dream;
mod edit;
mod eval;
mod export;
mod filters;
mod forget;
mod history;
mod hook;
mod import;
mod index;
mod init;
mod kg;
mod manual;
mod mine;
mod mined;
mod overview;
mod phrase;
mod progress;
mod read;
mod reference;
mod remote;
mod render;
mod search;
mod serve;
mod setup;
mod sync;
mod terminal;
mod tidy;
mod todo;
mod tunnel;
mod wake;
mod watch;
mod welcome;

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use loci_palace::{DateError, mask};

use self::app::App;
use self::terminal::Terminal;
use crate::hooks::{keep_catching_up, run_worker};
use crate::location::Location;

/// A memory for AI agents: every word kept, filed by project and topic, and found again.
#[derive(Parser)]
#[command(name = "loci", version, max_term_width = 100)]
#[command(after_help = "Start with `loci demo`, then let your agents remember: loci setup")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The palace's folder [default: `loci` in your data folder]
    #[arg(long, global = true, env = "LOCI_PALACE", value_name = "DIR", help_heading = "Global options", value_parser = folder)]
    palace: Option<PathBuf>,

    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    /// Print tokens, keys and passwords as they were said, and not masked
    #[arg(long, global = true, help_heading = "Global options")]
    reveal: bool,

    /// Take this to be the present time
    #[arg(
        long,
        global = true,
        env = "LOCI_NOW",
        value_name = "TIME",
        help_heading = "Global options"
    )]
    now: Option<String>,
}

/// Unlike clap's own parser, lets an empty `LOCI_PALACE` through, to count as unset.
fn folder(text: &str) -> Result<PathBuf, std::convert::Infallible> {
    text.parse()
}

// Building the arguments of every command would cost each hook milliseconds.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// File some sample conversations in a scratch palace, and search them
    #[command(after_help = "Example: loci demo --keep")]
    Demo(demo::Args),
    /// Wire Loci into Claude Code, Codex and the other hosts that it finds, and file their history
    Setup(setup::Args),
    /// File transcripts, chat exports, notes, and projects with their commits
    Mine(mine::Args),
    /// Take in an export of Loci's, or what MemPalace or claude-mem remembers
    Import(import::Args),
    /// File only the conversations, as `mine --mode convos` does
    #[command(hide = true)]
    Sweep(mine::Args),
    /// Make the palace, and keep the wing that mempalace.yaml names
    #[command(hide = true)]
    Init(init::Args),
    /// Add a note
    Add(add::Args),
    /// Find drawers by their words and their meaning
    Search(search::Args),
    /// Print whole drawers
    #[command(after_help = "Example: loci show 3f9a 77c0")]
    Show(read::ShowArgs),
    /// Print a drawer among its neighbours
    #[command(after_help = "Example: loci timeline 3f9a --around 10")]
    Timeline(read::TimelineArgs),
    /// List drawers, newest first
    #[command(after_help = "Example: loci list --failed --since yesterday")]
    List(read::ListArgs),
    /// List conversations, newest first
    #[command(after_help = "Example: loci threads --wing harbour --limit 5")]
    Threads(read::ListArgs),
    /// Show the conversations and commits that made a file or a line
    Why(history::WhyArgs),
    /// Print a handoff from which any agent can go on with a conversation
    Resume(history::ResumeArgs),
    /// Say what was done, a few lines for each conversation
    Log(history::LogArgs),
    /// Print what an agent should know as a conversation starts
    WakeUp(wake::Args),
    /// Record facts, and ask what was true when
    #[command(subcommand)]
    #[command(after_help = "Example: loci kg query api")]
    Kg(kg::Command),
    /// Write and read agents' diaries
    #[command(subcommand)]
    #[command(after_help = "Example: loci diary read reviewer")]
    Diary(diary::Command),
    /// Keep a wing's work list
    #[command(subcommand)]
    #[command(after_help = "Example: loci todo list")]
    Todo(todo::Command),
    /// List, add and walk the tunnels between rooms
    #[command(subcommand)]
    #[command(after_help = "Example: loci tunnel list")]
    Tunnel(tunnel::Command),
    /// Change a drawer's text or its memory record; earlier texts stay
    Edit(edit::EditArgs),
    /// Put drawers in every wake-up of their wing
    #[command(after_help = "Example: loci pin 3f9a")]
    Pin(edit::PinArgs),
    /// Take pinned drawers out of the wake-up
    #[command(after_help = "Example: loci unpin 3f9a")]
    Unpin(edit::PinArgs),
    /// Move a drawer or a whole thread
    Move(edit::MoveArgs),
    /// Remove drawers for good, and erase their traces
    Forget(forget::Args),
    /// Suggest what to fold, merge, file and record, and carry out what you accept
    Tidy(tidy::Args),
    /// Have an LLM of your choice propose facts, decisions and lessons for `tidy` to review
    Dream(dream::Args),
    /// Rename and merge wings
    #[command(subcommand)]
    #[command(after_help = "Example: loci wing rename api harbour")]
    Wing(edit::WingCommand),
    /// Rename and merge rooms
    #[command(subcommand)]
    #[command(after_help = "Example: loci room rename harbour/auth login")]
    Room(edit::RoomCommand),
    /// Exchange changes with other machines, through a folder or PostgreSQL
    Sync(sync::Args),
    /// Name the places to sync with, and say what each may receive
    #[command(subcommand)]
    #[command(after_help = "Example: loci remote list")]
    Remote(remote::Command),
    /// See and tend the palace in a browser; also serves a JSON API, and MCP over HTTP
    Serve(serve::Args),
    /// Print the wings and their rooms
    #[command(after_help = "Example: loci map")]
    Map,
    /// Say what the palace holds, and whether anything is amiss
    #[command(after_help = "Example: loci status --json")]
    Status,
    /// Check the palace, and that everything said has been captured
    Doctor(doctor::Args),
    /// Copy the palace into one file, even while it is in use
    Backup(backup::BackupArgs),
    /// Put a backup in the palace's place
    Restore(backup::RestoreArgs),
    /// Bring the indexes up to date, downloading the model if need be
    #[command(after_help = "Example: loci index --rebuild")]
    Index(index::Args),
    /// Print or change the embedding model
    Model(index::ModelArgs),
    /// Write the whole palace as JSON Lines or as Markdown pages
    Export(export::Args),
    /// Measure recall on a public benchmark
    #[command(subcommand)]
    #[command(after_help = "Example: loci eval locomo locomo10.json")]
    Eval(eval::Command),
    /// Serve the palace to an agent over MCP, on standard input and output
    #[command(after_help = "Example: loci mcp --read-only")]
    Mcp {
        /// Offer another tool's names, arguments and answers in place of Loci's own
        #[arg(long, value_enum, ignore_case = true, value_name = "TOOL")]
        compat: Option<crate::mcp::Compat>,
        /// Offer only the tools that change nothing
        #[arg(long)]
        read_only: bool,
        /// Offer no tools if `loci setup` has registered a server too
        #[arg(long)]
        plugin: bool,
    },
    /// Answer one of a host's events
    Hook(hook::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man(manual::ManArgs),
    /// Finish what hooks have left, and exit
    #[command(hide = true)]
    Worker,
    /// Print a document's parts for the process that files it
    #[command(hide = true, name = loci_documents::COMMAND)]
    ReadDocument { path: PathBuf },
}

impl Cli {
    fn location(&self) -> Result<Location> {
        let location = Location::new(self.palace.clone())?;
        let now = self.now.as_deref().filter(|now| !now.is_empty());
        let stopped_at =
            now.map(|now| location.calendar().parse(now)).transpose().context("--now")?;
        Ok(Location { stopped_at, ..location })
    }
}

/// Exits 0 on success, 1 on failure and 2 on misuse.
pub(crate) fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && hook::salvage(&error) => return ExitCode::SUCCESS,
        Err(error) => {
            // It quotes the argument, which may be a server's address with its password.
            let told = error.to_string();
            if !error.use_stderr() || mask(&told) == told {
                error.exit();
            }
            eprint!("{}", mask(&told));
            return ExitCode::from(2);
        }
    };
    let terminal = Terminal::new(cli.json);
    // A library may panic on a damaged index file, and has then said where.
    let outcome = catch_unwind(AssertUnwindSafe(|| run(cli))).unwrap_or_else(|_| {
        Err(anyhow::anyhow!("that crashed; `loci doctor --fix` cures a damaged index, and anything else is a bug in Loci"))
    });
    outcome.unwrap_or_else(|error| {
        // Whoever was reading has seen enough.
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        terminal.error(&format!("{error:#}"));
        let is_misuse = error.is::<DateError>()
            || matches!(error.downcast_ref(), Some(loci_palace::Error::Invalid(_)));
        ExitCode::from(if is_misuse { 2 } else { 1 })
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    if let Command::Hook(args) = &cli.command {
        hook::run(&cli, args);
        return Ok(ExitCode::SUCCESS);
    }
    let app = &App::new(cli.location()?, Terminal::new(cli.json), cli.reveal)?;
    match cli.command {
        Command::Mine(args) => return mine::run(app, &args),
        Command::Sweep(args) => return mine::run(app, &args.only_conversations()),
        Command::Import(args) => return import::run(app, &args),
        Command::Init(args) => return init::run(app, args),
        Command::Setup(args) => return setup::run(app, &args),
        Command::Forget(args) => return forget::run(app, args),
        Command::Doctor(args) => return doctor::run(app, &args),
        Command::Sync(args) => return sync::run(app, args),
        Command::Dream(args) => return dream::run(app, &args),
        Command::Remote(command) => remote::run(app, command),
        Command::Demo(args) => demo::run(app, &args),
        Command::Add(args) => add::run(app, args),
        Command::Search(args) => search::run(app, args),
        Command::Show(args) => read::show(app, &args),
        Command::Timeline(args) => read::timeline(app, &args),
        Command::List(args) => read::list(app, args),
        Command::Threads(args) => read::threads(app, args),
        Command::Why(args) => history::why(app, args),
        Command::Resume(args) => history::resume(app, args),
        Command::Log(args) => history::log(app, args),
        Command::WakeUp(args) => wake::run(app, args),
        Command::Kg(command) => kg::run(app, command),
        Command::Diary(command) => diary::run(app, command),
        Command::Todo(command) => todo::run(app, command),
        Command::Tunnel(command) => tunnel::run(app, command),
        Command::Edit(args) => edit::edit(app, args),
        Command::Pin(args) => edit::pin(app, &args, true),
        Command::Unpin(args) => edit::pin(app, &args, false),
        Command::Move(args) => edit::relocate(app, args),
        Command::Wing(command) => edit::wing(app, command),
        Command::Room(command) => edit::room(app, command),
        Command::Tidy(args) => tidy::run(app, &args),
        Command::Serve(args) => serve::run(app, &args),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(args) => manual::man(&args),
        Command::Map => overview::map(app),
        Command::Status => overview::status(app),
        Command::Index(args) => index::run(app, &args),
        Command::Model(args) => index::model(app, args),
        Command::Export(args) => export::run(app, args),
        Command::Eval(command) => eval::run(app, command),
        Command::Backup(args) => backup::backup(app, &args),
        Command::Restore(args) => backup::restore(app, &args),
        Command::Mcp { compat, read_only, plugin } => {
            let serve = || crate::mcp::serve(app.location.clone(), compat, read_only, plugin);
            if read_only || plugin { serve() } else { keep_catching_up(&app.location, serve) }
        }
        Command::Worker => run_worker(&app.location),
        Command::ReadDocument { path } => Ok(loci_documents::answer(&path)?),
        Command::Hook(_) => Ok(()),
    }
    .map(|()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
