//! The store's part in syncing: what has changed, as records, and merging the records of others.

mod censor;
mod changes;
mod confine;
mod drawers;
mod facts;
mod hearsay;
mod ledger;
mod rooms;
mod settle;
mod threads;
mod wings;

use std::collections::{BTreeMap, HashSet};

use rusqlite::params;

pub(crate) use self::changes::{Item, Subject};
pub(crate) use self::confine::{Audience, Loss};
pub(crate) use self::ledger::Tainted;
use super::journal::{Change, Field};
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{DrawerId, Key, RemoteNo, RoomNo, ThreadNo, WingId};
use crate::sync::{Latest, Parcel, Scope, Version};

/// The versions of one thing's fields.
struct Versions {
    born: Version,
    changed: Vec<(String, Version)>,
}

impl Versions {
    fn last_change(&self, field: Field) -> Option<Version> {
        self.changed.iter().find(|(name, _)| name == field.as_str()).map(|(_, version)| *version)
    }

    fn version(&self, field: Field) -> Version {
        self.last_change(field).unwrap_or(self.born)
    }

    fn of<T>(&self, field: Field, value: T) -> Latest<T> {
        Latest { version: self.version(field), value }
    }
}

/// From a row's `clock` and `origin`.
fn birth(row: &rusqlite::Row) -> rusqlite::Result<Version> {
    Ok(Version::birth(row.get("clock")?, row.get("origin")?))
}

impl Store {
    fn versions(&self, key: Key, born: Version) -> Result<Versions> {
        let sql = "SELECT field, by_person, clock, origin FROM stamps WHERE key = ?";
        let changed = self.db.rows(sql, [key], |row| {
            Ok((row.get("field")?, Version { by_person: row.get("by_person")?, ..birth(row)? }))
        })?;
        Ok(Versions { born, changed })
    }
}

impl Writer<'_> {
    /// Stores the versions that differ from those that a thing has.
    fn set_versions(&self, key: Key, born: Version, fields: &[(Field, Version)]) -> Result<()> {
        let present = self.versions(key, born)?;
        self.witness(born.clock);
        for &(field, version) in fields {
            if present.version(field) != version {
                self.witness(version.clock);
                self.db.run(
                    "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?, ?, ?)",
                    params![key, field, version.by_person, version.clock, version.origin],
                )?;
            }
        }
        Ok(())
    }
}

/// The terms on which a remote's records are merged.
pub(crate) struct Welcome<'a> {
    pub(crate) remote: RemoteNo,
    /// The origin under which what they change is journalled.
    pub(crate) echo: i64,
    /// What may be sent to any remote. No record gets a wing into one of these.
    pub(crate) scopes: &'a [Scope],
    /// The wings that this remote knows. No record moves anything out of another.
    pub(crate) familiar: HashSet<WingId>,
    /// Whether only the user writes to it.
    pub(crate) is_own: bool,
    /// Whether its personal wing is the user's.
    pub(crate) shares_personal: bool,
}

/// What merging one batch did.
#[derive(Debug, Default)]
pub(crate) struct Merged {
    /// The drawers that were new or changed, by this palace's ids.
    pub(crate) drawers: Vec<DrawerId>,
    /// How many assertions were.
    pub(crate) facts: u64,
    /// How many drawers it withdrew.
    pub(crate) withdrawn: u64,
    /// This palace's own ids for drawers that the batch has under others.
    pub(crate) local_keys: Vec<Key>,
    pub(crate) warnings: Vec<String>,
}

/// One batch on its way in.
struct Merger<'a> {
    writer: &'a Writer<'a>,
    welcome: &'a Welcome<'a>,
    /// The threads that got drawers, each with the first position that two of them wanted.
    joined: BTreeMap<ThreadNo, Option<u32>>,
    merged: Merged,
}

impl Merger<'_> {
    /// Journals a change that the remote knows of.
    fn echo(&self, change: Change, key: Key) -> Result<()> {
        Ok(self.writer.record_as(self.welcome.echo, change, key).map(drop)?)
    }

    fn may_leave(&self, room: RoomNo) -> Result<bool> {
        Ok(self.welcome.familiar.contains(&self.writer.spot(room)?.wing))
    }

    fn take_tombstone(&mut self, key: Key) -> Result<()> {
        if !self.writer.is_forgotten(key)? {
            let stamp = self.writer.record_as(self.welcome.echo, Change::Forgotten, key)?;
            let sql = "INSERT INTO tombstones VALUES (?, NULL, ?, ?)";
            self.writer.db.run(sql, params![key, stamp.clock, stamp.origin])?;
        }
        Ok(())
    }
}

impl Writer<'_> {
    /// Merges a batch. What its tombstones take, and what its redirects move, waits for
    /// [`Writer::settle`], so that the batches that tell more about it can come first.
    pub(crate) fn merge(&self, mut parcel: Parcel, welcome: &Welcome) -> Result<Merged> {
        let mut merger =
            Merger { writer: self, welcome, joined: BTreeMap::new(), merged: Merged::default() };
        parcel.tombstones.iter().try_for_each(|key| merger.take_tombstone(key.0))?;
        for key in &parcel.tombstones {
            // The remote has been told already.
            if self.is_confined(Loss::Whole(key.0))? {
                self.permit(welcome.remote, Loss::Whole(key.0))?;
            }
        }
        // The same message may have been forgotten here under another id.
        let forgotten = self.forgotten_in(&parcel)?;
        for &(key, owner) in &forgotten {
            if !self.is_forgotten(owner)? {
                self.bury(Change::Forgotten, owner)?;
                if self.is_confined(Loss::Whole(key))? {
                    self.mark_confined(Loss::Whole(owner))?;
                }
            }
        }
        parcel.bury(&forgotten.into_iter().map(|(_, owner)| owner).collect());
        let refiled = parcel.drawers.iter().map(|drawer| (drawer.id, drawer.withdrawals));
        for (id, count) in refiled.filter(|(_, count)| *count > 0).chain(parcel.withdrawn.clone()) {
            merger.merged.withdrawn += u64::from(self.take_withdrawal(id, count, welcome.echo)?);
        }
        self.drop_withdrawn(&mut parcel)?;

        merger.take_wings(&parcel.wings)?;
        parcel.rooms.into_iter().try_for_each(|room| merger.take_room(room))?;
        parcel.threads.iter().try_for_each(|thread| merger.take_thread(thread))?;
        parcel.drawers.into_iter().try_for_each(|drawer| merger.take_drawer(drawer))?;
        parcel.threads.into_iter().try_for_each(|thread| merger.place_thread(thread))?;
        merger.order_threads()?;
        parcel.tunnels.into_iter().try_for_each(|tunnel| merger.take_tunnel(tunnel))?;
        self.drop_lost_quotes(&mut parcel.facts)?;
        parcel.facts.iter().try_for_each(|fact| merger.take_fact(fact))?;
        parcel.aliases.iter().try_for_each(|alias| merger.take_alias(alias))?;
        parcel.cardinalities.iter().try_for_each(|declared| merger.take_cardinality(declared))?;
        Ok(merger.merged)
    }
}
