//! Keeping the searchable tables up to date, in the transaction that keeps a batch.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use loci_core::{
    DrawerId, DrawerRecord, Error, Key, RecordId, SyncBatch, VectorRecord, enclosed, from_halves,
    id, label, terms, weight,
};
use loci_store::Indexable;
use serde_json::{Value, json};
use tokio_postgres::types::Type;

use super::session::{Fault, Session};
use crate::transport::Censor;

/// The widths that have an index.
const WIDTHS: [usize; 4] = [384, 768, 1024, 2048];

/// A `tsvector` may have a megabyte, and 255 positions for a term. More occurrences would hardly count.
const MOST_TERM_BYTES: usize = 900_000;
const MOST_OCCURRENCES: usize = 32;
const LONGEST_TERM: usize = 500;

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

/// PostgreSQL's text has no zero bytes.
pub(super) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// None if no index is wide enough.
pub(super) fn padded(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    vector.resize(WIDTHS.into_iter().find(|width| *width >= vector.len())?, 0.0);
    vector.iter().all(|number| number.is_finite()).then_some(vector)
}

pub(super) fn read_record(json: &[u8]) -> Result<DrawerRecord, Fault> {
    serde_json::from_slice(json).map_err(|_| {
        Error::remote("the server has a drawer that this version of Loci cannot read; upgrade Loci")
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
            self.remove(&["drawers", "records", "words", "passages"], "wing = $1", shelf, &ids)?;
        }
        let ids = batch
            .drawers
            .iter()
            .map(|drawer| drawer.id)
            .chain(batch.vectors.iter().map(|vectors| vectors.drawer));
        let (mut stored, elsewhere) = self.stored(shelf, ids)?;
        let (mut changed, mut reworded) = (Vec::new(), Vec::new());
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
                changed.push(record.id);
                stored.insert(record.id, record);
            }
        }
        let has_come = |left: &&DrawerRecord| {
            stored.get(&left.id).is_some_and(|here| !left.place.beats(&here.place))
        };
        let moved = elsewhere.values().filter(has_come).map(|left| left.id.0);
        self.remove(
            &["drawers", "records", "words", "passages"],
            "wing <> $1",
            shelf,
            &hex(moved),
        )?;
        self.remove(&["passages"], "wing = $1", shelf, &hex(reworded))?;
        self.write_drawers(
            shelf,
            &changed.iter().filter_map(|id| stored.get(id)).collect::<Vec<_>>(),
        )?;
        if batch.replaces.is_empty() {
            self.write_vectors(shelf, &batch.vectors, &stored)?;
        }
        Ok(())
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
        let sql = "SELECT wing, record FROM loci.records WHERE id = ANY ($1::uuid[])";
        for row in self.rows(sql, &[(&hex(ids.map(|id| id.0)), Type::TEXT_ARRAY)])? {
            let record = read_record(row.try_get(1)?)?;
            if row.try_get::<_, &str>(0)? == shelf { &mut here } else { &mut elsewhere }
                .insert(record.id, record);
        }
        Ok((here, elsewhere))
    }

    fn write_drawers(&self, shelf: &String, records: &[&DrawerRecord]) -> Result<(), Fault> {
        if records.is_empty() {
            return Ok(());
        }
        let ids = hex(records.iter().map(|record| record.id.0));
        self.remove(&["drawers", "records", "words"], "wing = $1", shelf, &ids)?;
        for (table, row) in
            [("drawers", drawer_row as fn(&str, &DrawerRecord) -> Value), ("words", words_row)]
        {
            let rows =
                Value::from_iter(records.iter().map(|record| row(shelf, record))).to_string();
            let sql = format!(
                "INSERT INTO loci.{table} SELECT * FROM json_populate_recordset(NULL::loci.{table}, $1::json)"
            );
            self.rows(&sql, &[(&rows, Type::TEXT)])?;
        }
        let bodies: Vec<Vec<u8>> =
            records.iter().map(|record| json!(record).to_string().into_bytes()).collect();
        let sql = "INSERT INTO loci.records SELECT $1, * FROM unnest($2::uuid[], $3)";
        self.rows(
            sql,
            &[(shelf, Type::TEXT), (&ids, Type::TEXT_ARRAY), (&bodies, Type::BYTEA_ARRAY)],
        )
        .map(drop)
    }

    /// Those of a drawer's present text replace what it has. Others only stand in while it has none.
    fn write_vectors(
        &self,
        shelf: &String,
        vectors: &[VectorRecord],
        stored: &Records,
    ) -> Result<(), Fault> {
        let mut by_model: BTreeMap<(String, usize), Passages> = BTreeMap::new();
        for VectorRecord { drawer, of, model, passages } in vectors {
            let Some(record) = stored.get(drawer) else { continue };
            for passage in passages {
                let Some(numbers) = padded(from_halves(&passage.numbers)) else { continue };
                let all = by_model.entry((storable(model), numbers.len())).or_default();
                all.current.extend((*of == record.text.version).then(|| drawer.to_string()));
                all.ids.push(drawer.to_string());
                all.starts.push(passage.range.start.cast_signed());
                all.stops.push(passage.range.end.cast_signed());
                all.numbers.extend(numbers);
            }
        }
        for ((model, width), all) in by_model {
            let sql = "DELETE FROM loci.passages WHERE wing = $1 AND model = $2 AND id = ANY ($3::uuid[])";
            self.rows(
                sql,
                &[(shelf, Type::TEXT), (&model, Type::TEXT), (&all.current, Type::TEXT_ARRAY)],
            )?;
            self.rows(
                "INSERT INTO loci.passages
                 SELECT $1, id, $2, start, stop, $3, $7[(nth - 1) * $3 + 1 : nth * $3]
                 FROM unnest($4::uuid[], $5, $6) WITH ORDINALITY AS new (id, start, stop, nth)
                 WHERE NOT EXISTS (SELECT FROM loci.passages p WHERE (p.id, p.wing, p.model) = (new.id, $1, $2) OFFSET 0)",
                &[
                    (shelf, Type::TEXT),
                    (&model, Type::TEXT),
                    (&(width as i32), Type::INT4),
                    (&all.ids, Type::TEXT_ARRAY),
                    (&all.starts, Type::INT4_ARRAY),
                    (&all.stops, Type::INT4_ARRAY),
                    (&all.numbers, Type::FLOAT4_ARRAY),
                ],
            )?;
        }
        Ok(())
    }
}

