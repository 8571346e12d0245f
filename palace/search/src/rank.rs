//! Turning the evidence for each candidate into one score, by the table in [`signals`].

mod signals;
mod weights;

use std::cmp::Ordering;
use std::collections::HashMap;

use loci_core::{DrawerId, DrawerNo, Register, ThreadNo, Time, count_words, weight};
use loci_store::DrawerMeta;

use self::signals::{SIGNALS, Signal};
pub use self::weights::{Values, Weights};
use crate::bm25::Match;
use crate::query::{Query, QueryTerm};
use crate::question::{Bias, Question};
use crate::request::{Role, SignalScore};
use crate::source::Evidence;

/// Drawers farther apart than this in a thread say nothing of each other.
const FARTHEST: u64 = 300;

/// Most queries about what was never discussed reach neither of these, and nearly all of the
/// benchmarks' questions reach one.
const CLOSE_IN_MEANING: f32 = 0.4;
const CLOSE_IN_WORDS: f32 = 0.65;

/// Among fewer drawers than this, nothing comes as close by chance.
const FEW_DRAWERS: usize = 100;
const CLOSE_AMONG_FEW: f32 = 0.33;

/// To a model, a lone word that no drawer holds is a little like any other gibberish.
const CLOSE_TO_A_STRANGE_WORD: f32 = 0.55;

/// Fewer words than this may well be keywords, which happen to stand in that order somewhere.
const QUOTATION: usize = 5;

/// Each further drawer of a thread keeps this share of its score, so that the first hits reach more threads.
const SPREAD: f32 = 0.97;

/// A drawer that is being ranked.
pub struct Candidate {
    pub no: DrawerNo,
    pub meta: DrawerMeta,
    /// Its thread, and its position there.
    pub place: Option<(ThreadNo, u64)>,
    /// It is in the wing that the searcher is working in.
    pub is_at_home: bool,
    /// If it holds the query word for word, how many were found to.
    pub(crate) quoted_among: Option<usize>,
}

impl Candidate {
    pub fn new(
        no: DrawerNo,
        meta: DrawerMeta,
        place: Option<(ThreadNo, u64)>,
        is_at_home: bool,
    ) -> Self {
        Self { no, meta, place, is_at_home, quoted_among: None }
    }

    fn weight(&self) -> f32 {
        weight(self.meta.voice, self.meta.register)
    }

    pub(crate) fn lies_in(&self, bias: &Bias) -> bool {
        match bias {
            Bias::Home(_) => self.is_at_home,
            Bias::Told(time) => time.contains(&self.meta.said_at),
        }
    }
}

/// A drawer's score. Of two that tie, the later said is the greater.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ranked {
    pub no: DrawerNo,
    pub score: f32,
    /// What its voice makes any evidence for it count.
    pub weight: f32,
    pub thread: Option<ThreadNo>,
    pub(crate) is_close: bool,
    /// It holds the query word for word.
    pub(crate) is_quoted: bool,
    tie: (Time, DrawerId),
    values: Values,
    /// What it lost to the better drawers of its thread.
    spread: f32,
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

impl Ranked {
    pub(crate) fn id(&self) -> DrawerId {
        self.tie.1
    }

    pub(crate) fn scaled(self, factor: f32) -> Self {
        Self { score: self.score * factor, ..self }
    }

    /// The signals that had a say in it.
    pub(crate) fn explained(&self, question: &Question) -> Vec<SignalScore> {
        let all = SIGNALS.iter().zip(Weights::of(question).0).zip(self.values);
        let all = all.map(|((&Signal { name, role, .. }, weight), value)| SignalScore {
            name,
            role,
            weight,
            value,
        });
        let spread =
            SignalScore { name: "spread", role: Role::Bonus, weight: -1.0, value: self.spread };
        all.chain([spread])
            .filter(|signal| signal.value != 0.0 && (signal.weight != 0.0 || question.is_by_words))
            .collect()
    }
}

/// All that a signal may look at, for one candidate.
struct Scoring<'a> {
    candidate: &'a Candidate,
    question: &'a Question<'a>,
    evidence: &'a Evidence,
    weights: Weights,
    /// None in a search by meaning alone.
    words: Option<&'a WordScores<'a>>,
    /// Every candidate, by thread and position.
    pool: &'a [Candidate],
    /// The sum of the values of the [`Role::Relevance`] signals above this one in the table.
    relevance: f32,
}

/// BM25 scores, on a scale where a drawer with all of the query's words is near 1.
struct WordScores<'a> {
    terms: Vec<(&'a str, f32)>,
    matches: &'a HashMap<DrawerNo, Match>,
    scale: f32,
}

