//! Going through blocks of sketches for the passages that seem nearest to a query.
//!
//! The query's product with any four signs is looked up in a table of sixteen bytes, which a vector
//! unit does for a whole block at once (André, Kermarrec and Le Scouarnec, 2015).

use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x32, u16x16};
use loci_core::beside;

use super::block::{Block, LANES, Row};
use crate::allowed::Allowed;
use crate::vectors::dot;

/// Most of the time goes to waiting for memory, which two threads can do together. Up to this many
/// blocks, starting the second costs more than it saves.
const FEW_BLOCKS: usize = 4096;

/// The highest entry of a table. Four of them add up within a byte, and those of 4,096 dimensions
/// within two.
const TOP: f32 = 63.0;

type Table = [u8; 16];

/// A passage's estimate, and its number.
type Estimate = (f32, u32);

/// Blocks that were sketched around one centre.
pub(super) struct Stretch<'a> {
    pub(super) centre: &'a [f32],
    pub(super) blocks: Vec<&'a [u8]>,
}

/// The numbers of the `count` best passages of candidates, in no order.
pub(super) fn best(
    query: &[f32],
    stretches: &[Stretch],
    candidates: &Allowed,
    count: usize,
) -> Vec<u32> {
    let (level, next) = (Level::new(), AtomicUsize::new(0));
    let work = || {
        let mut best = Best { found: Vec::new(), threshold: f32::MIN, candidates, count };
        while let Some(Stretch { centre, blocks }) =
            stretches.get(next.fetch_add(1, Ordering::Relaxed))
        {
            let scan = Scan::new(query, centre);
            dispatch!(level, simd => scan.run(simd, blocks, &mut best));
        }
        best.found
    };
    let mut found = match stretches.iter().map(|stretch| stretch.blocks.len()).sum() {
        0..=FEW_BLOCKS => work(),
        _ => <[_; 2]>::from(beside(work, work)).concat(),
    };
    keep_best(&mut found, count);
    found.into_iter().map(|(_, passage)| passage).collect()
}

/// What one thread has found so far.
struct Best<'a> {
    found: Vec<Estimate>,
    /// No worse estimate is among the best `count`.
    threshold: f32,
    candidates: &'a Allowed,
    count: usize,
}

struct Scan {
    /// For each row, the tables of its low and its high four signs.
    tables: Vec<[Table; 2]>,
    /// What one more in a sum of entries adds to the product.
    step: f32,
    /// The sum for a product of nothing.
    even: f32,
    /// The query's product with the centre.
    base: f32,
}

impl Scan {
    fn new(query: &[f32], centre: &[f32]) -> Self {
        let base = dot(query, centre);
        let query = Vec::from_iter(query.iter().zip(centre).map(|(a, b)| a - b));
        let reach = |four: &[f32]| four.iter().map(|number| number.abs()).sum();
        let step = query.chunks(4).map(reach).fold(f32::MIN_POSITIVE, f32::max) / (TOP / 2.0);
        let table = |first: usize| -> Table {
            std::array::from_fn(|signs| {
                let four = query.iter().skip(first).take(4).enumerate();
                let signed = four.map(|(bit, &x)| if signs >> bit & 1 == 1 { x } else { -x });
                (signed.sum::<f32>() / step + TOP / 2.0).round() as u8
            })
        };
        let tables: Vec<_> =
            (0..query.len()).step_by(8).map(|first| [table(first), table(first + 4)]).collect();
        Self { even: TOP * tables.len() as f32, tables, step, base }
    }

    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, blocks: &[&[u8]], best: &mut Best) {
        let &mut Best { ref mut found, mut threshold, candidates, count } = best;
        for bytes in blocks {
            let Some(block) = Block::read(bytes) else { continue };
            let sums = self.sums(simd, block.signs);
            let (mut estimates, mut is_any_better) = ([0.0; LANES], false);
            for (lane, (estimate, sum)) in estimates.iter_mut().zip(sums.as_flattened()).enumerate()
            {
                *estimate =
                    self.base + block.estimate(lane, self.step * (f32::from(*sum) - self.even));
                is_any_better |= *estimate > threshold;
            }
            if is_any_better {
                let better = (0..LANES).filter(|lane| {
                    estimates[*lane] > threshold && candidates.contains(block.drawer(*lane))
                });
                found.extend(better.map(|lane| (estimates[lane], block.passage(lane))));
                if found.len() / 2 > count {
                    threshold = keep_best(found, count);
                }
            }
        }
        best.threshold = threshold;
    }

    /// For each sketch, the sum of the entries that its signs pick.
    #[inline(always)]
    fn sums<S: Simd>(&self, simd: S, signs: &[Row]) -> [[u16; LANES / 2]; 2] {
        let mut sums = [u16x16::splat(simd, 0); 2];
        let ((pairs, last), (tables, last_tables)) = (signs.as_chunks(), self.tables.as_chunks());
        for ([one, other], [ones, others]) in pairs.iter().zip(tables) {
            let (low, high) = (look_up(simd, one, ones) + look_up(simd, other, others)).widen();
            sums = [sums[0] + low, sums[1] + high];
        }
        for (row, tables) in last.iter().zip(last_tables) {
            let (low, high) = look_up(simd, row, tables).widen();
            sums = [sums[0] + low, sums[1] + high];
        }
        [sums[0].to_array(), sums[1].to_array()]
    }
}

#[inline(always)]
fn look_up<S: Simd>(simd: S, row: &Row, [low, high]: &[Table; 2]) -> u8x32<S> {
    let signs = u8x32::load_array_ref(simd, row);
    let low = u8x32::block_splat(u8x16::load_array_ref(simd, low));
    let high = u8x32::block_splat(u8x16::load_array_ref(simd, high));
    low.swizzle_dyn_within_blocks(signs & 0xf) + high.swizzle_dyn_within_blocks(signs >> 4)
}

/// Returns the best estimate that it dropped.
fn keep_best(nominees: &mut Vec<Estimate>, count: usize) -> f32 {
    if nominees.len() <= count {
        return f32::MIN;
    }
    let (dropped, _) = *nominees.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0)).1;
    nominees.truncate(count);
    dropped
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::any;

    use super::*;

    proptest::proptest! {
        #[test]
        fn a_sum_gives_the_product_with_the_signs(
            query in vec(-1.0..1.0_f32, 1..100),
            signs in vec(any::<Row>(), 13),
        ) {
            let signs = &signs[..query.len().div_ceil(8)];
            let scan = Scan::new(&query, &vec![0.0; query.len()]);
            let sums = dispatch!(Level::new(), simd => scan.sums(simd, signs));
            assert_eq!(sums, dispatch!(Level::baseline(), simd => scan.sums(simd, signs)));
            for (lane, sum) in sums.as_flattened().iter().enumerate() {
                let is_set = |at: usize| signs[at / 8][lane] >> (at % 8) & 1 == 1;
                let signed = query.iter().enumerate().map(|(at, &x)| if is_set(at) { x } else { -x });
                // Each of a row's two entries is rounded by half a step at most.
                let error = scan.step * (f32::from(*sum) - scan.even) - signed.sum::<f32>();
                assert!(error.abs() <= 1.001 * scan.step * signs.len() as f32);
            }
        }
    }
}
