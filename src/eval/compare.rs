//! Two runs, question by question.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::outcome::{Level, Outcome, read};
use super::score::{Metric, chance_of_split};

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    /// How many questions both runs asked, abstentions aside.
    pub(crate) questions: usize,
    #[serde(flatten)]
    pub(crate) levels: BTreeMap<Level, BTreeMap<Metric, Difference>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    pub(crate) before: f64,
    pub(crate) after: f64,
    /// Questions' ids.
    pub(crate) better: Vec<String>,
    pub(crate) worse: Vec<String>,
    /// By the two-sided sign test.
    pub(crate) p: f64,
}

pub(crate) fn compare(before: &Path, after: &Path) -> Result<Comparison> {
    let (before, after) = (read::<Outcome>(before)?, read::<Outcome>(after)?);
    let after: HashMap<_, _> =
        after.iter().map(|outcome| ((&outcome.id, &outcome.question), outcome)).collect();
    let pairs: Vec<(&Outcome, &Outcome)> = before
        .iter()
        .filter(|outcome| !outcome.is_abstention)
        .filter_map(|outcome| Some((outcome, *after.get(&(&outcome.id, &outcome.question))?)))
        .collect();
    ensure!(
        !pairs.is_empty(),
        "the two runs have no question in common; compare runs on the same file"
    );
    let differences = |level| {
        let difference = |metric| Some((metric, Difference::of(&pairs, level, metric)?));
        (level, Metric::EACH.into_iter().filter_map(difference).collect())
    };
    Ok(Comparison { questions: pairs.len(), levels: Level::EACH.map(differences).into() })
}

impl Difference {
    fn of(pairs: &[(&Outcome, &Outcome)], level: Level, metric: Metric) -> Option<Self> {
        let (mut sums, mut better, mut worse, mut n) = ((0.0, 0.0), Vec::new(), Vec::new(), 0.0);
        for (old, new) in pairs {
            let Some((before, after)) = old.score(level, metric).zip(new.score(level, metric))
            else {
                continue;
            };
            (sums, n) = ((sums.0 + before, sums.1 + after), n + 1.0);
            better.extend((after > before).then(|| old.id.clone()));
            worse.extend((after < before).then(|| old.id.clone()));
        }
        let p = chance_of_split(better.len(), worse.len());
        (n > 0.0).then(|| Self { before: sums.0 / n, after: sums.1 / n, better, worse, p })
    }
}
