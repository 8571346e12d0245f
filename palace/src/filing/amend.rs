//! A person's changes to a drawer or a thread. No rule undoes them.

use loci_graph::Time;

use super::batch::Placement;
use super::entry::Fidelity;
use super::{hall, names, wing};
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::id::{DrawerNo, RoomNo, ThreadNo};
use crate::limits::LONGEST_TEXT;
use crate::privacy::redact;
use crate::store::{Setting, ThreadFacts, Writer};
use crate::vocabulary::{Hall, Memory, Todo, Voice};

/// What to change about a drawer. `None` leaves a field as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Amendment {
    /// The old text stays as a revision.
    pub text: Option<String>,
    /// A wing or room that is not there yet is made.
    pub placement: Placement,
    /// Its hall.
    pub hall: Option<Option<Hall>>,
    /// Its kind of memory.
    pub memory: Option<Memory>,
    /// From 0 to 1.
    pub confidence: Option<Option<f64>>,
    /// When it leaves search and wake-up.
    pub expires_at: Option<Option<Time>>,
    /// What would make it untrue.
    pub invalidates_when: Option<Option<String>>,
    /// Whether every wake-up of its wing includes it.
    pub pinned: Option<bool>,
    /// Where it stands. Only a todo has this.
    pub todo: Option<Todo>,
}

pub(crate) fn amend(writer: &Writer, no: DrawerNo, amendment: &Amendment) -> Result<Drawer> {
    let Drawer { card, text: old, .. } = writer.drawer_at(no)?;
    if amendment.todo.is_some() && card.todo.is_none() {
        return Err(Error::NotFound(format!(
            "drawer {} is not a todo; `loci todo list` prints their ids",
            card.id.short()
        )));
    }
    if let Some(text) =
        amendment.text.as_deref().map(public).transpose()?.filter(|text| *text != old)
        && let Some(known) = writer.known(card.id.0)?
        && !writer.restore_text(&known, &text)?
        && !known.has_text(&text)
    {
        writer.revise(&known, &text, Fidelity::Whole, true)?;
        writer.reseal(no)?;
        // A rule stays one, and so in the wake-up, however it is worded now.
        if (card.voice, card.hall) != (Voice::Note, Some(Hall::Preferences)) {
            writer.reclassify(card.id, hall::classify(card.voice, &text))?;
        }
    }
    let room = (amendment.placement != Placement::default())
        .then(|| destination(writer, writer.room_of(no)?, &amendment.placement));
    let condition = amendment
        .invalidates_when
        .as_ref()
        .map(|text| text.as_deref().map(redact).filter(|text| !text.trim().is_empty()));
    let settings = [
        room.transpose()?.map(Setting::Room),
        amendment.hall.map(Setting::Hall),
        amendment.memory.map(Setting::Memory),
        amendment
            .confidence
            .map(|value| value.map(confidence).transpose())
            .transpose()?
            .map(Setting::Confidence),
        amendment.expires_at.map(Setting::ExpiresAt),
        condition.as_ref().map(|text| Setting::InvalidatesWhen(text.as_deref())),
        amendment.pinned.map(Setting::Pinned),
        amendment.todo.map(Setting::Todo),
    ];
    settings.into_iter().flatten().try_for_each(|setting| writer.set(card.id, setting))?;
    writer.drawer_at(no)
}

/// Moves a thread with its subagents, and with whatever is said in it later.
pub(crate) fn move_thread(writer: &Writer, no: ThreadNo, to: &Placement) -> Result<()> {
    let mut thread = writer.thread_at(no)?;
    let Some(from) = thread.room else { return Ok(()) };
    let room = destination(writer, from, to)?;
    let facts = ThreadFacts {
        wing_chosen: thread.facts.wing_chosen || to.wing.is_some(),
        room_chosen: thread.facts.room_chosen || to.room.is_some(),
        ..thread.facts.clone()
    };
    writer.update_thread(&mut thread, facts)?;
    writer.move_thread(&mut thread, room)?;
    // Those that lie elsewhere were put there on purpose.
    for mut subagent in
        writer.subagents(thread.id)?.into_iter().filter(|subagent| subagent.room == Some(from))
    {
        writer.move_thread(&mut subagent, room)?;
    }
    Ok(())
}

/// What `to` leaves unsaid stays as in `from`.
fn destination(writer: &Writer, from: RoomNo, to: &Placement) -> Result<RoomNo> {
    let wing = match &to.wing {
        Some(name) => wing::named(writer, &names::checked(name)?)?,
        None => writer.wing_of(from)?,
    };
    writer.room(wing, &to.room.as_deref().map_or_else(|| writer.room_name(from), names::checked)?)
}

/// A text without its private spans, if that leaves any.
pub(super) fn public(text: &str) -> Result<String> {
    if text.len() > LONGEST_TEXT {
        return Err(Error::Invalid(format!(
            "a text may have {} MB at most; split it",
            LONGEST_TEXT >> 20
        )));
    }
    let text = redact(text);
    if text.trim().is_empty() {
        return Err(Error::Invalid(
            "the text is empty, or wholly private; give some to keep".to_owned(),
        ));
    }
    Ok(text.into_owned())
}

pub(crate) fn confidence(value: f64) -> Result<f64> {
    if !(0.0..=1.0).contains(&value) {
        return Err(Error::Invalid(format!(
            "a confidence of {value} is out of range; give one from 0 to 1"
        )));
    }
    Ok(value)
}
