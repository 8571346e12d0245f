//! What the manifests on a repository's main line declared, and for how long.

use std::collections::BTreeSet;

use loci_core::{Declaration, Declared, DrawerNo, Result, SourceNo, Time, WingNo};
use rusqlite::{Row, params};

use crate::db::{Store, Writer};
use crate::sql::Queries;

/// A commit that changed a manifest.
pub struct Revision<'a> {
    pub source: SourceNo,
    pub path: &'a str,
    pub commit: &'a str,
    pub at: Time,
    /// The commit's drawer and its wing; none if it is not filed, and then nothing new can cite it.
    pub filed: Option<(DrawerNo, WingNo)>,
}

fn declared(row: &Row) -> rusqlite::Result<Declared> {
    Ok(Declared {
        relation: row.get("relation")?,
        name: row.get("name")?,
        version: row.get("version")?,
    })
}

/// Ends what a manifest declares no longer, and begins what it newly does.
pub fn revise(writer: &Writer, revision: &Revision, mut now: BTreeSet<Declared>) -> Result<()> {
    let Revision { source, path, commit, at, filed } = revision;
    let sql = "SELECT rowid, relation, name, version FROM declarations WHERE source = ? AND path = ? AND until IS NULL";
    for (row, was) in writer
        .db
        .rows(sql, params![source, path], |row| Ok((row.get::<_, i64>(0)?, declared(row)?)))?
    {
        if !now.remove(&was) {
            writer.db.run(
                "UPDATE declarations SET until = max(since, ?) WHERE rowid = ?",
                params![at, row],
            )?;
        }
    }
    let Some((drawer, wing)) = filed else { return Ok(()) };
    for Declared { relation, name, version } in now {
        let row = params![source, path, relation, name, version, at, commit, drawer, wing];
        writer.db.run("INSERT INTO declarations VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)", row)?;
    }
    Ok(())
}

/// For a repository whose history is read again from its start.
pub fn clear(writer: &Writer, source: SourceNo) -> Result<()> {
    writer.db.run("INSERT OR IGNORE INTO stale SELECT -home FROM declarations JOIN wings ON no = wing WHERE source = ?", [source])?;
    Ok(writer.db.run("DELETE FROM declarations WHERE source = ?", [source]).map(drop)?)
}

/// Those of the wing's clone that has come furthest, and the state in that clone's bookmark.
pub fn of_wing(store: &Store, wing: WingNo) -> Result<Option<(Vec<Declaration>, String)>> {
    let sql = "SELECT source, state FROM declarations JOIN sources s ON s.no = source WHERE wing IN (SELECT no FROM wings WHERE home = ?)
               ORDER BY max(since, coalesce(until, 0)) DESC LIMIT 1";
    let Some((source, state)) =
        store.db.row(sql, [wing], |row| <(SourceNo, String)>::try_from(row))?
    else {
        return Ok(None);
    };
    let all = store.db.rows("SELECT * FROM declarations WHERE source = ?", [source], |row| {
        Ok(Declaration {
            declared: declared(row)?,
            since: row.get("since")?,
            until: row.get("until")?,
            commit: row.get("commit_hash")?,
            drawer: row.get("drawer")?,
        })
    })?;
    Ok(Some((all, state)))
}
