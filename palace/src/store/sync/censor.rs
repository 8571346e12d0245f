//! Taking out of a batch what has been forgotten here, and the names that forgetting has changed.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::id::{DrawerId, Key};
use crate::store::Store;
use crate::store::journal::Field;
use crate::sync::{
    DrawerRecord, FactRecord, Parcel, Spot, ThreadRecord, TunnelRecord, VectorRecord,
};

impl Store {
    /// The keys in a batch that have a tombstone, or whose drawers have one under an alias.
    pub(super) fn forgotten_in(&self, parcel: &Parcel) -> Result<BTreeSet<Key>> {
        let mut forgotten = BTreeSet::new();
        if !self.has_tombstones()? {
            return Ok(forgotten);
        }
        let aliases = parcel
            .drawers
            .iter()
            .flat_map(|drawer| drawer.aliases.iter().map(|alias| (alias.0, drawer.id.0)));
        for (key, owner) in parcel.keys().into_iter().map(|key| (key, key)).chain(aliases) {
            forgotten.extend(self.is_forgotten(key)?.then_some(owner));
        }
        Ok(forgotten)
    }

    /// What it leaves blank loses to the present values, which travel as any change does.
    pub(crate) fn censor(&self, parcel: &mut Parcel) -> Result<()> {
        parcel.bury(&self.forgotten_in(parcel)?);
        self.drop_withdrawn(parcel)?;
        self.drop_lost_quotes(&mut parcel.facts)?;
        for vectors in std::mem::take(&mut parcel.vectors) {
            if !self.is_of_lost_words(&vectors)? {
                parcel.vectors.push(vectors);
            }
        }
        parcel.drawers.iter_mut().try_for_each(|drawer| self.censor_drawer(drawer))?;
        parcel.threads.iter_mut().try_for_each(|thread| self.censor_thread(thread))?;
        parcel.tunnels.iter_mut().try_for_each(|tunnel| self.censor_tunnel(tunnel))
    }

    pub(super) fn drop_withdrawn(&self, parcel: &mut Parcel) -> Result<()> {
        for id in parcel.drawers.iter().map(|drawer| drawer.id).collect::<Vec<_>>() {
            match self.withdrawals(id)? {
                0 => {}
                count => parcel.withdraw(id, count),
            }
        }
        Ok(())
    }

    pub(super) fn drop_lost_quotes(&self, facts: &mut [FactRecord]) -> Result<()> {
        for (drawer, quote) in facts.iter_mut().flat_map(|fact| &mut fact.evidence) {
            if let Some(words) = quote
                && self.has_lost_words(self.own_id(*drawer)?)?
                && !self.still_says(*drawer, words)?
            {
                *quote = None;
            }
        }
        Ok(())
    }

    fn is_of_lost_words(&self, vectors: &VectorRecord) -> Result<bool> {
        if !self.has_lost_words(self.own_id(vectors.drawer)?)? {
            return Ok(false);
        }
        let here = self.known(vectors.drawer.0)?.map(|known| self.whereabouts(known.no));
        Ok(here.transpose()?.flatten().is_none_or(|(.., version)| version != vectors.of))
    }

    /// A batch may know a drawer by what is an alias here.
    fn own_id(&self, id: DrawerId) -> Result<DrawerId> {
        Ok(self.known(id.0)?.map_or(id, |known| known.id))
    }

    fn is_redone(&self, key: Key) -> Result<bool> {
        self.is_chosen(key, Field::Redone)
    }

    fn is_razed(&self, spot: &Spot) -> Result<bool> {
        spot.key().map_or(Ok(false), |room| self.is_forgotten(room))
    }

    pub(crate) fn censor_drawer(&self, drawer: &mut DrawerRecord) -> Result<()> {
        if let Some(known) = self.known(drawer.id.0)?
            && (self.is_redone(known.id.0)? || self.is_razed(&drawer.place.value.spot)?)
            && let Some(present) = self.drawer_record(known.no)?
        {
            drawer.heed_erasure(&present);
            drawer.mentions.give_way(&present.mentions);
            drawer.invalidates_when.give_way(&present.invalidates_when);
            drawer.place.give_way(&present.place);
        }
        Ok(())
    }

    fn censor_thread(&self, thread: &mut ThreadRecord) -> Result<()> {
        let place = thread.place.value.as_ref();
        let is_razed = place.map_or(Ok(false), |place| self.is_razed(&place.spot))?;
        if (is_razed || self.is_redone(thread.id.0)?)
            && let Some(present) = self.thread_record(thread.id)?
        {
            thread.title.give_way(&present.title);
            thread.about.give_way(&present.about);
            match present.place.value {
                Some(_) => thread.place.give_way(&present.place),
                None => thread.place.withdraw(),
            }
        }
        Ok(())
    }

    fn censor_tunnel(&self, tunnel: &mut TunnelRecord) -> Result<()> {
        let [one, other] = &tunnel.ends.value.0;
        if (self.is_redone(tunnel.id.0)? || self.is_razed(one)? || self.is_razed(other)?)
            && let Some(present) = self.tunnel_record(tunnel.id)?
        {
            tunnel.ends.give_way(&present.ends);
            tunnel.label.give_way(&present.label);
        }
        Ok(())
    }
}
