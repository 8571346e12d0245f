//! Where a host keeps its settings and history, and what those settings say of Loci.

use std::path::PathBuf;

use anyhow::{Context, Result};
use jsonc_parser::cst::CstObject;
use serde_json::Value;

use super::json_file::{self, InJson};
use super::server_entry::{self, IN_JSON, IN_TOML, SERVER};
use super::toml_file::{self, InToml};
use super::{Edit, Host, Launch, hook_entries, is_installed, is_loci, on_path};
use crate::address::Address;
use crate::hooks::Event;
use crate::sources::json::Fields;

/// The user's own files. Loci never writes in a project.
pub(crate) struct Files {
    pub(crate) host: Host,
    folder: PathBuf,
    hooks: PathBuf,
    servers: PathBuf,
}

/// The state of the saving hook in the user's settings.
pub(crate) enum Wiring {
    Absent,
    Sound,
    Broken { program: String },
}

impl Wiring {
    pub(crate) fn fault(&self, host: Host) -> Option<String> {
        let Self::Broken { program } = self else { return None };
        Some(format!(
            "nothing is being saved: {}'s hooks start {program}, which is gone; run `loci setup`",
            host.title()
        ))
    }
}

fn variable(name: &str) -> Result<Option<PathBuf>> {
    Ok(std::env::var_os(name)
        .filter(|folder| !folder.is_empty())
        .map(std::path::absolute)
        .transpose()?)
}

impl Files {
    pub(crate) fn of(host: Host) -> Result<Self> {
        let home = || std::env::home_dir().context("there is no home folder; set HOME");
        let or_in_home = |moved: Option<PathBuf>, name| {
            moved.map_or_else(|| home().map(|home| home.join(name)), Ok)
        };
        let (folder, hooks, servers) = match host {
            Host::ClaudeCode => {
                let moved = variable("CLAUDE_CONFIG_DIR")?;
                let state = moved.clone().map_or_else(home, Ok)?.join(".claude.json");
                (or_in_home(moved, ".claude")?, "settings.json", state)
            }
            Host::Codex => {
                (or_in_home(variable("CODEX_HOME")?, ".codex")?, "hooks.json", "config.toml".into())
            }
            Host::GeminiCli => (
                variable("GEMINI_CLI_HOME")?.map_or_else(home, Ok)?.join(".gemini"),
                "settings.json",
                "settings.json".into(),
            ),
            Host::Cursor => (home()?.join(".cursor"), "hooks.json", "mcp.json".into()),
        };
        Ok(Self { host, hooks: folder.join(hooks), servers: folder.join(servers), folder })
    }

    pub(crate) fn is_present(&self) -> bool {
        self.folder.is_dir() || self.servers.is_file() || on_path(self.host.program()).is_some()
    }

    /// The folder that all of its transcripts lie under.
    pub(crate) fn transcripts(&self) -> PathBuf {
        self.folder.join(match self.host {
            Host::ClaudeCode | Host::Cursor => "projects",
            Host::Codex => "sessions",
            Host::GeminiCli => "tmp",
        })
    }

    /// The transcripts, and for Claude Code its memory and the prompts that outlive them.
    pub(crate) fn history(&self) -> Vec<PathBuf> {
        let names: &[&str] = match self.host {
            Host::ClaudeCode => &[
                "projects",
                "history.jsonl",
                "CLAUDE.md",
                "rules",
                "skills",
                "commands",
                "agent-memory",
            ],
            Host::Codex => &["sessions", "archived_sessions"],
            Host::GeminiCli => &["tmp"],
            Host::Cursor => &["projects"],
        };
        let paths = names.iter().map(|name| self.folder.join(name)).filter(|path| path.exists());
        // What lies beside the transcripts there is the host's own, and of no known format.
        let within = |folder: PathBuf, name| {
            let projects = folder.read_dir().into_iter().flatten().flatten();
            let mut found: Vec<PathBuf> = projects
                .map(|project| project.path().join(name))
                .filter(|path| path.is_dir())
                .collect();
            found.sort();
            found
        };
        match self.host {
            Host::ClaudeCode | Host::Codex => paths.collect(),
            Host::GeminiCli => paths.flat_map(|folder| within(folder, "chats")).collect(),
            Host::Cursor => paths.flat_map(|folder| within(folder, "agent-transcripts")).collect(),
        }
    }

    fn peek_servers(&self) -> Value {
        if self.host == Host::Codex {
            toml_file::peek(&self.servers)
        } else {
            json_file::peek(&self.servers)
        }
    }

