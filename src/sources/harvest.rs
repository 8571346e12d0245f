use std::collections::BTreeMap;

use loci_palace::{Batch, Conversation, Entry, ThreadId, Voice, open_private_spans};
use serde::Serialize;

/// Why something in a source did not become a drawer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Skip {
    /// Text that the host put into the conversation: reminders, hook output, skill bodies.
    Injected,
    /// Loci's own output, which would otherwise feed on itself.
    Recalled,
    /// Records that hold nothing said: progress, snapshots, settings.
    Bookkeeping,
    /// A prompt in the history whose transcript still exists.
    Transcribed,
    Empty,
    Private,
    Forgotten,
    /// A kind of block that this version does not know.
    Unknown,
    /// A line that was reported as bad.
    Unreadable,
}

impl Skip {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Injected => "injected by the host",
            Self::Recalled => "recalled from Loci",
            Self::Bookkeeping => "bookkeeping",
            Self::Transcribed => "also in a transcript",
            Self::Empty => "empty",
            Self::Private => "private",
            Self::Forgotten => "forgotten earlier",
            Self::Unknown => "of unknown kinds",
            Self::Unreadable => "unreadable",
        }
    }
}

/// What a reader has gathered since the last batch was filed.
#[derive(Debug, Default)]
pub(super) struct Harvest {
    pub(super) batch: Batch,
    pub(super) skipped: BTreeMap<Skip, u64>,
    /// About the record being read, which was filed all the same.
    pub(super) remarks: Vec<String>,
}

impl Harvest {
    pub(super) fn skip(&mut self, why: Skip) {
        *self.skipped.entry(why).or_default() += 1;
    }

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

    /// Carries private spans through the blocks of one message, and returns how many stay open.
    /// Tool traffic and reasoning stand apart from what is said around them.
    pub(super) fn carry_private_spans(&mut self, mut open: usize, entries: &mut [Entry]) -> usize {
        for entry in entries {
            let is_apart = entry.reply_to.is_some()
                || matches!(entry.voice, Voice::ToolCall | Voice::ToolResult | Voice::Thinking);
            entry.open_spans = if is_apart { 0 } else { open };
            let left_open = open_private_spans(entry.open_spans, &entry.text);
            if left_open > entry.open_spans {
                self.remarks.push(
                    "a <private> tag is left open, which hides the rest of its message".to_owned(),
                );
            }
            open = if is_apart { open } else { left_open };
        }
        open
    }

    pub(super) fn entries(&self) -> u64 {
        self.batch.conversations.iter().map(|conversation| conversation.entries.len() as u64).sum()
    }
}
