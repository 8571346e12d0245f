//! `doctor`: is the palace whole, and is everything being captured?

mod capture;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{CatchUp, Check, Error, HookState, Palace, Replacement, Verdict};
use serde_json::json;

use self::capture::{capture_check, hooks_check};
use super::app::App;
use super::progress;
use super::terminal::{BAD, BOLD, ID, MATCH, count, exit_code, inert, paint};
use crate::hosts::{Files, Wiring};

#[derive(clap::Args)]
#[command(after_help = "It exits 1 if a check fails.\n\nExample: loci doctor --fix")]
pub(super) struct Args {
    /// File what is missing, build the indexes again, and salvage a damaged database; it deletes nothing that was said
    #[arg(long)]
    fix: bool,
    /// With --fix: salvage the database even if it does not seem damaged, as when its header is
    #[arg(long, requires = "fix")]
    salvage: bool,
}

pub(super) fn run(app: &App, args: &Args) -> Result<ExitCode> {
    let hook_state = HookState::of(&app.location.folder)?;
    let hosts: Vec<(Files, Wiring)> = Files::all()
        .map(|files| {
            let wiring = files.wiring();
            (files, wiring)
        })
        .collect();
    let sweeps_all = hook_state.settings().unwrap_or_default().catch_up == CatchUp::All;
    let hooked = hosts.iter().filter(|(files, wiring)| {
        sweeps_all && !matches!(wiring, Wiring::Absent) && files.serves(&app.location)
    });
    let folders: Vec<PathBuf> = hooked.map(|(files, _)| files.transcripts()).collect();

    let (mut repairs, mut salvaged) = (Vec::new(), None);
    if args.fix {
        salvaged = fix(app, args.salvage, &folders, &mut repairs)?;
    }
    let (mut checks, mut capture) = (examine(app)?, None);
    if is_readable(&checks) {
        match app.open()?.sources().audit(&folders) {
            Err(fault @ Error::Config { .. }) => checks.push(Check::new(
                "capture",
                Verdict::Failed,
                format!("nothing is filed, since {fault}"),
            )),
            audit => checks.push(capture_check(capture.insert(audit?))),
        }
    }
    checks.push(hooks_check(app, &hook_state, &hosts));
    checks.extend(salvaged.iter().filter(|salvaged| !salvaged.harmed.is_empty()).map(|salvaged| {
        let message = format!("pages were lost, and with them perhaps some of: {}; if you have a backup, `loci restore` may lose less", salvaged.harmed.join(", "));
        Check::new("salvage", Verdict::Warning, message)
    }));

    let is_healthy = checks.iter().all(|check| check.verdict < Verdict::Failed);
    let document = json!({ "ok": is_healthy, "checks": checks, "capture": capture, "repairs": repairs, "salvaged": salvaged });
    app.print(&document, |out| {
        repairs.iter().try_for_each(|repair| writeln!(out, "{}", inert(repair)))?;
        checks.iter().try_for_each(|Check { name, verdict, message, .. }| {
            let style = [MATCH, ID, BAD][*verdict as usize];
            writeln!(out, "{:8} {:10} {}", paint(style, verdict), paint(BOLD, name), inert(message))
        })
    })?;
    Ok(exit_code(is_healthy))
}

fn examine(app: &App) -> Result<Vec<Check>> {
    match app.location.open().and_then(|palace| palace.doctor().examine()) {
        Err(Error::Damaged(cause)) => Ok(vec![Check::of_damage(&cause)]),
        checks => Ok(checks?),
    }
}

fn is_readable(checks: &[Check]) -> bool {
    !checks.iter().any(|check| check.name == Check::DATABASE && check.verdict == Verdict::Failed)
}

/// Adds a sentence to `repairs` for each thing that it does.
fn fix(
    app: &App,
    must_salvage: bool,
    folders: &[PathBuf],
    repairs: &mut Vec<String>,
) -> Result<Option<Replacement>> {
    let salvaged = (must_salvage || !is_readable(&examine(app)?))
        .then(|| Palace::salvage(&app.location.folder))
        .transpose()?;
    let is_needed = !folders.is_empty() || HookState::of(&app.location.folder)?.has_spool();
    let palace = if is_needed { app.create()? } else { app.open()? };
    if !palace.exists() {
        return Ok(None);
    }
    if let Some(Replacement { drawers, unread, lost_facts, lost_tunnels, kept, .. }) = &salvaged {
        let kept = kept.as_deref().unwrap_or(&app.location.folder).display();
        let lost = if *unread > 0 {
            format!("; at least {unread} more could not be read")
        } else {
            String::new()
        };
        repairs.push(format!(
            "Salvaged {} into a new database{lost}. The old one is kept in {kept}.",
            count(*drawers, "drawer")
        ));
        repairs.extend((lost_facts + lost_tunnels > 0).then(|| {
            format!("Lost {} and {}.", count(*lost_facts, "fact"), count(*lost_tunnels, "tunnel"))
        }));
    }
    let filed = palace.sources().unspool()?.added + palace.sources().catch_up(folders)?;
    repairs.extend((filed > 0).then(|| {
        format!("Filed or mended {} from the spool and the transcripts.", count(filed, "drawer"))
    }));
    let strays =
        salvaged.as_ref().map_or(Ok(0), |salvaged| palace.doctor().keep_strays(salvaged))?;
    repairs.extend((strays > 0).then(|| {
        format!("Kept {} whose places were lost, in the wing \"salvaged\".", count(strays, "text"))
    }));
    let indexed = palace.doctor().repair(&mut progress::bars())?;
    app.warn(&indexed.warnings);
    repairs.push(format!(
        "Built the keyword index anew, and embedded {}.",
        count(indexed.embedded, "drawer")
    ));
    Ok(salvaged)
}
