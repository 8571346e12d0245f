//! A haystack in a palace of its own. Nothing here knows what the evidence is.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use loci_palace::{
    Batch, Calendar, Conversation, DrawerId, Entry, Hit, Identity, IndexRequest, Mode, Palace,
    Progress, Search, ThreadId, Time,
};

use super::score::DEPTH;
use super::{Haystack, Place};
use crate::cite;

const FORMAT: &str = "eval";

pub(crate) struct Settings {
    pub(crate) mode: Mode,
    pub(crate) rerank: bool,
    pub(crate) model: Option<String>,
    /// Holds a palace's folder for each haystack. Only its vectors serve the next run.
    pub(crate) cache: PathBuf,
}

pub(crate) struct Retriever<'a> {
    palace: Palace,
    places: HashMap<DrawerId, Place>,
    settings: &'a Settings,
    /// Dropped last, so that another run waits until the palace is closed.
    _turn: File,
}

/// What came back for a question, the best first.
pub(super) struct Retrieved {
    /// The best message of each thread.
    pub(super) threads: Vec<Place>,
    pub(super) messages: Vec<Place>,
    /// Of the search for messages.
    pub(super) took: Duration,
    /// Those hits as an agent is given them.
    pub(super) lines: String,
}

impl<'a> Retriever<'a> {
    pub(crate) fn new(
        haystack: &Haystack,
        settings: &'a Settings,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let folder = settings.cache.join(haystack.name());
        let turn = clear(&folder).with_context(|| {
            format!("cannot use {}; name another folder with --cache", folder.display())
        })?;
        let palace = Palace::create(&folder)?;
        if let Some(model) = &settings.model {
            palace.models().set(model, progress)?;
        }
        if settings.rerank {
            palace.models().fetch_reranker(progress)?;
        }
        let (batch, places) = haystack.batch();
        palace.sources().file(batch)?;
        let indexing = IndexRequest {
            keywords_only: settings.mode == Mode::Keyword,
            ..IndexRequest::default()
        };
        refuse_any(&palace.indexes().update(indexing, progress)?.warnings)?;
        Ok(Self { palace, places, settings, _turn: turn })
    }

    pub(super) fn retrieve(&self, query: &str, now: Time) -> Result<Retrieved> {
        let mut search = Search::new(query);
        let calendar = Calendar::utc(now);
        (search.mode, search.rerank) = (self.settings.mode, self.settings.rerank);
        (search.limit, search.calendar) = (DEPTH, Some(calendar.clone()));
        let mut find = |by_thread| -> Result<Vec<Hit>> {
            search.by_thread = by_thread;
            let found = self.palace.search(&search)?;
            refuse_any(&found.warnings).map(|()| found.hits)
        };
        // The first search also opens the indexes, and so is not the one that is timed.
        let (threads, start) = (find(true)?, Instant::now());
        let (messages, took) = (find(false)?, start.elapsed());
        let places = |hits: &[Hit]| {
            hits.iter().filter_map(|hit| self.places.get(&hit.card.id).copied()).collect()
        };
        Ok(Retrieved {
            threads: places(&threads),
            messages: places(&messages),
            took,
            lines: messages
                .iter()
                .map(|hit| cite::hit(hit, cite::LINE_CHARS, &calendar) + "\n")
                .collect(),
        })
    }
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
        for message in self.0.iter().flatten() {
            hasher.update(message.text.as_bytes());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// Threads and drawers are known by their places alone.
    fn batch(&self) -> (Batch, HashMap<DrawerId, Place>) {
        let (mut batch, mut places) = (Batch::default(), HashMap::new());
        batch.source = FORMAT.to_owned();
        for (thread, messages) in self.0.iter().enumerate() {
            let key = thread.to_string();
            let mut conversation = Conversation::new(ThreadId::new(FORMAT, &[&key]), FORMAT, &key);
            for (message, said) in
                messages.iter().enumerate().filter(|(_, said)| !said.text.trim().is_empty())
            {
                let id = DrawerId::hosted(FORMAT, &key, message);
                let identity =
                    Identity::Hosted { id, copy: None, slot: format!("{thread} {message}") };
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
        (batch, places)
    }
}
