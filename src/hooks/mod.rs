//! The hosts' hooks. Whatever happens, a hook prints one JSON object, promptly, and exits 0.
//!
//! What went wrong goes to the palace's hook state, for `status` and the next conversation to tell.

mod context;
mod guard;
mod handler;
mod input;
mod memo;
mod neighbours;
mod underway;
mod wire;
mod worker;

use std::io::Write;

use loci_palace::{HookFault, HookState, HookStep, StepOutcome, brief};
use serde_json::{Value, json};

use self::guard::Log;
use self::handler::Handler;
pub(crate) use self::underway::Underway;
use self::wire::Reply;
pub(crate) use self::worker::{Jobs, keep_catching_up, run_worker, start_worker};
use crate::hosts::{Event, Files, HEADLESS, Host, PROBE, Protocol};
use crate::location::Location;

/// What the faults of a hook go under when its event could not be told.
pub(crate) const UNKNOWN_EVENT: &str = "unknown";

/// A hook's command line, as far as it could be understood.
pub(crate) struct Call {
    pub(crate) host: &'static Host,
    pub(crate) event: Option<Event>,
    /// The plugin's copy of a hook stands down for the one that `setup` installed.
    pub(crate) is_plugin: bool,
    /// What could not be understood.
    pub(crate) misuse: Option<String>,
}

pub(crate) fn run(location: anyhow::Result<Location>, call: Call) {
    let (host, event) = (call.host, call.event);
    if std::env::var_os(HEADLESS).is_some_and(|it| it == PROBE) {
        return print(
            &json!({ "loci": call.misuse.is_none(), "misuse": call.misuse, "version": env!("CARGO_PKG_VERSION") }),
        );
    }
    let reply = location.and_then(|location| answer(location, call)).unwrap_or_else(|error| {
        Reply { notice: Some(format!("Loci saved nothing: {error:#}")), ..Reply::default() }
    });
    print(&reply.into_json(host, event));
}

/// In ASCII, since Windows PowerShell passes a program's output through its own code page.
fn print(reply: &Value) {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    // If the host has stopped listening, there is no one to tell.
    let _ = writeln!(
        std::io::stdout(),
        "{}",
        reply.to_string().encode_utf16().map(escape).collect::<String>()
    );
}

fn answer(
    location: Location,
    Call { host, event, is_plugin, misuse }: Call,
) -> anyhow::Result<Reply> {
    let (hook_state, now) = (HookState::of(&location.folder)?, location.now());
    tracing::debug!(host = host.name, ?event, "hook");
    let own_state = hook_state.clone();
    let (reply, findings) = guard::run(Event::time_limit(event), move |log: &Log| {
        let payload = input::read();
        let is_foreign = host.hooks.protocol != Protocol::Cursor
            && payload.as_ref().is_ok_and(wire::Payload::is_from_cursor);
        let is_set_up = |event| Files::of(host).is_ok_and(|files| files.has_hook(event));
        if is_foreign
            || std::env::var_os(HEADLESS).is_some()
            || (is_plugin && event.is_some_and(is_set_up))
        {
            return Reply::default();
        }
        log.note(HookStep::Usage, misuse.map_or(Ok(()), Err));
        let Some(payload) = log.note(HookStep::Input, payload) else { return Reply::default() };
        Handler::new(host, &location, &own_state, payload, log).for_plugin(is_plugin).answer(event)
    });
    if findings.is_empty() {
        return Ok(reply.unwrap_or_default());
    }
    let mut reply = reply.unwrap_or_default();
    let reported =
        hook_state.report(&event.map_or(UNKNOWN_EVENT.into(), Event::name), &findings, now);
    if event == Some(Event::SessionStart) || reported.is_err() {
        reply.notice = match reported.and_then(|()| hook_state.take_untold()) {
            Ok(faults) => notice(&faults),
            Err(_) => unrecorded(&findings),
        };
    }
    Ok(reply)
}

/// The worst of the faults, which is the latest that still holds.
fn notice(faults: &[HookFault]) -> Option<String> {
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
fn unrecorded(findings: &[StepOutcome]) -> Option<String> {
    let cause = findings.iter().find_map(|(_, outcome)| outcome.as_ref().err())?;
    Some(format!("Loci's capture is failing: {}.", brief(cause, 300)))
}
