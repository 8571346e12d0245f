//! Cursor, as an editor and on the command line.

use super::place::home;
use super::{Hooks, Host, OffSwitch, Place, Protocol, Transcripts};
use crate::hosts::event::Event;
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::Setting;

pub(super) const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    program: Some("cursor-agent"),
    locate: || {
        let place = Place::new(home()?.join(".cursor"))
            .with("hooks.json", &[Setting::Hooks])
            .with("mcp.json", &[Setting::Server(&ServerForm::TYPED)])
            .history(&["projects/*/agent-transcripts"]);
        Ok(vec![place])
    },
    hooks: Hooks {
        protocol: Protocol::Cursor,
        events: &[
            (Event::SessionStart, "sessionStart"),
            (Event::Prompt, "beforeSubmitPrompt"),
            (Event::Stop, "stop"),
            (Event::SubagentStop, "subagentStop"),
            (Event::PreCompact, "preCompact"),
            (Event::SessionEnd, "sessionEnd"),
        ],
        off_switch: Some(OffSwitch { file: "hooks.json", key: "/disableAllHooks", off: true }),
        transcripts: Transcripts::Under("projects"),
        ..Hooks::NONE
    },
    reopen: Some("cursor-agent --resume"),
    headless: None,
};
