//! The product of tokens and weights in bytes, by the best instructions that this CPU has.
//!
//! The library that multiplies floats has one too, but cannot take its packed weights from a file.
//! Here they lie in panels of outputs, as they are read: four inputs of each output, then the next four.

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

/// Every kernel works on a number of tokens that divides this.
pub(super) const ROWS: usize = 12;

/// Every kernel's panel has a number of outputs that divides this.
pub(super) const COLUMNS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Kernel {
    pub(super) name: &'static str,
    /// How many outputs a panel has.
    pub(super) panel: usize,
    /// No weight may be larger.
    pub(super) limit: f32,
    /// What it takes from each of a token's bytes.
    pub(super) shift: f32,
    multiply: unsafe fn(Job),
}

/// [`COLUMNS`] outputs for a multiple of [`ROWS`] tokens. The slices are aligned for any vector.
pub(super) struct Job<'a> {
    /// Four bytes to a number.
    pub(super) tokens: &'a [i32],
    pub(super) weights: &'a [u8],
    pub(super) sums: &'a mut [Sums],
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Sums(pub(super) [i32; COLUMNS]);

impl Kernel {
    const PORTABLE: Self =
        Self { name: "portable", panel: 8, limit: 127.0, shift: 0.0, multiply: portable };

    pub(super) fn best() -> Self {
        Self::supported().next().unwrap_or(Self::PORTABLE)
    }

    fn supported() -> impl Iterator<Item = Self> {
        let all = native::kernels().into_iter().chain([(true, Self::PORTABLE)]);
        all.filter_map(|(is_supported, kernel)| is_supported.then_some(kernel))
    }

    pub(super) fn multiply(&self, job: Job) {
        // SAFETY: only `supported` hands kernels out, and it has asked the CPU for their instructions.
        unsafe { (self.multiply)(job) }
    }

    /// Appends `rows`, which has `inputs` weights for each output.
    pub(super) fn pack(&self, rows: &[u8], inputs: usize, packed: &mut Vec<u8>) {
        for panel in rows.chunks_exact(self.panel * inputs) {
            for first in (0..inputs).step_by(4) {
                panel.chunks_exact(inputs).for_each(|row| packed.extend(&row[first..first + 4]));
            }
        }
    }
}

/// Keeps the sums of `TALL` tokens by `WIDE` vectors in registers. `dot` adds to each lane of its
/// first argument the products of four bytes of a token with four of weights.
#[inline(always)]
fn tiles<V: Pod, const TALL: usize, const WIDE: usize>(
    Job { tokens, weights, sums }: Job,
    splat: impl Fn(i32) -> V,
    dot: impl Fn(V, V, V) -> V,
) {
    let depth = weights.len() / (4 * COLUMNS);
    for (nth, panel) in cast_slice::<_, [V; WIDE]>(weights).chunks_exact(depth).enumerate() {
        for (tokens, sums) in tokens.chunks_exact(TALL * depth).zip(sums.chunks_exact_mut(TALL)) {
            let tokens: [&[i32]; TALL] = std::array::from_fn(|row| &tokens[row * depth..][..depth]);
            let mut tile = [[V::zeroed(); WIDE]; TALL];
            for at in 0..depth {
                for row in 0..TALL {
                    let token = splat(tokens[row][at]);
                    for column in 0..WIDE {
                        tile[row][column] = dot(tile[row][column], token, panel[at][column]);
                    }
                }
            }
            for (sums, tile) in sums.iter_mut().zip(tile) {
                cast_slice_mut(&mut sums.0)[nth] = tile;
            }
        }
    }
}

fn portable(job: Job) {
    let dot = |sums: [i32; 4], token: [i32; 4], weights: [i32; 4]| {
        let (token, weights): ([[u8; 4]; 4], [[i8; 4]; 4]) = (cast(token), cast(weights));
        std::array::from_fn(|lane| {
            let pairs = token[lane].into_iter().zip(weights[lane]);
            sums[lane] + pairs.map(|(a, b)| i32::from(a) * i32::from(b)).sum::<i32>()
        })
    };
    tiles::<_, 4, 2>(job, |four| [four; 4], dot);
}

#[cfg(target_arch = "x86_64")]
mod native {
    use std::arch::is_x86_feature_detected as has;
    use std::arch::x86_64::*;

    use super::{Job, Kernel, tiles};

    pub(super) fn kernels() -> [(bool, Kernel); 3] {
        let kernel =
            |name, panel, limit, multiply| Kernel { name, panel, limit, shift: 0.0, multiply };
        [
            (has!("avx512vnni"), kernel("avx512vnni", 64, 127.0, avx512_vnni as _)),
            (has!("avxvnni"), kernel("avxvnni", 16, 127.0, avx_vnni as _)),
            // It adds pairs of products in 16 bits, which full bytes would overflow.
            (has!("avx2"), kernel("avx2", 16, 63.0, avx2 as _)),
        ]
    }

