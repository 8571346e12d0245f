//! The one door.

mod finding;
mod indexing;

use std::cell::RefCell;
use std::path::Path;

use loci_graph::Time;

use self::indexing::Loaded;
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::filing::{self, Added, Batch, Bookmark, Filed, Note, Rehearsal};
use crate::filter::Filter;
use crate::folder::{self, Folder};
use crate::overview::{Listing, Status, Thread, Wing};
use crate::store::Store;

/// A palace on disk. Any number of processes may have it open: reads never wait, and writes take
/// turns. It holds no transaction between calls.
pub struct Palace {
    folder: Folder,
    store: Store,
    now: Option<Time>,
    /// Loaded when first needed, and kept.
    model: RefCell<Option<std::sync::Arc<Loaded>>>,
}

impl Palace {
    /// Opens the palace in `folder`. If there is none, it reads as empty and nothing is created.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = Folder::new(folder)?;
        Ok(Self { store: Store::open(&folder)?, folder, now: None, model: RefCell::default() })
    }

    /// Opens the palace in `folder` for writing, and makes it first if there is none.
    pub fn create(folder: &Path) -> Result<Self> {
        Folder::new(folder)?.create()?;
        Self::open(folder)
    }

    /// Stops the palace's clock at `now`.
    #[must_use]
    pub fn at(self, now: Time) -> Self {
        Self { now: Some(now), ..self }
    }

    fn now(&self) -> Time {
        self.now.unwrap_or_else(Time::now)
    }

    /// How far a source has been filed.
    pub fn bookmark(&self, source: &str) -> Result<Option<Bookmark>> {
        self.store.bookmark(source)
    }

    /// Files a batch and its bookmark in one transaction. When this returns, the drawers are on
    /// disk and any search finds them by keyword.
    ///
    /// Fails with [`Error::Overtaken`] if the source's bookmark is no longer the batch's start.
    pub fn file(&self, batch: Batch) -> Result<Filed> {
        filing::file(&self.store, self.now(), batch)
    }

    /// For finding out what filing would do.
    pub fn rehearse(&self) -> Rehearsal<'_> {
        Rehearsal::new(&self.store)
    }

    /// Adds a note, with the guarantees of [`Palace::file`].
    pub fn add(&self, note: &Note) -> Result<Added> {
        filing::add(&self.store, self.now(), note)
    }

    /// The whole drawers that these ids, or unique prefixes of them, name.
    pub fn show(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Drawer>> {
        let _moment = self.store.snapshot()?;
        let nos =
            ids.iter().map(|id| self.store.find_drawer(id.as_ref())).collect::<Result<Vec<_>>>()?;
        self.store.drawers(nos)
    }

    /// A drawer with up to `around` neighbours on each side, in order. A thread's id stands for
    /// its first drawer.
    pub fn timeline(&self, id: &str, around: u32) -> Result<Vec<Drawer>> {
        let _moment = self.store.snapshot()?;
        match self.store.find_drawer(id) {
            Err(Error::NoSuchDrawer(_)) if self.store.find_thread(id)?.is_some() => {
                let selection = self
                    .store
                    .select(&Filter { thread: Some(id.to_owned()), ..Filter::default() })?;
                self.store.drawers(self.store.listed(&selection, Some(2 * around as usize + 1))?)
            }
            centre => self.store.drawers(self.store.around(centre?, around)?),
        }
    }

    /// The drawers that a filter keeps: newest first, or those of one thread in its order.
    pub fn list(&self, filter: &Filter, limit: Option<usize>) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        let selection = self.store.select(filter)?;
        let items = self.store.drawers(self.store.listed(&selection, limit)?)?;
        Ok(Listing {
            items,
            total: self.store.count_selected(&selection)?,
            warnings: selection.warnings,
        })
    }

    /// The threads that hold a drawer that the filter keeps, the most recently active first.
    pub fn threads(&self, filter: &Filter, limit: Option<usize>) -> Result<Listing<Thread>> {
        let _moment = self.store.snapshot()?;
        let selection = self.store.select(filter)?;
        let (items, total) = self.store.threads(&selection, limit)?;
        Ok(Listing { items, total, warnings: selection.warnings })
    }

    /// Every wing that holds a drawer, with its rooms.
    pub fn map(&self) -> Result<Vec<Wing>> {
        self.store.map()
    }

    /// Every drawer there is now, in the order of filing, read one at a time.
    pub fn export(&self) -> Result<impl Iterator<Item = Result<Drawer>>> {
        Ok(self.store.all_drawers()?.into_iter().filter_map(|no| self.store.drawer(no).transpose()))
    }

    /// What the palace holds, and what it has yet to index. Does not load the model.
    pub fn status(&self) -> Result<Status> {
        let (model, mut warnings) = self.model_status();
        if !self.store.exists() {
            warnings = vec![Error::NoPalace(self.folder.path().to_owned()).to_string()];
        }
        let pending_vectors = self.count_pending()?;
        let _moment = self.store.snapshot()?;
        let voices = self.store.count_by_voice()?;
        let (threads, wings, rooms) = self.store.count_places()?;
        let (first_said_at, last_said_at) = self.store.time_span()?;
        Ok(Status {
            palace: self.folder.path().display().to_string(),
            drawers: voices.values().sum(),
            threads,
            wings,
            rooms,
            voices,
            first_said_at,
            last_said_at,
            pending_vectors,
            model,
            database_bytes: folder::size(&self.folder.database()),
            index_bytes: folder::size(&self.folder.index()),
            warnings,
        })
    }
}
