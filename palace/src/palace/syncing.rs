//! Syncing with a remote.

use loci_models::Model;

use super::remotes::Resolved;
use super::{Palace, forgetting};
use crate::error::{Error, Result};
use crate::folder::{IfBusy, Task};
use crate::index::{Indexing, Progress, VectorTrade};
use crate::sync::postgres::{Patience, Session, Warehouse};
use crate::sync::{
    Address, Depot, Exchange, Ledger, Remote, Scope, SharedFolder, Synced, Syncing, Terms,
};

impl Palace {
    /// Takes what is new on a remote, removes there what has been forgotten here, and sends what has
    /// changed in the wings that it may receive. It may be interrupted at any moment.
    pub fn sync(&self, syncing: &Syncing, progress: &mut dyn FnMut(Progress)) -> Result<Synced> {
        let Resolved { name, address, mut remote } = self.resolve(&syncing.remote)?;
        if !self.store.exists() {
            return Err(Error::NoPalace(self.folder.path().to_owned()));
        }
        let is_named = name != address.to_string();
        let is_shared_by_flags = syncing.all_wings || !syncing.wings.is_empty();
        if is_shared_by_flags {
            remote =
                Remote { wings: syncing.wings.clone(), all_wings: syncing.all_wings, ..remote };
        }
        let _lock = self.folder.lock(Task::Sync, IfBusy::Wait)?;
        let known =
            self.store.ledgers()?.into_iter().find(|(known, _)| *known == address.to_string());
        let depot = self.reach(
            &address,
            known.as_ref().is_some_and(|(_, ledger)| ledger.state.synced_at.is_some()),
        );
        // An address that has never worked is not worth remembering.
        let depot = if is_named || known.is_some() { depot } else { Ok(depot?) };
        // A write, so that a copied palace has its new origin by now.
        let mut ledger = self.store.change(|writer| writer.open_ledger(&address.to_string()))?;
        ledger.state.is_shared_by_flags = is_shared_by_flags;

        let mut report = Synced { remote: name, ..Synced::default() };
        let outcome = depot.and_then(|mut depot| {
            let terms = self.terms(&remote, syncing)?;
            self.exchange(depot.as_mut(), &terms, syncing, &mut ledger, &mut report, progress)
        });
        let fault = outcome.as_ref().err().map(Error::to_string);
        ledger.state.fault = fault.or(report.refusals.first().cloned()).or(ledger.state.fault);
        ledger.state.synced_at =
            outcome.is_ok().then(|| self.store.now()).or(ledger.state.synced_at);
        let saved = self.store.change(|writer| writer.save_ledger(&ledger));
        report.warnings.extend(self.purge().err().as_ref().map(forgetting::explain));
        let missing = remote.wings.iter().filter_map(|wing| self.store.find_wing(wing).err());
        report.warnings.extend(missing.map(|fault| fault.to_string()));
        outcome.and(saved).map(|()| report)
    }

    fn reach(&self, address: &Address, is_known: bool) -> Result<Box<dyn Depot>> {
        Ok(match address {
            Address::Folder(path) => Box::new(SharedFolder::open(path, is_known)?),
            Address::Postgres(server) => {
                Box::new(Warehouse::open(Session::open(server, Patience::Long)?)?)
            }
        })
    }

    fn terms(&self, remote: &Remote, syncing: &Syncing) -> Result<Terms> {
        let mut all_scopes: Vec<Scope> =
            self.named_remotes()?.iter().map(|(_, remote, _)| remote.scope()).collect();
        let shared = self
            .store
            .ledgers()?
            .into_iter()
            .map(|(address, ledger)| ledger.state.as_remote(address).scope());
        all_scopes.extend(shared.chain([remote.scope()]));
        Ok(Terms {
            scope: remote.scope(),
            all_scopes,
            is_own: remote.own || syncing.own,
            pulls: remote.pull && !syncing.no_pull,
        })
    }

    fn exchange(
        &self,
        depot: &mut dyn Depot,
        terms: &Terms,
        syncing: &Syncing,
        ledger: &mut Ledger,
        report: &mut Synced,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        report.warnings.extend(self.unspool()?.warnings);
        self.store.finish_seams()?;
        let spec = self.spec()?;
        // Vectors that come before their model is here cannot be told from another's.
        let has_model =
            Model::locate(&spec).is_ok() || (syncing.embed && self.fetch(&spec, progress).is_ok());
        let vectors = Model::locate(&spec)
            .ok()
            .map(|model| VectorTrade::new(&self.store, &self.folder, model));
        let mut exchange =
            Exchange { store: &self.store, depot, terms, vectors, ledger, report, progress };
        exchange.run(syncing.again)?;
        // The words have gone first, since embedding may take long.
        if syncing.embed && has_model && self.count_pending()? > 0 {
            let indexed =
                self.index(Indexing { share: true, ..Indexing::default() }, exchange.progress)?;
            exchange.report.warnings.extend(indexed.warnings);
            exchange.push()?;
        }
        Ok(())
    }
}
