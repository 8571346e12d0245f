//! A run's figures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::outcome::{Level, Outcome};
use super::score::{Estimate, Metric};

#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    pub(crate) levels: BTreeMap<Level, Table>,
    /// The threads as plain BM25 ranks them, and as Loci does without each signal.
    pub(crate) others: BTreeMap<String, Table>,
    pub(crate) median_milliseconds: f64,
    pub(crate) p95_milliseconds: f64,
    /// For ten hits, as an agent is given them.
    pub(crate) mean_tokens: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Table {
    /// Every question but the abstentions.
    pub(crate) overall: Option<Group>,
    pub(crate) by_type: BTreeMap<String, Group>,
    pub(crate) by_fold: BTreeMap<usize, Group>,
    pub(crate) abstention: Option<Group>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Group {
    pub(crate) n: usize,
    #[serde(flatten)]
    pub(crate) metrics: BTreeMap<Metric, Estimate>,
}

impl Summary {
    /// None for a run without questions.
    pub(crate) fn of(outcomes: &[Outcome]) -> Option<Self> {
        let mut times: Vec<f64> = outcomes.iter().map(|outcome| outcome.milliseconds).collect();
        times.sort_by(f64::total_cmp);
        let percentile = |share: usize| times.get(times.len() * share / 100).copied();
        let other = |name: &String| {
            let outcomes: Vec<_> = outcomes.iter().filter_map(|it| it.as_ranked_by(name)).collect();
            (name.clone(), Table::of(&outcomes, Level::Threads))
        };
        Some(Self {
            others: outcomes.first()?.others.keys().map(other).collect(),
            median_milliseconds: percentile(50)?,
            p95_milliseconds: percentile(95)?,
            mean_tokens: outcomes.iter().map(|outcome| outcome.tokens).sum::<usize>()
                / outcomes.len(),
            levels: Level::EACH.map(|level| (level, Table::of(outcomes, level))).into(),
        })
    }
}

impl Table {
    fn of(outcomes: &[Outcome], level: Level) -> Self {
        let (abstentions, others): (Vec<_>, Vec<_>) =
            outcomes.iter().partition(|outcome| outcome.is_abstention);
        Self {
            overall: Group::of(&others, level),
            by_type: Group::by(&others, level, |outcome| outcome.kind.clone()),
            by_fold: Group::by(&others, level, |outcome| outcome.fold),
            abstention: Group::of(&abstentions, level),
        }
    }
}

impl Group {
    fn by<K: Ord>(
        outcomes: &[&Outcome],
        level: Level,
        key: fn(&Outcome) -> K,
    ) -> BTreeMap<K, Self> {
        let mut groups: BTreeMap<K, Vec<&Outcome>> = BTreeMap::new();
        outcomes.iter().for_each(|outcome| groups.entry(key(outcome)).or_default().push(outcome));
        groups
            .into_iter()
            .filter_map(|(key, group)| Some((key, Self::of(&group, level)?)))
            .collect()
    }

    fn of(outcomes: &[&Outcome], level: Level) -> Option<Self> {
        let scores = |metric| -> Vec<f64> {
            outcomes.iter().filter_map(|outcome| outcome.score(level, metric)).collect()
        };
        let n = scores(Metric::Share).len();
        (n > 0).then(|| Self {
            n,
            metrics: Metric::EACH.map(|metric| (metric, metric.estimate(&scores(metric)))).into(),
        })
    }
}
