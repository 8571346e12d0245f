//! Codex CLI: where its settings and transcripts lie, and what it calls each event.

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, moved_or_home};
use crate::hosts::event::Event;

const FEATURES_WITH_TOOLS: [&str; 6] =
    ["hooks", "shell_tool", "unified_exec", "plugins", "apps", "multi_agent"];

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
        (Event::AfterTool, "PostToolUse"),
    ],
    // It allows no more at the end.
    timeout: |event, seconds| if event == Event::SessionEnd { 3 } else { seconds },
    // Its cap is about 2,500 tokens.
    longest_wake_up: 6000,
    shell_tool: "Bash",
    reopen: "codex resume",
    headless: Some(|codex, _| {
        codex.args([
            "exec",
            "--ephemeral",
            "--skip-git-repo-check",
            "--sandbox",
            "read-only",
            "-c",
            "web_search=\"disabled\"",
        ]);
        for feature in FEATURES_WITH_TOOLS {
            codex.args(["-c", &format!("features.{feature}=false")]);
        }
        // It has no switch for all servers. The user's settings are still needed, for their model and provider.
        let settings = std::fs::read_to_string(
            moved_or_home("CODEX_HOME", ".codex")
                .map_err(std::io::Error::other)?
                .join("config.toml"),
        );
        let settings: toml_edit::DocumentMut =
            settings.unwrap_or_default().parse().map_err(std::io::Error::other)?;
        let servers = settings.get("mcp_servers").and_then(|it| it.as_table_like());
        for (name, _) in servers.iter().flat_map(|servers| servers.iter()) {
            codex.args(["-c", &format!("mcp_servers.{name}.enabled=false")]);
        }
        codex.arg("-");
        Ok(())
    }),
    transcripts: "sessions",
    history: &["sessions", "archived_sessions"],
    always_names_transcript: false,
    has_moving_folder: false,
};
