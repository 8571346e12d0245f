//! Putting right what was filed: a wrong voice, texts that were marked private since, and drawers
//! that should not be there. Each leaves a stamp, by which it beats any copy that has not heard of it.

use loci_core::{DrawerId, DrawerNo, Register, Result, Voice, brief, id, mask};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::tombstones::{self, withdrawal_of};
use crate::{cards, drawers, journal, purges, removal, threads};

/// Whether it had texts that were marked private, here or in a palace that syncs. No trace of
/// them is kept, so filing must not let a source without such marks revise it.
pub fn has_erased_texts(store: &Store, id: DrawerId) -> Result<bool> {
    let sql = "SELECT 1 FROM stamps WHERE key = ? AND field = ?";
    Ok(store.db.value::<u8>(sql, params![id, Field::Erased])?.is_some())
}

/// Whether a drawer has lost words to a correction, or to a secret that was found across its ends.
pub(crate) fn has_lost_words(store: &Store, id: DrawerId) -> Result<bool> {
    let sql = "SELECT 1 FROM stamps WHERE key = ?1 AND field IN (?2, ?3)
               UNION ALL SELECT 1 FROM drawers JOIN seams ON drawer = no WHERE id = ?1";
    Ok(store.db.value::<u8>(sql, params![id, Field::Erased, Field::Withdrawn])?.is_some())
}

/// Whether a drawer is here, and has these words now.
pub(crate) fn still_says(store: &Store, id: DrawerId, quote: &str) -> Result<bool> {
    let Some(known) = drawers::lookup(store, id.0)? else { return Ok(false) };
    let flat = |text: &str| brief(&mask(text), usize::MAX);
    Ok(cards::indexable(store, known.no)?.is_some_and(|drawer| {
        [drawer.text(), drawer.view().text()].iter().any(|text| flat(text).contains(&flat(quote)))
    }))
}

/// A better reader has found that a drawer has another voice.
pub fn correct_voice(
    writer: &Writer,
    drawer: DrawerNo,
    voice: Voice,
    register: Register,
    tool: Option<&str>,
) -> Result<()> {
    let Some(was) = cards::meta(writer, drawer)? else { return Ok(()) };
    if set_voice(writer, drawer, voice, register, tool)? {
        writer.record_field(Change::Text, was.id.0, Field::Voice, false)?;
    }
    Ok(())
}

/// Returns whether that was a change.
pub(crate) fn set_voice(
    writer: &Writer,
    drawer: DrawerNo,
    voice: Voice,
    register: Register,
    tool: Option<&str>,
) -> Result<bool> {
    let Some(was) = cards::meta(writer, drawer)? else { return Ok(false) };
    let sql = "UPDATE drawers SET voice = ?2, register = ?3, tool = ?4 WHERE no = ?1 AND (voice, register, tool) IS NOT (?2, ?3, ?4)";
    let is_change = writer.db.run(sql, params![drawer, voice, register, tool])? > 0;
    if is_change {
        drawers::tally(writer, was.voice, was.register, -1)?;
        drawers::tally(writer, voice, register, 1)?;
    }
    Ok(is_change)
}

/// After a drawer was revised because part of it was marked private. Its present text becomes its
/// only one, in every palace that syncs.
pub fn erase_earlier_texts(writer: &Writer, drawer: DrawerNo) -> Result<()> {
    let Some(id) = cards::meta(writer, drawer)?.map(|drawer| drawer.id) else { return Ok(()) };
    let before = journal::head(writer)?;
    writer.db.run("DELETE FROM revisions WHERE drawer = ?", [drawer])?;
    writer.record_field(Change::Text, id.0, Field::Erased, false)?;
    erase_traces(writer, id, before)
}

/// Of the words that a drawer has lost after this entry of the journal: in quotes, on disk and in
/// shared batches.
pub(crate) fn erase_traces(writer: &Writer, id: DrawerId, after: u64) -> Result<()> {
    crate::derived::withdraw(
        writer,
        crate::drawers::lookup(writer, id.0)?.map(|it| it.no).as_slice(),
    )?;
    let sql = "SELECT rowid, quote FROM evidence WHERE drawer = ? AND quote NOT NULL";
    for (row, quote) in writer.db.rows(sql, [id], |row| <(i64, String)>::try_from(row))? {
        if !still_says(writer, id, &quote)? {
            writer.db.run("UPDATE evidence SET quote = NULL WHERE rowid = ?", [row])?;
        }
    }
    journal::mark_redone(writer, after)?;
    purges::owe(writer)
}

