//! Gathering the drawers that are worth judging.

use super::rank::Entrant;
use super::{Candidates, Leanings, Legs, Query};
use crate::beside::beside;
use crate::error::Result;
use crate::id::DrawerNo;
use crate::index::KeywordReader;
use crate::store::{DrawerSet, Selection, Store};

pub(super) struct Pool<'a> {
    query: &'a Query,
    candidates: &'a Candidates,
    legs: &'a Legs<'a>,
    /// In the order of filing.
    pub(super) drawers: Vec<DrawerNo>,
    /// Whether the legs have no more to put forward.
    pub(super) is_complete: bool,
}

impl<'a> Pool<'a> {
    /// What either leg puts forward, up to `size` each.
    pub(super) fn nominate(
        query: &'a Query,
        candidates: &'a Candidates,
        legs: &'a Legs,
        size: usize,
    ) -> Result<Self> {
        let by_words = |keywords: &KeywordReader| {
            // Each on its own too, or a long tool result that holds one would never get past its weight.
            let identifiers =
                query.identifiers().map(|identifier| vec![(identifier.text.as_str(), 1.0)]);
            let queries = std::iter::once(query.worths()).chain(identifiers);
            queries.map(|terms| keywords.best(&terms, candidates, size)).collect::<Result<Vec<_>>>()
        };
        let keywords = legs.keywords;
        let (words, nearest) = beside(
            || keywords.map(by_words).transpose(),
            || legs.meaning().map(|(vectors, query)| vectors.nearest(query, candidates, size)),
        );
        let mut lists = words?.unwrap_or_default();
        lists.extend(nearest.transpose()?);
        let is_complete = lists.iter().all(|list| list.len() < size);
        let mut pool = Self { query, candidates, legs, drawers: Vec::new(), is_complete };
        pool.add(lists.concat());
        Ok(pool)
    }

    /// Sees to it that the best `count` of a part that the search leans towards are in, should the
    /// rest have crowded them out.
    pub(super) fn make_room_for(
        &mut self,
        store: &Store,
        part: &Selection,
        count: usize,
    ) -> Result<()> {
        if !self.is_complete && self.within(store, Some(part))?.iter().count() < count {
            let part = self.candidates.among(store.selected(part)?);
            if part.few(0).is_none() {
                self.add(Pool::nominate(self.query, &part, self.legs, count)?.drawers);
            }
        }
        Ok(())
    }

    /// Its drawers that lie in a part, if there is one.
    pub(super) fn within(&self, store: &Store, part: Option<&Selection>) -> Result<DrawerSet> {
        part.map_or(Ok(DrawerSet::default()), |part| store.selected_among(part, &self.drawers))
    }

    pub(super) fn entrants(&self, store: &Store, leanings: &Leanings) -> Result<Vec<Entrant>> {
        let (favoured, at_home) = (
            self.within(store, leanings.hall.as_ref())?,
            self.within(store, leanings.home.as_ref())?,
        );
        let mut entrants = Vec::new();
        for &no in &self.drawers {
            let Some(standing) = store.standing(no)? else { continue };
            let position =
                standing.thread.map(|thread| store.position(thread, no)).transpose()?.flatten();
            entrants.push(Entrant {
                no,
                standing,
                place: standing.thread.zip(position),
                is_favoured: favoured.contains(no),
                is_at_home: at_home.contains(no),
            });
        }
        Ok(entrants)
    }

    fn add(&mut self, drawers: Vec<DrawerNo>) {
        self.drawers.extend(drawers);
        self.drawers.sort();
        self.drawers.dedup();
    }
}
