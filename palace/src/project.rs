//! From a working folder to the project that it belongs to.
//!
//! The folder may be gone, or may have been on another machine with another kind of paths, so
//! paths are handled as text with forward slashes.

use std::path::{Path, PathBuf};

use loci_core::Conversation;
use loci_store::{FolderKind, regular};

use crate::config::{Exclude, ProjectConfig, speaks_of_exclusion};

#[derive(Debug, Clone)]
pub(crate) struct Project {
    /// The main checkout, for a worktree too.
    pub(crate) root: String,
    pub(super) footing: FolderKind,
    pub(super) remote: Option<String>,
    pub(crate) config: ProjectConfig,
    /// Why `.loci.toml` was not used.
    pub(crate) fault: Option<String>,
    /// The checkout that the work was done in.
    pub(crate) checkout: String,
}

impl Project {
    /// `in_repository` says that the host saw a git branch there.
    pub(crate) fn at(folder: &str, recorded_remote: Option<&str>, in_repository: bool) -> Self {
        let folder = normalise(folder);
        let (root, checkout, footing) = match split_worktree(&folder) {
            Some((root, checkout)) => (root, checkout, FolderKind::Root),
            None if in_repository && !is_home(&folder) => (&*folder, &*folder, FolderKind::Inside),
            None => (&*folder, &*folder, FolderKind::Loose),
        };
        let mut project = Self {
            root: root.to_owned(),
            checkout: checkout.to_owned(),
            footing,
            remote: recorded_remote.and_then(normalise_remote),
            config: ProjectConfig::default(),
            fault: None,
        };
        // A relative folder would be looked for under Loci's own.
        if Path::new(&folder).is_absolute() {
            project.look_on_disk(&folder);
        }
        project
    }

    /// That of a conversation, if it took place in a folder.
    pub(crate) fn of(
        conversation: &Conversation,
        folder: Option<&str>,
        in_repository: bool,
    ) -> Option<Self> {
        let branch = conversation.branches.first().map(String::as_str);
        folder.map(|folder| {
            Self::at(folder, conversation.remote.as_deref(), in_repository).on(folder, branch)
        })
    }

    /// A worktree that is named after a branch such as `sam/fares` lies as deep as that name.
    #[must_use]
    pub(crate) fn on(mut self, folder: &str, branch: Option<&str>) -> Self {
        let folder = normalise(folder);
        if let Some((prefix, rest)) = branch.and_then(|branch| branch.split_once('/'))
            && self.checkout != self.root
            && self.checkout.ends_with(&format!("/{prefix}"))
            && let Some(within) = folder.strip_prefix(&self.checkout)
        {
            let depth = rest.split('/').count() + 1;
            self.checkout.push_str(&within.split('/').take(depth).collect::<Vec<_>>().join("/"));
        }
        self
    }

    fn look_on_disk(&mut self, folder: &str) {
        let is_repository = |dir: &&str| Path::new(dir).join(".git").exists();
        // A worktree that is gone still has its main checkout.
        let gone_worktree = self.root != self.checkout && !Path::new(&self.checkout).exists();
        let start = if gone_worktree { self.root.clone() } else { folder.to_owned() };
        let repository = ancestors(&start).find(is_repository);
        if let Some(checkout) = repository {
            if !gone_worktree {
                checkout.clone_into(&mut self.checkout);
            }
            if let Some((root, remote)) = read_repository(Path::new(checkout)) {
                self.root = root;
                self.remote = remote.or(self.remote.take());
            }
            self.footing = FolderKind::Root;
        }

        let within = |dir: &&str| repository.is_none_or(|checkout| dir.len() >= checkout.len());
        let main = self.root.clone();
        for dir in ancestors(&start).take_while(within).chain([main.as_str()]) {
            match ProjectConfig::read(Path::new(dir)) {
                Ok(None) => continue,
                Ok(Some(config)) => {
                    // It marks a project where git does not, or one among several in a repository.
                    let is_subproject =
                        repository.is_some_and(|checkout| dir != checkout && dir != main);
                    if repository.is_none()
                        || (is_subproject && (config.id.is_some() || config.wing.is_some()))
                    {
                        let inside = repository.and_then(|checkout| dir.strip_prefix(checkout));
                        self.root = inside
                            .map_or_else(|| dir.to_owned(), |inside| format!("{main}{inside}"));
                        self.remote = self.remote.take().filter(|_| !is_subproject);
                        self.footing = FolderKind::Root;
                    }
                    self.config = config;
                }
                Err(error) => {
                    self.config.exclude =
                        Exclude::All(speaks_of_exclusion(&Path::new(dir).join(".loci.toml")));
                    self.fault = Some(error.to_string());
                }
            }
            break;
        }
    }

