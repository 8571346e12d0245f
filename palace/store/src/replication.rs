//! The store's part in syncing: what has changed, as records, and merging the records of others.

mod censor;
mod changes;
mod confine;
mod drawer_records;
mod fact_records;
mod room_records;
mod settle;
mod thread_records;
mod wing_records;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use loci_core::{
    DrawerId, Key, RemoteNo, Result, RoomNo, Scope, Standpoint, SyncBatch, Teller, ThreadNo,
    Version, Warnings, WingId,
};
use rusqlite::params;

pub(crate) use self::censor::drop_lost_quotes;
pub use self::censor::{censor, censor_drawer};
use self::censor::{drop_withdrawn, forgotten_in};
pub use self::changes::{ChangeEntry, Changed, burials, changes};
pub(crate) use self::confine::confine_new;
use self::confine::permit;
pub use self::confine::{Audience, confine_found, confine_old, may_tell, tell};
pub use self::drawer_records::{drawer_record, has_removed, is_outdated_by, whereabouts};
pub use self::fact_records::{alias_records, cardinality_records, fact_record};
pub(crate) use self::room_records::spot;
pub use self::room_records::{room_record, tunnel_record};
pub use self::settle::settle;
pub use self::thread_records::thread_record;
pub use self::wing_records::{families_in, family, newly_shared};
use crate::db::{Change, Store, Writer};
use crate::sql::Queries;
use crate::tombstones::{self, Loss};
use crate::{corrections, tellers};

/// The terms on which a remote's records are merged.
pub struct MergeOptions<'a> {
    /// The origin under which what they change is journalled.
    pub echo: i64,
    /// What may be sent to any remote. No record gets a wing into one of these.
    pub scopes: &'a [Scope],
    /// The wings that this remote knows. No record moves anything out of another.
    pub familiar: HashSet<WingId>,
    /// Who the user is there, and whether only they write to it.
    pub standpoint: &'a Standpoint,
    /// Whether its personal wing is the user's.
    pub shares_personal: bool,
}

/// What merging one batch did.
#[derive(Debug, Default)]
pub struct Merged {
    /// The drawers that were new or changed, by this palace's ids.
    pub drawers: Vec<DrawerId>,
    pub facts: u64,
    pub withdrawn: u64,
    /// This palace's own ids for drawers that the batch has under others.
    pub local_keys: Vec<Key>,
    pub warnings: Warnings,
}

/// One batch on its way in.
pub(crate) struct Merger<'a> {
    pub(crate) writer: &'a Writer<'a>,
    options: MergeOptions<'a>,
    /// The threads that got drawers, each with the first position that two of them wanted.
    pub(crate) joined: BTreeMap<ThreadNo, Option<u32>>,
    pub(crate) merged: Merged,
    /// Whether this palace has written under each origin that was asked about.
    own_origins: HashMap<i64, bool>,
}

impl<'a> Merger<'a> {
    pub(crate) fn new(writer: &'a Writer, options: MergeOptions<'a>) -> Self {
        Self {
            writer,
            options,
            joined: BTreeMap::new(),
            merged: Merged::default(),
            own_origins: HashMap::new(),
        }
    }

    /// Journals a change that the remote knows of.
    fn echo(&self, change: Change, key: Key) -> Result<()> {
        Ok(self.writer.record_as(self.options.echo, change, key).map(drop)?)
    }

    fn may_leave(&self, room: RoomNo) -> Result<bool> {
        Ok(self.options.familiar.contains(&spot(self.writer, room)?.wing))
    }

    /// Notes whose something is that is here already. Returns whether that is another than it was.
    fn revise_teller(
        &mut self,
        key: Key,
        born: Version,
        teammate: Option<&Teller>,
    ) -> Result<bool> {
        tellers::revise(self.writer, key, teammate, || {
            Ok(match self.own_origins.entry(born.origin) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => {
                    *place.insert(tellers::has_written_as(self.writer, born.origin)?)
                }
            })
        })
    }

    fn take_tombstone(&mut self, key: Key) -> Result<()> {
        if !tombstones::is_forgotten(self.writer, key)? {
            let stamp = self.writer.record_as(self.options.echo, Change::Forgotten, key)?;
            let sql = "INSERT INTO tombstones VALUES (?, NULL, ?, ?)";
            self.writer.db.run(sql, params![key, stamp.clock, stamp.origin])?;
        }
        Ok(())
    }
}

