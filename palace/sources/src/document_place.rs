//! Where a document belongs: its project, its path there, its room and its kind. Claude Code's own
//! memory is told by where it lies.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use loci_core::PERSONAL;
use serde::{Deserialize, Serialize};

use crate::json::{self, Fields};
use crate::project_dirs;

/// Folders that say what sort of file is in them, and not what it is about.
const GENERIC: &[&str] = &["src", "source", "lib", "app", "pkg", "internal", "crates", "packages"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DocumentPlace {
    /// The project's.
    pub(super) folder: Option<String>,
    /// If it belongs to no folder.
    pub(super) wing: Option<String>,
    /// With forward slashes.
    pub(super) path: String,
    pub(super) room: String,
    pub(super) kind: DocumentKind,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DocumentKind {
    Plain,
    Skill,
    AutoMemory,
    Diary { agent: String },
}

fn components(path: &Path) -> Vec<String> {
    path.iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

fn is_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| {
        home == folder || dunce::canonicalize(home).is_ok_and(|home| home == folder)
    })
}

/// The repository or marked project that a path lies in. A home folder is none, even if it is in git.
pub(crate) fn project_above(path: &Path) -> Option<&Path> {
    let is_marked =
        |folder: &&Path| folder.join(".git").exists() || folder.join(".loci.toml").is_file();
    path.ancestors().find(is_marked).filter(|folder| !is_home(folder))
}

/// Whether it is where Claude Code keeps the user's own files.
pub(crate) fn is_claudes_home(folder: &Path) -> bool {
    let configured =
        std::env::var_os("CLAUDE_CONFIG_DIR").and_then(|folder| dunce::canonicalize(folder).ok());
    let is_default = || folder.parent().is_some_and(is_home) || folder.join("projects").is_dir();
    configured.as_deref() == Some(folder) || (folder.ends_with(".claude") && is_default())
}

impl DocumentPlace {
    /// For a file of a project. `root` stands in for the project if it has no mark of one.
    pub(super) fn of_file(file: &Path, root: &Path) -> Self {
        let folder = project_above(file).unwrap_or(root);
        let parts = components(file.strip_prefix(folder).unwrap_or(file));
        let folders = &parts[..parts.len().saturating_sub(1)];
        let room =
            folders.iter().find(|name| !GENERIC.contains(&name.as_str())).or(folders.first());
        let is_personal = is_home(folder);
        Self {
            folder: (!is_personal).then(|| folder.to_string_lossy().into_owned()),
            wing: is_personal.then(|| PERSONAL.to_owned()),
            path: parts.join("/"),
            room: room.map_or("general", String::as_str).to_owned(),
            kind: if file.ends_with("SKILL.md") {
                DocumentKind::Skill
            } else {
                DocumentKind::Plain
            },
        }
    }

    /// For a file of Claude Code's memory, and with it the folder that it lies in.
    pub(super) fn of_memory(file: &Path) -> Option<(Self, &Path)> {
        file.extension().filter(|extension| extension.eq_ignore_ascii_case("md"))?;
        file.ancestors().skip(1).take(8).find_map(|base| {
            let parts = components(file.strip_prefix(base).ok()?);
            let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
            let is_claudes = || base.ends_with(".claude") || is_claudes_home(base);
            let (kind, room) = match parts[..] {
                ["projects", project, "memory", _, ..]
                    if project.starts_with('-') || project.contains("--") || is_claudes() =>
                {
                    return Some((
                        Self::of_auto_memory(
                            &base.join("projects").join(project),
                            parts[2..].join("/"),
                        ),
                        base,
                    ));
                }
                ["agent-memory" | "agent-memory-local", agent, _, ..]
                    if is_claudes() || project_above(base).is_none() =>
                {
                    (DocumentKind::Diary { agent: agent.to_owned() }, "diary")
                }
                ["skills" | "commands", _, ..] if is_claudes() => (DocumentKind::Skill, "skills"),
                ["CLAUDE.md"] | ["rules", _, ..] if is_claudes() => {
                    (DocumentKind::Plain, "instructions")
                }
                _ => return None,
            };
            let place =
                match base.parent().filter(|_| base.ends_with(".claude") && !is_claudes_home(base))
                {
                    Some(project) => Self::of_file(file, project),
                    None => Self {
                        folder: None,
                        wing: Some(PERSONAL.to_owned()),
                        path: parts.join("/"),
                        room: String::new(),
                        kind: DocumentKind::Plain,
                    },
                };
            Some((Self { kind, room: room.to_owned(), ..place }, base))
        })
    }

    /// Its project is the one that the transcripts beside it took place in.
    fn of_auto_memory(transcripts: &Path, path: String) -> Self {
        let name = transcripts.file_name().unwrap_or_default().to_string_lossy();
        let recorded = |file: PathBuf| {
            let lines =
                BufReader::new(File::open(file).ok()?).lines().take(50).map_while(Result::ok);
            lines.filter_map(|line| json::value(&line).ok()?.owned("cwd")).next()
        };
        let files =
            transcripts.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let recorded = files
            .filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
            .find_map(recorded);
        let folder = recorded
            .map(|cwd| project_dirs::above(&name, &cwd).unwrap_or(cwd))
            .or_else(|| project_dirs::on_disk(&name));
        let wing = folder.is_none().then(|| name.trim_matches('-').to_owned());
        Self {
            folder,
            wing,
            path: format!("~/{path}"),
            room: "memory".to_owned(),
            kind: DocumentKind::AutoMemory,
        }
    }
}
