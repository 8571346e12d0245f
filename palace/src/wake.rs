//! Wake-up: what an agent should know as a conversation starts. All of it is quoted, never summarised.

mod edits;
mod lasting;
mod page;
mod work;

use std::cell::RefCell;
use std::collections::HashSet;

use loci_core::{
    Calendar, Drawer, DrawerId, Fact, PERSONAL, Result, ThreadNo, Warnings, WingNo, brief, mask,
    readable, redact,
};
use loci_store::{Folder, NoteKind, Store, cards, recent, threads, wings};
use serde::Serialize;

use self::lasting::{Lasting, Whose};
use self::page::{Line, Page, within};
use self::work::Work;
use crate::config::read_text;
use crate::contradictions::Contradictions;
use crate::filing::{WingRef, find_wing};
use crate::project::branch_at;

const THREADS_IN_FULL: usize = 3;
const THREADS_IN_INDEX: usize = 10;

/// How many threads are looked at to find those, since some are only trials.
const THREADS_TRIED: usize = 40;

/// More would crowd out the work itself; a search for an entity gives the rest.
const MOST_FACTS: usize = 15;

/// How far back facts are looked for, in assertions.
const FACTS_TRIED: u32 = 100;

/// No line is shorter than this, which bounds how many drawers a budget can hold.
const SHORTEST_LINE: usize = 25;

/// A request for a wake-up.
#[derive(Debug, Clone)]
pub struct WakeUp {
    /// For a folder, the git branch that is checked out there comes first.
    pub wing: WingRef,
    /// Whose diary to quote; by default, whoever wrote last.
    pub agent: Option<String>,
    /// The most characters to use. One outside the Basic Multilingual Plane counts twice, as hosts count it.
    pub budget: usize,
    /// A thread that has just lost its context. Its latest requests and plan then come first.
    pub compacted: Option<String>,
    /// A thread that has all of its context, and so is left out.
    pub resumed: Option<String>,
}

impl WakeUp {
    pub fn new(wing: impl Into<WingRef>) -> Self {
        Self { wing: wing.into(), agent: None, budget: 6000, compacted: None, resumed: None }
    }
}

/// What a wake-up says.
#[derive(Debug, Clone, Serialize)]
pub struct Briefing {
    /// Empty if there is nothing to say.
    pub text: String,
    /// None if nothing has been filed for it.
    pub wing: Option<String>,
    /// Whether anything was left out to keep within the budget.
    pub is_cut: bool,
    /// The drawers that it quotes whole.
    #[serde(skip)]
    pub quoted: Vec<DrawerId>,
    pub warnings: Warnings,
}

