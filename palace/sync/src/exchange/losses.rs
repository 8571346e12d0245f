//! Noticing that a folder has lost or damaged some of the batches that this palace wrote.

use std::collections::BTreeMap;

use loci_core::{Result, SyncBatch, Unreadable};
use loci_store::ledger;

use super::Exchange;

/// A batch is also missing while its replacement is on the way. Sending it again then would put back,
/// until the next sync, what someone has forgotten.
const GRACE_MILLIS: i64 = 24 * 60 * 60 * 1000;

impl Exchange<'_> {
    /// After everything has been sent again, puts an empty batch in the place of each of its own that is torn.
    pub(super) fn drop_damaged(&mut self) -> Result<()> {
        for name in self.transport.lingering() {
            if self.ledger.state.written.contains_key(&name.lane)
                && matches!(self.transport.fetch(&name)?, Some(Err(Unreadable::Torn)))
            {
                self.write(SyncBatch { replaces: vec![name], ..SyncBatch::default() })?;
            }
        }
        Ok(())
    }

    /// After a pull, which has told it of every replacement that is there.
    pub(super) fn make_up_for_losses(&mut self) -> Result<()> {
        let (state, now) = (&mut self.ledger.state, self.store.now());
        if state.fault.is_some() {
            return Ok(());
        }
        let mut written = ledger::current_batches(self.store, self.ledger.no)?;
        written.retain(|name| state.written.contains_key(&name.lane));
        let (mut missing, mut is_lost) = (BTreeMap::new(), false);
        for name in self.transport.missing(written) {
            let mut since = state.missing.get(&name.tag).copied().unwrap_or(Some(now));
            is_lost |=
                since.take_if(|since| now.millis() - since.millis() >= GRACE_MILLIS).is_some();
            missing.insert(name.tag, since);
        }
        state.missing = missing;
        if is_lost {
            state.missing.values_mut().for_each(|since| *since = None);
            state.resend();
            self.warn(
                "the remote has lost some of what it was sent, so it is sent everything again",
            );
        }
        Ok(())
    }
}