/// Merges a batch. What its tombstones take, and what its redirects move, waits for
/// [`settle()`], so that the batches that tell more about it can come first.
pub fn merge(
    writer: &Writer,
    mut batch: SyncBatch,
    remote: RemoteNo,
    options: MergeOptions,
) -> Result<Merged> {
    let (echo, mut merger) = (options.echo, Merger::new(writer, options));
    batch.tombstones.iter().try_for_each(|key| merger.take_tombstone(key.0))?;
    for key in &batch.tombstones {
        // The remote has been told already.
        if tombstones::is_confined(writer, Loss::Whole(key.0))? {
            permit(writer, remote, Loss::Whole(key.0))?;
        }
    }
    // The same message may have been forgotten here under another id.
    let forgotten = forgotten_in(writer, &batch)?;
    for &(key, owner) in &forgotten {
        if !tombstones::is_forgotten(writer, owner)? {
            tombstones::bury(writer, Change::Forgotten, owner)?;
            if tombstones::is_confined(writer, Loss::Whole(key))? {
                tombstones::mark_confined(writer, Loss::Whole(owner))?;
            }
        }
    }
    batch.bury(&forgotten.into_iter().map(|(_, owner)| owner).collect());
    let refiled = batch.drawers.iter().map(|drawer| (drawer.id, drawer.withdrawals));
    for (id, count) in refiled.filter(|(_, count)| *count > 0).chain(batch.withdrawn.clone()) {
        merger.merged.withdrawn +=
            u64::from(corrections::take_withdrawal(writer, id, count, echo)?);
    }
    drop_withdrawn(writer, &mut batch)?;

    merger.take_wings(&batch.wings)?;
    batch.rooms.into_iter().try_for_each(|room| merger.take_room(room))?;
    batch.threads.iter().try_for_each(|thread| merger.take_thread(thread))?;
    batch.drawers.into_iter().try_for_each(|drawer| merger.take_drawer(drawer))?;
    batch.threads.into_iter().try_for_each(|thread| merger.place_thread(thread))?;
    merger.order_threads()?;
    batch.tunnels.into_iter().try_for_each(|tunnel| merger.take_tunnel(tunnel))?;
    drop_lost_quotes(writer, &mut batch.facts)?;
    batch.facts.iter().try_for_each(|fact| merger.take_fact(fact))?;
    batch.aliases.iter().try_for_each(|alias| merger.take_alias(alias))?;
    batch.cardinalities.iter().try_for_each(|declared| merger.take_cardinality(declared))?;
    Ok(merger.merged)
}

/// Lets `read` at a palace that has only a batch's facts, and is gone afterwards. Those that this one
/// has forgotten are left out, and those that it has ended are ended.
pub fn with_only<T>(
    store: &Store,
    mut batch: SyncBatch,
    standpoint: &Standpoint,
    read: impl FnOnce(&Store) -> Result<T>,
) -> Result<T> {
    batch.bury(&forgotten_in(store, &batch)?.into_iter().map(|(_, owner)| owner).collect());
    drop_lost_quotes(store, &mut batch.facts)?;
    let known =
        batch.facts.iter().filter_map(|fact| fact_record(store, fact.id.0, |_| false).transpose());
    let known = known.collect::<Result<Vec<_>>>()?;
    store.in_scratch(|writer| {
        let options = |standpoint| MergeOptions {
            echo: 0,
            scopes: &[],
            familiar: HashSet::new(),
            standpoint,
            shares_personal: false,
        };
        let at_home = Standpoint { is_own: true, ..standpoint.clone() };
        let mut merger = Merger::new(writer, options(&at_home));
        known.iter().try_for_each(|fact| merger.take_fact(fact))?;
        let mut merger = Merger::new(writer, options(standpoint));
        batch.facts.iter().try_for_each(|fact| merger.take_fact(fact))?;
        batch.aliases.iter().try_for_each(|alias| merger.take_alias(alias))?;
        batch.cardinalities.iter().try_for_each(|declared| merger.take_cardinality(declared))?;
        read(writer)
    })
}
