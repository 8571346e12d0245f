//! The routes of the knowledge graph.

use std::collections::{BTreeMap, BTreeSet};

use loci_palace::{Fact, FactQuery, FactQuestion, Moment, Palace, Review, Time, Triple};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Answer;
use super::params::Params;
use crate::times::Times;

fn with_id(fact: &Fact) -> Value {
    let mut shown = json!(fact);
    shown["id"] = fact.id.to_string().into();
    shown
}

/// What to call those entities that are conversations.
fn titles<'a>(
    palace: &Palace,
    entities: impl Iterator<Item = &'a String>,
) -> anyhow::Result<BTreeMap<&'a String, String>> {
    let mut titles = BTreeMap::new();
    for entity in BTreeSet::from_iter(entities) {
        titles.extend(palace.facts().title(entity)?.map(|title| (entity, title)));
    }
    Ok(titles)
}

pub(super) fn entities(palace: &Palace, params: &mut Params) -> Answer {
    let (part, stretch) = (params.text("q").unwrap_or_default(), params.stretch()?);
    let found = palace.facts().entities(&part, stretch.end.saturating_add(1))?;
    let entities = Vec::from_iter(found.iter().take(stretch.end).skip(stretch.start));
    let answer = json!({
        "entities": entities,
        "titles": titles(palace, entities.iter().map(|it| &it.name))?,
        "from": stretch.start,
        "has_more": found.len() > stretch.end,
    });
    params.answer(answer, &[])
}

/// An entity's whole history, or what held at one time. A stretch counts back from the latest to begin.
pub(super) fn list(palace: &Palace, params: &mut Params) -> Answer {
    let (entity, predicates, stretch) =
        (params.required("entity")?, params.all("predicate"), params.stretch()?);
    let (as_of, known_at) = (params.fact_time("as_of")?, params.fact_time("known_at")?);
    let name = palace.facts().entity(&entity)?;
    let about = FactQuestion::History(Some(entity));
    let found = palace.facts().query(&FactQuery {
        about,
        moment: Moment { as_of: None, known_at },
        limit: None,
    })?;

    let here =
        |time: Time| if params.is_zoned { params.calendar.fact_time_here(time) } else { time };
    let holds = |fact: &Fact, at| {
        fact.valid_from.map(here) <= Some(at) && fact.valid_to.is_none_or(|end| at < here(end))
    };
    let mut facts = found.facts;
    facts.retain(|fact| predicates.is_empty() || predicates.contains(&fact.triple.predicate));
    facts.retain(|fact| as_of.is_none_or(|at| holds(fact, at)));
    let times = || facts.iter().flat_map(|it| [it.valid_from, it.valid_to]).flatten();
    let [start, end] = [stretch.end, stretch.start].map(|back| facts.len().saturating_sub(back));
    let answer = json!({
        "entity": name,
        "facts": Vec::from_iter(facts[start..end].iter().map(with_id)),
        "titles": titles(palace, facts[start..end].iter().map(|it| &it.triple.subject))?,
        "from": stretch.start,
        "total": facts.len(),
        "first": times().min(),
        "last": times().max(),
    });
    params.answer(answer, &found.warnings)
}

fn end_time(params: &Params, at: Option<String>) -> anyhow::Result<Option<Time>> {
    params.calendar.fact_time("at", at.filter(|at| !at.trim().is_empty()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct End {
    subject: String,
    predicate: String,
    object: String,
    at: Option<String>,
}

pub(super) fn end(palace: &Palace, params: &mut Params, end: End) -> Answer {
    let triple = Triple::new(end.subject, end.predicate, end.object);
    Ok(with_id(&palace.facts().end(&triple, end_time(params, end.at)?)?))
}

#[derive(Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Verdict {
    Confirm {},
    Correct { object: String },
    End { at: Option<String> },
    Retract {},
}

pub(super) fn review(palace: &Palace, params: &mut Params, verdict: Verdict) -> Answer {
    let review = match verdict {
        Verdict::Confirm {} => Review::Confirm,
        Verdict::Correct { object } => Review::Correct(object),
        Verdict::End { at } => Review::End(end_time(params, at)?.unwrap_or(params.calendar.now())),
        Verdict::Retract {} => Review::Retract,
    };
    Ok(with_id(&palace.facts().review(&params.required("id")?.parse()?, review)?))
}
