//! Changing another program's settings so that the change can be shown first, and undone.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

/// Added to a file's name for its copy. An empty copy stands for a file that did not exist.
const BACKUP: &str = ".before-loci";

/// A change to the settings in a file of one syntax.
pub(super) trait Change {
    /// The file's new text, and what was done, a line each.
    fn rewrite(&self, bytes: &[u8]) -> Result<(String, Vec<String>)>;

    /// Whether two files have the same settings and comments.
    fn is_alike(&self, one: &[u8], other: &[u8]) -> bool;
}

/// A change to one file, worked out and not yet made.
#[derive(Serialize)]
pub(crate) struct Edit<'a> {
    pub(crate) file: PathBuf,
    /// None if the file is already as it should be.
    pub(crate) changes: Vec<String>,
    #[serde(skip)]
    change: Box<dyn Change + 'a>,
    #[serde(skip)]
    removes: bool,
}

impl<'a> Edit<'a> {
    /// `removes` says that `change` takes all of Loci out.
    pub(super) fn plan(file: PathBuf, removes: bool, change: impl Change + 'a) -> Result<Self> {
        let mut edit = Self { file, changes: Vec::new(), change: Box::new(change), removes };
        edit.changes = edit.outcome(&read(&edit.file)?.unwrap_or_default())?.1;
        Ok(edit)
    }

    /// Reads the file afresh, since its host may have written it while a question was asked.
    pub(crate) fn apply(&self) -> Result<()> {
        let before = read(&self.file)?;
        let (after, changes) = self.outcome(before.as_deref().unwrap_or_default())?;
        let backup =
            PathBuf::from_iter([[self.file.as_os_str(), BACKUP.as_ref()].join("".as_ref())]);
        let original = read(&backup)?;
        if !self.removes {
            if changes.is_empty() {
                return Ok(());
            }
            if original.is_none() {
                write(&backup, before.as_deref().unwrap_or_default(), &self.file)?;
            }
            return write(&self.file, after.as_bytes(), &self.file);
        }
        if !changes.is_empty() {
            // If nothing else has changed since, the file gets its very bytes back.
            match original
                .as_deref()
                .filter(|original| self.change.is_alike(original, after.as_bytes()))
            {
                Some([]) => {
                    fs::remove_file(&self.file).with_context(|| cannot("remove", &self.file))?
                }
                original => write(&self.file, original.unwrap_or(after.as_bytes()), &self.file)?,
            }
        }
        original
            .map_or(Ok(()), |_| fs::remove_file(&backup).with_context(|| cannot("remove", &backup)))
    }

    fn outcome(&self, bytes: &[u8]) -> Result<(String, Vec<String>)> {
        self.change.rewrite(bytes).with_context(|| {
            format!("{} was left as it is; correct it and try again", self.file.display())
        })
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
