//! The same search on a server. It filters, nominates and counts, and the ranking is the local one.

use std::collections::{HashMap, HashSet};

use loci_models::{Legibility, Reranker};

use super::leanings::Leanings;
use super::rank::{Entrant, Evidence, Ranked};
use super::{
    Census, Hit, Judged, Mode, Query, Search, at_most_of_a_thread, conclude, count_finalists,
    is_enough,
};
use crate::error::Result;
use crate::id::{DrawerNo, ThreadNo};
use crate::index::{Likeness, Match, damping};
use crate::store::{Standing, Store};
use crate::sync::postgres::{Meaning, Nominee, Reader, ServerFilter, ServerWing, Words};

/// Half of a local search's, since each nominee costs the server several lookups.
const POOL: usize = super::POOL / 2;

/// A pool grows no further, however few threads its drawers are of.
const LARGEST_POOL: usize = 6400;

/// On the server, an identifier has no list of its own, and counts this many times instead.
const IDENTIFIER: f32 = 4.0;

/// One search of one server.
pub(crate) struct Afar<'a> {
    pub(crate) store: &'a Store,
    pub(crate) reader: &'a Reader,
    /// The remote's name.
    pub(crate) name: &'a str,
    /// Those that the filter keeps.
    pub(crate) wings: &'a [ServerWing],
    pub(crate) filter: &'a ServerFilter,
    pub(crate) search: &'a Search,
    pub(crate) census: &'a Census,
    pub(crate) reranker: Option<&'a Reranker>,
}

