//! Copying what a damaged database still holds into a new one.
//!
//! A record does not say which table it is of. But the tables are strict, and their columns' types
//! tell them apart.

mod losses;
mod pages;

use std::collections::HashSet;

use loci_core::{Result, RoomNo, at};
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use self::losses::LossCount;
use self::pages::{Pages, Record};
use crate::db::{Store, Writer};
use crate::folder::Folder;
use crate::sql::Queries;
use crate::{cards, codec, rooms, verify, wings};

/// Where drawers go whose own wing is lost.
pub const SALVAGED: &str = "salvaged";

/// What is derived again, or would be wrong in a new file.
const LEFT_BEHIND: &str = "'journal', 'journal_entries', 'tallies', 'repeats', 'purges', 'tidyings', 'remotes', 'batches', 'carried', 'tainted', 'readers', 'rereads', 'seam_search', 'sqlite_sequence', \
    'derivations', 'derived', 'stale', 'findings', 'gists', 'decisions', 'corrections', 'dreamt'";

/// What a person would miss, and the tables that hold it.
const HOLDINGS: &[(&str, &[&str])] = &[
    ("drawers", &["drawers", "texts", "paths", "aliases"]),
    ("earlier texts", &["revisions"]),
    ("wings and rooms", &["wings", "rooms", "locators"]),
    ("threads", &["threads", "members"]),
    ("the list of files that were read", &["sources"]),
    ("tunnels", &["tunnels"]),
    ("facts", &["assertions", "entities", "entity_aliases", "cardinalities", "evidence"]),
    ("the ends of facts", &["closures"]),
    ("the marks on what was edited by hand", &["stamps"]),
    ("the marks on what teammates said", &["tellers"]),
    ("the record of what was forgotten", &["tombstones"]),
];

/// How much a damaged database gave.
#[derive(Debug, Default)]
pub struct Salvaged {
    pub drawers: u64,
    /// How many more there were, as far as that can be told.
    pub unread: u64,
    pub lost_facts: u64,
    pub lost_tunnels: u64,
    /// What had a page that is lost, or cannot be shown not to.
    pub harmed: Vec<&'static str>,
    /// The texts of some drawers that could not be read.
    pub strays: Vec<String>,
}

struct Table {
    name: String,
    has_rows: bool,
    /// In the order in which they are stored.
    columns: Vec<Column>,
    insert: String,
}

struct Column {
    kind: String,
    is_required: bool,
    /// It is stored as null, and stands for the row's number.
    is_row: bool,
}

impl Table {
    fn all(store: &Store) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT name, NOT wr FROM sqlite_schema JOIN pragma_table_list USING (name) WHERE name NOT IN ({LEFT_BEHIND}) ORDER BY sqlite_schema.rowid"
        );
        let table = |(name, has_rows): (String, bool)| {
            let sql = "SELECT name, type, \"notnull\", pk FROM pragma_table_info(?1) ORDER BY ?2 OR pk = 0, iif(?2, 0, pk), cid";
            let columns = store.db.rows(sql, (&name, has_rows), |row| {
                let (name, kind, is_required, key): (String, String, bool, u8) = row.try_into()?;
                Ok((
                    format!("\"{name}\""),
                    Column { is_row: has_rows && key > 0 && kind == "INTEGER", kind, is_required },
                ))
            })?;
            let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
            let verb = if name == "palace" { "REPLACE" } else { "IGNORE" };
            let insert = format!(
                "INSERT OR {verb} INTO {name} ({}) VALUES ({})",
                names.join(", "),
                vec!["?"; names.len()].join(", ")
            );
            Ok(Self { name, has_rows, columns, insert })
        };
        store.db.rows(&sql, [], |row| row.try_into())?.into_iter().map(table).collect()
    }

    fn fits(&self, Record { row, values }: &Record) -> bool {
        let fits = |(column, value): (&Column, &Value)| match (value, column.kind.as_str()) {
            (Value::Null, _) => !column.is_required,
            (Value::Integer(_), "INTEGER" | "REAL")
            | (Value::Real(_), "REAL")
            | (Value::Text(_), "TEXT")
            | (Value::Blob(_), "BLOB") => !column.is_row,
            _ => false,
        };
        // One index has four numbers too.
        let is_plausible =
            self.name != "members" || matches!(values.last(), Some(Value::Integer(0 | 1)));
        row.is_some() == self.has_rows
            && values.len() == self.columns.len()
            && self.columns.iter().zip(values).all(fits)
            && is_plausible
    }
}

