//! Zips of exports. Nothing is unpacked under its own name, and none is read that lies about where
//! its files go or would expand without bound.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::rc::Rc;

use loci_core::{brief, decode};
use zip::ZipArchive;

use super::whole::WholeFile;
use super::{FileError, is_not_unicode};
use crate::formats::{FileContext, LISTS, Workspace};

/// A zip may expand to the first number of bytes, or else to the second times its own size, but
/// never past the third. Real exports expand less than twentyfold.
const ALWAYS: u64 = 64 << 20;
const RATIO: u64 = 500;
const NEVER: u64 = 64 << 30;

/// A large export is zips in a zip.
const DEEPEST: usize = 2;

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// Returns false if it holds nothing that is known. One that no one named is looked into only if
/// its files are named like an export's.
pub(super) fn read(
    whole: &mut WholeFile,
    context: &FileContext,
    is_named: bool,
) -> Result<bool, FileError> {
    let file = File::open(context.path)?;
    let limit = file.metadata()?.len().saturating_mul(RATIO).clamp(ALWAYS, NEVER);
    let is_telling = |name: &str| {
        let name = name.rsplit('/').next().unwrap_or(name).to_lowercase();
        name.starts_with("conversations") || name == "channels.json"
    };
    let mut zip = match ZipArchive::new(file) {
        Ok(zip) => zip,
        Err(cause) if is_named => return Err(damaged(cause)),
        Err(_) => return Ok(false),
    };
    if !is_named && !members(&mut zip)?.iter().any(|member| is_telling(&member.name)) {
        return Ok(false);
    }
    Unpacking { whole, limit, expanded: 0 }.zip(zip, context, 1)
}

fn damaged(cause: impl std::fmt::Display) -> FileError {
    FileError::Refused(format!(
        "the zip cannot be read ({cause}); download it again, or unpack it and name the folder"
    ))
}

struct Member {
    index: usize,
    name: String,
    size: u64,
}

impl Member {
    fn ends_in(&self, ending: &str) -> bool {
        self.name.to_lowercase().ends_with(ending) && !self.name.contains("__MACOSX/")
    }

    fn leaves_its_zip(&self) -> bool {
        self.name.starts_with('/')
            || self.name.get(1..3) == Some(":/")
            || self.name.split('/').any(|part| part == "..")
    }

    /// It gives no more bytes than it has declared.
    fn open<'a>(&self, zip: &'a mut ZipArchive<File>) -> Result<impl Read + use<'a>, FileError> {
        Ok(zip.by_index(self.index).map_err(damaged)?.take(self.size + 1))
    }
}

fn members(zip: &mut ZipArchive<File>) -> Result<Vec<Member>, FileError> {
    let count = zip.len();
    let member = |index| {
        let file = zip.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(file.name_raw()).replace('\\', "/");
        Ok(Member { index, name, size: file.size() })
    };
    let mut members = (0..count).map(member).collect::<Result<Vec<_>, FileError>>()?;
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(members)
}

struct Unpacking<'p, 'a, 'm> {
    whole: &'p mut WholeFile<'a, 'm>,
    limit: u64,
    expanded: u64,
}

impl Unpacking<'_, '_, '_> {
    fn zip(
        &mut self,
        mut zip: ZipArchive<File>,
        context: &FileContext,
        depth: usize,
    ) -> Result<bool, FileError> {
        let members = members(&mut zip)?;
        if let Some(member) = members.iter().find(|member| member.leaves_its_zip()) {
            let name = brief(&member.name, 80);
            return Err(FileError::Refused(format!(
                "it names a path outside itself ({name:?}), which no export does; check where it came from"
            )));
        }
        self.expanded =
            members.iter().fold(self.expanded, |sum, member| sum.saturating_add(member.size));
        if self.expanded > self.limit {
            return Err(FileError::Refused(format!(
                "it would expand to {} MB, past the limit of {} MB for a zip of its size; if you trust it, unpack it and name the folder",
                self.expanded >> 20,
                self.limit >> 20
            )));
        }

        let (mut workspaces, mut is_known) = (HashMap::new(), false);
        let lists = members
            .iter()
            .filter(|it| LISTS.iter().any(|list| Path::new(&it.name).ends_with(list)));
        for root in lists.filter_map(|list| Path::new(&list.name).parent()) {
            let read = |wanted: &Path| {
                let (member, mut bytes) =
                    (members.iter().find(|member| *wanted == *member.name)?, Vec::new());
                member.open(&mut zip).ok()?.take(256 << 20).read_to_end(&mut bytes).ok()?;
                Some(decode(&bytes).ok()?.into_owned())
            };
            workspaces.entry(Some(root)).or_insert_with(|| Rc::new(Workspace::load(root, read)));
        }
        for member in &members {
            let path = context.path.join(&member.name);
            let context = &FileContext { path: &path, ..*context };
            self.whole.warnings.enter(&member.name);
            if member.ends_in(".zip") && depth < DEEPEST {
                // A zip is read from its end. This file has no name, and goes when it is closed.
                let mut inner = tempfile::tempfile()?;
                io::copy(&mut member.open(&mut zip)?, &mut inner)
                    .and_then(|_| inner.rewind())
                    .map_err(damaged)?;
                is_known |=
                    self.zip(ZipArchive::new(inner).map_err(damaged)?, context, depth + 1)?;
            } else if member.ends_in(".json") || member.ends_in(".jsonl") {
                let workspace =
                    workspaces.get(&Path::new(&member.name).ancestors().nth(2)).cloned();
                let as_items = self.whole.items(member.open(&mut zip)?, context, false, |_| {
                    workspace.unwrap_or_default()
                });
                is_known |= match as_items {
                    Err(FileError::Malformed(cause)) if is_not_unicode(&cause) => {
                        return Err(FileError::Refused(format!("{}: {cause}", member.name)));
                    }
                    Err(FileError::Malformed(cause)) if member.name.contains("conversations") => {
                        return Err(damaged(cause));
                    }
                    Ok(false) | Err(FileError::Malformed(_)) => {
                        self.whole.lines(member.open(&mut zip)?, context)?
                    }
                    outcome => outcome?,
                };
            }
        }
        Ok(is_known)
    }
}
