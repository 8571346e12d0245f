//! Forgetting: one transaction deletes, and a purge that can be resumed erases the traces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use loci_core::{
    Drawer, DrawerId, Error, Filter, Result, RoomNo, Thread, ThreadId, ThreadNo, Triple, Warnings,
    bare_id,
};
use loci_graph::is_named_after;
use loci_search::elsewhere;
use loci_store::{
    Selection, cards, drawers, ledger, overview, renaming, select, sightings, threads, tidying,
    wings,
};
use serde::Serialize;

use crate::config::read_text;
use crate::context::Context;
use crate::context::part;
use crate::filing::{self, DeletionPlan};
use crate::purge::{self, explain};
use crate::sources::Sources;

/// How many drawers a preview holds whole.
const SHOWN: usize = 10;

/// What to forget: the drawers that meet every condition that is set.
#[derive(Debug, Clone, Default)]
pub struct ForgetRequest {
    /// Drawers' ids, or unique prefixes of them.
    pub ids: Vec<String>,
    /// If it names only wings, their facts go too.
    pub filter: Filter,
    /// An exact text. On its own, it also reaches the facts, titles and names that have it.
    pub containing: Option<String>,
    /// Whether that text counts in any letter case.
    pub ignores_case: bool,
}

impl ForgetRequest {
    pub fn of_ids(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self {
            ids: ids.into_iter().map(|id| bare_id(id.as_ref()).to_owned()).collect(),
            ..Self::default()
        }
    }
}

/// What a forgetting took, or would take. Drawers that are filed after a preview are not part of it.
#[derive(Debug, Serialize)]
pub struct Forgotten {
    /// In the order of filing.
    pub ids: Vec<DrawerId>,
    /// Those that several threads hold, with the threads, all of which lose them.
    pub shared: BTreeMap<DrawerId, Vec<ThreadId>>,
    pub facts: BTreeSet<Triple>,
    /// The other titles, names and labels that have the text, each described.
    pub names: Vec<String>,
    /// Names that match nothing, and what forgetting will not reach.
    pub warnings: Warnings,
    pub forgotten: usize,
    pub dry_run: bool,
    /// Whether every trace has been erased. If not, a warning says why, and indexing finishes that.
    pub is_purged: bool,
    /// The threads that have gone to another room, since theirs came of the forgotten words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<Thread>,
    /// Where the drawers' threads lay.
    #[serde(skip)]
    rooms: BTreeMap<ThreadNo, Option<RoomNo>>,
    /// The first few drawers.
    #[serde(skip)]
    pub first: Vec<Drawer>,
    #[serde(skip)]
    plan: DeletionPlan,
    /// What only the databases in `replaced/` have.
    #[serde(skip)]
    replaced: Vec<(PathBuf, DeletionPlan)>,
}

impl Forgotten {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty() && self.facts.is_empty() && self.names.is_empty()
    }
}

part! {
    /// Removing drawers for good.
    Forgetting
}

