//! Searching servers: who answers, one measure of rarity for all, and their hits among the local ones.

use std::collections::HashMap;
use std::sync::Arc;

use loci_core::{Error, Hint, Result, SyncBatch, Warnings, beside, message, no_such};
use loci_models::Reranker;
use loci_search::{
    Hit, LoadedModel, Mode, Question, Search, TermCounts, find_hits, interleave, merge_hits,
    readings,
};
use loci_store::{drawers, with_only};
use loci_sync::{QueryVector, Reader, ServerFilter, ServerWing};

use super::Found;
use super::server::{ServerCorpus, weigh};
use crate::context::Context;
use crate::facts::{add_mentioned, phrases};
use crate::models::Models;
use crate::remotes::{NamedServer, Remotes};

/// A server that has answered.
pub(super) struct ReachedServer {
    pub(super) remote: NamedServer,
    wings: Vec<ServerWing>,
    /// All that it has on the entities that the query may name.
    facts: SyncBatch,
}

/// The servers that answer, and what they and this palace need to score a query alike.
pub(super) struct Servers {
    pub(super) members: Vec<ReachedServer>,
    pub(super) counts: TermCounts,
    /// Of each reading of the query, unless the search is by keyword only.
    pub(super) meanings: HashMap<String, QueryVector>,
}

/// A query's readings with their vectors, and the model that made those.
struct Embedded {
    loaded: Arc<LoadedModel>,
    vectors: Vec<(String, Vec<f32>)>,
}

impl Embedded {
    fn new(loaded: Arc<LoadedModel>, readings: &[&str]) -> Result<Self> {
        let embed = |&text: &&str| {
            Ok((text.to_owned(), loaded.embedder.embed_query(text).map_err(Error::model)?))
        };
        let vectors = readings.iter().map(embed).collect::<Result<_>>()?;
        Ok(Self { loaded, vectors })
    }
}

/// Adds the hits of each server. Returns whether they had any.
pub(crate) fn search_servers(
    cx: &Context,
    servers: &Servers,
    search: &Search,
    reranker: Option<&Reranker>,
    found: &mut Found,
) -> Result<bool> {
    let mut has_hits = false;
    for member in &servers.members {
        if !member.facts.facts.is_empty() {
            let query = readings(&search.query)[0];
            with_only(&cx.store, member.facts.clone(), &member.remote.standpoint, |theirs| {
                add_mentioned(theirs, query, &mut found.facts)
            })?;
        }
        let answer = Remotes(cx).ask(&member.remote.server, |reader| {
            search_server(cx, reader, member, servers, search, reranker)
        });
        if let Some((hits, warnings)) = unless_down(answer, found)? {
            has_hits |= !hits.is_empty();
            // A server gives a drawer that is here too only if it has a later text.
            let is_replaced = |near: &Hit| {
                near.card.remote.is_none() && hits.iter().any(|far| far.card.id == near.card.id)
            };
            found.hits.retain(|near| !is_replaced(near));
            found.hits = merge_hits(std::mem::take(&mut found.hits), hits, search);
            found.warnings.extend(warnings);
        }
    }
    for Hit { card, .. } in &found.hits {
        if let Some(name) = &card.remote
            && drawers::lookup(&cx.store, card.id.0)?.is_some()
        {
            found.warnings.push(format!(
                "{} has been rewritten on {name}; opening it gives this palace's earlier text, until a sync pulls the new one",
                card.id.short()
            ));
        }
    }
    Ok(has_hits)
}

