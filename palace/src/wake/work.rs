//! Where one thread's work stopped.

use std::collections::HashSet;

use loci_core::{Drawer, Result, Step, ThreadNo, Voice, brief, is_absolute, request};
use loci_store::{Store, Stretch, ThreadRow, cards, recent, threads};

use super::Author;
use super::edits::edited;
use super::page::Line;
use crate::plan;
use crate::turns::{final_reply, last_nudge, requests, successful_calls, upstaged_by};

/// How many drawers are looked at from each end, so that a long thread costs no more than this.
const GLANCE: usize = 60;
const LOOK_BACK: usize = 1500;

/// How many of the last prompts are looked through for requests.
const PROMPTS: usize = 200;

/// Only the edits of the latest subagents are listed.
const MOST_SUBAGENTS: usize = 5;
const MOST_FILES: usize = 12;
const MOST_PLAN_ITEMS: usize = 8;

/// How many requests are repeated after a compaction.
const LATEST_REQUESTS: usize = 4;

pub(super) struct Work {
    thread: ThreadRow,
    /// Its first drawers, and its last.
    opening: Vec<Step>,
    last: Option<Step>,
    first_request: Option<Drawer>,
}

impl Work {
    pub(super) fn read(store: &Store, thread: ThreadNo) -> Result<Self> {
        let opening = recent::steps(store, thread, Stretch::First, GLANCE)?;
        let first_request = requests(store, opening.iter()).next().transpose()?;
        Ok(Self {
            thread: threads::require(store, thread)?,
            opening,
            last: recent::steps(store, thread, Stretch::Last, 1)?.pop(),
            first_request,
        })
    }

    /// Not a warm-up, nor a one-line trial: something was done, or said at some length.
    pub(super) fn is_substantive(&self, store: &Store) -> Result<bool> {
        let count = |voice| self.opening.iter().filter(|step| step.voice == voice).count();
        if self.opening.len() == GLANCE || count(Voice::ToolCall) >= 3 {
            return Ok(true);
        }
        for step in &self.opening {
            if !edited(store, &self.thread, step)?.is_empty() {
                return Ok(true);
            }
        }
        let Some(request) = &self.first_request else { return Ok(false) };
        let replies = self.opening.iter().filter(|step| step.voice == Voice::Assistant);
        let asked = request::count_words(&request.text);
        let (enough, mut replied) = (if asked >= 5 { 12 } else { 40 }, 0);
        for reply in replies {
            replied += cards::get(store, reply.no)?.map_or(0, |it| request::count_words(&it.text));
            if replied >= enough {
                return Ok(true);
            }
        }
        // It was cut off before any reply.
        Ok(asked >= 8 && count(Voice::Assistant) == 0)
    }

    pub(super) fn has_request(&self) -> bool {
        self.first_request.is_some()
    }

    /// Whether a person asked for anything in it, in however few words.
    pub(super) fn was_asked(&self, store: &Store) -> Result<bool> {
        if self.has_request() || !self.last_requests(store, 1)?.is_empty() {
            return Ok(true);
        }
        Ok(last_nudge(store, &recent::steps(store, self.thread.no, Stretch::Last, LOOK_BACK)?)?
            .is_some())
    }

    pub(super) fn no(&self) -> ThreadNo {
        self.thread.no
    }

    pub(super) fn is_on(&self, branch: Option<&str>) -> bool {
        branch.is_some() && self.thread.facts.branch.as_deref() == branch
    }

    /// The latest first.
    fn last_requests(&self, store: &Store, count: usize) -> Result<Vec<Drawer>> {
        let prompts = recent::steps(store, self.thread.no, Stretch::Prompts, PROMPTS)?;
        requests(store, prompts.iter().rev()).take(count).collect()
    }

