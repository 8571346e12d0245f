//! Backups, and getting a palace back: from one of those, or from its own remains.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Palace;
use crate::config::read_text;
use crate::error::{Error, Result, at};
use crate::filing::Note;
use crate::folder::{self, Folder};
use crate::id::{self, DrawerId};
use crate::regular;
use crate::store::{self, Haul, Losses, Patience, SALVAGED, Store};

const COMPANIONS: [&str; 2] = ["config.toml", "identity.md"];

/// A backup that has been written.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// How many drawers it holds.
    pub drawers: u64,
    /// Those of them whose texts have changed on disk.
    pub damaged: Vec<DrawerId>,
}

/// A database that has taken the place of the palace's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Replacement {
    /// How many drawers it holds.
    pub drawers: u64,
    /// At least how many more could not be read.
    pub unread: u64,
    /// How many facts a salvage lost. One that was asserted twice counts twice.
    pub lost_facts: u64,
    /// How many tunnels it lost.
    pub lost_tunnels: u64,
    /// What a salvage may have lost some of, such as "facts".
    pub harmed: Vec<&'static str>,
    /// The drawers of a backup whose texts have changed on disk.
    pub damaged: Vec<DrawerId>,
    /// The folder that the one before it is kept in.
    pub kept: Option<PathBuf>,
    /// Texts whose cards were lost.
    #[serde(skip)]
    strays: Vec<String>,
}

impl Palace {
    /// Writes the palace as it is at one moment into one file, secrets and settings included, while
    /// others go on writing. It replaces only an earlier backup of this palace, and only by a sound one.
    pub fn backup(&self, file: &Path) -> Result<Backup> {
        if !self.store.exists() {
            return Err(Error::NoPalace(self.folder.path().to_owned()));
        }
        if file.metadata().is_ok_and(|present| !present.is_file() || present.len() > 0) {
            let is_ours = if file.is_file() { self.store.is_source_of(file)? } else { None };
            let obstacle = match is_ours {
                None => Some("no backup"),
                Some(false) => {
                    Some("a backup of another palace, or of this one before it was lost")
                }
                Some(true) => None,
            };
            if let Some(obstacle) = obstacle {
                return Err(Error::NotFound(format!(
                    "{} is there already, and is {obstacle}; name a new file",
                    file.display()
                )));
            }
        }
        if self.store.ensure_writable().is_ok() {
            self.unspool()?;
        }
        let whole = std::path::absolute(file).map_err(at(file))?;
        let beside = whole.parent().unwrap_or(&whole);
        let scratch = tempfile::tempdir_in(beside).map_err(at(beside))?;
        let copy = Folder::new(scratch.path())?;
        folder::open_private(&copy.database()).map_err(at(beside))?;
        let texts = COMPANIONS.iter().filter_map(|name| {
            read_text(&self.folder.path().join(name))
                .map(|text| text.map(|text| ((*name).to_owned(), text)))
                .transpose()
        });
        self.store.copy_into(&copy.database(), &texts.collect::<Result<Vec<_>>>()?).map_err(
            |error| match error {
                Error::Full => at(file)(io::ErrorKind::StorageFull.into()),
                error => error,
            },
        )?;
        self.store.ensure_still()?;
        let (drawers, damaged) = Store::open(&copy, Patience::Long)?.verify()?;
        if !damaged.is_empty() && whole.exists() {
            return Err(Error::NotFound(format!(
                "some texts have changed on disk, so {} was kept as it is; see `loci doctor`, or name a new file",
                file.display()
            )));
        }
        File::options()
            .write(true)
            .open(copy.database())
            .and_then(|copy| copy.sync_all())
            .and_then(|()| fs::rename(copy.database(), &whole))
            .map_err(at(file))?;
        folder::sync_dir(beside);
        Ok(Backup { drawers, damaged })
    }

