//! What is made from a model once, so that each later process only has to map it into memory.
//!
//! A file ends in a checksum of its bytes and of what they were made from. One that does not match is
//! made again, so any of them can be deleted at any time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use memmap2::{Mmap, MmapMut, MmapOptions};

use crate::error::{ModelError, Result};

/// Raise it when any prepared file is laid out differently.
const VERSION: u32 = 1;

const CHECKSUM_BYTES: u64 = 4;

#[derive(Debug, Clone)]
pub(crate) struct Prepared {
    /// The first that can be written is used.
    pub(crate) folders: Vec<PathBuf>,
    /// It changes with any of the model's files.
    pub(crate) stamp: String,
}

impl Prepared {
    /// The bytes that `make` gives, or gave. They begin at the start of a page.
    pub(crate) fn map(&self, name: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Mmap> {
        let name = format!("{name}-{VERSION}");
        let open = |folder: &PathBuf| self.open(&folder.join(&name)).ok()?;
        if let Some(mapped) = self.folders.iter().find_map(open) {
            return Ok(mapped);
        }
        let bytes = make()?;
        let saved = self.folders.iter().find(|folder| self.save(folder, &name, &bytes).is_ok());
        // A cache that cannot be written only costs time.
        saved.and_then(open).map_or_else(|| in_memory(&bytes).map_err(ModelError::inference), Ok)
    }

    fn checksum(&self, bytes: &[u8]) -> [u8; CHECKSUM_BYTES as usize] {
        let mut hasher = crc32fast::Hasher::new();
        [self.stamp.as_bytes(), bytes].iter().for_each(|part| hasher.update(part));
        hasher.finalize().to_le_bytes()
    }

    fn open(&self, path: &Path) -> io::Result<Option<Mmap>> {
        let file = File::open(path)?;
        let length = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
        // SAFETY: the mappings are only read, and `save` replaces a file by renaming, never in place.
        let (bytes, checksum) = unsafe {
            let bytes = MmapOptions::new().len(length as usize).populate().map(&file)?;
            (bytes, MmapOptions::new().offset(length).map(&file)?)
        };
        Ok((self.checksum(&bytes) == *checksum).then_some(bytes))
    }

    fn save(&self, folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // One writer at a time, so that what a killed one has left is written over, and does not pile up.
        let lock = File::options().append(true).create(true).open(folder.join("lock"))?;
        lock.lock()?;
        let part = folder.join(format!("{name}.part"));
        let mut file = File::create(&part)?;
        file.write_all(bytes)?;
        file.write_all(&self.checksum(bytes))?;
        fs::rename(part, folder.join(name))
    }
}

fn in_memory(bytes: &[u8]) -> io::Result<Mmap> {
    let mut copy = MmapMut::map_anon(bytes.len())?;
    copy.copy_from_slice(bytes);
    copy.make_read_only()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_made_again_only_if_it_or_its_model_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let get = |stamp: &str, made: &str| {
            let prepared = Prepared {
                folders: ["cache", "spare"].map(|it| folder.path().join(it)).into(),
                stamp: stamp.into(),
            };
            prepared.map("part", || Ok(made.into())).unwrap().to_vec()
        };
        assert_eq!(get("a", "first"), b"first");
        assert_eq!(get("a", "unused"), b"first");
        assert_eq!(get("b", "second"), b"second");

        let path = folder.path().join(format!("cache/part-{VERSION}"));
        let whole = fs::read(&path).unwrap();
        for damaged in [&[][..], &whole[..2], &whole[..7], &[b"S", &whole[1..]].concat()] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(get("b", "mended"), b"mended");
        }

        let left_by_a_kill = path.with_extension("part");
        fs::write(&left_by_a_kill, "half of something longer").unwrap();
        assert_eq!(get("c", "third"), b"third");
        assert!(!left_by_a_kill.exists());

        fs::remove_dir_all(folder.path().join("cache")).unwrap();
        fs::write(folder.path().join("cache"), "in the way").unwrap();
        assert_eq!(get("b", "aside"), b"aside");
        assert_eq!(get("b", "unused"), b"aside");
        fs::remove_dir_all(folder.path().join("spare")).unwrap();
        fs::write(folder.path().join("spare"), "in the way").unwrap();
        assert_eq!(get("b", "unsaved"), b"unsaved");
    }
}
