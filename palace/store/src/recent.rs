//! What wake-up and diaries read. Each query goes through an index and has a limit, since a hook
//! is waiting for it.

use loci_core::{
    DECISIONS, DOCUMENT_HOST, Diary, DrawerNo, GIT_HOST, Result, Step, ThreadNo, Time, WingNo,
    label,
};
use rusqlite::{Row, params};

use crate::db::Store;
use crate::sql::{Queries, json_list, sql_limit};

/// The kinds of drawer that a wake-up repeats.
#[derive(Debug, Clone, Copy)]
pub enum NoteKind {
    Pinned,
    /// Notes that are preferences or procedures.
    Rules,
    /// The other notes.
    Notes,
    /// Those of them that are in a room for decisions.
    Decisions,
    OpenTodos,
}

/// Which of a thread's steps to read.
#[derive(Debug, Clone, Copy)]
pub enum Stretch<'a> {
    First,
    Last,
    /// The last that a person typed, however far back they lie.
    Prompts,
    /// Likewise the last calls to these tools, with their results.
    Tools(&'a [&'a str]),
}

fn step(row: &Row) -> rusqlite::Result<Step> {
    let (no, id, voice, said_at, tool, reply_to, is_error) = row.try_into()?;
    Ok(Step { no, id, voice, said_at, tool, reply_to, is_error })
}

/// The rooms of the wings listed in `?1`.
const ROOMS: &str = "(SELECT r.no FROM rooms r JOIN wings w ON w.no = r.wing WHERE w.home IN (SELECT value FROM json_each(?1)))";

const NOTE: &str = "voice = 'note' AND todo IS NULL AND NOT pinned";
const RULE: &str = "(hall IS 'preferences' OR memory = 'procedural')";

fn list(wings: &[WingNo]) -> String {
    json_list(wings.iter().map(|wing| wing.0))
}

/// Those that have not expired: todos in the order they were added, others newest first.
pub fn kept(
    store: &Store,
    kind: NoteKind,
    wings: &[WingNo],
    limit: usize,
) -> Result<Vec<DrawerNo>> {
    let (index, condition, order) = match kind {
        NoteKind::Pinned => ("pinned_drawers", "pinned AND todo IS NOT 'done'", "DESC"),
        NoteKind::Rules => ("drawers_by_voice", &*format!("{NOTE} AND {RULE}"), "DESC"),
        NoteKind::Notes => ("drawers_by_room", &*format!("{NOTE} AND NOT {RULE}"), "DESC"),
        NoteKind::Decisions => {
            let is_there = format!("room IN (SELECT no FROM rooms WHERE label = '{DECISIONS}')");
            ("drawers_by_voice", &*format!("{NOTE} AND NOT {RULE} AND {is_there}"), "DESC")
        }
        NoteKind::OpenTodos => ("todos", "todo = 'open' AND NOT pinned", "ASC"),
    };
    let sql = format!(
        "SELECT no FROM drawers INDEXED BY {index} WHERE {condition} AND room IN {ROOMS}
           AND (expires_at IS NULL OR expires_at > ?2) ORDER BY said_at {order}, no {order} LIMIT ?3"
    );
    Ok(store.db.rows(&sql, params![list(wings), store.now(), limit], |row| row.get(0))?)
}

/// A wing's main conversations, the most recently active first; with `branch`, only those last on it.
pub fn recent_threads(
    store: &Store,
    wing: WingNo,
    branch: Option<&str>,
    limit: usize,
) -> Result<Vec<ThreadNo>> {
    let sql = format!(
        "SELECT no FROM threads INDEXED BY threads_by_room WHERE room IN {ROOMS} AND active_at NOT NULL AND parent IS NULL AND (?2 IS NULL OR branch = ?2)
           AND host NOT IN ('{DOCUMENT_HOST}', '{GIT_HOST}') ORDER BY active_at DESC, no DESC LIMIT ?3"
    );
    Ok(store.db.rows(&sql, params![list(&[wing]), branch, limit], |row| row.get(0))?)
}

