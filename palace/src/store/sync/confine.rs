//! Forgetting what a remote has only given to this palace must never delete it there.
//!
//! Such a forgetting is *confined*. Its mark is a second tombstone, so it goes wherever the first does:
//! into exports, backups and other palaces. The remotes that may still be told are only in the ledger,
//! so losing that keeps it from more of them, never fewer.

use std::collections::{HashMap, HashSet};

use rusqlite::params;

use crate::config::Config;
use crate::error::Result;
use crate::id::{self, BatchNo, DrawerNo, Key, RecordId, RemoteNo, WingId};
use crate::store::{Queries, Store, Writer};
use crate::sync::{Address, Envelope, Ledger, Parcel, Scope, State};

/// In `carried`, for a remote that may be told of what is confined.
const PERMIT: BatchNo = BatchNo(0);

/// The remote that something is written for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Audience {
    pub(crate) remote: RemoteNo,
    pub(crate) is_own: bool,
}

/// What forgetting did to something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    Whole(Key),
    /// It took a title, a name or a mention from it.
    Words(Key),
}

impl Loss {
    fn key(self) -> Key {
        let (Self::Whole(key) | Self::Words(key)) = self;
        key
    }

    fn mark(self) -> Key {
        match self {
            Self::Whole(key) => id::derive("confined", &[&key]),
            Self::Words(key) => id::derive("confined words", &[&key]),
        }
    }
}

/// What the settings let each named remote receive, by its address. None stands for every wing.
type Shares = HashMap<String, Option<HashSet<WingId>>>;

impl Store {
    pub(in crate::store) fn is_confined(&self, loss: Loss) -> Result<bool> {
        self.is_forgotten(loss.mark())
    }

    pub(crate) fn may_tell(&self, audience: Audience, loss: Loss) -> Result<bool> {
        Ok(!self.is_confined(loss)?
            || self.is_carried(audience.remote, loss.mark())?
            || (audience.is_own && !self.has_forgotten_itself(loss.mark())?))
    }

    /// Adds to a batch what tells of a loss: its tombstone and its mark, if it has those.
    pub(crate) fn tell(&self, parcel: &mut Parcel, loss: Loss) -> Result<()> {
        parcel.tombstones.extend(self.is_confined(loss)?.then(|| RecordId(loss.mark())));
        if let Loss::Whole(key) = loss {
            parcel.tombstones.insert(RecordId(key));
        }
        Ok(())
    }

    /// Settings that cannot be read leave it to the ledger.
    fn shares(&self) -> Result<Shares> {
        let mut shares = Shares::new();
        for remote in
            Config::read(&self.folder).into_iter().flat_map(|config| config.remotes.into_values())
        {
            let Ok(address) = Address::parse(&remote.address, self.folder.path()) else { continue };
            let families = self.families_in(&remote.scope())?.into_iter();
            let wings = (remote.scope() != Scope::All)
                .then(|| families.flat_map(|family| family.1).collect());
            shares.insert(address.to_string(), wings);
        }
        Ok(shares)
    }

    fn envelopes_with(&self, remote: RemoteNo, key: Key) -> Result<Vec<Envelope>> {
        let sql = "SELECT envelope FROM carried c JOIN batches b ON b.no = c.batch WHERE key = ? AND c.remote = ? AND envelope NOT NULL";
        let found: Vec<String> = self.db.rows(sql, params![key, remote], |row| row.get(0))?;
        Ok(found.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }

    /// Of all that forgetting has touched, what this palace made itself.
    fn made_here(&self) -> Result<HashSet<Key>> {
        let sql = "SELECT key FROM (SELECT key, origin, min(seq) FROM journal
                                    WHERE key IN (SELECT key FROM tombstones UNION SELECT key FROM stamps WHERE field = 'redone') GROUP BY key)
                   WHERE origin = (SELECT origin FROM palace)";
        Ok(self.db.rows(sql, [], |row| row.get(0))?.into_iter().collect())
    }
}

