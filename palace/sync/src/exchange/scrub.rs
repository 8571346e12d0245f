//! Making forgetting reach the batches. One that holds something forgotten is replaced by a copy
//! with a tombstone in its place, which so reaches just those who could read it.

use loci_core::{BatchName, DrawerId, Envelope, Error, Key, Result, SyncBatch};
use loci_store::{
    Loss, Tainted, burials, censor, confine_found, ledger, may_tell, tell, tombstones,
};

use super::Exchange;
use super::plan::Shelves;
use crate::transport::Delivery;

/// How often it begins again when others are replacing the same batches.
const ATTEMPTS: usize = 5;

impl Exchange<'_> {
    pub fn scrub(&mut self, shelves: &Shelves) -> Result<()> {
        self.commit(ledger::find_taints)?;
        for _ in 0..ATTEMPTS {
            if self.scrub_all(shelves)? {
                return Ok(());
            }
        }
        Err(Error::remote(
            "others kept rewriting the batches that hold what was forgotten; sync again",
        ))
    }

    /// Returns false if it was overtaken.
    fn scrub_all(&mut self, shelves: &Shelves) -> Result<bool> {
        let (remote, mut tainted) = (self.ledger.no, Vec::new());
        for stale in ledger::tainted(self.store, remote)? {
            let state = &self.ledger.state;
            let may_rewrite =
                stale.envelope.as_ref().is_some_and(|envelope| state.has_shared(envelope));
            if !may_rewrite {
                self.commit(|writer, ledger| {
                    confine_found(writer, ledger, &stale.keys)?;
                    ledger::clear_taint(writer, ledger.no, stale.no)
                })?;
            }
            self.warn_of_confined(&stale, may_rewrite)?;
            tainted.extend(may_rewrite.then_some(stale));
        }
        let mut keys = self.unsent_tombstones(shelves)?;
        keys.extend(tainted.iter().flat_map(|stale| &stale.keys));
        if !keys.is_empty() && !self.scrub_unmet(&keys)? {
            return Ok(false);
        }
        tainted.iter().try_fold(true, |all, stale| Ok(all && self.scrub_one(stale)?))
    }

    fn unsent_tombstones(&mut self, shelves: &Shelves) -> Result<Vec<Key>> {
        let state = &mut self.ledger.state;
        let Some(after) = shelves.keys().map(|wing| state.sent(*wing).seq).min() else {
            return Ok(Vec::new());
        };
        let mut burials = burials(self.store, after, state.echo)?;
        burials.retain(|&(seq, _, wing)| {
            shelves.contains_key(&Some(wing)) && seq > state.sent(Some(wing)).seq
        });
        let keys =
            burials.into_iter().flat_map(|(_, key, _)| [key, tombstones::withdrawn_by(key).0]);
        Ok(keys.collect())
    }

    /// The batches that a palace which does not pull has never met: its teammates', and its own from
    /// before the remote's address changed. Their replacements stay unmet. Returns false if it was overtaken.
    fn scrub_unmet(&mut self, keys: &[Key]) -> Result<bool> {
        for name in self.transport.holding(keys)? {
            if ledger::is_current(self.store, self.ledger.no, &name)?.is_none()
                && let Some(Ok(batch)) = self.transport.fetch(&name)?
                && self.ledger.state.has_shared(&batch.envelope)
                && let Some(mut clean) = self.cleaned(&name, batch)?
            {
                match self.deliver(&mut clean)? {
                    Delivery::Kept(BatchName { lane, seq, .. }) => {
                        self.commit(|writer, ledger| {
                            ledger.state.written.insert(lane, seq);
                            ledger::note_batch(writer, ledger.no, &name, None)
                        })?;
                        self.report.rewritten += 1;
                    }
                    Delivery::Refused(reason) => self.refuse(reason),
                    Delivery::Overtaken => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    /// Removes the batches that were replaced, and copies of them, whenever they turn up.
    pub(super) fn discard_replaced(&self) -> Result<()> {
        for name in self.transport.lingering() {
            if ledger::is_current(self.store, self.ledger.no, &name)? == Some(false) {
                self.transport.discard(&name);
            }
        }
        Ok(())
    }

    fn warn_of_confined(&mut self, stale: &Tainted, may_rewrite: bool) -> Result<()> {
        for &key in &stale.keys {
            if let Some(Envelope { shelf, .. }) = &stale.envelope
                && tombstones::has_forgotten_itself(self.store, key)?
                && !(may_rewrite && may_tell(self.store, self.audience(), Loss::Whole(key))?)
            {
                self.warn(format!(
                    "what was forgotten from {shelf} stays on the remote, since this palace only received that wing; to delete it for everyone, forget it in a palace that shares the wing"
                ));
            }
        }
        Ok(())
    }

    /// What should replace a batch, unless it is clean.
    fn cleaned(&self, name: &BatchName, batch: SyncBatch) -> Result<Option<SyncBatch>> {
        let (_moment, mut clean) = (self.store.snapshot()?, batch.clone());
        censor(self.store, &mut clean, self.audience())?;
        let is_changed = clean != batch;
        clean.replaces.push(name.clone());
        Ok(is_changed.then_some(clean))
    }

    /// Returns false if it was overtaken.
    fn scrub_one(&mut self, stale: &Tainted) -> Result<bool> {
        let found = self.transport.fetch(&stale.name)?;
        let is_there = found.is_some();
        let clean = match found {
            Some(Ok(batch)) => self.cleaned(&stale.name, batch)?,
            Some(Err(fault)) => {
                self.warn(format!("{}, which may hold what was forgotten, {fault}", stale.name));
                return Ok(true);
            }
            // Others may have taken it before it went, and are still to be told.
            None => {
                let mut notice = SyncBatch {
                    envelope: stale.envelope.clone().unwrap_or_default(),
                    ..SyncBatch::default()
                };
                for &key in &stale.keys {
                    if tombstones::is_forgotten(self.store, key)?
                        && may_tell(self.store, self.audience(), Loss::Whole(key))?
                    {
                        tell(self.store, &mut notice, Loss::Whole(key))?;
                    }
                    let count = tombstones::withdrawals(self.store, DrawerId(key))?;
                    notice.withdrawn.extend((count > 0).then_some((DrawerId(key), count)));
                }
                (!notice.tombstones.is_empty() || !notice.withdrawn.is_empty()).then_some(notice)
            }
        };
        let mut written = None;
        if let Some(mut clean) = clean {
            match self.deliver(&mut clean)? {
                Delivery::Kept(name) => written = Some((name, clean)),
                Delivery::Refused(reason) => {
                    self.refuse(format!("what was forgotten is still on the remote: {reason}"));
                    return Ok(true);
                }
                Delivery::Overtaken => return Ok(false),
            }
        }
        self.report.rewritten += u64::from(written.is_some() && is_there);
        self.commit(|writer, ledger| {
            if let Some((name, clean)) = &written {
                ledger::note_batch_contents(writer, ledger.no, name, clean)?;
                ledger.state.written.insert(name.lane.clone(), name.seq);
            }
            ledger::clear_taint(writer, ledger.no, stale.no)
        })?;
        Ok(true)
    }
}
