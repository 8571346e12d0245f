//! What was settled in a project, and a person's verdict on what the rules took for a decision.

use std::ops::Range;

use loci_core::{
    DECISIONS, DecisionKind, Drawer, Error, Hall, Listing, Result, ThreadId, Voice, brief, readable,
};
use loci_store::decisions::{self, Decided};
use loci_store::{Setting, Store, card_fields, cards, wings};
use serde::Serialize;
use serde_json::Value;

use super::{History, LONGEST_REQUEST, Said};
use crate::filing::{Added, Note, keep_note};
use crate::turns::{matter_of, without_markup};

const LONGEST_CONTEXT: usize = 280;
const MOST_REJECTED: usize = 3;

/// A decision, with what it takes to judge it.
#[derive(Debug, Clone, Serialize)]
pub struct Settlement {
    #[serde(flatten)]
    pub said: Said,
    pub thread: Option<ThreadId>,
    /// Whether a person has said that it is one.
    pub is_confirmed: bool,
    /// The end of the reply that it follows, or the call.
    pub answers: Option<Said>,
    /// The last few replies and calls that it turned down, or the options that it passed over.
    pub rejected: Vec<Said>,
    /// The earlier rules and choices that it changed.
    pub amends: Vec<Said>,
}

impl History<'_> {
    /// A stretch of a wing's, the newest first.
    pub fn decisions(
        &self,
        wing: &str,
        kinds: &[DecisionKind],
        stretch: Range<usize>,
    ) -> Result<Listing<Settlement>> {
        let warnings = self.freshen()?;
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let all =
            decisions::latest_drawers(store, &[wings::find(store, wing)?], kinds, usize::MAX)?;
        let wanted = all.iter().take(stretch.end).skip(stretch.start);
        let wanted = wanted.filter_map(|drawer| decisions::of_drawer(store, *drawer).transpose());
        let items = wanted.map(|decided| settlement(store, decided?)).collect::<Result<_>>()?;
        Ok(Listing { items, total: all.len() as u64, warnings })
    }

    /// Retracts a decision, and files a note that has it right. The message stays as it was said.
    pub fn correct_decision(&self, id: &str, kind: DecisionKind, text: &str) -> Result<Added> {
        self.store.change(|writer| {
            let no = cards::find(writer, id)?;
            let drawer = cards::require(writer, no)?;
            let (card, decided) = (&drawer.card, decisions::of_drawer(writer, no)?);
            let Some(decided) = decided.filter(|_| card.confidence != Some(0.0)) else {
                return Err(Error::invalid(
                    "that is not taken for a decision, so there is none to correct; add a note",
                ));
            };
            let mut note = match kind {
                DecisionKind::Deferral => Note::todo(text, card.wing.clone()),
                _ => Note::new(text, card.wing.clone()),
            };
            match kind {
                DecisionKind::Rule => note.hall = Some(Hall::Preferences),
                DecisionKind::Choice | DecisionKind::Correction => {
                    (note.hall, note.room) = (Some(Hall::Facts), Some(DECISIONS.to_owned()));
                    note.regarding = matter_of(writer, &drawer, text, decided.answers)?;
                }
                DecisionKind::Deferral => {}
            }
            card_fields::set(writer, card.id, Setting::Confidence(Some(0.0)))?;
            keep_note(writer, &note)
        })
    }
}

fn settlement(
    store: &Store,
    Decided { drawer, quote, answers, .. }: Decided,
) -> Result<Settlement> {
    let overruled = cards::get_all(store, decisions::overruled_by(store, drawer)?)?;
    let (amends, mut rejected): (Vec<_>, Vec<_>) =
        overruled.into_iter().partition(|it| matches!(it.card.voice, Voice::User | Voice::Note));
    rejected.retain(|it| it.card.voice != Voice::ToolResult && !it.text.trim().is_empty());
    let rejected = rejected.split_off(rejected.len().saturating_sub(MOST_REJECTED));
    let answers = cards::get_all(store, answers)?
        .pop()
        .filter(|it| rejected.iter().all(|other| other.card.id != it.card.id));
    let drawer = cards::require(store, drawer)?;
    let mut rejected = Vec::from_iter(rejected.into_iter().map(|it| quoted(it, false)));
    let question = drawer.card.regarding.as_deref();
    let answers =
        answers.map(|call| match question.and_then(|it| options(&call, it)).zip(question) {
            Some((labels, question)) => {
                let passed_over = labels.iter().filter(|label| !drawer.text.contains(*label));
                rejected.extend(
                    passed_over.map(|label| Said::new(call.clone(), label, LONGEST_CONTEXT)),
                );
                Said::new(call, question, LONGEST_CONTEXT)
            }
            None => quoted(call, true),
        });
    Ok(Settlement {
        thread: drawer.card.thread,
        is_confirmed: drawer.card.confidence == Some(1.0),
        answers,
        rejected,
        amends: amends.into_iter().map(|it| quoted(it, false)).collect(),
        said: Said::new(drawer, &quote, LONGEST_REQUEST),
    })
}

/// Those that a call offered with this question.
fn options(call: &Drawer, question: &str) -> Option<Vec<String>> {
    let input: Value = serde_json::from_str(&call.text).ok()?;
    let asked = input["questions"].as_array()?.iter().find(|it| it["question"] == question)?;
    let labels = asked["options"].as_array()?.iter().filter_map(|it| it["label"].as_str());
    Some(labels.map(str::to_owned).collect())
}

/// A reply asks its question at its end.
fn quoted(drawer: Drawer, from_the_end: bool) -> Said {
    let text = match (&drawer.card.tool, drawer.card.paths.first()) {
        (Some(tool), Some(path)) if drawer.diff().is_some() => format!("{tool} {path}"),
        (Some(tool), _) => {
            let input: Value = serde_json::from_str(&drawer.text).unwrap_or_default();
            match (input["command"].as_str().or(input["cmd"].as_str()), input["plan"].as_str()) {
                (Some(command), _) => format!("`{}`", brief(command, LONGEST_CONTEXT - 3)),
                (_, Some(plan)) => without_markup(plan),
                _ => brief(&format!("{tool} {}", readable(&drawer)), LONGEST_CONTEXT),
            }
        }
        (None, _) => without_markup(&drawer.text),
    };
    let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_CONTEXT - 1));
    let text = match text[start..].split_once(' ') {
        Some((_, end)) if from_the_end && start > 0 && drawer.card.tool.is_none() => {
            format!("…{end}")
        }
        _ => text,
    };
    Said::new(drawer, &text, LONGEST_CONTEXT)
}
