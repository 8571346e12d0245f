//! Searching and reading drawers that lie on a server, and that this palace has no copy of.

use loci_models::Reranker;

use super::Palace;
use super::remotes::Resolved;
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::id;
use crate::search::{self, Afar, Census, Found, Hit, Mode, Search};
use crate::store::no_such;
use crate::sync::postgres::{Meaning, Reader, Server, ServerFilter, ServerWing};
use crate::sync::{Address, DrawerRecord};

/// Records, each with its wing's name.
type Records = Vec<(String, DrawerRecord)>;

/// The servers that answer, and what they and this palace know of a query's terms.
pub(super) struct Team {
    servers: Vec<(String, Server)>,
    pub(super) census: Census,
}

/// A server's fault costs only its hits.
fn unless_down<T>(answer: Result<T>, found: &mut Found) -> Result<Option<T>> {
    match answer {
        Err(Error::Sync(cause)) => {
            found.warnings.push(format!("no hits are from the remote: {cause}"));
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

impl Palace {
    fn server(&self, remote: &str) -> Result<(String, Server)> {
        match self.resolve(remote)? {
            Resolved { name, address: Address::Postgres(server), .. } => Ok((name, server)),
            Resolved { name, .. } => Err(Error::Invalid(format!(
                "{name} is a folder, which cannot be searched; `loci sync` copies what it has into this palace"
            ))),
        }
    }

    /// On the connection that it has kept, unless that has been closed since.
    fn ask<T>(&self, server: &Server, mut question: impl FnMut(&Reader) -> Result<T>) -> Result<T> {
        let kept = self.readers.borrow_mut().remove(&server.to_string());
        let (reader, answer) = match kept.map(|reader| (question(&reader), reader)) {
            Some((answer, reader)) if answer.is_ok() || !reader.is_closed() => (reader, answer?),
            _ => {
                let reader = Reader::open(server)?;
                let answer = question(&reader)?;
                (reader, answer)
            }
        };
        self.readers.borrow_mut().insert(server.to_string(), reader);
        Ok(answer)
    }

    /// None if the search has no remotes, or none that answers.
    pub(super) fn muster(&self, search: &Search, found: &mut Found) -> Result<Option<Team>> {
        if search.remotes.is_empty() {
            return Ok(None);
        }
        let (mut census, mut servers) = (Census::of(&search::readings(&search.query))?, Vec::new());
        for remote in &search.remotes {
            let (name, server) = self.server(remote)?;
            let counted = self.ask(&server, |reader| census.count_server(reader));
            servers.extend(unless_down(counted, found)?.map(|()| (name, server)));
        }
        if self.store.exists() {
            // The local search mends an index that cannot be read.
            let _ = self.keywords().reader().and_then(|index| census.count_here(&index));
        }
        Ok((!servers.is_empty()).then_some(Team { servers, census }))
    }

    /// Adds the hits of each server. Returns whether they had any.
    pub(super) fn search_afar(
        &self,
        Team { servers, census }: &Team,
        search: &Search,
        reranker: Option<&Reranker>,
        found: &mut Found,
    ) -> Result<bool> {
        let mut readings = Vec::new();
        for text in search::readings(&search.query) {
            let meaning = (found.mode != Mode::Keyword).then(|| self.meaning(text)).transpose();
            let meaning = meaning.or_else(|fault| {
                found.mode = Mode::Keyword;
                self.explain(fault).map(|warning| found.warnings.push(warning)).map(|()| None)
            });
            readings.push((text, meaning?));
        }
        let mut has_hits = false;
        for (name, server) in servers {
            let answer = self.ask(server, |reader| {
                self.search_server(reader, name, search, census, &readings, reranker)
            });
            if let Some((hits, warnings)) = unless_down(answer, found)? {
                has_hits |= !hits.is_empty();
                found.hits = search::merge(std::mem::take(&mut found.hits), hits, search);
                found.warnings.extend(warnings);
            }
        }
        Ok(has_hits)
    }

    fn meaning(&self, text: &str) -> Result<Meaning> {
        let loaded = self.load(&self.spec()?)?;
        let known = loaded.floor.get().copied().or_else(|| self.stored_vectors()?.floor().ok()?);
        let floor = known.map_or_else(|| self.embedding(&loaded).floor(), Ok)?;
        Ok(Meaning {
            model: loaded.model.fingerprint().to_owned(),
            vector: loaded.embedder.embed_query(text)?,
            floor: *loaded.floor.get_or_init(|| floor),
        })
    }

    /// Its hits, and warnings.
    fn search_server(
        &self,
        reader: &Reader,
        name: &str,
        search: &Search,
        census: &Census,
        readings: &[(&str, Option<Meaning>)],
        reranker: Option<&Reranker>,
    ) -> Result<(Vec<Hit>, Vec<String>)> {
        let (mut wings, wanted) = (reader.wings()?, &search.filter.wings);
        let mut warnings = Vec::new();
        if wings.is_empty() {
            warnings.push(format!(
                "{name} has no wing that this role may read; see `loci remote grants`"
            ));
        }
        let names: Vec<String> = wings.iter().map(|wing| wing.name.clone()).collect();
        for wing in wanted.iter().filter(|wanted| !wings.iter().any(|wing| wing.goes_by(wanted))) {
            warnings.push(format!(
                "among those that this role may read on {name}, {}",
                no_such("wing", wing, &names)
            ));
        }
        let is_wanted =
            |wing: &ServerWing| wanted.is_empty() || wanted.iter().any(|name| wing.goes_by(name));
        wings.retain(is_wanted);
        let shelves = wings.iter().map(|wing| wing.shelf.clone()).collect();
        let hides_expired = !search.include_expired && !search.filter.expired;
        let filter = ServerFilter::new(&search.filter, shelves, hides_expired, self.store.now());
        let Some(filter) = filter.filter(|_| !wings.is_empty()) else {
            return Ok((Vec::new(), warnings));
        };
        let afar = Afar {
            store: &self.store,
            reader,
            name,
            wings: &wings,
            filter: &filter,
            search,
            census,
            reranker,
        };
        let lists = readings
            .iter()
            .map(|(text, meaning)| afar.run(text, meaning.as_ref()))
            .collect::<Result<_>>()?;
        Ok((search::interleave(lists, search.by_thread, search.limit), warnings))
    }

    /// Like [`Palace::show`]. An id that names nothing here is sought on these remotes.
    pub fn show_with(&self, ids: &[impl AsRef<str>], remotes: &[String]) -> Result<Vec<Drawer>> {
        match self.show(ids) {
            Err(Error::NoSuchDrawer(_)) if !remotes.is_empty() => {}
            all_here => return all_here,
        }
        let mut drawers = Vec::new();
        for id in ids.iter().map(AsRef::as_ref) {
            drawers.extend(self.or_afar(self.show(&[id]), id, remotes, |reader, range| {
                only(id, reader.between(range)?)
            })?);
        }
        Ok(drawers)
    }

    /// Like [`Palace::timeline`]. An id that names nothing here is sought on these remotes.
    pub fn timeline_with(&self, id: &str, around: u32, remotes: &[String]) -> Result<Vec<Drawer>> {
        self.or_afar(self.timeline(id, around), id, remotes, |reader, range| {
            match only(id, reader.between(range)?)?.first() {
                Some((_, centre)) if self.store.is_forgotten(centre.id.0)? => Ok(Vec::new()),
                Some((_, centre)) => reader.around(centre, around),
                None => reader.opening(range, around.saturating_mul(2).saturating_add(1)),
            }
        })
    }

    fn or_afar(
        &self,
        here: Result<Vec<Drawer>>,
        id: &str,
        remotes: &[String],
        read: impl Fn(&Reader, (id::Key, id::Key)) -> Result<Records>,
    ) -> Result<Vec<Drawer>> {
        let (Err(Error::NoSuchDrawer(_)), Some(range)) = (&here, id::prefix_range(id.trim()))
        else {
            return here;
        };
        let mut fault = None;
        for remote in remotes {
            let (name, server) = self.server(remote)?;
            let records = match self.ask(&server, |reader| read(reader, range)) {
                Err(Error::Sync(cause)) => {
                    fault =
                        Some(Error::Sync(format!("no drawer here has the id {id:?}, and {cause}")));
                    continue;
                }
                records => records?,
            };
            // This palace has the last word on what it holds, or has forgotten.
            let mut drawers = Vec::new();
            for (wing, record) in records {
                match self.store.known(record.id.0)? {
                    Some(known) => drawers.extend(self.store.drawer(known.no)?),
                    None if self.store.is_forgotten(record.id.0)? => {}
                    None => drawers.push(self.store.foreign(record, wing, &name)),
                }
            }
            if !drawers.is_empty() {
                return Ok(drawers);
            }
        }
        fault.map_or(here, Err)
    }
}

fn only(prefix: &str, records: Records) -> Result<Records> {
    match &records[..] {
        [(_, first), (_, second), ..] => Err(Error::AmbiguousId {
            prefix: prefix.to_owned(),
            first: first.id.to_string(),
            second: second.id.to_string(),
        }),
        _ => Ok(records),
    }
}