/// Removes drawers that were filed by mistake, or have been marked private. Unlike those that are
/// forgotten, they may be filed again, and the facts that cite them lose only their quotes.
pub fn withdraw(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    let (before, ids) = (journal::head(writer)?, drawers::ids(writer, drawers)?);
    // Another palace may have one of them under what is an alias here.
    let mut counts = Vec::new();
    for key in ids.iter().copied().chain(drawers::aliases_of(writer, drawers)?) {
        counts.push((key, tombstones::withdrawals(writer, key)?.saturating_add(1)));
    }
    take_out(writer, drawers, journal::origin(writer)?)?;
    for (key, count) in counts {
        count_withdrawals(writer, key, count)?;
    }
    ids.into_iter().try_for_each(|id| erase_traces(writer, id, before))
}

/// Another palace has withdrawn a drawer `count` times. Returns whether that took one from here.
pub(crate) fn take_withdrawal(
    writer: &Writer,
    id: DrawerId,
    count: u32,
    echo: i64,
) -> Result<bool> {
    if count <= tombstones::withdrawals(writer, id)? {
        return Ok(false);
    }
    let before = journal::head(writer)?;
    let here = drawers::lookup(writer, id.0)?.filter(|known| known.id == id);
    match here {
        Some(known) => take_out(writer, &[known.no], echo)?,
        None => bury_withdrawn(writer, id, None, echo)?,
    }
    count_withdrawals(writer, id, count)?;
    match here {
        Some(_) => erase_traces(writer, id, before).map(|()| true),
        None => journal::mark_redone(writer, before).map(|()| false),
    }
}

fn take_out(writer: &Writer, drawers: &[DrawerNo], origin: i64) -> Result<()> {
    let mut threads: Vec<_> =
        threads::holders(writer, drawers)?.into_iter().map(|held| held.0).collect();
    threads.dedup();
    removal::remove_drawers(writer, drawers, |no, id| {
        bury_withdrawn(writer, id, Some(no), origin)?;
        tombstones::assign_wing(writer, withdrawal_of(id), no)
    })?;
    threads
        .into_iter()
        .try_for_each(|thread| threads::touch(writer, threads::require(writer, thread)?.id))
}

fn bury_withdrawn(writer: &Writer, id: DrawerId, no: Option<DrawerNo>, origin: i64) -> Result<()> {
    lift_withdrawal(writer, id)?;
    let stamp = writer.record_as(origin, Change::Forgotten, withdrawal_of(id))?;
    let sql = "INSERT INTO tombstones VALUES (?, ?, ?, ?)";
    Ok(writer.db.run(sql, params![withdrawal_of(id), no, stamp.clock, origin]).map(drop)?)
}

/// Journalled, so that the batches which have this key are looked at.
fn count_withdrawals(writer: &Writer, id: DrawerId, count: u32) -> Result<()> {
    writer.record(Change::Card, id.0)?;
    let sql = "INSERT OR REPLACE INTO stamps VALUES (?, ?, false, ?, 0)";
    Ok(writer.db.run(sql, params![id, Field::Withdrawn, count]).map(drop)?)
}

/// Those that were filed again after this entry of the journal are withdrawn no more.
pub(crate) fn lift_withdrawals(writer: &Writer, after: u64) -> Result<()> {
    let sql =
        "SELECT d.id FROM journal_entries j CROSS JOIN stamps s ON s.key = j.key AND s.field = ?2
               CROSS JOIN drawers d ON d.id = j.key WHERE j.seq > ?1 AND j.kind = ?3";
    let ids =
        writer.db.rows(sql, params![after, Field::Withdrawn, Change::Text], |row| row.get(0))?;
    ids.into_iter().try_for_each(|id| lift_withdrawal(writer, id))
}

/// The tombstone moves to a key that means nothing, since an index may still need its row.
fn lift_withdrawal(writer: &Writer, id: DrawerId) -> Result<()> {
    let (key, spent) = (withdrawal_of(id), id::random());
    let sql = "UPDATE tombstones SET key = ?2 WHERE key = ?1 AND drawer NOT NULL";
    if writer.db.run(sql, [key, spent])? > 0 {
        writer.record(Change::Forgotten, spent)?;
    }
    Ok(writer.db.run("DELETE FROM tombstones WHERE key = ?", [key]).map(drop)?)
}