    fn server(&self) -> Value {
        self.peek_servers()[if self.host == Host::Codex { IN_TOML } else { IN_JSON }][SERVER]
            .clone()
    }

    /// None for the default.
    fn wired_palace(&self) -> Option<String> {
        let server = self.server();
        server
            .list("args")
            .iter()
            .skip_while(|argument| *argument != "--palace")
            .nth(1)?
            .as_str()
            .map(str::to_owned)
    }

    /// Whether this is the palace that `setup` has wired it to.
    pub(crate) fn serves(&self, address: &Address) -> bool {
        Address::new(self.wired_palace().map(PathBuf::from))
            .is_ok_and(|wired| wired.folder == address.folder)
    }

    /// A warning, if the host is set to run no hooks at all.
    pub(crate) fn switched_off(&self) -> Option<String> {
        let (file, switch, is_off) = match self.host {
            Host::Codex => (
                &self.servers,
                "features.hooks to false",
                self.peek_servers()["features"]["hooks"] == false,
            ),
            Host::GeminiCli => (
                &self.hooks,
                "hooksConfig.enabled to false",
                json_file::peek(&self.hooks)["hooksConfig"]["enabled"] == false,
            ),
            _ => (
                &self.hooks,
                "disableAllHooks",
                json_file::peek(&self.hooks)["disableAllHooks"] == true,
            ),
        };
        is_off.then(|| {
            format!("{} sets {switch}, so nothing is saved until you remove that", file.display())
        })
    }

    pub(crate) fn warnings(&self, launch: &Launch) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.switched_off());
        if let Some(wired) =
            self.wired_palace().filter(|wired| launch.palace.as_ref() != Some(wired))
        {
            warnings.push(format!(
                "this leaves the palace in {wired} for another; name it with --palace to keep it"
            ));
        }
        warnings
    }

    pub(crate) fn install<'a>(
        &self,
        launch: &'a Launch,
        file_hints: Option<bool>,
    ) -> Result<Vec<Edit<'a>>> {
        let host = self.host;
        self.plan(
            false,
            move |settings| hook_entries::install(settings, host, launch, file_hints),
            move |settings| server_entry::add_to_json(settings, host, launch),
            |settings| server_entry::add_to_toml(settings, launch),
        )
    }

    pub(crate) fn remove(&self) -> Result<Vec<Edit<'static>>> {
        let host = self.host;
        self.plan(
            true,
            move |settings| hook_entries::remove(settings, host),
            |settings| Ok(server_entry::remove_from_json(settings)),
            server_entry::remove_from_toml,
        )
    }

    /// One edit for each file.
    fn plan<'a>(
        &self,
        removes: bool,
        hooks: impl Fn(&CstObject) -> Result<Vec<String>> + 'a,
        json_server: impl Fn(&CstObject) -> Result<Vec<String>> + 'a,
        toml_server: impl Fn(&mut toml_edit::DocumentMut) -> Result<Vec<String>> + 'a,
    ) -> Result<Vec<Edit<'a>>> {
        let servers = self.servers.clone();
        let server = match self.host {
            Host::Codex => Edit::plan(servers, removes, InToml(toml_server))?,
            _ if self.hooks != servers => Edit::plan(servers, removes, InJson(json_server))?,
            _ => {
                let both = move |settings: &CstObject| {
                    Ok([hooks(settings)?, json_server(settings)?].concat())
                };
                return Ok(vec![Edit::plan(servers, removes, InJson(both))?]);
            }
        };
        Ok(vec![Edit::plan(self.hooks.clone(), removes, InJson(hooks))?, server])
    }

    /// Whether `setup` has installed a hook for this event that can still run.
    pub(crate) fn has_hook(&self, event: Event) -> bool {
        self.hooked_program(event).is_some_and(|program| is_installed(&program))
    }

    pub(crate) fn wiring(&self) -> Wiring {
        match self.hooked_program(Event::Stop) {
            None => Wiring::Absent,
            Some(program) if is_installed(&program) => Wiring::Sound,
            Some(program) => Wiring::Broken { program },
        }
    }

    fn hooked_program(&self, event: Event) -> Option<String> {
        hook_entries::program(&json_file::peek(&self.hooks), self.host, event)
    }

    /// Whether `setup` has registered an MCP server that can still run.
    pub(crate) fn has_server(&self) -> bool {
        self.server()
            .text("command")
            .is_some_and(|program| is_loci(program) && is_installed(program))
    }
}
