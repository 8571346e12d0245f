//! Hints as they would have come: each prompt of some transcripts is given, in the order of time, to a
//! palace that holds the conversations which had ended by then.

mod fit;
mod labels;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use loci_palace::{Calendar, Drawer, Filter, HintRequest, Hit, Progress, ThreadId, Time, Voice};
use serde::{Deserialize, Serialize};

pub(crate) use self::fit::fit_hints;
pub(crate) use self::labels::{Labels, Tally};
use super::retriever::{Settings, mine};
use super::{Haystack, fold_of};
use crate::cite;

/// A prompt, and what memory made of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Replayed {
    id: String,
    fold: usize,
    prompt: String,
    /// Whether the labels know of anything useful for it; none if they lack the prompt.
    could_be_helped: Option<bool>,
    hints: Vec<Offer>,
    /// All that the hints were chosen from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    weighed: Vec<Offer>,
}

#[derive(Serialize, Deserialize)]
struct Offer {
    id: String,
    /// As the agent reads it.
    line: String,
    verdict: Option<labels::Verdict>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    signals: BTreeMap<String, f32>,
}

pub(crate) fn replay(
    folder: &Path,
    labels: &Labels,
    settings: &Settings,
    progress: &mut dyn FnMut(Progress),
) -> Result<Vec<Replayed>> {
    let haystack = Haystack::Folder(folder.to_owned());
    let drawers = {
        let (palace, _turn) = settings.empty_palace(&haystack, progress)?;
        mine(&palace, vec![folder.to_owned()], progress)?;
        palace.drawers().list(&Filter::default(), None)?.items
    };
    let mut files = by_their_ends(&drawers).into_iter().peekable();
    let (palace, _turn) = settings.empty_palace(&haystack, progress)?;
    let (mut conversations, mut replayed) = (HashMap::<ThreadId, HintRequest>::new(), Vec::new());
    for Drawer { card, text, .. } in drawers.iter().rev() {
        let is_typed = card.voice == Voice::User && card.regarding.is_none();
        let Some(thread) = card.thread.filter(|_| is_typed) else { continue };
        let ended = std::iter::from_fn(|| files.next_if(|(end, _)| *end < card.said_at));
        let ended: Vec<PathBuf> = ended.map(|(_, path)| path).collect();
        if !ended.is_empty() {
            mine(&palace, ended, &mut |_| {})?;
            settings.index(&palace, progress)?;
        }
        let fold = fold_of(&thread.short());
        let request =
            conversations.entry(thread).or_insert_with(|| HintRequest::new(PathBuf::new(), thread));
        (request.wing, request.occasion.held_out) = (card.wing.as_str().into(), Some(fold));

        let (memory, id) = (palace.hints(), card.id.short());
        let weighed = settings.explain.then(|| memory.weighed(text, request)).transpose()?;
        let mut hints = Vec::new();
        for hint in [memory.rules_for(text, request)?, memory.for_prompt(text, request)?].concat() {
            if !request.given.contains(&hint.card.id) {
                request.given.push(hint.card.id);
                hints.push(Hit { signals: Vec::new(), ..hint });
            }
        }
        request.occasion.is_under_way = true;
        let offer = |hit: Hit| Offer {
            id: hit.card.id.short(),
            line: cite::hint(&hit, &Calendar::utc(card.said_at)),
            verdict: labels.verdict(&id, &hit.card.id.short()),
            signals: hit.signals.iter().map(|it| (it.name.to_owned(), it.value)).collect(),
        };
        replayed.push(Replayed {
            hints: hints.into_iter().map(offer).collect(),
            weighed: weighed.into_iter().flatten().map(offer).collect(),
            could_be_helped: labels.could_be_helped(&id),
            prompt: text.clone(),
            fold,
            id,
        });
    }
    ensure!(
        !replayed.is_empty(),
        "{} has no prompts; name a folder of transcripts",
        folder.display()
    );
    let is_labelled = labels.is_empty() || replayed.iter().any(|it| it.could_be_helped.is_some());
    ensure!(is_labelled, "the labels name none of these prompts; take their ids from --out");
    Ok(replayed)
}

/// Each file, after the time of its last drawer.
fn by_their_ends(drawers: &[Drawer]) -> Vec<(Time, PathBuf)> {
    let oldest_first = drawers.iter().rev().map(|drawer| &drawer.card);
    let ends: HashMap<&String, Time> =
        oldest_first.filter_map(|card| Some((card.source.as_ref()?, card.said_at))).collect();
    let mut files: Vec<_> = ends.into_iter().map(|(path, end)| (end, path.into())).collect();
    files.sort();
    files
}
