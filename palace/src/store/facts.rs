//! The knowledge graph's place in `palace.db`.

use loci_graph::{EvidenceId, Graph, GraphError, Recorder, Stamp, Time};

use super::journal::Change;
use super::{Store, Writer};
use crate::drawer::Outdated;
use crate::error::Result;
use crate::id::{self, DrawerId};

impl Store {
    pub(crate) fn graph(&self, known_at: Option<Time>) -> Graph<'_> {
        // A running clock may step back, and must not hide what was just recorded.
        known_at
            .or(self.stopped_at)
            .map_or_else(|| Graph::new(&self.db), |time| Graph::known_at(&self.db, time))
            .veiled(self.veil())
    }

    /// The last to have ended of the facts that a drawer is evidence for.
    pub(super) fn outdated(&self, drawer: DrawerId) -> Result<Option<Outdated>> {
        let (graph, now) = (self.graph(None), self.now());
        let cited = graph.citing(EvidenceId(drawer.0))?;
        let ended = cited
            .iter()
            .filter(|fact| {
                !cited.iter().any(|other| other.triple == fact.triple && other.holds_at(now))
            })
            .filter_map(|fact| Some((fact.valid_to.filter(|end| *end <= now)?, fact)));
        let Some((ended_at, fact)) = ended.max_by_key(|(end, _)| *end) else { return Ok(None) };
        Ok(Some(Outdated {
            ended_fact: fact.triple.clone(),
            ended_at,
            superseded_by: graph.successor(fact)?,
        }))
    }
}

impl Writer<'_> {
    /// Makes statements in the graph, and journals each.
    pub(crate) fn state<T>(
        &self,
        statement: impl FnOnce(&Recorder) -> Result<T, GraphError>,
    ) -> Result<T> {
        let stamp = || {
            let id = id::random();
            self.record(Change::Fact, id).map(|stamp| Stamp {
                id,
                clock: stamp.clock,
                origin: stamp.origin,
            })
        };
        Ok(statement(&Recorder::new(&self.db, self.now, &stamp).veiled(self.veil()))?)
    }
}
