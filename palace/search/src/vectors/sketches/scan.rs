//! Going through blocks of sketches for the passages that seem nearest to a query.
//!
//! The query's product with any four signs is looked up in a table of sixteen bytes, which a vector
//! unit does for a whole block at once (André, Kermarrec and Le Scouarnec, 2015).

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x32, u16x16};
use loci_core::beside;

use super::block::{Block, LANES, Row, Span};
use crate::allowed::Allowed;

/// Most of the time goes to waiting for memory, which two threads can do together. Up to this many
/// blocks, starting the second costs more than it saves.
const FEW_BLOCKS: usize = 4096;

/// The highest entry of a table. Four of them add up within a byte, and those of 4,096 dimensions
/// within two.
const TOP: f32 = 63.0;

type Table = [u8; 16];

/// A passage's estimate, and its number.
type Estimate = (f32, u32);

pub(super) struct Scan<'a> {
    /// For each row, the tables of its low and its high four signs.
    tables: Vec<[Table; 2]>,
    /// What one more in a sum of entries adds to the product.
    step: f32,
    /// The sum for a product of nothing.
    even: f32,
    block_size: usize,
    candidates: &'a Allowed,
    count: usize,
}

impl<'a> Scan<'a> {
    /// For the `count` best passages of candidates. `query` is less the centre.
    pub(super) fn new(query: &[f32], candidates: &'a Allowed, count: usize) -> Self {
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
        let (even, block_size) = (TOP * tables.len() as f32, Block::size(query.len()));
        Self { tables, step, even, block_size, candidates, count }
    }

    /// The passages' numbers, in no order.
    pub(super) fn run(&self, blocks: &[u8], spans: &[Span]) -> Vec<u32> {
        let level = Level::new();
        let scan = |from: usize, spans: &[Span]| dispatch!(level, simd => self.best(simd, &blocks[from * self.block_size..], spans));
        let mut best = if spans.len() <= FEW_BLOCKS {
            scan(0, spans)
        } else {
            let (first, second) = spans.split_at(spans.len() / 2);
            let (first, second) = beside(|| scan(0, first), || scan(first.len(), second));
            [first, second].concat()
        };
        keep_best(&mut best, self.count);
        best.into_iter().map(|(_, passage)| passage).collect()
    }

    #[inline(always)]
    fn best<S: Simd>(&self, simd: S, blocks: &[u8], spans: &[Span]) -> Vec<Estimate> {
        let (mut best, mut threshold) = (Vec::new(), f32::MIN);
        for (bytes, span) in blocks.chunks_exact(self.block_size).zip(spans) {
            let Some(block) = Block::read(bytes).filter(|_| self.candidates.may_lie_in(span))
            else {
                continue;
            };
            let is_wanted = |lane| self.candidates.contains(block.drawer(lane));
            let sums = self.sums(simd, block.signs);
            let (mut estimates, mut is_any_better) = ([0.0; LANES], false);
            for (lane, (estimate, sum)) in estimates.iter_mut().zip(sums.as_flattened()).enumerate()
            {
                *estimate = block.estimate(lane, self.step * (f32::from(*sum) - self.even));
                is_any_better |= *estimate > threshold;
            }
            if is_any_better {
                let better =
                    (0..LANES).filter(|lane| estimates[*lane] > threshold && is_wanted(*lane));
                best.extend(better.map(|lane| (estimates[lane], block.passage(lane))));
                if best.len() / 2 > self.count {
                    threshold = keep_best(&mut best, self.count);
                }
            }
        }
        best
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
            let (all, signs) = (Allowed::all_but(&[]), &signs[..query.len().div_ceil(8)]);
            let scan = Scan::new(&query, &all, 1);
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
