//! Prompts that were typed while the agent worked.
//!
//! Each is an `enqueue` record. A `dequeue` starts a turn with it, and a `user` record follows. A
//! `remove` hands it to the turn that is running, and only some versions then write it again, as an
//! attachment. A `popAll` or `popOne` takes it back.

use loci_core::{DrawerId, Time};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::FORMAT;
use super::wire::Record;
use crate::formats::common::{FileContext, blocks, short_hash};

/// Bounds a bookmark's size.
const MOST_WAITING: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    waiting: Vec<Queued>,
    /// Since the agent last spoke. Their attachments may still come.
    delivered: Vec<Queued>,
    /// How many `enqueue` records there have been.
    enqueued: u64,
    /// Whether the next prompt comes from the queue.
    is_dequeuing: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Queued {
    number: u64,
    at: Time,
    /// A prompt with an image has no text here.
    hash: Option<u32>,
    /// The host's own notices wait behind all prompts.
    is_notice: bool,
    has_attachment: bool,
    /// None if an earlier run read it.
    #[serde(skip)]
    content: Option<Box<RawValue>>,
}

/// A prompt that the running turn has taken.
pub(super) struct Delivered {
    /// Stands for the `uuid` that it lacks.
    pub(super) key: String,
    pub(super) typed_at: Time,
    pub(super) content: Box<RawValue>,
}

fn text_of(content: &RawValue) -> String {
    blocks(content).into_iter().filter_map(|block| block.text.0).collect()
}

fn hash_of(content: &RawValue) -> u32 {
    short_hash(text_of(content).trim())
}

impl Queued {
    fn key(&self, session: &str) -> String {
        format!("queued {session} {} {}", self.at.millis(), self.number)
    }
}

impl Queue {
    pub(super) fn is_undecided(&self) -> bool {
        !self.delivered.is_empty()
    }

    /// Takes a `queue-operation`.
    pub(super) fn operate(
        &mut self,
        record: &Record,
        (session, at): (&str, Time),
        context: &FileContext,
    ) -> Option<Delivered> {
        let hash = record.content.map(hash_of);
        let queued = |number| Queued {
            number,
            at,
            hash,
            is_notice: record
                .content
                .is_some_and(|it| text_of(it).starts_with("<task-notification")),
            has_attachment: false,
            content: record.content.map(RawValue::to_owned),
        };
        match record.operation.text()? {
            "enqueue" => {
                self.enqueued += 1;
                self.waiting.drain(..self.waiting.len().saturating_sub(MOST_WAITING));
                self.waiting.push(queued(self.enqueued));
            }
            "dequeue" => (_, self.is_dequeuing) = (self.take(None), true),
            "popAll" if hash.is_none() => self.waiting.retain(|queued| queued.is_notice),
            "remove" if record.reason.text().is_none_or(|why| why.starts_with("absorbed")) => {
                let mut taken = self.take(hash).or_else(|| Some(queued(0)));
                let taken = taken.take_if(|taken| !taken.has_attachment && taken.hash.is_some())?;
                let content = record.content.map(RawValue::to_owned).or(taken.content.clone());
                let content = content.or_else(|| enqueued_content(taken.number, context))?;
                let delivered = Delivered { key: taken.key(session), typed_at: taken.at, content };
                self.delivered.push(taken);
                return Some(delivered);
            }
            _ => _ = self.take(hash),
        }
        None
    }

    /// The one with this text, or without a text, the next in turn.
    fn take(&mut self, hash: Option<u32>) -> Option<Queued> {
        let waiting = self.waiting.iter();
        let at = match hash {
            Some(_) => waiting.clone().position(|queued| queued.hash == hash),
            None => {
                waiting.enumerate().min_by_key(|(_, queued)| queued.is_notice).map(|(at, _)| at)
            }
        };
        Some(self.waiting.remove(at?))
    }

    /// Takes an attachment's prompt. If it has been filed already, returns its key and when it was typed.
    pub(super) fn attach(&mut self, prompt: &RawValue, session: &str) -> Option<(String, Time)> {
        let hash = Some(hash_of(prompt));
        if let Some(at) = self.delivered.iter().position(|queued| queued.hash == hash) {
            let queued = self.delivered.remove(at);
            return Some((queued.key(session), queued.at));
        }
        let mut waiting = self.waiting.iter_mut().filter(|queued| !queued.has_attachment);
        waiting.find(|queued| queued.hash == hash)?.has_attachment = true;
        None
    }

    pub(super) fn note_reply(&mut self) {
        self.delivered.clear();
    }

    /// Takes a prompt that opens a turn. If it was typed at rest, whatever still waits was lost with
    /// an earlier process.
    pub(super) fn note_prompt(&mut self) {
        if !std::mem::take(&mut self.is_dequeuing) {
            self.waiting.clear();
        }
    }
}

pub(super) fn id(key: &str, block: usize) -> DrawerId {
    DrawerId::hosted(FORMAT, key, block)
}

fn enqueued_content(number: u64, context: &FileContext) -> Option<Box<RawValue>> {
    let mut met = 0;
    let record = context.find_record("enqueue", |record| {
        let is_one = record["type"] == "queue-operation" && record["operation"] == "enqueue";
        met += u64::from(is_one);
        is_one && met == number
    })?;
    RawValue::from_string(record["content"].to_string()).ok()
}
