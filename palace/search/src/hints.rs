//! Hints: what memory offers unasked. A search must give its best; a hint must be right or absent.

use std::collections::HashSet;

use loci_core::{Drawer, DrawerNo, Hall, Result, Voice, count_words, is_filler, terms};
use loci_store::{Store, cards, turns};

use crate::allowed::Allowed;
use crate::excerpt;
use crate::query::Query;
use crate::question::ILLEGIBLE;
use crate::request::Hit;
use crate::source::{ByMeaning, CandidateSource, Retrievers};

const MOST_HINTS: usize = 3;
const POOL: usize = 24;

/// How many of the best on their own are judged together with their neighbours, of which each has
/// this many on either side.
const FINALISTS: usize = 12;
const NEIGHBOURS: u32 = 4;

const LONGEST_ASIDE: usize = 300;

/// What each shared word adds to a likeness, if it is as rare as can be, and how many count.
const WORD: f32 = 0.07;
const MOST_WORDS: f32 = 4.0;

/// A passage without a vector scores this much for holding all of the prompt's words.
const WORDS_ALONE: f32 = 0.7;

/// What the best must score. All of these were set on `tests/data/hints/tuning-*.json`.
const CLEAR: f32 = 0.46;
/// In a large palace something always comes that close, so it must also stand out from the last
/// finalist, unless it is beyond doubt.
const STANDS_OUT: f32 = 0.1;
const BEYOND_DOUBT: f32 = 0.8;
/// How far the second and third may fall behind it.
const NEARLY: f32 = 0.12;

pub fn find_hints(
    store: &Store,
    prompt: &str,
    candidates: &Allowed,
    given: &[Drawer],
    retrievers: &Retrievers,
) -> Result<Vec<Hit>> {
    let query = Query::new(prompt, retrievers.keywords.map(|keywords| keywords as _))?;
    if is_routine(prompt, &query) {
        return Ok(Vec::new());
    }
    // To a model that cannot read the prompt, any text in its script is a close match.
    let retrievers = &Retrievers {
        vectors: retrievers.vectors.filter(|_| retrievers.legibility.script > ILLEGIBLE),
        ..*retrievers
    };
    let judge = Judge { store, query: &query, candidates, retrievers };
    let mut finalists = judge.read(&retrievers.nominate(&query, candidates, POOL)?.drawers)?;
    finalists.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score));
    finalists.truncate(FINALISTS);
    let background = finalists.get(FINALISTS - 1).map_or(0.0, |last| last.hit.score);

    let mut hits = Vec::new();
    for finalist in finalists {
        hits.extend(judge.finish(finalist)?);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.card.said_at.cmp(&a.card.said_at)));
    let best = hits.first().map_or(0.0, |best| best.score);

    if best < CLEAR.max(background + STANDS_OUT).min(BEYOND_DOUBT) {
        return Ok(Vec::new());
    }
    let mut texts = HashSet::new();
    hits.retain(|hit| hit.score >= best - NEARLY && texts.insert(hit.text.clone()));
    hits.truncate(MOST_HINTS);
    // Only now, or asking again would bring ever poorer hints.
    hits.retain(|hit| !given.iter().any(|old| old.text.contains(&hit.text)));
    Ok(hits)
}

/// "Run the tests and push" is like many a memory, and needs none.
fn is_routine(prompt: &str, query: &Query) -> bool {
    const CHORES: &str = "branch bug build close compil diff error fail green lint main master merg pr push rebas rerun revert suit undo";
    let is_chore = |stem: &str| is_filler(stem) || CHORES.split(' ').any(|chore| chore == stem);
    let telling = query.terms.iter().filter(|term| !is_chore(&term.text)).count();
    match prompt.contains(['?', '？']) || query.identifiers().next().is_some() {
        true => telling == 0,
        false => telling < 2 || query.terms.len() < 3,
    }
}

struct Judge<'a> {
    store: &'a Store,
    query: &'a Query,
    candidates: &'a Allowed,
    retrievers: &'a Retrievers<'a>,
}

