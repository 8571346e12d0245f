//! Taking the batches that others have written.

use std::collections::HashSet;

use loci_core::{
    BatchName, DrawerId, Error, Key, PERSONAL, Progress, Result, Scope, Unreadable, label,
};
use loci_store::{LedgerState, MergeOptions, censor, journal, ledger, merge, settle};

use super::Exchange;
use crate::report::Traffic;

impl Exchange<'_> {
    pub fn pull(&mut self, is_resending: bool) -> Result<()> {
        let again = is_resending || self.ledger.state.reading < LedgerState::READING;
        if again {
            self.ledger.state.taken.clear();
        }
        let (news, remote) = (self.transport.news(&self.ledger.state.taken)?, self.ledger.no);
        let mut unseen = Vec::new();
        for name in &news.batches {
            if ledger::is_current(self.store, remote, name)?
                .is_none_or(|is_current| is_current && again)
            {
                unseen.push(name);
            }
        }
        let (mut stalled, mut changed) = (HashSet::new(), HashSet::new());
        for (done, name) in unseen.iter().enumerate() {
            (self.progress)(Progress::Receiving { done: done as u64, total: unseen.len() as u64 });
            if let Some(fault) = self.take(name, is_resending, &mut changed)? {
                self.stall(format!("{name} {fault}"));
                stalled.insert(&name.lane);
            }
        }
        let lanes: HashSet<&String> =
            news.batches.iter().map(|name| &name.lane).chain(news.heads.keys()).collect();
        for &lane in lanes.difference(&stalled) {
            let taken = self.ledger.state.taken.entry(lane.clone()).or_default();
            *taken = ledger::unbroken(
                self.store,
                remote,
                lane,
                news.heads.get(lane).map_or(*taken, |head| *head),
            )?;
        }
        self.ledger.state.reading = LedgerState::READING;
        Ok(())
    }

    /// Returns what is wrong with it, if it has to wait. A drawer counts once, however many batches
    /// have `changed` it.
    fn take(
        &mut self,
        name: &BatchName,
        is_resending: bool,
        changed: &mut HashSet<DrawerId>,
    ) -> Result<Option<String>> {
        // One that was taken a moment ago may have replaced it.
        if ledger::is_current(self.store, self.ledger.no, name)? == Some(false) {
            return Ok(None);
        }
        let batch = match self.transport.fetch(name)? {
            None => return Ok(None),
            // Someone is still writing it, and it has no place in a lane that could wait for it.
            Some(Err(Unreadable::Torn)) if name.seq == BatchName::UNNUMBERED => return Ok(None),
            // What it held is about to be sent again.
            Some(Err(Unreadable::Torn))
                if is_resending && self.ledger.state.written.contains_key(&name.lane) =>
            {
                return Ok(None);
            }
            Some(Err(fault)) => return Ok(Some(fault.to_string())),
            Some(Ok(batch)) => batch,
        };
        let (options, audience) = (self.options, self.audience());
        let shares_personal = options.standpoint.is_own
            || options.scope == Scope::All
            || options.scope.names().any(|name| label(name) == PERSONAL);
        let merged = self.commit(|writer, ledger| {
            let state = &mut ledger.state;
            state.unsettled_after.get_or_insert(journal::head(writer)?);
            batch.wings.iter().for_each(|wing| _ = state.sent(Some(wing.id)));
            let familiar = state.wings.keys().copied().collect();
            let options = MergeOptions {
                echo: state.echo,
                scopes: &options.all_scopes,
                familiar,
                standpoint: &options.standpoint,
                shares_personal,
            };
            let merged = merge(writer, batch.clone(), ledger.no, options)?;
            let noted = ledger::note_batch_contents(writer, ledger.no, name, &batch)?;
            ledger::carry(writer, ledger.no, noted, &merged.local_keys)?;
            // Its writer did not know yet what had been forgotten.
            let mut clean = batch.clone();
            censor(writer, &mut clean, audience)?;
            if clean != batch {
                let forgotten = clean.tombstones.difference(&batch.tombstones).map(|key| key.0);
                for key in forgotten.chain([Key::default()]) {
                    ledger::taint(writer, ledger.no, noted, key)?;
                }
            }
            Ok((merged, clean.vectors))
        });
        let (merged, clean_vectors) = match merged {
            Err(Error::Invalid(cause)) => return Ok(Some(format!("was passed over: {cause}"))),
            merged => merged?,
        };
        let drawers = merged.drawers.into_iter().filter(|id| changed.insert(*id)).count() as u64;
        self.report.received += Traffic {
            batches: 1,
            drawers,
            facts: merged.facts,
            forgotten: merged.withdrawn,
            vectors: 0,
        };
        merged.warnings.into_iter().for_each(|warning| self.warn(warning));
        if let Some(vectors) = &mut self.vectors {
            // Without them, the drawers are only embedded here.
            self.report.received.vectors += vectors.adopt(&clean_vectors).unwrap_or(0);
        }
        Ok(None)
    }

    pub fn settle(&mut self) -> Result<()> {
        if let Some(after) = self.ledger.state.unsettled_after {
            let apply_tombstones = self.apply_tombstones;
            self.report.received.forgotten += self.commit(|writer, ledger| {
                ledger.state.unsettled_after = None;
                if settle(writer, after)? { apply_tombstones(writer) } else { Ok(0) }
            })?;
        }
        Ok(())
    }
}
