//! Writing a backup, and putting one in the palace's place. Neither overwrites what it cannot give back.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use loci_core::{DrawerId, Error, Result, at};
use loci_store::{
    Deletions, Folder, LockWait, Store, backups, copy_readable, deletions, folder, open_store,
    regular, verify,
};
use loci_sync::{KeptPhrase, Keys, Phrase};
use serde::Serialize;

use crate::config::read_text;
use crate::context::{Context, configured_remotes};
use crate::filing::apply_deletions;
use crate::purge;
use crate::salvage::Replacement;
use crate::sources::Sources;

const COMPANIONS: [&str; 2] = ["config.toml", "identity.md"];

/// Only an encrypted backup has it.
const KEYS: &str = "keys.json";

pub enum Protection {
    /// With the palace's phrase. If it has none, it gets this one, or else a random one.
    Encrypted(Option<Phrase>),
    Plain,
}

/// A backup that has been written.
#[derive(Debug, Clone, Serialize)]
pub struct Backup {
    /// How many drawers it holds.
    pub drawers: u64,
    /// Those of them whose texts have changed on disk.
    pub damaged: Vec<DrawerId>,
    pub warnings: Vec<String>,
}

/// The phrase of new backups.
pub(crate) fn phrase(folder: &Folder, first: Option<&Phrase>) -> Result<Phrase> {
    match Keys::read(folder)?.backups.first() {
        Some(kept) => Ok(kept.phrase.clone()),
        None => Keys::change(folder, |keys| {
            keys.backups.extend(keys.backups.is_empty().then(|| KeptPhrase::new(first)));
            Ok(keys.backups[0].phrase.clone())
        }),
    }
}

pub(crate) fn confirm(folder: &Folder, given: &Phrase) -> Result<()> {
    if phrase(folder, None)? != *given {
        return Err(Error::invalid(
            "that is not the backups' phrase; `loci backup --phrase` prints it",
        ));
    }
    Keys::change(folder, |keys| {
        keys.confirm_backups(given);
        Ok(())
    })
}

fn is_encrypted(file: &Path) -> bool {
    let mut mark = [0; Phrase::FILE_MARK.len()];
    File::open(file).and_then(|mut it| it.read_exact(&mut mark)).is_ok()
        && mark == Phrase::FILE_MARK
}

fn opens(phrase: &Phrase, file: &Path) -> bool {
    File::open(file).is_ok_and(|file| phrase.decrypt(file).is_some())
}

/// Whether a file is an encrypted backup that the palace in a folder has no phrase for.
pub(crate) fn needs_a_phrase(folder: &Path, file: &Path) -> Result<bool> {
    let kept = Keys::read(&Folder::new(folder)?).unwrap_or_default().backups;
    Ok(file.is_file() && is_encrypted(file) && !kept.iter().any(|it| opens(&it.phrase, file)))
}

/// Whether a file is a backup of this palace; none if it is no backup. A phrase outlives the database, so
/// it does not tell, and an encrypted one is unpacked in the folder `private`.
fn is_ours(
    cx: &Context,
    file: &Path,
    phrase: Option<&Phrase>,
    private: &Path,
) -> Result<Option<bool>> {
    if !file.is_file() {
        return Ok(None);
    } else if !is_encrypted(file) {
        return backups::is_source_of(&cx.store, file);
    }
    let Some(mut plain) =
        phrase.zip(File::open(file).ok()).and_then(|(phrase, file)| phrase.decrypt(file))
    else {
        return Ok(Some(false));
    };
    let scratch = tempfile::tempdir_in(private).map_err(at(private))?;
    let copy = scratch.path().join("earlier.db");
    folder::open_private(&copy)
        .and_then(|mut copy| io::copy(&mut plain, &mut copy))
        .map_err(at(file))?;
    backups::is_source_of(&cx.store, &copy)
}

/// Writes beside the file, reads that back, and then takes its place.
fn encrypt(phrase: &Phrase, plain: &Path, beside: &Path, file: &Path) -> io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(beside)?;
    phrase.encrypt(File::open(plain)?, &mut new)?;
    new.as_file().sync_all().and_then(|()| new.rewind())?;
    let mut again =
        phrase.decrypt(new.as_file()).ok_or_else(|| io::Error::other("it does not read back"))?;
    io::copy(&mut again, &mut io::sink())?;
    drop(again);
    new.persist(file).map(drop).map_err(|failure| failure.error)
}

