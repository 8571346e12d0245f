//! One batch of records. It needs no other, so batches can be taken in any order, and twice.
//!
//! Sealed, it is `LOCISYNC`, a zero, its format, a BLAKE3 hash of the rest, and zstd of JSON, which in
//! format 2 is encrypted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use super::drawer::{DrawerRecord, VectorRecord};
use super::facts::{AliasRecord, CardinalityRecord, FactRecord};
use super::latest::Mergeable;
use super::{RoomRecord, RoomRef, ThreadRecord, TunnelRecord, WingRecord};
use crate::error::{Error, Result};
use crate::id::{DrawerId, Key, RecordId, WingId};
use crate::secrets::mask;

/// The zero tells git that the file is binary.
const MAGIC: &[u8] = b"LOCISYNC\0";
/// Raise it only if an earlier release would misread a batch.
const PLAIN: u8 = 1;
const ENCRYPTED: u8 = 2;
const LARGEST: u64 = 1 << 30;

/// Where a batch lies. A lane numbers its batches from 1: in a folder each palace has one, and on a
/// server each shelf.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BatchName {
    pub lane: String,
    pub seq: u32,
    /// The start of its checksum, so that two copies of a palace cannot overwrite each other's.
    pub tag: String,
}

impl BatchName {
    /// For a copy whose file's name tells nothing, and that is known only by its tag.
    pub const UNNUMBERED: u32 = 0;
}

impl fmt::Display for BatchName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.seq == Self::UNNUMBERED {
            return write!(f, "a copy of batch {}", self.tag);
        }
        write!(f, "batch {} of {}", self.seq, self.lane)
    }
}

/// Whom a batch is for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    /// A shelf is a wing as the remote knows it: by the name that it was first shared under.
    pub shelf: String,
    /// For what joins two wings, and so is only for those who may read both.
    pub other_shelf: Option<String>,
    /// The wings that it speaks of; none if it has only what belongs to no wing.
    pub wings: BTreeSet<WingId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncBatch {
    pub envelope: Envelope,
    /// The batches that this is a copy of, less what was forgotten.
    pub replaces: Vec<BatchName>,
    pub tombstones: BTreeSet<RecordId>,
    /// Drawers that were withdrawn, each with how often.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub withdrawn: BTreeMap<DrawerId, u32>,
    pub wings: Vec<WingRecord>,
    pub rooms: Vec<RoomRecord>,
    pub threads: Vec<ThreadRecord>,
    pub drawers: Vec<DrawerRecord>,
    pub tunnels: Vec<TunnelRecord>,
    pub facts: Vec<FactRecord>,
    pub aliases: Vec<AliasRecord>,
    pub cardinalities: Vec<CardinalityRecord>,
    pub vectors: Vec<VectorRecord>,
}

pub struct Sealed {
    pub tag: String,
    pub bytes: Vec<u8>,
}

/// Why a batch cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "is incomplete or damaged, so it is left for the next sync; if that goes on, run `loci sync --again` where it was written"
    )]
    Torn,
    #[error(
        "was written by a later version of Loci, so it is left for the next sync; upgrade Loci"
    )]
    TooNew,
    #[error(
        "was altered, or written with a key that this palace lacks, so it is refused; if another of your machines made its own key, run `loci remote join` here with that one's phrase"
    )]
    Foreign,
    #[error(
        "is not encrypted, so anyone could have written it, and it is refused; if one of your machines did, run `loci sync --take-plain`"
    )]
    Plain,
}

impl SyncBatch {
    pub const HEADER: usize = MAGIC.len() + 1 + blake3::OUT_LEN;

    pub fn seal(&self) -> Result<Sealed> {
        self.seal_as(PLAIN, Ok)
    }

    /// Its checksum and its tag are then of the ciphertext, and tell nothing.
    pub fn seal_encrypted(
        &self,
        encrypt: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>>,
    ) -> Result<Sealed> {
        self.seal_as(ENCRYPTED, encrypt)
    }

