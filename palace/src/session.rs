//! Reading a thread as a session: the edits that it made, and the commands that it ran.

use std::cell::LazyCell;
use std::path::Path;

use loci_core::{DAY_MILLIS, DrawerId, DrawerNo, GIT_HOST, Result, Step, Time, Voice, is_absolute};
use loci_extract::{Session, Setting, Surroundings};
use loci_sources::Actions;
use loci_sources::git::Repository;
use loci_store::{Store, Stretch, ThreadRow, cards, drawers, recent, threads};

use crate::project::{Project, relative_to_far};

/// A commit that comes later than this after an edit is not looked for.
pub(crate) const COMMIT_DELAY: i64 = 7 * DAY_MILLIS;

const CALLS_TRIED: usize = 200;

pub(crate) struct ThreadReader<'a> {
    store: &'a Store,
    thread: &'a ThreadRow,
    pub(crate) host: String,
    pub(crate) steps: Vec<Step>,
    /// Where a thread from another machine seems to have worked. It is never looked for on this one.
    far_folder: Option<String>,
    pub(crate) project: LazyCell<Option<Project>, Box<dyn FnOnce() -> Option<Project> + 'a>>,
}

impl<'a> ThreadReader<'a> {
    /// Of its last `most` steps.
    pub(crate) fn new(store: &'a Store, thread: &'a ThreadRow, most: usize) -> Result<Self> {
        let project = move || {
            let (folder, branch) =
                (thread.facts.folder.as_deref()?, thread.facts.branch.as_deref());
            Some(Project::at(folder, None, branch.is_some()).on(folder, branch))
        };
        let steps = recent::steps(store, thread.no, Stretch::Last, most)?;
        Ok(Self {
            store,
            thread,
            host: threads::host(store, thread.no)?,
            far_folder: if thread.facts.folder.is_none() {
                folder_of(store, &steps)?
            } else {
                None
            },
            steps,
            project: LazyCell::new(Box::new(project)),
        })
    }

    pub(crate) fn session(&self) -> Result<Session<'_>> {
        let facts = &self.thread.facts;
        let title = facts.title.as_ref().map(|(_, title)| title.clone());
        let setting = Setting {
            host: self.host.clone(),
            folder: facts
                .folder
                .as_deref()
                .or(self.far_folder.as_deref())
                .unwrap_or_default()
                .replace('\\', "/"),
            names: title
                .into_iter()
                .chain(facts.topic_branch.as_deref().map(|it| loci_core::file_name(it).to_owned()))
                .collect(),
        };
        Session::read(setting, &self.steps, self)
    }

    /// The repository that it worked in, if that is still here.
    pub(crate) fn repository(&self) -> Option<Repository> {
        let project = self.project.as_ref()?;
        [&project.checkout, &project.root]
            .into_iter()
            .map(Path::new)
            .filter(|it| it.is_absolute())
            .find_map(Repository::at)
    }
}

/// A thread's folder does not travel. But a call spells out a path, and its card has that from the project's top.
/// Codex spells out none, and says instead where a command runs: at first, where the thread began.
fn folder_of(store: &Store, steps: &[Step]) -> Result<Option<String>> {
    let mut first_named = None;
    for step in steps.iter().filter(|step| step.voice == Voice::ToolCall).take(CALLS_TRIED) {
        let Some(call) = cards::get(store, step.no)? else { continue };
        let text = call.text.replace(r"\\", "/");
        let above = |path: &String| {
            let mut folders =
                text.split('"').filter_map(|it| it.strip_suffix(path)?.strip_suffix('/'));
            folders.find(|folder| is_absolute(folder))
        };
        if let Some(folder) = call.card.paths.iter().find_map(above) {
            return Ok(Some(folder.to_owned()));
        }
        first_named = first_named.or_else(|| {
            let folder = Actions::read(step.tool.as_deref()?, &call.text).folder;
            is_absolute(&folder).then(|| folder.replace('\\', "/"))
        });
    }
    Ok(first_named)
}

/// The id of a commit's drawer.
pub(crate) fn commit_id(hash: &str) -> DrawerId {
    DrawerId::hosted(GIT_HOST, hash, 0)
}

impl Surroundings for ThreadReader<'_> {
    fn text(&self, drawer: DrawerNo) -> Result<Option<String>> {
        Ok(cards::indexable(self.store, drawer)?.map(|drawer| drawer.text().to_owned()))
    }

    fn relative(&self, path: &str) -> String {
        match (&*self.project, &self.far_folder) {
            (Some(project), _) => project.relative(path),
            (None, Some(folder)) => relative_to_far(folder, path),
            (None, None) => path.trim_start_matches("./").to_owned(),
        }
    }

    fn commit_adding(
        &self,
        path: &str,
        text: &str,
        time: Time,
    ) -> Option<(String, String, DrawerNo)> {
        let span = (time, Time::from_millis(time.millis() + COMMIT_DELAY));
        // Only a commit that is filed can be cited, and that spares most calls to git.
        let filed = drawers::commits_on(self.store, None, path).ok()?;
        filed
            .iter()
            .find(|(_, at)| (time.millis() - 999..=span.1.millis()).contains(&at.millis()))?;
        let commit = self.repository()?.commit_adding(path, text, span).ok()??;
        let drawer = drawers::lookup(self.store, commit_id(&commit.hash).0).ok()??.no;
        // From the drawer, which has lost whatever is private.
        let subject = self.text(drawer).ok()??.lines().next()?.to_owned();
        Some((commit.hash, subject, drawer))
    }
}
