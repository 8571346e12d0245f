//! One sync: take what is new, take out what has been forgotten, and send what has changed.
//!
//! Each batch is entered in the ledger by a transaction of its own, and merging one twice changes
//! nothing. So a sync may be killed at any moment.

mod losses;
mod pack;
mod plan;
mod pull;
mod push;
mod scrub;

pub(crate) use self::plan::count_unsent;
use super::depot::{Delivery, Standing};
use super::{Depot, Ledger, Parcel, Scope, State, Synced};
use crate::error::Result;
use crate::index::{Progress, VectorTrade};
use crate::store::{Audience, Store, Writer};

/// What one sync may do.
#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) scope: Scope,
    /// What any remote may receive, this one included.
    pub(crate) all_scopes: Vec<Scope>,
    pub(crate) is_own: bool,
    pub(crate) pulls: bool,
}

pub(crate) struct Exchange<'a> {
    pub(crate) store: &'a Store,
    pub(crate) depot: &'a mut dyn Depot,
    pub(crate) terms: &'a Terms,
    /// None without a model.
    pub(crate) vectors: Option<VectorTrade<'a>>,
    pub(crate) ledger: &'a mut Ledger,
    pub(crate) report: &'a mut Synced,
    pub(crate) progress: &'a mut dyn FnMut(Progress),
}

impl Exchange<'_> {
    pub(crate) fn run(&mut self, again: bool) -> Result<()> {
        self.ledger.state.fault = None;
        self.greet(again)?;
        self.shelve()?;
        let pulled = if self.terms.pulls { self.pull(again) } else { Ok(()) };
        // Also after a failure, or what the others have forgotten would stay until the next sync.
        self.settle().and(pulled)?;
        if self.terms.pulls {
            self.make_up_for_losses()?;
        }
        let shelves = self.shelve()?;
        self.scrub(&shelves)?;
        self.discard_replaced()?;
        self.push()
    }

    fn audience(&self) -> Audience {
        Audience { remote: self.ledger.no, is_own: self.terms.is_own }
    }

    /// Changes the store and the ledger together.
    fn commit<T>(&mut self, change: impl FnOnce(&Writer, &mut Ledger) -> Result<T>) -> Result<T> {
        let mut ledger = self.ledger.clone();
        let outcome = self.store.change(|writer| {
            let outcome = change(writer, &mut ledger)?;
            writer.save_ledger(&ledger).map(|()| outcome)
        })?;
        *self.ledger = ledger;
        Ok(outcome)
    }

    fn warn(&mut self, warning: String) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// Warns of a batch that has to wait, and keeps that for `status`, since a sync may run unseen.
    fn stall(&mut self, reason: String) {
        self.ledger.state.fault.get_or_insert_with(|| reason.clone());
        self.warn(reason);
    }

    fn greet(&mut self, again: bool) -> Result<()> {
        let (origin, terms) = (self.store.origin()?, self.terms);
        if ![0, origin].contains(&std::mem::replace(&mut self.ledger.state.origin, origin)) {
            self.warn(
                "this palace was copied, moved or restored, so it goes on under a new origin"
                    .to_owned(),
            );
        }
        let mut standing = self.depot.greet(&mut self.ledger.state)?;
        if self.depot.has_renumbered(&self.store.current_batches(self.ledger.no)?)? {
            standing = Standing::Emptied;
        }
        self.commit(|writer, ledger| {
            if !std::mem::replace(&mut ledger.state.confines, true) {
                writer.confine_old(ledger)?;
            }
            let Ledger { no, state } = ledger;
            if standing == Standing::Emptied {
                writer.clear_ledger(*no)?;
                *state = State {
                    unsettled_after: state.unsettled_after,
                    is_shared_by_flags: state.is_shared_by_flags,
                    ..State::new()
                };
            }
            if standing != Standing::Familiar {
                writer.renew_origin()?;
            }
            if again || (terms.is_own && state.has_masked) {
                state.resend();
            }
            writer.vouch_for_shared(&terms.all_scopes)?;
            writer.origin().map(|origin| state.origin = origin)
        })?;
        match standing {
            Standing::Familiar => return Ok(()),
            Standing::Emptied => self.warn("the remote has lost what it was sent, so it is sent everything again".to_owned()),
            Standing::Impersonated => self.warn(
                "the remote has batches under this palace's origin that it does not remember writing, as after a copy, a kill or `remote remove`, so it goes on under a new origin".to_owned(),
            ),
        }
        self.depot.greet(&mut self.ledger.state).map(drop)
    }

    /// Gives each wing that may be sent its shelf.
    fn shelve(&mut self) -> Result<plan::Shelves> {
        plan::shelve(self.store, &self.terms.scope, &mut self.ledger.state)
    }

    fn deliver(&mut self, parcel: &mut Parcel) -> Result<Delivery> {
        let (store, audience) = (self.store, self.audience());
        let censor = |drawer: &mut _| store.censor_drawer(drawer, audience);
        self.depot.deliver(parcel, &self.ledger.state, &censor)
    }

    fn refuse(&mut self, reason: String) {
        if !self.report.refusals.contains(&reason) {
            self.report.refusals.push(reason);
        }
    }
}
