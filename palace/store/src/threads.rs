//! Threads, and which drawers each holds.

use loci_core::{
    About, DrawerId, DrawerNo, Error, Result, RoomNo, SourceNo, ThreadId, ThreadNo, TitleKind,
    Voice, WingNo, id,
};
use rusqlite::{Row, params};

use crate::db::{Change, Field, Store, Writer};
use crate::sql::{Queries, THESE, drawer_list};
use crate::tombstones::{self, key_of_title};
use crate::{codec, drawers, seams};

/// What a source has told about a thread so far.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ThreadFacts {
    pub agent: Option<String>,
    pub title: Option<(TitleKind, String)>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub topic_branch: Option<String>,
    pub topic: Option<String>,
    pub wing_chosen: bool,
    pub room_chosen: bool,
}

impl ThreadFacts {
    pub fn about(&self) -> About {
        let Self { agent, branch, topic_branch, topic, .. } = self.clone();
        About { agent, branch, topic_branch, topic }
    }
}

#[derive(Debug, Clone)]
pub struct ThreadRow {
    pub no: ThreadNo,
    pub id: ThreadId,
    pub parent: Option<ThreadId>,
    pub room: Option<RoomNo>,
    pub source: Option<SourceNo>,
    pub facts: ThreadFacts,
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

pub fn get(store: &Store, id: ThreadId) -> Result<Option<ThreadRow>> {
    Ok(store.db.row("SELECT * FROM threads WHERE id = ?", [id], thread_row)?)
}

pub fn require(store: &Store, no: ThreadNo) -> Result<ThreadRow> {
    Ok(store
        .db
        .prepare_cached("SELECT * FROM threads WHERE no = ?")?
        .query_row([no], thread_row)?)
}

pub fn subagents(store: &Store, parent: ThreadId) -> Result<Vec<ThreadRow>> {
    Ok(store.db.rows("SELECT * FROM threads WHERE parent = ?", [parent], thread_row)?)
}

pub fn position(store: &Store, thread: ThreadNo, drawer: DrawerNo) -> Result<Option<u64>> {
    Ok(store.db.value(
        "SELECT position FROM members WHERE thread = ? AND drawer = ?",
        params![thread, drawer],
    )?)
}

/// Unlike a position, this leaves no gaps for what was forgotten.
pub fn count_before(store: &Store, thread: ThreadNo, drawer: DrawerNo) -> Result<Option<usize>> {
    let sql =
        "SELECT (SELECT count(*) FROM members WHERE thread = m.thread AND position < m.position)
               FROM members m WHERE thread = ? AND drawer = ?";
    Ok(store.db.value(sql, params![thread, drawer])?)
}

/// Each with whether it is abandoned.
pub fn members(store: &Store, thread: ThreadNo) -> Result<Vec<(DrawerNo, bool)>> {
    let sql = "SELECT drawer, abandoned FROM members WHERE thread = ?";
    Ok(store.db.rows(sql, [thread], |row| row.try_into())?)
}

/// The first texts in one voice among a thread's first `within` drawers.
pub fn opening(
    store: &Store,
    thread: ThreadNo,
    voice: Voice,
    limit: u32,
    within: u32,
) -> Result<Vec<String>> {
    let texts = store.db.rows(
        "SELECT d.no, codec, body FROM members m CROSS JOIN drawers d ON d.no = m.drawer CROSS JOIN texts t ON t.drawer = d.no
         WHERE m.thread = ? AND m.position < ? AND d.voice = ? ORDER BY m.position LIMIT ?",
        params![thread, within, voice, limit],
        |row| Ok((row.get(0)?, codec::text(row)?)),
    )?;
    texts.into_iter().map(|(no, text)| Ok(seams::of(store, no)?.masked(text))).collect()
}

pub fn create(
    writer: &Writer,
    id: ThreadId,
    key: &str,
    host: &str,
    parent: Option<ThreadId>,
    source: Option<SourceNo>,
) -> Result<ThreadRow> {
    let stamp = writer.record(Change::Thread, id.0)?;
    let sql = "INSERT INTO threads (id, key, host, parent, source, clock, origin) VALUES (?, ?, ?, ?, ?, ?, ?)";
    writer.db.run(sql, params![id, key, host, parent, source, stamp.clock, stamp.origin])?;
    require(writer, ThreadNo(writer.db.last_insert_rowid().cast_unsigned()))
}

pub fn update(writer: &Writer, thread: &mut ThreadRow, facts: ThreadFacts) -> Result<()> {
    let old = std::mem::replace(&mut thread.facts, facts);
    let new = &thread.facts;
    if old == *new {
        return Ok(());
    }
    let (kind, title) = new.title.as_ref().map(|(kind, title)| (*kind, title)).unzip();
    writer.db.run(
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
            writer.record_field(Change::Thread, thread.id.0, field, by_person)?;
        }
    }
    Ok(())
}

