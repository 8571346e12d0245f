//! The routes of the plan for tidying.

use loci_palace::{Decision, Palace};
use serde::Deserialize;
use serde_json::json;

use super::Answer;
use super::params::Params;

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

/// What the asker believes that it acts on. A body with `ids` must not pass for one that applies only those.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Seen<T> {
    seen: Option<T>,
}

pub(super) fn apply(
    palace: &Palace,
    params: &mut Params,
    body: Option<Seen<Vec<String>>>,
) -> Answer {
    let tidied = palace.tidying().apply(body.and_then(|it| it.seen).as_deref())?;
    params.answer(json!(tidied), &tidied.warnings)
}

pub(super) fn undo(palace: &Palace, _: &mut Params, body: Option<Seen<String>>) -> Answer {
    Ok(json!(palace.tidying().undo(body.and_then(|it| it.seen).as_deref())?))
}
