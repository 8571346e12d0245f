use std::path::PathBuf;

use anyhow::{Context, Result};
use loci_palace::{Calendar, Fact, Palace, Time, WingRef};

use crate::address::Address;
use crate::cite;
use crate::hosts::{Host, project_folder};

/// Cursor may start a server in the home folder, and lists its window's folders in a variable.
fn folder() -> PathBuf {
    let open = std::env::var("WORKSPACE_FOLDER_PATHS").unwrap_or_default();
    project_folder(open.split(',').map(PathBuf::from).find(|folder| folder.is_dir()))
}

/// What every tool works with.
pub(super) struct Desk<'a> {
    pub(super) palace: &'a Palace,
    pub(super) calendar: Calendar,
    pub(super) address: &'a Address,
    client: Option<String>,
}

impl<'a> Desk<'a> {
    pub(super) fn new(palace: &'a Palace, address: &'a Address, client: Option<String>) -> Self {
        Self { palace, calendar: address.calendar(), address, client }
    }

    /// The wing that was named, else that of the project that the host has open.
    pub(super) fn wing(&self, name: Option<String>) -> WingRef {
        name.map_or_else(|| WingRef::Of(folder()), WingRef::Named)
    }

    /// None until something has been filed for the project.
    pub(super) fn current_wing(&self) -> Result<Option<String>> {
        Ok(self.palace.wing_of(&folder())?)
    }

    /// The agent that was named, else the host.
    pub(super) fn agent(&self, name: Option<String>) -> String {
        // A diary that was begun under the client's own name goes on.
        let is_unused =
            |client: &&str| self.palace.diary(client, 0).is_ok_and(|diary| diary.total == 0);
        let host =
            || Some(Host::of_client(self.client.as_deref().filter(is_unused)?)?.name().to_owned());
        name.or_else(host)
            .or(self.client.clone())
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| "agent".to_owned())
    }

    pub(super) fn now(&self) -> Time {
        self.address.now()
    }

    pub(super) fn time(&self, name: &'static str, text: Option<&str>) -> Result<Option<Time>> {
        text.map(|text| self.calendar.parse(text)).transpose().context(name)
    }

    /// A fact's bare date is 00:00 UTC.
    pub(super) fn fact_time(&self, name: &'static str, text: Option<&str>) -> Result<Option<Time>> {
        text.map(|text| self.calendar.parse_for_fact(text)).transpose().context(name)
    }

    pub(super) fn fact(&self, fact: &Fact) -> String {
        let evidence: String = fact.evidence.iter().map(|id| format!(" [{id:.10}]")).collect();
        format!("{} ({}){evidence}", fact.triple, cite::standing(fact, self.now(), &self.calendar))
    }
}
