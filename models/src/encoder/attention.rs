//! Self-attention within one text.
//!
//! A head is too narrow for a general matrix product to pay for its packing. Here each lane of a
//! vector is one query, so keys and values are read as they lie, and softmax never crosses lanes.

use std::array::from_fn;

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::LANES;

/// Keys, or a head's dimensions, that are worked on at once. With two vectors of queries, that keeps
/// eight sums in registers.
pub(super) const TILE: usize = 4;

/// The score of a key that is out of reach.
const UNSEEN: f32 = -1e30;

#[derive(Default)]
pub(super) struct Scratch {
    /// A row for each of a head's dimensions, and a column for each query.
    queries: Vec<f32>,
    /// A row for each key.
    weights: Vec<f32>,
    /// One head's, close together.
    keys: Vec<f32>,
    values: Vec<f32>,
}

/// How a token's vector is divided, and how many tokens it sees on either side.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) width: usize,
    pub(super) heads: usize,
    pub(super) reach: usize,
}

/// Each row of `projected` is a token's queries, keys and values.
pub(super) fn attend(projected: &[f32], output: &mut [f32], view: View, scratch: &mut Scratch) {
    let View { width, heads, reach } = view;
    // Limited, so that sums with it cannot overflow.
    let reach = reach.min(output.len());
    Attention { projected, output, width, depth: width / heads, reach, scratch }.dispatch();
}

struct Attention<'a> {
    projected: &'a [f32],
    output: &'a mut [f32],
    width: usize,
    /// How many dimensions a head has.
    depth: usize,
    reach: usize,
    scratch: &'a mut Scratch,
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        let (tokens, lanes) = (self.output.len() / self.width, isa.f32().len());
        self.scratch.queries.resize(self.depth * 2 * LANES, 0.0);
        self.scratch.weights.resize(tokens.next_multiple_of(TILE) * 2 * LANES, 0.0);
        for head in (0..self.width).step_by(self.depth) {
            self.gather(head, tokens);
            for first in (0..tokens).step_by(2 * lanes) {
                if tokens - first > lanes {
                    self.block::<I, 2>(isa, head, first, tokens);
                } else {
                    self.block::<I, 1>(isa, head, first, tokens);
                }
            }
        }
    }
}

impl Attention<'_> {
    /// Lays a head's keys and values out in the order in which they are read: keys by tiles of
    /// tokens, and values by tiles of dimensions.
    #[inline(always)]
    fn gather(&mut self, head: usize, tokens: usize) {
        let Scratch { keys, values, .. } = self.scratch;
        keys.resize(tokens.next_multiple_of(TILE) * self.depth, 0.0);
        values.resize(tokens * self.depth, 0.0);
        let values = values.as_chunks_mut::<TILE>().0;
        for (token, row) in self.projected.chunks_exact(3 * self.width).enumerate() {
            let key = row[self.width + head..][..self.depth].as_chunks::<TILE>().0;
            let value = row[2 * self.width + head..][..self.depth].as_chunks::<TILE>().0;
            let keys = keys[token / TILE * TILE * self.depth..].as_chunks_mut::<TILE>().0;
            for (tile, (key, value)) in key.iter().zip(value).enumerate() {
                keys[tile * TILE + token % TILE] = *key;
                values[tile * tokens + token] = *value;
            }
        }
    }

    /// One head, for `N` vectors of queries from the token `first` on. Spare lanes hold leftovers,
    /// which never reach the output.
    #[inline(always)]
    fn block<I: Isa, const N: usize>(&mut self, isa: I, head: usize, first: usize, tokens: usize) {
        let (real, depth) = (isa.f32(), self.depth);
        let (lanes, span) = (real.len(), N * real.len());
        let Scratch { queries, weights, keys, values } = self.scratch;
        let queries = &mut queries[..depth * span];
        // In base 2, for `power_of_two`.
        let scale = std::f32::consts::LOG2_E / (depth as f32).sqrt();
        for (lane, row) in
            self.projected.chunks_exact(3 * self.width).skip(first).take(span).enumerate()
        {
            for (column, number) in queries.chunks_exact_mut(span).zip(&row[head..]) {
                column[lane] = number * scale;
            }
        }

        // The keys that any of these queries sees, from the start of a tile.
        let seen =
            first.saturating_sub(self.reach) / TILE * TILE..tokens.min(first + span + self.reach);
        let keys = &keys[seen.start * depth..seen.end.next_multiple_of(TILE) * depth];
        for (keys, weights) in
            keys.chunks_exact(TILE * depth).zip(weights.chunks_exact_mut(TILE * span))
        {
            let mut sums = [[real.zero(); N]; TILE];
            for (keys, queries) in
                keys.as_chunks::<{ TILE * TILE }>().0.iter().zip(queries.chunks_exact(TILE * span))
            {
                for dimension in 0..TILE {
                    let query = real.load_many::<N>(&queries[dimension * span..]);
                    accumulate(isa, &mut sums, from_fn(|key| keys[key * TILE + dimension]), query);
                }
            }
            for (sum, cell) in sums.as_flattened().iter().zip(weights.chunks_exact_mut(lanes)) {
                real.store(*sum, cell);
            }
        }

        let weights = &mut weights[..seen.len() * span];
        if self.reach < tokens {
            for (row, key) in weights.chunks_exact_mut(span).zip(seen.clone()) {
                row[..key.saturating_sub(first + self.reach)].fill(UNSEEN);
                row[(key + self.reach + 1).saturating_sub(first).min(span)..].fill(UNSEEN);
            }
        }
        let (mut highest, mut totals) = ([real.splat(f32::MIN); N], [real.zero(); N]);
        for row in weights.chunks_exact(span) {
            for (highest, score) in highest.iter_mut().zip(real.load_many::<N>(row)) {
                *highest = real.max(*highest, score);
            }
        }
        for row in weights.chunks_exact_mut(span) {
            for (n, cell) in row.chunks_exact_mut(lanes).enumerate() {
                let weight = power_of_two(isa, real.sub(real.load(cell), highest[n]));
                totals[n] = real.add(totals[n], weight);
                real.store(weight, cell);
            }
        }
        for total in &mut totals {
            *total = real.reciprocal(*total);
        }

        for (tile, values) in values.as_chunks::<TILE>().0.chunks_exact(tokens).enumerate() {
            let mut sums = [[real.zero(); N]; TILE];
            for (value, weights) in values[seen.clone()].iter().zip(weights.chunks_exact(span)) {
                accumulate(isa, &mut sums, *value, real.load_many::<N>(weights));
            }
            let mut means = [[0.0; 2 * LANES]; TILE];
            for (mean, sums) in means.iter_mut().zip(sums) {
                for n in 0..N {
                    real.store(real.mul(sums[n], totals[n]), &mut mean[n * lanes..]);
                }
            }
            for (lane, row) in
                self.output.chunks_exact_mut(self.width).skip(first).take(span).enumerate()
            {
                row[head + tile * TILE..][..TILE]
                    .copy_from_slice(&from_fn::<_, TILE, _>(|at| means[at][lane]));
            }
        }
    }
}

