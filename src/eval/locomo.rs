//! LoCoMo (Maharana et al., 2024): many questions to months of talk between two people.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use loci_palace::Voice;
use serde::Deserialize;
use serde_json::Value;

use super::{Case, Haystack, Message, Question, ThreadLabels, fold_of, read_time};

#[derive(Deserialize)]
struct Record {
    sample_id: String,
    /// `session_N` and `session_N_date_time`, among other keys.
    conversation: BTreeMap<String, Value>,
    qa: Vec<Ask>,
}

#[derive(Deserialize)]
struct Turn {
    speaker: String,
    dia_id: String,
    text: String,
    blip_caption: Option<String>,
}

#[derive(Deserialize)]
struct Ask {
    question: String,
    #[serde(default)]
    evidence: Vec<String>,
    category: u8,
}

pub(super) fn read(item: &str) -> Result<Case> {
    let Record { sample_id, conversation, qa } = serde_json::from_str(item)?;
    let numbered =
        |key: &String| Some((key.strip_prefix("session_")?.parse::<u32>().ok()?, key.clone()));
    let (mut haystack, mut labels) = (Vec::new(), Vec::new());
    for (_, key) in conversation.keys().filter_map(numbered).collect::<BTreeSet<_>>() {
        let date = conversation.get(&format!("{key}_date_time")).and_then(Value::as_str);
        let said_at = read_time(date.with_context(|| format!("{key} has no date"))?)?;
        let turns = Vec::<Turn>::deserialize(&conversation[&key]).with_context(|| key.clone())?;
        let messages = turns.iter().map(|turn| turn.dia_id.clone()).collect();
        labels.push(ThreadLabels { thread: key, messages });
        let message = |Turn { speaker, mut text, blip_caption, .. }| {
            text.extend(blip_caption.map(|caption| format!("\n[photo: {caption}]")));
            Message { voice: Voice::User, author: Some(speaker), text, said_at }
        };
        haystack.push(turns.into_iter().map(message).collect());
    }
    ensure!(haystack.iter().any(|thread: &Vec<_>| !thread.is_empty()), "it has no messages");
    let questions = qa.into_iter().zip(1..).map(|(ask, number)| {
        let thread_of = |id: &String| labels.iter().find(|labels| labels.messages.contains(id));
        Question {
            id: format!("{sample_id}/{number}"),
            kind: kind(ask.category),
            text: ask.question,
            now: None,
            fold: fold_of(&sample_id),
            // An adversarial question names the wrong speaker, but its evidence is there to be found.
            is_abstention: false,
            threads: ask
                .evidence
                .iter()
                .filter_map(thread_of)
                .map(|labels| labels.thread.clone())
                .collect(),
            messages: ask.evidence.iter().filter(|id| thread_of(id).is_some()).cloned().collect(),
        }
    });
    Ok(Case { questions: questions.collect(), haystack: Haystack::Threads(haystack), labels })
}

fn kind(category: u8) -> String {
    let names = ["multi-hop", "temporal", "open-domain", "single-hop", "adversarial"];
    let name = names.into_iter().zip(1..).find(|(_, number)| *number == category);
    name.map_or_else(|| format!("category {category}"), |(name, _)| name.to_owned())
}
