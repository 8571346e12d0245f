//! How well does search recall? Public benchmarks, put through [`Palace`](loci_palace::Palace) as a
//! user's conversations would be.
//!
//! A reader splits each case into a [`Haystack`], which is all that the retriever sees, and
//! questions with their evidence, which only the scorer sees.

mod baseline;
mod compare;
mod fit;
mod locomo;
mod longmemeval;
mod outcome;
mod replay;
mod retriever;
mod score;
mod summary;
mod transcripts;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use loci_palace::{Calendar, FOLDS, Items, Time, Voice};

pub(crate) use self::compare::{Comparison, compare};
pub(crate) use self::fit::fit;
pub(crate) use self::outcome::{BASELINE, Level, Outcome};
pub(crate) use self::replay::{Labels, Tally, fit_hints, replay};
pub(crate) use self::retriever::{Retriever, Settings};
pub(crate) use self::score::Metric;
pub(crate) use self::summary::{Group, Summary};

#[derive(Debug, Clone)]
pub(crate) enum Benchmark {
    LongMemEval,
    LoCoMo,
    /// Questions about the transcripts in this folder.
    Transcripts(PathBuf),
}

/// Conversations, and the questions that are asked of them.
pub(crate) struct Case {
    pub(crate) haystack: Haystack,
    pub(crate) questions: Vec<Question>,
    /// The benchmark's own names, which can give the answer away.
    labels: Vec<ThreadLabels>,
}

pub(crate) enum Haystack {
    /// Each thread's messages.
    Threads(Vec<Vec<Message>>),
    /// Its drawers and threads are labelled by their short ids.
    Folder(PathBuf),
}

pub(crate) struct Message {
    voice: Voice,
    author: Option<String>,
    text: String,
    said_at: Time,
}

struct ThreadLabels {
    thread: String,
    messages: Vec<String>,
}

/// Where a message stands in its haystack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Place {
    thread: usize,
    message: usize,
}

pub(crate) struct Question {
    id: String,
    kind: String,
    text: String,
    /// None for the time of its haystack's last message.
    now: Option<Time>,
    /// Questions about one conversation share a fold, so that none is fitted to while another is held out.
    fold: usize,
    /// Its conversations do not hold the answer, only something like it.
    is_abstention: bool,
    /// Labels of the evidence.
    threads: BTreeSet<String>,
    messages: BTreeSet<String>,
}

impl Case {
    fn checked(self) -> Result<Self> {
        if let Some(blank) = self.questions.iter().find(|question| question.text.trim().is_empty())
        {
            bail!("the question {:?} is blank", blank.id);
        }
        Ok(self)
    }
}

impl Question {
    pub(crate) fn has_evidence(&self) -> bool {
        !self.threads.is_empty()
    }
}

impl Benchmark {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::LongMemEval => "LongMemEval",
            Self::LoCoMo => "LoCoMo",
            Self::Transcripts(_) => "Transcripts",
        }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        if let Self::Transcripts(folder) = self { Some(folder) } else { None }
    }

    /// Reads one case at a time.
    pub(crate) fn read<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<dyn Iterator<Item = Result<Case>> + 'a>> {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        // It is read once to check it, and once more to ask.
        let is_regular = file.metadata().is_ok_and(|file| file.is_file());
        ensure!(is_regular, "{} is not a regular file; save the benchmark to one", path.display());
        let read = match self {
            Self::LongMemEval => longmemeval::read,
            Self::LoCoMo => locomo::read,
            Self::Transcripts(folder) => {
                return Ok(Box::new(std::iter::once(transcripts::read(folder, path)?.checked())));
            }
        };
        let mut items = Items::new(file);
        let items = std::iter::from_fn(move || items.next_item().transpose());
        Ok(Box::new(items.zip(1..).map(move |(item, number)| {
            let case = item.map_err(anyhow::Error::from).and_then(|item| read(&item));
            case.and_then(Case::checked).map_err(|cause| {
                let (path, name) = (path.display(), self.name());
                anyhow::anyhow!("{path}, case {number}: {cause:#}; give {name}'s own JSON file, whole and uncompressed")
            })
        })))
    }
}

/// By a conversation's name, so that it is the same in any part of a benchmark.
fn fold_of(conversation: &str) -> usize {
    usize::from(blake3::hash(conversation.as_bytes()).as_bytes()[0]) % FOLDS
}

/// The benchmarks name no zone, so all of an evaluation is in UTC.
fn read_time(text: &str) -> Result<Time> {
    Ok(Calendar::utc(Time::from_millis(0)).parse(text)?)
}
