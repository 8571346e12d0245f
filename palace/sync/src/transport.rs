//! What a place must do to keep batches.

use loci_core::{BatchName, DrawerRecord, Key, Result, SyncBatch, Unreadable};
use loci_store::{Cursors, LedgerState};

/// Whether a remote is as the ledger has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RemoteCondition {
    Familiar,
    /// It has lost what it had, or is another.
    Emptied,
    /// A batch is there that was written as this palace, and that the ledger does not have.
    Impersonated,
}

#[derive(Debug, Default)]
pub struct NewBatches {
    /// Every batch past the cursors, and perhaps some before.
    pub(crate) batches: Vec<BatchName>,
    /// No batch will ever appear at or before these, if the remote can promise that.
    pub(crate) heads: Cursors,
}

#[derive(Debug)]
pub enum Delivery {
    Kept(BatchName),
    /// With the reason and the next step.
    Refused(String),
    /// The batch that it was to replace has just been replaced by someone else.
    Overtaken,
}

/// Takes what has been forgotten out of a record.
pub(crate) type Censor<'a> = &'a dyn Fn(&mut DrawerRecord) -> Result<()>;

pub trait Transport {
    /// Called first, and again whenever the state has been begun anew.
    fn handshake(&mut self, state: &mut LedgerState) -> Result<RemoteCondition>;

    /// Whether it has given the number of one of these to another batch, as a restored server does.
    fn has_renumbered(&self, _known: &[BatchName]) -> Result<bool> {
        Ok(false)
    }

    /// Those of these that it has lost, as only a folder can without losing all later ones.
    fn missing(&self, _written: Vec<BatchName>) -> Vec<BatchName> {
        Vec::new()
    }

    fn news(&self, taken: &Cursors) -> Result<NewBatches>;

    /// None if it is no longer there.
    fn fetch(&self, name: &BatchName) -> Result<Option<Result<SyncBatch, Unreadable>>>;

    /// The batches that it should keep encrypted and does not. Only if it `may_convert` will it begin to.
    fn unencrypted(&self, _may_convert: bool) -> Vec<BatchName> {
        Vec::new()
    }

    /// In bytes; none if its batches are not to be compacted.
    fn size(&self, _name: &BatchName) -> Option<u64> {
        None
    }

    /// Keeps a batch, whole or not at all, and removes the last of those that it replaces. It may
    /// first take out of it what it knows to be forgotten.
    fn deliver(
        &mut self,
        batch: &mut SyncBatch,
        state: &LedgerState,
        censor: Censor,
    ) -> Result<Delivery>;

    /// After a push that delivered anything.
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    /// The batches that may be there though they were replaced, as only files can.
    fn lingering(&self) -> Vec<BatchName> {
        Vec::new()
    }

    /// Removes a batch that someone has replaced, if it has lingered.
    fn discard(&self, _name: &BatchName) {}

    /// The batches that may speak of any of these: all of them, unless it can tell without reading them.
    fn holding(&self, _keys: &[Key]) -> Result<Vec<BatchName>> {
        Ok(self.news(&Cursors::new())?.batches)
    }
}
