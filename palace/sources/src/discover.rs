//! From the paths that the user named to the files to read.

mod ignored;
pub(crate) mod survey;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

pub use self::survey::{Documents, EXPORT_MARK};
use self::survey::{Survey, Treatment, is_backup, is_locis};
use crate::document_place::DocumentPlace;
use crate::formats::{aider, claude_code, cline_task, specstory};
use crate::parsed::Parsed;

/// A file to try.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub bytes: u64,
    pub(super) interest: Interest,
    /// Where it goes if it is no conversation; none if it is wanted only as one.
    pub(super) place: Option<DocumentPlace>,
    pub(super) scope: Scope,
}

/// Which of a source's conversations are wanted. A host may keep those of all projects together.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scope {
    All,
    /// Those that took place in this folder, or under it if it is a checkout.
    Project(PathBuf),
    /// Of a database, the one that has this id, with its subagents.
    Session(String),
}

impl Scope {
    pub(crate) fn holds(&self, folder: &str) -> bool {
        let Self::Project(project) = self else { return true };
        // Any other folder, such as the home, may have many projects under it.
        Path::new(folder) == project
            || (Path::new(folder).starts_with(project) && project.join(".git").exists())
    }

    pub(crate) fn admits(&self, parsed: &Parsed) -> bool {
        parsed
            .batch
            .conversations
            .iter()
            .all(|it| self.holds(it.folder.as_deref().unwrap_or_default()))
    }
}

/// Why a file is being tried, which decides what it means if it is of no known format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Interest {
    /// It was named, or is named like a transcript, so that is a failure.
    Expected,
    /// It lies in a folder that was named.
    Found,
    /// No one asked for it, so it is read only if it is an agent's transcript, and has grown or shrunk.
    Unasked,
}

impl Source {
    pub fn unasked(self) -> Self {
        Self { interest: Interest::Unasked, ..self }
    }

    pub fn within(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// What its bookmark is kept under.
    pub fn name(&self) -> Cow<'_, str> {
        self.path.to_string_lossy()
    }
}

/// The files under `paths` in a stable order, and a message for each path that could not be read.
pub fn discover(paths: &[PathBuf], documents: Documents) -> (Vec<Source>, Vec<String>) {
    let (mut sources, mut failures) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for named in paths {
        let root = &absolute(named);
        if let Some(export) = root.ancestors().find(|folder| folder.join(EXPORT_MARK).is_file()) {
            failures.push(format!("{}: Loci wrote it, so it would file everything twice; if you mean that, delete {EXPORT_MARK} in {}", named.display(), export.display()));
            continue;
        }
        let survey = Survey::of(root, documents);
        // Files before folders, so that a session comes before its subagents.
        let walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_a_copy = match entry.file_type().is_dir() {
                true => is_locis(entry.path()),
                false => is_backup(entry.path()),
            };
            entry.depth() == 0
                || (!is_a_copy && !is_passed_over(entry.path()) && survey.reaches(entry.path()))
        };
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let place = match survey.judge(entry.path()) {
                        Treatment::Document(place) => Some(place),
                        Treatment::Conversation => None,
                        Treatment::Unwanted => continue,
                    };
                    // In a project, such a file is more often data of its own.
                    let is_expected = entry.depth() == 0
                        || (is_named_as_a_transcript(entry.path())
                            && !survey.is_project
                            && survey.shows(entry.path()));
                    let interest = if is_expected { Interest::Expected } else { Interest::Found };
                    let (path, bytes) = (
                        absolute(entry.path()),
                        entry.metadata().map_or(0, |metadata| metadata.len()),
                    );
                    if seen.insert(path.clone()) {
                        sources.push(Source { path, bytes, interest, place, scope: Scope::All });
                    }
                }
                Ok(entry) if entry.depth() == 0 && !entry.file_type().is_dir() => {
                    failures.push(format!(
                        "{}: not a file or folder; save it to a file first",
                        named.display()
                    ));
                }
                Ok(_) => {}
                Err(error)
                    if error.depth() > 0
                        && error.path().is_some_and(|path| {
                            path.is_symlink() && !is_named_as_a_transcript(path)
                        }) => {}
                // A loop of links leads only to what is being read anyway.
                Err(error) => failures.extend(error.io_error().map(|cause| {
                    format!(
                        "{}: {cause}; check the path and its permissions",
                        error.path().filter(|_| error.depth() > 0).unwrap_or(named).display()
                    )
                })),
            }
        }
    }
    // They fill the gaps that the transcripts leave.
    sources.sort_by_key(|it| {
        it.path.ends_with("history.jsonl") || specstory::project_of(&it.path).is_some()
    });
    (sources, failures)
}

/// Like [`discover`], with some paths within those that git may ignore, and up to a limit, if not 0.
pub fn discover_with(
    paths: &[PathBuf],
    ignored: &[PathBuf],
    documents: Documents,
    limit: Option<usize>,
) -> (Vec<Source>, Vec<String>) {
    let within = ignored.iter().map(|path| {
        paths.iter().map(|root| root.join(path)).find(|path| path.exists()).unwrap_or(path.clone())
    });
    let (mut sources, failures) =
        discover(&paths.iter().cloned().chain(within).collect::<Vec<_>>(), documents);
    sources.truncate(limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX));
    (sources, failures)
}

/// One spelling for each file, so that it has one bookmark.
pub fn absolute(path: &Path) -> PathBuf {
    let resolved = dunce::canonicalize(path);
    // One that is gone was filed under its folder's spelling.
    let within = |(folder, name): (&Path, _)| {
        absolute(if folder.as_os_str().is_empty() { ".".as_ref() } else { folder }).join(name)
    };
    resolved.unwrap_or_else(|_| path.parent().zip(path.file_name()).map_or(path.to_owned(), within))
}

/// For a path that no shell has seen.
pub fn without_tilde(path: &str) -> PathBuf {
    path.strip_prefix("~/")
        .zip(std::env::home_dir())
        .map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

fn is_named_as_a_transcript(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".jsonl")
        || name.ends_with(".jsonl.zst")
        || (name.starts_with("conversations") && name.ends_with(".json"))
}

fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // `._NAME` is how macOS keeps a file's attributes on other systems.
    matches!(&*name, ".git" | "node_modules" | ".DS_Store")
        || name.starts_with("._")
        || path.parent().is_some_and(crate::git::is_bare)
        || claude_code::is_companion(path)
        || cline_task::is_companion(path)
        || aider::is_anothers_history(path)
}
