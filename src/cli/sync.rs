//! `sync`: exchanges changes with remotes, and says what travelled.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{SyncOutcome, SyncRequest, SyncWith, Synced, Traffic};

use super::app::App;
use super::progress;
use super::terminal::{BOLD, DIM, Out, count, exit_code, inert, paint};

#[derive(clap::Args)]
#[command(after_help = "Example: loci sync ~/Sync/loci --wing harbour")]
pub(super) struct Args {
    /// A remote's name, a folder, or postgres://USER@HOST/DATABASE [default: every named remote]
    remote: Option<String>,
    /// Send this wing, in place of those that the remote is set to receive
    #[arg(long = "wing", value_name = "WING", requires = "remote")]
    wings: Vec<String>,
    /// Send every wing, and the facts that belong to none
    #[arg(long, conflicts_with = "wings", requires = "remote")]
    all_wings: bool,
    /// Only you can read it, so secrets go unmasked
    #[arg(long, requires = "remote")]
    own: bool,
    /// Only send, and copy nothing into this palace
    #[arg(long)]
    no_pull: bool,
    /// Send and take everything once more
    #[arg(long)]
    again: bool,
    /// Leave embedding, and the model's download, for `loci index`
    #[arg(long)]
    no_embed: bool,
}

pub(super) fn run(app: &App, args: Args) -> Result<ExitCode> {
    let Args { remote, wings, all_wings, own, no_pull, again, no_embed } = args;
    // Without a folder there are no settings, and so nothing to sync with.
    let palace =
        if remote.is_some() || app.location.folder.exists() { app.create()? } else { app.open()? };
    let with = remote.map_or(SyncWith::Named, SyncWith::One);
    let request = SyncRequest { with, wings, all_wings, own, no_pull, again, embed: !no_embed };
    let outcome @ SyncOutcome { synced, faults } = &palace.sync(&request, &mut progress::bars())?;
    for synced in synced {
        app.warn(&synced.warnings);
        app.warn(&synced.refusals);
    }
    app.warn(faults);
    app.print(outcome, |out| synced.iter().try_for_each(|synced| describe(out, synced)))?;
    Ok(exit_code(faults.is_empty() && synced.iter().all(|synced| synced.refusals.is_empty())))
}

fn describe(out: Out, synced: &Synced) -> io::Result<()> {
    writeln!(out, "Synced with {}", paint(BOLD, &synced.remote))?;
    writeln!(out, "  Received  {}", amount(synced.received))?;
    let wings = match &synced.wings[..] {
        [] => "no wing is shared with it; name one with --wing".to_owned(),
        few @ ([_] | [_, _] | [_, _, _]) => format!("sharing {}", inert(&few.join(", "))),
        many => format!("sharing {}", count(many.len() as u64, "wing")),
    };
    writeln!(out, "  Sent      {} {}", amount(synced.sent), paint(DIM, format!("({wings})")))?;
    if synced.masked > 0 {
        writeln!(out, "  Masked    the secrets in {}", count(synced.masked, "drawer"))?;
    }
    if synced.rewritten > 0 {
        let batches = if synced.rewritten == 1 { "batch" } else { "batches" };
        writeln!(out, "  Rewrote   {} {batches} without what was forgotten", synced.rewritten)?;
    }
    Ok(())
}

fn amount(traffic: Traffic) -> String {
    let parts = [
        (traffic.drawers, count(traffic.drawers, "drawer")),
        (traffic.facts, count(traffic.facts, "fact")),
        (traffic.vectors, format!("the vectors of {}", count(traffic.vectors, "drawer"))),
        (traffic.forgotten, format!("the forgetting of {}", count(traffic.forgotten, "drawer"))),
    ];
    let parts: Vec<String> =
        parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part).collect();
    match traffic.batches {
        0 => "nothing".to_owned(),
        _ if parts.is_empty() => "no new drawers or facts".to_owned(),
        _ => parts.join(", "),
    }
}
