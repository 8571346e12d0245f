//! The palace's model, and keeping its indexes up to date.

use std::sync::{Arc, OnceLock};

use loci_models::{Embedder, Model, ModelError, ModelSpec};

use super::{Palace, forgetting};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::folder::{Folder, IfBusy};
use crate::index::{
    Effort, Embedding, Indexed, Indexing, KeywordIndex, Listing, Progress, Vectors,
};
use crate::overview::ModelStatus;
use crate::text::is_english;

const LANGUAGE_SAMPLE: u64 = 100;

pub(super) struct Loaded {
    pub(super) model: Model,
    pub(super) embedder: Embedder,
    spec: ModelSpec,
    files: Listing,
    /// The cosine of unrelated texts, for a palace that has no vectors to have noted it.
    pub(super) floor: OnceLock<f32>,
}

impl Loaded {
    /// Gives `kept` back if it is still the model that `spec` names.
    fn unless_kept(
        kept: Option<Arc<Self>>,
        spec: &ModelSpec,
        folder: &Folder,
    ) -> Result<Arc<Self>> {
        let is_current =
            |kept: &Arc<Self>| kept.spec == *spec && kept.files == Listing::of(kept.model.folder());
        if let Some(kept) = kept.filter(is_current) {
            return Ok(kept);
        }
        let model = Model::locate(spec)?;
        let files = Listing::of(model.folder());
        let embedder = Embedder::load(&model, Config::read(folder)?.runtime())?;
        Ok(Arc::new(Self { model, embedder, spec: spec.clone(), files, floor: OnceLock::new() }))
    }
}

impl Palace {
    /// Files the spool and brings the indexes up to date, downloading the model if it is needed.
    /// Having no model is not an error: keywords are indexed all the same, and a warning says what
    /// is missing.
    pub fn index(&self, indexing: Indexing, progress: &mut dyn FnMut(Progress)) -> Result<Indexed> {
        let mut indexed = Indexed::default();
        if !self.store.exists() {
            indexed.warnings.push(Error::NoPalace(self.folder.path().to_owned()).to_string());
            return Ok(indexed);
        }
        self.store.ensure_writable()?;
        let filed = self.unspool()?;
        (indexed.unspooled, indexed.warnings) = (filed.added, filed.warnings);
        let if_busy = if indexing.share { IfBusy::Leave } else { IfBusy::Wait };
        if indexing.rebuild {
            self.keywords().discard()?;
        }
        indexed.keywords = self.keywords().catch_up(if_busy, progress)?;

        let mut effort = if indexing.rebuild { Effort::Rebuild } else { Effort::All };
        // Embedding gives way to a forgetting, and goes on after its purge.
        loop {
            indexed.warnings.extend(self.purge().err().as_ref().map(forgetting::explain));
            if indexing.keywords_only {
                break;
            }
            let owed = self.store.purge_owed()?;
            // Someone who shares the work is not here to check the model.
            if indexing.share && self.count_pending()? == 0 && !self.vectors_need_tending() {
                break;
            }
            let loaded = self.spec().and_then(|spec| {
                if indexing.offline { self.load(&spec) } else { self.fetch(&spec, progress) }
            });
            match loaded.and_then(|loaded| self.embedding(&loaded).run(effort, if_busy, progress)) {
                Ok(embedded) => indexed.embedded += embedded,
                Err(error) => indexed.warnings.push(self.explain(error)?),
            }
            if self.store.purge_owed()? == owed {
                break;
            }
            effort = Effort::All;
        }
        indexed.pending_vectors = self.count_pending()?;
        Ok(indexed)
    }

    /// Indexes keywords while another thread imports. Whenever it has caught up it calls
    /// `await_more`, which waits for more to be filed and returns false at the end.
    pub fn index_alongside(&self, await_more: &dyn Fn() -> bool) -> Result<u64> {
        self.keywords().follow(IfBusy::Leave, &mut |_| {}, await_more)
    }

    /// Makes this the palace's model: `default`, `multilingual`, a Hugging Face name or a folder.
    /// It is downloaded and loaded first, so one that cannot be used changes nothing.
    pub fn set_model(&self, name: &str, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        self.fetch(&ModelSpec::new(name, self.folder.path()), progress)?;
        Config::set_model(&self.folder, name)
    }

