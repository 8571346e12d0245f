//! Changing another program's settings so that the change can be shown first, and undone.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::host::Host;
use super::launch::Launch;
use super::setting::Setting;
use super::{document, plugin};

/// Added to a file's name for its copy. An empty copy stands for a file that did not exist.
const BACKUP: &str = ".before-loci";

/// A change to one file, worked out and not yet made.
#[derive(Serialize)]
pub(crate) struct Edit<'a> {
    pub(crate) file: PathBuf,
    /// None if the file is already as it should be.
    pub(crate) changes: Vec<String>,
    #[serde(skip)]
    change: Change<'a>,
}

pub(super) struct Change<'a> {
    pub(super) host: &'static Host,
    pub(super) settings: Vec<Setting>,
    pub(super) launch: &'a Launch,
    /// It takes them out.
    pub(super) removes: bool,
}

impl<'a> Edit<'a> {
    pub(super) fn plan(file: PathBuf, change: Change<'a>) -> Result<Self> {
        let mut edit = Self { file, changes: Vec::new(), change };
        edit.changes = edit.outcome(&read(&edit.file)?.unwrap_or_default())?.1;
        Ok(edit)
    }

    /// Reads the file afresh, since its host may have written it while a question was asked.
    pub(crate) fn apply(&self) -> Result<()> {
        let (file, before) = (&self.file, read(&self.file)?.unwrap_or_default());
        let (after, changes) = self.outcome(&before)?;
        let backup = self.backup();
        let original = read(&backup)?;
        if !self.change.removes {
            if changes.is_empty() {
                return Ok(());
            }
            if original.is_none() {
                write(&backup, &before, file)?;
            }
            return write(file, after.as_bytes(), file);
        }
        if !changes.is_empty() {
            // If nothing else has changed since, the file gets its very bytes back.
            let is_as_it_was = |original: &&[u8]| {
                // It may have had an older Loci's hooks.
                if !self.rewrite(original, true).is_ok_and(|(_, changes)| changes.is_empty()) {
                    return false;
                }
                let wired = self.rewrite(original, false);
                let again = wired.and_then(|(wired, _)| self.rewrite(wired.as_bytes(), true));
                again.is_ok_and(|(again, _)| again.split_whitespace().eq(after.split_whitespace()))
            };
            match original.as_deref().filter(is_as_it_was).unwrap_or(after.as_bytes()) {
                [] if !file.is_symlink() => {
                    fs::remove_file(file).with_context(|| cannot("remove", file))?
                }
                bytes => write(file, bytes, file)?,
            }
        }
        if original.is_some() {
            fs::remove_file(&backup).with_context(|| cannot("remove", &backup))?;
        }
        // A plugin's own folder goes with its last file, and until then this fails.
        file.parent().filter(|it| it.ends_with("extensions/loci")).map(fs::remove_dir);
        Ok(())
    }

    fn backup(&self) -> PathBuf {
        [self.file.as_os_str(), BACKUP.as_ref()].join("".as_ref()).into()
    }

    fn outcome(&self, bytes: &[u8]) -> Result<(String, Vec<String>)> {
        self.rewrite(bytes, self.change.removes).with_context(|| {
            format!("{} was left as it is; correct it and try again", self.file.display())
        })
    }

    /// The file's new text, and what was done, a line each.
    fn rewrite(&self, bytes: &[u8], removes: bool) -> Result<(String, Vec<String>)> {
        let Change { host, ref settings, launch, .. } = self.change;
        if let [Setting::Plugin(script)] = settings[..] {
            return plugin::rewrite(bytes, (!removes).then(|| plugin::text(script, host, launch)));
        }
        // What the user had before stays theirs.
        let first = read(&self.backup())?
            .unwrap_or_else(|| if removes { Vec::new() } else { bytes.to_vec() });
        let theirs = document::parse(&self.file, &first).map(|it| it.value()).unwrap_or_default();
        let (mut document, mut changes) = (document::parse(&self.file, bytes)?, Vec::new());
        for setting in settings {
            changes.extend(setting.make(&mut *document, &theirs, host, launch, removes)?);
        }
        Ok((document.text()?, changes))
    }
}

pub(super) fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).with_context(|| cannot("read", file)),
    }
}

/// In one step, through any link, and with the permissions of `like`.
fn write(file: &Path, bytes: &[u8], like: &Path) -> Result<()> {
    let replace = || {
        let target =
            file.canonicalize().or_else(|_| file.read_link().map(|link| file.with_file_name(link)));
        let target = target.unwrap_or_else(|_| file.to_owned());
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(bytes)?;
        if let Ok(old) = like.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file().sync_all()?;
        new.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    replace().with_context(|| cannot("write", file))
}

fn cannot(verb: &str, file: &Path) -> String {
    format!("cannot {verb} {}; check its permissions and the free space", file.display())
}