/// Fills this new database from the files of a damaged one.
pub fn copy_readable(store: &Store, damaged: &Folder) -> Result<Salvaged> {
    let pages =
        Pages::open(&damaged.database(), &damaged.log()).map_err(at(&damaged.database()))?;
    let (tables, mut ever_filed) = (Table::all(store)?, 0);
    store.db.execute_batch("PRAGMA foreign_keys = OFF")?;
    let copying = store.snapshot()?;
    let (mut whole, mut counts) =
        (HashSet::new(), [LossCount::of_facts(), LossCount::of_tunnels()]);
    for record in (1..=pages.count).flat_map(|page| pages.records(page)) {
        if let (Some(_), [Value::Text(table), Value::Integer(sequence)]) =
            (record.row, &record.values[..])
            && table == "drawers"
        {
            ever_filed = sequence.unsigned_abs();
        } else if let [Value::Text(kind), _, Value::Text(table), Value::Integer(root), _] =
            &record.values[..]
            && (kind == "table" || kind == "index")
            && let Ok(root) = u32::try_from(*root)
        {
            counts.iter_mut().for_each(|count| count.meet_tree(table, root, &pages));
            whole.extend((kind == "table" && pages.walk(root, drop)).then(|| table.clone()));
        } else {
            let table = tables.iter().find(|table| table.fits(&record));
            let name = table.map(|table| table.name.as_str());
            counts.iter_mut().for_each(|count| count.meet_record(name, &record));
            let Some(table) = table else { continue };
            let values = table
                .columns
                .iter()
                .zip(record.values)
                .map(|(column, value)| if column.is_row { record.row.into() } else { value });
            store.db.run(&table.insert, params_from_iter(values))?;
        }
    }
    copying.commit()?;
    let harmed =
        HOLDINGS.iter().filter(|(_, tables)| tables.iter().any(|table| !whole.contains(*table)));
    let harmed = harmed.map(|(holding, _)| *holding).collect();
    store.change(|writer| {
        let sql = "SELECT max(?, coalesce((SELECT max(drawer) FROM texts), 0), coalesce((SELECT max(no) FROM drawers), 0)) - count(DISTINCT drawer) FROM tombstones";
        let expected: i64 = writer.db.value(sql, [ever_filed])?.unwrap_or(0);
        let strays = make_whole(writer, &tables)?;
        let drawers = cards::all(writer)?.len() as u64;
        let unread = expected.max(0).unsigned_abs().saturating_sub(drawers).max(strays.len() as u64);
        let [facts, tunnels] = counts.map(|count| count.count_lost(writer));
        Ok(Salvaged { drawers, unread, lost_facts: facts?, lost_tunnels: tunnels?, harmed, strays })
    })
}

