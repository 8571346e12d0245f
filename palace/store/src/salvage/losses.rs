//! Counting the rows that a salvage lost. Each index of a table lists its rows too, and the journal
//! names what was written to it, so a row is unaccounted for only if all of those lost it.

use std::collections::HashSet;

use loci_core::{Key, Result};
use rusqlite::types::Value;

use super::pages::{Pages, Record};
use crate::db::{Change, Store};
use crate::sql::Queries;

/// What a damaged database shows of one table.
pub(super) struct LossCount {
    table: &'static str,
    change: Change,
    rows: HashSet<i64>,
    /// Whether the table or one of its indexes was whole, so that `rows` lacks none.
    is_complete: bool,
    journalled: HashSet<Key>,
    /// Gives the keys of this kind in the journal that are no loss.
    accounted: &'static str,
    /// Counts the lost rows that were no longer in use.
    unused: &'static str,
}

impl LossCount {
    pub(super) fn of_facts() -> Self {
        let accounted = "SELECT id FROM assertions UNION SELECT id FROM closures UNION SELECT id FROM cardinalities
                         UNION SELECT id FROM entity_aliases UNION SELECT key FROM tombstones";
        Self::new("assertions", Change::Fact, accounted, "SELECT 0")
    }

    pub(super) fn of_tunnels() -> Self {
        let accounted = "SELECT id FROM tunnels UNION SELECT key FROM tombstones";
        let removed = "SELECT count(*) FROM stamps WHERE field = 'removed'
                       AND key NOT IN (SELECT id FROM tunnels UNION SELECT key FROM tombstones)";
        Self::new("tunnels", Change::Tunnel, accounted, removed)
    }

    fn new(
        table: &'static str,
        change: Change,
        accounted: &'static str,
        unused: &'static str,
    ) -> Self {
        let (rows, journalled) = Default::default();
        Self { table, change, rows, is_complete: false, journalled, accounted, unused }
    }

    /// Takes note of a tree that holds `table` or an index of it.
    pub(super) fn meet_tree(&mut self, table: &str, root: u32, pages: &Pages) {
        if table == self.table {
            self.is_complete |= pages.walk(root, |Record { row, values }| {
                // An index's entry ends with the number of its row.
                let indexed =
                    if let Some(&Value::Integer(row)) = values.last() { Some(row) } else { None };
                self.rows.extend(row.or(indexed));
            });
        }
    }

    /// Takes note of a record, which may be a row of `table`.
    pub(super) fn meet_record(&mut self, table: Option<&str>, record: &Record) {
        if table == Some(self.table) {
            self.rows.extend(record.row);
        } else if let [Value::Null, _, _, Value::Text(kind), Value::Blob(key)] = &record.values[..]
            && kind == self.change.as_str()
        {
            self.journalled.extend(Key::try_from(&key[..]));
        }
    }

    /// How many of the rows the new database lacks.
    pub(super) fn count_lost(mut self, salvaged: &Store) -> Result<u64> {
        let count = |sql: &str| salvaged.db.value(sql, []).map(Option::unwrap_or_default);
        let kept: usize = count(&format!("SELECT count(*) FROM {}", self.table))?;
        let mut lost = self.rows.len().saturating_sub(kept);
        if !self.is_complete {
            for key in salvaged.db.rows(self.accounted, [], |row| Ok(row.get::<_, Key>(0).ok()))? {
                key.map(|key| self.journalled.remove(&key));
            }
            lost = lost.max(self.journalled.len());
        }
        Ok(lost.saturating_sub(count(self.unused)?) as u64)
    }
}
