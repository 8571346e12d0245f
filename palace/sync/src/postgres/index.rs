//! Keeping the searchable tables up to date, in the transaction that keeps a batch.

use std::collections::{BTreeMap, HashMap, HashSet};

use loci_core::{DrawerId, DrawerRecord, Error, Key, RecordId, SyncBatch, VectorRecord, id};
use serde::de::DeserializeOwned;
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::rows::{self, Tally, room_of, storable};
use super::session::{Param, Session};
use crate::transport::Censor;

type Records = HashMap<DrawerId, DrawerRecord>;

/// The tables that have one row for each drawer, besides `words`.
const DRAWER: [&str; 2] = ["drawers", "records"];

/// As PostgreSQL reads a `uuid`.
pub(super) fn hex(keys: impl IntoIterator<Item = Key>) -> Vec<String> {
    keys.into_iter().map(|key| RecordId(key).to_string()).collect()
}

/// Stands among the tombstones for a drawer's `count`th withdrawal.
pub(super) fn key_of_withdrawal(drawer: DrawerId, count: u32) -> Key {
    id::derive("withdrawal", &[&drawer.0, &count.to_le_bytes()])
}

/// A term as a `tsvector` or a `tsquery` has it.
pub(super) fn quoted(term: &str) -> String {
    format!("'{}'", term.replace('\\', "\\\\").replace('\'', "''"))
}

pub(super) fn read_record<T: DeserializeOwned>(json: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(json).map_err(|_| {
        Error::remote("the server has a record that this version of Loci cannot read; upgrade Loci")
            .into()
    })
}

impl Session {
    pub fn index(&self, batch: &SyncBatch, censor: Censor) -> Result<(), Fault> {
        let shelf = &batch.envelope.shelf;
        if !batch.tombstones.is_empty() || !batch.withdrawn.is_empty() {
            let forgotten = batch.tombstones.iter().map(|id| id.0);
            let withdrawals =
                batch.withdrawn.iter().map(|(id, count)| key_of_withdrawal(*id, *count));
            let sql =
                "INSERT INTO loci.tombstones SELECT $1, unnest($2::uuid[]) ON CONFLICT DO NOTHING";
            let keys = hex(forgotten.clone().chain(withdrawals));
            self.rows(sql, &[(shelf, Type::TEXT), (&keys, Type::TEXT_ARRAY)])?;
            let (mut withdrawn, _) = self.stored(shelf, batch.withdrawn.keys().copied())?;
            withdrawn.retain(|id, record| batch.withdrawn.get(id) > Some(&record.withdrawals));
            let ids = hex(forgotten.chain(withdrawn.keys().map(|id| id.0)));
            self.remove_whole("wing = $1", shelf, &ids)?;
        }
        let ids = batch
            .drawers
            .iter()
            .map(|drawer| drawer.id)
            .chain(batch.vectors.iter().map(|vectors| vectors.drawer));
        let (mut stored, elsewhere) = self.stored(shelf, ids)?;
        let known: HashSet<DrawerId> = stored.keys().copied().collect();
        let (mut changed, mut reworded) = (HashSet::new(), Vec::new());
        for incoming in &batch.drawers {
            let was = stored.get(&incoming.id);
            let mut record = match was {
                Some(was) => was.clone(),
                None if !batch.replaces.is_empty() => continue,
                // It has been moved to another wing since.
                None if elsewhere
                    .get(&incoming.id)
                    .is_some_and(|other| other.place.beats(&incoming.place)) =>
                {
                    continue;
                }
                None => incoming.clone(),
            };
            if batch.replaces.is_empty() {
                record.merge(incoming.clone())
            } else {
                censor(&mut record)?
            }
            if was != Some(&record) {
                reworded.extend(
                    was.filter(|was| was.text.value != record.text.value).map(|was| was.id.0),
                );
                changed.insert(record.id);
                stored.insert(record.id, record);
            }
        }
        let has_come = |left: &&DrawerRecord| {
            stored.get(&left.id).is_some_and(|here| !left.place.beats(&here.place))
        };
        let moved = elsewhere.values().filter(has_come).map(|left| left.id.0);
        self.remove_whole("wing <> $1", shelf, &hex(moved))?;
        self.remove(&["passages"], "wing = $1", shelf, &hex(reworded))?;
        let changed = Vec::from_iter(changed.iter().filter_map(|id| stored.get(id)));
        self.write_drawers(shelf, &changed, &known)?;
        if batch.replaces.is_empty() {
            self.write_vectors(shelf, &batch.vectors, &stored, &known)?;
        }
        Ok(())
    }

