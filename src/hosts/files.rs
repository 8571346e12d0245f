//! Where a host keeps its settings and history, and what those settings say of Loci.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use loci_palace::{Fields, is_anothers_history};
use serde_json::Value;

use super::document::peek;
use super::edit::{Change, Edit};
use super::event::Event;
use super::hook_entries::{self, Start};
use super::host::{HOSTS, Host, OffSwitch, Place, Transcripts};
use super::launch::{Launch, is_installed, on_path};
use super::plugin;
use super::setting::Setting;
use crate::location::Location;

/// The user's own files. Loci never writes in a project.
pub(crate) struct Files {
    pub(crate) host: &'static Host,
    place: Place,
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
    /// In each place that it is installed in, or else in the one that it would be.
    pub(crate) fn each_of(host: &'static Host) -> Result<Vec<Self>> {
        let (found, mut others): (Vec<Place>, _) =
            (host.locate)()?.into_iter().partition(|it| it.folder.is_dir());
        others.truncate(usize::from(found.is_empty()));
        Ok(found.into_iter().chain(others).map(|place| Self { host, place }).collect())
    }

    pub(crate) fn of(host: &'static Host) -> Result<Self> {
        Self::each_of(host)?.into_iter().next().context("it has no folder on this system")
    }

    /// Of every host, whether or not it is installed.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        HOSTS.iter().copied().flat_map(Self::each_of).flatten()
    }

    pub(crate) fn is_present(&self) -> bool {
        self.place.folder.is_dir()
            || self.file_of(|it| matches!(it, Setting::Server(_))).is_some_and(Path::is_file)
            || self.host.program.and_then(on_path).is_some()
    }

    /// The folder that all of its transcripts lie under, if a hook finds them from its own.
    pub(crate) fn transcripts(&self) -> Option<PathBuf> {
        let Transcripts::Under(name) = self.host.hooks.transcripts else { return None };
        Some(self.place.folder.join(name))
    }

    /// For a host that does not always name it.
    pub(crate) fn transcript_of(&self, session: &str) -> Option<PathBuf> {
        match self.host.hooks.transcripts {
            Transcripts::Under(_) => None,
            Transcripts::BySession(path) => Some(self.place.folder.join(path(session))),
            Transcripts::InDatabase => {
                let files = self
                    .history(Path::new(""))
                    .into_iter()
                    .filter(|it| it.extension() != Some("json".as_ref()));
                files.max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())
            }
        }
    }

    /// What there is of the files that `setup` takes in. One host keeps its history in the `project`.
    pub(crate) fn history(&self, project: &Path) -> Vec<PathBuf> {
        let found = self.place.history.iter().flat_map(|(folder, pattern)| {
            let folder = folder.as_deref().unwrap_or(project);
            glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(&folder.to_string_lossy())))
        });
        found.flatten().flatten().filter(|file| !is_anothers_history(file)).collect()
    }

    /// Whether it keeps a history, and has no hooks to save that.
    pub(crate) fn needs_following(&self) -> bool {
        !self.host.has_hooks() && !self.place.history.is_empty()
    }

    fn file_of(&self, is_wanted: fn(&Setting) -> bool) -> Option<&Path> {
        self.place.settings.iter().find(|(_, setting)| is_wanted(setting)).map(|(file, _)| &**file)
    }

    /// The command of Loci's MCP server, and the variables that its entry sets.
    pub(super) fn server(&self) -> Option<(Vec<String>, Value)> {
        self.place.settings.iter().find_map(|(file, setting)| {
            let (Setting::Server(form), settings) = (setting, peek(file)) else { return None };
            let (entry, _) = form.entry(&settings);
            Some((
                form.command(entry)?.into_iter().map(str::to_owned).collect(),
                entry["env"].clone(),
            ))
        })
    }

    /// None for the default.
    fn wired_palace(&self) -> Option<String> {
        self.server()?.0.into_iter().skip_while(|argument| argument != "--palace").nth(1)
    }

    /// Whether this is the palace that `setup` has wired it to.
    pub(crate) fn serves(&self, location: &Location) -> bool {
        Location::new(self.wired_palace().map(PathBuf::from))
            .is_ok_and(|wired| wired.folder == location.folder)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.server().is_some_and(|(command, _)| command.iter().any(|it| it == "--read-only"))
    }

    /// A warning, if the host will not run Loci's hooks as it is set.
    pub(crate) fn hindrance(&self) -> Option<String> {
        let switched_off =
            self.host.hooks.off_switch.as_ref().and_then(|&OffSwitch { file, key, off }| {
                let (file, switch) = (
                    self.place.folder.join(file),
                    key[1..].replace('/', ".") + if off { "" } else { " to false" },
                );
                (*peek(&file).pointer(key)? == off).then(|| {
                    format!(
                        "{} sets {switch}, so nothing is saved until you remove that",
                        file.display()
                    )
                })
            });
        switched_off
            .or_else(|| (self.host.hooks.wants_trust)(&self.place.folder).map(str::to_owned))
    }

    pub(crate) fn leaves_its_palace(&self, launch: &Launch) -> Option<String> {
        let wired = self.wired_palace().filter(|wired| launch.palace.as_ref() != Some(wired))?;
        Some(format!(
            "this leaves the palace in {wired} for another; name it with --palace to keep it"
        ))
    }

    /// One edit for each file, which puts Loci in, or `removes` it.
    pub(crate) fn plan<'a>(&self, launch: &'a Launch, removes: bool) -> Result<Vec<Edit<'a>>> {
        let by_file = self.place.settings.chunk_by(|one, next| one.0 == next.0).map(|alike| {
            let settings = alike.iter().map(|(_, setting)| *setting).collect();
            Edit::plan(alike[0].0.clone(), Change { host: self.host, settings, launch, removes })
        });
        by_file.collect()
    }

    /// How the host would start each of Loci's hooks.
    pub(super) fn hooks(&self) -> Vec<Start> {
        let listed = self.file_of(|it| matches!(it, Setting::Hooks)).map(peek).unwrap_or_default();
        let plugin = self.file_of(|it| matches!(it, Setting::Plugin(_))).and_then(plugin::command);
        let start = |&(event, name): &(Event, &str)| match &plugin {
            Some((program, flags)) => Some(Start::direct(program, event, flags)),
            None => hook_entries::find(listed["hooks"].list(name), self.host, (event, name)),
        };
        self.host.hooks.events.iter().filter_map(start).collect()
    }

    /// Whether `setup` has installed a hook for this event that can still run.
    pub(crate) fn has_hook(&self, event: Event) -> bool {
        self.hooks().iter().any(|hook| hook.event == Some(event) && is_installed(&hook.program))
    }

    pub(crate) fn wiring(&self) -> Wiring {
        match self.hooks().into_iter().find(|hook| hook.event == Some(Event::Stop)) {
            None => Wiring::Absent,
            Some(Start { program, .. }) if is_installed(&program) => Wiring::Sound,
            Some(Start { program, .. }) => Wiring::Broken { program },
        }
    }

    /// Whether `setup` has registered an MCP server that can still run.
    pub(crate) fn has_server(&self) -> bool {
        self.server().is_some_and(|(command, _)| is_installed(&command[0]))
    }
}
