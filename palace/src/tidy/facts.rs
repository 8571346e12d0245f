//! Entities that look like one, facts that conflict, and facts that the graph lacks.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::ops::ControlFlow;

use loci_core::{DrawerId, Fact, PERSONAL, Result, Time, Triple, label, masked};
use loci_graph::{Graph, entity_key};
use loci_store::{Store, cards, drawers, key_of_triple, tombstones, wings};

use super::action::Action;
use super::likeness::{is_among, is_figure};
use super::statements::{Speaker, Statement, Verb};
use super::{Quote, Suggestion, SuggestionKind};

/// More values than this were meant to stand side by side.
const MOST_RIVALS: usize = 3;

/// A predicate with one of these words usually has many values at once.
const PLURAL: &str = "like likes loves depends member friend child parent sibling related tag tagged visited chose wrote \
                      attended fixed decided has with";

/// So do these, though `works_at` does not.
const PLURAL_ALONE: &str = "is_a works_on part_of used_by moved_to";

/// With these, objects that differ only in a figure are versions of one thing.
const VERSIONED: &str = "uses requires needs depends_on runs";

/// A name that holds a secret can be neither shown nor given back to the graph.
fn is_masked(name: &str) -> bool {
    name.contains("***")
}

pub(super) fn survey(store: &Store) -> Result<Vec<Suggestion>> {
    let graph = store.graph(None).stated().masked(masked);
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

/// What is left of a name without its spacing, signs and plural. `C#` is not `C`, nor `1.5` `15`.
fn outline(name: &str) -> String {
    let key = entity_key(name);
    let key = key.strip_prefix("the ").unwrap_or(&key);
    if is_figure(key) {
        return key.replace([' ', '_'], "-");
    }
    let joined = key.replace([' ', '-', '_', '.'], "");
    match joined.as_str() {
        "postgresql" => "postgres".to_owned(),
        "postgres" => joined,
        // `Williams` is not `William`.
        _ if name.starts_with(char::is_uppercase) || joined.len() < 5 => joined,
        _ => joined.strip_suffix('s').unwrap_or(&joined).to_owned(),
    }
}

/// Each becomes an alias of the most mentioned that it is like.
fn look_alikes(graph: &Graph) -> Result<Vec<Suggestion>> {
    let (mut first, mut suggestions) = (BTreeMap::new(), Vec::new());
    for name in graph.most_mentioned("", &[], usize::MAX)?.into_iter().map(|entity| entity.name) {
        let outline = outline(&name);
        if outline.is_empty() || is_masked(&name) {
            continue;
        }
        let entity: &String = first.entry(outline).or_insert_with(|| name.clone());
        if *entity != name {
            let summary = format!("Make \"{name}\" another name for \"{entity}\"");
            let action = Action::Alias { name, entity: entity.clone() };
            suggestions.push(Suggestion::new(SuggestionKind::Entity, action, summary, Vec::new()));
        }
    }
    Ok(suggestions)
}

/// `facts` hold now, and share their subject and predicate. The latest is taken to be right.
fn conflicts(store: &Store, graph: &Graph, mut facts: Vec<Fact>) -> Result<Vec<Suggestion>> {
    facts.sort_by_key(|fact| (fact.valid_from, fact.recorded_at));
    let Some(latest) = facts.pop() else { return Ok(Vec::new()) };
    let predicate = latest.triple.predicate.as_str();
    let is_verb = predicate.ends_with('s')
        && !predicate.contains('_')
        && !is_among(predicate, "status address");
    let is_plural = is_verb
        || is_among(predicate, PLURAL_ALONE)
        || predicate.split('_').any(|word| is_among(word, PLURAL));
    if graph.cardinality(predicate)?.is_some() {
        return Ok(Vec::new());
    }
    let without_figures = |fact: &Fact| {
        entity_key(&fact.triple.object).replace(|c: char| c.is_numeric() || c == '.', "")
    };
    let mut suggestions = Vec::new();
    for fact in &facts {
        let is_version = without_figures(fact) == without_figures(&latest)
            && (is_among(predicate, VERSIONED) || (!is_verb && without_figures(fact).is_empty()));
        let is_rival = (!is_plural || is_version)
            && outline(&fact.triple.object) != outline(&latest.triple.object);
        if !is_rival || is_masked(&fact.triple.to_string()) {
            continue;
        }
        let mut quotes = Vec::new();
        for cited in [fact, &latest] {
            quotes.extend(quote_of(store, cited)?);
        }
        let at = latest.valid_from.filter(|from| Some(*from) > fact.valid_from);
        let came = if at.is_some() { "came" } else { "was recorded" };
        suggestions.push(Suggestion::new(
            SuggestionKind::Conflict,
            Action::EndFact { fact: fact.triple.clone(), at },
            format!("End \"{}\", since \"{}\" {came} later", fact.triple, latest.triple),
            quotes,
        ));
    }
    Ok(suggestions)
}

fn quote_of(store: &Store, fact: &Fact) -> Result<Option<Quote>> {
    let quote = fact.quotes.first();
    let Some(id) = quote.map(|quote| quote.drawer).or(fact.evidence.first().copied()) else {
        return Ok(None);
    };
    let Some(drawer) = drawers::lookup(store, id.0)?
        .map(|known| cards::stored(store, known.no))
        .transpose()?
        .flatten()
    else {
        return Ok(None);
    };
    let text = quote.map_or_else(|| masked(drawer.text), |quote| quote.text.clone());
    Ok(Some(Quote::new(DrawerId(id.0), drawer.card.said_at, &text)))
}

/// What was stated and the graph lacks, unless it was taken back later. `statements` come newest first.
pub(super) fn suggest(store: &Store, statements: Vec<Statement>) -> Result<Vec<Suggestion>> {
    let graph = store.graph(None).stated();
    let key = |fact: &Triple| entity_key(&fact.to_string());
    // What would hold if all the suggestions so far were accepted.
    let mut would_hold: HashMap<String, bool> = HashMap::new();
    let mut suggestions: Vec<(String, Suggestion)> = Vec::new();
    for Statement { speaker, author, wing, verb, object, mut replaces, source } in
        statements.into_iter().rev()
    {
        let person = || author.clone().unwrap_or_else(|| "user".to_owned());
        let subject = match speaker {
            Speaker::Thing(thing) => thing,
            Speaker::I => person(),
            Speaker::We => Some(wings::name(store, wing)?)
                .filter(|name| label(name) != PERSONAL)
                .unwrap_or_else(person),
        };
        let at = source.said_at;
        let holds = |fact: &Triple| {
            would_hold.get(&key(fact)).map_or_else(|| graph.holds(fact, at), |holds| Ok(*holds))
        };
        let using = |object: &str| Triple::new(&subject, "uses", object);
        let fact = match verb {
            Verb::States(predicate) => Triple::new(&subject, predicate, object),
            // One moves from Oslo, and from Heroku.
            Verb::Moved if holds(&using(replaces.as_deref().unwrap_or_default()))? => {
                using(&object)
            }
            Verb::Moved => {
                replaces = None;
                Triple::new(&subject, "moved_to", object)
            }
            Verb::Stopped => {
                let fact = using(&object);
                suggestions.retain(|(stated, _)| *stated != key(&fact));
                if would_hold.insert(key(&fact), false) != Some(false) && graph.holds(&fact, at)? {
                    let summary = format!("End \"{fact}\"");
                    let action = Action::EndFact { fact, at: Some(at) };
                    suggestions.push((
                        String::new(),
                        Suggestion::new(SuggestionKind::Fact, action, summary, vec![source]),
                    ));
                }
                continue;
            }
        };
        let is_known = match would_hold.get(&key(&fact)) {
            Some(holds) => *holds || !graph.stated_ends(&fact, Some(at))?.is_empty(),
            None => {
                graph.ever_asserted(&fact)?
                    && !(replaces.is_some() && is_return(&graph, &fact, at)?)
            }
        };
        if is_known
            || tombstones::is_forgotten(store, key_of_triple(&fact))?
            || entity_key(&fact.subject) == entity_key(&fact.object)
        {
            continue;
        }
        would_hold.extend(
            replaces.iter().map(|old| (key(&using(old)), false)).chain([(key(&fact), true)]),
        );
        let instead: String = replaces.iter().map(|old| format!(", in place of {old}")).collect();
        let (stated, summary) = (key(&fact), format!("Record \"{fact}\"{instead}"));
        let (evidence, quote) = (source.drawer, source.text.clone());
        let action = Action::AddFact { fact, from: at, replaces, evidence, quote };
        suggestions
            .push((stated, Suggestion::new(SuggestionKind::Fact, action, summary, vec![source])));
    }
    Ok(suggestions.into_iter().rev().map(|(_, suggestion)| suggestion).collect())
}

/// Whether a fact had held and ended by `at`, and has not been stated from then.
fn is_return(graph: &Graph, fact: &Triple, at: Time) -> Result<bool> {
    let has_ended = |known: &Fact| {
        known.triple.predicate == fact.predicate && known.valid_to.is_some_and(|end| end <= at)
    };
    Ok(!graph.holds(fact, at)?
        && graph.stated_ends(fact, Some(at))?.is_empty()
        && graph.about(&fact.object, None)?.iter().any(has_ended))
}
