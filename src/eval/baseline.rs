//! Plain BM25, with each thread's prompts and replies as one document: what ranking has to beat.
//! It shares only its terms with the product.

use std::collections::{HashMap, HashSet};

use loci_palace::{Card, Drawer, Voice, terms};

/// The textbook's settings.
const K1: f32 = 1.2;
const B: f32 = 0.75;

pub(super) struct Baseline(Vec<Document>);

struct Document {
    /// One of its drawers, which stands for it.
    card: Card,
    counts: HashMap<String, f32>,
    length: f32,
}

impl Baseline {
    pub(super) fn new(drawers: Vec<Drawer>) -> Self {
        let (mut documents, mut places) = (Vec::new(), HashMap::new());
        let is_prose =
            |it: &Drawer| matches!(it.card.voice, Voice::User | Voice::Prompt | Voice::Assistant);
        for Drawer { card, text, .. } in drawers.into_iter().filter(is_prose) {
            let place = *places.entry(card.thread).or_insert(documents.len());
            if place == documents.len() {
                documents.push(Document { card, counts: HashMap::new(), length: 0.0 });
            }
            let Document { counts, length, .. } = &mut documents[place];
            terms(&text, |term, _, _| {
                *counts.entry(term.to_owned()).or_default() += 1.0;
                *length += 1.0;
            });
        }
        Self(documents)
    }

    /// A drawer of each thread that has a word of the query, the best thread's first.
    pub(super) fn rank(&self, query: &str) -> Vec<&Card> {
        let (all, mut wanted) = (self.0.len() as f32, HashSet::new());
        let usual = self.0.iter().map(|it| it.length).sum::<f32>() / all;
        let mut scored: Vec<_> = self.0.iter().map(|it| (0.0, it)).collect();
        terms(query, |term, _, _| {
            if !wanted.insert(term.to_owned()) {
                return;
            }
            let holders = self.0.iter().filter(|it| it.counts.contains_key(term)).count() as f32;
            let rarity = (1.0 + (all - holders + 0.5) / (holders + 0.5)).ln();
            for (score, Document { counts, length, .. }) in &mut scored {
                let count = counts.get(term).copied().unwrap_or(0.0);
                *score +=
                    rarity * (K1 + 1.0) * count / (count + K1 * (1.0 - B + B * length / usual));
            }
        });
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().filter(|(score, _)| *score > 0.0).map(|(_, it)| &it.card).collect()
    }
}
