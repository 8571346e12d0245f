//! `forget`: a preview, a question, and no way back.

use std::io;
use std::process::ExitCode;

use anyhow::{Result, bail};
use loci_palace::{Forgetting, Forgotten, Preview};
use serde_json::json;

use super::filters::Filters;
use super::terminal::{Out, confirm, count, inert};
use super::{App, add, read};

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
    let (palace, mut forgetting) = (app.open()?, Forgetting::default());
    (forgetting.ids, forgetting.filter) = (args.ids, args.filters.resolve(app)?);
    forgetting.containing = args
        .containing
        .map(add::text_or_stdin)
        .transpose()?
        .map(|text| text.trim_end_matches(['\r', '\n']).to_owned());
    forgetting.ignores_case = args.ignore_case;
    let (preview, mut outcome) = match args.yes {
        true => {
            palace.forget_now(&forgetting).map(|(preview, outcome)| (preview, Some(outcome)))?
        }
        false => (palace.preview(&forgetting)?, None),
    };
    app.terminal.warn(&preview.warnings);
    app.terminal.say(|out| describe(out, app, &preview))?;

    let amount = amount(&preview);
    if !args.dry_run && !args.yes {
        if !preview.is_empty() && !confirm(&format!("Forget {amount} for good?"))? {
            bail!("nothing was forgotten; answer y, or pass --yes");
        }
        outcome = Some(palace.forget_all(&preview)?);
    }
    let Forgotten { is_purged, warnings, .. } = outcome.unwrap_or_default();
    app.terminal.warn(&warnings);
    let mut document = json!(preview);
    document["forgotten"] = json!(if args.dry_run { 0 } else { preview.ids.len() });
    (document["dry_run"], document["is_purged"]) = (json!(args.dry_run), json!(is_purged));
    document["warnings"] = json!([preview.warnings.clone(), warnings].concat());
    app.terminal.print(&document, |out| match (preview.is_empty(), args.dry_run) {
        (true, _) => writeln!(out, "Nothing matches."),
        (_, true) => writeln!(out, "Would forget {amount}."),
        _ => writeln!(out, "Forgot {amount}."),
    })?;
    Ok(if is_purged || args.dry_run { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn amount(preview: &Preview) -> String {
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

fn describe(out: Out, app: &App, preview: &Preview) -> io::Result<()> {
    let more = |out: Out, all: usize| {
        if all > SHOWN { writeln!(out, "  and {} more", all - SHOWN) } else { Ok(()) }
    };
    preview.first.iter().try_for_each(|drawer| read::brief(out, app, drawer, 2))?;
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
