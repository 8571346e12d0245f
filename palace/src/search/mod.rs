//! How is it found? Filter first, then two legs, keywords and meaning, fused into one ranking.

mod candidates;
mod census;
pub(crate) mod elsewhere;
mod excerpt;
mod hints;
mod latest;
mod leanings;
mod pool;
mod query;
mod rank;
mod reading;
mod remote;
mod rerank;

use std::cell::LazyCell;
use std::collections::{BinaryHeap, HashMap, HashSet};
use std::hash::Hash;
use std::ops::Range;

use loci_graph::{Calendar, Fact};
use loci_models::{Legibility, Reranker};
use serde::Serialize;

pub(crate) use self::candidates::{Candidates, Scored};
pub(crate) use self::census::Census;
pub(crate) use self::hints::hints;
pub use self::hints::{Attention, Change};
use self::leanings::Leanings;
use self::pool::Pool;
pub(crate) use self::query::{Query, Rarities};
pub(crate) use self::rank::weight;
use self::rank::{Evidence, Ranked};
pub(crate) use self::reading::{interleave, readings};
pub(crate) use self::remote::{Afar, merge};
use crate::beside::beside;
use crate::drawer::{Card, Drawer};
use crate::error::Result;
use crate::filter::Filter;
use crate::id::DrawerNo;
use crate::index::{KeywordReader, Likeness, Vectors};
use crate::palace::Subject;
use crate::store::Store;
use crate::vocabulary::{Voice, words};

/// Each leg nominates at least this many drawers, for the other leg to judge too.
const POOL: usize = 100;

/// What is left of a tool's score when it only repeats a better hit, as a file read twice does.
const REPEAT: f32 = 0.5;
/// With a hit for each thread, the cross-encoder still chooses among this many of each.
const FINALISTS_OF_A_THREAD: usize = 2;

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
    /// Have a cross-encoder read the best hits again, which is slower and more often right. See
    /// [`Palace::fetch_reranker`](crate::Palace::fetch_reranker).
    pub rerank: bool,
    /// By which "last Tuesday" in the query is read; by default the palace's clock, in the user's zone.
    pub calendar: Option<Calendar>,
    /// PostgreSQL remotes to search too, by name or address; see [`Palace::servers`](crate::Palace::servers).
    pub remotes: Vec<String>,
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
            rerank: false,
            calendar: None,
            remotes: Vec::new(),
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
    /// What ids in the query name, besides drawers. Their drawers are among the first hits.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub named: Vec<Subject>,
    /// The mode that was used, which is `keyword` when there is no model.
    pub mode: Mode,
    /// Whether a cross-encoder had its say.
    pub reranked: bool,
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
    /// How close it comes to the query in meaning: 1 for the same and about 0 for an unrelated one.
    #[serde(skip)]
    pub likeness: Option<f32>,
    /// The passage, byte for byte.
    pub text: String,
    /// Where the passage lies in the drawer, in bytes.
    pub range: Range<usize>,
    /// The passage for reading, as [`readable`](crate::readable) gives a drawer.
    pub excerpt: String,
    /// The bytes of the excerpt that match words of the query.
    pub highlights: Vec<Range<usize>>,
}

/// A hit whose place is not yet settled.
struct Finalist {
    hit: Hit,
    /// What its voice makes any evidence for it count.
    weight: f32,
}

/// The two legs of one search; either may be missing.
pub(crate) struct Legs<'a> {
    pub(crate) keywords: Option<&'a KeywordReader>,
    pub(crate) vectors: Option<&'a Vectors>,
    pub(crate) query: &'a dyn Awaited,
    /// How well the model reads the query.
    pub(crate) legibility: Legibility,
}

/// The query's vector, which is made while the keyword leg gets going.
pub(crate) trait Awaited {
    /// None if there will be none.
    fn wait(&self) -> Option<&[f32]>;
}

impl<F: FnOnce() -> Option<Vec<f32>>> Awaited for LazyCell<Option<Vec<f32>>, F> {
    fn wait(&self) -> Option<&[f32]> {
        self.as_deref()
    }
}

impl<'a> Legs<'a> {
    fn meaning(&self) -> Option<(&'a Vectors, &'a [f32])> {
        Some((self.vectors?, self.query.wait()?))
    }
}

/// The hits for `text`, which is one reading of the search's query. Its filter has been resolved to
/// `candidates`.
pub(crate) fn run(
    store: &Store,
    search: &Search,
    text: &str,
    candidates: &Candidates,
    legs: &Legs,
    reranker: Option<&Reranker>,
    census: Option<&Census>,
) -> Result<Vec<Hit>> {
    let rarities = legs.keywords.map(|keywords| census.map_or(keywords as _, |census| census as _));
    let mut query = Query::new(text, rarities)?;
    legs.keywords.map(|keywords| query.respell(keywords)).transpose()?;
    let leanings = Leanings::of(store, search, text, legs.keywords.is_some())?;
    let judged = rank_enough(store, search, &query, candidates, legs, &leanings)?;
    // `palace.db` has the last word on what exists.
    conclude(search, text, &query, judged, &leanings, reranker, |no| store.drawer(no))
}

/// Puts the drawers that a query names by their ids before its hits.
pub(crate) fn lead_with(named: Vec<Drawer>, hits: Vec<Hit>, search: &Search) -> Vec<Hit> {
    let score = hits.iter().map(|hit| hit.score).fold(1.0, f32::max);
    let wordless = Query::default();
    let named = named.into_iter().map(|drawer| excerpt::hit(drawer, score, &wordless, None));
    merge(named.collect(), hits, search)
}

