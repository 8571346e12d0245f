//! Entities that look like one, facts that conflict, and facts that the graph lacks.

use std::collections::{BTreeMap, HashSet};
use std::convert::Infallible;
use std::ops::ControlFlow;

use loci_graph::{Fact, Graph, Triple, entity_key};

use super::likeness::is_figure;
use super::statements::{Speaker, Statement};
use super::{Action, Chore, Suggestion, Witness};
use crate::error::Result;
use crate::filing::{PERSONAL, label, short_stem};
use crate::id::DrawerId;
use crate::privacy::masked;
use crate::store::{Store, key_of_triple};

/// More values than this were meant to stand side by side.
const MOST_RIVALS: usize = 3;

const SHORTEST_STEMMED: usize = 8;

/// A predicate with one of these words usually has many values at once.
const PLURAL: &[&str] = &[
    "like",
    "likes",
    "loves",
    "dislikes",
    "knows",
    "depends",
    "contains",
    "includes",
    "calls",
    "supports",
    "needs",
    "requires",
    "member",
    "friend",
    "child",
    "parent",
    "sibling",
    "related",
    "tag",
    "tagged",
    "owns",
    "maintains",
    "speaks",
    "visited",
    "chose",
    "prefers",
    "wrote",
    "plays",
    "does",
    "attended",
    "reviews",
    "fixes",
    "fixed",
    "decided",
];

/// So do these predicates, though `uses_database` or `works_at` do not.
const PLURAL_ALONE: &[&str] =
    &["uses", "has", "is", "is_a", "works_on", "works_with", "part_of", "used_by", "moved_to"];

/// A name that holds a secret can be neither shown nor given back to the graph.
fn is_masked(name: &str) -> bool {
    name.contains("***")
}

pub(super) fn survey(store: &Store) -> Result<Vec<Suggestion>> {
    let graph = store.graph(None).veiled(masked);
    let mut suggestions = look_alikes(&graph)?;
    let (mut groups, mut group): (Vec<Vec<Fact>>, Vec<Fact>) = Default::default();
    let mut end_group = |group: &mut Vec<Fact>| {
        let group = std::mem::take(group);
        groups.extend((2..=MOST_RIVALS).contains(&group.len()).then_some(group));
    };
    let ControlFlow::<Infallible>::Continue(()) = graph.each_fact(store.now(), |fact| {
        let Triple { subject, predicate, .. } = &fact.triple;
        if group.last().is_some_and(|last| {
            (&last.triple.subject, &last.triple.predicate) != (subject, predicate)
        }) {
            end_group(&mut group);
        }
        group.push(fact);
        ControlFlow::Continue(())
    })?;
    end_group(&mut group);
    for group in groups {
        suggestions.extend(conflicts(store, &graph, group)?);
    }
    Ok(suggestions)
}

/// What is left of a name without its spacing, endings and abbreviations. `C#` is not `C`, nor `1.5` `15`.
fn outline(name: &str) -> String {
    let key = entity_key(name);
    let key = key.strip_prefix("the ").unwrap_or(&key);
    if is_figure(key) {
        return key.replace([' ', '_'], "-");
    }
    let joined = key.replace([' ', '-', '_', '.'], "");
    // A short word's stem would make one of `Julie` and `July`.
    if joined.len() >= SHORTEST_STEMMED { short_stem(&joined) } else { joined }
}

/// Each becomes an alias of the most mentioned that it is like.
fn look_alikes(graph: &Graph) -> Result<Vec<Suggestion>> {
    let (mut first, mut suggestions) = (BTreeMap::new(), Vec::new());
    for name in graph.most_mentioned("", usize::MAX)?.into_iter().map(|entity| entity.name) {
        let outline = outline(&name);
        if outline.is_empty() || is_masked(&name) {
            continue;
        }
        let entity: &String = first.entry(outline).or_insert_with(|| name.clone());
        if *entity != name {
            let summary = format!("Make \"{name}\" another name for \"{entity}\"");
            let action = Action::Alias { name, entity: entity.clone() };
            suggestions.push(Suggestion::new(Chore::Entity, action, summary, Vec::new()));
        }
    }
    Ok(suggestions)
}

