//! Questions about past work.

use anyhow::Result;
use loci_palace::{LogRequest, ResumeRequest, WhyRequest};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use crate::history_text::{HistoryText, Line};
use crate::hosts::{own_session, project_folder};
use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};
use crate::times::Times;

fn answer(page: HistoryText) -> Answer {
    Answer::quoting(page.lines.into_iter().map(Line::into_text))
}

/// Why code is as it is: the conversations and commits that made a file or line, with requests, decisions and diffs.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Why {
    /// PATH or PATH:LINE
    path: String,
    wing: Option<String>,
    limit: Option<usize>,
}

impl Tool for Why {
    const NAME: &str = "why";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let Self { path: target, wing, limit } = self;
        let why = cx.palace.history().why(&WhyRequest {
            target,
            folder: project_folder(None),
            wing,
            limit,
        })?;
        Ok(answer(HistoryText::why(&why, &cx.calendar)).noting(why.warnings))
    }
}

/// A handoff to go on from a conversation, by default the last: goal, decisions, what was done, failed and is open.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Resume {
    thread: Option<String>,
    wing: Option<String>,
}

impl Tool for Resume {
    const NAME: &str = "resume";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let Self { thread, wing } = self;
        let handoff = cx.palace.history().resume(&ResumeRequest {
            thread,
            wing,
            folder: project_folder(None),
            asker: own_session(),
        })?;
        Ok(answer(HistoryText::handoff(&handoff, &cx.calendar)).noting(handoff.warnings))
    }
}

/// What was done in this project, newest first: each conversation's request, outcome and commits.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Log {
    /// Such as monday
    since: Option<String>,
    before: Option<String>,
    branch: Option<String>,
    /// With its edits as diffs
    file: Option<String>,
    wing: Option<String>,
    limit: Option<usize>,
}

impl Tool for Log {
    const NAME: &str = "log";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let Self { since, before, branch, file, wing, limit } = self;
        let (since, before) =
            (cx.calendar.time("since", since)?, cx.calendar.time("before", before)?);
        let log = cx.palace.history().log(&LogRequest {
            wing,
            folder: project_folder(None),
            since,
            before,
            branch,
            file,
            limit,
        })?;
        Ok(answer(HistoryText::log(&log, &cx.calendar))
            .or_say("No such conversations.")
            .noting(log.warnings))
    }
}
