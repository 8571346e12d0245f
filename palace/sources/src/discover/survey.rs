//! Which files of a folder are documents, and which are worth opening at all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use loci_core::decode;

use super::ignored;
use crate::document_place::{DocumentPlace, is_claudes_home, project_above};
use crate::formats::{aider, slack, specstory};

/// They hold settings, caches and plugins, of which only transcripts and memory are wanted.
const AGENTS_FOLDERS: &[&str] = &[
    ".claude",
    ".codex",
    ".gemini",
    ".cursor",
    ".specstory",
    ".copilot",
    ".qwen",
    ".pi",
    ".continue",
    ".cline",
];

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

const BACKUP_ENDINGS: &[&str] = &[
    "~",
    ".bak",
    ".backup",
    ".bkp",
    ".old",
    ".tmp",
    ".orig",
    ".rej",
    ".save",
    ".swp",
    ".swo",
    "___jb_old___",
];

/// Marks a folder that `export` wrote.
pub const EXPORT_MARK: &str = ".loci-export";

/// What to take from folders besides conversations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Documents {
    None,
    #[default]
    Unignored,
    /// Those that git ignores too.
    All,
}

pub(super) enum Treatment {
    Document(DocumentPlace),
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
    let [people @ .., _, _, _, _] = slack::LISTS;
    let [_, _, channels @ ..] = slack::LISTS;
    (holds(&people) && holds(&channels))
        || (holds(&["conversations.json", "conversations-000.json", "channels.json"])
            && holds(&["chat.html", "user.json", "users.json", "export_manifest.json"]))
}

fn is_of_an_export(file: &Path) -> bool {
    file.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("json") || it.eq_ignore_ascii_case("html"))
        && file.ancestors().skip(1).take(2).any(is_export)
}

/// Whether an editor, a patch or a merge left it behind.
pub(super) fn is_backup(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    BACKUP_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (name.starts_with('#') && name.ends_with('#'))
        || name.starts_with(".#")
        || name.starts_with("~$")
}

/// Whether a file that was once filed as a document is none.
pub(crate) fn is_no_document(file: &Path) -> bool {
    is_backup(file) || is_of_an_export(file)
}

/// Then what was filed of it are not its letters. In Western text, which was once read rightly
/// without being UTF-8, bytes past ASCII stand alone.
pub(crate) fn is_in_another_script(file: &Path) -> bool {
    let bytes = std::fs::read(file).unwrap_or_default();
    let invalid = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    decode(&bytes).is_err()
        && invalid > 3
        && bytes.windows(5).any(|run| run.iter().all(|byte| !byte.is_ascii()))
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
        let shown =
            is_wanted.then(|| ignored::shown(root, documents == Documents::Unignored, is_project));
        Self { root: root.to_owned(), shown, is_agents, is_project }
    }

    /// In a project, what is hidden or ignored is passed over, but for agents' own folders.
    pub(super) fn reaches(&self, path: &Path) -> bool {
        let is_local = path.file_name().is_some_and(|name| {
            name.eq_ignore_ascii_case("CLAUDE.local.md") || name == aider::FILE
        });
        !self.is_project
            || self.shows(path)
            || is_local
            || path.strip_prefix(&self.root).is_ok_and(is_agents)
    }

    pub(super) fn judge(&self, file: &Path) -> Treatment {
        let Some(shown) = &self.shown else { return Treatment::Conversation };
        let is_shown = |path: &Path| shown.contains(path) || self.root.starts_with(path);
        let is_in_sight = |path: &Path| is_shown(path) || path.parent().is_some_and(is_shown);
        // Git ignores some of the memory by design.
        if let Some((place, _)) =
            DocumentPlace::of_memory(file).filter(|(_, base)| is_in_sight(base))
        {
            return Treatment::Document(place);
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        if file == self.root {
            let is_data = ends_in(&[".json", ".jsonl", ".ndjson"]);
            let root = file.parent().unwrap_or(file);
            return if is_data {
                Treatment::Conversation
            } else {
                Treatment::Document(DocumentPlace::of_file(file, root))
            };
        }
        if !(is_shown(file) || name == "claude.local.md" && is_in_sight(file)) {
            let is_session = name.starts_with("session-") && name.ends_with(".json");
            let is_history = specstory::project_of(file).is_some() || name == aider::FILE;
            return if ends_in(&[".jsonl", ".jsonl.zst"]) || is_session || is_history {
                Treatment::Conversation
            } else {
                Treatment::Unwanted
            };
        }
        if self.is_agents || ends_in(UNWRITTEN) || name.contains(".env.") || is_of_an_export(file) {
            return Treatment::Conversation;
        }
        Treatment::Document(DocumentPlace::of_file(file, &self.root))
    }

    pub(super) fn shows(&self, file: &Path) -> bool {
        self.is_agents || self.shown.as_ref().is_none_or(|shown| shown.contains(file))
    }
}
