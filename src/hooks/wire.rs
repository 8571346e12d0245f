//! The events, and what Claude Code sends and expects at each.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::sources::json::Lenient;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Event {
    /// Give the wake-up, and catch up on transcripts that no hook saw
    SessionStart,
    /// Give hints, and the reminder when it is due
    Prompt,
    /// File the turn
    Stop,
    /// Give a subagent its diary
    SubagentStart,
    /// File a subagent's work
    SubagentStop,
    /// Make everything durable before the context is compacted
    PreCompact,
    /// File the rest of the conversation
    SessionEnd,
    /// Say what was last done to a file that the agent has read
    FileRead,
}

impl Event {
    /// As the command line spells it.
    pub(crate) fn name(self) -> &'static str {
        self.names().0
    }

    /// As Claude Code spells it.
    pub(crate) fn host_name(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::SessionStart => ("session-start", "SessionStart"),
            Self::Prompt => ("prompt", "UserPromptSubmit"),
            Self::Stop => ("stop", "Stop"),
            Self::SubagentStart => ("subagent-start", "SubagentStart"),
            Self::SubagentStop => ("subagent-stop", "SubagentStop"),
            Self::PreCompact => ("pre-compact", "PreCompact"),
            Self::SessionEnd => ("session-end", "SessionEnd"),
            Self::FileRead => ("file-read", "PostToolUse"),
        }
    }

    /// When a hook gives up of its own accord, which is before its host would stop it.
    pub(crate) fn time_limit(event: Option<Self>) -> Duration {
        Duration::from_millis(match event {
            Some(Self::PreCompact) => 50_000,
            // A plugin's hooks share a second and a half here, whatever they ask for.
            Some(Self::SessionEnd) => 1300,
            _ => 4000,
        })
    }
}

type Text = Lenient<String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Payload {
    pub(super) session_id: Text,
    pub(super) transcript_path: Text,
    pub(super) agent_transcript_path: Text,
    pub(super) cwd: Text,
    /// How a session started, or who made a prompt.
    pub(super) source: Text,
    pub(super) prompt: Text,
    pub(super) prompt_id: Text,
    pub(super) stop_hook_active: Lenient<bool>,
    /// Only inside a subagent.
    pub(super) agent_id: Text,
    pub(super) agent_type: Text,
    pub(super) tool_name: Text,
    pub(super) tool_input: Lenient<ToolInput>,
    cursor_version: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolInput {
    pub(super) file_path: Text,
}

impl Payload {
    /// Cursor runs the hooks in Claude Code's settings too, on transcripts of its own format.
    pub(super) fn is_from_cursor(&self) -> bool {
        self.cursor_version.is_some()
    }

    /// A transcript's whole path. The worker runs in another folder, and no shell expands `~`.
    pub(super) fn path(field: &Text) -> Option<PathBuf> {
        let text = field.text()?;
        match text.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => Some(home.join(rest)),
            None => std::path::absolute(text).ok(),
        }
    }
}

/// What a hook has to say.
#[derive(Debug, Default)]
pub(super) struct Reply {
    /// Paragraphs for the agent.
    pub(super) context: Vec<String>,
    /// Why the agent should go on instead of stopping.
    pub(super) block: Option<String>,
    /// For the person.
    pub(super) notice: Option<String>,
}

impl Reply {
    pub(super) fn into_json(mut self, event: Option<Event>) -> Value {
        let mut reply = json!({});
        if let Some(notice) = self.notice {
            if event == Some(Event::SessionStart) {
                self.context.insert(0, notice.clone());
            }
            reply["systemMessage"] = json!(notice);
        }
        if let Some(reason) = self.block {
            (reply["decision"], reply["reason"]) = (json!("block"), json!(reason));
        }
        if let Some(event) = event.filter(|_| !self.context.is_empty()) {
            reply["hookSpecificOutput"] = json!({
                "hookEventName": event.host_name(),
                "additionalContext": self.context.join("\n\n"),
            });
        }
        reply
    }
}
