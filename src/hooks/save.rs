//! Saving transcripts: into the palace, or into its spool when the palace cannot take them.

use loci_palace::{Calendar, Error, Palace, Placement, Porch, Trouble};

use super::guard::Log;
use crate::sources::{Miner, Report, Sink, Source};

pub(super) struct Saver<'a> {
    pub(super) palace: &'a loci_palace::Result<Palace>,
    pub(super) porch: &'a Porch,
    pub(super) calendar: &'a Calendar,
    pub(super) log: &'a Log,
}

impl Saver<'_> {
    /// Saves about `allowance` bytes at most, and returns how many it did.
    pub(super) fn save(&self, sources: &[Source], allowance: u64) -> u64 {
        if let Err(fault) = self.porch.exclusions() {
            self.log.fail(
                Trouble::Save,
                format_args!("nothing is saved while the exclusions cannot be read: {fault}"),
            );
            return 0;
        }
        let palace = self.palace.as_ref().ok();
        let mut fault = self.palace.as_ref().err().map(describe);
        let (mut saved, mut has_spooled) = (0, false);
        for source in sources {
            let left = allowance.saturating_sub(saved);
            // What follows a spooled stretch must not overtake it.
            let is_behind = self.porch.bookmark(&source.name()).is_some();
            if let Some(palace) = palace.filter(|_| fault.is_none() && !is_behind) {
                match self.mine(Sink::Palace(palace), source, left) {
                    Ok(bytes) => {
                        saved += bytes;
                        continue;
                    }
                    Err(error) => fault = Some(describe(&error)),
                }
            }
            has_spooled = true;
            match self.mine(Sink::Spool(self.porch, palace), source, left) {
                Ok(bytes) => saved += bytes,
                Err(error) => {
                    let cause =
                        fault.map(|(_, fault)| format!("{fault}; and ")).unwrap_or_default();
                    self.log.fail(Trouble::Save, format_args!("{cause}the spool failed: {error}"));
                    return saved;
                }
            }
        }
        match fault {
            Some((step, fault)) => {
                self.log.fail(step, format_args!("{fault}. What is new is safe in the spool"))
            }
            // Only a write shows that writing works.
            None if saved > 0 && !has_spooled => self.log.pass(Trouble::Save),
            None => {}
        }
        saved
    }

    fn mine(&self, sink: Sink, source: &Source, allowance: u64) -> loci_palace::Result<u64> {
        let mut miner =
            Miner::new(sink, self.calendar, Placement::default(), self.porch.exclusions()?)
                .within(allowance);
        if miner.has_read(source) {
            return Ok(0);
        }
        miner.mine(source, &mut |_| {})?;
        let Report { losses, bytes_read, .. } = miner.finish()?;
        match losses.first() {
            Some(loss) => self.log.fail(Trouble::Transcript, loss),
            None if bytes_read > 0 => self.log.pass(Trouble::Transcript),
            None => {}
        }
        Ok(bytes_read)
    }
}

fn describe(error: &Error) -> (Trouble, String) {
    match error {
        Error::Busy => (Trouble::Lock, "the palace stayed locked by another process".to_owned()),
        error => (Trouble::Save, error.to_string()),
    }
}
