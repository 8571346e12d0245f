//! How close its best passage comes to the query in meaning.

use loci_core::Register;

use super::words;
use crate::question::{ILLEGIBLE, LEGIBLE};
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let likeness = match at.evidence.likenesses.as_ref()?.get(&at.candidate.no) {
        Some(likeness) => likeness.score,
        // It awaits its vectors, and should not lose for being new.
        None if at.candidate.meta.register != Register::Traffic => words::value(at)? / 2.0,
        None => return None,
    };
    // To a model, all texts in a script that it cannot read are alike. A little trust is left, to
    // order what no word finds.
    let trust = (at.question.legibility.script - ILLEGIBLE) / (LEGIBLE - ILLEGIBLE);
    Some(trust.clamp(0.05, 1.0) * likeness)
}
