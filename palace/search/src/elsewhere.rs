//! Where a drawer's rare words stand besides, such as in the reply that repeated a password.

use std::collections::{BTreeMap, HashSet};

use loci_core::{DrawerNo, Grain, Result, fold, is_stop_word, terms};
use loci_store::{Store, cards};

use crate::bm25::Rarities;
use crate::keywords::KeywordReader;

/// A word is rare if no more drawers hold it than this, or than one in the second number.
const FEW: u64 = 8;
const SHARE: u64 = 5000;
/// Bounds the work for a long output.
const MOST_WORDS: usize = 2000;
const SHOWN: usize = 5;

/// A sentence for each of the drawers that share the most of them.
pub fn describe(store: &Store, keywords: &KeywordReader, gone: &[DrawerNo]) -> Result<Vec<String>> {
    let (mut seen, mut sharing) = (HashSet::new(), BTreeMap::<DrawerNo, Vec<(u64, String)>>::new());
    for drawer in gone.iter().filter_map(|no| cards::indexable(store, *no).transpose()) {
        let (drawer, mut words) = (drawer?, Vec::new());
        let view = drawer.view();
        terms(view.text(), |term, range, grain| {
            let word = &view.text()[range];
            let is_telling = word.len() > 3 && grain == Grain::Whole && !is_stop_word(&fold(word));
            if is_telling && seen.len() < MOST_WORDS && seen.insert(term.to_owned()) {
                words.push((term.to_owned(), word));
            }
        });
        for (term, word) in words {
            let count = keywords.count_holders(&term)?;
            if count <= FEW.max(keywords.count_all() / SHARE) {
                for other in keywords.holders(&term)?.into_iter().filter(|no| !gone.contains(no)) {
                    sharing.entry(other).or_default().push((count, word.to_owned()));
                }
            }
        }
    }
    // A code or a key weighs more than a word that is only rare here.
    let weight = |(count, word): &(u64, String)| {
        (if word.contains(char::is_numeric) { 4000 } else { 1000 }) / count.max(&1)
    };
    let mut sharing: Vec<_> = sharing.into_iter().collect();
    sharing.sort_by_key(|(_, words)| std::cmp::Reverse(words.iter().map(weight).sum::<u64>()));
    let (more, mut sentences) = (sharing.len().saturating_sub(SHOWN), Vec::new());
    for (no, mut words) in sharing.into_iter().take(SHOWN) {
        let Some(card) = cards::get(store, no)?.map(|drawer| drawer.card) else { continue };
        words.sort_by_key(|word| std::cmp::Reverse(weight(word)));
        let words: Vec<String> =
            words.iter().take(SHOWN).map(|(_, word)| format!("{word:?}")).collect();
        let (id, words) = (card.id.short(), words.join(", "));
        sentences.push(format!("drawer {id} in {}/{} still has {words}", card.wing, card.room));
    }
    sentences
        .extend((more > 0).then(|| format!("{more} more drawers have some of its rare words")));
    Ok(sentences)
}
