//! What was true, and when did we know? A knowledge graph with two time axes, in SQLite.
//!
//! Nothing is ever updated, and only an [`Erasure`] deletes. A [`Recorder`] appends assertions, ends, retractions, cardinalities
//! and aliases, each with the time of its recording. A [`Graph`] derives [`Fact`]s from those that
//! were known at some time, whatever order they arrived in, and reads only the entities asked about.
//!
//! The caller owns the connection and its transactions, so a fact can commit with its evidence.

#![warn(missing_docs)]

mod calendar;
mod diagram;
mod ends;
mod erasure;
mod error;
mod fact;
mod graph;
mod names;
mod recorder;
mod survey;
mod time;
mod walk;
mod windows;

pub use calendar::{Calendar, DateError};
pub use diagram::{Diagram, Notation};
pub use erasure::{Erased, Erasure, Erasures, is_named_after};
pub use error::GraphError;
pub use fact::{Cardinality, EvidenceId, Fact, Quote, Triple};
pub use graph::{Graph, Veil, veil_object};
pub use names::entity_key;
pub use recorder::{Assertion, Recorded, Recorder, Stamp, Start};
pub use survey::{Alias, Mentioned, Predicate, Stats};
pub use time::Time;
pub use walk::Walk;

/// The graph's tables. The database's owner applies this once, as one of its migrations.
pub const MIGRATION_1: &str = include_str!("migrations/0001_graph.sql");
