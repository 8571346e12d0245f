//! How much less its voice counts than a person's own words.

use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    at.words.map(|_| at.candidate.weight() - 1.0)
}
