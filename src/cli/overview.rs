//! `status` and `map`: what the palace holds, and where.

use std::io;

use anyhow::Result;
use indicatif::{DecimalBytes, HumanCount};
use loci_palace::{HookState, Wing};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::app::App;
use super::remote;
use super::terminal::{BOLD, DIM, Out, PLACE, count, inert, paint};
use crate::hooks::Underway;
use crate::hosts::{Files, Wiring};

pub(super) fn status(app: &App) -> Result<()> {
    let mut status = app.open().and_then(|palace| Ok(palace.status()?)).inspect_err(|_| {
        // The hooks' faults lie outside the database, for just this case.
        let capture =
            HookState::of(&app.location.folder).map(|hook_state| hook_state.capture(app.now()));
        app.warn(capture.unwrap_or_default().warnings());
    })?;
    let mut is_wired = false;
    for files in Files::all() {
        let wiring = files.wiring();
        is_wired |= matches!(wiring, Wiring::Sound);
        status.warnings.extend(wiring.fault(files.host));
    }
    let hook_state = HookState::of(&app.location.folder)?;
    let in_background = hook_state.has_worker().then(|| match Underway::of(&hook_state) {
        Some(underway) => Some(format!("in the background, {underway}")),
        None => status.model.ready.then(|| "being embedded in the background".to_owned()),
    });
    let outlook = in_background.flatten().unwrap_or_else(|| "run `loci index`".to_owned());
    app.warn(&status.warnings);
    app.print(&status, |out| {
        let mut row =
            |name: &str, value: String| writeln!(out, "{:8} {}", paint(BOLD, name), inert(&value));
        row("Palace", status.palace.clone())?;
        let sizes = [
            (status.drawers, "drawer"),
            (status.threads, "thread"),
            (status.rooms, "room"),
            (status.wings, "wing"),
            (status.facts, "fact"),
        ];
        row("Holds", sizes.map(|(number, noun)| count(number, noun)).join(", "))?;
        if let Some((first, last)) = status.first_said_at.zip(status.last_said_at) {
            let voices: Vec<String> = status
                .voices
                .iter()
                .map(|(voice, number)| format!("{} {voice}", HumanCount(*number)))
                .collect();
            row("Voices", voices.join(", "))?;
            row("Said", format!("{} to {}", app.calendar.day(first), app.calendar.day(last)))?;
        }
        let readiness = if status.model.ready { "" } else { " (not available)" };
        row("Model", format!("{}{readiness}", status.model.name.as_deref().unwrap_or("unknown")))?;
        row(
            "Vectors",
            match status.pending_vectors {
                0 => "up to date".to_owned(),
                pending => format!("{} pending; {outlook}", count(pending, "drawer")),
            },
        )?;
        row(
            "Hooks",
            match status.capture.last_saved_at {
                Some(time) => format!("last saved {}", app.calendar.minute(time)),
                None if is_wired => "installed; they have saved nothing yet".to_owned(),
                None => "have saved nothing yet; `loci setup` installs them".to_owned(),
            },
        )?;
        for fault in &status.capture.faults {
            let outcome = if fault.is_resolved {
                format!(", though it has worked since: {}", fault.message)
            } else {
                "; see the warning".to_owned()
            };
            row(
                "Fault",
                format!(
                    "{} failed {}, last on {}{outcome}",
                    fault.hook,
                    count(fault.count, "time"),
                    app.calendar.minute(fault.last_at)
                ),
            )?;
        }
        for other in &status.remotes {
            let name = other.name.as_ref().unwrap_or(&other.remote.address);
            let fault = other.fault.as_ref().map(|fault| format!("; the last try failed: {fault}"));
            row(
                "Sync",
                format!("{name}: {}{}", remote::behind(app, other), fault.unwrap_or_default()),
            )?;
        }
        row(
            "Disk",
            format!(
                "{} of memories, {} of indexes",
                DecimalBytes(status.database_bytes),
                DecimalBytes(status.index_bytes)
            ),
        )
    })
}

pub(super) fn map(app: &App) -> Result<()> {
    let wings = app.open()?.places().map()?;
    app.print(&json!({ "wings": wings }), |out| describe_map(out, app, &wings))
}

pub(super) fn describe_map(out: Out, app: &App, wings: &[Wing]) -> io::Result<()> {
    if wings.is_empty() {
        return writeln!(out, "The palace is empty; `loci mine PATH` files conversations.");
    }
    let widest =
        wings.iter().flat_map(|wing| &wing.rooms).map(|room| room.name.width()).max().unwrap_or(0);
    for wing in wings {
        writeln!(
            out,
            "{}  {}",
            paint(PLACE.bold(), &wing.name),
            paint(DIM, count(wing.drawers, "drawer"))
        )?;
        for (room, place) in wing.rooms.iter().zip(1..) {
            let branch = if place == wing.rooms.len() { "└─" } else { "├─" };
            let name =
                format!("{}{}", paint(PLACE, &room.name), " ".repeat(widest - room.name.width()));
            write!(
                out,
                "{} {name} {:>6}  {}",
                paint(DIM, branch),
                HumanCount(room.drawers).to_string(),
                app.calendar.day(room.last_said_at)
            )?;
            let halls: Vec<String> =
                room.halls.iter().map(|(hall, number)| format!("{hall} {number}")).collect();
            writeln!(
                out,
                "{}",
                paint(
                    DIM,
                    if halls.is_empty() {
                        String::new()
                    } else {
                        format!("  {}", halls.join(", "))
                    }
                )
            )?;
        }
    }
    Ok(())
}
