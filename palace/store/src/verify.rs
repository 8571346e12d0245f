//! Finding out whether the database still says what was written to it.

use std::collections::HashSet;

use loci_core::{DrawerId, DrawerNo, Error, Result, brief, id};
use rusqlite::params;

use crate::db::{Change, Store, Writer};
use crate::drawers::Known;
use crate::sql::Queries;
use crate::{cards, codec};

/// How many drawers there are, and those of them whose text, now or earlier, has changed on disk.
/// Fails with [`Error::Damaged`] on any worse fault.
pub fn check(store: &Store) -> Result<(u64, Vec<DrawerId>)> {
    let _moment = store.snapshot()?;
    read_everything(store).map_err(|error| match error {
        Error::Database(cause) => Error::Damaged(cause),
        error => error,
    })
}

fn read_everything(store: &Store) -> Result<(u64, Vec<DrawerId>)> {
    let verdict: Option<String> = store.db.value("PRAGMA integrity_check(1)", [])?;
    if let Some(fault) = verdict.filter(|verdict| verdict != "ok") {
        return Err(Error::Damaged(brief(&fault, 120)));
    }
    if let Some(table) = store.db.value::<String>("PRAGMA foreign_key_check", [])? {
        return Err(Error::Damaged(format!("a row of {table} refers to one that is gone")));
    }
    let (all, mut damaged) = (cards::all(store)?, Vec::new());
    for no in &all {
        let drawer = cards::stored(store, *no)?
            .ok_or_else(|| Error::Damaged("a drawer has no text".to_owned()))?;
        cards::meta(store, *no)?;
        let sql = "SELECT checksum FROM revisions WHERE drawer = ? ORDER BY no";
        let earlier: Vec<id::Key> = store.db.rows(sql, [no], |row| row.get(0))?;
        let is_whole = !drawer.is_damaged
            && drawer.revisions.iter().map(|revision| id::checksum(&revision.text)).eq(earlier);
        damaged.extend((!is_whole).then_some(drawer.card.id));
    }
    Ok((all.len() as u64, damaged))
}

pub fn checksums(store: &Store) -> Result<HashSet<id::Key>> {
    Ok(store.db.rows("SELECT checksum FROM drawers", [], |row| row.get(0))?.into_iter().collect())
}

pub fn recount(writer: &Writer) -> Result<()> {
    Ok(writer.db.execute_batch("DELETE FROM tallies; INSERT INTO tallies SELECT voice, register, count(*) FROM drawers GROUP BY 1, 2")?)
}

/// Gives back their threads to the drawers that lost them in a salvage, and have been filed again.
pub fn rejoin(writer: &Writer) -> Result<()> {
    let sql = "UPDATE drawers SET thread = (SELECT min(thread) FROM members WHERE drawer = no)
               WHERE thread IS NULL AND no IN (SELECT drawer FROM members)";
    Ok(writer.db.run(sql, []).map(drop)?)
}

/// Accepts a drawer's earlier texts as they now stand on disk.
pub fn reseal(writer: &Writer, drawer: DrawerNo) -> Result<()> {
    let sql = "SELECT no, codec, body FROM revisions WHERE drawer = ?";
    let earlier: Vec<(i64, String)> =
        writer.db.rows(sql, [drawer], |row| Ok((row.get(0)?, codec::text(row)?)))?;
    for (no, text) in earlier {
        writer.db.run(
            "UPDATE revisions SET checksum = ? WHERE no = ?",
            params![id::checksum(&text), no],
        )?;
    }
    Ok(())
}

/// Puts a drawer's text back if it has changed on disk and this is the text. Returns whether it did.
pub fn restore_text(writer: &Writer, drawer: &Known, text: &str) -> Result<bool> {
    let is_due = drawer.has_text(text)
        && cards::stored(writer, drawer.no)?.is_some_and(|drawer| drawer.is_damaged);
    if is_due {
        let (codec, body) = codec::encode(text);
        writer.db.run(
            "UPDATE texts SET codec = ?, body = ? WHERE drawer = ?",
            params![codec, body.as_ref(), drawer.no],
        )?;
        writer.record(Change::Text, drawer.id.0)?;
    }
    Ok(is_due)
}