/// Moves a thread with the drawers that were first seen in it, except those that a person
/// has placed.
pub fn move_to(writer: &Writer, thread: &mut ThreadRow, room: RoomNo) -> Result<()> {
    if thread.room.replace(room) == Some(room) {
        return Ok(());
    }
    let by_person = thread.facts.wing_chosen || thread.facts.room_chosen;
    writer.db.run("UPDATE threads SET room = ? WHERE no = ?", params![room, thread.no])?;
    writer.record_field(Change::Thread, thread.id.0, Field::Room, by_person)?;
    let moved: Vec<DrawerId> = writer.db.rows(
        "UPDATE drawers SET room = ?1
         WHERE no IN (SELECT drawer FROM members WHERE thread = ?2) AND thread = ?2 AND NOT room_chosen RETURNING id",
        params![room, thread.no],
        |row| row.get(0),
    )?;
    moved
        .into_iter()
        .try_for_each(|drawer| writer.record_field(Change::Card, drawer.0, Field::Room, by_person))
}

pub fn join(writer: &Writer, thread: ThreadNo, position: u64, drawer: DrawerNo) -> Result<()> {
    let sql = "INSERT INTO members (thread, position, drawer) VALUES (?, ?, ?)";
    Ok(writer.db.run(sql, params![thread, position, drawer]).map(drop)?)
}

pub(crate) fn next_position(writer: &Writer, thread: ThreadNo) -> Result<u64> {
    Ok(writer
        .db
        .value("SELECT coalesce(max(position) + 1, 0) FROM members WHERE thread = ?", [thread])?
        .unwrap_or(0))
}

/// Moves a thread's drawers from position `from` on to just before position `before`, and
/// returns how many they were.
pub fn move_last_before(writer: &Writer, thread: ThreadNo, from: u64, before: u64) -> Result<u64> {
    let count = next_position(writer, thread)? - from;
    // By way of negative positions, since two may never be the same.
    writer.db.run(
        "UPDATE members SET position = -1 - iif(position >= ?2, position - ?2 + ?3, position + ?4) WHERE thread = ?1 AND position >= ?3",
        params![thread, from, before, count],
    )?;
    writer.db.run(
        "UPDATE members SET position = -1 - position WHERE thread = ? AND position < 0",
        [thread],
    )?;
    Ok(count)
}

/// Marks what a rewind left behind: from the drawer that was taken back up to its successor.
pub fn abandon(writer: &Writer, thread: ThreadNo, from: DrawerNo, until: DrawerNo) -> Result<()> {
    let abandoned = writer.db.rows(
        "UPDATE members SET abandoned = 1 WHERE thread = ?1 AND NOT abandoned
           AND position >= (SELECT position FROM members WHERE thread = ?1 AND drawer = ?2)
           AND position < (SELECT position FROM members WHERE thread = ?1 AND drawer = ?3) RETURNING drawer",
        params![thread, from, until],
        |row| row.get(0),
    )?;
    record_abandoned(writer, &abandoned)
}

fn record_abandoned(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    drawers::ids(writer, drawers)?
        .into_iter()
        .try_for_each(|id| writer.record_field(Change::Card, id.0, Field::Abandoned, false))
}

/// Returns whether that was a change.
pub fn set_abandoned(
    writer: &Writer,
    thread: ThreadNo,
    drawer: DrawerNo,
    is: bool,
) -> Result<bool> {
    let sql =
        "UPDATE members SET abandoned = ?3 WHERE thread = ?1 AND drawer = ?2 AND abandoned <> ?3";
    let is_change = writer.db.run(sql, params![thread, drawer, is])? > 0;
    if is_change {
        record_abandoned(writer, &[drawer])?;
    }
    Ok(is_change)
}

/// Journals a change to a thread's members.
pub fn touch(writer: &Writer, thread: ThreadId) -> Result<()> {
    writer.db.run(
        "UPDATE threads SET active_at = (SELECT said_at FROM members m JOIN drawers d ON d.no = m.drawer
                                         WHERE m.thread = threads.no ORDER BY position DESC LIMIT 1)
         WHERE id = ?",
        [thread],
    )?;
    Ok(writer.record(Change::Thread, thread.0).map(drop)?)
}

