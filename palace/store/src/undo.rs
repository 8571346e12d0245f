//! Taking a tidying back.
//!
//! While one runs, triggers note each cell that changes. So a tidying calls the same methods as a
//! person's commands do, and none of those needs an inverse.

mod deeds;

use std::collections::HashSet;

use loci_core::id::{self, RecordId};
use loci_core::{Key, Result};
use loci_graph::Erasure;
use rusqlite::params;
use serde::Serialize;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::{tombstones, tunnels};

/// A column that tidying may change, and how a change to it is journalled.
struct Cell {
    table: &'static str,
    column: &'static str,
    holds_room: bool,
    stamp: (Change, Field),
}

const fn cell(table: &'static str, column: &'static str, change: Change, field: Field) -> Cell {
    Cell { table, column, holds_room: false, stamp: (change, field) }
}

const fn room(table: &'static str, column: &'static str, change: Change, field: Field) -> Cell {
    Cell { holds_room: true, ..cell(table, column, change, field) }
}

const CELLS: &[Cell] = &[
    room("drawers", "room", Change::Card, Field::Room),
    cell("drawers", "room_chosen", Change::Card, Field::Room),
    cell("drawers", "expires_at", Change::Card, Field::ExpiresAt),
    room("threads", "room", Change::Thread, Field::Room),
    cell("threads", "room_chosen", Change::Thread, Field::Room),
    cell("threads", "wing_chosen", Change::Thread, Field::Room),
    room("rooms", "merged_into", Change::Room, Field::MergedInto),
    room("tunnels", "one", Change::Tunnel, Field::Room),
    room("tunnels", "other", Change::Tunnel, Field::Room),
];

/// What a tidying may make besides.
const STATEMENT: &str = "statement";
const TUNNEL: &str = "tunnel";

impl Cell {
    fn name(&self) -> String {
        format!("{}_{}", self.table, self.column)
    }
}

/// How many tidyings can be taken back.
pub fn count_tidyings(store: &Store) -> Result<u64> {
    Ok(store.db.value("SELECT count(DISTINCT tidying) FROM tidyings", [])?.unwrap_or(0))
}

/// A cell's name, its row's id, and what it was and became.
type Step = (String, Key, Option<i64>, Option<i64>);

/// Those of the last tidying, the latest first.
fn last_steps(store: &Store) -> Result<Vec<Step>> {
    let sql = "SELECT cell, key, was, became FROM tidyings WHERE tidying = (SELECT max(tidying) FROM tidyings) ORDER BY no DESC";
    Ok(store.db.rows(sql, [], |row| row.try_into())?)
}

/// What an undoing would take back.
#[derive(Debug, Clone, Serialize)]
pub struct LastTidying {
    /// Tells it from any other.
    pub id: String,
    /// What it did, a line for each thing that is still there.
    pub changes: Vec<String>,
}

pub fn last_tidying(store: &Store) -> Result<Option<LastTidying>> {
    let steps = last_steps(store)?;
    let changes = steps
        .iter()
        .rev()
        .filter_map(|(name, key, was, _)| deeds::describe(store, name, *key, *was).transpose());
    let mut changes = changes.collect::<Result<Vec<_>>>()?;
    changes.dedup();
    let id = RecordId(id::checksum(&format!("{steps:?}"))).to_string();
    Ok((!steps.is_empty()).then_some(LastTidying { id, changes }))
}

/// Runs `tidy`, and keeps what it takes to undo that.
pub fn undoably<T>(writer: &Writer, tidy: impl FnOnce() -> Result<T>) -> Result<T> {
    let last = "SELECT coalesce(max(tidying), 0) FROM tidyings";
    let tidying = 1 + writer.db.value::<u64>(last, [])?.unwrap_or(0);
    let note = format!("INSERT INTO tidyings (tidying, cell, key, was, became) VALUES ({tidying}");
    let mut triggers: Vec<(String, String)> = CELLS
        .iter()
        .map(|cell @ Cell { table, column, .. }| {
            let name = cell.name();
            let when =
                format!("UPDATE OF {column} ON {table} WHEN old.{column} IS NOT new.{column}");
            (
                name.clone(),
                format!("{when} BEGIN {note}, '{name}', old.id, old.{column}, new.{column})"),
            )
        })
        .collect();
    triggers.extend([
        (TUNNEL.to_owned(), format!("INSERT ON tunnels BEGIN {note}, '{TUNNEL}', new.id, NULL, NULL)")),
        (
            STATEMENT.to_owned(),
            format!("INSERT ON journal_entries WHEN new.kind = 'fact' BEGIN {note}, '{STATEMENT}', new.key, NULL, NULL)"),
        ),
    ]);
    // After an error they go with the transaction.
    for (name, body) in &triggers {
        writer.db.execute_batch(&format!("CREATE TEMP TRIGGER undo_{name} AFTER {body}; END"))?;
    }
    let outcome = tidy()?;
    for (name, _) in &triggers {
        writer.db.execute_batch(&format!("DROP TRIGGER undo_{name}"))?;
    }
    Ok(outcome)
}

/// Takes back the last tidying, but for what has been changed again since.
pub fn undo(writer: &Writer) -> Result<Undone> {
    let mut steps = last_steps(writer)?;
    let statements = Vec::from_iter(steps.iter().filter(|it| it.0 == STATEMENT).map(|it| it.1));
    writer
        .db
        .run("DELETE FROM tidyings WHERE tidying = (SELECT max(tidying) FROM tidyings)", [])?;
    let mut erasure = Erasure::default();
    // What has been moved again stays marked as placed by a person, so moves are tried first.
    let is_mark = |name: &str| name.ends_with("_chosen");
    steps.sort_by_key(|(name, ..)| is_mark(name));
    let (mut restored, mut left) = (HashSet::new(), HashSet::new());
    for (name, key, was, became) in steps {
        if is_mark(&name) && left.contains(&key) {
            continue;
        }
        let is_restored = match CELLS.iter().find(|cell| cell.name() == name) {
            Some(cell) => restore(writer, cell, key, was, became)?,
            None if name == TUNNEL => tunnels::delete_if_untouched(writer, key)?,
            None if writer.state(|recorder| recorder.is_built_upon(key, &statements))? => false,
            None => {
                erasure.statements.push(key);
                true
            }
        };
        if is_restored { &mut restored } else { &mut left }.insert(key);
    }
    writer.state(|recorder| recorder.erase(&erasure))?;
    erasure.statements.into_iter().try_for_each(|id| tombstones::bury(writer, Change::Fact, id))?;
    Ok(Undone { restored: restored.len() as u64, left: left.len() as u64 })
}

fn restore(
    writer: &Writer,
    cell: &Cell,
    key: Key,
    was: Option<i64>,
    became: Option<i64>,
) -> Result<bool> {
    let Cell { table, column, holds_room, stamp: (change, field) } = cell;
    let sql = format!(
        "UPDATE {table} SET {column} = ?2 WHERE id = ?1 AND {column} IS ?3
           AND (NOT ?4 OR ?2 IS NULL OR ?2 IN (SELECT no FROM rooms))"
    );
    let is_restored = writer.db.run(&sql, params![key, was, became, holds_room])? > 0;
    if is_restored {
        writer.record_field(*change, key, *field, true)?;
    }
    Ok(is_restored)
}

/// What undoing a tidying did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Undone {
    /// How many drawers, threads, rooms, tunnels and facts are as they were.
    pub restored: u64,
    /// How many have been changed again since, and were left.
    pub left: u64,
}
