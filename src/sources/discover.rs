//! From the paths that the user named to the files to read.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::claude_code;

/// A file to try.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) bytes: u64,
    pub(super) standing: Standing,
}

/// Why a file is being tried, which decides what it means if it is of no known format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// It was named, or is named like a transcript, so that is a failure.
    Expected,
    /// It lies in a folder that was named.
    Found,
    /// No one asked for it, so it is read only if it is one of Claude Code's, and has grown or shrunk.
    Unbidden,
}

impl Source {
    pub(crate) fn unbidden(self) -> Self {
        Self { standing: Standing::Unbidden, ..self }
    }

    /// What its bookmark is kept under.
    pub(crate) fn name(&self) -> Cow<'_, str> {
        self.path.to_string_lossy()
    }
}

/// The files under `paths` in a stable order, and a message for each path that could not be read.
pub(crate) fn discover(paths: &[PathBuf]) -> (Vec<Source>, Vec<String>) {
    let (mut sources, mut failures) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for root in paths {
        // Files before folders, so that a session comes before its subagents.
        let walk = WalkDir::new(root)
            .follow_links(true)
            .sort_by_key(|entry| (entry.file_type().is_dir(), entry.file_name().to_owned()));
        for entry in walk
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.path()))
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => {
                    let path = absolute(entry.path());
                    let is_jsonl = path
                        .extension()
                        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"));
                    if seen.insert(path.clone()) {
                        let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                        sources.push(Source {
                            path,
                            bytes,
                            standing: if entry.depth() == 0 || is_jsonl {
                                Standing::Expected
                            } else {
                                Standing::Found
                            },
                        });
                    }
                }
                Ok(entry) if entry.depth() == 0 && !entry.file_type().is_dir() => {
                    failures.push(format!(
                        "{}: not a file or folder; save it to a file first",
                        root.display()
                    ));
                }
                Ok(_) => {}
                // A loop of links leads only to what is being read anyway.
                Err(error) => failures.extend(error.io_error().map(|cause| {
                    format!(
                        "{}: {cause}; check the path and its permissions",
                        error.path().unwrap_or(root).display()
                    )
                })),
            }
        }
    }
    // It fills the gaps that the transcripts leave.
    sources.sort_by_key(|source| source.path.ends_with("history.jsonl"));
    (sources, failures)
}

/// One spelling for each file, so that it has one bookmark.
pub(super) fn absolute(path: &Path) -> PathBuf {
    // On Windows the canonical form starts with `\\?\`, which no one would recognise.
    let resolved = if cfg!(windows) { std::path::absolute(path) } else { path.canonicalize() };
    resolved.unwrap_or_else(|_| path.to_owned())
}

fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // `._NAME` is how macOS keeps a file's attributes on other systems.
    matches!(&*name, ".git" | "node_modules" | ".DS_Store")
        || name.starts_with("._")
        || claude_code::is_companion(path)
}
