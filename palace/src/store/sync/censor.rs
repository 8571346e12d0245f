//! Taking out of a batch what has been forgotten here, and the names that forgetting has changed.

use std::collections::BTreeSet;

use super::{Audience, Loss};
use crate::error::Result;
use crate::id::{DrawerId, Key};
use crate::store::Store;
use crate::store::journal::Field;
use crate::sync::{
    DrawerRecord, FactRecord, Parcel, Spot, ThreadRecord, TunnelRecord, VectorRecord,
};

impl Store {
    /// The keys in a batch that have a tombstone, each with the id that it is, or is an alias of.
    pub(super) fn forgotten_in(&self, parcel: &Parcel) -> Result<Vec<(Key, Key)>> {
        let mut forgotten = Vec::new();
        if !self.has_tombstones()? {
            return Ok(forgotten);
        }
        let aliases = parcel
            .drawers
            .iter()
            .flat_map(|drawer| drawer.aliases.iter().map(|alias| (alias.0, drawer.id.0)));
        for (key, owner) in parcel.keys().into_iter().map(|key| (key, key)).chain(aliases) {
            forgotten.extend(self.is_forgotten(key)?.then_some((key, owner)));
        }
        Ok(forgotten)
    }

    /// What it leaves blank loses to the present values, which travel as any change does.
    pub(crate) fn censor(&self, parcel: &mut Parcel, audience: Audience) -> Result<()> {
        let mut forgotten = BTreeSet::new();
        for (key, owner) in self.forgotten_in(parcel)? {
            if self.may_tell(audience, Loss::Whole(key))? && forgotten.insert(owner) {
                self.tell(parcel, Loss::Whole(owner))?;
            }
        }
        parcel.bury(&forgotten);
        self.drop_withdrawn(parcel)?;
        self.drop_lost_quotes(&mut parcel.facts)?;
        let mut reworded = BTreeSet::new();
        for drawer in &mut parcel.drawers {
            let text = drawer.text.clone();
            self.censor_drawer(drawer, audience)?;
            reworded.extend((drawer.text != text).then_some(drawer.id));
        }
        for vectors in std::mem::take(&mut parcel.vectors) {
            if !reworded.contains(&vectors.drawer) && !self.is_of_lost_words(&vectors)? {
                parcel.vectors.push(vectors);
            }
        }
        parcel.threads.iter_mut().try_for_each(|thread| self.censor_thread(thread, audience))?;
        parcel.tunnels.iter_mut().try_for_each(|tunnel| self.censor_tunnel(tunnel, audience))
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

    /// Whether forgetting has changed a thing, or one of its rooms, and the remote may be told.
    fn is_changed<'s>(
        &self,
        key: Key,
        spots: impl IntoIterator<Item = &'s Spot>,
        audience: Audience,
    ) -> Result<bool> {
        for room in spots.into_iter().filter_map(Spot::key) {
            if self.is_forgotten(room)? && self.may_tell(audience, Loss::Whole(room))? {
                return Ok(true);
            }
        }
        Ok(self.is_chosen(key, Field::Redone)? && self.may_tell(audience, Loss::Words(key))?)
    }

    pub(crate) fn censor_drawer(
        &self,
        drawer: &mut DrawerRecord,
        audience: Audience,
    ) -> Result<()> {
        let Some(known) = self.known(drawer.id.0)? else { return Ok(()) };
        let is_changed = self.is_changed(known.id.0, [&drawer.place.value.spot], audience)?;
        if (is_changed || self.has_erased_texts(known.id)?)
            && let Some(present) = self.drawer_record(known.no)?
        {
            drawer.heed_erasure(&present);
            if is_changed {
                drawer.mentions.give_way(&present.mentions);
                drawer.invalidates_when.give_way(&present.invalidates_when);
                drawer.place.give_way(&present.place);
            }
        }
        let seams = self.kept_seams(known.no)?;
        if !audience.is_own && !seams.is_empty() {
            drawer.heed_seams(&seams);
        }
        Ok(())
    }

    fn censor_thread(&self, thread: &mut ThreadRecord, audience: Audience) -> Result<()> {
        let spot = thread.place.value.as_ref().map(|place| &place.spot);
        if self.is_changed(thread.id.0, spot, audience)?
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

    fn censor_tunnel(&self, tunnel: &mut TunnelRecord, audience: Audience) -> Result<()> {
        if self.is_changed(tunnel.id.0, &tunnel.ends.value.0, audience)?
            && let Some(present) = self.tunnel_record(tunnel.id)?
        {
            tunnel.ends.give_way(&present.ends);
            tunnel.label.give_way(&present.label);
        }
        Ok(())
    }
}
