//! Asking for a recovery phrase, and showing one. It is never an argument, which others can see.

use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::Result;
use loci_palace::{Error, Phrase};
use serde_json::json;

use super::app::App;
use crate::location::given_phrase;

const LONGEST: u64 = 4096;

/// From `LOCI_PHRASE`, else standard input. Only a terminal is prompted, and its line is the whole.
pub(super) fn ask() -> loci_palace::Result<Phrase> {
    if let Some(phrase) = given_phrase()? {
        return Ok(phrase);
    }
    let (mut input, mut bytes) = (io::stdin().lock().take(LONGEST), Vec::new());
    let read = if io::stdin().is_terminal() {
        eprint!("Recovery phrase: ");
        input.read_until(b'\n', &mut bytes)
    } else {
        input.read_to_end(&mut bytes)
    };
    match read
        .ok()
        .and_then(|_| loci_palace::decode(&bytes).ok())
        .filter(|it| !it.trim().is_empty())
    {
        Some(text) => text.parse(),
        None => Err(Error::invalid(
            "that needs the recovery phrase; give its 24 words on standard input, or in LOCI_PHRASE",
        )),
    }
}

pub(super) fn show(app: &App, phrase: Phrase) -> Result<()> {
    let phrase = String::from(phrase);
    app.print(&json!({ "phrase": phrase }), |out| writeln!(out, "{phrase}"))
}

pub(super) fn confirmed(app: &App) -> Result<()> {
    app.print(&json!({ "confirmed": true }), |out| {
        writeln!(out, "That is the phrase. Keep it somewhere other than this machine.")
    })
}
