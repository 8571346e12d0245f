//! Filling one batch. Each thing is read as it is now, and is left out if it has left the shelf.

use std::collections::HashSet;

use loci_core::{
    DrawerNo, Key, Kind, Result, RoomRef, SyncBatch, ThreadId, VectorStore, Version, Voice, WingId,
};
use loci_store::{
    Audience, ChangeEntry, Changed, Loss, Store, alias_records, cardinality_records, drawer_record,
    drawers, fact_record, family, ledger, may_tell, room_record, tell, tellers, thread_record,
    tombstones, tunnel_record, whereabouts,
};

use super::SyncOptions;
use super::plan::{Shelves, is_taken};

/// A batch is merged in one transaction, which a hook may have to wait for.
const MOST_THINGS: usize = 500;
const MOST_BYTES: usize = 4 << 20;

pub(super) fn is_full(batch: &SyncBatch, bytes: usize) -> bool {
    let SyncBatch { drawers, facts, vectors, threads, tombstones, .. } = batch;
    // Vectors ride along with their drawers, and a tombstone costs little to merge.
    let things =
        drawers.len().max(vectors.len()) + facts.len() + threads.len() + tombstones.len() / 16;
    things >= MOST_THINGS || bytes >= MOST_BYTES
}

pub(super) struct Packer<'a> {
    store: &'a Store,
    audience: Audience,
    options: &'a SyncOptions,
    shelves: &'a Shelves,
    vectors: Option<&'a dyn VectorStore>,
    packed: HashSet<Changed>,
    bytes: usize,
    pub(super) batch: SyncBatch,
    pub(super) forgotten_drawers: u64,
    pub(super) damaged: Vec<DrawerNo>,
}

impl<'a> Packer<'a> {
    pub(super) fn new(
        store: &'a Store,
        audience: Audience,
        options: &'a SyncOptions,
        shelves: &'a Shelves,
        vectors: Option<&'a dyn VectorStore>,
        batch: SyncBatch,
    ) -> Self {
        let (packed, damaged) = (HashSet::new(), Vec::new());
        Self {
            store,
            audience,
            options,
            shelves,
            vectors,
            packed,
            bytes: 0,
            batch,
            forgotten_drawers: 0,
            damaged,
        }
    }

    pub(super) fn is_full(&self) -> bool {
        is_full(&self.batch, self.bytes)
    }

    pub(super) fn take(&mut self, item: ChangeEntry) -> Result<()> {
        if let Changed::Tombstone(key) = item.subject {
            if !may_tell(self.store, self.audience, Loss::Whole(key))? {
                return Ok(());
            }
            self.forgotten_drawers += u64::from(item.wing.is_some());
        }
        self.add(item.subject)
    }

    /// Packs a thing with all that it refers to, so that the batch needs no other.
    fn add(&mut self, subject: Changed) -> Result<()> {
        if !self.packed.insert(subject.clone()) {
            return Ok(());
        }
        let store = self.store;
        match subject {
            Changed::Wing(wing) => {
                let family = family(store, wing)?;
                self.packed.extend(family.iter().map(|wing| Changed::Wing(wing.id)));
                self.batch.wings.extend(family);
            }
            Changed::Room(room) => {
                if let Some(room) = room_record(store, room)?
                    && self
                        .admit(std::iter::once(&room.spot.value).chain(&room.merged_into.value))?
                {
                    self.batch.rooms.push(room);
                }
            }
            Changed::Thread(thread) => {
                if let Some(mut thread) = thread_record(store, thread)?
                    && let Some(place) = &thread.place.value
                    && self.admit([&place.spot])?
                {
                    if !self.tells_losses_of(thread.id.0)? {
                        thread.withhold_losses();
                    }
                    if !self.options.kinds.has(Kind::Messages) {
                        thread.title.withdraw();
                        thread.about.withdraw();
                    }
                    self.batch.threads.push(thread);
                }
            }
            Changed::Tunnel(tunnel) => {
                if let Some(tunnel) = tunnel_record(store, tunnel)?
                    && self.admit(&tunnel.ends.value.0)?
                {
                    self.batch.tunnels.push(tunnel);
                }
            }
            Changed::Drawer(drawer) => self.add_drawer(drawer)?,
            Changed::Vectors(drawer) => self.add_vectors(drawer)?,
            Changed::Fact(fact) => self.add_fact(fact)?,
            Changed::Name(name) => {
                let mut aliases = alias_records(store, &name)?;
                aliases.retain(|alias| !self.batch.aliases.contains(alias));
                self.batch.aliases.extend(aliases);
            }
            Changed::Predicate(predicate) => {
                self.batch.cardinalities.extend(cardinality_records(store, &predicate)?)
            }
            Changed::Tombstone(key) => {
                let drawer = tombstones::withdrawn_by(key);
                match tombstones::withdrawals(store, drawer)? {
                    0 => tell(store, &mut self.batch, Loss::Whole(key))?,
                    count => _ = self.batch.withdrawn.insert(drawer, count),
                }
            }
        }
        Ok(())
    }

