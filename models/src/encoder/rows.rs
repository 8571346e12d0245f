//! The steps between the products, a token's row at a time, in the widest vectors that this CPU has.
//!
//! Everything is inlined into `eval`, since only that is compiled for each set of instructions.

use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps, ToFloat};
use rten_simd::{Isa, Simd, SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Gelu, Silu};

use super::kernel::{COLUMNS, Sums};
use crate::architecture::Activation;

/// Keeps a row of zeros from dividing by zero.
const TINY: f32 = 1e-12;

/// A row's numbers are `offset + scale × byte`.
#[derive(Clone, Copy)]
pub(super) struct Range {
    scale: f32,
    offset: f32,
}

/// For each of a block's outputs: what a step of its weights is worth, their sum, and its bias.
pub(super) type Channels = [[f32; COLUMNS]; 3];

/// Those of one block, into signed bytes.
pub(super) struct QuantiseWeights<'a> {
    pub(super) weight: &'a [f32],
    pub(super) bias: &'a [f32; COLUMNS],
    pub(super) limit: f32,
    pub(super) bytes: &'a mut [u8],
}

impl SimdOp for QuantiseWeights<'_> {
    type Output = Channels;

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Channels {
        let (inputs, [mut scales, mut sums]) = (self.weight.len() / COLUMNS, [[0.0; COLUMNS]; 2]);
        let rows = self.weight.chunks_exact(inputs).zip(self.bytes.chunks_exact_mut(inputs));
        for (at, (row, bytes)) in rows.enumerate() {
            let (least, most) = extremes(isa, row);
            scales[at] = most.max(-least).max(TINY) / self.limit;
            quantise(isa, row, scales[at], 128.0, bytes);
            bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
            let sum: i32 = bytes.iter().map(|byte| i32::from(byte.cast_signed())).sum();
            sums[at] = sum as f32 * scales[at];
        }
        [scales, sums, *self.bias]
    }
}

pub(super) struct QuantiseRows<'a> {
    pub(super) input: &'a [f32],
    pub(super) width: usize,
    /// What the kernel will take from each byte.
    pub(super) shift: f32,
    pub(super) bytes: &'a mut [u8],
    pub(super) ranges: &'a mut Vec<Range>,
}

impl SimdOp for QuantiseRows<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        self.ranges.clear();
        for (row, bytes) in
            self.input.chunks_exact(self.width).zip(self.bytes.chunks_exact_mut(self.width))
        {
            let (least, most) = extremes(isa, row);
            let scale = (most - least).max(TINY) / 255.0;
            // Most activations are near 0, which must therefore be exact.
            let zero = (-least / scale).round_ties_even();
            quantise(isa, row, scale, zero, bytes);
            self.ranges.push(Range { scale, offset: (self.shift - zero) * scale });
        }
    }
}

/// The least and the greatest of a row's numbers and 0.
#[inline(always)]
fn extremes<I: Isa>(isa: I, row: &[f32]) -> (f32, f32) {
    let real = isa.f32();
    let (mut least, mut most) = (real.zero(), real.zero());
    for cells in row.chunks_exact(4 * real.len()) {
        let [a, b, c, d] = real.load_many(cells);
        least = real.min(least, real.min(real.min(a, b), real.min(c, d)));
        most = real.max(most, real.max(real.max(a, b), real.max(c, d)));
    }
    // The bits of numbers of one sign are in the order of their sizes, and integers fold in parallel.
    let largest = |lanes: I::F32| {
        let sizes = lanes.to_array().into_iter().map(|lane| lane.abs().to_bits());
        f32::from_bits(sizes.fold(0, u32::max))
    };
    (-largest(least), largest(most))
}

#[inline(always)]
fn quantise<I: Isa>(isa: I, row: &[f32], scale: f32, zero: f32, bytes: &mut [u8]) {
    let (real, whole) = (isa.f32(), isa.i32());
    let (steps, zero) = (real.splat(scale.recip()), real.splat(zero));
    for (cells, bytes) in
        row.chunks_exact(4 * real.len()).zip(bytes.chunks_exact_mut(4 * real.len()))
    {
        let mut rounded = [whole.zero(); 4];
        for (rounded, cell) in rounded.iter_mut().zip(real.load_many::<4>(cells)) {
            *rounded = real.to_int_round(real.mul_add(cell, steps, zero));
        }
        let [a, b, c, d] = rounded;
        let packed =
            isa.i16().narrow_saturate(whole.narrow_saturate(a, b), whole.narrow_saturate(c, d));
        isa.u8().store(packed, bytes);
    }
}

