//! Knowing a forgotten text again without keeping it.
//!
//! A tombstone covers an id, and the id of a document's section or of a line in a plain chat changes
//! with its text and its file's name. So forgetting leaves a [`Remnant`] of such a file: hashes of
//! its sentences, keyed with a [`Secret`] that goes in no export and to no remote.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use loci_graph::Time;
use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

/// Two texts that share this many sentences are one file, however much else either has.
const SURELY_KIN: usize = 20;
/// Under this many, they must also be most of the newer.
const LIKELY_KIN: usize = 4;
/// A file is found by its forgotten sentences, and by this many of the others in case those changed.
const KEPT_PROBES: usize = 8;
/// Pairs of words keep so few bits that they cannot be strung back into a sentence by guessing.
const PAIR_BITS: u64 = 0xfff;

/// The key of a palace's fingerprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Secret(pub [u8; 32]);

impl Secret {
    fn hash<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> u64 {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        for part in parts {
            hasher.update(part.as_bytes()).update(&[0xff]);
        }
        let hash = hasher.finalize();
        u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
    }

    /// What is kept in place of a path or a name that must still be recognised.
    pub fn pseudonym(&self, name: &str) -> String {
        format!("forgotten-{:016x}", self.hash([name]))
    }

    fn of_words(&self, words: &[Word]) -> u64 {
        self.hash(words.iter().map(|word| word.folded.as_str()))
    }

    fn of_time(&self, time: Time) -> u32 {
        self.hash([&*time.to_string()]) as u32
    }

    /// None for a rule or a fence, which says nothing.
    fn of_sentence(&self, sentence: &str) -> Option<u32> {
        let words = words(sentence);
        (!words.is_empty()).then(|| self.of_words(&words) as u32)
    }

    pub fn of_sentences<'a>(&self, texts: impl Iterator<Item = &'a str>) -> HashSet<u32> {
        texts
            .flat_map(unicode_sentences)
            .filter_map(|sentence| self.of_sentence(sentence))
            .collect()
    }

    /// Each word with the next, and the first and last with the sentence's ends.
    fn of_pairs(&self, sentence: &str) -> BTreeSet<u16> {
        let words = words(sentence);
        let words: Vec<&str> = words.iter().map(|word| word.folded.as_str()).collect();
        let pairs = [""].iter().chain(&words).zip(words.iter().chain(&[""]));
        pairs.map(|(first, second)| (self.hash([*first, *second]) & PAIR_BITS) as u16).collect()
    }
}

/// Put together, they give the text. A line's end also ends one.
pub fn unicode_sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_sentence_bounds()
}

struct Word {
    range: Range<usize>,
    folded: String,
}

/// Not the index's terms, which may change between releases. In a script without spaces, each
/// character is a word.
fn words(text: &str) -> Vec<Word> {
    let runs = text.split_word_bound_indices().flat_map(|(at, run)| {
        let parts = run.split(|c: char| c.is_ascii_punctuation());
        parts.scan(at, |at, part| Some((std::mem::replace(at, *at + part.len() + 1), part)))
    });
    runs.filter(|(_, part)| part.contains(char::is_alphanumeric))
        .map(|(at, part)| Word { range: at..at + part.len(), folded: part.to_lowercase() })
        .collect()
}

/// The texts that `forget --containing` was given, each as a number of words and their hash.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Phrases(BTreeMap<usize, BTreeSet<u64>>);

impl Phrases {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, secret: &Secret, text: &str) {
        let words = words(text);
        if !words.is_empty() {
            self.0.entry(words.len()).or_default().insert(secret.of_words(&words));
        }
    }

    pub fn without(&self, others: &Self) -> Self {
        let none = BTreeSet::new();
        let left = self
            .0
            .iter()
            .map(|(length, hashes)| (*length, hashes - others.0.get(length).unwrap_or(&none)));
        Self(left.filter(|(_, hashes)| !hashes.is_empty()).collect())
    }

    /// Those that stand in a text as whole words in any case, as they are spelled there.
    pub fn find<'a>(&self, secret: &Secret, text: &'a str) -> Vec<&'a str> {
        let words = if self.is_empty() { Vec::new() } else { words(text) };
        let mut found = Vec::new();
        for (length, hashes) in &self.0 {
            let windows = words.windows((*length).max(1));
            let phrases = windows.filter(|window| hashes.contains(&secret.of_words(window)));
            found.extend(phrases.map(|it| &text[it[0].range.start..it[it.len() - 1].range.end]));
        }
        found
    }
}

/// What is left of a file without ids after some of it was forgotten.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remnant {
    kept: BTreeSet<u32>,
    /// Each forgotten sentence with its pairs of words, by which it is known after an edit.
    gone: BTreeMap<u32, BTreeSet<u16>>,
    /// When the forgotten messages were said; none for a document.
    times: BTreeSet<u32>,
    pub phrases: Phrases,
}

