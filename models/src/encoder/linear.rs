//! A dense layer whose product runs in 8 bits, on the best kernel that this CPU has.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;

use super::float::Dense;
use super::rows::{Channel, Finish, QuantiseRows, QuantiseWeights, Range, Rescale};

thread_local! {
    static KERNEL: GemmExecutor<u8, i8, i32> = GemmExecutor::default();
}

pub(super) struct Linear {
    packed: PackedBMatrix<i8>,
    inputs: usize,
    channel: Channel,
}

/// Buffers for one product.
#[derive(Default)]
pub(super) struct Operand {
    bytes: Vec<u8>,
    ranges: Vec<Range>,
    sums: Vec<i32>,
}

impl Linear {
    /// Joins layers that share their input into one.
    pub(super) fn new(parts: &[Dense]) -> Self {
        let inputs = parts[0].weight.len() / parts[0].bias.len();
        // Without VNNI, x86 adds pairs of products in 16 bits, which full bytes would overflow.
        let limit = if KERNEL.with(GemmExecutor::may_saturate) { 63.0 } else { 127.0 };
        let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.weight.len()).sum());
        let mut channel = Channel::default();
        for Dense { weight, bias } in parts {
            QuantiseWeights { weight, inputs, limit, bytes: &mut bytes, channel: &mut channel }
                .dispatch();
            channel.bias.extend_from_slice(bias);
        }
        let matrix = NdTensorView::from_data([channel.bias.len(), inputs], bytes.as_slice());
        Self {
            packed: KERNEL.with(|kernel| kernel.prepack_b(matrix.transposed())),
            inputs,
            channel,
        }
    }

    pub(super) fn apply(
        &self,

        operand: &mut Operand,
        input: &[f32],
        finish: Finish,
        output: &mut [f32],
    ) {
        let Operand { bytes, ranges, sums } = operand;
        QuantiseRows { input, width: self.inputs, bytes, ranges }.dispatch();
        sums.resize(sums.len().max(output.len()), 0);
        let sums = &mut sums[..output.len()];
        let rows = NdTensorView::from_data([ranges.len(), self.inputs], bytes.as_slice());
        let (rows, weights) = (GemmInputA::Unpacked(rows), GemmInputB::Packed(&self.packed));
        KERNEL
            .with(|kernel| kernel.gemm(sums, rows, weights, GemmOptions::default()))
            .expect("the shapes were checked on loading");
        Rescale { sums, ranges, channel: &self.channel, finish, output }.dispatch();
    }
}
