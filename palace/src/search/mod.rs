//! How is it found? Filter first, then two legs, keywords and meaning, fused into one ranking.

mod candidates;
mod excerpt;
mod hints;
mod query;
mod rank;

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::ops::Range;

use loci_graph::Fact;
use serde::Serialize;

pub(crate) use self::candidates::{Candidates, Scored};
pub(crate) use self::hints::hints;
pub use self::hints::{Attention, Change};
pub(crate) use self::query::Query;
pub(crate) use self::rank::weight;
use self::rank::{Evidence, Ranked};
use crate::drawer::Card;
use crate::error::Result;
use crate::filing::asked_about;
use crate::filter::Filter;
use crate::id::DrawerNo;
use crate::index::{KeywordReader, Likeness, Vectors};
use crate::store::Store;
use crate::vocabulary::{Voice, words};

/// Each leg nominates at least this many drawers, for the other leg to judge too.
const POOL: usize = 100;

/// What is left of a tool's score when it only repeats a better hit, as a file read twice does.
const REPEAT: f32 = 0.5;

words! {
    /// Which legs a search stands on.
    pub enum Mode {
        /// Both.
        Hybrid = "hybrid",
        /// The query's words.
        Keyword = "keyword",
        /// The query's meaning.
        Vector = "vector",
    }
}

/// A question for the palace.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Search {
    /// Plain text. No character in it is an operator.
    pub query: String,
    /// Applied before ranking, so a narrow filter still fills the limit.
    pub filter: Filter,
    /// How many hits at most.
    pub limit: usize,
    /// Hybrid by default.
    pub mode: Mode,
    /// Only the best hit of each thread.
    pub by_thread: bool,
    /// Expired drawers too. A filter for expired drawers implies it.
    pub include_expired: bool,
    /// A wing whose hits come before any but much better ones from elsewhere.
    pub home: Option<String>,
}

impl Search {
    /// A hybrid search of the whole palace for ten hits.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            filter: Filter::default(),
            limit: 10,
            mode: Mode::Hybrid,
            by_thread: false,
            include_expired: false,
            home: None,
        }
    }
}

/// The answer to a search.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    /// What holds now for the entities that the query names.
    pub facts: Vec<Fact>,
    /// The mode that was used, which is `keyword` when there is no model.
    pub mode: Mode,
    /// What the search had to do without, and what to do about it.
    pub warnings: Vec<String>,
}

/// A drawer that matches, and the passage in it that matches best.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// Where it is filed and where it came from.
    #[serde(flatten)]
    pub card: Card,
    /// Higher is better. Scores of different searches cannot be compared.
    pub score: f32,
    /// The passage, byte for byte.
    pub text: String,
    /// Where the passage lies in the drawer, in bytes.
    pub range: Range<usize>,
    /// The passage for reading, as [`readable`](crate::readable) gives a drawer.
    pub excerpt: String,
    /// The bytes of the excerpt that match words of the query.
    pub highlights: Vec<Range<usize>>,
}

/// The two legs of one search; either may be missing.
pub(crate) struct Legs<'a> {
    pub(crate) keywords: Option<&'a KeywordReader>,
    pub(crate) meaning: Option<(&'a Vectors, &'a [f32])>,
}