/// A drawer's best passage, scored on its own.
struct Passage {
    no: DrawerNo,
    hit: Hit,
    likeness: Option<f32>,
    /// Which of the query's terms it holds. A whole drawer holds many by chance.
    holds: Vec<bool>,
}

impl Judge<'_> {
    /// Leaves out those that say too little.
    fn read(&self, drawers: &[DrawerNo]) -> Result<Vec<Passage>> {
        let likenesses = self
            .retrievers
            .meaning()
            .map(|ByMeaning(vectors, query)| vectors.likenesses(query, drawers));
        let likenesses = likenesses.transpose()?.unwrap_or_default();
        let mut passages = Vec::new();
        for &no in drawers {
            let Some(drawer) = cards::get(self.store, no)?.filter(says_something) else { continue };
            // "Now let me run the tests:" only leads to a call.
            let is_aside = drawer.card.voice == Voice::Assistant
                && drawer.text.len() < LONGEST_ASIDE
                && drawer.card.hall != Some(Hall::Discoveries);
            if is_aside && turns::leads_to_call(self.store, no)? {
                continue;
            }
            let mut hit = excerpt::hit(drawer, 0.0, self.query, likenesses.get(&no));
            let mut words = HashSet::new();
            for text in hit.card.regarding.iter().chain([&hit.excerpt]) {
                terms(text, |term, _, _| words.extend([term.to_owned()]));
            }
            let holds: Vec<bool> =
                self.query.terms.iter().map(|term| words.contains(&term.text)).collect();
            let likeness = likenesses.get(&no).map(|likeness| likeness.score);
            hit.score = match likeness {
                Some(likeness) => likeness + self.words(|term| holds[term]),
                None => {
                    WORDS_ALONE * self.rarity(|term| holds[term])
                        / self.rarity(|_| true).max(f32::MIN_POSITIVE)
                }
            };
            passages.push(Passage { no, hit, likeness, holds });
        }
        Ok(passages)
    }

    fn rarity(&self, is_held: impl Fn(usize) -> bool) -> f32 {
        let terms = self.query.terms.iter().enumerate();
        terms.filter(|(at, _)| is_held(*at)).map(|(_, term)| term.weight()).sum()
    }

    fn words(&self, is_held: impl Fn(usize) -> bool) -> f32 {
        WORD * self.rarity(is_held).min(MOST_WORDS)
    }

    /// Scores a passage with what was said around it, since a chance likeness stands alone. An
    /// earlier prompt is often the closest match and its reply the thing to know, so that comes too.
    fn finish(&self, Passage { no, mut hit, likeness, holds }: Passage) -> Result<Vec<Hit>> {
        let mut near = turns::prose_around(self.store, no, NEIGHBOURS)?;
        near.retain(|near| self.candidates.contains(*near));
        let near = self.read(&near)?;
        if let (Some(own), Some(ByMeaning(vectors, query))) = (likeness, self.retrievers.meaning())
        {
            let all: Vec<DrawerNo> = near.iter().map(|near| near.no).chain([no]).collect();
            let together = vectors.joint_likeness(query, &all)?;
            hit.score = own.midpoint(together)
                + self.words(|term| holds[term] || near.iter().any(|near| near.holds[term]));
        }
        if hit.card.voice != Voice::User || hit.card.regarding.is_some() {
            return Ok(vec![hit]);
        }
        let only_asks = hit.text.contains(['?', '？']) && hit.card.hall.is_none();
        let reply =
            turns::reply_after(self.store, no)?.filter(|reply| self.candidates.contains(*reply));
        let score = if only_asks { hit.score } else { hit.score - NEARLY / 4.0 };
        let reply =
            self.read(reply.as_slice())?.into_iter().map(|reply| Hit { score, ..reply.hit });
        Ok(reply.chain((!only_asks).then_some(hit)).collect())
    }
}

/// Not "All tests pass", nor a turn that was taken back.
fn says_something(Drawer { card, text, .. }: &Drawer) -> bool {
    let is_meant = matches!(card.voice, Voice::Note | Voice::Diary)
        || matches!(card.hall, Some(Hall::Preferences | Hall::Facts))
        || card.regarding.is_some();
    !card.abandoned && (is_meant || count_words(text) >= 6)
}
