//! What a search asks for, and what it gives.

use std::ops::Range;
use std::path::PathBuf;

use loci_core::{Calendar, Card, Filter, Reach, word_enum};
use serde::Serialize;

word_enum! {
    pub enum Mode {
        Hybrid = "hybrid",
        Keyword = "keyword",
        Vector = "vector",
    }
}

/// A question for the palace.
#[derive(Debug, Clone)]
pub struct Search {
    /// Plain text. No character in it is an operator.
    pub query: String,
    /// Applied before ranking, so a narrow filter still fills the limit.
    pub filter: Filter,
    pub limit: usize,
    pub mode: Mode,
    pub by_thread: bool,
    /// A filter for expired drawers implies it.
    pub include_expired: bool,
    /// Where the asker works. Its wing is the `home`, unless the filter names wings.
    pub folder: Option<PathBuf>,
    /// A wing whose hits come before any but much better ones from elsewhere.
    pub home: Option<String>,
    /// Have a cross-encoder read the best hits again, which is slower and more often right.
    pub rerank: bool,
    /// By which "last Tuesday" in the query is read; by default the palace's clock, in the user's zone.
    pub calendar: Option<Calendar>,
    pub servers: Reach,
    /// Give each hit its signals.
    pub explain: bool,
    pub trial: Trial,
}

/// How a benchmark's search departs from the usual ranking.
#[derive(Debug, Clone, Copy, Default)]
pub struct Trial {
    /// Use the weights that were fitted without this fold.
    pub held_out: Option<usize>,
    /// The name of a signal to go without.
    pub without: Option<&'static str>,
}

impl Search {
    pub const USUAL_LIMIT: usize = 10;

    /// A hybrid search of the whole palace.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            filter: Filter::default(),
            limit: Self::USUAL_LIMIT,
            mode: Mode::Hybrid,
            by_thread: false,
            include_expired: false,
            folder: None,
            home: None,
            rerank: false,
            calendar: None,
            servers: Reach::None,
            explain: false,
            trial: Trial::default(),
        }
    }
}

/// A drawer that matches, and the passage in it that matches best.
#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    /// Where it is filed and where it came from.
    #[serde(flatten)]
    pub card: Card,
    /// Higher is better. Scores of different searches cannot be compared.
    pub score: f32,
    /// How close it comes to the query in meaning: 1 for the same and about 0 for an unrelated one.
    #[serde(skip)]
    pub likeness: Option<f32>,
    /// False if none of the best matches well, and they are only the nearest there are.
    #[serde(skip)]
    pub is_close: bool,
    /// The passage, byte for byte.
    pub text: String,
    /// Where the passage lies in the drawer, in bytes.
    pub range: Range<usize>,
    /// The passage for reading, as [`loci_core::readable`] gives a drawer.
    pub excerpt: String,
    /// The bytes of the excerpt that match words of the query.
    pub highlights: Vec<Range<usize>>,
    /// What its score was made of, if the search asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<SignalScore>,
}

impl Hit {
    /// Adds to a score that the table of signals has made, so that an explanation still adds up.
    pub(crate) fn adjust(&mut self, name: &'static str, weight: f32, value: f32) {
        self.score += weight * value;
        if !self.signals.is_empty() && value != 0.0 {
            self.signals.push(SignalScore { name, role: Role::Bonus, weight, value });
        }
    }
}

word_enum! {
    /// How a signal enters a score.
    pub enum Role {
        /// It is added, and says that the drawer itself matches.
        Relevance = "relevance",
        /// It is added, and says that the drawer's circumstances fit.
        Support = "support",
        /// The sum of those is multiplied by one more than it.
        Factor = "factor",
        /// It is added last, whatever the factors.
        Bonus = "bonus",
    }
}

/// One signal's say in a score, which is its weight times its value.
#[derive(Debug, Clone, Serialize)]
pub struct SignalScore {
    pub name: &'static str,
    pub role: Role,
    pub weight: f32,
    pub value: f32,
}