    /// What a person would call it.
    pub(super) fn name(&self) -> &str {
        let folder = self.root.rsplit('/').find(|component| !component.is_empty());
        // A folder that is gone may have been any clone or worktree, under any name.
        let remote = self.remote.as_deref().filter(|_| self.footing != FolderKind::Root);
        let repository = remote.and_then(|remote| remote.rsplit('/').next());
        self.config.wing.as_deref().or(repository).or(folder).unwrap_or("root")
    }

    /// A path as the repository spells it, so that it is the same in every worktree.
    pub(crate) fn relative(&self, path: &str) -> String {
        relative_within((&self.root, &self.checkout), path)
    }
}

/// As [`Project::relative`], for a checkout on another machine: by the names alone.
pub(crate) fn relative_to_far(checkout: &str, path: &str) -> String {
    let checkout = normalise(checkout);
    relative_within(split_worktree(&checkout).unwrap_or((&checkout, &checkout)), path)
}

fn relative_within((root, checkout): (&str, &str), path: &str) -> String {
    let path = normalise(path);
    let worktree = split_worktree(&path)
        .filter(|(main, worktree)| *main == root && !checkout.starts_with(worktree))
        .map(|(_, worktree)| worktree);
    let mut bases = worktree.into_iter().chain([checkout, root]);
    match bases.find_map(|base| {
        path.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    }) {
        Some("") => ".".to_owned(),
        Some(rest) => rest[1..].to_owned(),
        None => path.trim_start_matches("./").to_owned(),
    }
}

fn normalise(path: &str) -> String {
    let mut path = path.trim_start_matches(r"\\?\").replace('\\', "/");
    if let [b'a'..=b'z', b':', ..] = path.as_bytes() {
        path[..1].make_ascii_uppercase();
    }
    path.truncate(path.trim_end_matches('/').len().max(usize::from(path.starts_with('/'))));
    path
}

/// A folder and those above it, short of a home folder: one that keeps dotfiles in git is not
/// the project of everything in it.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |dir| dir.rsplit_once('/').map(|(parent, _)| parent))
        .take_while(|dir| !is_home(dir))
}

pub(crate) fn is_home(folder: &str) -> bool {
    let components: Vec<&str> =
        folder.split('/').filter(|part| !part.is_empty() && !part.ends_with(':')).collect();
    matches!(components[..], [] | ["root"] | ["home" | "Users"] | ["home" | "Users", _])
        || std::env::home_dir().is_some_and(|home| home == Path::new(folder))
}

/// The main checkout and the worktree that `path` lies in, by the usual ways of naming them.
fn split_worktree(path: &str) -> Option<(&str, &str)> {
    let markers = ["/.claude/worktrees/", "/.worktrees/", "-worktrees/", ".worktrees/"];
    if let Some(root) =
        markers.iter().find_map(|marker| path.strip_suffix(marker.trim_end_matches('/')))
    {
        return Some((root, root)).filter(|_| !is_home(root) && !root.ends_with('/'));
    }
    let found = markers.iter().filter_map(|marker| path.find(marker).map(|at| (at, marker.len())));
    let (at, length) = found.filter(|(at, _)| *at > 0 && !path[..*at].ends_with('/')).min()?;
    let end = path[at + length..].find('/').map_or(path.len(), |name| at + length + name);
    Some((&path[..at], &path[..end]))
}

fn read(path: &Path) -> Option<String> {
    regular::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// A checkout's `.git`, which in a worktree is a file that points to the folder.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let git = checkout.join(".git");
    match read(&git) {
        Some(link) => Some(checkout.join(link.strip_prefix("gitdir:")?.trim())),
        None => Some(git),
    }
}

