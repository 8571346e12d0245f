//! Fusing what the two legs say about each drawer into one score.
//!
//! ```text
//! score = weight × (words + MEANING × trust × likeness + PHRASE × phrase + CONTEXT × the words around it + TIME × nearness) + EXACT × identifiers
//! ```

use std::cmp::Ordering;
use std::collections::HashMap;

use loci_graph::Time;
use loci_models::Legibility;

use super::{Leanings, Query};
use crate::error::Result;
use crate::id::{DrawerId, DrawerNo, ThreadNo};
use crate::index::{KeywordReader, Likeness, Match};
use crate::store::Standing;
use crate::vocabulary::{Register, Voice};

/// A good paraphrase reaches a likeness of about a half, and a drawer with all the words 1.
const MEANING: f32 = 2.0;
const CONTEXT: f32 = 0.35;
/// A neighbour's words count for less by a factor of e for every so many drawers in between.
const REACH: f32 = 12.0;
/// Beyond this many, they are not counted.
const FARTHEST: u64 = 48;
/// A note has no thread to back it, and counts as one that says the same this often.
const NOTE: f32 = 3.0;
const TIME: f32 = 0.45;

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

/// A model that reads no more of a query's script than this makes nothing of it.
pub(super) const ILLEGIBLE: f32 = 0.3;
const LEGIBLE: f32 = 0.6;

/// What prose gains by holding every word of a phrase that the model may misread: as much as the
/// best likeness, so that no chance one comes before it.
const PHRASE: f32 = MEANING;

/// How far a likeness is believed. To a model, all texts in a script that it cannot read are alike.
/// A little is left, to order what no word finds.
fn trust(Legibility { script, .. }: Legibility) -> f32 {
    ((script - ILLEGIBLE) / (LEGIBLE - ILLEGIBLE)).clamp(0.05, 1.0)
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
    pub(super) weight: f32,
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
    /// None without the keyword leg.
    words: Option<Words<'a>>,
    /// 1 for a drawer that alone holds all of the query's identifiers.
    identifiers: HashMap<DrawerNo, f32>,
    likenesses: Option<&'a HashMap<DrawerNo, Likeness>>,
    legibility: Legibility,
}

struct Words<'a> {
    query: &'a Query,
    terms: Vec<(&'a str, f32)>,
    matches: HashMap<DrawerNo, Match>,
    scale: f32,
}

/// A drawer of the pool, with its place in its thread.
pub(super) struct Entrant {
    pub(super) no: DrawerNo,
    pub(super) standing: Standing,
    pub(super) place: Option<(ThreadNo, u64)>,
    /// It is in the hall that the query asks about.
    pub(super) is_favoured: bool,
    pub(super) is_at_home: bool,
}

impl Entrant {
    fn weight(&self) -> f32 {
        weight(self.standing.voice, self.standing.register)
    }
}

impl<'a> Evidence<'a> {
    pub(super) fn gather(
        query: &'a Query,
        keywords: Option<&KeywordReader>,
        pool: &[DrawerNo],
    ) -> Result<Self> {
        let matches =
            keywords.map(|keywords| keywords.matches(&query.worths(), pool)).transpose()?;
        Ok(Self::new(query, matches))
    }

    pub(super) fn new(query: &'a Query, matches: Option<HashMap<DrawerNo, Match>>) -> Self {
        let words = matches.map(|matches| Words::new(query, matches));
        let mut identifiers = HashMap::new();
        let count = query.identifiers().count() as f32;
        for (no, found) in words.iter().flat_map(|words| &words.matches) {
            let is_held = |wanted: &str| {
                query
                    .terms
                    .iter()
                    .zip(&found.counts)
                    .any(|(term, count)| term.text == wanted && *count > 0.0)
            };
            let held = query.identifiers().filter(|identifier| is_held(&identifier.text));
            identifiers.insert(*no, held.map(|identifier| identifier.rarity / count).sum());
        }
        Self { words, identifiers, likenesses: None, legibility: Legibility::default() }
    }

    pub(super) fn with(
        self,
        likenesses: Option<&'a HashMap<DrawerNo, Likeness>>,
        legibility: Legibility,
    ) -> Self {
        // Asked for meaning alone, there is nothing else to go by.
        let legibility = if self.words.is_some() { legibility } else { Legibility::default() };
        Self { likenesses, legibility, ..self }
    }

