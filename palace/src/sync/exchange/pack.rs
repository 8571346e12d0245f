//! Filling one batch. Each thing is read as it is now, and is left out if it has left the shelf.

use std::collections::HashSet;

use super::plan::Shelves;
use crate::error::Result;
use crate::id::{DrawerNo, Key, ThreadId, WingId};
use crate::index::VectorTrade;
use crate::store::{Audience, Item, Loss, Store, Subject};
use crate::sync::{Parcel, Spot};

/// A batch is merged in one transaction, which a hook may have to wait for.
const MOST_THINGS: usize = 500;
const MOST_BYTES: usize = 4 << 20;

pub(super) struct Packer<'a> {
    store: &'a Store,
    audience: Audience,
    shelves: &'a Shelves,
    vectors: Option<&'a VectorTrade<'a>>,
    packed: HashSet<Subject>,
    bytes: usize,
    pub(super) parcel: Parcel,
    pub(super) forgotten_drawers: u64,
    pub(super) damaged: Vec<DrawerNo>,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        store: &'a Store,
        audience: Audience,
        shelves: &'a Shelves,
        vectors: Option<&'a VectorTrade<'a>>,
        parcel: Parcel,
    ) -> Self {
        let (packed, damaged) = (HashSet::new(), Vec::new());
        Self {
            store,
            audience,
            shelves,
            vectors,
            packed,
            bytes: 0,
            parcel,
            forgotten_drawers: 0,
            damaged,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        let Parcel { drawers, facts, vectors, threads, tombstones, .. } = &self.parcel;
        let things =
            drawers.len().max(vectors.len()) + facts.len() + threads.len() + tombstones.len() / 16;
        things >= MOST_THINGS || self.bytes >= MOST_BYTES
    }

    pub(super) fn take(&mut self, item: Item) -> Result<()> {
        if let Subject::Tombstone(key) = item.subject {
            if !self.store.may_tell(self.audience, Loss::Whole(key))? {
                return Ok(());
            }
            self.forgotten_drawers += u64::from(item.wing.is_some());
        }
        self.add(item.subject)
    }

    fn add(&mut self, subject: Subject) -> Result<()> {
        if !self.packed.insert(subject.clone()) {
            return Ok(());
        }
        let store = self.store;
        match subject {
            Subject::Wing(wing) => {
                let family = store.family(wing)?;
                self.packed.extend(family.iter().map(|wing| Subject::Wing(wing.id)));
                self.parcel.wings.extend(family);
            }
            Subject::Room(room) => {
                if let Some(room) = store.room_record(room)?
                    && self
                        .admit(std::iter::once(&room.spot.value).chain(&room.merged_into.value))?
                {
                    self.parcel.rooms.push(room);
                }
            }
            Subject::Thread(thread) => {
                if let Some(mut thread) = store.thread_record(thread)?
                    && let Some(place) = &thread.place.value
                    && self.admit([&place.spot])?
                {
                    if !self.tells_losses_of(thread.id.0)? {
                        thread.withhold_losses();
                    }
                    self.parcel.threads.push(thread);
                }
            }
            Subject::Tunnel(tunnel) => {
                if let Some(tunnel) = store.tunnel_record(tunnel)?
                    && self.admit(&tunnel.ends.value.0)?
                {
                    self.parcel.tunnels.push(tunnel);
                }
            }
            Subject::Drawer(drawer) => self.add_drawer(drawer)?,
            Subject::Vectors(drawer) => self.add_vectors(drawer)?,
            Subject::Fact(fact) => self.add_fact(fact)?,
            Subject::Name(name) => {
                let mut aliases = store.alias_records(&name)?;
                aliases.retain(|alias| !self.parcel.aliases.contains(alias));
                self.parcel.aliases.extend(aliases);
            }
            Subject::Predicate(predicate) => {
                self.parcel.cardinalities.extend(store.cardinality_records(&predicate)?)
            }
            Subject::Tombstone(key) => {
                let drawer = Store::withdrawn_by(key);
                match store.withdrawals(drawer)? {
                    0 => store.tell(&mut self.parcel, Loss::Whole(key))?,
                    count => _ = self.parcel.withdrawn.insert(drawer, count),
                }
            }
        }
        Ok(())
    }

    /// Whether the remote may learn what forgetting has taken from a thing. If so, its mark is packed.
    fn tells_losses_of(&mut self, key: Key) -> Result<bool> {
        let may_tell = self.store.may_tell(self.audience, Loss::Words(key))?;
        if may_tell {
            self.store.tell(&mut self.parcel, Loss::Words(key))?;
        }
        Ok(may_tell)
    }

    fn is_here(&self, wing: WingId) -> bool {
        self.parcel.envelope.wings.contains(&wing)
    }

    /// Whether all of these rooms are on the shelf. If so, their wings are packed.
    fn admit<'s>(&mut self, spots: impl IntoIterator<Item = &'s Spot>) -> Result<bool> {
        let wings: Vec<WingId> = spots.into_iter().map(|spot| spot.wing).collect();
        let are_here = wings.iter().all(|wing| self.is_here(*wing));
        wings
            .into_iter()
            .filter(|_| are_here)
            .try_for_each(|wing| self.add(Subject::Wing(wing)))?;
        Ok(are_here)
    }

    fn add_drawer(&mut self, no: DrawerNo) -> Result<()> {
        let Some(mut drawer) = self.store.drawer_record(no)? else {
            self.damaged.push(no);
            return Ok(());
        };
        if !self.admit([&drawer.place.value.spot])? {
            return Ok(());
        }
        if drawer.mentions.version.by_person && !self.tells_losses_of(drawer.id.0)? {
            drawer.mentions.withdraw();
        }
        // A fork in a wing that is not shared is nobody's business.
        for (thread, position) in std::mem::take(&mut drawer.members) {
            if Some(thread) == drawer.thread || self.is_shared(thread)? {
                self.add(Subject::Thread(thread))?;
                drawer.members.push((thread, position));
            }
        }
        let earlier = drawer.earlier.iter().map(|earlier| earlier.body.len());
        self.bytes += drawer.text.value.body.len() + earlier.sum::<usize>();
        self.parcel.drawers.push(drawer);
        self.add(Subject::Vectors(no))
    }

    fn is_shared(&self, thread: ThreadId) -> Result<bool> {
        let place = self.store.thread_record(thread)?.and_then(|thread| thread.place.value);
        Ok(place.is_some_and(|place| self.shelves.contains_key(&Some(place.spot.wing))))
    }

    fn add_vectors(&mut self, no: DrawerNo) -> Result<()> {
        if let Some(vectors) = self.vectors
            && let Some((id, wing, version)) = self.store.whereabouts(no)?
            && self.is_here(wing)
            && let Some(record) = vectors.record(no, id, version)
            && !self
                .store
                .is_carried(self.audience.remote, record.key(&self.parcel.envelope.shelf))?
        {
            self.bytes +=
                record.passages.iter().map(|passage| passage.numbers.len()).sum::<usize>();
            self.parcel.vectors.push(record);
        }
        Ok(())
    }

    fn add_fact(&mut self, id: Key) -> Result<()> {
        let Some(fact) = self.store.fact_record(id, |wing| self.is_here(wing))? else {
            return Ok(());
        };
        let stated = fact.wing.filter(|wing| self.is_here(*wing));
        if stated.is_none() && fact.evidence.is_empty() && !self.shelves.contains_key(&None) {
            return Ok(());
        }
        let names = [&fact.subject, &fact.object].map(|name| Subject::Name(name.clone()));
        let along = names.into_iter().chain([Subject::Predicate(fact.predicate.clone())]);
        along.chain(stated.map(Subject::Wing)).try_for_each(|subject| self.add(subject))?;
        self.parcel.facts.push(fact);
        Ok(())
    }
}
