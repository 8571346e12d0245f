//! Verdicts on what could be offered for a prompt, and how a replay does by them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Replayed;
use crate::eval::transcripts::{read_lines, short};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Verdict {
    Useful,
    /// On the same subject, but it adds little.
    Related,
    Noise,
}

/// For each prompt's id, the verdicts on drawers by theirs.
#[derive(Default)]
pub(crate) struct Labels(HashMap<String, HashMap<String, Verdict>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    prompt: String,
    #[serde(default)]
    useful: Vec<String>,
    #[serde(default)]
    related: Vec<String>,
}

impl Labels {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let advice = "give each line the id of a `prompt`, and the ids of the drawers that are `useful` for it";
        let lines = read_lines(path, advice, |Line { prompt, useful, related }, _| {
            let mut verdicts = HashMap::new();
            for (ids, verdict) in [(related, Verdict::Related), (useful, Verdict::Useful)] {
                ids.iter()
                    .try_for_each(|id| short(id).map(|id| _ = verdicts.insert(id, verdict)))?;
            }
            Ok((short(&prompt)?, verdicts))
        })?;
        Ok(Self(lines.into_iter().collect()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What a prompt's line does not name is noise.
    pub(super) fn verdict(&self, prompt: &str, drawer: &str) -> Option<Verdict> {
        Some(self.0.get(prompt)?.get(drawer).copied().unwrap_or(Verdict::Noise))
    }

    pub(super) fn could_be_helped(&self, prompt: &str) -> Option<bool> {
        Some(self.0.get(prompt)?.values().any(|verdict| *verdict == Verdict::Useful))
    }
}

/// All but the first three count only the prompts that are labelled.
#[derive(Default, Serialize)]
pub(crate) struct Tally {
    pub(crate) prompts: u64,
    pub(crate) prompts_with_hints: u64,
    pub(crate) hints: u64,
    pub(crate) useful: u64,
    pub(crate) related: u64,
    pub(crate) noise: u64,
    pub(crate) could_be_helped: u64,
    /// Those of them that got a useful hint.
    pub(crate) helped: u64,
}

impl Tally {
    pub(crate) fn of(replayed: &[Replayed]) -> Self {
        let mut tally = Self { prompts: replayed.len() as u64, ..Self::default() };
        for Replayed { hints, could_be_helped, .. } in replayed {
            let count =
                |verdict| hints.iter().filter(|it| it.verdict == Some(verdict)).count() as u64;
            tally.prompts_with_hints += u64::from(!hints.is_empty());
            tally.hints += hints.len() as u64;
            tally.useful += count(Verdict::Useful);
            tally.related += count(Verdict::Related);
            tally.noise += count(Verdict::Noise);
            tally.could_be_helped += u64::from(*could_be_helped == Some(true));
            tally.helped += count(Verdict::Useful).min(1);
        }
        tally
    }
}
