//! Searching this palace, whatever state its indexes and its model are in.

use std::cell::{Cell, LazyCell};
use std::sync::Arc;

use loci_core::{Error, Hint, Result, Warnings, join, message};
use loci_models::{Legibility, Reranker};
use loci_search::{
    Allowed, Awaited, Checkout, Effort, LoadedModel, Local, Mode, Question, Respelled, Retrievers,
    Search, Speller, Vectors, find_hits, interleave, readings, without_speakers,
};
use loci_store::{IfBusy, cards, select};
use loci_sync::QueryVector;

use super::Found;
use super::servers::Servers;
use crate::context::Context;
use crate::facts::Facts;
use crate::models::Models;

/// Returns the warnings about names in the filter that match nothing.
pub(super) fn search_here(
    cx: &Context,
    search: &Search,
    reranker: Option<&Reranker>,
    servers: Option<&Servers>,
    found: &mut Found,
) -> Result<Warnings> {
    let selection = select::resolve(&cx.store, &search.filter)?;
    let candidates = || {
        let hides_expired = !search.include_expired && !search.filter.expired;
        let all =
            Allowed::all_but(&if hides_expired { select::expired(&cx.store)? } else { Vec::new() });
        Ok(if selection.keeps_all() {
            all
        } else {
            all.among(select::drawer_set(&cx.store, &selection)?)
        })
    };
    let (readings, mut lists, mut pending) = (readings(&search.query), Vec::new(), 0);
    let counts = servers.map(|servers| &servers.counts);
    let slice = SLICE_BYTES / readings.len();
    // Beside a server, the query is embedded as it is there, so that scores can be compared.
    let speakers = if servers.is_none() { cards::speakers(&cx.store)? } else { Vec::new() };
    // Fails with the text's slips, if it may be respelled and has any.
    let ask = |text: &str, mode, may_respell: bool| {
        let hits = |allowed: &Allowed, retrievers: &Retrievers| {
            let (store, Retrievers { keywords, legibility, .. }) = (&cx.store, retrievers);
            if let Some(keywords) = keywords.filter(|_| may_respell) {
                let is_word = &|word: &str| Models(cx).knows(word);
                let slips = Speller { store, keywords, allowed, is_word }.check(text)?;
                if !slips.is_empty() {
                    return Ok(Err(slips));
                }
            }
            let rarities = keywords.map(|own| counts.map_or(own as _, |counts| counts as _));
            let mut question = Question::new(search, text, rarities, *legibility, store.now())?;
            keywords.map(|keywords| question.query.inflect(keywords)).transpose()?;
            let corpus = Local { store, retrievers, allowed, question: &question };
            find_hits(&corpus, &question, reranker).map(Ok)
        };
        let meant = &without_speakers(text, &speakers);
        let meaning = servers.and_then(|servers| servers.meanings.get(text));
        with_retrievers(cx, meant, meaning, mode, slice, candidates, hits)
    };
    for &text in &readings {
        // A server may know the word, and a long query was not typed.
        let mut answer = ask(text, found.mode, servers.is_none() && readings.len() == 1)?;
        if let Err(slips) = answer.found {
            answer = ask(&Respelled::apply(&slips, text), found.mode, false)?;
            found.respelled = slips;
        }
        if let Some(warning) = answer.no_model {
            found.warnings.push(warning);
            found.mode = Mode::Keyword;
        }
        lists.extend(answer.found);
        pending = answer.pending;
    }
    found.hits = interleave(lists, search.by_thread, search.limit);
    found.facts = Facts(cx).mentioned_in(readings[0])?;
    if pending > 0 {
        let noun = if pending == 1 { "drawer" } else { "drawers" };
        found.warnings.push(message!(
            "{pending} {noun} can be found only by keyword so far; ",
            Hint::RunIndex,
            " embeds the rest"
        ));
    }
    Ok(selection.warnings)
}

