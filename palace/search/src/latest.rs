//! When two hits disagree, the later is usually the one that still holds. It reorders the first
//! hits, and is no signal, since it compares their texts with each other.

use std::collections::HashSet;

use loci_core::{Card, Correction, Register, Voice, fold, is_stop_word, sentences, terms};

use crate::query::{Query, QueryTerm};
use crate::request::Hit;
use crate::sentence::{is_question, narrates};

/// A later statement takes an earlier one's place only if it has this share of its score.
const NEARLY: f32 = 0.6;
/// A statement is about the query if it holds this share of what the query's known words are worth.
const ABOUT: f32 = 0.33;

/// How many of the first hits are compared.
pub(crate) const COMPARED: usize = 10;

/// For this many milliseconds, an agent is still at the same piece of work.
const SITTING: i64 = 3_600_000;

/// Stems of the words with which English says that something is no longer as it was.
const CHANGES: [&str; 19] = [
    "bump", "chang", "cut", "decreas", "doubl", "halv", "increas", "instead", "lower", "migrat",
    "move", "rais", "reduc", "renam", "replac", "revert", "switch", "updat", "upgrad",
];

/// The sentence of a hit that comes closest to the query.
struct Statement {
    /// Its terms that the query has too.
    subject: HashSet<String>,
    /// Its other terms, less function words.
    claim: HashSet<String>,
    /// What each of its terms is, in order.
    parts: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Subject,
    Change,
    Function,
    Amount,
    Other,
}

/// Puts a statement before any earlier one that it corrects. The scores stay in their places.
pub(crate) fn prefer_latest(hits: &mut [Hit], query: &Query) {
    let mut statements: Vec<_> =
        hits.iter().take(COMPARED).map(|hit| Statement::of(hit, query)).collect();
    let scores: Vec<f32> = hits.iter().map(|hit| hit.score).collect();
    for at in 0..statements.len() {
        // A correction may itself have been corrected.
        while let Some(earlier) = &statements[at]
            && let Some(latest) = (at + 1..statements.len())
                .filter(|&other| {
                    may_correct(&hits[other].card, &hits[at].card)
                        && hits[other].score >= NEARLY * hits[at].score
                        && statements[other].as_ref().is_some_and(|later| later.corrects(earlier))
                })
                .max_by_key(|&other| hits[other].card.said_at)
        {
            // Further down, hits are too far from the query for that to be said aloud.
            if at == 0 && hits[at].card.corrected_by.is_none() {
                let Hit { card, excerpt, .. } = &hits[latest];
                let later = Correction::of(card, excerpt);
                hits[at].card.revisited_by = Some(Box::new(later));
            }
            hits[at..=latest].rotate_right(1);
            statements[at..=latest].rotate_right(1);
        }
    }
    for (hit, score) in hits.iter_mut().zip(scores) {
        hit.adjust("latest", 1.0, score - hit.score);
        // To the last bit, or a list that is merged by score might lose this order.
        hit.score = score;
    }
}

/// An agent reports change after change as it works, and none takes back what it was asked or found.
fn may_correct(later: &Card, earlier: &Card) -> bool {
    let gap = later.said_at.millis() - earlier.said_at.millis();
    let least = if later.voice.register() == Register::Human { 0 } else { SITTING };
    later.wing == earlier.wing && gap > least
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
                .map(QueryTerm::worth)
                .sum()
        };
        let statements = sentences(&hit.excerpt)
            .filter(|sentence| !is_question(sentence) && !narrates(sentence))
            .map(|sentence| Self::read(sentence, query));
        let all: f32 = query.terms.iter().filter(|term| term.is_known).map(QueryTerm::worth).sum();
        statements
            .max_by(|a, b| worth(a).total_cmp(&worth(b)))
            .filter(|best| !best.subject.is_empty() && worth(best) >= ABOUT * all)
    }

    fn read(sentence: &str, query: &Query) -> Self {
        let mut statement =
            Self { subject: HashSet::new(), claim: HashSet::new(), parts: Vec::new() };
        terms(sentence, |term, range, _| {
            let part = if query.terms.iter().any(|asked| asked.text == term) {
                statement.subject.insert(term.to_owned());
                Part::Subject
            } else if CHANGES.contains(&term) {
                Part::Change
            } else if is_stop_word(&fold(&sentence[range])) {
                Part::Function
            } else {
                statement.claim.insert(term.to_owned());
                if is_amount(term) { Part::Amount } else { Part::Other }
            };
            statement.parts.push(part);
        });
        statement
    }

    /// As in "is 5", "timeout: 5" and "5 retries", but not "failed 5 times".
    fn gives_a_value(&self) -> bool {
        self.parts.array_windows().any(|pair| {
            matches!(
                pair,
                [Part::Function | Part::Subject, Part::Amount] | [Part::Amount, Part::Subject]
            )
        })
    }

    /// As in "halved the timeout", but not "updated the page on the timeout".
    fn changes_its_subject(&self) -> bool {
        let telling: Vec<&Part> =
            self.parts.iter().filter(|part| **part != Part::Function).collect();
        telling.array_windows().any(|pair| {
            matches!(pair, [Part::Change, Part::Subject] | [Part::Subject, Part::Change])
        })
    }

    /// It is about the same thing and says something else: that it has changed, another amount, or
    /// the same sentence but for a word or two.
    fn corrects(&self, earlier: &Self) -> bool {
        let new: Vec<&String> = self.claim.difference(&earlier.claim).collect();
        let dropped: Vec<&String> = earlier.claim.difference(&self.claim).collect();
        let [gives_amount, drops_amount] =
            [&new, &dropped].map(|terms| terms.iter().any(|term| is_amount(term)));
        let tells_of_change = self.parts.contains(&Part::Change);
        let says_otherwise = if drops_amount {
            self.changes_its_subject()
                || (gives_amount && (tells_of_change || self.gives_a_value()))
        } else {
            tells_of_change
        };
        // A word may stand in for a number, as "unlimited" does.
        let most_new = if drops_amount && !gives_amount { 1 } else { 2 };
        self.subject.is_superset(&earlier.subject)
            && !new.is_empty()
            && (says_otherwise || (new.len() <= most_new && (1..=2).contains(&dropped.len())))
    }
}

fn is_amount(term: &str) -> bool {
    term.starts_with(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correction_is_about_the_same_and_says_otherwise() {
        let query = Query::new("checkout timeout", None).unwrap();
        let earlier = Statement::read("The checkout timeout is 30 s", &query);
        for (later, corrects) in [
            ("We halved the checkout timeout for mobile users on slow links", true),
            ("I set the checkout timeout to 5 seconds because it was hanging", true),
            ("The checkout timeout is unlimited", true),
            ("The checkout timeout is 30 s", false),
            ("Updated the operations page about the checkout timeout", false),
            ("The checkout timeout fired 14 times last night", false),
            ("Changed the login timeout to 5 s", false),
            ("The checkout timeout now has a paragraph in the operations manual", false),
        ] {
            assert_eq!(Statement::read(later, &query).corrects(&earlier), corrects, "{later}");
        }
    }
}
