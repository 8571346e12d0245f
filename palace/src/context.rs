//! What every operation works with: the palace's folder, its database, and what is kept open.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use loci_core::{Calendar, Error, Progress, Remote, Result, Scope, redact};
use loci_models::{ModelSpec, Reranker};
use loci_search::{Cached, Embedding, KeywordIndex, LoadedModel, OnDisk, Vectors};
use loci_store::{Folder, IfBusy, LockWait, Store, open_store, seam_search};
use loci_sync::{Address, Reader};

use crate::config::{Config, read_text};
use crate::hook_state::HookState;

pub struct Context {
    pub(crate) folder: Folder,
    pub(crate) store: Store,
    /// Loaded when first needed, and kept.
    pub(crate) model: RefCell<Option<Arc<LoadedModel>>>,
    pub(crate) reranker: RefCell<Option<(ModelSpec, Arc<Reranker>)>>,
    open_keywords: Cached<OnDisk>,
    pub(crate) open_vectors: Cached<Vectors>,
    pub(crate) git_user: OnceCell<[Option<String>; 2]>,
    /// Connections to servers, by their addresses.
    pub(crate) readers: RefCell<HashMap<String, Reader>>,
}

/// Declares a part of the palace: a handle with one family of operations as its methods.
macro_rules! part {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub(crate) &'a $crate::context::Context);

        impl std::ops::Deref for $name<'_> {
            type Target = $crate::context::Context;

            fn deref(&self) -> &Self::Target {
                self.0
            }
        }
    };
}

pub(crate) use part;

impl Context {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        Self::upgraded(folder, &mut |_| {})
    }

    /// Opens it, and does at once what an upgrade has left to do. Whatever of that fails or is
    /// interrupted is done by whoever needs it next.
    pub(crate) fn upgraded(folder: &Path, progress: &mut dyn FnMut(Progress)) -> Result<Self> {
        let (cx, mut was_older) = (Self::with(Folder::new(folder)?, LockWait::Long)?, false);
        let _ = seam_search::finish(&cx.store, &mut |step| {
            was_older = true;
            progress(step);
        });
        if was_older {
            let _ = cx.keywords().catch_up(IfBusy::Leave, progress);
        }
        Ok(cx)
    }

    pub(crate) fn with(folder: Folder, wait: LockWait) -> Result<Self> {
        Ok(Self {
            store: open_store(&folder, wait, configured_remotes)?,
            folder,
            model: RefCell::default(),
            reranker: RefCell::default(),
            open_keywords: Cached::default(),
            open_vectors: Cached::default(),
            git_user: OnceCell::new(),
            readers: RefCell::default(),
        })
    }

    pub(crate) fn keywords(&self) -> KeywordIndex<'_> {
        KeywordIndex { store: &self.store, folder: &self.folder, kept: &self.open_keywords }
    }

    pub(crate) fn embedding<'a>(
        &'a self,
        LoadedModel { model, embedder, .. }: &'a LoadedModel,
    ) -> Embedding<'a> {
        Embedding { store: &self.store, folder: &self.folder, model, embedder, stand_in: None }
    }

    pub(crate) fn calendar(&self) -> Calendar {
        Calendar::local(self.store.now())
    }

    pub(crate) fn hook_state(&self) -> HookState {
        HookState::new(self.folder.clone())
    }

    /// Makes this the opening of every wake-up, unless there is one. Returns the one that stays.
    pub(crate) fn adopt_identity(&self, text: &str) -> Result<Option<String>> {
        let path = self.folder.identity();
        let present = read_text(&path)?.filter(|present| !present.trim().is_empty());
        if present.is_none() {
            self.folder.replace(&path, &redact(text))?;
        }
        Ok(present)
    }

    /// For an operation that has no palace to work on.
    pub(crate) fn no_palace(&self) -> Error {
        Error::NoPalace(self.folder.path().to_owned())
    }
}

/// Settings that cannot be read name none.
pub(crate) fn configured_remotes(folder: &Folder) -> Vec<(String, Scope)> {
    let remotes = Config::read(folder).into_iter().flat_map(|config| config.remotes.into_values());
    let located = |it: Remote| {
        Some((Address::parse(&it.address, folder.path()).ok()?.to_string(), it.scope()))
    };
    remotes.filter_map(located).collect()
}
