//! Forgetting what a remote has only given to this palace must never delete it there.
//!
//! Such a forgetting is *confined*. Its mark is a second tombstone, so it goes wherever the first does:
//! into exports, backups and other palaces. The remotes that may still be told are only in the ledger,
//! so losing that keeps it from more of them, never fewer.

use std::collections::{HashMap, HashSet};

use loci_core::{
    BatchNo, DrawerNo, Envelope, Key, RecordId, RemoteNo, Result, Scope, SyncBatch, WingId,
};
use rusqlite::params;

use super::wing_records::families_in;
use crate::db::{Store, Writer};
use crate::ledger::{self, Ledger, LedgerState};
use crate::purges;
use crate::sql::Queries;
use crate::tombstones::{self, Loss};

/// In `carried`, for a remote that may be told of what is confined.
const PERMIT: BatchNo = BatchNo(0);

/// The remote that something is written for.
#[derive(Debug, Clone, Copy)]
pub struct Audience {
    pub remote: RemoteNo,
    pub is_own: bool,
}

/// What the settings let each named remote receive, by its address. None stands for every wing.
type Shares = HashMap<String, Option<HashSet<WingId>>>;

pub fn may_tell(store: &Store, audience: Audience, loss: Loss) -> Result<bool> {
    Ok(!tombstones::is_confined(store, loss)?
        || ledger::is_carried(store, audience.remote, loss.mark())?
        || (audience.is_own && !tombstones::has_forgotten_itself(store, loss.mark())?))
}

/// Adds to a batch what tells of a loss: its tombstone and its mark, if it has those.
pub fn tell(store: &Store, batch: &mut SyncBatch, loss: Loss) -> Result<()> {
    batch.tombstones.extend(tombstones::is_confined(store, loss)?.then(|| RecordId(loss.mark())));
    if let Loss::Whole(key) = loss {
        batch.tombstones.insert(RecordId(key));
    }
    Ok(())
}

/// Settings that cannot be read leave it to the ledger.
fn shares(store: &Store) -> Result<Shares> {
    let mut shares = Shares::new();
    for (address, scope) in (store.commit_hooks.remotes)(&store.folder) {
        let families = families_in(store, &scope)?.into_iter();
        let wings = (scope != Scope::All).then(|| families.flat_map(|family| family.1).collect());
        shares.insert(address, wings);
    }
    Ok(shares)
}

fn envelopes_with(store: &Store, remote: RemoteNo, key: Key) -> Result<Vec<Envelope>> {
    let sql = "SELECT envelope FROM carried c JOIN batches b ON b.no = c.batch WHERE key = ? AND c.remote = ? AND envelope NOT NULL";
    let found: Vec<String> = store.db.rows(sql, params![key, remote], |row| row.get(0))?;
    Ok(found.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
}

/// Of all that forgetting has touched, what this palace made itself.
fn made_here(store: &Store) -> Result<HashSet<Key>> {
    let sql = "SELECT key FROM (SELECT key, origin, min(seq) FROM journal_entries
                                WHERE key IN (SELECT key FROM tombstones UNION SELECT key FROM stamps WHERE field = 'redone') GROUP BY key)
               WHERE origin = (SELECT origin FROM palace)";
    Ok(store.db.rows(sql, [], |row| row.get(0))?.into_iter().collect())
}

/// Judges what this transaction has forgotten, after this entry of the journal.
pub(crate) fn confine_new(writer: &Writer, after: u64) -> Result<()> {
    if purges::owed(writer)?.is_none() || ledger::all(writer)?.is_empty() {
        return Ok(());
    }
    let new = |table: &str, condition: &str, loss: fn(Key) -> Loss| {
        let sql = format!(
            "SELECT DISTINCT key FROM journal_entries j CROSS JOIN {table} x USING (key) CROSS JOIN palace p
             WHERE seq > ? AND x.origin = p.origin AND x.clock > p.clock AND {condition}"
        );
        writer.db.rows(&sql, [after], |row| row.get(0).map(loss))
    };
    let losses =
        [new("tombstones", "true", Loss::Whole)?, new("stamps", "field = 'redone'", Loss::Words)?]
            .concat();
    if losses.is_empty() { Ok(()) } else { confine(writer, &losses, &shares(writer)?) }
}

