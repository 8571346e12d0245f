//! Fitting the signals' weights to runs that were saved with `--explain`.
//!
//! Scores are read as the odds of being the evidence, among a question's threads and among its messages,
//! and the weights are those that make the real evidence likeliest. Each run counts the same, however
//! many questions it has. Every fit starts from nothing, so a held-out fold has no say in its own weights.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use loci_palace::{FOLDS, Values, Weights};

use super::outcome::{Explained, Outcome, Ranking, read};

/// How much the order of messages counts beside that of threads.
const MESSAGES: f32 = 0.5;

/// Each weight is moved by each of these steps for as long as that helps.
const STEPS: [f32; 5] = [0.32, 0.16, 0.08, 0.04, 0.02];

struct Example {
    fold: usize,
    /// Its share of its run.
    share: f32,
    hits: Vec<Values>,
    threads: Vec<Rival>,
    messages: Vec<Rival>,
}

/// A thread or a message: whether it is evidence, and which hits are of it.
type Rival = (bool, Vec<usize>);

/// For each fitted signal, its weight by all questions and then without each fold.
pub(crate) fn fit(runs: &[PathBuf]) -> Result<BTreeMap<String, Vec<f32>>> {
    let mut examples = Vec::new();
    for path in runs {
        let mut outcomes: Vec<Outcome> = read(path)?;
        outcomes.retain(|it| !it.is_abstention);
        // An answer that came for its question's sake has no signals of its own.
        let is_ranked =
            |hit: &Explained| Weights::signals().any(|(name, _)| hit.signals.contains_key(name));
        outcomes.iter_mut().for_each(|outcome| outcome.explained.retain(is_ranked));
        let has_evidence =
            |it: &Outcome| it.explained.iter().any(|hit| it.threads.evidence.contains(&hit.thread));
        ensure!(
            outcomes.iter().any(has_evidence),
            "{} has no signals of any evidence; save it again with --explain",
            path.display()
        );
        examples.extend(outcomes.iter().map(|it| Example::of(it, (outcomes.len() as f32).recip())));
    }
    let held_out = [None].into_iter().chain((0..FOLDS).map(Some));
    let columns: Vec<Weights> = held_out
        .map(|fold| {
            descend(&examples.iter().filter(|it| Some(it.fold) != fold).collect::<Vec<_>>())
        })
        .collect();
    let fitted = Weights::signals().enumerate().filter(|(_, (_, is_fitted))| *is_fitted);
    Ok(fitted
        .map(|(at, (name, _))| (name.to_owned(), columns.iter().map(|it| it.0[at]).collect()))
        .collect())
}

/// One weight at a time, which needs no gradient, and so takes any formula for a score.
fn descend(examples: &[&Example]) -> Weights {
    let signals = Weights::signals().enumerate();
    let free: Vec<usize> =
        signals.filter(|(_, (_, is_fitted))| *is_fitted).map(|(at, _)| at).collect();
    let mut weights = Weights::default();
    free.iter().for_each(|at| weights.0[*at] = 0.0);
    let loss = |&(weights, sharpness): &(Weights, f32)| -> f32 {
        examples.iter().map(|example| example.loss(&weights, sharpness)).sum()
    };
    let mut best = (weights, 3.0);
    let mut least = loss(&best);
    for step in STEPS {
        let mut is_moving = true;
        while std::mem::take(&mut is_moving) {
            for (at, step) in
                free.iter().map(Some).chain([None]).flat_map(|at| [(at, step), (at, -step)])
            {
                let mut tried = best;
                *at.map_or(&mut tried.1, |at| &mut tried.0.0[*at]) += step;
                let loss = loss(&tried);
                if loss < least * 0.9999 {
                    (best, least, is_moving) = (tried, loss, true);
                }
            }
        }
    }
    best.0
}

impl Example {
    fn of(outcome: &Outcome, share: f32) -> Self {
        let values = |hit: &Explained| {
            let mut names = Weights::signals();
            std::array::from_fn(|_| {
                names.next().and_then(|(it, _)| hit.signals.get(it)).map_or(0.0, |it| *it)
            })
        };
        let rivals = |ranking: &Ranking, label: fn(&Explained) -> &String| {
            let mut hits: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
            for (at, hit) in outcome.explained.iter().enumerate() {
                hits.entry(label(hit)).or_default().push(at);
            }
            hits.into_iter().map(|(label, hits)| (ranking.evidence.contains(label), hits)).collect()
        };
        Self {
            fold: outcome.fold,
            share,
            hits: outcome.explained.iter().map(values).collect(),
            threads: rivals(&outcome.threads, |hit| &hit.thread),
            messages: rivals(&outcome.messages, |hit| &hit.message),
        }
    }

    /// How unlikely each piece of evidence is to beat all that is none, on average.
    fn loss(&self, weights: &Weights, sharpness: f32) -> f32 {
        let scores: Vec<f32> = self.hits.iter().map(|values| weights.score(values)).collect();
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let of = |rivals: &[Rival]| {
            let (mut evidence, mut others) = (Vec::new(), 0.0);
            for (is_evidence, hits) in rivals {
                let score = hits.iter().map(|at| scores[*at]).fold(f32::MIN, f32::max);
                let odds = (sharpness * (score - best)).exp().max(1e-9);
                if *is_evidence { evidence.push(odds) } else { others += odds }
            }
            let surprise: f32 = evidence.iter().map(|odds| (others / odds).ln_1p()).sum();
            surprise / evidence.len().max(1) as f32
        };
        self.share * (of(&self.threads) + MESSAGES * of(&self.messages))
    }
}
