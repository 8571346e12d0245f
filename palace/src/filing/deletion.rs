//! Forgetting drawers, and the titles and names that were made from their words.

use std::collections::{BTreeMap, HashSet};

use loci_core::{
    DOCUMENT_HOST, Drawer, DrawerNo, GENERAL, GIT_HOST, Placement, Result, ThreadNo, TitleKind,
    fold, is_stop_word, terms, unicode_sentences,
};
use loci_graph::{Erasure, EvidenceId, is_named_after};
use loci_store::{
    Named, Selection, Store, ThreadFacts, ThreadRow, Writer, cards, corrections, derived, drawers,
    fingerprints, journal, removal, renaming, rooms, sightings, statements, threads, wings,
};

use super::room;
use crate::project::Project;

/// Their messages keep their ids in any copy, so tombstones are enough. All others get fingerprints
/// too, so that a new format is safe without a word here.
const HOSTS_WITH_IDS: [&str; 8] =
    [GIT_HOST, "claude-code", "codex", "gemini-cli", "chatgpt", "claude-ai", "slack", "claude-mem"];

/// What one forgetting takes.
#[derive(Debug, Default)]
pub(crate) struct DeletionPlan {
    pub(crate) drawers: Vec<DrawerNo>,
    /// Drawers that stay, each with the words that it has lost.
    pub(crate) shortened: Vec<(DrawerNo, String)>,
    /// The text that it is about, if it is about one.
    pub(crate) containing: Option<String>,
    /// Whether that text is forgotten in names too.
    pub(crate) is_everywhere: bool,
    /// Drawers with a field on their cards to clear; without one, all that they took from a call.
    pub(crate) cards: Vec<(DrawerNo, Option<String>)>,
    pub(crate) named: Named,
    /// Besides the facts that rest on the drawers.
    pub(crate) facts: Erasure,
    /// Whether it repeats another machine's, which has sent a tombstone for each thing that it took.
    pub(crate) is_echo: bool,
    /// Whether the drawers may be filed again, as when a text is private no longer.
    pub(crate) is_withdrawal: bool,
}

impl DeletionPlan {
    /// Takes the mentions on the selected drawers' cards that pass a test.
    pub(crate) fn take_mentions(
        &mut self,
        store: &Store,
        selection: &Selection,
        test: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let gone: HashSet<&DrawerNo> = self.drawers.iter().collect();
        let mentions = sightings::mentions_where(store, selection, test)?.into_iter();
        self.cards =
            mentions.filter(|(no, _)| !gone.contains(no)).map(|(no, it)| (no, Some(it))).collect();
        Ok(())
    }

    /// Takes a text out of every name, title, label, card and fact. `test` tells the names that have it.
    pub(crate) fn take_names(
        &mut self,
        store: &Store,
        everything: &Selection,
        text: &str,
        test: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        (self.named, self.is_everywhere) = (renaming::find(store, test)?, true);
        (self.containing, self.facts.containing) = (Some(text.to_owned()), Some(text.to_owned()));
        self.take_mentions(store, everything, test)
    }

    /// Adds the earlier versions of a document's sections, which stay as history when it is edited.
    pub(crate) fn take_earlier_versions(&mut self, store: &Store) -> Result<()> {
        let said = |no| -> Result<HashSet<String>> {
            let text = cards::stored(store, no)?.map(|drawer| drawer.text).unwrap_or_default();
            let said = unicode_sentences(&text).map(str::trim).filter(|it| !it.starts_with('#'));
            Ok(said.filter(|it| it.contains(char::is_alphanumeric)).map(str::to_owned).collect())
        };
        let mut gone: BTreeMap<ThreadNo, HashSet<String>> = BTreeMap::new();
        for (thread, drawer) in threads::holders(store, &self.drawers)? {
            if threads::host(store, thread)? == DOCUMENT_HOST {
                gone.entry(thread).or_default().extend(said(drawer)?);
            }
        }
        for (thread, gone) in gone {
            for (no, _) in
                threads::members(store, thread)?.into_iter().filter(|(_, is_retired)| *is_retired)
            {
                self.drawers.extend((!said(no)?.is_disjoint(&gone)).then_some(no));
            }
        }
        self.drawers.sort();
        self.drawers.dedup();
        Ok(())
    }

