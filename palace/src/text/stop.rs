use std::collections::HashSet;
use std::sync::LazyLock;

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
pub(crate) fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}
