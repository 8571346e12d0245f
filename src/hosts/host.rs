//! What sets one host apart from another.

use std::time::Duration;

use clap::ValueEnum;

use crate::hooks::Event;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Host {
    #[default]
    #[value(alias = "claude")]
    ClaudeCode,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
    Cursor,
}

impl Host {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    /// As the command line spells it. Its drawers and its diary go by this too.
    pub(crate) fn name(self) -> &'static str {
        self.names().0
    }

    pub(crate) fn title(self) -> &'static str {
        self.names().1
    }

    pub(super) fn program(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::ClaudeCode => ("claude-code", "Claude Code", "claude"),
            Self::Codex => ("codex", "Codex", "codex"),
            Self::GeminiCli => ("gemini-cli", "Gemini CLI", "gemini"),
            Self::Cursor => ("cursor", "Cursor", "cursor-agent"),
        }
    }

    /// The host of an MCP client, which has a longer name such as `codex-mcp-client`.
    pub(crate) fn of_client(client: &str) -> Option<Self> {
        Self::all().find(|host| client.starts_with(host.name()))
    }

    /// Its name for an event, if it has that event.
    pub(crate) fn event(self, event: Event) -> Option<&'static str> {
        Some(match (self, event) {
            (Self::ClaudeCode, _) => event.claudes_name(),
            (_, Event::SubagentStart | Event::FileRead)
            | (Self::GeminiCli, Event::SubagentStop) => return None,
            (Self::GeminiCli, Event::Prompt) => "BeforeAgent",
            (Self::GeminiCli, Event::Stop) => "AfterAgent",
            (Self::GeminiCli, Event::PreCompact) => "PreCompress",
            (Self::Codex | Self::GeminiCli, _) => event.claudes_name(),
            (Self::Cursor, Event::SessionStart) => "sessionStart",
            (Self::Cursor, Event::Prompt) => "beforeSubmitPrompt",
            (Self::Cursor, Event::Stop) => "stop",
            (Self::Cursor, Event::SubagentStop) => "subagentStop",
            (Self::Cursor, Event::PreCompact) => "preCompact",
            (Self::Cursor, Event::SessionEnd) => "sessionEnd",
        })
    }

    /// A handler's `timeout`, in the host's own unit.
    pub(super) fn timeout(self, event: Event) -> u64 {
        let limit = Event::time_limit(Some(event)) + Duration::from_secs(6);
        match (self, event) {
            (Self::GeminiCli, _) => 1000 * limit.as_secs(),
            // The most that it allows.
            (Self::Codex, Event::SessionEnd) => 3,
            _ => limit.as_secs(),
        }
    }

    /// With a notice before it, a wake-up of this many characters stays under the host's cap:
    /// 10,000 characters, or for Codex about 2,500 tokens.
    pub(crate) fn longest_wake_up(self) -> usize {
        if self == Self::Codex { 6000 } else { 9000 }
    }

    /// Whether a hook can add to a prompt.
    pub(crate) fn takes_hints(self) -> bool {
        self != Self::Cursor
    }
}
