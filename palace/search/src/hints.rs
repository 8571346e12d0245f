//! Hints: what memory offers unasked. A search must give its best; a hint must be right or absent.

mod judge;
mod odds;

use std::collections::HashSet;

use loci_core::{Drawer, Result, count_words, is_filler};
use loci_store::Store;

pub use self::judge::Occasion;
use self::judge::{Judge, settles};
use self::odds::SURE;
use crate::allowed::Allowed;
use crate::query::Query;
use crate::question::ILLEGIBLE;
use crate::request::Hit;
use crate::source::Retrievers;

const MOST_HINTS: usize = 3;

/// A hint must have this share of the best one's chance.
const NEARLY: f32 = 0.6;

/// What the user settled in the best hint's conversation needs only this share, and this chance of
/// settling anything.
const NEARLY_IF_SETTLED: f32 = 0.4;
const SETTLES: f32 = 0.3;

/// "Option C, but off by default" says nothing without the question.
const WORDS_TO_SETTLE: usize = 8;

/// The passages that might bear on a prompt, the likeliest first. Each one's score is its chance.
pub fn weigh_hints(
    store: &Store,
    prompt: &str,
    occasion: Occasion,
    candidates: &Allowed,
    retrievers: &Retrievers,
) -> Result<Vec<Hit>> {
    let query = Query::new(prompt, retrievers.keywords.map(|keywords| keywords as _))?;
    if is_routine(prompt, &query) {
        return Ok(Vec::new());
    }
    // To a model that cannot read the prompt, any text in its script is a close match.
    let retrievers = &Retrievers {
        vectors: retrievers.vectors.filter(|_| retrievers.legibility.script > ILLEGIBLE),
        ..*retrievers
    };
    let judge = Judge { store, query: &query, occasion, candidates, retrievers };
    let mut hits = judge.weigh_all()?;
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.card.said_at.cmp(&a.card.said_at)));
    let mut texts = HashSet::new();
    hits.retain(|hit| texts.insert(hit.text.clone()));
    Ok(hits)
}

/// The few that are likely enough, less what the conversation has been `given`.
pub fn choose_hints(mut weighed: Vec<Hit>, given: &[Drawer]) -> Vec<Hit> {
    let Some(best) = weighed.first().filter(|best| best.score >= SURE).cloned() else {
        return Vec::new();
    };
    // The problem and the proposal are more like the prompt than the user's answer to them is.
    let is_with_best = |hit: &Hit| {
        hit.card.thread == best.card.thread && hit.score >= NEARLY_IF_SETTLED * best.score
    };
    let settled = weighed.iter().enumerate();
    let settled =
        settled.filter(|(_, hit)| is_with_best(hit) && count_words(&hit.text) >= WORDS_TO_SETTLE);
    let settled =
        settled.map(|(at, hit)| (at, settles(hit))).filter(|(_, chance)| *chance >= SETTLES);
    let settled = settled.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at);
    let settled = settled.map(|at| weighed.remove(at));
    weighed.retain(|hit| hit.score >= SURE.max(NEARLY * best.score));
    weighed.splice(..0, settled);
    weighed.truncate(MOST_HINTS);
    // Only now, or asking again would bring ever poorer hints.
    weighed.retain(|hit| !given.iter().any(|old| old.text.contains(&hit.text)));
    weighed
}

/// "Run the tests and push" is like many a memory, and needs none.
fn is_routine(prompt: &str, query: &Query) -> bool {
    const CHORES: &str = "branch bug build close compil diff error fail green lint main master merg pr push rebas rerun revert suit undo";
    let is_chore = |stem: &str| is_filler(stem) || CHORES.split(' ').any(|chore| chore == stem);
    let telling = query.terms.iter().filter(|term| !is_chore(&term.text)).count();
    match prompt.contains(['?', '？']) || query.identifiers().next().is_some() {
        true => telling == 0,
        false => telling < 2 || query.terms.len() < 3,
    }
}
