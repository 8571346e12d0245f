//! How rare a query's terms are in a palace and its servers together. Hits from several can be merged
//! only if all were scored by one measure: in a small palace, every word looks rare.

use std::collections::HashMap;

use super::query::{Rarities, telling_terms};
use crate::error::Result;
use crate::index::KeywordReader;
use crate::sync::postgres::ServerWing;

#[derive(Debug)]
pub(crate) struct Census {
    drawers: u64,
    holders: HashMap<String, u64>,
}

impl Census {
    /// With nothing counted yet.
    pub(crate) fn of(readings: &[&str]) -> Self {
        let terms = readings.iter().flat_map(|text| telling_terms(text).into_keys());
        Self { drawers: 0, holders: terms.map(|term| (term, 0)).collect() }
    }

    pub(crate) fn terms(&self) -> Vec<&str> {
        self.holders.keys().map(String::as_str).collect()
    }

    pub(crate) fn count_here(&mut self, index: &KeywordReader) -> Result<()> {
        self.drawers += index.count_all();
        self.holders
            .iter_mut()
            .try_for_each(|(term, holders)| index.count_holders(term).map(|more| *holders += more))
    }

    pub(crate) fn count_server(&mut self, wings: &[ServerWing]) {
        for wing in wings {
            self.drawers += wing.drawers;
            for (term, more) in &wing.holders {
                *self.holders.entry(term.clone()).or_default() += more;
            }
        }
    }
}

impl Rarities for Census {
    fn count_holders(&self, term: &str) -> Result<u64> {
        Ok(self.holders.get(term).copied().unwrap_or(0))
    }

    fn count_all(&self) -> u64 {
        self.drawers
    }
}
