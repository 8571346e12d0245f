//! A drawer: one text as it was said, and the card that says where it is filed and where it came from.

use std::borrow::Cow;

use loci_graph::{Fact, Time, Triple};
use serde::Serialize;

use crate::edit::diff_of_call;
use crate::error::{Error, Result};
use crate::id::{DrawerId, DrawerNo, ThreadId};
use crate::secrets::{Seams, masked};
use crate::text::View;
use crate::vocabulary::{DecisionKind, Hall, Memory, Todo, Voice};

/// One verbatim unit: a message, tool call, tool result or note.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Drawer {
    /// Where it is filed and where it came from.
    #[serde(flatten)]
    pub card: Card,
    /// The whole text, byte for byte, but for secrets; see `Palace::revealing`.
    pub text: String,
    /// Its earlier texts, the oldest first.
    pub revisions: Vec<Revision>,
    /// Whether the text has changed on disk since it was filed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_damaged: bool,
    #[serde(skip)]
    pub seams: Seams,
}

impl Drawer {
    pub fn view(&self) -> View<'_> {
        View::new(self.card.voice, self.card.tool.as_deref(), &self.text)
    }

    /// What it changes, if it is a call to an editing tool.
    pub fn diff(&self) -> Option<String> {
        let tool = self.card.tool.as_deref().filter(|_| self.card.voice == Voice::ToolCall)?;
        diff_of_call(tool, &self.text)
    }

    pub fn masked(mut self) -> Self {
        let Card { regarding, invalidates_when, paths, author, .. } = &mut self.card;
        let earlier = self.revisions.iter_mut().map(|revision| &mut revision.text);
        for text in earlier.chain([&mut self.text]) {
            *text = self.seams.masked(std::mem::take(text));
        }
        for text in regarding.iter_mut().chain(invalidates_when).chain(paths).chain(author) {
            *text = masked(std::mem::take(text));
        }
        self
    }
}

/// A text that a drawer had before an edit, or before its source changed.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize)]
pub struct Revision {
    /// Byte for byte.
    pub text: String,
    pub replaced_at: Time,
}

/// The card on a drawer's front: everything about it but its text.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Card {
    /// Any unique prefix names the drawer.
    pub id: DrawerId,
    pub wing: String,
    pub room: String,
    /// The kind of memory, if it is clearly of one.
    pub hall: Option<Hall>,
    pub voice: Voice,
    /// The person, model or kind of subagent.
    pub author: Option<String>,
    /// Who shared it, if it is from another person's palace. Its `user` is then they.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teammate: Option<String>,
    pub host: Option<String>,
    /// The first thread that it was seen in; forks share it.
    pub thread: Option<ThreadId>,
    /// When it was written.
    pub said_at: Time,
    /// When it entered this palace.
    pub filed_at: Time,
    /// The file that it was first read from.
    pub source: Option<String>,
    pub memory: Memory,
    /// How sure its writer was, from 0 to 1.
    pub confidence: Option<f64>,
    pub expires_at: Option<Time>,
    pub is_expired: bool,
    /// The note that says the same, if it expired by being folded under one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folded_under: Option<DrawerId>,
    /// What would make it untrue, in its writer's words.
    pub invalidates_when: Option<String>,
    pub pinned: bool,
    pub todo: Option<Todo>,
    /// Set if it is evidence for a fact that has since ended, or names a value that has been replaced.
    #[serde(flatten)]
    pub outdated: Option<Box<Outdated>>,
    /// What its writer settled with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<DecisionKind>,
    /// The proposal or call that such a decision answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<DrawerId>,
    /// The words with which the user turned it down, or amended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected_by: Option<Box<Correction>>,
    /// On a hit: later words on the same matter, which may have changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revisited_by: Option<Box<Correction>>,
    pub tool: Option<String>,
    /// The files that the tool was given, relative to the repository where they lie in it.
    pub paths: Vec<String>,
    pub is_error: bool,
    /// What the text responds to, where it makes no sense alone: a question, or a call that was
    /// rejected or failed.
    pub regarding: Option<String>,
    /// Whether its thread went another way, or its document no longer has it.
    pub abandoned: bool,
    /// The remote that it was read from, if this palace has no copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
}

/// A later message, without which a drawer would mislead.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Correction {
    pub id: DrawerId,
    pub said_at: Time,
    pub text: String,
    /// Whose it is, if not the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teammate: Option<String>,
}

impl Correction {
    pub fn of(card: &Card, text: &str) -> Self {
        Self {
            id: card.id,
            said_at: card.said_at,
            text: text.to_owned(),
            teammate: card.teammate.clone(),
        }
    }

    pub fn whose(&self) -> String {
        self.teammate
            .as_ref()
            .map_or_else(|| "the user".to_owned(), |name| format!("teammate {name}"))
    }
}

/// A drawer as a step in its thread, short of its text.
#[derive(Debug, Clone)]
pub struct Step {
    pub no: DrawerNo,
    pub id: DrawerId,
    pub voice: Voice,
    pub said_at: Time,
    pub tool: Option<String>,
    pub reply_to: Option<DrawerId>,
    pub is_error: bool,
}

/// How the knowledge graph has moved on from what a drawer says.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outdated {
    /// What the drawer was evidence for.
    pub ended_fact: Triple,
    pub ended_at: Time,
    /// The fact that took its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<Fact>,
}

/// A drawer's text for reading: an edit as a diff, any other call's JSON decoded, and terminal colours
/// and the host's reminders left out.
pub fn readable(drawer: &Drawer) -> Cow<'_, str> {
    drawer.diff().map_or_else(|| drawer.view().text, Cow::Owned)
}

pub fn confidence(value: f64) -> Result<f64> {
    if !(0.0..=1.0).contains(&value) {
        return Err(Error::invalid(format!(
            "a confidence of {value} is out of range; give one from 0 to 1"
        )));
    }
    Ok(value)
}
