//! What a search needs before it asks its servers for hits: who answers, and one measure for all.

use std::collections::HashMap;
use std::sync::Arc;

use super::Palace;
use super::afar::unless_down;
use super::indexing::Loaded;
use crate::beside::beside;
use crate::error::Result;
use crate::search::{self, Census, Found, Mode, Search};
use crate::sync::postgres::{Meaning, Server, ServerWing};

/// A server that has answered.
pub(super) struct Member {
    /// The remote's name.
    pub(super) name: String,
    pub(super) server: Server,
    pub(super) wings: Vec<ServerWing>,
}

/// The servers that answer, and what they and this palace need to score a query alike.
pub(super) struct Team {
    pub(super) members: Vec<Member>,
    pub(super) census: Census,
    /// Of each reading of the query, unless the search is by keyword only.
    pub(super) meanings: HashMap<String, Meaning>,
}

/// A query's readings with their vectors, and the model that made those.
struct Embedded {
    loaded: Arc<Loaded>,
    vectors: Vec<(String, Vec<f32>)>,
}

impl Embedded {
    fn new(loaded: Arc<Loaded>, readings: &[&str]) -> Result<Self> {
        let embed = |&text: &&str| Ok((text.to_owned(), loaded.embedder.embed_query(text)?));
        let vectors = readings.iter().map(embed).collect::<Result<_>>()?;
        Ok(Self { loaded, vectors })
    }
}

impl Palace {
    /// None if the search has no remotes, or none that answers.
    pub(super) fn muster(&self, search: &Search, found: &mut Found) -> Result<Option<Team>> {
        let servers = search.remotes.iter().map(|remote| self.server(remote));
        let servers = servers.collect::<Result<Vec<_>>>()?;
        if servers.is_empty() {
            return Ok(None);
        }
        let readings = search::readings(&search.query);
        let load = (found.mode != Mode::Keyword).then(|| self.loader());
        // The model loads and embeds while the servers are reached.
        let (embedded, roll) = beside(
            || load.map(|load| Embedded::new(load()?, &readings)),
            || self.call_roll(servers, &readings, found),
        );
        if let Some(Ok(Embedded { loaded, .. })) = &embedded {
            self.model.replace(Some(Arc::clone(loaded)));
        }
        let (members, census) = roll?;
        if members.is_empty() {
            return Ok(None);
        }
        let meanings = match embedded.map(|embedded| self.meanings(embedded?)).transpose() {
            Ok(meanings) => meanings.unwrap_or_default(),
            Err(fault) => {
                found.warnings.push(self.explain(fault)?);
                found.mode = Mode::Keyword;
                HashMap::new()
            }
        };
        Ok(Some(Team { members, census, meanings }))
    }

    /// The servers that answer, and how rare the query's terms are among them and here.
    fn call_roll(
        &self,
        servers: Vec<(String, Server)>,
        readings: &[&str],
        found: &mut Found,
    ) -> Result<(Vec<Member>, Census)> {
        let (mut members, mut census) = (Vec::new(), Census::of(readings));
        for (name, server) in servers {
            let wings = self.ask(&server, |reader| reader.wings(&census.terms()));
            if let Some(wings) = unless_down(wings, found)? {
                census.count_server(&wings);
                members.push(Member { name, server, wings });
            }
        }
        if self.store.exists() {
            // The local search mends an index that cannot be read.
            let _ = self.keywords().reader().and_then(|index| census.count_here(&index));
        }
        Ok((members, census))
    }

    fn meanings(&self, Embedded { loaded, vectors }: Embedded) -> Result<HashMap<String, Meaning>> {
        let known = loaded.floor.get().copied().or_else(|| self.stored_vectors()?.floor().ok()?);
        let floor = known.map_or_else(|| self.embedding(&loaded).floor(), Ok)?;
        let (floor, model) = (*loaded.floor.get_or_init(|| floor), loaded.model.fingerprint());
        let meaning = |vector| Meaning { model: model.to_owned(), vector, floor };
        Ok(vectors.into_iter().map(|(reading, vector)| (reading, meaning(vector))).collect())
    }
}
