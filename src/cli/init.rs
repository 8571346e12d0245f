//! `init`, which Loci does not need, and which those who come from MemPalace type first.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use loci_palace::text_of;
use serde_json::json;

use super::app::App;
use super::mine;
use super::terminal::inert;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// File the project too
    #[arg(long)]
    auto_mine: bool,
    /// These change nothing
    #[arg(long, visible_alias = "no-llm", action = clap::ArgAction::Count)]
    yes: u8,
    /// Nor do these
    #[arg(long, visible_aliases = ["llm-provider", "llm-model", "llm-endpoint"], value_name = "ANY")]
    lang: Vec<String>,
}

pub(super) fn run(app: &App, Args { folder, auto_mine, .. }: Args) -> Result<ExitCode> {
    ensure!(folder.is_dir(), "{} is not a folder; name the project's", folder.display());
    let (palace, settings) = (app.create()?, folder.join(".loci.toml"));
    let wing = mempalaces_wing(&folder).filter(|_| !settings.exists());
    if let Some(wing) = &wing {
        std::fs::write(&settings, format!("wing = {}\n", toml_edit::Value::from(wing)))
            .with_context(|| {
                format!("cannot write {}; check its permissions", settings.display())
            })?;
        let settings = settings.to_string_lossy();
        app.say(|out| {
            writeln!(
                out,
                "Wrote {}, so that the project keeps its wing, {}.",
                inert(&settings),
                inert(wing)
            )
        })?;
    }
    if auto_mine {
        return mine::run(app, &mine::Args::of(vec![folder]));
    }
    app.print(&json!({ "palace": palace.status()?.palace, "wing": wing }), |out| {
        writeln!(
            out,
            "The palace is ready. `loci mine {}` files the project, with a room for each folder.",
            inert(&folder.to_string_lossy())
        )
    })?;
    Ok(ExitCode::SUCCESS)
}

fn mempalaces_wing(project: &Path) -> Option<String> {
    let settings = ["mempalace.yaml", "mempalace.yml", "mempal.yaml"]
        .iter()
        .find_map(|name| text_of(&project.join(name)).ok())?;
    let value = settings.lines().find_map(|line| line.strip_prefix("wing:"))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_owned())
        .filter(|wing| !wing.is_empty())
}
