//! The palace's cross-encoder.

use std::sync::Arc;

use loci_models::{Model, ModelError, Reranker};

use super::Palace;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::index::Progress;

impl Palace {
    /// Readies the cross-encoder for [`Search::rerank`](crate::Search::rerank), and downloads it if
    /// it is missing or damaged. A search never downloads.
    pub fn fetch_reranker(&self, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        if self.reranker().is_err() {
            Model::fetch(&Config::read(&self.folder)?.reranker(&self.folder), &mut |download| {
                progress(Progress::Download { done: download.done, total: download.total })
            })?;
        }
        self.reranker().map(drop)
    }

    /// Loaded when first needed, and kept while the settings name it.
    pub(super) fn reranker(&self) -> Result<Arc<Reranker>> {
        let config = Config::read(&self.folder)?;
        let spec = config.reranker(&self.folder);
        let reranker = match self.reranker.take() {
            Some((kept, reranker)) if kept == spec => reranker,
            _ => Arc::new(Reranker::load(&Model::locate(&spec)?, config.runtime())?),
        };
        self.reranker.replace(Some((spec, Arc::clone(&reranker))));
        Ok(reranker)
    }
}

pub(super) fn explain_reranker(error: &Error) -> String {
    let cure = match error {
        Error::Model(ModelError::Unsupported { .. }) => "; correct `reranker` in config.toml",
        Error::Model(_) => {
            "; run `loci search --rerank QUERY` once with a network, or name a folder as `reranker` in config.toml"
        }
        _ => "",
    };
    format!("the hits were not reranked: {error}{cure}")
}
