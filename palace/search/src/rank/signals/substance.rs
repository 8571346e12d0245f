//! How much its closest passage says. To a model, a few words are a little like any query.

use crate::rank::Scoring;

/// From here on, more says no more.
const ENOUGH_BYTES: f32 = 200.0;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let passage = &at.evidence.likenesses.as_ref()?.get(&at.candidate.no)?.passage;
    Some((passage.len() as f32 / ENOUGH_BYTES).min(1.0) - 1.0)
}
