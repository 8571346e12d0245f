//! Opening a store, with the rules that every commit is held to.

use loci_core::Result;

use crate::db::{CommitHooks, ConfiguredRemotes, LockWait, Store, Writer};
use crate::folder::Folder;
use crate::replication::confine_new;
use crate::sql::Queries;
use crate::{corrections, seam_search};

/// Opens the store in `folder`. If there is none, it reads as empty and nothing is created.
pub fn open_store(folder: &Folder, wait: LockWait, remotes: ConfiguredRemotes) -> Result<Store> {
    Store::connect(folder, wait, CommitHooks { before_commit: follow_up, remotes })
}

/// What follows from a transaction's changes, whichever way they came in.
fn follow_up(writer: &Writer) -> Result<()> {
    let sql = "SELECT seq FROM journal_entries WHERE clock <= (SELECT clock FROM palace) ORDER BY seq DESC";
    let began = writer.db.value(sql, [])?.unwrap_or(0);
    corrections::lift_withdrawals(writer, began)?;
    seam_search::search_new(writer, began)?;
    confine_new(writer, began)
}
