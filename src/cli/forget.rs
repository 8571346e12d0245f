//! `forget`: a preview, a question, and no way back.

use std::io;
use std::process::ExitCode;

use anyhow::{Result, bail};
use loci_palace::{ForgetRequest, Forgotten, Thread};

use super::app::App;
use super::filters::Filters;
use super::terminal::{Out, confirm, count, exit_code, inert};
use super::{add, read};

/// How many of each thing the preview prints.
const SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(
    after_help = "All the conditions given must hold.\n\nExamples:\n  loci forget 3f9a\n  loci forget --containing 'Project Heron'\n  loci forget --wing old-client --before 2025"
)]
pub(super) struct Args {
    /// Drawers' ids, or any unique prefixes of them
    ids: Vec<String>,
    /// With exactly this text; `-` reads it from standard input, and keeps it out of the shell's history
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    containing: Option<String>,
    /// With --containing: take the text in any letter case
    #[arg(long, short, requires = "containing")]
    ignore_case: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Show what would be forgotten, and stop
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn run(app: &App, args: Args) -> Result<ExitCode> {
    let text = args.containing.map(add::text_or_stdin).transpose()?;
    let request = ForgetRequest {
        filter: args.filters.resolve(app)?,
        containing: text.map(|text| text.trim_end_matches(['\r', '\n']).to_owned()),
        ignores_case: args.ignore_case,
        ..ForgetRequest::of_ids(args.ids)
    };
    let palace = app.open()?;
    let forgetting = palace.forgetting();
    let mut outcome =
        if args.yes { forgetting.run(&request) } else { forgetting.preview(&request) }?;
    app.warn(&outcome.warnings);
    app.say(|out| describe(out, app, &outcome))?;
    let (amount, told) = (amount(&outcome), outcome.warnings.len());
    if !args.dry_run && !args.yes {
        if !outcome.is_empty() && !confirm(&format!("Forget {amount} for good?"))? {
            bail!("nothing was forgotten; answer y, or pass --yes");
        }
        outcome = forgetting.confirm(outcome)?;
        app.warn(&outcome.warnings[told..]);
    }
    app.print(&outcome, |out| match (outcome.is_empty(), args.dry_run) {
        (true, _) => writeln!(out, "Nothing matches."),
        (_, true) => writeln!(out, "Would forget {amount}."),
        _ => {
            for Thread { id, wing, room, .. } in outcome.moved.iter().take(SHOWN) {
                writeln!(
                    out,
                    "Thread {} has moved to {}.",
                    id.short(),
                    inert(&format!("{wing}/{room}"))
                )?;
            }
            writeln!(out, "Forgot {amount}.")
        }
    })?;
    Ok(exit_code(outcome.is_purged || args.dry_run))
}

fn amount(preview: &Forgotten) -> String {
    let amounts: Vec<String> = [
        (preview.ids.len(), "drawer"),
        (preview.facts.len(), "fact"),
        (preview.names.len(), "name"),
    ]
    .into_iter()
    .filter(|(number, _)| *number > 0)
    .map(|(number, noun)| count(number as u64, noun))
    .collect();
    amounts.join(" and ")
}

fn describe(out: Out, app: &App, preview: &Forgotten) -> io::Result<()> {
    let more = |out: Out, all: usize| {
        if all > SHOWN { writeln!(out, "  and {} more", all - SHOWN) } else { Ok(()) }
    };
    preview.first.iter().try_for_each(|drawer| read::in_brief(out, app, drawer, 2))?;
    more(out, preview.ids.len())?;
    for (drawer, threads) in preview.shared.iter().take(SHOWN) {
        let threads: Vec<String> = threads.iter().map(|thread| thread.short()).collect();
        writeln!(
            out,
            "Drawer {} is shared, and leaves all of the threads {}.",
            drawer.short(),
            threads.join(", ")
        )?;
    }
    more(out, preview.shared.len())?;
    preview.facts.iter().take(SHOWN).try_for_each(|fact| {
        writeln!(out, "The fact \"{}\" goes too.", inert(&fact.to_string()))
    })?;
    more(out, preview.facts.len())?;
    preview
        .names
        .iter()
        .take(SHOWN)
        .try_for_each(|name| writeln!(out, "The {} goes too.", inert(name)))?;
    more(out, preview.names.len())
}
