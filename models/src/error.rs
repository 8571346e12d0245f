//! Why a model cannot be used. What to do about it is the caller's to say.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a model cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum ModelError {
    #[error("the model {name} is not downloaded")]
    NotDownloaded { name: String },
    #[error("the model {name} is not downloaded, and HF_HUB_OFFLINE is set")]
    Offline { name: String },
    #[error("the model {name} could not be downloaded: {cause}")]
    Download { name: String, cause: String },
    #[error("the model file {} is missing or damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("the model {name} cannot be used: {cause}")]
    Unsupported { name: String, cause: String },
    #[error("the model failed on a text: {0}")]
    Inference(String),
}

impl ModelError {
    pub(crate) fn damaged(path: &Path, cause: impl Display) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn inference(cause: impl Display) -> Self {
        Self::Inference(cause.to_string())
    }
}

pub(crate) type Result<T, E = ModelError> = std::result::Result<T, E>;
