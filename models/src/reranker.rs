//! A cross-encoder, which reads a question together with a passage and says how well they match.

use tokenizers::TruncationParams;

use crate::bert::{Bert, Runtime};
use crate::encoder::{Dense, Sequence, Tokens, Weights};
use crate::error::{ModelError, Result};
use crate::hub::WEIGHTS;
use crate::legibility::{Legibility, legibility};
use crate::model::Model;
use crate::tokenizer::Tokenizer;

/// A loaded BERT model with one score as its output.
pub struct Reranker {
    bert: Bert,
    tokenizer: Tokenizer,
    pooler: Dense<'static>,
    classifier: Dense<'static>,
}

impl Reranker {
    pub fn load(model: &Model, runtime: Runtime) -> Result<Self> {
        let (path, width) = (model.folder.join(WEIGHTS), model.architecture.width);
        let weights = Weights::open(&path, &model.architecture)?;
        let layer = |name, outputs| {
            let layer = weights.dense(name, outputs, width).map(|layer| Dense::joined(&[layer]));
            layer.ok_or_else(|| ModelError::Unsupported {
                name: path.display().to_string(),
                cause: "it is not a cross-encoder with one score".to_owned(),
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

    /// How much of a text the model has words for.
    pub fn legibility(&self, text: &str) -> Result<Legibility> {
        legibility(&self.tokenizer, text)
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
        self.bert.run(passages, Tokens::First, tokenize, |first| {
            let mut pooled = self.pooler.outputs_for(first);
            pooled.iter_mut().for_each(|number| *number = number.tanh());
            Ok(self.classifier.outputs_for(&pooled)[0])
        })
    }
}
