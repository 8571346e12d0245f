//! Making one list of hits from several.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use loci_core::Drawer;

use crate::excerpt;
use crate::query::Query;
use crate::request::{Hit, Search};

/// The hits of each reading in turn. Scores of different readings cannot be compared, so none is
/// left above the one before it.
pub fn interleave(mut lists: Vec<Vec<Hit>>, by_thread: bool, limit: usize) -> Vec<Hit> {
    if lists.len() == 1 {
        return lists.remove(0);
    }
    let mut hits: Vec<(usize, Hit)> =
        lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    hits.sort_by_key(|(rank, _)| *rank);
    let (mut drawers, mut is_first, mut ceiling) =
        (HashSet::new(), at_most_of_a_thread(1), f32::MAX);
    let is_new =
        |hit: &Hit| drawers.insert(hit.card.id) && (!by_thread || is_first(hit.card.thread));
    let lowered = |hit: Hit| {
        ceiling = ceiling.min(hit.score);
        Hit { score: ceiling, ..hit }
    };
    hits.into_iter().map(|(_, hit)| hit).filter(is_new).map(lowered).take(limit).collect()
}

/// Two lists of hits as one, each in its own order.
pub fn merge_hits(near: Vec<Hit>, far: Vec<Hit>, search: &Search) -> Vec<Hit> {
    let (mut near, mut far) = (near.into_iter().peekable(), far.into_iter().peekable());
    let best = || match (near.peek(), far.peek()) {
        (Some(one), Some(other)) if other.score > one.score => far.next(),
        (Some(_), _) => near.next(),
        (None, _) => far.next(),
    };
    let (mut drawers, mut is_first) = (HashSet::new(), at_most_of_a_thread(1));
    let is_new =
        |hit: &Hit| drawers.insert(hit.card.id) && (!search.by_thread || is_first(hit.card.thread));
    std::iter::from_fn(best).filter(is_new).take(search.limit).collect()
}

/// Puts the drawers that a query names by their ids before its hits.
pub fn lead_with(named: Vec<Drawer>, hits: Vec<Hit>, search: &Search) -> Vec<Hit> {
    let score = hits.iter().map(|hit| hit.score).fold(1.0, f32::max);
    let wordless = Query::default();
    let named = named.into_iter().map(|drawer| excerpt::hit(drawer, score, &wordless, None));
    merge_hits(named.collect(), hits, search)
}

/// A test that the first few drawers of each thread pass, and all that have none.
pub(crate) fn at_most_of_a_thread<T: Hash + Eq>(most: usize) -> impl FnMut(Option<T>) -> bool {
    let mut counts = HashMap::new();
    move |thread| {
        thread.is_none_or(|thread| {
            *counts.entry(thread).and_modify(|count| *count += 1).or_insert(1) <= most
        })
    }
}