/// Mends what refers to rows that were lost. Returns the texts that have lost their cards.
fn make_whole(writer: &Writer, tables: &[Table]) -> Result<Vec<String>> {
    rehouse(writer)?;
    writer.db.execute_batch(
        "UPDATE wings SET home = no WHERE home IS NULL OR home NOT IN (SELECT no FROM wings);
         DELETE FROM texts WHERE drawer IN (SELECT drawer FROM tombstones) OR drawer IN (SELECT no FROM drawers JOIN tombstones ON key = id);
         DELETE FROM drawers WHERE no NOT IN (SELECT drawer FROM texts);
         -- Any index of ids has the shape of this table.
         DELETE FROM aliases WHERE key IN (
             SELECT id FROM drawers UNION SELECT id FROM threads UNION SELECT parent FROM threads UNION SELECT id FROM rooms
             UNION SELECT id FROM wings UNION SELECT id FROM tunnels UNION SELECT id FROM assertions UNION SELECT drawer FROM evidence);",
    )?;
    // Reading a drawer reads the facts that cite it.
    drop_orphans(writer, tables.iter().filter(|table| table.name != "texts"))?;
    for no in cards::all(writer)? {
        if cards::stored(writer, no).is_err() || cards::meta(writer, no).is_err() {
            writer.db.run("DELETE FROM drawers WHERE no = ?", [no])?;
        }
    }
    let sql = "SELECT codec, body FROM texts WHERE drawer NOT IN (SELECT no FROM drawers)";
    let strays =
        writer.db.rows(sql, [], |row| Ok(codec::text(row).ok()))?.into_iter().flatten().collect();

    drop_orphans(writer, tables.iter())?;
    writer.db.execute_batch(
        "INSERT OR IGNORE INTO members (thread, position, drawer)
             SELECT thread, coalesce((SELECT max(position) FROM members WHERE thread = d.thread), -1) + row_number() OVER (PARTITION BY thread ORDER BY no), no
             FROM drawers d WHERE thread NOT NULL AND no NOT IN (SELECT drawer FROM members);
         UPDATE threads SET active_at = NULL, room = NULL WHERE no NOT IN (SELECT thread FROM members);
         INSERT INTO journal_entries (origin, clock, kind, key) SELECT origin, clock, 'text', id FROM drawers ORDER BY no;
         -- Each file is read again, for what was lost of it.
         UPDATE sources SET fingerprint = '';",
    )?;
    verify::recount(writer)?;
    Ok(strays)
}

/// Moves what has lost its wing or its room to [`SALVAGED`], which is made only then.
fn rehouse(writer: &Writer) -> Result<()> {
    for (table, place) in [("rooms", "wing"), ("drawers", "room"), ("threads", "room")] {
        let homeless =
            format!("WHERE {place} NOT IN (SELECT no FROM {place}s) AND {place} NOT NULL");
        let sql = format!("SELECT DISTINCT {place} FROM {table} {homeless}");
        let lost: Vec<i64> = writer.db.rows(&sql, [], |row| row.get(0))?;
        for lost in lost {
            let wing = wings::named(writer, SALVAGED)?
                .map_or_else(|| wings::create(writer, SALVAGED), Ok)?;
            let room: RoomNo = rooms::find_or_create(writer, wing, SALVAGED)?;
            let sql = format!("UPDATE {table} SET {place} = ? WHERE {place} = ?");
            writer.db.run(&sql, (if place == "wing" { wing.0 } else { room.0 }, lost))?;
        }
    }
    Ok(())
}

/// Deletes or clears what refers to a row that is gone.
fn drop_orphans<'t>(writer: &Writer, tables: impl Iterator<Item = &'t Table>) -> Result<()> {
    // A table comes after those that it refers to.
    for Table { name, .. } in tables {
        let sql = "SELECT k.\"from\", k.\"table\", c.\"notnull\" OR c.pk FROM pragma_foreign_key_list(?1) k JOIN pragma_table_info(?1) c ON c.name = k.\"from\"";
        for (column, parent, is_required) in
            writer.db.rows(sql, [name], |row| <(String, String, bool)>::try_from(row))?
        {
            let change = if is_required {
                format!("DELETE FROM {name}")
            } else {
                format!("UPDATE {name} SET {column} = NULL")
            };
            writer.db.execute(
                &format!("{change} WHERE {column} NOT IN (SELECT no FROM {parent})"),
                [],
            )?;
        }
    }
    Ok(())
}