/// Its hits, and warnings.
fn search_server(
    cx: &Context,
    reader: &Reader,
    ReachedServer { remote, wings: readable, .. }: &ReachedServer,
    Servers { counts, meanings, .. }: &Servers,
    search: &Search,
    reranker: Option<&Reranker>,
) -> Result<(Vec<Hit>, Warnings)> {
    let (name, mut wings, wanted) = (&remote.name, readable.clone(), &search.filter.wings);
    let mut warnings = Warnings::default();
    if wings.is_empty() {
        warnings
            .push(format!("{name} has no wing that this role may read; see `loci remote grants`"));
    }
    let names: Vec<String> = wings.iter().map(|wing| wing.name.clone()).collect();
    for wing in wanted.iter().filter(|wanted| !wings.iter().any(|wing| wing.goes_by(wanted))) {
        warnings.push(format!(
            "among those that this role may read on {name}, {}",
            no_such("wing", wing, &names)
        ));
    }
    let is_wanted =
        |wing: &ServerWing| wanted.is_empty() || wanted.iter().any(|name| wing.goes_by(name));
    wings.retain(is_wanted);
    let shelves = wings.iter().map(|wing| wing.shelf.clone()).collect();
    let hides_expired = !search.include_expired && !search.filter.expired;
    let filter = ServerFilter::new(&search.filter, shelves, hides_expired, cx.store.now());
    if filter.is_none() {
        warnings.push(format!(
            "{name} was not searched, since a server knows no sources, and a thread only by the id that its hits give; leave that filter out"
        ));
    }
    let Some(mut filter) = filter.filter(|_| !wings.is_empty()) else {
        return Ok((Vec::new(), warnings));
    };
    if search.filter.tunnels {
        filter.widen(reader, readable)?;
        wings =
            readable.iter().filter(|wing| filter.wings.contains(&wing.shelf)).cloned().collect();
    }
    let hits_for = |text| {
        let meaning = meanings.get(text);
        let rarities = (search.mode != Mode::Vector || meaning.is_none()).then_some(counts as _);
        let question =
            &Question::new(search, text, rarities, Models(cx).legibility(text), cx.store.now())?;
        let (words, (nominees, prefetched)) =
            (rarities.map(|_| weigh(&question.query, &wings)), Default::default());
        let (store, wings, filter) = (&cx.store, &wings[..], &filter);
        let corpus = ServerCorpus {
            store,
            reader,
            remote,
            wings,
            filter,
            question,
            words,
            meaning,
            nominees,
            prefetched,
        };
        find_hits(&corpus, question, reranker)
    };
    let lists = readings(&search.query).into_iter().map(hits_for).collect::<Result<_>>()?;
    let hits = interleave(lists, search.by_thread, search.limit);
    if let Some(meaning) = meanings.values().next()
        && hits.iter().all(|hit| hit.likeness.is_none())
        && wings.iter().any(|wing| wing.drawers > 0)
        && !reader.has_vectors(&filter.wings, &meaning.model)?
    {
        warnings.push(message!("nothing on {name} can be found by meaning, since it has no vectors of this palace's model; choose the team's with `loci model NAME`, or have whoever filled it run ", Hint::RunIndex, " and sync"));
    }
    Ok((hits, warnings))
}

/// None if the search has no remotes, or none that answers.
pub(crate) fn reach_servers(
    cx: &Context,
    search: &Search,
    remotes: &[String],
    found: &mut Found,
) -> Result<Option<Servers>> {
    let servers = remotes.iter().map(|remote| Remotes(cx).server(remote));
    let servers = servers.collect::<Result<Vec<_>>>()?;
    if servers.is_empty() {
        return Ok(None);
    }
    let readings = readings(&search.query);
    let load = (found.mode != Mode::Keyword).then(|| Models(cx).loader());
    // The model loads and embeds while the servers are reached.
    let (embedded, roll) = beside(
        || load.map(|load| Embedded::new(load()?, &readings)),
        || count_terms(cx, servers, &readings, found),
    );
    if let Some(Ok(Embedded { loaded, .. })) = &embedded {
        cx.model.replace(Some(Arc::clone(loaded)));
    }
    let (members, counts) = roll?;
    if members.is_empty() {
        return Ok(None);
    }
    let meanings = match embedded.map(|embedded| meanings(cx, embedded?)).transpose() {
        Ok(meanings) => meanings.unwrap_or_default(),
        Err(fault) => {
            found.warnings.push(Models(cx).explain(fault)?);
            found.mode = Mode::Keyword;
            HashMap::new()
        }
    };
    Ok(Some(Servers { members, counts, meanings }))
}

/// The servers that answer, and how rare the query's terms are among them and here.
fn count_terms(
    cx: &Context,
    servers: Vec<NamedServer>,
    readings: &[&str],
    found: &mut Found,
) -> Result<(Vec<ReachedServer>, TermCounts)> {
    let (mut members, mut counts) = (Vec::new(), TermCounts::of(readings));
    let (terms, names) = (counts.terms(), phrases(readings[0]));
    let answers =
        Remotes(cx).ask_all(&servers, |reader| Ok((reader.wings(&terms)?, reader.facts(&names)?)));
    for (remote, answer) in servers.into_iter().zip(answers) {
        if let Some((wings, facts)) = unless_down(answer, found)? {
            wings.iter().for_each(|wing| counts.add(wing.drawers, &wing.holders));
            members.push(ReachedServer { remote, wings, facts });
        }
    }
    if cx.store.exists() {
        // The local search mends an index that cannot be read.
        let _ = cx.keywords().reader().and_then(|index| counts.count_here(&index));
    }
    Ok((members, counts))
}

fn meanings(
    cx: &Context,
    Embedded { loaded, vectors }: Embedded,
) -> Result<HashMap<String, QueryVector>> {
    let known =
        loaded.floor.get().copied().or_else(|| Models(cx).stored_vectors()?.floor().ok()?);
    let floor = known.map_or_else(|| cx.embedding(&loaded).floor(), Ok)?;
    let (floor, model) = (*loaded.floor.get_or_init(|| floor), loaded.model.fingerprint());
    let meaning = |vector| QueryVector { model: model.to_owned(), vector, floor };
    Ok(vectors.into_iter().map(|(reading, vector)| (reading, meaning(vector))).collect())
}

/// A server's fault costs only its hits.
pub(super) fn unless_down<T>(answer: Result<T>, found: &mut Found) -> Result<Option<T>> {
    match answer {
        Err(Error::Remote(cause)) => {
            found.warnings.push(format!("no hits are from the remote: {cause}"));
            Ok(None)
        }
        answer => answer.map(Some),
    }
}
