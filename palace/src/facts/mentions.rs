//! Finding the entities that a query names.

use std::cmp::Reverse;
use std::collections::HashSet;

use loci_core::{Fact, Result, fold, is_stop_word, is_unspaced, terms};
use loci_store::Store;

use super::Facts;

const MOST_FACTS: usize = 20;

/// How much of a query is looked through, and the longest name, in words or unspaced characters.
const MOST_PIECES: usize = 64;
const LONGEST_NAME: usize = 8;

impl Facts<'_> {
    pub(crate) fn mentioned_in(&self, query: &str) -> Result<Vec<Fact>> {
        let (_moment, mut facts) = (self.store.snapshot()?, Vec::new());
        add_mentioned(&self.store, query, &mut facts).map(|()| facts)
    }
}

/// Adds what holds now for the entities named in a query. Facts that share more words with it come
/// first, and then the newer.
pub(crate) fn add_mentioned(store: &Store, query: &str, facts: &mut Vec<Fact>) -> Result<()> {
    let graph = store.graph(None);
    if !graph.has_more_assertions_than(0)? {
        return Ok(());
    }
    for name in phrases(query) {
        facts.extend(graph.about(name, Some(store.now()))?);
    }
    let mut seen = HashSet::new();
    facts.retain(|fact| seen.insert(fact.triple.clone()));
    let asked = stems(query);
    // A project has hundreds of derived facts, and many packages are named by common words.
    facts.retain(|fact| {
        let words = format!("{} {}", fact.triple, fact.version.as_ref().map_or("", |_| "version"));
        !fact.derived || is_asked_about(&stems(&words), &stems(&fact.triple.subject), &asked)
    });
    facts.sort_by_cached_key(|fact| {
        Reverse((stems(&fact.triple.to_string()).intersection(&asked).count(), fact.valid_from))
    });
    facts.truncate(MOST_FACTS);
    Ok(())
}

/// Whether a query has more of a fact's words than its subject, or than one alone.
fn is_asked_about(
    fact: &HashSet<String>,
    subject: &HashSet<String>,
    asked: &HashSet<String>,
) -> bool {
    let shared: Vec<&String> =
        fact.intersection(asked).filter(|stem| !is_stop_word(stem)).collect();
    shared.len() > 1 && shared.iter().any(|stem| !subject.contains(*stem))
}

fn stems(text: &str) -> HashSet<String> {
    let mut stems = HashSet::new();
    terms(text, |term, _, _| stems.extend([term.to_owned()]));
    stems
}

/// Every stretch of a query that could be a name, with and without the punctuation around it.
pub(crate) fn phrases(query: &str) -> Vec<&str> {
    let mut pieces: Vec<std::ops::Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, c) in query.char_indices() {
        let is_gap = c.is_whitespace() || matches!(c, ',' | ';');
        match pieces.last_mut() {
            _ if is_gap => {}
            Some(piece) if is_open && !is_unspaced(c) => piece.end = at + c.len_utf8(),
            _ => drop(pieces.push_mut(at..at + c.len_utf8())),
        }
        is_open = !is_gap && !is_unspaced(c);
    }
    pieces.truncate(MOST_PIECES);

    let mut phrases = Vec::new();
    for (at, first) in pieces.iter().enumerate() {
        for last in pieces[at..].iter().take(LONGEST_NAME) {
            let whole = &query[first.start..last.end];
            let unquoted =
                whole.trim_matches(|c| "\"'`“”‘’()[]?!:".contains(c)).trim_end_matches('.');
            let bare = unquoted.trim_matches(|c: char| !c.is_alphanumeric());
            let owner = ["'s", "’s", "'S"].iter().find_map(|ending| bare.strip_suffix(ending));
            // "C++" is not "C".
            let bare = Some(bare).filter(|_| !unquoted.ends_with(['+', '#']));
            phrases.extend([Some(whole), Some(unquoted), bare, owner].into_iter().flatten());
        }
    }
    // "it" is a word and "IT" a name.
    phrases.retain(|phrase| {
        !is_stop_word(&fold(phrase)) || (phrase.len() > 1 && !phrase.contains(char::is_lowercase))
    });
    phrases.sort_unstable();
    phrases.dedup();
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_found_through_punctuation() {
        for (query, name) in [
            ("where is the \"billing api\" hosted?", "billing api"),
            ("what's Zoë’s address", "Zoë"),
            ("do we use C++?", "C++"),
            ("is it on Fly.io.", "Fly.io"),
            ("redis,postgres", "postgres"),
            ("東京の天気", "東京"),
            ("who runs IT", "IT"),
        ] {
            assert!(phrases(query).contains(&name), "{query}");
        }
        assert!(!phrases("is it C++").iter().any(|phrase| ["it", "C"].contains(phrase)));
    }
}
