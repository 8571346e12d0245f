//! A sketch of each passage's vector, a bit to a dimension. Going through them nominates the passages
//! whose real vectors are then compared.
//!
//! The newest are appended to the tail. The rest lie in sealed segments, each sorted into lists of
//! passages that are alike, of which a search reads only the nearest.

mod block;
mod files;
mod lists;
mod probe;
mod scan;
mod segment;
mod tail;

use std::path::Path;

use loci_core::{DrawerNo, Result};
use serde::{Deserialize, Serialize};

pub(super) use self::files::Mapping;
use self::files::SketchFile;
pub(super) use self::segment::Segment;
pub(super) use self::tail::Tail;
use crate::allowed::Allowed;

/// Takes a passage's number, its drawer and its vector.
pub(super) type Visit<'a> = &'a mut dyn FnMut(u64, DrawerNo, &[f32]) -> Result<()>;

/// Describes the files that are complete. Readers go by the old description until a new one is saved.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Sketches {
    /// In the order of their passages.
    pub(super) segments: Vec<Segment>,
    pub(super) tail: Option<Tail>,
}

impl Sketches {
    /// The number of the last passage in a segment.
    pub(super) fn sealed_to(&self) -> u64 {
        self.segments.last().map_or(0, |segment| segment.last)
    }

    /// The number of the last passage that has a sketch.
    pub(super) fn last(&self) -> u64 {
        self.tail.as_ref().map_or_else(|| self.sealed_to(), |tail| tail.last)
    }

    pub(super) fn count(&self) -> u64 {
        let sealed = self.segments.iter().map(|segment| segment.count);
        sealed.chain(self.tail.iter().map(|tail| tail.count)).sum()
    }

    fn files(&self) -> impl Iterator<Item = &SketchFile> {
        let sealed = self.segments.iter().map(|segment| &segment.file);
        sealed.chain(self.tail.iter().map(|tail| &tail.file))
    }

    pub(super) fn are_whole(&self, folder: &Path) -> bool {
        self.files().all(|file| file.is_whole(folder))
    }

    pub(super) fn are_intact(&self, folder: &Path) -> bool {
        self.files().all(|file| file.is_intact(folder))
    }

    pub(super) fn remove_others(&self, folder: &Path) {
        files::remove_others(folder, &Vec::from_iter(self.files()));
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
        let mapped = mapping.of(folder, self.files())?;
        let sealed = self
            .segments
            .iter()
            .zip(&mapped)
            .map(|(segment, bytes)| segment.read(bytes, query.len()));
        let sealed = sealed.collect::<Result<Vec<_>>>()?;
        let mut stretches = probe::choose(&sealed, query, candidates, count);
        for (tail, bytes) in self.tail.iter().zip(mapped.last()) {
            stretches.push(tail.read(bytes, query.len(), candidates)?);
        }
        Ok(scan::best(query, &stretches, candidates, count))
    }
}
