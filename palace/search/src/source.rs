//! Where candidates come from: the keyword index, the vectors, both together, or a server.

use std::cell::LazyCell;
use std::collections::HashMap;

use loci_core::{DrawerNo, Result, beside};
use loci_models::Legibility;

use crate::allowed::Allowed;
use crate::bm25::Match;
use crate::keywords::KeywordReader;
use crate::query::Query;
use crate::vectors::{Likeness, Vectors};

/// Something that can put drawers forward for a query, and say how well any drawer matches it.
///
/// The two steps are apart so that each source also judges what only the others found.
pub trait CandidateSource {
    /// How it is told which drawers to consider.
    type Filter;

    /// About its best `count` among those, in no order.
    fn nominate(&self, query: &Query, filter: &Self::Filter, count: usize) -> Result<Nominated>;

    fn evidence(&self, query: &Query, drawers: &[DrawerNo]) -> Result<Evidence>;
}

#[derive(Default)]
pub struct Nominated {
    pub drawers: Vec<DrawerNo>,
    /// Whether asking for more would give more.
    pub has_more: bool,
}

impl Nominated {
    /// Leaves the drawers in order, each once.
    pub fn add(&mut self, other: Self) {
        self.has_more |= other.has_more;
        self.drawers.extend(other.drawers);
        self.drawers.sort();
        self.drawers.dedup();
    }

    fn up_to(count: usize, drawers: Vec<DrawerNo>) -> Self {
        Self { has_more: drawers.len() >= count, drawers }
    }
}

/// What is known of some drawers. Each part is none if the search goes without it.
#[derive(Default)]
pub struct Evidence {
    pub matches: Option<HashMap<DrawerNo, Match>>,
    pub likenesses: Option<HashMap<DrawerNo, Likeness>>,
}

impl CandidateSource for KeywordReader {
    type Filter = Allowed;

    fn nominate(&self, query: &Query, allowed: &Allowed, count: usize) -> Result<Nominated> {
        // Each on its own too, or a long tool result that holds one would never get past its weight.
        let identifiers = query.identifiers().map(|term| vec![(term.text.as_str(), 1.0)]);
        let mut nominated = Nominated::default();
        for terms in std::iter::once(query.worths()).chain(identifiers) {
            nominated.add(Nominated::up_to(count, self.best(&terms, allowed, count)?));
        }
        Ok(nominated)
    }

    fn evidence(&self, query: &Query, drawers: &[DrawerNo]) -> Result<Evidence> {
        Ok(Evidence { matches: Some(self.matches(&query.worths(), drawers)?), likenesses: None })
    }
}

/// The vectors, with the query's own.
pub struct ByMeaning<'a>(pub(crate) &'a Vectors, pub(crate) &'a [f32]);

impl CandidateSource for ByMeaning<'_> {
    type Filter = Allowed;

    fn nominate(&self, _: &Query, allowed: &Allowed, count: usize) -> Result<Nominated> {
        Ok(Nominated::up_to(count, self.0.nearest(self.1, allowed, count)?))
    }

    fn evidence(&self, _: &Query, drawers: &[DrawerNo]) -> Result<Evidence> {
        Ok(Evidence { matches: None, likenesses: Some(self.0.likenesses(self.1, drawers)?) })
    }
}

/// The local sources of one search; either may be missing.
pub struct Retrievers<'a> {
    pub keywords: Option<&'a KeywordReader>,
    pub vectors: Option<&'a Vectors>,
    pub query: &'a dyn Awaited,
    /// How well the model reads the query.
    pub legibility: Legibility,
}

/// The query's vector, which is made while keywords are looked up.
pub trait Awaited {
    /// None if there will be none.
    fn wait(&self) -> Option<&[f32]>;
}

impl<F: FnOnce() -> Option<Vec<f32>>> Awaited for LazyCell<Option<Vec<f32>>, F> {
    fn wait(&self) -> Option<&[f32]> {
        self.as_deref()
    }
}

impl<'a> Retrievers<'a> {
    pub fn meaning(&self) -> Option<ByMeaning<'a>> {
        Some(ByMeaning(self.vectors?, self.query.wait()?))
    }
}

impl CandidateSource for Retrievers<'_> {
    type Filter = Allowed;

    fn nominate(&self, query: &Query, allowed: &Allowed, count: usize) -> Result<Nominated> {
        let (keywords, mut nominated) = (self.keywords, Nominated::default());
        let (by_words, by_meaning) = beside(
            || keywords.map(|keywords| keywords.nominate(query, allowed, count)),
            || self.meaning().map(|vectors| vectors.nominate(query, allowed, count)),
        );
        for more in by_words.into_iter().chain(by_meaning) {
            nominated.add(more?);
        }
        Ok(nominated)
    }

    fn evidence(&self, query: &Query, drawers: &[DrawerNo]) -> Result<Evidence> {
        let keywords = self.keywords;
        let (by_words, by_meaning) = beside(
            || keywords.map(|keywords| keywords.evidence(query, drawers)).transpose(),
            || self.meaning().map(|vectors| vectors.evidence(query, drawers)).transpose(),
        );
        Ok(Evidence {
            matches: by_words?.and_then(|it| it.matches),
            likenesses: by_meaning?.and_then(|it| it.likenesses),
        })
    }
}
