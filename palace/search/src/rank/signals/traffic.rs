//! The words of tool traffic once more, since it has no vector to speak for it.

use loci_core::Register;

use super::words;
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let lacks_meaning =
        at.evidence.likenesses.is_some() && at.candidate.meta.register == Register::Traffic;
    words::value(at).filter(|_| lacks_meaning)
}
