//! Turning the evidence for each candidate into one score, by the table in [`signals`].

mod signals;

use std::cmp::Ordering;
use std::collections::HashMap;

use loci_core::{DrawerId, DrawerNo, ThreadNo, Time, weight};
use loci_store::DrawerMeta;

use self::signals::{SIGNALS, Signal};
use crate::bm25::Match;
use crate::query::{Query, QueryTerm};
use crate::question::{Bias, Question};
use crate::request::{Role, SignalScore};
use crate::source::Evidence;

/// A drawer that is being ranked.
pub struct Candidate {
    pub no: DrawerNo,
    pub meta: DrawerMeta,
    /// Its thread, and its position there.
    pub place: Option<(ThreadNo, u64)>,

    /// It is in the wing that the searcher is working in.
    pub is_at_home: bool,
}

impl Candidate {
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
    tie: (Time, DrawerId),
    values: [f32; SIGNALS.len()],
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
    /// The signals that had a say in it.
    pub(crate) fn explained(&self) -> Vec<SignalScore> {
        let said = SIGNALS.iter().zip(self.values).filter(|(_, value)| *value != 0.0);
        said.map(|(&Signal { name, role, weight, .. }, value)| SignalScore {
            name,
            role,
            weight,
            value,
        })
        .collect()
    }
}

/// All that a signal may look at, for one candidate.
struct Scoring<'a> {
    candidate: &'a Candidate,
    question: &'a Question<'a>,
    evidence: &'a Evidence,
    /// None in a search by meaning alone.
    words: Option<&'a WordScores<'a>>,
    /// Every candidate, by thread and position.
    pool: &'a [Candidate],
    /// The sum of the [`Role::Relevance`] signals above this one in the table.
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

    fn rank(mut self) -> Ranked {
        let (mut support, mut factor, mut bonus) = (0.0, 1.0, 0.0);
        let values = SIGNALS.each_ref().map(|signal| {
            let value = (signal.value)(&self).unwrap_or(0.0);
            // Asked for meaning alone, give exactly that.
            let weighed = if self.words.is_some() { signal.weight * value } else { value };
            match signal.role {
                Role::Relevance => self.relevance += weighed,
                Role::Support => support += weighed,
                Role::Factor => factor *= 1.0 + weighed,
                Role::Bonus => bonus += weighed,
            }
            value
        });
        let &Candidate { no, meta, .. } = self.candidate;
        let (score, weight) =
            (factor * (self.relevance + support) + bonus, self.candidate.weight());
        Ranked { no, score, weight, thread: meta.thread, tie: (meta.said_at, meta.id), values }
    }
}

/// The pool, best first.
pub fn rank(question: &Question, evidence: &Evidence, mut pool: Vec<Candidate>) -> Vec<Ranked> {
    pool.sort_by_key(|candidate| candidate.place);
    let words = evidence.matches.as_ref().map(|matches| WordScores::new(&question.query, matches));
    let (words, pool) = (words.as_ref(), &pool[..]);
    let scoring =
        |candidate| Scoring { candidate, question, evidence, words, pool, relevance: 0.0 };
    let mut ranked: Vec<Ranked> = pool.iter().map(scoring).map(Scoring::rank).collect();
    ranked.sort_by(|a, b| b.cmp(a));
    ranked
}
