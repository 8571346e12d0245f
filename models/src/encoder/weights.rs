//! Tensors by name, straight from the mapped file where they are 32-bit already.

use std::borrow::Cow;
use std::path::Path;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device};
use candle_transformers::models::bert::Config;

use super::linear::Dense;
use super::rows::Norm;

const WORDS: &str = "embeddings.word_embeddings.weight";

pub(super) struct Weights {
    file: MmapedSafetensors,
    /// `bert.` in a model that has a head on top.
    prefix: &'static str,
    width: usize,
    epsilon: f32,
    /// Only if the file's own table cannot be used as it lies.
    converted_words: Option<Vec<f32>>,
}

impl Weights {
    pub(super) fn open(path: &Path, config: &Config) -> Option<Self> {
        // SAFETY: the mapping is only read, and the hub's cache replaces files by renaming, never in place.
        let file = unsafe { MmapedSafetensors::new(path) }.ok()?;
        let prefix = ["", "bert."]
            .into_iter()
            .find(|prefix| file.get(&format!("{prefix}{WORDS}")).is_ok())?;
        let (width, epsilon) = (config.hidden_size, config.layer_norm_eps as f32);
        Some(Self { file, prefix, width, epsilon, converted_words: None })
    }

    pub(super) fn with_words(mut self, count: usize) -> Option<Self> {
        self.converted_words = match self.floats(WORDS, &[count, self.width])? {
            Cow::Owned(words) => Some(words),
            Cow::Borrowed(_) => None,
        };
        Some(self)
    }

    pub(super) fn words(&self) -> Option<&[f32]> {
        self.converted_words
            .as_deref()
            .or_else(|| self.in_place(&format!("{}{WORDS}", self.prefix)))
    }

    pub(super) fn floats(&self, name: &str, shape: &[usize]) -> Option<Cow<'_, [f32]>> {
        let name = format!("{}{name}", self.prefix);
        self.file.get(&name).ok().filter(|tensor| tensor.shape() == shape)?;
        let convert =
            || self.file.load(&name, &Device::Cpu)?.to_dtype(DType::F32)?.flatten_all()?.to_vec1();
        self.in_place(&name).map(Cow::Borrowed).or_else(|| convert().ok().map(Cow::Owned))
    }

    fn in_place(&self, name: &str) -> Option<&[f32]> {
        let tensor = self.file.get(name).ok()?;
        let is_native =
            DType::try_from(tensor.dtype()).ok()? == DType::F32 && cfg!(target_endian = "little");
        bytemuck::try_cast_slice(tensor.data()).ok().filter(|_| is_native)
    }

    pub(super) fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Option<Dense<'_>> {
        Some(Dense {
            weight: self.floats(&format!("{name}.weight"), &[outputs, inputs])?,
            bias: self.floats(&format!("{name}.bias"), &[outputs])?,
        })
    }

    pub(super) fn norm(&self, name: &str) -> Option<Norm> {
        let part = |names: [&str; 2]| {
            names
                .iter()
                .find_map(|part| self.floats(&format!("{name}.{part}"), &[self.width]))
                .map(Cow::into_owned)
        };
        Some(Norm {
            gain: part(["weight", "gamma"])?,
            bias: part(["bias", "beta"])?,
            epsilon: self.epsilon,
        })
    }
}
