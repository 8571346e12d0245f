//! What a reader has gathered since the last batch was filed.

mod prose;

use std::collections::BTreeMap;

use loci_core::{Batch, Conversation, Entry, ThreadId, Unclosed, Voice, brief, open_private_spans};
use serde_json::Value;

use crate::json;
use crate::recall::REMINDER_MARK;
use crate::skip::Skip;

#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub(super) batch: Batch,
    pub(super) skipped: BTreeMap<Skip, u64>,
    /// About the record being read, which was filed all the same.
    pub(super) remarks: Vec<String>,
    /// Likewise, about its parts of unknown kinds.
    pub(super) unknown: Vec<String>,
}

impl Parsed {
    pub(super) fn skip(&mut self, why: Skip) {
        *self.skipped.entry(why).or_default() += 1;
    }

    /// A piece of a record. If it is no JSON, that is reported and the rest is filed.
    pub(super) fn json(&mut self, piece: &str) -> Option<Value> {
        let report = |cause| {
            self.skip(Skip::Unreadable);
            self.unknown.push(format!("a part of it is {cause}"));
        };
        json::value(&json::mend_surrogates(piece)).map_err(report).ok()
    }

    /// Adds the blocks of one message to their conversation. Most formats need nothing else.
    pub(super) fn add_message(
        &mut self,
        (id, host, key): (ThreadId, &str, &str),
        mut entries: Vec<Entry>,
    ) -> &mut Conversation {
        self.carry_private_spans(0, &mut entries);
        let conversation = self.conversation(id, host, key);
        conversation.entries.extend(entries);
        conversation
    }

    /// `host` is what `--host` matches, and `key` what `--thread` takes besides the id. Set its `folder`,
    /// and it goes to that project's wing. Entries that are put in by hand need [`Self::carry_private_spans`].
    pub(super) fn conversation(
        &mut self,
        id: ThreadId,
        host: &str,
        key: &str,
    ) -> &mut Conversation {
        let conversations = &mut self.batch.conversations;
        let at = conversations
            .iter()
            .rposition(|conversation| conversation.id == id)
            .unwrap_or_else(|| {
                conversations.push(Conversation::new(id, host, key));
                conversations.len() - 1
            });
        &mut conversations[at]
    }

    /// For a message that is filed as the assistant's because it is no one else's.
    pub(super) fn expect_assistant(&mut self, role: &str) {
        if role != "assistant" {
            self.remarks.push(format!("the role {role:?} is unknown; filed as the assistant's"));
        }
    }

    /// For a record or block of a kind that is not known to be bookkeeping. If it has prose, the
    /// host's format has changed: that is reported, and returned as an entry in no one's voice.
    pub(super) fn unknown(
        &mut self,
        kind: &str,
        record: &Value,
        entry: impl FnOnce(Voice, String) -> Entry,
    ) -> Option<Entry> {
        let Some(text) = prose::of(record) else {
            self.skip(Skip::Bookkeeping);
            return None;
        };
        let about = format!("a record of the unknown kind {:?}", brief(kind, 60));
        self.skip(Skip::Unknown);
        self.unknown.push(format!(
            "{about} has prose, which is filed as a document, since Loci cannot tell whose it is"
        ));
        let mut entry = entry(Voice::Document, text);
        (entry.regarding, entry.quotes_a_person) = (Some(about), true);
        Some(entry)
    }

    /// A host with hooks writes Loci's own reminder into the user's turn.
    pub(super) fn drop_reminders(&mut self, entries: &mut Vec<Entry>) {
        let is_reminder =
            |entry: &mut Entry| entry.voice == Voice::User && entry.text.starts_with(REMINDER_MARK);
        entries.extract_if(.., is_reminder).for_each(|_| self.skip(Skip::Recalled));
    }

    /// Carries private spans through the blocks of one message, and returns how many stay open.
    /// Tool traffic and reasoning stand apart from what is said around them.
    pub(super) fn carry_private_spans(&mut self, mut open: usize, entries: &mut [Entry]) -> usize {
        for entry in entries {
            let is_apart = entry.reply_to.is_some()
                || matches!(entry.voice, Voice::ToolCall | Voice::ToolResult | Voice::Thinking);
            entry.open_spans = if is_apart { 0 } else { open };
            let left_open = open_private_spans(entry.open_spans, &entry.text);
            let left_open = match entry.unclosed() {
                Unclosed::Hides => left_open,
                Unclosed::IsText => left_open.min(entry.open_spans),
            };
            if left_open > entry.open_spans {
                self.remarks.push(
                    "a <private> tag is left open, which hides the rest of its message".to_owned(),
                );
            }
            open = if is_apart { open } else { left_open };
        }
        open
    }

    /// For conversations that it does not have yet.
    pub(super) fn append(&mut self, other: Self) {
        self.batch.conversations.extend(other.batch.conversations);
        other
            .skipped
            .into_iter()
            .for_each(|(why, count)| *self.skipped.entry(why).or_default() += count);
    }

    pub(super) fn entries(&self) -> u64 {
        self.batch.conversations.iter().map(|conversation| conversation.entries.len() as u64).sum()
    }
}