    fn remove_whole(&self, wings: &str, shelf: &String, ids: &Vec<String>) -> Result<(), Fault> {
        self.remove(&[&DRAWER[..], &["passages"]].concat(), wings, shelf, ids)?;
        self.remove_words(wings, shelf, ids)
    }

    fn remove_words(&self, wings: &str, shelf: &String, ids: &Vec<String>) -> Result<(), Fault> {
        if ids.is_empty() {
            return Ok(());
        }
        let sql = format!(
            "DELETE FROM loci.words WHERE {wings} AND id = ANY ($2::uuid[]) RETURNING wing, length, tsvector_to_array(terms)"
        );
        let mut tallies = BTreeMap::<String, Tally>::new();
        for row in self.rows(&sql, &[(shelf, Type::TEXT), (ids, Type::TEXT_ARRAY)])? {
            let tally = tallies.entry(row.try_get(0)?).or_default();
            (tally.drawers, tally.terms) =
                (tally.drawers - 1, tally.terms - i64::from(row.try_get::<_, i32>(1)?));
            row.try_get::<_, Vec<String>>(2)?
                .into_iter()
                .for_each(|term| *tally.holders.entry(term).or_default() -= 1);
        }
        tallies.into_iter().try_for_each(|(shelf, tally)| self.count(&shelf, tally))
    }

    fn count(&self, shelf: &String, Tally { drawers, terms, holders }: Tally) -> Result<(), Fault> {
        let (words, counts): (Vec<_>, Vec<_>) = holders.into_iter().unzip();
        let params: [Param; _] = [
            (shelf, Type::TEXT),
            (&drawers, Type::INT8),
            (&terms, Type::INT8),
            (&words, Type::TEXT_ARRAY),
            (&counts, Type::INT4_ARRAY),
        ];
        self.rows("SELECT loci.count_words($1, $2, $3, $4, $5)", &params).map(drop)
    }

    fn remove(
        &self,
        tables: &[&str],
        wings: &str,
        shelf: &String,
        ids: &Vec<String>,
    ) -> Result<(), Fault> {
        tables.iter().filter(|_| !ids.is_empty()).try_for_each(|table| {
            let sql = format!("DELETE FROM loci.{table} WHERE {wings} AND id = ANY ($2::uuid[])");
            self.rows(&sql, &[(shelf, Type::TEXT), (ids, Type::TEXT_ARRAY)]).map(drop)
        })
    }

    /// The records of these drawers on this shelf, and on others.
    fn stored(
        &self,
        shelf: &str,
        ids: impl Iterator<Item = DrawerId>,
    ) -> Result<(Records, Records), Fault> {
        let (mut here, mut elsewhere) = (Records::new(), Records::new());
        // One at a time: during a large push the planner takes the table for small, and would read it all.
        let sql = "SELECT r.* FROM (SELECT DISTINCT unnest($1::uuid[])) AS wanted (id),
                   LATERAL (SELECT wing, record FROM loci.records WHERE id = wanted.id OFFSET 0) r";
        for row in self.rows(sql, &[(&hex(ids.map(|id| id.0)), Type::TEXT_ARRAY)])? {
            let record: DrawerRecord = read_record(row.try_get(1)?)?;
            if row.try_get::<_, &str>(0)? == shelf { &mut here } else { &mut elsewhere }
                .insert(record.id, record);
        }
        Ok((here, elsewhere))
    }

