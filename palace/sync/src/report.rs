//! What a sync reports.

use std::ops::AddAssign;

use loci_core::{DrawerId, Kind, Voice, Warnings};
use serde::Serialize;

/// What a sync did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Synced {
    /// The remote's name, or else its address. It never has a password.
    pub remote: String,
    /// The wings that it was to get, by the names that they have there.
    pub wings: Vec<String>,
    pub sent: Traffic,
    /// What came from there, and was news.
    pub received: Traffic,
    /// Drawers that were sent with their secrets masked.
    pub masked: u64,
    /// Batches that were written again without what has been forgotten.
    pub rewritten: u64,
    /// Plain batches that encrypted ones have replaced.
    pub converted: u64,
    /// Small or outdated batches that were joined.
    pub compacted: u64,
    /// What the remote refused, and what to do about it.
    pub refusals: Vec<String>,
    pub warnings: Warnings,
}

/// How much went one way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    /// The batches that all of it went in.
    pub batches: u64,
    pub drawers: u64,
    /// New, ended or retracted assertions.
    pub facts: u64,
    pub forgotten: u64,
    /// Drawers whose vectors went along.
    pub vectors: u64,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Self) {
        self.batches += other.batches;
        self.drawers += other.drawers;
        self.facts += other.facts;
        self.forgotten += other.forgotten;
        self.vectors += other.vectors;
    }
}

/// What a sync would send.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Leaving {
    pub remote: String,
    /// What the user would be called there.
    pub name: String,
    pub drawers: Vec<Parcel>,
    pub facts: Vec<String>,
    /// Of conversations.
    pub titles: Vec<String>,
    pub tunnels: u64,
    pub forgotten: u64,
    /// Drawers whose secrets would be masked, and those whose would not.
    pub masked: u64,
    pub unmasked: u64,
    pub warnings: Warnings,
}

/// A drawer that would be sent.
#[derive(Debug, Clone, Serialize)]
pub struct Parcel {
    pub id: DrawerId,
    pub wing: String,
    pub room: String,
    pub kind: Kind,
    pub voice: Voice,
    /// With its earlier texts.
    pub bytes: usize,
    pub opening: String,
    /// The openings of the texts that it had before, which go with it.
    pub earlier: Vec<String>,
}

/// What a PostgreSQL role may do with a wing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Grant {
    /// Its members may do the same.
    pub role: String,
    /// As the server knows it.
    pub wing: String,
    pub can_write: bool,
}
