//! The words of a drawer and its neighbours as one text, since a question and its answer each hold
//! only some of them.

use crate::bm25::Match;
use crate::rank::Scoring;

/// A neighbour's words count for less by a factor of e for every so many drawers in between.
const REACH: f32 = 12.0;

/// A note has no thread to back it, and counts as one that says the same this often.
const NOTE: f32 = 3.0;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let words = at.words?;
    let mut together = Match::empty(words.terms.len());
    let mut add = |no, share: f32| {
        let counts = words.matches.get(&no).into_iter().flat_map(|found| &found.counts);
        together.counts.iter_mut().zip(counts).for_each(|(sum, count)| *sum += share * count);
    };
    if at.candidate.place.is_some() {
        at.thread().for_each(|(distance, it)| add(it.no, it.weight() * (-distance / REACH).exp()));
    } else {
        add(at.candidate.no, NOTE);
    }
    Some(words.of(&together))
}
