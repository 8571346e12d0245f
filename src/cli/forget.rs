use anyhow::{Result, bail};
use serde_json::json;

use super::terminal::{confirm, count};
use super::{App, read};

#[derive(clap::Args)]
#[command(after_help = "Example: loci forget 3f9a")]
pub(super) struct Args {
    /// Drawers' ids, or any unique prefixes of them
    #[arg(required = true)]
    ids: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let palace = app.open()?;
    let drawers = palace.show(&args.ids)?;
    app.terminal
        .say(|out| drawers.iter().try_for_each(|drawer| read::brief(out, app, drawer, 2)))?;
    if !args.yes && !confirm("Forget for good?")? {
        bail!("nothing was forgotten; answer y, or pass --yes");
    }
    let ids: Vec<String> = drawers.iter().map(|drawer| drawer.card.id.to_string()).collect();
    let ids: Vec<_> = palace.forget(&ids)?.into_iter().map(|card| card.id).collect();
    app.terminal.print(&json!({ "forgotten": ids.len(), "ids": ids }), |out| {
        writeln!(out, "Forgot {}.", count(ids.len() as u64, "drawer"))
    })
}
