//! Tensors by the names that BERT gives them, straight from the mapped file where they are 32-bit.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};

use half::f16;
use memmap2::Mmap;
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use super::float::Dense;
use super::rows::Norm;
use crate::architecture::{Architecture, Family};
use crate::error::{ModelError, Result};

/// The table of words, in BERT and in ModernBERT.
const WORDS: [&str; 2] = ["embeddings.word_embeddings.weight", "embeddings.tok_embeddings.weight"];

/// Parts of BERT's names, and what DistilBERT has in their place. The longer come first.
const DISTILBERT: [(&str, &str); 9] = [
    ("encoder", "transformer"),
    ("self.query", "q_lin"),
    ("self.key", "k_lin"),
    ("self.value", "v_lin"),
    ("attention.output.dense", "attention.out_lin"),
    ("attention.output.LayerNorm", "sa_layer_norm"),
    ("intermediate.dense", "ffn.lin1"),
    ("output.dense", "ffn.lin2"),
    ("output.LayerNorm", "output_layer_norm"),
];

pub(crate) struct Weights {
    file: Mmap,
    header: Metadata,
    /// Where the tensors' bytes begin.
    start: usize,
    /// Such as `bert.`, in a model that has a head on top.
    prefix: &'static str,
    pub(super) architecture: Architecture,
    path: PathBuf,
}

/// A tensor as it lies in the file.
pub(super) struct Tensor<'a> {
    bytes: &'a [u8],
    kind: Dtype,
    row_bytes: usize,
}

impl<'a> Tensor<'a> {
    pub(super) fn row(&self, number: usize) -> Option<Cow<'a, [f32]>> {
        Self { bytes: self.bytes.chunks_exact(self.row_bytes).nth(number)?, ..*self }.floats()
    }

    fn floats(&self) -> Option<Cow<'a, [f32]>> {
        let halves = self.bytes.as_chunks().0.iter().copied();
        Some(match (self.kind, bytemuck::try_cast_slice(self.bytes)) {
            (Dtype::F32, Ok(floats)) if cfg!(target_endian = "little") => Cow::Borrowed(floats),
            (Dtype::F32, _) => {
                self.bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
            }
            (Dtype::F16, _) => halves.map(|half| f16::from_le_bytes(half).to_f32()).collect(),
            // The upper half of a float.
            (Dtype::BF16, _) => halves
                .map(|half| f32::from_bits(u32::from(u16::from_le_bytes(half)) << 16))
                .collect(),
            _ => return None,
        })
    }
}

impl Weights {
    pub(crate) fn open(path: &Path, architecture: &Architecture) -> Result<Self> {
        // SAFETY: the mapping is only read, and a download replaces a file by renaming, never in place.
        let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let file = file.map_err(|cause| ModelError::damaged(path, cause))?;
        let (length, header) =
            SafeTensors::read_metadata(&file).map_err(|cause| ModelError::damaged(path, cause))?;
        let has_words = |prefix: &&str| {
            WORDS.iter().any(|words| header.info(&format!("{prefix}{words}")).is_some())
        };
        let prefixes = ["bert.", "roberta.", "distilbert.", "model."];
        let prefix = prefixes.into_iter().find(has_words).unwrap_or("");
        let (architecture, path) = (architecture.clone(), path.to_owned());
        Ok(Self { file, header, start: 8 + length, prefix, architecture, path })
    }

    pub(super) fn incomplete(&self) -> ModelError {
        ModelError::damaged(&self.path, "it lacks a tensor that config.json calls for")
    }

    pub(super) fn words(&self) -> Option<Tensor<'_>> {
        let shape = [self.architecture.vocab_size, self.architecture.width];
        let words = WORDS.iter().find_map(|name| self.tensor(name, &shape))?;
        words.row(0).map(|_| words)
    }

    /// None if it is missing, or has another shape.
    fn tensor(&self, name: &str, shape: &[usize]) -> Option<Tensor<'_>> {
        let renames = DISTILBERT.iter().filter(|_| self.architecture.family == Family::DistilBert);
        let name = renames.fold(name.to_owned(), |name, (old, new)| name.replace(old, new));
        // The head lies outside the prefix.
        let tensor =
            self.header.info(&format!("{}{name}", self.prefix)).or(self.header.info(&name));
        let tensor = tensor.filter(|tensor| tensor.shape == shape)?;
        let bytes =
            self.file.get(self.start..)?.get(tensor.data_offsets.0..tensor.data_offsets.1)?;
        let row_bytes = bytes.len().checked_div(shape[0])?.max(1);
        Some(Tensor { bytes, kind: tensor.dtype, row_bytes })
    }

    pub(super) fn floats(&self, name: &str, shape: &[usize]) -> Option<Cow<'_, [f32]>> {
        self.tensor(name, shape)?.floats()
    }

    /// ModernBERT mostly goes without.
    fn bias(&self, name: &str, count: usize) -> Option<Cow<'_, [f32]>> {
        let is_optional = self.architecture.family == Family::ModernBert;
        self.floats(name, &[count]).or_else(|| is_optional.then(|| vec![0.0; count].into()))
    }

    pub(crate) fn dense(&self, name: &str, outputs: usize, inputs: usize) -> Option<Dense<'_>> {
        Some(Dense {
            weight: self.floats(&format!("{name}.weight"), &[outputs, inputs])?,
            bias: self.bias(&format!("{name}.bias"), outputs)?,
        })
    }

    pub(super) fn norm(&self, name: &str) -> Option<Norm> {
        let width = self.architecture.width;
        let floats = |part| self.floats(&format!("{name}.{part}"), &[width]);
        Some(Norm {
            gain: floats("weight").or_else(|| floats("gamma"))?.into_owned(),
            bias: floats("beta")
                .or_else(|| self.bias(&format!("{name}.bias"), width))?
                .into_owned(),
            epsilon: self.architecture.norm_epsilon(),
        })
    }
}
