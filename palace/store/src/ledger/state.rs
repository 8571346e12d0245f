//! What a palace remembers of a remote from one sync to the next.

use std::collections::{BTreeMap, BTreeSet};

use loci_core::{Envelope, Kinds, RecordId, Remote, RemoteNo, Time, WingId, id};
use serde::{Deserialize, Serialize};

/// A number for each lane.
pub type Cursors = BTreeMap<String, u32>;

#[derive(Debug, Clone)]
pub struct Ledger {
    pub no: RemoteNo,
    pub state: LedgerState,
}

impl Ledger {
    /// That of a remote which has never been synced with.
    pub fn unsaved() -> Self {
        Self { no: RemoteNo(0), state: LedgerState::new() }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LedgerState {
    /// The palace's own origin, at the last sync.
    pub origin: i64,
    /// What comes from the remote is journalled under this origin, so that it is not sent back.
    pub echo: i64,
    /// Tells a server's schema from one that was made in its place.
    pub instance: Option<String>,
    /// Every batch up to these has been taken.
    pub taken: Cursors,
    /// How much of a batch the release understood that took them.
    pub reading: u8,
    /// The last batches that this palace wrote.
    pub written: Cursors,
    /// Every wing that has gone there, or come from there.
    pub wings: BTreeMap<WingId, Sent>,
    /// The same for what belongs to no wing.
    pub wingless: Sent,
    /// The journal has been searched for forgettings up to here.
    pub searched: u64,
    /// The batches that were taken after this entry of the journal are yet to be followed up.
    pub unsettled_after: Option<u64>,
    /// The tags of its own batches that are not there, each with since when, until it is made up for.
    pub missing: BTreeMap<String, Option<Time>>,
    /// Whether the last sync was told its wings, in place of the remote's settings.
    pub is_shared_by_flags: bool,
    /// The shelves of a server that this palace's role may not write to.
    pub read_only: BTreeSet<String>,
    /// False until what an earlier release forgot in wings that only receive has been confined.
    pub confines: bool,
    /// The kinds that it was last to get. When it is to get more, what was held back is sent.
    pub kinds: Kinds,
    /// Whether anything that was sent had its secrets masked.
    pub has_masked: bool,
    /// How many batches it had written when it last compacted.
    pub compacted_at: u64,
    /// When a sync was last begun, and how many in a row have failed.
    pub tried_at: Option<Time>,
    pub failures: u32,
    pub synced_at: Option<Time>,
    /// Why the last sync failed, or left something undone.
    pub fault: Option<String>,
}

/// How much of a wing has been sent.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sent {
    /// None until it has been shared.
    pub shelf: Option<String>,
    /// Of the journal.
    pub seq: u64,
    /// Of the vector index, with that passage's hash, by which a new index is noticed.
    pub passage: Option<(u64, RecordId)>,
}

impl LedgerState {
    /// Raise it when batches gain a field that earlier releases pass over, and they are taken again.
    pub const READING: u8 = 2;

    pub fn new() -> Self {
        let echo = i128::from_le_bytes(id::random()) as i64;
        Self { echo, reading: Self::READING, confines: true, ..Self::default() }
    }

    /// Makes the next sync send everything, even what it once took from there.
    pub fn resend(&mut self) {
        for sent in self.wings.values_mut().chain([&mut self.wingless]) {
            (sent.seq, sent.passage) = (0, None);
        }
        (self.echo, self.has_masked, self.searched) = (Self::new().echo, false, 0);
    }

    /// The settings that would share what has been shared.
    pub fn as_remote(&self, address: String) -> Remote {
        let all_wings = self.wingless.shelf.is_some();
        let shelves =
            self.wings.values().filter(|_| !all_wings).filter_map(|sent| sent.shelf.clone());
        let wings = BTreeSet::from_iter(shelves).into_iter().collect();
        Remote { wings, all_wings, kinds: self.kinds.clone(), ..Remote::new(address) }
    }

    /// Nothing is written to a wing that was never shared, not even a forgetting.
    pub fn has_shared(&self, envelope: &Envelope) -> bool {
        let is_shared = |wing| self.wings.get(wing).is_some_and(|sent| sent.shelf.is_some());
        self.wingless.shelf.is_some() || envelope.wings.iter().any(is_shared)
    }

    pub fn sent(&mut self, wing: Option<WingId>) -> &mut Sent {
        match wing {
            Some(wing) => self.wings.entry(wing).or_default(),
            None => &mut self.wingless,
        }
    }
}
