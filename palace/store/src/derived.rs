//! Keeping what is derived in step with the drawers: what has gone stale, and what forgetting takes.

use loci_core::{DrawerNo, Result, ThreadNo, WingNo};
use loci_graph::Derivation;
use rusqlite::params;

use crate::db::{Store, Writer};
use crate::sql::{Queries, THESE, drawer_list};
use crate::{journal, tellers, wings};

/// Whose facts they are. All of one owner's are replaced at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Thread(ThreadNo),
    Wing(WingNo),
}

impl Owner {
    fn number(self) -> i64 {
        match self {
            Self::Thread(thread) => thread.0.cast_signed(),
            Self::Wing(wing) => -wing.0.cast_signed(),
        }
    }
}

/// How many journal entries the rules of this version have yet to see, and things to work out again.
pub fn backlog(store: &Store, version: u32) -> Result<u64> {
    let sql = "SELECT ?2 - iif(version = ?1, seq, 0) + (SELECT count(*) FROM stale) FROM derived";
    Ok(store.db.value(sql, params![version, journal::head(store)?])?.unwrap_or(0))
}

/// Marks as stale whatever the journal has touched since the last time, or everything for a new version.
pub fn follow_journal(writer: &Writer, version: u32) -> Result<()> {
    let Some(seq) =
        writer.db.value::<u64>("SELECT seq FROM derived WHERE version = ?", [version])?
    else {
        writer.db.run(
            "UPDATE derived SET version = ?, seq = ?, passage = 0",
            params![version, journal::head(writer)?],
        )?;
        return mark_all(writer);
    };
    // A thread that grows is journalled itself. A drawer is looked up only if its text or its confidence has changed.
    writer.db.run(
        "INSERT OR IGNORE INTO stale
         SELECT t.no FROM journal_entries j JOIN threads t ON t.id = j.key WHERE seq > ?1 AND kind = 'thread'
         UNION SELECT m.thread FROM journal_entries j CROSS JOIN stamps s ON s.key = j.key AND s.field IN ('text', 'voice', 'mentions')
             CROSS JOIN drawers d ON d.id = j.key CROSS JOIN members m ON m.drawer = d.no WHERE seq > ?1 AND kind = 'text'
         UNION SELECT m.thread FROM journal_entries j CROSS JOIN stamps s ON s.key = j.key AND s.field = 'confidence'
             CROSS JOIN drawers d ON d.id = j.key CROSS JOIN members m ON m.drawer = d.no WHERE seq > ?1 AND kind = 'card'
         UNION SELECT -no FROM wings WHERE EXISTS (SELECT 1 FROM journal_entries WHERE seq > ?1 AND kind = 'wing')",
        [seq],
    )?;
    skip_journal(writer, seq)
}

/// Moves on to the journal's end, if it had been followed up to `seq`.
pub fn skip_journal(writer: &Writer, seq: u64) -> Result<()> {
    writer.db.run("UPDATE derived SET seq = ? WHERE seq = ?", [journal::head(writer)?, seq])?;
    Ok(())
}

pub fn mark_all(writer: &Writer) -> Result<()> {
    Ok(writer
        .db
        .run("INSERT OR IGNORE INTO stale SELECT no FROM threads UNION SELECT -no FROM wings", [])
        .map(drop)?)
}

pub fn mark_stale(writer: &Writer, owner: Owner) -> Result<()> {
    Ok(writer.db.run("INSERT OR IGNORE INTO stale VALUES (?)", [owner.number()]).map(drop)?)
}

pub(crate) fn mark_wing_of(writer: &Writer, drawer: DrawerNo) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO stale SELECT -home FROM drawers d JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing WHERE d.no = ?";
    Ok(writer.db.run(sql, [drawer]).map(drop)?)
}

/// The newest first.
pub fn stale_threads(store: &Store) -> Result<Vec<ThreadNo>> {
    Ok(store.db.rows("SELECT owner FROM stale WHERE owner > 0 ORDER BY owner DESC", [], |row| {
        row.get(0)
    })?)
}

pub fn stale_wings(store: &Store) -> Result<Vec<WingNo>> {
    Ok(store.db.rows("SELECT -owner FROM stale WHERE owner < 0", [], |row| row.get(0))?)
}

/// Replaces an owner's facts, and notes that it is stale no longer.
pub fn settle(
    writer: &Writer,
    owner: Owner,
    wing: Option<WingNo>,
    facts: &[Derivation],
) -> Result<()> {
    match wing.filter(|_| !facts.is_empty()) {
        Some(wing) => {
            let scope = wings::id(writer, wing)?;
            writer.state(|recorder| recorder.derive(owner.number(), scope, facts))?;
        }
        None => writer.state(|recorder| recorder.underive(Some(owner.number())))?,
    }
    Ok(writer.db.run("DELETE FROM stale WHERE owner = ?", [owner.number()]).map(drop)?)
}

