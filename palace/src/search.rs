//! The search operation: this palace, then any servers, then what ids in the query name.
//!
//! A missing model, a damaged index or a server that is down costs part of the answer and a warning,
//! and never the search. The ranking itself is in `loci-search`.

mod local;
mod server;
mod servers;

use loci_core::{Error, Fact, Filter, LONGEST_QUERY, MOST_HITS, Reach, Result, Warnings};
use loci_search::{Hit, Mode, Respelled, Search, lead_with};
use loci_store::{drawers, select};
use serde::Serialize;

use self::local::search_here;
pub(crate) use self::local::with_retrievers;
use self::servers::{reach_servers, search_servers};
use crate::context::Context;
use crate::contradictions::Contradictions;
use crate::drawers::{Drawers, IdTarget};
use crate::models::{Models, explain_reranker};
use crate::places::Places;
use crate::remotes::Remotes;

/// How many hits are given when none matches well.
const NEAREST: usize = 5;

/// The answer to a search.
#[derive(Debug, Clone, Serialize)]
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    /// What holds now for the entities that the query names.
    pub facts: Vec<Fact>,
    /// What ids in the query name, besides drawers. Their drawers are among the first hits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<IdTarget>,
    /// The query's words that no drawer holds, each with what was searched instead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub respelled: Vec<Respelled>,
    /// Nothing matches well, and the hits are only those that come nearest.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weak: bool,
    /// The mode that was used, which is `keyword` when there is no model.
    pub mode: Mode,
    pub reranked: bool,
    /// What the search had to do without, and what to do about it.
    pub warnings: Warnings,
}

pub(crate) fn run(cx: &Context, search: &Search) -> Result<Found> {
    if search.query.trim().is_empty() {
        return Err(Error::invalid("the query is empty; say what to look for, or use `loci list`"));
    }
    if search.query.len() > LONGEST_QUERY {
        return Err(Error::invalid(format!(
            "the query has {} KB, and may have {}; give only what you are asking",
            search.query.len() >> 10,
            LONGEST_QUERY >> 10
        )));
    }
    let folder = search
        .folder
        .as_deref()
        .filter(|_| search.home.is_none() && search.filter.wings.is_empty());
    let home = folder.map_or(Ok(search.home.clone()), |folder| Places(cx).wing_of(folder))?;
    let (wanted, search) =
        (search.limit, &Search { limit: search.limit.min(MOST_HITS), home, ..search.clone() });
    let remotes = Remotes(cx).servers(&search.servers)?;
    let mut found = Found {
        hits: Vec::new(),
        facts: Vec::new(),
        named: Vec::new(),
        respelled: Vec::new(),
        weak: false,
        mode: search.mode,
        reranked: false,
        warnings: Warnings::default(),
    };
    if remotes.is_empty() && search.servers != Reach::None {
        found.warnings.push("there is no PostgreSQL remote to search; `loci remote add` names one");
    }
    if !cx.store.exists() && remotes.is_empty() {
        found.warnings.push(cx.no_palace());
        return Ok(found);
    }
    let reranker =
        search.rerank.then(|| Models(cx).reranker()).transpose().unwrap_or_else(|error| {
            found.warnings.push(explain_reranker(&error));
            None
        });
    found.reranked = reranker.is_some();
    let (servers, mut unknown) =
        (reach_servers(cx, search, &remotes, &mut found)?, Warnings::default());
    if cx.store.exists() {
        unknown = search_here(cx, search, reranker.as_deref(), servers.as_ref(), &mut found)?;
    }
    // One that is down is not waited for again.
    let is_up = |remote: &&String| {
        let name = Remotes(cx).resolve(remote).map(|it| it.name).unwrap_or_default();
        servers.iter().flat_map(|it| &it.members).any(|member| member.remote.name == name)
    };
    let reached = Vec::from_iter(remotes.iter().filter(is_up).cloned());
    // A name that this palace does not know may be known on a server.
    let on_servers = servers
        .map(|servers| search_servers(cx, &servers, search, reranker.as_deref(), &mut found));
    if on_servers.transpose()? != Some(true) {
        found.warnings = unknown.into_iter().chain(found.warnings).collect();
    }
    lead_with_ids(cx, search, &reached, &mut found)?;
    found.weak = !found.hits.is_empty() && !found.hits.iter().any(|hit| hit.is_close);
    // Whoever filters has said what they want, and gets their fill of it.
    if found.weak && search.filter == Filter::default() {
        found.hits.truncate(NEAREST);
    }
    let mut contradictions = Contradictions::new(&cx.store);
    found.hits.iter_mut().try_for_each(|hit| contradictions.mark(&mut hit.card, &hit.excerpt))?;
    if wanted > MOST_HITS && found.hits.len() == MOST_HITS {
        found.warnings.push(format!(
            "a search gives {MOST_HITS} hits at most; add a filter, or use `loci list`"
        ));
    }
    tracing::debug!(hits = found.hits.len(), mode = %found.mode, remotes = remotes.len(), "searched");
    Ok(found)
}

/// An id asks for its drawer outright, so that comes first even if it has expired.
fn lead_with_ids(
    cx: &Context,
    search: &Search,
    remotes: &[String],
    found: &mut Found,
) -> Result<()> {
    let mut drawers = Vec::new();
    for opened in Drawers(cx).opened_by(search, remotes)? {
        found.named.extend(opened.subject);
        drawers.extend(opened.drawers);
    }
    if drawers.is_empty() {
        return Ok(());
    }
    let (selection, mut kept) = (select::resolve(&cx.store, &search.filter)?, Vec::new());
    for drawer in drawers {
        let is_kept = match drawers::lookup(&cx.store, drawer.card.id.0)? {
            Some(known) => select::among(&cx.store, &selection, &[known.no])?.contains(known.no),
            None => true,
        };
        kept.extend(is_kept.then_some(drawer));
    }
    found.hits = lead_with(kept, std::mem::take(&mut found.hits), search);
    Ok(())
}