    #[target_feature(enable = "avx512vnni")]
    fn avx512_vnni(job: Job) {
        tiles::<_, 6, 4>(
            job,
            |four| _mm512_set1_epi32(four),
            |sums, token, weights| _mm512_dpbusd_epi32(sums, token, weights),
        );
    }

    #[target_feature(enable = "avxvnni")]
    fn avx_vnni(job: Job) {
        tiles::<_, 6, 2>(
            job,
            |four| _mm256_set1_epi32(four),
            |sums, token, weights| _mm256_dpbusd_avx_epi32(sums, token, weights),
        );
    }

    #[target_feature(enable = "avx2")]
    fn avx2(job: Job) {
        let dot = |sums, token, weights| {
            let pairs = _mm256_maddubs_epi16(token, weights);
            _mm256_add_epi32(sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
        };
        tiles::<_, 4, 2>(job, |four| _mm256_set1_epi32(four), dot);
    }
}

#[cfg(target_arch = "aarch64")]
mod native {
    use std::arch::aarch64::*;
    use std::arch::{asm, is_aarch64_feature_detected as has};

    use super::{Job, Kernel, tiles};

    /// Both multiply signed bytes, so a token's are shifted.
    pub(super) fn kernels() -> [(bool, Kernel); 2] {
        let kernel =
            |name, multiply| Kernel { name, panel: 16, limit: 127.0, shift: 128.0, multiply };
        [
            (has!("dotprod"), kernel("dotprod", dotprod as _)),
            (has!("neon"), kernel("neon", neon as _)),
        ]
    }

    const SIGNS: i32 = i32::from_ne_bytes([0x80; 4]);

    #[target_feature(enable = "dotprod")]
    fn dotprod(job: Job) {
        let dot = |mut sums: int32x4_t, token: int32x4_t, weights: int32x4_t| {
            // SAFETY: it touches only these registers. The intrinsic for it is not yet stable.
            unsafe {
                asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) sums, in(vreg) token, in(vreg) weights, options(pure, nomem, nostack));
            }
            sums
        };
        tiles::<_, 6, 4>(job, |four| vdupq_n_s32(four ^ SIGNS), dot);
    }

    #[target_feature(enable = "neon")]
    fn neon(job: Job) {
        let dot = |sums, token, weights| {
            let (token, weights) = (vreinterpretq_s8_s32(token), vreinterpretq_s8_s32(weights));
            let low = vmull_s8(vget_low_s8(token), vget_low_s8(weights));
            let high = vmull_high_s8(token, weights);
            vpadalq_s16(sums, vpaddq_s16(low, high))
        };
        tiles::<_, 4, 4>(job, |four| vdupq_n_s32(four ^ SIGNS), dot);
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod native {
    pub(super) fn kernels() -> [(bool, super::Kernel); 0] {
        []
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_of_this_cpu_gives_the_exact_sums() {
        const INPUTS: usize = 128;
        #[repr(align(64))]
        struct Aligned([u8; COLUMNS * INPUTS]);

        // The first token and the first two outputs are as large as they may be.
        let tokens: Vec<u8> = (0..2 * ROWS * INPUTS)
            .map(|at| if at < INPUTS { 255 } else { (at * 89 % 257) as u8 })
            .collect();
        let fours: Vec<i32> =
            tokens.as_chunks().0.iter().copied().map(i32::from_ne_bytes).collect();
        for kernel in Kernel::supported() {
            let limit = kernel.limit as i32;
            let weight = |at: usize| match at / INPUTS {
                0 => limit,
                1 => -limit,
                _ => at as i32 * 37 % (2 * limit + 1) - limit,
            };
            let rows: Vec<u8> = (0..COLUMNS * INPUTS).map(|at| weight(at) as u8).collect();
            let (mut packed, mut sums) = (Vec::new(), [Sums([0; COLUMNS]); 2 * ROWS]);
            kernel.pack(&rows, INPUTS, &mut packed);
            let packed = Aligned(packed.try_into().unwrap());
            kernel.multiply(Job { tokens: &fours, weights: &packed.0, sums: &mut sums });
            for (token, sums) in tokens.chunks(INPUTS).zip(sums) {
                let exact: [i32; COLUMNS] = std::array::from_fn(|output| {
                    let product = |at: usize| {
                        (i32::from(token[at]) - kernel.shift as i32) * weight(output * INPUTS + at)
                    };
                    (0..INPUTS).map(product).sum()
                });
                assert_eq!(sums.0, exact, "{}", kernel.name);
            }
        }
    }
}
