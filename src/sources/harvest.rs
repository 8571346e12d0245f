use std::collections::BTreeMap;

use loci_palace::{
    Batch, Conversation, DrawerId, Entry, Identity, ThreadId, Time, Unclosed, Voice,
    open_private_spans,
};
use serde::Serialize;
use serde_json::Value;

use super::{prose, shell};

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
    /// A kind of record or block that this version does not know. Its prose is kept all the same.
    Unknown,
    /// A line that was reported as bad.
    Unreadable,
    /// A file in a folder that is too large to be one that someone wrote.
    TooLarge,
    Excluded,
}

impl Skip {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Injected => "injected by the host",
            Self::Recalled => "recalled from Loci",
            Self::Bookkeeping => "bookkeeping",
            Self::Transcribed => "also in a transcript",
            Self::Empty => "empty",
            Self::Excluded => "excluded",
            Self::Private => "private",
            Self::Forgotten => "forgotten earlier",
            Self::Unknown => "of unknown kinds, but for their prose",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "over 1 MB",
        }
    }
}

/// The id of a block of a record. A short name, such as `msg-1`, holds only within its thread,
/// while a long one is the same in every copy of the record.
pub(super) fn hosted_id(format: &str, thread: &str, record: &str, block: usize) -> DrawerId {
    match record.len() {
        ..24 => DrawerId::hosted(format, &format!("{thread} {record}"), block),
        _ => DrawerId::hosted(format, record, block),
    }
}

/// For a bookmark to know a text again by. It is too short to confirm more than a good guess.
pub(super) fn short_hash(text: &str) -> u32 {
    u32::from_str_radix(&ThreadId::new("text", &[text]).short()[..6], 16).unwrap_or_default()
}

/// An entry that is recognised by its id alone.
pub(super) fn hosted(id: DrawerId, voice: Voice, text: impl Into<String>, said_at: Time) -> Entry {
    Entry::new(Identity::Hosted { id, copy: None, slot: id.to_string() }, voice, text, said_at)
}

/// For one that is disowned, of which only the id is needed.
pub(super) fn without_text(mut entry: Entry) -> Entry {
    if entry.hosted_id().is_some() {
        entry.text.clear();
    }
    entry
}

/// The words of a person's in the result of a call, each with its question.
pub(super) fn answered(
    call: DrawerId,
    answers: Vec<(Option<String>, String)>,
    at: Time,
) -> impl Iterator<Item = Entry> {
    answers.into_iter().enumerate().map(move |(index, (question, words))| {
        let mut answer = hosted(call.part(0).part(index), Voice::User, words, at);
        (answer.reply_to, answer.regarding, answer.found_in) =
            (Some(call), question, Some(call.part(0)));
        answer
    })
}

/// Makes two entries a shell command that the user typed, and its output.
pub(super) fn typed_command(mut command: Entry, mut output: Entry) -> [Entry; 2] {
    command.regarding = Some(shell::COMMAND.to_owned());
    command.operands = shell::operands(&command.text);
    (output.tool, output.operands) = (Some(shell::TOOL.to_owned()), command.operands.clone());
    (output.reply_to, output.found_in) = (command.hosted_id(), command.hosted_id());
    [command, output]
}

/// What a reader has gathered since the last batch was filed.
#[derive(Debug, Default)]
pub(super) struct Harvest {
    pub(super) batch: Batch,
    pub(super) skipped: BTreeMap<Skip, u64>,
    /// About the record being read, which was filed all the same.
    pub(super) remarks: Vec<String>,
    /// Likewise, about its parts of unknown kinds.
    pub(super) unknown: Vec<String>,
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
        let about = format!("a record of the unknown kind {:?}", loci_palace::brief(kind, 60));
        self.skip(Skip::Unknown);
        self.unknown.push(format!(
            "{about} has prose, which is filed as a document, since Loci cannot tell whose it is"
        ));
        let mut entry = entry(Voice::Document, text);
        (entry.regarding, entry.quotes_a_person) = (Some(about), true);
        Some(entry)
    }

    pub(super) fn drop_reminders(&mut self, entries: &mut Vec<Entry>) {
        let is_reminder = |entry: &mut Entry| {
            entry.voice == Voice::User && entry.text.starts_with(super::REMINDER_MARK)
        };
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

    pub(super) fn entries(&self) -> u64 {
        self.batch.conversations.iter().map(|conversation| conversation.entries.len() as u64).sum()
    }
}