    /// Only the `known` have rows already.
    fn write_drawers(
        &self,
        shelf: &String,
        records: &[&DrawerRecord],
        known: &HashSet<DrawerId>,
    ) -> Result<(), Fault> {
        if records.is_empty() {
            return Ok(());
        }
        let old = Vec::from_iter(records.iter().filter(|record| known.contains(&record.id)));
        let ids = hex(old.iter().map(|record| record.id.0));
        self.remove(&DRAWER, "wing = $1", shelf, &ids)?;
        self.remove_words("wing = $1", shelf, &ids)?;
        if !old.is_empty() {
            let (rooms, times): (Vec<_>, Vec<_>) =
                old.iter().map(|record| (room_of(record), record.said_at.millis())).unzip();
            self.rows(
                "UPDATE loci.passages p SET room = d.room, said_at = d.said_at FROM unnest($2::uuid[], $3, $4) AS d (id, room, said_at)
                 WHERE p.wing = $1 AND p.id = d.id AND (p.room, p.said_at) <> (d.room, d.said_at)",
                &[(shelf, Type::TEXT), (&ids, Type::TEXT_ARRAY), (&rooms, Type::TEXT_ARRAY), (&times, Type::INT8_ARRAY)],
            )?;
        }
        let mut tally = Tally::default();
        self.copy(
            "drawers",
            &Vec::from_iter(records.iter().map(|record| rows::drawer(shelf, record))),
        )?;
        self.copy(
            "records",
            &Vec::from_iter(records.iter().map(|record| rows::record(shelf, record))),
        )?;
        self.copy(
            "words",
            &Vec::from_iter(records.iter().map(|record| rows::words(shelf, record, &mut tally))),
        )?;
        self.count(shelf, tally)
    }

    /// Those of a drawer's present text replace what it has. Others only stand in while it has none.
    fn write_vectors(
        &self,
        shelf: &String,
        vectors: &[VectorRecord],
        stored: &Records,
        known: &HashSet<DrawerId>,
    ) -> Result<(), Fault> {
        let mut by_model = BTreeMap::<String, Vec<(&VectorRecord, &DrawerRecord)>>::new();
        for (vectors, record) in vectors.iter().filter_map(|it| Some((it, stored.get(&it.drawer)?)))
        {
            by_model.entry(storable(&vectors.model)).or_default().push((vectors, record));
        }
        for (model, mut all) in by_model {
            let (current, earlier): (Vec<_>, Vec<_>) = all
                .iter()
                .filter(|(it, _)| known.contains(&it.drawer))
                .partition(|(it, record)| it.of == record.text.version);
            let ask = |sql: &str, of: Vec<&(&VectorRecord, _)>| {
                let ids = hex(of.iter().map(|(it, _)| it.drawer.0));
                let sql = sql.replace(
                    "THESE",
                    "FROM loci.passages WHERE wing = $1 AND model = $2 AND id = ANY ($3::uuid[])",
                );
                if ids.is_empty() {
                    Ok(Vec::new())
                } else {
                    self.column::<String>(
                        &sql,
                        &[(shelf, Type::TEXT), (&model, Type::TEXT), (&ids, Type::TEXT_ARRAY)],
                    )
                }
            };
            ask("DELETE THESE", current)?;
            let served = ask("SELECT DISTINCT replace(id::text, '-', '') THESE", earlier)?;
            all.retain(|(it, _)| !served.contains(&it.drawer.to_string()));
            let passages = all.iter().flat_map(|(it, record)| {
                it.passages
                    .iter()
                    .filter_map(|passage| rows::passage(shelf, record, &model, passage))
            });
            self.copy("passages", &Vec::from_iter(passages))?;
        }
        Ok(())
    }
}
