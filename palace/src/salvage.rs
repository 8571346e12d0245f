//! Getting a palace back from its own damaged database.

use std::path::{Path, PathBuf};

use loci_core::{DrawerId, Result};
use loci_store::{Folder, LockWait, Salvaged, backups, copy_readable, open_store, regular};
use serde::Serialize;

use crate::context::configured_remotes;

pub(crate) fn run(folder: &Path) -> Result<Replacement> {
    let folder = Folder::new(folder)?;
    regular::ensure_in(folder.path())?;
    let (salvaged, kept) = backups::replace(&folder, |staging| {
        staging.create()?;
        copy_readable(&open_store(staging, LockWait::Long, configured_remotes)?, &folder)
    })?;
    let Salvaged { drawers, unread, lost_facts, lost_tunnels, harmed, strays } = salvaged;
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

/// A database that has taken the place of the palace's.
#[derive(Debug, Clone, Serialize)]
pub struct Replacement {
    pub drawers: u64,
    /// At least how many more could not be read.
    pub unread: u64,
    /// How many facts a salvage lost. One that was asserted twice counts twice.
    pub lost_facts: u64,
    pub lost_tunnels: u64,
    /// What a salvage may have lost some of, such as "facts".
    pub harmed: Vec<&'static str>,
    /// The drawers of a backup whose texts have changed on disk.
    pub damaged: Vec<DrawerId>,
    /// The folder that the one before it is kept in.
    pub kept: Option<PathBuf>,
    /// Texts whose cards were lost.
    #[serde(skip)]
    pub(crate) strays: Vec<String>,
}
