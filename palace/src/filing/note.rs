//! Drawers added on purpose: notes, todos and diary entries.

use loci_core::{
    Card, DIARY, DrawerId, DrawerNo, Error, Fidelity, GENERAL, Hall, Memory, PERSONAL, Result,
    RoomNo, TODO, Time, Todo, Voice, WingNo, checked_name, halls as hall, id, redact,
};
use loci_store::{
    NewDrawer, Setting, Store, Writer, bookmarks, card_fields, cards, drawers, recent, rooms,
    tidying, wings,
};
use serde::Serialize;

use super::amendment::{Amendment, amend, public};
use super::wing::{WingRef, find_or_make_wing, find_wing};

/// Something to remember.
#[derive(Debug, Clone)]
pub struct Note {
    /// Kept byte for byte, but for private spans.
    pub text: String,
    /// It is made if there is none yet.
    pub wing: WingRef,
    /// The room's name; `general`, `todo` or `diary` by default.
    pub room: Option<String>,
    /// Classified from the text by default.
    pub hall: Option<Hall>,
    /// Now by default.
    pub said_at: Option<Time>,
    /// By default semantic for a note, working for a todo and episodic for a diary entry.
    pub memory: Option<Memory>,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    pub expires_at: Option<Time>,
    pub invalidates_when: Option<String>,
    pub pinned: bool,
    pub author: Option<String>,
    pub source: Option<String>,
    /// What it is about, where the text does not say.
    pub regarding: Option<String>,
    /// The id of a note that this one corrects. That one expires, and hands on its place, its pin and
    /// whatever else this one leaves unsaid. Only a wing that is named counts as said.
    pub replaces: Option<String>,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Note,
    Todo,
    Diary,
}

impl Kind {
    fn defaults(self) -> (Voice, &'static str, Memory) {
        match self {
            Self::Note => (Voice::Note, GENERAL, Memory::Semantic),
            Self::Todo => (Voice::Note, TODO, Memory::Working),
            Self::Diary => (Voice::Diary, DIARY, Memory::Episodic),
        }
    }
}

impl Note {
    pub fn new(text: impl Into<String>, wing: impl Into<WingRef>) -> Self {
        Self {
            text: text.into(),
            wing: wing.into(),
            room: None,
            hall: None,
            said_at: None,
            memory: None,
            confidence: None,
            expires_at: None,
            invalidates_when: None,
            pinned: false,
            author: None,
            source: None,
            regarding: None,
            replaces: None,
            kind: Kind::Note,
        }
    }

    /// An open item on a wing's work list.
    pub fn todo(text: impl Into<String>, wing: impl Into<WingRef>) -> Self {
        Self { kind: Kind::Todo, ..Self::new(text, wing) }
    }

    /// An entry in an agent's diary. If `wing` is a folder that has none, it goes in the personal one.
    pub fn diary(
        agent: impl Into<String>,
        text: impl Into<String>,
        wing: impl Into<WingRef>,
    ) -> Self {
        Self { kind: Kind::Diary, author: Some(agent.into()), ..Self::new(text, wing) }
    }
}

/// A note's drawer.
#[derive(Debug, Clone, Serialize)]
pub struct Added {
    /// Where it is filed.
    #[serde(flatten)]
    pub card: Card,
    /// False if the room already held this very note, which then takes the fields that were given.
    pub is_new: bool,
}

pub(crate) fn add(store: &Store, note: &Note) -> Result<Added> {
    store.change(|writer| match &note.replaces {
        Some(old) => correct(writer, old, note),
        None => keep(writer, note),
    })
}

