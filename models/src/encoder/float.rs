//! The encoder's steps in 32 bits, for any shape. They are several times slower than the tuned
//! ones, which are tested against them, so they are written to be plainly right.

use std::borrow::Cow;
use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::SimdUnaryOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{ApproxGelu, Gelu, Silu};

use super::attention::View;
use super::rows::{Finish, Norm};
use crate::architecture::Activation;

/// A layer as it is stored, with a row of weights for each output.
pub(crate) struct Dense<'a> {
    pub(super) weight: Cow<'a, [f32]>,
    pub(super) bias: Cow<'a, [f32]>,
}

impl Dense<'_> {
    /// Joins layers that share their input into one.
    pub(crate) fn joined(parts: &[Dense]) -> Dense<'static> {
        Dense {
            weight: parts.iter().flat_map(|part| part.weight.iter().copied()).collect(),
            bias: parts.iter().flat_map(|part| part.bias.iter().copied()).collect(),
        }
    }

    /// Only these of its outputs.
    pub(super) fn part(&self, outputs: Range<usize>) -> Dense<'static> {
        let inputs = self.weight.len() / self.bias.len();
        Dense {
            weight: self.weight[outputs.start * inputs..outputs.end * inputs].to_vec().into(),
            bias: self.bias[outputs].to_vec().into(),
        }
    }

    /// A row of outputs for each row of `input`.
    pub(crate) fn outputs_for(&self, input: &[f32]) -> Vec<f32> {
        let (outputs, inputs) = (self.bias.len(), self.weight.len() / self.bias.len());
        let rows = NdTensorView::from_data([input.len() / inputs, inputs], input);
        let weights = NdTensorView::from_data([outputs, inputs], &self.weight[..]);
        let (rows, weights) =
            (GemmInputA::Unpacked(rows), GemmInputB::Unpacked(weights.transposed()));
        let mut sums = self.bias.repeat(input.len() / inputs);
        GemmExecutor::<f32, f32, f32>::default()
            .gemm(&mut sums, rows, weights, GemmOptions { beta: 1.0, ..GemmOptions::default() })
            .expect("the shapes were checked on loading");
        sums
    }

    pub(super) fn apply(&self, input: &[f32], finish: Finish, output: &mut [f32]) {
        for (sum, output) in self.outputs_for(input).into_iter().zip(&mut *output) {
            *output = match finish {
                Finish::Add => *output + sum,
                Finish::Multiply => *output * sum,
                _ => sum,
            };
        }
        match finish {
            Finish::Activate(Activation::Gelu) => Gelu {}.map_mut(output),
            Finish::Activate(Activation::GeluApproximate) => ApproxGelu {}.map_mut(output),
            Finish::Activate(Activation::Relu) => output.iter_mut().for_each(|x| *x = x.max(0.0)),
            Finish::Activate(Activation::Silu) => Silu {}.map_mut(output),
            Finish::Store | Finish::Add | Finish::Multiply => {}
        }
    }
}

pub(super) fn normalise(Norm { gain, bias, epsilon }: &Norm, rows: &mut [f32]) {
    let width = gain.len() as f32;
    for row in rows.chunks_exact_mut(gain.len()) {
        let mean = row.iter().sum::<f32>() / width;
        let spread = (row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / width + epsilon).sqrt();
        for (x, (gain, bias)) in row.iter_mut().zip(gain.iter().zip(bias)) {
            *x = (*x - mean) / spread * gain + bias;
        }
    }
}

/// `projected` has each token's query, key and value, side by side.
pub(super) fn attend(projected: &[f32], output: &mut [f32], View { width, heads, reach }: View) {
    let size = width / heads;
    for (at, output) in output.chunks_exact_mut(size).enumerate() {
        let part = |token: usize, nth: usize| {
            &projected[(3 * token + nth) * width + at % heads * size..][..size]
        };
        let score = |token: usize| match token.abs_diff(at / heads) <= reach {
            true => part(at / heads, 0).iter().zip(part(token, 1)).map(|(q, k)| q * k).sum(),
            false => f32::NEG_INFINITY,
        };
        let scores: Vec<f32> = (0..projected.len() / (3 * width)).map(score).collect();
        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        let shares: Vec<f32> =
            scores.iter().map(|x| ((x - highest) / (size as f32).sqrt()).exp()).collect();
        let total: f32 = shares.iter().sum();
        output.fill(0.0);
        for (token, share) in shares.iter().map(|share| share / total).enumerate() {
            output.iter_mut().zip(part(token, 2)).for_each(|(sum, value)| *sum += share * value);
        }
    }
}
