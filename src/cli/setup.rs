//! `setup`: wiring Loci into hosts, and filing the history that is already there.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use loci_palace::{HookState, HookStep, IndexRequest, Palace};
use serde::Serialize;
use serde_json::json;

use super::app::App;
use super::mine;
use super::terminal::{BOLD, Out, confirm, count, exit_code, inert, paint};
use super::welcome::Welcome;
use crate::hooks::{Jobs, UNKNOWN_EVENT, start_worker};
use crate::hosts::{Edit, Files, HOSTS, Host, Launch, Shell, project_folder};

/// A host with more files of history than this has them counted.
const LISTED: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Example: loci setup --dry-run")]
pub(super) struct Args {
    /// Set up only this host, even if it is not found [default: those that are found]
    #[arg(long, value_enum, ignore_case = true)]
    host: Option<&'static Host>,
    /// Leave this host alone
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        value_name = "HOST",
        conflicts_with = "host",
        hide_possible_values = true
    )]
    except: Vec<&'static Host>,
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
    /// Do not let the tools that only read run without asking
    #[arg(long, conflicts_with = "remove")]
    no_allow: bool,
    /// Write the hooks for this shell [default: the one that each host uses on this system]
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "remove")]
    shell: Option<Shell>,
}

/// What is to be done for one host.
#[derive(Serialize)]
struct Plan<'a> {
    #[serde(serialize_with = "by_name")]
    host: &'static Host,
    edits: Vec<Edit<'a>>,
    history: Vec<PathBuf>,
    /// It has no hooks, so its history is caught up on from now on.
    is_followed: bool,
}

fn hosts(args: &Args) -> Result<Vec<Files>> {
    let wanted =
        HOSTS.iter().copied().filter(|host| args.host.is_none_or(|named| named.name == host.name));
    let mut found: Vec<Files> =
        wanted.map(Files::each_of).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    found.retain(|files| args.host.is_some() || files.is_present());
    found.retain(|files| args.except.iter().all(|host| host.name != files.host.name));
    if found.is_empty() && !args.remove {
        bail!(
            "found no Claude Code or other host on this machine; start one once, or insist, as with --host claude-code"
        );
    }
    Ok(found)
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let mut launch = Launch::new(&app.location, crate::mcp::tools_by_effect())?;
    if launch.is_fleeting() && !args.remove {
        bail!(
            "this copy of Loci lies in a cache, and hooks need one that stays; install it with `npm install --global` or `uv tool install`, and run that"
        );
    }
    launch.file_hints = (args.file_hints || args.no_file_hints).then_some(args.file_hints);
    (launch.allows_reading, launch.shell) = (!args.no_allow, args.shell);
    let (found, mut plans, mut warnings) = (hosts(args)?, Vec::new(), Vec::new());
    let mut faults = Vec::new();
    for files in &found {
        // One host's broken file must not keep Loci in, or out of, the others.
        let Ok(edits) = files.plan(&launch, args.remove).map_err(|fault| faults.push(fault)) else {
            continue;
        };
        let history = if args.remove { Vec::new() } else { files.history(&project_folder(None)) };
        let is_followed = !args.remove && files.needs_following();
        plans.push(Plan { host: files.host, edits, history, is_followed });
        warnings.extend(files.leaves_its_palace(&launch).filter(|_| !args.remove));
    }
    let is_whole = faults.is_empty();
    if plans.is_empty() && !is_whole {
        return Err(faults.remove(0));
    }
    warnings.extend(faults.iter().map(|fault| format!("{fault:#}")));
    warnings.dedup();
    let edits = || plans.iter().flat_map(|plan| &plan.edits);
    let history: Vec<PathBuf> = plans.iter().flat_map(|plan| plan.history.clone()).collect();
    app.say(|out| plans.iter().try_for_each(|plan| describe(out, app, plan)))?;
    if !args.remove && !app.location.folder.exists() {
        let download =
            "Unless it is here already, the model (220 MB) is fetched from Hugging Face.";
        app.say(|out| writeln!(out, "{download}\n"))?;
    }
    app.warn(&warnings);

    let (mut mined, mut welcome) = (None, None);
    if !args.dry_run {
        let has_work = plans.iter().any(|it| it.is_followed)
            || edits().any(|edit| !edit.changes.is_empty())
            || !history.is_empty();
        if has_work && !args.yes && !confirm("Go ahead?")? {
            bail!("nothing was changed; answer y, or pass --yes");
        }
        // Before the settings, so that no host is wired to a palace that cannot be made.
        let palace = (!args.remove).then(|| app.create()).transpose()?;
        edits().try_for_each(Edit::apply)?;
        follow(&HookState::of(&app.location.folder)?, &plans, args)?;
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
            start_worker(&app.location, &palace.hook_state(), Jobs::default())?;
            welcome = Welcome::of(&palace)?;
        }
    }
    let steps: Vec<String> =
        found.iter().filter(|_| !args.remove).filter_map(Files::hindrance).collect();
    app.warn(&steps);
    warnings.extend(steps);
    let document = json!({ "hosts": plans, "mined": mined, "found": welcome, "dry_run": args.dry_run, "warnings": warnings });
    let whose = match &plans[..] {
        [only] => format!("{}'s", only.host.title),
        _ if is_whole => "each host's".to_owned(),
        _ => "each other host's".to_owned(),
    };
    app.print(&document, |out| match args {
        Args { dry_run: true, .. } => writeln!(out, "That was a dry run; nothing was changed."),
        Args { remove: true, .. } => {
            writeln!(out, "Loci is out of {whose} settings. Your memories stay in {}.", shown(&app.location.folder))
        }
        _ => {
            welcome.iter().try_for_each(|welcome| welcome.describe(out, app))?;
            if mined.is_some() {
                writeln!(out, "Search by keyword works now; `loci status` shows how long search by meaning still needs.")?;
            }
            writeln!(out, "Loci is set up, from {whose} next conversation on. `loci setup --remove` undoes it.")
        }
    })?;
    Ok(exit_code(is_whole && mined.is_none_or(|mined| mined.report.failed == 0)))
}

