//! "Which package manager do I want?" has little in common with "use pnpm". So a drawer in the hall
//! that the query asks about is lifted from a faint match to a fair one, but never past a strong one.

use crate::rank::Scoring;

const FAIR: f32 = 1.5;
const FAINT: f32 = 0.25;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let lifted = FAIR * (1.0 - (-at.relevance / FAINT).exp());
    at.candidate.is_in_hall.then_some((lifted - at.relevance).max(0.0))
}
