//! Filing a repository's commits.

mod declarations;

use std::io;
use std::path::Path;

use loci_core::{
    Batch, Bookmark, COMMITS, Conversation, Entry, Error, GIT_HOST, Identity, Placement, Progress,
    Result, ThreadId, Time, Title, Voice,
};
use loci_extract::{VERSION, manifests};
use loci_sources::git::{Commit, Repository};
use loci_sources::{BATCH_ENTRIES, Report, Sink, Skip, Withheld};

use loci_store::derived::{self, Owner};
use loci_store::{bookmarks, findings};

use super::Sources;
use super::sink::{Destination, FilteredSink};
use crate::exclusions::Exclusions;
use crate::filing::{Bulk, DryRun, WingRef, find_wing};
use crate::main_line::{GitState, MainLine};
use crate::project::Project;
use crate::session::{COMMIT_DELAY, commit_id};

/// Of a repository that nobody has mined, hooks file this many of the latest commits.
const UNASKED: &str = "--max-count=1000";

/// A commit that changed more files, as an import does, names only these.
const MOST_FILES: usize = 300;

/// Each of these is a fault of the repository, or of the palace.
enum Fault {
    Git(io::Error),
    Palace(Error),
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Git(cause)
    }
}

impl From<Error> for Fault {
    fn from(cause: Error) -> Self {
        Self::Palace(cause)
    }
}

/// Why a repository is read.
#[derive(Clone, Copy)]
pub(super) enum Cause<'a> {
    Mining {
        placement: &'a Placement,
        dry_run: bool,
    },
    /// A conversation took place in it.
    Hook,
}

struct Reading<'a> {
    sources: Sources<'a>,
    repository: &'a Repository,
    project: Project,
    /// What its bookmark is kept under. All of its worktrees share that.
    source: String,
    bookmark: Bookmark,
    placement: Placement,
    sink: FilteredSink<'a>,
    pending: Vec<Commit>,
    /// When the first and the last of the new commits were written.
    span: Option<(Time, Time)>,
    report: Report,
}

impl<'a> Sources<'a> {
    /// Files the new commits of the repository that a conversation works in, if it is in one.
    pub fn follow_commits(&self, folder: &Path) -> Result<Report> {
        let project = Project::at(&folder.to_string_lossy(), None, false);
        match crate::project::ancestors(&project.checkout)
            .find_map(|it| Repository::at(Path::new(it)))
        {
            Some(repository) if folder.is_absolute() => {
                self.file_commits(&repository, Cause::Hook, &mut |_| {})
            }
            _ => Ok(Report::default()),
        }
    }

    /// A fault of the repository's is a warning in the report.
    pub(super) fn file_commits(
        &self,
        repository: &Repository,
        cause: Cause,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Report> {
        let project = Project::at(&repository.checkout().to_string_lossy(), None, false);
        let (source, exclusions) =
            (format!("{}/.git", project.root), Exclusions::read(&self.folder)?);
        if exclusions.covers_folder(&project.checkout) {
            return Ok(Report::default());
        }
        let bookmark = bookmarks::bookmark(&self.store, &source)?.unwrap_or_default();
        let old: GitState = serde_json::from_str(&bookmark.state).unwrap_or_default();
        // Without its fingerprint, as after a salvage, it is read again.
        let old = if bookmark.fingerprint.is_empty() {
            GitState { place: old.place, ..GitState::default() }
        } else {
            old
        };
        let (placement, to) = match cause {
            Cause::Mining { placement, dry_run: true } => {
                (placement.clone(), Destination::DryRun(DryRun::new(&self.0.store)))
            }
            Cause::Mining { placement, .. } => {
                (placement.clone(), Destination::Bulk(Bulk::new(&self.0.store)))
            }
            Cause::Hook => (old.place.clone(), Destination::Bulk(Bulk::new(&self.0.store))),
        };
        let sink = FilteredSink { to, exclusions };
        let (pending, span, report) = Default::default();
        let mut reading = Reading {
            sources: *self,
            repository,
            project,
            source,
            bookmark,
            placement,
            sink,
            pending,
            span,
            report,
        };
        match reading.run(old, cause, progress) {
            Err(Fault::Palace(error)) => return Err(error),
            Err(Fault::Git(cause)) => reading.report.warnings.push(format!(
                "{}: its commits were not all filed, since {cause}",
                repository.checkout().display()
            )),
            Ok(()) => {}
        }
        reading.sink.finish().map(|_| reading.report)
    }
}

impl Reading<'_> {
    fn run(
        &mut self,
        old: GitState,
        cause: Cause,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), Fault> {
        let (repository, tips) = (self.repository, self.repository.tips()?);
        let is_whole = old.is_whole || matches!(cause, Cause::Mining { .. });
        let tries_gaps = old.has_gaps && matches!(cause, Cause::Mining { .. });
        let goes_on = is_whole == old.is_whole
            && old.place == self.placement
            && old.cut_at == tips.cut_at
            && !tries_gaps;
        let Some((name, hash)) =
            tips.main.filter(|_| !goes_on || tips.all != old.tips || old.rules != VERSION)
        else {
            return Ok(());
        };
        let known = if goes_on { &old.tips[..] } else { &[] };
        repository.each_commit(
            (&tips.all, known),
            if is_whole { &[] } else { &[UNASKED] },
            |commit| {
                progress(Progress::Commits { done: self.report.commits });
                self.take(commit)
            },
        )?;

        // A commit is filed before it is cited, and that of a manifest may be older than the rest.
        let (tip, mut changes) = ([hash.clone()], Vec::new());
        let since = old.main.filter(|main| {
            old.rules == VERSION && goes_on && repository.continues(&hash, &main.hash)
        });
        let since: Vec<String> = since.map(|main| main.hash).into_iter().collect();
        let names: Vec<String> =
            manifests::file_names().map(|name| format!(":(top,glob)**/{name}")).collect();
        let options = ["--first-parent", "-m", "--full-diff", "--"]
            .into_iter()
            .chain(names.iter().map(String::as_str));
        repository.each_commit((&tip, &since), &options.collect::<Vec<_>>(), |mut commit| {
            if !is_whole && known.is_empty() {
                self.take(commit.clone())?;
            }
            commit.files.retain(|it| {
                manifests::is_own(&it.path) || manifests::of_lock_file(&it.path).is_some()
            });
            commit.message.clear();
            changes.push(commit);
            Result::<(), Fault>::Ok(())
        })?;
        self.flush()?;
        self.sink.finish()?;
        if matches!(cause, Cause::Mining { dry_run: true, .. }) {
            return Ok(());
        }

        let mut main = MainLine { name, hash, landed_at: Time::from_millis(0) };
        repository.each_commit((&tip, &[]), &["--max-count=1"], |last| {
            main.landed_at = last.landed_at;
            io::Result::Ok(())
        })?;
        let missing = self.declare(changes, since.is_empty())?;
        self.report.warnings.extend((missing > 0).then(|| format!("{}: {missing} earlier manifests are not in this partial clone, so the dependencies of their times are unknown; fetch them, and mine it again", repository.checkout().display())));
        let has_gaps = missing > 0 || (old.has_gaps && !since.is_empty());
        let state = GitState {
            tips: tips.all,
            cut_at: tips.cut_at,
            has_gaps,
            is_whole,
            main: Some(main),
            rules: VERSION,
            place: self.placement.clone(),
        };
        Ok(self.conclude(&state)?)
    }

