//! How many of the query's identifiers it holds: 1 for a drawer that alone holds them all.

use crate::query::QueryTerm;
use crate::rank::Scoring;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    let (terms, wanted) = (at.terms()?, || at.question.query.identifiers());
    let is_held =
        |wanted: &&QueryTerm| terms.clone().any(|(term, is)| is && term.text == wanted.text);
    Some(
        wanted().filter(is_held).map(|term| term.rarity).sum::<f32>()
            / wanted().count().max(1) as f32,
    )
}
