//! Whether it is an agent's reply, which is where most answers are.

use loci_core::Voice;

use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    (at.candidate.meta.voice == Voice::Assistant).then_some(1.0)
}
