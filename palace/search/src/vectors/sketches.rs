//! A sketch of each passage's vector, a bit to a dimension, in a file that is only appended to.
//!
//! Going through a million of them takes a few milliseconds, whatever the filter, and nominates the
//! passages whose real vectors are then compared.

mod block;
mod scan;

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use loci_core::{DrawerNo, Error, IndexFault, Result, at, id};
use loci_store::{regular, sync_dir};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use self::block::{Block, LANES, Sketch, Span};
use self::scan::Scan;
use crate::allowed::Allowed;

const EXTENSION: &str = "sketches";

/// Describes the part of a file that is complete.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Sketches {
    name: String,
    /// The number of the last passage.
    pub(super) last: u64,
    pub(super) count: u64,
    /// The sum of the blocks' hashes.
    digest: u64,
    centre: Vec<f32>,
    /// How many there were when the centre was taken.
    centred_at: u64,
}

/// Keeps the file mapped from one search to the next.
#[derive(Default)]
pub(super) struct Mapping(RefCell<Option<Mapped>>);

struct Mapped {
    name: String,
    bytes: Mmap,
    /// Each block's. Close together, they let a filter pass over blocks without reading them.
    spans: Vec<Span>,
}

impl Sketches {
    /// An empty generation, for about `expected` passages.
    pub(super) fn new(centre: Vec<f32>, expected: u64) -> Self {
        let name = format!("{:032x}.{EXTENSION}", u128::from_be_bytes(id::random()));
        Self { name, last: 0, count: 0, digest: 0, centre, centred_at: expected }
    }

    fn bytes(&self) -> u64 {
        self.count / LANES as u64 * Block::size(self.centre.len()) as u64
    }

