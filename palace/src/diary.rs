//! Diaries: each agent's own record, in its own words.

use loci_graph::Time;
use serde::Serialize;

use crate::drawer::Drawer;
use crate::error::Result;
use crate::filing::label;
use crate::overview::Listing;
use crate::store::{Store, no_such};

/// One agent's diary.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diary {
    /// A kind of subagent, a host, or any name that was given.
    pub agent: String,
    /// How many entries it holds.
    pub entries: u64,
    /// When the latest was written.
    pub last_said_at: Time,
}

/// The diary of an agent, however its name is spelled.
pub(crate) fn of(store: &Store, agent: &str) -> Result<Option<Diary>> {
    Ok(store.diaries()?.into_iter().find(|diary| label(&diary.agent) == label(agent)))
}

pub(crate) fn read(store: &Store, agent: &str, last: usize) -> Result<Listing<Drawer>> {
    Ok(match of(store, agent)? {
        Some(diary) => Listing {
            items: store.drawers(store.entries(&diary.agent, last)?)?,
            total: diary.entries,
            warnings: Vec::new(),
        },
        None => {
            let agents: Vec<String> =
                store.diaries()?.into_iter().map(|diary| diary.agent).collect();
            let warning =
                format!("{} `loci diary list` lists them.", no_such("diary", agent, &agents));
            Listing { items: Vec::new(), total: 0, warnings: vec![warning] }
        }
    })
}
