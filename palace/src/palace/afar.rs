//! Searching and reading drawers that lie on a server, and that this palace has no copy of.

use loci_models::Reranker;

use super::Palace;
use super::mustering::{Member, Team};
use super::remotes::Resolved;
use crate::drawer::Drawer;
use crate::error::{Error, Result};
use crate::id;
use crate::search::{self, Afar, Found, Hit, Search};
use crate::store::no_such;
use crate::sync::postgres::{Reader, Server, ServerFilter, ServerWing};
use crate::sync::{Address, DrawerRecord};

/// Records, each with its wing's name.
type Records = Vec<(String, DrawerRecord)>;

/// A server's fault costs only its hits.
pub(super) fn unless_down<T>(answer: Result<T>, found: &mut Found) -> Result<Option<T>> {
    match answer {
        Err(Error::Sync(cause)) => {
            found.warnings.push(format!("no hits are from the remote: {cause}"));
            Ok(None)
        }
        answer => answer.map(Some),
    }
}

impl Palace {
    pub(super) fn server(&self, remote: &str) -> Result<(String, Server)> {
        match self.resolve(remote)? {
            Resolved { name, address: Address::Postgres(server), .. } => Ok((name, server)),
            Resolved { name, .. } => Err(Error::Invalid(format!(
                "{name} is a folder, which cannot be searched; `loci sync` copies what it has into this palace"
            ))),
        }
    }

    /// On the connection that it has kept, unless that has been closed since.
    pub(super) fn ask<T>(
        &self,
        server: &Server,
        mut question: impl FnMut(&Reader) -> Result<T>,
    ) -> Result<T> {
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

    /// Adds the hits of each server. Returns whether they had any.
    pub(super) fn search_afar(
        &self,
        team: &Team,
        search: &Search,
        reranker: Option<&Reranker>,
        found: &mut Found,
    ) -> Result<bool> {
        let mut has_hits = false;
        for member in &team.members {
            let answer = self.ask(&member.server, |reader| {
                self.search_server(reader, member, team, search, reranker)
            });
            if let Some((hits, warnings)) = unless_down(answer, found)? {
                has_hits |= !hits.is_empty();
                // A server gives a drawer that is here too only if it has a later text.
                let is_replaced = |near: &Hit| {
                    near.card.remote.is_none() && hits.iter().any(|far| far.card.id == near.card.id)
                };
                found.hits.retain(|near| !is_replaced(near));
                found.hits = search::merge(std::mem::take(&mut found.hits), hits, search);
                found.warnings.extend(warnings);
            }
        }
        for Hit { card, .. } in &found.hits {
            if let Some(name) = &card.remote
                && self.store.known(card.id.0)?.is_some()
            {
                found.warnings.push(format!(
                    "{} has been rewritten on {name}; opening it gives this palace's earlier text, until a sync pulls the new one",
                    card.id.short()
                ));
            }
        }
        Ok(has_hits)
    }

    /// Its hits, and warnings.
    fn search_server(
        &self,
        reader: &Reader,
        Member { name, wings, .. }: &Member,
        Team { census, meanings, .. }: &Team,
        search: &Search,
        reranker: Option<&Reranker>,
    ) -> Result<(Vec<Hit>, Vec<String>)> {
        let (mut wings, wanted) = (wings.clone(), &search.filter.wings);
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
        if filter.is_none() {
            warnings.push(format!(
                "{name} was not searched, since a server knows no sources, and a thread only by the id that its hits give; leave that filter out"
            ));
        }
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
        let lists = search::readings(&search.query)
            .into_iter()
            .map(|text| afar.run(text, meanings.get(text), self.legibility(text)))
            .collect::<Result<_>>()?;
        let hits = search::interleave(lists, search.by_thread, search.limit);
        if let Some(meaning) = meanings.values().next()
            && hits.iter().all(|hit| hit.likeness.is_none())
            && wings.iter().any(|wing| wing.drawers > 0)
            && !reader.has_vectors(&filter.wings, &meaning.model)?
        {
            warnings.push(format!(
                "nothing on {name} can be found by meaning, since it has no vectors of this palace's model; choose the team's with `loci model NAME`, or have whoever filled it run `loci index` and sync"
            ));
        }
        Ok((hits, warnings))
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
                Some((_, centre)) if self.store.has_removed(centre)? => Ok(Vec::new()),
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
                    None if self.store.has_removed(&record)? => {}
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