    /// Whether the remote may learn what forgetting has taken from a thing. If so, its mark is packed.
    fn tells_losses_of(&mut self, key: Key) -> Result<bool> {
        let may_tell = may_tell(self.store, self.audience, Loss::Words(key))?;
        if may_tell {
            tell(self.store, &mut self.batch, Loss::Words(key))?;
        }
        Ok(may_tell)
    }

    fn is_here(&self, wing: WingId) -> bool {
        self.batch.envelope.wings.contains(&wing)
    }

    /// Whether all of these rooms are on the shelf. If so, their wings are packed.
    fn admit<'s>(&mut self, spots: impl IntoIterator<Item = &'s RoomRef>) -> Result<bool> {
        let wings: Vec<WingId> = spots.into_iter().map(|spot| spot.wing).collect();
        let are_here = wings.iter().all(|wing| self.is_here(*wing));
        wings
            .into_iter()
            .filter(|_| are_here)
            .try_for_each(|wing| self.add(Changed::Wing(wing)))?;
        Ok(are_here)
    }

    fn add_drawer(&mut self, no: DrawerNo) -> Result<()> {
        let Some(mut drawer) = drawer_record(self.store, no)? else {
            self.damaged.push(no);
            return Ok(());
        };
        if !self.admit([&drawer.place.value.spot])? {
            return Ok(());
        }
        if drawer.mentions.version.by_person && !self.tells_losses_of(drawer.id.0)? {
            drawer.mentions.withdraw();
        }
        // What a person answered is an agent's question, or its call.
        if drawer.voice == Voice::User
            && !self.options.kinds.has(Kind::Tools)
            && drawer.mentions.value.regarding.take().is_some()
        {
            drawer.mentions.version = Version::default();
        }
        drawer.teller = Some(
            tellers::teammate(self.store, drawer.id.0)?
                .unwrap_or_else(|| self.options.standpoint.user.clone()),
        );
        // A fork in a wing that is not shared is nobody's business.
        for (thread, position) in std::mem::take(&mut drawer.members) {
            if Some(thread) == drawer.thread || self.is_shared(thread)? {
                self.add(Changed::Thread(thread))?;
                drawer.members.push((thread, position));
            }
        }
        let earlier = drawer.earlier.iter().map(|earlier| earlier.body.len());
        self.bytes += drawer.text.value.body.len() + earlier.sum::<usize>();
        self.batch.drawers.push(drawer);
        self.add(Changed::Vectors(no))
    }

    fn is_shared(&self, thread: ThreadId) -> Result<bool> {
        let place = thread_record(self.store, thread)?.and_then(|thread| thread.place.value);
        Ok(place.is_some_and(|place| self.shelves.contains_key(&Some(place.spot.wing))))
    }

    fn add_vectors(&mut self, no: DrawerNo) -> Result<()> {
        if let Some(vectors) = self.vectors
            && let Some((id, wing, version)) = whereabouts(self.store, no)?
            && self.is_here(wing)
            && let Some(record) = vectors.record(no, id, version)
            && !ledger::is_carried(
                self.store,
                self.audience.remote,
                record.key(&self.batch.envelope.shelf),
            )?
        {
            self.bytes +=
                record.passages.iter().map(|passage| passage.numbers.len()).sum::<usize>();
            self.batch.vectors.push(record);
        }
        Ok(())
    }

    fn add_fact(&mut self, id: Key) -> Result<()> {
        let Some(mut fact) = fact_record(self.store, id, |wing| self.is_here(wing))? else {
            return Ok(());
        };
        // A fact goes with its wing or its evidence. One with neither is only for a remote that gets everything.
        let stated = fact.wing.filter(|wing| self.is_here(*wing));
        if stated.is_none() && fact.evidence.is_empty() && !self.shelves.contains_key(&None) {
            return Ok(());
        }
        for (drawer, quote) in fact.evidence.iter_mut().filter(|_| !self.options.kinds.is_all()) {
            let known = drawers::lookup(self.store, drawer.0)?;
            if !known.map_or(Ok(false), |it| {
                is_taken(self.store, &self.options.kinds, &Changed::Drawer(it.no))
            })? {
                *quote = None;
            }
        }
        fact.teller = fact.is_about_its_teller().then(|| self.options.standpoint.user.clone());
        let names = [&fact.subject, &fact.object].map(|name| Changed::Name(name.clone()));
        let along = names.into_iter().chain([Changed::Predicate(fact.predicate.clone())]);
        along.chain(stated.map(Changed::Wing)).try_for_each(|subject| self.add(subject))?;
        self.batch.facts.push(fact);
        Ok(())
    }
}
