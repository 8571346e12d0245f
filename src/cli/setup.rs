//! `setup`: wiring Loci into hosts, and filing the history that is already there.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use loci_palace::{HookStep, IndexRequest, Palace};
use serde::Serialize;
use serde_json::json;

use super::app::App;
use super::mine;
use super::terminal::{BOLD, Out, confirm, exit_code, inert, paint};
use crate::hooks::{UNKNOWN_EVENT, start_worker};
use crate::hosts::{Edit, Files, HOSTS, Host, Launch};

#[derive(clap::Args)]
#[command(after_help = "Example: loci setup --dry-run")]
pub(super) struct Args {
    /// Set up only this host, even if it is not found [default: those that are found]
    #[arg(long, value_enum, ignore_case = true)]
    host: Option<&'static Host>,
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
    #[serde(serialize_with = "by_name")]
    host: &'static Host,
    edits: Vec<Edit<'a>>,
    history: Vec<PathBuf>,
}

fn hosts(args: &Args) -> Result<Vec<Files>> {
    let mut found = HOSTS
        .iter()
        .copied()
        .filter(|host| args.host.is_none_or(|named| named.name == host.name))
        .map(Files::of)
        .collect::<Result<Vec<_>>>()?;
    found.retain(|files| args.host.is_some() || files.is_present());
    if found.is_empty() && !args.remove {
        let titles: Vec<&str> = HOSTS.iter().map(|host| host.title).collect();
        let (last, others) = titles.split_last().unwrap_or((&"host", &[]));
        bail!(
            "found no {} or {last} on this machine; start one once, or insist, as with --host claude-code",
            others.join(", ")
        );
    }
    Ok(found)
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let launch = Launch::new(&app.location)?;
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
    app.say(|out| plans.iter().try_for_each(|plan| describe(out, app, plan)))?;
    app.warn(&warnings);

    let mut mined = None;
    if !args.dry_run {
        let has_work = edits().any(|edit| !edit.changes.is_empty()) || !history.is_empty();
        if has_work && !args.yes && !confirm("Go ahead?")? {
            bail!("nothing was changed; answer y, or pass --yes");
        }
        // Before the settings, so that no host is wired to a palace that cannot be made.
        let palace = (!args.remove).then(|| app.create()).transpose()?;
        edits().try_for_each(Edit::apply)?;
        if let Some(hook_state) = palace
            .as_ref()
            .map(Palace::hook_state)
            .filter(|hook_state| !hook_state.capture(app.now()).faults.is_empty())
        {
            // No later run of a hook with a wrong event can show that it was put right.
            hook_state.report(UNKNOWN_EVENT, &[(HookStep::Usage, Ok(()))], app.now())?;
        }
        if let Some(palace) = palace.filter(|_| !history.is_empty()) {
            mined = Some(mine::file(app, &palace, &mine::Args::of(history))?);
            palace.indexes().update(IndexRequest::KEYWORDS, &mut super::progress::bars())?;
            start_worker(&app.location, &palace.hook_state(), &[], None, None)?;
        }
    }
    let document =
        json!({ "hosts": plans, "mined": mined, "dry_run": args.dry_run, "warnings": warnings });
    let whose = match &plans[..] {
        [only] => format!("{}'s", only.host.title),
        _ => "each host's".to_owned(),
    };
    app.print(&document, |out| match args {
        Args { dry_run: true, .. } => writeln!(out, "That was a dry run; nothing was changed."),
        Args { remove: true, .. } => {
            writeln!(out, "Loci is out of {whose} settings. Your memories stay in {}.", shown(&app.location.folder))
        }
        _ => {
            if mined.is_some() {
                writeln!(out, "Search by keyword works now; search by meaning is being prepared in the background.")?;
            }
plans.iter().flat_map(|plan| plan.host.next_step).try_for_each(|step| writeln!(out, "{step}"))?;
            writeln!(out, "Loci is set up, from {whose} next conversation on. `loci setup --remove` undoes it.")
        }
    })?;
    Ok(exit_code(mined.is_none_or(|mined| mined.report.failed == 0)))
}

fn shown(path: &std::path::Path) -> String {
    inert(&path.to_string_lossy()).into_owned()
}

fn describe(out: Out, app: &App, Plan { host, edits, history }: &Plan) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, host.title))?;
    for edit in edits {
        let state = if edit.changes.is_empty() { " needs no change" } else { ":" };
        writeln!(out, "  {}{state}", shown(&edit.file))?;
        edit.changes.iter().try_for_each(|change| writeln!(out, "    {}", inert(change)))?;
    }
    history.iter().try_for_each(|path| {
        writeln!(out, "  file {} in {}", shown(path), shown(&app.location.folder))
    })?;
    writeln!(out)
}

fn by_name<S: serde::Serializer>(host: &Host, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(host.name)
}