/// Some of a thread's drawers, in its order. Those that were rewound or have expired are left out.
pub fn steps(store: &Store, thread: ThreadNo, stretch: Stretch, limit: usize) -> Result<Vec<Step>> {
    let limit = sql_limit(Some(limit));
    let from_end = !matches!(stretch, Stretch::First);
    let only_prompts = matches!(stretch, Stretch::Prompts);
    let tools = if let Stretch::Tools(tools) = stretch {
        Some(json_list(tools.iter().copied()))
    } else {
        None
    };
    let sql = format!(
        "SELECT d.no, d.id, d.voice, d.said_at, d.tool, d.reply_to, d.is_error
         FROM members m CROSS JOIN drawers d ON d.no = m.drawer
         WHERE m.thread = ?1 AND NOT m.abandoned AND (d.expires_at IS NULL OR d.expires_at > ?2)
           AND (NOT ?4 OR (d.voice = 'user' AND d.reply_to IS NULL))
           AND (?5 IS NULL OR d.tool IN (SELECT value FROM json_each(?5)))
         ORDER BY m.position {} LIMIT ?3",
        if from_end { "DESC" } else { "ASC" }
    );
    let mut steps =
        store.db.rows(&sql, params![thread, store.now(), limit, only_prompts, tools], step)?;
    if from_end {
        steps.reverse();
    }
    Ok(steps)
}

pub fn diaries(store: &Store) -> Result<Vec<Diary>> {
    Ok(store.db.rows(
        "SELECT author, count(*), max(said_at) FROM drawers INDEXED BY diaries WHERE voice = 'diary'
         GROUP BY author ORDER BY 3 DESC, author",
        [],
        |row| Ok(Diary { agent: row.get(0)?, entries: row.get(1)?, last_said_at: row.get(2)? }),
    )?)
}

/// One agent's entries, newest first.
pub fn entries(store: &Store, agent: &str, limit: usize) -> Result<Vec<DrawerNo>> {
    let sql = "SELECT no FROM drawers INDEXED BY diaries WHERE voice = 'diary' AND author = ? ORDER BY said_at DESC, no DESC LIMIT ?";
    Ok(store.db.rows(sql, params![agent, sql_limit(Some(limit))], |row| row.get(0))?)
}

/// The latest entry that has not expired, by one agent or any, in some wings or in all.
pub fn latest_entry(
    store: &Store,
    agent: Option<&str>,
    wings: Option<&[WingNo]>,
) -> Result<Option<DrawerNo>> {
    let sql = format!(
        "SELECT no FROM drawers INDEXED BY diaries WHERE voice = 'diary' AND (?1 IS NULL OR room IN {ROOMS})
           AND (?2 IS NULL OR author = ?2) AND (expires_at IS NULL OR expires_at > ?3) ORDER BY said_at DESC, no DESC LIMIT 1"
    );
    Ok(store.db.value(&sql, params![wings.map(list), agent, store.now()])?)
}

/// The diary of an agent, however its name is spelled.
pub fn diary(store: &Store, agent: &str) -> Result<Option<Diary>> {
    Ok(diaries(store)?.into_iter().find(|diary| label(&diary.agent) == label(agent)))
}

/// The main conversations of a wing or of all, the most recently active first.
pub fn active_since(
    store: &Store,
    wing: Option<WingNo>,
    since: Option<Time>,
) -> Result<Vec<ThreadNo>> {
    let sql = format!(
        "SELECT t.no FROM threads t JOIN rooms r ON r.no = t.room JOIN wings w ON w.no = r.wing
         WHERE w.home = coalesce(?, w.home) AND active_at >= coalesce(?, active_at) AND parent IS NULL
           AND host NOT IN ('{DOCUMENT_HOST}', '{GIT_HOST}') ORDER BY active_at DESC, t.no DESC"
    );
    Ok(store.db.rows(&sql, params![wing, since], |row| row.get(0))?)
}