pub(crate) fn write(cx: &Context, file: &Path, protection: Protection) -> Result<Backup> {
    if !cx.store.exists() {
        return Err(cx.no_palace());
    }
    let is_writable = cx.store.ensure_writable().is_ok();
    let (phrase, mut warnings) = match protection {
        Protection::Plain => (None, Vec::new()),
        Protection::Encrypted(first)
            if is_writable || !Keys::read(&cx.folder)?.backups.is_empty() =>
        {
            (Some(self::phrase(&cx.folder, first.as_ref())?), Vec::new())
        }
        Protection::Encrypted(Some(given)) => (Some(given), Vec::new()),
        Protection::Encrypted(None) => {
            let phrase = KeptPhrase::new(None).phrase;
            let warning = format!(
                "this palace is read-only and cannot keep the backup's recovery phrase, so you must: {}",
                String::from(phrase.clone())
            );
            (Some(phrase), vec![warning])
        }
    };
    let keys = Keys::read(&cx.folder)?;
    warnings.extend(keys.unconfirmed_backups().filter(|_| phrase.is_some()));
    // No plain copy may lie where an encrypted one is going, not even for a moment.
    let private = if is_writable { cx.folder.path().to_owned() } else { std::env::temp_dir() };
    if file.metadata().is_ok_and(|present| !present.is_file() || present.len() > 0) {
        let obstacle = match is_ours(cx, file, phrase.as_ref(), &private)? {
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
    if is_writable {
        Sources(cx).unspool()?;
    }
    let whole = std::path::absolute(file).map_err(at(file))?;
    let beside = whole.parent().unwrap_or(&whole);
    let within = if phrase.is_some() { &private } else { beside };
    let scratch = tempfile::tempdir_in(within).map_err(at(within))?;
    let copy = Folder::new(scratch.path())?;
    folder::open_private(&copy.database()).map_err(at(beside))?;
    let texts = COMPANIONS.iter().filter_map(|name| {
        read_text(&cx.folder.path().join(name))
            .map(|text| text.map(|text| ((*name).to_owned(), text)))
            .transpose()
    });
    let texts = texts.chain(phrase.is_some().then(|| Ok((KEYS.to_owned(), keys.to_json()))));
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
    let placed = match &phrase {
        Some(phrase) => encrypt(phrase, &copy.database(), beside, &whole),
        None => {
            let synced =
                File::options().write(true).open(copy.database()).and_then(|it| it.sync_all());
            synced.and_then(|()| fs::rename(copy.database(), &whole))
        }
    };
    placed.map_err(at(file))?;
    folder::sync_dir(beside);
    Ok(Backup { drawers, damaged, warnings })
}

pub(crate) fn restore(folder: &Path, backup: &Path, given: Option<Phrase>) -> Result<Replacement> {
    let (folder, file) = (Folder::new(folder)?, File::open(backup).map_err(at(backup))?);
    let is_encrypted = backup.is_file() && is_encrypted(backup);
    let kept = Keys::read(&folder).unwrap_or_default().backups.into_iter().map(|it| it.phrase);
    let phrase = given.iter().cloned().chain(kept).find(|it| is_encrypted && opens(it, backup));
    let mut source: Box<dyn Read> = match phrase.as_ref().and_then(|it| it.decrypt(&file)) {
        Some(plain) => Box::new(plain),
        None if is_encrypted => {
            return Err(Error::invalid(format!(
                "{} does not open with that recovery phrase, so nothing was changed; give the one that `loci backup --phrase` printed where it was written",
                backup.display()
            )));
        }
        None => Box::new(&file),
    };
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
        let copied = copy().map_err(|cause| match cause.kind() {
            io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof => {
                unusable("it was altered or cut short")
            }
            _ => at(backup)(cause),
        });
        if copied? == 0 {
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
    if let Some((_, json)) = companions.iter().find(|(name, _)| name == KEYS && is_encrypted) {
        Keys::change(&folder, |keys| {
            keys.adopt(json);
            given
                .iter()
                .filter(|it| Some(*it) == phrase.as_ref())
                .for_each(|it| keys.confirm_backups(it));
            Ok(())
        })?;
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
