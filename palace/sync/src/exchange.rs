//! One sync: take what is new, take out what has been forgotten, and send what has changed.
//!
//! Each batch is entered in the ledger by a transaction of its own, and merging one twice changes
//! nothing. So a sync may be killed at any moment.

mod compact;
mod convert;
mod losses;
mod pack;
mod plan;
mod preview;
mod pull;
mod push;
mod scrub;

use loci_core::{Kinds, Message, Progress, Result, Scope, Standpoint, SyncBatch, VectorStore};
use loci_store::{
    Audience, Ledger, LedgerState, Store, Writer, censor_drawer, confine_old, journal, ledger,
    wings,
};

pub use self::plan::count_unsent;
pub use self::preview::preview;
use crate::report::Synced;
use crate::transport::{Delivery, RemoteCondition, Transport};

/// What one sync may do.
#[derive(Debug)]
pub struct SyncOptions {
    pub scope: Scope,
    /// What any remote may receive, this one included.
    pub all_scopes: Vec<Scope>,
    pub kinds: Kinds,
    pub standpoint: Standpoint,
    pub pulls: bool,
}

impl SyncOptions {
    /// Has everything sent again if the remote is to get what was masked or held back.
    fn rewind(&self, state: &mut LedgerState, again: bool) {
        let had = std::mem::replace(&mut state.kinds, self.kinds.clone());
        if again || (self.standpoint.is_own && state.has_masked) || !had.includes(&self.kinds) {
            state.resend();
        }
    }
}

pub struct Exchange<'a> {
    pub store: &'a Store,
    pub transport: &'a mut dyn Transport,
    pub options: &'a SyncOptions,
    /// None without a model.
    pub vectors: Option<&'a mut dyn VectorStore>,
    /// Forgets what has a tombstone, which takes the rules of filing. Returns how many drawers went.
    pub apply_tombstones: fn(&Writer) -> Result<u64>,
    pub ledger: &'a mut Ledger,
    pub report: &'a mut Synced,
    pub progress: &'a mut dyn FnMut(Progress),
}

impl Exchange<'_> {
    pub fn run(&mut self, again: bool) -> Result<()> {
        self.ledger.state.fault = None;
        self.handshake(again)?;
        self.shelve()?;
        let pulled = if self.options.pulls { self.pull(again) } else { Ok(()) };
        // Also after a failure, or what the others have forgotten would stay until the next sync.
        self.settle().and(pulled)?;
        if self.options.pulls {
            self.make_up_for_losses()?;
        }
        let shelves = self.shelve()?;
        self.scrub(&shelves)?;
        self.convert(!shelves.is_empty())?;
        self.discard_replaced()?;
        self.push()?;
        if again && self.report.refusals.is_empty() { self.drop_damaged() } else { Ok(()) }
    }

    fn audience(&self) -> Audience {
        Audience { remote: self.ledger.no, is_own: self.options.standpoint.is_own }
    }

    /// Changes the store and the ledger together.
    fn commit<T>(&mut self, change: impl FnOnce(&Writer, &mut Ledger) -> Result<T>) -> Result<T> {
        let mut ledger = self.ledger.clone();
        let outcome = self.store.change(|writer| {
            let outcome = change(writer, &mut ledger)?;
            ledger::save(writer, &ledger).map(|()| outcome)
        })?;
        *self.ledger = ledger;
        Ok(outcome)
    }

    fn warn(&mut self, warning: impl Into<Message>) {
        let warning = warning.into();
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// Warns of a batch that has to wait, and keeps that for `status`, since a sync may run unseen.
    fn stall(&mut self, reason: String) {
        self.ledger.state.fault.get_or_insert_with(|| reason.clone());
        self.warn(reason);
    }

    fn handshake(&mut self, again: bool) -> Result<()> {
        let (origin, options) = (journal::origin(self.store)?, self.options);
        if ![0, origin].contains(&std::mem::replace(&mut self.ledger.state.origin, origin)) {
            self.warn(
                "this palace was copied, moved or restored, so it goes on under a new origin",
            );
        }
        let mut condition = self.transport.handshake(&mut self.ledger.state)?;
        if self.transport.has_renumbered(&ledger::current_batches(self.store, self.ledger.no)?)? {
            condition = RemoteCondition::Emptied;
        }
        self.commit(|writer, ledger| {
            if !std::mem::replace(&mut ledger.state.confines, true) {
                confine_old(writer, ledger)?;
            }
            let Ledger { no, state } = ledger;
            if condition == RemoteCondition::Emptied {
                ledger::clear(writer, *no)?;
                *state = LedgerState {
                    unsettled_after: state.unsettled_after,
                    is_shared_by_flags: state.is_shared_by_flags,
                    ..LedgerState::new()
                };
            }
            if condition != RemoteCondition::Familiar {
                journal::renew_origin(writer)?;
            }
            options.rewind(state, again);
            wings::note_shared_names(writer, &options.all_scopes)?;
            journal::origin(writer).map(|origin| state.origin = origin)
        })?;
        match condition {
            RemoteCondition::Familiar => return Ok(()),
            RemoteCondition::Emptied => self.warn("the remote has lost what it was sent, so it is sent everything again"),
            RemoteCondition::Impersonated => self.warn(
                "the remote has batches under this palace's origin that it does not remember writing, as after a copy, a kill or `remote remove`, so it goes on under a new origin",
            ),
        }
        self.transport.handshake(&mut self.ledger.state).map(drop)
    }

    /// Gives each wing that may be sent its shelf.
    fn shelve(&mut self) -> Result<plan::Shelves> {
        plan::shelve(self.store, &self.options.scope, &mut self.ledger.state)
    }

    fn deliver(&mut self, batch: &mut SyncBatch) -> Result<Delivery> {
        let (store, audience) = (self.store, self.audience());
        let censor = |drawer: &mut _| censor_drawer(store, drawer, audience);
        self.transport.deliver(batch, &self.ledger.state, &censor)
    }

    fn refuse(&mut self, reason: String) {
        if !self.report.refusals.contains(&reason) {
            self.report.refusals.push(reason);
        }
    }
}
