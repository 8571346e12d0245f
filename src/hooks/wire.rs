//! The events, and what a host sends and expects at each.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::hosts::Host;
use crate::sources::json::Lenient;
use crate::sources::without_tilde;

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
    #[value(alias = "precompact")]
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

    pub(crate) fn claudes_name(self) -> &'static str {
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
    session_id: Text,
    conversation_id: Text,
    pub(super) transcript_path: Text,
    pub(super) agent_transcript_path: Text,
    cwd: Text,
    workspace_roots: Lenient<Vec<String>>,
    /// How a session started, or who made a prompt.
    pub(super) source: Text,
    pub(super) prompt: Text,
    pub(super) prompt_id: Text,
    stop_hook_active: Lenient<bool>,
    loop_count: Lenient<u64>,
    /// How Cursor's turn ended.
    status: Text,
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

    pub(super) fn session(&self) -> &str {
        [&self.conversation_id, &self.session_id, &self.transcript_path]
            .into_iter()
            .find_map(Text::text)
            .unwrap_or_default()
    }

    /// Cursor's hooks run in a folder of its own.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        let root = self.workspace_roots.iter().flatten().next();
        // It spells a root as in a URL, with a slash before the drive.
        let root = root.map(|root| root.trim_start_matches("file://").replacen("%3A", ":", 1));
        let root = root.map(|root| match root.strip_prefix('/') {
            Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
            _ => root,
        });
        root.map(PathBuf::from).or_else(|| Self::path(&self.cwd))
    }

    /// Not if a hook has continued this turn already, or the user has broken it off.
    pub(super) fn may_continue(&self) -> bool {
        !self.stop_hook_active.is_true()
            && self.loop_count.unwrap_or(0) == 0
            && matches!(self.status.text(), None | Some("completed"))
    }

    /// A transcript's whole path. The worker runs in another folder.
    pub(super) fn path(field: &Text) -> Option<PathBuf> {
        std::path::absolute(without_tilde(field.text()?)).ok()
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
    pub(super) fn into_json(mut self, host: Host, event: Option<Event>) -> Value {
        if event == Some(Event::SessionStart) {
            self.context.splice(..0, self.notice.clone());
        }
        let context = Some(self.context.join("\n\n")).filter(|context| !context.is_empty());
        let fields = match host {
            Host::Cursor => vec![
                ("continue", (event == Some(Event::Prompt)).then_some(true.into())),
                ("additional_context", context.map(Value::from)),
                ("followup_message", self.block.map(Value::from)),
            ],
            _ => {
                let decision = if host == Host::GeminiCli { "deny" } else { "block" };
                let specific = event.zip(context).map(|(event, context)| {
                    let name = host.event(event).unwrap_or(event.claudes_name());
                    json!({ "hookEventName": name, "additionalContext": context })
                });
                vec![
                    ("systemMessage", self.notice.map(Value::from)),
                    ("decision", self.block.is_some().then(|| decision.into())),
                    ("reason", self.block.map(Value::from)),
                    ("hookSpecificOutput", specific),
                ]
            }
        };
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
