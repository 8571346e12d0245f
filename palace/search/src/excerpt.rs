//! Choosing the passage of a drawer to show, and what to highlight in it.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::ops::Range;

use loci_core::{Drawer, View, cut, terms};

use crate::query::Query;
use crate::request::Hit;
use crate::vectors::Likeness;

/// The size of a passage that keywords chose. One that meaning chose is as the model saw it.
const PASSAGE_BYTES: usize = 700;

/// The passage closest in meaning is shown if it has this share of the best one's words.
const NEARLY: f32 = 0.75;

/// Where one of the query's terms stands in a view.
struct Occurrence {
    range: Range<usize>,
    term: usize,
}

pub(crate) fn hit(drawer: Drawer, score: f32, query: &Query, likeness: Option<&Likeness>) -> Hit {
    let view = View::new(drawer.card.voice, drawer.card.tool.as_deref(), &drawer.text);
    let text = view.text();
    let matches = matches(text, query);
    let within = |passage: &Range<usize>| {
        let first_at = |offset| matches.partition_point(|found| found.range.start < offset);
        &matches[first_at(passage.start)..first_at(passage.end)]
    };
    let worth = |passage: &Range<usize>| {
        let mut terms: Vec<usize> = within(passage).iter().map(|found| found.term).collect();
        terms.sort_unstable();
        terms.dedup();
        terms.into_iter().map(|term| query.terms[term].worth()).sum::<f32>()
    };

    let passage = if text.len() <= PASSAGE_BYTES {
        0..text.len()
    } else {
        let Ok(passages) = cut::<Infallible>(text, |_| Ok(PASSAGE_BYTES));
        let by_words = passages.iter().rev().max_by(|a, b| worth(a).total_cmp(&worth(b)));
        let by_words = by_words.cloned().unwrap_or_default();
        // A single sentence is shown with what stands around it.
        let widened = |part: Range<usize>| {
            let holds = |whole: &&Range<usize>| whole.start <= part.start && part.end <= whole.end;
            passages.iter().find(holds).cloned().unwrap_or(part)
        };
        // The vectors may be of a text that has just been revised.
        let by_meaning = likeness
            .map(|likeness| widened(likeness.passage.clone()))
            .filter(|passage| text.get(passage.clone()).is_some());
        by_meaning.filter(|passage| worth(passage) >= NEARLY * worth(&by_words)).unwrap_or(by_words)
    };

    let is_whole = passage.len() == text.len() && drawer.text.len() <= 2 * PASSAGE_BYTES;
    let range = if is_whole { 0..drawer.text.len() } else { view.raw_range(&passage) };
    // An edit is found by its input, and shown as its diff.
    let excerpt =
        drawer.diff().map_or_else(|| text[passage].to_owned(), |diff| best_of(&diff, query));
    Hit {
        text: drawer.text[range.clone()].to_owned(),
        card: drawer.card,
        score,
        likeness: likeness.map(|likeness| likeness.score),
        is_close: true,
        range,
        highlights: highlights(&excerpt, query),
        excerpt,
        signals: Vec::new(),
    }
}

/// The passage of a text that has the most of a query's terms.
fn best_of(text: &str, query: &Query) -> String {
    let Ok(passages) = cut::<Infallible>(text, |_| Ok(PASSAGE_BYTES));
    let count = |passage: &&str| {
        matches(passage, query).iter().map(|it| it.term).collect::<HashSet<_>>().len()
    };
    passages
        .into_iter()
        .map(|range| &text[range])
        .rev()
        .max_by_key(count)
        .unwrap_or_default()
        .to_owned()
}

fn highlights(excerpt: &str, query: &Query) -> Vec<Range<usize>> {
    let mut highlights: Vec<Range<usize>> = Vec::new();
    for Occurrence { range, .. } in matches(excerpt, query) {
        match highlights.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => highlights.push(range),
        }
    }
    highlights
}

/// In the order of their starts.
fn matches(text: &str, query: &Query) -> Vec<Occurrence> {
    let wanted: HashMap<&str, usize> =
        query.terms.iter().map(|term| term.text.as_str()).zip(0..).collect();
    let mut matches = Vec::new();
    terms(text, |term, range, _| {
        matches.extend(wanted.get(term).map(|&term| Occurrence { range, term }))
    });
    matches.sort_by_key(|found| found.range.start);
    matches
}

impl Hit {
    /// A drawer that is offered for another reason than its score, with the words to show of it.
    pub fn quoting(drawer: Drawer, excerpt: String) -> Self {
        let Drawer { card, text, .. } = drawer;
        let (range, highlights, signals) = (0..text.len(), Vec::new(), Vec::new());
        Self {
            card,
            text,
            score: 0.0,
            likeness: None,
            is_close: true,
            range,
            excerpt,
            highlights,
            signals,
        }
    }
}
