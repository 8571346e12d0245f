//! What a view of the whole palace needs, in few words however large that is.

use loci_graph::{Calendar, Time};

use super::Palace;
use crate::error::Result;
use crate::filter::Filter;
use crate::overview::{Atlas, Day};
use crate::tunnels::Network;

impl Palace {
    /// Every wing, room and tunnel.
    pub fn atlas(&self) -> Result<Atlas> {
        let _moment = self.store.snapshot()?;
        let network = Network::dug(&self.store)?;
        Ok(Atlas {
            wings: self.store.map()?,
            tunnels: network.list(None),
            namesakes: network.places_by_name(),
        })
    }

    /// The days on which the drawers that a filter keeps were said, in order.
    pub fn activity(&self, filter: &Filter, calendar: &Calendar) -> Result<Vec<Day>> {
        let _moment = self.store.snapshot()?;
        let mut days: Vec<Day> = Vec::new();
        for (start, drawers) in self.store.count_by_quarter_hour(&self.store.select(filter)?)? {
            let day = calendar.day(Time::from_millis(start));
            match days.last_mut().filter(|last| last.day == day) {
                Some(last) => last.drawers += drawers,
                None => days.push(Day { day, drawers }),
            }
        }
        Ok(days)
    }

    /// How many drawers of a thread come before this one; none if the thread does not hold it.
    pub fn place_in_thread(&self, thread: &str, drawer: &str) -> Result<Option<usize>> {
        let _moment = self.store.snapshot()?;
        let Some(thread) = self.store.find_thread(thread)? else { return Ok(None) };
        self.store.count_before(thread, self.store.find_drawer(drawer)?)
    }

    /// A number that changes with every write, and costs next to nothing.
    pub fn pulse(&self) -> Result<u64> {
        self.store.journal_head()
    }
}
