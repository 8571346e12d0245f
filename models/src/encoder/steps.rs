//! The steps that a network is made of, each in the precision that its shape allows.

use super::float::{self, Dense};
use super::linear::{Linear, Operand};
use super::rows::{Finish, Norm};
use super::{LANES, Scratch, Sequence, attention};
use crate::architecture::{Architecture, Family};

pub(super) struct Steps {
    pub(super) shape: Architecture,
    is_tuned: bool,
}

/// A dense layer in either precision.
pub(super) enum Product {
    Tuned(Linear),
    Float(Dense<'static>),
}

impl Product {
    pub(super) fn apply(
        &self,
        operand: &mut Operand,
        input: &[f32],
        finish: Finish,
        output: &mut [f32],
    ) {
        match self {
            Self::Tuned(linear) => linear.apply(operand, input, finish, output),
            Self::Float(dense) => dense.apply(input, finish, output),
        }
    }
}

impl Steps {
    pub(super) fn new(architecture: &Architecture, in_floats: bool) -> Self {
        let &Architecture { family, width, inner_width, heads, .. } = architecture;
        // Only these have been measured in 8 bits.
        let is_tuned = !in_floats
            && matches!(family, Family::Bert | Family::ModernBert)
            && [width, inner_width].iter().all(|size| size.is_multiple_of(4 * LANES))
            && width.is_multiple_of(heads * attention::TILE);
        Self { shape: architecture.clone(), is_tuned }
    }

    /// Joins layers that share their input into one.
    pub(super) fn product(&self, parts: &[Dense]) -> Product {
        match self.is_tuned {
            true => Product::Tuned(Linear::new(parts)),
            false => Product::Float(Dense::joined(parts)),
        }
    }

    pub(super) fn normalise(&self, norm: &Norm, rows: &mut [f32]) {
        if self.is_tuned { norm.apply(rows) } else { float::normalise(norm, rows) }
    }

    /// From `projected` to `attended`, within each text. A token sees `reach` others on either side.
    pub(super) fn attend(&self, texts: &[Sequence], reach: usize, scratch: &mut Scratch) {
        let (&Architecture { width, heads, .. }, mut start) = (&self.shape, 0);
        for text in texts {
            let end = start + text.ids.len() * width;
            let (projected, attended) =
                (&scratch.projected[3 * start..3 * end], &mut scratch.attended[start..end]);
            let view = attention::View { width, heads, reach };
            match self.is_tuned {
                true => attention::attend(projected, attended, view, &mut scratch.attention),
                false => float::attend(projected, attended, view),
            }
            start = end;
        }
    }
}
