//! Questions about a folder of transcripts, whose evidence is named by Loci's own ids.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use loci_palace::decode;
use serde::Deserialize;

use super::{Case, Haystack, Question, fold_of};

/// The digits of an id that every listing shows.
const SHORT_ID: usize = 10;

#[derive(Deserialize)]
struct Line {
    question: String,
    #[serde(default, rename = "type")]
    kind: Option<String>,
    threads: Vec<String>,
    #[serde(default)]
    messages: Vec<String>,
}

pub(super) fn read(folder: &Path, questions: &Path) -> Result<Case> {
    ensure!(
        folder.is_dir(),
        "{} is not a folder; name the one with the transcripts",
        folder.display()
    );
    let (bytes, name) = (std::fs::read(questions)?, questions.display());
    let text =
        decode(&bytes).ok().with_context(|| format!("{name} is not text; save it as UTF-8"))?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let questions = lines.map(|(line, number)| {
        question(line, number).map_err(|cause| {
            anyhow::anyhow!("{name}, line {number}: {cause}; give each line a `question`, and the ids of the `threads` that answer it")
        })
    });
    Ok(Case {
        haystack: Haystack::Folder(folder.to_owned()),
        questions: questions.collect::<Result<_>>()?,
        labels: Vec::new(),
    })
}

fn question(line: &str, number: usize) -> Result<Question> {
    let Line { question, kind, threads, messages } = serde_json::from_str(line)?;
    let (threads, messages) = (short(&threads)?, short(&messages)?);
    Ok(Question {
        id: number.to_string(),
        kind: kind.map_or("question".to_owned(), |kind| kind.trim().to_lowercase()),
        text: question,
        now: None,
        fold: threads.first().map_or(0, |thread| fold_of(thread)),
        is_abstention: false,
        threads,
        messages,
    })
}

fn short(ids: &[String]) -> Result<BTreeSet<String>> {
    let short = |id: &String| {
        let digits =
            id.trim().get(..SHORT_ID).filter(|it| it.bytes().all(|b| b.is_ascii_hexdigit()));
        digits
            .map(str::to_lowercase)
            .with_context(|| format!("{id:?} is not an id of {SHORT_ID} digits or more"))
    };
    ids.iter().map(short).collect()
}