    pub(super) fn keywords(&self) -> KeywordIndex<'_> {
        KeywordIndex { store: &self.store, folder: &self.folder, kept: &self.open_keywords }
    }

    pub(super) fn embedding<'a>(&'a self, loaded: &'a Loaded) -> Embedding<'a> {
        Embedding {
            store: &self.store,
            folder: &self.folder,
            model: &loaded.model,
            embedder: &loaded.embedder,
        }
    }

    /// Read each time, so that a long-lived process follows a change of model.
    pub(super) fn spec(&self) -> Result<ModelSpec> {
        Ok(Config::read(&self.folder)?.model(&self.folder))
    }

    /// The model, if it is on this machine.
    pub(super) fn load(&self, spec: &ModelSpec) -> Result<Arc<Loaded>> {
        let loaded = Loaded::unless_kept(self.model.take(), spec, &self.folder)?;
        Ok(Arc::clone(self.model.borrow_mut().insert(loaded)))
    }

    /// The same for another thread to call. It is left to this one to keep the model.
    pub(super) fn loader(&self) -> impl FnOnce() -> Result<Arc<Loaded>> + Send {
        let (spec, kept, folder) = (self.spec(), self.model.borrow().clone(), &self.folder);
        move || Loaded::unless_kept(kept, &spec?, folder)
    }

    pub(super) fn fetch(
        &self,
        spec: &ModelSpec,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Arc<Loaded>> {
        self.load(spec).or_else(|_| {
            Model::fetch(spec, &mut |download| {
                progress(Progress::Download { done: download.done, total: download.total })
            })?;
            self.load(spec)
        })
    }

    pub(super) fn stored_vectors(&self) -> Option<Vectors> {
        Vectors::open(&self.folder, &Model::locate(&self.spec().ok()?).ok()?, &self.store)
    }

    fn vectors_need_tending(&self) -> bool {
        self.stored_vectors()
            .is_some_and(|vectors| vectors.needs_tending(&self.store).unwrap_or(true))
    }

    pub(super) fn count_pending(&self) -> Result<u64> {
        match self.stored_vectors().map(|vectors| vectors.count_pending(&self.store)) {
            None | Some(Err(Error::Index(_))) => self.store.count_embeddable(),
            Some(counted) => counted,
        }
    }

    pub(super) fn model_status(&self) -> (ModelStatus, Vec<String>) {
        let spec = self.spec();
        let name = spec.as_ref().ok().map(ModelSpec::name);
        let fault = spec.and_then(|spec| Ok(Model::locate(&spec)?)).err();
        (
            ModelStatus { name, ready: fault.is_none() },
            fault.and_then(|fault| self.explain(fault).ok()).into_iter().collect(),
        )
    }

    pub(super) fn suggest_indexing(&self) -> Option<String> {
        let is_slow = self.stored_vectors()?.is_slow().ok()?;
        is_slow.then(|| {
            "search by meaning is slow until `loci index` has sketched the vectors".to_owned()
        })
    }

    /// The default model reads only English.
    pub(super) fn suggest_model(&self) -> Result<Option<String>> {
        if !self.spec().is_ok_and(|spec| spec == ModelSpec::default()) {
            return Ok(None);
        }
        let texts = self.store.sample_human_words(LANGUAGE_SAMPLE)?;
        let verdicts: Vec<bool> = texts.iter().filter_map(|text| is_english(text)).collect();
        let others = verdicts.iter().filter(|is_english| !**is_english).count();
        Ok((others >= 3 && 4 * others >= verdicts.len()).then(|| {
            format!(
                "about {}% of the prompts and notes are not in English, and the default model reads only that; `loci model multilingual` finds them by meaning too",
                100 * others / verdicts.len()
            )
        }))
    }

    /// A warning for an error that only costs meaning search; any other error is passed on.
    pub(super) fn explain(&self, error: Error) -> Result<String> {
        let is_on_hub = self.spec().is_ok_and(|spec| spec.is_on_hub());
        // With no palace, as when only a server is searched, `loci index` does nothing.
        let fetch = |name: &str| {
            if self.store.exists() {
                "`loci index`".to_owned()
            } else {
                format!("`loci model {name}`")
            }
        };
        let or_folder = "or name a model's folder with `loci model FOLDER`";
        let cure = match &error {
            Error::Config { .. } => return Ok(format!("search is by keyword only: {error}")),
            Error::Model(ModelError::NotDownloaded { name }) => {
                format!("{} downloads it", fetch(name))
            }
            Error::Model(ModelError::Offline { name }) => {
                format!("unset that and run {} once with a network, {or_folder}", fetch(name))
            }
            Error::Model(ModelError::Download { name, .. }) => {
                format!("run {} when there is a network, {or_folder}", fetch(name))
            }
            Error::Model(ModelError::Damaged { .. }) if is_on_hub => {
                format!("{} downloads it again, given a network", fetch("NAME"))
            }
            Error::Model(_) => {
                "restore its files, or choose another model with `loci model NAME`".to_owned()
            }
            _ => return Err(error),
        };
        Ok(format!("search is by keyword only: {error}; {cure}"))
    }
}
