//! `import`: taking in an export, or another memory tool's store.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::terminal::{count, inert};
use super::{App, mine};
use crate::sources::mempalace::{self, Layout};
use crate::sources::{Imported, claude_mem, dump};

#[derive(clap::Args)]
#[command(
    after_help = "The other tool's files are only read, and importing again adds only what is new.\n\nExample: loci import mempalace"
)]
pub(super) struct Args {
    /// Whose memory it is
    #[arg(value_enum, ignore_case = true)]
    tool: Tool,
    /// A home folder, or the tool's own [default: where the tool keeps yours]; for Loci, an export [default: standard input]
    path: Option<PathBuf>,
    /// Leave embedding to a later `loci index`; keyword search works at once
    #[arg(long)]
    no_embed: bool,
    /// Take what is there of an export of Loci's that has lines missing or damaged
    #[arg(long)]
    partial: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Tool {
    Loci,
    Mempalace,
    ClaudeMem,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    mined: mine::Mined,
    facts: u64,
    tunnels: u64,
    identity: bool,
    read: Vec<String>,
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    // A mistyped path should not leave an empty palace behind.
    let (palace, imported);
    let files: Vec<PathBuf>;
    match args.tool {
        Tool::Mempalace | Tool::ClaudeMem if args.partial => {
            let fault = "--partial is for `import loci`; leave it out";
            return Err(loci_palace::Error::Invalid(fault.to_owned()).into());
        }
        Tool::Loci => {
            let file = args.path.as_deref().filter(|path| *path != "-");
            let export = dump::open(file, args.partial)?;
            (files, palace) = (file.into_iter().map(PathBuf::from).collect(), app.create()?);
            imported = dump::import(export, &palace)?;
        }
        Tool::Mempalace => {
            let layout = Layout::find(args.path.as_deref())?;
            (files, palace) = (layout.files().cloned().collect(), app.create()?);
            imported = mempalace::import(&layout, &palace, &app.calendar)?;
        }
        Tool::ClaudeMem => {
            (files, palace) = (vec![claude_mem::locate(args.path.as_deref())?], app.create()?);
            imported = Imported {
                report: claude_mem::import(&files[0], &palace, &app.calendar)?,
                ..Imported::default()
            };
        }
    }
    let Imported { report, facts, tunnels, identity } = imported;
    let read: Vec<String> = files.iter().map(|file| file.display().to_string()).collect();
    let mut mined = mine::Mined::of(report, false);
    app.terminal
        .say(|out| read.iter().try_for_each(|file| writeln!(out, "Read {}", inert(file))))?;
    mined.tell(app)?;
    if facts + tunnels > 0 || identity {
        let identity = if identity { ", and the identity that opens each wake-up" } else { "" };
        app.terminal.say(|out| {
            writeln!(
                out,
                "Took over {} and {}{identity}.",
                count(facts, "fact"),
                count(tunnels, "tunnel")
            )
        })?;
    }
    mined.index(app, &palace, args.no_embed)?;
    let exit_code = mined.exit_code();
    app.terminal.print(&Outcome { mined, facts, tunnels, identity, read }, |_| Ok(()))?;
    Ok(exit_code)
}
