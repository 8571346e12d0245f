//! `why`, `resume` and `log`.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};
use loci_palace::{LogRequest, ResumeRequest, WhyRequest};

use super::app::App;
use super::render;
use super::terminal::{BOLD, Out, inert, paint};
use crate::history_text::{HistoryText, Line, handoff_json};
use crate::times::Times;

#[derive(clap::Args)]
#[command(after_help = "Example: loci why src/fares.rs:42")]
pub(super) struct WhyArgs {
    /// A file, which need not exist any more, and after a colon a line's number
    #[arg(value_name = "PATH[:LINE]")]
    target: String,
    /// The project [default: the file's]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
    /// How many conversations at most [default: 5]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci resume --wing harbour")]
pub(super) struct ResumeArgs {
    /// A conversation's id, Loci's or its host's [default: the latest]
    thread: Option<String>,
    /// Whose latest [default: the current folder's, or any]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "Example: loci log --since monday")]
pub(super) struct LogArgs {
    /// Only what was done at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only what was done earlier than this
    #[arg(long, value_name = "TIME")]
    before: Option<String>,
    /// Only conversations on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Only those that changed this file or folder, with the edits as diffs
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// The project [default: the current folder's, or all]
    #[arg(long, value_name = "NAME")]
    wing: Option<String>,
    /// How many conversations at most [default: 20, or all with --since]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

fn here() -> Result<PathBuf> {
    std::env::current_dir().context("the current folder is gone; change to another")
}

pub(super) fn why(app: &App, WhyArgs { target, wing, limit }: WhyArgs) -> Result<()> {
    let why = app.open()?.history().why(&WhyRequest { target, folder: here()?, wing, limit })?;
    app.warn(&why.warnings);
    app.print(&why, |out| describe(out, &HistoryText::why(&why, &app.calendar)))
}

pub(super) fn resume(app: &App, ResumeArgs { thread, wing }: ResumeArgs) -> Result<()> {
    let request =
        ResumeRequest { thread, wing, folder: here()?, asker: crate::hosts::own_session() };
    let handoff = app.open()?.history().resume(&request)?;
    app.warn(&handoff.warnings);
    app.print(&handoff_json(&handoff), |out| {
        describe(out, &HistoryText::handoff(&handoff, &app.calendar))
    })
}

pub(super) fn log(
    app: &App,
    LogArgs { since, before, branch, file, wing, limit }: LogArgs,
) -> Result<()> {
    let (since, before) =
        (app.calendar.time("--since", since)?, app.calendar.time("--before", before)?);
    let log = app.open()?.history().log(&LogRequest {
        wing,
        folder: here()?,
        since,
        before,
        branch,
        file,
        limit,
    })?;
    app.warn(&log.warnings);
    app.print(&log, |out| match log.threads.is_empty() {
        true => writeln!(out, "No conversations."),
        false => describe(out, &HistoryText::log(&log, &app.calendar)),
    })
}

pub(super) fn describe(out: Out, page: &HistoryText) -> io::Result<()> {
    page.lines.iter().enumerate().try_for_each(|(at, line)| match line {
        Line::Heading(text) => {
            writeln!(out, "{}{}", if at > 0 { "\n" } else { "" }, paint(BOLD, text))
        }
        Line::Text(text) => writeln!(out, "  {}", inert(text)),
        Line::Diff(text) => render::diff(out, "    ", text),
    })
}
