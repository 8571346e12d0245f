//! Syncing with one remote or several, and indexing what they brought.

use loci_core::{Error, Progress, Remote, Result, Scope};
use loci_models::Model;
use loci_search::VectorExchange;
use loci_store::{IfBusy, Ledger, Task, ledger, seam_search, wings};
use loci_sync::{
    Address, Exchange, FolderTransport, PostgresTransport, Session, SyncOptions, Synced, Timeouts,
    Transport,
};
use serde::Serialize;

use crate::context::Context;
use crate::filing::apply_tombstones;
use crate::indexes::{IndexRequest, Indexes};
use crate::models::Models;
use crate::purge;
use crate::remotes::{Remotes, Resolved};
use crate::sources::Sources;

/// What to sync with, and what to do otherwise than its settings say.
#[derive(Debug, Clone, Default)]
pub struct SyncRequest {
    pub with: SyncWith,
    /// The wings to send this time, in place of the remote's own.
    pub wings: Vec<String>,
    /// Send every wing this time, and the facts that belong to none.
    pub all_wings: bool,
    /// It is the user's own, so secrets go unmasked.
    pub own: bool,
    pub no_pull: bool,
    /// Send and take everything once more.
    pub again: bool,
    /// Also embed what has no vectors yet, downloading the model if need be, and send those.
    pub embed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum SyncWith {
    /// A remote's name, a folder, or a `postgres://` address.
    One(String),
    #[default]
    Named,
    /// Those that are set to `auto`. Nobody waits, so what they bring is embedded too.
    Automatic,
}

#[derive(Debug, Default, Serialize)]
pub struct SyncOutcome {
    pub synced: Vec<Synced>,
    /// Of several remotes, those that failed. The palace notes each, for `status` to show.
    pub faults: Vec<String>,
}

pub(crate) fn run(
    cx: &Context,
    request: &SyncRequest,
    progress: &mut dyn FnMut(Progress),
) -> Result<SyncOutcome> {
    let remotes: Vec<String> = match &request.with {
        SyncWith::One(remote) => vec![remote.clone()],
        SyncWith::Named => Remotes(cx).list()?.into_iter().filter_map(|it| it.name).collect(),
        SyncWith::Automatic => Remotes(cx).automatic()?,
    };
    if remotes.is_empty() && request.with == SyncWith::Named {
        return Err(Error::invalid(
            "no remote has a name yet; give a folder or a postgres:// address, or name one with `loci remote add`",
        ));
    }
    let mut outcome = SyncOutcome::default();
    for remote in remotes {
        match sync_one(cx, &remote, request, progress) {
            Ok(synced) => outcome.synced.push(synced),
            Err(error) if matches!(request.with, SyncWith::One(_)) => return Err(error),
            // One that is down should not hold up the others.
            Err(error) => outcome.faults.push(format!("{remote}: {error}")),
        }
    }
    if outcome.synced.iter().any(|synced| synced.received.batches > 0) {
        let keywords_only = request.with != SyncWith::Automatic;
        Indexes(cx).update(
            IndexRequest { keywords_only, offline: true, ..IndexRequest::KEYWORDS },
            progress,
        )?;
    }
    Ok(outcome)
}

fn sync_one(
    cx: &Context,
    remote: &str,
    syncing: &SyncRequest,
    progress: &mut dyn FnMut(Progress),
) -> Result<Synced> {
    let Resolved { name, address, mut remote } = Remotes(cx).resolve(remote)?;
    if !cx.store.exists() {
        return Err(cx.no_palace());
    }
    let is_named = name != address.to_string();
    let is_shared_by_flags = syncing.all_wings || !syncing.wings.is_empty();
    if is_shared_by_flags {
        remote = Remote { wings: syncing.wings.clone(), all_wings: syncing.all_wings, ..remote };
    }
    let _lock = cx.folder.lock(Task::Sync, IfBusy::Wait)?;
    let known =
        ledger::all(&cx.store)?.into_iter().find(|(known, _)| *known == address.to_string());
    let transport =
        reach(&address, known.as_ref().is_some_and(|(_, ledger)| ledger.state.synced_at.is_some()));
    // An address that has never worked is not worth remembering.
    let transport = if is_named || known.is_some() { transport } else { Ok(transport?) };
    // A write, so that a copied palace has its new origin by now.
    let mut ledger = cx.store.change(|writer| ledger::open(writer, &address.to_string()))?;
    ledger.state.is_shared_by_flags = is_shared_by_flags;

    let mut report = Synced { remote: name, ..Synced::default() };
    let outcome = transport.and_then(|mut transport| {
        let options = options(cx, &remote, syncing)?;
        exchange(cx, transport.as_mut(), &options, syncing, &mut ledger, &mut report, progress)
    });
    let fault = outcome.as_ref().err().map(Error::to_string);
    ledger.state.fault = fault.or(report.refusals.first().cloned()).or(ledger.state.fault);
    ledger.state.synced_at = outcome.is_ok().then(|| cx.store.now()).or(ledger.state.synced_at);
    let saved = cx.store.change(|writer| ledger::save(writer, &ledger));
    report.warnings.extend(purge::run(cx).err().as_ref().map(purge::explain));
    let missing = remote.wings.iter().filter_map(|wing| wings::find(&cx.store, wing).err());
    report.warnings.extend(missing);
    outcome.and(saved).map(|()| report)
}

fn reach(address: &Address, is_known: bool) -> Result<Box<dyn Transport>> {
    Ok(match address {
        Address::Folder(path) => Box::new(FolderTransport::open(path, is_known)?),
        Address::Postgres(server) => {
            Box::new(PostgresTransport::open(Session::open(server, Timeouts::Long)?)?)
        }
    })
}

fn options(cx: &Context, remote: &Remote, syncing: &SyncRequest) -> Result<SyncOptions> {
    let mut all_scopes: Vec<Scope> =
        Remotes(cx).named()?.iter().map(|(_, remote, _)| remote.scope()).collect();
    let shared = ledger::all(&cx.store)?
        .into_iter()
        .map(|(address, ledger)| ledger.state.as_remote(address).scope());
    all_scopes.extend(shared.chain([remote.scope()]));
    Ok(SyncOptions {
        scope: remote.scope(),
        all_scopes,
        is_own: remote.own || syncing.own,
        pulls: remote.pull && !syncing.no_pull,
    })
}

fn exchange(
    cx: &Context,
    transport: &mut dyn Transport,
    options: &SyncOptions,
    syncing: &SyncRequest,
    ledger: &mut Ledger,
    report: &mut Synced,
    progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    report.warnings.extend(Sources(cx).unspool()?.warnings);
    seam_search::finish(&cx.store)?;
    let spec = Models(cx).spec()?;
    // Vectors that come before their model is here cannot be told from another's.
    let has_model = Model::locate(&spec).is_ok()
        || (syncing.embed && Models(cx).fetch(&spec, progress).is_ok());
    let mut vectors =
        Model::locate(&spec).ok().map(|model| VectorExchange::new(&cx.store, &cx.folder, model));
    let vectors = vectors.as_mut().map(|vectors| vectors as _);
    let mut exchange = Exchange {
        store: &cx.store,
        transport,
        options,
        vectors,
        apply_tombstones,
        ledger,
        report,
        progress,
    };
    exchange.run(syncing.again)?;
    // The words have gone first, since embedding may take long.
    if syncing.embed && has_model && Models(cx).has_work()? {
        let indexed = Indexes(cx)
            .update(IndexRequest { share: true, ..IndexRequest::default() }, exchange.progress)?;
        exchange.report.warnings.extend(indexed.warnings);
        exchange.push()?;
    }
    Ok(())
}
