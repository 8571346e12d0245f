//! `import`: taking in an export, or another memory tool's store.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{Error, Import, Imported};
use serde::Serialize;

use super::app::App;
use super::mined::Mined;
use super::terminal::{count, exit_code, inert};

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
    /// A filtered export of Loci's is of your own palace, and not a teammate's
    #[arg(long)]
    own: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Tool {
    Loci,
    Mempalace,
    ClaudeMem,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    mined: Mined,
    facts: u64,
    tunnels: u64,
    identity: bool,
    read: Vec<String>,
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let path = args.path.as_deref();
    // First, since a mistyped path should not leave an empty palace behind.
    let import = match args.tool {
        Tool::Loci => Import::export(path.filter(|path| *path != "-"), args.partial, args.own),
        _ if args.partial => Err(Error::invalid("--partial is for `import loci`; leave it out")),
        _ if args.own => Err(Error::invalid("--own is for `import loci`; leave it out")),
        Tool::Mempalace => Import::mempalace(path),
        Tool::ClaudeMem => Import::claude_mem(path),
    }?;
    let read: Vec<String> = import.files.iter().map(|file| file.display().to_string()).collect();
    let palace = app.create()?;
    let Imported { report, facts, tunnels, identity } = palace.import(import)?;
    let mut mined = Mined::of(report, false);
    app.say(|out| read.iter().try_for_each(|file| writeln!(out, "Read {}", inert(file))))?;
    mined.tell(app)?;
    if facts + tunnels > 0 || identity {
        let identity = if identity { ", and the identity that opens each wake-up" } else { "" };
        app.say(|out| {
            writeln!(
                out,
                "Took over {} and {}{identity}.",
                count(facts, "fact"),
                count(tunnels, "tunnel")
            )
        })?;
    }
    mined.index(app, &palace, args.no_embed)?;
    let exit_code = exit_code(mined.report.failed == 0);
    app.print(&Outcome { mined, facts, tunnels, identity, read }, |_| Ok(()))?;
    Ok(exit_code)
}
