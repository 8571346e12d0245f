//! The forward pass, tuned for a CPU: its matrix products in 8 bits, and the rest in 32. Other
//! families and shapes run in 32 bits throughout.
//!
//! Texts lie end to end, with no padding. Each token is quantised on its own, so a text's result
//! does not depend on what it was packed with.

mod attention;
mod classic;
mod float;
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
use self::steps::Steps;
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
    /// The table of words is most of a model, and stays in its file.
    weights: Weights,
    network: Network,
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
    gates: Vec<f32>,
    attention: attention::Scratch,
}

impl Encoder {
    /// `in_floats` asks for 32 bits even where 8 would serve.
    pub(crate) fn load(file: &Path, architecture: &Architecture, in_floats: bool) -> Result<Self> {
        let (weights, steps) =
            (Weights::open(file, architecture)?, Steps::new(architecture, in_floats));
        let network = match architecture.family {
            Family::ModernBert => Modern::load(&weights, steps).map(Network::Modern),
            _ => Classic::load(&weights, steps).map(Network::Classic),
        };
        let network = network.filter(|_| weights.words().is_some()).ok_or_else(|| {
            ModelError::damaged(file, "it lacks a tensor that config.json calls for")
        })?;
        // Mapped afresh, which gives back the pages of the layers.
        Ok(Self { weights: Weights::open(file, architecture)?, network })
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
            Network::Classic(network) => network.forward(texts, scratch)?,
            Network::Modern(network) => network.forward(texts, scratch),
        }
        Some(&scratch.state)
    }
}
