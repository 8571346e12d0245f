//! Keeping a folder as large as the palace, and not as its history.
//!
//! A palace joins only batches that it wrote itself, so no two ever compete. It works on what they
//! hold, and not on the palace, so a teammate's originals and another model's vectors stay as they are.

use std::collections::{BTreeMap, HashMap, HashSet};

use loci_core::{BatchName, DrawerId, DrawerRecord, Key, Result, SyncBatch};
use loci_store::ledger;

use super::Exchange;
use super::pack::is_full;
use crate::transport::Delivery;

/// It looks after this many batches have been written.
const EVERY: u64 = 32;

/// A batch is small with fewer things and fewer bytes than these.
const FEW_THINGS: usize = 250;
const FEW_BYTES: u64 = 256 << 10;

impl Exchange<'_> {
    pub fn compact(&mut self, is_asked_for: bool) -> Result<()> {
        let written = |ledger: &ledger::Ledger| {
            ledger.state.written.values().copied().map(u64::from).sum::<u64>()
        };
        // A batch that waits may replace some, and a tainted one is still to be rewritten.
        let is_calm = self.ledger.state.fault.is_none()
            && ledger::count_taints(self.store, self.ledger)? == 0;
        if is_asked_for && !is_calm {
            self.warn("nothing is compacted while a batch waits to be read or rewritten");
        }
        if !is_calm
            || !(is_asked_for || written(self.ledger) >= self.ledger.state.compacted_at + EVERY)
        {
            return Ok(());
        }
        let mut by_envelope = BTreeMap::<String, Vec<(BatchName, Vec<Key>)>>::new();
        for (name, envelope) in ledger::envelopes(self.store, self.ledger.no)? {
            if self.ledger.state.written.contains_key(&name.lane)
                && self.transport.size(&name).is_some()
            {
                by_envelope.entry(envelope).or_default().push((name, Vec::new()));
            }
        }
        let mut carried = if by_envelope.is_empty() {
            BTreeMap::new()
        } else {
            ledger::contents(self.store, self.ledger.no)?
        };
        for mut batches in by_envelope.into_values() {
            batches
                .iter_mut()
                .for_each(|(name, keys)| *keys = carried.remove(name).unwrap_or_default());
            let holders = count_holders(&batches);
            batches.retain(|(name, keys)| {
                let repeated = keys.iter().filter(|key| holders[*key] > 1).count();
                3 * repeated > keys.len()
                    || (keys.len() < FEW_THINGS && self.transport.size(name) < Some(FEW_BYTES))
            });
            if batches.len() > 1 {
                self.join(&batches)?;
            }
        }
        self.commit(|writer, ledger| {
            ledger.state.compacted_at = written(ledger);
            ledger::drop_replaced(writer, ledger.no)
        })
    }

    /// Only the last new batch replaces the old ones, so a kill leaves some things twice, and none out.
    fn join(&mut self, old: &[(BatchName, Vec<Key>)]) -> Result<()> {
        let (mut left, mut waiting) =
            (count_holders(old), HashMap::<DrawerId, DrawerRecord>::new());
        let (mut new, mut replaces, mut vectors) =
            (SyncBatch::default(), Vec::new(), HashSet::new());
        for (name, keys) in old {
            keys.iter().for_each(|key| _ = left.entry(*key).and_modify(|count| *count -= 1));
            let Some(Ok(mut batch)) = self.transport.fetch(name)? else { continue };
            if is_full(&new, new.drawers.iter().map(|it| it.text.value.body.len()).sum())
                && !self.write(std::mem::take(&mut new))?
            {
                return Ok(());
            }
            // A drawer goes with its last copy, which has all that it refers to.
            for mut drawer in std::mem::take(&mut batch.drawers) {
                waiting.remove(&drawer.id).into_iter().for_each(|earlier| drawer.merge(earlier));
                match left.get(&drawer.id.0) {
                    Some(1..) => drop(waiting.insert(drawer.id, drawer)),
                    _ => batch.drawers.push(drawer),
                }
            }
            batch.vectors.retain(|it| vectors.insert(it.key("")));
            // Another palace must still learn that its batch was replaced, and not lost.
            replaces.extend(
                batch
                    .replaces
                    .drain(..)
                    .filter(|it| !self.ledger.state.written.contains_key(&it.lane)),
            );
            replaces.push(name.clone());
            new.absorb(batch);
        }
        new.drawers.extend(waiting.into_values());
        new.replaces.clone_from(&replaces);
        if !replaces.is_empty() && self.write(new)? {
            replaces.iter().for_each(|name| self.transport.discard(name));
            self.report.compacted += old.len() as u64;
        }
        Ok(())
    }

    pub(super) fn write(&mut self, mut batch: SyncBatch) -> Result<bool> {
        let Delivery::Kept(name) = self.deliver(&mut batch)? else { return Ok(false) };
        self.commit(|writer, ledger| {
            ledger.state.written.insert(name.lane.clone(), name.seq);
            ledger::note_batch_contents(writer, ledger.no, &name, &batch).map(|_| true)
        })
    }
}

fn count_holders(batches: &[(BatchName, Vec<Key>)]) -> HashMap<Key, usize> {
    let mut holders = HashMap::new();
    batches
        .iter()
        .flat_map(|(_, keys)| keys)
        .for_each(|key| *holders.entry(*key).or_default() += 1);
    holders
}
