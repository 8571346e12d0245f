//! The sketches of the passages that no segment holds yet, in the order of their coming.

use std::path::Path;

use loci_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Visit;
use super::block::{Block, LANES, Sketch, centred};
use super::files::SketchFile;
use super::scan::Stretch;
use crate::allowed::Allowed;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::vectors) struct Tail {
    pub(super) file: SketchFile,
    /// The number of the last passage.
    pub(in crate::vectors) last: u64,
    pub(in crate::vectors) count: u64,
    centre: Vec<f32>,
    /// How many there were when the centre was taken.
    centred_at: u64,
}

impl Tail {
    /// An empty one, for about `expected` passages that are numbered above `after`.
    pub(in crate::vectors) fn new(after: u64, centre: Vec<f32>, expected: u64) -> Self {
        Self { file: SketchFile::new(), last: after, count: 0, centre, centred_at: expected }
    }

    /// Whether its file is whole, and the centre was taken from a fair share of the passages.
    pub(in crate::vectors) fn is_sound(&self, folder: &Path) -> bool {
        self.count < 4 * self.centred_at && self.file.is_whole(folder)
    }

    /// Whether a kill has left sketches past its end.
    pub(in crate::vectors) fn has_leftovers(&self, folder: &Path) -> bool {
        self.file.spare_bytes(folder) != Some(0)
    }

    /// Has `fill` add passages, in order, and keeps those that fill whole blocks.
    pub(in crate::vectors) fn extend(
        &mut self,
        folder: &Path,
        fill: impl FnOnce(Visit) -> Result<()>,
    ) -> Result<()> {
        let (mut waiting, mut blocks) = (Vec::new(), Vec::new());
        fill(&mut |passage, drawer, vector| {
            waiting.push(Sketch::new(
                drawer,
                passage,
                &centred(vector, &self.centre)?,
                &self.centre,
            )?);
            if waiting.len() == LANES {
                Block::write(&waiting, &mut blocks);
                (self.last, self.count) = (passage, self.count + LANES as u64);
                waiting.clear();
            }
            Ok(())
        })?;
        self.file.append(folder, &[&blocks])
    }

    /// The blocks that may hold a candidate.
    pub(super) fn read<'a>(
        &'a self,
        bytes: &'a [u8],
        dimensions: usize,
        candidates: &Allowed,
    ) -> Result<Stretch<'a>> {
        if dimensions != self.centre.len() {
            return Err(Error::Index("the sketches are of another model".to_owned()));
        }
        let is_wanted = |bytes: &&[u8]| {
            Block::read(bytes).is_some_and(|block| candidates.may_lie_in(|| block.span()))
        };
        let blocks = bytes.chunks_exact(Block::size(dimensions)).filter(is_wanted).collect();
        Ok(Stretch { centre: &self.centre, blocks })
    }
}
