//! Finding the later conversation that changed what a short exchange set. A value is mostly changed in
//! other words than it was set in, so the query that finds the first misses the second. But the two
//! exchanges are like each other.

use std::collections::HashSet;

use loci_core::changes::odds_of_change;
use loci_core::decisions::settling;
use loci_core::{
    Card, Correction, Drawer, DrawerNo, Grain, Register, Result, Voice, count_words, fold, halls,
    is_stop_word, sentences, terms,
};
use loci_store::{Store, cards, turns};

use crate::allowed::Allowed;
use crate::bm25::Rarities;
use crate::query::{Query, QueryTerm, telling_terms};
use crate::sentence::{only_announces, only_asks};
use crate::source::{ByMeaning, Retrievers};
use crate::vectors::{Likeness, dot};

/// How many of the drawers that are nearest to an exchange are read.
const NEAR: usize = 24;

/// A longer message is a brief, of which a later one changes a part at most. Of a reply, this much is read.
const SHORT: usize = 600;

/// "Yes, do that" tells a reader nothing.
const FEWEST_WORDS: usize = 4;

/// A change that has this overlap with an exchange is another version of it, and no rival.
const ANOTHER_VERSION: f32 = 0.25;

/// A rival is at least this alike, or in a small palace anything would stand out.
const BY_CHANCE: f32 = 0.4;

/// Two are on one matter if their likeness leads any third's by this much, with that share of the
/// overlap of their words. Nine in ten then are.
const SAME_MATTER: f32 = 0.15;
const OVERLAP: f32 = 0.75;

/// The least logarithm of the odds of a change, unless it is only talk. It is low, since most that come back to a settled
/// matter do change it, often without saying so.
const CHANGE: f32 = -2.5;

/// The earlier must have this chance of settling something, and more if no agent acted on it.
const SETTLES: f32 = 0.1;
const SETTLES_UNANSWERED: f32 = 0.5;

/// Which way in time to look from a hit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Later,
    Earlier,
}

/// An exchange on the same matter as a hit.
pub struct Revisit {
    pub(crate) no: DrawerNo,
    pub(crate) drawer: Drawer,
    /// The later of the two.
    pub(crate) mark: Box<Correction>,
    /// The later seems to change the matter, and not only to come back to it.
    pub(crate) is_change: bool,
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
    terms: Vec<QueryTerm>,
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

    pub(crate) fn of(&self, hit: DrawerNo, direction: Direction) -> Result<Option<Revisit>> {
        let may_have_one = |it: &Exchange| direction == Direction::Earlier || it.sets_something();
        let Some(own) = self.exchange(hit)?.filter(may_have_one) else { return Ok(None) };
        let in_order =
            |other| if direction == Direction::Later { (&own, other) } else { (other, &own) };
        let near = self.near(&own)?;
        let candidates = near.iter().filter(|(_, other)| {
            let (earlier, later) = in_order(other);
            earlier.words.card.said_at < later.words.card.said_at
                && earlier.words.text != later.words.text
                && earlier.sets_something()
                && later.tells_something()
                && !is_sibling(self.query, &own.text(), &other.text())
                && !names_another(self.query, &own.text(), &other.text())
        });
        let promise = |(likeness, other): &(f32, Exchange)| likeness + own.overlap(other);
        let Some((likeness, other)) = candidates.max_by(|a, b| promise(a).total_cmp(&promise(b)))
        else {
            return Ok(None);
        };
        let rivals = near.iter().filter(|(_, it)| {
            is_apart(&it.words.card, &other.words.card)
                && (own.overlap(it) < ANOTHER_VERSION || it.odds_of_change() < 0.0)
        });
        let lead = likeness - rivals.map(|(likeness, _)| *likeness).fold(BY_CHANCE, f32::max);
        let (_, later) = in_order(other);
        let Drawer { card, text, .. } = &later.words;
        Ok((lead + OVERLAP * own.overlap(other) >= SAME_MATTER).then(|| Revisit {
            no: other.no,
            drawer: other.words.clone(),
            mark: Box::new(Correction::of(card, text)),
            is_change: later.odds_of_change() >= if later.is_talk() { 0.0 } else { CHANGE },
        }))
    }

