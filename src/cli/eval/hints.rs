//! `eval hints`: which hints some transcripts' prompts would have got.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Record, Scratch};
use crate::cli::app::App;
use crate::cli::progress;
use crate::cli::terminal::count;
use crate::eval::{Labels, Tally, replay};

#[derive(clap::Args)]
#[command(
    after_help = "Your own palace is not used. Example: loci eval hints sessions --out hints.jsonl"
)]
pub(in crate::cli) struct Args {
    /// The transcripts
    folder: PathBuf,
    /// JSON Lines, each with a `prompt`'s id and the ids of the drawers that are `useful` or `related`
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Write each prompt with its hints here, as JSON Lines
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also write all that was weighed, with its signals, for `loci eval fit --hints`
    #[arg(long, requires = "out")]
    explain: bool,
    #[command(flatten)]
    scratch: Scratch,
}

pub(super) fn run(app: &App, Args { folder, labels, out, explain, scratch }: &Args) -> Result<()> {
    ensure!(
        folder.is_dir(),
        "{} is not a folder; name the one with the transcripts",
        folder.display()
    );
    let inputs = [labels.as_deref(), Some(folder)];
    let labels = labels.as_deref().map(Labels::read).transpose()?.unwrap_or_default();
    let record = out.as_deref().map(|path| Record::open(path, &inputs)).transpose()?;
    let replayed = replay(folder, &labels, &scratch.settings(*explain)?, &mut progress::bars())?;
    if let Some(mut record) = record {
        replayed.iter().try_for_each(|prompt| record.add(prompt))?;
    }
    let tally = Tally::of(&replayed);
    app.print(&tally, |out| {
        let Tally { useful, related, noise, helped, could_be_helped, .. } = tally;
        let (prompts, hints) = (count(tally.prompts, "prompt"), count(tally.hints, "hint"));
        writeln!(out, "{} of {prompts} got {hints}.", tally.prompts_with_hints)?;
        if useful + related + noise + could_be_helped > 0 {
            writeln!(out, "By the labels: {useful} useful, {related} related, {noise} noise.")?;
            writeln!(out, "Of the prompts that the past could have helped, {helped} of {could_be_helped} got a useful one.")?;
        }
        Ok(())
    })
}
