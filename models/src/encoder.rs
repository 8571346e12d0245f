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

    /// Every token's vector, one text after another. None if a text has a token that the model lacks.
    pub(crate) fn forward<'a>(
        &self,
        texts: &[Sequence],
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
            Network::Classic(network) => network.forward(&self.steps, texts, scratch)?,
            Network::Modern(network) => network.forward(&self.steps, texts, scratch),
        }
        Some(&scratch.state)
    }
}
