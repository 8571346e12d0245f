//! Getting a search its legs, whatever state the indexes and the model are in.

use std::cell::{Cell, LazyCell};
use std::sync::Arc;

use loci_models::{Legibility, Reranker};

use super::Palace;
use super::indexing::Loaded;
use super::mustering::Team;
use super::reranking::explain_reranker;
use crate::beside::join;
use crate::error::{Error, Result};
use crate::folder::IfBusy;
use crate::index::{Effort, Lent, Vectors};
use crate::limits::{LONGEST_QUERY, MOST_HITS};
use crate::search::{self, Awaited, Candidates, Found, Hit, Legs, Mode, Search};
use crate::sync::postgres::Meaning;

/// How much of a backlog a search embeds on its way.
const SLICE_BYTES: usize = 12_000;

pub(super) struct Answer {
    pub(super) hits: Vec<Hit>,
    /// How many drawers the vector leg could not see.
    pending: u64,
    /// Why there was no vector leg, and what to do about it.
    no_model: Option<String>,
}

impl Palace {
    /// The drawers that best answer a query. It repairs a missing or damaged index on its way,
    /// never downloads anything, and falls back on keywords when there is no model.
    pub fn search(&self, search: &Search) -> Result<Found> {
        if search.query.trim().is_empty() {
            return Err(Error::Invalid(
                "the query is empty; say what to look for, or use `loci list`".to_owned(),
            ));
        }
        if search.query.len() > LONGEST_QUERY {
            return Err(Error::Invalid(format!(
                "the query has {} KB, and may have {}; give only what you are asking",
                search.query.len() >> 10,
                LONGEST_QUERY >> 10
            )));
        }
        let (wanted, search) =
            (search.limit, &Search { limit: search.limit.min(MOST_HITS), ..search.clone() });
        let mut found = Found {
            hits: Vec::new(),
            facts: Vec::new(),
            named: Vec::new(),
            mode: search.mode,
            reranked: false,
            warnings: Vec::new(),
        };
        if !self.store.exists() && search.remotes.is_empty() {
            found.warnings.push(Error::NoPalace(self.folder.path().to_owned()).to_string());
            return Ok(found);
        }
        let reranker = search.rerank.then(|| self.reranker()).transpose().unwrap_or_else(|error| {
            found.warnings.push(explain_reranker(&error));
            None
        });
        found.reranked = reranker.is_some();
        let (team, mut unknown) = (self.muster(search, &mut found)?, Vec::new());
        if self.store.exists() {
            unknown = self.search_here(search, reranker.as_deref(), team.as_ref(), &mut found)?;
        }
        // A name that this palace does not know may be known on a server.
        let afar =
            team.map(|team| self.search_afar(&team, search, reranker.as_deref(), &mut found));
        if afar.transpose()? != Some(true) {
            found.warnings.splice(..0, unknown);
        }
        self.lead_with_ids(search, &mut found)?;
        if wanted > MOST_HITS && found.hits.len() == MOST_HITS {
            found.warnings.push(format!(
                "a search gives {MOST_HITS} hits at most; add a filter, or use `loci list`"
            ));
        }
        Ok(found)
    }

    /// An id asks for its drawer outright, so that comes first even if it has expired.
    fn lead_with_ids(&self, search: &Search, found: &mut Found) -> Result<()> {
        let mut drawers = Vec::new();
        for opened in self.opened_by(search)? {
            found.named.extend(opened.subject);
            drawers.extend(opened.drawers);
        }
        if drawers.is_empty() {
            return Ok(());
        }
        let (selection, mut kept) = (self.store.select(&search.filter)?, Vec::new());
        for drawer in drawers {
            let is_kept = match self.store.known(drawer.card.id.0)? {
                Some(known) => {
                    self.store.selected_among(&selection, &[known.no])?.contains(known.no)
                }
                None => true,
            };
            kept.extend(is_kept.then_some(drawer));
        }
        found.hits = search::lead_with(kept, std::mem::take(&mut found.hits), search);
        Ok(())
    }

    /// How well the model that was last loaded reads a query.
    pub(super) fn legibility(&self, query: &str) -> Legibility {
        let loaded = self.model.borrow();
        loaded
            .as_ref()
            .and_then(|loaded| loaded.embedder.legibility(query).ok())
            .unwrap_or_default()
    }

    /// Returns the warnings about names in the filter that match nothing.
    fn search_here(
        &self,
        search: &Search,
        reranker: Option<&Reranker>,
        team: Option<&Team>,
        found: &mut Found,
    ) -> Result<Vec<String>> {
        let selection = self.store.select(&search.filter)?;
        let candidates = || {
            let hides_expired = !search.include_expired && !search.filter.expired;
            let all = Candidates::all_but(&if hides_expired {
                self.store.expired()?
            } else {
                Vec::new()
            });
            Ok(if selection.keeps_all() {
                all
            } else {
                all.among(self.store.selected(&selection)?)
            })
        };
        let (readings, mut lists, mut pending) = (search::readings(&search.query), Vec::new(), 0);
        let census = team.map(|team| &team.census);
        for &text in &readings {
            let find = |candidates: &Candidates, legs: &Legs| {
                search::run(&self.store, search, text, candidates, legs, reranker, census)
            };
            let meaning = team.and_then(|team| team.meanings.get(text));
            let slice = SLICE_BYTES / readings.len();
            let answer = self.on_legs(text, meaning, found.mode, slice, candidates, find)?;
            if let Some(warning) = answer.no_model {
                found.warnings.push(warning);
                found.mode = Mode::Keyword;
            }
            lists.push(answer.hits);
            pending = answer.pending;
        }
        found.hits = search::interleave(lists, search.by_thread, search.limit);
        found.facts = self.knowledge().mentioned_in(readings[0])?;
        if pending > 0 {
            let noun = if pending == 1 { "drawer" } else { "drawers" };
            found.warnings.push(format!(
                "{pending} {noun} can be found only by keyword so far; `loci index` embeds the rest"
            ));
        }
        Ok(selection.warnings)
    }

