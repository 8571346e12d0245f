//! The way in. It opens a palace and hands out its parts, and does no work of its own.

use std::path::Path;

use loci_core::{Calendar, Progress, Result, Time};
use loci_search::Search;
use loci_sources::Source;
use loci_store::{Folder, LockWait};
use loci_sync::Phrase;

use crate::backup::{self, Backup, Protection};
use crate::context::Context;
use crate::derived;
use crate::diary::Diaries;
use crate::doctor::{self, Diagnosis, Doctor, DoctorRequest};
use crate::drawers::Drawers;
use crate::dream::Dreaming;
use crate::export::Exports;
use crate::facts::Facts;
use crate::filing::{self, Added, Note};
use crate::forget::Forgetting;
use crate::hints::Hints;
use crate::history::History;
use crate::hook_state::{HookState, StepOutcome};
use crate::import::{self, Import, Imported};
use crate::indexes::Indexes;
use crate::models::Models;
use crate::places::Places;
use crate::remotes::Remotes;
use crate::salvage::{self, Replacement};
use crate::search::{self, Found};
use crate::sources::{Saver, Sources};
use crate::status::{self, Status};
use crate::sync::{self, SyncOutcome, SyncRequest};
use crate::tidy::Tidying;
use crate::wake::{self, Briefing, WakeUp};

/// A palace on disk. Any number of processes may have it open: reads never wait, and writes take
/// turns. It holds no transaction between calls.
pub struct Palace(Context);

impl Palace {
    /// Opens the palace in `folder`. If there is none, it reads as empty and nothing is created.
    pub fn open(folder: &Path) -> Result<Self> {
        Context::open(folder).map(Self)
    }

    /// Like [`Palace::open`], and tells how the upgrade of an earlier release's palace goes.
    pub fn open_with(folder: &Path, progress: &mut dyn FnMut(Progress)) -> Result<Self> {
        Context::upgraded(folder, progress).map(Self)
    }

    /// Opens the palace in `folder` for writing, and makes it first if there is none.
    pub fn create(folder: &Path) -> Result<Self> {
        Folder::new(folder)?.create()?;
        Self::open(folder)
    }

    /// Like [`Palace::create`], for a caller that keeps a person waiting: a write gives up with
    /// [`Error::Busy`](crate::Error::Busy) within a second.
    pub fn create_with_short_wait(folder: &Path) -> Result<Self> {
        let folder = Folder::new(folder)?;
        folder.create()?;
        Context::with(folder, LockWait::Short).map(Self)
    }

    /// Makes a backup the palace in `folder`, once it has been checked. What was there is kept,
    /// and what it had forgotten stays forgotten. It asks for a `phrase` only if it has none that fits.
    pub fn restore(
        folder: &Path,
        backup: &Path,
        phrase: impl FnOnce() -> Result<Phrase>,
    ) -> Result<Replacement> {
        backup::restore(
            folder,
            backup,
            backup::needs_a_phrase(folder, backup)?.then(phrase).transpose()?,
        )
    }

    /// Puts all that can be read of a damaged database into a new one, and keeps the old.
    pub fn salvage(folder: &Path) -> Result<Replacement> {
        salvage::run(folder)
    }

