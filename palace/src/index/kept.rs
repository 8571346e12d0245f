use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// An open index, kept from one search to the next for as long as its folder looks the same.
/// Opening a large one costs as much as searching it.
pub(crate) struct Kept<T>(RefCell<Option<(Listing, T)>>);

/// Each file of a folder, with its length and its last change.
#[derive(PartialEq, Eq)]
pub(crate) struct Listing(Vec<(PathBuf, u64, Option<SystemTime>)>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

/// An index on loan, which is dropped unless it is given back.
pub(crate) struct Lent<T> {
    listing: Listing,
    pub(crate) index: T,
}

impl<T> Kept<T> {
    pub(crate) fn take_or(
        &self,
        folder: &Path,
        open: impl FnOnce() -> Option<T>,
    ) -> Option<Lent<T>> {
        // Before opening, so that a change in between is seen the next time.
        let listing = Listing::of(folder);
        let kept = self.0.take().filter(|(before, _)| *before == listing);
        Some(Lent { listing, index: kept.map(|(_, index)| index).or_else(open)? })
    }

    pub(crate) fn give_back(&self, Lent { listing, index }: Lent<T>) {
        // On Windows an open file cannot be deleted, and `index/` must be, at any moment.
        if cfg!(unix) {
            self.0.replace(Some((listing, index)));
        }
    }
}

impl Listing {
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
