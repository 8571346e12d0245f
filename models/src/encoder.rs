//! The forward pass, tuned for a CPU: its matrix products in 8 bits, and the rest in 32. Other
//! families and shapes run in 32 bits throughout.
//!
//! Texts lie end to end, with no padding. Each token is quantised on its own, so a text's result
//! does not depend on what it was packed with.

mod attention;
mod classic;
mod float;
mod kernel;
mod linear;
mod modern;
mod rows;
mod steps;
mod weights;

use std::path::Path;

use self::classic::Classic;
pub(crate) use self::float::Dense;
use self::linear::Operand;
use self::modern::Modern;
use self::steps::{Plan, Steps};
pub(crate) use self::weights::Weights;
use crate::architecture::{Architecture, Family};
use crate::error::Result;
use crate::prepared::Prepared;

/// The widest vector has this many numbers.
const LANES: usize = 16;

/// Tokens go through a layer's products this many at a time, which keeps them in the cache.
const BLOCK: usize = 8 * kernel::ROWS;

/// A text's tokens, or a pair's.
pub(crate) struct Sequence {
    pub(crate) ids: Vec<u32>,
    /// How many of them belong to the first of a pair.
    pub(crate) first_part: usize,
}

/// The tokens whose vectors are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tokens {
    All,
    /// The first of each text, which spares the others most of the last layer.
    First,
}

pub(crate) struct Encoder {
    /// The table of words is most of a model, and stays in its file.
    weights: Weights,
    network: Network,
    steps: Steps,
}

enum Network {
    Classic(Classic),
    Modern(Modern),
}

/// One thread's buffers, which grow to fit and are kept.
#[derive(Default)]
pub(crate) struct Scratch {
    operand: Operand,
    state: Vec<f32>,
    normalised: Vec<f32>,
    projected: Vec<f32>,
    attended: Vec<f32>,
    expanded: Vec<f32>,
    attention: attention::Scratch,
}

impl Scratch {
    /// Drops the rows of all but each text's first token.
    fn keep_firsts(&mut self, texts: &[Sequence], width: usize) {
        for rows in [&mut self.state, &mut self.attended] {
            let mut start = 0;
            for (at, text) in texts.iter().enumerate() {
                rows.copy_within(start..start + width, at * width);
                start += text.ids.len() * width;
            }
            rows.truncate(texts.len() * width);
        }
    }
}

impl Encoder {
    /// Without `prepared`, it runs in 32 bits even where 8 would serve.
    pub(crate) fn load(
        file: &Path,
        architecture: &Architecture,
        prepared: Option<&Prepared>,
    ) -> Result<Self> {
        let (weights, mut plan) = (Weights::open(file, architecture)?, Plan::default());
        let network = match architecture.family {
            Family::ModernBert => Modern::load(&weights, &mut plan).map(Network::Modern),
            _ => Classic::load(&weights, &mut plan).map(Network::Classic),
        };
        let network =
            network.filter(|_| weights.words().is_some()).ok_or_else(|| weights.incomplete())?;
        let steps = Steps::new(&plan, &weights, prepared)?;
        // Mapped afresh, which gives back the pages of the layers.
        Ok(Self { weights: Weights::open(file, architecture)?, network, steps })
    }

    /// The tokens' vectors, one text after another. None if a text has a token that the model lacks.
    pub(crate) fn forward<'a>(
        &self,
        texts: &[Sequence],
        wanted: Tokens,
        scratch: &'a mut Scratch,
    ) -> Option<&'a [f32]> {
        let words = self.weights.words()?;
        scratch.state.clear();
        for id in texts.iter().flat_map(|text| &text.ids) {
            scratch.state.extend_from_slice(&words.row(*id as usize)?);
        }
        scratch.projected.resize(3 * scratch.state.len(), 0.0);
        scratch.attended.resize(scratch.state.len(), 0.0);
        match &self.network {
            Network::Classic(network) => network.forward(&self.steps, texts, wanted, scratch)?,
            Network::Modern(network) => network.forward(&self.steps, texts, wanted, scratch),
        }
        Some(&scratch.state)
    }
}
