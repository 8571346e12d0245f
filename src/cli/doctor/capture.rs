//! The checks that hooks are installed, and that all that was said has been filed.

use loci_palace::{Audit, Check, Gap, HookState, Verdict};

use crate::cli::app::App;
use crate::cli::terminal::count;
use crate::hosts::{Files, Wiring};

/// How many transcripts a message names.
const NAMED: usize = 3;

pub(super) fn capture_check(
    verdict: Verdict,
    Audit { transcripts, expired, filed, gaps }: &Audit,
) -> Check {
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
    if gaps.is_empty() {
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
    Check::new(Check::CAPTURE, verdict, findings.join(". "))
}

pub(super) fn hooks_check(app: &App, hook_state: &HookState, hosts: &[(Files, Wiring)]) -> Check {
    let capture = hook_state.capture(app.now());
    let mut faults: Vec<String> =
        hosts.iter().filter_map(|(files, wiring)| wiring.fault(files.host)).collect();
    let hooked = hosts.iter().filter(|(_, wiring)| matches!(wiring, Wiring::Sound));
    faults.extend(hooked.filter_map(|(files, _)| files.hindrance()));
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
        .map(|(files, _)| files.host.title)
        .collect();
    let seen = capture.last_saved_at.map_or("they have saved nothing yet".to_owned(), |time| {
        format!("they last saved on {}", app.calendar.minute(time))
    });
    let followed = hook_state.settings().unwrap_or_default().follow;
    let (verdict, message) = match &wired[..] {
        _ if is_broken => (Verdict::Failed, faults.join(". ")),
        _ if !faults.is_empty() => (Verdict::Warning, format!("{}; {seen}", faults.join(". "))),
        [] if !followed.is_empty()
            && hosts.iter().all(|(it, _)| !it.host.has_hooks() || !it.is_present()) =>
        {
            (
                Verdict::Ok,
                format!("no host here has any; these are caught up on: {}", followed.join(", ")),
            )
        }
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

/// None if Loci is in no host's settings.
pub(super) fn wiring_check(hosts: &[(Files, Wiring)]) -> Option<Check> {
    let (mut proved, mut faults) = (Vec::new(), Vec::new());
    for (files, _) in hosts {
        match files.prove() {
            Some(Ok(())) => proved.push(files.host.title),
            Some(Err(fault)) => {
                faults.push(format!("in {}, {fault:#}; run `loci setup`", files.host.title))
            }
            None => {}
        }
    }
    proved.dedup();
    let sound =
        format!("Loci answers when it is started as the settings of {} say", proved.join(", "));
    match faults.is_empty() {
        true => (!proved.is_empty()).then(|| Check::new("wiring", Verdict::Ok, sound)),
        false => Some(Check::new("wiring", Verdict::Failed, faults.join(". "))),
    }
}
