//! Choosing, fetching and loading the embedding model and the cross-encoder. Only a call that is given
//! a progress callback may download.

use std::sync::Arc;

use loci_core::{Error, Hint, Message, Progress, Result, Warnings, message};
use loci_models::{Legibility, Model, ModelError, ModelSpec, Reranker};
use loci_search::{LoadedModel, Vectors, stand_in};
use loci_store::cards;
use serde::Serialize;

use crate::config::Config;
use crate::context::part;

part! {
    /// The embedding model and the cross-encoder.
    Models
}

impl Models<'_> {
    /// Makes this the palace's model: `default`, `english`, a Hugging Face name or a folder.
    /// It is downloaded and loaded first, so one that cannot be used changes nothing.
    pub fn set(&self, name: &str, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        self.fetch(&ModelSpec::new(name, self.folder.path()), progress)?;
        Config::set_model(&self.folder, name)
    }

    /// Read each time, so that a long-lived process follows a change of model.
    pub(crate) fn spec(&self) -> Result<ModelSpec> {
        Ok(Config::read(&self.folder)?.model(&self.folder))
    }

    /// The model that searches use: the palace's, or an earlier one until its vectors are replaced.
    pub(crate) fn serving(&self) -> Result<ModelSpec> {
        let wanted = self.spec()?;
        Ok(stand_in(&self.folder, &self.store, &wanted)
            .map_or(wanted, |model| model.spec().clone()))
    }

    /// The serving model, if it is not the palace's.
    pub(crate) fn stand_in(&self) -> Option<ModelSpec> {
        self.serving().ok().filter(|serving| self.spec().is_ok_and(|wanted| wanted != *serving))
    }

    /// The model, if it is on this machine.
    pub(crate) fn load(&self, spec: &ModelSpec) -> Result<Arc<LoadedModel>> {
        let loaded = LoadedModel::unless_kept(
            self.model.take(),
            spec,
            Config::read(&self.folder)?.runtime(),
        )?;
        Ok(Arc::clone(self.model.borrow_mut().insert(loaded)))
    }

    /// Loads the serving model, on another thread. It is left to this one to keep it.
    pub(crate) fn loader(self) -> impl FnOnce() -> Result<Arc<LoadedModel>> + Send {
        let (spec, kept, folder) = (self.serving(), self.model.borrow().clone(), &self.0.folder);
        move || LoadedModel::unless_kept(kept, &spec?, Config::read(folder)?.runtime())
    }

    pub(crate) fn fetch(
        &self,
        spec: &ModelSpec,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Arc<LoadedModel>> {
        self.load(spec).or_else(|_| {
            Model::fetch(spec, &mut |download| {
                progress(Progress::Download { done: download.done, total: download.total })
            })
            .map_err(Error::model)?;
            self.load(spec)
        })
    }

    fn vectors_of(&self, spec: Result<ModelSpec>) -> Option<Vectors> {
        Vectors::open(&self.folder, &Model::locate(&spec.ok()?).ok()?, &self.store)
    }

    /// Those of the serving model.
    pub(crate) fn stored_vectors(&self) -> Option<Vectors> {
        self.vectors_of(self.serving())
    }

    /// Whether there is anything for the palace's own model to do.
    pub(crate) fn has_work(&self) -> Result<bool> {
        let vectors = self.vectors_of(self.spec());
        let needs_tending = |it: &Vectors| it.needs_tending(&self.store).unwrap_or(true);
        Ok(vectors.as_ref().is_some_and(needs_tending) || self.count_without(vectors)? > 0)
    }

    /// The drawers that a search cannot find by meaning.
    pub(crate) fn count_pending(&self) -> Result<u64> {
        self.count_without(self.stored_vectors())
    }

    fn count_without(&self, vectors: Option<Vectors>) -> Result<u64> {
        match vectors.map(|vectors| vectors.count_pending(&self.store)) {
            None | Some(Err(Error::Index(_))) => cards::count_embeddable(&self.store),
            Some(counted) => counted,
        }
    }

    pub(crate) fn status(&self) -> (ModelStatus, Warnings) {
        let spec = self.spec();
        let name = spec.as_ref().ok().map(ModelSpec::name);
        let fault = spec
            .and_then(|spec| Model::locate(&spec).and_then(|it| it.verify()).map_err(Error::model))
            .err();
        let (ready, stand_in) = (fault.is_none(), self.stand_in().map(|spec| spec.name()));
        let mut warnings: Warnings =
            fault.and_then(|it| self.explain(it).ok()).into_iter().collect();
        if let Some(name) = stand_in.as_ref().filter(|_| ready) {
            warnings.push(message!(
                "search uses {name} until the new model has embedded every drawer; hooks do that in the background, and ",
                Hint::RunIndex,
                " does it now"
            ));
        }
        (ModelStatus { name, ready, stand_in }, warnings)
    }

    pub(crate) fn suggest_indexing(&self) -> Option<Message> {
        let is_slow = self.stored_vectors()?.sketching().is_slow().ok()?;
        is_slow.then(|| {
            message!(
                "search by meaning is slow until ",
                Hint::RunIndex,
                " has sketched the vectors"
            )
        })
    }

    /// A warning for an error that only costs meaning search; any other error is passed on.
    pub(crate) fn explain(&self, error: Error) -> Result<String> {
        let is_on_hub = self.spec().is_ok_and(|spec| spec.is_on_hub());
        // With no palace, as when only a server is searched, `loci index` does nothing.
        let fetch = |name: &str| {
            if self.store.exists() {
                Hint::RunIndex.command().to_owned()
            } else {
                format!("`loci model {name}`")
            }
        };
        let or_folder = "or name a model's folder with `loci model FOLDER`";
        let cause = match &error {
            Error::Config { .. } => return Ok(format!("search is by keyword only: {error}")),
            Error::Model(cause) => cause.downcast_ref(),
            _ => return Err(error),
        };
        let cure = match cause {
            Some(ModelError::NotDownloaded { name }) => format!("{} downloads it", fetch(name)),
            Some(ModelError::Offline { name }) => {
                format!("unset that and run {} once with a network, {or_folder}", fetch(name))
            }
            Some(ModelError::Download { name, .. }) => {
                format!("run {} when there is a network, {or_folder}", fetch(name))
            }
            Some(ModelError::Damaged { .. }) if is_on_hub => {
                format!("{} downloads it again, given a network", fetch("NAME"))
            }
            _ => "restore its files, or choose another model with `loci model NAME`".to_owned(),
        };
        let usable = self.stand_in().filter(|spec| self.load(spec).is_ok());
        Ok(match usable.map(|spec| spec.name()) {
            Some(name) => format!(
                "search goes on with {name}, since {error}; {cure}. To keep it instead, run `loci model {name}`"
            ),
            None => format!("search is by keyword only: {error}; {cure}"),
        })
    }

    /// Readies the cross-encoder for [`Search::rerank`](crate::Search::rerank), and downloads it if
    /// it is missing or damaged. A search never downloads.
    pub fn fetch_reranker(&self, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        if self.reranker().is_err() {
            Model::fetch(&Config::read(&self.folder)?.reranker(&self.folder), &mut |download| {
                progress(Progress::Download { done: download.done, total: download.total })
            })
            .map_err(Error::model)?;
        }
        self.reranker().map(drop)
    }

    /// Loaded when first needed, and kept while the settings name it.
    pub(crate) fn reranker(&self) -> Result<Arc<Reranker>> {
        let config = Config::read(&self.folder)?;
        let spec = config.reranker(&self.folder);
        let reranker = match self.reranker.take() {
            Some((kept, reranker)) if kept == spec => reranker,
            _ => Arc::new(
                Reranker::load(&Model::locate(&spec).map_err(Error::model)?, config.runtime())
                    .map_err(Error::model)?,
            ),
        };
        self.reranker.replace(Some((spec, Arc::clone(&reranker))));
        Ok(reranker)
    }

    /// Whether the model that was last loaded has this word whole in its vocabulary.
    pub(crate) fn knows(&self, word: &str) -> bool {
        self.model.borrow().is_some() && self.legibility(&format!(" {word}")).words == 1.0
    }

    /// How well the model that was last loaded reads a query.
    pub(crate) fn legibility(&self, query: &str) -> Legibility {
        let loaded = self.model.borrow();
        loaded
            .as_ref()
            .and_then(|loaded| loaded.embedder.legibility(query).ok())
            .unwrap_or_default()
    }
}

pub(crate) fn explain_reranker(error: &Error) -> String {
    let cure = match error {
        Error::Model(cause)
            if matches!(cause.downcast_ref(), Some(ModelError::Unsupported { .. })) =>
        {
            "; correct `reranker` in config.toml"
        }
        Error::Model(_) => {
            "; run `loci search --rerank QUERY` once with a network, or name a folder as `reranker` in config.toml"
        }
        _ => "",
    };
    format!("the hits were not reranked: {error}{cure}")
}

/// Which embedding model a palace uses.
#[derive(Debug, Clone, Serialize)]
pub struct ModelStatus {
    /// Its name on the hub, or its folder; none if the settings cannot be read.
    pub name: Option<String>,
    pub ready: bool,
    /// An earlier model, which searches use until its vectors have been replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stand_in: Option<String>,
}