/// `filter` has been resolved to `candidates`.
pub(crate) fn run(
    store: &Store,
    search: &Search,
    candidates: &Candidates,
    legs: &Legs,
) -> Result<Vec<Hit>> {
    let query = Query::new(&search.query, legs.keywords)?;
    let favoured = match asked_about(&search.query)
        .filter(|_| legs.keywords.is_some() && search.filter.halls.is_empty())
    {
        Some(hall) => store
            .selected(&store.select(&Filter { halls: vec![hall], ..search.filter.clone() })?)?,
        None => Vec::new(),
    };
    let favoured = candidates.among(favoured);
    let home = Filter { wings: search.home.iter().cloned().collect(), ..Filter::default() };
    let home = search.home.as_ref().map(|_| store.select(&home)).transpose()?;
    let mut size = POOL.max(search.limit.saturating_mul(2)).min(u32::MAX as usize);
    loop {
        let (mut pool, is_complete) = nominate(&query, candidates, legs, size)?;
        if favoured.listed().is_some_and(|drawers| !drawers.is_empty()) {
            pool.extend(nominate(&query, &favoured, legs, search.limit.min(size))?.0);
        }
        let mut at_home = Vec::new();
        if let Some(home) = &home {
            at_home = store.selected_among(home, &pool)?;
            // Only if the other wings have crowded it out.
            if at_home.len() < search.limit && !is_complete {
                let only_home = candidates.among(store.selected(home)?);
                at_home.extend(nominate(&query, &only_home, legs, search.limit.min(size))?.0);
                pool.extend(&at_home);
            }
        }
        let at_home = candidates.among(at_home);
        pool.sort();
        pool.dedup();
        let likenesses = legs
            .meaning
            .map(|(vectors, query)| vectors.likenesses(query, &pool))
            .transpose()?
            .unwrap_or_default();
        let evidence =
            Evidence::gather(&query, legs.keywords, legs.meaning.is_some(), &likenesses, &pool)?;
        let mut ranked = evidence.rank(store, &pool, &favoured, &at_home)?;
        if search.by_thread {
            let mut threads = HashSet::new();
            ranked.retain(|ranked| ranked.thread.is_none_or(|thread| threads.insert(thread)));
        }
        // One long thread can fill the pool.
        if ranked.len() >= search.limit || is_complete {
            let mut hits = read_hits(store, ranked, &query, &likenesses, search.limit)?;
            let fair = hits.first().map_or(0.0, |best| best.score / 2.0);
            hits.sort_by_key(|hit| {
                search.home.as_ref() != Some(&hit.card.wing) || hit.score < fair
            });
            return Ok(hits);
        }
        size *= 4;
    }
}

/// The drawers that either leg puts forward, and whether that is all that they have.
fn nominate(
    query: &Query,
    candidates: &Candidates,
    legs: &Legs,
    size: usize,
) -> Result<(Vec<DrawerNo>, bool)> {
    let by_words = |keywords: &KeywordReader| {
        // Each on its own too, or a long tool result that holds one would never get past its weight.
        let identifiers =
            query.identifiers().map(|identifier| vec![(identifier.text.as_str(), 1.0)]);
        let queries = std::iter::once(query.boosted()).chain(identifiers);
        queries.map(|terms| keywords.best(&terms, candidates, size)).collect::<Result<Vec<_>>>()
    };
    let lists = std::thread::scope(|scope| -> Result<_> {
        let words = legs.keywords.map(|keywords| scope.spawn(|| by_words(keywords)));
        let nearest = legs.meaning.map(|(vectors, query)| vectors.nearest(query, candidates, size));
        let words =
            words.map(|leg| leg.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let mut lists = words.transpose()?.unwrap_or_default();
        lists.extend(nearest.transpose()?);
        Ok(lists)
    })?;
    let is_complete = lists.iter().all(|list| list.len() < size);
    Ok((lists.concat(), is_complete))
}

/// Reads the winners from `palace.db`, which has the last word on what exists.
fn read_hits(
    store: &Store,
    ranked: Vec<Ranked>,
    query: &Query,
    likenesses: &HashMap<DrawerNo, Likeness>,
    limit: usize,
) -> Result<Vec<Hit>> {
    let mut waiting: BinaryHeap<Ranked> = ranked.into();
    let mut repeats: HashMap<DrawerNo, Hit> = HashMap::new();
    let mut hits: Vec<Hit> = Vec::new();
    let mut shown = HashSet::new();
    while hits.len() < limit
        && let Some(next) = waiting.pop()
    {
        if let Some(hit) = repeats.remove(&next.no) {
            hits.push(Hit { score: next.score, ..hit });
            continue;
        }
        let Some(drawer) = store.drawer(next.no)? else { continue };
        let hit = excerpt::hit(drawer, next.score, query, likenesses.get(&next.no));
        let is_tool = matches!(hit.card.voice, Voice::ToolCall | Voice::ToolResult);
        if !shown.insert(hit.excerpt.clone()) && is_tool && next.score > 0.0 {
            repeats.insert(next.no, hit);
            waiting.push(Ranked { score: next.score * REPEAT, ..next });
        } else {
            hits.push(hit);
        }
    }
    Ok(hits)
}