    /// Makes a backup the palace in `folder`, once it has been checked. What was there is kept,
    /// and what it had forgotten stays forgotten.
    pub fn restore(folder: &Path, backup: &Path) -> Result<Replacement> {
        let (folder, mut source) = (Folder::new(folder)?, File::open(backup).map_err(at(backup))?);
        let unusable = |why: &str| {
            Error::NotFound(format!(
                "{} is no sound backup ({why}), so nothing was changed; name a file that `loci backup` wrote",
                backup.display()
            ))
        };
        regular::ensure_in(folder.path())?;
        // Before writers are made to wait, since it may have to be migrated.
        let present = Store::open(&folder, Patience::Long).ok();
        let (((drawers, damaged), companions), kept) = store::replace(&folder, |staging| {
            let mut copy = || {
                let mut copy = folder::open_private(&staging.database())?;
                io::copy(&mut source, &mut copy).and_then(|bytes| copy.sync_all().map(|()| bytes))
            };
            if copy().map_err(at(backup))? == 0 {
                return Err(unusable("it is empty"));
            }
            let losses = losses_of(present, &folder, staging);
            // Which wings are shared decides whom a forgetting may be told to.
            if let Ok(Some(settings)) = read_text(&folder.config()) {
                staging.replace(&staging.config(), &settings)?;
            }
            let checked = Store::open(staging, Patience::Long).and_then(|store| {
                let companions = store.verify().and_then(|_| store.unpack())?;
                store.change(|writer| writer.take_losses(&losses))?;
                Ok((store.verify()?, companions))
            });
            checked.map_err(|error| match error {
                Error::Damaged(cause) => unusable(&cause),
                Error::Foreign(_) => unusable("it is another program's"),
                error => error,
            })
        })?;
        for (name, text) in
            companions.iter().filter(|(name, _)| COMPANIONS.contains(&name.as_str()))
        {
            folder.replace(&folder.path().join(name), text)?;
        }
        // It takes an origin of its own now. A purge that fails stays owed, and `status` says so.
        let palace = Self::open(folder.path())?;
        palace.store.change(|_| Ok(()))?;
        let _ = palace.purge();
        Ok(Replacement {
            drawers,
            unread: 0,
            lost_facts: 0,
            lost_tunnels: 0,
            harmed: Vec::new(),
            damaged,
            kept,
            strays: Vec::new(),
        })
    }

    /// Puts all that can be read of a damaged database into a new one, and keeps the old. File the
    /// transcripts again, and then call [`Palace::keep_strays`].
    pub fn salvage(folder: &Path) -> Result<Replacement> {
        let folder = Folder::new(folder)?;
        regular::ensure_in(folder.path())?;
        let (haul, kept) = store::replace(&folder, |staging| {
            staging.create()?;
            Store::open(staging, Patience::Long)?.salvage(&folder)
        })?;
        let Haul { drawers, unread, lost_facts, lost_tunnels, harmed, strays } = haul;
        Ok(Replacement {
            drawers,
            unread,
            lost_facts,
            lost_tunnels,
            harmed,
            damaged: Vec::new(),
            kept,
            strays,
        })
    }

    /// Keeps the salvaged texts that no drawer has as notes in the wing `salvaged`, and says how many.
    pub fn keep_strays(&self, salvaged: &Replacement) -> Result<u64> {
        let held = self.store.checksums()?;
        let strays = salvaged
            .strays
            .iter()
            .filter(|text| !text.trim().is_empty() && !held.contains(&id::checksum(text)));
        strays
            .map(|text| self.add(&Note::new(text, SALVAGED)).map(|added| u64::from(added.is_new)))
            .sum()
    }
}

/// What the palace that is being replaced has forgotten, as far as it can still be read.
fn losses_of(present: Option<Store>, folder: &Folder, staging: &Folder) -> Losses {
    let salvaged = || {
        let scratch = Folder::new(&staging.path().join("salvage"))?;
        scratch.create()?;
        let store = Store::open(&scratch, Patience::Long)?;
        store.salvage(folder).and_then(|_| store.losses())
    };
    present.and_then(|store| store.losses().ok()).or_else(|| salvaged().ok()).unwrap_or_default()
}
