//! The embedding model, kept in memory from one search to the next.

use std::sync::{Arc, OnceLock};

use loci_core::{Error, Result};
use loci_models::{Embedder, Model, ModelSpec, Runtime};

use crate::cached::FolderStamp;

pub struct LoadedModel {
    pub model: Model,
    pub embedder: Embedder,
    files: FolderStamp,
    /// The cosine of unrelated texts, for a palace that has no vectors to have noted it.
    pub floor: OnceLock<f32>,
}

impl LoadedModel {
    /// Gives `kept` back if it is still the model that `spec` names.
    pub fn unless_kept(
        kept: Option<Arc<Self>>,
        spec: &ModelSpec,
        runtime: Runtime,
    ) -> Result<Arc<Self>> {
        let is_current = |kept: &Arc<Self>| {
            kept.model.spec() == spec && kept.files == FolderStamp::of(kept.model.folder())
        };
        if let Some(kept) = kept.filter(is_current) {
            return Ok(kept);
        }
        let model = Model::locate(spec).map_err(Error::model)?;
        let files = FolderStamp::of(model.folder());
        let embedder = Embedder::load(&model, runtime).map_err(Error::model)?;
        Ok(Arc::new(Self { model, embedder, files, floor: OnceLock::new() }))
    }
}
