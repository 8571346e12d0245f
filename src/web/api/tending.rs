//! The routes that change the palace, and the plan for tidying it.

use anyhow::Context;
use loci_palace::{Amendment, Decision, Error, Forgetting, Palace, Placement, Todo, Triple};
use serde::Deserialize;
use serde_json::json;

use super::reading::shown;
use super::{Answer, Params};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Amend {
    pinned: Option<bool>,
    wing: Option<String>,
    room: Option<String>,
    /// A hall's name, or `none`.
    hall: Option<String>,
    todo: Option<Todo>,
}

pub(super) fn amend(palace: &Palace, params: &mut Params, body: Amend) -> Answer {
    let mut amendment = Amendment::default();
    (amendment.pinned, amendment.todo) = (body.pinned, body.todo);
    amendment.placement = Move { wing: body.wing, room: body.room }.into();
    let hall =
        |name: String| (!name.eq_ignore_ascii_case("none")).then(|| name.parse()).transpose();
    amendment.hall = body.hall.map(hall).transpose().context("hall")?;
    let amended = palace.amend(&[params.required("id")?], &amendment)?;
    Ok(amended.first().map(|drawer| shown(drawer, usize::MAX)).into())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Move {
    wing: Option<String>,
    room: Option<String>,
}

impl From<Move> for Placement {
    fn from(Move { wing, room }: Move) -> Self {
        let mut placement = Self::default();
        (placement.wing, placement.room) = (wing, room);
        placement
    }
}

pub(super) fn move_thread(palace: &Palace, params: &mut Params, to: Move) -> Answer {
    let id = params.required("id")?;
    let missing =
        || Error::NotFound(format!("no thread has the id {id:?}; /api/threads lists them"));
    Ok(json!(palace.move_thread(&id, &to.into())?.ok_or_else(missing)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct End {
    subject: String,
    predicate: String,
    object: String,
    at: Option<String>,
}

pub(super) fn end_fact(palace: &Palace, params: &mut Params, end: End) -> Answer {
    let at =
        end.at.filter(|at| !at.trim().is_empty()).map(|at| params.calendar.parse_for_fact(&at));
    let triple = Triple::new(end.subject, end.predicate, end.object);
    Ok(json!(palace.knowledge().end(&triple, at.transpose().context("at")?)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Forget {
    ids: Vec<String>,
    /// Without it, the answer only says what would go.
    #[serde(default)]
    confirm: bool,
}

pub(super) fn forget(palace: &Palace, _: &mut Params, Forget { ids, confirm }: Forget) -> Answer {
    let mut forgetting = Forgetting::default();
    forgetting.ids = ids;
    let preview = palace.preview(&forgetting)?;
    let outcome = confirm.then(|| palace.forget_all(&preview)).transpose()?.unwrap_or_default();
    let mut answer = json!(preview);
    answer["forgotten"] = json!(if confirm { preview.ids.len() } else { 0 });
    answer["is_purged"] = outcome.is_purged.into();
    answer["warnings"] = json!([preview.warnings, outcome.warnings].concat());
    Ok(answer)
}

pub(super) fn plan(palace: &Palace, _: &mut Params) -> Answer {
    let plan = palace.plan_tidying()?;
    let mut answer = json!(plan);
    answer["headings"] =
        plan.suggestions.iter().map(|it| (it.kind.as_str(), it.kind.heading())).collect();
    Ok(answer)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Decide {
    ids: Vec<String>,
    decision: Decision,
}

pub(super) fn decide(palace: &Palace, _: &mut Params, Decide { ids, decision }: Decide) -> Answer {
    palace.decide(&ids, decision)?;
    Ok(json!({ "ids": ids, "decision": decision }))
}

/// A body with `ids` must not pass for one that applies only those.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NoFields {}

pub(super) fn apply(palace: &Palace, _: &mut Params, _: Option<NoFields>) -> Answer {
    Ok(json!(palace.tidy()?))
}

pub(super) fn undo(palace: &Palace, _: &mut Params, _: Option<NoFields>) -> Answer {
    Ok(json!(palace.undo_tidying()?))
}
