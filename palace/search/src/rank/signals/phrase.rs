//! Whether it is prose with every word of a phrase that the model may misread.

use loci_core::Register;

use crate::question::LEGIBLE;
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let may_misread = at.question.query.is_unspaced || at.question.legibility.words < LEGIBLE;
    let mut words = at.terms()?.filter(|(term, _)| term.is_whole());
    let has_all = words.clone().count() > 1 && words.all(|(_, is_held)| is_held);
    (may_misread && has_all && at.candidate.meta.register != Register::Traffic).then_some(1.0)
}