/// `facts` hold now, and share their subject and predicate. The latest is taken to be right.
fn conflicts(store: &Store, graph: &Graph, mut facts: Vec<Fact>) -> Result<Vec<Suggestion>> {
    facts.sort_by_key(|fact| (fact.valid_from, fact.recorded_at));
    let Some(latest) = facts.pop() else { return Ok(Vec::new()) };
    let predicate = latest.triple.predicate.as_str();
    let is_plural = PLURAL_ALONE.contains(&predicate)
        || predicate.split('_').any(|word| PLURAL.contains(&word));
    if graph.cardinality(predicate)?.is_some() {
        return Ok(Vec::new());
    }
    let without_figures = |fact: &Fact| {
        entity_key(&fact.triple.object).replace(|c: char| c.is_numeric() || c == '.', "")
    };
    let mut suggestions = Vec::new();
    for fact in &facts {
        let is_rival = (!is_plural || without_figures(fact) == without_figures(&latest))
            && outline(&fact.triple.object) != outline(&latest.triple.object);
        if !is_rival || is_masked(&fact.triple.to_string()) {
            continue;
        }
        let mut quotes = Vec::new();
        for cited in [fact, &latest] {
            quotes.extend(witness(store, cited)?);
        }
        suggestions.push(Suggestion::new(
            Chore::Conflict,
            Action::EndFact {
                fact: fact.triple.clone(),
                at: latest.valid_from.filter(|from| Some(*from) > fact.valid_from),
            },
            format!("End \"{}\", since \"{}\" came later", fact.triple, latest.triple),
            quotes,
        ));
    }
    Ok(suggestions)
}

fn witness(store: &Store, fact: &Fact) -> Result<Option<Witness>> {
    let quote = fact.quotes.first();
    let Some(id) = quote.map(|quote| quote.drawer).or(fact.evidence.first().copied()) else {
        return Ok(None);
    };
    let Some(drawer) =
        store.known(id.0)?.map(|known| store.stored(known.no)).transpose()?.flatten()
    else {
        return Ok(None);
    };
    let text = quote.map_or_else(|| masked(drawer.text), |quote| quote.text.clone());
    Ok(Some(Witness::new(DrawerId(id.0), drawer.card.said_at, &text)))
}

/// The first time that each thing was stated, unless the graph has ever had it. `statements` come newest first.
pub(super) fn suggest(store: &Store, statements: Vec<Statement>) -> Result<Vec<Suggestion>> {
    let graph = store.graph(None);
    let (mut seen, mut suggestions) = (HashSet::new(), Vec::new());
    for Statement { speaker, author, wing, predicate, object, replaces, witness } in
        statements.into_iter().rev()
    {
        let person = || author.clone().unwrap_or_else(|| "user".to_owned());
        let subject = match speaker {
            Speaker::Thing(thing) => thing,
            Speaker::I => person(),
            Speaker::We => Some(store.wing_name(wing)?)
                .filter(|name| label(name) != PERSONAL)
                .unwrap_or_else(person),
        };
        let fact = Triple::new(subject, predicate, object);
        let is_known = !seen.insert(entity_key(&fact.to_string()))
            || graph.ever_asserted(&fact)?
            || store.is_forgotten(key_of_triple(&fact))?;
        if is_known || entity_key(&fact.subject) == entity_key(&fact.object) {
            continue;
        }
        let instead: String = replaces.iter().map(|old| format!(", in place of {old}")).collect();
        let summary = format!("Record \"{fact}\"{instead}");
        let (from, evidence, quote) = (witness.said_at, witness.drawer, witness.text.clone());
        let action = Action::AddFact { fact, from, replaces, evidence, quote };
        suggestions.push(Suggestion::new(Chore::Fact, action, summary, vec![witness]));
    }
    suggestions.reverse();
    Ok(suggestions)
}
