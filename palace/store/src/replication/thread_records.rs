//! Threads as records. Which drawers a thread holds travels with the drawers.

use loci_core::{
    About, DrawerNo, Result, RoomNo, ThreadId, ThreadNo, ThreadPlace, ThreadRecord, ThreadTitle,
    TitleKind,
};
use rusqlite::params;

use super::Merger;
use super::room_records::spot;
use crate::db::{Change, Field, Store};
use crate::journal::{self, birth};
use crate::sql::Queries;
use crate::threads;

pub fn thread_record(store: &Store, id: ThreadId) -> Result<Option<ThreadRecord>> {
    let Some(thread) = threads::get(store, id)? else { return Ok(None) };
    let ((key, host), born) = store
        .db
        .prepare_cached("SELECT key, host, clock, origin FROM threads WHERE no = ?")?
        .query_row([thread.no], |row| Ok((row.try_into()?, birth(row)?)))?;
    let (versions, facts) = (journal::versions(store, id.0, born)?, thread.facts);
    let place = thread.room.map(|room| spot(store, room)).transpose()?.map(|spot| ThreadPlace {
        spot,
        wing_chosen: facts.wing_chosen,
        room_chosen: facts.room_chosen,
    });
    let about = facts.about();
    let title = facts.title.map(|(kind, text)| ThreadTitle { kind, text });
    Ok(Some(ThreadRecord {
        id,
        born,
        key,
        host,
        parent: thread.parent,
        title: versions.of(Field::Title, title),
        about: versions.of(Field::Branch, about),
        place: versions.of(Field::Room, place),
    }))
}

impl Merger<'_> {
    /// A thread's row. One that is not here yet gets a bare one, which any record of it beats.
    pub(crate) fn thread_no(&self, id: ThreadId, host: &str) -> Result<ThreadNo> {
        let db = &self.writer.db;
        if let Some(no) = db.value("SELECT no FROM threads WHERE id = ?", [id])? {
            return Ok(no);
        }
        let sql = "INSERT INTO threads (id, key, host, clock, origin) VALUES (?, ?, ?, 0, 0)";
        db.run(sql, params![id, id.to_string(), host])?;
        Ok(ThreadNo(db.last_insert_rowid().cast_unsigned()))
    }

    /// All but its place.
    pub(crate) fn take_thread(&self, theirs: &ThreadRecord) -> Result<()> {
        let (writer, no) = (self.writer, self.thread_no(theirs.id, &theirs.host)?);
        let Some(mine) = thread_record(writer, theirs.id)? else { return Ok(()) };
        let mut merged = mine.clone();
        if mine.born.clock == 0 {
            let ThreadRecord { born, key, host, parent, .. } = theirs.clone();
            merged = ThreadRecord { born, key, host, parent, ..merged };
        }
        merged.title.merge(theirs.title.clone());
        merged.about.merge(theirs.about.clone());
        if merged == mine {
            return Ok(());
        }
        let ThreadRecord { id, born, key, host, parent, title, about, place } = merged;
        let (kind, text) = title.value.map(|title| (title.kind, title.text)).unzip();
        let About { agent, branch, topic_branch, topic } = about.value;
        writer.db.run(
            "UPDATE threads SET key = ?, host = ?, parent = ?, title_kind = ?, title = ?, agent = ?, branch = ?,
                                topic_branch = ?, topic = ?, clock = ?, origin = ? WHERE no = ?",
            params![key, host, parent, kind, text, agent, branch, topic_branch, topic, born.clock, born.origin, no],
        )?;
        let versions = [
            (Field::Title, title.version),
            (Field::Branch, about.version),
            (Field::Room, place.version),
        ];
        journal::set_versions(writer, id.0, born, &versions)?;
        self.echo(Change::Thread, id.0)
    }

    /// After the batch's drawers, since those decide whether one that forgetting has emptied is back.
    pub(crate) fn place_thread(&self, theirs: ThreadRecord) -> Result<()> {
        let writer = self.writer;
        let (Some(row), Some(mine), Some(place)) = (
            threads::get(writer, theirs.id)?,
            thread_record(writer, theirs.id)?,
            &theirs.place.value,
        ) else {
            return Ok(());
        };
        let moves = match row.room {
            Some(room) => theirs.place.beats(&mine.place) && self.may_leave(room)?,
            None => {
                let is_final = row.facts.title.is_some_and(|(kind, _)| kind == TitleKind::Final);
                !is_final || self.joined.contains_key(&row.no)
            }
        };
        if !moves {
            return Ok(());
        }
        writer.db.run(
            "UPDATE threads SET room = ?, wing_chosen = ?, room_chosen = ? WHERE no = ?",
            params![self.room_at(&place.spot)?, place.wing_chosen, place.room_chosen, row.no],
        )?;
        journal::set_versions(
            writer,
            mine.id.0,
            mine.born,
            &[(Field::Room, theirs.place.version)],
        )?;
        // While it lay in no wing, what forgetting made of its names could go nowhere.
        if row.room.is_none()
            && (mine.title.beats(&theirs.title) || mine.about.beats(&theirs.about))
        {
            writer.record(Change::Thread, mine.id.0)?;
        }
        self.echo(Change::Thread, mine.id.0)
    }

    /// At its position if that is free, and else last until [`Merger::order_threads`].
    pub(super) fn join(&mut self, thread: ThreadNo, position: u32, drawer: DrawerNo) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO members (thread, position, drawer) VALUES (?, ?, ?)";
        let crowded = self.joined.entry(thread).or_default();
        if self.writer.db.run(sql, params![thread, position, drawer])? == 0 {
            *crowded = Some(crowded.map_or(position, |first| first.min(position)));
            threads::join(
                self.writer,
                thread,
                threads::next_position(self.writer, thread)?,
                drawer,
            )?;
        }
        Ok(())
    }

    /// Where a conversation went on on two machines, its two endings are woven together by time.
    pub(crate) fn order_threads(&self) -> Result<()> {
        let db = &self.writer.db;
        for (&thread, &crowded) in &self.joined {
            if let Some(from) = crowded {
                // By way of negative positions, since two may never be the same.
                db.run(
                    "UPDATE members SET position = -?2 - ranked.nth
                     FROM (SELECT drawer, row_number() OVER (ORDER BY d.said_at, d.clock, d.id) AS nth
                           FROM members m JOIN drawers d ON d.no = m.drawer WHERE m.thread = ?1 AND position >= ?2) ranked
                     WHERE thread = ?1 AND members.drawer = ranked.drawer",
                    params![thread, from],
                )?;
                let sql =
                    "UPDATE members SET position = -1 - position WHERE thread = ? AND position < 0";
                db.run(sql, [thread])?;
            }
            let sql = "SELECT said_at, room FROM members m JOIN drawers d ON d.no = m.drawer
                       WHERE m.thread = ? ORDER BY position DESC LIMIT 1";
            let last: Option<(i64, RoomNo)> = db.row(sql, [thread], |row| row.try_into())?;
            let (said_at, room) = last.unzip();
            let sql = "UPDATE threads SET active_at = ?, room = coalesce(room, ?) WHERE no = ?";
            db.run(sql, params![said_at, room, thread])?;
        }
        Ok(())
    }
}
