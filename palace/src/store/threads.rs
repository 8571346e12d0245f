//! Threads, and which drawers each holds.

use rusqlite::{Row, params};

use super::journal::{Change, Field};
use super::names::key_of_title;
use super::{Queries, Store, Writer, codec};
use crate::error::Result;
use crate::id::{DrawerId, DrawerNo, RoomNo, SourceNo, ThreadId, ThreadNo};
use crate::sync::About;
use crate::vocabulary::{Voice, words};

words! {
    /// Who gave a thread its title, from least to most say.
    pub(crate) enum TitleKind {
        Host = "host",
        User = "user",
        /// What forgetting has left of it, which may be nothing. Its transcript cannot bring more back.
        Final = "final",
    }
}

/// What a source has told about a thread so far.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ThreadFacts {
    pub(crate) agent: Option<String>,
    pub(crate) title: Option<(TitleKind, String)>,
    pub(crate) folder: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) topic_branch: Option<String>,
    pub(crate) topic: Option<String>,
    pub(crate) wing_chosen: bool,
    pub(crate) room_chosen: bool,
}

impl ThreadFacts {
    pub(super) fn about(&self) -> About {
        let Self { agent, branch, topic_branch, topic, .. } = self.clone();
        About { agent, branch, topic_branch, topic }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ThreadRow {
    pub(crate) no: ThreadNo,
    pub(crate) id: ThreadId,
    pub(crate) parent: Option<ThreadId>,
    pub(crate) room: Option<RoomNo>,
    pub(crate) source: Option<SourceNo>,
    pub(crate) facts: ThreadFacts,
}

fn thread_row(row: &Row) -> rusqlite::Result<ThreadRow> {
    let facts = ThreadFacts {
        agent: row.get("agent")?,
        title: row.get::<_, Option<TitleKind>>("title_kind")?.zip(row.get("title")?),
        folder: row.get("folder")?,
        branch: row.get("branch")?,
        topic_branch: row.get("topic_branch")?,
        topic: row.get("topic")?,
        wing_chosen: row.get("wing_chosen")?,
        room_chosen: row.get("room_chosen")?,
    };
    Ok(ThreadRow {
        no: row.get("no")?,
        id: row.get("id")?,
        parent: row.get("parent")?,
        room: row.get("room")?,
        source: row.get("source")?,
        facts,
    })
}

impl Store {
    pub(crate) fn thread(&self, id: ThreadId) -> Result<Option<ThreadRow>> {
        Ok(self.db.row("SELECT * FROM threads WHERE id = ?", [id], thread_row)?)
    }

    pub(crate) fn thread_at(&self, no: ThreadNo) -> Result<ThreadRow> {
        Ok(self
            .db
            .prepare_cached("SELECT * FROM threads WHERE no = ?")?
            .query_row([no], thread_row)?)
    }

    pub(crate) fn subagents(&self, parent: ThreadId) -> Result<Vec<ThreadRow>> {
        Ok(self.db.rows("SELECT * FROM threads WHERE parent = ?", [parent], thread_row)?)
    }

    pub(crate) fn position(&self, thread: ThreadNo, drawer: DrawerNo) -> Result<Option<u64>> {
        Ok(self.db.value(
            "SELECT position FROM members WHERE thread = ? AND drawer = ?",
            params![thread, drawer],
        )?)
    }

    /// Unlike a position, this leaves no gaps for what was forgotten.
    pub(crate) fn count_before(&self, thread: ThreadNo, drawer: DrawerNo) -> Result<Option<usize>> {
        let sql = "SELECT (SELECT count(*) FROM members WHERE thread = m.thread AND position < m.position)
                   FROM members m WHERE thread = ? AND drawer = ?";
        Ok(self.db.value(sql, params![thread, drawer])?)
    }

    /// Each with whether it is abandoned.
    pub(crate) fn members(&self, thread: ThreadNo) -> Result<Vec<(DrawerNo, bool)>> {
        let sql = "SELECT drawer, abandoned FROM members WHERE thread = ?";
        Ok(self.db.rows(sql, [thread], |row| row.try_into())?)
    }

    /// The first texts in one voice among a thread's first `within` drawers.
    pub(crate) fn opening(
        &self,
        thread: ThreadNo,
        voice: Voice,
        limit: u32,
        within: u32,
    ) -> Result<Vec<String>> {
        let texts = self.db.rows(
            "SELECT d.no, codec, body FROM members m CROSS JOIN drawers d ON d.no = m.drawer CROSS JOIN texts t ON t.drawer = d.no
             WHERE m.thread = ? AND m.position < ? AND d.voice = ? ORDER BY m.position LIMIT ?",
            params![thread, within, voice, limit],
            |row| Ok((row.get(0)?, codec::text(row)?)),
        )?;
        texts.into_iter().map(|(no, text)| Ok(self.seams(no)?.masked(text))).collect()
    }
}

impl Writer<'_> {
    pub(crate) fn create_thread(
        &self,
        id: ThreadId,
        key: &str,
        host: &str,
        parent: Option<ThreadId>,
        source: Option<SourceNo>,
    ) -> Result<ThreadRow> {
        let stamp = self.record(Change::Thread, id.0)?;
        let sql = "INSERT INTO threads (id, key, host, parent, source, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.db.run(sql, params![id, key, host, parent, source, stamp.clock, stamp.origin])?;
        self.thread_at(ThreadNo(self.db.last_insert_rowid().cast_unsigned()))
    }

    pub(crate) fn update_thread(&self, thread: &mut ThreadRow, facts: ThreadFacts) -> Result<()> {
        let old = std::mem::replace(&mut thread.facts, facts);
        let new = &thread.facts;
        if old == *new {
            return Ok(());
        }
        let (kind, title) = new.title.as_ref().map(|(kind, title)| (*kind, title)).unzip();
        self.db.run(
            "UPDATE threads SET agent = ?, title_kind = ?, title = ?, folder = ?, branch = ?, topic_branch = ?, topic = ?,
                                wing_chosen = ?, room_chosen = ? WHERE no = ?",
            params![new.agent, kind, title, new.folder, new.branch, new.topic_branch, new.topic, new.wing_chosen, new.room_chosen, thread.no],
        )?;
        let chose = (old.wing_chosen, old.room_chosen) != (new.wing_chosen, new.room_chosen);
        for (changed, field, by_person) in [
            (old.title != new.title, Field::Title, kind > Some(TitleKind::Host)),
            (old.about() != new.about(), Field::Branch, kind == Some(TitleKind::Final)),
            (chose, Field::Room, true),
        ] {
            if changed {
                self.record_field(Change::Thread, thread.id.0, field, by_person)?;
            }
        }
        Ok(())
    }

    /// Moves a thread with the drawers that were first seen in it, except those that a person
    /// has placed.
    pub(crate) fn move_thread(&self, thread: &mut ThreadRow, room: RoomNo) -> Result<()> {
        if thread.room.replace(room) == Some(room) {
            return Ok(());
        }
        let by_person = thread.facts.wing_chosen || thread.facts.room_chosen;
        self.db.run("UPDATE threads SET room = ? WHERE no = ?", params![room, thread.no])?;
        self.record_field(Change::Thread, thread.id.0, Field::Room, by_person)?;
        let moved: Vec<DrawerId> = self.db.rows(
            "UPDATE drawers SET room = ?1
             WHERE no IN (SELECT drawer FROM members WHERE thread = ?2) AND thread = ?2 AND NOT room_chosen RETURNING id",
            params![room, thread.no],
            |row| row.get(0),
        )?;
        moved.into_iter().try_for_each(|drawer| {
            self.record_field(Change::Card, drawer.0, Field::Room, by_person)
        })
    }

    pub(crate) fn join(&self, thread: ThreadNo, position: u64, drawer: DrawerNo) -> Result<()> {
        let sql = "INSERT INTO members (thread, position, drawer) VALUES (?, ?, ?)";
        Ok(self.db.run(sql, params![thread, position, drawer]).map(drop)?)
    }

    pub(super) fn length(&self, thread: ThreadNo) -> Result<u64> {
        Ok(self
            .db
            .value("SELECT coalesce(max(position) + 1, 0) FROM members WHERE thread = ?", [thread])?
            .unwrap_or(0))
    }

    /// Moves a thread's drawers from position `from` on to just before position `before`, and
    /// returns how many they were.
    pub(crate) fn move_last_before(&self, thread: ThreadNo, from: u64, before: u64) -> Result<u64> {
        let count = self.length(thread)? - from;
        // By way of negative positions, since two may never be the same.
        self.db.run(
            "UPDATE members SET position = -1 - iif(position >= ?2, position - ?2 + ?3, position + ?4) WHERE thread = ?1 AND position >= ?3",
            params![thread, from, before, count],
        )?;
        self.db.run(
            "UPDATE members SET position = -1 - position WHERE thread = ? AND position < 0",
            [thread],
        )?;
        Ok(count)
    }

    /// Marks what a rewind left behind: from the drawer that was taken back up to its successor.
    pub(crate) fn abandon(&self, thread: ThreadNo, from: DrawerNo, until: DrawerNo) -> Result<()> {
        let abandoned = self.db.rows(
            "UPDATE members SET abandoned = 1 WHERE thread = ?1 AND NOT abandoned
               AND position >= (SELECT position FROM members WHERE thread = ?1 AND drawer = ?2)
               AND position < (SELECT position FROM members WHERE thread = ?1 AND drawer = ?3) RETURNING drawer",
            params![thread, from, until],
            |row| row.get(0),
        )?;
        self.record_abandoned(&abandoned)
    }

    fn record_abandoned(&self, drawers: &[DrawerNo]) -> Result<()> {
        self.ids(drawers)?
            .into_iter()
            .try_for_each(|id| self.record_field(Change::Card, id.0, Field::Abandoned, false))
    }

    /// Returns whether that was a change.
    pub(crate) fn set_abandoned(
        &self,
        thread: ThreadNo,
        drawer: DrawerNo,
        is: bool,
    ) -> Result<bool> {
        let sql = "UPDATE members SET abandoned = ?3 WHERE thread = ?1 AND drawer = ?2 AND abandoned <> ?3";
        let is_change = self.db.run(sql, params![thread, drawer, is])? > 0;
        if is_change {
            self.record_abandoned(&[drawer])?;
        }
        Ok(is_change)
    }

    /// Journals a change to a thread's members.
    pub(crate) fn touch_thread(&self, thread: ThreadId) -> Result<()> {
        self.db.run(
            "UPDATE threads SET active_at = (SELECT said_at FROM members m JOIN drawers d ON d.no = m.drawer
                                             WHERE m.thread = threads.no ORDER BY position DESC LIMIT 1)
             WHERE id = ?",
            [thread],
        )?;
        Ok(self.record(Change::Thread, thread.0).map(drop)?)
    }

    pub(crate) fn keep_title_for(&self, drawer: DrawerId, title: &str) -> Result<()> {
        if self.is_forgotten(key_of_title(drawer))? {
            return Ok(());
        }
        self.db
            .run("INSERT OR REPLACE INTO waiting_titles VALUES (?, ?)", params![drawer, title])?;
        Ok(())
    }

    pub(crate) fn has_waiting_titles(&self) -> Result<bool> {
        Ok(self.db.value::<u8>("SELECT 1 FROM waiting_titles", [])?.is_some())
    }

    pub(crate) fn take_title_for(&self, drawer: DrawerId) -> Result<Option<String>> {
        let title = self.db.value("SELECT title FROM waiting_titles WHERE drawer = ?", [drawer])?;
        if title.is_some() {
            self.db.run("DELETE FROM waiting_titles WHERE drawer = ?", [drawer])?;
        }
        Ok(title)
    }
}
