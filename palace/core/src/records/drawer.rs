//! A drawer as it travels, and its vectors.

use std::collections::HashSet;
use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;
use loci_graph::Time;
use serde::{Deserialize, Serialize};

use super::latest::{Latest, Mergeable, Version};
use super::{RoomRef, Teller};
use crate::drawer::{Card, Drawer, Revision};
use crate::error::Result;
use crate::id::{self, DrawerId, DrawerNo, Key, RecordId, ThreadId};
use crate::secrets::Seams;
use crate::vocabulary::{Fidelity, Hall, Memory, Register, Todo, Voice};

/// It has no checksum and no source: those would give away a masked secret, or a local folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawerRecord {
    pub id: DrawerId,
    pub born: Version,
    pub aliases: Vec<RecordId>,
    pub voice: Voice,
    pub register: Register,
    pub host: Option<String>,
    pub tool: Option<String>,
    pub is_error: bool,
    pub reply_to: Option<DrawerId>,
    pub said_at: Time,
    /// The first that it was seen in.
    pub thread: Option<ThreadId>,
    /// Each thread that holds it, with its position in the sender's copy.
    pub members: Vec<(ThreadId, u32)>,
    pub abandoned_in: Latest<Vec<ThreadId>>,
    pub text: Latest<Text>,
    pub earlier: Vec<Earlier>,
    pub mentions: Latest<Mentions>,
    pub place: Latest<DrawerPlace>,
    pub hall: Latest<HallChoice>,
    pub memory: Latest<Memory>,
    pub confidence: Latest<Option<f64>>,
    pub expiry: Latest<Option<Expiry>>,
    pub invalidates_when: Latest<Option<String>>,
    pub pinned: Latest<bool>,
    pub todo: Latest<Option<Todo>>,
    /// When a reader last corrected its voice, register and tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub voiced: Option<Version>,
    /// When its earlier texts were last erased. No text counts from a copy that has not heard of that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erased: Option<Version>,
    /// How often it had been withdrawn before it was filed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub withdrawals: u32,
    #[serde(default, skip_serializing_if = "Seams::is_empty")]
    pub seams: Seams,
    /// Whose its present text is. It is set as it is sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub teller: Option<Teller>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Text {
    pub body: String,
    pub fidelity: Fidelity,
}

impl Mergeable for Text {
    fn blank(&mut self) {
        *self = Self { body: String::new(), fidelity: Fidelity::Preview };
    }

    fn rank(&self) -> u8 {
        self.fidelity as u8
    }
}

/// A text that was replaced, or that lost to one written meanwhile on another machine.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Earlier {
    pub written: Version,
    pub replaced_at: Time,
    pub body: String,
}

/// What a card quotes besides the text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mentions {
    pub author: Option<String>,
    pub regarding: Option<String>,
    pub paths: Vec<String>,
}

impl Mentions {
    fn keep_shared_with(&mut self, other: &Self) {
        self.author.take_if(|_| other.author.is_none());
        self.regarding.take_if(|_| other.regarding.is_none());
        self.paths.retain(|path| other.paths.contains(path));
    }
}

impl Mergeable for Mentions {
    fn mask(&mut self) {
        self.author.mask();
        self.regarding.mask();
        self.paths.mask();
    }

