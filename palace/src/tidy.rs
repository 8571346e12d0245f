//! Consolidation that rewrites no drawer: suggestions, which a person accepts or rejects.
//!
//! The plan is worked out afresh each time, so it never acts on what is no longer so. Only the
//! decisions are kept, by the suggestions' ids.

mod action;
mod apply;
mod facts;
mod likeness;
mod notes;
mod places;
mod plan_file;
mod proposals;
mod statements;

use std::collections::HashMap;

use loci_core::{DrawerId, Result, Time, Voice, Warnings, brief, id, word_enum};
use loci_store::{LastTidying, Store, Writer, Writing, tidying, undo};
use serde::Serialize;

use self::action::Action;
pub use self::apply::Tidying;
pub(crate) use self::plan_file::{Decisions, strip_plan};

/// A longer plan would not be read. The rest comes up as these are decided.
const MOST_OPEN_OF_A_KIND: usize = 200;
const LONGEST_QUOTE: usize = 400;

word_enum! {
    /// What kind of untidiness a suggestion would cure.
    pub enum SuggestionKind {
        /// Notes that say the same.
        Duplicate = "duplicate",
        /// Notes or facts that cannot both be so.
        Conflict = "conflict",
        /// Rooms that look like one.
        Room = "room",
        /// Entities that look like one.
        Entity = "entity",
        /// A thread without a topic, which fits a room.
        Unfiled = "unfiled",
        /// Working memory whose time is up.
        Expired = "expired",
        Tunnel = "tunnel",
        /// A plain statement that the knowledge graph lacks.
        Fact = "fact",
        /// What an LLM has proposed.
        Dream = "dream",
    }
}

impl SuggestionKind {
    /// What a list of these is headed by.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Duplicate => "Notes that say the same",
            Self::Conflict => "Conflicts",
            Self::Room => "Rooms that look alike",
            Self::Entity => "Entities that look alike",
            Self::Unfiled => "Unfiled threads",
            Self::Expired => "Expired working memory",
            Self::Tunnel => "Tunnels worth adding",
            Self::Fact => "Facts from plain statements",
            Self::Dream => "Proposed by an LLM",
        }
    }
}

word_enum! {
    pub enum Decision {
        Open = "open",
        Accepted = "accepted",
        Rejected = "rejected",
    }
}

/// One line of a plan.
#[derive(Debug, Clone, Serialize)]
pub struct Suggestion {
    /// The same in every plan that makes this suggestion.
    pub id: String,
    pub kind: SuggestionKind,
    pub decision: Decision,
    /// What accepting it does, in a line.
    pub summary: String,
    /// The words that it rests on.
    pub quotes: Vec<Quote>,
    #[serde(flatten)]
    action: Action,
}

/// Words from a drawer, for judging a suggestion by.
#[derive(Debug, Clone, Serialize)]
pub struct Quote {
    pub drawer: DrawerId,
    pub said_at: Time,
    /// On one line.
    pub text: String,
}

/// What could be tidied.
#[derive(Debug, Clone, Serialize)]
pub struct Plan {
    /// By kind.
    pub suggestions: Vec<Suggestion>,
    /// How many more there are, which come up as these are decided.
    pub more: u64,
    /// The file that it was written to, where it can be marked; none if there is no palace.
    pub file: Option<String>,
    pub undoable: u64,
    /// What undoing would take back.
    pub last: Option<LastTidying>,
}

/// What applying a plan did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Tidied {
    pub applied: Vec<Suggestion>,
    /// Those that were accepted and could not be, each with the reason.
    pub warnings: Warnings,
}

impl Suggestion {
    fn new(kind: SuggestionKind, action: Action, summary: String, quotes: Vec<Quote>) -> Self {
        // A decision is about the words that were read, so an edit makes it a new suggestion.
        let words: String = quotes.iter().map(|quote| quote.text.as_str()).collect();
        let action_json = serde_json::json!(action).to_string();
        let id = DrawerId(id::derive("suggestion", &[action_json.as_bytes(), words.as_bytes()]));
        let summary = brief(&summary, usize::MAX);
        Self { id: id.short(), kind, decision: Decision::Open, summary, quotes, action }
    }

    /// Suggestions are carried out in this order.
    pub(crate) fn turn(&self) -> impl Ord + use<> {
        self.action.turn()
    }

    pub(crate) fn carry_out(&self, writer: &Writer) -> Result<()> {
        self.action.carry_out(writer)
    }
}

impl Quote {
    fn new(drawer: DrawerId, said_at: Time, text: &str) -> Self {
        Self { drawer, said_at, text: brief(text, LONGEST_QUOTE) }
    }
}

impl From<&Writing> for Quote {
    fn from(writing: &Writing) -> Self {
        Self::new(writing.id, writing.said_at, &writing.text)
    }
}

/// Every suggestion that has been decided, and the first of each kind that have not.
pub(crate) fn survey(store: &Store, decisions: &Decisions) -> Result<Plan> {
    let (mut notes, mut stated) = (Vec::new(), Vec::new());
    tidying::each_writing(store, |writing| {
        stated.extend(statements::read(&writing));
        notes.extend((writing.voice == Voice::Note && !writing.has_secret).then_some(writing));
    })?;
    let mut suggestions = [
        notes::compare(&notes),
        notes::expired(store)?,
        places::survey(store)?,
        facts::survey(store)?,
        facts::suggest(store, stated)?,
        proposals::suggest(store)?,
    ]
    .concat();
    suggestions.sort_by_key(|suggestion| suggestion.kind);

    let (all, mut open) = (suggestions.len(), HashMap::new());
    suggestions.retain_mut(|suggestion| {
        suggestion.decision = decisions.on(&suggestion.id);
        suggestion.decision != Decision::Open
            || *open.entry(suggestion.kind).and_modify(|count| *count += 1).or_insert(1)
                <= MOST_OPEN_OF_A_KIND
    });
    let more = (all - suggestions.len()) as u64;
    Ok(Plan {
        suggestions,
        more,
        file: None,
        undoable: undo::count_tidyings(store)?,
        last: undo::last_tidying(store)?,
    })
}
