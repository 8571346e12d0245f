//! The measures of one ranking, and how sure their means are.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

/// How many results are judged.
pub(super) const DEPTH: usize = 10;
/// 95% of a normal distribution lies within this many standard deviations.
const Z: f64 = 1.959_964;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Metric {
    /// Some of the evidence is among the first so many.
    Any(usize),
    /// All of it is.
    All(usize),
    /// The share of it that is among the first ten.
    Share,
    Ndcg,
    /// One over the rank of the first piece, or 0 if that is not among the first ten.
    ReciprocalRank,
}

impl Metric {
    pub(crate) const EACH: [Self; 9] = {
        use Metric::{All, Any, Ndcg, ReciprocalRank, Share};
        [Any(1), Any(5), Any(10), All(1), All(5), All(10), Share, Ndcg, ReciprocalRank]
    };

    /// From 0 to 1. There must be some evidence. A piece that comes twice counts the first time.
    pub(super) fn of(self, evidence: &BTreeSet<String>, found: &[String]) -> f64 {
        let rank =
            |piece| found.iter().take(DEPTH).position(|label| label == piece).map(|at| at + 1);
        let ranks: Vec<usize> = evidence.iter().filter_map(rank).collect();
        let within = |depth| ranks.iter().filter(|rank| **rank <= depth).count();
        let gain = |sum: f64, rank: usize| sum + 1.0 / (rank as f64 + 1.0).log2();
        match self {
            Self::Any(depth) => f64::from(within(depth) > 0),
            Self::All(depth) => f64::from(within(depth) == evidence.len()),
            Self::Share => ranks.len() as f64 / evidence.len() as f64,
            Self::Ndcg => {
                ranks.iter().copied().fold(0.0, gain)
                    / (1..=evidence.len().min(DEPTH)).fold(0.0, gain)
            }
            Self::ReciprocalRank => ranks.iter().min().map_or(0.0, |first| 1.0 / *first as f64),
        }
    }

    /// Wilson's interval for what is a hit or a miss, and else the normal one. There must be scores.
    pub(super) fn estimate(self, scores: &[f64]) -> Estimate {
        let n = scores.len() as f64;
        let mean = scores.iter().sum::<f64>() / n;
        let (centre, reach) = match self {
            Self::Any(_) | Self::All(_) => {
                let pull = Z * Z / n;
                let reach = Z * (mean * (1.0 - mean) / n + pull / (4.0 * n)).sqrt();
                ((mean + pull / 2.0) / (1.0 + pull), reach / (1.0 + pull))
            }
            _ if scores.len() == 1 => (mean, 1.0),
            _ => {
                let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
                (mean, Z * (squares / (n - 1.0) / n).sqrt())
            }
        };
        Estimate { mean, low: (centre - reach).max(0.0), high: (centre + reach).min(1.0) }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Any(depth) => format!("any@{depth}"),
            Self::All(depth) => format!("all@{depth}"),
            Self::Share => format!("share@{DEPTH}"),
            Self::Ndcg => format!("ndcg@{DEPTH}"),
            Self::ReciprocalRank => "mrr".to_owned(),
        })
    }
}

impl Serialize for Metric {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A mean, with its 95% interval.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Estimate {
    pub(crate) mean: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// The sign test: how often fair coins would split at least this unevenly, either way.
pub(super) fn chance_of_split(better: usize, worse: usize) -> f64 {
    let tosses = (better + worse) as f64;
    // In logarithms, since half to the power of a thousand is beyond a float.
    let (mut sum, mut log_chance) = (0.0, -tosses * std::f64::consts::LN_2);
    for heads in (0..=better.min(worse)).map(|heads| heads as f64) {
        sum += log_chance.exp();
        log_chance += ((tosses - heads) / (heads + 1.0)).ln();
    }
    (2.0 * sum).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a label.
    fn scores(evidence: &str, found: &str) -> [f64; 9] {
        let found: Vec<String> = found.chars().map(String::from).collect();
        Metric::EACH
            .map(|metric| round(metric.of(&evidence.chars().map(String::from).collect(), &found)))
    }

    fn round(number: f64) -> f64 {
        (number * 1e4).round() / 1e4
    }

    #[test]
    fn cases_worked_out_on_paper() {
        assert_eq!(scores("a", "abc"), [1.0; 9]);
        assert_eq!(scores("a", ""), [0.0; 9]);
        assert_eq!(scores("k", "abcdefghijk"), [0.0; 9]);
        // Ranks 2 and 7: (1/log2 3 + 1/3) / (1 + 1/log2 3) = 0.96426 / 1.63093.
        assert_eq!(scores("bg", "abcdefgh"), [0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.5912, 0.5]);
        // Ranks 1 and 5, and one missing: (1 + 1/log2 6) / (1 + 1/log2 3 + 1/2) = 1.38685 / 2.13093.
        assert_eq!(scores("aez", "abcde"), [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.6667, 0.6508, 1.0]);
        // The same piece twice is still one of two: 1 / 1.63093.
        assert_eq!(scores("ab", "aa"), [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.5, 0.6131, 1.0]);
        // More evidence than places, and every place well used.
        assert_eq!(
            scores("abcdefghijkl", "abcdefghij"),
            [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.8333, 1.0, 1.0]
        );
    }

    #[test]
    fn intervals_worked_out_on_paper() {
        let interval = |metric: Metric, scores: &[f64]| {
            let Estimate { mean, low, high } = metric.estimate(scores);
            [mean, low, high].map(round)
        };
        assert_eq!(
            interval(Metric::Any(1), &[[1.0; 8].as_slice(), &[0.0; 2]].concat()),
            [0.8, 0.4902, 0.9433]
        );
        // 1 / (1 + 3.8415/10).
        assert_eq!(interval(Metric::All(5), &[1.0; 10]), [1.0, 0.7225, 1.0]);
        // A standard deviation of 0.11547, over the root of 4, times 1.96.
        assert_eq!(interval(Metric::Ndcg, &[0.4, 0.4, 0.6, 0.6]), [0.5, 0.3868, 0.6132]);
    }

    #[test]
    fn the_sign_test_worked_out_on_paper() {
        // 2 × (1 + 10) / 1024.
        assert_eq!(round(chance_of_split(9, 1)), 0.0215);
        assert_eq!(
            [chance_of_split(0, 0), chance_of_split(4, 4), chance_of_split(2000, 2000)],
            [1.0; 3]
        );
    }
}
