//! The words that say what a short text is about.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use crate::names::{short_stem, words};
use crate::text::is_stop_word;

const HEAD_BYTES: usize = 4000;

/// The words with which any rule is given or changed.
static PHRASING: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "actually ahead allowed always anymore change changed ever fine forward go going good instead keep let lets like \
    longer make mind must need never now ok okay option please prefer rather really remember rule sure switch thing think use \
    used using want yeah yes".split(' ').collect()
});

pub fn telling_stems(text: &str) -> BTreeSet<String> {
    let is_telling =
        |word: &String| word.len() > 1 && !is_stop_word(word) && !PHRASING.contains(word.as_str());
    words(&text[..text.floor_char_boundary(HEAD_BYTES)])
        .filter(is_telling)
        .map(|word| short_stem(&word))
        .collect()
}