pub fn keep_title_for(writer: &Writer, drawer: DrawerId, title: &str) -> Result<()> {
    if tombstones::is_forgotten(writer, key_of_title(drawer))? {
        return Ok(());
    }
    writer.db.run("INSERT OR REPLACE INTO waiting_titles VALUES (?, ?)", params![drawer, title])?;
    Ok(())
}

pub fn has_waiting_titles(writer: &Writer) -> Result<bool> {
    Ok(writer.db.value::<u8>("SELECT 1 FROM waiting_titles", [])?.is_some())
}

pub fn take_title_for(writer: &Writer, drawer: DrawerId) -> Result<Option<String>> {
    let title = writer.db.value("SELECT title FROM waiting_titles WHERE drawer = ?", [drawer])?;
    if title.is_some() {
        writer.db.run("DELETE FROM waiting_titles WHERE drawer = ?", [drawer])?;
    }
    Ok(title)
}

pub fn host(store: &Store, thread: ThreadNo) -> Result<String> {
    Ok(store.db.value("SELECT host FROM threads WHERE no = ?", [thread])?.unwrap_or_default())
}

/// Each of these drawers with each thread that holds it.
pub fn holders(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<(ThreadNo, DrawerNo)>> {
    let sql = format!("SELECT thread, drawer FROM members WHERE drawer IN {THESE} ORDER BY thread");
    Ok(store.db.rows(&sql, [drawer_list(drawers)], |row| row.try_into())?)
}

/// Takes a thread that holds nothing out of its room.
pub fn unplace(writer: &Writer, thread: ThreadNo) -> Result<()> {
    Ok(writer.db.run("UPDATE threads SET room = NULL WHERE no = ?", [thread]).map(drop)?)
}

/// The thread that its host calls `name`, or whose id or host's name starts with it.
pub fn find(store: &Store, name: &str) -> Result<Option<ThreadNo>> {
    let name = name.trim();
    let (low, high) = id::prefix_range(id::bare_id(name)).unzip();
    let read = |row: &rusqlite::Row| <(ThreadNo, ThreadId)>::try_from(row);
    let mut found = store.db.rows(
        "SELECT no, id FROM threads WHERE room IS NOT NULL AND active_at IS NOT NULL AND (key = ? OR id BETWEEN ? AND ?) LIMIT 2",
        params![name, low, high],
        read,
    )?;
    if found.is_empty() && !name.is_empty() {
        let sql = "SELECT no, id FROM threads WHERE room IS NOT NULL AND active_at IS NOT NULL AND key > ?1 AND key < ?1 || char(0x10ffff) LIMIT 2";
        found = store.db.rows(sql, [name], read)?;
    }
    match found[..] {
        [(_, first), (_, second), ..] => Err(Error::ambiguous(name, first, second)),
        _ => Ok(found.first().map(|(no, _)| *no)),
    }
}

/// The position that a thread's next drawer will take.
pub fn length(store: &Store, thread: ThreadId) -> Result<u64> {
    let sql = "SELECT coalesce(max(position) + 1, 0) FROM members
               WHERE thread = (SELECT no FROM threads WHERE id = ?)";
    Ok(store.db.value(sql, [thread])?.unwrap_or(0))
}

/// The drawers that it shares with a thread that had them first.
pub fn borrowed(store: &Store, thread: ThreadNo) -> Result<Vec<DrawerNo>> {
    let sql = "SELECT no FROM members m CROSS JOIN drawers d ON d.no = m.drawer WHERE m.thread = ?1 AND d.thread <> ?1";
    Ok(store.db.rows(sql, [thread], |row| row.get(0))?)
}

/// A wing's conversations that this palace filed, in rooms that only rules have had a hand in.
pub fn open_to_a_room(store: &Store, wing: WingNo) -> Result<Vec<ThreadRow>> {
    Ok(store.db.rows(
        "SELECT t.* FROM wings w JOIN rooms r ON r.wing = w.no JOIN threads t ON t.room = r.no
         WHERE w.home = ? AND parent IS NULL AND source NOT NULL AND folder NOT NULL AND NOT room_chosen
           AND title_kind IS NOT 'user' AND host NOT IN ('document', 'git')
           AND NOT EXISTS (SELECT 1 FROM tunnels WHERE r.no IN (one, other) AND NOT removed) ORDER BY t.id",
        [wing],
        thread_row,
    )?)
}
