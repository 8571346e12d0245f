//! The keyword index: tantivy, with one document for each drawer.
//!
//! It holds only what never changes about a drawer, so moving one costs it nothing. Each commit's
//! payload is its watermark in the journal.

mod directory;
mod reader;
mod tokenizer;
mod upkeep;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use loci_core::{DrawerNo, Error, IndexFault, Progress, Result, weight};
use loci_store::{Folder, IfBusy, Store, Task, Watermark, cards, folder, journal, purges};
use serde::{Deserialize, Serialize};
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{Index, IndexWriter, TantivyDocument, Term};

pub(crate) use self::reader::KeywordReader;
use self::reader::Snapshot;
use crate::cached::Cached;

/// Raise it when terms or weights change: an index of another version is built again.
const VERSION: u32 = 4;

const META: &str = "meta.json";

const NO: Field = Field::from_field_id(0);
const WEIGHT: Field = Field::from_field_id(1);
const TEXT: Field = Field::from_field_id(2);

const WRITER_MEMORY: usize = 64 << 20;
const ENTRIES_PER_READ: u64 = 1024;

/// tantivy queues documents without limit on their size, and a commit drains the queue.
const BYTES_PER_COMMIT: usize = 24 << 20;

/// Searches must index in memory whatever has not been committed.
const COMMIT_EVERY: Duration = Duration::from_millis(1500);

/// Up to this backlog, a search indexes it in memory sooner than it could commit it.
const SMALL_BACKLOG: u64 = 256;

/// Past this backlog, waiting for the next commit of whoever is indexing it beats doing the same in memory.
const LARGE_BACKLOG: u64 = 20_000;

#[derive(Serialize, Deserialize)]
struct Payload {
    version: u32,
    mark: Watermark,
}

pub struct KeywordIndex<'a> {
    pub store: &'a Store,
    pub folder: &'a Folder,
    pub kept: &'a Cached<OnDisk>,
}

pub struct OnDisk(Snapshot, Watermark);

