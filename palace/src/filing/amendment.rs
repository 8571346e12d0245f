//! A person's changes to a drawer or a thread. No rule undoes them.

use loci_core::{
    Drawer, DrawerNo, Error, Fidelity, Hall, Hint, LONGEST_TEXT, Memory, Placement, Result, RoomNo,
    ThreadNo, Time, Todo, Voice, checked_name, confidence, halls as hall, message, redact,
};
use loci_store::{
    Setting, ThreadFacts, Writer, card_fields, cards, drawers, rooms, tellers, threads, verify,
    wings,
};

/// What to change about a drawer. `None` leaves a field as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Amendment {
    /// The old text stays as a revision.
    pub text: Option<String>,
    /// The text that the editor began with. If the drawer has another by now, nothing is changed.
    pub seen_text: Option<String>,
    /// A wing or room that is not there yet is made.
    pub placement: Placement,
    pub hall: Option<Option<Hall>>,
    pub memory: Option<Memory>,
    /// From 0 to 1.
    pub confidence: Option<Option<f64>>,
    pub expires_at: Option<Option<Time>>,
    pub invalidates_when: Option<Option<String>>,
    pub pinned: Option<bool>,
    pub todo: Option<Todo>,
}

pub(crate) fn amend(writer: &Writer, no: DrawerNo, amendment: &Amendment) -> Result<Drawer> {
    let Drawer { card, text: old, .. } = cards::require(writer, no)?;
    if amendment.todo.is_some() && card.todo.is_none() {
        let id = card.id.short();
        return Err(Error::not_found(message!(
            "drawer {id} is not a todo; ",
            Hint::ListTodos,
            " prints their ids"
        )));
    }
    if amendment.seen_text.as_ref().is_some_and(|seen| *seen != old) {
        return Err(Error::invalid(
            "it has been edited elsewhere meanwhile; copy your words, and open it again",
        ));
    }
    if let Some(text) =
        amendment.text.as_deref().map(public).transpose()?.filter(|text| *text != old)
        && let Some(known) = drawers::lookup(writer, card.id.0)?
        && !verify::restore_text(writer, &known, &text)?
        && !known.has_text(&text)
    {
        if cards::stored(writer, no)?.is_some_and(|stored| stored.text != old) {
            refuse_stars(&text)?;
        }
        drawers::revise(writer, &known, &text, Fidelity::Whole, true)?;
        verify::reseal(writer, no)?;
        tellers::claim(writer, card.id.0)?;
        // A rule stays one, and so in the wake-up, however it is worded now.
        if (card.voice, card.hall) != (Voice::Note, Some(Hall::Preferences)) {
            card_fields::reclassify(writer, card.id, hall::classify(card.voice, &text))?;
        }
    }
    let room = (amendment.placement != Placement::default())
        .then(|| destination(writer, rooms::of_drawer(writer, no)?, &amendment.placement));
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
    settings
        .into_iter()
        .flatten()
        .try_for_each(|setting| card_fields::set(writer, card.id, setting))?;
    cards::require(writer, no)
}

/// For words that are to replace some that were shown with a secret masked.
pub(crate) fn refuse_stars(words: &str) -> Result<()> {
    if words.contains("****") {
        return Err(Error::invalid(
            "the stars stand for a secret, and would be saved in its place; type the secret again, or take them out",
        ));
    }
    Ok(())
}

/// Moves a thread with its subagents, and with whatever is said in it later.
pub(crate) fn move_thread(writer: &Writer, no: ThreadNo, to: &Placement) -> Result<()> {
    let mut thread = threads::require(writer, no)?;
    let Some(from) = thread.room else { return Ok(()) };
    let room = destination(writer, from, to)?;
    let facts = ThreadFacts {
        wing_chosen: thread.facts.wing_chosen || to.wing.is_some(),
        room_chosen: thread.facts.room_chosen || to.room.is_some(),
        ..thread.facts.clone()
    };
    threads::update(writer, &mut thread, facts)?;
    threads::move_to(writer, &mut thread, room)?;
    // Those that lie elsewhere were put there on purpose.
    for mut subagent in threads::subagents(writer, thread.id)?
        .into_iter()
        .filter(|subagent| subagent.room == Some(from))
    {
        threads::move_to(writer, &mut subagent, room)?;
    }
    Ok(())
}

/// What `to` leaves unsaid stays as in `from`.
fn destination(writer: &Writer, from: RoomNo, to: &Placement) -> Result<RoomNo> {
    let wing = match &to.wing {
        Some(name) => wings::find_or_create(writer, &checked_name(name)?)?,
        None => wings::of_room(writer, from)?,
    };
    rooms::find_or_create(
        writer,
        wing,
        &to.room.as_deref().map_or_else(|| rooms::name(writer, from), checked_name)?,
    )
}

/// A text without its private spans, if that leaves any.
pub(super) fn public(text: &str) -> Result<String> {
    if text.len() > LONGEST_TEXT {
        return Err(Error::invalid(format!(
            "a text may have {} MB at most; split it",
            LONGEST_TEXT >> 20
        )));
    }
    let text = redact(text);
    if text.trim().is_empty() {
        return Err(Error::invalid("the text is empty, or wholly private; give some to keep"));
    }
    Ok(text.into_owned())
}
