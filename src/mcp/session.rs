//! What every tool works with, and the defaults that come from where the agent is.

use anyhow::{Context, Result};
use loci_palace::{CONDITIONS, Calendar, Fact, Filter, Palace, Time, WingRef};
use serde::Serialize;
use serde_json::json;

use crate::cite;
use crate::hosts::{Host, project_folder};
use crate::location::Location;

pub(super) struct Session<'a> {
    pub(super) palace: &'a Palace,
    pub(super) calendar: Calendar,
    pub(super) location: &'a Location,
    client: Option<String>,
}

impl<'a> Session<'a> {
    pub(super) fn new(palace: &'a Palace, location: &'a Location, client: Option<String>) -> Self {
        Self { palace, calendar: location.calendar(), location, client }
    }

    /// The wing that was named, else that of the project that the host has open.
    pub(super) fn wing(&self, name: Option<String>) -> WingRef {
        name.map_or_else(|| WingRef::Of(project_folder(None)), WingRef::Named)
    }

    /// None until something has been filed for the project.
    pub(super) fn current_wing(&self) -> Result<Option<String>> {
        Ok(self.palace.places().wing_of(&project_folder(None))?)
    }

    /// The agent that was named, else the host.
    pub(super) fn agent(&self, name: Option<String>) -> String {
        // A diary that was begun under the client's own name goes on.
        let is_unused = |client: &&str| {
            self.palace.diaries().read(client, 0).is_ok_and(|diary| diary.total == 0)
        };
        let host =
            || Some(Host::of_client(self.client.as_deref().filter(is_unused)?)?.name.to_owned());
        name.or_else(host)
            .or(self.client.clone())
            .filter(|name| !name.trim().is_empty())
            .unwrap_or_else(|| "agent".to_owned())
    }

    pub(super) fn now(&self) -> Time {
        self.location.now()
    }

    /// From those of a tool's arguments that are named like filters.
    pub(super) fn filter(&self, arguments: &impl Serialize) -> Result<Filter> {
        let (arguments, mut filter) = (json!(arguments), Filter::default());
        for condition in CONDITIONS.iter().filter(|it| !arguments[it.name].is_null()) {
            let value = &arguments[condition.name];
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            condition.apply(&mut filter, &value, &self.calendar).context(condition.name)?;
        }
        Ok(filter)
    }

    pub(super) fn fact(&self, fact: &Fact) -> String {
        let evidence: String = fact.evidence.iter().map(|id| format!(" [{id:.10}]")).collect();
        format!("{} ({}){evidence}", fact.triple, cite::standing(fact, self.now(), &self.calendar))
    }
}
