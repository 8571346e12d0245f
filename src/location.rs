//! Which palace a process works on, and by which clock.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use loci_palace::{Calendar, Palace, Phrase, Time};

#[derive(Debug, Clone)]
pub(crate) struct Location {
    /// Absolute.
    pub(crate) folder: PathBuf,
    /// The present, if the clock was stopped.
    pub(crate) stopped_at: Option<Time>,
}

impl Location {
    /// An empty `folder` counts as none.
    pub(crate) fn new(folder: Option<PathBuf>) -> Result<Self> {
        let folder = folder.filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.map_or_else(default_folder, Ok)?;
        let folder = std::path::absolute(folder)
            .context("the current folder is gone; give --palace a whole path")?;
        Ok(Self { folder, stopped_at: None })
    }

    /// Whether a process that is told nothing, and has none of this one's variables, finds it too.
    pub(crate) fn is_default(&self) -> bool {
        std::env::var_os("XDG_DATA_HOME").is_none()
            && default_folder().is_ok_and(|default| default == self.folder)
    }

    pub(crate) fn now(&self) -> Time {
        self.stopped_at.unwrap_or_else(Time::now)
    }

    pub(crate) fn calendar(&self) -> Calendar {
        Calendar::local(self.now())
    }

    pub(crate) fn open(&self) -> loci_palace::Result<Palace> {
        Palace::open(&self.folder).map(|palace| self.clocked(palace))
    }

    pub(crate) fn create(&self) -> loci_palace::Result<Palace> {
        Palace::create(&self.folder).map(|palace| self.clocked(palace))
    }

    pub(crate) fn create_with_short_wait(&self) -> loci_palace::Result<Palace> {
        Palace::create_with_short_wait(&self.folder).map(|palace| self.clocked(palace))
    }

    pub(crate) fn clocked(&self, palace: Palace) -> Palace {
        self.stopped_at.into_iter().fold(palace, Palace::at)
    }
}

/// The recovery phrase in `LOCI_PHRASE`, for a machine at which nobody sits. It only ever opens.
pub(crate) fn given_phrase() -> loci_palace::Result<Option<Phrase>> {
    phrase_in("LOCI_PHRASE")
}

/// The one that a new folder gets, or a palace's first backup, in place of a random one.
pub(crate) fn new_phrase() -> loci_palace::Result<Option<Phrase>> {
    phrase_in("LOCI_NEW_PHRASE")
}

fn phrase_in(variable: &str) -> loci_palace::Result<Option<Phrase>> {
    std::env::var(variable).ok().filter(|it| !it.is_empty()).map(|it| it.parse()).transpose()
}

fn default_folder() -> Result<PathBuf> {
    let user = etcetera::base_strategy::choose_native_strategy();
    let user = user.context("there is no home folder; name a palace with --palace")?;
    let data = user.data_dir().join("loci");
    Ok(if cfg!(windows) { on_windows(data, &user.cache_dir()) } else { data })
}

/// Roaming data is copied between machines at each sign-in, which is no place for a database. A palace
/// that is there already stays.
fn on_windows(roaming: PathBuf, local: &Path) -> PathBuf {
    if roaming.join("palace.db").exists() { roaming } else { local.join("loci").join("palace") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_a_new_palace_is_local_and_an_old_one_is_found() {
        let roaming = tempfile::tempdir().unwrap();
        let found = || on_windows(roaming.path().to_owned(), Path::new("Local"));
        assert_eq!(found(), Path::new("Local/loci/palace"));
        std::fs::write(roaming.path().join("palace.db"), "").unwrap();
        assert_eq!(found(), roaming.path());
    }
}
