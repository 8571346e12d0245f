//! Gemini CLI: where its settings and transcripts lie, and what it calls each event.

use serde_json::json;

use super::place::moved_or_home;
use super::{Hooks, Host, OffSwitch, Place, Protocol, Transcripts};
use crate::hosts::event::Event;
use crate::hosts::server_entry::{SERVER, ServerForm};
use crate::hosts::setting::{Addition, Setting};

const ALLOWANCE: Setting = Setting::Allowance(|tool| {
    Addition::item(
        &["rule"],
        json!({ "mcpName": SERVER, "toolName": tool, "decision": "allow", "priority": 100 }),
    )
});

pub(super) const HOST: Host = Host {
    name: "gemini-cli",
    title: "Gemini CLI",
    program: Some("gemini"),
    locate: || {
        let place = Place::new(moved_or_home("GEMINI_CLI_HOME", "")?.join(".gemini"))
            .with("settings.json", &[Setting::Hooks, Setting::Server(&ServerForm::USUAL)])
            .with("policies/loci.toml", &[ALLOWANCE])
            // What lies beside the transcripts is the host's own, and of no known format.
            .history(&["tmp/*/chats"]);
        Ok(vec![place])
    },
    hooks: Hooks {
        protocol: Protocol::Claude { refusal: "deny" },
        events: &[
            (Event::SessionStart, "SessionStart"),
            (Event::Prompt, "BeforeAgent"),
            (Event::Stop, "AfterAgent"),
            (Event::PreCompact, "PreCompress"),
            (Event::SessionEnd, "SessionEnd"),
            (Event::AfterTool, "AfterTool"),
        ],
        timeout: |_, seconds| 1000 * seconds,
        shell_tool: "run_shell_command",
        off_switch: Some(OffSwitch {
            file: "settings.json",
            key: "/hooksConfig/enabled",
            off: false,
        }),
        // Headless, it puts what a session starts with before the prompt, and drops both when it resumes.
        wakes_at_prompt: true,
        transcripts: Transcripts::Under("tmp"),
        ..Hooks::NONE
    },
    reopen: Some("gemini --resume"),
    headless: Some(|gemini, folder| {
        // The system's settings beat the user's.
        let settings = folder.join("settings.json");
        std::fs::write(
            &settings,
            r#"{"hooksConfig": {"enabled": false}, "tools": {"core": []}, "skills": {"enabled": false}}"#,
        )?;
        gemini.env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", settings);
        gemini.args([
            "--skip-trust",
            "--extensions",
            "none",
            "--allowed-mcp-server-names",
            "none-at-all",
            "-p",
            " ",
        ]);
        Ok(())
    }),
};
