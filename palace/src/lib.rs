//! What was said, where is it filed, and how is it found?
//!
//! [`Palace`] is the one door: every front end calls its methods and holds no SQL or ranking.
//!
//! ```
//! use loci_palace::{Mode, Note, Palace, Search};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let folder = scratch.path();
//! let palace = Palace::create(folder)?;
//! palace.add(&Note::new("Staging listens on port 8443.", "harbour"))?;
//!
//! let mut search = Search::new("staging port");
//! search.mode = Mode::Keyword;
//! assert_eq!(palace.search(&search)?.hits[0].text, "Staging listens on port 8443.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod beside;
mod config;
mod diary;
mod drawer;
mod error;
mod filing;
mod filter;
mod folder;
mod id;
mod index;
mod knowledge;
pub mod limits;
mod overview;
mod palace;
mod porch;
mod privacy;
mod regular;
mod search;
mod sqlite;
mod store;
mod sync;
mod text;
mod tidy;
mod tunnels;
mod vocabulary;
mod wake;

pub use config::{CatchUp, HookSettings, Reminder};
pub use diary::Diary;
pub use drawer::{Card, Drawer, Outdated, Revision};
pub use error::{Error, Result};
pub use filing::{
    Added, Amendment, Batch, Bookmark, Bulk, Conversation, Entry, Fidelity, Filed, Foreign,
    Identity, Note, PERSONAL, Placement, Recollection, Rehearsal, Title, WingRef, label,
};
pub use filter::Filter;
pub use id::{DrawerId, ThreadId, TunnelId, WingId};
pub use index::{Indexed, Indexing, Progress};
pub use knowledge::{Facts, Knowledge, Moment, NewFact, fact_id};
pub use loci_graph::{
    Alias, Calendar, Cardinality, DateError, EvidenceId, Fact, GraphError, Mentioned, Notation,
    Predicate, Quote, Recorded, Start, Stats, Time, Triple,
};
pub use loci_models::ModelError;
pub use overview::{Atlas, Day, Listing, ModelStatus, Room, Status, Thread, Wing};
pub use palace::{
    Absorbed, Backup, Check, Forgetting, Forgotten, Palace, Preview, Replacement, Verdict,
};
pub use palace::{IdKind, Opened, Subject};
pub use porch::{Capture, Fault, Finding, Porch, Shift, Trouble};
pub use privacy::{Exclusions, Unclosed, Withheld, mask, open_private_spans};
pub use search::{Attention, Change, Found, Hit, Mode, Search};
pub use sync::{Grant, Lag, Remote, Synced, Syncing, Traffic};
pub use text::{NotUnicode, brief, decode, readable};
pub use tidy::{Chore, Decision, Plan, Suggestion, Tidied, Undone, Witness};
pub use tunnels::{Place, Tunnel, TunnelKind};
pub use vocabulary::{Hall, Memory, Todo, UnknownWord, Voice};
pub use wake::{Briefing, WakeUp};
