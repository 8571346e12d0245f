//! Opening any id that Loci prints, whatever kind of thing it names.

use serde::Serialize;

use super::Palace;
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::filter::Filter;
use crate::id;
use crate::knowledge::fact_id;
use crate::search::Search;
use crate::tidy::Decisions;
use crate::tunnels::{Network, Tunnel};
use crate::vocabulary::words;

/// Fewer digits in a query are likelier a number or a word than an id.
const SHORTEST_ID: usize = 8;
const MOST_IDS: usize = 20;

/// How much of a thread is fetched from a server.
const LONGEST_REMOTE_THREAD: usize = 10_000;

words! {
    /// What has an id, besides a drawer.
    pub enum IdKind {
        /// A conversation or document.
        Thread = "thread",
        /// A tunnel that was added.
        Tunnel = "tunnel",
        /// A wing.
        Wing = "wing",
        /// A line of the plan for tidying.
        Suggestion = "suggestion",
        /// A fact, as MemPalace's tools name it.
        Fact = "fact",
    }
}

/// What an id names, if that is no drawer.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Subject {
    /// What it is.
    pub kind: IdKind,
    /// Its id, whole.
    pub id: String,
    /// It, in a line.
    pub summary: String,
}

/// What an id opens.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Opened {
    /// None if the id is a drawer's.
    pub subject: Option<Subject>,
    /// That drawer, a thread's in their order, or those that a suggestion or fact rests on.
    pub drawers: Vec<Drawer>,
}

impl Opened {
    fn new(kind: IdKind, id: impl ToString, summary: String, drawers: Vec<Drawer>) -> Self {
        Self { subject: Some(Subject { kind, id: id.to_string(), summary }), drawers }
    }
}

impl Palace {
    /// Whatever has this id or a unique prefix of it, here or else on these remotes. The id may
    /// stand in brackets.
    pub fn open_id(&self, id: &str, remotes: &[String]) -> Result<Opened> {
        self.open_some(id.trim().trim_matches(['[', ']']), remotes, None)
    }

    /// What the ids in a query open. Of a thread among other words, only the first drawer.
    pub(super) fn opened_by(&self, search: &Search) -> Result<Vec<Opened>> {
        let words: Vec<&str> = search.query.split_whitespace().collect();
        let is_alone = words.len() == 1;
        let could_be_id = |word: &&str| {
            let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            word.len() >= SHORTEST_ID && (is_hex || (is_alone && word.contains(char::is_numeric)))
        };
        let bare = words.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        // A server's drawers cannot be held against the filter here.
        let remotes = if search.filter == Filter::default() { &search.remotes[..] } else { &[] };
        let mut opened = Vec::new();
        for word in bare.filter(could_be_id).take(MOST_IDS) {
            match self.open_some(word, remotes, Some(if is_alone { search.limit } else { 1 })) {
                Err(Error::NoSuchDrawer(_) | Error::AmbiguousId { .. } | Error::Sync(_)) => {}
                found => opened.push(found?),
            }
        }
        Ok(opened)
    }

    /// `most` is how many drawers of a thread, for a search.
    fn open_some(&self, id: &str, remotes: &[String], most: Option<usize>) -> Result<Opened> {
        let drawers = match self.show(&[id]) {
            Err(Error::NoSuchDrawer(_)) => match self.open_other(id, most)? {
                Some(opened) => return Ok(opened),
                None => self.show_with(&[id], remotes),
            },
            drawers => drawers,
        };
        if let Err(Error::NoSuchDrawer(_)) = drawers
            && !remotes.is_empty()
            && self.store.find_thread(id)?.is_none()
        {
            let around = most.unwrap_or(usize::MAX).min(LONGEST_REMOTE_THREAD) / 2;
            let drawers = self.timeline_with(id, around as u32, remotes)?;
            return Ok(Opened::new(IdKind::Thread, id, "on a remote".to_owned(), drawers));
        }
        Ok(Opened { subject: None, drawers: drawers? })
    }

    fn open_other(&self, id: &str, most: Option<usize>) -> Result<Option<Opened>> {
        let range = id::prefix_range(id);
        if let Some(thread) = self.store.find_thread(id)? {
            let thread = self.store.summarise(thread)?;
            // A word in a query may happen to begin the name of a file.
            if most.is_none() || range.is_some() || thread.key == id {
                let filter = Filter { thread: Some(thread.id.to_string()), ..Filter::default() };
                let summary = format!("{} (in {}/{})", thread.title, thread.wing, thread.room);
                let drawers = self.list(&filter, most)?.items;
                return Ok(Some(Opened::new(IdKind::Thread, thread.id, summary, drawers)));
            }
        }
        let Some(range) = range else { return self.open_fact(id) };
        let prefix = id.to_lowercase();
        for Tunnel { id, from, to, label, .. } in Network::dug(&self.store)?.list(None) {
            if let Some(id) = id.filter(|id| id.to_string().starts_with(&prefix)) {
                let label = label.map(|label| format!(": {label}")).unwrap_or_default();
                let summary = format!("{from} - {to}{label}");
                return Ok(Some(Opened::new(IdKind::Tunnel, id, summary, Vec::new())));
            }
        }
        if let Some((id, wing)) = self.store.wing_between(range)? {
            return Ok(Some(Opened::new(
                IdKind::Wing,
                id,
                self.store.wing_name(wing)?,
                Vec::new(),
            )));
        }
        self.open_suggestion(&prefix)
    }

    fn open_suggestion(&self, prefix: &str) -> Result<Option<Opened>> {
        // The plan is worked out only for an id that its file has. A faulty file fails no search.
        let decisions = Decisions::read(&self.folder).unwrap_or_default();
        if !decisions.ids(None).any(|id| id.starts_with(prefix)) {
            return Ok(None);
        }
        let suggestions = self.survey(&decisions)?.suggestions;
        let Some(found) = suggestions.into_iter().find(|it| it.id.starts_with(prefix)) else {
            return Ok(None);
        };
        let drawers = self.those_here(found.quotes.iter().map(|quote| quote.drawer.0))?;
        Ok(Some(Opened::new(IdKind::Suggestion, found.id, found.summary, drawers)))
    }

    fn open_fact(&self, id: &str) -> Result<Option<Opened>> {
        if !id.starts_with("t_") {
            return Ok(None);
        }
        let facts = self.knowledge().history(None, None, u32::MAX)?.facts;
        let Some(fact) = facts.into_iter().find(|fact| fact_id(fact) == id) else {
            return Ok(None);
        };
        let drawers = self.those_here(fact.evidence.iter().map(|drawer| drawer.0))?;
        Ok(Some(Opened::new(IdKind::Fact, id, fact.triple.to_string(), drawers)))
    }

    fn those_here(&self, ids: impl Iterator<Item = id::Key>) -> Result<Vec<Drawer>> {
        let known = ids.filter_map(|id| self.store.known(id).transpose());
        self.store.drawers(known.map(|known| Ok(known?.no)).collect::<Result<Vec<_>>>()?)
    }
}
