//! Questions about a folder of transcripts, whose evidence is named by Loci's own ids.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use loci_palace::decode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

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
    let advice = "give each line a `question`, and the ids of the `threads` that answer it";
    Ok(Case {
        haystack: Haystack::Folder(folder.to_owned()),
        questions: read_lines(questions, advice, question)?,
        labels: Vec::new(),
    })
}

/// JSON Lines. `take` is given each with its number.
pub(super) fn read_lines<L: DeserializeOwned, T>(
    path: &Path,
    advice: &str,
    take: impl Fn(L, usize) -> Result<T>,
) -> Result<Vec<T>> {
    let name = path.display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let text =
        decode(&bytes).ok().with_context(|| format!("{name} is not text; save it as UTF-8"))?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let read = |line, number| take(serde_json::from_str(line)?, number);
    lines
        .map(|(line, number)| {
            read(line, number).map_err(|cause| anyhow!("{name}, line {number}: {cause}; {advice}"))
        })
        .collect()
}

fn question(Line { question, kind, threads, messages }: Line, number: usize) -> Result<Question> {
    let ids = |ids: Vec<String>| ids.iter().map(|id| short(id)).collect::<Result<BTreeSet<_>>>();
    let (threads, messages) = (ids(threads)?, ids(messages)?);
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

pub(super) fn short(id: &str) -> Result<String> {
    let digits = id.trim().get(..SHORT_ID).filter(|it| it.bytes().all(|b| b.is_ascii_hexdigit()));
    digits
        .map(str::to_lowercase)
        .with_context(|| format!("{id:?} is not an id of {SHORT_ID} digits or more"))
}
