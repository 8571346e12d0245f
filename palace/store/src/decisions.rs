//! The messages with which people settled something, and the drawers that those turned down or amended.

use loci_core::{DecisionKind, DrawerId, DrawerNo, Result, ThreadNo, Time, WingNo};
use rusqlite::{Params, params};

use crate::db::{Store, Writer};
use crate::sql::{Queries, THESE, drawer_list, json_list, sql_limit};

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

/// The drawers that a decision turned down or amended, in the order of filing.
pub fn overruled_by(store: &Store, decision: DrawerNo) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows(
        "SELECT drawer FROM corrections WHERE decision = ? ORDER BY drawer",
        [decision],
        |row| row.get(0),
    )?)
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
    each_latest(store, wings, kinds, limit)?.collect()
}

/// The same, each read only when it is asked for.
pub fn each_latest<'a>(
    store: &'a Store,
    wings: &[WingNo],
    kinds: &[DecisionKind],
    limit: usize,
) -> Result<impl Iterator<Item = Result<Decided>> + use<'a>> {
    let read = |drawer| of_drawer(store, drawer).transpose();
    Ok(latest_drawers(store, wings, kinds, limit)?.into_iter().filter_map(read))
}

pub fn of_drawer(store: &Store, drawer: DrawerNo) -> Result<Option<Decided>> {
    Ok(select(store, "drawer = ?", [drawer])?.pop())
}

/// Only their drawers.
pub fn latest_drawers(
    store: &Store,
    wings: &[WingNo],
    kinds: &[DecisionKind],
    limit: usize,
) -> Result<Vec<DrawerNo>> {
    let sql = "SELECT no FROM wings WHERE home IN (SELECT value FROM json_each(?))";
    let wings: Vec<WingNo> =
        store.db.rows(sql, [json_list(wings.iter().map(|it| it.0))], |row| row.get(0))?;
    // One at a time they come in the order of the index, and no more are read than are wanted.
    let sql = "SELECT said_at, drawer FROM decisions WHERE wing = ? AND kind = ?
               AND drawer NOT IN (SELECT no FROM drawers WHERE expires_at <= ?) ORDER BY said_at DESC, drawer DESC LIMIT ?";
    let mut all: Vec<(Time, DrawerNo)> = Vec::new();
    for (wing, kind) in wings.iter().flat_map(|wing| kinds.iter().map(move |kind| (wing, kind))) {
        all.extend(store.db.rows(
            sql,
            params![wing, kind, store.now(), sql_limit(Some(limit))],
            |row| <(Time, DrawerNo)>::try_from(row),
        )?);
    }
    all.sort_unstable();
    Ok(all.into_iter().rev().take(limit).map(|(_, drawer)| drawer).collect())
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
