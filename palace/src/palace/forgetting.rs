//! Forgetting: one transaction deletes, and a purge that can be resumed erases the traces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use loci_graph::{Triple, is_named_after};
use serde::Serialize;

use super::Palace;
use crate::config::read_text;
use crate::drawer::{Card, Drawer};
use crate::error::{Error, Result};
use crate::filing::{self, Doomed};
use crate::filter::Filter;
use crate::folder::{self, Folder, IfBusy, Task};
use crate::id::{DrawerId, ThreadId};
use crate::index::Vectors;
use crate::search::elsewhere;
use crate::store::{Losses, Selection};
use crate::tidy;

/// How many drawers a preview holds whole.
const SHOWN: usize = 10;

/// What to forget: the drawers that meet every condition that is set.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Forgetting {
    /// Drawers' ids, or unique prefixes of them.
    pub ids: Vec<String>,
    /// If it names only wings, their facts go too.
    pub filter: Filter,
    /// An exact text. On its own, it also reaches the facts, titles and names that have it.
    pub containing: Option<String>,
    /// Whether that text counts in any letter case.
    pub ignores_case: bool,
}

/// What a forgetting would take. Drawers that are filed after it was made are not part of it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Preview {
    /// In the order of filing.
    pub ids: Vec<DrawerId>,
    /// Those that several threads hold, with the threads, all of which lose them.
    pub shared: BTreeMap<DrawerId, Vec<ThreadId>>,
    /// The facts that go too.
    pub facts: BTreeSet<Triple>,
    /// The other titles, names and labels that have the text, each described.
    pub names: Vec<String>,
    /// Names that match nothing, and what forgetting will not reach.
    pub warnings: Vec<String>,
    /// The first few drawers.
    #[serde(skip)]
    pub first: Vec<Drawer>,
    #[serde(skip)]
    doomed: Doomed,
    /// What only the databases in `replaced/` have.
    #[serde(skip)]
    replaced: Vec<(PathBuf, Doomed)>,
}

impl Preview {
    /// Whether there is nothing to forget.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.facts.is_empty() && self.names.is_empty()
    }
}

/// What became of a forgetting.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Forgotten {
    /// Whether every trace has been erased. If not, [`Palace::index`] finishes that.
    pub is_purged: bool,
    /// Why not.
    pub warnings: Vec<String>,
}

impl Palace {
    /// Removes the drawers that these ids name, all or none, as [`Palace::forget_now`] does, and
    /// returns their cards.
    pub fn forget(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Card>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids = ids.iter().map(|id| id.as_ref().to_owned()).collect();
        let preview = self.preview(&Forgetting { ids, ..Forgetting::default() })?;
        let drawers = self.store.drawers(preview.doomed.drawers.clone())?;
        self.forget_all(&preview).map(|_| drawers.into_iter().map(|drawer| drawer.card).collect())
    }

    /// Finds what a forgetting would take. Unless it names ids, it first files the spool, which may
    /// hold some of it.
    pub fn preview(&self, forgetting: &Forgetting) -> Result<Preview> {
        let is_due = forgetting.ids.is_empty() && self.store.exists();
        let warnings = if is_due { self.unspool()?.warnings } else { Vec::new() };
        let mut preview = self.preview_filed(forgetting)?;
        preview.warnings.extend(warnings);
        Ok(preview)
    }

    /// Forgets without a question. What is filed goes at once, and what is in the spool after it,
    /// since that is longest when the palace is busiest.
    pub fn forget_now(&self, forgetting: &Forgetting) -> Result<(Preview, Forgotten)> {
        let mut preview = self.preview_filed(forgetting)?;
        self.delete(&preview)?;
        if forgetting.ids.is_empty() && self.porch().has_spool() && self.store.exists() {
            let later = self.preview(forgetting)?;
            self.delete(&later)?;
            preview.warnings = if preview.is_empty() { later.warnings } else { preview.warnings };
            preview.ids.extend(later.ids);
            preview.first.extend(later.first);
            preview.first.truncate(SHOWN);
            preview.names.extend(later.names);
        }
        let forgotten = self.erase(&preview);
        Ok((preview, forgotten))
    }

    /// Removes what was previewed, with earlier texts, quotes and derived names, and erases its traces.
    /// No import files it again. Once this has deleted, it succeeds, even if the erasing must wait.
    pub fn forget_all(&self, preview: &Preview) -> Result<Forgotten> {
        self.delete(preview).map(|()| self.erase(preview))
    }

