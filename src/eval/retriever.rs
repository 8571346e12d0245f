//! A haystack in a palace of its own. Nothing here knows what the evidence is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use loci_palace::{
    Batch, Calendar, Conversation, DrawerId, Entry, Filter, Hit, Identity, IndexRequest,
    MineRequest, Mode, Palace, Progress, Search, ThreadId, Time,
};

use super::baseline::Baseline;
use super::score::DEPTH;
use super::{Haystack, Message, Place};

const FORMAT: &str = "eval";

pub(crate) struct Settings {
    pub(crate) mode: Mode,
    pub(crate) rerank: bool,
    pub(crate) model: Option<String>,
    /// Ask again without each signal.
    pub(crate) ablate: bool,
    /// Keep the signals of many hits, to fit weights to.
    pub(crate) explain: bool,
    /// Holds a palace's folder for each haystack. Only its vectors serve the next run.
    pub(crate) cache: PathBuf,
}

pub(crate) struct Retriever<'a> {
    palace: Palace,
    pub(super) places: HashMap<DrawerId, Place>,
    pub(super) baseline: Baseline,
    last_said_at: Time,
    pub(super) settings: &'a Settings,
    /// Dropped last, so that another run waits until the palace is closed.
    _turn: File,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(
        haystack: &Haystack,
        settings: &'a Settings,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let (palace, turn) = settings.empty_palace(haystack, progress)?;
        if settings.rerank {
            palace.models().fetch_reranker(progress)?;
        }
        let mut places = HashMap::new();
        match haystack {
            Haystack::Threads(threads) => drop(palace.sources().file(batch(threads, &mut places))?),
            Haystack::Folder(folder) => mine(&palace, vec![folder.clone()], progress)?,
        }
        settings.index(&palace, progress)?;
        let drawers = palace.drawers().list(&Filter::default(), None)?.items;
        let newest =
            drawers.first().context("there are no messages to search; name other files")?;
        let (last_said_at, baseline) = (newest.card.said_at, Baseline::new(drawers));
        Ok(Self { palace, places, baseline, last_said_at, settings, _turn: turn })
    }

    /// A question without a date is asked as the last conversation ends.
    pub(super) fn calendar(&self, now: Option<Time>) -> Calendar {
        Calendar::utc(now.unwrap_or(self.last_said_at))
    }

    pub(super) fn search(&self, query: &str, now: Option<Time>) -> Search {
        let Settings { mode, rerank, .. } = *self.settings;
        let calendar = Some(self.calendar(now));
        Search { mode, rerank, limit: DEPTH, calendar, ..Search::new(query) }
    }

    pub(super) fn find(&self, search: &Search) -> Result<Vec<Hit>> {
        let found = self.palace.search(search)?;
        refuse_any(&found.warnings).map(|()| found.hits)
    }
}

impl Settings {
    /// The file must be kept for as long as the palace is open, so that another run waits.
    pub(super) fn empty_palace(
        &self,
        haystack: &Haystack,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(Palace, File)> {
        let folder = self.cache.join(haystack.name());
        let turn = clear(&folder).with_context(|| {
            format!("cannot use {}; name another folder with --cache", folder.display())
        })?;
        let palace = Palace::create(&folder)?;
        if let Some(model) = &self.model {
            palace.models().set(model, progress)?;
        }
        Ok((palace, turn))
    }

    pub(super) fn index(&self, palace: &Palace, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let indexing =
            IndexRequest { keywords_only: self.mode == Mode::Keyword, ..IndexRequest::default() };
        refuse_any(&palace.indexes().update(indexing, progress)?.warnings)
    }
}

pub(super) fn mine(
    palace: &Palace,
    paths: Vec<PathBuf>,
    progress: &mut dyn FnMut(Progress),
) -> Result<()> {
    palace.sources().mine(&MineRequest { paths, ..MineRequest::default() }, progress)?;
    Ok(())
}

/// A search that had to do without something would be scored as one that did not.
fn refuse_any(warnings: &[loci_palace::Message]) -> Result<()> {
    if let Some(warning) = warnings.first() {
        bail!("the figures would not be those of these settings, as {warning}");
    }
    Ok(())
}

/// Waits for the folder, and removes the last run's palace. Its index stays, with its vectors.
fn clear(folder: &Path) -> std::io::Result<File> {
    fs::create_dir_all(folder)?;
    let turn = File::create(folder.with_extension("lock"))?;
    turn.lock()?;
    for name in ["palace.db", "palace.db-wal", "palace.db-shm", "config.toml"] {
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(turn)
}

impl Haystack {
    fn name(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        match self {
            Self::Threads(threads) => threads.iter().flatten().for_each(|message| {
                hasher.update(message.text.as_bytes());
            }),
            Self::Folder(folder) => _ = hasher.update(folder.as_os_str().as_encoded_bytes()),
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

/// Threads and drawers are known by their places alone.
fn batch(threads: &[Vec<Message>], places: &mut HashMap<DrawerId, Place>) -> Batch {
    let mut batch = Batch { source: FORMAT.to_owned(), ..Batch::default() };
    for (thread, messages) in threads.iter().enumerate() {
        let key = thread.to_string();
        let mut conversation = Conversation::new(ThreadId::new(FORMAT, &[&key]), FORMAT, &key);
        for (message, said) in
            messages.iter().enumerate().filter(|(_, said)| !said.text.trim().is_empty())
        {
            let id = DrawerId::hosted(FORMAT, &key, message);
            let identity = Identity::Hosted { id, copy: None, slot: format!("{thread} {message}") };
            let entry = conversation.entries.push_mut(Entry::new(
                identity,
                said.voice,
                &said.text,
                said.said_at,
            ));
            entry.author.clone_from(&said.author);
            places.insert(id, Place { thread, message });
        }
        batch.conversations.push(conversation);
    }
    batch
}
