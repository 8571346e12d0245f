//! LongMemEval (Wu et al., 2025): one question to a haystack of chats with an assistant.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use loci_palace::Voice;
use serde::Deserialize;

use super::{Case, Haystack, Message, Question, ThreadLabels, fold_of, read_time};

#[derive(Deserialize)]
struct Record {
    question_id: String,
    question_type: String,
    question: String,
    question_date: String,
    answer_session_ids: BTreeSet<String>,
    haystack_session_ids: Vec<String>,
    haystack_dates: Vec<String>,
    haystack_sessions: Vec<Vec<Turn>>,
}

#[derive(Deserialize)]
struct Turn {
    role: String,
    content: String,
    has_answer: Option<bool>,
}

pub(super) fn read(item: &str) -> Result<Case> {
    let record: Record = serde_json::from_str(item)?;
    let (ids, dates, sessions) =
        (record.haystack_session_ids, record.haystack_dates, record.haystack_sessions);
    ensure!(
        ids.len() == sessions.len() && dates.len() == sessions.len(),
        "its sessions, their ids and their dates differ in number"
    );
    let (mut haystack, mut labels) = (Vec::new(), Vec::<ThreadLabels>::new());
    let mut messages = BTreeSet::new();
    for ((id, date), turns) in ids.into_iter().zip(dates).zip(sessions) {
        let said_at = read_time(&date)?;
        // An id that comes twice is one conversation.
        let thread = labels.iter().position(|known| known.thread == id).unwrap_or(labels.len());
        if thread == labels.len() {
            labels.push(ThreadLabels { thread: id.clone(), messages: Vec::new() });
            haystack.push(Vec::new());
        }
        for (turn, number) in turns.into_iter().zip(1..) {
            let voice = match turn.role.trim().to_lowercase().as_str() {
                "user" => Voice::User,
                "assistant" => Voice::Assistant,
                role => bail!("the role {role:?} is neither user nor assistant"),
            };
            let label = format!("{id}_{number}");
            messages.extend((turn.has_answer == Some(true)).then(|| label.clone()));
            labels[thread].messages.push(label);
            haystack[thread].push(Message { voice, author: None, text: turn.content, said_at });
        }
    }
    let question = Question {
        is_abstention: record.question_id.ends_with("_abs"),
        fold: fold_of(record.question_id.trim_end_matches("_abs")),
        id: record.question_id,
        kind: record.question_type.trim().to_lowercase(),
        text: record.question,
        now: Some(read_time(&record.question_date)?),
        threads: record.answer_session_ids,
        messages,
    };
    Ok(Case { haystack: Haystack::Threads(haystack), questions: vec![question], labels })
}
