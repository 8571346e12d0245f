//! A server as a corpus. It filters, nominates and counts, and the ranking is the local one.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use loci_core::{Drawer, DrawerNo, DrawerRecord, Key, Result, ThreadNo};
use loci_search::{
    Bias, Candidate, CandidateSource, Corpus, Evidence, Likeness, Match, Nominated, Query,
    Question, damping, rank,
};
use loci_store::{DrawerMeta, Store, cards, drawers, is_outdated_by, tombstones};
use loci_sync::{QueryVector, Reader, ServerFilter, ServerHit, ServerWing, WeightedTerms};

use crate::remotes::NamedServer;

/// A pool grows no further, however few threads its drawers are of.
const LARGEST_POOL: usize = 6400;

/// On the server, an identifier has no list of its own, and counts this many times instead.
const IDENTIFIER: f32 = 4.0;

/// One search of one server.
pub(super) struct ServerCorpus<'a> {
    pub(super) store: &'a Store,
    pub(super) reader: &'a Reader,
    pub(super) remote: &'a NamedServer,
    /// Those that the filter keeps.
    pub(super) wings: &'a [ServerWing],
    pub(super) filter: &'a ServerFilter,
    pub(super) question: &'a Question<'a>,
    pub(super) words: Option<WeightedTerms>,
    pub(super) meaning: Option<&'a QueryVector>,
    /// The server sends its evidence with its nominees, which saves a journey.
    pub(super) nominees: RefCell<HashMap<DrawerNo, ServerHit>>,
    pub(super) prefetched: RefCell<HashMap<DrawerNo, Drawer>>,
}

/// What a server has is not numbered here, so the start of its id stands in for a row number.
fn number(id: Key) -> u64 {
    (u128::from_be_bytes(id) >> 64) as u64
}

pub(super) fn weigh(query: &Query, wings: &[ServerWing]) -> WeightedTerms {
    let holders = |term| wings.iter().filter_map(|wing| wing.holders.get(term)).sum();
    let drawers: u64 = wings.iter().map(|wing| wing.drawers).sum();
    let identifiers: HashSet<&String> = query.identifiers().map(|term| &term.text).collect();
    let terms = query.terms.iter().map(|term| {
        let boost = if identifiers.contains(&term.text) { IDENTIFIER } else { 1.0 };
        (term.text.clone(), boost * term.worth(), holders(&term.text))
    });
    let usual =
        wings.iter().map(|wing| wing.terms).sum::<u64>().max(1) as f32 / drawers.max(1) as f32;
    let base = damping(0.0, usual);
    WeightedTerms { terms: terms.collect(), drawers, damping: (base, damping(1.0, usual) - base) }
}

impl ServerCorpus<'_> {
    fn is_home(&self, shelf: &str) -> bool {
        let home = self.question.search.home.as_deref();
        self.wings.iter().any(|wing| wing.shelf == shelf && home.is_some_and(|it| wing.goes_by(it)))
    }

    fn records(&self, drawers: &[DrawerNo]) -> Result<Vec<(String, DrawerRecord)>> {
        let nominees = self.nominees.borrow();
        self.reader.records(&Vec::from_iter(drawers.iter().map(|no| &nominees[no])))
    }

    fn keep(&self, wing: String, record: DrawerRecord) -> DrawerNo {
        let no = DrawerNo(number(record.id.0));
        let drawer =
            cards::of_record(self.store, record, wing, &self.remote.name, &self.remote.standpoint);
        self.prefetched.borrow_mut().insert(no, drawer);
        no
    }

    /// Those of the drawers that are here too whose text on the server is later. Only a record
    /// tells, so only those that could be hits are fetched.
    fn rewritten(&self, copied: &[DrawerNo]) -> Result<Vec<DrawerNo>> {
        let (question, mut later) = (self.question, Vec::new());
        let best =
            rank(question, &self.evidence(&question.query, copied)?, self.candidates(copied)?);
        let best = Vec::from_iter(best.iter().take(question.search.limit).map(|it| it.no));
        for (_, record) in self.records(&best)? {
            later.extend(
                is_outdated_by(self.store, &record)?.then_some(DrawerNo(number(record.id.0))),
            );
        }
        Ok(later)
    }
}

