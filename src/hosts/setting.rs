//! The things that Loci puts into a host's files, each with how it goes in and comes out.

use anyhow::{Context, Result};
use serde_json::Value;

use super::document::Document;
use super::hook_entries;
use super::host::Host;
use super::launch::Launch;
use super::server_entry::ServerForm;

#[derive(Clone, Copy)]
pub(super) enum Setting {
    Hooks,
    /// The whole file, which is this script, for a host whose hooks are a program.
    Plugin(&'static str),
    Server(&'static ServerForm),
    /// Lets one of the tools that only read run unasked.
    Allowance(fn(&str) -> Addition),
    /// What else the host needs, given the file's settings. It is said in these words.
    Needs(&'static str, fn(&Value, &Launch) -> Vec<Addition>),
}

/// A value that goes in only where the user has none, and comes out only as it went in.
pub(super) struct Addition {
    path: Vec<String>,
    value: Value,
    is_item: bool,
}

impl Addition {
    pub(super) fn field(path: &[&str], value: impl Into<Value>) -> Self {
        Self {
            path: path.iter().map(|&key| key.to_owned()).collect(),
            value: value.into(),
            is_item: false,
        }
    }

    pub(super) fn item(list: &[&str], value: impl Into<Value>) -> Self {
        Self { is_item: true, ..Self::field(list, value) }
    }

    fn is_in(&self, settings: &Value) -> bool {
        let present = self.path.iter().fold(settings, |within, key| &within[key]);
        *present == self.value
            || present.as_array().is_some_and(|items| items.contains(&self.value))
    }

    /// Returns whether that changed anything.
    fn make(&self, settings: &mut (dyn Document + 'static), removes: bool) -> Result<bool> {
        let path: Vec<&str> = self.path.iter().map(String::as_str).collect();
        let present = settings.get(&path);
        let nth =
            present.as_array().and_then(|items| items.iter().position(|it| *it == self.value));
        match (removes, self.is_item) {
            (false, true) if nth.is_none() => settings.append(&path, &self.value)?,
            (false, false) if present.is_null() => settings.set(&path, &self.value)?,
            (true, true) if nth.is_some() => settings.remove(&path, nth),
            (true, false) if present == self.value => settings.remove(&path, None),
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Setting {
    /// Puts it in, or `removes` it, and says what that took. `theirs` are the settings from before Loci.
    pub(super) fn make(
        self,
        settings: &mut (dyn Document + 'static),
        theirs: &Value,
        host: &'static Host,
        launch: &Launch,
        removes: bool,
    ) -> Result<Vec<String>> {
        let removes = removes || (matches!(self, Self::Allowance(_)) && !launch.allows_reading);
        let (additions, what): (Vec<Addition>, _) = match self {
            Self::Hooks => {
                let root = settings.as_json().context("hooks are listed in JSON")?;
                return if removes {
                    hook_entries::remove(&root, host)
                } else {
                    hook_entries::install(&root, host, launch)
                };
            }
            Self::Server(form) => {
                return if removes {
                    Ok(form.remove(settings))
                } else {
                    form.add(settings, launch)
                };
            }
            Self::Allowance(rule) => {
                let tools = &launch.tools.reading;
                let what = format!(
                    "leave to run the tools that only read without asking: {}",
                    tools.join(", ")
                );
                (tools.iter().map(|tool| rule(tool)).collect(), what)
            }
            Self::Needs(what, additions) => (additions(&settings.value(), launch), what.to_owned()),
            Self::Plugin(_) => return Ok(Vec::new()),
        };
        let mut has_changed = false;
        for addition in additions.iter().filter(|it| !(removes && it.is_in(theirs))) {
            has_changed |= addition.make(settings, removes)?;
        }
        Ok(Vec::from_iter(
            has_changed.then(|| format!("{} {what}", if removes { "remove" } else { "add" })),
        ))
    }
}