    fn preview_filed(&self, forgetting: &Forgetting) -> Result<Preview> {
        let Forgetting { ids, filter, containing, .. } = forgetting;
        let is_unfiltered = ids.is_empty() && *filter == Filter::default();
        if containing.as_ref().map_or(is_unfiltered, |text| text.trim().is_empty()) {
            return Err(Error::Invalid(
                "that would be everything; name ids, a filter or a text".to_owned(),
            ));
        }
        // Before the moment is fixed, since it may have to catch up.
        let keywords = (ids.len() == 1).then(|| self.keywords().reader().ok()).flatten();
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let (doomed, mut warnings) = self.select_doomed(forgetting)?;
        if let Some(keywords) = keywords {
            warnings.extend(elsewhere::describe(store, &keywords, &doomed.drawers)?);
        }
        let folded = store.folded_under(&doomed.drawers)?;
        warnings.extend(folded.iter().take(5).map(|id| {
            format!(
                "note {} was folded under one of these, says much the same, and stays",
                id.short()
            )
        }));
        let ids = store.ids(&doomed.drawers)?;
        warnings.extend(store.carriers(ids.iter().map(|id| id.0))?.iter().map(|remote| {
            format!("{remote} has some of these; if their wing is shared, the next `loci sync` removes them there, and from every palace that syncs with it")
        }));

        let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (thread, drawer) in store.holders(&doomed.drawers)? {
            holders.entry(drawer).or_default().push(thread);
        }
        let mut shared = BTreeMap::new();
        for (drawer, threads) in holders.into_iter().filter(|(_, threads)| threads.len() > 1) {
            let threads = threads
                .into_iter()
                .map(|thread| Ok(store.thread_at(thread)?.id))
                .collect::<Result<Vec<_>>>()?;
            shared.extend(store.ids(&[drawer])?.pop().zip(Some(threads)));
        }
        let (graph, erasure) = (store.graph(None), doomed.erasure(store)?);
        let facts = graph.erased_by(&erasure)?.into_iter().map(|erased| erased.triple).collect();
        let mut names = doomed.named.descriptions.clone();
        names.extend(
            graph.names_erased_by(&erasure)?.iter().map(|name| format!("graph's name \"{name}\"")),
        );
        let cards = store.ids(&doomed.cards.iter().map(|(no, _)| *no).collect::<Vec<_>>())?;
        names
            .extend(cards.iter().map(|id| format!("mention on the card of drawer {}", id.short())));
        let replaced = self.survey_replaced(forgetting, &ids, &mut names);
        let first = store.drawers(doomed.drawers.iter().copied().take(SHOWN))?;
        Ok(Preview { ids, shared, facts, names, warnings, first, doomed, replaced })
    }

    fn select_doomed(&self, forgetting: &Forgetting) -> Result<(Doomed, Vec<String>)> {
        let (store, Forgetting { ids, filter, .. }) = (&self.store, forgetting);
        let mut selection = store.select(filter)?;
        selection.only(&ids.iter().map(|id| store.find_drawer(id)).collect::<Result<Vec<_>>>()?);
        let (mut doomed, mut warnings) =
            (Doomed::default(), std::mem::take(&mut selection.warnings));
        if let Some(text) = &forgetting.containing {
            warnings.extend(self.select_containing(forgetting, text, &selection, &mut doomed)?);
            doomed.drawers.sort();
            return Ok((doomed, warnings));
        }
        doomed.drawers = store.listed(&selection, None)?;
        if ids.is_empty() && !doomed.drawers.is_empty() {
            doomed.named = store.waiting()?;
        }
        if ids.is_empty()
            && *filter == (Filter { wings: filter.wings.clone(), ..Filter::default() })
        {
            for wing in filter.wings.iter().filter_map(|name| store.wing_named(name).transpose()) {
                doomed.facts.scopes.extend(store.wing_ids(wing?)?);
            }
        }
        doomed.take_earlier_versions(store).map(|()| (doomed, warnings))
    }

    /// Returns warnings.
    fn select_containing(
        &self,
        Forgetting { ids, filter, ignores_case, .. }: &Forgetting,
        text: &str,
        selection: &Selection,
        doomed: &mut Doomed,
    ) -> Result<Vec<String>> {
        let (store, upper) = (&self.store, text.to_uppercase());
        let sightings = store.sightings(selection, text, *ignores_case)?;
        (doomed.drawers, doomed.containing) = (sightings.in_text, Some(text.to_owned()));
        let has_it =
            |it: &str| it.contains(text) || (*ignores_case && it.to_uppercase().contains(&upper));
        if ids.is_empty() && *filter == Filter::default() {
            doomed.take_names(store, selection, text, &|name| {
                has_it(name) || is_named_after(name, text)
            })?;
        } else {
            doomed.take_mentions(store, selection, &has_it)?;
        }
        let mut warnings = Vec::from_iter((sightings.in_other_case > 0).then(|| {
            format!(
                "{} more have it in another letter case, and stay; --ignore-case takes them too",
                sightings.in_other_case
            )
        }));
        for file in [self.folder.identity(), self.folder.config()] {
            if read_text(&file).is_ok_and(|written| written.is_some_and(|it| has_it(&it))) {
                warnings.push(format!("it is in {}, which is yours to edit", file.display()));
            }
        }
        Ok(warnings)
    }

