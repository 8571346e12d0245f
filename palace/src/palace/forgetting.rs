//! Forgetting: one transaction deletes, and a purge that can be resumed erases the traces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use loci_graph::{Triple, is_named_after};
use serde::Serialize;

use super::Palace;
use crate::config::read_text;
use crate::drawer::Card;
use crate::error::{Error, Result};
use crate::filing::{self, Doomed};
use crate::filter::Filter;
use crate::folder::{self, IfBusy, Task};
use crate::id::{DrawerId, ThreadId};
use crate::index::Vectors;
use crate::tidy;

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
    #[serde(skip)]
    doomed: Doomed,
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
    /// Removes the drawers that these ids name, all or none, as [`Palace::forget_all`] does, and
    /// returns their cards.
    pub fn forget(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Card>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ids = ids.iter().map(|id| id.as_ref().to_owned()).collect();
        let preview = self.preview(&Forgetting { ids, ..Forgetting::default() })?;
        let cards = self
            .store
            .drawers(preview.doomed.drawers.clone())?
            .into_iter()
            .map(|drawer| drawer.card)
            .collect();
        self.forget_all(&preview).map(|_| cards)
    }

    /// Finds what a forgetting would take. It first files the spool, which may hold some of it.
    pub fn preview(&self, Forgetting { ids, filter, containing }: &Forgetting) -> Result<Preview> {
        let is_unfiltered = ids.is_empty() && *filter == Filter::default();
        if containing.as_ref().map_or(is_unfiltered, |text| text.trim().is_empty()) {
            return Err(Error::Invalid(
                "that would be everything; name ids, a filter or a text".to_owned(),
            ));
        }
        let mut warnings = if self.store.exists() { self.unspool()?.warnings } else { Vec::new() };
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let mut selection = store.select(filter)?;
        selection.only(&ids.iter().map(|id| store.find_drawer(id)).collect::<Result<Vec<_>>>()?);
        warnings.append(&mut selection.warnings);

        let mut doomed = Doomed {
            containing: containing.iter().cloned().collect(),
            is_everywhere: is_unfiltered,
            ..Doomed::default()
        };
        if let Some(text) = containing {
            let sightings = store.sightings(&selection, text)?;
            (doomed.drawers, doomed.cards) = (sightings.in_text, sightings.on_card);
            warnings.extend((sightings.in_other_case > 0).then(|| {
                format!("{} more have it in another letter case, and stay", sightings.in_other_case)
            }));
            if is_unfiltered {
                (doomed.named, doomed.facts.containing) =
                    (store.named(&|name| is_named_after(name, text))?, containing.clone());
            }
            if read_text(&self.folder.identity())?.is_some_and(|identity| identity.contains(text)) {
                warnings.push(format!(
                    "it is in {}, which is yours to edit",
                    self.folder.identity().display()
                ));
            }
        } else {
            doomed.drawers = store.listed(&selection, None)?;
            if ids.is_empty() && !doomed.drawers.is_empty() {
                doomed.named = store.waiting()?;
            }
            if ids.is_empty()
                && *filter == (Filter { wings: filter.wings.clone(), ..Filter::default() })
            {
                for wing in
                    filter.wings.iter().filter_map(|name| store.wing_named(name).transpose())
                {
                    doomed.facts.scopes.extend(store.wing_ids(wing?)?);
                }
            }
        }
        doomed.drawers.sort();
        warnings.extend(store.folded_under(&doomed.drawers)?.iter().take(5).map(|id| {
            format!(
                "note {} was folded under one of these, says much the same, and stays",
                id.short()
            )
        }));
        let documents = store.documents(&doomed.drawers)?;
        warnings.extend(documents.iter().filter(|path| Path::new(path).is_file()).take(5).map(|path| {
            format!("what is still in {path} is filed again if that is edited or renamed; take it out of the file, or exclude the file")
        }));
        if self.folder.replaced().exists() {
            warnings.push(format!("the earlier databases in {} are not reached; delete them when you need them no more", self.folder.replaced().display()));
        }

        let ids = store.ids(&doomed.drawers)?;
        warnings.extend(store.carriers(ids.iter().map(|id| id.0))?.iter().map(|remote| {
            format!("{remote} has some of these; the next `loci sync` removes them there, and from every palace that syncs with it, if their wing is shared")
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
        names.extend(
            store
                .ids(&doomed.cards)?
                .iter()
                .map(|id| format!("mention on the card of drawer {}", id.short())),
        );
        Ok(Preview { ids, shared, facts, names, warnings, doomed })
    }

    /// Removes what was previewed, with earlier texts, quotes and derived names, and erases its traces.
    /// No import files it again. Once this has deleted, it succeeds, even if the erasing must wait.
    pub fn forget_all(&self, preview: &Preview) -> Result<Forgotten> {
        if !preview.is_empty() {
            self.store.change(|writer| filing::forget(writer, &preview.doomed))?;
        }
        let unreadable = preview
            .doomed
            .containing
            .iter()
            .try_for_each(|text| self.porch().discard_unreadable(text));
        let fault = unreadable.and_then(|()| self.purge()).err();
        Ok(Forgotten { is_purged: fault.is_none(), warnings: fault.iter().map(explain).collect() })
    }

    /// A warning, if a forgetting has not erased its traces yet.
    pub fn unpurged(&self) -> Result<Option<String>> {
        Ok(self.store.purge_owed()?.map(|_| format!("{UNPURGED}; `loci index` erases them")))
    }

    /// Erases what forgetting has left in the indexes and the database's file, if anything.
    pub(super) fn purge(&self) -> Result<()> {
        let Some(purge) = self.store.purge_owed()? else { return Ok(()) };
        self.store.ensure_writable()?;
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