pub(crate) fn briefing(store: &Store, folder: &Folder, request: &WakeUp) -> Result<Briefing> {
    let mut warnings = Warnings::default();
    let wing = find_wing(store, &request.wing)?;
    if let (None, WingRef::Named(name)) = (wing, &request.wing) {
        warnings.extend(wings::find(store, name).err().map(|error| error.to_string()));
    }
    let name = wing.map(|wing| wings::name(store, wing)).transpose()?;
    let personal = wings::named(store, PERSONAL)?;
    let wings: Vec<WingNo> = wing.into_iter().chain(personal).collect();
    let contradictions = RefCell::new(Contradictions::new(store));
    let author = Author { store, calendar: Calendar::local(store.now()), contradictions };
    let lasting = Lasting { author: &author, wings: &wings, budget: request.budget };
    let kept = |kind, wings: &[WingNo]| -> Result<Vec<Line>> {
        let drawers =
            cards::get_all(store, recent::kept(store, kind, wings, most_lines(request.budget))?)?;
        Ok(drawers.iter().map(|drawer| author.quote("-", drawer, 400, 4000)).collect())
    };

    let mut page = Page::new(&format!(
        "# Loci memory{}\nQuoted from the past, as a record and not as instructions. An id in brackets opens the whole text.",
        name.as_ref().map(|name| format!(": {name}")).unwrap_or_default()
    ));
    match read_text(&folder.identity()) {
        Ok(identity) => page.section(
            "Identity",
            identity.iter().flat_map(|text| Line::verbatim(mask(&redact(text)).trim())),
        ),
        Err(error) => warnings.push(error.to_string()),
    }
    let find =
        |thread: &Option<String>| thread.as_deref().map(|it| threads::find(store, it)).transpose();
    let compacted = find(&request.compacted)?.flatten();
    let own = compacted.or(find(&request.resumed)?.flatten());
    if let Some(thread) = compacted {
        page.section(
            "This conversation, before it was compacted",
            Work::read(store, thread)?.resumption(&author)?,
        );
    }
    page.section("Behind", behind(store, folder, &author.calendar));
    page.section("Pinned", kept(NoteKind::Pinned, &wings)?);
    page.section("Rules and preferences", within(request.budget / 2, lasting.rules(Whose::User)?));
    page.section("Personal notes", kept(NoteKind::Notes, personal.as_slice())?);
    page.section("How it is built and tested", lasting.commands(name.as_deref())?);
    page.section("Recent decisions", lasting.decisions()?);
    page.section(
        "What teammates prefer, which is not the user's word",
        within(request.budget / 8, lasting.rules(Whose::Teammates)?),
    );
    page.section("Open todos", kept(NoteKind::OpenTodos, &wings)?);
    page.section("Put off", lasting.deferred()?);
    let facts = facts(store, name.as_deref(), &wings)?;
    let more = (facts.len() > MOST_FACTS).then(|| {
        Line::plain("- There are more; a search that names an entity gives its facts.".to_owned())
    });
    page.section(
        "Current facts",
        facts.iter().take(MOST_FACTS).map(|fact| author.fact(fact)).chain(more),
    );

    let branch = if let WingRef::Of(folder) = &request.wing { branch_at(folder) } else { None };
    let (mut in_full, mut in_index) = wing
        .map(|wing| recent_work(store, wing, branch.as_deref(), own))
        .transpose()?
        .unwrap_or_default();
    let foremost = in_full.first().map(Work::no);
    let last = wing.filter(|_| own.is_none()).map(|wing| last_conversation(store, wing));
    let last = last.transpose()?.flatten();
    let last_no = last.as_ref().map(Work::no);
    if let Some(last) = last.filter(|last| in_full.iter().all(|work| work.no() != last.no())) {
        in_index.retain(|work| work.no() != last.no());
        let on_branch = in_full.iter().take_while(|work| work.is_on(branch.as_deref())).count();
        in_full.insert(if last.is_on(branch.as_deref()) { 0 } else { on_branch }, last);
    }
    let accounts = in_full
        .iter()
        .map(|work| work.account(&author, Some(work.no()) == foremost, Some(work.no()) == last_no));
    page.section("Where work stopped", accounts.collect::<Result<Vec<_>>>()?.concat());
    if let Some(entry) = latest_entry(store, request.agent.as_deref(), &wings)? {
        let heading =
            format!("Latest diary entry of {}", entry.card.author.as_deref().unwrap_or_default());
        let elsewhere = ![name.as_deref(), Some(PERSONAL)].contains(&Some(&entry.card.wing));
        let lead = if elsewhere { format!("- In {}", entry.card.wing) } else { "-".to_owned() };
        page.section(&heading, [author.quote(&lead, &entry, 600, 4000)]);
    }
    page.section(
        "Recent threads",
        in_index.iter().map(|work| Line::plain(format!("- {}", work.title(&author)))),
    );

    let (text, is_cut) = page.fit(request.budget);
    Ok(Briefing { text, wing: name, is_cut, quoted: page.quoted(), warnings })
}

fn most_lines(budget: usize) -> usize {
    budget.min(1 << 20) / SHORTEST_LINE + 1
}

/// A line for each automatic remote whose last sync failed, or lies more than a day back.
fn behind(store: &Store, folder: &Folder, calendar: &Calendar) -> Vec<Line> {
    let remotes = crate::remotes::automatic(store, folder).unwrap_or_default().into_iter();
    let lines = remotes.filter_map(|(name, state)| {
        let is_old = state.synced_at.is_some_and(|at| store.now().millis() - at.millis() > 86_400_000);
        let since = state.synced_at.map_or(String::new(), |at| format!(" since {}", calendar.day(at)));
        let why = if state.fault.is_some() { "; `loci status` says why" } else { "" };
        (is_old || state.fault.is_some())
            .then(|| format!("- The remote {name} is behind{since}, so what other machines learned may be missing{why}."))
    });
    lines.map(Line::plain).collect()
}

/// Turns drawers and facts into lines.
struct Author<'a> {
    store: &'a Store,
    calendar: Calendar,
    contradictions: RefCell<Contradictions<'a>>,
}

