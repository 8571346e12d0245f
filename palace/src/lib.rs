//! What can be done with a palace? One module for each operation, each with one request and one answer.
//!
//! Defaults and warnings live here, so that no front end can lose one. Nothing here knows of terminals,
//! MCP or HTTP. [`Palace`] is the way in.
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

mod backup;
mod config;
mod context;
mod contradictions;
mod derived;
mod diary;
mod doctor;
mod drawers;
mod dream;
mod exclusions;
mod export;
mod facts;
mod filing;
mod filters;
mod forget;
mod hints;
mod history;
mod hook_state;
mod import;
mod indexes;
mod main_line;
mod models;
mod palace;
mod places;
mod plan;
mod project;
mod purge;
mod remotes;
mod salvage;
mod search;
mod session;
mod sources;
mod status;
mod sync;
mod tidy;
mod turns;
mod wake;

pub use loci_core::{
    Batch, Calendar, Card, Conversation, Correction, DAY_MILLIS, DateError, DecisionKind, Drawer,
    DrawerId, EDITORS, Entry, Error, Fact, Filter, Hall, Hint, Identity, Kind, Kinds, LONGEST_TEXT,
    Listing, Memory, Message, Place, Placement, Progress, Reach, Remote, Result, Thread, ThreadId,
    Time, Todo, Triple, Tunnel, UnknownWord, Voice, Warnings, Wing, bare_id, brief, decode,
    is_absolute, label, mask, open_private_spans, readable, terms,
};
pub use loci_extract::seems_to_have_failed;
pub use loci_graph::{Cardinality, FactId, GraphError, Notation, Recorded, Review, Start};
pub use loci_models::{ChatEndpoint, ModelError};
pub use loci_search::{
    FOLDS, Hit, Mode, Respelled, Role, Search, SignalScore, Trial, Values, Weights,
};
pub use loci_sources::{
    Documents, EXPORT_MARK, Fields, Items, Lenient, OWN_MARKS, REMINDER_MARK, Report, Scope, Skip,
    Source, absolute, describe_json_error, discover, human_words, is_anothers_history,
    is_mempalace, mend_surrogates, parse_json, text_of, without_tilde,
};
pub use loci_store::Contents;
pub use loci_sync::{Grant, Leaving, Parcel, Phrase, Roster, Synced, Traffic};

pub use self::backup::{Backup, Protection};
pub use self::config::{CatchUp, HookSettings, Reminder, describe_settings};
pub use self::diary::Diaries;
pub use self::doctor::{Check, Diagnosis, Doctor, DoctorRequest, Repairs, Verdict};
pub use self::drawers::{Drawers, IdKind, IdTarget, Opened, Stream, Timeline};
pub use self::dream::{DreamPlan, DreamRequest, Dreaming, Dreamt};
pub use self::export::Exports;
pub use self::facts::{FactList, FactQuery, FactQuestion, Facts, Moment, NewFact, Stated, fact_id};
pub use self::filing::{Added, Amendment, Note, WingRef};
pub use self::filters::{CONDITIONS, Condition, Takes, parse_flag};
pub use self::forget::{ForgetRequest, Forgetting, Forgotten};
pub use self::hints::{FileEdit, HintRequest, Hints, KnownFix};
pub use self::history::{
    ChangedFile, CommitNote, EditNote, Handoff, History, Log, LogEntry, LogRequest, Offshoots,
    Origin, ResumeRequest, Said, Settlement, Why, WhyRequest,
};
pub use self::hook_state::{HookFault, HookState, HookStep, StepOutcome, WorkerLock};
pub use self::import::{Import, Imported, end_of};
pub use self::indexes::{IndexRequest, Indexed, Indexes};
pub use self::models::Models;
pub use self::palace::Palace;
pub use self::places::Places;
pub use self::remotes::{RemoteStatus, Remotes};
pub use self::salvage::Replacement;
pub use self::search::Found;
pub use self::sources::{Audit, Gap, MineRequest, Sources};
pub use self::status::Status;
pub use self::sync::{SyncOutcome, SyncRequest, SyncWith};
pub use self::tidy::{Decision, Plan, Suggestion, SuggestionKind, Tidying};
pub use self::wake::{Briefing, WakeUp};
