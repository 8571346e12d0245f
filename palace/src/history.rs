//! Questions about past work: why a file is as it is, what was done, and where a conversation stopped.
//! Every answer is put together from quotes.

mod decisions;
mod log;
mod outlines;
mod resume;
mod why;

use loci_core::{
    Correction, DecisionKind, Drawer, DrawerId, DrawerNo, Finding, Hint, Relation, Result,
    ThreadNo, Time, Warnings, brief, masked, message, redact,
};
use loci_sources::git::Commit;
use loci_store::decisions::{Decided, of_thread};
use loci_store::{Store, ThreadRow, cards, drawers, findings, fingerprints, threads, tombstones};
use serde::Serialize;

pub use self::decisions::Settlement;
pub use self::log::{Log, LogEntry, LogRequest};
pub use self::outlines::{ChangedFile, Offshoots};
pub use self::resume::{Handoff, ResumeRequest};
pub use self::why::{Origin, Why, WhyRequest};
use crate::context::part;
use crate::derived;
use crate::session::{ThreadReader, commit_id};
use crate::turns::{brief_of, goal, matter_of};

const LONGEST_REQUEST: usize = 600;

part! {
    /// Questions about past work.
    History
}

/// Words from a drawer.
#[derive(Debug, Clone, Serialize)]
pub struct Said {
    pub id: DrawerId,
    pub said_at: Time,
    pub text: String,
    /// Whose they are, if not the user's or their agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teammate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<DecisionKind>,
    /// The question or the call that they answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regarding: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<Box<Correction>>,
}

/// An edit that went through.
#[derive(Debug, Clone, Serialize)]
pub struct EditNote {
    /// The tool call's.
    pub id: DrawerId,
    pub said_at: Time,
    pub path: String,
    pub diff: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<Box<Correction>>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CommitNote {
    /// All of it, if the repository was there to ask.
    pub hash: String,
    pub time: Time,
    pub author: Option<String>,
    pub message: String,
    /// The one that has it, or that saw it made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drawer: Option<DrawerId>,
}

impl Said {
    fn new(Drawer { card, .. }: Drawer, text: &str, most: usize) -> Self {
        let (id, said_at, decision, regarding, corrected_by) =
            (card.id, card.said_at, card.decision, card.regarding, card.corrected_by);
        Self {
            id,
            said_at,
            text: brief(text, most),
            teammate: card.teammate,
            decision,
            regarding,
            corrected_by,
        }
    }
}

impl CommitNote {
    /// None if it was forgotten, or has a text that was.
    fn from_git(store: &Store, commit: Commit) -> Result<Option<Self>> {
        let Commit { hash, time, author, message, .. } = commit;
        let is_forgotten = tombstones::is_forgotten(store, commit_id(&hash).0)?
            || fingerprints::forgotten_names(store)?
                .is_some_and(|names| names.cover(&message) || names.cover(&author));
        let message = masked(redact(&message).into_owned());
        let drawer = drawers::lookup(store, commit_id(&hash).0)?.map(|_| commit_id(&hash));
        Ok((!is_forgotten).then_some(Self { hash, time, author: Some(author), message, drawer }))
    }
}

impl History<'_> {
    /// Derives what is due, and warns if that cannot be done now.
    fn freshen(&self) -> Result<Warnings> {
        let stale = message!(
            "the latest conversations may be missing from this, until ",
            Hint::RunIndex,
            " has been over them"
        );
        Ok((!derived::freshen(self)?).then_some(stale).into_iter().collect())
    }
}

/// What a conversation set out to do.
fn request_of(store: &Store, reader: &ThreadReader) -> Result<Option<Said>> {
    let found = brief_of(store, &reader.steps)?
        .map_or_else(|| goal(store, reader.steps.iter()), |plan| Ok(Some(plan)))?;
    Ok(found.map(|(drawer, words)| Said::new(drawer, &words, LONGEST_REQUEST)))
}

fn decisions_of(store: &Store, thread: ThreadNo) -> Result<Vec<Said>> {
    let said = |it: Decided| {
        let drawer = cards::require(store, it.drawer)?;
        let regarding =
            matter_of(store, &drawer, &it.quote, it.answers)?.or(drawer.card.regarding.clone());
        Ok(Said { regarding, ..Said::new(drawer, &it.quote, LONGEST_REQUEST) })
    };
    of_thread(store, thread)?.into_iter().map(said).collect()
}

/// Those of a conversation and of its subagents, in the order of time.
fn findings_of(store: &Store, thread: &ThreadRow, relation: Relation) -> Result<Vec<Finding>> {
    let mut all = findings::of_thread(store, thread.no, relation)?;
    for subagent in threads::subagents(store, thread.id)? {
        all.extend(findings::of_thread(store, subagent.no, relation)?);
    }
    all.sort_by_key(|finding| finding.at);
    Ok(all)
}

fn commits_of(store: &Store, thread: &ThreadRow) -> Result<Vec<CommitNote>> {
    let note = |it: Finding| {
        Ok(CommitNote {
            drawer: drawers::ids(store, it.evidence.last().copied().as_slice())?.pop(),
            hash: it.object,
            time: it.at,
            author: None,
            message: it.detail.unwrap_or_default(),
        })
    };
    findings_of(store, thread, Relation::Committed)?.into_iter().map(note).collect()
}

/// The files that it changed, those of its project first.
fn files_of(store: &Store, thread: &ThreadRow) -> Result<Vec<String>> {
    let mut files: Vec<String> =
        findings_of(store, thread, Relation::Changed)?.into_iter().map(|it| it.object).collect();
    files.sort_by_key(|file| (loci_core::is_absolute(file), file.clone()));
    files.dedup();
    Ok(files)
}

fn edit_note(
    store: &Store,
    call: DrawerNo,
    path: &str,
    change: &loci_core::Change,
) -> Result<EditNote> {
    let card = cards::require(store, call)?.card;
    Ok(EditNote {
        id: card.id,
        said_at: card.said_at,
        path: path.to_owned(),
        diff: change.diff(),
        corrected_by: card.corrected_by,
    })
}
