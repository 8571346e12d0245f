//! How much each signal counts, and how their values make a score. The fitted ones are in `weights.tsv`.

use std::sync::LazyLock;

use super::signals::SIGNALS;
use crate::fitted::{self, FOLDS};
use crate::question::Question;
use crate::request::{Role, Trial};

/// A value for each signal, in the order of their table.
pub type Values = [f32; SIGNALS.len()];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Weights(pub Values);

static FITTED: LazyLock<[Weights; 1 + FOLDS]> = LazyLock::new(|| {
    let columns =
        fitted::columns(include_str!("weights.tsv"), SIGNALS.each_ref().map(|it| it.name));
    columns
        .map(|fitted| Weights(std::array::from_fn(|at| SIGNALS[at].weight.unwrap_or(fitted[at]))))
});

/// Those that searches use.
impl Default for Weights {
    fn default() -> Self {
        FITTED[0]
    }
}

impl Weights {
    pub(super) fn of(question: &Question) -> Self {
        let Trial { held_out, without } = question.search.trial;
        let mut weights = FITTED[fitted::column(held_out)];
        for (weight, signal) in weights.0.iter_mut().zip(&SIGNALS) {
            if !question.is_by_words {
                // Asked for meaning alone, give exactly that.
                *weight = f32::from(matches!(signal.name, "meaning" | "home"));
            }
            if without == Some(signal.name) {
                *weight = 0.0;
            }
        }
        weights
    }

    /// Each signal's name, and whether its weight is fitted.
    pub fn signals() -> impl Iterator<Item = (&'static str, bool)> {
        SIGNALS.iter().map(|signal| (signal.name, signal.weight.is_none()))
    }

    pub fn score(&self, values: &Values) -> f32 {
        let (mut sum, mut factor, mut bonus) = (0.0, 1.0, 0.0);
        for ((signal, weight), value) in SIGNALS.iter().zip(self.0).zip(values) {
            match signal.role {
                Role::Relevance | Role::Support => sum += weight * value,
                Role::Factor => factor *= 1.0 + weight * value,
                Role::Bonus => bonus += weight * value,
            }
        }
        factor * sum + bonus
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fitted_signal_has_a_weight_in_every_fold() {
        assert!(FITTED.iter().flat_map(|weights| weights.0).all(|weight| weight != 0.0));
    }
}
