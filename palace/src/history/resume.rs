//! `resume`: all that another agent needs to go on from where a conversation stopped.

use std::collections::BTreeSet;
use std::path::PathBuf;

use loci_core::{
    DecisionKind, Drawer, Error, Hint, Relation, Result, Step, Thread, ThreadNo, Time, Voice,
    Warnings, brief, message, readable,
};
use loci_extract::{Command, Outcome, Run, Session, error_lines};
use loci_store::{Store, ThreadRow, cards, findings, overview, recent, threads, wings};
use serde::Serialize;

use super::{
    CommitNote, History, LONGEST_REQUEST, Said, commits_of, decisions_of, files_of, request_of,
};
use crate::exclusions::Exclusions;
use crate::filing::{WingRef, find_wing};
use crate::plan;
use crate::session::ThreadReader;
use crate::turns::{final_reply, last_nudge, matter_of, requests, typed_words, upstaged_by};

const LATEST_REQUESTS: usize = 5;
const MOST_FAILURES: usize = 3;
const LONGEST_REPLY: usize = 2400;
const COMMITS_SINCE: usize = 50;

/// How many of the latest conversations are tried for one in which something was asked.
const THREADS_TRIED: usize = 20;

#[derive(Debug, Clone, Default)]
pub struct ResumeRequest {
    /// Its id, or its host's. By default the wing's latest.
    pub thread: Option<String>,
    /// By default that of `folder`'s project, or any if that has none.
    pub wing: Option<String>,
    pub folder: PathBuf,
    /// The host's id of the conversation that asks, which is not the one that it wants.
    pub asker: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Handoff {
    pub thread: Thread,
    /// Where it took place.
    pub folder: Option<String>,
    pub goal: Option<Said>,
    /// The latest few after that, the oldest first.
    pub requests: Vec<Said>,
    pub decisions: Vec<Said>,
    pub done: Done,
    /// The commands whose last run failed, each with its error.
    pub failed: Vec<Said>,
    pub open: Open,
    /// With its lines as they were.
    pub last_reply: Option<Said>,
    /// The files that commits, other conversations and work in progress have changed since.
    pub changed_since: BTreeSet<String>,
    pub warnings: Warnings,
}

#[derive(Debug, Clone, Serialize)]
pub struct Done {
    pub files: Vec<String>,
    pub commits: Vec<CommitNote>,
    /// The last line that built, tested or linted with success.
    pub last_passed: Option<Said>,
    /// Whether files were changed after that, and after the last commit that it made.
    pub has_unchecked_edits: bool,
    pub has_uncommitted_edits: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Open {
    /// The last request, if no reply ended its turn.
    pub unanswered: Option<Said>,
    /// The call that it stopped at.
    pub stopped_at: Option<Said>,
    /// What came of that call, such as a refusal.
    pub its_result: Option<Said>,
    /// The unfinished items of the agent's own plan.
    pub plan: Vec<String>,
    pub put_off: Vec<Said>,
}

impl History<'_> {
    pub fn resume(&self, request: &ResumeRequest) -> Result<Handoff> {
        let warnings = self.freshen()?;
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let row = threads::require(store, choose(store, request)?)?;
        let reader = ThreadReader::new(store, &row, usize::MAX)?;
        let (steps, session) = (&reader.steps, reader.session()?);

        let goal = request_of(store, &reader)?;
        let mut latest = requests(store, steps.iter().rev())
            .take(LATEST_REQUESTS)
            .collect::<Result<Vec<_>>>()?;
        latest.reverse();
        latest.extend(last_nudge(store, steps)?);
        let mut latest =
            latest.into_iter().map(|it| asked(store, steps, it)).collect::<Result<Vec<_>>>()?;
        let last_reply = final_reply(store, steps)?
            .map(|it| Ok::<_, Error>(upstaged_by(&it, store, steps)?.unwrap_or(it)))
            .transpose()?;
        let is_cut_off = |asked: &&Said| {
            last_reply.as_ref().is_none_or(|it| it.card.said_at < asked.said_at)
                || stopped_at(steps).is_some()
        };
        let unanswered = latest.last().or(goal.as_ref()).filter(is_cut_off).cloned();
        latest.retain(|it| goal.as_ref().is_none_or(|goal| goal.id != it.id));

        let mut decisions = decisions_of(store, row.no)?;
        let put_off =
            decisions.extract_if(.., |it| it.decision == Some(DecisionKind::Deferral)).collect();
        let result = stopped_at(steps).and_then(|call| {
            steps.iter().rfind(|it| it.voice == Voice::ToolResult && it.reply_to == Some(call.id))
        });
        let its_result = result
            .map(|it| cards::require(store, it.no))
            .transpose()?
            .map(|it| Said { regarding: None, ..Said::new(it.clone(), &readable(&it), 200) });
        let call = stopped_at(steps).map(|step| cards::require(store, step.no)).transpose()?;
        let stopped_at = call.map(|call| {
            Said::new(
                call.clone(),
                &format!("{} {}", call.card.tool.as_deref().unwrap_or_default(), readable(&call)),
                300,
            )
        });

        let passed =
            session.runs().rfind(|run| run.checks().any(|it| it.has_passed()) && !run.has_failed());
        let (thread, commits) = (overview::summarise(store, row.no)?, commits_of(store, &row)?);
        let last_edit = |counts: fn(&str) -> bool| {
            session
                .edits()
                .filter(|it| !loci_core::is_absolute(&it.path) && counts(&it.path))
                .map(|it| it.at)
                .max()
        };
        let done = Done {
            files: files_of(store, &row)?,
            has_unchecked_edits: last_edit(|path| !path.ends_with(".md"))
                > passed.map(|run| run.at),
            has_uncommitted_edits: last_edit(|_| true) > commits.last().map(|commit| commit.time),
            last_passed: passed
                .map(|run| {
                    of_run(
                        store,
                        run,
                        &run.checks().map(|it| it.line()).collect::<Vec<_>>().join(" && "),
                    )
                })
                .transpose()?,
            commits,
        };
        let mut changed_since = changed_since(store, &row, &reader, (thread.last_said_at, &done))?;
        let (exclusions, checkout) = (
            Exclusions::read(&self.folder)?,
            reader.project.as_ref().map_or("", |it| &it.checkout),
        );
        changed_since.retain(|path| !exclusions.covers_path(checkout, path));
        Ok(Handoff {
            changed_since,
            folder: row.facts.folder.clone(),
            last_reply: last_reply
                .map(|reply| Said { text: both_ends(&reply.text), ..Said::new(reply, "", 0) }),
            open: Open {
                unanswered,
                stopped_at,
                its_result,
                plan: plan::unfinished(store, row.no)?,
                put_off,
            },
            requests: latest,
            thread,
            goal,
            decisions,
            done,
            failed: failures(store, &session)?,
            warnings,
        })
    }
}

fn of_run(store: &Store, run: &Run, text: &str) -> Result<Said> {
    Ok(Said { regarding: None, ..Said::new(cards::require(store, run.result)?, text, 400) })
}

/// The builds, tests and lints that failed and were not run again, and the very last command if that
/// failed. Any other was mostly a look that found nothing.
fn failures(store: &Store, session: &Session) -> Result<Vec<Said>> {
    let (mut later, mut failed) = (Vec::<&Command>::new(), Vec::new());
    for (age, run) in session.runs().rev().enumerate() {
        let is_open = |check: &Command| {
            check.outcome == Outcome::Failed && !later.iter().any(|it| it.covers(check))
        };
        if run.checks().any(is_open) || (age == 0 && run.has_failed()) {
            let error = error_lines(&run.output)
                .into_iter()
                .next()
                .unwrap_or_else(|| brief(&run.output, 200));
            failed.push(of_run(
                store,
                run,
                &format!("{}: {error}", brief(&run.lines().join(" && "), 160)),
            )?);
        }
        later.extend(run.checks());
    }
    failed.truncate(MOST_FAILURES);
    Ok(failed)
}

fn choose(store: &Store, request: &ResumeRequest) -> Result<ThreadNo> {
    if let Some(name) = &request.thread {
        let of_drawer = || cards::meta(store, cards::find(store, name).ok()?).ok()??.thread;
        let missing = || {
            Error::not_found(message!(
                "no thread has the id {name:?}; ",
                Hint::ListThreads,
                " lists them"
            ))
        };
        return threads::find(store, name)?.or_else(of_drawer).ok_or_else(missing);
    }
    let wing = match &request.wing {
        Some(name) => Some(wings::find(store, name)?),
        None => find_wing(store, &WingRef::Of(request.folder.clone()))?,
    };
    let asker = request.asker.as_ref().and_then(|key| threads::find(store, key).ok()?);
    let mut latest = recent::active_since(store, wing, None)?;
    latest.retain(|thread| Some(*thread) != asker);
    // One that only asks to resume, or says hello, has nothing to hand on.
    for &thread in latest.iter().take(THREADS_TRIED) {
        let row = threads::require(store, thread)?;
        let reader = ThreadReader::new(store, &row, 200)?;
        if reader.steps.iter().any(|it| matches!(it.voice, Voice::Assistant | Voice::ToolCall))
            && (reader.steps.len() > 2 || request_of(store, &reader)?.is_some())
        {
            return Ok(thread);
        }
    }
    latest.first().copied().ok_or_else(|| {
        Error::not_found(message!(
            "there is no conversation to resume; ",
            Hint::FileSomething,
            " files some"
        ))
    })
}

/// What was typed around a pasted log, or if there is only that, its end, where the verdict stands.
fn asked(store: &Store, steps: &[Step], prompt: Drawer) -> Result<Said> {
    let (typed, text) = (typed_words(&prompt.text), brief(&prompt.text, usize::MAX));
    let words = match typed.is_empty() {
        _ if text.len() <= LONGEST_REQUEST => text,
        true => format!("…{}", &text[text.ceil_char_boundary(text.len() - LONGEST_REQUEST / 3)..]),
        false => typed,
    };
    let before = steps
        .iter()
        .take_while(|it| it.id != prompt.card.id)
        .last()
        .filter(|it| it.voice == Voice::Assistant);
    let regarding = matter_of(store, &prompt, &words, before.map(|it| it.no))?
        .or(prompt.card.regarding.clone());
    Ok(Said { regarding, ..Said::new(prompt, &words, LONGEST_REQUEST) })
}

/// The call that it ends with, if no reply followed.
fn stopped_at(steps: &[Step]) -> Option<&Step> {
    steps
        .iter()
        .rfind(|step| matches!(step.voice, Voice::Assistant | Voice::ToolCall))
        .filter(|step| step.voice == Voice::ToolCall)
}

/// The question, or the next step, usually stands at a reply's end.
fn both_ends(reply: &str) -> String {
    if reply.len() <= LONGEST_REPLY {
        return reply.to_owned();
    }
    let (head, tail) = (
        reply.floor_char_boundary(LONGEST_REPLY / 2),
        reply.ceil_char_boundary(reply.len() - LONGEST_REPLY / 2),
    );
    format!("{} […] {}", &reply[..head], &reply[tail..])
}

fn changed_since(
    store: &Store,
    row: &ThreadRow,
    reader: &ThreadReader,
    (end, done): (Time, &Done),
) -> Result<BTreeSet<String>> {
    let wing = row.room.map(|room| wings::of_room(store, room)).transpose()?;
    let mut files = BTreeSet::new();
    for file in &done.files {
        let others =
            findings::with_key(store, wing, Relation::Changed, loci_core::file_name(file))?;
        files.extend(
            others.iter().any(|(_, it)| it.object == *file && it.at > end).then(|| file.clone()),
        );
    }
    if let Some(git) = reader.repository() {
        let commits = git.commits_since(end, COMMITS_SINCE).unwrap_or_default();
        let is_own = |hash: &str| done.commits.iter().any(|own| hash.starts_with(&own.hash));
        files.extend(
            commits
                .into_iter()
                .filter(|it| !is_own(&it.hash))
                .flat_map(|it| it.files)
                .map(|it| it.path),
        );
        let is_newer = |path: &String| {
            git.checkout()
                .join(path)
                .metadata()
                .and_then(|it| it.modified())
                .map_or(true, |time| Time::from(time) > end)
        };
        files.extend(git.uncommitted().unwrap_or_default().into_iter().filter(is_newer));
    }
    Ok(files)
}
