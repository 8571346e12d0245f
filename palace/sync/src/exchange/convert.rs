//! Putting encrypted batches in the place of a folder's plain ones.

use loci_core::{BatchName, Result};
use loci_store::ledger;

use super::Exchange;
use crate::transport::Delivery;

const CONVERTED: &str = "the folder is now encrypted. Each other machine must upgrade Loci, and give what `loci remote phrase` prints \
    here to `loci remote join`. Its provider's history, or git's, may keep the old plain copies";

impl Exchange<'_> {
    /// A palace that shares nothing does not lock the others out. The new batches stay unmet, so that
    /// the next pull notes all that they speak of.
    pub(super) fn convert(&mut self, shares_anything: bool) -> Result<()> {
        for name in self.transport.unencrypted(shares_anything) {
            let is_replaced = ledger::is_current(self.store, self.ledger.no, &name)? == Some(false);
            let Some(Ok(mut batch)) = self.transport.fetch(&name)?.filter(|_| !is_replaced) else {
                continue;
            };
            batch.replaces.push(name.clone());
            if let Delivery::Kept(BatchName { lane, seq, .. }) = self.deliver(&mut batch)? {
                self.commit(|writer, ledger| {
                    ledger.state.written.insert(lane, seq);
                    ledger::note_batch(writer, ledger.no, &name, None)
                })?;
                self.report.converted += 1;
                self.warn(CONVERTED.to_owned());
            }
        }
        Ok(())
    }
}
