//! The rows of a collection, from either of MemPalace's local backends.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::Value;

use super::layout::CHROMA;
use crate::foreign_db::Database;
use crate::json::{self, Fields};

/// Where a row keeps its text among its metadata.
pub const TEXT: &str = "chroma:document";

const ADD: i64 = 0;
const UPDATE: i64 = 1;
const DELETE: i64 = 3;

/// Is given a row's id and metadata.
pub(super) type OnRow<'a> = &'a mut dyn FnMut(String, Value) -> Result<()>;

pub fn each(file: &Path, collection: &str, visit: OnRow) -> Result<()> {
    let db = Database::copy_of(file)?;
    let collections = db.rows("SELECT id, name FROM collections", [])?;
    let Some(found) = collections.iter().find(|found| found["name"] == collection) else {
        if collections.is_empty() {
            return Ok(());
        }
        bail!(
            "{} has no collection {collection:?}; set collection_name in MemPalace's config.json",
            file.display()
        );
    };
    let id = json::spelled(&found["id"]);
    if file.ends_with(CHROMA) { in_chroma(&db, &id, visit) } else { in_exact(&db, &id, visit) }
}

fn object(text: Option<&str>) -> Value {
    let parsed = text.and_then(|text| json::value(&json::mend_surrogates(text)).ok());
    parsed.filter(Value::is_object).unwrap_or_else(|| serde_json::json!({}))
}

fn in_exact(db: &Database, collection: &str, visit: OnRow) -> Result<()> {
    db.each(
        "SELECT id, document, metadata_json FROM documents WHERE collection_id = ?",
        [collection],
        |mut row| {
            let mut metadata = object(row.text("metadata_json"));
            metadata[TEXT] = row["document"].take();
            visit(json::spelled(&row["id"]), metadata)
        },
    )
}

fn in_chroma(db: &Database, collection: &str, visit: OnRow) -> Result<()> {
    let segments = db.rows(
        "SELECT id FROM segments WHERE collection = ? AND scope = 'METADATA'",
        [collection],
    )?;
    let segment = segments.first().and_then(|segment| segment.text("id")).unwrap_or_default();
    let mut queued = unapplied(db, collection, segment)?;
    db.each("SELECT id, embedding_id FROM embeddings WHERE segment_id = ? ORDER BY id", [segment], |row| {
        let sql = "SELECT key, coalesce(string_value, int_value, float_value) AS value FROM embedding_metadata WHERE id = ?";
        let fields = db.rows(sql, [row["id"].as_i64()])?.into_iter();
        let metadata = fields.map(|mut field| (json::spelled(&field["key"]), field["value"].take())).collect();
        let id = json::spelled(&row["embedding_id"]);
        replay(Some(metadata), queued.remove(&id).unwrap_or_default()).map_or(Ok(()), |metadata| visit(id, metadata))
    })?;
    queued.into_iter().try_for_each(|(id, writes)| {
        replay(None, writes).map_or(Ok(()), |metadata| visit(id, metadata))
    })
}

/// The writes that were committed to the queue and never reached the tables, by the id of their row.
fn unapplied(
    db: &Database,
    collection: &str,
    segment: &str,
) -> Result<BTreeMap<String, Vec<Value>>> {
    let highest = |sql: &str, params: &[&str]| {
        let rows = db.rows(sql, rusqlite::params_from_iter(params))?;
        anyhow::Ok(rows.iter().filter_map(|row| row["seq_id"].as_i64()).max().unwrap_or(0))
    };
    let mut applied = highest("SELECT seq_id FROM max_seq_id WHERE segment_id = ?", &[segment])?;
    // A faulty upgrade of Chroma leaves it absurdly high.
    if applied > highest("SELECT max(seq_id) AS seq_id FROM embeddings_queue", &[])? {
        applied = highest(
            "SELECT max(seq_id) AS seq_id FROM embeddings WHERE segment_id = ? GROUP BY typeof(seq_id)",
            &[segment],
        )?;
    }
    let mut queued: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    let sql = "SELECT id, operation, metadata FROM embeddings_queue WHERE seq_id > ? AND topic LIKE '%' || ? ORDER BY seq_id";
    db.each(sql, (applied, collection), |write| {
        queued.entry(json::spelled(&write["id"])).or_default().push(write);
        Ok(())
    })?;
    Ok(queued)
}

fn replay(row: Option<Value>, writes: Vec<Value>) -> Option<Value> {
    writes.into_iter().fold(row, |row, write| match (write["operation"].as_i64(), row) {
        (Some(DELETE), _) | (Some(UPDATE), None) => None,
        (Some(ADD), Some(row)) => Some(row),
        (_, row) => {
            let mut row = row.unwrap_or_else(|| object(None));
            for (key, value) in object(write.text("metadata")).as_object().into_iter().flatten() {
                row[key] = value.clone();
            }
            Some(row)
        }
    })
}
