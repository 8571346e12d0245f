//! Keeping up all that follows from the drawers: findings, decisions, derived facts, halls and rooms.
//!
//! It follows the journal as the indexes do, and is worked out again when a rule changes. A thread is
//! read outside any transaction, so that no hook waits for a long one.

mod amendments;
mod decisions;
mod facts;
mod meanings;
mod rooms;
mod same_project;

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use loci_core::{
    DOCUMENT_HOST, DrawerNo, Error, Finding, GIT_HOST, Progress, Relation, Result, Scope, ThreadNo,
    WingNo, beside,
};
use loci_extract::{VERSION, extract};
use loci_store::derived::{self, Owner};
use loci_store::{
    IfBusy, LockWait, Store, Task, ThreadRow, Writer, findings, journal, purges, threads, wings,
};

use self::decisions::Settled;
pub(crate) use self::facts::{CONVERSATION, unretracted};
use self::meanings::Meanings;
use crate::context::Context;
use crate::remotes::Remotes;
use crate::session::ThreadReader;

/// Threads are read for this long, and then written in one transaction.
const ROUND: Duration = Duration::from_millis(400);

/// Up to this many are read sooner than a second reader could be set up.
const FEW_THREADS: usize = 20;

/// A hook derives what the last few turns have left, and leaves more than this to the worker.
const SHORT_BACKLOG: u64 = 100;

/// What one thread gives.
struct Derived {
    thread: ThreadRow,
    findings: Vec<Finding>,
    decisions: Vec<Settled>,
    gist: Vec<f32>,
}

pub(crate) fn catch_up(
    cx: &Context,
    if_busy: IfBusy,
    progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    let store = &cx.store;
    let meanings = Meanings::open(cx);
    // Whoever found the lock taken has left their drawers to us, so we look again after freeing it.
    while derived::backlog(store, VERSION)? > 0 || meanings.has_news(store)? {
        let Some(_lock) = cx.folder.lock(Task::Derive, if_busy)? else { break };
        derive_threads(cx, &meanings, progress)?;
        while let wings @ [_, ..] = &derived::stale_wings(store)?[..] {
            // Settings that cannot be read may share any wing, so none is merged then.
            let scopes: Option<Vec<Scope>> = Remotes(cx)
                .audiences()
                .ok()
                .map(|all| all.into_iter().map(|(_, scope)| scope).collect());
            store.change(|writer| {
                quietly(writer, || {
                    wings
                        .iter()
                        .take(8)
                        .try_for_each(|wing| derive_wing(writer, *wing, scopes.as_deref()))
                })
            })?;
        }
    }
    Ok(())
}

/// The long part, for before embedding. What is left is quick, and rooms are better found with the vectors.
pub(crate) fn catch_up_threads(cx: &Context, progress: &mut dyn FnMut(Progress)) -> Result<()> {
    if derived::backlog(&cx.store, VERSION)? > SHORT_BACKLOG
        && let Some(_lock) = cx.folder.lock(Task::Derive, IfBusy::Leave)?
    {
        derive_threads(cx, &Meanings::open(cx), progress)?;
    }
    Ok(())
}

/// For a question that is about to be answered. If the palace is busy or read-only, it is answered
/// from what there is. Returns whether that is all.
pub(crate) fn freshen(cx: &Context) -> Result<bool> {
    let most = if cx.store.is_impatient() { SHORT_BACKLOG } else { u64::MAX };
    let backlog = || derived::backlog(&cx.store, VERSION);
    if (1..=most).contains(&backlog()?) && cx.store.exists() {
        match cx.store.impatiently(|| catch_up(cx, IfBusy::Leave, &mut |_| {})) {
            Err(damage @ Error::Damaged(_)) => return Err(damage),
            outcome => tracing::debug!(is_done = outcome.is_ok(), "derived on the way"),
        }
    }
    Ok(backlog()? == 0)
}

/// Runs a change whose own journal entries give nothing new to derive.
fn quietly(writer: &Writer, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let before = journal::head(writer)?;
    change().and_then(|()| derived::skip_journal(writer, before))
}