    pub(crate) fn erasure(&self, store: &Store) -> Result<Erasure> {
        let mut erasure = self.facts.clone();
        erasure
            .drawers
            .extend(drawers::ids(store, &self.drawers)?.into_iter().map(|id| EvidenceId(id.0)));
        Ok(erasure)
    }
}

pub(crate) fn forget(writer: &Writer, plan: &DeletionPlan) -> Result<()> {
    let (before, containing) = (journal::head(writer)?, plan.containing.as_deref());
    let mut threads: BTreeMap<ThreadNo, Vec<DrawerNo>> =
        plan.named.threads.iter().map(|thread| (*thread, Vec::new())).collect();
    for (thread, drawer) in threads::holders(writer, &plan.drawers)? {
        threads.entry(thread).or_default().push(drawer);
    }
    let mut cut: BTreeMap<ThreadNo, Vec<&str>> = BTreeMap::new();
    for (drawer, words) in &plan.shortened {
        for (thread, _) in threads::holders(writer, &[*drawer])? {
            threads.entry(thread).or_default();
            cut.entry(thread).or_default().push(words);
        }
    }
    let mut touched = Vec::new();
    for (thread, gone) in threads {
        let (cut, thread) =
            (cut.remove(&thread).unwrap_or_default(), threads::require(writer, thread)?);
        touched.push((ThreadOutcome::of(writer, &thread, (&gone, &cut), containing)?, thread.no));
        if !plan.is_withdrawal {
            leave_remnant(writer, &thread, &gone, containing)?;
        }
    }
    let mut rooms = rooms::of_drawers(writer, &plan.drawers)?;
    statements::erase(writer, &plan.erasure(writer)?, plan.is_echo)?;
    match plan.is_withdrawal {
        true => corrections::withdraw(writer, &plan.drawers)?,
        false => removal::forget(writer, &plan.drawers)?,
    }
    for (drawer, field) in &plan.cards {
        removal::scrub(writer, &[*drawer], field.as_deref())?;
    }
    if let Some(text) = containing.filter(|_| plan.is_everywhere) {
        fingerprints::keep_forgotten_name(writer, text)?;
        derived::withdraw_name(writer, |name| is_named_after(name, text))?;
    }
    renaming::drop_labels(writer, &plan.named)?;

    for (outcome, thread) in touched {
        let thread = threads::require(writer, thread)?;
        rooms.extend(thread.room);
        outcome.apply(writer, thread)?;
    }
    for &room in &plan.named.rooms {
        rooms::evacuate(
            writer,
            room,
            rooms::find_or_create(writer, wings::of_room(writer, room)?, GENERAL)?,
        )?;
        rooms.push(room);
    }
    rooms::clear_away(writer, if plan.is_echo { &[] } else { &rooms })?;
    journal::mark_redone(writer, before)
}

/// For a thread whose ids come from its texts, so that its tombstones would miss an edited copy.
fn leave_remnant(
    writer: &Writer,
    thread: &ThreadRow,
    gone: &[DrawerNo],
    containing: Option<&str>,
) -> Result<()> {
    let host = threads::host(writer, thread.no)?;
    if gone.is_empty() || HOSTS_WITH_IDS.contains(&host.as_str()) {
        return Ok(());
    }
    let (secret, gone) =
        (fingerprints::make_secret(writer, None)?, gone.iter().collect::<HashSet<_>>());
    let (mut forgotten, mut kept) = (Vec::new(), Vec::new());
    for (no, is_retired) in threads::members(writer, thread.no)? {
        let Some(Drawer { text, revisions, card, .. }) = cards::stored(writer, no)? else {
            continue;
        };
        // If a person has edited it, its file has an earlier text.
        let texts = revisions.into_iter().map(|earlier| earlier.text).chain([text]);
        let time = (host != DOCUMENT_HOST).then_some(card.said_at);
        match gone.contains(&no) {
            true => forgotten.extend(texts.map(|text| (text, time))),
            false => kept.extend(texts.filter(|_| !is_retired)),
        }
    }
    let mut remnant = fingerprints::remnant(writer, thread.id)?.unwrap_or_default();
    let forgotten = forgotten.iter().map(|(text, time)| (text.as_str(), *time));
    remnant.learn(&secret, forgotten, kept.iter().map(String::as_str));
    containing.iter().for_each(|phrase| remnant.phrases.add(&secret, phrase));
    fingerprints::keep_remnant(writer, thread.id, &remnant)
}