/// What is done with a layer's result on its way out.
#[derive(Clone, Copy)]
pub(super) enum Finish {
    Store,
    /// Added to what is there, for a residual connection.
    Add,
    /// Multiplied by what is there, for a gate.
    Multiply,
    Activate(Activation),
}

/// From a block's integer sums back to real numbers.
pub(super) struct Rescale<'a> {
    pub(super) sums: &'a [Sums],
    pub(super) ranges: &'a [Range],
    pub(super) channels: &'a Channels,
    pub(super) finish: Finish,
    /// From the block's first output on, with `stride` numbers to a token.
    pub(super) output: &'a mut [f32],
    pub(super) stride: usize,
}

impl Rescale<'_> {
    /// `finish` takes the new value and the old.
    #[inline(always)]
    fn run<I: Isa>(self, isa: I, finish: impl Fn(I::F32, I::F32) -> I::F32) {
        let (real, whole, [scale, sum, bias]) = (isa.f32(), isa.i32(), self.channels);
        let rows = self.sums.iter().zip(self.output.chunks_mut(self.stride));
        for ((Sums(sums), output), range) in rows.zip(self.ranges) {
            let (row_scale, offset) = (real.splat(range.scale), real.splat(range.offset));
            let output = &mut output[..COLUMNS];
            for at in (0..COLUMNS).step_by(real.len()) {
                let base = real.mul_add(offset, real.load(&sum[at..]), real.load(&bias[at..]));
                let step = real.mul(row_scale, real.load(&scale[at..]));
                let value = real.mul_add(whole.to_float(whole.load(&sums[at..])), step, base);
                real.store(finish(value, real.load(&output[at..])), &mut output[at..]);
            }
        }
    }
}

impl SimdOp for Rescale<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let real = isa.f32();
        match self.finish {
            Finish::Store => self.run(
                isa,
                #[inline(always)]
                |new, _| new,
            ),
            Finish::Add => self.run(
                isa,
                #[inline(always)]
                |new, old| real.add(new, old),
            ),
            Finish::Multiply => self.run(
                isa,
                #[inline(always)]
                |new, old| real.mul(new, old),
            ),
            Finish::Activate(Activation::Gelu) => self.run(
                isa,
                #[inline(always)]
                |new, _| Gelu {}.eval(isa, new),
            ),
            Finish::Activate(Activation::GeluApproximate) => self.run(
                isa,
                #[inline(always)]
                |new, _| ApproxGelu {}.eval(isa, new),
            ),
            Finish::Activate(Activation::Relu) => self.run(
                isa,
                #[inline(always)]
                |new, _| real.max(new, real.zero()),
            ),
            Finish::Activate(Activation::Silu) => self.run(
                isa,
                #[inline(always)]
                |new, _| Silu {}.eval(isa, new),
            ),
        }
    }
}

/// Layer normalisation.
pub(super) struct Norm {
    pub(super) gain: Vec<f32>,
    pub(super) bias: Vec<f32>,
    pub(super) epsilon: f32,
}

impl Norm {
    pub(super) fn apply(&self, rows: &mut [f32]) {
        Normalise(self, rows).dispatch();
    }
}

struct Normalise<'a>(&'a Norm, &'a mut [f32]);

impl SimdOp for Normalise<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (real, Self(Norm { gain, bias, epsilon }, rows)) = (isa.f32(), self);
        let (lanes, count) = (real.len(), gain.len() as f32);
        for row in rows.chunks_exact_mut(gain.len()) {
            let (mut sum, mut squares) = (real.zero(), real.zero());
            for cell in row.chunks_exact(lanes) {
                let cell = real.load(cell);
                (sum, squares) = (real.add(sum, cell), real.mul_add(cell, cell, squares));
            }
            let mean = real.sum(sum) / count;
            let variance = (real.sum(squares) / count - mean * mean).max(0.0);
            let (mean, shrink) =
                (real.splat(mean), real.splat((variance + epsilon).sqrt().recip()));
            let parameters = gain.chunks_exact(lanes).zip(bias.chunks_exact(lanes));
            for (cell, (gain, bias)) in row.chunks_exact_mut(lanes).zip(parameters) {
                let centred = real.mul(real.sub(real.load(cell), mean), shrink);
                real.store(real.mul_add(centred, real.load(gain), real.load(bias)), cell);
            }
        }
    }
}
