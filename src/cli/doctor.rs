//! `doctor`: is the palace whole, and is everything being captured?

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use loci_palace::{CatchUp, Check, Error, Palace, Porch, Replacement, Verdict};
use serde_json::json;

use super::terminal::{BAD, BOLD, ID, MATCH, count, inert, paint};
use super::{App, progress};
use crate::hosts::{Files, Host, Wiring};
use crate::sources::audit::{self, Audit, Gap};

/// How many transcripts a message names.
const NAMED: usize = 3;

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
    let porch = Porch::of(&app.address.folder)?;
    let hosts: Vec<(Files, Wiring)> = Host::all()
        .flat_map(Files::of)
        .map(|files| {
            let wiring = files.wiring();
            (files, wiring)
        })
        .collect();
    let sweeps_all = porch.settings().unwrap_or_default().catch_up == CatchUp::All;
    let hooked = hosts.iter().filter(|(files, wiring)| {
        sweeps_all && !matches!(wiring, Wiring::Absent) && files.serves(&app.address)
    });
    let folders: Vec<PathBuf> = hooked.map(|(files, _)| files.transcripts()).collect();

    let (mut repairs, mut salvaged) = (Vec::new(), None);
    if args.fix {
        salvaged = fix(app, args.salvage, &folders, &mut repairs)?;
    }
    let (mut checks, mut capture) = (examine(app)?, None);
    if is_readable(&checks) {
        match audit::audit(&app.open()?, &app.calendar, &folders) {
            Err(fault @ Error::Config { .. }) => checks.push(Check::new(
                "capture",
                Verdict::Failed,
                format!("nothing is filed, since {fault}"),
            )),
            audit => checks.push(capture_check(capture.insert(audit?))),
        }
    }
    checks.push(hooks_check(app, &porch, &hosts));
    checks.extend(salvaged.iter().filter(|salvaged| !salvaged.harmed.is_empty()).map(|salvaged| {
        let message = format!("pages were lost, and with them perhaps some of: {}; if you have a backup, `loci restore` may lose less", salvaged.harmed.join(", "));
        Check::new("salvage", Verdict::Warning, message)
    }));

    let is_healthy = checks.iter().all(|check| check.verdict < Verdict::Failed);
    let document = json!({ "ok": is_healthy, "checks": checks, "capture": capture, "repairs": repairs, "salvaged": salvaged });
    app.terminal.print(&document, |out| {
        repairs.iter().try_for_each(|repair| writeln!(out, "{}", inert(repair)))?;
        checks.iter().try_for_each(|Check { name, verdict, message, .. }| {
            let style = [MATCH, ID, BAD][*verdict as usize];
            writeln!(out, "{:8} {:10} {}", paint(style, verdict), paint(BOLD, name), inert(message))
        })
    })?;
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn examine(app: &App) -> Result<Vec<Check>> {
    match app.address.open().and_then(|palace| palace.examine()) {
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
        .then(|| Palace::salvage(&app.address.folder))
        .transpose()?;
    let is_needed = !folders.is_empty() || Porch::of(&app.address.folder)?.has_spool();
    let palace = if is_needed { app.create()? } else { app.open()? };
    if !palace.exists() {
        return Ok(None);
    }
    if let Some(Replacement { drawers, unread, lost_facts, lost_tunnels, kept, .. }) = &salvaged {
        let kept = kept.as_deref().unwrap_or(&app.address.folder).display();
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
    let filed = palace.unspool()?.added + audit::catch_up(&palace, &app.calendar, folders)?;
    repairs.extend((filed > 0).then(|| {
        format!("Filed or mended {} from the spool and the transcripts.", count(filed, "drawer"))
    }));
    let strays = salvaged.as_ref().map_or(Ok(0), |salvaged| palace.keep_strays(salvaged))?;
    repairs.extend((strays > 0).then(|| {
        format!("Kept {} whose places were lost, in the wing \"salvaged\".", count(strays, "text"))
    }));
    let indexed = palace.repair(&mut progress::bars())?;
    app.terminal.warn(&indexed.warnings);
    repairs.push(format!(
        "Built the keyword index anew, and embedded {}.",
        count(indexed.embedded, "drawer")
    ));
    Ok(salvaged)
}

fn capture_check(Audit { transcripts, expired, filed, gaps }: &Audit) -> Check {
    let describe = |amount: fn(&Gap) -> u64| {
        let those: Vec<&Gap> = gaps.iter().filter(|gap| amount(gap) > 0).collect();
        let mut names: Vec<String> = those.iter().take(NAMED).map(|gap| gap.path.clone()).collect();
        names.extend((those.len() > NAMED).then(|| format!("{} more", those.len() - NAMED)));
        (!those.is_empty())
            .then(|| (those.iter().map(|gap| amount(gap)).sum::<u64>(), names.join(", ")))
    };
    let mut findings = Vec::new();
    if let Some((number, names)) = describe(|gap| if gap.is_fresh { gap.unfiled } else { 0 }) {
        findings.push(format!(
            "{} on the way, at the end of {names}; the next hook or `loci doctor --fix` files them",
            count(number, "new message")
        ));
    }
    if let Some((number, names)) = describe(|gap| if gap.is_fresh { 0 } else { gap.unfiled }) {
        findings.push(format!(
            "{} not filed, in {names}; `loci doctor --fix` files them",
            count(number, "message")
        ));
    }
    if let Some((number, names)) = describe(|gap| gap.unread) {
        let first = gaps
            .iter()
            .find_map(|gap| gap.first_fault.as_ref())
            .map(|fault| format!(" ({fault})"))
            .unwrap_or_default();
        findings.push(format!("{} that Loci cannot read or does not know, in {names}{first}; if the host's format has changed, keep those files and upgrade Loci", count(number, "record")));
    }
    let verdict = gaps
        .iter()
        .map(|gap| if gap.is_fresh && gap.unread == 0 { Verdict::Warning } else { Verdict::Failed })
        .max();
    if verdict.is_none() {
        let gone = if *expired > 0 {
            format!("; {expired} more are gone, and live on only here")
        } else {
            String::new()
        };
        findings.push(format!(
            "all is filed: {} in {}{gone}",
            count(*filed, "message"),
            count(*transcripts, "transcript")
        ));
    }
    Check::new("capture", verdict.unwrap_or(Verdict::Ok), findings.join(". "))
}

fn hooks_check(app: &App, porch: &Porch, hosts: &[(Files, Wiring)]) -> Check {
    let capture = porch.capture(app.now());
    let mut faults: Vec<String> =
        hosts.iter().filter_map(|(files, wiring)| wiring.fault(files.host)).collect();
    let hooked = hosts.iter().filter(|(_, wiring)| matches!(wiring, Wiring::Sound));
    faults.extend(hooked.filter_map(|(files, _)| files.switched_off()));
    let is_broken = !faults.is_empty();
    faults.extend(
        capture
            .faults
            .iter()
            .filter(|fault| !fault.is_resolved)
            .map(|fault| format!("the {} hook failed: {}", fault.hook, fault.message)),
    );
    let wired: Vec<&str> = hosts
        .iter()
        .filter(|(_, wiring)| matches!(wiring, Wiring::Sound))
        .map(|(files, _)| files.host.title())
        .collect();
    let seen = capture.last_saved_at.map_or("they have saved nothing yet".to_owned(), |time| {
        format!("they last saved on {}", app.calendar.minute(time))
    });
    let (verdict, message) = match &wired[..] {
        _ if is_broken => (Verdict::Failed, faults.join(". ")),
        _ if !faults.is_empty() => (Verdict::Warning, format!("{}; {seen}", faults.join(". "))),
        [] if capture.last_saved_at.is_none() => {
            (Verdict::Warning, "not installed; `loci setup` installs them".to_owned())
        }
        [] => (
            Verdict::Warning,
            format!(
                "in no host's own settings, and {seen}; unless a plugin or a project runs them, `loci setup` installs them"
            ),
        ),
        wired => (Verdict::Ok, format!("installed in {}; {seen}", wired.join(", "))),
    };
    Check::new("hooks", verdict, message)
}
