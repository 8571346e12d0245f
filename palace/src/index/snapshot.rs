//! An HNSW graph of passages, in a file that is written once and never changed.
//!
//! usearch rewrites its whole file on saving and never syncs it, so it is given buffers, and the
//! files are handled here.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use usearch::{Index, IndexOptions, MetricKind, ScalarKind};

use crate::error::{Blame, Error, Result, at};
use crate::folder::sync_dir;
use crate::id::DrawerNo;
use crate::search::Candidates;

const EXTENSION: &str = "usearch";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// The number of its last passage, which is also its generation.
    pub(super) folded: u64,
    pub(super) passages: u64,
    dimensions: usize,
    bytes: u64,
    checksum: u32,
}

impl Snapshot {
    fn file(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{:012}-{:08x}.{EXTENSION}", self.folded, self.checksum))
    }

    /// usearch trusts the lengths in a file, so a truncated one must never reach it.
    pub(super) fn is_whole(&self, folder: &Path) -> bool {
        self.file(folder).metadata().is_ok_and(|metadata| metadata.len() == self.bytes)
    }

    /// At least `count` candidates near `query`, if it holds that many.
    pub(super) fn search(
        &self,
        folder: &Path,
        query: &[f32],
        candidates: &Candidates,
        count: usize,
    ) -> Result<Vec<DrawerNo>> {
        let file = File::open(self.file(folder)).in_index()?;
        // SAFETY: Loci never changes a snapshot once it has its name.
        let mapped = unsafe { memmap2::Mmap::map(&file) }.in_index()?;
        if mapped.len() as u64 != self.bytes {
            return Err(Error::Index("a snapshot is truncated".to_owned()));
        }
        let graph = new_graph(self.dimensions)?;
        // SAFETY: `graph` is declared after `mapped`, and so is dropped before it.
        unsafe { graph.view_from_buffer(&mapped) }.in_index()?;

        // The nearest passages may all belong to a few long drawers.
        let mut passages = count * 2;
        loop {
            let found = graph
                .filtered_search(&quantise(query), passages, |key| {
                    candidates.contains(drawer_of(key))
                })
                .in_index()?;
            let drawers: HashSet<DrawerNo> = found.keys.iter().map(|key| drawer_of(*key)).collect();
            if drawers.len() >= count || found.keys.len() < passages {
                return Ok(drawers.into_iter().collect());
            }
            passages *= 4;
        }
    }
}

/// A key holds its drawer, so that a filter is tested without a lookup.
fn key(passage: u64, drawer: DrawerNo) -> u64 {
    drawer.0 << 32 | passage & u64::from(u32::MAX)
}

fn drawer_of(key: u64) -> DrawerNo {
    DrawerNo(key >> 32)
}

/// A cosine ignores length, so each vector is stretched over the whole range of a byte.
fn quantise(vector: &[f32]) -> Vec<i8> {
    let scale =
        127.0 / vector.iter().fold(f32::MIN_POSITIVE, |largest, number| largest.max(number.abs()));
    vector.iter().map(|number| (number * scale).round() as i8).collect()
}

fn new_graph(dimensions: usize) -> Result<Index> {
    Index::new(&IndexOptions {
        dimensions,
        metric: MetricKind::Cos,
        quantization: ScalarKind::I8,
        ..IndexOptions::default()
    })
    .in_index()
}

/// The next generation, in memory.
pub(super) struct Builder {
    graph: Option<Index>,
    folded: u64,
}

impl Builder {
    /// Starts from the previous generation if that is intact, and else from nothing.
    pub(super) fn resume(folder: &Path, previous: Option<&Snapshot>) -> Self {
        let loaded = previous.and_then(|snapshot| {
            let bytes = fs::read(snapshot.file(folder))
                .ok()
                .filter(|bytes| crc32fast::hash(bytes) == snapshot.checksum)?;
            let graph = new_graph(snapshot.dimensions).ok()?;
            graph.load_from_buffer(&bytes).ok()?;
            Some(Self { graph: Some(graph), folded: snapshot.folded })
        });
        loaded.unwrap_or(Self { graph: None, folded: 0 })
    }

