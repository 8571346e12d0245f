//! Which files of a folder are documents, and which are worth opening at all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::shelf::{Shelf, is_claudes_home, project_above};

/// They hold settings, caches and plugins, of which only transcripts and memory are wanted.
const AGENTS_FOLDERS: &[&str] = &[".claude", ".codex", ".gemini", ".cursor"];

/// The endings of files that no one wrote, and of keys.
const UNWRITTEN: &[&str] = &[
    ".lock",
    "-lock.json",
    "-lock.yaml",
    "go.sum",
    ".min.js",
    ".min.css",
    ".map",
    ".svg",
    ".pem",
    ".key",
    ".env",
    ".jsonl",
    ".ndjson",
];

/// Marks a folder that `export` wrote.
pub(crate) const EXPORT_MARK: &str = ".loci-export";

/// What to take from folders besides conversations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Documents {
    None,
    Unignored,
    /// Those that git ignores too.
    All,
}

pub(super) enum Verdict {
    Document(Shelf),
    /// Only a conversation, if that is what it is.
    Conversation,
    Unwanted,
}

/// One of the paths that the user named.
pub(super) struct Survey {
    root: PathBuf,
    /// The files and folders that are neither hidden nor ignored; none if no document is wanted.
    shown: Option<HashSet<PathBuf>>,
    is_agents: bool,
    pub(super) is_project: bool,
}

/// Whether it holds what came out of a palace, and so must not go in again.
pub(super) fn is_locis(folder: &Path) -> bool {
    folder.join("palace.db").is_file() || folder.join(EXPORT_MARK).is_file()
}

/// Whether it is a service's export, whose other data is of no interest.
fn is_export(folder: &Path) -> bool {
    let holds = |names: &[&str]| names.iter().any(|name| folder.join(name).is_file());
    holds(&["conversations.json", "conversations-000.json", "channels.json"])
        && holds(&["chat.html", "user.json", "users.json", "export_manifest.json"])
}

fn is_agents(path: &Path) -> bool {
    let mut inwards = path.ancestors().take_while(|folder| !folder.ends_with("worktrees"));
    inwards.any(|folder| {
        AGENTS_FOLDERS.iter().any(|name| folder.ends_with(name)) || is_claudes_home(folder)
    })
}

impl Survey {
    pub(super) fn of(root: &Path, documents: Documents) -> Self {
        let (is_agents, is_wanted) =
            (documents != Documents::None && is_agents(root), documents != Documents::None);
        let is_project = is_wanted && !is_agents && project_above(root).is_some();
        let shown = is_wanted.then(|| {
            let mut walk = ignore::WalkBuilder::new(root);
            // Above a folder that is in no repository, a `.gitignore` is about something else.
            walk.standard_filters(documents == Documents::Unignored)
                .hidden(true)
                .parents(is_project);
            walk.require_git(
                root.ancestors().any(|folder| folder.join(".git").exists()) && is_project,
            );
            walk.build()
                .flatten()
                .filter(|entry| !entry.path_is_symlink())
                .map(ignore::DirEntry::into_path)
                .collect()
        });
        Self { root: root.to_owned(), shown, is_agents, is_project }
    }

    /// In a project, what is hidden or ignored is passed over, but for agents' own folders.
    pub(super) fn reaches(&self, path: &Path) -> bool {
        let is_local =
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("CLAUDE.local.md"));
        !self.is_project
            || self.shows(path)
            || is_local
            || path.strip_prefix(&self.root).is_ok_and(is_agents)
    }

    pub(super) fn judge(&self, file: &Path) -> Verdict {
        let Some(shown) = &self.shown else { return Verdict::Conversation };
        let is_shown = |path: &Path| shown.contains(path) || self.root.starts_with(path);
        let is_in_sight = |path: &Path| is_shown(path) || path.parent().is_some_and(is_shown);
        // Git ignores some of the memory by design.
        if let Some((shelf, _)) = Shelf::of_memory(file).filter(|(_, base)| is_in_sight(base)) {
            return Verdict::Document(shelf);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if file == self.root {
            let is_data = ends_in(&[".json", ".jsonl", ".ndjson"]);
            let root = file.parent().unwrap_or(file);
            return if is_data {
                Verdict::Conversation
            } else {
                Verdict::Document(Shelf::of_file(file, root))
            };
        }
        if !(is_shown(file) || name == "claude.local.md" && is_in_sight(file)) {
            let is_session = name.starts_with("session-") && name.ends_with(".json");
            return if ends_in(&[".jsonl", ".jsonl.zst"]) || is_session {
                Verdict::Conversation
            } else {
                Verdict::Unwanted
            };
        }
        if self.is_agents
            || ends_in(UNWRITTEN)
            || name.contains(".env.")
            || (ends_in(&[".json", ".html"]) && file.ancestors().skip(1).take(2).any(is_export))
        {
            return Verdict::Conversation;
        }
        Verdict::Document(Shelf::of_file(file, &self.root))
    }

    pub(super) fn shows(&self, file: &Path) -> bool {
        self.is_agents || self.shown.as_ref().is_none_or(|shown| shown.contains(file))
    }
}
