//! `diary`: writing, reading and listing agents' diaries.

use anyhow::Result;
use loci_palace::{Listing, Note};
use serde_json::json;

use super::add::{file, text_or_stdin};
use super::app::{App, wing_or_here};
use super::read;
use super::terminal::{BOLD, DIM, count, paint};
use crate::times::Times;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Add an entry
    #[command(
        after_help = "Example: loci diary write reviewer \"The parser's tests are flaky on Windows\""
    )]
    Write {
        /// A kind of subagent, a host such as claude-code, or any name
        agent: String,
        /// The entry, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// The wing to file it in [default: the current folder's, else personal]
        #[arg(long, value_name = "NAME")]
        wing: Option<String>,
        /// When it was written [default: now]
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// Print whole entries, newest first
    #[command(after_help = "To search a diary: loci search QUERY --voice diary --author AGENT")]
    #[command(after_help = "Example: loci diary read reviewer --last 3")]
    Read {
        /// Whose diary
        agent: String,
        /// How many entries at most
        #[arg(long, value_name = "N", default_value_t = 10)]
        last: usize,
    },
    /// List the agents that keep one
    #[command(after_help = "Example: loci diary list")]
    List,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Write { agent, text, wing, at } => {
            let mut entry = Note::diary(agent, text_or_stdin(text)?, wing_or_here(wing)?);
            entry.said_at = app.calendar.time("--at", at)?;
            file(app, &app.create()?, &entry)
        }
        Command::Read { agent, last } => {
            let Listing { items, total, warnings, .. } =
                app.open()?.diaries().read(&agent, last)?;
            app.warn(&warnings);
            app.print(&json!({ "drawers": items, "total": total, "warnings": warnings }), |out| {
                read::whole(out, app, &items, false)?;
                match total - items.len() as u64 {
                    0 => Ok(()),
                    more => {
                        writeln!(out, "\n{}", paint(DIM, format!("{more} earlier; raise --last")))
                    }
                }
            })
        }
        Command::List => {
            let diaries = app.open()?.diaries().list()?;
            app.print(&json!({ "diaries": diaries }), |out| {
                if diaries.is_empty() {
                    writeln!(out, "No diaries; `loci diary write AGENT TEXT` starts one.")?;
                }
                diaries.iter().try_for_each(|diary| {
                    let (agent, last) =
                        (paint(BOLD, &diary.agent), app.calendar.minute(diary.last_said_at));
                    writeln!(
                        out,
                        "{agent}  {}, the latest on {last}",
                        count(diary.entries, "entry")
                    )
                })
            })
        }
    }
}
