//! Choosing the blocks of the segments that a search goes through.

use std::ops::Range;

use super::scan::Stretch;
use super::segment::Sealed;
use crate::allowed::Allowed;

/// Up to this many blocks are all read, in about a millisecond.
const FEW_BLOCKS: usize = 8000;

/// Of n candidates, the nearest lists with this times n to the power of ¾ hold 99% of the nearest ten.
/// That is two fifths of 26,000 and a fifth of 260,000, where it was measured, and 9% of ten million.
const REACH: f32 = 5.0;

/// And they hold at least this many for each that is wanted.
const SPARE: usize = 64;

struct List {
    segment: usize,
    blocks: Range<usize>,
    cosine: f32,
    /// About how many candidates it has. Counting only those, a search goes further if the filter keeps
    /// little that is near the query.
    held: usize,
}

pub(super) fn choose<'a>(
    segments: &[Sealed<'a>],
    query: &[f32],
    candidates: &Allowed,
    count: usize,
) -> Vec<Stretch<'a>> {
    let in_order =
        Vec::from_iter(segments.iter().map(|segment| segment.in_order(candidates).count()));
    let nearest = (in_order.iter().sum::<usize>() > FEW_BLOCKS)
        .then(|| nearest(segments, query, candidates, count));
    let stretch = |(at, segment): (usize, &Sealed<'a>)| {
        let listed = nearest
            .as_ref()
            .map(|nearest| &nearest[at])
            .filter(|listed| listed.len() < in_order[at]);
        let blocks = listed.cloned().unwrap_or_else(|| segment.in_order(candidates).collect());
        Stretch { centre: segment.centre, blocks }
    };
    segments.iter().enumerate().map(stretch).collect()
}

/// For each segment, the blocks of those of its lists that are among the nearest of all.
fn nearest<'a>(
    segments: &[Sealed<'a>],
    query: &[f32],
    candidates: &Allowed,
    count: usize,
) -> Vec<Vec<&'a [u8]>> {
    let mut lists = Vec::new();
    for (segment, sealed) in segments.iter().enumerate() {
        lists.extend(sealed.lists(query).map(|(blocks, cosine)| {
            let held = sealed.estimate(blocks.clone(), candidates);
            List { segment, blocks, cosine, held }
        }));
    }
    lists.sort_unstable_by(|a, b| b.cosine.total_cmp(&a.cosine));
    let all: usize = lists.iter().map(|list| list.held).sum();
    let mut wanted = count.saturating_mul(SPARE).max((REACH * (all as f32).powf(0.75)) as usize);
    let mut chosen = vec![Vec::new(); segments.len()];
    for List { segment, blocks, held, .. } in lists {
        chosen[segment].extend(segments[segment].listed(blocks));
        let Some(rest) = wanted.checked_sub(held) else { break };
        wanted = rest;
    }
    chosen
}
