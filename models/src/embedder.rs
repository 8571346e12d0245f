//! Text to vectors, on candle's BERT.

use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use rayon::prelude::*;
use tokenizers::{Encoding, Tokenizer};

use crate::error::{ModelError, Result};
use crate::model::{Model, TOKENIZER, WEIGHTS};
use crate::recipe::{Pooling, Recipe};

/// No text worth embedding averages more bytes a token, so no more than this is ever tokenised.
const MOST_BYTES_PER_TOKEN: usize = 12;

/// `[CLS]`, `[SEP]`, and room for a cut word to tokenise differently on its own.
const RESERVED_TOKENS: usize = 6;

/// A loaded model. Its vectors have length 1, so their dot product is their cosine.
pub struct Embedder {
    bert: BertModel,
    tokenizer: Tokenizer,
    recipe: Recipe,
    window: usize,
    dimensions: usize,
}

impl Embedder {
    pub(crate) fn load(model: &Model) -> Result<Self> {
        let (tokenizer, bert) = rayon::join(|| load_tokenizer(model), || load_bert(model));
        let positions = model.config.max_position_embeddings;
        Ok(Self {
            bert: bert?,
            tokenizer: tokenizer?,
            recipe: model.recipe.clone(),
            window: model.recipe.window.map_or(positions, |window| window.min(positions)).max(2),
            dimensions: model.config.hidden_size,
        })
    }

    /// How many numbers a vector has.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// How many bytes from the start of `text` the model can see as one passage.
    pub fn reach(&self, text: &str) -> Result<usize> {
        let head = self.head(text);
        let prefix = self.tokenize(&self.recipe.passage_prefix, false)?.len();
        let room = self.window.saturating_sub(prefix + RESERVED_TOKENS).max(1);
        let encoding = self.tokenize(head, false)?;
        Ok(encoding
            .get_offsets()
            .get(room)
            .map_or(head.len(), |(start, _)| head.floor_char_boundary(*start)))
    }

    /// The vector of a question. Text beyond the model's window is not seen.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        self.embed(&self.recipe.query_prefix, text)
    }

    /// The vectors of stored texts, one text to a thread so that none is padded.
    pub fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        texts.par_iter().map(|text| self.embed(&self.recipe.passage_prefix, text)).collect()
    }

    fn head<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.window * MOST_BYTES_PER_TOKEN)]
    }

    fn tokenize(&self, text: &str, special_tokens: bool) -> Result<Encoding> {
        self.tokenizer.encode(text, special_tokens).map_err(ModelError::inference)
    }

    fn embed(&self, prefix: &str, text: &str) -> Result<Vec<f32>> {
        let mut text = format!("{prefix}{}", self.head(text));
        if self.recipe.lowercase {
            text = text.to_lowercase();
        }
        let mut ids = self.tokenize(&text, true)?.get_ids().to_vec();
        if ids.len() > self.window {
            // The closing `[SEP]` stays.
            ids.drain(self.window - 1..ids.len() - 1);
        }
        let unpooled = match self.recipe.pools_prefix || prefix.is_empty() {
            true => 0,
            false => (1 + self.tokenize(prefix, false)?.len()).min(ids.len().saturating_sub(1)),
        };
        let mut vector = self.forward(&ids, unpooled).map_err(ModelError::inference)?;
        let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
        if !length.is_normal() {
            return Err(ModelError::inference("its weights give no usable vector"));
        }
        vector.iter_mut().for_each(|x| *x /= length);
        Ok(vector)
    }

    fn forward(&self, ids: &[u32], unpooled: usize) -> candle_core::Result<Vec<f32>> {
        let ids = Tensor::new(ids, &Device::Cpu)?.unsqueeze(0)?;
        let tokens = self.bert.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        match self.recipe.pooling {
            Pooling::Mean => tokens.i(unpooled..)?.mean(0)?,
            Pooling::Max => tokens.i(unpooled..)?.max(0)?,
            Pooling::First => tokens.i(0)?,
        }
        .to_vec1()
    }
}

fn load_tokenizer(model: &Model) -> Result<Tokenizer> {
    let path = model.folder.join(TOKENIZER);
    let damaged = |cause| ModelError::damaged(&path, cause);
    let mut tokenizer = Tokenizer::from_file(&path).map_err(damaged)?;
    // The file's own limits are those of training, and are often below the model's window.
    tokenizer.with_padding(None).with_truncation(None).map_err(damaged)?;
    Ok(tokenizer)
}

fn load_bert(model: &Model) -> Result<BertModel> {
    let path = model.folder.join(WEIGHTS);
    // SAFETY: the mapping is only read while the tensors are copied out below, and the hub's
    // cache replaces files by renaming, never in place.
    let weights =
        unsafe { VarBuilder::from_mmaped_safetensors(&[&path], DType::F32, &Device::Cpu) };
    weights
        .and_then(|weights| BertModel::load(weights, &model.config))
        .map_err(|cause| ModelError::damaged(&path, cause))
}
