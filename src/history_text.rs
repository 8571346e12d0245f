//! The answers of `why`, `resume` and `log` as lines, for a person and an agent alike. Every quote is
//! on one line or under a mark, so that nothing in it can pass for part of the answer.

use loci_palace::{Calendar, CommitNote, EditNote, Handoff, Log, Said, Thread, Why, brief};
use serde_json::{Value, json};

use crate::cite;
use crate::hosts::Host;

const MOST_DECISIONS: usize = 4;
const MOST_FILES: usize = 15;
const DIFF_LINES: usize = 14;

pub(crate) enum Line {
    Heading(String),
    Text(String),
    Diff(String),
}

impl Line {
    pub(crate) fn into_text(self) -> String {
        match self {
            Self::Heading(text) => format!("## {text}"),
            Self::Text(text) => text,
            Self::Diff(text) => format!("    {text}"),
        }
    }
}

pub(crate) struct HistoryText<'a> {
    calendar: &'a Calendar,
    pub(crate) lines: Vec<Line>,
}

/// With `reopen`, which only the list of hosts can give.
pub(crate) fn handoff_json(handoff: &Handoff) -> Value {
    let mut value = json!(handoff);
    value["reopen"] = Host::reopening(&handoff.thread, handoff.folder.as_deref()).into();
    value
}

impl<'a> HistoryText<'a> {
    pub(crate) fn why(why: &Why, calendar: &'a Calendar) -> Self {
        let mut page = Self { calendar, lines: Vec::new() };
        for origin in &why.threads {
            page.thread(&origin.thread, if origin.wrote_line { "  wrote this line" } else { "" });
            page.quotes("Goal", &origin.goal, 240);
            page.quotes("Asked", &origin.request, 400);
            page.decisions(
                &origin.decisions[origin.decisions.len().saturating_sub(MOST_DECISIONS)..],
            );
            origin.edits.iter().for_each(|edit| page.edit(edit));
            page.commits(&origin.commits);
        }
        let more = why.total - why.threads.len();
        page.lines.extend(
            (more > 0).then(|| {
                Line::Text(format!("{more} more changed it; raise the limit to see them."))
            }),
        );
        page.lines.extend((!why.commits.is_empty()).then(|| Line::Heading("Commits".to_owned())));
        for CommitNote { hash, time, author, message, .. } in &why.commits {
            let author =
                author.as_deref().map(|name| format!(" {}", brief(name, 40))).unwrap_or_default();
            page.text(format!(
                "{hash:.7} {}{author}: “{}”",
                calendar.day(*time),
                brief(message, 300)
            ));
        }
        page
    }

    pub(crate) fn log(log: &Log, calendar: &'a Calendar) -> Self {
        let mut page = Self { calendar, lines: Vec::new() };
        for entry in &log.threads {
            let files = match entry.files.len() {
                0 => String::new(),
                1 => "  1 file".to_owned(),
                count => format!("  {count} files"),
            };
            page.thread(&entry.thread, &files);
            for (lead, said, most) in
                [("Asked", &entry.request, 180), ("Outcome", &entry.outcome, 220)]
            {
                page.lines.extend(said.iter().map(|it| {
                    Line::Text(format!(
                        "{lead}{}: “{}”{}",
                        cite::from_teammate(it.teammate.as_ref()),
                        brief(&it.text, most),
                        corrected(it, calendar)
                    ))
                }));
            }
            page.commits(&entry.commits);
            entry.edits.iter().for_each(|edit| page.edit(edit));
        }
        page
    }

