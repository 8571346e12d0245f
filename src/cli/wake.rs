//! `wake-up`: prints what a hook would tell an agent, or the same as a memory file.

use anyhow::Result;
use loci_palace::{Briefing, OWN_MARKS, Palace, WakeUp};

use super::app::{App, wing_or_here};
use super::terminal::inert;

const INDEX_LINES: usize = 200;
const INDEX_BYTES: usize = 25_000;

#[derive(clap::Args)]
#[command(after_help = "Example: loci wake-up --wing harbour --budget 3000")]
pub(super) struct Args {
    /// The project or person [default: the current folder's]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
    /// Whose diary to quote [default: whoever wrote last]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The most characters to print
    #[arg(long, value_name = "CHARS", default_value_t = 6000)]
    budget: usize,
    /// Whom it is for
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The start of a conversation
    Text,
    /// Claude Code's MEMORY.md, of which it reads 200 lines and 25 KB
    MemoryMd,
}

/// With marks that keep it from being filed again.
fn for_memory_index(palace: &Palace, mut request: WakeUp) -> Result<Briefing> {
    let [opening, closing] = OWN_MARKS;
    request.budget =
        request.budget.min(INDEX_BYTES).saturating_sub(opening.len() + closing.len() + 2);
    loop {
        let mut briefing = palace.wake_up(&request)?;
        if !briefing.text.is_empty() {
            briefing.text = format!("{opening}\n{}\n{closing}", inert(briefing.text.trim_end()));
        }
        if briefing.text.len() < INDEX_BYTES && briefing.text.lines().count() <= INDEX_LINES {
            return Ok(briefing);
        }
        request.budget = request.budget * 9 / 10;
    }
}

pub(super) fn run(app: &App, args: Args) -> Result<()> {
    let is_here = args.wing.is_none();
    let mut request = WakeUp::new(wing_or_here(args.wing)?);
    request.agent = args.agent;
    // The line break at the end counts too.
    request.budget = args.budget.saturating_sub(1);

    let mut briefing = match args.format {
        Format::Text => app.open()?.wake_up(&request)?,
        Format::MemoryMd => for_memory_index(&app.open()?, request)?,
    };
    if is_here && briefing.wing.is_none() {
        briefing.warnings.push("nothing has been filed for this folder; name a wing with --wing (`loci map` lists them)".to_owned());
    }
    if briefing.text.is_empty() && briefing.is_cut {
        briefing.warnings.push("nothing fits in this budget; raise --budget".to_owned());
    } else if briefing.text.is_empty() && briefing.wing.is_some() {
        briefing.warnings.push("this wing has no pinned drawers, rules, todos, facts, diary entries or conversations; `loci list` prints what it holds".to_owned());
    }
    app.warn(&briefing.warnings);
    app.print(&briefing, |out| {
        briefing.text.lines().try_for_each(|line| writeln!(out, "{}", inert(line)))
    })
}
