//! BERT, which normalises after each step, and learns a vector for each position.

use super::rows::{Finish, Norm};
use super::steps::{Plan, Product, Steps};
use super::{BLOCK, Scratch, Sequence, Tokens, Weights};
use crate::architecture::{Architecture, Family};

pub(super) struct Classic {
    positions: Vec<f32>,
    segments: Vec<f32>,
    after_embedding: Norm,
    layers: Vec<Layer>,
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

impl Classic {
    pub(super) fn load(weights: &Weights, plan: &mut Plan) -> Option<Self> {
        let shape = &weights.architecture;
        let table = |name, rows| {
            weights.floats(&format!("embeddings.{name}_embeddings.weight"), &[rows, shape.width])
        };
        let positions = table("position", shape.max_position_embeddings)?;
        let segments = match shape.family {
            Family::DistilBert => vec![0.0; 2 * shape.width].into(),
            _ => table("token_type", shape.type_vocab_size.unwrap_or(2))?,
        };
        let layer = |number| Layer::load(weights, number, plan);
        Some(Self {
            positions: positions.get(shape.first_position().checked_mul(shape.width)?..)?.to_vec(),
            segments: segments.into_owned(),
            after_embedding: weights.norm("embeddings.LayerNorm")?,
            layers: (0..shape.layers).map(layer).collect::<Option<_>>()?,
        })
    }

    /// `scratch.state` has the words' vectors. None if a text is longer than the model's positions.
    pub(super) fn forward(
        &self,
        steps: &Steps,
        texts: &[Sequence],
        wanted: Tokens,
        scratch: &mut Scratch,
    ) -> Option<()> {
        let Architecture { width, inner_width, activation, .. } = steps.shape;
        self.add_places(width, texts, &mut scratch.state)?;
        steps.normalise(&self.after_embedding, &mut scratch.state);
        for (number, layer) in self.layers.iter().enumerate() {
            let Scratch { operand, state, projected, .. } = scratch;
            for (state, projected) in
                state.chunks(BLOCK * width).zip(projected.chunks_mut(3 * BLOCK * width))
            {
                steps.apply(layer.projection, operand, state, Finish::Store, projected);
            }
            steps.attend(texts, usize::MAX, scratch);
            if wanted == Tokens::First && number + 1 == self.layers.len() {
                scratch.keep_firsts(texts, width);
            }
            let Scratch { operand, state, attended, expanded, .. } = scratch;
            for (state, attended) in
                state.chunks_mut(BLOCK * width).zip(attended.chunks(BLOCK * width))
            {
                steps.apply(layer.mixing, operand, attended, Finish::Add, state);
                steps.normalise(&layer.after_attention, state);
                expanded.resize(state.len() / width * inner_width, 0.0);
                steps.apply(
                    layer.expansion,
                    operand,
                    state,
                    Finish::Activate(activation),
                    expanded,
                );
                steps.apply(layer.contraction, operand, expanded, Finish::Add, state);
                steps.normalise(&layer.after_output, state);
            }
        }
        Some(())
    }

    fn add_places(&self, width: usize, texts: &[Sequence], state: &mut [f32]) -> Option<()> {
        let places = texts.iter().flat_map(|text| {
            (0..text.ids.len()).map(|position| (position, usize::from(position >= text.first_part)))
        });
        for (word, (position, segment)) in state.chunks_exact_mut(width).zip(places) {
            let segment = self.segments.chunks_exact(width).nth(segment)?;
            let position = self.positions.chunks_exact(width).nth(position)?;
            word.iter_mut().zip(segment).zip(position).for_each(|((a, b), c)| *a = *a + b + c);
        }
        Some(())
    }
}

impl Layer {
    fn load(weights: &Weights, number: usize, plan: &mut Plan) -> Option<Self> {
        let Architecture { width, inner_width: inner, .. } = weights.architecture;
        let at = |name: &str| format!("encoder.layer.{number}.{name}");
        let mut product = |names: &[&str], outputs, inputs| {
            plan.add(names.iter().copied().map(at).collect(), [outputs, inputs])
        };
        let parts = ["attention.self.query", "attention.self.key", "attention.self.value"];
        Some(Self {
            projection: product(&parts, width, width),
            mixing: product(&["attention.output.dense"], width, width),
            after_attention: weights.norm(&at("attention.output.LayerNorm"))?,
            expansion: product(&["intermediate.dense"], inner, width),
            contraction: product(&["output.dense"], width, inner),
            after_output: weights.norm(&at("output.LayerNorm"))?,
        })
    }
}
