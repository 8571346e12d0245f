//! Fusing what the two legs say about each drawer into one score.
//!
//! ```text
//! score = weight × (words + MEANING × likeness + THREAD × its thread's next best) + EXACT × identifiers
//! ```

use std::cmp::Ordering;
use std::collections::HashMap;

use loci_graph::Time;

use super::{Candidates, Query};
use crate::error::Result;
use crate::id::{DrawerId, DrawerNo, ThreadNo};
use crate::index::{KeywordReader, Likeness};
use crate::store::{Standing, Store};
use crate::vocabulary::{Register, Voice};

/// A good paraphrase reaches a likeness of about a half, and a drawer with all the words 1.
const MEANING: f32 = 2.0;
const THREAD: f32 = 0.15;

/// How many times a match counts in the wing that the searcher is working in.
const HOME: f32 = 2.0;

/// More than the rest can add up to, so that a rare identifier comes first wherever it was seen.
const EXACT: f32 = 4.0;

/// "Which package manager do I want?" has little in common with "use pnpm". So a drawer in the hall
/// that the query asks about is lifted from a faint match to a fair one, but never past a strong one.
fn lift(relevance: f32) -> f32 {
    const FAIR: f32 = 1.5;
    const FAINT: f32 = 0.25;
    relevance.max(FAIR * (1.0 - (-relevance / FAINT).exp()))
}

/// How much a match counts, from 0 to 1. Most of a transcript is tool traffic, which holds every
/// word somewhere.
pub(crate) fn weight(voice: Voice, register: Register) -> f32 {
    match (register, voice) {
        (Register::Human, _) => 1.0,
        (Register::Prose, Voice::Prompt) => 0.65,
        (Register::Prose, _) => 0.8,
        (Register::Traffic, _) => 0.5,
    }
}

/// A drawer's final score. Of two that tie, the later said is the greater.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Ranked {
    pub(super) no: DrawerNo,
    pub(super) score: f32,
    pub(super) thread: Option<ThreadNo>,
    pub(super) tie: (Time, DrawerId),
}

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(self.tie.cmp(&other.tie))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What the legs say about the drawers in the pool.
pub(super) struct Evidence<'a> {
    /// Near 1 for a drawer with all of the query's words; none without the keyword leg.
    words: Option<HashMap<DrawerNo, f32>>,
    /// 1 for a drawer that alone holds all of the query's identifiers.
    identifiers: HashMap<DrawerNo, f32>,
    likenesses: Option<&'a HashMap<DrawerNo, Likeness>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(
        query: &Query,
        keywords: Option<&KeywordReader>,
        by_meaning: bool,
        likenesses: &'a HashMap<DrawerNo, Likeness>,
        pool: &[DrawerNo],
    ) -> Result<Self> {
        let mut evidence = Self {
            words: None,
            identifiers: HashMap::new(),
            likenesses: by_meaning.then_some(likenesses),
        };
        let Some(keywords) = keywords else { return Ok(evidence) };

        // Scaled by the best score alone, one chance word would count as a perfect match whenever
        // nothing has more. So the scale leans on what all the words together would score.
        let mut words = keywords.scores(&query.boosted(), pool)?;
        let best = words.values().copied().fold(0.0, f32::max);
        let all: f32 = query.terms.iter().map(|term| term.worth()).sum();
        let scale = all.max(best).powf(0.75) * best.powf(0.25);
        words.values_mut().for_each(|score| *score /= scale);
        evidence.words = Some(words);

        let count = query.identifiers().count() as f32;
        for identifier in query.identifiers() {
            for no in keywords.scores(&[(&identifier.text, 1.0)], pool)?.into_keys() {
                *evidence.identifiers.entry(no).or_default() += identifier.rarity / count;
            }
        }
        Ok(evidence)
    }

    /// The pool, best first. `favoured` is the hall that the query asks about.
    pub(super) fn rank(
        &self,
        store: &Store,
        pool: &[DrawerNo],
        favoured: &Candidates,
        at_home: &Candidates,
    ) -> Result<Vec<Ranked>> {
        let mut drawers = Vec::new();
        for &no in pool {
            let Some(standing) = store.standing(no)? else { continue };
            let relevance = self.relevance(no, &standing);
            drawers.push((
                no,
                standing,
                if favoured.contains(no) { lift(relevance) } else { relevance },
            ));
        }
        let mut best_two: HashMap<ThreadNo, [f32; 2]> = HashMap::new();
        for (_, standing, relevance) in &drawers {
            if let Some(thread) = standing.thread {
                let [first, second] = best_two.entry(thread).or_default();
                let score = relevance * weight(standing.voice, standing.register);
                (*first, *second) = (first.max(score), second.max(first.min(score)));
            }
        }

        let mut ranked: Vec<Ranked> = drawers
            .into_iter()
            .map(|(no, Standing { id, voice, register, thread, said_at }, relevance)| {
                let weight = weight(voice, register);
                // A note has no thread to back it, and stands in for its own.
                let context = thread.and_then(|thread| best_two.get(&thread)).map_or(
                    relevance,
                    |[first, second]| {
                        (if relevance * weight >= *first { second } else { first }).min(relevance)
                    },
                );
                let home = if at_home.contains(no) && relevance > 0.0 { HOME } else { 1.0 };
                let score = match self.words {
                    Some(_) => {
                        home * weight * (relevance + THREAD * context)
                            + EXACT * self.identifiers.get(&no).unwrap_or(&0.0)
                    }
                    // Asked for meaning alone, give exactly that.
                    None => home * relevance / MEANING,
                };
                Ranked { no, score, thread, tie: (said_at, id) }
            })
            .collect();
        ranked.sort_by(|a, b| b.cmp(a));
        Ok(ranked)
    }

    fn relevance(&self, no: DrawerNo, standing: &Standing) -> f32 {
        let words = self.words.as_ref().and_then(|words| words.get(&no)).copied().unwrap_or(0.0);
        let meaning = match self.likenesses.map(|likenesses| likenesses.get(&no)) {
            Some(Some(likeness)) => MEANING * likeness.score,
            // It awaits its vectors, and should not lose for being new.
            Some(None) if standing.register != Register::Traffic => words,
            _ => 0.0,
        };
        words + meaning
    }
}