/// Judges tombstones that have come from elsewhere, or that a remote turns out to have batches for.
pub fn confine_found(writer: &Writer, ledger: &Ledger, keys: &[Key]) -> Result<()> {
    let mut losses = Vec::new();
    for &key in keys {
        let sql = "SELECT key FROM tombstones WHERE key = ? AND origin <> ?";
        losses.extend(writer.db.value(sql, params![key, ledger.state.echo])?.map(Loss::Whole));
    }
    confine(writer, &losses, &shares(writer)?)
}

/// Judges what a release without these marks forgot, by what had been shared until now.
pub fn confine_old(writer: &Writer, Ledger { no, state }: &Ledger) -> Result<()> {
    let old = |table: &str, condition: &str, loss: fn(Key) -> Loss| {
        let sql = format!(
            "SELECT DISTINCT key FROM {table} CROSS JOIN carried USING (key) WHERE remote = ? AND origin <> ? AND {condition}"
        );
        writer.db.rows(&sql, params![no, state.echo], |row| row.get(0).map(loss))
    };
    let losses =
        [old("tombstones", "true", Loss::Whole)?, old("stamps", "field = 'redone'", Loss::Words)?]
            .concat();
    confine(writer, &losses, &Shares::new())
}

fn confine(writer: &Writer, losses: &[Loss], shares: &Shares) -> Result<()> {
    let (ledgers, mut made_here, mut drawers) = (ledger::all(writer)?, None, HashSet::new());
    for &loss in losses {
        let is_confined = tombstones::is_confined(writer, loss)?;
        if is_confined && matches!(loss, Loss::Whole(_)) {
            continue;
        }
        let (mut told, mut is_kept_from_any) = (Vec::new(), false);
        for (address, Ledger { no, state }) in &ledgers {
            let envelopes = envelopes_with(writer, *no, loss.key())?;
            let right = |envelope| Right::to(envelope, state, shares.get(address));
            let may_tell = match envelopes.iter().map(right).max() {
                None => continue,
                Some(Right::None) => false,
                Some(Right::Recall) => {
                    let made = made_here.take().map_or_else(|| self::made_here(writer), Ok)?;
                    made_here.insert(made).contains(&loss.key())
                }
                Some(Right::Delete) => true,
            };
            told.extend(may_tell.then_some(*no));
            is_kept_from_any |= !may_tell;
        }
        if is_kept_from_any {
            tombstones::mark_confined(writer, loss)?;
            let sql = "SELECT drawer FROM tombstones WHERE key = ? AND drawer NOT NULL";
            drawers.extend(writer.db.value::<DrawerNo>(sql, [loss.key()])?);
        }
        if is_kept_from_any || is_confined {
            told.into_iter().try_for_each(|remote| permit(writer, remote, loss))?;
        }
    }
    if drawers.is_empty() { Ok(()) } else { confine_aliases(writer, &drawers) }
}

/// A batch may have one of these drawers under what was only its alias here.
fn confine_aliases(writer: &Writer, drawers: &HashSet<DrawerNo>) -> Result<()> {
    let sql = "SELECT key, drawer FROM tombstones WHERE drawer NOT NULL";
    let buried: Vec<(Key, DrawerNo)> = writer.db.rows(sql, [], |row| row.try_into())?;
    let mut aliases = buried.into_iter().filter(|(_, drawer)| drawers.contains(drawer));
    aliases.try_for_each(|(key, _)| tombstones::mark_confined(writer, Loss::Whole(key)))
}

pub(crate) fn permit(writer: &Writer, remote: RemoteNo, loss: Loss) -> Result<()> {
    ledger::carry(writer, remote, PERMIT, &[loss.mark()])
}

/// What forgetting may do to a batch.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Right {
    None,
    /// It may take back what this palace has sent, and nothing of anyone else's.
    Recall,
    Delete,
}

impl Right {
    /// `share` is what the settings say, if the remote has a name.
    fn to(
        envelope: &Envelope,
        state: &LedgerState,
        share: Option<&Option<HashSet<WingId>>>,
    ) -> Self {
        let is_in_settings = share.is_some_and(|wings| {
            wings
                .as_ref()
                .is_none_or(|wings| envelope.wings.iter().any(|wing| wings.contains(wing)))
        });
        let was_shared = state.has_shared(envelope);
        let is_shared =
            is_in_settings || (was_shared && (share.is_none() || state.is_shared_by_flags));
        match () {
            () if is_shared && !state.read_only.contains(&envelope.shelf) => Self::Delete,
            () if is_shared || was_shared => Self::Recall,
            () => Self::None,
        }
    }
}