    pub(super) fn folded(&self) -> u64 {
        self.folded
    }

    pub(super) fn add(&mut self, passage: u64, drawer: DrawerNo, vector: &[f32]) -> Result<()> {
        let graph = match &mut self.graph {
            Some(graph) => graph,
            none => none.insert(new_graph(vector.len())?),
        };
        if graph.size() >= graph.capacity() {
            graph.reserve(graph.size() + graph.size() / 8 + 4096).in_index()?;
        }
        self.folded = passage;
        graph.add(key(passage, drawer), &quantise(vector)).in_index()
    }

    /// Writes and syncs the file, if there is anything to put in it.
    pub(super) fn save(self, folder: &Path) -> Result<Option<Snapshot>> {
        let Some(graph) = self.graph else { return Ok(None) };
        let mut bytes = vec![0; graph.serialized_length()];
        graph.save_to_buffer(&mut bytes).in_index()?;
        let snapshot = Snapshot {
            folded: self.folded,
            passages: graph.size() as u64,
            dimensions: graph.dimensions(),
            bytes: bytes.len() as u64,
            checksum: crc32fast::hash(&bytes),
        };
        let write = || {
            let mut file =
                tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
            file.write_all(&bytes)?;
            file.as_file().sync_all()?;
            file.persist(snapshot.file(folder)).map_err(|failure| failure.error)
        };
        write().map_err(at(folder))?;
        sync_dir(folder);
        Ok(Some(snapshot))
    }
}

/// Removes earlier generations and unfinished ones. One that a search holds open on Windows stays
/// until the next time.
pub(super) fn remove_others(folder: &Path, current: Option<&Snapshot>) {
    let current = current.map(|snapshot| snapshot.file(folder));
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == EXTENSION)
            && Some(&path) != current.as_ref()
        {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Points along a quarter circle, so that neighbours in number are neighbours in space.
    fn point(no: u64) -> Vec<f32> {
        let angle = no as f32 / 400.0 * std::f32::consts::FRAC_PI_2;
        (0..32)
            .map(|axis| {
                (angle * (1 + axis / 2) as f32 + (axis % 2) as f32 * std::f32::consts::FRAC_PI_2)
                    .sin()
            })
            .collect()
    }

    fn generation(folder: &Path, previous: Option<&Snapshot>, last: u64) -> Snapshot {
        let mut builder = Builder::resume(folder, previous);
        (builder.folded() + 1..=last)
            .for_each(|no| builder.add(no, DrawerNo(no), &point(no)).unwrap());
        builder.save(folder).unwrap().unwrap()
    }

    #[test]
    fn a_later_generation_holds_both_and_filters() {
        let folder = tempfile::tempdir().unwrap();
        let first = generation(folder.path(), None, 200);
        let second = generation(folder.path(), Some(&first), 400);
        remove_others(folder.path(), Some(&second));
        assert_eq!((second.passages, first.is_whole(folder.path())), (400, false));

        let tens = Candidates::all_but(&[]).among((1..=40).map(|no| DrawerNo(no * 10)).collect());
        let mut found = second.search(folder.path(), &point(204), &tens, 2).unwrap();
        found.sort();
        assert_eq!(found, [190, 200, 210, 220].map(DrawerNo));
    }

    #[test]
    fn a_truncated_file_is_refused_and_built_again() {
        let folder = tempfile::tempdir().unwrap();
        let snapshot = generation(folder.path(), None, 100);
        File::options()
            .write(true)
            .open(snapshot.file(folder.path()))
            .unwrap()
            .set_len(snapshot.bytes / 2)
            .unwrap();
        assert!(snapshot.search(folder.path(), &point(1), &Candidates::all_but(&[]), 1).is_err());
        assert_eq!(Builder::resume(folder.path(), Some(&snapshot)).folded(), 0);
    }
}
