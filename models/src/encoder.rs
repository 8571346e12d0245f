//! BERT's forward pass, tuned for a CPU: its matrix products in 8 bits, and the rest in 32. Other
//! families and shapes run in 32 bits throughout.
//!
//! Texts lie end to end, with no padding. Each token is quantised on its own, so a text's result
//! does not depend on what it was packed with.

mod attention;
mod float;
mod linear;
mod rows;
mod weights;

use std::path::Path;

use rayon::prelude::*;

pub(crate) use self::float::Dense;
use self::linear::{Linear, Operand};
use self::rows::{Finish, Norm};
pub(crate) use self::weights::Weights;
use crate::architecture::{Architecture, Family};
use crate::error::{ModelError, Result};

/// The widest vector has this many numbers, and four of them make one of bytes.
const LANES: usize = 16;

/// Tokens go through a layer's products this many at a time, which keeps them in the cache.
const BLOCK: usize = 64;

/// A text's tokens, or a pair's.
pub(crate) struct Sequence {
    pub(crate) ids: Vec<u32>,
    /// How many of them belong to the first of a pair.
    pub(crate) first_part: usize,
}

pub(crate) struct Encoder {
    weights: Weights,
    embeddings: Embeddings,
    layers: Vec<Layer>,
    architecture: Architecture,
    is_tuned: bool,
}

/// The table of words is most of a model, and stays in its file.
struct Embeddings {
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: Norm,
}

struct Layer {
    /// Queries, keys and values, in one product.
    projection: Product,
    mixing: Product,
    after_attention: Norm,
    expansion: Product,
    contraction: Product,
    after_output: Norm,
}

/// One thread's buffers, which grow to fit and are kept.
#[derive(Default)]
pub(crate) struct Scratch {
    operand: Operand,
    state: Vec<f32>,
    projected: Vec<f32>,
    attended: Vec<f32>,
    expanded: Vec<f32>,
    attention: attention::Scratch,
}

/// A dense layer in either precision.
enum Product {
    Tuned(Linear),
    Float(Dense<'static>),
}

impl Product {
    fn apply(&self, operand: &mut Operand, input: &[f32], finish: Finish, output: &mut [f32]) {
        match self {
            Self::Tuned(linear) => linear.apply(operand, input, finish, output),
            Self::Float(dense) => dense.apply(input, finish, output),
        }
    }
}

impl Encoder {
    /// `in_floats` asks for 32 bits even where 8 would serve.
    pub(crate) fn load(file: &Path, architecture: &Architecture, in_floats: bool) -> Result<Self> {
        let &Architecture { family, width, inner_width, heads, .. } = architecture;
        // Only BERT has been measured in 8 bits.
        let is_tuned = !in_floats
            && family == Family::Bert
            && [width, inner_width].iter().all(|size| size.is_multiple_of(4 * LANES))
            && width.is_multiple_of(heads * attention::TILE);
        let damaged = || ModelError::damaged(file, "it lacks a tensor that config.json calls for");
        let weights = Weights::open(file, architecture)?;
        let layer = |number| Layer::load(&weights, number, architecture, is_tuned);
        let layers = (0..architecture.layers).into_par_iter().map(layer).collect::<Option<_>>();
        let embeddings = Embeddings::load(&weights, architecture);
        let (layers, embeddings) = layers.zip(embeddings).ok_or_else(damaged)?;
        // Mapped afresh, which gives back the pages of the layers.
        let weights = Weights::open(file, architecture)?.with_words().ok_or_else(damaged)?;
        Ok(Self { weights, embeddings, layers, architecture: architecture.clone(), is_tuned })
    }

    fn normalise(&self, norm: &Norm, rows: &mut [f32]) {
        if self.is_tuned { norm.apply(rows) } else { float::normalise(norm, rows) }
    }

