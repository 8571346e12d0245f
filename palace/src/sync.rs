//! Syncing with one remote or several, and indexing what they brought.

use loci_core::{Error, Kind, Kinds, Progress, Remote, Result, Scope, Warnings};
use loci_models::Model;
use loci_search::VectorExchange;
use loci_store::{IfBusy, Ledger, Task, ledger, seam_search, wings};
use loci_sync::{
    Address, Exchange, FolderTransport, Keys, Leaving, Phrase, PostgresTransport, Sealing, Session,
    SyncOptions, Synced, Timeouts, Transport,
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
    /// The kinds to send this time, in place of the remote's own.
    pub kinds: Kinds,
    /// It is the user's own, so secrets go unmasked.
    pub own: bool,
    pub no_pull: bool,
    /// Send and take everything once more.
    pub again: bool,
    /// Also embed what has no vectors yet, downloading the model if need be, and send those.
    pub embed: bool,
    /// Join a folder's small and outdated batches now, and not only when there are many.
    pub compact: bool,
    /// Take a folder's plain batches, whoever wrote them.
    pub take_plain: bool,
    /// To join a folder with.
    pub phrase: Option<Phrase>,
    /// For a folder that has none, in place of a random one.
    pub new_phrase: Option<Phrase>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum SyncWith {
    /// A remote's name, a folder, or a `postgres://` address.
    One(String),
    #[default]
    Named,
    /// Those that are set to `auto`, and are due. Nobody waits, so what they bring is embedded too.
    Automatic {
        /// A conversation has begun or ended, so one that works is due however lately it was synced.
        is_urgent: bool,
    },
}

impl SyncRequest {
    fn is_by_hand(&self) -> bool {
        !matches!(self.with, SyncWith::Automatic { .. })
    }

    fn names_wings(&self) -> bool {
        self.all_wings || !self.wings.is_empty()
    }

    fn remotes(&self, cx: &Context) -> Result<Vec<String>> {
        let remotes: Vec<String> = match &self.with {
            SyncWith::One(remote) => vec![remote.clone()],
            SyncWith::Named => Remotes(cx).named()?.into_iter().map(|(name, ..)| name).collect(),
            SyncWith::Automatic { is_urgent } => Remotes(cx).due(*is_urgent)?,
        };
        if remotes.is_empty() && self.with == SyncWith::Named {
            return Err(Error::invalid(
                "no remote has a name yet; give a folder or a postgres:// address, or name one with `loci remote add`",
            ));
        }
        Ok(remotes)
    }

    /// With the settings that hold this time.
    fn resolve(&self, cx: &Context, remote: &str) -> Result<Resolved> {
        let mut resolved = Remotes(cx).resolve(remote)?;
        if !cx.store.exists() {
            return Err(cx.no_palace());
        }
        let remote = &mut resolved.remote;
        if self.names_wings() {
            (remote.wings, remote.all_wings) = (self.wings.clone(), self.all_wings);
        }
        if !self.kinds.is_all() {
            remote.kinds = self.kinds.clone();
        }
        (remote.own, remote.pull) = (remote.own || self.own, remote.pull && !self.no_pull);
        Ok(resolved)
    }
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
    let mut outcome = SyncOutcome::default();
    for remote in request.remotes(cx)? {
        match sync_one(cx, &remote, request, progress) {
            Ok(synced) => outcome.synced.push(synced),
            Err(error) if matches!(request.with, SyncWith::One(_)) => return Err(error),
            // One that is down should not hold up the others.
            Err(error) => outcome.faults.push(format!("{remote}: {error}")),
        }
    }
    if outcome.synced.iter().any(|synced| synced.received.batches > 0) {
        let keywords_only = request.is_by_hand();
        Indexes(cx).update(
            IndexRequest { keywords_only, offline: true, ..IndexRequest::KEYWORDS },
            progress,
        )?;
    }
    Ok(outcome)
}

/// What each remote would be sent. None is reached, and nothing of a sync is noted.
pub(crate) fn preview(cx: &Context, request: &SyncRequest) -> Result<Vec<Leaving>> {
    let one = |remote: String| {
        let Resolved { name, address, remote } = request.resolve(cx, &remote)?;
        let mut warnings = ready(cx, &remote.kinds)?;
        warnings.extend(remote.wings.iter().filter_map(|wing| wings::find(&cx.store, wing).err()));
        if let Address::Folder(path) = &address
            && FolderTransport::is_unencrypted(path)?
        {
            warnings.push(format!("{address} is not encrypted; a sync that shares a wing converts it, and other machines must then upgrade and join"));
        }
        let ledger = ledger_of(cx, &address)?.unwrap_or_else(Ledger::unsaved);
        let leaving =
            loci_sync::preview(&cx.store, ledger, &options(cx, &address, &remote)?, request.again)?;
        Ok(Leaving { remote: name, warnings, ..leaving })
    };
    request.remotes(cx)?.into_iter().map(one).collect()
}

fn ledger_of(cx: &Context, address: &Address) -> Result<Option<Ledger>> {
    Ok(ledger::all(&cx.store)?
        .into_iter()
        .find(|(known, _)| *known == address.to_string())
        .map(|(_, ledger)| ledger))
}

/// Files what hooks have left, and finds the secrets and the decisions that say what may leave.
fn ready(cx: &Context, kinds: &Kinds) -> Result<Warnings> {
    let warnings = Sources(cx).unspool()?.warnings;
    seam_search::finish(&cx.store, &mut |_| {})?;
    if kinds.has(Kind::Decisions) && !kinds.has(Kind::Messages) {
        Indexes(cx).update(IndexRequest::KEYWORDS, &mut |_| {})?;
    }
    Ok(warnings)
}

fn sync_one(
    cx: &Context,
    remote: &str,
    syncing: &SyncRequest,
    progress: &mut dyn FnMut(Progress),
) -> Result<Synced> {
    let Resolved { name, address, remote } = syncing.resolve(cx, remote)?;
    let is_named = name != address.to_string();
    let _lock = cx.folder.lock(Task::Sync, IfBusy::Wait)?;
    let known = ledger_of(cx, &address)?;
    let is_known = known.as_ref().is_some_and(|ledger| ledger.state.synced_at.is_some());
    let transport = reach(cx, &address, is_known, syncing);
    // An address that has never worked is not worth remembering.
    let transport = if is_named || known.is_some() { transport } else { Ok(transport?) };
    // A write, so that a copied palace has its new origin by now.
    let mut ledger = cx.store.change(|writer| ledger::open(writer, &address.to_string()))?;
    ledger.state.is_shared_by_flags = syncing.names_wings();

    let mut report = Synced { remote: name, ..Synced::default() };
    let outcome = transport.and_then(|mut transport| {
        let options = options(cx, &address, &remote)?;
        exchange(cx, transport.as_mut(), &options, syncing, &mut ledger, &mut report, progress)
    });
    let fault = outcome.as_ref().err().map(Error::to_string);
    ledger.state.fault = fault.or(report.refusals.first().cloned()).or(ledger.state.fault);
    ledger.state.synced_at = outcome.is_ok().then(|| cx.store.now()).or(ledger.state.synced_at);
    ledger.state.failures = if outcome.is_ok() { 0 } else { ledger.state.failures + 1 };
    ledger.state.tried_at = Some(cx.store.now());
    let saved = cx.store.change(|writer| ledger::save(writer, &ledger));
    report.warnings.extend(purge::run(cx).err().as_ref().map(purge::explain));
    let missing = remote.wings.iter().filter_map(|wing| wings::find(&cx.store, wing).err());
    report.warnings.extend(missing);
    report.warnings.extend(
        Keys::read(&cx.folder).unwrap_or_default().unconfirmed_folder(&address.to_string()),
    );
    outcome.and(saved).map(|()| report)
}

fn reach(
    cx: &Context,
    address: &Address,
    is_known: bool,
    request: &SyncRequest,
) -> Result<Box<dyn Transport>> {
    let sealing = Sealing {
        palace: cx.folder.clone(),
        phrase: request.phrase.clone(),
        new_phrase: request.new_phrase.clone(),
        is_by_hand: request.is_by_hand(),
        takes_plain: request.take_plain,
        now: cx.store.now(),
    };
    Ok(match address {
        Address::Folder(path) => Box::new(FolderTransport::open(path, is_known, sealing)?),
        Address::Postgres(server) => {
            Box::new(PostgresTransport::open(Session::open(server, Timeouts::Long)?)?)
        }
    })
}

fn options(cx: &Context, address: &Address, remote: &Remote) -> Result<SyncOptions> {
    let mut all_scopes: Vec<Scope> =
        Remotes(cx).named()?.iter().map(|(_, remote, _)| remote.scope()).collect();
    let shared = ledger::all(&cx.store)?
        .into_iter()
        .map(|(address, ledger)| ledger.state.as_remote(address).scope());
    all_scopes.extend(shared.chain([remote.scope()]));
    Ok(SyncOptions {
        scope: remote.scope(),
        all_scopes,
        kinds: remote.kinds.clone(),
        standpoint: Remotes(cx).standpoint(address, remote.own)?,
        pulls: remote.pull,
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
    report.warnings.extend(ready(cx, &options.kinds)?);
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
    exchange.compact(syncing.compact)
}