impl Writer<'_> {
    /// Judges what this transaction has forgotten, after this entry of the journal.
    pub(in crate::store) fn confine_new(&self, after: u64) -> Result<()> {
        if self.purge_owed()?.is_none() || self.ledgers()?.is_empty() {
            return Ok(());
        }
        let new = |table: &str, condition: &str, loss: fn(Key) -> Loss| {
            let sql = format!(
                "SELECT DISTINCT key FROM journal j CROSS JOIN {table} x USING (key) CROSS JOIN palace p
                 WHERE seq > ? AND x.origin = p.origin AND x.clock > p.clock AND {condition}"
            );
            self.db.rows(&sql, [after], |row| row.get(0).map(loss))
        };
        let losses = [
            new("tombstones", "true", Loss::Whole)?,
            new("stamps", "field = 'redone'", Loss::Words)?,
        ]
        .concat();
        if losses.is_empty() { Ok(()) } else { self.confine(&losses, &self.shares()?) }
    }

    /// Judges tombstones that have come from elsewhere, or that a remote turns out to have batches for.
    pub(crate) fn confine_found(&self, ledger: &Ledger, keys: &[Key]) -> Result<()> {
        let mut losses = Vec::new();
        for &key in keys {
            let sql = "SELECT key FROM tombstones WHERE key = ? AND origin <> ?";
            losses.extend(self.db.value(sql, params![key, ledger.state.echo])?.map(Loss::Whole));
        }
        self.confine(&losses, &self.shares()?)
    }

    /// Judges what a release without these marks forgot, by what had been shared until now.
    pub(crate) fn confine_old(&self, Ledger { no, state }: &Ledger) -> Result<()> {
        let old = |table: &str, condition: &str, loss: fn(Key) -> Loss| {
            let sql = format!(
                "SELECT DISTINCT key FROM {table} CROSS JOIN carried USING (key) WHERE remote = ? AND origin <> ? AND {condition}"
            );
            self.db.rows(&sql, params![no, state.echo], |row| row.get(0).map(loss))
        };
        let losses = [
            old("tombstones", "true", Loss::Whole)?,
            old("stamps", "field = 'redone'", Loss::Words)?,
        ]
        .concat();
        self.confine(&losses, &Shares::new())
    }

    fn confine(&self, losses: &[Loss], shares: &Shares) -> Result<()> {
        let (ledgers, mut made_here, mut drawers) = (self.ledgers()?, None, HashSet::new());
        for &loss in losses {
            let is_confined = self.is_confined(loss)?;
            if is_confined && matches!(loss, Loss::Whole(_)) {
                continue;
            }
            let (mut told, mut is_kept_from_any) = (Vec::new(), false);
            for (address, Ledger { no, state }) in &ledgers {
                let envelopes = self.envelopes_with(*no, loss.key())?;
                let right = |envelope| Right::to(envelope, state, shares.get(address));
                let may_tell = match envelopes.iter().map(right).max() {
                    None => continue,
                    Some(Right::None) => false,
                    Some(Right::Recall) => {
                        let made = made_here.take().map_or_else(|| self.made_here(), Ok)?;
                        made_here.insert(made).contains(&loss.key())
                    }
                    Some(Right::Delete) => true,
                };
                told.extend(may_tell.then_some(*no));
                is_kept_from_any |= !may_tell;
            }
            if is_kept_from_any {
                self.mark_confined(loss)?;
                let sql = "SELECT drawer FROM tombstones WHERE key = ? AND drawer NOT NULL";
                drawers.extend(self.db.value::<DrawerNo>(sql, [loss.key()])?);
            }
            if is_kept_from_any || is_confined {
                told.into_iter().try_for_each(|remote| self.permit(remote, loss))?;
            }
        }
        if drawers.is_empty() { Ok(()) } else { self.confine_aliases(&drawers) }
    }

    pub(in crate::store) fn mark_confined(&self, loss: Loss) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO tombstones SELECT ?, NULL, clock, origin FROM palace";
        Ok(self.db.run(sql, [loss.mark()]).map(drop)?)
    }

    /// A batch may have one of these drawers under what was only its alias here.
    fn confine_aliases(&self, drawers: &HashSet<DrawerNo>) -> Result<()> {
        let sql = "SELECT key, drawer FROM tombstones WHERE drawer NOT NULL";
        let buried: Vec<(Key, DrawerNo)> = self.db.rows(sql, [], |row| row.try_into())?;
        let mut aliases = buried.into_iter().filter(|(_, drawer)| drawers.contains(drawer));
        aliases.try_for_each(|(key, _)| self.mark_confined(Loss::Whole(key)))
    }

    pub(super) fn permit(&self, remote: RemoteNo, loss: Loss) -> Result<()> {
        self.carry(remote, PERMIT, &[loss.mark()])
    }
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
    fn to(envelope: &Envelope, state: &State, share: Option<&Option<HashSet<WingId>>>) -> Self {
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
