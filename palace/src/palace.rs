//! The one door.

mod afar;
mod doctor;
mod finding;
mod forgetting;
mod hinting;
mod indexing;
mod mustering;
mod opening;
mod remotes;
mod reranking;
mod rescue;
mod surveying;
mod syncing;
mod tending;
mod tidying;
mod transfer;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use loci_graph::Time;
use loci_models::{ModelSpec, Reranker};

pub use self::doctor::{Check, Verdict};
pub use self::forgetting::{Forgetting, Forgotten, Preview};
use self::indexing::Loaded;
pub use self::opening::{IdKind, Opened, Subject};
pub use self::rescue::{Backup, Replacement};
pub use self::transfer::Absorbed;
use crate::config::{self, Config, Reminder};
use crate::diary::{self, Diary};
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::filing::{self, Added, Batch, Bookmark, Bulk, Filed, Foreign, Note, Rehearsal, WingRef};
use crate::filter::Filter;
use crate::folder::{self, Folder};
use crate::index::{Kept, OnDisk, Vectors};
use crate::knowledge::Knowledge;
use crate::overview::{Listing, Status, Thread, Wing};
use crate::porch::Porch;
use crate::privacy::redact;
use crate::store::{Patience, Store};
use crate::sync::postgres::Reader;
use crate::tunnels::{Network, Tunnel};
use crate::wake::{self, Briefing, WakeUp};

/// A palace on disk. Any number of processes may have it open: reads never wait, and writes take
/// turns. It holds no transaction between calls.
pub struct Palace {
    folder: Folder,
    store: Store,
    /// Loaded when first needed, and kept.
    model: RefCell<Option<Arc<Loaded>>>,
    reranker: RefCell<Option<(ModelSpec, Arc<Reranker>)>>,
    open_keywords: Kept<OnDisk>,
    open_vectors: Kept<Vectors>,
    /// Connections to servers, by their addresses.
    readers: RefCell<HashMap<String, Reader>>,
}

