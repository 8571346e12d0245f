//! The steps that a network is made of, each in the precision that its shape allows.

use std::ops::Range;

use memmap2::Mmap;

use super::float::{self, Dense};
use super::kernel::{COLUMNS, Kernel};
use super::linear::{Linear, Operand};
use super::rows::{Finish, Norm};
use super::{Scratch, Sequence, Weights, attention};
use crate::architecture::{Architecture, Family};
use crate::error::Result;
use crate::prepared::Prepared;

pub(super) struct Steps {
    pub(super) shape: Architecture,
    products: Products,
}

enum Products {
    /// Each with its bytes in `packed`, and its number of inputs.
    Tuned {
        kernel: Kernel,
        packed: Mmap,
        places: Vec<(Range<usize>, usize)>,
    },
    Float(Vec<Dense<'static>>),
}

/// A dense layer, by its place in the [`Plan`].
#[derive(Clone, Copy)]
pub(super) struct Product(usize);

/// The dense layers that a network calls for. Their weights are only read if they are not prepared.
#[derive(Default)]
pub(super) struct Plan(Vec<Wanted>);

struct Wanted {
    /// Stored layers of one shape that share their input, and are joined.
    names: Vec<String>,
    shape: [usize; 2],
    /// Which of their outputs.
    part: Range<usize>,
}

impl Plan {
    pub(super) fn add(&mut self, names: Vec<String>, [outputs, inputs]: [usize; 2]) -> Product {
        let all = 0..names.len().saturating_mul(outputs);
        self.add_part(names, [outputs, inputs], all)
    }

    pub(super) fn add_part(
        &mut self,
        names: Vec<String>,
        shape: [usize; 2],
        part: Range<usize>,
    ) -> Product {
        self.0.push(Wanted { names, shape, part });
        Product(self.0.len() - 1)
    }

    fn read(&self, weights: &Weights) -> impl Iterator<Item = Result<Dense<'static>>> {
        self.0.iter().map(|Wanted { names, shape: [outputs, inputs], part }| {
            let parts = names.iter().map(|name| weights.dense(name, *outputs, *inputs));
            let parts = parts.collect::<Option<Vec<_>>>().ok_or_else(|| weights.incomplete())?;
            Ok(Dense::joined(&parts).part(part.clone()))
        })
    }

    fn pack(&self, weights: &Weights, prepared: &Prepared) -> Result<Products> {
        let kernel = Kernel::best();
        let packed = prepared.map(kernel.name, || {
            let mut packed = Vec::new();
            for dense in self.read(weights) {
                Linear::pack(&dense?, &kernel, &mut packed);
            }
            Ok(packed)
        })?;
        let places = self.0.iter().scan(0, |end, Wanted { shape: [_, inputs], part, .. }| {
            let start = std::mem::replace(end, *end + Linear::size(part.len(), *inputs));
            Some((start..*end, *inputs))
        });
        Ok(Products::Tuned { kernel, packed, places: places.collect() })
    }
}

impl Steps {
    /// Without `prepared`, they run in 32 bits even where 8 would serve.
    pub(super) fn new(plan: &Plan, weights: &Weights, prepared: Option<&Prepared>) -> Result<Self> {
        let shape = weights.architecture.clone();
        let Architecture { family, width, inner_width, heads, .. } = shape;
        // Only these have been measured in 8 bits.
        let is_tuned = matches!(family, Family::Bert | Family::ModernBert)
            && [width, inner_width].iter().all(|size| size.is_multiple_of(COLUMNS))
            && width.is_multiple_of(heads * attention::TILE);
        let products = match prepared.filter(|_| is_tuned) {
            Some(prepared) => plan.pack(weights, prepared)?,
            None => Products::Float(plan.read(weights).collect::<Result<_>>()?),
        };
        Ok(Self { shape, products })
    }

    fn is_tuned(&self) -> bool {
        matches!(self.products, Products::Tuned { .. })
    }

    pub(super) fn apply(
        &self,
        Product(nth): Product,
        operand: &mut Operand,
        input: &[f32],
        finish: Finish,
        output: &mut [f32],
    ) {
        match &self.products {
            Products::Tuned { kernel, packed, places } => {
                let (bytes, inputs) = places[nth].clone();
                Linear { kernel, blocks: &packed[bytes], inputs }
                    .apply(operand, input, finish, output);
            }
            Products::Float(layers) => layers[nth].apply(input, finish, output),
        }
    }

    pub(super) fn normalise(&self, norm: &Norm, rows: &mut [f32]) {
        if self.is_tuned() { norm.apply(rows) } else { float::normalise(norm, rows) }
    }

    /// From `projected` to `attended`, within each text. A token sees `reach` others on either side.
    pub(super) fn attend(&self, texts: &[Sequence], reach: usize, scratch: &mut Scratch) {
        let (&Architecture { width, heads, .. }, mut start) = (&self.shape, 0);
        for text in texts {
            let end = start + text.ids.len() * width;
            let (projected, attended) =
                (&scratch.projected[3 * start..3 * end], &mut scratch.attended[start..end]);
            let view = attention::View { width, heads, reach };
            match self.is_tuned() {
                true => attention::attend(projected, attended, view, &mut scratch.attention),
                false => float::attend(projected, attended, view),
            }
            start = end;
        }
    }
}