    fn seal_as(
        &self,
        format: u8,
        wrap: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>>,
    ) -> Result<Sealed> {
        let pack = || wrap(zstd::bulk::compress(&serde_json::to_vec(self)?, 3)?);
        let body =
            pack().map_err(|cause| Error::remote(format!("cannot pack a batch: {cause}")))?;
        let bytes = [MAGIC, &[format], blake3::hash(&body).as_bytes(), &body].concat();
        Ok(Sealed { tag: Self::tag_of(&bytes).unwrap_or_default(), bytes })
    }

    pub fn is_plain(header: &[u8]) -> bool {
        header.strip_prefix(MAGIC).is_some_and(|rest| rest.starts_with(&[PLAIN]))
    }

    /// None if these bytes begin no batch.
    pub fn tag_of(header: &[u8]) -> Option<String> {
        let hash = header.strip_prefix(MAGIC)?.get(1..)?.first_chunk()?;
        Some(RecordId(*hash).short())
    }

    pub fn is_whole(bytes: &[u8]) -> bool {
        !matches!(Self::body(bytes), Err(Unreadable::Torn))
    }

    fn body(bytes: &[u8]) -> Result<&[u8], Unreadable> {
        let (format, rest) =
            bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(Unreadable::Torn)?;
        if *format > ENCRYPTED {
            return Err(Unreadable::TooNew);
        }
        let (hash, body) = rest.split_first_chunk().ok_or(Unreadable::Torn)?;
        if blake3::hash(body) == *hash { Ok(body) } else { Err(Unreadable::Torn) }
    }

    pub fn open(bytes: &[u8]) -> Result<Self, Unreadable> {
        Self::open_with(bytes, |_| None)
    }

