//! How far each file has been read, and which must be read again.

use loci_core::{Bookmark, DrawerId, Result, SourceNo, ThreadNo, id};
use rusqlite::params;

use crate::db::{Store, Writer};
use crate::fingerprints;
use crate::sql::Queries;

/// The row of a file, also if its name was forgotten.
fn source_no(store: &Store, path: &str) -> Result<Option<(SourceNo, bool)>> {
    let sql = "SELECT no, path <> ?1 FROM sources WHERE path IN (?1, ?2)";
    Ok(store
        .db
        .row(sql, params![path, fingerprints::pseudonym(store, path)?], |row| row.try_into())?)
}

pub fn bookmark(store: &Store, path: &str) -> Result<Option<Bookmark>> {
    let Some((no, _)) = source_no(store, path)? else { return Ok(None) };
    let sql = "SELECT offset, fingerprint, state, entries FROM sources WHERE no = ?";
    Ok(store.db.row(sql, [no], read_bookmark)?)
}

pub fn bookmarks(store: &Store) -> Result<Vec<(String, Bookmark)>> {
    bookmarks_where(store, "true")
}

/// All of them until this version of the readers has been over them; then those that are due.
pub fn rereads(store: &Store, readers: u32) -> Result<Vec<(String, Bookmark)>> {
    let done: Option<u32> = store.db.value("SELECT version FROM readers", [])?;
    if done < Some(readers) {
        return bookmarks(store);
    }
    bookmarks_where(store, "no IN (SELECT source FROM rereads WHERE awaits IS NULL)")
}

fn bookmarks_where(store: &Store, condition: &str) -> Result<Vec<(String, Bookmark)>> {
    let sql = format!(
        "SELECT offset, fingerprint, state, entries, path FROM sources WHERE {condition} ORDER BY no"
    );
    Ok(store.db.rows(&sql, [], |row| Ok((row.get(4)?, read_bookmark(row)?)))?)
}

/// Too short to confirm a guess by.
fn short_hash(prompt: &str) -> u16 {
    let [high, low, ..] = id::checksum(prompt.trim());
    u16::from_be_bytes([high, low])
}

fn read_bookmark(row: &rusqlite::Row) -> rusqlite::Result<Bookmark> {
    Ok(Bookmark {
        offset: row.get(0)?,
        fingerprint: row.get(1)?,
        state: row.get(2)?,
        entries: row.get(3)?,
    })
}

pub fn save_bookmark(writer: &Writer, path: &str, bookmark: &Bookmark) -> Result<SourceNo> {
    let Bookmark { offset, fingerprint, state, entries } = bookmark;
    let Some((no, is_forgotten)) = source_no(writer, path)? else {
        let sql = "INSERT INTO sources (path, offset, fingerprint, state, entries) VALUES (?, ?, ?, ?, ?)";
        writer.db.run(sql, params![path, offset, fingerprint, state, entries])?;
        return Ok(SourceNo(writer.db.last_insert_rowid().cast_unsigned()));
    };
    // A state may name a folder. Without it, the file is read from its start each time.
    let must_go = is_forgotten
        && fingerprints::forgotten_names(writer)?.is_some_and(|names| names.cover(state));
    let sql = "UPDATE sources SET offset = ?, fingerprint = ?, state = ?, entries = ? WHERE no = ?";
    writer
        .db
        .run(sql, params![offset, fingerprint, if must_go { "" } else { state }, entries, no])?;
    Ok(no)
}

/// A file that is only named as a source, and has not been read.
pub fn find_or_add(writer: &Writer, path: &str) -> Result<SourceNo> {
    match source_no(writer, path)? {
        Some((no, _)) => Ok(no),
        None => save_bookmark(writer, path, &Bookmark::default()),
    }
}

/// Has a source read again: soon, or once a conversation opens with a prompt.
pub fn reread(writer: &Writer, source: SourceNo, awaits: Option<&str>) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO rereads VALUES (?, ?)";
    writer.db.run(sql, params![source, awaits.map(short_hash)])?;
    if awaits.is_none() { rewind_due(writer) } else { Ok(()) }
}

pub fn announce_opening(writer: &Writer, prompt: &str) -> Result<()> {
    let sql = "UPDATE rereads SET awaits = NULL WHERE awaits = ?";
    if writer.db.run(sql, [short_hash(prompt)])? > 0 { rewind_due(writer) } else { Ok(()) }
}

/// With no fingerprint, a bookmark is not gone on from.
fn rewind_due(writer: &Writer) -> Result<()> {
    let sql = "UPDATE sources SET fingerprint = '' WHERE no IN (SELECT source FROM rereads WHERE awaits IS NULL)";
    Ok(writer.db.run(sql, []).map(drop)?)
}

pub fn finish_rereads(writer: &Writer, readers: u32) -> Result<()> {
    writer.db.run("UPDATE readers SET version = max(version, ?)", [readers])?;
    Ok(writer.db.run("DELETE FROM rereads WHERE awaits IS NULL", []).map(drop)?)
}

/// Makes a file the one that a document follows. The one before, in another checkout, is then
/// read again though it has not changed.
pub fn take_over(writer: &Writer, document: ThreadNo, source: SourceNo) -> Result<()> {
    let sql = "UPDATE sources SET fingerprint = '' WHERE no <> ?2 AND no = (SELECT source FROM threads WHERE no = ?1)";
    writer.db.run(sql, params![document, source])?;
    writer.db.run("UPDATE threads SET source = ?2 WHERE no = ?1", params![document, source])?;
    Ok(())
}

/// For a source that is being read from its start again.
pub fn clear_repeats(writer: &Writer, source: SourceNo) -> Result<()> {
    writer.db.run("DELETE FROM repeats WHERE source = ?", [source])?;
    Ok(())
}

/// Counts one more of the message whose first occurrence is `first`, and returns how many
/// came before it.
pub fn count_repeat(writer: &Writer, source: SourceNo, first: DrawerId) -> Result<u64> {
    let sql = "INSERT INTO repeats VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count - 1";
    Ok(writer.db.value(sql, params![source, first])?.unwrap_or(0))
}