impl CandidateSource for ServerCorpus<'_> {
    type Filter = ServerFilter;

    /// Without what this palace has forgotten, or has a copy of.
    fn nominate(&self, _: &Query, filter: &ServerFilter, count: usize) -> Result<Nominated> {
        let (nominees, is_complete) =
            self.reader.nominate(filter, self.words.as_ref(), self.meaning, count)?;
        let (all, mut drawers, mut copied) = (nominees.len(), Vec::new(), Vec::new());
        for nominee in nominees {
            let no = DrawerNo(number(nominee.id.0));
            if drawers::lookup(self.store, nominee.id.0)?.is_some() {
                copied.push(no);
            } else if !tombstones::is_forgotten(self.store, nominee.id.0)? && !drawers.contains(&no)
            {
                drawers.push(no);
            }
            self.nominees.borrow_mut().insert(no, nominee);
        }
        if !copied.is_empty() {
            drawers.extend(self.rewritten(&copied)?);
        }
        // If the best are all here, the local search has found them, and a larger pool would add worse.
        let is_mirrored = all - drawers.len() >= count;
        Ok(Nominated { drawers, has_more: !is_complete && !is_mirrored && count < LARGEST_POOL })
    }

    fn evidence(&self, _: &Query, drawers: &[DrawerNo]) -> Result<Evidence> {
        let nominees = self.nominees.borrow();
        let each = || drawers.iter().map(|no| (*no, &nominees[no]));
        let matches =
            self.words.as_ref().map(|WeightedTerms { damping: (base, slope), .. }| {
                let found = |it: &ServerHit| Match {
                    counts: it.counts.clone(),
                    damping: base + slope * it.length as f32,
                };
                each().map(|(no, it)| (no, found(it))).collect()
            });
        let likenesses = self.meaning.map(|meaning| {
            let embedded = each().filter_map(|(no, it)| Some((no, it.closest.clone()?)));
            embedded
                .map(|(no, (cosine, at))| (no, Likeness::new(cosine, meaning.floor, at)))
                .collect()
        });
        Ok(Evidence { matches, likenesses })
    }
}

impl Corpus for ServerCorpus<'_> {
    /// Half of a local search's, since each nominee costs the server several lookups.
    const POOL: usize = 50;

    fn filter(&self) -> &ServerFilter {
        self.filter
    }

    fn narrowed(&self, bias: &Bias) -> Result<Option<ServerFilter>> {
        let mut part = self.filter.clone();
        match bias {
            Bias::Home(_) => part.wings.retain(|shelf| self.is_home(shelf)),
            Bias::Told(time) => {
                part.since = part.since.max(Some(time.start.millis()));
                part.before = Some(part.before.unwrap_or(i64::MAX).min(time.end.millis()));
            }
        }
        Ok((!part.wings.is_empty()).then_some(part))
    }

    fn candidates(&self, drawers: &[DrawerNo]) -> Result<Vec<Candidate>> {
        let nominees = self.nominees.borrow();
        let candidate = |&no: &DrawerNo| {
            let &ServerHit { id, voice, register, said_at, place, ref shelf, .. } = &nominees[&no];
            let place = place.map(|(thread, position)| (ThreadNo(number(thread.0)), position));
            let meta = DrawerMeta { id, voice, register, thread: place.map(|it| it.0), said_at };
            Candidate::new(no, meta, place, self.is_home(shelf))
        };
        Ok(drawers.iter().map(candidate).collect())
    }

    fn prefetch(&self, drawers: &[DrawerNo]) -> Result<()> {
        let mut missing = drawers.to_vec();
        missing.retain(|no| !self.prefetched.borrow().contains_key(no));
        if !missing.is_empty() {
            self.records(&missing)?
                .into_iter()
                .for_each(|(wing, record)| _ = self.keep(wing, record));
        }
        Ok(())
    }

    fn drawer(&self, no: DrawerNo) -> Result<Option<Drawer>> {
        Ok(self.prefetched.borrow().get(&no).cloned())
    }

    fn reply(&self, prompt: DrawerNo) -> Result<Option<DrawerNo>> {
        let Some((wing, reply)) =
            self.reader.reply(self.filter, &self.nominees.borrow()[&prompt])?
        else {
            return Ok(None);
        };
        let is_news = match drawers::lookup(self.store, reply.id.0)? {
            Some(_) => is_outdated_by(self.store, &reply)?,
            None => !tombstones::is_forgotten(self.store, reply.id.0)?,
        };
        Ok(is_news.then(|| self.keep(wing, reply)))
    }
}