impl KeywordIndex<'_> {
    fn path(&self) -> PathBuf {
        self.folder.keywords()
    }

    /// Indexes the journal to its end, and returns how many drawers that was.
    pub fn catch_up(&self, if_busy: IfBusy, progress: &mut dyn FnMut(Progress)) -> Result<u64> {
        self.follow(if_busy, progress, &|| false)
    }

    /// Like [`Self::catch_up`], but goes on for as long as `await_more` says that more has come.
    pub fn follow(
        &self,
        if_busy: IfBusy,
        progress: &mut dyn FnMut(Progress),
        await_more: &dyn Fn() -> bool,
    ) -> Result<u64> {
        let mut indexed = 0;
        while let Some((drawers, mark)) = self.pass(if_busy, progress, await_more)? {
            indexed += drawers;
            // A writer that found the lock taken has left its drawers to us. Those who wait owe
            // their caller only what was there when they began.
            if if_busy == IfBusy::Wait
                || journal::backlog(self.store, mark)? == 0
                || purges::owed(self.store)?.is_some()
            {
                break;
            }
        }
        Ok(indexed)
    }

    /// One turn with the lock; none if it is taken.
    fn pass(
        &self,
        if_busy: IfBusy,
        progress: &mut dyn FnMut(Progress),
        await_more: &dyn Fn() -> bool,
    ) -> Result<Option<(u64, Watermark)>> {
        let Some(_lock) = self.folder.lock(Task::Keywords, if_busy)? else { return Ok(None) };
        match self.open().and_then(|(index, mark)| self.extend(&index, mark, progress, await_more))
        {
            Err(Error::Index(_)) => {
                self.extend(&self.create()?, Watermark::default(), progress, await_more)
            }
            outcome => outcome,
        }
        .map(Some)
    }

    pub fn discard(&self) -> Result<()> {
        let _lock = self.folder.lock(Task::Keywords, IfBusy::Wait)?;
        self.remove()
    }

    /// Its description first, so that what an interruption leaves is no index rather than a damaged one.
    fn remove(&self) -> Result<()> {
        let _ = std::fs::remove_file(self.path().join(META));
        folder::remove(&self.path())
    }

    /// A view of every drawer, whatever state the index is in: missing, damaged or behind.
    pub fn reader(&self) -> Result<KeywordReader> {
        let open =
            || self.open().and_then(|(index, mark)| Ok(OnDisk(Snapshot::of(&index)?, mark))).ok();
        let on_disk = || {
            let checkout = self.kept.take_or(&self.path(), open)?;
            let OnDisk(snapshot, mark) = &checkout.index;
            let disk =
                journal::recognises(self.store, *mark).ok()?.then(|| (snapshot.clone(), *mark))?;
            self.kept.give_back(checkout);
            Some(disk)
        };
        // A search owes only what had been filed when it began, however long an import goes on.
        let owed = journal::head(self.store)?;
        let behind = |disk: &Option<(Snapshot, Watermark)>| {
            owed.saturating_sub(disk.as_ref().map_or(0, |(_, mark)| mark.seq()))
        };
        let mut disk = on_disk();
        while behind(&disk) > if disk.is_some() { SMALL_BACKLOG } else { 0 } {
            match self.pass(IfBusy::Leave, &mut |_| {}, &|| false) {
                Ok(None) if behind(&disk) > LARGE_BACKLOG => std::thread::sleep(COMMIT_EVERY / 20),
                Ok(Some(_)) => {
                    disk = on_disk();
                    break;
                }
                // On a full or read-only disk too, memory serves instead.
                _ => break,
            }
            disk = on_disk();
        }
        let tail = journal::new_texts(
            self.store,
            disk.as_ref().map_or_else(Watermark::default, |(_, mark)| *mark),
            behind(&disk),
        )?;
        let snapshot = disk.map(|(snapshot, _)| snapshot);
        KeywordReader::new(
            self.store,
            snapshot,
            tail.map(|(drawers, _)| drawers).unwrap_or_default(),
        )
    }

    /// Fails if the index is missing, damaged, of another version or of another database.
    fn open(&self) -> Result<(Index, Watermark)> {
        let index = directory::open(&self.path())?;
        tokenizer::register(&index);
        let payload: Payload =
            serde_json::from_str(&index.load_metas().in_index()?.payload.unwrap_or_default())
                .in_index()?;
        if payload.version != VERSION || !journal::recognises(self.store, payload.mark)? {
            return Err(Error::Index("it was built from something else".to_owned()));
        }
        Ok((index, payload.mark))
    }

    fn create(&self) -> Result<Index> {
        self.remove()?;
        folder::create_private_dir(&self.path())?;
        let index = Index::create_in_dir(self.path(), schema()).in_index()?;
        tokenizer::register(&index);
        Ok(index)
    }

    fn extend(
        &self,
        index: &Index,
        mut mark: Watermark,
        progress: &mut dyn FnMut(Progress),
        await_more: &dyn Fn() -> bool,
    ) -> Result<(u64, Watermark)> {
        // Opening the segments is what shows that one is truncated.
        let mut highest = reader::highest_drawer(index)?;
        let mut total = journal::backlog(self.store, mark)?;
        if total == 0 {
            return Ok((0, mark));
        }
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY).in_index()?;
        let (mut drawers, mut bytes, mut done) = (0, 0, 0);
        let mut committed_at = Instant::now();
        loop {
            let next = if done < total {
                journal::new_texts(self.store, mark, ENTRIES_PER_READ)?
            } else {
                None
            };
            let Some((nos, next)) = next else {
                // A purge needs the lock, and must not wait for the end of an import.
                if purges::owed(self.store)?.is_some() || !await_more() {
                    break;
                }
                total = done + journal::backlog(self.store, mark)?;
                continue;
            };
            for no in nos {
                // Each deletion is looked up in every segment, and again at every merge.
                if no <= highest {
                    writer.delete_term(Term::from_field_u64(NO, no.0));
                }
                highest = highest.max(no);
                if let Some((document, size)) = document(self.store, no)? {
                    writer.add_document(document).in_index()?;
                    drawers += 1;
                    bytes += size;
                }
                // Still at the earlier mark: after a crash, these drawers just replace themselves.
                if bytes > BYTES_PER_COMMIT {
                    commit(&mut writer, mark)?;
                    bytes = 0;
                }
            }
            mark = next;
            if committed_at.elapsed() > COMMIT_EVERY {
                commit(&mut writer, mark)?;
                (bytes, committed_at) = (0, Instant::now());
            }
            done = total.min(done + ENTRIES_PER_READ);
            progress(Progress::Keywords { done, total });
        }
        commit(&mut writer, mark)?;
        writer.wait_merging_threads().in_index()?;
        Ok((drawers, mark))
    }
}

fn commit(writer: &mut IndexWriter, mark: Watermark) -> Result<()> {
    let mut commit = writer.prepare_commit().in_index()?;
    commit.set_payload(&serde_json::to_string(&Payload { version: VERSION, mark }).in_index()?);
    commit.commit().in_index()?;
    Ok(())
}

/// In the order of the field constants.
fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(tokenizer::NAME)
        .set_index_option(IndexRecordOption::WithFreqs);
    let mut schema = Schema::builder();
    schema.add_u64_field("no", INDEXED | FAST);
    schema.add_f64_field("weight", FAST);
    schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
    schema.build()
}

/// A drawer's document, and the size of its text.
fn document(store: &Store, no: DrawerNo) -> Result<Option<(TantivyDocument, usize)>> {
    let Some(drawer) = cards::indexable(store, no)? else { return Ok(None) };
    let view = drawer.view();
    let mut document = TantivyDocument::new();
    document.add_u64(NO, no.0);
    document.add_f64(WEIGHT, weight(drawer.voice, drawer.register).into());
    for text in drawer.labels().chain([view.text()]) {
        document.add_text(TEXT, text);
    }
    Ok(Some((document, view.text().len())))
}
