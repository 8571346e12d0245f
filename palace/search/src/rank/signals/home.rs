//! Whether it is a match in the wing that the searcher is working in.

use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    (at.candidate.is_at_home && at.relevance > 0.0).then_some(1.0)
}
