//! BERT's forward pass, tuned for a CPU: its matrix products in 8 bits, and the rest in 32.
//!
//! Texts lie end to end, with no padding. Each token is quantised on its own, so a text's result
//! does not depend on what it was packed with.

mod attention;
mod linear;
mod rows;
mod weights;

use std::path::Path;

use candle_transformers::models::bert::{Config, HiddenAct};
use rayon::prelude::*;

use self::linear::{Linear, Operand};
use self::rows::{Finish, Norm};
use self::weights::Weights;
use crate::bert::Sequence;

/// The widest vector has this many numbers, and four of them make one of bytes.
const LANES: usize = 16;

/// Tokens go through a layer's products this many at a time, which keeps them in the cache.
const BLOCK: usize = 64;

pub(crate) struct Encoder {
    weights: Weights,
    embeddings: Embeddings,
    layers: Vec<Layer>,
    width: usize,
    heads: usize,
    activation: HiddenAct,
}

/// The table of words is most of a model, and stays in its file.
struct Embeddings {
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: Norm,
}

struct Layer {
    /// Queries, keys and values, in one product.
    projection: Linear,
    mixing: Linear,
    after_attention: Norm,
    expansion: Linear,
    contraction: Linear,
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

impl Encoder {
    /// None for a model of another shape, or a damaged one, which candle then runs or explains.
    pub(crate) fn load(file: &Path, config: &Config) -> Option<Self> {
        let (width, inner, heads) =
            (config.hidden_size, config.intermediate_size, config.num_attention_heads);
        let fits = |size: usize, unit: usize| size > 0 && size.is_multiple_of(unit);
        if !fits(width, 4 * LANES)
            || !fits(inner, 4 * LANES)
            || !fits(width, heads * attention::TILE)
        {
            return None;
        }
        let weights = Weights::open(file, config)?;
        let layer = |number: usize| {
            let at = |name: &str| format!("encoder.layer.{number}.{name}");
            let linear = |names: &[&str], outputs, inputs| {
                let parts = names.iter().map(|name| weights.linear(&at(name), outputs, inputs));
                Some(Linear::new(&parts.collect::<Option<Vec<_>>>()?))
            };
            let parts = ["attention.self.query", "attention.self.key", "attention.self.value"];
            Some(Layer {
                projection: linear(&parts, width, width)?,
                mixing: linear(&["attention.output.dense"], width, width)?,
                after_attention: weights.norm(&at("attention.output.LayerNorm"))?,
                expansion: linear(&["intermediate.dense"], inner, width)?,
                contraction: linear(&["output.dense"], width, inner)?,
                after_output: weights.norm(&at("output.LayerNorm"))?,
            })
        };
        let layers =
            (0..config.num_hidden_layers).into_par_iter().map(layer).collect::<Option<_>>()?;
        let table =
            |name: &str, rows| weights.floats(&format!("embeddings.{name}.weight"), &[rows, width]);
        let embeddings = Embeddings {
            positions: table("position_embeddings", config.max_position_embeddings)?.into_owned(),
            segments: table("token_type_embeddings", config.type_vocab_size)?.into_owned(),
            norm: weights.norm("embeddings.LayerNorm")?,
        };
        // Mapped afresh, which gives back the pages of the layers.
        let weights = Weights::open(file, config)?.with_words(config.vocab_size)?;
        Some(Self { weights, embeddings, layers, width, heads, activation: config.hidden_act })
    }

    /// Every token's vector, one text after another. None if a text has a token that the model lacks.
    pub(crate) fn forward<'a>(
        &self,
        texts: &[Sequence],
        scratch: &'a mut Scratch,
    ) -> Option<&'a [f32]> {
        let Scratch { operand, state, projected, attended, expanded, attention } = scratch;
        let width = self.width;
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
                attention::attend(projected, attended, width, self.heads, attention);
                start = end;
            }
            for (state, attended) in
                state.chunks_mut(BLOCK * width).zip(attended.chunks(BLOCK * width))
            {
                layer.mixing.apply(operand, attended, Finish::Add, state);
                layer.after_attention.apply(state);
                expanded.resize(state.len() / width * layer.expansion.outputs(), 0.0);
                layer.expansion.apply(operand, state, Finish::Activate(self.activation), expanded);
                layer.contraction.apply(operand, expanded, Finish::Add, state);
                layer.after_output.apply(state);
            }
        }
        Some(state)
    }

    fn embed(&self, texts: &[Sequence], state: &mut Vec<f32>) -> Option<()> {
        let Embeddings { positions, segments, norm } = &self.embeddings;
        let words = self.weights.words()?;
        state.clear();
        for text in texts {
            for (position, id) in text.ids.iter().enumerate() {
                let word = words.chunks_exact(self.width).nth(*id as usize)?;
                let segment = segments
                    .chunks_exact(self.width)
                    .nth(usize::from(position >= text.first_part))?;
                let position = positions.chunks_exact(self.width).nth(position)?;
                state.extend(word.iter().zip(segment).zip(position).map(|((a, b), c)| a + b + c));
            }
        }
        norm.apply(state);
        Some(())
    }
}