    /// The pool, best first.
    pub(super) fn rank(&self, mut entrants: Vec<Entrant>, leanings: &Leanings) -> Vec<Ranked> {
        entrants.sort_by_key(|entrant| entrant.place);

        let rank = |entrant: &Entrant| {
            let (&Entrant { no, standing, .. }, weight) = (entrant, entrant.weight());
            let relevance = self.relevance(no, &standing);
            let relevance = if entrant.is_favoured { lift(relevance) } else { relevance };
            let home = if entrant.is_at_home && relevance > 0.0 { HOME } else { 1.0 };
            let score = match &self.words {
                Some(words) => {
                    let nearness = leanings
                        .period
                        .as_ref()
                        .map_or(0.0, |period| period.nearness(standing.said_at));
                    home * weight
                        * (relevance + CONTEXT * words.around(entrant, &entrants) + TIME * nearness)
                        + EXACT * self.identifiers.get(&no).unwrap_or(&0.0)
                }
                // Asked for meaning alone, give exactly that.
                None => home * relevance / MEANING,
            };
            Ranked {
                no,
                score,
                weight,
                thread: standing.thread,
                tie: (standing.said_at, standing.id),
            }
        };
        let mut ranked: Vec<Ranked> = entrants.iter().map(rank).collect();
        ranked.sort_by(|a, b| b.cmp(a));
        ranked
    }

    fn relevance(&self, no: DrawerNo, standing: &Standing) -> f32 {
        let words = self.words.as_ref().map_or(0.0, |words| words.of(no));
        let meaning = match self.likenesses.map(|likenesses| likenesses.get(&no)) {
            Some(Some(likeness)) => MEANING * likeness.score,
            // It awaits its vectors, and should not lose for being new.
            Some(None) if standing.register != Register::Traffic => words,
            _ => 0.0,
        };
        let has_phrase = standing.register != Register::Traffic
            && self.words.as_ref().is_some_and(|words| {
                (words.query.is_unspaced || self.legibility.words < LEGIBLE) && words.has_all(no)
            });
        words + trust(self.legibility) * meaning + if has_phrase { PHRASE } else { 0.0 }
    }
}

impl<'a> Words<'a> {
    fn new(query: &'a Query, matches: HashMap<DrawerNo, Match>) -> Self {
        let terms = query.worths();
        // Scaled by the best score alone, one chance word would count as a perfect match whenever
        // nothing has more. So the scale leans on what all the words together would score.
        let best =
            matches.values().map(|found| found.score(&terms)).fold(f32::MIN_POSITIVE, f32::max);
        let all: f32 = terms.iter().map(|(_, worth)| worth).sum();
        Self { query, terms, matches, scale: all.max(best).powf(0.75) * best.powf(0.25) }
    }

    /// Near 1 for a drawer with all of the query's words.
    fn of(&self, no: DrawerNo) -> f32 {
        self.matches.get(&no).map_or(0.0, |found| found.score(&self.terms) / self.scale)
    }

    /// Whether a drawer holds every word of a query that has several.
    fn has_all(&self, no: DrawerNo) -> bool {
        let Some(found) = self.matches.get(&no) else { return false };
        let terms =
            || self.query.terms.iter().zip(&found.counts).filter(|(term, _)| term.is_whole());
        terms().count() > 1 && terms().all(|(_, count)| *count > 0.0)
    }

    /// Like [`Words::of`], for a drawer and its neighbours as one text, since a question and its answer each
    /// hold only some of the words. `entrants` are in the order of their places.
    fn around(&self, own: &Entrant, entrants: &[Entrant]) -> f32 {
        let mut together = Match::empty(self.terms.len());
        let mut add = |no, share: f32| {
            let counts = self.matches.get(&no).into_iter().flat_map(|found| &found.counts);
            together.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += share * count);
        };
        if let Some((thread, position)) = own.place {
            let from = |position| {
                entrants.partition_point(|entrant| entrant.place < Some((thread, position)))
            };
            for near in
                &entrants[from(position.saturating_sub(FARTHEST))..from(position + FARTHEST + 1)]
            {
                let distance = near.place.map_or(0, |(_, at)| at.abs_diff(position));
                add(near.no, near.weight() * (-(distance as f32) / REACH).exp());
            }
        } else {
            add(own.no, NOTE);
        }
        together.score(&self.terms) / self.scale
    }
}
