//! MemPalace's knowledge graph.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use loci_core::{Calendar, DAY_MILLIS, DateError, Time, Triple, brief, label};
use loci_graph::{Cardinality, Predicate, Start};
use loci_sources::{Fields, json, triples};
use serde_json::Value;

use super::is_refusal;
use crate::context::Context;
use crate::drawers::Drawers;
use crate::facts::{Facts, Moment, NewFact};
use crate::import::Imported;

/// There a bare date as an end includes its day, and here an end is the first instant after.
pub fn end_of(text: &str, calendar: &Calendar) -> Result<Time, DateError> {
    let time = calendar.parse_for_fact(text)?;
    let is_day = !text.contains(':') && time.millis() % DAY_MILLIS == 0;
    Ok(if is_day { Time::from_millis(time.millis() + DAY_MILLIS) } else { time })
}

pub(super) fn import(
    file: &Path,
    cx: &Context,
    calendar: &Calendar,
    imported: &mut Imported,
) -> Result<()> {
    let rows = triples(file)?;
    // A changeover is one instant, written as the old end and as the new start.
    let at = |row: &Value, bound| {
        Some([
            row.owned("subject")?,
            row.owned("predicate")?,
            row.owned(bound).filter(|time| time.contains('T'))?,
        ])
    };
    let ends: HashMap<_, &Value> =
        rows.iter().filter_map(|row| Some((at(row, "valid_to")?, row))).collect();
    let (mut stated, before) = (Vec::new(), imported.facts);
    for row in &rows {
        let name = |field| brief(&json::spelled(&row[field]), usize::MAX);
        let triple = Triple::new(name("subject_name"), name("predicate"), name("object_name"));
        let replaced =
            at(row, "valid_from").and_then(|start| ends.get(&start)?.text("object_name"));
        let fact = fact(triple.clone(), row, cx, calendar);
        stated.extend(fact.iter().cloned());
        let fault = match fact.map(|fact| Facts(cx).adopt(&fact, replaced)) {
            Ok(Ok(is_news)) => {
                imported.facts += u64::from(is_news);
                continue;
            }
            Ok(Err(error)) if !is_refusal(&error) => return Err(error.into()),
            Ok(Err(error)) => error.to_string(),
            Err(error) => error.to_string(),
        };
        imported.report.warnings.push(format!("left out the fact \"{triple}\": {fault}"));
    }
    if imported.facts > before {
        imported.report.warnings.extend(allow_overlaps(&stated, cx)?);
    }
    Ok(())
}

/// Here a later value of some predicates ends the earlier, and there none does. Returns a warning
/// for each that had to be declared otherwise.
fn allow_overlaps(facts: &[NewFact], cx: &Context) -> Result<Vec<String>> {
    let graph = Facts(cx);
    let starts_before = |one: &NewFact, other: &NewFact| !matches!((one.from, other.to), (Start::At(from), Some(to)) if from >= to);
    let mut warnings = Vec::new();
    for Predicate { name, cardinality, .. } in graph.stats(Moment::default())?.predicates {
        let mut by_subject: HashMap<String, Vec<&NewFact>> = HashMap::new();
        for fact in facts.iter().filter(|fact| {
            cardinality == Some(Cardinality::Single)
                && label(&fact.triple.predicate) == label(&name)
        }) {
            by_subject.entry(label(&fact.triple.subject)).or_default().push(fact);
        }
        let overlap = |one: &NewFact, other: &NewFact| {
            one.triple.object != other.triple.object
                && starts_before(one, other)
                && starts_before(other, one)
        };
        if by_subject
            .values()
            .any(|facts| facts.iter().any(|one| facts.iter().any(|other| overlap(one, other))))
        {
            graph.declare(&name, Cardinality::Multi)?;
            warnings.push(format!("{name} has several values at once in MemPalace, and so it may here; `loci kg predicate {name} --single` lets the later end the earlier"));
        }
    }
    Ok(warnings)
}

fn fact(
    triple: Triple,
    row: &Value,
    cx: &Context,
    calendar: &Calendar,
) -> Result<NewFact, DateError> {
    let mut fact = NewFact::new(triple);
    fact.from = row
        .text("valid_from")
        .map_or(Ok(Start::Unknown), |from| calendar.parse_for_fact(from).map(Start::At))?;
    fact.to = row.text("valid_to").map(|to| end_of(to, calendar)).transpose()?;
    fact.confidence =
        row["confidence"].as_f64().filter(|confidence| (0.0..1.0).contains(confidence));
    fact.evidence.extend(
        row.owned("source_drawer_id")
            .filter(|id| id.contains('_') && Drawers(cx).show(&[id]).is_ok()),
    );
    Ok(fact)
}
