//! The hosts' hooks. Whatever happens, a hook prints one JSON object, promptly, and exits 0.
//!
//! What went wrong goes to the palace's porch, for `status` and the next conversation to tell.

mod context;
mod guard;
mod input;
mod neighbours;
mod save;
mod visit;
mod wire;
pub(crate) mod worker;

use std::io::Write;

use loci_palace::{Fault, Finding, Porch, Trouble, brief};

use self::guard::Log;
use self::visit::Visit;
pub(crate) use self::wire::Event;
use self::wire::Reply;
use crate::address::Address;
use crate::hosts::{Files, Host};

/// What the faults of a hook go under when its event could not be told.
pub(crate) const UNKNOWN_EVENT: &str = "unknown";

/// A hook's command line, as far as it could be understood.
pub(crate) struct Call {
    pub(crate) host: Host,
    pub(crate) event: Option<Event>,
    /// The plugin's copy of a hook stands down for the one that `setup` installed.
    pub(crate) is_plugin: bool,
    /// What could not be understood.
    pub(crate) misuse: Option<String>,
}

pub(crate) fn run(address: anyhow::Result<Address>, call: Call) {
    let (host, event) = (call.host, call.event);
    let reply = address.and_then(|address| answer(address, call)).unwrap_or_else(|error| Reply {
        notice: Some(format!("Loci saved nothing: {error:#}")),
        ..Reply::default()
    });
    // If the host has stopped listening, there is no one to tell.
    let _ = writeln!(std::io::stdout(), "{}", reply.into_json(host, event));
}

fn answer(
    address: Address,
    Call { host, event, is_plugin, misuse }: Call,
) -> anyhow::Result<Reply> {
    let (porch, now) = (Porch::of(&address.folder)?, address.now());
    let own_porch = porch.clone();
    let (reply, findings) = guard::run(Event::time_limit(event), move |log: &Log| {
        let payload = input::read();
        let is_foreign =
            host != Host::Cursor && payload.as_ref().is_ok_and(wire::Payload::is_from_cursor);
        let is_set_up = |event| Files::of(host).is_ok_and(|files| files.has_hook(event));
        if is_foreign || (is_plugin && event.is_some_and(is_set_up)) {
            return Reply::default();
        }
        log.note(Trouble::Usage, misuse.map_or(Ok(()), Err));
        let Some(payload) = log.note(Trouble::Input, payload) else { return Reply::default() };
        Visit::new(host, &address, &own_porch, payload, log).for_plugin(is_plugin).answer(event)
    });
    if findings.is_empty() {
        return Ok(reply.unwrap_or_default());
    }
    let mut reply = reply.unwrap_or_default();
    let reported = porch.report(event.map_or(UNKNOWN_EVENT, Event::name), &findings, now);
    if event == Some(Event::SessionStart) || reported.is_err() {
        reply.notice = match reported.and_then(|()| porch.take_untold()) {
            Ok(faults) => notice(&faults),
            Err(_) => unrecorded(&findings),
        };
    }
    Ok(reply)
}

/// The worst of the faults, which is the latest that still holds.
fn notice(faults: &[Fault]) -> Option<String> {
    let fault = faults.iter().find(|fault| !fault.is_resolved).or(faults.first())?;
    let state = if fault.is_resolved {
        "has been failing, though it is working now"
    } else {
        "has been failing"
    };
    Some(format!(
        "Loci's capture {state}. Its {} hook reported: {}. `loci status` has the details.",
        fault.hook,
        brief(&fault.message, 300)
    ))
}

/// With nowhere to record a fault, it is told at once.
fn unrecorded(findings: &[Finding]) -> Option<String> {
    let cause = findings.iter().find_map(|(_, outcome)| outcome.as_ref().err())?;
    Some(format!("Loci's capture is failing: {}.", brief(cause, 300)))
}
