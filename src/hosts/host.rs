//! All that sets one host apart from another, and the list of them. To add one, write a file like
//! `host/codex.rs`, and name it in the list. Its transcripts need a format in `loci-sources`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use clap::ValueEnum;
use clap::builder::PossibleValue;

use loci_palace::Thread;

use super::event::Event;

macro_rules! hosts {
    ($($module:ident),*) => {
        $(mod $module;)*

        /// The first is the default.
        pub(crate) const HOSTS: &[&Host] = &[$(&$module::HOST),*];
    };
}

hosts!(claude_code, codex, gemini_cli, cursor);

/// A program that runs agents.
pub(crate) struct Host {
    /// As the command line spells it. Its drawers and its diary go by this too.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// Its executable's name, which the command line takes too.
    pub(super) program: &'static str,

    pub(super) locate: fn() -> anyhow::Result<Locations>,
    pub(super) servers: ServerSettings,
    pub(super) off_switch: OffSwitch,
    /// What its user must still do after `setup`.
    pub(crate) next_step: Option<&'static str>,

    pub(crate) protocol: Protocol,
    /// Its names for the events that it has. One may have two.
    pub(super) events: &'static [(Event, &'static str)],
    /// A handler's `timeout` in its own unit, from the seconds that the hook would like.
    pub(super) timeout: fn(Event, u64) -> u64,
    /// With a notice before it, a wake-up of this many characters stays under its cap.
    pub(crate) longest_wake_up: usize,

    /// What its shell tool is called in a hook's matcher.
    pub(super) shell_tool: &'static str,

    /// The words before a conversation's id in the command that opens it again.
    pub(super) reopen: &'static str,
    /// Readies it to answer one prompt from standard input, with no tools, hooks or MCP servers. It is
    /// given a folder for any settings that takes.
    pub(super) headless: Option<Headless>,

    /// Within its folder: where all transcripts lie.
    pub(super) transcripts: &'static str,
    /// Likewise, all that `setup` files. A `*` stands for each project's folder.
    pub(super) history: &'static [&'static str],
    /// Whether every event names the transcript, even before there is one. After a move into a
    /// worktree, that name may be in the wrong project's folder.
    pub(crate) always_names_transcript: bool,
    /// Whether the folder that an event names follows the agent's `cd`.
    pub(crate) has_moving_folder: bool,
}

type Headless = fn(&mut Command, &Path) -> std::io::Result<()>;

/// A host's folder, and its files of settings. A relative one lies in that folder.
pub(super) struct Locations {
    pub(super) folder: PathBuf,
    pub(super) hooks: PathBuf,
    pub(super) servers: PathBuf,
}

/// How MCP servers are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ServerSettings {
    Json,
    /// Each entry has `"type": "stdio"`.
    TypedJson,
    Toml,
}

/// The setting that turns all hooks off. It stands with the servers if those are TOML, and else with the hooks.
pub(super) struct OffSwitch {
    /// A JSON pointer.
    pub(super) key: &'static str,
    pub(super) off: bool,
}

/// How hooks are listed, and how they answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// Claude Code's, which others follow, each with its own word for keeping the agent from stopping.
    Claude { refusal: &'static str },
    /// Handlers stand in no groups, and none can add to a prompt.
    Cursor,
}

impl Host {
    pub(crate) const DEFAULT: &Self = HOSTS[0];

    /// The host of an MCP client, which has a longer name such as `codex-mcp-client`.
    pub(crate) fn of_client(client: &str) -> Option<&'static Self> {
        HOSTS.iter().copied().find(|host| client.starts_with(host.name))
    }

    pub(crate) fn event(&self, event: Event) -> Option<&'static str> {
        self.events.iter().find(|(own, _)| *own == event).map(|(_, name)| *name)
    }

    /// The shell line that opens a conversation again, if it is one of a host's.
    pub(crate) fn reopening(thread: &Thread, folder: Option<&str>) -> Option<String> {
        let host = HOSTS.iter().find(|host| host.name == thread.host && thread.parent.is_none())?;
        // An id from a transcript must not pass for a flag.
        let is_an_id = thread.key.starts_with(char::is_alphanumeric)
            && !thread.key.contains(char::is_whitespace);
        let line =
            format!("{} {}", host.reopen, shlex::try_quote(&thread.key).ok().filter(|_| is_an_id)?);
        let folder = folder
            .filter(|it| !it.starts_with('-') && !it.contains(char::is_control))
            .and_then(|it| shlex::try_quote(it).ok());
        Some(folder.map_or(line.clone(), |folder| format!("cd {folder} && {line}")))
    }

    pub(crate) fn takes_hints(&self) -> bool {
        self.protocol != Protocol::Cursor
    }
}

impl ValueEnum for &'static Host {
    fn value_variants<'a>() -> &'a [Self] {
        HOSTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).alias(self.program))
    }
}

fn home() -> anyhow::Result<PathBuf> {
    std::env::home_dir().context("there is no home folder; set HOME")
}

/// The folder that a variable names, else this one in the home folder.
fn moved_or_home(variable: &str, name: &str) -> anyhow::Result<PathBuf> {
    match std::env::var_os(variable).filter(|folder| !folder.is_empty()) {
        Some(moved) => Ok(std::path::absolute(moved)?),
        None => Ok(home()?.join(name)),
    }
}
