//! The shape of a network, from its `config.json`.
//!
//! BERT, RoBERTa and DistilBERT compute the same function. They differ in what they call their
//! settings and tensors, and in where they start counting positions. ModernBERT is another network.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Family {
    #[default]
    Bert,
    #[serde(alias = "xlm-roberta")]
    Roberta,
    DistilBert,
    ModernBert,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activation {
    Gelu,
    #[serde(rename = "gelu_new", alias = "gelu_pytorch_tanh")]
    GeluApproximate,
    Relu,
    #[serde(alias = "swish")]
    Silu,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Architecture {
    #[serde(default, rename = "model_type")]
    pub(crate) family: Family,
    /// How many numbers a token's vector has.
    #[serde(rename = "hidden_size", alias = "dim")]
    pub(crate) width: usize,
    #[serde(rename = "intermediate_size", alias = "hidden_dim")]
    pub(crate) inner_width: usize,
    #[serde(rename = "num_hidden_layers", alias = "n_layers")]
    pub(crate) layers: usize,
    #[serde(rename = "num_attention_heads", alias = "n_heads")]
    pub(crate) heads: usize,
    #[serde(alias = "hidden_act")]
    pub(crate) activation: Activation,
    pub(crate) vocab_size: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) type_vocab_size: Option<usize>,
    layer_norm_eps: Option<f32>,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
    #[serde(flatten)]
    pub(crate) modern: Modern,
}

/// What only ModernBERT has.
#[derive(Debug, Clone, Deserialize)]
#[serde(default)]
pub(crate) struct Modern {
    /// In the layers between, a token sees only a window around itself.
    pub(crate) global_attn_every_n_layers: usize,
    pub(crate) local_attention: usize,
    pub(crate) global_rope_theta: f32,
    pub(crate) local_rope_theta: f32,
    norm_eps: f32,
}

impl Default for Modern {
    fn default() -> Self {
        Self {
            global_attn_every_n_layers: 3,
            local_attention: 128,
            global_rope_theta: 160_000.0,
            local_rope_theta: 10_000.0,
            norm_eps: 1e-5,
        }
    }
}

impl Architecture {
    /// Fails with the reason why the model cannot be used.
    pub(crate) fn read(mut settings: Map<String, Value>) -> Result<Self, String> {
        if let Some(kind) = settings.get("model_type").and_then(Value::as_str)
            && Family::deserialize(Value::from(kind)).is_err()
        {
            return Err(format!(
                "it is of type {kind}, and only BERT, ModernBERT, DistilBERT, RoBERTa and XLM-RoBERTa models are supported"
            ));
        }
        // ModernBERT's own name for it, which counts where a file has both.
        if let Some(activation) = settings.remove("hidden_activation") {
            settings.insert("hidden_act".to_owned(), activation);
        }
        // Later libraries save its angles in a table.
        if let Some(angles) = settings.remove("rope_parameters") {
            for (name, kind) in [("global", "full_attention"), ("local", "sliding_attention")] {
                settings.insert(format!("{name}_rope_theta"), angles[kind]["rope_theta"].clone());
            }
        }
        let read = Self::deserialize(settings).map_err(|cause| format!("config.json: {cause}"))?;
        if read.width == 0 || read.inner_width == 0 || !read.width.is_multiple_of(read.heads) {
            return Err("config.json gives it no attention heads that divide its width".to_owned());
        }
        match read.position_embedding_type.as_deref() {
            None | Some("absolute") => Ok(read),
            // It rotates, whatever this says.
            _ if read.family == Family::ModernBert => Ok(read),
            Some(kind) => {
                Err(format!("its positions are {kind}, and only absolute ones are supported"))
            }
        }
    }

    pub(crate) fn norm_epsilon(&self) -> f32 {
        match self.family {
            Family::ModernBert => self.modern.norm_eps,
            _ => self.layer_norm_eps.unwrap_or(1e-12),
        }
    }

    /// RoBERTa counts positions from just after its padding token.
    pub(crate) fn first_position(&self) -> usize {
        if self.family == Family::Roberta {
            self.pad_token_id.unwrap_or(0).saturating_add(1)
        } else {
            0
        }
    }

    /// The most tokens that it has positions for.
    pub(crate) fn positions(&self) -> usize {
        self.max_position_embeddings.saturating_sub(self.first_position())
    }
}
