//! The routes that ask about past work.

use loci_palace::{LogRequest, Palace, ResumeRequest, Warnings, WhyRequest};
use serde_json::{Value, json};

use super::Answer;
use super::params::{Params, spelled};
use crate::history_text::handoff_json;
use crate::hosts::project_folder;
use crate::times::Times;

fn with(mut answer: Value, warnings: &Warnings) -> Answer {
    answer["warnings"] = spelled(warnings).into();
    Ok(answer)
}

pub(super) fn why(palace: &Palace, params: &mut Params) -> Answer {
    let (target, wing, limit) =
        (params.required("path")?, params.text("wing"), params.number("limit")?);
    let why =
        palace.history().why(&WhyRequest { target, folder: project_folder(None), wing, limit })?;
    with(json!(why), &why.warnings)
}

pub(super) fn resume(palace: &Palace, params: &mut Params) -> Answer {
    let (thread, wing) = (params.text("thread"), params.text("wing"));
    let handoff = palace.history().resume(&ResumeRequest {
        thread,
        wing,
        folder: project_folder(None),
        asker: None,
    })?;
    with(handoff_json(&handoff), &handoff.warnings)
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
    with(json!(log), &log.warnings)
}