impl Forgetting<'_> {
    /// Finds what a forgetting would take. Unless it names ids, it first files the spool, which may
    /// hold some of it.
    pub fn preview(&self, request: &ForgetRequest) -> Result<Forgotten> {
        let is_due = request.ids.is_empty() && self.store.exists();
        let warnings = if is_due { Sources(self).unspool()?.warnings } else { Warnings::default() };
        let mut preview = self.preview_filed(request)?;
        preview.warnings.extend(warnings);
        Ok(preview)
    }

    /// Forgets without a question. What is filed goes at once, and what is in the spool after it,
    /// since that is longest when the palace is busiest.
    pub fn run(&self, request: &ForgetRequest) -> Result<Forgotten> {
        let mut preview = self.preview_filed(request)?;
        self.delete(&preview)?;
        if request.ids.is_empty() && self.hook_state().has_spool() && self.store.exists() {
            let later = self.preview(request)?;
            self.delete(&later)?;
            preview.warnings = if preview.is_empty() { later.warnings } else { preview.warnings };
            preview.ids.extend(later.ids);
            preview.first.extend(later.first);
            preview.first.truncate(SHOWN);
            preview.names.extend(later.names);
        }
        Ok(self.erase(preview))
    }

    /// Removes what was previewed, with earlier texts, quotes and derived names, and erases its traces.
    /// No import files it again. Once this has deleted, it succeeds, even if the erasing must wait.
    pub fn confirm(&self, preview: Forgotten) -> Result<Forgotten> {
        self.delete(&preview).map(|()| self.erase(preview))
    }

    fn preview_filed(&self, request: &ForgetRequest) -> Result<Forgotten> {
        let ForgetRequest { ids, filter, containing, .. } = request;
        let is_unfiltered = ids.is_empty() && *filter == Filter::default();
        if containing.as_ref().map_or(is_unfiltered, |text| text.trim().is_empty()) {
            return Err(Error::invalid("that would be everything; name ids, a filter or a text"));
        }
        // Before the moment is fixed, since it may have to catch up.
        let keywords = (ids.len() == 1).then(|| self.keywords().reader().ok()).flatten();
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let (plan, mut warnings) = self.plan_deletion(request)?;
        if let Some(keywords) = keywords {
            warnings.extend(elsewhere::describe(store, &keywords, &plan.drawers)?);
        }
        let folded = tidying::folded_under(store, &plan.drawers)?;
        warnings.extend(folded.iter().take(5).map(|id| {
            format!(
                "note {} was folded under one of these, says much the same, and stays",
                id.short()
            )
        }));
        let ids = drawers::ids(store, &plan.drawers)?;
        warnings.extend(ledger::carriers(store, ids.iter().map(|id| id.0))?.iter().map(|remote| {
            format!("{remote} has some of these; if their wing is shared, the next `loci sync` removes them there, and from every palace that syncs with it")
        }));

        let mut holders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (thread, drawer) in threads::holders(store, &plan.drawers)? {
            holders.entry(drawer).or_default().push(thread);
        }
        let rooms = BTreeSet::from_iter(holders.values().flatten().copied()).into_iter();
        let rooms =
            rooms.map(|no| Ok((no, threads::require(store, no)?.room))).collect::<Result<_>>()?;
        let mut shared = BTreeMap::new();
        for (drawer, threads) in holders.into_iter().filter(|(_, threads)| threads.len() > 1) {
            let threads = threads
                .into_iter()
                .map(|thread| Ok(threads::require(store, thread)?.id))
                .collect::<Result<Vec<_>>>()?;
            shared.extend(drawers::ids(store, &[drawer])?.pop().zip(Some(threads)));
        }
        let (graph, erasure) = (store.graph(None), plan.erasure(store)?);
        let facts =
            erasure.assertions_in(&graph)?.into_iter().map(|erased| erased.triple).collect();
        let mut names = plan.named.descriptions.clone();
        names.extend(
            erasure.names_in(&graph)?.iter().map(|name| format!("graph's name \"{name}\"")),
        );
        let cards = drawers::ids(store, &plan.cards.iter().map(|(no, _)| *no).collect::<Vec<_>>())?;
        names
            .extend(cards.iter().map(|id| format!("mention on the card of drawer {}", id.short())));
        let replaced = self.survey_replaced(request, &ids, &mut names);
        let first = cards::get_all(store, plan.drawers.iter().copied().take(SHOWN))?;
        let (forgotten, dry_run, is_purged) = (0, true, false);
        Ok(Forgotten {
            ids,
            shared,
            facts,
            names,
            warnings,
            forgotten,
            dry_run,
            is_purged,
            moved: Vec::new(),
            rooms,
            first,
            plan,
            replaced,
        })
    }

    fn plan_deletion(&self, request: &ForgetRequest) -> Result<(DeletionPlan, Warnings)> {
        let (store, ForgetRequest { ids, filter, .. }) = (&self.store, request);
        let mut selection = select::resolve(store, filter)?;
        selection.only(&ids.iter().map(|id| cards::find(store, id)).collect::<Result<Vec<_>>>()?);
        let (mut plan, mut warnings) =
            (DeletionPlan::default(), std::mem::take(&mut selection.warnings));
        if let Some(text) = &request.containing {
            warnings.extend(self.select_containing(request, text, &selection, &mut plan)?);
            plan.drawers.sort();
            return Ok((plan, warnings));
        }
        plan.drawers = select::listed(store, &selection, None)?;
        if ids.is_empty() && !plan.drawers.is_empty() {
            plan.named = renaming::waiting(store)?;
        }
        if ids.is_empty()
            && *filter == (Filter { wings: filter.wings.clone(), ..Filter::default() })
        {
            for wing in filter.wings.iter().filter_map(|name| wings::named(store, name).transpose())
            {
                plan.facts.scopes.extend(wings::ids(store, wing?)?);
            }
        }
        plan.take_earlier_versions(store).map(|()| (plan, warnings))
    }

    /// Returns warnings.
    fn select_containing(
        &self,
        ForgetRequest { ids, filter, ignores_case, .. }: &ForgetRequest,
        text: &str,
        selection: &Selection,
        plan: &mut DeletionPlan,
    ) -> Result<Warnings> {
        let (store, upper) = (&self.store, text.to_uppercase());
        let sightings = sightings::find(store, selection, text, *ignores_case)?;
        (plan.drawers, plan.containing) = (sightings.in_text, Some(text.to_owned()));
        let has_it =
            |it: &str| it.contains(text) || (*ignores_case && it.to_uppercase().contains(&upper));
        if ids.is_empty() && *filter == Filter::default() {
            plan.take_names(store, selection, text, &|name| {
                has_it(name) || is_named_after(name, text)
            })?;
        } else {
            plan.take_mentions(store, selection, &has_it)?;
        }
        let mut warnings = Warnings::from_iter((sightings.in_other_case > 0).then(|| {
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
        request: &ForgetRequest,
        here: &[DrawerId],
        names: &mut Vec<String>,
    ) -> Vec<(PathBuf, DeletionPlan)> {
        let here: BTreeSet<&DrawerId> = here.iter().collect();
        let survey = |folder: PathBuf| {
            let palace = Context::open(&folder).ok()?;
            let (plan, _) = Forgetting(&palace).plan_deletion(request).ok()?;
            let more = drawers::ids(&palace.store, &plan.drawers)
                .ok()?
                .iter()
                .filter(|id| !here.contains(id))
                .count();
            names
                .extend((more > 0).then(|| format!("text of {more} more in {}", folder.display())));
            Some((folder, plan))
        };
        purge::replaced(self)
            .into_iter()
            .filter(|_| request.ids.is_empty())
            .filter_map(survey)
            .collect()
    }

    fn delete(&self, preview: &Forgotten) -> Result<()> {
        if preview.is_empty() {
            return Ok(());
        }
        self.store.change(|writer| filing::forget(writer, &preview.plan))
    }

    fn erase(&self, mut preview: Forgotten) -> Forgotten {
        for (folder, plan) in preview.replaced.iter().filter(|_| !preview.is_empty()) {
            // One that is damaged is dealt with by the purge.
            let _ = Context::open(folder)
                .and_then(|it| it.store.change(|writer| filing::forget(writer, plan)));
        }
        let text = preview.plan.containing.as_deref();
        let discarded = text.map_or(Ok(()), |text| self.hook_state().discard_holding(text));
        let fault = discarded.and_then(|()| purge::run(self)).err();
        preview.warnings.extend(fault.iter().map(explain));
        let moved = |(no, room): (&ThreadNo, &Option<RoomNo>)| {
            threads::require(&self.store, *no).ok()?.room.filter(|now| Some(*now) != *room)?;
            overview::summarise(&self.store, *no).ok()
        };
        Forgotten {
            moved: preview.rooms.iter().filter_map(moved).collect(),
            forgotten: preview.ids.len(),
            dry_run: false,
            is_purged: fault.is_none(),
            ..preview
        }
    }
}
