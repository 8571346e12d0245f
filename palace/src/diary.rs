//! Diaries: each agent's own record, in its own words.

use loci_core::{Diary, Drawer, Hint, Listing, Result, Warnings, message, no_such};
use loci_store::{Store, cards, recent};

use crate::context::part;

part! {
    /// The agents' diaries.
    Diaries
}

impl Diaries<'_> {
    pub fn read(&self, agent: &str, last: usize) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        read(&self.store, agent, last)
    }

    /// Every agent's diary, the most recently written first.
    pub fn list(&self) -> Result<Vec<Diary>> {
        recent::diaries(&self.store)
    }
}

pub(crate) fn read(store: &Store, agent: &str, last: usize) -> Result<Listing<Drawer>> {
    Ok(match recent::diary(store, agent)? {
        Some(diary) => Listing {
            items: cards::get_all(store, recent::entries(store, &diary.agent, last)?)?,
            total: diary.entries,
            warnings: Warnings::default(),
        },
        None => {
            let agents: Vec<String> =
                recent::diaries(store)?.into_iter().map(|diary| diary.agent).collect();
            let warning = message!(
                "",
                no_such("diary", agent, &agents),
                " ",
                Hint::ListDiaries,
                " lists them."
            );
            Listing { items: Vec::new(), total: 0, warnings: Warnings::from_iter([warning]) }
        }
    })
}
