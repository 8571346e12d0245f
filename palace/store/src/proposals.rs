//! The facts that an LLM has proposed, and how far it has read.

use loci_core::{DOCUMENT_HOST, DrawerNo, GIT_HOST, Result, ThreadNo, Time, Triple, WingNo};
use rusqlite::params;

use crate::db::{Store, Writer};
use crate::sql::Queries;

#[derive(Debug, Clone)]
pub struct Proposal {
    pub fact: Triple,
    pub drawer: DrawerNo,
    /// Word for word from that drawer.
    pub quote: String,
}

/// Returns whether it is new.
pub fn add(writer: &Writer, Proposal { fact, drawer, quote }: &Proposal) -> Result<bool> {
    let row = params![drawer, fact.subject, fact.predicate, fact.object, quote];
    Ok(writer.db.run("INSERT OR IGNORE INTO proposals VALUES (?, ?, ?, ?, ?)", row)? > 0)
}

pub fn all(store: &Store) -> Result<Vec<Proposal>> {
    Ok(store.db.rows(
        "SELECT subject, predicate, object, drawer, quote FROM proposals ORDER BY rowid",
        [],
        |row| {
            let (subject, predicate, object, drawer, quote) = row.try_into()?;
            Ok(Proposal { fact: Triple { subject, predicate, object }, drawer, quote })
        },
    )?)
}

/// The prompts and replies that it has not read: the latest conversation first, and each in the order of filing.
pub fn unread(
    store: &Store,
    wing: Option<WingNo>,
    since: Option<Time>,
) -> Result<Vec<(ThreadNo, DrawerNo)>> {
    let sql = format!(
        "SELECT t.no, d.no FROM threads t JOIN rooms r ON r.no = t.room JOIN wings w ON w.no = r.wing
         JOIN members m ON m.thread = t.no JOIN drawers d ON d.no = m.drawer AND d.thread = t.no
         WHERE t.parent IS NULL AND t.host NOT IN ('{DOCUMENT_HOST}', '{GIT_HOST}') AND w.home = coalesce(?1, w.home)
           AND t.active_at >= coalesce(?2, t.active_at) AND d.voice IN ('user', 'assistant') AND d.register <> 'traffic'
           AND NOT m.abandoned AND d.no > coalesce((SELECT drawer FROM dreamt WHERE thread = t.no), 0)
         ORDER BY t.active_at DESC, t.no, d.no"
    );
    Ok(store.db.rows(&sql, params![wing, since], |row| row.try_into())?)
}

pub fn mark_read(writer: &Writer, thread: ThreadNo, up_to: DrawerNo) -> Result<()> {
    Ok(writer
        .db
        .run("INSERT OR REPLACE INTO dreamt VALUES (?, ?)", params![thread, up_to])
        .map(drop)?)
}