impl<'a> WordScores<'a> {
    fn new(query: &'a Query, matches: &'a HashMap<DrawerNo, Match>) -> Self {
        let terms = query.worths();
        // Scaled by the best score alone, one chance word would count as a perfect match whenever
        // nothing has more. So the scale leans on what all the words together would score.
        let best =
            matches.values().map(|found| found.score(&terms)).fold(f32::MIN_POSITIVE, f32::max);
        let all: f32 = terms.iter().map(|(_, worth)| worth).sum();
        Self { terms, matches, scale: all.max(best).powf(0.75) * best.powf(0.25) }
    }

    fn of(&self, found: &Match) -> f32 {
        found.score(&self.terms) / self.scale
    }
}

impl Scoring<'_> {
    /// Each of the query's terms, with whether the candidate holds it. None if it holds none.
    fn terms(&self) -> Option<impl Iterator<Item = (&QueryTerm, bool)> + Clone> {
        let counts = &self.words?.matches.get(&self.candidate.no)?.counts;
        Some(self.question.query.terms.iter().zip(counts.iter().map(|count| *count > 0.0)))
    }

    /// The candidates in its thread, itself included, each with how many drawers away it is.
    fn thread(&self) -> impl Iterator<Item = (f32, &Candidate)> {
        self.candidate.place.into_iter().flat_map(|(thread, position)| {
            let from = |place| self.pool.partition_point(|it| it.place < Some((thread, place)));
            let all =
                &self.pool[from(position.saturating_sub(FARTHEST))..from(position + FARTHEST + 1)];
            all.iter().filter_map(move |it| Some((it.place?.1.abs_diff(position) as f32, it)))
        })
    }

    /// How close a candidate comes to the query in meaning, if it has vectors.
    fn likeness(&self, of: &Candidate) -> Option<f32> {
        Some(self.question.trust() * self.evidence.likenesses.as_ref()?.get(&of.no)?.score)
    }

    /// It is given the benefit of the doubt unless both its words and its meaning were judged.
    fn is_close(&self, values: &Values) -> bool {
        let (Candidate { meta, .. }, Question { period, query, .. }) =
            (self.candidate, self.question);
        let has_no_vectors =
            self.evidence.likenesses.is_some() && meta.register == Register::Traffic;
        let is_strange =
            matches!(&query.terms[..], [only] if !only.is_known && only.text.is_ascii());
        let close = match self.pool.len() {
            _ if is_strange => CLOSE_TO_A_STRANGE_WORD,
            ..FEW_DRAWERS => CLOSE_AMONG_FEW,
            _ => CLOSE_IN_MEANING,
        };
        let is_far = self.likeness(self.candidate).map_or(has_no_vectors, |it| it < close);
        let has_the_words = |(signal, value): (&Signal, &f32)| {
            matches!(signal.name, "words" | "context" | "identifiers") && *value >= CLOSE_IN_WORDS
        };
        let is_in_time = period.as_ref().is_some_and(|period| period.told.contains(&meta.said_at));
        !(is_far && self.question.is_by_words)
            || SIGNALS.iter().zip(values).any(has_the_words)
            || (is_in_time && self.question.is_only_a_time())
    }

    fn rank(mut self) -> Ranked {
        let values = SIGNALS.each_ref().map(|signal| {
            let value = (signal.value)(&self).unwrap_or(0.0);
            self.relevance += if signal.role == Role::Relevance { value } else { 0.0 };
            value
        });
        let &Candidate { no, meta, .. } = self.candidate;
        let (score, weight) = (self.weights.score(&values), self.candidate.weight());
        Ranked {
            no,
            score,
            weight,
            thread: meta.thread,
            is_close: self.is_close(&values),
            tie: (meta.said_at, meta.id),
            values,
            spread: 0.0,
            is_quoted: self
                .candidate
                .quoted_among
                .is_some_and(|_| count_words(self.question.text) >= QUOTATION),
        }
    }
}

/// The pool, best first.
pub fn rank(question: &Question, evidence: &Evidence, mut pool: Vec<Candidate>) -> Vec<Ranked> {
    pool.sort_by_key(|candidate| candidate.place);
    let words = evidence.matches.as_ref().map(|matches| WordScores::new(&question.query, matches));
    let (words, pool, weights) = (words.as_ref(), &pool[..], Weights::of(question));
    let scoring =
        |candidate| Scoring { candidate, question, evidence, weights, words, pool, relevance: 0.0 };
    let mut ranked: Vec<Ranked> = pool.iter().map(scoring).map(Scoring::rank).collect();
    ranked.sort_by(|a, b| b.cmp(a));
    let mut shares = HashMap::new();
    for it in ranked.iter_mut().filter(|it| it.thread.is_some() && question.is_by_words) {
        let share = shares.entry(it.thread).and_modify(|share| *share *= SPREAD).or_insert(1.0);
        it.spread = it.score.max(0.0) * (1.0 - *share);
        it.score -= it.spread;
    }
    ranked.sort_by(|a, b| b.cmp(a));
    ranked
}