#[inline(always)]
fn accumulate<I: Isa, const N: usize>(
    isa: I,
    sums: &mut [[I::F32; N]; TILE],
    factors: [f32; TILE],
    vectors: [I::F32; N],
) {
    let real = isa.f32();
    for (sums, factor) in sums.iter_mut().zip(factors) {
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum = real.mul_add(real.splat(factor), vector, *sum);
        }
    }
}

/// For `x` up to 0, to one part in 9,000, which is far finer than the bytes that follow.
#[inline(always)]
fn power_of_two<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    /// Adding it leaves a number's nearest integer in its lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    let (real, whole) = (isa.f32(), isa.i32());
    // Well above the subnormal numbers, which some CPUs are very slow at.
    let x = real.max(x, real.splat(-64.0));
    let rounded = real.add(x, real.splat(ROUNDER));
    let rest = real.sub(x, real.sub(rounded, real.splat(ROUNDER)));
    let mut power = real.splat(0.055_008_93);
    for coefficient in [0.242_210_97, 0.693_282_9, 1.0] {
        power = real.mul_add(power, rest, real.splat(coefficient));
    }
    whole
        .add(power.reinterpret_cast(), whole.shift_left::<23>(rounded.reinterpret_cast()))
        .reinterpret_cast()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_definition_at_every_length_and_reach() {
        let (width, depth, mut scratch) = (48, 12, Scratch::default());
        for (tokens, reach) in (1..70).rev().flat_map(|it| [(it, usize::MAX), (it, 9)]) {
            let projected: Vec<f32> =
                (0..tokens * 3 * width).map(|at| (at as f32 * 1.7).sin() * 3.0).collect();
            let mut output = vec![0.0; tokens * width];
            let view = View { width, heads: width / depth, reach };
            attend(&projected, &mut output, view, &mut scratch);
            let part = |token: usize, part: usize, head: usize| {
                &projected[(3 * token + part) * width + head..][..depth]
            };
            for (at, got) in output.iter().enumerate() {
                let (token, head) = (at / width, at % width / depth * depth);
                let weight = |key: usize| {
                    let score: f32 = part(token, 0, head)
                        .iter()
                        .zip(part(key, 1, head))
                        .map(|(q, k)| q * k)
                        .sum();
                    (score / (depth as f32).sqrt()).exp() * f32::from(key.abs_diff(token) <= reach)
                };
                let weighted: f32 =
                    (0..tokens).map(|key| weight(key) * part(key, 2, head)[at % depth]).sum();
                assert!(
                    (got - weighted / (0..tokens).map(weight).sum::<f32>()).abs() < 2e-3,
                    "{tokens} tokens, at {at}"
                );
            }
        }
    }
}