/// Keeps the palace's list of the hosts that are caught up on.
fn follow(hook_state: &HookState, plans: &[Plan], args: &Args) -> Result<()> {
    let before = hook_state.settings().unwrap_or_default().follow;
    let mut hosts = before.clone();
    hosts.retain(|name| {
        let is_meant = args.host.is_none_or(|it| it.name == name)
            && args.except.iter().all(|it| it.name != name);
        !(args.remove && is_meant)
    });
    hosts.extend(plans.iter().filter(|it| it.is_followed).map(|it| it.host.name.to_owned()));
    hosts.sort();
    hosts.dedup();
    Ok(if hosts == before { Ok(()) } else { hook_state.set_followed(&hosts) }?)
}

fn shown(path: &std::path::Path) -> String {
    inert(&path.to_string_lossy()).into_owned()
}

fn describe(
    out: Out,
    app: &App,
    Plan { host, edits, history, is_followed }: &Plan,
) -> io::Result<()> {
    writeln!(out, "{}", paint(BOLD, host.title))?;
    for edit in edits {
        let state = if edit.changes.is_empty() { " needs no change" } else { ":" };
        writeln!(out, "  {}{state}", shown(&edit.file))?;
        edit.changes.iter().try_for_each(|change| writeln!(out, "    {}", inert(change)))?;
    }
    let palace = shown(&app.location.folder);
    let above = |first: &'_ PathBuf| {
        first.ancestors().find(|it| history.iter().all(|path| path.starts_with(it))).map(shown)
    };
    match history.first().filter(|_| history.len() > LISTED).and_then(above) {
        Some(folder) => writeln!(
            out,
            "  file {} under {folder} in {palace}",
            count(history.len() as u64, "path")
        )?,
        None => history
            .iter()
            .try_for_each(|path| writeln!(out, "  file {} in {palace}", shown(path)))?,
    }
    if *is_followed {
        writeln!(
            out,
            "  it has no hooks, so its later conversations are filed whenever a host starts Loci"
        )?;
    }
    writeln!(out)
}

fn by_name<S: serde::Serializer>(host: &Host, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(host.name)
}
