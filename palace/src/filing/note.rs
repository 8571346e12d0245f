//! Notes: drawers added on purpose.

use loci_graph::Time;
use serde::Serialize;

use super::batch::Fidelity;
use super::{hall, names, room, wing};
use crate::drawer::Card;
use crate::error::{Error, Result};
use crate::id::{self, DrawerId};
use crate::privacy::redact;
use crate::store::{NewDrawer, Store};
use crate::vocabulary::{Hall, Memory, Voice};

/// Something to remember.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Note {
    /// Kept byte for byte, but for private spans.
    pub text: String,
    /// The wing's name. It is made if there is none of that name.
    pub wing: String,
    /// The room's name; `general` by default.
    pub room: Option<String>,
    /// Classified from the text by default.
    pub hall: Option<Hall>,
    /// Now by default.
    pub said_at: Option<Time>,
    /// Semantic by default.
    pub memory: Memory,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    /// Who wrote it.
    pub author: Option<String>,
}

impl Note {
    /// A note with every default.
    pub fn new(text: impl Into<String>, wing: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            wing: wing.into(),
            room: None,
            hall: None,
            said_at: None,
            memory: Memory::Semantic,
            confidence: None,
            author: None,
        }
    }
}

/// A note's drawer.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// Where it is filed.
    #[serde(flatten)]
    pub card: Card,
    /// False if the room already held this very note.
    pub is_new: bool,
}

pub(crate) fn add(store: &Store, now: Time, note: &Note) -> Result<Added> {
    let text = redact(&note.text);
    if text.trim().is_empty() {
        return Err(Error::Invalid(
            "the note is empty, or wholly private; give it some text to keep".to_owned(),
        ));
    }
    if let Some(confidence) = note.confidence.filter(|confidence| !(0.0..=1.0).contains(confidence))
    {
        return Err(Error::Invalid(format!(
            "a confidence of {confidence} is out of range; give one from 0 to 1"
        )));
    }
    let wing_name = names::checked(&note.wing)?;
    let room_name = names::checked(note.room.as_deref().unwrap_or(room::GENERAL))?;

    let writer = store.write(now)?;
    let room = writer.room(wing::named(&writer, &wing_name)?, &room_name)?;
    let existing = writer.note_in(room, &text)?;
    let no = match existing {
        Some(no) => no,
        None => writer.insert_drawer(&NewDrawer {
            id: DrawerId(id::random()),
            text: &text,
            room,
            hall: note.hall.or_else(|| hall::classify(Voice::Note, &text)),
            room_chosen: true,
            hall_chosen: note.hall.is_some(),
            voice: Voice::Note,
            register: Voice::Note.register(),
            author: note.author.as_deref().map(redact).as_deref(),
            host: None,
            said_at: note.said_at.unwrap_or(now),
            source: None,
            thread: None,
            reply_to: None,
            regarding: None,
            tool: None,
            paths: &[],
            is_error: false,
            memory: note.memory,
            confidence: note.confidence,
            fidelity: Fidelity::Whole,
        })?,
    };
    let drawer =
        writer.drawer(no)?.ok_or_else(|| Error::Damaged("a note has no text".to_owned()))?;
    writer.commit()?;
    Ok(Added { card: drawer.card, is_new: existing.is_none() })
}
