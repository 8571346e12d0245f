//! The chance that a passage is worth giving unasked, by logistic regression. `just fit-hints` fits the
//! weights in `odds.tsv` to labelled replays.

use std::sync::LazyLock;

use crate::fitted::{self, FOLDS};
use crate::request::{Role, SignalScore};

/// The least chance at which a hint is given.
pub(super) const SURE: f32 = 0.25;

macro_rules! clues {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What is known of a passage and its prompt.
        #[derive(Clone, Copy)]
        pub(super) struct Clues {
            $($(#[$doc])* pub(super) $name: f32,)*
        }

        const NAMES: [&str; 1 + [$(stringify!($name)),*].len()] = ["constant", $(stringify!($name)),*];

        impl Clues {
            fn values(self) -> [f32; NAMES.len()] {
                [1.0, $(self.$name),*]
            }
        }
    };
}

clues! {
    /// How close it comes to the prompt in meaning.
    likeness,
    /// The same with what was said around it, since a chance likeness stands alone.
    together,
    /// The likeness of the last finalist. In a large palace something always comes close.
    background,
    /// The best likeness in another conversation. A chore is like many.
    rival,
    /// How rare the rarest word is that it shares with the prompt.
    rarest,
    /// The share of the prompt's words that it holds, by their rarity.
    share,
    /// The chance that the user settled something with it.
    decision,
    /// It is a note, or ends a turn.
    conclusion,
    /// The prompt opens its conversation, whose agent knows nothing yet.
    opening,
}

static FITTED: LazyLock<[[f32; NAMES.len()]; 1 + FOLDS]> =
    LazyLock::new(|| fitted::columns(include_str!("odds.tsv"), NAMES));

impl Clues {
    /// The chance, and what it was made of.
    pub(super) fn weigh(self, held_out: Option<usize>) -> (f32, Vec<SignalScore>) {
        let all = NAMES.into_iter().zip(FITTED[fitted::column(held_out)]).zip(self.values());
        let signals: Vec<SignalScore> = all
            .map(|((name, weight), value)| SignalScore {
                name,
                role: Role::Relevance,
                weight,
                value,
            })
            .collect();
        let odds: f32 = signals.iter().map(|signal| signal.weight * signal.value).sum();
        ((1.0 + (-odds).exp()).recip(), signals)
    }
}
