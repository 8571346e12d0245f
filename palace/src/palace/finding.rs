//! Getting a search its legs, whatever state the indexes and the model are in.

use std::sync::Arc;

use super::Palace;
use super::indexing::Loaded;
use super::reranking::explain_reranker;
use crate::error::{Error, Result};
use crate::folder::IfBusy;
use crate::index::{Effort, Lent, Vectors};
use crate::search::{self, Candidates, Found, Hit, Legs, Mode, Search};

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
        let mut found = Found {
            hits: Vec::new(),
            facts: Vec::new(),
            mode: search.mode,
            reranked: false,
            warnings: Vec::new(),
        };
        if !self.store.exists() {
            found.warnings.push(Error::NoPalace(self.folder.path().to_owned()).to_string());
            return Ok(found);
        }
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
        let reranker = search.rerank.then(|| self.reranker()).transpose().unwrap_or_else(|error| {
            found.warnings.push(explain_reranker(&error));
            None
        });
        let (readings, mut lists, mut pending) = (search::readings(&search.query), Vec::new(), 0);
        for text in &readings {
            let find = |candidates: &Candidates, legs: &Legs| {
                search::run(&self.store, search, text, candidates, legs, reranker.as_deref())
            };
            let answer =
                self.on_legs(text, found.mode, SLICE_BYTES / readings.len(), candidates, find)?;
            if let Some(warning) = answer.no_model {
                found.warnings.push(warning);
                found.mode = Mode::Keyword;
            }
            lists.push(answer.hits);
            pending = answer.pending;
        }
        found.hits = search::interleave(lists, search.by_thread, search.limit);
        found.reranked = reranker.is_some();
        found.facts = self.knowledge().mentioned_in(readings[0])?;
        found.warnings.splice(..0, selection.warnings);
        if pending > 0 {
            let noun = if pending == 1 { "drawer" } else { "drawers" };
            found.warnings.push(format!(
                "{pending} {noun} can be found only by keyword so far; `loci index` embeds the rest"
            ));
        }
        Ok(found)
    }

    /// Readies both legs for a query, embedding up to `slice` bytes of any backlog, and runs `find`
    /// on one snapshot.
    pub(super) fn on_legs(
        &self,
        query: &str,
        mode: Mode,
        slice: usize,
        candidates: impl FnOnce() -> Result<Candidates>,
        find: impl Fn(&Candidates, &Legs) -> Result<Vec<Hit>>,
    ) -> Result<Answer> {
        let spec = (mode != Mode::Keyword).then(|| self.spec());
        let (kept, folder) = (self.model.borrow().clone(), &self.folder);
        // The model is loaded and the query embedded while the filter is resolved.
        let (meaning, candidates) = std::thread::scope(|scope| {
            let embed = move |spec: Result<_>| -> Result<_> {
                let loaded = Loaded::unless_kept(kept, &spec?, folder)?;
                Ok((loaded.embedder.embed_query(query)?, loaded))
            };
            let meaning = scope.spawn(move || spec.map(embed).transpose());
            let candidates = candidates();
            (meaning.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), candidates)
        });
        let candidates = candidates?;
        let (meaning, no_model) = match meaning {
            Ok(meaning) => (meaning, None),
            Err(error) => (None, Some(self.explain(error)?)),
        };
        if let Some((_, loaded)) = &meaning {
            self.model.replace(Some(Arc::clone(loaded)));
        }
        let by_words = mode != Mode::Vector || meaning.is_none();
        let attempt = || {
            let keywords = by_words.then(|| self.keywords().reader()).transpose()?;
            let vectors = meaning.as_ref().map(|(_, loaded)| self.vectors(loaded, slice));
            let (vectors, pending) = vectors.transpose()?.unwrap_or_default();
            let query = meaning.as_ref().map(|(query, _)| query.as_slice());
            let _moment = self.store.snapshot()?;
            let open = vectors.as_ref().map(|lent| &lent.index);
            let hits =
                find(&candidates, &Legs { keywords: keywords.as_ref(), meaning: open.zip(query) })?;
            vectors.into_iter().for_each(|lent| self.open_vectors.give_back(lent));
            Ok(Answer { hits, pending, no_model: no_model.clone() })
        };
        match attempt() {
            // Damage that opening did not show. Keywords are cheap to redo, so they are suspected first.
            Err(Error::Index(_)) => {
                match (self.keywords().discard().and_then(|()| attempt()), &meaning) {
                    (Err(Error::Index(_)), Some((_, loaded))) => {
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