impl Afar<'_> {
    /// The hits for one reading of the query.
    pub(crate) fn run(
        &self,
        text: &str,
        meaning: Option<&Meaning>,
        legibility: Legibility,
    ) -> Result<Vec<Hit>> {
        let by_words = self.search.mode != Mode::Vector || meaning.is_none();
        let (query, words) =
            if by_words { self.weigh(text)? } else { (Query::new(text, None)?, None) };
        let leanings = Leanings::of(self.store, self.search, text, by_words)?;
        let mut size = POOL.max(self.search.limit.saturating_mul(2));
        let judge = |pool: &[Nominee]| {
            self.judge(&query, words.as_ref(), meaning, legibility, &leanings, pool)
        };
        let (pool, mut judged) = loop {
            let (nominees, is_complete) =
                self.nominate(words.as_ref(), meaning, &leanings, size)?;
            let nominated = nominees.len();
            let pool = self.unknown_here(nominees, judge)?;
            // If the best are all here, the local search has found them, and a larger pool would add worse.
            let is_mirrored = nominated - pool.len() >= size;
            let judged = judge(&pool);
            if is_complete
                || is_mirrored
                || size >= LARGEST_POOL
                || is_enough(self.search, &judged.ranked)
            {
                break (pool, judged);
            }
            size *= 4;
        };

        // Twice as many are fetched as are read, since some will prove to repeat others.
        let (of_a_thread, count) = count_finalists(self.search, self.reranker.is_some());
        let mut is_among_first = at_most_of_a_thread(of_a_thread);
        judged.ranked.retain(|ranked| !self.search.by_thread || is_among_first(ranked.thread));
        judged.ranked.truncate(count.saturating_mul(2));
        let nominee = |ranked: &Ranked| &pool[ranked.no.0 as usize];
        let records =
            self.reader.records(&judged.ranked.iter().map(nominee).collect::<Vec<_>>())?;
        let mut records: HashMap<_, _> =
            records.into_iter().map(|found| (found.1.id, found)).collect();
        let read = |no: DrawerNo| {
            let found = records.remove(&pool[no.0 as usize].id);
            Ok(found.map(|(wing, record)| self.store.foreign(record, wing, self.name)))
        };
        conclude(self.search, text, &query, judged, &leanings, self.reranker, read)
    }

    fn weigh(&self, text: &str) -> Result<(Query, Option<Words>)> {
        let query = Query::new(text, Some(self.census))?;
        let holders = |term| self.wings.iter().filter_map(|wing| wing.holders.get(term)).sum();
        let drawers: u64 = self.wings.iter().map(|wing| wing.drawers).sum();
        let identifiers: HashSet<&String> = query.identifiers().map(|term| &term.text).collect();
        let terms = query.terms.iter().map(|term| {
            let boost = if identifiers.contains(&term.text) { IDENTIFIER } else { 1.0 };
            (term.text.clone(), boost * term.worth(), holders(&term.text))
        });
        let usual = self.wings.iter().map(|wing| wing.terms).sum::<u64>().max(1) as f32
            / drawers.max(1) as f32;
        let base = damping(0.0, usual);
        let words =
            Words { terms: terms.collect(), drawers, damping: (base, damping(1.0, usual) - base) };
        Ok((query, Some(words)))
    }

    fn is_home(&self, shelf: &str) -> bool {
        let home = self.search.home.as_deref();
        self.wings
            .iter()
            .any(|wing| wing.shelf == shelf && home.is_some_and(|home| wing.goes_by(home)))
    }

    /// With the best of each part that the search leans towards.
    fn nominate(
        &self,
        words: Option<&Words>,
        meaning: Option<&Meaning>,
        leanings: &Leanings,
        size: usize,
    ) -> Result<(Vec<Nominee>, bool)> {
        let (mut pool, is_complete) = self.reader.nominate(self.filter, words, meaning, size)?;
        let (wanted, mut parts) = (self.search.limit.min(size), Vec::new());
        let mut lean = |is_within: &dyn Fn(&Nominee) -> bool,
                        narrow: &dyn Fn(&mut ServerFilter)| {
            if !is_complete && pool.iter().filter(|nominee| is_within(nominee)).count() < wanted {
                let mut part = self.filter.clone();
                narrow(&mut part);
                parts.push(part);
            }
        };
        if let Some(hall) = leanings.asked_about {
            lean(&|nominee| nominee.hall == Some(hall), &|part| part.halls = Some(vec![hall]));
        }
        if self.wings.iter().any(|wing| self.is_home(&wing.shelf)) {
            lean(&|nominee| self.is_home(&nominee.shelf), &|part| {
                part.wings.retain(|shelf| self.is_home(shelf))
            });
        }
        if let Some(told) = leanings.period.as_ref().map(|period| &period.told) {
            lean(&|nominee| told.contains(&nominee.said_at), &|part| {
                part.since = part.since.max(Some(told.start.millis()));
                part.before = Some(part.before.unwrap_or(i64::MAX).min(told.end.millis()));
            });
        }
        for part in parts {
            pool.extend(self.reader.nominate(&part, words, meaning, wanted)?.0);
        }
        let mut met = HashSet::new();
        pool.retain(|nominee| met.insert(nominee.id));
        Ok((pool, is_complete))
    }

    /// Without what this palace has forgotten, or has a copy of, unless the server's text is later.
    fn unknown_here(
        &self,
        nominees: Vec<Nominee>,
        judge: impl Fn(&[Nominee]) -> Judged,
    ) -> Result<Vec<Nominee>> {
        let (mut unknown, mut copied) = (Vec::new(), Vec::new());
        for nominee in nominees {
            if self.store.known(nominee.id.0)?.is_some() {
                copied.push(nominee);
            } else if !self.store.is_forgotten(nominee.id.0)? {
                unknown.push(nominee);
            }
        }
        if copied.is_empty() {
            return Ok(unknown);
        }
        // Only a record tells how late its text is, so only those that could be hits are fetched.
        let best = judge(&copied).ranked.into_iter().take(self.search.limit);
        let best: Vec<_> = best.map(|ranked| &copied[ranked.no.0 as usize]).collect();
        for (_, record) in self.reader.records(&best)? {
            if self.store.is_outdated_by(&record)? {
                unknown.extend(copied.extract_if(.., |nominee| nominee.id == record.id));
            }
        }
        Ok(unknown)
    }

    /// Drawers and threads are numbered by where they stand in the pool.
    fn judge(
        &self,
        query: &Query,
        words: Option<&Words>,
        meaning: Option<&Meaning>,
        legibility: Legibility,
        leanings: &Leanings,
        pool: &[Nominee],
    ) -> Judged {
        let (mut threads, mut entrants) = (HashMap::new(), Vec::new());
        let (mut matches, mut likenesses) = (HashMap::new(), HashMap::new());
        for (nominee, at) in pool.iter().zip(0..) {
            let &Nominee { id, voice, register, said_at, .. } = nominee;
            let place = nominee.place.map(|(thread, position)| {
                (*threads.entry(thread).or_insert(ThreadNo(at)), position)
            });
            let standing =
                Standing { id, voice, register, thread: place.map(|(thread, _)| thread), said_at };
            let no = DrawerNo(at);
            entrants.push(Entrant {
                no,
                standing,
                place,
                is_favoured: nominee.hall.is_some() && nominee.hall == leanings.asked_about,
                is_at_home: self.is_home(&nominee.shelf),
            });
            if let Some(Words { damping: (base, slope), .. }) = words {
                matches.insert(
                    no,
                    Match {
                        counts: nominee.counts.clone(),
                        damping: base + slope * nominee.length as f32,
                    },
                );
            }
            if let Some(((cosine, passage), meaning)) = nominee.closest.clone().zip(meaning) {
                likenesses.insert(no, Likeness::new(cosine, meaning.floor, passage));
            }
        }
        let evidence = Evidence::new(query, words.map(|_| matches))
            .with(meaning.map(|_| &likenesses), legibility);
        Judged { ranked: evidence.rank(entrants, leanings), likenesses, by_words: words.is_some() }
    }
}

/// Two lists of hits as one, each in its own order.
pub(crate) fn merge(near: Vec<Hit>, far: Vec<Hit>, search: &Search) -> Vec<Hit> {
    let (mut near, mut far) = (near.into_iter().peekable(), far.into_iter().peekable());
    let best = || match (near.peek(), far.peek()) {
        (Some(one), Some(other)) if other.score > one.score => far.next(),
        (Some(_), _) => near.next(),
        (None, _) => far.next(),
    };
    let (mut drawers, mut is_first) = (HashSet::new(), at_most_of_a_thread(1));
    let is_new =
        |hit: &Hit| drawers.insert(hit.card.id) && (!search.by_thread || is_first(hit.card.thread));
    std::iter::from_fn(best).filter(is_new).take(search.limit).collect()
}