/// A file's path as it is filed for work in `folder`.
pub(crate) fn relative_path(folder: &Path, file: &str) -> String {
    Project::at(&folder.to_string_lossy(), None, false).relative(file)
}

/// The git branch that is checked out in a folder.
pub(crate) fn branch_at(folder: &Path) -> Option<String> {
    let checkout = folder.ancestors().find(|folder| folder.join(".git").exists())?;
    Some(read(&git_folder(checkout)?.join("HEAD"))?.strip_prefix("ref: refs/heads/")?.to_owned())
}

/// The main checkout of the repository at `checkout`, and its remote. git itself is not run: it
/// may be missing, and starting it costs more than filing a turn.
fn read_repository(checkout: &Path) -> Option<(String, Option<String>)> {
    let git = git_folder(checkout)?;
    let common = read(&git.join("commondir")).map(|common| git.join(common));
    let remote =
        read(&common.as_ref().unwrap_or(&git).join("config")).and_then(|config| remote_in(&config));
    let root = match common {
        Some(common) => {
            let common = dunce::canonicalize(common).ok()?;
            // A bare repository has no checkout, and is named `app.git` or `app/.bare`.
            let is_hidden = common.file_name()?.to_string_lossy().starts_with('.');
            if is_hidden { common.parent()?.to_owned() } else { common.with_extension("") }
        }
        None => dunce::canonicalize(checkout).ok()?,
    };
    Some((normalise(&root.to_string_lossy()), remote))
}

/// `origin` in a git config file, else the first remote.
fn remote_in(config: &str) -> Option<String> {
    let mut section = String::new();
    let mut remotes = Vec::new();
    for line in config.lines().map(str::trim) {
        if line.starts_with('[') {
            section = line.to_lowercase();
        } else if let Some((key, url)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("url")
            && section.starts_with("[remote ")
        {
            remotes.push((!section.contains("\"origin\""), url.trim().trim_matches('"')));
        }
    }
    normalise_remote(remotes.iter().min_by_key(|(is_other, _)| *is_other)?.1)
}

/// `host/owner/name`, however the URL was spelled. A remote on the local disk means nothing
/// elsewhere, and gives none.
fn normalise_remote(url: &str) -> Option<String> {
    let (authority, path) = match url.trim().split_once("://") {
        Some((_, rest)) => rest.rsplit('@').next()?.split_once('/')?,
        None => url.trim().rsplit('@').next()?.split_once(':')?,
    };
    let host =
        authority.split(':').next().filter(|host| host.len() > 1 && !host.contains(['/', '\\']))?;
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)).to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remotes_lose_their_spelling_and_credentials() {
        for url in [
            "git@Example.com:Crew/Ferry.git",
            "https://sam:t0k/en@example.com/crew/ferry/",
            "ssh://git@example.com:2222/crew/ferry.git",
            "https://example.com/crew/ferry.git?token=abc",
        ] {
            assert_eq!(normalise_remote(url).as_deref(), Some("example.com/crew/ferry"), "{url}");
        }
        for url in ["/srv/ferry.git", "../ferry", r"C:\ferry", "file:///srv/ferry"] {
            assert_eq!(normalise_remote(url), None, "{url}");
        }
    }

    #[test]
    fn a_vanished_worktree_leads_to_its_project() {
        for (folder, file) in [
            (
                "/gone/ferry/.claude/worktrees/109/core",
                "/gone/ferry/.claude/worktrees/109/core/a.rs",
            ),
            ("/gone/ferry-worktrees/qx", "/gone/ferry-worktrees/qx/core/a.rs"),
            ("/gone/ferry/", "/gone/ferry/.claude/worktrees/7/core/a.rs"),
            (r"c:\gone\ferry\.claude\worktrees\7", r"C:\gone\ferry\core\a.rs"),
        ] {
            let project = Project::at(folder, None, true);
            assert_eq!(
                (project.name(), project.relative(file).as_str()),
                ("ferry", "core/a.rs"),
                "{folder}"
            );
        }
    }

    #[test]
    fn a_path_outside_the_project_stays_absolute() {
        assert_eq!(
            Project::at("/gone/ferry", None, true).relative("/gone/ferryman/a.rs"),
            "/gone/ferryman/a.rs"
        );
    }
}
