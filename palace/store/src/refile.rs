//! Mending what an earlier reading of a source filed.

use loci_core::{DrawerId, DrawerNo, Key, Result, SourceNo, ThreadNo, id};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::drawers::{self, Known, NewDrawer};
use crate::journal;
use crate::sql::Queries;
use crate::threads::{self, ThreadRow};

/// Whether a person has changed a drawer, or a fact rests on it.
pub fn is_marked(store: &Store, drawer: DrawerNo) -> Result<bool> {
    let sql = "SELECT 1 FROM drawers d WHERE no = ? AND (room_chosen OR hall_chosen OR pinned
                   OR EXISTS (SELECT 1 FROM evidence WHERE drawer = d.id)
                   OR EXISTS (SELECT 1 FROM stamps WHERE key = d.id AND by_person
                              AND field IN ('text', 'memory', 'confidence', 'expires_at', 'invalidates_when')))";
    Ok(store.db.value::<u8>(sql, [drawer])?.is_some())
}

pub fn is_edited(store: &Store, drawer: DrawerId) -> Result<bool> {
    journal::is_chosen(store, drawer.0, Field::Text)
}

pub fn has_revisions(store: &Store, drawer: DrawerNo) -> Result<bool> {
    Ok(store.db.value::<u8>("SELECT 1 FROM revisions WHERE drawer = ?", [drawer])?.is_some())
}

/// Each drawer of a thread, in order.
pub fn known_in(store: &Store, thread: ThreadNo) -> Result<Vec<Known>> {
    let sql = "SELECT id FROM members JOIN drawers ON no = drawer WHERE members.thread = ? ORDER BY position";
    let ids: Vec<Key> = store.db.rows(sql, [thread], |row| row.get(0))?;
    ids.into_iter().filter_map(|id| drawers::lookup(store, id).transpose()).collect()
}

pub fn last_of(store: &Store, thread: ThreadNo) -> Result<Option<DrawerNo>> {
    let sql = "SELECT drawer FROM members WHERE thread = ? ORDER BY position DESC LIMIT 1";
    Ok(store.db.value(sql, [thread])?)
}

/// The tool's results that answer a call.
pub fn results_of(store: &Store, thread: ThreadNo, call: DrawerId) -> Result<Vec<DrawerId>> {
    let sql = "SELECT id FROM members m CROSS JOIN drawers d ON d.no = m.drawer
               WHERE m.thread = ? AND reply_to = ? AND voice = 'tool_result'";
    Ok(store.db.rows(sql, params![thread, call], |row| row.get(0))?)
}

/// The drawers of a thread, and of those that its source gave when it opened otherwise.
pub fn drawers_of_versions(
    store: &Store,
    source: SourceNo,
    thread: ThreadNo,
) -> Result<Vec<DrawerNo>> {
    let sql = "SELECT DISTINCT m.drawer FROM threads t JOIN members m ON m.thread = t.no
               WHERE t.no = ?2 OR t.source = ?1 AND t.host = (SELECT host FROM threads WHERE no = ?2)";
    Ok(store.db.rows(sql, params![source, thread], |row| row.get(0))?)
}

/// The files from which threads of this one's host came, each with one of those threads.
pub fn sources_like(store: &Store, thread: ThreadNo) -> Result<Vec<(SourceNo, ThreadNo, String)>> {
    let sql = "SELECT s.no, min(t.no), s.path FROM threads t JOIN sources s ON s.no = t.source
               WHERE t.host = (SELECT host FROM threads WHERE no = ?) GROUP BY s.no";
    Ok(store.db.rows(sql, params![thread], |row| row.try_into())?)
}

/// Whether the present reading of a source has met a message without an id.
pub fn has_met(store: &Store, source: SourceNo, first: DrawerId) -> Result<bool> {
    let sql = "SELECT 1 FROM repeats WHERE source = ? AND key = ?";
    Ok(store.db.value::<u8>(sql, params![source, first])?.is_some())
}

/// Of the conversations that other hosts had in a folder, the one that holds most of these texts.
pub fn likest_thread(
    store: &Store,
    folder: &str,
    host: &str,
    texts: &[&str],
) -> Result<Option<ThreadNo>> {
    let checksums: Vec<_> = texts.iter().map(|text| DrawerId(id::checksum(text))).collect();
    let sql = "SELECT t.no FROM threads t JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer
               WHERE t.folder = ? AND t.host <> ? AND t.parent IS NULL AND d.checksum IN (SELECT unhex(value) FROM json_each(?))
               GROUP BY t.no ORDER BY count(DISTINCT d.checksum) DESC, t.no LIMIT 1";
    Ok(store.db.value(sql, params![folder, host, serde_json::json!(checksums).to_string()])?)
}

/// Gives a drawer the author, paths and subject that its source gives now, unless forgetting has
/// cleared some. Returns whether that was a change.
pub fn correct_mentions(writer: &Writer, drawer: &Known, new: &NewDrawer) -> Result<bool> {
    if journal::is_chosen(writer, drawer.id.0, Field::Mentions)? {
        return Ok(false);
    }
    let no = drawer.no;
    let sql = "UPDATE drawers SET author = ?2 WHERE no = ?1 AND author IS NOT ?2";
    let mut changes = writer.db.run(sql, params![no, new.author])?;
    let sql = "UPDATE texts SET regarding = ?2 WHERE drawer = ?1 AND regarding IS NOT ?2";
    changes += writer.db.run(sql, params![no, new.regarding])?;
    for path in new.paths {
        changes += writer.db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", params![no, path])?;
    }
    if changes > 0 {
        writer.record_field(Change::Text, drawer.id.0, Field::Mentions, false)?;
    }
    Ok(changes > 0)
}

/// Takes a drawer out of one thread. If it was first seen there, the next that holds it takes it over.
pub fn leave(writer: &Writer, thread: &ThreadRow, drawer: &Known) -> Result<()> {
    let sql = "DELETE FROM members WHERE thread = ? AND drawer = ?";
    if writer.db.run(sql, params![thread.no, drawer.no])? == 0 {
        return Ok(());
    }
    threads::touch(writer, thread.id)?;
    match threads::holders(writer, &[drawer.no])?
        .first()
        .filter(|_| drawer.thread == Some(thread.no))
    {
        Some((next, _)) => hand_over(writer, drawer, *next),
        None => drawers::touch(writer, drawer.id),
    }
}

/// Makes a thread the one that a drawer was first seen in, and so the one that it moves with.
pub fn hand_over(writer: &Writer, drawer: &Known, thread: ThreadNo) -> Result<()> {
    writer.db.run(
        "UPDATE drawers SET thread = t.no, source = t.source, room = iif(drawers.room_chosen, drawers.room, coalesce(t.room, drawers.room))
         FROM threads t WHERE drawers.no = ? AND t.no = ?",
        params![drawer.no, thread],
    )?;
    writer.record_field(Change::Card, drawer.id.0, Field::Room, false)
}

/// For a text that was taken for a version of this drawer, and is another message.
pub fn drop_revision(writer: &Writer, drawer: DrawerNo, text: &str) -> Result<()> {
    let sql = "DELETE FROM revisions WHERE drawer = ? AND checksum = ?";
    Ok(writer.db.run(sql, params![drawer, id::checksum(text)]).map(drop)?)
}
