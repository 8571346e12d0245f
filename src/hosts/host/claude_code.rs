//! Claude Code: where its settings and transcripts lie, and what it calls each event.

use super::{Host, Locations, OffSwitch, Protocol, ServerSettings, moved_or_home};
use crate::hosts::event::Event;

pub(super) const HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    program: "claude",
    locate: || {
        let servers = moved_or_home("CLAUDE_CONFIG_DIR", "")?.join(".claude.json");
        Ok(Locations {
            folder: moved_or_home("CLAUDE_CONFIG_DIR", ".claude")?,
            hooks: "settings.json".into(),
            servers,
        })
    },
    servers: ServerSettings::TypedJson,
    off_switch: OffSwitch { key: "/disableAllHooks", off: true },
    next_step: None,
    protocol: Protocol::Claude { refusal: "block" },
    events: &[
        (Event::SessionStart, "SessionStart"),
        (Event::Prompt, "UserPromptSubmit"),
        (Event::Stop, "Stop"),
        (Event::SubagentStart, "SubagentStart"),
        (Event::SubagentStop, "SubagentStop"),
        (Event::PreCompact, "PreCompact"),
        (Event::SessionEnd, "SessionEnd"),
        (Event::FileRead, "PostToolUse"),
        (Event::AfterTool, "PostToolUseFailure"),
        // A pipe may have hidden the failure.
        (Event::AfterTool, "PostToolUse"),
    ],
    timeout: |_, seconds| seconds,
    // Its cap is 10,000 characters.
    longest_wake_up: 9000,
    shell_tool: "Bash",
    reopen: "claude --resume",
    headless: Some(|claude, _| {
        claude.args([
            "-p",
            "--tools",
            "",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
        ]);
        claude.args(["--settings", r#"{"disableAllHooks": true}"#]);
        Ok(())
    }),
    transcripts: "projects",
    // With its memory, and the prompts that outlive the transcripts.
    history: &[
        "projects",
        "history.jsonl",
        "CLAUDE.md",
        "rules",
        "skills",
        "commands",
        "agent-memory",
    ],
    always_names_transcript: true,
    has_moving_folder: true,
};