/// The correction is a drawer of its own, so that it has its own author and date, and is news to a
/// conversation that was shown the old one.
fn correct(writer: &Writer, old: &str, note: &Note) -> Result<Added> {
    let old = cards::require(writer, cards::find(writer, old)?)?.card;
    let id = old.id.short();
    if old.voice != Voice::Note {
        return Err(Error::invalid(format!(
            "drawer {id} is no note, and what was said stays as it was; add the note without replacing anything"
        )));
    }
    if let Some(newer) = old.folded_under {
        let newer = newer.short();
        return Err(Error::invalid(format!(
            "note {id} has given way to {newer}; replace that one"
        )));
    }
    let heir = Note {
        wing: if let WingRef::Named(_) = note.wing { note.wing.clone() } else { old.wing.into() },
        room: note.room.clone().or(Some(old.room)),
        // A rule stays one, however its correction is worded.
        hall: note.hall.or(old.hall.filter(|hall| *hall == Hall::Preferences)),
        memory: note.memory.or(Some(old.memory)),
        confidence: note.confidence.or(old.confidence),
        expires_at: note.expires_at.or(old.expires_at.filter(|_| !old.is_expired)),
        invalidates_when: note.invalidates_when.clone().or(old.invalidates_when),
        pinned: note.pinned || old.pinned,
        kind: if old.todo == Some(Todo::Open) { Kind::Todo } else { note.kind },
        ..note.clone()
    };
    let added = keep(writer, &heir)?;
    if added.card.id != old.id {
        card_fields::set(writer, old.id, Setting::Pinned(false))?;
        tidying::fold(writer, old.id, added.card.id)?;
    }
    Ok(added)
}

pub(crate) fn keep(writer: &Writer, note: &Note) -> Result<Added> {
    let text = public(&note.text)?;
    let (voice, usual_room, memory) = note.kind.defaults();
    let room_name = checked_name(note.room.as_deref().unwrap_or(usual_room))?;
    let room = rooms::find_or_create(writer, wing_for(writer, note)?, &room_name)?;
    // A diary may say the same on two days.
    let existing = drawers::note_in(writer, room, &text)?.filter(|_| note.kind != Kind::Diary);
    let sort = Sort { id: DrawerId(id::random()), voice, memory, host: None };
    let no = existing.map_or_else(|| insert(writer, note, sort, &text, room), Ok)?;
    let card = cards::require(writer, no)?.card;
    if note.kind == Kind::Todo && card.todo != Some(Todo::Open) {
        card_fields::set(writer, card.id, Setting::Todo(Todo::Open))?;
    }
    let amendment = Amendment {
        hall: note.hall.map(Some),
        memory: note.memory,
        confidence: note.confidence.map(Some),
        // Said again, it holds again.
        expires_at: (note.expires_at.is_some() || card.is_expired).then_some(note.expires_at),
        invalidates_when: note.invalidates_when.clone().map(Some),
        pinned: note.pinned.then_some(true),
        ..Amendment::default()
    };
    Ok(Added { card: amend(writer, no, &amendment)?.card, is_new: existing.is_none() })
}

fn wing_for(writer: &Writer, note: &Note) -> Result<WingNo> {
    match (note.kind, &note.wing) {
        (Kind::Diary, WingRef::Of(_)) if find_wing(writer, &note.wing)?.is_none() => {
            wings::find_or_create(writer, PERSONAL)
        }
        (_, wing) => find_or_make_wing(writer, wing),
    }
}

/// What a note does not say of itself.
pub(super) struct Sort<'a> {
    pub(super) id: DrawerId,
    pub(super) voice: Voice,
    pub(super) memory: Memory,
    pub(super) host: Option<&'a str>,
}

pub(super) fn insert(
    writer: &Writer,
    note: &Note,
    Sort { id, voice, memory, host }: Sort,
    text: &str,
    room: RoomNo,
) -> Result<DrawerNo> {
    let author = match (voice, note.author.as_deref()) {
        (Voice::Diary, agent) => {
            let agent = checked_name(agent.unwrap_or_default())?;
            Some(recent::diary(writer, &agent)?.map_or(agent, |diary| diary.agent))
        }
        (_, author) => author.map(|author| redact(author).into_owned()),
    };
    drawers::insert(
        writer,
        &NewDrawer {
            id,
            text,
            room,
            hall: hall::classify(voice, text).filter(|_| note.kind != Kind::Todo),
            room_chosen: true,
            voice,
            register: voice.register(),
            author: author.as_deref(),
            host,
            said_at: note.said_at.unwrap_or_else(|| writer.now()),
            source: note
                .source
                .as_deref()
                .map(|path| bookmarks::find_or_add(writer, &redact(path)))
                .transpose()?,
            thread: None,
            reply_to: None,
            regarding: note.regarding.as_deref().map(redact).as_deref(),
            tool: None,
            paths: &[],
            is_error: false,
            memory,
            fidelity: Fidelity::Whole,
        },
    )
}
