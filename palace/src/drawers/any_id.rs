//! Opening any id that Loci prints, whatever kind of thing it names.

use loci_core::{Drawer, Error, Filter, Reach, Result, Tunnel, bare_id, id, word_enum};
use loci_search::Search;
use loci_store::{Network, cards, drawers, overview, threads, wings};
use serde::Serialize;

use super::Drawers;
use super::remote::only;
use crate::facts::{Facts, fact_id};
use crate::remotes::Remotes;
use crate::tidy::{Decisions, Tidying};

/// Fewer digits in a query are likelier a number or a word than an id.
const SHORTEST_ID: usize = 8;
const MOST_IDS: usize = 20;

/// How much of a thread is fetched from a server.
const LONGEST_REMOTE_THREAD: usize = 10_000;

word_enum! {
    /// What has an id, besides a drawer.
    pub enum IdKind {
        Thread = "thread",
        Tunnel = "tunnel",
        Wing = "wing",
        /// A line of the plan for tidying.
        Suggestion = "suggestion",
        /// A fact, as MemPalace's tools name it.
        Fact = "fact",
    }
}

/// What an id names, if that is no drawer.
#[derive(Debug, Clone, Serialize)]
pub struct IdTarget {
    pub kind: IdKind,
    pub id: String,
    pub summary: String,
}

/// What an id opens.
#[derive(Debug, Clone)]
pub struct Opened {
    /// None if the id is a drawer's.
    pub subject: Option<IdTarget>,
    /// That drawer, a thread's in their order, or those that a suggestion or fact rests on.
    pub drawers: Vec<Drawer>,
}

impl Opened {
    fn new(kind: IdKind, id: impl ToString, summary: String, drawers: Vec<Drawer>) -> Self {
        Self { subject: Some(IdTarget { kind, id: id.to_string(), summary }), drawers }
    }
}

impl Drawers<'_> {
    /// Whatever has this id or a unique prefix of it, here or else on servers.
    pub fn open_id(&self, id: &str, reach: &Reach) -> Result<Opened> {
        // Faulty settings are no reason not to read what is here.
        self.open_some(bare_id(id), &Remotes(self).servers(reach).unwrap_or_default(), None)
    }

    /// What the ids in a query open. Of a thread among other words, only the first drawer.
    pub(crate) fn opened_by(&self, search: &Search, remotes: &[String]) -> Result<Vec<Opened>> {
        let words: Vec<&str> = search.query.split_whitespace().collect();
        let is_alone = words.len() == 1;
        let could_be_id = |word: &&str| {
            let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            word.len() >= SHORTEST_ID && (is_hex || (is_alone && word.contains(char::is_numeric)))
        };
        let bare = words.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        // A server's drawers cannot be held against the filter here.
        let remotes = if search.filter == Filter::default() { remotes } else { &[] };
        let mut opened = Vec::new();
        for word in bare.filter(could_be_id).take(MOST_IDS) {
            match self.open_some(word, remotes, Some(if is_alone { search.limit } else { 1 })) {
                Err(Error::NoSuchDrawer(_) | Error::AmbiguousId { .. } | Error::Remote(_)) => {}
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
                None => self.or_remote(
                    Err(Error::NoSuchDrawer(id.to_owned())),
                    id,
                    remotes,
                    |reader, range| only(id, reader.between(range)?),
                ),
            },
            drawers => drawers,
        };
        if let Err(Error::NoSuchDrawer(_)) = drawers
            && !remotes.is_empty()
            && threads::find(&self.store, id)?.is_none()
        {
            let around = most.unwrap_or(usize::MAX).min(LONGEST_REMOTE_THREAD) / 2;
            let drawers = self.timeline_with(id, around as u32, remotes)?;
            return Ok(Opened::new(IdKind::Thread, id, "on a remote".to_owned(), drawers));
        }
        Ok(Opened { subject: None, drawers: drawers? })
    }

    fn open_other(&self, id: &str, most: Option<usize>) -> Result<Option<Opened>> {
        let range = id::prefix_range(id);
        if let Some(thread) = threads::find(&self.store, id)? {
            let thread = overview::summarise(&self.store, thread)?;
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
        for Tunnel { id, from, to, label, .. } in Network::read(&self.store)?.explicit(None) {
            if let Some(id) = id.filter(|id| id.to_string().starts_with(&prefix)) {
                let label = label.map(|label| format!(": {label}")).unwrap_or_default();
                let summary = format!("{from} - {to}{label}");
                return Ok(Some(Opened::new(IdKind::Tunnel, id, summary, Vec::new())));
            }
        }
        if let Some((id, wing)) = wings::between(&self.store, range)? {
            return Ok(Some(Opened::new(
                IdKind::Wing,
                id,
                wings::name(&self.store, wing)?,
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
        let suggestions = Tidying(self).survey(&decisions)?.suggestions;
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
        let facts = Facts(self).all(None)?;
        let Some(fact) = facts.into_iter().find(|fact| fact_id(fact) == id) else {
            return Ok(None);
        };
        let drawers = self.those_here(fact.evidence.iter().map(|drawer| drawer.0))?;
        Ok(Some(Opened::new(IdKind::Fact, id, fact.triple.to_string(), drawers)))
    }

    fn those_here(&self, ids: impl Iterator<Item = id::Key>) -> Result<Vec<Drawer>> {
        let known = ids.filter_map(|id| drawers::lookup(&self.store, id).transpose());
        cards::get_all(&self.store, known.map(|known| Ok(known?.no)).collect::<Result<Vec<_>>>()?)
    }
}
