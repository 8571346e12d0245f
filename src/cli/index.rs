//! `index` and `model`: bringing the indexes up to date, and choosing what embeds.

use std::io;
use std::path::Path;

use anyhow::Result;
use loci_palace::{HookState, IndexRequest, Indexed, Palace};

use super::app::App;
use super::progress;
use super::terminal::{Out, count, inert};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Build both indexes anew, reusing the current model's vectors
    #[arg(long)]
    rebuild: bool,
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci model english")]
pub(super) struct ModelArgs {
    /// default (or multilingual), english, or a sentence model's Hugging Face name or folder
    name: Option<String>,
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    // The palace may have been beyond making when a hook last ran.
    let has_spool = HookState::of(&app.location.folder)?.has_spool();
    index(app, &if has_spool { app.create()? } else { app.open()? }, args.rebuild)
}

fn index(app: &App, palace: &Palace, rebuild: bool) -> Result<()> {
    let indexing = IndexRequest { rebuild, ..IndexRequest::default() };
    let indexed = palace.indexes().update(indexing, &mut progress::bars())?;
    app.warn(&indexed.warnings);
    app.print(&indexed, |out| {
        if indexed.unspooled > 0 {
            writeln!(out, "Filed {} from the spool.", count(indexed.unspooled, "drawer"))?;
        }
        if indexed.keywords > 0 {
            writeln!(out, "Indexed the words of {}.", count(indexed.keywords, "drawer"))?;
        } else if indexed.embedded + indexed.pending_vectors == 0 {
            writeln!(out, "Nothing is pending.")?;
        }
        describe_vectors(out, &indexed)
    })
}

pub(super) fn describe_vectors(out: Out, indexed: &Indexed) -> io::Result<()> {
    if indexed.embedded > 0 {
        writeln!(out, "Embedded {}.", count(indexed.embedded, "drawer"))?;
    }
    if indexed.pending_vectors > 0 {
        writeln!(
            out,
            "{} can be found only by keyword until `loci index` has embedded them.",
            count(indexed.pending_vectors, "drawer")
        )?;
    }
    Ok(())
}

pub(super) fn model(app: &App, args: ModelArgs) -> Result<()> {
    let Some(name) = args.name else {
        let status = app.open()?.status()?;
        app.warn(&status.warnings);
        return app.print(&status.model, |out| {
            writeln!(out, "{}", inert(status.model.name.as_deref().unwrap_or("unknown")))
        });
    };
    let name = model_name(name)?;
    let palace = app.create()?;
    palace.models().set(&name, &mut progress::bars())?;
    app.say(|out| writeln!(out, "The model is now {}.", inert(&name)))?;
    index(app, &palace, false)
}

/// A folder gets its whole path, since the settings are read from the palace's folder and not from here.
pub(super) fn model_name(name: String) -> io::Result<String> {
    let is_folder = Path::new(&name).join("config.json").exists() || name.starts_with('.');
    Ok(if is_folder { std::path::absolute(&name)?.to_string_lossy().into_owned() } else { name })
}
