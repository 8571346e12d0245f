//! The drawers that a selection kept, in a file that may be lost or damaged at any time.

use std::io::Write;
use std::path::PathBuf;

use loci_core::{Key, id};

use crate::db::Store;
use crate::drawer_set::DrawerSet;
use crate::selection::Selection;
use crate::watermark::Watermark;
use crate::{folder, regular};

/// Selections share so many files, and the later takes the place of the earlier.
const FILES: u8 = 32;

/// Its file has a checksum, the place in the journal, and a bit for each drawer.
pub(super) struct Saved {
    path: PathBuf,
    selection: Key,
}

impl Saved {
    pub(super) fn of(store: &Store, Selection { conditions, values, .. }: &Selection) -> Self {
        let selection = id::checksum(&format!("{conditions:?} {values:?}"));
        Self {
            path: store.folder.index().join(format!("filters/{}", selection[0] % FILES)),
            selection,
        }
    }

    fn checksum(&self, bytes: &[u8]) -> Key {
        id::derive("selection", &[&self.selection, bytes])
    }

    pub(super) fn read(&self) -> Option<(Watermark, DrawerSet)> {
        let bytes = regular::read(&self.path).ok()?;
        let (_, rest) =
            bytes.split_first_chunk().filter(|(sum, rest)| **sum == self.checksum(rest))?;
        let [seq, clock] = *rest.as_chunks().0.first_chunk()?;
        let mark = Watermark { seq: u64::from_le_bytes(seq), clock: i64::from_le_bytes(clock) };
        Some((mark, DrawerSet::from_bytes(&rest[16..])))
    }

    /// A failure only costs the next process time.
    pub(super) fn write(&self, mark: Watermark, drawers: &DrawerSet) -> Option<()> {
        let rest =
            [&mark.seq.to_le_bytes()[..], &mark.clock.to_le_bytes(), &drawers.to_bytes()].concat();
        folder::create_private_dir(self.path.parent()?).ok()?;
        let mut file = tempfile::NamedTempFile::new_in(self.path.parent()?).ok()?;
        file.write_all(&[&self.checksum(&rest)[..], &rest].concat()).ok()?;
        file.persist(&self.path).ok().map(drop)
    }
}