/// The last of this model's passages that the probes have read.
pub fn last_passage(store: &Store, model: &str) -> Result<u64> {
    Ok(store.db.value("SELECT passage FROM derived WHERE model = ?", [model])?.unwrap_or(0))
}

pub fn set_last_passage(writer: &Writer, model: &str, passage: u64) -> Result<()> {
    Ok(writer
        .db
        .run("UPDATE derived SET model = ?, passage = ?", params![model, passage])
        .map(drop)?)
}

/// The mean of a thread's vectors; empty if it has none.
pub fn gist(store: &Store, thread: ThreadNo) -> Result<Vec<f32>> {
    let bytes: Option<Vec<u8>> =
        store.db.value("SELECT vector FROM gists WHERE thread = ?", [thread])?;
    Ok(bytes
        .unwrap_or_default()
        .as_chunks()
        .0
        .iter()
        .map(|bytes| f32::from_le_bytes(*bytes))
        .collect())
}

pub fn set_gist(writer: &Writer, thread: ThreadNo, gist: &[f32]) -> Result<()> {
    let bytes: Vec<u8> = gist.iter().flat_map(|value| value.to_le_bytes()).collect();
    Ok(writer.db.run("REPLACE INTO gists VALUES (?, ?)", params![thread, bytes]).map(drop)?)
}

/// Takes out a thread's findings and decisions, and marks the wings that had them as stale.
pub fn clear_thread(writer: &Writer, thread: ThreadNo) -> Result<()> {
    for sql in [
        "INSERT OR IGNORE INTO stale SELECT -home FROM wings
         WHERE no IN (SELECT wing FROM findings WHERE thread = ?1 UNION SELECT wing FROM decisions WHERE thread = ?1)",
        "DELETE FROM findings WHERE thread = ?",
        "DELETE FROM gists WHERE thread = ?",
        "DELETE FROM corrections WHERE decision IN (SELECT drawer FROM decisions WHERE thread = ?)",
        "DELETE FROM decisions WHERE thread = ?",
    ] {
        writer.db.run(sql, [thread])?;
    }
    Ok(())
}

/// Takes out at once all that these drawers may have had a part in. The rest is then derived again.
pub(crate) fn withdraw(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    if drawers.is_empty() {
        return Ok(());
    }
    let these = drawer_list(drawers);
    let sql = format!(
        "SELECT thread FROM members WHERE drawer IN {THESE}
         UNION SELECT thread FROM findings, json_each(evidence) WHERE relation = 'committed' AND value IN {THESE}"
    );
    for thread in writer.db.rows(&sql, [&these], |row| row.get(0))? {
        clear_thread(writer, thread)?;
        mark_stale(writer, Owner::Thread(thread))?;
    }
    for sql in [
        "INSERT OR IGNORE INTO stale SELECT -home FROM declarations JOIN wings ON no = wing WHERE drawer",
        "DELETE FROM declarations WHERE drawer",
        "DELETE FROM corrections WHERE drawer",
        "DELETE FROM proposals WHERE drawer",
    ] {
        writer.db.run(&format!("{sql} IN {THESE}"), [&these])?;
    }
    let owners: Vec<i64> = writer.db.rows("SELECT owner FROM stale", [], |row| row.get(0))?;
    owners.into_iter().try_for_each(|owner| writer.state(|recorder| recorder.underive(Some(owner))))
}

/// The same for a text that is forgotten everywhere. `has_it` tells the names that have it.
pub fn withdraw_name(writer: &Writer, has_it: impl Fn(&str) -> bool) -> Result<()> {
    for (table, names) in [
        ("declarations", "path || ' ' || name || ' ' || coalesce(version, '')"),
        ("proposals", "subject || ' ' || predicate || ' ' || object"),
    ] {
        let rows: Vec<(i64, String)> =
            writer
                .db
                .rows(&format!("SELECT rowid, {names} FROM {table}"), [], |row| row.try_into())?;
        for (row, _) in rows.into_iter().filter(|(_, names)| has_it(names)) {
            writer.db.run(&format!("DELETE FROM {table} WHERE rowid = ?"), [row])?;
        }
    }
    writer.db.execute_batch(
        "DELETE FROM findings; DELETE FROM gists; DELETE FROM corrections; DELETE FROM decisions;",
    )?;
    tellers::withdraw_name(writer, has_it)?;
    writer.state(|recorder| recorder.underive(None))?;
    mark_all(writer)
}
