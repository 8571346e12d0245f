//! A second reading of the best hits by a cross-encoder, which sees query and passage together.

use loci_core::{Error, Result};
use loci_models::Reranker;

use crate::question::LEGIBLE;
use crate::request::Hit;

/// The most hits that it reads, and the most bytes of them, which is what bounds its time.
pub(crate) const FINALISTS: usize = 32;

const BYTES: usize = 6000;
/// It reads no more of a query, or the passage would have to give way.
const LONGEST_QUERY: usize = 400;

/// What the cross-encoder's surest yes adds to a score, and the logits of its surest no and yes.
const CROSS: f32 = 4.0;
const NO: f32 = -11.5;
const YES: f32 = 11.5;

/// Adds to the scores of the first hits.
pub(crate) fn rerank(reranker: &Reranker, query: &str, finalists: &mut [Finalist]) -> Result<()> {
    let query = &query[..query.floor_char_boundary(LONGEST_QUERY)];
    // To it, all texts in a script that it cannot read are alike.
    if reranker.legibility(query).map_err(Error::model)?.script < LEGIBLE {
        return Ok(());
    }
    let mut bytes = 0;
    let fits = |passage: &String| {
        bytes += query.len() + passage.len();
        bytes <= BYTES
    };
    let passages: Vec<String> = finalists
        .iter()
        .take(FINALISTS)
        .map(|finalist| passage(&finalist.hit))
        .take_while(fits)
        .collect();
    let logits = reranker
        .score(query, &passages.iter().map(String::as_str).collect::<Vec<_>>())
        .map_err(Error::model)?;
    for (Finalist { hit, weight }, logit) in finalists.iter_mut().zip(logits) {
        hit.adjust("rerank", CROSS, *weight * ((logit - NO) / (YES - NO)).clamp(0.0, 1.0));
    }
    finalists.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score));
    Ok(())
}

/// With who said it and what it answers, since a query may name either.
fn passage(Hit { card, excerpt, .. }: &Hit) -> String {
    let speaker = card.voice.speaker(card.author.as_deref()).map(|name| format!("{name}: "));
    let regarding = card.regarding.as_ref().map(|regarding| format!("\n{regarding}"));
    format!("{}{excerpt}{}", speaker.unwrap_or_default(), regarding.unwrap_or_default())
}

/// A hit whose place is not yet settled.
pub(crate) struct Finalist {
    pub(crate) hit: Hit,
    /// What its voice makes any evidence for it count.
    pub(crate) weight: f32,
}