    fn take(&mut self, commit: Commit) -> Result<(), Fault> {
        let (first, last) = self.span.unwrap_or((commit.time, commit.time));
        self.span = Some((first.min(commit.time), last.max(commit.time)));
        self.pending.push(commit);
        if self.pending.len() as u64 >= BATCH_ENTRIES {
            self.flush()?;
        }
        Ok(())
    }

    /// Each month is a thread.
    fn flush(&mut self) -> Result<()> {
        let (source, to, placement) =
            (self.source.clone(), self.bookmark.clone(), self.placement.clone());
        let mut batch = Batch { source, to, placement, ..Batch::default() };
        let repository = self.project.remote.as_ref().unwrap_or(&self.project.root);
        for commit in self.pending.drain(..) {
            let month: String = commit.time.to_string().chars().take(7).collect();
            let id = ThreadId::new(GIT_HOST, &[repository, &month]);
            if batch.conversations.last().is_none_or(|last| last.id != id) {
                batch.conversations.push(Conversation {
                    folder: Some(self.project.checkout.clone()),
                    room: Some(COMMITS.to_owned()),
                    titles: vec![Title::Host(format!("Commits of {month}"))],
                    ..Conversation::new(id, GIT_HOST, &format!("commits-{month}-{}", id.short()))
                });
            }
            batch
                .conversations
                .last_mut()
                .into_iter()
                .for_each(|thread| thread.entries.push(entry(&commit)));
        }
        let excluded = self.sink.withhold(&mut batch, &mut Withheld::default());
        let filed = self.sink.take(batch)?;
        self.report.commits += filed.added;
        self.report.count(filed, [(Skip::Excluded, excluded)].into());
        Ok(())
    }

    fn wing(&self) -> Result<Option<loci_core::WingNo>> {
        let wing = self
            .placement
            .wing
            .clone()
            .map_or_else(|| WingRef::Of(self.repository.checkout().to_owned()), WingRef::Named);
        find_wing(&self.sources.store, &wing)
    }

    /// Saves the bookmark, and has all that the new commits bear on derived again.
    fn conclude(&self, state: &GitState) -> Result<()> {
        let state = serde_json::to_string(state).expect("it has only text and numbers");
        let bookmark = Bookmark { fingerprint: GIT_HOST.to_owned(), state, ..Bookmark::default() };
        self.sources.store.change(|writer| {
            bookmarks::save_bookmark(writer, &self.source, &bookmark)?;
            let Some(wing) = self.wing()? else { return Ok(()) };
            if let Some((first, last)) = self.span {
                for thread in findings::changers(
                    writer,
                    wing,
                    Time::from_millis(first.millis() - COMMIT_DELAY),
                    Time::from_millis(last.millis() + 1000),
                )? {
                    derived::mark_stale(writer, Owner::Thread(thread))?;
                }
            }
            derived::mark_stale(writer, Owner::Wing(wing))
        })
    }
}

/// A commit that was rebased has a new hash, and is known by its time, words, author and files.
fn entry(commit: &Commit) -> Entry {
    let paths: Vec<String> =
        commit.files.iter().map(|file| file.path.clone()).take(MOST_FILES).collect();
    let identity = Identity::Hosted {
        id: commit_id(&commit.hash),
        copy: None,
        slot: format!("{} {}", commit.author, paths.join(" ")),
    };
    Entry {
        author: Some(commit.author.clone()),
        regarding: Some(format!("commit {}", commit.short_hash())),
        quotes_a_person: true,
        paths,
        ..Entry::new(identity, Voice::Document, &commit.message, commit.time)
    }
}
