//! Turning a [`Filter`]'s names into row numbers, and listing the drawers that it keeps.

mod cache;
mod saved;

use std::path::Path;

use loci_core::{
    DrawerNo, Error, Filter, Hint, Result, RoomNo, ThreadNo, confidence, enclosed, is_absolute,
    label, message, no_such,
};
use rusqlite::params;

pub use self::cache::{among, drawer_set, lasting_drawer_set};
use crate::db::Store;
use crate::selection::Selection;
use crate::sql::{Queries, json_list, sql_limit};
use crate::tunnels::Network;
use crate::{rooms, threads, wings};

pub fn resolve(store: &Store, filter: &Filter) -> Result<Selection> {
    let mut selection = Selection::default();
    select_rooms(store, filter, &mut selection)?;
    selection.any_of("d.hall IN (?)", filter.halls.iter().map(ToString::to_string));
    selection.any_of("d.voice IN (?)", filter.voices.iter().map(ToString::to_string));
    selection.any_of("d.memory IN (?)", filter.memories.iter().map(ToString::to_string));
    let condition = "d.source IN (SELECT no FROM sources WHERE path IN (?))";
    selection.any_of(condition, filter.sources.iter().cloned());
    selection.any_of("d.is_error AND ?", filter.failed.then_some(true));
    selection.any_of("d.pinned AND ?", filter.pinned.then_some(true));
    selection.any_of("d.todo IN (?)", filter.todos.iter().map(ToString::to_string));
    selection.any_of("d.expires_at <= ?", filter.expired.then(|| store.now().millis()));
    selection.any_of("d.expires_at < ?", filter.expires_before.map(|time| time.millis()));
    selection.any_of("d.invalidates_when IS NOT NULL AND ?", filter.conditional.then_some(true));
    selection.any_of(
        "coalesce(d.confidence, 1) >= ?",
        filter.min_confidence.map(confidence).transpose()?,
    );
    selection.any_of("d.confidence <= ?", filter.max_confidence.map(confidence).transpose()?);
    selection.any_of("d.said_at >= ?", filter.since.map(|time| time.millis()));
    selection.any_of("d.said_at < ?", filter.before.map(|time| time.millis()));
    if filter.since.zip(filter.before).is_some_and(|(since, before)| since >= before) {
        selection.warnings.push(message!(
            "no time is both at or after ",
            Hint::Since,
            " and earlier than ",
            Hint::Before,
            ""
        ));
    }

    let is_match = |stored: &str, wanted: &str| label(stored) == label(wanted);
    spellings(
        store,
        &mut selection,
        "author",
        "SELECT author FROM drawers WHERE author NOT NULL UNION SELECT teammate FROM tellers WHERE teammate NOT NULL",
        &filter.authors,
        is_match,
        "d.no IN (WITH names AS (?) SELECT no FROM drawers WHERE author IN names
                  UNION ALL SELECT no FROM tellers JOIN drawers ON id = key WHERE teammate IN names)",
    )?;
    for (column, wanted) in [("host", &filter.hosts), ("tool", &filter.tools)] {
        let sql = format!("SELECT DISTINCT {column} FROM drawers WHERE {column} IS NOT NULL");
        spellings(
            store,
            &mut selection,
            column,
            &sql,
            wanted,
            is_match,
            &format!("d.{column} IN (?)"),
        )?;
    }
    // A fork's file holds drawers that were first read from another.
    let condition = "d.no IN (WITH read AS (SELECT no FROM sources WHERE path IN (?))
        SELECT no FROM drawers WHERE source IN read UNION SELECT drawer FROM threads t JOIN members ON thread = t.no WHERE t.source IN read)";
    let is_within =
        |stored: &str, wanted: &str| !wanted.is_empty() && Path::new(stored).starts_with(wanted);
    spellings(
        store,
        &mut selection,
        "source",
        "SELECT path FROM sources",
        &filter.read_from,
        is_within,
        condition,
    )?;
    let condition = "d.no IN (SELECT drawer FROM paths WHERE path IN (?))";
    spellings(
        store,
        &mut selection,
        "file",
        "SELECT DISTINCT path FROM paths",
        &filter.files,
        is_same_file,
        condition,
    )?;

    if let Some(name) = &filter.thread {
        selection.thread = threads::find(store, name)?;
        match selection.thread {
            Some(no) => selection.any_of(
                "d.no IN (SELECT drawer FROM members WHERE thread = ?)",
                [no.0.cast_signed()],
            ),
            None => selection.nothing(message!(
                "no thread has the id {name:?}; ",
                Hint::ListThreads,
                " lists them"
            )),
        }
    }
    Ok(selection)
}

