//! What a sync would send. It is packed as for sending, and nothing is reached or changed.

use std::collections::HashSet;

use loci_core::{DrawerRecord, Kind, Kinds, Result, SyncBatch, brief};
use loci_store::{Audience, Ledger, Store};

use super::SyncOptions;
use super::pack::Packer;
use super::plan::{PushPlan, envelope, shelve};
use crate::report::{Leaving, Parcel};

const OPENING: usize = 120;

pub fn preview(
    store: &Store,
    mut ledger: Ledger,
    options: &SyncOptions,
    again: bool,
) -> Result<Leaving> {
    let (_moment, is_own) = (store.snapshot()?, options.standpoint.is_own);
    options.rewind(&mut ledger.state, again);
    let shelves = shelve(store, &options.scope, &mut ledger.state)?;
    let plan = PushPlan::of(store, &shelves, &mut ledger, is_own)?;
    let mut leaving = Leaving { name: options.standpoint.user.name.clone(), ..Leaving::default() };
    let (audience, mut titled) = (Audience { remote: ledger.no, is_own }, HashSet::new());
    for ((shelf, other), items) in plan.loads {
        let empty = SyncBatch {
            envelope: envelope(&shelves, shelf.clone(), other),
            ..SyncBatch::default()
        };
        for items in items.chunks(500) {
            let mut packer = Packer::new(store, audience, options, &shelves, None, empty.clone());
            items.iter().try_for_each(|item| packer.take(item.clone()))?;
            let Packer { mut batch, forgotten_drawers, .. } = packer;
            leaving.forgotten += forgotten_drawers;
            // Only the remote sees its secrets; this listing never does.
            let secrets = batch.mask();
            *(if is_own { &mut leaving.unmasked } else { &mut leaving.masked }) += secrets;
            leaving.drawers.extend(
                batch.drawers.into_iter().map(|drawer| parcel(&shelf, drawer, &options.kinds)),
            );
            leaving.facts.extend(
                batch
                    .facts
                    .iter()
                    .map(|it| format!("{} {} {}", it.subject, it.predicate, it.object)),
            );
            let threads = batch.threads.into_iter().filter(|thread| titled.insert(thread.id));
            leaving.titles.extend(threads.filter_map(|thread| Some(thread.title.value?.text)));
            leaving.tunnels += batch.tunnels.len() as u64;
        }
    }
    Ok(leaving)
}

fn parcel(shelf: &str, drawer: DrawerRecord, kinds: &Kinds) -> Parcel {
    let DrawerRecord { id, voice, text, earlier, place, .. } = drawer;
    let bytes = text.value.body.len() + earlier.iter().map(|it| it.body.len()).sum::<usize>();
    let earlier = earlier.iter().map(|it| brief(&it.body, OPENING)).collect();
    let kind = if kinds.has(voice.into()) { voice.into() } else { Kind::Decisions };
    let opening = brief(&text.value.body, OPENING);
    Parcel {
        id,
        wing: shelf.to_owned(),
        room: place.value.spot.name,
        kind,
        earlier,
        voice,
        bytes,
        opening,
    }
}
