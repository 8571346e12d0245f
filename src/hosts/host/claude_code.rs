//! Claude Code: where its settings and transcripts lie, and what it calls each event.

use super::place::moved_or_home;
use super::{Hooks, Host, OffSwitch, Place, Transcripts};
use crate::hosts::event::Event;
use crate::hosts::server_entry::ServerForm;
use crate::hosts::setting::{Addition, Setting};
use crate::hosts::shell::{Shell, git_bash};

pub(super) const ALLOWANCE: Setting = Setting::Allowance(|tool| {
    Addition::item(&["permissions", "allow"], format!("mcp__loci__{tool}"))
});

pub(super) const HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    program: Some("claude"),
    locate: || {
        let place = Place::new(moved_or_home("CLAUDE_CONFIG_DIR", ".claude")?)
            .with("settings.json", &[Setting::Hooks, ALLOWANCE])
            .with(
                moved_or_home("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"),
                &[Setting::Server(&ServerForm::TYPED)],
            )
            // With its memory, and the prompts that outlive the transcripts.
            .history(&[
                "projects",
                "history.jsonl",
                "CLAUDE.md",
                "rules",
                "skills",
                "commands",
                "agent-memory",
            ]);
        Ok(vec![place])
    },
    hooks: Hooks {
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
        // On Windows it has Git Bash, if that is installed.
        shell: || if git_bash().is_some() { Shell::Posix } else { Shell::NATIVE },
        off_switch: Some(OffSwitch { file: "settings.json", key: "/disableAllHooks", off: true }),
        transcripts: Transcripts::Under("projects"),
        always_names_transcript: true,
        has_moving_folder: true,
        ..Hooks::NONE
    },
    reopen: Some("claude --resume"),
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
};
