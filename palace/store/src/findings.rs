//! What the extractors saw in each thread.

use loci_core::{DrawerNo, Finding, Relation, Result, ThreadNo, Time, WingNo};
use rusqlite::{Params, params};

use crate::db::{Store, Writer};
use crate::sql::{Queries, drawer_list, json_list};

pub fn add(writer: &Writer, (thread, wing): (ThreadNo, WingNo), finding: &Finding) -> Result<()> {
    let Finding { relation, object, key, detail, weight, at, evidence } = finding;
    let row =
        params![thread, wing, relation, object, key, detail, weight, at, drawer_list(evidence)];
    Ok(writer.db.run("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)?)
}

fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<(ThreadNo, Finding)>> {
    let sql = format!(
        "SELECT thread, relation, object, key, detail, weight, at, evidence FROM findings WHERE {condition} ORDER BY at, rowid"
    );
    Ok(store.db.rows(&sql, params, |row| {
        let (thread, relation, object, key, detail, weight, at, evidence): (
            _,
            _,
            _,
            _,
            _,
            _,
            _,
            String,
        ) = row.try_into()?;
        let evidence = serde_json::from_str::<Vec<u64>>(&evidence)
            .unwrap_or_default()
            .into_iter()
            .map(DrawerNo)
            .collect();
        Ok((thread, Finding { relation, object, key, detail, weight, at, evidence }))
    })?)
}

/// Each list is in the order of time.
pub fn of_thread(store: &Store, thread: ThreadNo, relation: Relation) -> Result<Vec<Finding>> {
    let found = select(store, "thread = ? AND relation = ?", params![thread, relation])?;
    Ok(found.into_iter().map(|(_, finding)| finding).collect())
}

pub fn of_wing(
    store: &Store,
    wing: WingNo,
    relations: &[Relation],
) -> Result<Vec<(ThreadNo, Finding)>> {
    let condition = "wing IN (SELECT no FROM wings WHERE home = ?) AND relation IN (SELECT value FROM json_each(?))";
    select(store, condition, params![wing, json_list(relations.iter().map(|it| it.as_str()))])
}

/// In one wing, or in any.
pub fn with_key(
    store: &Store,
    wing: Option<WingNo>,
    relation: Relation,
    key: &str,
) -> Result<Vec<(ThreadNo, Finding)>> {
    let condition = "key = ?1 AND relation = ?2 AND (?3 IS NULL OR +wing IN (SELECT no FROM wings WHERE home = ?3))";
    select(store, condition, params![key, relation, wing])
}

/// Likewise, with any key.
pub fn all(
    store: &Store,
    wing: Option<WingNo>,
    relation: Relation,
) -> Result<Vec<(ThreadNo, Finding)>> {
    select(
        store,
        "wing IN (SELECT no FROM wings WHERE home = coalesce(?, home)) AND relation = ?",
        params![wing, relation],
    )
}

/// The threads of a wing that first changed a file between two times.
pub fn changers(store: &Store, wing: WingNo, from: Time, to: Time) -> Result<Vec<ThreadNo>> {
    let sql = "SELECT DISTINCT thread FROM findings
               WHERE wing IN (SELECT no FROM wings WHERE home = ?) AND relation = ? AND at BETWEEN ? AND ?";
    Ok(store.db.rows(sql, params![wing, Relation::Changed, from, to], |row| row.get(0))?)
}
