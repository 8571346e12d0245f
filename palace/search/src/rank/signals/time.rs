//! How near it was said to a time that the query mentions.

use crate::rank::Scoring;

/// Or a message that merely has the word "Tuesday" would come before all that was said on that day.
const ALONE: f32 = 4.0;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let nearness = at.question.period.as_ref()?.nearness(at.candidate.meta.said_at);
    Some(if at.question.is_only_a_time() { ALONE * nearness } else { nearness })
}
