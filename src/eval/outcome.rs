//! One question's result, which is a line of a run's JSON Lines.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::retriever::Retriever;
use super::score::Metric;
use super::{Case, Place, Question};

/// A rule of thumb for English. The agent's own tokenizer is not known.
const CHARS_PER_TOKEN: usize = 4;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(super) id: String,
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) question: String,
    pub(super) is_abstention: bool,
    threads: Ranking,
    messages: Ranking,
    pub(super) milliseconds: f64,
    pub(super) tokens: usize,
}

/// In the benchmark's own labels.
#[derive(Debug, Serialize, Deserialize)]
struct Ranking {
    evidence: BTreeSet<String>,
    found: Vec<String>,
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
    /// None if the benchmark marks no evidence at this level.
    pub(super) fn score(&self, level: Level, metric: Metric) -> Option<f64> {
        let Ranking { evidence, found } = match level {
            Level::Threads => &self.threads,
            Level::Messages => &self.messages,
        };
        (!evidence.is_empty()).then(|| metric.of(evidence, found))
    }
}

impl Case {
    pub(crate) fn ask(&self, question: &Question, retriever: &Retriever) -> Result<Outcome> {
        let retrieved = retriever.retrieve(&question.text, question.now)?;
        let thread = |place: &Place| self.labels[place.thread].thread.clone();
        let message = |place: &Place| self.labels[place.thread].messages[place.message].clone();
        Ok(Outcome {
            id: question.id.clone(),
            kind: question.kind.clone(),
            question: question.text.clone(),
            is_abstention: question.is_abstention,
            threads: Ranking {
                evidence: question.threads.clone(),
                found: retrieved.threads.iter().map(thread).collect(),
            },
            messages: Ranking {
                evidence: question.messages.clone(),
                found: retrieved.messages.iter().map(message).collect(),
            },
            milliseconds: retrieved.took.as_micros() as f64 / 1000.0,
            tokens: retrieved.lines.chars().count().div_ceil(CHARS_PER_TOKEN),
        })
    }
}
