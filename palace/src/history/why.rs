//! `why`: the conversations and commits that made a file, or one line of it.

mod line;
mod target;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use loci_core::{DrawerNo, Error, Hint, Result, Thread, ThreadNo, Voice, Warnings, message};
use loci_extract::Edited;
use loci_store::{Store, cards, drawers, overview, threads};
use serde::Serialize;

use self::target::Target;
use super::{
    CommitNote, EditNote, History, LONGEST_REQUEST, Said, commits_of, decisions_of, edit_note,
    request_of,
};
use crate::session::ThreadReader;
use crate::turns::goal;

const USUAL_LIMIT: usize = 5;
const MOST_COMMITS: usize = 10;
const MOST_EDITS: usize = 3;

#[derive(Debug, Clone)]
pub struct WhyRequest {
    /// A file, and after a colon, a line's number. The file need not exist any more.
    pub target: String,
    /// Where a relative path starts.
    pub folder: PathBuf,
    /// By default that of the file's project, or any if that has no conversations.
    pub wing: Option<String>,
    /// How many conversations at most.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Why {
    pub path: String,
    pub line: Option<usize>,
    /// The best first.
    pub threads: Vec<Origin>,
    /// How many conversations changed the file.
    pub total: usize,
    /// The line's own first, and then the newest.
    pub commits: Vec<CommitNote>,
    pub warnings: Warnings,
}

/// A conversation that changed the file.
#[derive(Debug, Clone, Serialize)]
pub struct Origin {
    #[serde(flatten)]
    pub thread: Thread,
    pub wrote_line: bool,
    /// What it had been asked when it did.
    pub request: Option<Said>,
    /// What it set out to do, if that was something else.
    pub goal: Option<Said>,
    pub decisions: Vec<Said>,
    /// The one that wrote the line, or else the largest few in their order.
    pub edits: Vec<EditNote>,
    /// How many it made to the file in all.
    pub total_edits: usize,
    pub commits: Vec<CommitNote>,
}

/// A conversation's edits to the file, the most telling first.
struct Candidate {
    thread: ThreadNo,
    edits: Vec<Edited>,
    /// How well that one fits the line.
    fit: line::Fit,
    /// How many of the lines that it wrote are still there; all of them, if the file is not.
    surviving: usize,
}

impl History<'_> {
    pub fn why(&self, request: &WhyRequest) -> Result<Why> {
        let mut warnings = self.freshen()?;
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let target = Target::resolve(self, request, &mut warnings)?;
        let lines: Option<Vec<String>> =
            target.text.as_ref().map(|text| text.lines().map(line::flat).collect());
        let line = match (target.line, &lines) {
            (Some(line), Some(lines)) if line > lines.len() => {
                return Err(Error::invalid(format!(
                    "{} has {} lines; give one of those, or none",
                    target.path,
                    lines.len()
                )));
            }
            (Some(_), None) => {
                warnings.push("the file cannot be read here, so this is about all of it; a line needs the project's checkout");
                None
            }
            (line, _) => line,
        };

        let mut calls: BTreeMap<ThreadNo, Vec<DrawerNo>> = BTreeMap::new();
        target
            .changes
            .iter()
            .for_each(|(thread, it)| calls.entry(*thread).or_default().extend(&it.evidence));
        let present: Option<HashSet<&String>> = lines.as_ref().map(|lines| lines.iter().collect());
        let mut candidates = Vec::new();
        for (thread, calls) in calls {
            let mut edits = edits_by(store, thread, &calls, &target)?;
            let surviving = |edit: &Edited| line::surviving(&edit.change, present.as_ref());
            let fit = |edit: &Edited| {
                line.zip(lines.as_ref())
                    .map(|(at, lines)| line::fit(edit, lines, at - 1))
                    .unwrap_or_default()
            };
            edits.sort_by_cached_key(|edit| Reverse((fit(edit), surviving(edit))));
            let (fit, surviving) =
                (edits.first().map(fit).unwrap_or_default(), edits.iter().map(surviving).sum());
            candidates.push(Candidate { thread, edits, fit, surviving });
        }
        candidates.sort_by_key(|it| {
            Reverse((it.fit, it.surviving, it.edits.first().map(|edit| edit.at)))
        });

        let total = candidates.len();
        let is_found = candidates.first().is_some_and(|best| best.fit.is_any());
        warnings.extend(
            (line.is_some() && total > 0 && !is_found)
                .then_some("no recorded edit wrote that line, so these are about the whole file"),
        );
        let chosen = candidates.into_iter().take(request.limit.unwrap_or(USUAL_LIMIT)).enumerate();
        let threads = chosen
            .map(|(rank, it)| origin(store, it, is_found && rank == 0))
            .collect::<Result<Vec<_>>>()?;
        let commits = commits(store, &target, line, &threads)?;
        if total == 0 && commits.is_empty() {
            let path = &target.path;
            warnings.push(message!(
                "nothing on record changed {path:?}; check the path, or give the wing (",
                Hint::ListPlaces,
                " lists them)"
            ));
        }
        Ok(Why { path: target.path, line: target.line, threads, total, commits, warnings })
    }
}

