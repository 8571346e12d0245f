//! Working through the queue of drawers that have no vectors yet.

use std::collections::HashMap;

use loci_core::{DrawerNo, Error, Key, Progress, Register, Result, cut, id, join, remarks};
use loci_models::{Embedder, Model};
use loci_store::{Folder, IfBusy, Indexable, Store, Task, cards, folder, purges};

use super::{Passage, SHORT_BACKLOG, Vectors, dot};
use crate::loaded::LoadedModel;

const DRAWERS_PER_ROUND: usize = 128;

/// Vectors are saved this often, so that little is lost when a long run is interrupted.
const PASSAGES_PER_SAVE: usize = 256;

/// How much a stand-in embeds in each round.
const STAND_IN_BYTES: usize = 12_000;

/// How much of the queue to take on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Everything, after discarding all but the vectors.
    Rebuild,
    All,
    /// As many bytes as a waiting search can spare the time for.
    Slice(usize),
}

pub struct Embedding<'a> {
    pub store: &'a Store,
    pub folder: &'a Folder,
    pub model: &'a Model,
    pub embedder: &'a Embedder,
    /// The model that searches use meanwhile. They cannot embed new drawers while this has the lock.
    pub stand_in: Option<&'a LoadedModel>,
}

impl Embedding<'_> {
    /// Returns how many drawers it embedded.
    pub fn run(
        &self,
        mut effort: Effort,
        if_busy: IfBusy,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<u64> {
        let path = Vectors::path(self.folder, self.model);
        let (mut embedded, owed) = (0, purges::owed(self.store)?);
        while let Some(lock) = self.folder.lock(Task::Vectors, if_busy)? {
            let mut attempt = || {
                let vectors = Vectors::create(&path, self.store)?;
                embedded += self.work(&vectors, effort, progress)?;
                Ok(vectors)
            };
            let vectors = match attempt() {
                Err(Error::Index(_)) => folder::remove(&path).and_then(|()| attempt())?,
                outcome => outcome?,
            };
            drop(lock);
            // A writer that found the lock taken has left its drawers to us.
            if matches!(effort, Effort::Slice(_))
                || if_busy == IfBusy::Wait
                || vectors.count_pending(self.store)? == 0
                || purges::owed(self.store)? != owed
            {
                break;
            }
            effort = Effort::All;
        }
        Ok(embedded)
    }

    /// Throws away vectors that proved damaged, unless they are being worked on.
    pub fn discard(&self) -> Result<()> {
        match self.folder.lock(Task::Vectors, IfBusy::Leave)? {
            Some(_lock) => folder::remove(&Vectors::path(self.folder, self.model)),
            None => Ok(()),
        }
    }

    fn work(
        &self,
        vectors: &Vectors,
        effort: Effort,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<u64> {
        if effort == Effort::Rebuild {
            vectors.check()?;
            vectors.reset()?;
        }
        if matches!(effort, Effort::Slice(_)) && vectors.backlog(self.store)? > SHORT_BACKLOG {
            return Ok(0);
        }
        vectors.calibrate(self.model, || self.floor())?;
        let owed = purges::owed(self.store)?;
        vectors.follow_journal(self.store)?;

        let total = vectors.count_pending(self.store)?;
        let mut allowance = if let Effort::Slice(bytes) = effort { bytes } else { usize::MAX };
        let mut done = 0;
        loop {
            progress(Progress::Embedding { done, total: total.max(done) });
            let finished = self.round(vectors, &mut allowance)?;
            done += finished;
            match effort {
                Effort::Slice(_) => vectors.sketching().sketch_tail(SHORT_BACKLOG)?,
                _ => vectors.sketching().sketch_all()?,
            }
            // What it lacks is still found by keyword, and its faults are for a search to mend.
            let _ = self.keep_stand_in_current();
            // New words go to the front of the queue, however long it is.
            vectors.follow_journal(self.store)?;
            // Only now, since one of them may have stood in.
            if finished == 0 && effort == Effort::Rebuild {
                self.remove_other_models()?;
            }
            // A purge needs the lock, and must not wait an hour for it.
            if finished == 0 || allowance == 0 || purges::owed(self.store)? != owed {
                return Ok(done);
            }
        }
    }

    fn keep_stand_in_current(&self) -> Result<()> {
        let Some(LoadedModel { model, embedder, .. }) = self.stand_in else { return Ok(()) };
        let vectors = Vectors::create(&Vectors::path(self.folder, model), self.store)?;
        let other = Embedding { model, embedder, stand_in: None, ..*self };
        other.work(&vectors, Effort::Slice(STAND_IN_BYTES), &mut |_| {}).map(drop)
    }

    /// Embeds the first drawers in the queue, as far as `allowance` bytes go.
    fn round(&self, vectors: &Vectors, allowance: &mut usize) -> Result<u64> {
        let mut finished = Vec::new();
        let mut missing: HashMap<Key, String> = HashMap::new();
        let most = DRAWERS_PER_ROUND.min(*allowance / 500 + 1);
        'drawers: for (no, cut) in self.cut_all(vectors.queued(most)?)? {
            let mut passages = Vec::new();
            for (passage, text) in cut {
                if *allowance == 0 {
                    // What was embedded of this drawer is kept, and found again by its hash.
                    break 'drawers;
                }
                let is_new = !missing.contains_key(&passage.hash) && !vectors.has(passage.hash)?;
                *allowance = allowance.saturating_sub(if is_new { text.len().max(64) } else { 4 });
                if is_new {
                    missing.insert(passage.hash, text);
                }
                if missing.len() >= PASSAGES_PER_SAVE {
                    self.embed(vectors, &mut missing)?;
                }
                passages.push(passage);
            }
            finished.push((no, passages));
        }
        self.embed(vectors, &mut missing)?;
        if !finished.is_empty() {
            vectors.finish(&finished)?;
        }
        Ok(finished.len() as u64)
    }

    fn embed(&self, vectors: &Vectors, texts: &mut HashMap<Key, String>) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        let (hashes, texts): (Vec<Key>, Vec<String>) = texts.drain().unzip();
        let embedded = self
            .embedder
            .embed_passages(&texts.iter().map(String::as_str).collect::<Vec<_>>())
            .map_err(Error::model)?;
        vectors.keep(hashes.into_iter().zip(embedded))
    }

    /// On the model's threads, since finding where a passage ends means tokenising it.
    fn cut_all(&self, nos: Vec<DrawerNo>) -> Result<Vec<(DrawerNo, Cut)>> {
        let drawers =
            nos.iter().map(|no| cards::indexable(self.store, *no)).collect::<Result<Vec<_>>>()?;
        let embedder = self.embedder;
        let cut_some = |drawers: &[Option<Indexable>]| -> Result<Vec<Cut>> {
            drawers
                .iter()
                .map(|drawer| {
                    drawer.as_ref().map_or(Ok(Vec::new()), |drawer| passages(drawer, embedder))
                })
                .collect()
        };
        let mut cuts = Vec::new();
        std::thread::scope(|scope| {
            let shares = drawers.chunks(drawers.len().div_ceil(embedder.threads()).max(1));
            let threads: Vec<_> =
                shares.map(|share| scope.spawn(move || cut_some(share))).collect();
            for thread in threads {
                cuts.extend(join(thread)?);
            }
            Ok(nos.into_iter().zip(cuts).collect())
        })
    }

    /// Some models put unrelated texts at a cosine of 0, and others at 0.7. Knowing which lets
    /// ranking treat them alike.
    pub fn floor(&self) -> Result<f32> {
        let passages = self
            .embedder
            .embed_passages(&[
                "The invoice total is rounded to the nearest cent.",
                "Simmer the lentils for twenty minutes.",
                "We moved the standup to Thursday.",
                "The compiler rejects this borrow.",
            ])
            .map_err(Error::model)?;
        let mut sum = 0.0;
        for query in ["how tall is that mountain", "when did the puppy get its shots"] {
            let query = self.embedder.embed_query(query).map_err(Error::model)?;
            sum += passages.iter().map(|passage| dot(&query, passage)).sum::<f32>();
        }
        Ok(sum / (2 * passages.len()) as f32)
    }

    fn remove_other_models(&self) -> Result<()> {
        let own = Vectors::path(self.folder, self.model);
        Vectors::paths(self.folder)
            .iter()
            .filter(|path| **path != own)
            .try_for_each(|path| folder::remove(path))
    }
}

/// A drawer's passages, each with what the model is shown for it.
type Cut = Vec<(Passage, String)>;

fn passages(drawer: &Indexable, embedder: &Embedder) -> Result<Cut> {
    let view = drawer.view();
    let mut ranges = cut(view.text(), |rest| embedder.reach(rest)).map_err(Error::model)?;
    let context = drawer.context().filter(|_| ranges.len() == 1);
    if drawer.register == Register::Human {
        ranges.extend(remarks(view.text()));
    }
    let passages = ranges.into_iter().map(|range| {
        // The context comes second, so that it is what the window cuts off.
        let text =
            [&view.text()[range.clone()]].into_iter().chain(context).collect::<Vec<_>>().join("\n");
        (Passage { range, hash: id::checksum(&text) }, text)
    });
    Ok(passages.collect())
}
