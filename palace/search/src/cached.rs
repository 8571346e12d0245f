//! An index that stays open between the searches of a server, for as long as its files are the same.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// An open index, kept from one search to the next for as long as its folder looks the same.
/// Opening a large one costs as much as searching it.
pub struct Cached<T>(RefCell<Option<(FolderStamp, T)>>);

/// Each file of a folder, with its length and its last change.
#[derive(PartialEq, Eq)]
pub(crate) struct FolderStamp(Vec<(PathBuf, u64, Option<SystemTime>)>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

/// An index on loan, which is dropped unless it is given back.
pub struct Checkout<T> {
    listing: FolderStamp,
    pub index: T,
}

impl<T> Cached<T> {
    pub fn take_or(&self, folder: &Path, open: impl FnOnce() -> Option<T>) -> Option<Checkout<T>> {
        // Before opening, so that a change in between is seen the next time.
        let listing = FolderStamp::of(folder);
        let kept = self.0.take().filter(|(before, _)| *before == listing);
        Some(Checkout { listing, index: kept.map(|(_, index)| index).or_else(open)? })
    }

    pub fn give_back(&self, Checkout { listing, index }: Checkout<T>) {
        // On Windows an open file cannot be deleted, and `index/` must be, at any moment.
        if cfg!(unix) {
            self.0.replace(Some((listing, index)));
        }
    }
}

impl FolderStamp {
    pub(crate) fn of(folder: &Path) -> Self {
        // SQLite's own come and go with its connections, and it sees changes to them by itself.
        let is_lasting = |file: &fs::DirEntry| !file.file_name().to_string_lossy().contains(".db-");
        let files = fs::read_dir(folder).into_iter().flatten().flatten().filter(is_lasting);
        let describe = |file: fs::DirEntry| {
            let metadata = fs::metadata(file.path()).ok()?;
            Some((file.path(), metadata.len(), metadata.modified().ok()))
        };
        let mut files: Vec<_> = files.filter_map(describe).collect();
        files.sort();
        Self(files)
    }
}
