//! Taking the batches that others have written.

use std::collections::HashSet;

use super::Exchange;
use crate::error::{Error, Result};
use crate::filing::{PERSONAL, label};
use crate::id::{DrawerId, Key};
use crate::index::Progress;
use crate::store::Welcome;
use crate::sync::parcel::Unreadable;
use crate::sync::{BatchName, Parcel, Scope, State, Traffic};

impl Exchange<'_> {
    pub(super) fn pull(&mut self, again: bool) -> Result<()> {
        let again = again || self.ledger.state.reading < State::READING;
        if again {
            self.ledger.state.taken.clear();
        }
        let (news, remote) = (self.depot.news(&self.ledger.state.taken)?, self.ledger.no);
        let mut unseen = Vec::new();
        for name in &news.batches {
            if self.store.is_current(remote, name)?.is_none_or(|is_current| is_current && again) {
                unseen.push(name);
            }
        }
        let (mut stalled, mut changed) = (HashSet::new(), HashSet::new());
        for (done, name) in unseen.iter().enumerate() {
            (self.progress)(Progress::Receiving { done: done as u64, total: unseen.len() as u64 });
            if let Some(fault) = self.take(name, &mut changed)? {
                self.stall(format!("{name} {fault}"));
                stalled.insert(&name.lane);
            }
        }
        let lanes: HashSet<&String> =
            news.batches.iter().map(|name| &name.lane).chain(news.heads.keys()).collect();
        for &lane in lanes.difference(&stalled) {
            let taken = self.ledger.state.taken.entry(lane.clone()).or_default();
            *taken = self.store.unbroken(
                remote,
                lane,
                news.heads.get(lane).map_or(*taken, |head| *head),
            )?;
        }
        self.ledger.state.reading = State::READING;
        Ok(())
    }

    /// Returns what is wrong with it, if it has to wait. A drawer counts once, however many batches
    /// have `changed` it.
    fn take(
        &mut self,
        name: &BatchName,
        changed: &mut HashSet<DrawerId>,
    ) -> Result<Option<String>> {
        // One that was taken a moment ago may have replaced it.
        if self.store.is_current(self.ledger.no, name)? == Some(false) {
            return Ok(None);
        }
        let parcel = match self.depot.fetch(name)?.as_deref().map(Parcel::open) {
            None => return Ok(None),
            // Someone is still writing it, and it has no place in a lane that could wait for it.
            Some(Err(Unreadable::Torn)) if name.seq == BatchName::UNNUMBERED => return Ok(None),
            Some(Err(fault)) => return Ok(Some(fault.to_string())),
            Some(Ok(parcel)) => parcel,
        };
        let (terms, audience) = (self.terms, self.audience());
        let shares_personal = terms.is_own
            || terms.scope == Scope::All
            || terms.scope.names().any(|name| label(name) == PERSONAL);
        let merged = self.commit(|writer, ledger| {
            let state = &mut ledger.state;
            state.unsettled_after.get_or_insert(writer.journal_head()?);
            parcel.wings.iter().for_each(|wing| _ = state.sent(Some(wing.id)));
            let familiar = state.wings.keys().copied().collect();
            let welcome = Welcome {
                remote: ledger.no,
                echo: state.echo,
                scopes: &terms.all_scopes,
                familiar,
                is_own: terms.is_own,
                shares_personal,
            };
            let merged = writer.merge(parcel.clone(), &welcome)?;
            let batch = writer.note_parcel(ledger.no, name, &parcel)?;
            writer.carry(ledger.no, batch, &merged.local_keys)?;
            // Its writer did not know yet what had been forgotten.
            let mut clean = parcel.clone();
            writer.censor(&mut clean, audience)?;
            if clean != parcel {
                let forgotten = clean.tombstones.difference(&parcel.tombstones).map(|key| key.0);
                for key in forgotten.chain([Key::default()]) {
                    writer.taint(ledger.no, batch, key)?;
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

    pub(super) fn settle(&mut self) -> Result<()> {
        if let Some(after) = self.ledger.state.unsettled_after {
            self.report.received.forgotten += self.commit(|writer, ledger| {
                ledger.state.unsettled_after = None;
                writer.settle(after)
            })?;
        }
        Ok(())
    }
}
