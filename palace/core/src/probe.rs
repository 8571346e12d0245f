//! Small linear classifiers over a text's embedding and its words. The words tell "use tabs" from
//! "don't use tabs", which embed alike, and they stand in until a text has been embedded.
//!
//! `just train` fits the weights in `probes/` to the model-written text in `probes/training/`. It has to be
//! run again when [`features`] changes.

use std::hash::Hasher;

use fnv::FnvHasher;

use crate::text::{is_unspaced, sentences};

/// The embedding models that there are weights for, and how much each one's vector counts beside the
/// words: more where all its vectors lie close together. With any other model, the words alone decide.
pub const MODELS: [(&str, f32); 2] = [
    ("sentence-transformers/all-MiniLM-L6-v2", 0.7),
    ("ibm-granite/granite-embedding-97m-multilingual-r2", 1.5),
];

/// Words are hashed into this many features. Those of the embedding come after them.
pub const BUCKETS: usize = 8192;

/// A weight is stored in a signed byte, as a multiple of this.
pub const STEP: f32 = 0.1;

/// How a message begins tells what it is.
pub const HEAD_BYTES: usize = 700;

/// How much less each sentence, and each ten words of one, counts than the first.
const FADE: f32 = 0.3;

/// About the length of the words' features in a sentence or two.
const USUAL_LENGTH: f32 = 7.0;

/// A text's embedding.
pub struct Meaning<'a> {
    pub model: &'a str,
    pub vector: Vec<f32>,
}

impl Meaning<'_> {
    /// Which set of weights is for its model, and its vector as they take it.
    pub fn scaled(&self) -> Option<(usize, Vec<f32>)> {
        let nth = MODELS.iter().position(|(name, _)| *name == self.model)?;
        Some((1 + nth, self.vector.iter().map(|value| value * MODELS[nth].1).collect()))
    }
}

pub(crate) struct Probe<const CLASSES: usize> {
    /// For each feature, a weight for each class: with words alone, and then for each of [`MODELS`].
    pub(crate) weights: &'static [&'static [u8]],
}

macro_rules! probe {
    ($name:literal) => {
        $crate::probe::Probe {
            weights: &[
                include_bytes!(concat!("../probes/", $name, "-0.i8")),
                include_bytes!(concat!("../probes/", $name, "-1.i8")),
                include_bytes!(concat!("../probes/", $name, "-2.i8")),
            ],
        }
    };
}
pub(crate) use probe;

impl<const CLASSES: usize> Probe<CLASSES> {
    /// The probability of each class.
    pub(crate) fn judge(
        &self,
        text: &str,
        speaker: &str,
        meaning: Option<&Meaning>,
    ) -> [f32; CLASSES] {
        let (set, vector) = meaning.and_then(Meaning::scaled).unwrap_or_default();
        let (rows, mut scores) = (self.weights[set].as_chunks::<CLASSES>().0, [0.0; CLASSES]);
        for (feature, value) in features(text, speaker, &vector) {
            for (score, weight) in scores.iter_mut().zip(rows.get(feature).into_iter().flatten()) {
                *score += value * f32::from(weight.cast_signed()) * STEP;
            }
        }
        softmax(&mut scores);
        scores
    }
}

pub fn softmax(scores: &mut [f32]) {
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - most).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}

/// Each feature's number and value.
pub fn features(text: &str, speaker: &str, vector: &[f32]) -> Vec<(usize, f32)> {
    let head = text[..text.floor_char_boundary(HEAD_BYTES)].to_lowercase().replace(['\'', '’'], "");
    // What stands between backticks is code.
    let prose = head.split('`').step_by(2).collect::<Vec<_>>().join(" code ");
    let mut found = Vec::with_capacity(prose.len());
    for (nth, sentence) in sentences(&prose).enumerate() {
        let mut before = "^";
        for (place, word) in words(sentence).chain(["$"]).enumerate() {
            let value = (1.0 + FADE * (nth as f32 + place as f32 / 10.0)).recip();
            let mut add = |kind, part| found.push((bucket(kind, part), value));
            add("", word);
            add(before, word);
            if word.len() > 4 {
                // Its stem and its ending, roughly.
                add("<", &word[..word.ceil_char_boundary(4)]);
                add(">", &word[word.floor_char_boundary(word.len() - 3)..]);
            }
            if nth == 0 && place < 3 {
                add("^^", word);
            }
            before = word;
        }
    }
    let mut seen = [false; BUCKETS];
    found.retain(|(bucket, _)| !std::mem::replace(&mut seen[*bucket], true));
    // Half normalised: a long text neither drowns its few telling words nor outweighs a short one.
    let length = found.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
    let scale = (USUAL_LENGTH * length).sqrt().recip();
    let words = found.into_iter().map(|(bucket, value)| (bucket, value * scale));
    let meaning = (BUCKETS..).zip(vector.iter().copied());
    words.chain([(bucket("#", speaker), 0.7)]).chain(meaning).collect()
}

/// A telling mark, and a letter of a script without spaces, is a word of its own.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_alone = |c: char| matches!(c, '?' | '!' | ':' | ',' | '？') || is_unspaced(c);
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && !is_alone(c));
        let first = rest.chars().next()?;
        let end = rest.find(|c: char| !c.is_alphanumeric() || is_alone(c)).unwrap_or(rest.len());
        let word;
        (word, rest) = rest.split_at(end.max(first.len_utf8()));
        Some(word)
    })
}

fn bucket(before: &str, word: &str) -> usize {
    let mut hasher = FnvHasher::default();
    [before, " ", word].iter().for_each(|part| hasher.write(part.as_bytes()));
    // The high bits are the well mixed ones.
    (hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize % BUCKETS
}
