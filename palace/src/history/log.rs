//! `log`: what was done, a few lines for each conversation.

use std::path::PathBuf;

use loci_core::{
    Hint, Relation, Result, Thread, Time, Voice, Warnings, enclosed, is_absolute, label, message,
};
use loci_store::{Store, Stretch, ThreadRow, overview, recent, threads, wings};
use serde::Serialize;

use super::{
    CommitNote, EditNote, History, Said, commits_of, edit_note, files_of, findings_of, request_of,
};
use crate::filing::{WingRef, find_wing};
use crate::session::ThreadReader;
use crate::turns::{final_reply, goal, upstaged_by, without_markup};

const USUAL_LIMIT: usize = 20;
const LONGEST_OUTCOME: usize = 400;

/// A reply shorter than this, such as "Pushed.", does not say what was done.
const TELLING_REPLY: usize = 160;

#[derive(Debug, Clone, Default)]
pub struct LogRequest {
    /// By default that of `folder`'s project, or all if that has none.
    pub wing: Option<String>,
    pub folder: PathBuf,
    pub since: Option<Time>,
    pub before: Option<Time>,
    pub branch: Option<String>,
    /// Only those that changed this file, or one in this folder, with those edits.
    pub file: Option<String>,
    /// By default 20, or with `since`, all.
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Log {
    /// The latest first.
    pub threads: Vec<LogEntry>,
    pub warnings: Warnings,
}

#[derive(Debug, Clone, Serialize)]
pub struct LogEntry {
    #[serde(flatten)]
    pub thread: Thread,
    pub request: Option<Said>,
    /// The agent's own report.
    pub outcome: Option<Said>,
    pub files: Vec<String>,
    pub commits: Vec<CommitNote>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<EditNote>,
}

impl History<'_> {
    pub fn log(&self, request: &LogRequest) -> Result<Log> {
        let mut log = Log { threads: Vec::new(), warnings: self.freshen()? };
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let wing = match &request.wing {
            Some(name) => Some(wings::find(store, name)?),
            None => find_wing(store, &WingRef::Of(request.folder.clone()))?,
        };
        let limit =
            request.limit.unwrap_or(if request.since.is_some() { usize::MAX } else { USUAL_LIMIT });
        for no in recent::active_since(store, wing, request.since)? {
            let Some(entry) = entry(store, &threads::require(store, no)?, request)? else {
                continue;
            };
            if log.threads.len() == limit {
                log.warnings.push(message!("there are earlier ones; ", Hint::RaiseLimit, ""));
                break;
            }
            log.threads.push(entry);
        }
        Ok(log)
    }
}

fn entry(store: &Store, row: &ThreadRow, request: &LogRequest) -> Result<Option<LogEntry>> {
    let branches = [&row.facts.branch, &row.facts.topic_branch];
    let is_on = |wanted: &String| {
        branches.into_iter().flatten().any(|branch| label(branch) == label(wanted))
    };
    let is_wanted = |path: &str| {
        let is_it = |file: &String| {
            enclosed(path).contains(&enclosed(file))
                || (is_absolute(file) && enclosed(file).ends_with(&enclosed(path)))
        };
        request.file.as_ref().is_none_or(is_it)
    };
    if let Some(before) = request.before
        && recent::steps(store, row.no, Stretch::First, 1)?
            .iter()
            .all(|first| first.said_at >= before)
    {
        return Ok(None);
    }
    let files = files_of(store, row)?;
    if !request.branch.as_ref().is_none_or(is_on)
        || (request.file.is_some() && !files.iter().any(|file| is_wanted(file)))
    {
        return Ok(None);
    }
    let mut reader = ThreadReader::new(store, row, usize::MAX)?;
    reader.steps.retain(|step| request.before.is_none_or(|before| step.said_at < before));
    // Of a conversation that began earlier, it is the work since then.
    let start = reader.steps.partition_point(|step| Some(step.said_at) < request.since);
    let resumed = if start > 0 { goal(store, reader.steps[start..].iter())? } else { None };
    let asked = resumed
        .map(|(prompt, words)| Said::new(prompt, &words, super::LONGEST_REQUEST))
        .map_or_else(|| request_of(store, &reader), |it| Ok(Some(it)))?;
    if start == reader.steps.len() || (asked.is_none() && files.is_empty()) {
        return Ok(None);
    }
    let is_within = |time: Time| {
        Some(time) >= request.since && request.before.is_none_or(|before| time < before)
    };
    let mut commits = commits_of(store, row)?;
    commits.retain(|commit| is_within(commit.time));
    let outcome = outcome(store, &reader)?;

    let mut edits = Vec::new();
    if request.file.is_some() {
        let calls: Vec<_> = findings_of(store, row, Relation::Changed)?
            .into_iter()
            .filter(|it| is_wanted(&it.object))
            .flat_map(|it| it.evidence)
            .collect();
        for thread in threads::subagents(store, row.id)?.iter().chain([row]) {
            let mut reader = ThreadReader::new(store, thread, usize::MAX)?;
            reader.steps.retain(|step| step.voice == Voice::ToolResult || calls.contains(&step.no));
            for edit in
                reader.session()?.edits().filter(|it| is_wanted(&it.path) && is_within(it.at))
            {
                edits.push(edit_note(store, edit.call, &edit.path, &edit.change)?);
            }
        }
    }
    Ok(Some(LogEntry {
        thread: overview::summarise(store, row.no)?,
        request: asked,
        outcome,
        files,
        commits,
        edits,
    }))
}

/// The last reply, or if that only confirms a chore, the last that reports on a turn's work.
fn outcome(store: &Store, reader: &ThreadReader) -> Result<Option<Said>> {
    let (mut steps, mut last) = (&reader.steps[..], None);
    for _ in 0..3 {
        let Some(reply) = final_reply(store, steps)? else { break };
        let reply = upstaged_by(&reply, store, steps)?.unwrap_or(reply);
        let turn = steps
            .iter()
            .rposition(|step| step.voice == Voice::User && step.said_at <= reply.card.said_at);
        let text = without_markup(&reply.text);
        let said = Said::new(reply, &text, LONGEST_OUTCOME);
        if text.len() >= TELLING_REPLY {
            return Ok(Some(said));
        }
        (steps, last) = (&steps[..turn.unwrap_or(0)], last.or(Some(said)));
    }
    Ok(last)
}