impl Remnant {
    /// Takes the texts that are forgotten now, each with its time if it is a message, and all that stay.
    pub fn learn<'a>(
        &mut self,
        secret: &Secret,
        gone: impl Iterator<Item = (&'a str, Option<Time>)>,
        kept: impl Iterator<Item = &'a str>,
    ) {
        self.kept = secret.of_sentences(kept).into_iter().collect();
        for (text, time) in gone {
            self.times.extend(time.map(|time| secret.of_time(time)));
            for sentence in unicode_sentences(text) {
                let hash = secret.of_sentence(sentence);
                self.gone.extend(hash.map(|hash| (hash, secret.of_pairs(sentence))));
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.kept.extend(&other.kept);
        self.merge_gone(other);
    }

    /// For an older state of the same file, some of whose kept sentences may be forgotten now.
    pub fn merge_gone(&mut self, other: &Self) {
        self.gone.extend(other.gone.clone());
        self.times.extend(&other.times);
        for (length, hashes) in &other.phrases.0 {
            self.phrases.0.entry(*length).or_default().extend(hashes);
        }
    }

    /// The sentences that it is looked up by.
    pub fn probes(&self) -> impl Iterator<Item = u32> {
        self.gone.keys().chain(self.kept.iter().take(KEPT_PROBES)).copied()
    }

    /// Whether these sentences are all the forgotten ones. If they still stand under their
    /// tombstones, any other that is like them was said anew.
    pub fn is_within(&self, sentences: &HashSet<u32>) -> bool {
        self.gone.keys().all(|hash| sentences.contains(hash))
    }

    /// How many of these sentences it has kept, how many it has at all, and how many it has in all.
    fn overlap(&self, sentences: &HashSet<u32>) -> (usize, usize, usize) {
        let gone: Vec<&u32> = self.gone.keys().filter(|hash| !self.kept.contains(hash)).collect();
        let kept = self.kept.iter().filter(|hash| sentences.contains(hash)).count();
        let shared = kept + gone.iter().filter(|hash| sentences.contains(hash)).count();
        (kept, shared, self.kept.len() + gone.len())
    }

    /// Like [`Remnant::is_kin`], for a stretch from the middle of a file.
    pub fn is_surely_kin(&self, sentences: &HashSet<u32>) -> bool {
        self.overlap(sentences).1 >= SURELY_KIN
    }

    /// Whether a file with these sentences is this one, renamed or copied and perhaps edited. A later
    /// conversation that says the forgotten thing again shares nothing else, and is not.
    pub fn is_kin(&self, sentences: &HashSet<u32>, is_document: bool) -> bool {
        let (kept, shared, all) = self.overlap(sentences);
        let (is_most_of_old, is_half_of_new) = (2 * shared > all, 2 * shared >= sentences.len());
        if is_document {
            return is_most_of_old || is_half_of_new || shared >= SURELY_KIN;
        }
        // Of a lone message, nothing else can be shared.
        let has_context = if all > 1 { 2 * kept >= self.kept.len() } else { sentences.len() == 1 };
        (has_context && is_most_of_old && (is_half_of_new || shared >= LIKELY_KIN))
            || shared >= SURELY_KIN
    }

    /// Whether a message of this time may be one of the forgotten.
    pub fn covers_time(&self, secret: &Secret, time: Time) -> bool {
        self.times.is_empty() || self.times.contains(&secret.of_time(time))
    }

    /// A text without its forgotten sentences; none if it has no such. It is empty if all that is left
    /// was also part of what was forgotten, as a common heading is.
    pub fn strip(&self, secret: &Secret, text: &str) -> Option<String> {
        let (mut left, mut has_lost, mut has_its_own) = (String::new(), false, false);
        for sentence in unicode_sentences(text) {
            if let Some(hash) = secret.of_sentence(sentence) {
                let is_gone = self.gone.contains_key(&hash);
                if !self.kept.contains(&hash) && (is_gone || self.resembles(secret, sentence)) {
                    has_lost = true;
                    continue;
                }
                has_its_own |= !is_gone;
            }
            left.push_str(sentence);
        }
        has_lost.then(|| if has_its_own { left } else { String::new() })
    }

    /// Three fifths of the shorter's pairs survive a changed word, or lines that were broken anew.
    fn resembles(&self, secret: &Secret, sentence: &str) -> bool {
        let pairs = secret.of_pairs(sentence);
        let is_alike = |gone: &BTreeSet<u16>| {
            let shared = gone.intersection(&pairs).count();
            shared >= 2 && 5 * shared >= 3 * gone.len().min(pairs.len())
        };
        self.gone.values().any(is_alike) || !self.phrases.find(secret, sentence).is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: Secret = Secret([7; 32]);

    #[test]
    fn a_forgotten_sentence_is_known_after_an_edit_and_its_new_neighbours_stay() {
        let mut remnant = Remnant::default();
        let gone = "## Safe\nThe spare key lies under the third flowerpot.\nPIN: 4711\n";
        remnant.learn(&SECRET, [(gone, None)].into_iter(), ["Berths are free."].into_iter());
        for (text, left) in [
            ("The spare key lies under the THIRD flowerpot!", Some("")),
            (
                "The spare key now lies under the third flowerpot. Feed the cat.",
                Some("Feed the cat."),
            ),
            ("The spare key lies under\nthe third flowerpot.\n", Some("")),
            ("PIN: 4711 (old)\nPIN: 9999\n", Some("PIN: 9999\n")),
            ("Berths are free. The key to the shed is lost.", None),
        ] {
            assert_eq!(remnant.strip(&SECRET, text).as_deref(), left, "{text}");
        }
    }

    #[test]
    fn a_phrase_is_found_in_any_case_and_only_as_whole_words() {
        let mut phrases = Phrases::default();
        phrases.add(&SECRET, "Project Heron");
        phrases.add(&SECRET, "苍鹭");
        assert_eq!(phrases.find(&SECRET, "/work/project_HERON.md"), ["project_HERON"]);
        assert_eq!(phrases.find(&SECRET, "关于苍鹭的事"), ["苍鹭"]);
        assert!(phrases.find(&SECRET, "project herons").is_empty());
    }
}