fn select_rooms(store: &Store, filter: &Filter, selection: &mut Selection) -> Result<()> {
    if filter.wings.is_empty() && filter.rooms.is_empty() {
        let fault =
            "tunnels widen a wing or a room, and none is given; name one, or leave tunnels out";
        return if filter.tunnels { Err(Error::invalid(fault)) } else { Ok(()) };
    }
    let mut wings = Vec::new();
    for name in &filter.wings {
        match wings::named(store, name)? {
            Some(wing) => wings.push(wing.0),
            None => selection.warnings.push(wings::missing(store, name)?),
        }
    }
    let labels: Vec<String> = filter.rooms.iter().map(|name| label(name)).collect();
    for (name, label) in filter.rooms.iter().zip(&labels) {
        if store.db.value::<u8>("SELECT 1 FROM rooms WHERE label = ?", [label])?.is_none() {
            selection.warnings.push(rooms::missing(store, None, name)?);
        }
    }
    let mut rooms: Vec<RoomNo> = store.db.rows(
        "SELECT coalesce(r.merged_into, r.no) FROM rooms r JOIN wings w ON w.no = r.wing
         WHERE (?1 OR w.home IN (SELECT value FROM json_each(?2)))
           AND iif(?3, r.merged_into IS NULL, r.label IN (SELECT value FROM json_each(?4)))",
        params![filter.wings.is_empty(), json_list(wings), labels.is_empty(), json_list(labels)],
        |row| row.get(0),
    )?;
    if filter.tunnels {
        rooms = Network::read(store)?.widen(&rooms);
    }
    selection.any_of(
        "d.room IN (SELECT value FROM json_each(?))",
        [json_list(rooms.iter().map(|room| room.0))],
    );
    Ok(())
}

/// Keeps the stored spellings that match. SQLite folds case in ASCII only, so Rust compares.
fn spellings(
    store: &Store,
    selection: &mut Selection,
    noun: &str,
    all: &str,
    wanted: &[String],
    is_match: impl Fn(&str, &str) -> bool,
    condition: &str,
) -> Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let stored: Vec<String> = store.db.rows(all, [], |row| row.get(0))?;
    let matching: Vec<&String> =
        stored.iter().filter(|name| wanted.iter().any(|wanted| is_match(name, wanted))).collect();
    let unknown =
        wanted.iter().filter(|wanted| !matching.iter().any(|name| is_match(name, wanted)));
    selection.warnings.extend(unknown.map(|wanted| no_such(noun, wanted, &stored)));
    if matching.is_empty() {
        selection.conditions.push("false".to_owned());
    } else {
        let list = json_list(matching.into_iter().cloned());
        selection.any_of(&condition.replace('?', "SELECT value FROM json_each(?)"), [list]);
    }
    Ok(())
}

/// The drawers whose time is up.
pub fn expired(store: &Store) -> Result<Vec<DrawerNo>> {
    Ok(store
        .db
        .rows("SELECT no FROM drawers WHERE expires_at <= ?", [store.now()], |row| row.get(0))?)
}

pub fn any(store: &Store, selection: &Selection) -> Result<bool> {
    let sql = format!("SELECT 1 FROM drawers d WHERE {} LIMIT 1", selection.sql());
    Ok(store.db.value::<u8>(&sql, selection.params())?.is_some())
}

pub fn count(store: &Store, selection: &Selection) -> Result<u64> {
    let sql = format!("SELECT count(*) FROM drawers d WHERE {}", selection.sql());
    Ok(store.db.value(&sql, selection.params())?.unwrap_or(0))
}

/// The newest selected drawer of each thread, and all that have none, newest first.
pub fn listed_by_thread(store: &Store, selection: &Selection) -> Result<Vec<DrawerNo>> {
    let sql = format!(
        "SELECT no FROM (SELECT no, said_at, row_number() OVER (PARTITION BY coalesce(thread, -no) ORDER BY said_at DESC, no DESC) AS place
                         FROM drawers d WHERE {})
         WHERE place = 1 ORDER BY said_at DESC, no DESC",
        selection.sql()
    );
    Ok(store.db.rows(&sql, selection.params(), |row| row.get(0))?)
}

/// The first selected drawers: a thread's in its own order, any others newest first.
pub fn listed(store: &Store, selection: &Selection, limit: Option<usize>) -> Result<Vec<DrawerNo>> {
    let order = match selection.thread {
        Some(ThreadNo(thread)) => {
            format!("(SELECT position FROM members WHERE thread = {thread} AND drawer = d.no)")
        }
        None => "d.said_at DESC, d.no DESC".to_owned(),
    };
    let sql = format!(
        "SELECT no FROM drawers d WHERE {} ORDER BY {order} LIMIT {}",
        selection.sql(),
        sql_limit(limit)
    );
    Ok(store.db.rows(&sql, selection.params(), |row| row.get(0))?)
}

/// Whether `wanted` is a run of whole components of `stored`, or an absolute path that ends in it.
fn is_same_file(stored: &str, wanted: &str) -> bool {
    let is_absolute = is_absolute(wanted);
    let (stored, wanted) = (enclosed(stored), enclosed(wanted));
    stored.contains(&wanted) || (is_absolute && wanted.ends_with(&stored))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_matches_by_whole_components() {
        for wanted in [
            "main.rs",
            "SRC/Main.rs",
            "./src/main.rs",
            r"src\main.rs",
            "src/",
            "/work/app/src/main.rs",
        ] {
            assert!(is_same_file("src/main.rs", wanted), "{wanted}");
        }
        for wanted in ["ain.rs", "main", "tests/src/main.rs", "%"] {
            assert!(!is_same_file("src/main.rs", wanted), "{wanted}");
        }
    }
}
