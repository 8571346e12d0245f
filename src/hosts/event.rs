//! The moments in a conversation at which a host runs a hook.

use std::time::Duration;

use clap::ValueEnum;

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
    /// Say how an error in a command's output was fixed before
    AfterTool,
}

impl Event {
    /// As the command line spells it.
    pub(crate) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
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
