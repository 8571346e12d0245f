//! Removing drawers for good, with all that quotes them.

use loci_core::{DrawerId, DrawerNo, Register, Result, Voice};
use rusqlite::params;

use crate::db::{Change, Field, Writer};
use crate::sql::{Queries, THESE, drawer_list};
use crate::tombstones::{self, Loss};
use crate::{derived, drawers, purges};

/// Leaves tombstones under their ids and aliases, so that no import brings them back.
pub fn forget(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    remove_drawers(writer, drawers, |no, id| {
        let stamp = writer.record(Change::Forgotten, id.0)?;
        writer.db.run(
            "INSERT INTO tombstones
             SELECT key, ?1, ?3, ?4 FROM (SELECT ?2 AS key UNION SELECT key FROM aliases WHERE drawer = ?1) WHERE true
             ON CONFLICT DO UPDATE SET drawer = ?1",
            params![no, id, stamp.clock, stamp.origin],
        )?;
        // A batch may have it under what is only an alias here.
        if tombstones::is_confined(writer, Loss::Whole(id.0))? {
            for alias in drawers::aliases_of(writer, &[no])? {
                tombstones::mark_confined(writer, Loss::Whole(alias.0))?;
            }
        }
        tombstones::assign_wing(writer, id.0, no)
    })
}

/// `bury` is given each drawer while it is still there, and must leave a tombstone with its row.
pub(crate) fn remove_drawers(
    writer: &Writer,
    drawers: &[DrawerNo],
    bury: impl Fn(DrawerNo, DrawerId) -> Result<()>,
) -> Result<()> {
    let these = drawer_list(drawers);
    derived::withdraw(writer, drawers)?;
    // A failure or a refusal quotes the call that it answers, and any result has its paths.
    let answers: Vec<DrawerNo> = writer.db.rows(
        &format!(
            "SELECT d.no FROM members m CROSS JOIN drawers d ON d.no = m.drawer
             WHERE m.thread IN (SELECT thread FROM members WHERE drawer IN {THESE}) AND d.no NOT IN {THESE}
               AND d.reply_to IN (SELECT id FROM drawers WHERE no IN {THESE})"
        ),
        [&these],
        |row| row.get(0),
    )?;
    scrub(writer, &answers, None)?;

    for (no, id) in writer.db.rows(
        &format!("SELECT no, id FROM drawers WHERE no IN {THESE}"),
        [&these],
        |row| <(DrawerNo, DrawerId)>::try_from(row),
    )? {
        bury(no, id)?;
        writer.db.run("DELETE FROM stamps WHERE key = ?", [id])?;
    }
    let sql =
        format!("SELECT voice, register, count(*) FROM drawers WHERE no IN {THESE} GROUP BY 1, 2");
    for (voice, register, count) in
        writer.db.rows(&sql, [&these], |row| <(Voice, Register, i64)>::try_from(row))?
    {
        drawers::tally(writer, voice, register, -count)?;
    }
    for table in ["texts", "revisions", "paths", "members", "aliases", "folds", "seams"] {
        writer.db.run(&format!("DELETE FROM {table} WHERE drawer IN {THESE}"), [&these])?;
    }
    writer.db.run(
        &format!("DELETE FROM tellers WHERE key IN (SELECT id FROM drawers WHERE no IN {THESE})"),
        [&these],
    )?;
    writer.db.run(&format!("DELETE FROM drawers WHERE no IN {THESE}"), [&these])?;
    purges::owe(writer)
}

/// Clears the fields of these cards that hold a text; with none, those that were taken from a call.
pub fn scrub(writer: &Writer, drawers: &[DrawerNo], text: Option<&str>) -> Result<()> {
    for change in [
        "UPDATE texts SET regarding = NULL WHERE coalesce(instr(regarding, ?2), true) AND drawer",
        "DELETE FROM paths WHERE coalesce(instr(path, ?2), true) AND drawer",
        "UPDATE drawers SET author = NULL WHERE instr(author, ?2) AND voice <> 'diary' AND no",
    ] {
        writer.db.run(&format!("{change} IN {THESE}"), params![drawer_list(drawers), text])?;
    }
    let sql = format!(
        "UPDATE drawers SET invalidates_when = NULL WHERE instr(invalidates_when, ?2) AND no IN {THESE} RETURNING id"
    );
    for drawer in writer.db.rows(&sql, params![drawer_list(drawers), text], |row| row.get(0))? {
        writer.record_field(Change::Card, drawer, Field::InvalidatesWhen, true)?;
    }
    drawers::ids(writer, drawers)?
        .into_iter()
        .try_for_each(|drawer| writer.record_field(Change::Text, drawer.0, Field::Mentions, true))
}