/// Readies both indexes for a query, embedding up to `slice` bytes of any backlog, and runs `find`
/// on one snapshot. The query is embedded, unless this same model has given its `meaning`.
pub(crate) fn with_retrievers<T>(
    cx: &Context,
    query: &str,
    meaning: Option<&QueryVector>,
    mode: Mode,
    slice: usize,
    candidates: impl FnOnce() -> Result<Allowed>,
    find: impl Fn(&Allowed, &Retrievers) -> Result<T>,
) -> Result<Answer<T>> {
    let load = (mode != Mode::Keyword).then(|| Models(cx).loader());
    // The model loads while the filter is resolved, and the query is embedded while words are sought.
    std::thread::scope(|scope| {
        let begin = move |loaded: Arc<LoadedModel>| {
            let known = meaning.filter(|meaning| meaning.model == loaded.model.fingerprint());
            let shared = Arc::clone(&loaded);
            let embed = move || match known {
                Some(meaning) => Ok(meaning.vector.clone()),
                None => shared.embedder.embed_query(query),
            };
            (loaded, scope.spawn(embed))
        };
        let loading = scope.spawn(move || load.map(|load| load().map(begin)).transpose());
        let candidates = candidates()?;
        let find = |retrievers: &Retrievers| find(&candidates, retrievers);
        let fault = match join(loading) {
            Ok(Some((loaded, embedding))) => {
                cx.model.replace(Some(Arc::clone(&loaded)));
                let fault = Cell::new(None);
                let legibility = Models(cx).legibility(query);
                let find =
                    |retrievers: &Retrievers| find(&Retrievers { legibility, ..*retrievers });
                let query =
                    LazyCell::new(|| join(embedding).map_err(|cause| fault.set(Some(cause))).ok());
                let answer = mending(cx, mode, Some((&loaded, slice)), &query, find);
                if query.is_some() {
                    return answer;
                }
                fault.take().map(Error::model)
            }
            Ok(None) => None,
            Err(error) => Some(error),
        };
        let no_model = fault.map(|fault| Models(cx).explain(fault)).transpose()?;
        let answer = mending(cx, Mode::Keyword, None, &LazyCell::new(|| None), find)?;
        Ok(Answer { no_model, ..answer })
    })
}

/// Runs `find` on the indexes, and again on new ones if they prove damaged.
fn mending<T>(
    cx: &Context,
    mode: Mode,
    model: Option<(&LoadedModel, usize)>,
    query: &dyn Awaited,
    find: impl Fn(&Retrievers) -> Result<T>,
) -> Result<Answer<T>> {
    let attempt = || {
        let keywords = (mode != Mode::Vector).then(|| cx.keywords().reader()).transpose()?;
        let vectors = model.map(|(loaded, slice)| vectors(cx, loaded, slice));
        let (vectors, pending) = vectors.transpose()?.unwrap_or_default();
        let _moment = cx.store.snapshot()?;
        let found = find(&Retrievers {
            keywords: keywords.as_ref(),
            vectors: vectors.as_ref().map(|checkout| &checkout.index),
            query,
            legibility: Legibility::default(),
        })?;
        vectors.into_iter().for_each(|checkout| cx.open_vectors.give_back(checkout));
        Ok(Answer { found, pending, no_model: None })
    };
    match attempt() {
        // Damage that opening did not show. Keywords are cheap to redo, so they are suspected first.
        Err(Error::Index(_)) => match (cx.keywords().discard().and_then(|()| attempt()), model) {
            (Err(Error::Index(_)), Some((loaded, _))) => {
                cx.embedding(loaded).discard().and_then(|()| attempt())
            }
            (outcome, _) => outcome,
        },
        outcome => outcome,
    }
}

/// The model is loaded anyway, so the newest drawers are embedded first: a note is found by
/// meaning on the next search, and a small index that was lost grows back. A backlog of many
/// thousands is left to `index` and the worker.
fn vectors(
    cx: &Context,
    loaded: &LoadedModel,
    slice: usize,
) -> Result<(Option<Checkout<Vectors>>, u64)> {
    let open = || {
        let path = Vectors::path(&cx.folder, &loaded.model);
        let checkout =
            cx.open_vectors.take_or(&path, || Vectors::open(&cx.folder, &loaded.model, &cx.store));
        let checkout = checkout.filter(|checkout| checkout.index.fits(&cx.store));
        let pending = match &checkout {
            Some(checkout) => checkout.index.count_pending(&cx.store)?,
            None => cards::count_embeddable(&cx.store)?,
        };
        Ok((checkout, pending))
    };
    if let Ok(ready @ (_, 0)) = open() {
        return Ok(ready);
    }
    // On a full or read-only disk, what is already there serves.
    let _ = cx.embedding(loaded).run(Effort::Slice(slice), IfBusy::Leave, &mut |_| {});
    open()
}

/// How much of a backlog a search embeds on its way.
const SLICE_BYTES: usize = 12_000;

pub(crate) struct Answer<T> {
    pub(crate) found: T,
    /// How many drawers have no vectors yet.
    pending: u64,
    /// Why meaning was not searched, and what to do about it.
    no_model: Option<String>,
}
