//! One memory on many machines.
//!
//! The journal says what has changed. The present state of each such thing travels as a record, in
//! sealed batches that a [`Depot`] keeps: a folder, or PostgreSQL. Records merge field by field, to
//! the same result in any order, so nothing but the ledger has to be agreed on.
//!
//! | Word | Meaning |
//! |---|---|
//! | Parcel, batch | The records that travel together; the same when sealed and kept |
//! | Shelf | The name under which a wing was first shared. Access goes by it |
//! | Envelope | The shelf that a parcel is for, and the wings on it |
//! | Lane | A numbered run of batches: one palace's in a folder, one shelf's on a server |
//! | Ledger | What a palace remembers of one remote |
//! | Echo | The origin under which a remote's changes are journalled, so that they are not sent back |
//! | Tainted, censor | Said of a batch that holds something forgotten; to take that out |

mod depot;
mod exchange;
mod folder;
mod latest;
mod ledger;
mod parcel;
pub(crate) mod postgres;
mod records;
mod remote;

use std::ops::AddAssign;

use loci_graph::Time;
use serde::Serialize;

pub(crate) use self::depot::Depot;
pub(crate) use self::exchange::{Exchange, Terms, count_unsent};
pub(crate) use self::folder::SharedFolder;
pub(crate) use self::latest::{Latest, Value, Version};
pub(crate) use self::ledger::{Ledger, State};
pub(crate) use self::parcel::{BatchName, Envelope, Parcel};
pub(crate) use self::records::*;
pub use self::remote::Remote;
pub(crate) use self::remote::{Address, Scope};

/// What to sync with, and what to do otherwise than its settings say.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Syncing {
    /// A remote's name, a folder, or a `postgres://` address.
    pub remote: String,
    /// The wings to send this time, in place of the remote's own.
    pub wings: Vec<String>,
    /// Send every wing this time, and the facts that belong to none.
    pub all_wings: bool,
    /// It is the user's own, so secrets go unmasked.
    pub own: bool,
    /// Only send.
    pub no_pull: bool,
    /// Send and take everything once more.
    pub again: bool,
    /// Also embed what has no vectors yet, downloading the model if need be, and send those.
    pub embed: bool,
}

impl Syncing {
    /// A sync as the remote's settings have it. To one that has none, nothing is sent.
    pub fn new(remote: impl Into<String>) -> Self {
        Self {
            remote: remote.into(),
            wings: Vec::new(),
            all_wings: false,
            own: false,
            no_pull: false,
            again: false,
            embed: false,
        }
    }
}

/// What a sync did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The remote's name, or else its address. It never has a password.
    pub remote: String,
    /// The wings that it was to get, by the names that they have there.
    pub wings: Vec<String>,
    /// What went there.
    pub sent: Traffic,
    /// What came from there, and was news.
    pub received: Traffic,
    /// Drawers that were sent with their secrets masked.
    pub masked: u64,
    /// Batches that were written again without what has been forgotten.
    pub rewritten: u64,
    /// What the remote refused, and what to do about it.
    pub refusals: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

/// How much went one way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// The batches that all of it went in.
    pub batches: u64,
    /// New or changed drawers.
    pub drawers: u64,
    /// New, ended or retracted assertions.
    pub facts: u64,
    /// Forgotten drawers.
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

/// How far behind a remote is, as far as can be told without asking it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Lag {
    /// None for one that has been synced with, but not named.
    pub name: Option<String>,
    /// Its settings. One without a name has the wings that it has been sent.
    #[serde(flatten)]
    pub remote: Remote,
    /// When a sync last ran to its end.
    pub synced_at: Option<Time>,
    /// Changes that it is to get, and has not got.
    pub unsent: u64,
    /// Why the last sync failed, or left something undone.
    pub fault: Option<String>,
}

/// What a PostgreSQL role may do with a wing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Grant {
    /// Its members may do the same.
    pub role: String,
    /// As the server knows it.
    pub wing: String,
    /// Whether it may also add, change and forget.
    pub can_write: bool,
}
