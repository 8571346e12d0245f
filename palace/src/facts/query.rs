//! Questions about facts.

use std::cmp::Reverse;

use loci_core::{Fact, Hint, Message, Result, Time, Warnings, message};
use loci_graph::Walk;
use serde::Serialize;

use super::Facts;

/// How many of the latest assertions answer a question about no entity in particular.
const USUAL_ASSERTIONS: usize = 1000;
const USUAL_NEIGHBOURS: usize = 200;

#[derive(Debug, Clone)]
pub struct FactQuery {
    pub about: FactQuestion,
    pub moment: Moment,
    /// Of an entity's facts, those that began last are kept. By default that is all of them.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone)]
pub enum FactQuestion {
    /// What holds at the moment for an entity, as a subject and then as an object; or for any.
    Holding(Option<String>),
    /// All that ever held for an entity, or for any, in the order of their starts.
    History(Option<String>),
    /// A shortest chain of facts between two entities; none if they are not connected.
    Path { from: String, to: String },
    /// The facts within so many hops of an entity, the nearest first.
    Near { entity: String, hops: u32 },
}

/// A point on both time axes. Each is the present by default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    /// What was true then?
    pub as_of: Option<Time>,
    /// Going only by what had been recorded by then.
    pub known_at: Option<Time>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct FactList {
    pub facts: Vec<Fact>,
    /// After a retraction, the facts that hold on because only those had ended them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reopened: Vec<Fact>,
    /// Names that are not in the graph, and limits that were reached.
    pub warnings: Warnings,
}

impl From<Vec<Fact>> for FactList {
    fn from(facts: Vec<Fact>) -> Self {
        Self { facts, ..Self::default() }
    }
}

impl FactList {
    fn cut_short(Walk { facts, is_cut_short }: Walk, warning: impl Into<Message>) -> Self {
        Self { warnings: is_cut_short.then_some(warning).into_iter().collect(), ..facts.into() }
    }

    /// Keeps the order. Of two with one start, the later in it counts as the later.
    fn latest(facts: Vec<Fact>, limit: Option<usize>) -> Self {
        let mut starts: Vec<_> =
            facts.iter().zip(0..).map(|(fact, at)| Reverse((fact.valid_from, at))).collect();
        starts.sort();
        let cutoff = limit.and_then(|limit| starts.get(limit)).map(|start| start.0);
        let is_kept = |(fact, at): &(Fact, usize)| Some((fact.valid_from, *at)) > cutoff;
        let kept = facts.into_iter().zip(0..).filter(is_kept).map(|(fact, _)| fact);
        let mut list = Self::from(Vec::from_iter(kept));
        let earlier = starts.len() - list.facts.len();
        list.warnings.extend(
            (earlier > 0).then(|| message!("{earlier} began earlier; ", Hint::RaiseLimit, "")),
        );
        list
    }
}

impl Facts<'_> {
    /// Answers on one snapshot, and warns of each entity that is not in the graph.
    pub fn query(&self, FactQuery { about, moment, limit }: &FactQuery) -> Result<FactList> {
        crate::derived::freshen(self)?;
        let _moment = self.store.snapshot()?;
        let (graph, as_of) = (self.store.graph(moment.known_at), self.as_of(*moment));
        let by_start = |mut facts: Vec<Fact>| {
            facts.sort_by_key(|fact| (fact.valid_from, fact.recorded_at));
            facts
        };
        let (mut answer, entities) = match about {
            FactQuestion::Holding(Some(entity)) => {
                (FactList::latest(graph.about(entity, Some(as_of))?, *limit), vec![entity])
            }
            FactQuestion::History(Some(entity)) => {
                (FactList::latest(by_start(graph.about(entity, None)?), *limit), vec![entity])
            }
            FactQuestion::Holding(None) | FactQuestion::History(None) => {
                let limit = limit.unwrap_or(USUAL_ASSERTIONS).try_into().unwrap_or(u32::MAX);
                let mut facts = by_start(graph.latest(limit, None)?);
                facts.retain(|fact| {
                    matches!(about, FactQuestion::History(_)) || fact.holds_at(as_of)
                });
                let walk = Walk { facts, is_cut_short: graph.has_more_assertions_than(limit)? };
                let warning = message!(
                    "only the last {limit} assertions are covered; name an entity",
                    Hint::OrRaiseLimit,
                    ""
                );
                (FactList::cut_short(walk, warning), Vec::new())
            }
            FactQuestion::Path { from, to } => {
                let warning = "the search gave up before it had tried every way; try an entity between the two";
                (FactList::cut_short(graph.path(from, to, as_of)?, warning), vec![from, to])
            }
            FactQuestion::Near { entity, hops } => {
                let walk =
                    graph.neighbourhood(entity, *hops, as_of, limit.unwrap_or(USUAL_NEIGHBOURS))?;
                (
                    FactList::cut_short(
                        walk,
                        message!("more facts lie within reach; ", Hint::ReachLess, ""),
                    ),
                    vec![entity],
                )
            }
        };
        for entity in entities {
            if answer.facts.is_empty() && !graph.knows(entity)? {
                answer.warnings.push(match graph.names.similar_names(entity)?.first() {
                    Some(near) => {
                        message!("no entity is called {entity:?}; did you mean {near:?}?")
                    }
                    None => message!(
                        "no entity is called {entity:?}; ",
                        Hint::ListFacts,
                        " lists the latest facts"
                    ),
                });
            }
        }
        Ok(answer)
    }

    /// Every fact that ever held for an entity, or for any, in the order of their starts.
    pub fn all(&self, entity: Option<&str>) -> Result<Vec<Fact>> {
        let about = FactQuestion::History(entity.map(str::to_owned));
        Ok(self
            .query(&FactQuery { about, moment: Moment::default(), limit: Some(usize::MAX) })?
            .facts)
    }
}
