//! What matches? The keyword and vector indexes, and the one ranking of what they put forward.
//!
//! Each [`CandidateSource`] nominates drawers that pass the filter and says what it knows of all the
//! nominees. The table in `rank/signals.rs` turns that into a score, and [`find_hits`] reads the best.
//!
//! Both indexes follow the journal of `palace.db`, so either can be deleted at any moment. Nothing
//! here knows of transcripts or of remotes, or writes to `palace.db`.

mod allowed;
mod bm25;
mod cached;
mod corpus;
pub mod elsewhere;
mod excerpt;
mod fitted;
mod hints;
mod keywords;
mod latest;
mod loaded;
mod local;
mod merge;
mod query;
mod question;
mod rank;
mod reading;
mod request;
mod rerank;
mod revisits;
mod sentence;
mod soundness;
mod source;
mod spelling;
mod term_counts;
mod vectors;

pub use self::allowed::Allowed;
pub use self::bm25::{Match, damping};
pub use self::cached::{Cached, Checkout};
pub use self::corpus::{Corpus, find_hits};
pub use self::fitted::FOLDS;
pub use self::hints::{Occasion, choose_hints, weigh_hints};
pub use self::keywords::{KeywordIndex, OnDisk};
pub use self::loaded::LoadedModel;
pub use self::local::Local;
pub use self::merge::{interleave, lead_with, merge_hits};
pub use self::query::Query;
pub use self::question::{Bias, Question};
pub use self::rank::{Candidate, Ranked, Values, Weights, rank};
pub use self::reading::{readings, without_speakers};
pub use self::request::{Hit, Mode, Role, Search, SignalScore, Trial};
pub use self::revisits::{Direction, Revisit};
pub use self::soundness::Soundness;
pub use self::source::{Awaited, CandidateSource, Evidence, Nominated, Retrievers};
pub use self::spelling::{Respelled, Speller};
pub use self::term_counts::TermCounts;
pub use self::vectors::{Effort, Embedding, Likeness, VectorExchange, Vectors, stand_in};