    fn blank(&mut self) {
        *self = Self::default();
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawerPlace {
    pub spot: RoomRef,
    pub is_chosen: bool,
}

impl Mergeable for DrawerPlace {
    fn mask(&mut self) {
        self.spot.mask();
    }

    fn blank(&mut self) {
        self.spot.blank();
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HallChoice {
    pub hall: Option<Hall>,
    pub is_chosen: bool,
}

impl Mergeable for HallChoice {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expiry {
    pub at: Time,
    pub folded_under: Option<DrawerId>,
}

impl Mergeable for Expiry {}

impl DrawerRecord {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        std::iter::once(self.id.0).chain(self.aliases.iter().map(|alias| alias.0))
    }

    /// Returns whether there was anything to hide.
    pub fn mask(&mut self) -> bool {
        let original = self.clone();
        self.mask_texts();
        self.mentions.value.mask();
        self.place.value.mask();
        self.invalidates_when.value.mask();
        let has_secret = *self != original;
        // An alias is a hash of the text.
        self.aliases.retain(|_| !has_secret);
        has_secret
    }

    pub fn merge(&mut self, mut theirs: Self) {
        if theirs.withdrawals != self.withdrawals {
            if theirs.withdrawals > self.withdrawals {
                *self = theirs;
            }
            return;
        }
        let keys: Vec<RecordId> =
            theirs.keys().filter(|key| *key != self.id.0).map(RecordId).collect();
        self.aliases.extend(keys);
        self.aliases.sort();
        self.aliases.dedup();
        if self.teller.is_none() || (theirs.teller.is_some() && theirs.text.beats(&self.text)) {
            self.teller = theirs.teller.take();
        }
        self.merge_voices(&theirs);
        self.merge_texts(&mut theirs);
        self.said_at = self.said_at.min(theirs.said_at);
        self.thread = self.thread.into_iter().chain(theirs.thread).min();
        theirs.members.retain(|(thread, _)| self.members.iter().all(|(own, _)| own != thread));
        self.members.extend(theirs.members);

        // A person only ever takes mentions away, by forgetting, and neither's may come back.
        if self.mentions.version.by_person && theirs.mentions.version.by_person {
            self.mentions.value.keep_shared_with(&theirs.mentions.value);
            theirs.mentions.value.keep_shared_with(&self.mentions.value);
        }
        self.mentions.merge(theirs.mentions);
        self.abandoned_in.merge(theirs.abandoned_in);
        self.place.merge(theirs.place);
        self.hall.merge(theirs.hall);
        self.memory.merge(theirs.memory);
        self.confidence.merge(theirs.confidence);
        self.expiry.merge(theirs.expiry);
        self.invalidates_when.merge(theirs.invalidates_when);
        self.pinned.merge(theirs.pinned);
        self.todo.merge(theirs.todo);
    }

    /// The last correction wins. Without one, each palace keeps what its own reader found.
    fn merge_voices(&mut self, theirs: &Self) {
        if theirs.voiced > self.voiced {
            (self.voiced, self.voice, self.register) =
                (theirs.voiced, theirs.voice, theirs.register);
            self.tool.clone_from(&theirs.tool);
        } else if (theirs.voiced, theirs.voice) == (self.voiced, self.voice) {
            self.register = self.register.max(theirs.register);
        }
    }

    pub fn position(&self) -> Option<u32> {
        self.members.iter().find(|(thread, _)| Some(*thread) == self.thread).map(|(_, at)| *at)
    }

    /// As a reader sees it on `remote`, with no copy of its own.
    pub fn into_drawer(self, wing: String, remote: &str, now: Time) -> Drawer {
        let (expiry, abandoned_in) = (self.expiry.value, self.abandoned_in.value);
        let card = Card {
            id: self.id,
            wing,
            room: self.place.value.spot.name,
            hall: self.hall.value.hall,
            voice: self.voice,
            author: self.mentions.value.author,
            teammate: None,
            host: self.host,
            thread: self.thread,
            said_at: self.said_at,
            filed_at: self.born.time(),
            source: None,
            memory: self.memory.value,
            confidence: self.confidence.value,
            expires_at: expiry.as_ref().map(|expiry| expiry.at),
            is_expired: expiry.as_ref().is_some_and(|expiry| expiry.at <= now),
            folded_under: expiry.and_then(|expiry| expiry.folded_under),
            invalidates_when: self.invalidates_when.value,
            pinned: self.pinned.value,
            todo: self.todo.value,
            outdated: None,
            decision: None,
            answers: None,
            corrected_by: None,
            revisited_by: None,
            tool: self.tool,
            paths: self.mentions.value.paths,
            is_error: self.is_error,
            regarding: self.mentions.value.regarding,
            abandoned: !self.members.is_empty()
                && self.members.iter().all(|(thread, _)| abandoned_in.contains(thread)),
            remote: Some(remote.to_owned()),
        };
        let revision = |Earlier { body, replaced_at, .. }| Revision { text: body, replaced_at };
        let revisions = self.earlier.into_iter().map(revision).collect();
        Drawer { card, text: self.text.value.body, revisions, is_damaged: false, seams: self.seams }
    }
}

/// What one model made of a drawer's text. The model never saw its secrets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VectorRecord {
    pub drawer: DrawerId,
    /// The version of that text.
    pub of: Version,
    /// The model's fingerprint.
    pub model: String,
    pub passages: Vec<PassageRecord>,
}

impl VectorRecord {
    /// Stands for it in the ledger, so that it is sent to a shelf once.
    pub fn key(&self, shelf: &str) -> Key {
        let (clock, origin) = (self.of.clock.to_le_bytes(), self.of.origin.to_le_bytes());
        let mut parts =
            vec![&self.drawer.0[..], &clock, &origin, self.model.as_bytes(), shelf.as_bytes()];
        parts.extend(self.passages.iter().map(|passage| &passage.hash.0[..]));
        id::derive("vectors", &parts)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassageRecord {
    pub range: Range<u32>,
    /// Of what the model was shown.
    pub hash: RecordId,
    /// In half precision, little-endian.
    #[serde(with = "in_base64")]
    pub numbers: Vec<u8>,
}

mod in_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(text)?).map_err(serde::de::Error::custom)
    }
}

pub fn from_halves(bytes: &[u8]) -> Vec<f32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|pair| f16::from_le_bytes(*pair))
        .collect::<Vec<_>>()
        .to_f32_vec()
}

/// A passage's number in an index, and its hash.
pub type PassageMark = (u64, RecordId);

/// What a sync asks of the vector index, so that no other machine has to compute the same vectors.
pub trait VectorStore {
    /// Keeps those that this palace's model made, and returns how many drawers they are of.
    fn adopt(&mut self, records: &[VectorRecord]) -> Result<u64>;

    /// Looks at the index as it is now, and returns its last passage.
    fn refresh(&mut self) -> Result<Option<PassageMark>>;

    /// The drawers that were embedded after the earliest of these.
    fn embedded_since(&self, marks: &HashSet<Option<PassageMark>>) -> Vec<DrawerNo>;

    /// None if the drawer has no vectors of its present text.
    fn record(&self, no: DrawerNo, drawer: DrawerId, of: Version) -> Option<VectorRecord>;
}
