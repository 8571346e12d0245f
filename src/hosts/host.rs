//! All that sets one host apart from another, and the list of them. To add one, write a file like
//! `host/qwen_code.rs`, or with hooks `host/cursor.rs`, and name it in the list. Its transcripts need a
//! format in `loci-sources`.

mod hooks;
mod place;

use std::path::Path;
use std::process::Command;

use clap::ValueEnum;
use clap::builder::PossibleValue;
use loci_palace::Thread;

pub(super) use self::hooks::OffSwitch;
pub(crate) use self::hooks::{Hooks, Protocol, Transcripts};
pub(super) use self::place::Place;
use super::event::Event;
use super::shell::Shell;

macro_rules! hosts {
    ($($module:ident),*) => {
        $(mod $module;)*

        /// The first is the default.
        pub(crate) const HOSTS: &[&Host] = &[$(&$module::HOST),*];
    };
}

hosts!(
    claude_code,
    codex,
    gemini_cli,
    cursor,
    opencode,
    copilot_cli,
    openclaw,
    vscode,
    cline,
    roo_code,
    kilo_code,
    continue_dev,
    aider,
    goose,
    pi,
    qwen_code,
    zed,
    claude_desktop,
    windsurf
);

/// A program that runs agents.
pub(crate) struct Host {
    /// As the command line spells it. Its drawers and its diary go by this too.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// Its executable's name, which the command line takes too; none if another program may have it.
    pub(super) program: Option<&'static str>,
    /// Where it may be installed, the usual place first.
    pub(super) locate: fn() -> anyhow::Result<Vec<Place>>,
    pub(crate) hooks: Hooks,
    /// The words before a conversation's id in the command that opens it again.
    pub(super) reopen: Option<&'static str>,
    /// Readies it to answer one prompt from standard input, with no tools, hooks or MCP servers. It is
    /// given a folder for any settings that takes.
    pub(super) headless: Option<Headless>,
}

type Headless = fn(&mut Command, &Path) -> std::io::Result<()>;

impl Host {
    pub(crate) const DEFAULT: &Self = HOSTS[0];

    const fn plain(
        name: &'static str,
        title: &'static str,
        locate: fn() -> anyhow::Result<Vec<Place>>,
    ) -> Self {
        Self {
            name,
            title,
            program: None,
            locate,
            hooks: Hooks::NONE,
            reopen: None,
            headless: None,
        }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        HOSTS.iter().copied().find(|host| host.name == name)
    }

    /// The host of an MCP client, which may have a longer name such as `codex-mcp-client`.
    pub(crate) fn of_client(client: &str) -> Option<&'static Self> {
        let client = client.to_lowercase();
        let is_its = |rest: &str| !rest.starts_with(char::is_alphanumeric);
        HOSTS.iter().copied().find(|host| client.strip_prefix(host.name).is_some_and(is_its))
    }

    pub(crate) fn has_hooks(&self) -> bool {
        !self.hooks.events.is_empty()
    }

    pub(crate) fn event(&self, event: Event) -> Option<&'static str> {
        self.hooks.events.iter().find(|(own, _)| *own == event).map(|(_, name)| *name)
    }

    /// The shell line that opens a conversation again, if it is one of a host's.
    pub(crate) fn reopening(thread: &Thread, folder: Option<&str>) -> Option<String> {
        let reopen = Self::named(&thread.host)
            .filter(|_| thread.parent.is_none() && thread.teammate.is_none())?
            .reopen?;
        // An id from a transcript must not pass for a flag.
        let is_an_id = thread.key.starts_with(char::is_alphanumeric)
            && !thread.key.contains(char::is_whitespace);
        let words: Vec<&str> = reopen.split(' ').chain([&*thread.key]).collect();
        let line = Shell::NATIVE.join(&words).ok().filter(|_| is_an_id)?;
        let folder = folder.filter(|it| !it.starts_with('-') && !it.contains(char::is_control));
        Some(folder.and_then(|folder| Shell::NATIVE.within(folder, &line).ok()).unwrap_or(line))
    }

    pub(crate) fn takes_hints(&self) -> bool {
        self.hooks.protocol != Protocol::Cursor
    }
}

impl ValueEnum for &'static Host {
    fn value_variants<'a>() -> &'a [Self] {
        HOSTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).aliases(self.program))
    }
}
