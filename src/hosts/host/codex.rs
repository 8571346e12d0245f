//! Codex CLI: where its settings and transcripts lie, and what it calls each event.

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, moved_or_home};
use crate::hosts::event::Event;

pub(super) const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    program: "codex",
    locate: || {
        Ok(Locations {
            folder: moved_or_home("CODEX_HOME", ".codex")?,
            hooks: "hooks.json".into(),
            servers: "config.toml".into(),
        })
    },
    servers: ServerSettings::Toml,
    off_switch: OffSwitch { key: "/features/hooks", off: false },
    next_step: Some("Codex skips a new or changed hook until you trust it: open /hooks there."),
    protocol: Protocol::Claude { refusal: "block" },
    events: &[
        (Event::SessionStart, "SessionStart"),
        (Event::Prompt, "UserPromptSubmit"),
        (Event::Stop, "Stop"),
        (Event::SubagentStop, "SubagentStop"),
        (Event::PreCompact, "PreCompact"),
        (Event::SessionEnd, "SessionEnd"),
    ],
    // It allows no more at the end.
    timeout: |event, seconds| if event == Event::SessionEnd { 3 } else { seconds },
    // Its cap is about 2,500 tokens.
    longest_wake_up: 6000,
    transcripts: "sessions",
    history: &["sessions", "archived_sessions"],
    always_names_transcript: false,
    has_moving_folder: false,
};
