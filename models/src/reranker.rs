//! A cross-encoder, which reads a question together with a passage and says how well they match.

use candle_core::{Device, Module, Tensor};
use candle_nn::Linear;
use tokenizers::{Tokenizer, TruncationParams};

use crate::bert::{self, Bert, Runtime, Sequence};
use crate::error::{ModelError, Result};
use crate::model::{Model, WEIGHTS};

/// A loaded BERT model with one score as its output.
pub struct Reranker {
    bert: Bert,
    tokenizer: Tokenizer,
    pooler: Linear,
    classifier: Linear,
}

impl Reranker {
    pub(crate) fn load(model: &Model, runtime: Runtime) -> Result<Self> {
        let (width, tensors) = (model.architecture.width(), bert::tensors(model)?);
        let layer = |name, outputs| {
            candle_nn::linear(width, outputs, tensors.pp(name)).map_err(|_| {
                ModelError::Unsupported {
                    name: model.folder.join(WEIGHTS).display().to_string(),
                    cause: "it is not a cross-encoder with one score".to_owned(),
                }
            })
        };
        let (pooler, classifier) = (layer("bert.pooler.dense", width)?, layer("classifier", 1)?);
        let (mut tokenizer, bert) = model.load_parts(runtime)?;
        // The longer of the two gives way.
        let limit =
            TruncationParams { max_length: model.window().max(8), ..TruncationParams::default() };
        tokenizer.with_truncation(Some(limit)).map_err(ModelError::inference)?;
        Ok(Self { bert, tokenizer, pooler, classifier })
    }

    /// A score for each passage, as the model's logit: higher is better.
    pub fn score(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>> {
        let tokenize = |passage: &str| {
            let pair = self
                .tokenizer
                .encode_fast((query, passage), true)
                .map_err(ModelError::inference)?;
            let first_part =
                pair.get_type_ids().iter().take_while(|segment| **segment == 0).count();
            Ok(Sequence { ids: pair.get_ids().to_vec(), first_part })
        };
        let head = |tokens: &[f32]| {
            let first = Tensor::new(&tokens[..self.bert.width()], &Device::Cpu)?.unsqueeze(0)?;
            self.classifier.forward(&self.pooler.forward(&first)?.tanh()?)?.sum_all()?.to_scalar()
        };
        self.bert.run(passages, tokenize, |tokens| head(tokens).map_err(ModelError::inference))
    }
}
