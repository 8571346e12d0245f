//! One search of one corpus: gather a pool, rank it, read the best and put them in their final order.

use std::collections::{BinaryHeap, HashMap, HashSet};

use loci_core::{Drawer, DrawerNo, Result, Voice};
use loci_models::Reranker;

use crate::merge::at_most_of_a_thread;
use crate::question::{Bias, Question};
use crate::rank::{Candidate, Ranked, rank};
use crate::request::Hit;
use crate::rerank::{self, Finalist};
use crate::source::{CandidateSource, Evidence, Nominated};
use crate::{excerpt, latest};

/// What is left of a tool's score when it only repeats a better hit, as a file read twice does.
const REPEAT: f32 = 0.5;
/// With a hit for each thread, the cross-encoder still chooses among this many of each.
const FINALISTS_OF_A_THREAD: usize = 2;

/// A whole body of drawers that can be searched: this palace, or a server.
pub trait Corpus: CandidateSource {
    /// The first pool has this many from each source, and at least twice the limit.
    const POOL: usize;

    /// What the search's own filter keeps.
    fn filter(&self) -> &Self::Filter;

    /// The same within one part; none if that leaves nothing.
    fn narrowed(&self, bias: &Bias) -> Result<Option<Self::Filter>>;

    fn candidates(&self, drawers: &[DrawerNo]) -> Result<Vec<Candidate>>;

    /// It is told which drawers will be read, in case each costs a journey.
    fn prefetch(&self, _best: &[Ranked]) -> Result<()> {
        Ok(())
    }

    fn drawer(&self, no: DrawerNo) -> Result<Option<Drawer>>;
}

pub fn find_hits(
    corpus: &impl Corpus,
    question: &Question,
    reranker: Option<&Reranker>,
) -> Result<Vec<Hit>> {
    let Question { search, text, query, .. } = question;
    let (mut ranked, evidence) = rank_enough(corpus, question)?;
    // No fewer are read for a low limit, so that a shorter list is the head of a longer one.
    let (of_a_thread, fewest) = match reranker {
        Some(_) => (FINALISTS_OF_A_THREAD, rerank::FINALISTS),
        None => (1, latest::COMPARED),
    };
    let count = search.limit.saturating_mul(of_a_thread).max(fewest);
    let mut is_among_first = at_most_of_a_thread(of_a_thread);
    ranked.retain(|ranked| !search.by_thread || is_among_first(ranked.thread));
    // Twice as many as are read, since some will prove to repeat others.
    corpus.prefetch(&ranked[..ranked.len().min(count.saturating_mul(2))])?;

    let mut finalists = read_hits(corpus, ranked, question, &evidence, count)?;
    if let Some(reranker) = reranker {
        rerank::rerank(reranker, text, &mut finalists)?;
    }
    let mut hits: Vec<Hit> = finalists.into_iter().map(|finalist| finalist.hit).collect();
    let mut is_first = at_most_of_a_thread(1);
    hits.retain(|hit| !search.by_thread || is_first(hit.card.thread));
    if evidence.matches.is_some() && !question.is_about_the_past() && !latest::asks_why(text) {
        latest::prefer_latest(&mut hits, query);
    }
    hits.truncate(search.limit);
    let fair = hits.first().map_or(0.0, |best| best.score / 2.0);
    hits.sort_by_key(|hit| search.home.as_ref() != Some(&hit.card.wing) || hit.score < fair);
    Ok(hits)
}

/// Ranks a pool that is large enough to fill the limit, though one long thread may crowd it.
fn rank_enough<C: Corpus>(corpus: &C, question: &Question) -> Result<(Vec<Ranked>, Evidence)> {
    let Question { search, query, .. } = question;
    let mut size = C::POOL.max(search.limit.saturating_mul(2));
    loop {
        let Nominated { mut drawers, has_more } = corpus.nominate(query, corpus.filter(), size)?;
        let mut pool = corpus.candidates(&drawers)?;
        for bias in question.biases().filter(|_| has_more) {
            if pool.iter().filter(|it| it.lies_in(&bias)).count() < search.limit
                && let Some(part) = corpus.narrowed(&bias)?
            {
                let mut more = corpus.nominate(query, &part, search.limit)?.drawers;
                more.retain(|no| !drawers.contains(no));
                pool.extend(corpus.candidates(&more)?);
                drawers.extend(more);
            }
        }
        let evidence = corpus.evidence(query, &drawers)?;
        let (ranked, mut is_new) = (rank(question, &evidence, pool), at_most_of_a_thread(1));
        let found = ranked.iter().filter(|it| !search.by_thread || is_new(it.thread)).count();
        tracing::debug!(asked = size, pool = ranked.len(), found, has_more, "ranked");
        if !has_more || found >= search.limit {
            return Ok((ranked, evidence));
        }
        size *= 4;
    }
}

fn read_hits(
    corpus: &impl Corpus,
    ranked: Vec<Ranked>,
    question: &Question,
    evidence: &Evidence,
    limit: usize,
) -> Result<Vec<Finalist>> {
    let mut waiting: BinaryHeap<Ranked> = ranked.into();
    let mut repeats: HashMap<DrawerNo, Hit> = HashMap::new();
    let mut hits = Vec::new();
    let mut shown = HashSet::new();
    while hits.len() < limit
        && let Some(mut next) = waiting.pop()
    {
        if let Some(mut hit) = repeats.remove(&next.no) {
            hit.adjust("repeat", REPEAT - 1.0, hit.score);
            hits.push(Finalist { hit, weight: next.weight * REPEAT });
            continue;
        }
        let Some(drawer) = corpus.drawer(next.no)? else { continue };
        let likeness = evidence.likenesses.as_ref().and_then(|all| all.get(&next.no));
        let mut hit = excerpt::hit(drawer, next.score, &question.query, likeness);
        hit.signals = if question.search.explain { next.explained() } else { Vec::new() };
        let is_tool = matches!(hit.card.voice, Voice::ToolCall | Voice::ToolResult);
        if !shown.insert(hit.excerpt.clone()) && is_tool && next.score > 0.0 {
            repeats.insert(next.no, hit);
            next.score *= REPEAT;
            waiting.push(next);
        } else {
            hits.push(Finalist { hit, weight: next.weight });
        }
    }
    Ok(hits)
}
