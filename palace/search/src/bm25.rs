//! BM25, with the same arithmetic for a palace and a server.

use loci_core::Result;

/// BM25's two settings: how soon repeating a term stops counting, and how much length is held against a text.
const K1: f32 = 1.2;
const B: f32 = 0.5;

/// BM25's damping for a text of this length, among texts of the usual one.
pub fn damping(length: f32, usual: f32) -> f32 {
    K1 * (1.0 - B + B * length / usual)
}

/// How often a text holds each of a query's terms.
#[derive(Debug, Clone)]
pub struct Match {
    pub counts: Vec<f32>,
    /// The count at which a term reaches half of what it can score. It grows with the text's length.
    pub damping: f32,
}

impl Match {
    /// None of the terms yet, in a text whose length is not held against it.
    pub(crate) fn empty(terms: usize) -> Self {
        Self { counts: vec![0.0; terms], damping: K1 }
    }

    pub(crate) fn score(&self, terms: &[(&str, f32)]) -> f32 {
        self.counts
            .iter()
            .zip(terms)
            .map(|(count, (_, worth))| bm25(*worth, *count, self.damping))
            .sum()
    }
}

pub(crate) fn bm25(worth: f32, count: f32, damping: f32) -> f32 {
    worth * (K1 + 1.0) * count / (count + damping)
}

/// What an index knows of how rare terms are.
pub trait Rarities {
    fn count_holders(&self, term: &str) -> Result<u64>;

    fn count_all(&self) -> u64;

    /// BM25's measure of how rare a term is that so many drawers hold.
    fn idf(&self, holders: u64) -> f32 {
        let (all, holders) = (self.count_all() as f32, holders as f32);
        (1.0 + ((all - holders).max(0.0) + 0.5) / (holders + 0.5)).ln()
    }
}
