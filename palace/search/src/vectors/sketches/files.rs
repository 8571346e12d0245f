//! Files of sketches: only ever appended to, and mapped into memory to be searched.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use crc32fast::Hasher;
use loci_core::{Error, IndexFault, Result, at, id};
use loci_store::{regular, sync_dir};
use memmap2::{Mmap, MmapOptions};
use serde::{Deserialize, Serialize};

const EXTENSION: &str = "sketches";

/// Describes the part of a file that is complete.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::vectors) struct SketchFile {
    name: String,
    length: u64,
    checksum: u32,
}

impl SketchFile {
    pub(super) fn new() -> Self {
        let name = format!("{:032x}.{EXTENSION}", u128::from_be_bytes(id::random()));
        Self { name, length: 0, checksum: 0 }
    }

    /// The bytes are on disk when it returns.
    pub(super) fn append(&mut self, folder: &Path, parts: &[&[u8]]) -> Result<()> {
        let (path, mut hasher) = (folder.join(&self.name), Hasher::new_with_initial(self.checksum));
        let write = || {
            let mut file = regular::open_with(
                File::options().write(true).create(true).truncate(false),
                &path,
            )?;
            file.seek(SeekFrom::Start(self.length))?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            file.sync_data().and_then(|()| file.stream_position())
        };
        self.length = write().map_err(at(&path))?;
        sync_dir(folder);
        parts.iter().for_each(|part| hasher.update(part));
        self.checksum = hasher.finalize();
        Ok(())
    }

    pub(in crate::vectors) fn is_whole(&self, folder: &Path) -> bool {
        self.spare_bytes(folder).is_some()
    }

    /// How much longer it is than described; none if it is shorter, or gone.
    pub(super) fn spare_bytes(&self, folder: &Path) -> Option<u64> {
        folder.join(&self.name).metadata().ok()?.len().checked_sub(self.length)
    }

    /// Whether it still has the bytes that were written.
    pub(super) fn is_intact(&self, folder: &Path) -> bool {
        let bytes = regular::read(&folder.join(&self.name)).unwrap_or_default();
        bytes.get(..self.length as usize).map(crc32fast::hash) == Some(self.checksum)
    }

    fn map(&self, folder: &Path) -> std::io::Result<Mmap> {
        let file = regular::open(&folder.join(&self.name))?;
        // SAFETY: Loci never changes or cuts off the bytes that a description covers.
        unsafe { MmapOptions::new().len(self.length as usize).map(&file) }
    }
}

/// Keeps the files mapped from one search to the next.
#[derive(Default)]
pub(in crate::vectors) struct Mapping(RefCell<HashMap<SketchFile, Arc<Mmap>>>);

impl Mapping {
    pub(super) fn of<'a>(
        &self,
        folder: &Path,
        files: impl Iterator<Item = &'a SketchFile>,
    ) -> Result<Vec<Arc<Mmap>>> {
        let mut kept = self.0.take();
        let map = |file: &SketchFile| {
            // Checked each time, since reading a mapped page that has been cut off would be a crash.
            if !file.is_whole(folder) {
                return Err(Error::Index("the sketches are truncated".to_owned()));
            }
            let bytes =
                kept.remove(file).map_or_else(|| file.map(folder).map(Arc::new), Ok).in_index()?;
            self.0.borrow_mut().insert(file.clone(), Arc::clone(&bytes));
            Ok(bytes)
        };
        files.map(map).collect()
    }
}

/// One that a search holds open on Windows stays until the next time.
pub(super) fn remove_others(folder: &Path, current: &[&SketchFile]) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == EXTENSION)
            && !current.iter().any(|file| path.ends_with(&file.name))
        {
            let _ = fs::remove_file(path);
        }
    }
}
