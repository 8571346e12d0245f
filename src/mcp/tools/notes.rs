//! Drawers that an agent writes on purpose.

use anyhow::{Context, Result, ensure};
use loci_palace::{Amendment, Drawer, DrawerId, Hall, Memory, Note, Todo, WingRef, brief};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::word;
use crate::cite;
use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};
use crate::times::Times;

/// Returns the note's id, and what to say.
fn file(cx: &Session, note: &Note) -> Result<(DrawerId, String)> {
    let is_new_wing =
        matches!(&note.wing, WingRef::Named(name) if cx.palace.places().wing_named(name).is_err());
    let added = cx.palace.add(note)?;
    let (card, verb) = (
        &added.card,
        match added.is_new {
            true => "Filed",
            false if added.card.todo.is_some() => "Open as",
            false => "Already filed as",
        },
    );
    let expired =
        if card.is_expired { " It has expired already, so search leaves it out." } else { "" };
    let new_wing = if is_new_wing { " That wing is new." } else { "" };
    let old =
        note.replaces.as_ref().filter(|old| !card.id.to_string().starts_with(&old.to_lowercase()));
    let replaced = old.map(|old| format!(" It replaces [{old}].")).unwrap_or_default();
    let (id, wing, room) = (card.id.short(), &card.wing, &card.room);
    Ok((card.id, format!("{verb} [{id}] in {wing}/{room}.{new_wing}{replaced}{expired}")))
}

/// Keep a note word for word: what the user asks you to remember, or a lesson. Give a rule the hall
/// preferences, and every conversation starts with it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Remember {
    text: String,
    /// Default: the current project. "personal" applies everywhere
    wing: Option<String>,
    /// Its topic
    room: Option<String>,
    #[schemars(extend("enum" = Hall::WORDS))]
    hall: Option<String>,
    #[schemars(extend("enum" = Memory::WORDS))]
    memory: Option<String>,
    /// 0 to 1
    confidence: Option<f64>,
    /// A date, or a span such as 30d
    expires: Option<String>,
    /// Show it at the start of every conversation
    pin: Option<bool>,
    /// Id of a note that this corrects
    replaces: Option<String>,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Answer> {
        let mut note = Note::new(self.text, cx.wing(self.wing));
        note.room = self.room;
        note.hall = word("hall", self.hall)?;
        note.memory = word("memory", self.memory)?;
        note.confidence = self.confidence;
        note.expires_at = cx.calendar.deadline("expires", self.expires)?;
        note.pinned = self.pin.unwrap_or(false);
        note.author = Some(cx.agent(None));
        note.replaces = self.replaces;
        // A guess such as "1" could name some note.
        ensure!(
            note.replaces.as_ref().is_none_or(|old| old.len() >= 8),
            "replaces is too short to be sure of; give the note's id as `search` does"
        );
        let (filed, told) = file(cx, &note)?;
        // It may have been filed before, or have taken over a pin.
        if self.pin == Some(false) {
            let amendment = Amendment { pinned: self.pin, ..Amendment::default() };
            cx.palace.drawers().amend(&[filed.to_string()], &amendment)?;
        }
        Ok(Answer::saying([told]))
    }
}

/// Read an agent's diary, newest entry first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DiaryRead {
    /// Default: this host
    agent: Option<String>,
    /// How many entries; default 5
    last: Option<usize>,
}

impl Tool for DiaryRead {
    const NAME: &str = "diary_read";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let diary = cx.palace.diaries().read(&cx.agent(self.agent), self.last.unwrap_or(5))?;
        let entries = diary.items.iter().map(|entry| {
            format!("{}:\n{}\n", cite::heading(&entry.card, &cx.calendar), entry.text)
        });
        Ok(Answer::quoting(entries).or_say("No entries.").noting(diary.warnings))
    }
}

/// Add an entry to your diary when you finish a piece of work: what was done, learned and left open.
/// The next conversation starts with it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DiaryWrite {
    text: String,
    /// A subagent gives its type; default: this host
    agent: Option<String>,
}

impl Tool for DiaryWrite {
    const NAME: &str = "diary_write";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Answer> {
        Ok(Answer::saying([file(
            cx,
            &Note::diary(cx.agent(self.agent), self.text, cx.wing(None)),
        )?
        .1]))
    }
}

/// List a project's open todos, which outlive conversations.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Todos {
    /// Default: the current project
    wing: Option<String>,
}

impl Tool for Todos {
    const NAME: &str = "todos";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let Some(wing) = self.wing.or(cx.current_wing()?) else {
            return Ok(Answer::saying(["Nothing to do.".to_owned()]));
        };
        let listing = cx.palace.drawers().todos(Some(wing), false)?;
        let lines =
            listing.items.iter().map(|todo| cite::line(&todo.card, &todo.text, 1000, &cx.calendar));
        Ok(Answer::quoting(lines).or_say("Nothing to do.").noting(listing.warnings))
    }
}

/// Add todos for later conversations, or mark some as done.
#[derive(Deserialize, JsonSchema)]
pub(super) struct UpdateTodos {
    /// Texts
    #[serde(default)]
    add: Vec<String>,
    /// Ids
    #[serde(default)]
    done: Vec<String>,
    /// Default: the current project
    wing: Option<String>,
}

impl Tool for UpdateTodos {
    const NAME: &str = "update_todos";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Answer> {
        const MOST: usize = 50;
        ensure!(
            (1..=MOST).contains(&(self.add.len() + self.done.len())),
            "give 1 to {MOST} items in add and done"
        );
        let done: Vec<&str> = self.done.iter().map(String::as_str).collect();
        // With nothing to add, a wing can only say where the finished ones are.
        if let Some(wing) = self.wing.as_deref().filter(|_| self.add.is_empty()) {
            let wing = cx.palace.places().wing_named(wing)?;
            for Drawer { card, .. } in cx.palace.drawers().show(&done)? {
                let id = card.id.short();
                ensure!(
                    card.wing == wing,
                    "[{id}] is in {}, not {wing}; check the id, or leave wing out",
                    card.wing
                );
            }
        }
        let amendment = Amendment { todo: Some(Todo::Done), ..Amendment::default() };
        let done = cx.palace.drawers().amend(&done, &amendment)?;
        let mut lines: Vec<String> =
            done.iter().map(|todo| format!("Finished [{}].", todo.card.id.short())).collect();
        for text in self.add {
            let filed = file(cx, &Note::todo(&text, cx.wing(self.wing.clone())));
            lines.push(
                filed
                    .with_context(|| {
                        format!("{} Stopped at {:?}", lines.join(" "), brief(&text, 40))
                    })?
                    .1,
            );
        }
        Ok(Answer::saying(lines))
    }
}
