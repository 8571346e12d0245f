//! Whether it holds the whole query, word for word, and few others do.

use crate::rank::Scoring;

/// A line is often in a call's output, a reply and a second run. "Run the tests" is everywhere.
const FEW: f32 = 3.0;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    at.candidate.quoted_among.map(|holders| (FEW / holders as f32).min(1.0))
}