    /// Every token's vector, one text after another. None if a text has a token that the model lacks.
    pub(crate) fn forward<'a>(
        &self,
        texts: &[Sequence],
        scratch: &'a mut Scratch,
    ) -> Option<&'a [f32]> {
        let Scratch { operand, state, projected, attended, expanded, attention } = scratch;
        let Architecture { width, inner_width, heads, activation, .. } = self.architecture;
        self.embed(texts, state)?;
        projected.resize(3 * state.len(), 0.0);
        attended.resize(state.len(), 0.0);
        for layer in &self.layers {
            for (state, projected) in
                state.chunks(BLOCK * width).zip(projected.chunks_mut(3 * BLOCK * width))
            {
                layer.projection.apply(operand, state, Finish::Store, projected);
            }
            let mut start = 0;
            for text in texts {
                let end = start + text.ids.len() * width;
                let (projected, attended) =
                    (&projected[3 * start..3 * end], &mut attended[start..end]);
                match self.is_tuned {
                    true => attention::attend(projected, attended, width, heads, attention),
                    false => float::attend(projected, attended, width, heads),
                }
                start = end;
            }
            for (state, attended) in
                state.chunks_mut(BLOCK * width).zip(attended.chunks(BLOCK * width))
            {
                layer.mixing.apply(operand, attended, Finish::Add, state);
                self.normalise(&layer.after_attention, state);
                expanded.resize(state.len() / width * inner_width, 0.0);
                layer.expansion.apply(operand, state, Finish::Activate(activation), expanded);
                layer.contraction.apply(operand, expanded, Finish::Add, state);
                self.normalise(&layer.after_output, state);
            }
        }
        Some(state)
    }

    fn embed(&self, texts: &[Sequence], state: &mut Vec<f32>) -> Option<()> {
        let Embeddings { positions, segments, norm } = &self.embeddings;
        let (words, width) = (self.weights.words()?, self.architecture.width);
        state.clear();
        for text in texts {
            for (position, id) in text.ids.iter().enumerate() {
                let word = words.chunks_exact(width).nth(*id as usize)?;
                let segment =
                    segments.chunks_exact(width).nth(usize::from(position >= text.first_part))?;
                let position = positions.chunks_exact(width).nth(position)?;
                state.extend(word.iter().zip(segment).zip(position).map(|((a, b), c)| a + b + c));
            }
        }
        self.normalise(norm, state);
        Some(())
    }
}

impl Embeddings {
    fn load(weights: &Weights, architecture: &Architecture) -> Option<Self> {
        let positions =
            weights.table("position_embeddings", architecture.max_position_embeddings)?;
        let segments = match architecture.family {
            Family::DistilBert => vec![0.0; 2 * architecture.width].into(),
            _ => {
                weights.table("token_type_embeddings", architecture.type_vocab_size.unwrap_or(2))?
            }
        };
        Some(Self {
            positions: positions
                .get(architecture.first_position().checked_mul(architecture.width)?..)?
                .to_vec(),
            segments: segments.into_owned(),
            norm: weights.norm("embeddings.LayerNorm")?,
        })
    }
}

impl Layer {
    fn load(
        weights: &Weights,
        number: usize,
        architecture: &Architecture,
        is_tuned: bool,
    ) -> Option<Self> {
        let (width, inner) = (architecture.width, architecture.inner_width);
        let at = |name: &str| format!("encoder.layer.{number}.{name}");
        let product = |names: &[&str], outputs, inputs| {
            let parts = names.iter().map(|name| weights.dense(&at(name), outputs, inputs));
            let parts = parts.collect::<Option<Vec<_>>>()?;
            Some(if is_tuned {
                Product::Tuned(Linear::new(&parts))
            } else {
                Product::Float(Dense::joined(&parts))
            })
        };
        let parts = ["attention.self.query", "attention.self.key", "attention.self.value"];
        Some(Self {
            projection: product(&parts, width, width)?,
            mixing: product(&["attention.output.dense"], width, width)?,
            after_attention: weights.norm(&at("attention.output.LayerNorm"))?,
            expansion: product(&["intermediate.dense"], inner, width)?,
            contraction: product(&["output.dense"], width, inner)?,
            after_output: weights.norm(&at("output.LayerNorm"))?,
        })
    }
}
