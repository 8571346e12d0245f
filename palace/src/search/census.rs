//! How rare a query's terms are in a palace and its servers together. Hits from several can be merged
//! only if all were scored by one measure: in a small palace, every word looks rare.

use std::collections::HashMap;

use super::Query;
use super::query::Rarities;
use crate::error::Result;
use crate::index::KeywordReader;
use crate::sync::postgres::Reader;

#[derive(Debug)]
pub(crate) struct Census {
    drawers: u64,
    holders: HashMap<String, u64>,
}

impl Census {
    /// With nothing counted yet.
    pub(crate) fn of(readings: &[&str]) -> Result<Self> {
        let mut holders = HashMap::new();
        for text in readings {
            holders.extend(Query::new(text, None)?.terms.into_iter().map(|term| (term.text, 0)));
        }
        Ok(Self { drawers: 0, holders })
    }

    pub(crate) fn count_here(&mut self, index: &KeywordReader) -> Result<()> {
        self.drawers += index.count_all();
        self.holders
            .iter_mut()
            .try_for_each(|(term, holders)| index.count_holders(term).map(|more| *holders += more))
    }

    pub(crate) fn count_server(&mut self, reader: &Reader) -> Result<()> {
        let wings = reader.wings()?;
        let shelves: Vec<String> = wings.iter().map(|wing| wing.shelf.clone()).collect();
        let terms: Vec<&str> = self.holders.keys().map(String::as_str).collect();
        for (term, more) in reader.holders(&shelves, &terms)? {
            *self.holders.entry(term).or_default() += more;
        }
        self.drawers += wings.iter().map(|wing| wing.drawers).sum::<u64>();
        Ok(())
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
