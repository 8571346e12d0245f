//! Finding the passages that might bear on a prompt, and gathering what is known of each.

use std::collections::HashSet;

use loci_core::decisions::settling;
use loci_core::{Drawer, DrawerNo, Hall, Result, Voice, count_words, terms};
use loci_store::{Store, cards, turns};

use super::odds::{Clues, SURE};
use crate::allowed::Allowed;
use crate::excerpt;
use crate::query::Query;
use crate::request::Hit;
use crate::revisits::{Direction, Revisits};
use crate::source::{ByMeaning, CandidateSource, Retrievers};

const POOL: usize = 24;

/// How many of the best on their own are judged together with their neighbours, of which each has
/// this many on either side.
const FINALISTS: usize = 12;
const NEIGHBOURS: u32 = 4;

const LONGEST_ASIDE: usize = 300;

/// What each shared word adds to a likeness in choosing the finalists, if it is as rare as can be,
/// and how many count.
const WORD: f32 = 0.07;
const MOST_WORDS: f32 = 4.0;

/// A passage without a vector must hold this share of the prompt's words.
const WORDS_ALONE: f32 = 0.66;

/// Among a few drawers nothing comes close by chance, which makes the closest no better.
const CHANCE_LIKENESS: f32 = 0.25;

/// When a prompt is given.
#[derive(Debug, Clone, Copy, Default)]
pub struct Occasion {
    /// Its agent has already answered another, since it began or was compacted.
    pub is_under_way: bool,
    /// For a benchmark: use the weights that were fitted without this fold.
    pub held_out: Option<usize>,
}

pub(super) struct Judge<'a> {
    pub(super) store: &'a Store,
    pub(super) query: &'a Query,
    pub(super) occasion: Occasion,
    pub(super) candidates: &'a Allowed,
    pub(super) retrievers: &'a Retrievers<'a>,
}

/// A drawer's best passage.
struct Passage {
    no: DrawerNo,
    hit: Hit,
    /// Which of the query's terms it holds. A whole drawer holds many by chance.
    holds: Vec<bool>,
}

