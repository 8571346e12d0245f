//! Copilot CLI. Under Claude Code's names, its events have Claude Code's fields.

use super::place::moved_or_home;
use super::{Hooks, Host, OffSwitch, Place, Protocol, Transcripts};
use crate::hosts::event::Event;
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

const SERVERS: ServerForm =
    ServerForm { besides: r#"{"type": "local", "tools": ["*"]}"#, ..ServerForm::USUAL };

pub(super) const HOST: Host = Host {
    hooks: Hooks {
        protocol: Protocol::Copilot,
        events: &[
            (Event::SessionStart, "SessionStart"),
            (Event::Prompt, "UserPromptSubmit"),
            (Event::Stop, "Stop"),
            (Event::SubagentStop, "SubagentStop"),
            (Event::PreCompact, "PreCompact"),
            (Event::SessionEnd, "SessionEnd"),
        ],
        off_switch: Some(OffSwitch { file: "settings.json", key: "/disableAllHooks", off: true }),
        keeps_wake_up: false,
        restarts_when_compacted: false,
        transcripts: Transcripts::BySession(|id| format!("session-state/{id}/events.jsonl")),
        ..Hooks::NONE
    },
    reopen: Some("copilot --resume"),
    ..Host::plain("copilot-cli", "Copilot CLI", || {
        let place = Place::new(moved_or_home("COPILOT_HOME", ".copilot")?)
            .with("hooks/loci.json", &[Setting::Hooks])
            .with("mcp-config.json", &[Setting::Server(&SERVERS)])
            .history(&["session-state/*/events.jsonl", "session-state/*.jsonl"]);
        Ok(vec![place])
    })
};
