//! The models that Loci chooses itself, each as it was measured: its commit, and what its files hold.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::error::{ModelError, Result};

/// A line has a model, its commit, and a file's name, length and SHA-256.
const TABLE: &str = include_str!("pins.tsv");

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pin {
    pub(crate) commit: &'static str,
    pub(crate) file: &'static str,
    length: u64,
    sha256: &'static str,
}

/// None for a model that the user chose.
pub(crate) fn of(model: &str) -> Vec<Pin> {
    let pin = |line: &'static str| match line.split('\t').collect::<Vec<_>>()[..] {
        [name, commit, file, length, sha256] if name == model => {
            Some(Pin { commit, file, length: length.parse().ok()?, sha256 })
        }
        _ => None,
    };
    TABLE.lines().filter_map(pin).collect()
}

impl Pin {
    pub(crate) fn has_its_length(&self, folder: &Path) -> bool {
        fs::metadata(folder.join(self.file)).is_ok_and(|file| file.len() == self.length)
    }

    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        let hash = || {
            let (mut file, mut hasher, mut buffer) =
                (fs::File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
            while let count @ 1.. = file.read(&mut buffer)? {
                hasher.update(&buffer[..count]);
            }
            io::Result::Ok(
                hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
            )
        };
        match hash().map_err(|cause| ModelError::damaged(path, cause))? == self.sha256 {
            true => Ok(()),
            false => {
                Err(ModelError::damaged(path, "its checksum is not that of the published file"))
            }
        }
    }
}
