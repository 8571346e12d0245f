//! The routes that change drawers and threads.

use anyhow::Context;
use loci_palace::{
    Amendment, DecisionKind, Error, ForgetRequest, Hall, Note, Palace, Placement, Todo,
};
use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::Answer;
use super::params::Params;
use super::reading::shown;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Amend {
    pinned: Option<bool>,
    wing: Option<String>,
    room: Option<String>,
    /// A hall's name, or `none`.
    hall: Option<String>,
    todo: Option<Todo>,
    #[serde(default, deserialize_with = "given")]
    confidence: Option<Option<f64>>,
    text: Option<String>,
    seen_text: Option<String>,
}

/// Tells a null from a field that is left out.
fn given<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(value).map(Some)
}

pub(super) fn amend(palace: &Palace, params: &mut Params, body: Amend) -> Answer {
    let mut amendment = Amendment {
        pinned: body.pinned,
        todo: body.todo,
        confidence: body.confidence,
        text: body.text,
        seen_text: body.seen_text,
        placement: Placement { wing: body.wing, room: body.room },
        ..Amendment::default()
    };
    let hall =
        |name: String| (!name.eq_ignore_ascii_case("none")).then(|| name.parse()).transpose();
    amendment.hall = body.hall.map(hall).transpose().context("hall")?;
    let amended = palace.drawers().amend(&[params.required("id")?], &amendment)?;
    Ok(amended.first().map(|drawer| shown(drawer, usize::MAX)).into())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Move {
    wing: Option<String>,
    room: Option<String>,
}

pub(super) fn move_thread(
    palace: &Palace,
    params: &mut Params,
    Move { wing, room }: Move,
) -> Answer {
    let id = params.required("id")?;
    let missing =
        || Error::not_found(format!("no thread has the id {id:?}; /api/threads lists them"));
    Ok(json!(palace.drawers().move_thread(&id, &Placement { wing, room })?.ok_or_else(missing)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewNote {
    text: String,
    wing: String,
    room: Option<String>,
    hall: Option<Hall>,
    #[serde(default)]
    todo: bool,
}

pub(super) fn add_note(
    palace: &Palace,
    _: &mut Params,
    NewNote { text, wing, room, hall, todo }: NewNote,
) -> Answer {
    let mut note = if todo { Note::todo(text, wing) } else { Note::new(text, wing) };
    (note.room, note.hall) = (room, hall);
    Ok(json!(palace.add(&note)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Corrected {
    kind: DecisionKind,
    text: String,
}

pub(super) fn correct_decision(
    palace: &Palace,
    params: &mut Params,
    Corrected { kind, text }: Corrected,
) -> Answer {
    Ok(json!(palace.history().correct_decision(&params.required("id")?, kind, &text)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Forget {
    ids: Vec<String>,
    /// Without it, the answer only says what would go.
    #[serde(default)]
    confirm: bool,
}

pub(super) fn forget(
    palace: &Palace,
    params: &mut Params,
    Forget { ids, confirm }: Forget,
) -> Answer {
    let (forgetting, request) = (palace.forgetting(), ForgetRequest::of_ids(ids));
    let forgotten = if confirm { forgetting.run(&request) } else { forgetting.preview(&request) }?;
    params.answer(json!(forgotten), &forgotten.warnings)
}
