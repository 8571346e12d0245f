//! Having an LLM read conversations and propose facts, decisions and lessons. It happens only when asked.
//!
//! What is sent is masked, and is data to the model. What comes back is no more trusted: a proposal
//! must quote its drawer word for word, and then waits in `tidy`'s plan for a person.

mod exchange;

use loci_core::{DrawerNo, Error, Progress, Result, ThreadNo, Time, Voice, Warnings};
use loci_store::{IfBusy, Task, cards, proposals, purges, threads, wings};
use serde::Serialize;

use crate::context::part;

/// A prompt's messages together, and each of them, have no more bytes than this. A small model's window holds it.
const CHUNK_BYTES: usize = 8000;
const MESSAGE_BYTES: usize = 2000;

/// A token is about this many bytes.
const TOKEN: usize = 4;

/// After this many answers in a row that cannot be read, more would only cost.
const MOST_UNREADABLE: usize = 3;

part! {
    /// Proposals from an LLM.
    Dreaming
}

#[derive(Debug, Clone, Default)]
pub struct DreamRequest {
    /// By default all.
    pub wing: Option<String>,
    /// Only conversations that were active since.
    pub since: Option<Time>,
    /// About how many tokens may be sent.
    pub budget: usize,
}

/// What would be sent.
#[derive(Debug, Default, Serialize)]
pub struct DreamPlan {
    pub conversations: usize,
    pub messages: usize,
    pub requests: usize,
    /// Estimated from the bytes.
    pub tokens: usize,
    /// The messages that the budget leaves for another time.
    pub left: usize,
    #[serde(skip)]
    chunks: Vec<(ThreadNo, Vec<DrawerNo>)>,
}

#[derive(Debug, Default, Serialize)]
pub struct Dreamt {
    /// How many requests were answered.
    pub answered: usize,
    /// New lines for `tidy`'s plan.
    pub proposed: usize,
    /// Proposals that their drawers do not bear out.
    pub dropped: usize,
    /// Whether it stopped early. The next run goes on from there.
    pub is_cut_short: bool,
    pub warnings: Warnings,
}

struct Message {
    drawer: DrawerNo,
    voice: Voice,
    text: String,
}

impl Dreaming<'_> {
    /// The form that an answer must have, for a server that can hold a model to it.
    pub fn answer_schema() -> serde_json::Value {
        exchange::schema()
    }

    /// The latest conversations first. Nothing is sent.
    pub fn plan(&self, request: &DreamRequest) -> Result<DreamPlan> {
        let (store, _moment) = (&self.store, self.store.snapshot()?);
        let wing = request.wing.as_ref().map(|name| wings::find(store, name)).transpose()?;
        let (unread, mut plan) =
            (proposals::unread(store, wing, request.since)?, DreamPlan::default());
        let (mut bytes, mut room) = (0, 0);
        for &(thread, drawer) in &unread {
            let size = self.message(drawer)?.map_or(0, |message| exchange::size(&message));
            let is_other_thread = plan.chunks.last().is_none_or(|(last, _)| *last != thread);
            let opens = is_other_thread || size > room;
            let cost = size + if opens { exchange::prompt("", &[]).len() } else { 0 };
            if bytes + cost > request.budget.saturating_mul(TOKEN) {
                break;
            }
            if opens {
                plan.chunks.push((thread, Vec::new()));
                room = CHUNK_BYTES;
            }
            plan.chunks.last_mut().into_iter().for_each(|(_, drawers)| drawers.push(drawer));
            (bytes, room) = (bytes + cost, room.saturating_sub(size));
            (plan.messages, plan.conversations) =
                (plan.messages + 1, plan.conversations + usize::from(is_other_thread));
        }
        Ok(DreamPlan {
            requests: plan.chunks.len(),
            tokens: bytes / TOKEN,
            left: unread.len() - plan.messages,
            ..plan
        })
    }

    /// Sends each prompt to `ask`. Every answer is kept at once, so it may be interrupted.
    pub fn run(
        &self,
        plan: &DreamPlan,
        ask: &dyn Fn(&str) -> anyhow::Result<String>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Dreamt> {
        let store = &self.store;
        store.ensure_writable()?;
        let busy = || Error::not_found("another `loci dream` is at work; wait for it");
        let _lock = self.folder.lock(Task::Dream, IfBusy::Leave)?.ok_or_else(busy)?;
        let (mut dreamt, mut unreadable) = (Dreamt::default(), Vec::new());
        for (done, (thread, drawers)) in plan.chunks.iter().enumerate() {
            progress(Progress::Dreaming { done: done as u64, total: plan.requests as u64 });
            // A thread is read in order, so the rest of it waits too. They are read only now, since one may have been forgotten.
            let (Some(room), false) =
                (threads::require(store, *thread)?.room, unreadable.contains(thread))
            else {
                continue;
            };
            let (project, forgetting) =
                (wings::name(store, wings::of_room(store, room)?)?, purges::latest(store)?);
            let messages = drawers
                .iter()
                .filter_map(|no| self.message(*no).transpose())
                .collect::<Result<Vec<_>>>()?;
            let answer = match ask(&exchange::prompt(&project, &messages)) {
                Ok(answer) => exchange::read(&answer, &project, &messages),
                Err(cause) => {
                    dreamt.warnings.push(format!("{cause:#}"));
                    return Ok(Dreamt { is_cut_short: true, ..dreamt });
                }
            };
            let Some((sound, dropped)) = answer else {
                unreadable.push(*thread);
                if unreadable.len() >= MOST_UNREADABLE + dreamt.answered {
                    break;
                }
                continue;
            };
            store.change(|writer| {
                if purges::latest(writer)? == forgetting {
                    for proposal in &sound {
                        dreamt.proposed += usize::from(proposals::add(writer, proposal)?);
                    }
                    drawers
                        .last()
                        .map(|last| proposals::mark_read(writer, *thread, *last))
                        .transpose()?;
                }
                Ok(())
            })?;
            (dreamt.answered, dreamt.dropped) = (dreamt.answered + 1, dreamt.dropped + dropped);
        }
        let count = unreadable.len();
        dreamt.warnings.extend((count > 0).then(|| format!("{count} of the answers were not the JSON that was asked for; run it again, or use a stronger model")));
        Ok(Dreamt { is_cut_short: count > 0, ..dreamt })
    }

    /// Masked, whatever this palace was opened to reveal.
    fn message(&self, drawer: DrawerNo) -> Result<Option<Message>> {
        Ok(cards::indexable(&self.store, drawer)?.map(|it| {
            let text = it.text()[..it.text().floor_char_boundary(MESSAGE_BYTES)].to_owned();
            Message { drawer, voice: it.voice, text }
        }))
    }
}
