//! `setup`: wiring Loci into hosts, and filing the history that is already there.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use loci_palace::{Palace, Trouble};
use serde::Serialize;
use serde_json::json;

use super::terminal::{BOLD, Out, confirm, inert, paint};
use super::{App, mine};
use crate::hooks::{UNKNOWN_EVENT, worker};
use crate::hosts::{Edit, Files, Host, Launch};

#[derive(clap::Args)]
#[command(after_help = "Example: loci setup --dry-run")]
pub(super) struct Args {
    /// Set up only this host, even if it is not found [default: those that are found]
    #[arg(long, value_enum, ignore_case = true)]
    host: Option<Host>,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take Loci out of the host's settings again; the palace stays
    #[arg(long)]
    remove: bool,
    /// Ask no questions
    #[arg(long, short)]
    yes: bool,
    /// When Claude Code reads a file, tell it in one line what was last done to it
    #[arg(long, conflicts_with_all = ["remove", "no_file_hints"])]
    file_hints: bool,
    /// Turn that off again
    #[arg(long, conflicts_with = "remove")]
    no_file_hints: bool,
}

/// What is to be done for one host.
#[derive(Serialize)]
struct Plan<'a> {
    host: Host,
    edits: Vec<Edit<'a>>,
    history: Vec<PathBuf>,
}

fn hosts(args: &Args) -> Result<Vec<Files>> {
    let mut found = Host::all()
        .filter(|host| args.host.is_none_or(|named| named == *host))
        .map(Files::of)
        .collect::<Result<Vec<_>>>()?;
    found.retain(|files| args.host.is_some() || files.is_present());
    if found.is_empty() && !args.remove {
        bail!(
            "found no Claude Code, Codex, Gemini CLI or Cursor on this machine; start one once, or insist, as with --host claude-code"
        );
    }
    Ok(found)
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let launch = Launch::new(&app.address)?;
    let file_hints = (args.file_hints || args.no_file_hints).then_some(args.file_hints);
    let (mut plans, mut warnings) = (Vec::new(), Vec::new());
    for files in hosts(args)? {
        let host = files.host;
        if args.remove {
            plans.push(Plan { host, edits: files.remove()?, history: Vec::new() });
        } else {
            plans.push(Plan {
                host,
                edits: files.install(&launch, file_hints)?,
                history: files.history(),
            });
            warnings.extend(files.warnings(&launch));
        }
    }
    warnings.dedup();
    let edits = || plans.iter().flat_map(|plan| &plan.edits);
    let history: Vec<PathBuf> = plans.iter().flat_map(|plan| plan.history.clone()).collect();
    app.terminal.say(|out| plans.iter().try_for_each(|plan| describe(out, app, plan)))?;
    app.terminal.warn(&warnings);

    let mut mined = None;
    if !args.dry_run {
        let has_work = edits().any(|edit| !edit.changes.is_empty()) || !history.is_empty();
        if has_work && !args.yes && !confirm("Go ahead?")? {
            bail!("nothing was changed; answer y, or pass --yes");
        }
        // Before the settings, so that no host is wired to a palace that cannot be made.
        let palace = (!args.remove).then(|| app.create()).transpose()?;
        edits().try_for_each(Edit::apply)?;
        if let Some(porch) = palace
            .as_ref()
            .map(Palace::porch)
            .filter(|porch| !porch.capture(app.now()).faults.is_empty())
        {
            // No later run of a hook with a wrong event can show that it was put right.
            porch.report(UNKNOWN_EVENT, &[(Trouble::Usage, Ok(()))], app.now())?;
        }
        if let Some(palace) = palace.filter(|_| !history.is_empty()) {
            mined = Some(mine::file(app, &palace, &mine::Args::of(history))?);
            palace.index(mine::keywords_only(), &mut super::progress::bars())?;
            worker::summon(&app.address, &palace.porch(), &[], None)?;
        }
    }
    let document =
        json!({ "hosts": plans, "mined": mined, "dry_run": args.dry_run, "warnings": warnings });
    let whose = match &plans[..] {
        [only] => format!("{}'s", only.host.title()),
        _ => "each host's".to_owned(),
    };
    app.terminal.print(&document, |out| match args {
        Args { dry_run: true, .. } => writeln!(out, "That was a dry run; nothing was changed."),
        Args { remove: true, .. } => {
            writeln!(out, "Loci is out of {whose} settings. Your memories stay in {}.", shown(&app.address.folder))
        }
        _ => {
            if mined.is_some() {
                writeln!(out, "Search by keyword works now; search by meaning is being prepared in the background.")?;
            }
            if plans.iter().any(|plan| plan.host == Host::Codex) {
                writeln!(out, "Codex skips a new or changed hook until you trust it: open /hooks there.")?;
            }
            writeln!(out, "Loci is set up, from {whose} next conversation on. `loci setup --remove` undoes it.")
        }
    })?;
    Ok(mined.map_or(ExitCode::SUCCESS, |mined| mined.exit_code()))
}

fn shown(path: &std::path::Path) -> String {
    inert(&path.to_string_lossy()).into_owned()
}

fn describe(out: Out, app: &App, Plan { host, edits, history }: &Plan) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, host.title()))?;
    for edit in edits {
        let state = if edit.changes.is_empty() { " needs no change" } else { ":" };
        writeln!(out, "  {}{state}", shown(&edit.file))?;
        edit.changes.iter().try_for_each(|change| writeln!(out, "    {}", inert(change)))?;
    }
    history.iter().try_for_each(|path| {
        writeln!(out, "  file {} in {}", shown(path), shown(&app.address.folder))
    })?;
    writeln!(out)
}