    fn path(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name)
    }

    /// Whether its file is whole, and the centre was taken from a fair share of the passages.
    pub(super) fn is_sound(&self, folder: &Path) -> bool {
        self.count < 4 * self.centred_at
            && self.path(folder).metadata().is_ok_and(|file| file.len() >= self.bytes())
    }

    /// Whether its file still has the bytes that were written.
    pub(super) fn is_intact(&self, folder: &Path) -> bool {
        let bytes = regular::read(&self.path(folder)).unwrap_or_default();
        let digest = bytes
            .get(..self.bytes() as usize)
            .map(|blocks| blocks.chunks(Block::size(self.centre.len())).fold(0, with_block));
        digest == Some(self.digest)
    }

    /// Has `fill` add passages, in order, and syncs those that fill whole blocks. Readers go by the
    /// old description until the new one is saved.
    pub(super) fn extend(
        &mut self,
        folder: &Path,
        fill: impl FnOnce(&mut dyn FnMut(u64, DrawerNo, &[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(folder);
        let file =
            regular::open_with(File::options().write(true).create(true).truncate(false), &path);
        let mut file = BufWriter::new(file.map_err(at(&path))?);
        file.seek(SeekFrom::Start(self.bytes())).map_err(at(&path))?;
        let mut waiting = Vec::new();
        fill(&mut |passage, drawer, vector| {
            let (drawer, no) = (drawer.0.try_into().in_index()?, passage.try_into().in_index()?);
            waiting.push(Sketch::new(drawer, no, &self.centred(vector)?, &self.centre));
            if let Some(block) = waiting.first_chunk() {
                let bytes = Block::bytes_of(block);
                file.write_all(&bytes).map_err(at(&path))?;
                self.digest = with_block(self.digest, &bytes);
                (self.last, self.count) = (passage, self.count + LANES as u64);
                waiting.clear();
            }
            Ok(())
        })?;
        file.flush().and_then(|()| file.get_ref().sync_data()).map_err(at(&path))?;
        sync_dir(folder);
        Ok(())
    }

    fn centred(&self, vector: &[f32]) -> Result<Vec<f32>> {
        if vector.len() != self.centre.len() {
            return Err(Error::Index("a vector has the wrong length".to_owned()));
        }
        Ok(vector.iter().zip(&self.centre).map(|(number, centre)| number - centre).collect())
    }

    /// The numbers of the `count` passages of candidates that seem nearest to `query`, in no order.
    pub(super) fn nominate(
        &self,
        folder: &Path,
        mapping: &Mapping,
        query: &[f32],
        candidates: &Allowed,
        count: usize,
    ) -> Result<Vec<u32>> {
        let mapped = self.map(folder, mapping.0.take())?;
        let scan = Scan::new(&self.centred(query)?, candidates, count);
        let best = scan.run(&mapped.bytes, &mapped.spans);
        mapping.0.replace(Some(mapped));
        Ok(best)
    }

    fn map(&self, folder: &Path, kept: Option<Mapped>) -> Result<Mapped> {
        // Checked each time, since reading a mapped page that has been cut off would be a crash.
        let file = regular::open(&self.path(folder)).in_index()?;
        if file.metadata().in_index()?.len() < self.bytes() {
            return Err(Error::Index("the sketches are truncated".to_owned()));
        }
        if let Some(kept) = kept.filter(|kept| {
            kept.name == self.name && (kept.spans.len() * LANES) as u64 == self.count
        }) {
            return Ok(kept);
        }
        // SAFETY: Loci never changes or cuts off the bytes that a description covers.
        let bytes = unsafe { Mmap::map(&file) }.in_index()?;
        let blocks = bytes[..self.bytes() as usize].chunks_exact(Block::size(self.centre.len()));
        let spans = blocks.filter_map(Block::read).map(|block| block.span()).collect();
        Ok(Mapped { name: self.name.clone(), bytes, spans })
    }
}

fn with_block(digest: u64, block: &[u8]) -> u64 {
    digest.wrapping_add(u128::from_be_bytes(id::derive("block", &[block])) as u64)
}

/// Removes earlier generations. One that a search holds open on Windows stays until the next time.
pub(super) fn remove_others(folder: &Path, current: Option<&Sketches>) {
    let current = current.map(|sketches| sketches.path(folder));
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
    use crate::vectors::dot;

    /// Far from the origin, as some models' vectors are.
    fn vector(seed: u64) -> Vec<f32> {
        let noise = |at: u64| {
            f32::from(id::derive("test", &[&seed.to_le_bytes(), &at.to_le_bytes()])[0]) / 255.0
        };
        let vector: Vec<f32> = (0..200).map(|at| noise(at) + 0.5).collect();
        vector.iter().map(|number| number / dot(&vector, &vector).sqrt()).collect()
    }

    #[test]
    fn the_nearest_are_nominated_across_appends_and_within_the_filter() {
        let folder = tempfile::tempdir().unwrap();
        let vectors: Vec<Vec<f32>> = (0..1000).map(vector).collect();
        let centre =
            (0..200).map(|at| vectors.iter().map(|vector| vector[at]).sum::<f32>() / 1000.0);
        let (mut sketches, mapping) = (Sketches::new(centre.collect(), 1000), Mapping::default());
        let odd = Allowed::all_but(&(0..1000).step_by(2).map(DrawerNo).collect::<Vec<_>>());
        for (mut range, end) in [(0..400, 384), (384..1000, 992)] {
            sketches
                .extend(folder.path(), |add| {
                    range.try_for_each(|no| add(no, DrawerNo(no), &vectors[no as usize]))
                })
                .unwrap();
            assert_eq!(sketches.last + 1, end, "the rest wait for a whole block");
            for query in (2000..2010).map(vector) {
                let nominated =
                    sketches.nominate(folder.path(), &mapping, &query, &odd, 40).unwrap();
                let likeness = |no: &u64| dot(&query, &vectors[*no as usize]);
                let nearest =
                    (1..end).step_by(2).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap();
                assert!(nominated.len() == 40 && nominated.iter().all(|no| no % 2 == 1));
                assert!(nominated.contains(&(nearest as u32)));
            }
        }
        File::options()
            .write(true)
            .open(sketches.path(folder.path()))
            .unwrap()
            .set_len(100)
            .unwrap();
        assert!(!sketches.is_sound(folder.path()));
        assert!(sketches.nominate(folder.path(), &mapping, &vectors[0], &odd, 40).is_err());
    }
}
