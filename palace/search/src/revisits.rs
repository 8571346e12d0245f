//! Finding the later conversation that changed what a short exchange set. A value is mostly changed in
//! other words than it was set in, so the query that finds the first misses the second. But the two
//! exchanges are like each other.

use loci_core::changes::odds_of_change;
use loci_core::decisions::settling;
use loci_core::{
    Correction, Drawer, DrawerNo, Grain, Register, Result, Voice, fold, halls, is_stop_word, terms,
};
use loci_store::{Store, cards, turns};

use crate::allowed::Allowed;
use crate::bm25::Rarities;
use crate::query::{Query, QueryTerm, telling_terms};
use crate::source::{ByMeaning, Retrievers};
use crate::vectors::{Likeness, dot};

/// How many of the best-ranked later drawers are tried.
const TRIED: usize = 30;

/// A longer message is a brief, of which a later one changes a part at most.
const SHORT: usize = 400;

/// What counts beside the likeness of the two: the later one's to the query, and their rarest shared word.
const ASKED: f32 = 0.5;
const SHARED_WORD: f32 = 0.15;

/// A rival scores at least this, or in a small palace anything would stand out.
const BY_CHANCE: f32 = 0.6;

/// They are about one matter if the later's lead over its rival, and twice the share of the earlier's
/// words that it holds, add up to this.
const SAME_MATTER: f32 = 0.4;

/// The earlier must have this chance of settling something, and more if no agent acted on it.
const SETTLES: f32 = 0.1;
const SETTLES_UNANSWERED: f32 = 0.5;

pub struct Revisit {
    pub(crate) no: DrawerNo,
    pub(crate) drawer: Drawer,
}

impl Revisit {
    pub(crate) fn mark(&self) -> Box<Correction> {
        let Drawer { card, text, .. } = &self.drawer;
        Box::new(Correction { id: card.id, said_at: card.said_at, text: text.clone() })
    }
}

pub(crate) struct Revisits<'a> {
    store: &'a Store,
    meaning: ByMeaning<'a>,
    rarities: &'a dyn Rarities,
    allowed: &'a Allowed,
    query: &'a Query,
}

/// A person's words with the reply that they got, or a note.
struct Exchange {
    no: DrawerNo,
    words: Drawer,
    reply: Option<Drawer>,
    vector: Vec<f32>,
}

impl<'a> Revisits<'a> {
    /// None unless both words and meaning are at hand.
    pub(crate) fn new(
        store: &'a Store,
        query: &'a Query,
        allowed: &'a Allowed,
        retrievers: &Retrievers<'a>,
    ) -> Option<Self> {
        Some(Self {
            store,
            meaning: retrievers.meaning()?,
            rarities: retrievers.keywords?,
            allowed,
            query,
        })
    }

    /// `ranked` has the drawers to look among, the best first.
    pub(crate) fn of(&self, hit: DrawerNo, ranked: &[DrawerNo]) -> Result<Option<Revisit>> {
        let Some(earlier) = self.exchange(hit)?.filter(Exchange::sets_something) else {
            return Ok(None);
        };
        let ByMeaning(vectors, asked) = self.meaning;
        let floor = vectors.floor()?.unwrap_or(0.0);
        let likeness = |a: &[f32], b: &[f32]| Likeness::new(dot(a, b), floor, 0..0).score;
        let words = Query::new(&earlier.text(), Some(self.rarities))?.terms;
        let all_words: f32 = words.iter().map(QueryTerm::weight).sum();
        let compared = self.after(&earlier, ranked)?.into_iter().map(|later| {
            let held = telling_terms(&later.text());
            let shared =
                words.iter().filter(|it| held.contains_key(&it.text)).map(QueryTerm::weight);
            let score = likeness(&earlier.vector, &later.vector)
                + ASKED * likeness(asked, &later.vector)
                + SHARED_WORD * shared.clone().fold(0.0, f32::max);
            (score, shared.sum::<f32>() / all_words.max(f32::MIN_POSITIVE), later)
        });
        let mut compared: Vec<(f32, f32, Exchange)> = compared.collect();
        compared.sort_by(|a, b| b.0.total_cmp(&a.0));
        let rival = compared.get(1).map_or(BY_CHANCE, |(score, ..)| score.max(BY_CHANCE));
        let is_same_matter = |(score, share, _): &(f32, f32, _)| {
            *score >= rival && score - rival + 2.0 * share >= SAME_MATTER
        };
        let best = compared.into_iter().next().filter(is_same_matter).map(|(.., later)| later);
        Ok(best
            .filter(Exchange::reads_as_a_change)
            .map(|it| Revisit { no: it.no, drawer: it.words }))
    }

