//! From the path that was asked about to the recorded changes of that file, under every name that it had.

use std::path::Path;

use loci_core::{
    Error, Finding, Relation, Result, ThreadNo, Warnings, WingNo, decode, file_name, is_absolute,
    join_path, masked,
};
use loci_sources::absolute;
use loci_sources::git::{Commit, Repository};
use loci_store::{Store, findings, recent, regular, threads, wings};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Bfs, Walker};

use super::WhyRequest;
use crate::context::Context;
use crate::derived::unretracted;
use crate::exclusions::Exclusions;
use crate::filing::{WingRef, find_wing};
use crate::project::{Project, relative_path};

const LARGEST_FILE: u64 = 8 << 20;

/// So many of a file's commits are followed back, for its earlier names.
const COMMITS_FOLLOWED: usize = 200;

pub(super) struct Target {
    /// As its project spells it.
    pub(super) path: String,
    pub(super) line: Option<usize>,
    pub(super) wing: Option<WingNo>,
    /// What it holds now, masked as its edits are. It is compared, and never shown.
    pub(super) text: Option<String>,
    /// With the file's path in it.
    pub(super) repository: Option<(Repository, String)>,
    pub(super) history: Vec<Commit>,
    pub(super) changes: Vec<(ThreadNo, Finding)>,
}

impl Target {
    pub(super) fn resolve(
        cx: &Context,
        request: &WhyRequest,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let store = &cx.store;
        let (given, line) = split_line(&request.target, &request.folder)?;
        let file = absolute(Path::new(&join_path(
            &request.folder.to_string_lossy().replace('\\', "/"),
            &given,
        )));
        if file.is_dir() {
            return Err(Error::invalid(format!("{given:?} is a folder; name a file in it")));
        }
        let whole = file.to_string_lossy().replace('\\', "/");
        let folder = file
            .ancestors()
            .skip(1)
            .find(|it| it.is_dir() && !is_absolute(&given))
            .or(file.parent())
            .unwrap_or(&file);
        let is_in_project = Repository::around(folder).is_some() || is_absolute(&given);
        let folder = if is_in_project { folder } else { &request.folder };
        let path = relative_path(folder, &whole);

        let wing = match &request.wing {
            Some(name) => Some(wings::find(store, name)?),
            None => find_wing(store, &WingRef::Of(folder.to_owned()))?,
        };
        let has_work = wing
            .map(|wing| recent::recent_threads(store, wing, None, 1))
            .transpose()?
            .is_some_and(|it| !it.is_empty());
        let worked_in = wing.filter(|_| has_work || request.wing.is_some());

        let is_open = !Exclusions::read(&cx.folder)?.covers_path(&folder.to_string_lossy(), &whole);
        let is_small = file.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE);
        let bytes = (is_open && is_small).then(|| regular::read(&file).ok()).flatten();
        let text = bytes.and_then(|bytes| Some(masked(decode(&bytes).ok()?.into_owned())));
        let repository = Repository::around(&file).filter(|_| is_open).and_then(|git| {
            let within =
                file.strip_prefix(git.checkout()).ok()?.to_string_lossy().replace('\\', "/");
            Some((git, within))
        });
        // It fails before the first commit, and without git.
        let history = repository
            .as_ref()
            .and_then(|(git, path)| git.history_of(path, COMMITS_FOLLOWED).ok())
            .unwrap_or_default();

        let namesakes = findings::with_key(store, worked_in, Relation::Changed, file_name(&path))?;
        let mut changes = Vec::new();
        for (thread, it) in &namesakes {
            let is_it = it.object == path
                || it.object == whole
                || (is_absolute(&given) && spelled_by(store, *thread, &whole)? == it.object);
            // Of a project that is gone, only the conversation knows where the top was.
            let is_guess = is_absolute(&given)
                && repository.is_none()
                && it.object == path
                && spelled_by(store, *thread, &whole)? != path;
            changes.extend((is_it && !is_guess).then(|| (*thread, it.clone())));
        }
        if changes.is_empty() && text.is_none() {
            changes = by_ending(namesakes, &given, warnings);
        }
        let path = changes.first().map_or(path, |(_, it)| it.object.clone());
        for old in earlier_names(store, worked_in, &path, &history)? {
            let found = findings::with_key(store, worked_in, Relation::Changed, file_name(&old))?;
            changes.extend(found.into_iter().filter(|(_, it)| it.object == old));
        }
        Ok(Self {
            path,
            line,
            wing,
            text,
            repository,
            history,
            changes: unretracted(store, changes)?,
        })
    }
}

/// `PATH:LINE`, also with a column after it, as compilers print it.
fn split_line(target: &str, folder: &Path) -> Result<(String, Option<usize>)> {
    let (mut path, mut line) = (target.trim(), None);
    while let Some((rest, number)) = path.rsplit_once(':').filter(|_| !folder.join(path).exists())
        && let Ok(number) = number.parse::<usize>()
    {
        (path, line) = (rest, Some(number));
    }
    match line {
        _ if path.is_empty() => Err(Error::invalid(
            "the path is empty; name a file, as in src/main.rs or src/main.rs:42",
        )),
        Some(0) => Err(Error::invalid("lines count from 1; give one of those")),
        _ => Ok((path.replace('\\', "/"), line)),
    }
}

/// A whole path, as a conversation's findings would have it.
fn spelled_by(store: &Store, thread: ThreadNo, whole: &str) -> Result<String> {
    let facts = threads::require(store, thread)?.facts;
    let Some(folder) = &facts.folder else { return Ok(whole.to_owned()) };
    Ok(Project::at(folder, None, true).on(folder, facts.branch.as_deref()).relative(whole))
}

/// Those of the one file whose path is, or else ends with, what was given.
fn by_ending(
    mut namesakes: Vec<(ThreadNo, Finding)>,
    given: &str,
    warnings: &mut Warnings,
) -> Vec<(ThreadNo, Finding)> {
    let given = given.trim_start_matches("./");
    namesakes.retain(|(_, it)| format!("/{}", it.object).ends_with(&format!("/{given}")));
    let exact = namesakes.iter().find(|(_, it)| it.object == given);
    let Some(chosen) = exact.or(namesakes.last()).map(|(_, it)| it.object.clone()) else {
        return namesakes;
    };
    let other = namesakes.iter().find(|(_, it)| it.object != chosen).filter(|_| chosen != given);
    warnings
        .extend(other.map(|(_, it)| {
            format!("{:?} ends so too; give more of the path to choose", it.object)
        }));
    namesakes.retain(|(_, it)| it.object == chosen);
    namesakes
}

/// From git, and from the renames that conversations made.
fn earlier_names(
    store: &Store,
    wing: Option<WingNo>,
    path: &str,
    history: &[Commit],
) -> Result<Vec<String>> {
    let mut renames: Vec<(String, String)> = Vec::new();
    for file in history.iter().flat_map(|commit| &commit.files) {
        renames.extend(file.renamed_from.clone().map(|old| (path.to_owned(), old)));
    }
    let recorded = findings::all(store, wing, Relation::Renamed)?;
    renames.extend(recorded.into_iter().filter_map(|(_, it)| Some((it.object, it.detail?))));
    let mut graph: DiGraphMap<&str, ()> =
        renames.iter().map(|(new, old)| (new.as_str(), old.as_str())).collect();
    graph.add_node(path);
    Ok(Bfs::new(&graph, path).iter(&graph).skip(1).map(str::to_owned).collect())
}
