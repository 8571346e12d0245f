//! How close its best passage comes to the query in meaning.

use loci_core::Register;

use super::words;
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    // What awaits its vectors should not lose for being new.
    let awaits =
        at.evidence.likenesses.is_some() && at.candidate.meta.register != Register::Traffic;
    let guess = || Some(at.question.trust() * words::value(at).filter(|_| awaits)? / 2.0);
    at.likeness(at.candidate).or_else(guess)
}