/// What becomes of a thread that loses drawers.
struct ThreadOutcome {
    is_emptied: bool,
    /// What it is known by, less what came from those drawers; none if that stays open to change.
    facts: Option<ThreadFacts>,
}

impl ThreadOutcome {
    fn of(
        store: &Store,
        thread: &ThreadRow,
        (gone, cut): (&[DrawerNo], &[&str]),
        containing: Option<&str>,
    ) -> Result<Self> {
        let gone_set: HashSet<&DrawerNo> = gone.iter().collect();
        let left: Vec<DrawerNo> = threads::members(store, thread.no)?
            .into_iter()
            .map(|(drawer, _)| drawer)
            .filter(|drawer| !gone_set.contains(drawer))
            .collect();
        let is_emptied = left.is_empty();
        let mut facts = thread.facts.clone();
        let title = facts.title.take().map(|(_, title)| title);

        // The words of its names that only the forgotten drawers have.
        let mut lost = HashSet::new();
        if !is_emptied {
            let names: HashSet<String> =
                title.iter().chain(&facts.topic).flat_map(|name| words(name)).collect();
            let mut unseen = names.clone();
            strike(store, &mut unseen, gone)?;
            cut.iter().flat_map(|text| words(text)).for_each(|word| _ = unseen.remove(&word));
            lost = &names - &unseen;
            strike(store, &mut lost, &left)?;
        }
        let has_the_text =
            |name: &String| containing.is_some_and(|text| is_named_after(name, text));
        let is_clean = |name: &String| !is_emptied && !has_the_text(name);
        let is_underived = |name: &String| is_clean(name) && lost.is_disjoint(&words(name));
        let is_settled = is_emptied || containing.is_some() || !lost.is_empty();
        facts.title = Some((TitleKind::Final, title.filter(is_underived).unwrap_or_default()));
        facts.topic = facts.topic.filter(is_underived);
        facts.branch = facts.branch.filter(is_clean);
        facts.topic_branch = facts.topic_branch.filter(is_clean);
        facts.folder.take_if(|folder| has_the_text(folder));
        facts.agent.take_if(|agent| has_the_text(agent));
        Ok(Self { is_emptied, facts: is_settled.then_some(facts) })
    }

    fn apply(self, writer: &Writer, mut thread: ThreadRow) -> Result<()> {
        threads::touch(writer, thread.id)?;
        let Some(facts) = self.facts else { return Ok(()) };
        let has_lost_its_topic = facts.topic.is_none() && thread.facts.topic.is_some();
        threads::update(writer, &mut thread, facts)?;
        // Also when it is empty, since its subagents follow it.
        if let Some(room) = thread.room.filter(|_| has_lost_its_topic) {
            let project =
                thread.facts.folder.as_deref().map(|folder| Project::at(folder, None, false));
            room::settle(
                writer,
                &mut thread,
                wings::of_room(writer, room)?,
                &Placement::default(),
                project.as_ref(),
            )?;
        }
        if self.is_emptied { threads::unplace(writer, thread.no) } else { Ok(()) }
    }
}

/// Whether a thread's drawers have every telling word of a name.
pub(super) fn has_words_of(store: &Store, thread: ThreadNo, name: &str) -> Result<bool> {
    let mut words = words(name);
    let opening = threads::members(store, thread)?.into_iter().take(room::OPENING_DRAWERS as usize);
    strike(store, &mut words, &opening.map(|(drawer, _)| drawer).collect::<Vec<_>>())?;
    Ok(words.is_empty())
}

fn words(name: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    terms(name, |term, range, _| {
        words.extend((!is_stop_word(&fold(&name[range]))).then(|| term.to_owned()))
    });
    words
}

/// Takes out of `words` those that any of these drawers has.
fn strike(store: &Store, words: &mut HashSet<String>, drawers: &[DrawerNo]) -> Result<()> {
    for drawer in drawers {
        if words.is_empty() {
            break;
        }
        if let Some(drawer) = cards::indexable(store, *drawer)? {
            terms(drawer.view().text(), |term, _, _| _ = words.remove(term));
        }
    }
    Ok(())
}
