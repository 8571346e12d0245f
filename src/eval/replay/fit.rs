//! Fitting the chance that a hint is useful to labelled replays, by logistic regression.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use loci_palace::FOLDS;

use super::Replayed;
use super::labels::Verdict;
use crate::eval::outcome::read;

/// What a hint on the same subject is worth, if it adds little.
const RELATED: f32 = 0.25;

/// How hard each weight is drawn to 0.
const RESTRAINT: f32 = 0.02;
const ROUNDS: usize = 3000;

struct Example {
    fold: usize,
    values: Vec<f32>,
    worth: f32,
}

/// For each signal, its weight by all the prompts and then without each fold.
pub(crate) fn fit_hints(runs: &[PathBuf]) -> Result<BTreeMap<String, Vec<f32>>> {
    let mut offers = Vec::new();
    for path in runs {
        let before = offers.len();
        for Replayed { fold, weighed, .. } in read(path)? {
            let usable = weighed.into_iter().filter(|it| !it.signals.is_empty());
            offers.extend(usable.filter_map(|it| Some((fold, it.verdict?, it.signals))));
        }
        ensure!(
            offers.len() > before,
            "{} has no labelled signals; save it again with --labels and --explain",
            path.display()
        );
    }
    let names: BTreeSet<&String> = offers.iter().flat_map(|(.., signals)| signals.keys()).collect();
    let examples = offers.iter().map(|(fold, verdict, signals)| Example {
        fold: *fold,
        values: names.iter().map(|name| signals.get(*name).copied().unwrap_or(0.0)).collect(),
        worth: match verdict {
            Verdict::Useful => 1.0,
            Verdict::Related => RELATED,
            Verdict::Noise => 0.0,
        },
    });
    let examples: Vec<Example> = examples.collect();
    let without =
        |fold| descend(examples.iter().filter(|it| Some(it.fold) != fold).collect(), names.len());
    let columns: Vec<Vec<f32>> =
        [None].into_iter().chain((0..FOLDS).map(Some)).map(without).collect();
    let rows = names.iter().enumerate();
    Ok(rows
        .map(|(at, name)| ((*name).clone(), columns.iter().map(|it| it[at]).collect()))
        .collect())
}

/// Newton's step for one weight at a time, which needs neither a rate nor scaled signals.
fn descend(examples: Vec<&Example>, signals: usize) -> Vec<f32> {
    let (mut weights, mut odds) = (vec![0.0f32; signals], vec![0.0f32; examples.len()]);
    for at in (0..signals).cycle().take(ROUNDS * signals) {
        let (mut slope, mut bend) = (RESTRAINT * weights[at], RESTRAINT);
        for (Example { values, worth, .. }, odds) in examples.iter().zip(&odds) {
            let chance = (1.0 + (-odds).exp()).recip();
            slope += (chance - worth) * values[at];
            bend += chance * (1.0 - chance) * values[at].powi(2);
        }
        let step = (-slope / bend).clamp(-1.0, 1.0);
        weights[at] += step;
        odds.iter_mut().zip(&examples).for_each(|(odds, it)| *odds += step * it.values[at]);
    }
    weights
}
