//! Taking out of a batch what has been forgotten here, and the names that forgetting has changed.

use std::collections::BTreeSet;

use loci_core::{
    DrawerId, DrawerRecord, FactRecord, Key, Result, RoomRef, SyncBatch, ThreadRecord,
    TunnelRecord, VectorRecord,
};

use super::confine::{Audience, may_tell, tell};
use super::drawer_records::{drawer_record, whereabouts};
use super::room_records::tunnel_record;
use super::thread_records::thread_record;
use crate::db::{Field, Store};
use crate::tombstones::{self, Loss};
use crate::{corrections, drawers, journal, seams};

/// The keys in a batch that have a tombstone, each with the id that it is, or is an alias of.
pub(crate) fn forgotten_in(store: &Store, batch: &SyncBatch) -> Result<Vec<(Key, Key)>> {
    let mut forgotten = Vec::new();
    if !tombstones::any(store)? {
        return Ok(forgotten);
    }
    let aliases = batch
        .drawers
        .iter()
        .flat_map(|drawer| drawer.aliases.iter().map(|alias| (alias.0, drawer.id.0)));
    for (key, owner) in batch.keys().into_iter().map(|key| (key, key)).chain(aliases) {
        forgotten.extend(tombstones::is_forgotten(store, key)?.then_some((key, owner)));
    }
    Ok(forgotten)
}

/// What it leaves blank loses to the present values, which travel as any change does.
pub fn censor(store: &Store, batch: &mut SyncBatch, audience: Audience) -> Result<()> {
    let mut forgotten = BTreeSet::new();
    for (key, owner) in forgotten_in(store, batch)? {
        if may_tell(store, audience, Loss::Whole(key))? && forgotten.insert(owner) {
            tell(store, batch, Loss::Whole(owner))?;
        }
    }
    batch.bury(&forgotten);
    drop_withdrawn(store, batch)?;
    drop_lost_quotes(store, &mut batch.facts)?;
    let mut reworded = BTreeSet::new();
    for drawer in &mut batch.drawers {
        let text = drawer.text.clone();
        censor_drawer(store, drawer, audience)?;
        reworded.extend((drawer.text != text).then_some(drawer.id));
    }
    // A vector gives away something of the words that it was made from.
    for vectors in std::mem::take(&mut batch.vectors) {
        if !reworded.contains(&vectors.drawer) && !is_of_lost_words(store, &vectors)? {
            batch.vectors.push(vectors);
        }
    }
    batch.threads.iter_mut().try_for_each(|thread| censor_thread(store, thread, audience))?;
    batch.tunnels.iter_mut().try_for_each(|tunnel| censor_tunnel(store, tunnel, audience))
}

pub(crate) fn drop_withdrawn(store: &Store, batch: &mut SyncBatch) -> Result<()> {
    for id in batch.drawers.iter().map(|drawer| drawer.id).collect::<Vec<_>>() {
        match tombstones::withdrawals(store, id)? {
            0 => {}
            count => batch.withdraw(id, count),
        }
    }
    Ok(())
}

/// A fact's quote is a copy of a drawer's words, and goes when they do.
pub(crate) fn drop_lost_quotes(store: &Store, facts: &mut [FactRecord]) -> Result<()> {
    for (drawer, quote) in facts.iter_mut().flat_map(|fact| &mut fact.evidence) {
        if let Some(words) = quote
            && corrections::has_lost_words(store, own_id(store, *drawer)?)?
            && !corrections::still_says(store, *drawer, words)?
        {
            *quote = None;
        }
    }
    Ok(())
}

fn is_of_lost_words(store: &Store, vectors: &VectorRecord) -> Result<bool> {
    if !corrections::has_lost_words(store, own_id(store, vectors.drawer)?)? {
        return Ok(false);
    }
    let here = drawers::lookup(store, vectors.drawer.0)?.map(|known| whereabouts(store, known.no));
    Ok(here.transpose()?.flatten().is_none_or(|(.., version)| version != vectors.of))
}

/// A batch may know a drawer by what is an alias here.
fn own_id(store: &Store, id: DrawerId) -> Result<DrawerId> {
    Ok(drawers::lookup(store, id.0)?.map_or(id, |known| known.id))
}

/// Whether forgetting has changed a thing, or one of its rooms, and the remote may be told.
fn is_changed<'s>(
    store: &Store,
    key: Key,
    spots: impl IntoIterator<Item = &'s RoomRef>,
    audience: Audience,
) -> Result<bool> {
    for room in spots.into_iter().filter_map(RoomRef::key) {
        if tombstones::is_forgotten(store, room)? && may_tell(store, audience, Loss::Whole(room))? {
            return Ok(true);
        }
    }
    Ok(journal::is_chosen(store, key, Field::Redone)?
        && may_tell(store, audience, Loss::Words(key))?)
}

/// Where forgetting has rewritten a field here, the batch's value may still spell what was forgotten.
pub fn censor_drawer(store: &Store, drawer: &mut DrawerRecord, audience: Audience) -> Result<()> {
    let Some(known) = drawers::lookup(store, drawer.id.0)? else { return Ok(()) };
    let is_changed = is_changed(store, known.id.0, [&drawer.place.value.spot], audience)?;
    if (is_changed || corrections::has_erased_texts(store, known.id)?)
        && let Some(present) = drawer_record(store, known.no)?
    {
        drawer.heed_erasure(&present);
        if is_changed {
            drawer.mentions.give_way(&present.mentions);
            drawer.invalidates_when.give_way(&present.invalidates_when);
            drawer.place.give_way(&present.place);
        }
    }
    // Half of a secret may have been sent before the drawer with its other half was filed.
    let seams = seams::kept(store, known.no)?;
    if !audience.is_own && !seams.is_empty() {
        drawer.heed_seams(&seams);
    }
    Ok(())
}

fn censor_thread(store: &Store, thread: &mut ThreadRecord, audience: Audience) -> Result<()> {
    let spot = thread.place.value.as_ref().map(|place| &place.spot);
    if is_changed(store, thread.id.0, spot, audience)?
        && let Some(present) = thread_record(store, thread.id)?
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

fn censor_tunnel(store: &Store, tunnel: &mut TunnelRecord, audience: Audience) -> Result<()> {
    if is_changed(store, tunnel.id.0, &tunnel.ends.value.0, audience)?
        && let Some(present) = tunnel_record(store, tunnel.id)?
    {
        tunnel.ends.give_way(&present.ends);
        tunnel.label.give_way(&present.label);
    }
    Ok(())
}
