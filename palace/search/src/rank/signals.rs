//! The table of ranking signals, which `search --explain` prints.
//!
//! ```text
//! score = (Σ relevance + Σ support) × Π (1 + factor) + Σ bonus,   each being weight × value
//! ```
//!
//! To add one, write `signals/NAME.rs` with a function `value`, and give it a line here.
//! `signals/home.rs` is the shortest. [`Scoring`] is all that it may look at; the present time is
//! `question.now`. It returns none where it has nothing to say, and otherwise about 1 for a clear
//! case, or less than 0 to hold a drawer back. A mild preference is a `Factor` with a small weight.
//!
//! A weight stands here if it keeps a promise that no benchmark tests. The others are fitted, and are 0
//! until `just fit` has put them in `weights.tsv`. A signal that does not pay in `loci eval --ablate` goes.

use super::Scoring;
use crate::request::Role;

pub(super) struct Signal {
    pub(super) name: &'static str,
    pub(super) role: Role,
    /// None if it is fitted.
    pub(super) weight: Option<f32>,
    pub(super) value: fn(&Scoring) -> Option<f32>,
}

macro_rules! signals {
    ($($name:ident: $role:ident $(* $weight:literal)?,)*) => {
        $(mod $name;)*
        pub(super) const SIGNALS: [Signal; [$(Role::$role),*].len()] = [$(Signal {
            name: stringify!($name),
            role: Role::$role,
            weight: [$($weight)?].first().copied(),
            value: $name::value,
        }),*];
    };
}

signals! {
    words: Relevance,
    // It sets the scale of all the others.
    meaning: Relevance * 4.0,
    // With the words themselves, enough that no chance likeness comes before it.
    phrase: Relevance * 2.5,

    context: Support,
    topic: Support,
    time: Support,
    substance: Support,
    traffic: Support,
    // What people said counts for more than replies, and those for more than tool output.
    voice: Factor * 1.0,
    reply: Factor,
    home: Factor * 1.0,
    // Enough for the command itself to come before talk of it.
    call: Bonus * 3.0,
    // Enough for a line of tool output, which has no vector, to beat prose that is only like it.
    exact: Bonus * 6.5,
    // More than the rest gives to any but a close match, so that a rare identifier comes first wherever it was seen.
    identifiers: Bonus * 5.0,
}