    /// The exchanges that are most like one, in other conversations of its wing, each with its likeness.
    fn near(&self, own: &Exchange) -> Result<Vec<(f32, Exchange)>> {
        let (vectors, mut found) = (self.meaning.0, Vec::<(f32, Exchange)>::new());
        let floor = vectors.floor()?.unwrap_or(0.0);
        for no in vectors.nearest(&own.vector, self.allowed, NEAR)? {
            let other = self.exchange(no)?.filter(|it| {
                it.words.card.wing == own.words.card.wing
                    && is_apart(&it.words.card, &own.words.card)
                    && self.allowed.contains(it.no)
                    && found.iter().all(|(_, known)| known.no != it.no)
            });
            let likeness = |it: &Exchange| Likeness::new(dot(&own.vector, &it.vector), floor, 0..0);
            found.extend(other.map(|it| (likeness(&it).score, it)));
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
        let mut exchange = Exchange { no, words, reply, vector, terms: Vec::new() };
        exchange.terms = Query::new(&exchange.text(), Some(self.rarities))?.terms;
        Ok(Some(exchange))
    }
}

/// Whether two drawers are of different conversations. A note is one of its own.
pub(crate) fn is_apart(one: &Card, other: &Card) -> bool {
    one.thread.ok_or(one.id) != other.thread.ok_or(other.id)
}

impl Exchange {
    fn parts(&self) -> impl Iterator<Item = &Drawer> {
        [&self.words].into_iter().chain(&self.reply)
    }

    fn text(&self) -> String {
        let heads = self.parts().map(|it| &it.text[..it.text.floor_char_boundary(SHORT)]);
        heads.collect::<Vec<_>>().join("\n")
    }

    /// No agent acted on it, and it is no note.
    fn is_talk(&self) -> bool {
        self.words.card.voice == Voice::User && self.reply.is_none()
    }

    fn tells_something(&self) -> bool {
        let text = &self.words.text;
        count_words(text) >= FEWEST_WORDS
            && (self.reply.is_some() || !(only_announces(text) || only_asks(text)))
    }

    fn sets_something(&self) -> bool {
        let least = if self.is_talk() { SETTLES_UNANSWERED } else { SETTLES };
        self.words.card.voice != Voice::User || settling(&self.words.text) >= least
    }

    fn holds(&self, term: &QueryTerm) -> bool {
        self.terms.iter().any(|own| own.text == term.text)
    }

    /// The cosine of their words, by rarity.
    fn overlap(&self, other: &Self) -> f32 {
        let square = |term: &QueryTerm| term.weight().powi(2);
        let [own, others] = [self, other].map(|it| it.terms.iter().map(square).sum::<f32>());
        let shared: f32 = self.terms.iter().filter(|term| other.holds(term)).map(square).sum();
        shared / (own * others).sqrt().max(f32::MIN_POSITIVE)
    }

    fn odds_of_change(&self) -> f32 {
        let speaker = |part: &Drawer| halls::speaker(part.card.voice).unwrap_or_default();
        self.parts().map(|part| odds_of_change(&part.text, speaker(part))).sum()
    }
}

/// Whether the second has another word in the place of one that was asked about, as "the backend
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
    // The first word is mostly the verb, as in "set" and "raise".
    let is_dropped = |word: &String| is_asked(word) && !new.contains(word) && *word != old[0];
    // With more than one gone, it is only put in other words.
    let dropped: HashSet<&String> = old.iter().filter(|word| is_dropped(word)).collect();
    dropped.len() == 1
        && old.array_windows().any(|[first, second]| {
            new.array_windows().any(|[one, other]| {
                (is_dropped(first) && other == second && !old.contains(one))
                    || (is_dropped(second)
                        && one == first
                        && is_asked(first)
                        && !old.contains(other))
            })
        })
}

/// Whether the second lacks a name or number that was asked about, and has another that the first lacks.
fn names_another(query: &Query, first: &str, second: &str) -> bool {
    let is_name = |word: &str| word.starts_with(char::is_uppercase) && word.len() > 1;
    let is_number = |word: &str| word.starts_with(char::is_numeric);
    // Each one's term, if the other text lacks it. A sentence's first word has a capital anyway.
    let only_in = |text: &str, other: &str, is_of_the_kind: &dyn Fn(&str) -> bool| {
        let (others, mut found) = (telling_terms(other), Vec::new());
        for sentence in sentences(text) {
            terms(sentence, |term, range, grain| {
                let is_fit =
                    grain == Grain::Whole && range.start > 0 && is_of_the_kind(&sentence[range]);
                found.extend((is_fit && !others.contains_key(term)).then(|| term.to_owned()));
            });
        }
        found
    };
    [&is_name as &dyn Fn(&str) -> bool, &is_number].into_iter().any(|kind| {
        only_in(first, second, kind)
            .iter()
            .any(|word| query.terms.iter().any(|it| it.text == *word))
            && !only_in(second, first, kind).is_empty()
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
        let query = Query::new("which port did we set", None).unwrap();
        assert!(!is_sibling(&query, "Set the port to 8400.", "Move the port to 8710."));
    }

    #[test]
    fn what_is_said_of_another_name_or_number_is_no_amendment() {
        let is =
            |query, first, second| names_another(&Query::new(query, None).unwrap(), first, second);
        let kept = "Keep logs on the Frankfurt cluster for 30 days.";
        assert!(is("logs in Frankfurt", kept, "For Singapore, keep logs for 60 days."));
        assert!(!is("logs in Frankfurt", kept, "Legal wants those logs for 60 days."));
        assert!(is("PR 88", "Review PR 88.", "Now PR 102."));
    }
}