impl Palace {
    /// Opens the palace in `folder`. If there is none, it reads as empty and nothing is created.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::with(Folder::new(folder)?, Patience::Long)
    }

    /// Opens the palace in `folder` for writing, and makes it first if there is none.
    pub fn create(folder: &Path) -> Result<Self> {
        Folder::new(folder)?.create()?;
        Self::open(folder)
    }

    /// Like [`Palace::create`], for a caller that keeps a person waiting: a write gives up with
    /// [`Error::Busy`] within a second.
    pub fn create_in_haste(folder: &Path) -> Result<Self> {
        let folder = Folder::new(folder)?;
        folder.create()?;
        Self::with(folder, Patience::Short)
    }

    fn with(folder: Folder, patience: Patience) -> Result<Self> {
        Ok(Self {
            store: Store::open(&folder, patience)?,
            folder,
            model: RefCell::default(),
            reranker: RefCell::default(),
            open_keywords: Kept::default(),
            open_vectors: Kept::default(),
            readers: RefCell::default(),
        })
    }

    /// For a long-lived process: follows the palace if it has been made, replaced or removed since
    /// it was opened. The model stays loaded.
    pub fn refresh(&mut self) -> Result<()> {
        self.store.refresh()
    }

    /// Whether it has been made, and so can be written.
    pub fn exists(&self) -> bool {
        self.store.exists()
    }

    /// Stops the palace's clock at `now`.
    #[must_use]
    pub fn at(mut self, now: Time) -> Self {
        self.store.stopped_at = Some(now);
        self
    }

    /// Gives secrets as they were said, for the owner's eyes. Otherwise they are [masked](crate::mask)
    /// in all that it returns. No search finds them either way.
    #[must_use]
    pub fn revealing(mut self) -> Self {
        self.store.reveals = true;
        self
    }

    /// How far a source has been filed.
    pub fn bookmark(&self, source: &str) -> Result<Option<Bookmark>> {
        self.store.bookmark(source)
    }

    /// The sources that are to be read again from their start, by this version of the readers.
    pub fn rereads(&self, readers: u32) -> Result<Vec<(String, Bookmark)>> {
        self.store.rereads(readers)
    }

    /// Notes that they have been.
    pub fn finish_rereads(&self, readers: u32) -> Result<()> {
        self.store.change(|writer| writer.finish_rereads(readers))
    }

    /// Files a batch and its bookmark in one transaction. When this returns, the drawers are on
    /// disk and any search finds them by keyword.
    ///
    /// Fails with [`Error::Overtaken`] if the source's bookmark is no longer the batch's start.
    pub fn file(&self, batch: Batch) -> Result<Filed> {
        self.store.change(|writer| filing::file(writer, batch))
    }

    /// For an import, which files many batches before it needs any to be kept.
    pub fn bulk(&self) -> Bulk<'_> {
        Bulk::new(&self.store)
    }

    /// Files what hooks had to leave in the spool.
    pub fn unspool(&self) -> Result<Filed> {
        self.porch().unspool(&self.store)
    }

    /// Where hooks leave memos, faults, and what they could not file.
    pub fn porch(&self) -> Porch {
        Porch::new(self.folder.clone())
    }

    /// For finding out what filing would do.
    pub fn rehearse(&self) -> Rehearsal<'_> {
        Rehearsal::new(&self.store)
    }

    /// Adds a note, todo or diary entry, with the guarantees of [`Palace::file`].
    pub fn add(&self, note: &Note) -> Result<Added> {
        filing::add(&self.store, note)
    }

    /// Takes over another tool's drawers in one transaction, with the guarantees of [`Palace::file`].
    pub fn adopt(&self, drawers: &[Foreign]) -> Result<Filed> {
        self.store.change(|writer| {
            drawers.iter().try_fold(Filed::default(), |mut filed, drawer| {
                filed += filing::adopt(writer, drawer)?;
                Ok(filed)
            })
        })
    }

    /// Makes this the opening of every wake-up, unless there is one. Returns the one that stays.
    pub fn adopt_identity(&self, text: &str) -> Result<Option<String>> {
        let path = self.folder.identity();
        let present = config::read_text(&path)?.filter(|present| !present.trim().is_empty());
        if present.is_none() {
            self.folder.replace(&path, &redact(text))?;
        }
        Ok(present)
    }

    /// Sets how hooks remind the agent, in `config.toml`.
    pub fn set_reminder(&self, reminder: Reminder) -> Result<()> {
        Config::set_reminder(&self.folder, reminder)
    }

    /// The knowledge graph.
    pub fn knowledge(&self) -> Knowledge<'_> {
        Knowledge::new(&self.store)
    }

    /// What an agent should know as a conversation starts, within a budget.
    pub fn wake_up(&self, request: &WakeUp) -> Result<Briefing> {
        let _moment = self.store.snapshot()?;
        wake::brief(&self.store, &self.folder, request)
    }

    /// An agent's last entries, newest first.
    pub fn diary(&self, agent: &str, last: usize) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        diary::read(&self.store, agent, last)
    }

    /// Every agent's diary, the most recently written first.
    pub fn diaries(&self) -> Result<Vec<Diary>> {
        self.store.diaries()
    }

    /// Every tunnel, or those with an end in one wing.
    pub fn tunnels(&self, wing: Option<&str>) -> Result<Vec<Tunnel>> {
        let _moment = self.store.snapshot()?;
        let wing = wing.map(|name| self.store.find_wing(name)).transpose()?;
        Ok(Network::read(&self.store)?.list(wing))
    }

    /// The tunnels that lead away from `WING/ROOM`, up to `hops` deep, the nearest first.
    pub fn walk(&self, room: &str, hops: u32) -> Result<Vec<Tunnel>> {
        let _moment = self.store.snapshot()?;
        Ok(Network::read(&self.store)?.walk(self.store.find_room(room)?, hops))
    }

    /// The name of the wing that work in `folder` is filed in, if any has been.
    pub fn wing_of(&self, folder: &Path) -> Result<Option<String>> {
        let wing = filing::find_wing(&self.store, &WingRef::Of(folder.to_owned()))?;
        wing.map(|wing| self.store.wing_name(wing)).transpose()
    }

    /// The present name of the wing that goes or went by `name`, however it is spelled.
    pub fn wing_named(&self, name: &str) -> Result<String> {
        self.store.wing_name(self.store.find_wing(name)?)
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
        self.list_from(filter, 0, limit)
    }

    /// Like [`Palace::list`], after passing over the first few.
    pub fn list_from(
        &self,
        filter: &Filter,
        skip: usize,
        limit: Option<usize>,
    ) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        let selection = self.store.select(filter)?;
        let nos = self.store.listed(&selection, limit.map(|limit| limit.saturating_add(skip)))?;
        let items = self.store.drawers(nos.into_iter().skip(skip))?;
        Ok(Listing {
            items,
            total: self.store.count_selected(&selection)?,
            warnings: selection.warnings,
        })
    }

    /// Like [`Palace::list`], with only the newest of each thread.
    pub fn list_by_thread(&self, filter: &Filter, limit: usize) -> Result<Listing<Drawer>> {
        let _moment = self.store.snapshot()?;
        let selection = self.store.select(filter)?;
        let nos = self.store.listed_by_thread(&selection)?;
        let (total, items) = (nos.len() as u64, self.store.drawers(nos.into_iter().take(limit))?);
        Ok(Listing { items, total, warnings: selection.warnings })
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
        let capture = self.porch().capture(self.store.now());
        warnings.extend(capture.warnings());
        warnings.extend(self.suggest_model()?.into_iter().chain(self.suggest_indexing()));
        let unpurged = self.unpurged()?;
        let is_purging = unpurged.is_some();
        warnings.extend(unpurged);
        let pending_vectors = self.count_pending()?;
        // Of faulty settings, the model's warning tells already.
        let remotes = self.remotes().unwrap_or_default();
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
            facts: self.store.graph(None).count_facts()?,
            voices,
            first_said_at,
            last_said_at,
            pending_vectors,
            is_purging,
            model,
            database_bytes: folder::size(&self.folder.database()),
            index_bytes: folder::size(&self.folder.index()),
            capture,
            remotes,
            warnings,
        })
    }
}
