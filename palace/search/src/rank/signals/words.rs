//! How many of the query's words it holds, and how rare they are.

use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    at.words.and_then(|words| Some(words.of(words.matches.get(&at.candidate.no)?)))
}
