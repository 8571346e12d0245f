//! Which drawers are a teammate's words, and not the user's.

use loci_core::{DrawerNo, Key, RecordId, Result, Teller};
use rusqlite::params;

use crate::db::{Store, Writer};
use crate::sql::Queries;

/// None for the user's own.
pub fn teammate(store: &Store, key: Key) -> Result<Option<Teller>> {
    Ok(recorded(store, key)?.flatten())
}

/// The same, by its name alone.
pub fn teammate_of(store: &Store, drawer: DrawerNo) -> Result<Option<String>> {
    let sql =
        "SELECT teammate FROM drawers JOIN tellers ON key = id WHERE no = ? AND teammate NOT NULL";
    Ok(store.db.value(sql, [drawer])?)
}

pub fn has_teammates(store: &Store) -> Result<bool> {
    Ok(store.db.value::<u8>("SELECT 1 FROM tellers WHERE teammate NOT NULL", [])?.is_some())
}

/// Words are theirs who wrote them last.
pub fn claim(writer: &Writer, key: Key) -> Result<()> {
    set(writer, key, None)
}

fn recorded(store: &Store, key: Key) -> Result<Option<Option<Teller>>> {
    let sql = "SELECT teammate, mark FROM tellers WHERE key = ?";
    let row: Option<(Option<String>, Option<RecordId>)> =
        store.db.row(sql, [key], |row| row.try_into())?;
    Ok(row.map(|(name, mark)| name.map(|name| Teller { name, mark, is_sender: false })))
}

pub(crate) fn set(writer: &Writer, key: Key, teammate: Option<&Teller>) -> Result<()> {
    let row = params![key, teammate.map(|it| &it.name), teammate.and_then(|it| it.mark)];
    Ok(writer.db.run("INSERT OR REPLACE INTO tellers VALUES (?, ?, ?)", row).map(drop)?)
}

/// For something that is here already, and comes again. What is known to be the user's stays so, and a
/// name takes only the place of none. Returns whether that changed whose it is.
pub(crate) fn revise(
    writer: &Writer,
    key: Key,
    teammate: Option<&Teller>,
    was_made_here: impl FnOnce() -> Result<bool>,
) -> Result<bool> {
    let was = recorded(writer, key)?;
    let is_news = match (&was, teammate) {
        (Some(None), _) => false,
        (Some(Some(known)), Some(new)) => known.name == Teller::UNKNOWN && known != new,
        (Some(Some(_)), None) => true,
        // An earlier release took it, unless it was made here.
        (None, _) => !was_made_here()?,
    };
    if is_news {
        set(writer, key, teammate)?;
    }
    Ok(is_news && was.flatten().as_ref() != teammate)
}

/// It may read the whole journal, so it is asked once for each origin in a batch.
pub(crate) fn has_written_as(store: &Store, origin: i64) -> Result<bool> {
    let sql = "SELECT 1 FROM palace WHERE origin = ?1 UNION ALL SELECT 1 FROM journal_entries WHERE origin = ?1 LIMIT 1";
    Ok(store.db.value::<u8>(sql, [origin])?.is_some())
}

/// For a name that is forgotten everywhere.
pub(crate) fn withdraw_name(writer: &Writer, has_it: impl Fn(&str) -> bool) -> Result<()> {
    let names: Vec<String> = writer.db.rows(
        "SELECT DISTINCT teammate FROM tellers WHERE teammate NOT NULL",
        [],
        |row| row.get(0),
    )?;
    for name in names.iter().filter(|name| has_it(name)) {
        writer
            .db
            .run("UPDATE tellers SET teammate = ? WHERE teammate = ?", [Teller::UNKNOWN, name])?;
    }
    Ok(())
}
