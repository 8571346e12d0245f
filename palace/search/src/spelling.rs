//! What was meant by a word that no drawer holds: the same name in another style, or a word one slip away.
//!
//! The index has only stems, which are nearer to each other than their words are. So a guess counts
//! only if a drawer really spells it so.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use loci_core::{Grain, Result, fold, stem, terms};
use loci_store::{Store, cards};
use serde::Serialize;

use crate::allowed::Allowed;
use crate::bm25::Rarities;
use crate::keywords::KeywordReader;

/// A shorter word is one slip from too many others, and a longer one was not typed.
const LETTERS: Range<usize> = 6..48;

const LONG: usize = 9;
const VOWELS: [char; 5] = ['a', 'e', 'i', 'o', 'u'];

/// A query with more unknown words than this is in another language, or was pasted.
const MOST_UNKNOWN: usize = 6;

/// So many drawers are read for the spelling of a stem.
const WITNESSES: usize = 8;

/// A word of a query, and the one that was searched in its place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Respelled {
    pub written: String,
    pub searched: String,
    #[serde(skip)]
    range: Range<usize>,
}

impl Respelled {
    /// The query as it is searched. `all` are in its order.
    pub fn apply(all: &[Self], query: &str) -> String {
        let mut query = query.to_owned();
        all.iter().rev().for_each(|it| query.replace_range(it.range.clone(), &it.searched));
        query
    }
}

pub struct Speller<'a> {
    pub store: &'a Store,
    pub keywords: &'a KeywordReader,
    pub allowed: &'a Allowed,
    /// Whether something is a word in its own right, and so no slip.
    pub is_word: &'a dyn Fn(&str) -> bool,
}

impl Speller<'_> {
    pub fn check(&self, query: &str) -> Result<Vec<Respelled>> {
        let mut wholes = Vec::new();
        terms(query, |term, range, grain| {
            wholes.extend((grain == Grain::Whole).then(|| (term.to_owned(), range)));
        });
        let mut unknown = Vec::new();
        for (term, range) in wholes.into_iter().filter(|(_, range)| LETTERS.contains(&range.len()))
        {
            if term.is_ascii() && self.keywords.count_holders(&term)? == 0 {
                unknown.push(range);
            }
            if unknown.len() > MOST_UNKNOWN {
                return Ok(Vec::new());
            }
        }
        let mut all = Vec::new();
        for range in unknown {
            let written = &query[range.clone()];
            if let Some(searched) = self.commonest(self.guesses(written))? {
                all.push(Respelled { written: written.to_owned(), searched, range });
            }
        }
        Ok(all)
    }

    /// In lower case.
    fn guesses(&self, written: &str) -> HashSet<String> {
        let mut parts = Vec::new();
        terms(written, |_, range, grain| {
            let part = &written[range];
            let is_last_level = grain == Grain::Part && part.chars().all(char::is_alphanumeric);
            parts.extend(is_last_level.then(|| fold(part).into_owned()));
        });
        let word = fold(written);
        match parts.concat() == word.replace(['_', '-'], "") {
            true => ["", "_", "-"].map(|joiner| parts.join(joiner)).into(),
            false
                if word.bytes().all(|byte| byte.is_ascii_lowercase()) && !(self.is_word)(&word) =>
            {
                slips(&word)
            }
            false => HashSet::new(),
        }
    }

    /// The guess that the most drawers hold, as one of them spells it.
    fn commonest(&self, guesses: HashSet<String>) -> Result<Option<String>> {
        let mut known = BTreeSet::new();
        for term in guesses.iter().map(|guess| stem(guess)).collect::<HashSet<_>>() {
            if let holders @ 1.. = self.keywords.count_holders(&term)? {
                known.insert((holders, term));
            }
        }
        for (_, term) in known.iter().rev() {
            let holders = self.keywords.holders(term)?.into_iter().rev();
            for no in holders.filter(|no| self.allowed.contains(*no)).take(WITNESSES) {
                let Some(drawer) = cards::indexable(self.store, no)? else { continue };
                let (view, mut found) = (drawer.view(), None);
                terms(view.text(), |own, range, _| {
                    let spelled = &view.text()[range];
                    if own == term && guesses.contains(&*fold(spelled)) {
                        found.get_or_insert_with(|| spelled.to_owned());
                    }
                });
                if found.is_some() {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }
}

/// With a letter dropped, added, changed or swapped with the next. People seldom miss the first.
fn slips(word: &str) -> HashSet<String> {
    let mut all = HashSet::new();
    for at in 1..=word.len() {
        let (head, tail) = word.split_at(at);
        let after = tail.get(1..).unwrap_or_default();
        all.insert(format!("{head}{after}"));
        for letter in 'a'..='z' {
            all.insert(format!("{head}{letter}{tail}"));
            // Another consonant in a short word mostly makes another word: `subnet`, `subset`.
            if word.len() >= LONG || (tail.starts_with(VOWELS) && VOWELS.contains(&letter)) {
                all.insert(format!("{head}{letter}{after}"));
            }
        }
        if let Some(rest) = tail.get(2..) {
            all.insert(format!("{head}{}{}{rest}", &tail[1..2], &tail[..1]));
        }
    }
    all
}
