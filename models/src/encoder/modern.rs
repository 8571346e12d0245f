//! ModernBERT (Warner et al., 2024), which normalises before each step, turns queries and keys by
//! their positions, gates its expansions, and in most layers attends only to what is near.

use super::rows::{Finish, Norm};
use super::steps::{Plan, Product, Steps};
use super::{BLOCK, Scratch, Sequence, Tokens, Weights};
use crate::architecture::Architecture;

pub(super) struct Modern {
    after_embedding: Norm,
    layers: Vec<Layer>,
    at_the_end: Norm,
}

struct Layer {
    /// The first layer has none, since it follows the embedding's.
    before_attention: Option<Norm>,
    projection: Product,
    mixing: Product,
    before_expansion: Norm,
    expansion: Product,
    gating: Product,
    contraction: Product,
}

/// For each position, the sine and cosine by which each pair of a head's dimensions is turned.
struct Rotation {
    turns: Vec<(f32, f32)>,
    pairs: usize,
}

impl Modern {
    pub(super) fn load(weights: &Weights, plan: &mut Plan) -> Option<Self> {
        let layer = |number| Layer::load(weights, number, plan);
        Some(Self {
            after_embedding: weights.norm("embeddings.norm")?,
            layers: (0..weights.architecture.layers).map(layer).collect::<Option<_>>()?,
            at_the_end: weights.norm("final_norm")?,
        })
    }

    /// `scratch.state` has the words' vectors.
    pub(super) fn forward(
        &self,
        steps: &Steps,
        texts: &[Sequence],
        wanted: Tokens,
        scratch: &mut Scratch,
    ) {
        let Architecture { width, heads, ref modern, .. } = steps.shape;
        let longest = texts.iter().map(|text| text.ids.len()).max().unwrap_or(0);
        let [global, local] = [modern.global_rope_theta, modern.local_rope_theta]
            .map(|theta| Rotation::new(theta, width / heads / 2, longest));
        steps.normalise(&self.after_embedding, &mut scratch.state);
        for (number, layer) in self.layers.iter().enumerate() {
            let (rotation, reach) = match number.is_multiple_of(modern.global_attn_every_n_layers) {
                true => (&global, usize::MAX),
                false => (&local, modern.local_attention / 2),
            };
            layer.project(steps, scratch);
            let positions = texts.iter().flat_map(|text| 0..text.ids.len());
            for (row, position) in scratch.projected.chunks_exact_mut(3 * width).zip(positions) {
                // Its queries and keys, and not its values.
                rotation.turn(&mut row[..2 * width], position);
            }
            steps.attend(texts, reach, scratch);
            if wanted == Tokens::First && number + 1 == self.layers.len() {
                scratch.keep_firsts(texts, width);
            }
            layer.finish(steps, scratch);
        }
        steps.normalise(&self.at_the_end, &mut scratch.state);
    }
}

impl Layer {
    fn load(weights: &Weights, number: usize, plan: &mut Plan) -> Option<Self> {
        let Architecture { width, inner_width: inner, .. } = weights.architecture;
        let at = |name: &str| format!("layers.{number}.{name}");
        let (names, both) = (|name| vec![at(name)], [inner.checked_mul(2)?, width]);
        Some(Self {
            before_attention: match number {
                0 => None,
                _ => Some(weights.norm(&at("attn_norm"))?),
            },
            projection: plan.add(names("attn.Wqkv"), [3 * width, width]),
            mixing: plan.add(names("attn.Wo"), [width, width]),
            before_expansion: weights.norm(&at("mlp_norm"))?,
            expansion: plan.add_part(names("mlp.Wi"), both, 0..inner),
            gating: plan.add_part(names("mlp.Wi"), both, inner..2 * inner),
            contraction: plan.add(names("mlp.Wo"), [width, inner]),
        })
    }

    fn project(&self, steps: &Steps, scratch: &mut Scratch) {
        let Scratch { operand, state, normalised, projected, .. } = scratch;
        let block = BLOCK * steps.shape.width;
        for (state, projected) in state.chunks(block).zip(projected.chunks_mut(3 * block)) {
            state.clone_into(normalised);
            self.before_attention.iter().for_each(|norm| steps.normalise(norm, normalised));
            steps.apply(self.projection, operand, normalised, Finish::Store, projected);
        }
    }

    fn finish(&self, steps: &Steps, scratch: &mut Scratch) {
        let Scratch { operand, state, normalised, attended, expanded, .. } = scratch;
        let Architecture { width, inner_width, activation, .. } = steps.shape;
        for (state, attended) in state.chunks_mut(BLOCK * width).zip(attended.chunks(BLOCK * width))
        {
            steps.apply(self.mixing, operand, attended, Finish::Add, state);
            (*state).clone_into(normalised);
            steps.normalise(&self.before_expansion, normalised);
            expanded.resize(state.len() / width * inner_width, 0.0);
            steps.apply(
                self.expansion,
                operand,
                normalised,
                Finish::Activate(activation),
                expanded,
            );
            steps.apply(self.gating, operand, normalised, Finish::Multiply, expanded);
            steps.apply(self.contraction, operand, expanded, Finish::Add, state);
        }
    }
}

impl Rotation {
    fn new(theta: f32, pairs: usize, positions: usize) -> Self {
        let speeds: Vec<f32> =
            (0..pairs).map(|pair| theta.powf(-(pair as f32) / pairs as f32)).collect();
        let turns = (0..positions).flat_map(|position| {
            speeds.iter().map(move |speed| (position as f32 * speed).sin_cos())
        });
        Self { turns: turns.collect(), pairs }
    }

    /// A dimension in the first half of a head is paired with its like in the second.
    fn turn(&self, heads: &mut [f32], position: usize) {
        let turns = &self.turns[position * self.pairs..][..self.pairs];
        for head in heads.chunks_exact_mut(2 * self.pairs.max(1)) {
            let (first, second) = head.split_at_mut(self.pairs);
            for ((x, y), (sine, cosine)) in first.iter_mut().zip(second).zip(turns) {
                (*x, *y) = (*x * cosine - *y * sine, *y * cosine + *x * sine);
            }
        }
    }
}
