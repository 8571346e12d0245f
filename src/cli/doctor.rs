//! `doctor`: is the palace whole, and is everything being captured?

mod capture;

use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{
    CatchUp, Check, Diagnosis, DoctorRequest, HookState, Palace, Repairs, Replacement, Verdict,
};
use serde_json::json;

use self::capture::{capture_check, hooks_check, wiring_check};
use super::app::App;
use super::progress;
use super::terminal::{BAD, BOLD, ID, MATCH, count, exit_code, inert, paint};
use crate::hosts::{Files, Wiring, project_folder};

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
    let settings = hook_state.settings().unwrap_or_default();
    let saved = hosts.iter().filter(|(files, wiring)| {
        let is_followed =
            settings.follow.iter().any(|it| it == files.host.name) && !files.is_read_only();
        let is_hooked = !matches!(wiring, Wiring::Absent) && files.serves(&app.location);
        settings.catch_up == CatchUp::All && (is_followed || is_hooked)
    });
    let kept_by = |files: &Files| {
        files.transcripts().map_or_else(|| files.history(&project_folder(None)), |it| vec![it])
    };
    let request = DoctorRequest {
        fix: args.fix,
        salvage: args.salvage,
        transcripts: saved.flat_map(|(files, _)| kept_by(files)).collect(),
        now: app.location.stopped_at,
    };
    let Diagnosis { repairs, mut checks, capture } =
        Palace::diagnose(&app.location.folder, &request, &mut progress::bars())?;

    let salvaged = repairs.as_ref().and_then(|repairs| repairs.salvaged.as_ref());
    let repairs = repairs.as_ref().map(|repairs| describe(app, repairs)).unwrap_or_default();
    checks.extend(capture.as_ref().map(|(verdict, audit)| capture_check(*verdict, audit)));
    checks.push(hooks_check(app, &hook_state, &hosts));
    checks.extend(wiring_check(&hosts));
    checks.extend(salvaged.iter().filter(|salvaged| !salvaged.harmed.is_empty()).map(|salvaged| {
        let message = format!("pages were lost, and with them perhaps some of: {}; if you have a backup, `loci restore` may lose less", salvaged.harmed.join(", "));
        Check::new("salvage", Verdict::Warning, message)
    }));

    let is_healthy = checks.iter().all(|check| check.verdict < Verdict::Failed);
    let document = json!({ "ok": is_healthy, "checks": checks, "capture": capture.map(|(_, audit)| audit), "repairs": repairs, "salvaged": salvaged });
    app.print(&document, |out| {
        repairs.iter().try_for_each(|repair| writeln!(out, "{}", inert(repair)))?;
        checks.iter().try_for_each(|Check { name, verdict, message, .. }| {
            let style = [MATCH, ID, BAD][*verdict as usize];
            writeln!(out, "{:8} {:10} {}", paint(style, verdict), paint(BOLD, name), inert(message))
        })
    })?;
    Ok(exit_code(is_healthy))
}

/// A sentence for each thing that was done.
fn describe(app: &App, Repairs { salvaged, filed, strays, indexed }: &Repairs) -> Vec<String> {
    let mut repairs = Vec::new();
    if let Some(Replacement { drawers, unread, lost_facts, lost_tunnels, kept, .. }) = salvaged {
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

    repairs.extend((*filed > 0).then(|| {
        format!("Filed or mended {} from the spool and the transcripts.", count(*filed, "drawer"))
    }));
    repairs.extend((*strays > 0).then(|| {
        format!("Kept {} whose places were lost, in the wing \"salvaged\".", count(*strays, "text"))
    }));
    app.warn(&indexed.warnings);
    repairs.push(format!(
        "Built the keyword index anew, and embedded {}.",
        count(indexed.embedded, "drawer")
    ));
    repairs
}
