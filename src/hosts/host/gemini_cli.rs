//! Gemini CLI: where its settings and transcripts lie, and what it calls each event.

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, moved_or_home};
use crate::hosts::event::Event;

pub(super) const HOST: Host = Host {
    name: "gemini-cli",
    title: "Gemini CLI",
    program: "gemini",
    locate: || {
        Ok(Locations {
            folder: moved_or_home("GEMINI_CLI_HOME", "")?.join(".gemini"),
            hooks: "settings.json".into(),
            servers: "settings.json".into(),
        })
    },
    servers: ServerSettings::Json,
    off_switch: OffSwitch { key: "/hooksConfig/enabled", off: false },
    next_step: None,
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
    longest_wake_up: 9000,
    shell_tool: "run_shell_command",
    reopen: "gemini --resume",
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
    transcripts: "tmp",
    // What lies beside the transcripts is the host's own, and of no known format.
    history: &["tmp/*/chats"],
    always_names_transcript: false,
    has_moving_folder: false,
};
