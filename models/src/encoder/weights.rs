//! Tensors by the names that BERT gives them, straight from the mapped file where they are 32-bit.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::tensor::Metadata;
use safetensors::{Dtype, SafeTensors};

use super::float::Dense;
use super::rows::Norm;
use crate::architecture::{Architecture, Family};
use crate::error::{ModelError, Result};

const WORDS: &str = "embeddings.word_embeddings.weight";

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
    architecture: Architecture,
    /// Only if the file's own table cannot be used as it lies.
    converted_words: Option<Vec<f32>>,
}

impl Weights {
    pub(crate) fn open(path: &Path, architecture: &Architecture) -> Result<Self> {
        // SAFETY: the mapping is only read, and a download replaces a file by renaming, never in place.
        let file = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
        let file = file.map_err(|cause| ModelError::damaged(path, cause))?;
        let (length, header) =
            SafeTensors::read_metadata(&file).map_err(|cause| ModelError::damaged(path, cause))?;
        let has_words = |prefix: &&str| header.info(&format!("{prefix}{WORDS}")).is_some();
        let prefix = ["bert.", "roberta.", "distilbert."].into_iter().find(has_words).unwrap_or("");
        let architecture = architecture.clone();
        Ok(Self { file, header, start: 8 + length, prefix, architecture, converted_words: None })
    }

    pub(super) fn with_words(mut self) -> Option<Self> {
        self.converted_words = match self.table("word_embeddings", self.architecture.vocab_size)? {
            Cow::Owned(words) => Some(words),
            Cow::Borrowed(_) => None,
        };
        Some(self)
    }

    pub(super) fn words(&self) -> Option<Cow<'_, [f32]>> {
        let converted = self.converted_words.as_deref().map(Cow::Borrowed);
        converted.or_else(|| self.table("word_embeddings", self.architecture.vocab_size))
    }

    pub(super) fn table(&self, name: &str, rows: usize) -> Option<Cow<'_, [f32]>> {
        self.floats(&format!("embeddings.{name}.weight"), &[rows, self.architecture.width])
    }

    /// None if it is missing, or has another shape.
    fn floats(&self, name: &str, shape: &[usize]) -> Option<Cow<'_, [f32]>> {
        let renames = DISTILBERT.iter().filter(|_| self.architecture.family == Family::DistilBert);
        let name = renames.fold(name.to_owned(), |name, (old, new)| name.replace(old, new));
        // The head lies outside the prefix.
        let tensor =
            self.header.info(&format!("{}{name}", self.prefix)).or(self.header.info(&name));
        let tensor = tensor.filter(|tensor| tensor.shape == shape)?;
        let bytes =
            self.file.get(self.start..)?.get(tensor.data_offsets.0..tensor.data_offsets.1)?;
        let halves = bytes.as_chunks().0.iter().copied();
        Some(match (tensor.dtype, bytemuck::try_cast_slice(bytes)) {
            (Dtype::F32, Ok(floats)) if cfg!(target_endian = "little") => Cow::Borrowed(floats),
            (Dtype::F32, _) => {
                bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
            }
            (Dtype::F16, _) => halves.map(|half| f16::from_le_bytes(half).to_f32()).collect(),
            (Dtype::BF16, _) => halves.map(|half| bf16::from_le_bytes(half).to_f32()).collect(),
            _ => return None,
        })
    }

    pub(crate) fn dense(&self, name: &str, outputs: usize, inputs: usize) -> Option<Dense<'_>> {
        Some(Dense {
            weight: self.floats(&format!("{name}.weight"), &[outputs, inputs])?,
            bias: self.floats(&format!("{name}.bias"), &[outputs])?,
        })
    }

    pub(super) fn norm(&self, name: &str) -> Option<Norm> {
        let floats = |part| self.floats(&format!("{name}.{part}"), &[self.architecture.width]);
        Some(Norm {
            gain: floats("weight").or_else(|| floats("gamma"))?.into_owned(),
            bias: floats("bias").or_else(|| floats("beta"))?.into_owned(),
            epsilon: self.architecture.layer_norm_eps.unwrap_or(1e-12),
        })
    }
}
