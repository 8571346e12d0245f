//! Where a host keeps its settings and history, and what those settings say of Loci.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use jsonc_parser::cst::CstObject;
use loci_palace::Fields;
use serde_json::Value;

use super::edit::Edit;
use super::event::Event;
use super::host::{HOSTS, Host, Locations, OffSwitch, ServerSettings};
use super::json_file::{self, InJson};
use super::server_entry::{self, IN_JSON, IN_TOML, SERVER};
use super::toml_file::{self, InToml};
use super::{Launch, hook_entries, is_installed, is_loci, on_path};
use crate::location::Location;

/// The user's own files. Loci never writes in a project.
pub(crate) struct Files {
    pub(crate) host: &'static Host,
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
    pub(crate) fn fault(&self, host: &'static Host) -> Option<String> {
        let Self::Broken { program } = self else { return None };
        Some(format!(
            "nothing is being saved: {}'s hooks start {program}, which is gone; run `loci setup`",
            host.title
        ))
    }
}

impl Files {
    pub(crate) fn of(host: &'static Host) -> Result<Self> {
        let Locations { folder, hooks, servers } = (host.locate)()?;
        Ok(Self { host, hooks: folder.join(hooks), servers: folder.join(servers), folder })
    }

    /// Of every host, whether or not it is installed.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        HOSTS.iter().copied().flat_map(Self::of)
    }

    pub(crate) fn is_present(&self) -> bool {
        self.folder.is_dir() || self.servers.is_file() || on_path(self.host.program).is_some()
    }

    /// The folder that all of its transcripts lie under.
    pub(crate) fn transcripts(&self) -> PathBuf {
        self.folder.join(self.host.transcripts)
    }

    /// What there is of the files that `setup` takes in.
    pub(crate) fn history(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for name in self.host.history {
            let Some((above, within)) = name.split_once("/*/") else {
                paths.push(self.folder.join(name));
                continue;
            };
            let projects = self.folder.join(above).read_dir().into_iter().flatten().flatten();
            paths.extend(
                projects.map(|project| project.path().join(within)).collect::<BTreeSet<_>>(),
            );
        }
        paths.retain(|path| path.exists());
        paths
    }

    fn peek_servers(&self) -> Value {
        if self.host.servers == ServerSettings::Toml {
            toml_file::peek(&self.servers)
        } else {
            json_file::peek(&self.servers)
        }
    }

    fn server(&self) -> Value {
        self.peek_servers()
            [if self.host.servers == ServerSettings::Toml { IN_TOML } else { IN_JSON }][SERVER]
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
    pub(crate) fn serves(&self, location: &Location) -> bool {
        Location::new(self.wired_palace().map(PathBuf::from))
            .is_ok_and(|wired| wired.folder == location.folder)
    }

    /// A warning, if the host is set to run no hooks at all.
    pub(crate) fn switched_off(&self) -> Option<String> {
        let (file, settings) = match self.host.servers {
            ServerSettings::Toml => (&self.servers, self.peek_servers()),
            _ => (&self.hooks, json_file::peek(&self.hooks)),
        };
        let OffSwitch { key, off } = self.host.off_switch;
        let switch = key[1..].replace('/', ".") + if off { "" } else { " to false" };
        (*settings.pointer(key)? == off).then(|| {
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
        let server = match self.host.servers {
            ServerSettings::Toml => Edit::plan(servers, removes, InToml(toml_server))?,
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
