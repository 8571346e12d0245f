//! Cursor, as an editor and on the command line.

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, home};
use crate::hosts::event::Event;

pub(super) const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    program: "cursor-agent",
    locate: || {
        Ok(Locations {
            folder: home()?.join(".cursor"),
            hooks: "hooks.json".into(),
            servers: "mcp.json".into(),
        })
    },
    servers: ServerSettings::TypedJson,
    off_switch: OffSwitch { key: "/disableAllHooks", off: true },
    next_step: None,
    protocol: Protocol::Cursor,
    events: &[
        (Event::SessionStart, "sessionStart"),
        (Event::Prompt, "beforeSubmitPrompt"),
        (Event::Stop, "stop"),
        (Event::SubagentStop, "subagentStop"),
        (Event::PreCompact, "preCompact"),
        (Event::SessionEnd, "sessionEnd"),
    ],
    timeout: |_, seconds| seconds,
    longest_wake_up: 9000,
    shell_tool: "Shell",
    reopen: "cursor-agent --resume",
    headless: None,
    transcripts: "projects",
    history: &["projects/*/agent-transcripts"],
    always_names_transcript: false,
    has_moving_folder: false,
};