    /// Those among the ranked that came later, in other conversations of its wing, and say something else.
    fn after(&self, earlier: &Exchange, ranked: &[DrawerNo]) -> Result<Vec<Exchange>> {
        let (old, mut found, mut tried) = (&earlier.words, Vec::<Exchange>::new(), 0);
        for &no in ranked {
            let is_later =
                cards::meta(self.store, no)?.is_some_and(|it| it.said_at > old.card.said_at);
            tried += usize::from(is_later);
            let is_fit = |later: &Exchange| {
                let Drawer { card, text, .. } = &later.words;
                (card.wing == old.card.wing && card.said_at > old.card.said_at && *text != old.text)
                    && (card.thread.is_none() || card.thread != old.card.thread)
                    && self.allowed.contains(later.no)
                    && found.iter().all(|known| known.no != later.no)
                    && !is_sibling(self.query, &earlier.text(), &later.text())
            };
            let later = (is_later && tried <= TRIED).then(|| self.exchange(no)).transpose()?;
            found.extend(later.flatten().filter(is_fit));
        }
        Ok(found)
    }

    /// The one that a drawer is part of, if that is short and has been embedded.
    fn exchange(&self, part: DrawerNo) -> Result<Option<Exchange>> {
        let Some(meta) = cards::meta(self.store, part)? else { return Ok(None) };
        let no = match meta.voice {
            Voice::Assistant => turns::prompts_before(self.store, part)?.first().copied(),
            _ => (meta.register == Register::Human).then_some(part),
        };
        let Some(no) = no else { return Ok(None) };
        let reply = turns::reply_after(self.store, no)?;
        let is_fit = |it: &Drawer| {
            it.text.len() <= SHORT && !it.card.abandoned && it.card.voice != Voice::Prompt
        };
        // What an agent says on its way is no part of it.
        let words = (part == no || Some(part) == reply).then(|| cards::get(self.store, no));
        let Some(words) = words.transpose()?.flatten().filter(is_fit) else { return Ok(None) };
        let parts: Vec<DrawerNo> = [no].into_iter().chain(reply).collect();
        let Some(vector) = self.meaning.0.joint(self.meaning.1, &parts)? else { return Ok(None) };
        let reply = cards::get_all(self.store, reply)?.pop();
        Ok(reply.iter().all(is_fit).then_some(Exchange { no, words, reply, vector }))
    }
}

impl Exchange {
    fn parts(&self) -> impl Iterator<Item = &Drawer> {
        [&self.words].into_iter().chain(&self.reply)
    }

    fn text(&self) -> String {
        self.parts().map(|part| &*part.text).collect::<Vec<_>>().join("\n")
    }

    fn sets_something(&self) -> bool {
        let least = if self.reply.is_some() { SETTLES } else { SETTLES_UNANSWERED };
        self.words.card.voice != Voice::User || settling(&self.words.text) >= least
    }

    fn reads_as_a_change(&self) -> bool {
        let speaker = |part: &Drawer| halls::speaker(part.card.voice).unwrap_or_default();
        self.parts().map(|part| odds_of_change(&part.text, speaker(part))).sum::<f32>() > 0.0
    }
}

/// Whether the later has another word in the place of one that was asked about, as "the backend
/// tests" has for "the frontend tests". Then it is worded alike, and about something else.
fn is_sibling(query: &Query, earlier: &str, later: &str) -> bool {
    let [old, new] = [earlier, later].map(|text| {
        let mut words = Vec::new();
        terms(text, |term, range, grain| {
            words.extend(
                (grain == Grain::Whole && !is_stop_word(&fold(&text[range])))
                    .then(|| term.to_owned()),
            );
        });
        words
    });
    let is_asked = |word: &String| query.terms.iter().any(|term| term.text == *word);
    let is_dropped = |word: &String| is_asked(word) && !new.contains(word);
    old.array_windows().any(|[first, second]| {
        new.array_windows().any(|[one, other]| {
            (is_dropped(first) && other == second && !old.contains(one))
                || (is_dropped(second) && one == first && is_asked(first) && !old.contains(other))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_thing_in_the_same_words_is_no_amendment() {
        let query = Query::new("the frontend tests", None).unwrap();
        let is = |later| is_sibling(&query, "Run the frontend tests with Jest.", later);
        assert!(is("Switch the backend tests to pytest."));
        assert!(!is("Switch the frontend tests to Vitest."));
        assert!(!is("Jest is too slow, so use Vitest."));
    }
}