    /// Readies both legs for a query, embedding up to `slice` bytes of any backlog, and runs `find`
    /// on one snapshot. The query is embedded, unless this same model has given its `meaning`.
    pub(super) fn on_legs(
        &self,
        query: &str,
        meaning: Option<&Meaning>,
        mode: Mode,
        slice: usize,
        candidates: impl FnOnce() -> Result<Candidates>,
        find: impl Fn(&Candidates, &Legs) -> Result<Vec<Hit>>,
    ) -> Result<Answer> {
        let load = (mode != Mode::Keyword).then(|| self.loader());
        // The model loads while the filter is resolved, and the query is embedded while words are sought.
        std::thread::scope(|scope| {
            let begin = move |loaded: Arc<Loaded>| {
                let known = meaning.filter(|meaning| meaning.model == loaded.model.fingerprint());
                let shared = Arc::clone(&loaded);
                let embed = move || match known {
                    Some(meaning) => Ok(meaning.vector.clone()),
                    None => shared.embedder.embed_query(query),
                };
                (loaded, scope.spawn(embed))
            };
            let loading = scope.spawn(move || load.map(|load| load().map(begin)).transpose());
            let candidates = candidates()?;
            let find = |legs: &Legs| find(&candidates, legs);
            let fault = match join(loading) {
                Ok(Some((loaded, embedding))) => {
                    self.model.replace(Some(Arc::clone(&loaded)));
                    let fault = Cell::new(None);
                    let legibility = self.legibility(query);
                    let find = |legs: &Legs| find(&Legs { legibility, ..*legs });
                    let query = LazyCell::new(|| {
                        join(embedding).map_err(|cause| fault.set(Some(cause))).ok()
                    });
                    let answer = self.mending(mode, Some((&loaded, slice)), &query, find);
                    if query.is_some() {
                        return answer;
                    }
                    fault.take().map(Error::from)
                }
                Ok(None) => None,
                Err(error) => Some(error),
            };
            let no_model = fault.map(|fault| self.explain(fault)).transpose()?;
            let answer = self.mending(Mode::Keyword, None, &LazyCell::new(|| None), find)?;
            Ok(Answer { no_model, ..answer })
        })
    }

    /// Runs `find` on the indexes, and again on new ones if they prove damaged.
    fn mending(
        &self,
        mode: Mode,
        model: Option<(&Loaded, usize)>,
        query: &dyn Awaited,
        find: impl Fn(&Legs) -> Result<Vec<Hit>>,
    ) -> Result<Answer> {
        let attempt = || {
            let keywords = (mode != Mode::Vector).then(|| self.keywords().reader()).transpose()?;
            let vectors = model.map(|(loaded, slice)| self.vectors(loaded, slice));
            let (vectors, pending) = vectors.transpose()?.unwrap_or_default();
            let _moment = self.store.snapshot()?;
            let hits = find(&Legs {
                keywords: keywords.as_ref(),
                vectors: vectors.as_ref().map(|lent| &lent.index),
                query,
                legibility: Legibility::default(),
            })?;
            vectors.into_iter().for_each(|lent| self.open_vectors.give_back(lent));
            Ok(Answer { hits, pending, no_model: None })
        };
        match attempt() {
            // Damage that opening did not show. Keywords are cheap to redo, so they are suspected first.
            Err(Error::Index(_)) => {
                match (self.keywords().discard().and_then(|()| attempt()), model) {
                    (Err(Error::Index(_)), Some((loaded, _))) => {
                        self.embedding(loaded).discard().and_then(|()| attempt())
                    }
                    (outcome, _) => outcome,
                }
            }
            outcome => outcome,
        }
    }

    /// The model is loaded anyway, so the newest drawers are embedded first: a note is found by
    /// meaning on the next search, and a small index that was lost grows back. A backlog of many
    /// thousands is left to `index` and the worker.
    fn vectors(&self, loaded: &Loaded, slice: usize) -> Result<(Option<Lent<Vectors>>, u64)> {
        let open = || {
            let path = Vectors::path(&self.folder, &loaded.model);
            let lent = self
                .open_vectors
                .take_or(&path, || Vectors::open(&self.folder, &loaded.model, &self.store));
            let lent = lent.filter(|lent| lent.index.fits(&self.store));
            let pending = match &lent {
                Some(lent) => lent.index.count_pending(&self.store)?,
                None => self.store.count_embeddable()?,
            };
            Ok((lent, pending))
        };
        if let Ok(ready @ (_, 0)) = open() {
            return Ok(ready);
        }
        // On a full or read-only disk, what is already there serves.
        let _ = self.embedding(loaded).run(Effort::Slice(slice), IfBusy::Leave, &mut |_| {});
        open()
    }
}
