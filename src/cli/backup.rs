//! `backup` and `restore`: the whole palace to and from one file.

use std::path::PathBuf;

use anyhow::Result;
use loci_palace::{DrawerId, IndexRequest, Palace, Protection};
use serde_json::json;

use super::app::App;
use super::phrase;
use super::terminal::{count, inert};
use crate::location::new_phrase;

#[derive(clap::Args)]
#[command(
    after_help = "It holds secrets as they were said, and opens only with its recovery phrase.\n\nExample: loci backup ~/backups/loci.age"
)]
pub(super) struct BackupArgs {
    /// A new file, or an earlier backup to replace
    #[arg(required_unless_present_any = ["phrase", "confirm"])]
    file: Option<PathBuf>,
    /// Do not encrypt it
    #[arg(long, requires = "file")]
    plain: bool,
    /// Only print the recovery phrase
    #[arg(long, conflicts_with_all = ["file", "confirm"])]
    phrase: bool,
    /// Only check that standard input has that phrase, and warn of it no more
    #[arg(long, conflicts_with = "file")]
    confirm: bool,
}

#[derive(clap::Args)]
#[command(
    after_help = "The present database is kept, under `replaced` in the palace's folder. On another machine, give the recovery phrase on standard input.\n\nExample: loci restore ~/backups/loci.age"
)]
pub(super) struct RestoreArgs {
    /// A file that `loci backup` wrote
    file: PathBuf,
    /// It asks nothing in any case
    #[arg(long, short, hide = true)]
    yes: bool,
}

pub(super) fn backup(
    app: &App,
    BackupArgs { file, plain, confirm, .. }: &BackupArgs,
) -> Result<()> {
    let palace = app.open()?;
    let Some(file) = file else {
        let own = palace.backup_phrase(confirm.then(phrase::ask).transpose()?.as_ref())?;
        return if *confirm { phrase::confirmed(app) } else { phrase::show(app, own) };
    };
    let protection = if *plain { Protection::Plain } else { Protection::Encrypted(new_phrase()?) };
    let (backup, file) = (palace.backup(file, protection)?, file.to_string_lossy());
    app.warn(&backup.warnings);
    warn_of_spool(app, &palace);
    warn_of(app, &backup.damaged);
    app.print(
        &json!({ "file": file, "drawers": backup.drawers, "damaged": backup.damaged, "encrypted": !plain, "warnings": backup.warnings }),
        |out| {
            writeln!(
                out,
                "Wrote {} to {}, and checked them.",
                count(backup.drawers, "drawer"),
                inert(&file)
            )
        },
    )
}

/// A copy of the database lacks what hooks could not file there, as when it is read-only.
pub(super) fn warn_of_spool(app: &App, palace: &Palace) {
    let warning =
        "part of a conversation waits in the spool, and is not in this; `loci index` files it";
    app.warn(palace.hook_state().has_spool().then(|| warning.to_owned()));
}

fn warn_of(app: &App, damaged: &[DrawerId]) {
    let warning = format!(
        "the text of {} has changed on disk; `loci doctor` says which",
        count(damaged.len() as u64, "drawer")
    );
    app.warn((!damaged.is_empty()).then_some(warning));
}

pub(super) fn restore(app: &App, args: &RestoreArgs) -> Result<()> {
    let restored = Palace::restore(&app.location.folder, &args.file, phrase::ask)?;
    app.open()?.indexes().update(IndexRequest::KEYWORDS, &mut super::progress::bars())?;
    warn_of(app, &restored.damaged);
    app.print(&restored, |out| {
        writeln!(
            out,
            "Restored {}. `loci doctor --fix` catches up with the transcripts that it knows, and embeds; `loci mine` any others again.",
            count(restored.drawers, "drawer")
        )?;
        restored.kept.iter().try_for_each(|kept| {
            writeln!(out, "The palace as it was is kept in {}.", inert(&kept.to_string_lossy()))
        })
    })
}
