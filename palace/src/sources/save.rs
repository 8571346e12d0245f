//! Saving transcripts for a hook: into the palace, or into its spool when the palace cannot take them.

use loci_core::{Calendar, Error, Placement, Result};
use loci_sources::{Miner, Report, Source};
use loci_store::Store;

use super::sink::{Destination, FilteredSink};
use crate::hook_state::{HookState, HookStep, StepOutcome};

pub(crate) struct Saver<'a> {
    pub(crate) store: Result<&'a Store, &'a Error>,
    pub(crate) hook_state: &'a HookState,
    pub(crate) calendar: &'a Calendar,
    /// Told how each step went as soon as it has, since the hook may run out of time in the next.
    pub(crate) log: &'a dyn Fn(StepOutcome),
}

impl Saver<'_> {
    pub(crate) fn save(&self, sources: &[Source], allowance: u64) -> u64 {
        let fail = |step, cause| (self.log)((step, Err(cause)));
        if let Err(fault) = self.hook_state.exclusions() {
            fail(
                HookStep::Save,
                format!("nothing is saved while the exclusions cannot be read: {fault}"),
            );
            return 0;
        }
        let (store, mut fault) = (self.store.ok(), self.store.err().map(describe));
        let (mut saved, mut has_spooled) = (0, false);
        for source in sources {
            let left = allowance.saturating_sub(saved);
            // What follows a spooled stretch must not overtake it.
            let is_behind = self.hook_state.bookmark(&source.name()).is_some();
            if let Some(store) = store.filter(|_| fault.is_none() && !is_behind) {
                match self.mine(Destination::Palace(store), source, left) {
                    Ok(bytes) => {
                        saved += bytes;
                        continue;
                    }
                    Err(error) => fault = Some(describe(&error)),
                }
            }
            has_spooled = true;
            match self.mine(Destination::Spool(self.hook_state, store), source, left) {
                Ok(bytes) => saved += bytes,
                Err(error) => {
                    let cause =
                        fault.map(|(_, fault)| format!("{fault}; and ")).unwrap_or_default();
                    fail(HookStep::Save, format!("{cause}the spool failed: {error}"));
                    return saved;
                }
            }
        }
        match fault {
            Some((step, fault)) => fail(step, format!("{fault}. What is new is safe in the spool")),
            // Only a write shows that writing works.
            None if saved > 0 && !has_spooled => (self.log)((HookStep::Save, Ok(()))),
            None => {}
        }
        saved
    }

    fn mine(&self, to: Destination, source: &Source, allowance: u64) -> Result<u64> {
        let sink = FilteredSink { to, exclusions: self.hook_state.exclusions()? };
        let mut miner =
            Miner::new(sink, self.calendar.clone(), Placement::default()).within(allowance);
        if miner.has_read(source) {
            return Ok(0);
        }
        miner.mine(source, &mut |_| {})?;
        let Report { losses, bytes_read, .. } = miner.finish()?;
        if bytes_read > 0 || !losses.is_empty() {
            (self.log)((HookStep::Transcript, losses.into_iter().next().map_or(Ok(()), Err)));
        }
        Ok(bytes_read)
    }
}

fn describe(error: &Error) -> (HookStep, String) {
    match error {
        Error::Busy => (HookStep::Lock, error.cause().to_string()),
        error => (HookStep::Save, error.to_string()),
    }
}
