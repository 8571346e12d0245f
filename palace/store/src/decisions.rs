//! The messages with which people settled something, and the drawers that those turned down or amended.

use loci_core::{DecisionKind, DrawerId, DrawerNo, Result, ThreadNo, Time, WingNo};
use rusqlite::{Params, params};

use crate::db::{Store, Writer};
use crate::sql::{Queries, THESE, drawer_list, json_list};

#[derive(Debug, Clone)]
pub struct Decided {
    pub drawer: DrawerNo,
    pub thread: ThreadNo,
    pub kind: DecisionKind,
    /// The words that settle it, with their secrets masked.
    pub quote: String,
    /// From 0 to 1.
    pub sureness: f32,
    pub said_at: Time,
    /// The proposal or call.
    pub answers: Option<DrawerNo>,
}

pub fn add(writer: &Writer, wing: WingNo, decided: &Decided) -> Result<()> {
    let Decided { drawer, thread, kind, quote, sureness, said_at, answers } = decided;
    let row = params![drawer, thread, wing, kind, quote, sureness, said_at, answers];
    Ok(writer
        .db
        .run("INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        .map(drop)?)
}

/// Notes that a decision turned down or amended these drawers.
pub fn overrule(writer: &Writer, drawers: &[DrawerNo], decision: DrawerNo) -> Result<()> {
    let sql = format!("INSERT OR REPLACE INTO corrections SELECT value, ?2 FROM {THESE}");
    Ok(writer.db.run(&sql, params![drawer_list(drawers), decision]).map(drop)?)
}

pub fn reinstate(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    Ok(writer
        .db
        .run(&format!("DELETE FROM corrections WHERE drawer IN {THESE}"), [drawer_list(drawers)])
        .map(drop)?)
}

/// The decision that turned a drawer down or amended it.
pub fn overruling(store: &Store, drawer: DrawerNo) -> Result<Option<Decided>> {
    Ok(select(store, "drawer = (SELECT decision FROM corrections WHERE drawer = ?)", [drawer])?
        .pop())
}

/// All of them, in any wing.
pub fn drawers(store: &Store) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows("SELECT drawer FROM decisions", [], |row| row.get(0))?)
}

/// What a drawer settled, and what it answers.
pub fn on_card(
    store: &Store,
    drawer: DrawerNo,
) -> Result<Option<(DecisionKind, Option<DrawerId>)>> {
    let sql =
        "SELECT kind, (SELECT id FROM drawers WHERE no = answers) FROM decisions WHERE drawer = ?";
    Ok(store.db.row(sql, [drawer], |row| row.try_into())?)
}

/// In the thread's order, those that it shares with a fork too.
pub fn of_thread(store: &Store, thread: ThreadNo) -> Result<Vec<Decided>> {
    select(
        store,
        "drawer IN (SELECT drawer FROM members WHERE thread = ? AND NOT abandoned) ORDER BY said_at, drawer",
        [thread],
    )
}

/// The latest of some kinds in some wings that have not expired, the newest first.
pub fn latest(
    store: &Store,
    wings: &[WingNo],
    kinds: &[DecisionKind],
    limit: usize,
) -> Result<Vec<Decided>> {
    let condition = "wing IN (SELECT no FROM wings WHERE home IN (SELECT value FROM json_each(?1)))
        AND kind IN (SELECT value FROM json_each(?2)) AND NOT EXISTS (SELECT 1 FROM drawers WHERE no = drawer AND expires_at <= ?3)
        ORDER BY said_at DESC, drawer DESC LIMIT ?4";
    let (wings, kinds) =
        (json_list(wings.iter().map(|it| it.0)), json_list(kinds.iter().map(|it| it.as_str())));
    select(store, condition, params![wings, kinds, store.now(), limit])
}

fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<Decided>> {
    let sql = format!(
        "SELECT drawer, thread, kind, quote, sureness, said_at, answers FROM decisions WHERE {condition}"
    );
    Ok(store.db.rows(&sql, params, |row| {
        let (drawer, thread, kind, quote, sureness, said_at, answers) = row.try_into()?;
        Ok(Decided { drawer, thread, kind, quote, sureness, said_at, answers })
    })?)
}
