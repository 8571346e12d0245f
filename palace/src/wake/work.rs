//! Where one thread's work stopped.

use std::collections::HashSet;

use super::page::Line;
use super::{Author, plan, request};
use crate::drawer::Drawer;
use crate::error::Result;
use crate::id::ThreadNo;
use crate::store::{Step, Store, ThreadRow};
use crate::text::brief;
use crate::vocabulary::{EDITORS, Voice};

/// How many drawers are looked at from each end, so that a long thread costs no more than this.
const GLANCE: usize = 60;
const LOOK_BACK: usize = 1500;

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
        let opening = store.steps(thread, false, GLANCE)?;
        let first_request =
            requests(store, opening.iter()).next().transpose()?.map(|(_, drawer)| drawer);
        Ok(Self {
            thread: store.thread_at(thread)?,
            opening,
            last: store.steps(thread, true, 1)?.pop(),
            first_request,
        })
    }

    /// Not a warm-up, nor a one-line trial: something was done, or said at some length.
    pub(super) fn is_substantive(&self, store: &Store) -> Result<bool> {
        let count = |voice| self.opening.iter().filter(|step| step.voice == voice).count();
        if self.opening.len() == GLANCE
            || count(Voice::ToolCall) >= 3
            || self.opening.iter().any(is_edit)
        {
            return Ok(true);
        }
        let Some(request) = &self.first_request else { return Ok(false) };
        let replies = self.opening.iter().filter(|step| step.voice == Voice::Assistant);
        let replies = store.drawers(replies.map(|step| step.no))?;
        let replied: usize = replies.iter().map(|reply| request::count_words(&reply.text)).sum();
        Ok(match request::count_words(&request.text) {
            // It was cut off before any reply.
            8.. if replies.is_empty() => true,
            5.. => replied >= 12,
            _ => replied >= 40,
        })
    }

    pub(super) fn has_request(&self) -> bool {
        self.first_request.is_some()
    }

    /// Whether a thread that is already listed holds all of this one, as one resumed from it does.
    pub(super) fn is_continued_in(&self, store: &Store, listed: &[Self]) -> Result<bool> {
        for other in listed {
            if let Some(last) = &self.last
                && store.position(other.thread.no, last.no)?.is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn title(&self, author: &Author) -> String {
        let facts = &self.thread.facts;
        let title = facts
            .title
            .as_ref()
            .map(|(_, title)| title)
            .or(self.first_request.as_ref().map(|request| &request.text));
        format!(
            "[{}] {}{}{}",
            self.thread.id.short(),
            self.last.as_ref().map(|last| author.calendar.minute(last.said_at)).unwrap_or_default(),
            facts
                .branch
                .as_ref()
                .map(|branch| format!(" on {}", brief(branch, 60)))
                .unwrap_or_default(),
            title.map(|title| format!(": {}", brief(title, 70))).unwrap_or_default(),
        )
    }

    /// The latest thread is quoted at more length.
    pub(super) fn account(&self, author: &Author, is_latest: bool) -> Result<Vec<Line>> {
        let store = author.store;
        let steps = store.steps(self.thread.no, true, LOOK_BACK)?;
        let scale = if is_latest { 2 } else { 1 };
        let (asked_at, last_request) =
            requests(store, steps.iter().rev()).next().transpose()?.unzip();
        let last_request = last_request.filter(|last| self.first_request.as_ref() != Some(last));

        let mut lines = vec![Line::plain(format!("### Thread {}", self.title(author)))];
        let requests =
            [("- Opening request", &self.first_request), ("- Last request", &last_request)];
        for (lead, request) in requests {
            lines.extend(
                request
                    .as_ref()
                    .map(|request| author.quote(lead, request, 160 * scale, 400 * scale)),
            );
        }
        let since = asked_at.and_then(|asked| steps.iter().position(|step| step.no == asked.no));
        match final_reply(store, &steps[since.unwrap_or(0)..])? {
            Some(reply) => {
                lines.extend(
                    upstaged_by(&reply, store, &steps)?
                        .map(|report| author.quote("- Report", &report, 300 * scale, 900 * scale)),
                );
                lines.push(author.quote("- Final reply", &reply, 300 * scale, 900 * scale));
            }
            None => {
                lines.push(Line::plain("- No reply to that request is on record.".to_owned()));
                lines.extend(final_reply(store, &steps)?.map(|reply| {
                    author.quote("- Reply before it", &reply, 200 * scale, 600 * scale)
                }));
            }
        }
        let last_act =
            steps.iter().rfind(|step| matches!(step.voice, Voice::Assistant | Voice::ToolCall));
        if let Some(Step { no, tool: Some(tool), .. }) = last_act {
            let lead = format!("- Stopped mid-turn, at a call to {}", brief(tool, 60));
            lines.push(author.quote(&lead, &store.drawer_at(*no)?, 120, 200));
        }
        lines.extend(self.loose_ends(store, &steps)?);
        Ok(lines)
    }

    /// What the thread itself needs to go on, once its context is gone.
    pub(super) fn resumption(&self, author: &Author) -> Result<Vec<Line>> {
        let steps = author.store.steps(self.thread.no, true, LOOK_BACK)?;
        let latest = requests(author.store, steps.iter().rev())
            .take(LATEST_REQUESTS)
            .collect::<Result<Vec<_>>>()?;
        let opening = self
            .first_request
            .as_ref()
            .filter(|first| latest.iter().all(|(_, request)| request != *first));
        let mut lines: Vec<Line> = opening
            .map(|first| author.quote("- Opening request", first, 400, 1200))
            .into_iter()
            .collect();
        lines.extend(
            latest.iter().rev().map(|(_, request)| author.quote("- Request", request, 400, 1200)),
        );
        lines.extend(self.loose_ends(author.store, &steps)?);
        Ok(lines)
    }

    /// The files that were edited, the latest first, and the plan's unfinished items.
    fn loose_ends(&self, store: &Store, steps: &[Step]) -> Result<Vec<Line>> {
        let calls = successful_calls(steps);
        let mut edits: Vec<Step> =
            calls.iter().copied().filter(|call| is_edit(call)).cloned().collect();
        for subagent in store.subagents(self.thread.id)?.iter().rev().take(MOST_SUBAGENTS) {
            let steps = store.steps(subagent.no, true, LOOK_BACK / MOST_SUBAGENTS)?;
            edits
                .extend(successful_calls(&steps).into_iter().filter(|call| is_edit(call)).cloned());
        }
        edits.sort_by_key(|edit| edit.said_at);
        let mut seen = HashSet::new();
        let mut files = edits
            .iter()
            .rev()
            .map(|edit| store.paths(edit.no))
            .collect::<Result<Vec<_>>>()?
            .concat();
        files.retain(|file| seen.insert(file.clone()));
        // A path that is still absolute lies outside the project.
        files.sort_by_key(|file| file.starts_with('/') || file.get(1..2) == Some(":"));

        let items: Vec<String> = plan::unfinished(store, steps, &calls)?
            .iter()
            .map(|item| format!("“{}”", brief(item, 120)))
            .collect();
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

fn is_edit(step: &Step) -> bool {
    step.voice == Voice::ToolCall
        && step.tool.as_deref().is_some_and(|tool| EDITORS.contains(&tool))
}

fn successful_calls(steps: &[Step]) -> Vec<&Step> {
    let failed: HashSet<_> =
        steps.iter().filter(|step| step.is_error).filter_map(|step| step.reply_to).collect();
    steps
        .iter()
        .filter(|step| step.voice == Voice::ToolCall && !failed.contains(&step.id))
        .collect()
}

/// The prompts among `steps` that ask for something. An answer to the agent's question does not,
/// nor does a shell command or a setting such as `/model opus`.
fn requests<'a>(
    store: &'a Store,
    steps: impl Iterator<Item = &'a Step>,
) -> impl Iterator<Item = Result<(&'a Step, Drawer)>> {
    let is_request = |drawer: &Drawer| {
        let is_command =
            |command: &str| !command.starts_with('/') || request::count_words(&drawer.text) < 3;
        !drawer.card.regarding.as_deref().is_some_and(is_command) && request::is_real(&drawer.text)
    };
    steps
        .filter(|step| step.voice == Voice::User && step.reply_to.is_none())
        .map(|step| Ok((step, store.drawer_at(step.no)?)))
        .filter(move |read| read.as_ref().map_or(true, |(_, drawer)| is_request(drawer)))
}

/// The last reply, unless it only returns a pleasantry: a few words after a prompt that asked for
/// nothing, with no work between.
fn final_reply(store: &Store, steps: &[Step]) -> Result<Option<Drawer>> {
    const COURTESY: usize = 200;

    let mut courtesy = None;
    for turn in steps.chunk_by(|_, next| next.voice != Voice::User || next.reply_to.is_some()).rev()
    {
        let Some(reply) = turn.iter().rfind(|step| step.voice == Voice::Assistant) else {
            continue;
        };
        let reply = store.drawer_at(reply.no)?;
        let did_work = turn.iter().any(|step| step.voice == Voice::ToolCall);
        if did_work || reply.text.len() > COURTESY || requests(store, turn.iter()).next().is_some()
        {
            return Ok(Some(reply));
        }
        courtesy = courtesy.or(Some(reply));
    }
    Ok(courtesy)
}

/// A longer reply just before the final one. An agent reports on its work, and may then be woken
/// to remark on a background task.
fn upstaged_by(last: &Drawer, store: &Store, steps: &[Step]) -> Result<Option<Drawer>> {
    let before = steps.iter().rev().skip_while(|step| step.id != last.card.id).skip(1);
    let run = before.take_while(|step| !matches!(step.voice, Voice::User | Voice::ToolCall));
    let replies = store
        .drawers(run.filter(|step| step.voice == Voice::Assistant).take(8).map(|step| step.no))?;
    Ok(replies
        .into_iter()
        .max_by_key(|reply| reply.text.len())
        .filter(|reply| reply.text.len() > last.text.len()))
}
