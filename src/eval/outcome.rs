//! One question's result, which is a line of a run's JSON Lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use loci_palace::{Card, Hit, Items, Search, Trial, Weights};
use serde::{Deserialize, Serialize};

use super::retriever::Retriever;
use super::score::{DEPTH, Metric};
use super::{Case, Question};
use crate::cite;

pub(crate) const BASELINE: &str = "plain BM25";

/// Weights are fitted to so many of a question's hits.
const EXPLAINED: usize = 50;

/// A rule of thumb for English. The agent's own tokenizer is not known.
const CHARS_PER_TOKEN: usize = 4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(super) id: String,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) question: String,
    pub(super) is_abstention: bool,
    #[serde(default)]
    pub(super) fold: usize,
    pub(super) threads: Ranking,
    pub(super) messages: Ranking,
    /// The threads that other rankings found, by their names.
    #[serde(default)]
    pub(super) others: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) explained: Vec<Explained>,
    pub(super) milliseconds: f64,
    pub(super) tokens: usize,
}

/// In the benchmark's own labels.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Ranking {
    pub(super) evidence: BTreeSet<String>,
    found: Vec<String>,
}

/// A hit, with the value of each signal that had a say.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Explained {
    pub(super) thread: String,
    pub(super) message: String,
    pub(super) signals: BTreeMap<String, f32>,
}

/// What is ranked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Threads,
    Messages,
}

impl Level {
    pub(super) const EACH: [Self; 2] = [Self::Threads, Self::Messages];
}

impl Outcome {
    /// As it would be, had the threads been ranked in another way.
    pub(super) fn as_ranked_by(&self, other: &str) -> Option<Self> {
        let found = self.others.get(other)?.clone();
        Some(Self { threads: Ranking { found, ..self.threads.clone() }, ..self.clone() })
    }

    /// None if the benchmark marks no evidence at this level.
    pub(super) fn score(&self, level: Level, metric: Metric) -> Option<f64> {
        let Ranking { evidence, found } = match level {
            Level::Threads => &self.threads,
            Level::Messages => &self.messages,
        };
        (!evidence.is_empty()).then(|| metric.of(evidence, found))
    }
}

/// A run that `--out` saved.
pub(super) fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut items =
        Items::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?);
    let items = std::iter::from_fn(|| items.next_item().transpose());
    let outcomes = items.zip(1..).map(|(item, number)| {
        item.and_then(|item| Ok(serde_json::from_str(&item)?)).map_err(|cause| {
            anyhow!(
                "{}, question {number}: {cause}; give a file that `loci eval --out` wrote",
                path.display()
            )
        })
    });
    outcomes.collect()
}

impl Case {
    /// With weights that were fitted without the question's fold.
    pub(crate) fn ask(&self, question: &Question, retriever: &Retriever) -> Result<Outcome> {
        let trial = Trial { held_out: Some(question.fold), without: None };
        let search = Search { trial, ..retriever.search(&question.text, question.now) };
        let labels = |card: &Card| match retriever.places.get(&card.id) {
            Some(place) => {
                let labels = &self.labels[place.thread];
                (labels.thread.clone(), labels.messages[place.message].clone())
            }
            None => (card.thread.map(|id| id.short()).unwrap_or_default(), card.id.short()),
        };
        let threads_by = |trial| -> Result<Vec<String>> {
            let hits = retriever.find(&Search { by_thread: true, trial, ..search.clone() })?;
            Ok(hits.iter().map(|hit| labels(&hit.card).0).collect())
        };
        // The first search also opens the indexes, and so is not the one that is timed.
        let (threads, start) = (threads_by(trial)?, Instant::now());
        let (hits, took) = (retriever.find(&search)?, start.elapsed());

        let plain = retriever.baseline.rank(&question.text).into_iter().take(DEPTH);
        let mut others =
            BTreeMap::from([(BASELINE.to_owned(), plain.map(|it| labels(it).0).collect())]);
        for (name, _) in Weights::signals().filter(|_| retriever.settings.ablate) {
            let ablated = Trial { without: Some(name), ..trial };
            others.insert(format!("without {name}"), threads_by(ablated)?);
        }
        let explain = |hit: Hit| {
            let (thread, message) = labels(&hit.card);
            let signals = hit.signals.iter().map(|it| (it.name.to_owned(), it.value)).collect();
            Explained { thread, message, signals }
        };
        let many = Search { explain: true, limit: EXPLAINED, ..search.clone() };
        let explained = retriever.settings.explain.then(|| retriever.find(&many)).transpose()?;

        let calendar = retriever.calendar(question.now);
        let line = |hit| cite::hit(hit, cite::LINE_CHARS, &calendar).chars().count() + 1;
        Ok(Outcome {
            id: question.id.clone(),
            kind: question.kind.clone(),
            question: question.text.clone(),
            is_abstention: question.is_abstention,
            fold: question.fold,
            threads: Ranking { evidence: question.threads.clone(), found: threads },
            messages: Ranking {
                evidence: question.messages.clone(),
                found: hits.iter().map(|hit| labels(&hit.card).1).collect(),
            },
            others,
            explained: explained.into_iter().flatten().map(explain).collect(),
            milliseconds: took.as_micros() as f64 / 1000.0,
            tokens: hits.iter().map(line).sum::<usize>().div_ceil(CHARS_PER_TOKEN),
        })
    }
}
