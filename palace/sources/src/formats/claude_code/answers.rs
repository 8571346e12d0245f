//! The human words that hide in a tool's result: answers, notes, and the reason for a refusal.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::json::{self, Fields, Lenient};

/// The host writes these where a person's words would be.
const PLACEHOLDERS: [&str; 2] = ["(notes only)", "The user wants to clarify these questions."];

/// Some words, and the question that they answer. Their index is part of their id.
pub(super) type Words = Vec<(Option<String>, String)>;

/// The host's own record of what was answered.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Recorded {
    answers: Lenient<Map<String, Value>>,
    annotations: Lenient<Map<String, Value>>,
    response: Lenient<String>,
}

pub(super) fn is_placeholder(words: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| words.starts_with(placeholder))
}

/// What the user typed when refusing a call.
pub(super) fn of_rejection(text: &str) -> Words {
    const LEADS: [&str; 2] =
        ["The user provided the following reason for the rejection:", "the user said:"];
    const TRAILERS: [&str; 2] = ["\n\nNote: The user's next message", "<system-reminder>"];

    let is_refusal = text.starts_with("The user doesn't want to")
        || text.starts_with("Permission for this tool use was denied");
    let starts = LEADS.iter().filter_map(|lead| text.find(lead).map(|at| at + lead.len()));
    let Some(reason) = starts.min().filter(|_| is_refusal).map(|start| &text[start..]) else {
        return Vec::new();
    };
    let end = TRAILERS.iter().filter_map(|trailer| reason.find(trailer)).min();
    let reason = reason[..end.unwrap_or(reason.len())].trim();
    let notes = reason.lines().filter_map(|line| line.trim().strip_prefix("User notes: "));
    let notes = notes.filter(|_| is_placeholder(reason));
    [reason].into_iter().chain(notes).map(|words| (None, words.to_owned())).collect()
}

/// The user's answers to the agent's questions, and then whatever they wrote besides.
pub(super) fn of_questions(recorded: &Recorded, text: &str) -> Words {
    let mut words: Words = match recorded.answers.as_ref() {
        Some(answers) => {
            let spelled = |(question, answer): (&String, _)| {
                (Some(question.clone()), json::texts(answer).join(", "))
            };
            answers.iter().map(spelled).collect()
        }
        None => in_text(text),
    };
    let notes = recorded.annotations.iter().flatten();
    words.extend(
        notes.filter_map(|(question, it)| Some((Some(question.clone()), it.owned("notes")?))),
    );
    // Other tools have a `response` too.
    let is_answer = recorded.answers.is_some() || text.starts_with("The user responded: ");
    words.extend(recorded.response.0.clone().filter(|_| is_answer).map(|words| (None, words)));
    words
}

/// Without the host's record, they are read from `"Q"="A", "Q"="A". You can now…`.
fn in_text(text: &str) -> Words {
    const LEADS: [&str; 3] = [
        "User has answered your questions: \"",
        "Your questions have been answered: \"",
        "The user answered: \"",
    ];
    let pairs = LEADS.iter().find_map(|lead| text.strip_prefix(lead)?.rsplit_once("\". "));
    let pairs = pairs.into_iter().flat_map(|(pairs, _)| pairs.split("\", \""));
    let pairs = pairs.filter_map(|pair| pair.split_once("\"=\""));
    pairs.map(|(question, answer)| (Some(question.to_owned()), answer.to_owned())).collect()
}