impl Judge<'_> {
    pub(super) fn weigh_all(&self) -> Result<Vec<Hit>> {
        let pool = self.retrievers.nominate(self.query, self.candidates, POOL)?.drawers;
        let mut finalists = self.read(&pool)?;
        let promise = |it: &Passage| match it.hit.likeness {
            Some(likeness) => likeness + WORD * self.rarity(&it.holds).min(MOST_WORDS),
            None => self.share(&it.holds),
        };
        finalists.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        finalists.truncate(FINALISTS);

        let mut hits = Vec::new();
        for finalist in &finalists {
            hits.extend(self.weigh(finalist, &finalists)?);
        }
        Ok(hits)
    }

    /// Leaves out those that say too little.
    fn read(&self, drawers: &[DrawerNo]) -> Result<Vec<Passage>> {
        let likenesses = self
            .retrievers
            .meaning()
            .map(|ByMeaning(vectors, query)| vectors.likenesses(query, drawers));
        let likenesses = likenesses.transpose()?.unwrap_or_default();
        let mut passages = Vec::new();
        for &no in drawers {
            let Some(drawer) = self.telling(no)? else { continue };
            let hit = excerpt::hit(drawer, 0.0, self.query, likenesses.get(&no));
            let mut words = HashSet::new();
            for text in hit.card.regarding.iter().chain([&hit.excerpt]) {
                terms(text, |term, _, _| words.extend([term.to_owned()]));
            }
            let holds: Vec<bool> =
                self.query.terms.iter().map(|term| words.contains(&term.text)).collect();
            passages.push(Passage { no, hit, holds });
        }
        Ok(passages)
    }

    /// None if it says too little.
    fn telling(&self, no: DrawerNo) -> Result<Option<Drawer>> {
        let Some(drawer) = cards::get(self.store, no)?.filter(says_something) else {
            return Ok(None);
        };
        // "Now let me run the tests:" only leads to a call.
        let is_aside = drawer.card.voice == Voice::Assistant
            && drawer.text.len() < LONGEST_ASIDE
            && drawer.card.hall != Some(Hall::Discoveries);
        Ok((!(is_aside && turns::leads_to_call(self.store, no)?)).then_some(drawer))
    }

    fn weights(&self, holds: &[bool]) -> impl Iterator<Item = f32> {
        self.query.terms.iter().zip(holds).filter(|(_, is)| **is).map(|(term, _)| term.weight())
    }

    fn rarity(&self, holds: &[bool]) -> f32 {
        self.weights(holds).sum()
    }

    fn share(&self, holds: &[bool]) -> f32 {
        self.rarity(holds) / self.rarity(&vec![true; holds.len()]).max(f32::MIN_POSITIVE)
    }

    /// A prompt is most like the problem as it was first put. The thing to know is often the reply,
    /// or what the user then said, so those are weighed too.
    fn weigh(&self, found: &Passage, finalists: &[Passage]) -> Result<Vec<Hit>> {
        let is_prompt =
            |it: &Passage| it.hit.card.voice == Voice::User && it.hit.card.regarding.is_none();
        let is_allowed = |no: &DrawerNo| self.candidates.contains(*no);
        let reply =
            is_prompt(found).then(|| turns::reply_after(self.store, found.no)).transpose()?;
        let reply = self.read(reply.flatten().filter(is_allowed).as_slice())?;
        let (mut near, mut said) = (Vec::new(), Vec::new());
        for no in
            turns::prose_around(self.store, found.no, NEIGHBOURS)?.into_iter().filter(is_allowed)
        {
            if let Some(drawer) = self.telling(no)? {
                near.push(no);
                said.extend((drawer.card.voice == Voice::User).then_some(no));
            }
        }
        near.push(found.no);
        let together = self.retrievers.meaning().filter(|_| found.hit.likeness.is_some());
        let together =
            together.map(|ByMeaning(vectors, query)| vectors.joint_likeness(query, &near));
        let together = together.transpose()?;

        let only_asks = |it: &Passage| {
            is_prompt(it)
                && it.hit.text.contains(['?', '？'])
                && it.hit.card.hall.is_none()
                && it.hit.card.decision.is_none()
        };
        let said = self.read(if together.is_some() { &said } else { &[] })?;
        let weighed = |shown: &Passage| {
            let (score, signals) = match together {
                Some(together) => {
                    self.clues(shown, found, together, finalists)?.weigh(self.occasion.held_out)
                }
                None => (SURE * self.share(&found.holds) / WORDS_ALONE, Vec::new()),
            };
            let mut hit = Hit { score, signals, ..shown.hit.clone() };
            if score >= SURE
                && hit.card.corrected_by.is_none()
                && let Some(revisits) =
                    Revisits::new(self.store, self.query, self.candidates, self.retrievers)
            {
                hit.card.revisited_by = revisits.of(shown.no, Direction::Later)?.map(|it| it.mark);
            }
            Ok(hit)
        };
        reply.iter().chain([found]).chain(&said).filter(|it| !only_asks(it)).map(weighed).collect()
    }

    fn clues(
        &self,
        shown: &Passage,
        found: &Passage,
        together: f32,
        all: &[Passage],
    ) -> Result<Clues> {
        let holds: Vec<bool> = found.holds.iter().zip(&shown.holds).map(|(a, b)| a | b).collect();
        let Hit { card, likeness, .. } = &shown.hit;
        let elsewhere = all.iter().filter(|it| it.hit.card.thread != card.thread);
        let last = all.iter().filter_map(|it| it.hit.likeness).reduce(f32::min);
        let is_conclusion = match card.voice {
            Voice::User => false,
            Voice::Assistant => !turns::leads_to_call(self.store, shown.no)?,
            _ => true,
        };
        Ok(Clues {
            likeness: likeness.or(found.hit.likeness).unwrap_or(0.0),
            together,
            background: last.filter(|_| all.len() == FINALISTS).unwrap_or(0.0).max(CHANCE_LIKENESS),
            rival: elsewhere.filter_map(|it| it.hit.likeness).fold(CHANCE_LIKENESS, f32::max),
            rarest: self.weights(&holds).fold(0.0, f32::max),
            share: self.share(&holds),
            decision: settles(&shown.hit),
            conclusion: is_conclusion.into(),
            opening: (!self.occasion.is_under_way).into(),
        })
    }
}

/// Not "All tests pass", nor a turn that was taken back.
fn says_something(Drawer { card, text, .. }: &Drawer) -> bool {
    let is_meant = matches!(card.voice, Voice::Note | Voice::Diary)
        || matches!(card.hall, Some(Hall::Preferences | Hall::Facts))
        || card.regarding.is_some();
    !card.abandoned && (is_meant || count_words(text) >= 6)
}

/// The chance that the user settled something with it.
pub(super) fn settles(Hit { card, excerpt, .. }: &Hit) -> f32 {
    match card.voice {
        _ if card.decision.is_some() => 1.0,
        Voice::User => settling(excerpt),
        _ => 0.0,
    }
}