type Records = HashMap<DrawerId, DrawerRecord>;

/// Columns of passages, with all their vectors end to end.
#[derive(Default)]
struct Passages {
    current: Vec<String>,
    ids: Vec<String>,
    starts: Vec<i32>,
    stops: Vec<i32>,
    numbers: Vec<f32>,
}

fn drawer_row(shelf: &str, record: &DrawerRecord) -> Value {
    let folded = |name: &String| storable(&label(name));
    let mentions = &record.mentions.value;
    json!({
        "wing": shelf,
        "id": record.id,
        "room": folded(&record.place.value.spot.name),
        "hall": record.hall.value.hall,
        "voice": record.voice,
        "register": record.register,
        "author": mentions.author.as_ref().map(folded),
        "host": record.host.as_ref().map(folded),
        "tool": record.tool.as_ref().map(folded),
        "thread": record.thread,
        "position": record.position(),
        "said_at": record.said_at.millis(),
        "memory": record.memory.value,
        "confidence": record.confidence.value,
        "expires_at": record.expiry.value.as_ref().map(|expiry| expiry.at.millis()),
        "is_error": record.is_error,
        "is_conditional": record.invalidates_when.value.is_some(),
        "pinned": record.pinned.value,
        "todo": record.todo.value,
        "paths": mentions.paths.iter().map(|path| storable(&enclosed(path))).collect::<Vec<_>>(),
    })
}

fn words_row(shelf: &str, record: &DrawerRecord) -> Value {
    let drawer = Indexable::of(record);
    let (view, mut counts, mut length, mut bytes) =
        (drawer.view(), HashMap::<String, usize>::new(), 0, 0);
    for text in drawer.labels().chain([view.text()]) {
        terms(text, |term, _, _| {
            length += 1;
            match counts.get_mut(term) {
                Some(count) => *count += 1,
                None if term.len() <= LONGEST_TERM => _ = counts.insert(term.to_owned(), 1),
                None => {}
            }
        });
    }
    let mut vector = String::new();
    for (term, count) in counts {
        let count = count.min(MOST_OCCURRENCES);
        bytes += term.len() + 8 + 2 * count;
        if bytes <= MOST_TERM_BYTES {
            vector += &format!(" {}:1", quoted(&storable(&term)));
            (2..=count).for_each(|position| _ = write!(vector, ",{position}"));
        }
    }
    json!({ "wing": shelf, "id": record.id, "weight": weight(record.voice, record.register), "length": length, "terms": vector })
}
