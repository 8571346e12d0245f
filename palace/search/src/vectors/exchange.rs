//! Vectors for, and from, other machines. One is kept under the hash of the text that it was made
//! from, so one that arrives spares the model that text, and can never stand for another.

use std::collections::HashSet;

use loci_core::{
    DrawerId, DrawerNo, PassageMark, PassageRecord, Result, VectorRecord, VectorStore, Version,
    from_halves,
};
use loci_models::Model;
use loci_store::{Folder, IfBusy, Queries, Store, Task, journal, tombstones};
use rusqlite::params;

use super::Vectors;
use super::upkeep::is_unit;

const HASHES: &str = "SELECT p.no, v.hash FROM passages p JOIN vectors v ON v.no = p.vector";

/// An index that cannot be read only has nothing to give; `index` mends it.
pub struct VectorExchange<'a> {
    store: &'a Store,
    folder: &'a Folder,
    model: Model,
    vectors: Option<Vectors>,
    /// The drawers whose vectors are of an earlier text.
    outdated: HashSet<DrawerNo>,
}

impl<'a> VectorExchange<'a> {
    pub fn new(store: &'a Store, folder: &'a Folder, model: Model) -> Self {
        Self { store, folder, model, vectors: None, outdated: HashSet::new() }
    }

    fn open(&self) -> Option<Vectors> {
        Vectors::open(self.folder, &self.model, self.store)
    }
}

impl VectorStore for VectorExchange<'_> {
    fn adopt(&mut self, records: &[VectorRecord]) -> Result<u64> {
        let mut wanted = Vec::new();
        for record in records.iter().filter(|record| record.model == self.model.fingerprint()) {
            wanted.extend(
                (!tombstones::is_forgotten(self.store, record.drawer.0)?).then_some(record),
            );
        }
        if wanted.is_empty() {
            return Ok(0);
        }
        let vectors = match self.vectors.take().or_else(|| self.open()) {
            Some(vectors) => vectors,
            None => {
                let _lock = self.folder.lock(Task::Vectors, IfBusy::Wait)?;
                Vectors::create(&Vectors::path(self.folder, &self.model), self.store)?
            }
        };
        let passages = wanted.iter().flat_map(|record| &record.passages);
        let numbers = passages.map(|passage| (passage.hash.0, from_halves(&passage.numbers)));
        self.vectors.insert(vectors).keep(numbers.filter(|(_, vector)| is_unit(vector)))?;
        Ok(wanted.len() as u64)
    }

    fn refresh(&mut self) -> Result<Option<PassageMark>> {
        let with_state = |vectors: Vectors| vectors.state().ok().map(|state| (vectors, state));
        self.vectors = None;
        let Some((vectors, state)) = self.open().and_then(with_state) else {
            return Ok(None);
        };
        let sql = format!("{HASHES} ORDER BY p.no DESC");
        let Ok(Some(last)) = vectors.db.row(&sql, [], |row| row.try_into()) else {
            return Ok(None);
        };
        (self.outdated, self.vectors) =
            (journal::changed_texts(self.store, state.mark)?, Some(vectors));
        Ok(Some(last))
    }

    fn embedded_since(&self, marks: &HashSet<Option<PassageMark>>) -> Vec<DrawerNo> {
        let Some(Vectors { db, .. }) = &self.vectors else { return Vec::new() };
        // One that it does not recognise is of an index that has been built again since.
        let recognised = |(no, hash): PassageMark| {
            let sql = format!("{HASHES} WHERE p.no >= ? ORDER BY p.no");
            let (found, its): PassageMark = db.row(&sql, [no], |row| row.try_into()).ok()??;
            (found > no || its == hash).then_some(no)
        };
        let after = marks.iter().map(|mark| mark.and_then(recognised).unwrap_or(0)).min();
        let sql = "SELECT drawer FROM passages WHERE no > ? ORDER BY no";
        let mut drawers = db.rows(sql, [after], |row| row.get(0)).unwrap_or_default();
        drawers.dedup();
        drawers
    }

    fn record(&self, no: DrawerNo, drawer: DrawerId, of: Version) -> Option<VectorRecord> {
        let vectors = self.vectors.as_ref().filter(|_| !self.outdated.contains(&no))?;
        let sql = "SELECT start, end, hash, numbers FROM passages p JOIN vectors v ON v.no = p.vector WHERE drawer = ? ORDER BY p.no";
        let passages = vectors.db.rows(sql, params![no], |row| {
            Ok(PassageRecord {
                range: row.get(0)?..row.get(1)?,
                hash: row.get(2)?,
                numbers: row.get(3)?,
            })
        });
        let passages = passages.ok().filter(|passages| !passages.is_empty())?;
        Some(VectorRecord { drawer, of, model: self.model.fingerprint().to_owned(), passages })
    }
}
