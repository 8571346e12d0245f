//! Making forgetting reach the batches. One that holds something forgotten is replaced by a copy
//! with a tombstone in its place, which so reaches just those who could read it.

use super::Exchange;
use super::plan::Shelves;
use crate::error::{Error, Result};
use crate::id::{DrawerId, Key};
use crate::store::{Loss, Store, Tainted};
use crate::sync::depot::Delivery;
use crate::sync::{BatchName, Envelope, Parcel};

/// How often it begins again when others are replacing the same batches.
const ATTEMPTS: usize = 5;

impl Exchange<'_> {
    pub(super) fn scrub(&mut self, shelves: &Shelves) -> Result<()> {
        self.commit(|writer, ledger| writer.find_taints(ledger))?;
        for _ in 0..ATTEMPTS {
            if self.scrub_all(shelves)? {
                return Ok(());
            }
        }
        Err(Error::Sync(
            "others kept rewriting the batches that hold what was forgotten; sync again".to_owned(),
        ))
    }

    /// Returns false if it was overtaken.
    fn scrub_all(&mut self, shelves: &Shelves) -> Result<bool> {
        let (remote, mut tainted) = (self.ledger.no, Vec::new());
        for batch in self.store.tainted(remote)? {
            let state = &self.ledger.state;
            let may_rewrite =
                batch.envelope.as_ref().is_some_and(|envelope| state.has_shared(envelope));
            if !may_rewrite {
                self.commit(|writer, ledger| {
                    writer.confine_found(ledger, &batch.keys)?;
                    writer.clear_taint(ledger.no, batch.no)
                })?;
            }
            self.warn_of_confined(&batch, may_rewrite)?;
            tainted.extend(may_rewrite.then_some(batch));
        }
        let mut keys = self.unsent_tombstones(shelves)?;
        keys.extend(tainted.iter().flat_map(|batch| &batch.keys));
        if !keys.is_empty() && !self.scrub_unmet(&keys)? {
            return Ok(false);
        }
        tainted.iter().try_fold(true, |all, batch| Ok(all && self.scrub_one(batch)?))
    }

    fn unsent_tombstones(&mut self, shelves: &Shelves) -> Result<Vec<Key>> {
        let state = &mut self.ledger.state;
        let Some(after) = shelves.keys().map(|wing| state.sent(*wing).seq).min() else {
            return Ok(Vec::new());
        };
        let mut burials = self.store.burials(after, state.echo)?;
        burials.retain(|&(seq, _, wing)| {
            shelves.contains_key(&Some(wing)) && seq > state.sent(Some(wing)).seq
        });
        let keys = burials.into_iter().flat_map(|(_, key, _)| [key, Store::withdrawn_by(key).0]);
        Ok(keys.collect())
    }

    /// The batches that a palace which does not pull has never met: its teammates', and its own from
    /// before the remote's address changed. Their replacements stay unmet. Returns false if it was overtaken.
    fn scrub_unmet(&mut self, keys: &[Key]) -> Result<bool> {
        for name in self.depot.holding(keys)? {
            if self.store.is_current(self.ledger.no, &name)?.is_none()
                && let Some(Ok(parcel)) = self.depot.fetch(&name)?.as_deref().map(Parcel::open)
                && self.ledger.state.has_shared(&parcel.envelope)
                && let Some(mut clean) = self.cleaned(&name, parcel)?
            {
                match self.deliver(&mut clean)? {
                    Delivery::Kept(BatchName { lane, seq, .. }) => {
                        self.commit(|writer, ledger| {
                            ledger.state.written.insert(lane, seq);
                            writer.note_batch(ledger.no, &name, None)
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
        for name in self.depot.lingering() {
            if self.store.is_current(self.ledger.no, &name)? == Some(false) {
                self.depot.discard(&name);
            }
        }
        Ok(())
    }

    fn warn_of_confined(&mut self, batch: &Tainted, may_rewrite: bool) -> Result<()> {
        for &key in &batch.keys {
            if let Some(Envelope { shelf, .. }) = &batch.envelope
                && self.store.has_forgotten_itself(key)?
                && !(may_rewrite && self.store.may_tell(self.audience(), Loss::Whole(key))?)
            {
                self.warn(format!(
                    "what was forgotten from {shelf} stays on the remote, since this palace only received that wing; to delete it for everyone, forget it in a palace that shares the wing"
                ));
            }
        }
        Ok(())
    }

    /// What should replace a batch, unless it is clean.
    fn cleaned(&self, name: &BatchName, parcel: Parcel) -> Result<Option<Parcel>> {
        let (_moment, mut clean) = (self.store.snapshot()?, parcel.clone());
        self.store.censor(&mut clean, self.audience())?;
        let is_changed = clean != parcel;
        clean.replaces.push(name.clone());
        Ok(is_changed.then_some(clean))
    }

    /// Returns false if it was overtaken.
    fn scrub_one(&mut self, batch: &Tainted) -> Result<bool> {
        let found = self.depot.fetch(&batch.name)?;
        let clean = match found.as_deref().map(Parcel::open) {
            Some(Ok(parcel)) => self.cleaned(&batch.name, parcel)?,
            Some(Err(fault)) => {
                self.warn(format!("{}, which may hold what was forgotten, {fault}", batch.name));
                return Ok(true);
            }
            // Others may have taken it before it went, and are still to be told.
            None => {
                let mut notice = Parcel {
                    envelope: batch.envelope.clone().unwrap_or_default(),
                    ..Parcel::default()
                };
                for &key in &batch.keys {
                    if self.store.is_forgotten(key)?
                        && self.store.may_tell(self.audience(), Loss::Whole(key))?
                    {
                        self.store.tell(&mut notice, Loss::Whole(key))?;
                    }
                    let count = self.store.withdrawals(DrawerId(key))?;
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
        self.report.rewritten += u64::from(written.is_some() && found.is_some());
        self.commit(|writer, ledger| {
            if let Some((name, clean)) = &written {
                writer.note_parcel(ledger.no, name, clean)?;
                ledger.state.written.insert(name.lane.clone(), name.seq);
            }
            writer.clear_taint(ledger.no, batch.no)
        })?;
        Ok(true)
    }
}