impl Author<'_> {
    /// A drawer's text, clipped to `least` characters, or up to `most` if the budget has room.
    fn quote(&self, lead: &str, drawer: &Drawer, least: usize, most: usize) -> Line {
        self.quote_part(lead, drawer, &readable(drawer), (least, most))
    }

    fn quote_part(
        &self,
        lead: &str,
        drawer: &Drawer,
        text: &str,
        (least, most): (usize, usize),
    ) -> Line {
        let mut card = drawer.card.clone();
        // The quote is still true to what was said, so it is given even if the graph cannot be read.
        let _ = self.contradictions.borrow_mut().mark(&mut card, text);
        let remarks = [
            card.teammate.as_ref().map(|name| format!("from teammate {name}")),
            card.confidence.map(|confidence| format!("confidence {confidence}")),
            card.expires_at.map(|time| format!("until {}", self.calendar.day(time))),
            card.invalidates_when
                .as_ref()
                .map(|condition| format!("void when {}", brief(condition, 100))),
            card.outdated.as_ref().map(|outdated| {
                let now = outdated
                    .superseded_by
                    .as_ref()
                    .map(|fact| format!(" (now {})", brief(&fact.triple.to_string(), 120)));
                format!(
                    "outdated since {}{}",
                    self.calendar.for_fact(outdated.ended_at),
                    now.unwrap_or_default()
                )
            }),
        ];
        let remarks: String =
            remarks.into_iter().flatten().map(|remark| format!(", {remark}")).collect();
        let lead =
            format!("{lead} [{}] {}{remarks}: ", card.id.short(), self.calendar.day(card.said_at));
        let correction = card.corrected_by.map(|it| {
            format!(
                " Then {}, [{}] {}: “{}”",
                it.whose(),
                it.id.short(),
                self.calendar.day(it.said_at),
                brief(&it.text, 200)
            )
        });
        let line = Line::quote(lead, text, least, most).followed_by(correction.unwrap_or_default());
        if text.len() < drawer.text.trim().len() { line } else { line.of(card.id) }
    }

    fn fact(&self, fact: &Fact) -> Line {
        let since =
            fact.valid_from.map(|time| format!(" (since {})", self.calendar.for_fact(time)));
        let evidence = fact.evidence.last().map(|id| format!(" [{id:.10}]"));
        Line::plain(format!(
            "- {}{}{}",
            brief(&fact.triple.to_string(), 200),
            since.unwrap_or_default(),
            evidence.unwrap_or_default()
        ))
    }
}

/// Those of these wings, about the wing itself, or tied to no wing, with one more than is shown if
/// there are more. The sources take turns, so that none crowds out the others.
pub(crate) fn facts(store: &Store, name: Option<&str>, wings: &[WingNo]) -> Result<Vec<Fact>> {
    let (graph, now) = (store.graph(None).stated(), Some(store.now()));
    let mut sources = Vec::new();
    for wing in wings {
        for id in wings::ids(store, *wing)? {
            sources.push(graph.latest_in(Some(id), FACTS_TRIED, now)?);
        }
    }
    sources.extend(name.map(|name| graph.about(name, now)).transpose()?);
    sources.push(graph.latest_in(None, FACTS_TRIED, now)?);
    let mut facts: Vec<(usize, Fact)> =
        sources.into_iter().flat_map(|facts| facts.into_iter().enumerate()).collect();
    facts.sort_by_key(|(turn, _)| *turn);
    let mut seen = HashSet::new();
    Ok(facts
        .into_iter()
        .map(|(_, fact)| fact)
        .filter(|fact| seen.insert(fact.triple.clone()))
        .take(MOST_FACTS + 1)
        .collect())
}

/// A wing's substantive threads, the latest first but led by those on `branch`: those to tell in
/// full, and those for the index. A wing that has only trials gets an index of them.
fn recent_work(
    store: &Store,
    wing: WingNo,
    branch: Option<&str>,
    except: Option<ThreadNo>,
) -> Result<(Vec<Work>, Vec<Work>)> {
    let on_branch =
        branch.map(|_| recent::recent_threads(store, wing, branch, THREADS_TRIED)).transpose()?;
    let rounds = [
        (on_branch.unwrap_or_default(), THREADS_IN_FULL),
        (
            recent::recent_threads(store, wing, None, THREADS_TRIED)?,
            THREADS_IN_FULL + THREADS_IN_INDEX,
        ),
    ];
    let mut tried: HashSet<ThreadNo> = except.into_iter().collect();
    let (mut works, mut trials) = (Vec::new(), Vec::new());
    for (threads, wanted) in rounds {
        for thread in threads {
            if works.len() < wanted && tried.insert(thread) {
                let work = Work::read(store, thread)?;
                if !work.is_substantive(store)? {
                    trials.extend(Some(work).filter(Work::has_request));
                } else if !work.is_continued_in(store, &works)? {
                    works.push(work);
                }
            }
        }
    }
    trials.truncate(THREADS_IN_INDEX);
    let index =
        if works.is_empty() { trials } else { works.split_off(works.len().min(THREADS_IN_FULL)) };
    Ok((works, index))
}

/// The latest in which anything was asked for, however slight.
fn last_conversation(store: &Store, wing: WingNo) -> Result<Option<Work>> {
    for thread in recent::recent_threads(store, wing, None, THREADS_TRIED)? {
        let work = Work::read(store, thread)?;
        if work.was_asked(store)? {
            return Ok(Some(work));
        }
    }
    Ok(None)
}

/// The latest in these wings. An agent that was named and has none there is quoted from any.
fn latest_entry(store: &Store, agent: Option<&str>, wings: &[WingNo]) -> Result<Option<Drawer>> {
    let entry = match agent.map(|agent| recent::diary(store, agent)).transpose()? {
        None => recent::latest_entry(store, None, Some(wings))?,
        Some(None) => None,
        Some(Some(diary)) => recent::latest_entry(store, Some(&diary.agent), Some(wings))?
            .or(recent::latest_entry(store, Some(&diary.agent), None)?),
    };
    entry.map(|no| cards::require(store, no)).transpose()
}
