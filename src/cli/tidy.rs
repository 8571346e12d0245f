//! `tidy`: a plan to review, and carrying out what was accepted.

use std::io;

use anyhow::Result;
use loci_palace::{Decision, Palace, Plan, Suggestion, SuggestionKind, brief};

use super::app::App;
use super::terminal::{BOLD, DIM, ID, MATCH, Out, PLAIN, count, paint};

/// How many suggestions of each kind are printed. The file has them all.
const SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loci tidy\n  loci tidy --accept 3fa9 duplicate --reject 77c0\n  loci tidy --apply"
)]
pub(super) struct Args {
    /// Accept lines of the plan: by their ids, or the undecided of a kind, or `all` of those
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<String>,
    /// Reject lines, named likewise; they are not shown again
    #[arg(long, value_name = "ID", num_args = 1..)]
    reject: Vec<String>,
    /// Carry out the accepted lines
    #[arg(long)]
    apply: bool,
    /// Take back the last --apply
    #[arg(long, conflicts_with_all = ["accept", "reject", "apply"])]
    undo: bool,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let palace = app.open()?;
    if args.undo {
        let undone = palace.tidying().undo(None)?;
        return app.print(&undone, |out| {
            writeln!(out, "Took back the changes to {}.", count(undone.restored, "thing"))?;
            match undone.left {
                0 => Ok(()),
                left => writeln!(out, "Left {} that changed again since.", count(left, "thing")),
            }
        });
    }
    decide(&palace, &args.reject, Decision::Rejected)?;
    decide(&palace, &args.accept, Decision::Accepted)?;
    if !args.apply {
        let plan = palace.tidying().plan()?;
        return app.print(&plan, |out| describe(out, app, &plan));
    }
    let tidied = palace.tidying().apply(None)?;
    app.warn(&tidied.warnings);
    app.print(&tidied, |out| {
        tidied.applied.iter().try_for_each(|suggestion| line(out, suggestion))?;
        match tidied.applied.len() {
            0 => writeln!(out, "Nothing was changed. Accept lines first: loci tidy --accept ID"),
            done => writeln!(
                out,
                "Carried out {}. To take that back: loci tidy --undo",
                count(done as u64, "line")
            ),
        }
    })
}

fn decide(palace: &Palace, names: &[String], decision: Decision) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let plan = palace.tidying().plan()?;
    let mut ids = Vec::new();
    for name in names {
        let kind = name.parse::<SuggestionKind>().ok();
        if kind.is_none() && !name.eq_ignore_ascii_case("all") {
            ids.push(name);
            continue;
        }
        let is_meant = |it: &&Suggestion| {
            it.decision == Decision::Open && kind.is_none_or(|kind| kind == it.kind)
        };
        ids.extend(plan.suggestions.iter().filter(is_meant).map(|suggestion| &suggestion.id));
    }
    Ok(palace.tidying().decide(&ids, decision)?)
}

fn line(out: Out, suggestion: &Suggestion) -> io::Result<()> {
    let mark = if suggestion.decision == Decision::Accepted {
        paint(MATCH, "[x]")
    } else {
        paint(DIM, "[ ]")
    };
    writeln!(out, "{mark} {}  {}", paint(ID, &suggestion.id), paint(PLAIN, &suggestion.summary))
}

fn describe(out: Out, app: &App, plan: &Plan) -> io::Result<()> {
    let standing: Vec<&Suggestion> =
        plan.suggestions.iter().filter(|it| it.decision != Decision::Rejected).collect();
    let Some(file) = plan.file.as_ref().filter(|_| !standing.is_empty()) else {
        return writeln!(out, "Nothing to tidy.");
    };
    for suggestions in standing.chunk_by(|a, b| a.kind == b.kind) {
        let kind = suggestions[0].kind;
        writeln!(out, "{} {}", paint(BOLD, kind.heading()), paint(DIM, format!("({kind})")))?;
        for suggestion in suggestions.iter().take(SHOWN) {
            line(out, suggestion)?;
            for quote in &suggestion.quotes {
                let source =
                    format!("{} {}", quote.drawer.short(), app.calendar.day(quote.said_at));
                let text = brief(&quote.text, 2 * app.width);
                writeln!(out, "      {} “{}”", paint(DIM, source), paint(PLAIN, text))?;
            }
        }
        if suggestions.len() > SHOWN {
            writeln!(out, "    and {} more in the plan", suggestions.len() - SHOWN)?;
        }
        writeln!(out)?;
    }
    if plan.more > 0 {
        writeln!(out, "{} more come up as these are decided.", plan.more)?;
    }
    writeln!(
        out,
        "Mark lines in {}, with --accept and --reject, or in `loci serve`.",
        paint(BOLD, file)
    )?;
    writeln!(out, "Then: loci tidy --apply")
}