fn edits_by(
    store: &Store,
    thread: ThreadNo,
    calls: &[DrawerNo],
    target: &Target,
) -> Result<Vec<Edited>> {
    let thread = threads::require(store, thread)?;
    let mut reader = ThreadReader::new(store, &thread, usize::MAX)?;
    reader.steps.retain(|step| step.voice == Voice::ToolResult || calls.contains(&step.no));
    let is_of_it = |edit: &&Edited| target.changes.iter().any(|(_, it)| it.object == edit.path);
    Ok(reader.session()?.edits().filter(is_of_it).cloned().collect())
}

fn origin(
    store: &Store,
    Candidate { thread, mut edits, .. }: Candidate,
    wrote_line: bool,
) -> Result<Origin> {
    let row = threads::require(store, thread)?;
    // A subagent's work was asked for in its parent.
    let asker = row
        .parent
        .map(|parent| threads::get(store, parent))
        .transpose()?
        .flatten()
        .unwrap_or(row.clone());
    let reader = ThreadReader::new(store, &asker, usize::MAX)?;
    let moment = edits.first().map(|edit| edit.at);
    let before = reader.steps.iter().rev().skip_while(|step| Some(step.said_at) > moment);
    let (last, opening) = (goal(store, before)?, request_of(store, &reader)?);
    let request =
        last.map(|(prompt, words)| Said::new(prompt, &words, LONGEST_REQUEST)).or(opening.clone());

    let total_edits = edits.len();
    edits.truncate(if wrote_line { 1 } else { MOST_EDITS });
    edits.sort_by_key(|edit| edit.at);
    let mut commits = commits_of(store, &asker)?;
    commits.retain(|commit| edits.first().is_none_or(|edit| commit.time >= edit.at));
    Ok(Origin {
        thread: overview::summarise(store, thread)?,
        wrote_line,
        goal: opening.filter(|it| request.as_ref().is_some_and(|request| request.id != it.id)),
        request,
        decisions: decisions_of(store, asker.no)?,
        edits: edits
            .iter()
            .map(|it| edit_note(store, it.call, &it.path, &it.change))
            .collect::<Result<_>>()?,
        total_edits,
        commits,
    })
}

/// From git if the repository is here, else from what was filed, else from what the conversations made.
fn commits(
    store: &Store,
    target: &Target,
    line: Option<usize>,
    threads: &[Origin],
) -> Result<Vec<CommitNote>> {
    let blamed = target
        .repository
        .as_ref()
        .zip(line)
        .and_then(|((git, path), line)| git.blame(path, line).ok()?);
    let others = target
        .history
        .iter()
        .filter(|it| blamed.as_ref().is_none_or(|blamed| blamed.hash != it.hash));
    let from_git = blamed
        .iter()
        .chain(others)
        .filter_map(|it| CommitNote::from_git(store, it.clone()).transpose());
    let mut commits = from_git.take(MOST_COMMITS).collect::<Result<Vec<_>>>()?;
    if target.history.is_empty() {
        for (no, time) in
            drawers::commits_on(store, target.wing, &target.path)?.into_iter().take(MOST_COMMITS)
        {
            let filed = cards::require(store, no)?;
            let hash = filed.card.regarding.unwrap_or_default().replace("commit ", "");
            commits.push(CommitNote {
                hash,
                time,
                author: filed.card.author,
                message: filed.text,
                drawer: Some(filed.card.id),
            });
        }
    }
    if commits.is_empty() {
        commits.extend(threads.iter().filter_map(|it| it.commits.first().cloned()));
    }
    Ok(commits)
}
