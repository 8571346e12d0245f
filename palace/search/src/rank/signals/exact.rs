//! Whether it holds the whole query, word for word, and few others do.

use loci_core::count_words;

use crate::rank::{QUOTATION, Scoring};

/// A line is often in a call's output, a reply and a second run. "Run the tests" is everywhere.
const FEW: f32 = 3.0;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let rarity = (FEW / at.candidate.quoted_among? as f32).min(1.0);
    Some(rarity * (count_words(at.question.text) as f32 / QUOTATION as f32).min(1.0))
}
