//! Making entries, and their ids. An id may never change, since tombstones and other palaces hold it.

use loci_core::{DrawerId, Entry, Identity, ThreadId, Time, Voice};

use crate::tool_calls::{SHELL_COMMAND, SHELL_TOOL, shell_operands};

/// The id of a block of a record, which is 0 if it has one text. A short name, such as `msg-1`, holds
/// only within its thread. One of 24 bytes or more is taken to be unique, and the same in every copy.
pub(crate) fn hosted_id(format: &str, thread: &str, record: &str, block: usize) -> DrawerId {
    match record.len() {
        ..24 => DrawerId::hosted(format, &format!("{thread} {record}"), block),
        _ => DrawerId::hosted(format, record, block),
    }
}

/// For a bookmark to know a text again by. It is too short to confirm more than a good guess.
pub(crate) fn short_hash(text: &str) -> u32 {
    u32::from_str_radix(&ThreadId::new("text", &[text]).short()[..6], 16).unwrap_or_default()
}

/// An entry that is recognised by its source's id for it.
pub(crate) fn hosted(id: DrawerId, voice: Voice, text: impl Into<String>, said_at: Time) -> Entry {
    Entry::new(Identity::Hosted { id, copy: None, slot: id.to_string() }, voice, text, said_at)
}

/// For one that is disowned, of which only the id is needed.
pub(crate) fn without_text(mut entry: Entry) -> Entry {
    if entry.hosted_id().is_some() {
        entry.text.clear();
    }
    entry
}

/// The words of a person's in the result of a call, each with its question.
pub(crate) fn answered(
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
pub(crate) fn typed_command(mut command: Entry, mut output: Entry) -> [Entry; 2] {
    command.regarding = Some(SHELL_COMMAND.to_owned());
    command.operands = shell_operands(&command.text);
    (output.tool, output.operands) = (Some(SHELL_TOOL.to_owned()), command.operands.clone());
    (output.reply_to, output.found_in) = (command.hosted_id(), command.hosted_id());
    [command, output]
}

/// An entry whose source gives it no id. It is known by its thread, its text, and how often that came before.
pub(crate) fn unhosted(voice: Voice, text: impl Into<String>, said_at: Time) -> Entry {
    Entry::new(Identity::Unhosted { role: voice.to_string(), timed_in: None }, voice, text, said_at)
}
