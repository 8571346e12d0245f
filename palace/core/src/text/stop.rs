//! Words that say too little to search by.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::tokenize::stem;

/// English function words, and the halves of contractions. They are indexed like any other, but
/// a query uses them only when it has nothing else.
static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a about after again all also am an and any are aren as at be because been before being both but by \
     can could couldn d did didn do does doesn doing don each for from had hadn has hasn have haven having \
     he her here hers him his how i if in into is isn it its itself just ll m me more most my myself no \
     nor not of on once only or other our ours out over own re s same she should shouldn so some such t \
     than that the their theirs them then there these they this those through to too until up us ve very \
     was wasn we were weren what when where which while who whom whose why will with would wouldn you \
     your yours"
        .split(' ')
        .collect()
});

/// `word` must be in lower case.
pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

/// Words of asking and doing, which any conversation is full of.
pub static FILLER: LazyLock<HashSet<String>> = LazyLock::new(|| {
    "able above across actually add already always anything ask available back bad based believe better bit change check claude code \
     command commit contain continue correct create current day detail different done else even ever everything exactly examine example excellent \
     figure file find fine first fix follow get git give go good great hello help hey hi implement include instead issue keep know \
     last later let like little look lot make many may maybe mean might mind much must need never new next nice nothing \
     now ok okay one pass please possible pretty project put question quick rather read ready really remember reply right run \
     perfect said say see seem show simple simplest something sorry start step still stuff sure take task tell test thank thing think \
     time today try two understand update use using via wait want way well without word work write yeah yes yet"
        .split(' ')
        .map(|word| stem(word).into_owned())
        .collect()
});

pub fn is_filler(stem: &str) -> bool {
    FILLER.contains(stem)
}
