//! `add`, and filing any note from the command line.

use std::io::Read;

use anyhow::{Context, Result};
use loci_palace::{Hall, LONGEST_TEXT, Memory, Note, Palace, decode};

use super::app::App;
use super::filters::one_of;
use super::render::place;
use super::terminal::{ID, paint};
use crate::times::Times;

#[derive(clap::Args)]
#[command(
    after_help = "Example: loci add \"Staging listens on 8443\" --wing harbour --room deploys"
)]
pub(super) struct Args {
    /// The note, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The project or person it is about; `personal` for what applies everywhere
    #[arg(long, value_name = "NAME")]
    wing: String,
    /// Its topic [default: general]
    #[arg(long, value_name = "NAME")]
    room: Option<String>,
    /// Its hall [default: told from the text]
    #[arg(long, value_parser = one_of::<Hall>(Hall::WORDS), ignore_case = true)]
    hall: Option<Hall>,
    /// When it was said [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Its kind of memory [default: semantic]
    #[arg(long, value_parser = one_of::<Memory>(Memory::WORDS), ignore_case = true)]
    memory: Option<Memory>,
    /// How sure you are, from 0 to 1
    #[arg(long, value_name = "X")]
    confidence: Option<f64>,
    /// When it leaves search and wake-up: 2026-03-01, tomorrow, 30d
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
    /// What would make it untrue
    #[arg(long, value_name = "TEXT")]
    invalidates_when: Option<String>,
    /// Put it in every wake-up of its wing
    #[arg(long)]
    pin: bool,
    /// Who said it
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
}

/// An argument's text, or for `-`, that of standard input.
pub(super) fn text_or_stdin(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    // One byte too many is enough to have it refused.
    std::io::stdin()
        .take(LONGEST_TEXT as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read standard input")?;
    anyhow::ensure!(
        bytes.len() <= LONGEST_TEXT,
        "a text may have {} MB at most; split it",
        LONGEST_TEXT >> 20
    );
    Ok(decode(&bytes).context("cannot read standard input")?.into_owned())
}

pub(super) fn run(app: &App, args: Args) -> Result<()> {
    let mut note = Note::new(text_or_stdin(args.text)?, args.wing);
    note.said_at = app.calendar.time("--at", args.at)?;
    note.room = args.room;
    note.hall = args.hall;
    note.memory = args.memory;
    note.confidence = args.confidence;
    note.expires_at = app.calendar.deadline("--expires", args.expires)?;
    note.invalidates_when = args.invalidates_when;
    note.pinned = args.pin;
    note.author = args.author;
    file(app, &app.create()?, &note)
}

pub(super) fn file(app: &App, palace: &Palace, note: &Note) -> Result<()> {
    let added = palace.add(note)?;
    if added.card.is_expired {
        app.warn([
            "it has expired already, so search shows it only with --include-expired".to_owned()
        ]);
    }
    app.print(&added, |out| {
        let verb = if added.is_new { "Filed" } else { "Already filed as" };
        writeln!(out, "{verb} {} in {}", paint(ID, added.card.id.short()), place(&added.card))
    })
}
