//! The facts and tunnels on a server. Each row is a part of one batch, and a reader merges them.

use std::collections::BTreeMap;

use loci_core::{Envelope, Key, Result, SyncBatch, TunnelRecord, id};
use loci_graph::entity_key;
use tokio_postgres::types::Type;

use super::fault::Fault;
use super::index::{hex, read_record};
use super::reader::Reader;
use super::rows::{cell, folded, text, uuid};
use super::session::{Param, Session};

/// A name that everything is said of brings no more than this.
const MOST_NAMES: i64 = 1000;
const MOST_STATEMENTS: i64 = 5000;

/// A wing as the server knows it, and a room's folded name.
pub(super) type ServerPlace = (String, String);

fn name(of: &str) -> Key {
    id::derive("entity", &[entity_key(of).as_bytes()])
}

/// What those are found by that are of no entity.
fn kind(word: &str) -> Key {
    id::derive("statements", &[word.as_bytes()])
}

impl Session {
    pub(super) fn index_statements(&self, batch: &SyncBatch, seq: i32) -> Result<(), Fault> {
        let (envelope, mut rows) =
            (Envelope { wings: Default::default(), ..batch.envelope.clone() }, Vec::new());
        let empty = || SyncBatch { envelope: envelope.clone(), ..SyncBatch::default() };
        let mut add = |part: SyncBatch, names: &[(Key, Option<Key>)]| {
            let record = serde_json::to_vec(&part).unwrap_or_default();
            rows.extend(names.iter().map(|(name, onward)| {
                let (shelf, other) =
                    (text(Some(&envelope.shelf)), text(envelope.other_shelf.as_ref()));
                vec![
                    shelf,
                    cell(seq, Type::INT4),
                    other,
                    uuid(Some(*name)),
                    uuid(*onward),
                    cell(record.clone(), Type::BYTEA),
                ]
            }));
        };
        for fact in &batch.facts {
            // A later fact of its subject may have taken its place.
            let mut names =
                vec![(name(&fact.subject), None), (name(&fact.object), Some(name(&fact.subject)))];
            names.extend(fact.teller.iter().map(|teller| (name(&teller.name), None)));
            add(SyncBatch { facts: vec![fact.clone()], ..empty() }, &names);
        }
        for alias in &batch.aliases {
            let (from, to) = (name(&alias.name), alias.entity.as_deref().map(name));
            add(
                SyncBatch { aliases: vec![alias.clone()], ..empty() },
                &Vec::from_iter([(from, to)].into_iter().chain(to.map(|to| (to, Some(from))))),
            );
        }
        for declared in &batch.cardinalities {
            add(
                SyncBatch { cardinalities: vec![declared.clone()], ..empty() },
                &[(kind("cardinality"), None)],
            );
        }
        for tunnel in &batch.tunnels {
            add(SyncBatch { tunnels: vec![tunnel.clone()], ..empty() }, &[(kind("tunnel"), None)]);
        }
        self.copy("statements", &rows)
    }

    /// Those of the batches that the first schema kept, which only a client can unpack.
    pub(super) fn index_old_statements(&self) -> Result<(), Fault> {
        for row in self.rows("SELECT wing, seq FROM loci.batches", &[])? {
            let (shelf, seq): (String, i32) = (row.try_get(0)?, row.try_get(1)?);
            let sql = "SELECT body FROM loci.batches WHERE wing = $1 AND seq = $2";
            for body in self.column::<Vec<u8>>(sql, &[(&shelf, Type::TEXT), (&seq, Type::INT4)])? {
                SyncBatch::open(&body)
                    .iter()
                    .try_for_each(|batch| self.index_statements(batch, seq))?;
            }
        }
        Ok(())
    }

    fn statements(&self, sql: &str, params: &[Param]) -> Result<Vec<SyncBatch>> {
        self.ask(|| {
            self.column::<Vec<u8>>(sql, params)?.iter().map(|json| read_record(json)).collect()
        })
    }

    fn statements_of(&self, word: &str) -> Result<Vec<SyncBatch>> {
        self.statements(
            "SELECT DISTINCT record FROM loci.statements WHERE name = ANY ($1::uuid[])",
            &[(&hex([kind(word)]), Type::TEXT_ARRAY)],
        )
    }
}

impl Reader {
    /// All that is needed to say what holds for the entities of these names.
    pub fn facts(&self, names: &[&str]) -> Result<SyncBatch> {
        let mut parts = self.0.statements(
            "WITH RECURSIVE names (name) AS (
                 SELECT unnest($1::uuid[])
                 UNION SELECT s.onward FROM names n, LATERAL (SELECT onward FROM loci.statements WHERE name = n.name AND onward IS NOT NULL OFFSET 0) s)
             SELECT DISTINCT record FROM (
                 SELECT s.record FROM (SELECT name FROM names LIMIT $2) n, LATERAL (SELECT record FROM loci.statements WHERE name = n.name OFFSET 0) s LIMIT $3) s",
            &[(&hex(names.iter().map(|it| name(it))), Type::TEXT_ARRAY), (&(MOST_NAMES + names.len() as i64), Type::INT8), (&MOST_STATEMENTS, Type::INT8)],
        )?;
        if !parts.is_empty() {
            parts.extend(self.0.statements_of("cardinality")?);
        }
        let mut all = SyncBatch::default();
        for SyncBatch { facts, aliases, cardinalities, .. } in parts {
            all.facts.extend(facts);
            all.aliases.extend(aliases);
            all.cardinalities.extend(cardinalities);
        }
        Ok(all)
    }

    /// The ends of the tunnels that people have dug, and not removed.
    pub(super) fn tunnels(&self) -> Result<Vec<[ServerPlace; 2]>> {
        let mut states = BTreeMap::<Key, Vec<(Envelope, TunnelRecord)>>::new();
        for SyncBatch { envelope, tunnels, .. } in self.0.statements_of("tunnel")? {
            tunnels.into_iter().for_each(|tunnel| {
                states.entry(tunnel.id.0).or_default().push((envelope.clone(), tunnel))
            });
        }
        let ends = |states: Vec<(Envelope, TunnelRecord)>| {
            let is_there = states.iter().all(|(_, tunnel)| !tunnel.is_removed);
            let (Envelope { shelf, other_shelf, .. }, latest) =
                states.into_iter().max_by_key(|(_, tunnel)| tunnel.ends.version)?;
            let [one, other] = latest.ends.value.0.map(|end| folded(&end.name));
            is_there.then(|| [(shelf.clone(), one), (other_shelf.unwrap_or(shelf), other)])
        };
        Ok(states.into_values().filter_map(ends).collect())
    }

    /// The rooms on these shelves that hold anything.
    pub(super) fn rooms(&self, shelves: &[String]) -> Result<Vec<ServerPlace>> {
        let sql = "WITH RECURSIVE rooms (wing, room) AS (
                       SELECT unnest($1), ''::text
                       UNION ALL SELECT r.wing, (SELECT min(d.room) FROM loci.drawers d WHERE d.wing = r.wing AND d.room > r.room)
                       FROM rooms r WHERE r.room IS NOT NULL)
                   SELECT wing, room FROM rooms WHERE room <> ''";
        self.0.ask(|| {
            self.0
                .rows(sql, &[(&shelves, Type::TEXT_ARRAY)])?
                .iter()
                .map(|row| Ok((row.try_get(0)?, row.try_get(1)?)))
                .collect()
        })
    }
}