    /// A replaced database may hold drawers that the palace never had, and so has no tombstones for.
    fn survey_replaced(
        &self,
        forgetting: &Forgetting,
        here: &[DrawerId],
        names: &mut Vec<String>,
    ) -> Vec<(PathBuf, Doomed)> {
        let here: BTreeSet<&DrawerId> = here.iter().collect();
        let survey = |folder: PathBuf| {
            let palace = Self::open(&folder).ok()?;
            let (doomed, _) = palace.select_doomed(forgetting).ok()?;
            let more = palace
                .store
                .ids(&doomed.drawers)
                .ok()?
                .iter()
                .filter(|id| !here.contains(id))
                .count();
            names
                .extend((more > 0).then(|| format!("text of {more} more in {}", folder.display())));
            Some((folder, doomed))
        };
        self.replaced()
            .into_iter()
            .filter(|_| forgetting.ids.is_empty())
            .filter_map(survey)
            .collect()
    }

    fn replaced(&self) -> Vec<PathBuf> {
        let entries = self.folder.replaced().read_dir().into_iter().flatten().flatten();
        entries
            .map(|entry| entry.path())
            .filter(|path| path.is_dir() && !path.is_symlink())
            .collect()
    }

    fn delete(&self, preview: &Preview) -> Result<()> {
        if preview.is_empty() {
            return Ok(());
        }
        self.store.change(|writer| filing::forget(writer, &preview.doomed))
    }

    fn erase(&self, preview: &Preview) -> Forgotten {
        for (folder, doomed) in preview.replaced.iter().filter(|_| !preview.is_empty()) {
            // One that is damaged is dealt with by the purge.
            let _ = Self::open(folder)
                .and_then(|it| it.store.change(|writer| filing::forget(writer, doomed)));
        }
        let text = preview.doomed.containing.as_deref();
        let discarded = text.map_or(Ok(()), |text| self.porch().discard_holding(text));
        let fault = discarded.and_then(|()| self.purge()).err();
        Forgotten { is_purged: fault.is_none(), warnings: fault.iter().map(explain).collect() }
    }

    /// Has a replaced database forget what the palace has. A damaged one cannot be changed, so what
    /// can be read of it is put into a sound one first.
    fn purge_replaced(folder: &Path, losses: &Losses) -> Result<()> {
        let purge = || {
            let palace = Self::open(folder)?;
            if palace.exists() {
                palace.store.verify()?;
                palace.store.change(|writer| writer.take_losses(losses))?;
            }
            palace.purge()
        };
        match purge() {
            Err(Error::Damaged(_) | Error::Foreign(_) | Error::TooNew { .. }) => {
                Self::salvage(folder)?;
                folder::remove(&Folder::new(folder)?.replaced()).and_then(|()| purge())
            }
            outcome => outcome,
        }
    }

    /// A warning, if a forgetting has not erased its traces yet.
    pub fn unpurged(&self) -> Result<Option<String>> {
        Ok(self.store.purge_owed()?.map(|_| format!("{UNPURGED}; `loci index` erases them")))
    }

    /// Erases what forgetting has left in the indexes and the database's file, if anything.
    pub(super) fn purge(&self) -> Result<()> {
        let Some(purge) = self.store.purge_owed()? else { return Ok(()) };
        self.store.ensure_writable()?;
        // The spool may have a copy of a message that was filed.
        self.unspool()?;
        let replaced = self.replaced();
        if !replaced.is_empty() {
            let losses = self.store.losses()?;
            replaced.iter().try_for_each(|folder| Self::purge_replaced(folder, &losses))?;
        }
        self.keywords().purge()?;
        tidy::strip_plan(&self.folder)?;
        {
            // Whoever is embedding sees that a purge is owed, and gives way.
            let _lock = self.folder.lock(Task::Vectors, IfBusy::Wait)?;
            Vectors::paths(&self.folder)
                .iter()
                .try_for_each(|path| Vectors::purge(path, &self.store))?;
        }
        {
            let _lock = self.folder.lock(Task::Replace, IfBusy::Wait)?;
            folder::remove(&self.folder.staging())?;
        }
        self.store.complete(purge)
    }
}

pub(super) const UNPURGED: &str = "traces of what was forgotten are still on disk";

pub(super) fn explain(fault: &Error) -> String {
    // The rest of its message is about a write that was undone, and this one was not.
    let fault = fault.to_string();
    let cause = fault.split(';').next().and_then(|cause| cause.split(", so ").next());
    format!("{UNPURGED}, since {}; `loci index` erases them", cause.unwrap_or_default())
}
