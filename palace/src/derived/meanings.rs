//! Reading the stored vectors for the probes. Filing chose each hall by the words alone, and it is chosen
//! again when the drawer has been embedded.

use std::ops::Range;

use loci_core::probe::{MODELS, Meaning};
use loci_core::{DrawerNo, Error, Result, Step, Voice, halls};
use loci_search::Vectors;
use loci_store::derived::{self, Owner};
use loci_store::{Store, card_fields, cards};

use crate::context::Context;
use crate::models::Models;

const PASSAGES_PER_ROUND: usize = 2000;
const GIST_MESSAGES: usize = 32;

/// The palace's vectors and their model's name, if the probes were trained for that.
pub(super) struct Meanings(Option<(Vectors, String)>);

/// A damaged index is for a search or `index` to mend. Until then there are no vectors.
fn or_none<T: Default>(read: Result<T>) -> Result<T> {
    if let Err(Error::Index(_)) = read { Ok(T::default()) } else { read }
}

impl Meanings {
    pub(super) fn open(cx: &Context) -> Self {
        let model = Models(cx)
            .serving()
            .ok()
            .map(|spec| spec.name())
            .filter(|name| MODELS.iter().any(|(known, _)| known == name));
        Self(model.and_then(|model| Some((Models(cx).stored_vectors()?, model))))
    }

    /// Each passage of a drawer with its meaning; none if it has not been embedded.
    pub(super) fn of(&self, drawer: DrawerNo) -> Result<Vec<(Range<usize>, Meaning<'_>)>> {
        let Some((vectors, model)) = &self.0 else { return Ok(Vec::new()) };
        let passages = or_none(vectors.of_drawer(drawer))?.into_iter();
        Ok(passages.map(|(range, vector)| (range, Meaning { model, vector })).collect())
    }

    /// The mean of the vectors of a thread's first messages.
    pub(super) fn gist(&self, steps: &[Step]) -> Result<Vec<f32>> {
        let mut vectors = Vec::new();
        for step in steps
            .iter()
            .filter(|it| matches!(it.voice, Voice::User | Voice::Assistant))
            .take(GIST_MESSAGES)
        {
            vectors.extend(self.of(step.no)?.into_iter().next().map(|(_, meaning)| meaning.vector));
        }
        let mean =
            |at: usize| vectors.iter().map(|vector| vector[at]).sum::<f32>() / vectors.len() as f32;
        Ok((0..vectors.first().map_or(0, Vec::len)).map(mean).collect())
    }

    pub(super) fn has_news(&self, store: &Store) -> Result<bool> {
        Ok(self.news(store, 1)?.is_some())
    }

    fn news(&self, store: &Store, most: usize) -> Result<Option<(Vec<DrawerNo>, u64)>> {
        let Some((vectors, model)) = &self.0 else { return Ok(None) };
        or_none(vectors.embedded_after(derived::last_passage(store, model)?, most))
    }

    /// It also has each new prompt's thread read again for its decisions.
    pub(super) fn sort_into_halls(&self, store: &Store) -> Result<()> {
        while let Some(((drawers, last), (_, model))) =
            self.news(store, PASSAGES_PER_ROUND)?.zip(self.0.as_ref())
        {
            let mut sorted = Vec::new();
            for no in drawers {
                let Some(meta) =
                    cards::meta(store, no)?.filter(|it| halls::speaker(it.voice).is_some())
                else {
                    continue;
                };
                if let Some((drawer, (_, meaning))) =
                    cards::indexable(store, no)?.zip(self.of(no)?.first())
                {
                    let hall = match drawer.context() {
                        Some(_) if meta.voice == Voice::User => None,
                        _ => Some(halls::classify_by_meaning(
                            meta.voice,
                            drawer.text(),
                            Some(meaning),
                        )),
                    };
                    sorted.push((no, meta, hall));
                }
            }
            store.change(|writer| {
                super::quietly(writer, || {
                    for (no, meta, hall) in &sorted {
                        if let Some(hall) = hall
                            && cards::is_open_to_a_hall(writer, *no)?
                        {
                            card_fields::reclassify(writer, meta.id, *hall)?;
                        }
                        if let Some(thread) = meta.thread.filter(|_| meta.voice == Voice::User) {
                            derived::mark_stale(writer, Owner::Thread(thread))?;
                        }
                    }
                    derived::set_last_passage(writer, model, last)
                })
            })?;
        }
        Ok(())
    }
}
