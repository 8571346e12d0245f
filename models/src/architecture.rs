//! The kinds of network that candle runs for Loci. Only BERT also has a tuned encoder.

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert, distilbert, xlm_roberta};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::bert::Sequence;

#[derive(Debug, Clone)]
pub(crate) enum Architecture {
    Bert(bert::Config),
    Roberta(xlm_roberta::Config),
    DistilBert { config: distilbert::Config, positions: usize },
}

pub(crate) enum Network {
    Bert(bert::BertModel),
    Roberta(xlm_roberta::XLMRobertaModel),
    DistilBert(distilbert::DistilBertModel),
}

impl Architecture {
    /// From a model's `config.json`; else why it cannot be used.
    pub(crate) fn read(mut settings: Map<String, Value>) -> Result<Self, String> {
        // candle requires settings that transformers lets a model leave out.
        for (key, default) in [
            ("attention_probs_dropout_prob", json!(0.1)),
            ("hidden_dropout_prob", json!(0.1)),
            ("initializer_range", json!(0.02)),
            ("layer_norm_eps", json!(1e-12)),
            ("pad_token_id", json!(0)),
            ("position_embedding_type", json!("absolute")),
            ("type_vocab_size", json!(2)),
        ] {
            settings.entry(key).or_insert(default);
        }
        let mut settings = Value::Object(settings);
        if ["num_attention_heads", "n_heads"].iter().any(|key| settings[key] == 0) {
            return Err("config.json gives it no attention heads".to_owned());
        }
        match settings["model_type"].as_str() {
            None | Some("bert") => {
                if matches!(settings["hidden_act"].as_str(), Some("gelu_new" | "gelu_pytorch_tanh"))
                {
                    settings["hidden_act"] = json!("geluapproximate");
                }
                parse(&settings).map(Self::Bert)
            }
            Some("roberta" | "xlm-roberta") => parse(&settings).map(Self::Roberta),
            Some("distilbert") => Ok(Self::DistilBert {
                config: parse(&settings)?,
                positions: parse(&settings["max_position_embeddings"])?,
            }),
            Some(kind) => Err(format!(
                "it is of type {kind}, and only BERT, DistilBERT, RoBERTa and XLM-RoBERTa models are supported"
            )),
        }
    }

    /// How many numbers a token's vector has.
    pub(crate) fn width(&self) -> usize {
        match self {
            Self::Bert(config) => config.hidden_size,
            Self::Roberta(config) => config.hidden_size,
            Self::DistilBert { config, .. } => config.dim,
        }
    }

    /// The most tokens that it has positions for.
    pub(crate) fn positions(&self) -> usize {
        match self {
            Self::Bert(config) => config.max_position_embeddings,
            // It counts them from just after its padding token.
            Self::Roberta(config) => {
                config.max_position_embeddings.saturating_sub(config.pad_token_id as usize + 1)
            }
            Self::DistilBert { positions, .. } => *positions,
        }
    }

    pub(crate) fn load(&self, tensors: VarBuilder) -> candle_core::Result<Network> {
        match self {
            Self::Bert(config) => bert::BertModel::load(tensors, config).map(Network::Bert),
            Self::Roberta(config) => {
                let has_head = tensors.contains_tensor("roberta.embeddings.word_embeddings.weight");
                let tensors = if has_head { tensors.pp("roberta") } else { tensors };
                xlm_roberta::XLMRobertaModel::new(config, tensors).map(Network::Roberta)
            }
            Self::DistilBert { config, .. } => {
                distilbert::DistilBertModel::load(tensors, config).map(Network::DistilBert)
            }
        }
    }
}

impl Network {
    /// Every token's vector, end to end.
    pub(crate) fn forward(&self, text: &Sequence) -> candle_core::Result<Vec<f32>> {
        let row = |numbers: &[u32]| Tensor::new(numbers, &Device::Cpu)?.unsqueeze(0);
        let ids = row(&text.ids)?;
        let vectors = match self {
            Self::Bert(network) => {
                let segments: Vec<u32> =
                    (0..text.ids.len()).map(|at| u32::from(at >= text.first_part)).collect();
                network.forward(&ids, &row(&segments)?, None)
            }
            // Nothing is padding, which one says with a mask of ones and the other with zeros.
            Self::Roberta(network) => {
                network.forward(&ids, &ids.ones_like()?, &ids.zeros_like()?, None, None, None)
            }
            Self::DistilBert(network) => {
                network.forward(&ids, &ids.zeros_like()?.to_dtype(DType::U8)?)
            }
        };
        vectors?.flatten_all()?.to_vec1()
    }
}

fn parse<T: DeserializeOwned>(settings: &Value) -> Result<T, String> {
    T::deserialize(settings).map_err(|cause| format!("config.json: {cause}"))
}