fn derive_threads(
    cx: &Context,
    meanings: &Meanings,
    progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    let store = &cx.store;
    meanings.sort_into_halls(store)?;
    store.change(|writer| derived::follow_journal(writer, VERSION))?;
    let stale = derived::stale_threads(store)?;
    let (next, folder, stopped_at) = (AtomicUsize::new(0), &cx.folder, store.stopped_at);
    let read = |store: &Store, meanings: &Meanings| -> Result<Vec<(usize, Derived)>> {
        let (began, _moment, mut round) = (Instant::now(), store.snapshot()?, Vec::new());
        while began.elapsed() < ROUND
            && let at = next.fetch_add(1, Ordering::Relaxed)
            && let Some(thread) = stale.get(at)
        {
            round.push((at, read_thread(store, meanings, *thread)?));
        }
        Ok(round)
    };
    // On the other core, and a connection of its own.
    let help = || {
        let Ok(mut cx) = Context::with(folder.clone(), LockWait::Short) else {
            return Ok(Vec::new());
        };
        cx.store.stopped_at = stopped_at;
        read(&cx.store, &Meanings::open(&cx))
    };
    while let done = next.load(Ordering::Relaxed)
        && done < stale.len()
    {
        progress(Progress::Deriving { done: done as u64, total: stale.len() as u64 });
        let forgetting = purges::latest(store)?;
        let mut round = if stale.len() - done > FEW_THREADS {
            let (there, here) = beside(help, || read(store, meanings));
            there?.into_iter().chain(here?).collect()
        } else {
            read(store, meanings)?
        };
        round.sort_by_key(|(at, _)| *at);
        store.change(|writer| match purges::latest(writer)? == forgetting {
            true => round.iter().try_for_each(|(_, derived)| write_thread(writer, derived)),
            // What was read may have been forgotten since. They stay stale.
            false => Ok(()),
        })?;
    }
    Ok(())
}

fn read_thread(store: &Store, meanings: &Meanings, thread: ThreadNo) -> Result<Derived> {
    let (thread, host) = (threads::require(store, thread)?, threads::host(store, thread)?);
    if thread.room.is_none() || [DOCUMENT_HOST, GIT_HOST].contains(&host.as_str()) {
        return Ok(Derived {
            thread,
            findings: Vec::new(),
            decisions: Vec::new(),
            gist: Vec::new(),
        });
    }
    let reader = ThreadReader::new(store, &thread, usize::MAX)?;
    // What a fork or a resumed conversation copied was done by the one that it copied from.
    let borrowed: HashSet<DrawerNo> = threads::borrowed(store, thread.no)?.into_iter().collect();
    let mut findings = extract(&reader.session()?)?;
    findings.retain_mut(|finding| {
        let had_evidence = !finding.evidence.is_empty();
        if finding.relation == Relation::Changed {
            finding.evidence.retain(|drawer| !borrowed.contains(drawer));
        }
        !had_evidence || finding.evidence.iter().any(|drawer| !borrowed.contains(drawer))
    });
    let decisions = decisions::recognise(store, &reader, thread.no, &borrowed, meanings)?;
    let has_topics = findings.iter().any(|it| it.relation == Relation::About);
    let gist = if has_topics { meanings.gist(&reader.steps)? } else { Vec::new() };
    drop(reader);
    Ok(Derived { thread, findings, decisions, gist })
}

fn write_thread(
    writer: &Writer,
    Derived { thread, findings, decisions, gist }: &Derived,
) -> Result<()> {
    derived::clear_thread(writer, thread.no)?;
    if !gist.is_empty() {
        derived::set_gist(writer, thread.no, gist)?;
    }
    let wing = thread.room.map(|room| wings::of_room(writer, room)).transpose()?;
    if let Some(wing) = wing.filter(|_| !findings.is_empty() || !decisions.is_empty()) {
        findings
            .iter()
            .try_for_each(|finding| findings::add(writer, (thread.no, wing), finding))?;
        decisions.iter().try_for_each(|settled| settled.write(writer, wing))?;
        derived::mark_stale(writer, Owner::Wing(wing))?;
    }
    derived::settle(
        writer,
        Owner::Thread(thread.no),
        wing,
        &facts::of_thread(writer, thread, findings)?,
    )
}

fn derive_wing(writer: &Writer, wing: WingNo, scopes: Option<&[Scope]>) -> Result<()> {
    if let Some(scopes) = scopes
        && wings::home(writer, wing)? == wing
    {
        same_project::join(writer, wing, scopes)?;
    }
    if wings::home(writer, wing)? != wing {
        return derived::settle(writer, Owner::Wing(wing), None, &[]);
    }
    rooms::arrange(writer, wing)?;
    amendments::link(writer, wing)?;
    derived::settle(writer, Owner::Wing(wing), Some(wing), &facts::of_wing(writer, wing)?)
}
