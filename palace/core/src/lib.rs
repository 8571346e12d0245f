//! What is a drawer, a thread, an id, a filter or an error? The types that every other crate speaks
//! in, and the pure functions on text that they share: terms, names, halls, decisions, diffs and masking.
//!
//! Nothing here reads a file or runs a query.

mod batch;
pub mod changes;
pub mod decisions;
mod drawer;
mod edit;
mod error;
mod filter;
mod finding;
mod fingerprints;
pub mod halls;
pub mod id;
mod limits;
mod listings;
mod messages;
pub mod names;
mod parallel;
mod paths;
mod private;
pub mod probe;
mod progress;
mod records;
mod remote;
mod secrets;
mod telling;
mod text;
mod vocabulary;

pub use loci_graph::{Calendar, DateError, Fact, Time, Triple};

pub use self::batch::{
    Batch, Bookmark, Conversation, DOCUMENT_HOST, Entry, Filed, GIT_HOST, Identity, Keys,
    Placement, Recollection, Title,
};
pub use self::drawer::{Card, Correction, Drawer, Outdated, Revision, Step, confidence, readable};
pub use self::edit::{Change, Edit, diff_of_call};
pub use self::error::{Error, IndexFault, Result, at};
pub use self::filter::Filter;
pub use self::finding::{Declaration, Declared, Finding, Relation, file_name};
pub use self::fingerprints::{Phrases, Remnant, Secret, unicode_sentences};
pub use self::id::{
    BatchNo, DrawerId, DrawerNo, Key, RecordId, RemoteNo, RoomNo, SourceNo, ThreadId, ThreadNo,
    TunnelId, WingId, WingNo, bare_id,
};
pub use self::limits::{DAY_MILLIS, LONGEST_QUERY, LONGEST_TEXT, MOST_HITS};
pub use self::listings::{
    Day, Diary, Listing, PalaceMap, Place, Room, Thread, Tunnel, TunnelKind, Wing,
};
pub use self::messages::{Hint, Message, Warnings};
pub use self::names::{
    ATTIC, COMMITS, DECISIONS, DIARY, GENERAL, PERSONAL, TODO, checked_name, gist, is_topic, label,
    no_such, short_stem, words,
};
pub use self::parallel::{beside, join};
pub use self::paths::{enclosed, is_absolute, join_path};
pub use self::private::{Redactor, Unclosed, open_private_spans, redact};
pub use self::progress::Progress;
pub use self::records::{
    About, AliasRecord, BatchName, CardinalityRecord, ClosureRecord, DrawerPlace, DrawerRecord,
    Earlier, Ends, Envelope, Expiry, FactRecord, HallChoice, Latest, Mentions, Mergeable,
    PassageMark, PassageRecord, RoomRecord, RoomRef, Standpoint, SyncBatch, Teller, Text,
    ThreadPlace, ThreadRecord, ThreadTitle, TunnelRecord, Unreadable, VectorRecord, VectorStore,
    Version, WingRecord, from_halves,
};
pub use self::remote::{Kind, Kinds, Reach, Remote, Scope};
pub use self::secrets::{Seams, mask, masked, masked_object};
pub use self::telling::telling_stems;
pub use self::text::{
    FILLER, Grain, NotUnicode, View, brief, count_words, cut, decode, fold, is_filler, is_real,
    is_stop_word, is_unspaced, remarks, request, sentences, stem, terms,
};
pub use self::vocabulary::{
    DecisionKind, EDITORS, Fidelity, Hall, Memory, Register, TitleKind, Todo, UnknownWord, Voice,
    weight,
};

#[doc(hidden)] // For the expansion of `word_enum!`.
pub use rusqlite;