    pub(crate) fn handoff(handoff: &Handoff, calendar: &'a Calendar) -> Self {
        let Handoff { thread, done, open, .. } = handoff;
        let mut page = Self { calendar, lines: Vec::new() };
        page.thread(thread, "");
        page.quotes("Goal", &handoff.goal, 600);
        page.quotes("Then", &handoff.requests, 400);
        let is_told =
            |said: &&Said| handoff.requests.iter().chain(&handoff.goal).all(|it| it.id != said.id);
        page.section("Decisions", |it| {
            it.decisions(&handoff.decisions.iter().filter(is_told).cloned().collect::<Vec<_>>())
        });
        page.section("Done", |it| {
            it.listing("Changed", done.files.iter());
            it.commits(&done.commits);
            it.quotes("Last passed", &done.last_passed, 200);
        });
        page.section("Failed", |it| it.quotes("Its last run", &handoff.failed, 400));
        page.section("Last reply", |it| {
            if let Some(reply) = &handoff.last_reply {
                let is_stale = handoff.requests.last().is_some_and(|it| it.said_at > reply.said_at);
                let remark = if is_stale { ", before the last request" } else { "" };
                it.text(format!("[{}]{remark}{}", reply.id.short(), corrected(reply, calendar)));
                reply
                    .text
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .for_each(|line| it.text(format!("> {line}")));
            }
        });
        page.section("Open", |it| {
            it.quotes("Not finished", &open.unanswered, 400);
            it.quotes("Stopped at", &open.stopped_at, 300);
            it.quotes("Which gave", &open.its_result, 200);
            open.plan.iter().for_each(|item| it.text(format!("Planned: “{}”", brief(item, 160))));
            it.quotes("Put off", &open.put_off, 300);
            for (holds, remark) in [
                (done.has_unchecked_edits, "No build, test or lint passed after its last edit."),
                (done.has_uncommitted_edits, "No commit of its last edit is on record."),
            ] {
                it.lines.extend(holds.then(|| Line::Text(remark.to_owned())));
            }
        });
        page.section("Since then", |it| {
            it.listing("Changed by others", handoff.changed_since.iter())
        });
        page.section("To reopen it", |it| {
            it.lines.extend(Host::reopening(thread, handoff.folder.as_deref()).map(Line::Text))
        });
        page
    }

    /// It has no heading if it has no lines.
    fn section(&mut self, heading: &str, fill: impl FnOnce(&mut Self)) {
        self.lines.push(Line::Heading(heading.to_owned()));
        fill(self);
        self.lines.pop_if(|last| matches!(last, Line::Heading(_)));
    }

    fn text(&mut self, text: String) {
        self.lines.push(Line::Text(text));
    }

    fn thread(&mut self, thread: &Thread, remark: &str) {
        let Thread { id, wing, room, branch, last_said_at, .. } = thread;
        let branch = branch
            .as_deref()
            .map(|branch| format!(" on {}", brief(branch, 60)))
            .unwrap_or_default();
        let time = self.calendar.minute(*last_said_at);
        self.lines
            .push(Line::Heading(format!("[{}] {time}  {wing}/{room}{branch}{remark}", id.short())));
    }

    fn quotes<'s>(&mut self, lead: &str, all: impl IntoIterator<Item = &'s Said>, most: usize) {
        for said in all {
            let regarding = said
                .regarding
                .as_deref()
                .map(|it| format!(" (re “{}”)", brief(it, 100)))
                .unwrap_or_default();
            let from = cite::from_teammate(said.teammate.as_ref());
            self.text(format!(
                "{lead} [{}]{from}{regarding}: “{}”{}",
                said.id.short(),
                brief(&said.text, most),
                corrected(said, self.calendar)
            ));
        }
    }

    fn decisions(&mut self, decisions: &[Said]) {
        for said in decisions {
            let kind = said.decision.map(|kind| kind.as_str()).unwrap_or_default();
            let whose = if said.teammate.is_some() { "A" } else { "The user's" };
            self.quotes(&format!("{whose} {kind}"), [said], 300);
        }
    }

    fn commits(&mut self, commits: &[CommitNote]) {
        let each: Vec<String> = commits
            .iter()
            .map(|it| format!("{:.7} “{}”", it.hash, brief(&it.message, 72)))
            .collect();
        self.listing("Committed", each.iter());
    }

    fn listing<'s>(&mut self, lead: &str, items: impl ExactSizeIterator<Item = &'s String>) {
        let more = items.len().saturating_sub(MOST_FILES);
        let shown: Vec<String> = items.take(MOST_FILES).map(|item| brief(item, 160)).collect();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        self.lines.extend(
            (!shown.is_empty()).then(|| Line::Text(format!("{lead}: {}{more}", shown.join(", ")))),
        );
    }

    fn edit(&mut self, EditNote { id, path, diff, corrected_by, .. }: &EditNote) {
        let corrected = corrected_by
            .as_ref()
            .map(|it| format!(", corrected {}", cite::correction(it, self.calendar)));
        self.text(format!(
            "Edit [{}] {}{}",
            id.short(),
            brief(path, 160),
            corrected.unwrap_or_default()
        ));
        let lines: Vec<&str> = diff.lines().skip_while(|line| *line == "@@").collect();
        self.lines
            .extend(lines.iter().take(DIFF_LINES).map(|line| Line::Diff(format!("{line:.200}"))));
        let more = lines.len().saturating_sub(DIFF_LINES);
        self.lines.extend((more > 0).then(|| Line::Diff(format!("… {more} more lines"))));
    }
}

fn corrected(said: &Said, calendar: &Calendar) -> String {
    said.corrected_by
        .as_ref()
        .map(|it| format!(", corrected {}", cite::correction(it, calendar)))
        .unwrap_or_default()
}
