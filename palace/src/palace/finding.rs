//! Getting a search its legs, whatever state the indexes and the model are in.

use super::Palace;
use super::indexing::Loaded;
use crate::error::{Error, Result};
use crate::folder::IfBusy;
use crate::index::{Effort, Vectors};
use crate::search::{self, Candidates, Found, Hit, Legs, Mode, Search};

impl Palace {
    /// The drawers that best answer a query. It repairs a missing or damaged index on its way,
    /// never downloads anything, and falls back on keywords when there is no model.
    pub fn search(&self, search: &Search) -> Result<Found> {
        if search.query.trim().is_empty() {
            return Err(Error::Invalid(
                "the query is empty; say what to look for, or use `loci list`".to_owned(),
            ));
        }
        let mut found =
            Found { hits: Vec::new(), facts: Vec::new(), mode: search.mode, warnings: Vec::new() };
        if !self.store.exists() {
            found.warnings.push(Error::NoPalace(self.folder.path().to_owned()).to_string());
            return Ok(found);
        }
        let selection = self.store.select(&search.filter)?;
        let hides_expired = !search.include_expired && !search.filter.expired;
        let mut candidates =
            Candidates::all_but(&if hides_expired { self.store.expired()? } else { Vec::new() });
        if !selection.keeps_all() {
            candidates = candidates.among(self.store.selected(&selection)?);
        }
        found.facts = self.knowledge().mentioned_in(&search.query)?;
        found.warnings = selection.warnings;

        let mut model = None;
        if search.mode != Mode::Keyword {
            let prepared = self
                .spec()
                .and_then(|spec| self.load(&spec))
                .and_then(|loaded| Ok((loaded.embedder.embed_query(&search.query)?, loaded)));
            match prepared {
                Ok(prepared) => model = Some(prepared),
                Err(error) => {
                    found.warnings.push(self.explain(error)?);
                    found.mode = Mode::Keyword;
                }
            }
        }
        let meaning = model.as_ref().map(|(query, loaded)| (query.as_slice(), loaded.as_ref()));

        let attempt = || self.find(search, found.mode, &candidates, meaning);
        let (hits, pending) = match attempt() {
            // Damage that opening did not show. Keywords are cheap to redo, so they are suspected first.
            Err(Error::Index(_)) => {
                match (self.keywords().discard().and_then(|()| attempt()), meaning) {
                    (Err(Error::Index(_)), Some((_, loaded))) => {
                        self.embedding(loaded).discard().and_then(|()| attempt())?
                    }
                    (outcome, _) => outcome?,
                }
            }
            outcome => outcome?,
        };
        found.hits = hits;
        if pending > 0 {
            let noun = if pending == 1 { "drawer" } else { "drawers" };
            found.warnings.push(format!(
                "{pending} {noun} can be found only by keyword so far; `loci index` embeds the rest"
            ));
        }
        Ok(found)
    }

    /// The hits, and how many drawers the vector leg could not see.
    fn find(
        &self,
        search: &Search,
        mode: Mode,
        candidates: &Candidates,
        meaning: Option<(&[f32], &Loaded)>,
    ) -> Result<(Vec<Hit>, u64)> {
        let keywords = (mode != Mode::Vector).then(|| self.keywords().reader()).transpose()?;
        let (vectors, pending) =
            meaning.map(|(_, loaded)| self.vectors(loaded)).transpose()?.unwrap_or_default();
        let legs = Legs {
            keywords: keywords.as_ref(),
            meaning: vectors.as_ref().zip(meaning.map(|(query, _)| query)),
        };
        let _moment = self.store.snapshot()?;
        Ok((search::run(&self.store, search, candidates, &legs)?, pending))
    }

    /// The model is loaded anyway, so the newest drawers are embedded first: a note is found by
    /// meaning on the next search, and a lost index grows back.
    fn vectors(&self, loaded: &Loaded) -> Result<(Option<Vectors>, u64)> {
        let open = || {
            let vectors = Vectors::open(&self.folder, &loaded.model, &self.store);
            let pending = vectors.as_ref().map_or_else(
                || self.store.count_embeddable(),
                |vectors| vectors.count_pending(&self.store),
            )?;
            Ok((vectors, pending))
        };
        if let Ok(ready @ (_, 0)) = open() {
            return Ok(ready);
        }
        // On a full or read-only disk, what is already there serves.
        let _ = self.embedding(loaded).run(Effort::Slice, IfBusy::Leave, &mut |_| {});
        open()
    }
}
