//! The routes that ask about past work.

use loci_palace::{DecisionKind, LogRequest, Palace, ResumeRequest, WhyRequest};
use serde_json::json;

use super::Answer;
use super::params::Params;
use crate::history_text::{HistoryText, Line, handoff_json};
use crate::hosts::project_folder;
use crate::times::Times;

pub(super) fn why(palace: &Palace, params: &mut Params) -> Answer {
    let (target, wing, limit) =
        (params.required("path")?, params.text("wing"), params.number("limit")?);
    // The server's own folder may be another project's, with a file of the same name.
    let folder = match &wing {
        Some(wing) => palace.history().checkout(wing)?,
        None => project_folder(None),
    };
    let why = palace.history().why(&WhyRequest { target, folder, wing, limit })?;
    params.answer(json!(why), &why.warnings)
}

pub(super) fn files(palace: &Palace, params: &mut Params) -> Answer {
    let part = params.text("q").unwrap_or_default().trim().to_lowercase();
    let mut files = palace.history().files(&params.required("wing")?)?;
    files.retain(|file| file.path.to_lowercase().contains(&part));
    params.page("files", &files)
}

pub(super) fn decisions(palace: &Palace, params: &mut Params) -> Answer {
    let (wing, stretch, given) = (params.required("wing")?, params.stretch()?, params.all("kind"));
    let words = given
        .iter()
        .map(String::as_str)
        .chain(DecisionKind::WORDS.iter().copied().filter(|_| given.is_empty()));
    let kinds = words.map(str::parse).collect::<Result<Vec<_>, _>>()?;
    let found = palace.history().decisions(&wing, &kinds, stretch.clone())?;
    params.answer(
        json!({ "decisions": found.items, "from": stretch.start, "total": found.total }),
        &found.warnings,
    )
}

pub(super) fn offshoots(palace: &Palace, params: &mut Params) -> Answer {
    Ok(json!(palace.history().offshoots(&params.required("thread")?)?))
}

pub(super) fn resume(palace: &Palace, params: &mut Params) -> Answer {
    let (thread, wing) = (params.text("thread"), params.text("wing"));
    let handoff = palace.history().resume(&ResumeRequest {
        thread,
        wing,
        folder: project_folder(None),
        asker: None,
    })?;
    let lines =
        HistoryText::handoff(&handoff, &params.calendar).lines.into_iter().map(Line::into_text);
    let mut answer = handoff_json(&handoff);
    answer["text"] = Vec::from_iter(lines).join("\n").into();
    params.answer(answer, &handoff.warnings)
}

pub(super) fn log(palace: &Palace, params: &mut Params) -> Answer {
    let [since, before, branch, file, wing] =
        ["since", "before", "branch", "file", "wing"].map(|name| params.text(name));
    let (since, before) =
        (params.calendar.time("since", since)?, params.calendar.time("before", before)?);
    let request = LogRequest {
        wing,
        folder: project_folder(None),
        since,
        before,
        branch,
        file,
        limit: params.number("limit")?,
    };
    let log = palace.history().log(&request)?;
    params.answer(json!(log), &log.warnings)
}
