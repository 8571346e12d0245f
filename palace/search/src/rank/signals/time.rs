//! How near it was said to a time that the query mentions.

use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    Some(at.question.period.as_ref()?.nearness(at.candidate.meta.said_at))
}
