//! Marking the quotes that name a value which another has since replaced, though no fact cites them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use loci_core::{Card, Fact, Outdated, Relation, Result, Voice, label, words};

use loci_store::{Store, wings};

/// How far back a wing's stated facts are looked for, in assertions.
const FACTS_TRIED: u32 = 200;

/// A fact that has ended, and the one that holds in its place.
type Replaced = (Fact, Fact);

pub(crate) struct Contradictions<'a> {
    store: &'a Store,
    by_wing: HashMap<String, Vec<Replaced>>,
}

impl<'a> Contradictions<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, by_wing: HashMap::new() }
    }

    /// `text` is what is shown of the drawer.
    pub(crate) fn mark(&mut self, card: &mut Card, text: &str) -> Result<()> {
        if card.outdated.is_some() || matches!(card.voice, Voice::ToolCall | Voice::ToolResult) {
            return Ok(());
        }
        let replaced = match self.by_wing.entry(card.wing.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(replaced_in(self.store, &card.wing)?),
        };
        let names = |name: &str| has_words(text, name);
        let contradicts = |(old, new): &&Replaced| {
            old.valid_to.is_some_and(|end| card.said_at < end)
                && names(&old.triple.object)
                && !names(&new.triple.object)
// A command that has only gained a flag.
&& !has_words(&new.triple.object, &old.triple.object)
                && (label(&old.triple.subject) == label(&card.wing) || names(&old.triple.subject))
        };
        card.outdated = replaced.iter().find(contradicts).and_then(|(old, new)| {
            let (ended_fact, superseded_by) = (old.triple.clone(), Some(new.clone()));
            Some(Box::new(Outdated { ended_fact, ended_at: old.valid_to?, superseded_by }))
        });
        Ok(())
    }
}

/// Whole words only, so that `npm` is not in `pnpm`.
fn has_words(text: &str, name: &str) -> bool {
    let spaced = |text: &str| words(text).map(|word| format!(" {word} ")).collect::<String>();
    Some(spaced(name)).is_some_and(|name| !name.is_empty() && spaced(text).contains(&name))
}

fn replaced_in(store: &Store, name: &str) -> Result<Vec<Replaced>> {
    let (graph, now) = (store.graph(None), store.now());
    let stated = store.graph(None).stated();
    let mut facts =
        [stated.about(name, None)?, stated.latest_in(None, FACTS_TRIED, None)?].concat();
    for id in wings::named(store, name)?
        .map(|wing| wings::ids(store, wing))
        .transpose()?
        .unwrap_or_default()
    {
        facts.extend(stated.latest_in(Some(id), FACTS_TRIED, None)?);
    }
    for relation in Relation::OF_A_PROJECT.iter().filter(|relation| relation.is_exclusive()) {
        facts.extend(graph.derived().about(name, relation.as_str())?);
    }
    let current = |old: &Fact| {
        let is_rival = |new: &&Fact| {
            new.holds_at(now)
                && (&new.triple.subject, &new.triple.predicate)
                    == (&old.triple.subject, &old.triple.predicate)
        };
        let rivals: Vec<&Fact> = facts.iter().filter(is_rival).collect();
        let successor =
            rivals.iter().find(|new| Some(&new.triple.object) == old.replaced_by.as_ref());
        let is_back = rivals.iter().any(|new| new.triple == old.triple);
        successor
            .or(rivals.first().filter(|_| rivals.len() == 1))
            .filter(|_| !is_back)
            .copied()
            .cloned()
    };
    let ended = facts
        .iter()
        .filter(|old| old.replaced_by.is_some() && old.valid_to.is_some_and(|end| end <= now));
    Ok(ended.filter_map(|old| Some((old.clone(), current(old)?))).collect())
}
