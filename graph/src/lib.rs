//! What was true, and when did we know? A knowledge graph with two time axes, in SQLite.
//!
//! Nothing is ever updated, and only an [`Erasure`] deletes. A [`Recorder`] appends assertions, ends, retractions, cardinalities
//! and aliases, each with the time of its recording. A [`Graph`] derives [`Fact`]s from those that
//! were known at some time, whatever order they arrived in, and reads only the entities asked about.
//!
//! A [`Derivation`] is the exception: a rule's result, which is replaced whenever the rule runs again,
//! and gives way to whatever has been stated.
//!
//! The caller owns the connection and its transactions, so a fact can commit with its evidence.

mod calendar;
mod diagram;
mod error;
mod fact;
mod fact_id;
mod graph;
mod names;
mod recorder;
mod time;
mod triple;
mod windows;

pub use calendar::{Calendar, DateError};
pub use diagram::{Diagram, Notation};
pub use error::GraphError;
pub use fact::{Cardinality, Derivation, EvidenceId, Fact, Quote};
pub use fact_id::FactId;
pub use graph::{Alias, Derived, Graph, Mentioned, Predicate, Stats, Walk};
pub use names::{Mask, Names, entity_key, mask_object};
pub use recorder::{
    Assertion, Erased, Erasure, Erasures, Recorded, Recorder, Review, Stamp, Start, is_named_after,
};
pub use time::Time;
pub use triple::Triple;

/// The graph's tables. The database's owner applies each once, among its own migrations.
pub const MIGRATIONS: [&str; 2] =
    [include_str!("migrations/0001_graph.sql"), include_str!("migrations/0002_derivations.sql")];
