//! Counts and summaries.

use std::collections::BTreeMap;

use loci_core::{Hall, Result, Room, Thread, ThreadNo, Time, Voice, Wing, WingId, brief};

use crate::db::Store;
use crate::selection::Selection;
use crate::sql::{Queries, sql_limit};
use crate::threads;

pub fn count_by_voice(store: &Store) -> Result<BTreeMap<Voice, u64>> {
    let counts = store.db.rows(
        "SELECT voice, sum(count) FROM tallies WHERE count > 0 GROUP BY voice",
        [],
        |row| row.try_into(),
    )?;
    Ok(counts.into_iter().collect())
}

/// How many threads, wings and rooms hold a drawer.
pub fn count_places(store: &Store) -> Result<(u64, u64, u64)> {
    Ok(store.db.query_row(
        "SELECT (SELECT count(active_at) FROM threads),
                count(DISTINCT home), count(*)
         FROM (SELECT DISTINCT w.home, r.label FROM rooms r JOIN wings w ON w.no = r.wing
               WHERE EXISTS (SELECT 1 FROM drawers WHERE room = r.no))",
        [],
        |row| row.try_into(),
    )?)
}

/// When the earliest and the latest drawer were said.
pub fn time_span(store: &Store) -> Result<(Option<Time>, Option<Time>)> {
    let sql = "SELECT (SELECT min(said_at) FROM drawers), (SELECT max(said_at) FROM drawers)";
    Ok(store.db.query_row(sql, [], |row| row.try_into())?)
}

/// Every zone's days begin on a quarter of an hour.
pub fn count_by_quarter_hour(store: &Store, selection: &Selection) -> Result<Vec<(i64, u64)>> {
    let sql = format!(
        "SELECT said_at - (said_at % 900000 + 900000) % 900000, count(*) FROM drawers d WHERE {} GROUP BY 1 ORDER BY 1",
        selection.sql()
    );
    Ok(store.db.rows(&sql, selection.params(), |row| row.try_into())?)
}

pub fn map(store: &Store) -> Result<Vec<Wing>> {
    /// One hall of one room. Merged wings may each bring a room of the same label.
    struct Cell {
        wing: (WingId, String),
        label: String,
        room: String,
        hall: Option<Hall>,
        drawers: u64,
        last: Time,
    }

    let cells = store.db.rows(
        "SELECT home.id, home.name, r.label, r.name, c.hall, sum(c.drawers), max(c.last)
         FROM (SELECT room, hall, count(*) AS drawers, max(said_at) AS last FROM drawers GROUP BY room, hall) c
         JOIN rooms r ON r.no = c.room JOIN wings w ON w.no = r.wing JOIN wings home ON home.no = w.home
         GROUP BY home.label, home.no, r.label, c.hall ORDER BY home.label, home.no, r.label",
        [],
        |row| Ok(Cell { wing: (row.get(0)?, row.get(1)?), label: row.get(2)?, room: row.get(3)?, hall: row.get(4)?, drawers: row.get(5)?, last: row.get(6)? }),
    )?;
    let room = |cells: &[Cell]| Room {
        name: cells[0].room.clone(),
        drawers: cells.iter().map(|cell| cell.drawers).sum(),
        halls: cells.iter().filter_map(|cell| Some((cell.hall?, cell.drawers))).collect(),
        last_said_at: cells.iter().fold(cells[0].last, |last, cell| last.max(cell.last)),
    };
    let wing = |cells: &[Cell]| {
        let mut rooms: Vec<Room> = cells.chunk_by(|a, b| a.label == b.label).map(room).collect();
        rooms.sort_by_key(|room| std::cmp::Reverse(room.last_said_at));
        let (id, name) = cells[0].wing.clone();
        Wing { id, name, drawers: rooms.iter().map(|room| room.drawers).sum(), rooms }
    };
    Ok(cells.chunk_by(|a, b| a.wing == b.wing).map(wing).collect())
}

/// The threads that hold a selected drawer, the most recently active first, and their number.
pub fn list_threads(
    store: &Store,
    selection: &Selection,
    limit: Option<usize>,
) -> Result<(Vec<Thread>, u64)> {
    let only =
        selection.thread().map(|ThreadNo(no)| format!("AND m.thread = {no}")).unwrap_or_default();
    let sql = format!(
        "SELECT m.thread, count(*) OVER () FROM drawers d JOIN members m ON m.drawer = d.no WHERE {} {only}
         GROUP BY m.thread ORDER BY max(d.said_at) DESC, m.thread DESC LIMIT {}",
        selection.sql(),
        sql_limit(limit),
    );
    let found: Vec<(ThreadNo, u64)> =
        store.db.rows(&sql, selection.params(), |row| row.try_into())?;
    let threads = found.iter().map(|(no, _)| summarise(store, *no)).collect::<Result<_>>()?;
    Ok((threads, found.first().map_or(0, |(_, total)| *total)))
}

pub fn summarise(store: &Store, no: ThreadNo) -> Result<Thread> {
    let mut statement = store.db.prepare_cached(
        "SELECT t.id, t.key, t.title, t.parent, t.agent, t.host, t.branch, home.name AS wing, r.name AS room,
                s.path AS source, count(*) AS drawers, min(d.said_at) AS first, max(d.said_at) AS last,
                (SELECT (SELECT teammate FROM tellers WHERE key = id) FROM members JOIN drawers ON no = drawer
                 WHERE members.thread = t.no ORDER BY position LIMIT 1) AS teammate
         FROM threads t
         JOIN rooms r ON r.no = t.room JOIN wings w ON w.no = r.wing JOIN wings home ON home.no = w.home
         LEFT JOIN sources s ON s.no = t.source
         JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer
         WHERE t.no = ?",
    )?;
    let mut thread = statement.query_row([no], |row| {
        Ok(Thread {
            id: row.get("id")?,
            key: row.get("key")?,
            title: row.get::<_, Option<String>>("title")?.map(store.mask()).unwrap_or_default(),
            parent: row.get("parent")?,
            agent: row.get("agent")?,
            host: row.get("host")?,
            teammate: row.get("teammate")?,
            branch: row.get("branch")?,
            wing: row.get("wing")?,
            room: row.get("room")?,
            drawers: row.get("drawers")?,
            first_said_at: row.get("first")?,
            last_said_at: row.get("last")?,
            source: row.get("source")?,
        })
    })?;
    for voice in [Voice::User, Voice::Prompt, Voice::Assistant, Voice::Summary] {
        if thread.title.is_empty() {
            thread.title = brief(&threads::opening(store, no, voice, 1, u32::MAX)?.concat(), 80);
        }
    }
    Ok(thread)
}
