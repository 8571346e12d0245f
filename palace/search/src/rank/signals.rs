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
//! Then run `cargo test --workspace --test e2e recall`, and the benchmarks. After this table,
//! `corpus.rs` halves repeats, and `latest.rs` puts a correction before what it corrects.

use super::Scoring;
use crate::request::Role;

pub(super) struct Signal {
    pub(super) name: &'static str,
    pub(super) role: Role,
    pub(super) weight: f32,
    pub(super) value: fn(&Scoring) -> Option<f32>,
}

macro_rules! signals {
    ($($name:ident: $role:ident * $weight:literal,)*) => {
        $(mod $name;)*
        pub(super) const SIGNALS: [Signal; [$($weight),*].len()] = [$(Signal {
            name: stringify!($name),
            role: Role::$role,
            weight: $weight,
            value: $name::value,
        }),*];
    };
}

signals! {
    words: Relevance * 1.0,
    // A good paraphrase reaches a likeness of about a half, and a drawer with all the words 1.
    meaning: Relevance * 2.0,
    // As much as the best likeness, so that no chance one comes before it.
    phrase: Relevance * 2.0,

    context: Support * 0.35,
    time: Support * 0.45,
    voice: Factor * 1.0,
    home: Factor * 1.0,
    // More than the rest can add up to, so that a rare identifier comes first wherever it was seen.
    identifiers: Bonus * 4.0,
}
