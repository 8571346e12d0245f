//! The transcripts that lie around the one that a hook was told of.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use loci_palace::{CatchUp, Documents, Scope, Source, discover};

use crate::hosts::{Files, Host};

/// The folders that a host keeps a transcript in, as far as its path shows them.
struct Folders<'a> {
    /// With the transcripts of its project alone.
    project: Option<&'a Path>,
    /// With those of every project.
    all: Option<&'a Path>,
}

impl<'a> Folders<'a> {
    /// None if it may lie anywhere at all.
    fn of(transcript: &'a Path) -> Option<Self> {
        let above = |levels: usize, name: &str| {
            transcript.ancestors().nth(levels).filter(|folder| folder.ends_with(name))
        };
        if let Some(all) = above(2, "projects") {
            return Some(Self { project: transcript.parent(), all: Some(all) });
        }
        if let Some(project) =
            above(1, "chats").or(above(1, "agent-transcripts")).or(above(2, "agent-transcripts"))
        {
            let all = project
                .ancestors()
                .nth(2)
                .filter(|all| all.ends_with("projects") || all.ends_with(".gemini/tmp"));
            return Some(Self { project: Some(project), all });
        }
        // Codex files by the day.
        let is_rollout = transcript.file_name()?.to_string_lossy().starts_with("rollout-");
        is_rollout.then(|| Self { project: None, all: above(4, "sessions") })
    }
}

/// After a move into a worktree or out of one, a host names the transcript in the new folder's
/// project, and writes on in the old one's. Its name is its session's id, so it is found by that.
pub(super) fn locate(told: PathBuf, host: &'static Host) -> PathBuf {
    let Some(name) =
        told.file_name().filter(|_| host.hooks.always_names_transcript && !told.exists())
    else {
        return told;
    };
    let around =
        told.ancestors().nth(2).filter(|all| all.ends_with("projects")).map(Path::to_owned);
    let all = around.into_iter().chain(Files::of(host).ok().and_then(|files| files.transcripts()));
    let projects = all.flat_map(std::fs::read_dir).flatten().flatten();
    let found = projects.map(|project| project.path().join(name)).find(|path| path.is_file());
    found.unwrap_or(told)
}

/// Those of these transcripts that exist, each with the subagents in its session's folder.
pub(super) fn with_subagents<'a>(
    transcripts: impl IntoIterator<Item = &'a (PathBuf, Scope)>,
) -> Vec<Source> {
    let (mut sources, mut folders) = (Vec::new(), Vec::new());
    for (transcript, scope) in transcripts.into_iter().filter(|(it, _)| it.is_file()) {
        let found = discover(std::slice::from_ref(transcript), Documents::None).0.into_iter();
        sources.extend(found.map(|source| source.within(scope.clone())));
        folders.push(transcript.with_extension("").join("subagents"));
        // Cursor's transcript lies within that folder.
        let is_within = transcript.parent().and_then(Path::file_name) == transcript.file_stem();
        folders.extend(is_within.then(|| transcript.with_file_name("subagents")));
        folders.extend(geminis_folder(transcript));
    }
    sources.extend(found_in(&folders));
    sources
}

/// Gemini CLI names it by the session's id, with whose beginning the transcript's name ends.
fn geminis_folder(transcript: &Path) -> Option<PathBuf> {
    let (_, id) = transcript.file_stem()?.to_str()?.strip_prefix("session-")?.rsplit_once('-')?;
    let mut beside = transcript.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
    beside.find(|path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id)) && path.is_dir()
    })
}

/// Version 2.0 keeps the subagents of all sessions beside their transcripts.
pub(super) fn subagents_beside(transcript: &Path) -> Vec<Source> {
    found_in(&siblings(transcript, "agent-"))
}

/// The project's last few sessions, one of which may have been killed before its hooks ran.
pub(super) fn latest_beside(transcript: &Path, reach: CatchUp) -> Vec<Source> {
    let is_mixed = Folders::of(transcript).is_some_and(|folders| folders.project.is_none());
    if reach < if is_mixed { CatchUp::All } else { CatchUp::Project } {
        return Vec::new();
    }
    let mut sessions = siblings(transcript, "");
    sessions
        .sort_by_cached_key(|path| Reverse(path.metadata().and_then(|file| file.modified()).ok()));
    sessions.truncate(4);
    found_in(&sessions)
}

/// Every transcript of this one's project, or of all projects. Outside a host's folders, only
/// agents' own files right beside it count. A host that names no transcript gives its folder of them.
pub(super) fn all_around(transcript: &Path, reach: CatchUp) -> Vec<Source> {
    match Folders::of(transcript) {
        _ if reach == CatchUp::Off => Vec::new(),
        _ if transcript.is_dir() => {
            found_in((reach == CatchUp::All).then(|| transcript.to_owned()).as_slice())
        }
        Some(Folders { project, all }) => found_in(
            all.filter(|_| reach == CatchUp::All).or(project).map(Path::to_owned).as_slice(),
        ),
        None => {
            let beside =
                Vec::from_iter(siblings(transcript, "").into_iter().map(|it| (it, Scope::All)));
            with_subagents(&beside).into_iter().map(Source::unasked).collect()
        }
    }
}

/// All that a host has kept, or what it has of a project. One that may only read gives nothing.
pub(super) fn history_of(host: &str, project: &Path, reach: CatchUp) -> Vec<Source> {
    let scope = match reach {
        CatchUp::Off => return Vec::new(),
        CatchUp::Project => Scope::Project(project.to_owned()),
        CatchUp::All => Scope::All,
    };
    let places = Host::named(host).and_then(|host| Files::each_of(host).ok()).unwrap_or_default();
    let files = places.iter().filter(|it| !it.is_read_only()).flat_map(|it| it.history(project));
    let sources = discover(&Vec::from_iter(files), Documents::None).0.into_iter();
    sources.map(|source| source.unasked().within(scope.clone())).collect()
}

fn siblings(transcript: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = transcript.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> =
        named.map(|entry| entry.path()).filter(|path| is_jsonl(path)).collect();
    paths.sort();
    paths
}

fn found_in(paths: &[PathBuf]) -> Vec<Source> {
    let sources = discover(paths, Documents::None).0.into_iter();
    sources.filter(|source| is_jsonl(&source.path)).map(Source::unasked).collect()
}

fn is_jsonl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "jsonl")
}
