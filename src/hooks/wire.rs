//! What a host sends to a hook, and what it expects back.

use std::path::PathBuf;

use loci_palace::{Lenient, without_tilde};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::hosts::{Event, Host, Protocol};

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
    /// What a tool gave, in a shape of its host's, or why it failed.
    tool_response: Value,
    error: Value,
    pub(super) hook_event_name: Text,
    cursor_version: Text,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct ToolInput {
    pub(super) file_path: Text,
    pub(super) command: Text,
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

    /// What a command printed, and whether the host says that it failed.
    pub(super) fn command_output(&self) -> (String, bool) {
        let response = &self.tool_response;
        let parts = [
            &self.error,
            response,
            &response["stdout"],
            &response["stderr"],
            &response["output"],
            &response["llmContent"],
        ];
        (
            parts.iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join("\n"),
            self.error.is_string(),
        )
    }

    /// Not if a hook has continued this turn already, or the user has broken it off, or it is a subagent's.
    pub(super) fn may_continue(&self) -> bool {
        !self.stop_hook_active.is_true()
            && self.agent_id.is_none()
            && self.loop_count.unwrap_or(0) == 0
            && matches!(self.status.text(), None | Some("completed"))
    }

    /// A transcript's whole path. The worker runs in another folder.
    pub(super) fn path(field: &Text) -> Option<PathBuf> {
        let path = without_tilde(field.text()?);
        // On Windows, one without a drive must stay as its transcript spells it.
        if path.has_root() && !path.is_absolute() {
            Some(path)
        } else {
            std::path::absolute(path).ok()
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
    /// What the host called the event, which may have two names.
    pub(super) event_name: Option<String>,
}

impl Reply {
    pub(super) fn into_json(mut self, host: &'static Host, event: Option<Event>) -> Value {
        if event == Some(Event::SessionStart) && !host.hooks.wakes_at_prompt {
            self.context.splice(..0, self.notice.clone());
        }
        let context = Some(self.context.join("\n\n")).filter(|context| !context.is_empty());
        let fields = match host.hooks.protocol {
            Protocol::Cursor => vec![
                ("continue", (event == Some(Event::Prompt)).then_some(true.into())),
                ("additional_context", context.map(Value::from)),
                ("followup_message", self.block.map(Value::from)),
            ],
            Protocol::Copilot | Protocol::Plugin => vec![
                ("additionalContext", context.map(Value::from)),
                ("decision", self.block.is_some().then(|| "block".into())),
                ("reason", self.block.map(Value::from)),
            ],
            Protocol::Claude { refusal } => {
                let specific = event.zip(context).map(|(event, context)| {
                    let told = self.event_name.as_deref().filter(|_| event == Event::AfterTool);
                    let name = told.or(host.event(event)).or(Host::DEFAULT.event(event));
                    json!({ "hookEventName": name, "additionalContext": context })
                });
                vec![
                    ("systemMessage", self.notice.map(Value::from)),
                    ("decision", self.block.is_some().then(|| refusal.into())),
                    ("reason", self.block.map(Value::from)),
                    ("hookSpecificOutput", specific),
                ]
            }
        };
        fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
