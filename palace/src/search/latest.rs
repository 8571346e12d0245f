//! When two hits disagree, the later is usually the one that still holds.

use std::collections::HashSet;

use super::reading::is_question;
use super::{Hit, Query};
use crate::text::{fold, is_stop_word, sentences, terms};
use crate::vocabulary::{Register, Voice};

/// A later statement takes an earlier one's place only if it has this share of its score.
const NEARLY: f32 = 0.6;
/// A statement is about the query if it holds this share of what the query's words are worth.
const ABOUT: f32 = 0.33;
/// How many of the first hits are compared.
pub(super) const COMPARED: usize = 10;

/// Stems of the words with which English says that something is no longer as it was.
const CHANGES: [&str; 20] = [
    "bump", "chang", "cut", "decreas", "doubl", "halv", "increas", "instead", "lower", "migrat",
    "move", "now", "rais", "reduc", "renam", "replac", "revert", "switch", "updat", "upgrad",
];

/// The sentence of a hit that comes closest to the query.
struct Statement {
    /// Its terms that the query has too.
    subject: HashSet<String>,
    /// Its other terms, less function words.
    claim: HashSet<String>,
    tells_of_change: bool,
}

/// Puts a statement before any earlier one that it corrects. The scores stay in their places.
pub(super) fn prefer_latest(hits: &mut [Hit], query: &Query) {
    let mut statements: Vec<_> =
        hits.iter().take(COMPARED).map(|hit| Statement::of(hit, query)).collect();
    let scores: Vec<f32> = hits.iter().map(|hit| hit.score).collect();
    for at in 0..statements.len() {
        let Some(earlier) = &statements[at] else { continue };
        let corrects = |other: &usize| {
            hits[*other].card.said_at > hits[at].card.said_at
                && hits[*other].card.wing == hits[at].card.wing
                && hits[*other].score >= NEARLY * hits[at].score
                && statements[*other].as_ref().is_some_and(|later| later.corrects(earlier))
        };
        if let Some(latest) = (at + 1..statements.len())
            .filter(corrects)
            .max_by_key(|other| hits[*other].card.said_at)
        {
            hits[at..=latest].rotate_right(1);
            statements[at..=latest].rotate_right(1);
        }
    }
    hits.iter_mut().zip(scores).for_each(|(hit, score)| hit.score = score);
}

impl Statement {
    fn of(hit: &Hit, query: &Query) -> Option<Self> {
        if hit.card.voice.register() == Register::Traffic
            || hit.card.voice == Voice::Prompt
            || hit.card.abandoned
        {
            return None;
        }
        let worth = |statement: &Self| -> f32 {
            query
                .terms
                .iter()
                .filter(|term| statement.subject.contains(&term.text))
                .map(|term| term.worth())
                .sum()
        };
        let statements = sentences(&hit.excerpt)
            .filter(|sentence| !is_question(sentence))
            .map(|sentence| Self::read(sentence, query));
        let all: f32 = query.terms.iter().map(|term| term.worth()).sum();
        statements
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))
            .filter(|best| worth(best) >= ABOUT * all)
    }

    fn read(sentence: &str, query: &Query) -> Self {
        let mut statement =
            Self { subject: HashSet::new(), claim: HashSet::new(), tells_of_change: false };
        terms(sentence, |term, range, _| {
            if query.terms.iter().any(|asked| asked.text == term) {
                statement.subject.insert(term.to_owned());
            } else if CHANGES.contains(&term) {
                statement.tells_of_change = true;
            } else if !is_stop_word(&fold(&sentence[range])) {
                statement.claim.insert(term.to_owned());
            }
        });
        statement
    }

    /// It is about the same thing and says something else: either that it has changed, or the same
    /// sentence with another value.
    fn corrects(&self, earlier: &Self) -> bool {
        let (new, dropped) = (
            self.claim.difference(&earlier.claim).count(),
            earlier.claim.difference(&self.claim).count(),
        );
        self.subject.is_superset(&earlier.subject)
            && new > 0
            && (self.tells_of_change || (new <= 2 && (1..=2).contains(&dropped)))
    }
}
