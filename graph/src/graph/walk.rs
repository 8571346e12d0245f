//! Following facts from entity to entity, in either direction. Only what is reached is loaded.

use std::collections::{HashMap, HashSet};

use petgraph::algo::astar;
use petgraph::graphmap::UnGraphMap;

use crate::error::Result;
use crate::names::Entity;
use crate::windows::Window;
use crate::{Fact, Graph, Time};

/// A search for a path gives up after loading this many facts.
const MOST_FACTS: usize = 100_000;

/// The facts that a walk found.
#[derive(Debug, Clone, Default)]
pub struct Walk {
    /// Along a path in order, or around an entity the nearest first.
    pub facts: Vec<Fact>,
    /// Whether it stopped at its limit, with more to explore.
    pub is_cut_short: bool,
}

/// The part of the graph that has been loaded. An edge's weight is its place in `windows`.
struct Explored<'a> {
    graph: &'a Graph<'a>,
    as_of: Time,
    limit: usize,
    links: UnGraphMap<Entity, usize>,
    windows: Vec<Window>,
    places: HashMap<i64, usize>,
}

/// The entities reached from one start, and those of them that have yet to be expanded.
struct Side {
    reached: HashSet<Entity>,
    frontier: Vec<Entity>,
}

impl Side {
    fn new(start: Entity) -> Self {
        Self { reached: HashSet::from([start]), frontier: vec![start] }
    }
}

impl<'a> Explored<'a> {
    fn new(graph: &'a Graph<'a>, as_of: Time, limit: usize) -> Self {
        Self {
            graph,
            as_of,
            limit,
            links: UnGraphMap::new(),
            windows: Vec::new(),
            places: HashMap::new(),
        }
    }

    fn is_full(&self) -> bool {
        self.windows.len() > self.limit
    }

    /// Takes a side one hop further.
    fn expand(&mut self, side: &mut Side) -> Result<()> {
        for entity in std::mem::take(&mut side.frontier) {
            if self.is_full() {
                break;
            }
            for window in self
                .graph
                .touching(entity)?
                .into_iter()
                .filter(|window| window.contains(self.as_of))
            {
                let (no, subject, object) =
                    (window.first().no, window.first().subject, window.first().object);
                let place = *self.places.entry(no).or_insert(self.windows.len());
                if place == self.windows.len() {
                    self.windows.push(window);
                    self.links.add_edge(subject, object, place);
                }
            }
            side.frontier
                .extend(self.links.neighbors(entity).filter(|next| side.reached.insert(*next)));
        }
        Ok(())
    }
}

impl Graph<'_> {
    /// A shortest chain of facts between two entities, among those that held at `as_of`.
    pub fn path(&self, from: &str, to: &str, as_of: Time) -> Result<Walk> {
        let Some((from, to)) = self.names.find(from)?.zip(self.names.find(to)?) else {
            return Ok(Walk::default());
        };
        let mut explored = Explored::new(self, as_of, MOST_FACTS);
        let mut sides = [Side::new(from), Side::new(to)];
        // From both ends, and always on the narrower side, which loads the least.
        while sides[0].reached.is_disjoint(&sides[1].reached) {
            sides.sort_by_key(|side| side.frontier.len());
            if sides[0].frontier.is_empty() || explored.is_full() {
                return Ok(Walk { facts: Vec::new(), is_cut_short: explored.is_full() });
            }
            explored.expand(&mut sides[0])?;
        }
        let (_, stops) =
            astar(&explored.links, from, |entity| entity == to, |_| 1, |_| 0).unwrap_or_default();
        let facts = stops
            .windows(2)
            .map(|pair| self.fact(&explored.windows[explored.links[(pair[0], pair[1])]]));
        Ok(Walk { facts: facts.collect::<Result<_>>()?, is_cut_short: false })
    }

    /// Up to `limit` facts within `hops` of an entity, among those that held at `as_of`.
    pub fn neighbourhood(&self, name: &str, hops: u32, as_of: Time, limit: usize) -> Result<Walk> {
        let Some(start) = self.names.find(name)? else { return Ok(Walk::default()) };
        let mut explored = Explored::new(self, as_of, limit);
        let mut side = Side::new(start);
        for _ in 0..hops {
            if side.frontier.is_empty() {
                break;
            }
            explored.expand(&mut side)?;
        }
        let facts = explored.windows.iter().take(limit).map(|window| self.fact(window));
        Ok(Walk { facts: facts.collect::<Result<_>>()?, is_cut_short: explored.is_full() })
    }
}
