//! How a host runs hooks.

use std::path::Path;

use crate::hosts::event::Event;
use crate::hosts::shell::Shell;

pub(crate) struct Hooks {
    pub(crate) protocol: Protocol,
    /// Its names for the events that it has. One may have two.
    pub(in crate::hosts) events: &'static [(Event, &'static str)],
    /// A handler's `timeout` in its own unit, from the seconds that the hook would like.
    pub(in crate::hosts) timeout: fn(Event, u64) -> u64,
    pub(in crate::hosts) shell: fn() -> Shell,
    /// What its shell tool is called in a hook's matcher.
    pub(in crate::hosts) shell_tool: &'static str,
    pub(in crate::hosts) off_switch: Option<OffSwitch>,
    /// Given its folder: what its user must still do before it runs Loci's hooks.
    pub(in crate::hosts) wants_trust: fn(&Path) -> Option<&'static str>,

    /// With a notice before it, a wake-up of this many characters stays under its cap.
    pub(crate) longest_wake_up: usize,
    /// Whether the wake-up must wait for the first prompt.
    pub(crate) wakes_at_prompt: bool,
    /// Whether a conversation that is resumed still has its wake-up.
    pub(crate) keeps_wake_up: bool,
    /// Whether it starts the session again after a compaction. If not, only `pre-compact` tells of one.
    pub(crate) restarts_when_compacted: bool,

    pub(crate) transcripts: Transcripts,
    /// Whether every event names the transcript, even before there is one. After a move into a
    /// worktree, that name may be in the wrong project's folder.
    pub(crate) always_names_transcript: bool,
    /// Whether the folder that an event names follows the agent's `cd`.
    pub(crate) has_moving_folder: bool,
}

impl Hooks {
    /// Also what is usual.
    pub(super) const NONE: Self = Self {
        protocol: Protocol::Claude { refusal: "block" },
        events: &[],
        timeout: |_, seconds| seconds,
        shell: || Shell::NATIVE,
        shell_tool: "Bash",
        off_switch: None,
        wants_trust: |_| None,
        longest_wake_up: 9000,
        wakes_at_prompt: false,
        keeps_wake_up: true,
        restarts_when_compacted: true,
        transcripts: Transcripts::InDatabase,
        always_names_transcript: false,
        has_moving_folder: false,
    };

    /// Loci's own script runs them.
    pub(super) const OF_A_PLUGIN: Self = Self {
        protocol: Protocol::Plugin,
        events: &[
            (Event::SessionStart, "session-start"),
            (Event::Prompt, "prompt"),
            (Event::Stop, "stop"),
            (Event::SubagentStop, "subagent-stop"),
            (Event::PreCompact, "pre-compact"),
            (Event::SessionEnd, "session-end"),
        ],
        keeps_wake_up: false,
        ..Self::NONE
    };
}

/// Where a hook finds its conversation, within the host's folder.
#[derive(Clone, Copy)]
pub(crate) enum Transcripts {
    /// The host names a file under this, and the others lie around that one.
    Under(&'static str),
    BySession(fn(&str) -> String),
    /// With all the others.
    InDatabase,
}

/// The setting that turns all hooks off.
pub(in crate::hosts) struct OffSwitch {
    pub(in crate::hosts) file: &'static str,
    /// A JSON pointer.
    pub(in crate::hosts) key: &'static str,
    pub(in crate::hosts) off: bool,
}

/// How hooks are listed, and how they answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// Claude Code's, which others follow, each with its own word for keeping the agent from stopping.
    Claude { refusal: &'static str },
    /// Handlers stand in no groups, and none can add to a prompt.
    Cursor,
    /// Handlers stand in no groups, and an answer has its fields side by side.
    Copilot,
    /// It answers likewise, but cannot keep the agent from stopping.
    Plugin,
}
