//! How rare a query's terms are in a palace and its servers together. Hits from several can be merged
//! only if all were scored by one measure: in a small palace, every word looks rare.

use std::collections::HashMap;

use loci_core::Result;

use crate::bm25::Rarities;
use crate::keywords::KeywordReader;
use crate::query::telling_terms;

#[derive(Debug)]
pub struct TermCounts {
    drawers: u64,
    holders: HashMap<String, u64>,
}

impl TermCounts {
    /// With nothing counted yet.
    pub fn of(readings: &[&str]) -> Self {
        let terms = readings.iter().flat_map(|text| telling_terms(text).into_keys());
        Self { drawers: 0, holders: terms.map(|term| (term, 0)).collect() }
    }

    pub fn terms(&self) -> Vec<&str> {
        self.holders.keys().map(String::as_str).collect()
    }

    pub fn count_here(&mut self, index: &KeywordReader) -> Result<()> {
        self.drawers += index.count_all();
        self.holders
            .iter_mut()
            .try_for_each(|(term, holders)| index.count_holders(term).map(|more| *holders += more))
    }

    /// Counts in another part, such as a wing on a server.
    pub fn add(&mut self, drawers: u64, holders: &HashMap<String, u64>) {
        self.drawers += drawers;
        for (term, more) in holders {
            *self.holders.entry(term.clone()).or_default() += more;
        }
    }
}

impl Rarities for TermCounts {
    fn count_holders(&self, term: &str) -> Result<u64> {
        Ok(self.holders.get(term).copied().unwrap_or(0))
    }

    fn count_all(&self) -> u64 {
        self.drawers
    }
}
