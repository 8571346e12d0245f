//! Finding the decisions in a thread, and what each answers or turns down.

use std::collections::HashSet;

use loci_core::decisions::{self, Occasion};
use loci_core::{
    DecisionKind, DrawerNo, EDITORS, Result, Step, ThreadNo, Voice, WingNo, telling_stems,
};
use loci_extract::Surroundings;
use loci_sources::SHELL_TOOL;
use loci_store::decisions::Decided;
use loci_store::{Store, Writer, cards};

use super::meanings::Meanings;
use crate::session::ThreadReader;

/// A turn with no more replies and edits than this is turned down as a whole, unless the correction names one of them.
const SHORT_TURN: usize = 6;

/// In a longer one, only so many of the last are looked at.
const LOOK_BACK: usize = 60;

/// There people talk to each other, and no agent is told anything.
const AMONG_PEOPLE: &str = "slack";

pub(super) struct Settled {
    decided: Decided,
    overruled: Vec<DrawerNo>,
}

impl Settled {
    pub(super) fn write(&self, writer: &Writer, wing: WingNo) -> Result<()> {
        loci_store::decisions::add(writer, wing, &self.decided)?;
        loci_store::decisions::overrule(writer, &self.overruled, self.decided.drawer)
    }
}

pub(super) fn recognise(
    store: &Store,
    reader: &ThreadReader,
    thread: ThreadNo,
    borrowed: &HashSet<DrawerNo>,
    meanings: &Meanings,
) -> Result<Vec<Settled>> {
    let (steps, mut all, mut turn) = (&reader.steps, Vec::new(), 0..0);
    let prompts = steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.voice == Voice::User && reader.host != AMONG_PEOPLE);
    let mut after_last = 0;
    for (at, step) in prompts {
        // Several messages in a row answer the same turn.
        if at > after_last {
            turn = after_last..at;
        }
        after_last = at + 1;
        let is_a_command = steps.get(at + 1).is_some_and(|next| {
            next.reply_to == Some(step.id) && next.tool.as_deref() == Some(SHELL_TOOL)
        });
        if is_a_command || borrowed.contains(&step.no) {
            continue;
        }
        let turn = &steps[turn.clone()];
        let (occasion, answered) = occasion(reader, step, turn)?;
        let text = reader.text(step.no)?.unwrap_or_default();
        let Some(found) = decisions::recognise(&text, occasion, &meanings.of(step.no)?) else {
            continue;
        };
        // A person has the last word: a confidence of 1 confirms it, and one of 0 retracts it.
        let sureness =
            cards::require(store, step.no)?.card.confidence.map_or(found.sureness, |it| it as f32);
        if sureness == 0.0 {
            continue;
        }
        let overruled = match (occasion, answered) {
            (Occasion::Refusal, Some(call)) => refused(turn, call),
            _ if found.kind == DecisionKind::Correction => turned_down(reader, turn, &text)?,
            _ => Vec::new(),
        };
        let (drawer, said_at, answers) = (step.no, step.said_at, answered.map(|it| it.no));
        let quote = text[found.words].to_owned();
        let decided =
            Decided { drawer, thread, kind: found.kind, quote, sureness, said_at, answers };
        all.push(Settled { decided, overruled });
    }
    Ok(all)
}

/// Why a person spoke, and the call or reply that they spoke to.
fn occasion<'a>(
    reader: &ThreadReader,
    prompt: &Step,
    turn: &'a [Step],
) -> Result<(Occasion, Option<&'a Step>)> {
    let call = |id| turn.iter().rfind(|step| Some(step.id) == id);
    let last = turn.iter().rfind(|step| {
        step.voice == Voice::ToolResult
            && (prompt.reply_to.is_none() || step.reply_to == prompt.reply_to)
    });
    let reply = turn.iter().rfind(|step| step.voice == Voice::Assistant);
    let denial =
        last.filter(|result| result.is_error && turn.last().is_some_and(|end| end.no == result.no));
    if let Some(result) = denial
        && (prompt.reply_to.is_some()
            || reader.text(result.no)?.is_some_and(|it| it.starts_with("The user doesn't want")))
    {
        return Ok((Occasion::Refusal, call(result.reply_to)));
    }
    Ok(match prompt.reply_to {
        Some(_) => (Occasion::Question, call(prompt.reply_to)),
        None if turn.last().is_some_and(|it| {
            matches!(it.voice, Voice::ToolCall | Voice::ToolResult | Voice::Thinking)
        }) =>
        {
            (Occasion::Interruption, reply)
        }
        None if turn
            .iter()
            .any(|step| matches!(step.voice, Voice::Assistant | Voice::ToolCall)) =>
        {
            (Occasion::Reply, reply)
        }
        None => (Occasion::Opening, None),
    })
}

/// A call that was refused, with its result and the words that announced it.
fn refused(turn: &[Step], call: &Step) -> Vec<DrawerNo> {
    let before = turn.iter().rev().skip_while(|step| step.no != call.no).skip(1);
    let announcing = before
        .take_while(|step| step.voice != Voice::ToolResult)
        .filter(|step| step.voice == Voice::Assistant);
    let results = turn
        .iter()
        .filter(|step| step.reply_to == Some(call.id) && step.voice == Voice::ToolResult);
    announcing.chain(results).chain([call]).map(|step| step.no).collect()
}

/// A turn's last reply, and those of its replies, plans and edits that the correction speaks of.
fn turned_down(reader: &ThreadReader, turn: &[Step], correction: &str) -> Result<Vec<DrawerNo>> {
    let is_work = |step: &&Step| match (step.voice, step.tool.as_deref()) {
        (Voice::ToolCall, Some(tool)) => tool == "ExitPlanMode" || EDITORS.contains(&tool),
        (voice, _) => voice == Voice::Assistant,
    };
    let work: Vec<&Step> = turn.iter().rev().filter(is_work).take(LOOK_BACK).collect();
    let (spoken_of, mut meant) = (telling_stems(correction), Vec::new());
    for step in &work {
        let shared = telling_stems(&reader.text(step.no)?.unwrap_or_default())
            .intersection(&spoken_of)
            .count();
        meant.push(shared >= spoken_of.len().div_ceil(3).max(1));
    }
    let names_an_edit =
        work.iter().zip(&meant).any(|(step, is_meant)| *is_meant && step.voice == Voice::ToolCall);
    let is_all_meant = work.len() <= SHORT_TURN && !names_an_edit;
    let overruled = work
        .iter()
        .zip(meant)
        .enumerate()
        .filter(|(age, (_, is_meant))| *age == 0 || is_all_meant || *is_meant);
    Ok(overruled.map(|(_, (step, _))| step.no).collect())
}
