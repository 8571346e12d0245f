//! The knowledge graph's place in `palace.db`.

use loci_core::{DrawerId, Key, Outdated, Result};
use loci_graph::{Erasure, EvidenceId};

use crate::db::{Change, Store, Writer};
use crate::sql::Queries;
use crate::tombstones::{self, key_of_triple};

/// The last to have ended of the facts that a drawer is evidence for.
pub(crate) fn outdated(store: &Store, drawer: DrawerId) -> Result<Option<Outdated>> {
    let graph = store.graph(None);
    let Some(fact) = graph.outdating(EvidenceId(drawer.0), store.now())? else {
        return Ok(None);
    };
    let superseded_by = graph.successor(&fact)?;
    Ok(fact.valid_to.map(|ended_at| Outdated { ended_fact: fact.triple, ended_at, superseded_by }))
}

/// The statements whose quotes from a drawer pass a test.
pub fn quoting(store: &Store, drawer: DrawerId, test: impl Fn(&str) -> bool) -> Result<Vec<Key>> {
    let sql = "SELECT a.id, e.quote FROM evidence e JOIN assertions a ON a.no = e.assertion
               WHERE e.drawer = ? AND e.quote NOT NULL";
    let quotes: Vec<(Key, String)> = store.db.rows(sql, [drawer], |row| row.try_into())?;
    Ok(quotes.into_iter().filter(|(_, quote)| test(quote)).map(|(id, _)| id).collect())
}

/// Those that go for another machine's forgetting get no tombstones: they may have evidence there
/// that was never shared.
pub fn erase(writer: &Writer, erasure: &Erasure, is_echo: bool) -> Result<()> {
    let erased = writer.state(|recorder| recorder.erase(erasure))?;
    if is_echo {
        return Ok(());
    }
    erased
        .others
        .into_iter()
        .try_for_each(|statement| tombstones::bury(writer, Change::Fact, statement))?;
    for assertion in erased.assertions {
        tombstones::bury(writer, Change::Fact, assertion.id)?;
        tombstones::bury(writer, Change::Fact, key_of_triple(&assertion.triple))?;
    }
    Ok(())
}

/// Every entity's name, and every predicate.
pub fn all_names(store: &Store) -> Result<Vec<String>> {
    let sql = "SELECT name FROM entities UNION SELECT predicate FROM assertions UNION SELECT predicate FROM cardinalities";
    Ok(store.db.rows(sql, [], |row| row.get(0))?)
}
