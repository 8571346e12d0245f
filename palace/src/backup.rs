//! Writing a backup, and putting one in the palace's place. Neither overwrites what it cannot give back.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use loci_core::{DrawerId, Error, Result, at};
use loci_store::{
    Deletions, Folder, LockWait, Store, backups, copy_readable, deletions, folder, open_store,
    regular, verify,
};
use serde::Serialize;

use crate::config::read_text;
use crate::context::{Context, configured_remotes};
use crate::filing::apply_deletions;
use crate::purge;
use crate::salvage::Replacement;
use crate::sources::Sources;

const COMPANIONS: [&str; 2] = ["config.toml", "identity.md"];

/// A backup that has been written.
#[derive(Debug, Clone, Serialize)]
pub struct Backup {
    /// How many drawers it holds.
    pub drawers: u64,
    /// Those of them whose texts have changed on disk.
    pub damaged: Vec<DrawerId>,
}

pub(crate) fn write(cx: &Context, file: &Path) -> Result<Backup> {
    if !cx.store.exists() {
        return Err(cx.no_palace());
    }
    if file.metadata().is_ok_and(|present| !present.is_file() || present.len() > 0) {
        let is_ours = if file.is_file() { backups::is_source_of(&cx.store, file)? } else { None };
        let obstacle = match is_ours {
            None => Some("no backup"),
            Some(false) => Some("a backup of another palace, or of this one before it was lost"),
            Some(true) => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(Error::not_found(format!(
                "{} is there already, and is {obstacle}; name a new file",
                file.display()
            )));
        }
    }
    if cx.store.ensure_writable().is_ok() {
        Sources(cx).unspool()?;
    }
    let whole = std::path::absolute(file).map_err(at(file))?;
    let beside = whole.parent().unwrap_or(&whole);
    let scratch = tempfile::tempdir_in(beside).map_err(at(beside))?;
    let copy = Folder::new(scratch.path())?;
    folder::open_private(&copy.database()).map_err(at(beside))?;
    let texts = COMPANIONS.iter().filter_map(|name| {
        read_text(&cx.folder.path().join(name))
            .map(|text| text.map(|text| ((*name).to_owned(), text)))
            .transpose()
    });
    backups::copy_into(&cx.store, &copy.database(), &texts.collect::<Result<Vec<_>>>()?).map_err(
        |error| match error {
            Error::Full => at(file)(io::ErrorKind::StorageFull.into()),
            error => error,
        },
    )?;
    cx.store.ensure_still()?;
    let (drawers, damaged) =
        verify::check(&open_store(&copy, LockWait::Long, configured_remotes)?)?;
    if !damaged.is_empty() && whole.exists() {
        return Err(Error::not_found(format!(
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

pub(crate) fn restore(folder: &Path, backup: &Path) -> Result<Replacement> {
    let (folder, mut source) = (Folder::new(folder)?, File::open(backup).map_err(at(backup))?);
    let unusable = |why: &str| {
        Error::not_found(format!(
            "{} is no sound backup ({why}), so nothing was changed; name a file that `loci backup` wrote",
            backup.display()
        ))
    };
    regular::ensure_in(folder.path())?;
    // Before writers are made to wait, since it may have to be migrated.
    let present = open_store(&folder, LockWait::Long, configured_remotes).ok();
    let (((drawers, damaged), companions), kept) = backups::replace(&folder, |staging| {
        let mut copy = || {
            let mut copy = folder::open_private(&staging.database())?;
            io::copy(&mut source, &mut copy).and_then(|bytes| copy.sync_all().map(|()| bytes))
        };
        if copy().map_err(at(backup))? == 0 {
            return Err(unusable("it is empty"));
        }
        let deleted = deletions_of(present, &folder, staging);
        // Which wings are shared decides whom a forgetting may be told to.
        if let Ok(Some(settings)) = read_text(&folder.config()) {
            staging.replace(&staging.config(), &settings)?;
        }
        let checked = open_store(staging, LockWait::Long, configured_remotes).and_then(|store| {
            let companions = verify::check(&store).and_then(|_| backups::unpack(&store))?;
            store.change(|writer| apply_deletions(writer, &deleted))?;
            Ok((verify::check(&store)?, companions))
        });
        checked.map_err(|error| match error {
            Error::Damaged(cause) => unusable(&cause),
            Error::NotAPalace(_) => unusable("it is another program's"),
            error => error,
        })
    })?;
    for (name, text) in companions.iter().filter(|(name, _)| COMPANIONS.contains(&name.as_str())) {
        folder.replace(&folder.path().join(name), text)?;
    }
    // It takes an origin of its own now. A purge that fails stays owed, and `status` says so.
    let palace = Context::open(folder.path())?;
    palace.store.change(|_| Ok(()))?;
    let _ = purge::run(&palace);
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

/// What the palace that is being replaced has forgotten, as far as it can still be read.
fn deletions_of(present: Option<Store>, folder: &Folder, staging: &Folder) -> Deletions {
    let salvaged = || {
        let scratch = Folder::new(&staging.path().join("salvage"))?;
        scratch.create()?;
        let store = open_store(&scratch, LockWait::Long, configured_remotes)?;
        copy_readable(&store, folder).and_then(|_| deletions::read(&store))
    };
    present
        .and_then(|store| deletions::read(&store).ok())
        .or_else(|| salvaged().ok())
        .unwrap_or_default()
}