    /// Whether a thread that is already listed holds all of this one, as one resumed from it does.
    pub(super) fn is_continued_in(&self, store: &Store, listed: &[Self]) -> Result<bool> {
        for other in listed {
            if let Some(last) = &self.last
                && threads::position(store, other.thread.no, last.no)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn title(&self, author: &Author) -> String {
        let teammate =
            self.first_request.as_ref().and_then(|request| request.card.teammate.as_ref());
        let facts = &self.thread.facts;
        let title = facts
            .title
            .as_ref()
            .map(|(_, title)| title)
            .or(self.first_request.as_ref().map(|request| &request.text));
        format!(
            "[{}] {}{}{}{}",
            self.thread.id.short(),
            self.last.as_ref().map(|last| author.calendar.minute(last.said_at)).unwrap_or_default(),
            facts
                .branch
                .as_ref()
                .map(|branch| format!(" on {}", brief(branch, 60)))
                .unwrap_or_default(),
            teammate.map(|name| format!(" of teammate {name}")).unwrap_or_default(),
            title.map(|title| format!(": {}", brief(title, 70))).unwrap_or_default(),
        )
    }

    /// The foremost thread is quoted at more length. The last conversation's last request is never left out.
    pub(super) fn account(
        &self,
        author: &Author,
        is_foremost: bool,
        is_last: bool,
    ) -> Result<Vec<Line>> {
        let store = author.store;
        let steps = recent::steps(store, self.thread.no, Stretch::Last, LOOK_BACK)?;
        // What lasts comes first, so only a page with room to spare quotes at length.
        let scale = if is_foremost { 2 } else { 1 };
        let last_request = self.last_requests(store, 1)?.pop();
        let nudge = if is_last { last_nudge(store, &steps)? } else { None };
        let asked = nudge.as_ref().or(last_request.as_ref());
        let since = asked.and_then(|asked| steps.iter().position(|step| step.id == asked.card.id));

        let mut lines = vec![Line::heading(format!("### Thread {}", self.title(author)))];
        let requests = [
            ("- Opening request", self.first_request.as_ref()),
            (
                "- Last request",
                last_request.as_ref().filter(|_| last_request != self.first_request),
            ),
            (if last_request.is_some() { "- Then" } else { "- Last request" }, nudge.as_ref()),
        ];
        for (lead, request) in requests.into_iter().filter_map(|(lead, it)| Some((lead, it?))) {
            let is_assured = is_last && [asked, last_request.as_ref()].contains(&Some(request));
            lines.push(author.quote(lead, request, 160, 200 * scale).assured(is_assured));
        }
        match final_reply(store, &steps[since.unwrap_or(0)..])? {
            Some(reply) => {
                // A remark on a background task is not the last word.
                let reply = upstaged_by(&reply, store, &steps)?.unwrap_or(reply);
                lines.push(author.quote("- Final reply", &reply, 200, 300 * scale));
            }
            None => {
                lines.push(Line::plain("- No reply to that request is on record.".to_owned()));
                lines.extend(
                    final_reply(store, &steps)?
                        .map(|reply| author.quote("- Reply before it", &reply, 200, 200 * scale)),
                );
            }
        }
        let last_act =
            steps.iter().rfind(|step| matches!(step.voice, Voice::Assistant | Voice::ToolCall));
        if let Some(Step { no, tool: Some(tool), .. }) = last_act {
            let lead = format!("- Stopped mid-turn, at a call to {}", brief(tool, 60));
            lines.push(author.quote(&lead, &cards::require(store, *no)?, 120, 200));
        }
        lines.extend(self.loose_ends(store, &steps)?);
        Ok(lines)
    }

    /// What the thread itself needs to go on, once its context is gone.
    pub(super) fn resumption(&self, author: &Author) -> Result<Vec<Line>> {
        let steps = recent::steps(author.store, self.thread.no, Stretch::Last, LOOK_BACK)?;
        let latest = self.last_requests(author.store, LATEST_REQUESTS)?;
        let opening = self.first_request.iter().filter(|first| !latest.contains(first));
        let mut lines: Vec<Line> =
            opening.map(|first| author.quote("- Opening request", first, 400, 1200)).collect();
        for (age, request) in latest.iter().enumerate().rev() {
            lines.push(author.quote("- Request", request, 400, 1200).assured(age == 0));
        }
        lines.extend(self.loose_ends(author.store, &steps)?);
        Ok(lines)
    }

    /// The files that were edited, the latest first, and the plan's unfinished items.
    fn loose_ends(&self, store: &Store, steps: &[Step]) -> Result<Vec<Line>> {
        let mut edits = Vec::new();
        let mut note_edits = |thread, steps: &[Step]| -> Result<()> {
            for call in successful_calls(steps) {
                edits.push((call.said_at, edited(store, thread, call)?));
            }
            Ok(())
        };
        note_edits(&self.thread, steps)?;
        let subagents = threads::subagents(store, self.thread.id)?;
        for subagent in subagents.iter().rev().take(MOST_SUBAGENTS) {
            note_edits(
                subagent,
                &recent::steps(store, subagent.no, Stretch::Last, LOOK_BACK / MOST_SUBAGENTS)?,
            )?;
        }
        edits.sort_by_key(|(said_at, _)| *said_at);
        let mut seen = HashSet::new();
        let mut files: Vec<String> = edits.into_iter().rev().flat_map(|(_, files)| files).collect();
        files.retain(|file| seen.insert(file.clone()));
        // A path that is still absolute lies outside the project.
        files.sort_by_key(|file| is_absolute(file));

        // A long chat is not gone through for a plan that it cannot have.
        let has_tools = steps.iter().any(|step| step.voice == Voice::ToolCall);
        let plan = if has_tools { plan::unfinished(store, self.thread.no)? } else { Vec::new() };
        let items: Vec<String> =
            plan.iter().map(|item| format!("“{}”", brief(item, 120))).collect();
        let files: Vec<String> = files.iter().map(|file| brief(file, 120)).collect();
        Ok([
            listing("Edited", &files, MOST_FILES),
            listing("Unfinished plan items", &items, MOST_PLAN_ITEMS),
        ]
        .into_iter()
        .flatten()
        .collect())
    }
}

fn listing(lead: &str, items: &[String], most: usize) -> Option<Line> {
    let (shown, rest) = items.split_at(items.len().min(most));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!shown.is_empty()).then(|| Line::plain(format!("- {lead}: {}{more}", shown.join(", "))))
}