    pub fn open_with(
        bytes: &[u8],
        decrypt: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<Self, Unreadable> {
        let body = Self::body(bytes)?;
        let decrypted = (!Self::is_plain(bytes))
            .then(|| decrypt(body).ok_or(Unreadable::Foreign))
            .transpose()?;
        let body = decrypted.as_deref().unwrap_or(body);
        let mut json = Vec::new();
        zstd::Decoder::new(body)
            .and_then(|body| body.take(LARGEST).read_to_end(&mut json))
            .map_err(|_| Unreadable::Torn)?;
        // It is whole, so it can only have words that this release does not know.
        serde_json::from_slice(&json).map_err(|_| Unreadable::TooNew)
    }

    /// Takes in another for the same envelope. Two states of one thing both stay, and merge where they are taken.
    pub fn absorb(&mut self, other: Self) {
        fn add<T: PartialEq>(own: &mut Vec<T>, mut more: Vec<T>) {
            more.retain(|it| !own.contains(it));
            own.extend(more);
        }
        self.envelope = other.envelope;
        self.tombstones.extend(other.tombstones);
        for (drawer, count) in other.withdrawn {
            self.withdrawn.entry(drawer).and_modify(|own| *own = count.max(*own)).or_insert(count);
        }
        self.drawers.extend(other.drawers);
        self.vectors.extend(other.vectors);
        add(&mut self.wings, other.wings);
        add(&mut self.rooms, other.rooms);
        add(&mut self.threads, other.threads);
        add(&mut self.tunnels, other.tunnels);
        add(&mut self.facts, other.facts);
        add(&mut self.aliases, other.aliases);
        add(&mut self.cardinalities, other.cardinalities);
    }

    /// Hides every secret. Returns how many drawers had one.
    pub fn mask(&mut self) -> u64 {
        for wing in &mut self.wings {
            wing.name.value.mask();
            wing.locators.retain(|(_, value)| mask(value) == value.as_str());
        }
        for room in &mut self.rooms {
            room.spot.value.mask();
            room.merged_into.value.mask();
        }
        for thread in &mut self.threads {
            thread.key.mask();
            thread.title.value.mask();
            thread.about.value.mask();
            thread.place.value.mask();
        }
        for tunnel in &mut self.tunnels {
            tunnel.ends.value.mask();
            tunnel.label.value.mask();
        }
        for alias in &mut self.aliases {
            alias.name.mask();
            alias.entity.mask();
        }
        self.cardinalities.iter_mut().for_each(|declared| declared.predicate.mask());
        self.facts.iter_mut().for_each(FactRecord::mask);
        self.drawers.iter_mut().map(|drawer| u64::from(drawer.mask())).sum()
    }

    /// The ids of all that it tells anything about, and that can be forgotten.
    pub fn keys(&self) -> BTreeSet<Key> {
        let mut keys = BTreeSet::new();
        keys.extend(self.spots().filter_map(RoomRef::key));
        keys.extend(self.threads.iter().map(|thread| thread.id.0));
        keys.extend(self.drawers.iter().map(|drawer| drawer.id.0));
        keys.extend(self.vectors.iter().map(|vectors| vectors.drawer.0));
        keys.extend(self.tunnels.iter().map(|tunnel| tunnel.id.0));
        keys.extend(self.aliases.iter().map(|alias| alias.id.0));
        keys.extend(self.cardinalities.iter().map(|declared| declared.id.0));
        for fact in &self.facts {
            keys.insert(fact.id.0);
            keys.extend(fact.evidence.iter().map(|(drawer, _)| drawer.0));
            keys.extend(fact.closures.iter().map(|closure| closure.id.0));
        }
        keys
    }

    fn spots(&self) -> impl Iterator<Item = &RoomRef> {
        let rooms = self
            .rooms
            .iter()
            .flat_map(|room| std::iter::once(&room.spot.value).chain(&room.merged_into.value));
        let threads = self.threads.iter().flat_map(|thread| &thread.place.value);
        rooms
            .chain(threads.map(|place| &place.spot))
            .chain(self.drawers.iter().map(|drawer| &drawer.place.value.spot))
            .chain(self.tunnels.iter().flat_map(|tunnel| &tunnel.ends.value.0))
    }

    /// Puts tombstones in the place of the records that have these keys, and drops what rests on them.
    pub fn bury(&mut self, forgotten: &BTreeSet<Key>) {
        let tombstones = &mut self.tombstones;
        let mut stays = |key: Key| {
            tombstones.extend(forgotten.contains(&key).then_some(RecordId(key)));
            !forgotten.contains(&key)
        };
        self.rooms.retain(|room| {
            std::iter::once(&room.spot.value)
                .chain(&room.merged_into.value)
                .filter_map(RoomRef::key)
                .all(&mut stays)
        });
        self.drawers.retain(|drawer| stays(drawer.id.0));
        self.vectors.retain(|vectors| stays(vectors.drawer.0));
        self.tunnels.retain(|tunnel| stays(tunnel.id.0));
        self.aliases.retain(|alias| stays(alias.id.0));
        self.cardinalities.retain(|declared| stays(declared.id.0));
        self.facts.retain_mut(|fact| {
            let was_cited = !fact.evidence.is_empty();
            fact.evidence.retain(|(drawer, _)| stays(drawer.0));
            fact.closures.retain(|closure| stays(closure.id.0));
            stays(fact.id.0) && !(was_cited && fact.evidence.is_empty())
        });
    }

    /// Puts a notice in the place of a drawer that was filed before its `count`th withdrawal.
    pub fn withdraw(&mut self, id: DrawerId, count: u32) {
        let before = self.drawers.len();
        self.drawers.retain(|drawer| drawer.id != id || drawer.withdrawals >= count);
        if self.drawers.len() < before {
            self.vectors.retain(|vectors| vectors.drawer != id);
            self.withdrawn.insert(id, count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_batch_and_no_changed_batch_opens() {
        let batch = SyncBatch { tombstones: [RecordId([7; 16])].into(), ..SyncBatch::default() };
        let bytes = batch.seal().unwrap().bytes;
        assert_eq!(SyncBatch::open(&bytes).unwrap(), batch);
        for at in 0..bytes.len() {
            assert!(SyncBatch::open(&bytes[..at]).is_err());
            let mut changed = bytes.clone();
            changed[at] ^= 0x10;
            assert!(SyncBatch::open(&changed).is_err());
        }
    }
}
