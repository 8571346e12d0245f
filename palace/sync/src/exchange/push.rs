//! Sending what has changed, a shelf at a time.

use std::collections::{BTreeSet, HashSet};

use loci_core::{Envelope, Progress, RecordId, Result, SyncBatch, id};
use loci_store::{ChangeEntry, Changed, drawers, journal, ledger, whereabouts};

use super::Exchange;
use super::pack::Packer;
use super::plan::{PushPlan, Shelves, envelope, shelve};
use crate::report::Traffic;
use crate::transport::Delivery;

impl Exchange<'_> {
    pub fn push(&mut self) -> Result<()> {
        let (store, options) = (self.store, self.options);
        // The plan and `head` are of one moment, so a change made meanwhile is sent next time.
        let moment = store.snapshot()?;
        let shelves = shelve(store, &options.scope, &mut self.ledger.state)?;
        let mut plan = PushPlan::of(store, &shelves, self.ledger, options.standpoint.is_own)?;
        let head = journal::head(store)?;
        let last_passage = self.plan_vectors(&mut plan, &shelves, head)?;
        drop(moment);
        let named =
            shelves.iter().filter(|(wing, _)| wing.is_some()).map(|(_, shelf)| shelf.clone());
        self.report.wings = named.collect::<BTreeSet<_>>().into_iter().collect();

        // What joins two shelves goes first, since only a shelf's own batches move its marks.
        let mut loads: Vec<_> = plan.loads.into_iter().collect();
        // Each palace has its own order, or on a server all would queue for one shelf after another.
        let turn = |shelf: &str| {
            id::derive("turn", &[shelf.as_bytes(), &self.ledger.state.origin.to_le_bytes()])
        };
        loads.sort_by_cached_key(|((shelf, other), _)| (other.is_none(), turn(shelf)));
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
        })?;
        if done > 0 { self.transport.finish() } else { Ok(()) }
    }

    /// Adds the drawers that were embedded after they had been sent. Returns the last passage.
    fn plan_vectors(
        &mut self,
        plan: &mut PushPlan,
        shelves: &Shelves,
        head: u64,
    ) -> Result<Option<(u64, RecordId)>> {
        let Some(vectors) = self.vectors.as_mut().filter(|_| !shelves.is_empty()) else {
            return Ok(None);
        };
        let last = vectors.refresh()?;
        let state = &mut self.ledger.state;
        let marks: HashSet<_> = shelves.keys().map(|wing| state.sent(*wing).passage).collect();
        for drawer in vectors.embedded_since(&marks) {
            if let Some((_, wing, _)) = whereabouts(self.store, drawer)? {
                let item = ChangeEntry {
                    seq: head + 1,
                    subject: Changed::Vectors(drawer),
                    wing: Some(wing),
                    other_wing: None,
                };
                plan.add(self.store, item, shelves)?;
            }
        }
        Ok(last)
    }

    /// Returns false if the remote would not have it.
    fn send(
        &mut self,
        envelope: &Envelope,
        items: Vec<ChangeEntry>,
        shelves: &Shelves,
        (before, total): (u64, u64),
    ) -> Result<bool> {
        let (store, all) = (self.store, items.len());
        let (mut items, empty) =
            (items.into_iter(), SyncBatch { envelope: envelope.clone(), ..SyncBatch::default() });
        while items.len() > 0 {
            (self.progress)(Progress::Sending { done: before + (all - items.len()) as u64, total });
            let moment = store.snapshot()?;
            let mut packer = Packer::new(
                store,
                self.audience(),
                self.options,
                shelves,
                self.vectors.as_deref(),
                empty.clone(),
            );
            while !packer.is_full()
                && let Some(item) = items.next()
            {
                packer.take(item)?;
            }
            let Packer { mut batch, forgotten_drawers, damaged, .. } = packer;
            for id in drawers::ids(store, &damaged)? {
                self.warn(format!(
                    "drawer {} has changed on disk, so it was not sent; see `loci doctor`",
                    id.short()
                ));
            }
            drop(moment);
            if batch == empty {
                continue;
            }
            let unmasked = (!self.options.standpoint.is_own).then(|| batch.clone());
            let masked = if unmasked.is_some() { batch.mask() } else { 0 };
            let has_masked = unmasked.is_some_and(|unmasked| unmasked != batch);
            let name = match self.deliver(&mut batch)? {
                Delivery::Kept(name) => name,
                Delivery::Refused(reason) => {
                    self.refuse(reason);
                    return Ok(false);
                }
                Delivery::Overtaken => return Ok(false),
            };
            // Progress is kept after each batch, so that a sync that is killed goes on where it was.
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
                ledger::note_batch_contents(writer, ledger.no, &name, &batch).map(drop)
            })?;
            self.report.sent += Traffic {
                batches: 1,
                drawers: batch.drawers.len() as u64,
                facts: batch.facts.len() as u64,
                forgotten: forgotten_drawers,
                vectors: batch.vectors.len() as u64,
            };
            self.report.masked += masked;
        }
        Ok(true)
    }
}
