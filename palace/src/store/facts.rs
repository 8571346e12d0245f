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
        let graph = self.graph(None);
        let Some(fact) = graph.outdating(EvidenceId(drawer.0), self.now())? else {
            return Ok(None);
        };
        let superseded_by = graph.successor(&fact)?;
        Ok(fact.valid_to.map(|ended_at| Outdated {
            ended_fact: fact.triple,
            ended_at,
            superseded_by,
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