/// A pool, ranked.
struct Judged {
    ranked: Vec<Ranked>,
    likenesses: HashMap<DrawerNo, Likeness>,
    by_words: bool,
}

/// How many finalists a thread may have, and how many there are.
fn count_finalists(search: &Search, reranks: bool) -> (usize, usize) {
    // No fewer are read for a low limit, so that a shorter list is the head of a longer one.
    let (of_a_thread, fewest) =
        if reranks { (FINALISTS_OF_A_THREAD, rerank::FINALISTS) } else { (1, latest::COMPARED) };
    (of_a_thread, search.limit.saturating_mul(of_a_thread).max(fewest))
}

/// Reads the best of a pool, and puts them in their final order.
fn conclude(
    search: &Search,
    text: &str,
    query: &Query,
    Judged { mut ranked, likenesses, by_words }: Judged,
    leanings: &Leanings,
    reranker: Option<&Reranker>,
    read: impl FnMut(DrawerNo) -> Result<Option<Drawer>>,
) -> Result<Vec<Hit>> {
    let (of_a_thread, count) = count_finalists(search, reranker.is_some());
    let mut is_among_first = at_most_of_a_thread(of_a_thread);
    ranked.retain(|ranked| !search.by_thread || is_among_first(ranked.thread));
    let mut finalists = read_hits(read, ranked, query, &likenesses, count)?;
    if let Some(reranker) = reranker {
        rerank::rerank(reranker, text, &mut finalists)?;
    }

    let mut hits: Vec<Hit> = finalists.into_iter().map(|finalist| finalist.hit).collect();
    let mut is_first = at_most_of_a_thread(1);
    hits.retain(|hit| !search.by_thread || is_first(hit.card.thread));
    if by_words && !leanings.is_to_the_past() && !latest::asks_why(text) {
        latest::prefer_latest(&mut hits, query);
    }
    hits.truncate(search.limit);
    let fair = hits.first().map_or(0.0, |best| best.score / 2.0);
    hits.sort_by_key(|hit| search.home.as_ref() != Some(&hit.card.wing) || hit.score < fair);
    Ok(hits)
}

/// Ranks a pool that is large enough to fill the limit, though one long thread may crowd it.
fn rank_enough(
    store: &Store,
    search: &Search,
    query: &Query,
    candidates: &Candidates,
    legs: &Legs,
    leanings: &Leanings,
) -> Result<Judged> {
    let keywords = legs.keywords;
    let mut size = POOL.max(search.limit.saturating_mul(2)).min(u32::MAX as usize);
    loop {
        let mut pool = Pool::nominate(query, candidates, legs, size)?;
        for part in leanings.parts() {
            pool.make_room_for(store, part, search.limit.min(size))?;
        }
        let (evidence, likenesses) = beside(
            || Evidence::gather(query, keywords, &pool.drawers),
            || legs.meaning().map(|(vectors, query)| vectors.likenesses(query, &pool.drawers)),
        );
        let likenesses = likenesses.transpose()?;
        let ranked = evidence?
            .with(likenesses.as_ref(), legs.legibility)
            .rank(pool.entrants(store, leanings)?, leanings);
        if pool.is_complete || is_enough(search, &ranked) {
            return Ok(Judged {
                ranked,
                likenesses: likenesses.unwrap_or_default(),
                by_words: keywords.is_some(),
            });
        }
        size *= 4;
    }
}

fn is_enough(search: &Search, ranked: &[Ranked]) -> bool {
    let mut is_new = at_most_of_a_thread(1);
    ranked.iter().filter(|ranked| !search.by_thread || is_new(ranked.thread)).count()
        >= search.limit
}

/// A test that the first few drawers of each thread pass, and all that have none.
fn at_most_of_a_thread<T: Hash + Eq>(most: usize) -> impl FnMut(Option<T>) -> bool {
    let mut counts = HashMap::new();
    move |thread| {
        thread.is_none_or(|thread| {
            *counts.entry(thread).and_modify(|count| *count += 1).or_insert(1) <= most
        })
    }
}

fn read_hits(
    mut read: impl FnMut(DrawerNo) -> Result<Option<Drawer>>,
    ranked: Vec<Ranked>,
    query: &Query,
    likenesses: &HashMap<DrawerNo, Likeness>,
    limit: usize,
) -> Result<Vec<Finalist>> {
    let mut waiting: BinaryHeap<Ranked> = ranked.into();
    let mut repeats: HashMap<DrawerNo, Hit> = HashMap::new();
    let mut hits = Vec::new();
    let mut shown = HashSet::new();
    while hits.len() < limit
        && let Some(next) = waiting.pop()
    {
        if let Some(hit) = repeats.remove(&next.no) {
            hits.push(Finalist {
                hit: Hit { score: next.score, ..hit },
                weight: next.weight * REPEAT,
            });
            continue;
        }
        let Some(drawer) = read(next.no)? else { continue };
        let hit = excerpt::hit(drawer, next.score, query, likenesses.get(&next.no));
        let is_tool = matches!(hit.card.voice, Voice::ToolCall | Voice::ToolResult);
        if !shown.insert(hit.excerpt.clone()) && is_tool && next.score > 0.0 {
            repeats.insert(next.no, hit);
            waiting.push(Ranked { score: next.score * REPEAT, ..next });
        } else {
            hits.push(Finalist { hit, weight: next.weight });
        }
    }
    Ok(hits)
}
