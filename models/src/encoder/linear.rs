//! A dense layer whose product runs in 8 bits.
//!
//! It lies in the prepared file in blocks of [`COLUMNS`] outputs: their [`Channels`], then their weights.

use bytemuck::{cast_slice, cast_slice_mut};
use rten_simd::SimdOp;

use super::float::Dense;
use super::kernel::{COLUMNS, Job, Kernel, ROWS, Sums};
use super::rows::{Channels, Finish, QuantiseRows, QuantiseWeights, Range, Rescale};

pub(super) struct Linear<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) blocks: &'a [u8],
    pub(super) inputs: usize,
}

/// Buffers for one product.
#[derive(Default)]
pub(super) struct Operand {
    tokens: Vec<i32>,
    ranges: Vec<Range>,
    sums: Vec<Sums>,
}

impl Linear<'_> {
    /// How many bytes a layer of this shape takes.
    pub(super) fn size(outputs: usize, inputs: usize) -> usize {
        outputs / COLUMNS * (size_of::<Channels>() + COLUMNS * inputs)
    }

    pub(super) fn pack(Dense { weight, bias }: &Dense, kernel: &Kernel, packed: &mut Vec<u8>) {
        let inputs = weight.len() / bias.len();
        let mut bytes = vec![0; COLUMNS * inputs];
        for (weight, bias) in weight.chunks_exact(bytes.len()).zip(bias.as_chunks().0) {
            let (limit, bytes) = (kernel.limit, &mut bytes[..]);
            let channels = QuantiseWeights { weight, bias, limit, bytes }.dispatch();
            packed.extend_from_slice(cast_slice(&channels));
            kernel.pack(bytes, inputs, packed);
        }
    }

    pub(super) fn apply(
        &self,
        operand: &mut Operand,
        input: &[f32],
        finish: Finish,
        output: &mut [f32],
    ) {
        let (Operand { tokens, ranges, sums }, &Self { kernel, blocks, inputs }) = (operand, self);
        let count = input.len() / inputs;
        sums.resize(count.next_multiple_of(ROWS), Sums([0; COLUMNS]));
        tokens.resize(sums.len() * inputs / 4, 0);
        let bytes = cast_slice_mut(tokens);
        QuantiseRows { input, width: inputs, shift: kernel.shift, bytes, ranges }.dispatch();
        let stride = output.len() / count;
        for (nth, block) in blocks.chunks_exact(Self::size(COLUMNS, inputs)).enumerate() {
            let (channels, weights) = block.split_at(size_of::<Channels>());
            kernel.multiply(Job { tokens, weights, sums });
            let (channels, output) = (bytemuck::from_bytes(channels), &mut output[nth * COLUMNS..]);
            Rescale { sums, ranges, channels, finish, output, stride }.dispatch();
        }
    }
}
