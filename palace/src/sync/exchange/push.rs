//! Sending what has changed, a shelf at a time.

use std::collections::{BTreeSet, HashSet};

use super::Exchange;
use super::pack::Packer;
use super::plan::{Plan, Shelves, envelope, shelve};
use crate::error::Result;
use crate::id::RecordId;
use crate::index::Progress;
use crate::store::{Item, Subject};
use crate::sync::depot::Delivery;
use crate::sync::{Envelope, Parcel, Traffic};

impl Exchange<'_> {
    pub(crate) fn push(&mut self) -> Result<()> {
        let (store, terms) = (self.store, self.terms);
        let moment = store.snapshot()?;
        let shelves = shelve(store, &terms.scope, &mut self.ledger.state)?;
        let mut plan = Plan::of(store, &shelves, &mut self.ledger.state, terms.is_own)?;
        let head = store.journal_head()?;
        let last_passage = self.plan_vectors(&mut plan, &shelves, head)?;
        drop(moment);
        let named =
            shelves.iter().filter(|(wing, _)| wing.is_some()).map(|(_, shelf)| shelf.clone());
        self.report.wings = named.collect::<BTreeSet<_>>().into_iter().collect();

        // What joins two shelves goes first, since only a shelf's own batches move its marks.
        let mut loads: Vec<_> = plan.loads.into_iter().collect();
        loads.sort_by_key(|((_, other), _)| other.is_none());
        let total = loads.iter().map(|(_, items)| items.len() as u64).sum();
        let (mut done, mut refused) = (0, HashSet::new());
        for ((shelf, other), items) in loads {
            let (envelope, count) = (envelope(&shelves, shelf, other), items.len() as u64);
            if !self.send(&envelope, items, &shelves, (done, total))?
                && envelope.other_shelf.is_none()
            {
                refused.insert(envelope.shelf);
            }
            done += count;
        }
        self.commit(|_, ledger| {
            for (wing, _) in shelves.iter().filter(|(_, shelf)| !refused.contains(*shelf)) {
                let sent = ledger.state.sent(*wing);
                (sent.seq, sent.passage) = (head, last_passage.or(sent.passage));
            }
            Ok(())
        })
    }

    /// Adds the drawers that were embedded after they had been sent. Returns the last passage.
    fn plan_vectors(
        &mut self,
        plan: &mut Plan,
        shelves: &Shelves,
        head: u64,
    ) -> Result<Option<(u64, RecordId)>> {
        let Some(vectors) = self.vectors.as_mut().filter(|_| !shelves.is_empty()) else {
            return Ok(None);
        };
        let last = vectors.refresh()?;
        let state = &mut self.ledger.state;
        let marks: HashSet<_> = shelves.keys().map(|wing| state.sent(*wing).passage).collect();
        for drawer in vectors.embedded_since(marks) {
            if let Some((_, wing, _)) = self.store.whereabouts(drawer)? {
                let item = Item {
                    seq: head + 1,
                    subject: Subject::Vectors(drawer),
                    wing: Some(wing),
                    other_wing: None,
                };
                plan.add(item, shelves);
            }
        }
        Ok(last)
    }

    /// Returns false if the remote would not have it.
    fn send(
        &mut self,
        envelope: &Envelope,
        items: Vec<Item>,
        shelves: &Shelves,
        (before, total): (u64, u64),
    ) -> Result<bool> {
        let (store, all) = (self.store, items.len());
        let (mut items, empty) =
            (items.into_iter(), Parcel { envelope: envelope.clone(), ..Parcel::default() });
        while items.len() > 0 {
            (self.progress)(Progress::Sending { done: before + (all - items.len()) as u64, total });
            let moment = store.snapshot()?;
            let mut packer =
                Packer::new(store, self.audience(), shelves, self.vectors.as_ref(), empty.clone());
            while !packer.is_full()
                && let Some(item) = items.next()
            {
                packer.take(item)?;
            }
            let Packer { mut parcel, forgotten_drawers, damaged, .. } = packer;
            for id in store.ids(&damaged)? {
                self.warn(format!(
                    "drawer {} has changed on disk, so it was not sent; see `loci doctor`",
                    id.short()
                ));
            }
            drop(moment);
            if parcel == empty {
                continue;
            }
            let unmasked = (!self.terms.is_own).then(|| parcel.clone());
            let masked = if unmasked.is_some() { parcel.mask() } else { 0 };
            let has_masked = unmasked.is_some_and(|unmasked| unmasked != parcel);
            let name = match self.deliver(&mut parcel)? {
                Delivery::Kept(name) => name,
                Delivery::Refused(reason) => {
                    self.refuse(reason);
                    return Ok(false);
                }
                Delivery::Overtaken => return Ok(false),
            };
            let reached = items
                .as_slice()
                .first()
                .filter(|_| envelope.other_shelf.is_none())
                .map(|next| next.seq - 1);
            self.commit(|writer, ledger| {
                let state = &mut ledger.state;
                state.has_masked |= has_masked;
                state.written.insert(name.lane.clone(), name.seq);
                for (wing, _) in shelves.iter().filter(|(_, shelf)| **shelf == envelope.shelf) {
                    let sent = state.sent(*wing);
                    sent.seq = sent.seq.max(reached.unwrap_or(0));
                }
                writer.note_parcel(ledger.no, &name, &parcel).map(drop)
            })?;
            self.report.sent += Traffic { forgotten: forgotten_drawers, ..parcel.traffic() };
            self.report.masked += masked;
        }
        Ok(true)
    }
}
