//! The routes that change the palace, and the plan for tidying it.

use anyhow::Context;
use loci_palace::{Amendment, Decision, Error, ForgetRequest, Palace, Placement, Todo, Triple};
use serde::Deserialize;
use serde_json::json;

use super::Answer;
use super::params::Params;
use super::reading::shown;
use crate::times::Times;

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
    let mut amendment = Amendment {
        pinned: body.pinned,
        todo: body.todo,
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
pub(super) struct End {
    subject: String,
    predicate: String,
    object: String,
    at: Option<String>,
}

pub(super) fn end_fact(palace: &Palace, params: &mut Params, end: End) -> Answer {
    let at = params.calendar.fact_time("at", end.at.filter(|at| !at.trim().is_empty()))?;
    let triple = Triple::new(end.subject, end.predicate, end.object);
    Ok(json!(palace.facts().end(&triple, at)?))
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
    let (forgetting, request) = (palace.forgetting(), ForgetRequest::of_ids(ids));
    Ok(json!(if confirm { forgetting.run(&request) } else { forgetting.preview(&request) }?))
}

pub(super) fn plan(palace: &Palace, _: &mut Params) -> Answer {
    let plan = palace.tidying().plan()?;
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
    palace.tidying().decide(&ids, decision)?;
    Ok(json!({ "ids": ids, "decision": decision }))
}

/// A body with `ids` must not pass for one that applies only those.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NoFields {}

pub(super) fn apply(palace: &Palace, _: &mut Params, _: Option<NoFields>) -> Answer {
    Ok(json!(palace.tidying().apply()?))
}

pub(super) fn undo(palace: &Palace, _: &mut Params, _: Option<NoFields>) -> Answer {
    Ok(json!(palace.tidying().undo()?))
}