    /// Checks the palace in `folder` and its transcripts, after repairing it if asked to.
    pub fn diagnose(
        folder: &Path,
        request: &DoctorRequest,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Diagnosis> {
        doctor::diagnose(folder, request, progress)
    }

    /// Saves transcripts for a hook, whether or not the palace could be opened: what cannot be filed
    /// goes to the spool. It stops after about `allowance` bytes, and returns how many it saved.
    pub fn save(
        opened: &Result<Self>,
        hook_state: &HookState,
        calendar: &Calendar,
        sources: &[Source],
        allowance: u64,
        log: &dyn Fn(StepOutcome),
    ) -> u64 {
        let store = opened.as_ref().map(|palace| &palace.0.store);
        Saver { store, hook_state, calendar, log }.save(sources, allowance)
    }

    /// For a long-lived process: follows the palace if it has been made, replaced or removed since
    /// it was opened. The model stays loaded.
    pub fn refresh(&mut self) -> Result<()> {
        self.0.store.refresh()
    }

    /// Whether it has been made, and so can be written.
    pub fn exists(&self) -> bool {
        self.0.store.exists()
    }

    /// Stops the palace's clock at `now`.
    #[must_use]
    pub fn at(mut self, now: Time) -> Self {
        self.0.store.stopped_at = Some(now);
        self
    }

    /// Gives secrets as they were said, for the owner's eyes. Otherwise they are masked in all that
    /// it returns. No search finds them either way.
    #[must_use]
    pub fn revealing(mut self) -> Self {
        self.0.store.reveals = true;
        self
    }

    /// Adds a note, todo or diary entry. When this returns, it is on disk and any search finds it.
    pub fn add(&self, note: &Note) -> Result<Added> {
        filing::add(&self.0.store, note)
    }

    /// The drawers that best answer a query. It repairs a missing or damaged index on its way,
    /// never downloads anything, and falls back on keywords when there is no model.
    pub fn search(&self, search: &Search) -> Result<Found> {
        search::run(&self.0, search)
    }

    /// What an agent should know as a conversation starts, within a budget.
    pub fn wake_up(&self, request: &WakeUp) -> Result<Briefing> {
        derived::freshen(&self.0)?;
        let _moment = self.0.store.snapshot()?;
        wake::briefing(&self.0.store, &self.0.folder, request)
    }

    /// What the palace holds, and what it has yet to index. Does not load the model.
    pub fn status(&self) -> Result<Status> {
        status::read(&self.0)
    }

    /// Takes what is new on a remote, removes there what has been forgotten here, and sends what has
    /// changed in the wings that it may receive. It may be interrupted at any moment.
    pub fn sync(
        &self,
        request: &SyncRequest,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<SyncOutcome> {
        sync::run(&self.0, request, progress)
    }

    /// What [`Palace::sync`] would send.
    pub fn preview_sync(&self, request: &SyncRequest) -> Result<Vec<loci_sync::Leaving>> {
        sync::preview(&self.0, request)
    }

    /// Writes the palace as it is at one moment into one file, secrets and settings included, while
    /// others go on writing. It replaces only an earlier backup of this palace, and only by a sound one.
    pub fn backup(&self, file: &Path, protection: Protection) -> Result<Backup> {
        backup::write(&self.0, file, protection)
    }

    /// What opens its backups. If it is `given`, that shows that its user has it.
    pub fn backup_phrase(&self, given: Option<&Phrase>) -> Result<Phrase> {
        given.map_or(Ok(()), |given| backup::confirm(&self.0.folder, given))?;
        backup::phrase(&self.0.folder, None)
    }

    /// Takes in an export, or another tool's memory. Importing again adds only what is new.
    pub fn import(&self, import: Import) -> Result<Imported> {
        import::run(&self.0, import)
    }

    /// Where hooks leave memos, faults, and what they could not file.
    pub fn hook_state(&self) -> HookState {
        self.0.hook_state()
    }

    pub fn facts(&self) -> Facts<'_> {
        Facts(&self.0)
    }

    /// Showing, listing and changing drawers and threads.
    pub fn drawers(&self) -> Drawers<'_> {
        Drawers(&self.0)
    }

    pub fn places(&self) -> Places<'_> {
        Places(&self.0)
    }

    pub fn diaries(&self) -> Diaries<'_> {
        Diaries(&self.0)
    }

    /// Filing transcripts and documents.
    pub fn sources(&self) -> Sources<'_> {
        Sources(&self.0)
    }

    pub fn forgetting(&self) -> Forgetting<'_> {
        Forgetting(&self.0)
    }

    /// What a hook may offer a conversation.
    pub fn hints(&self) -> Hints<'_> {
        Hints(&self.0)
    }

    /// Why code is as it is, what was done, and where work stopped.
    pub fn history(&self) -> History<'_> {
        History(&self.0)
    }

    pub fn dreaming(&self) -> Dreaming<'_> {
        Dreaming(&self.0)
    }

    pub fn tidying(&self) -> Tidying<'_> {
        Tidying(&self.0)
    }

    pub fn indexes(&self) -> Indexes<'_> {
        Indexes(&self.0)
    }

    pub fn models(&self) -> Models<'_> {
        Models(&self.0)
    }

    pub fn remotes(&self) -> Remotes<'_> {
        Remotes(&self.0)
    }

    pub fn exports(&self) -> Exports<'_> {
        Exports(&self.0)
    }

    pub fn doctor(&self) -> Doctor<'_> {
        Doctor(&self.0)
    }
}
