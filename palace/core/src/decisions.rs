//! Whether a person's message settles something: a rule, a choice, a correction or a deferral.

use std::ops::Range;

use crate::probe::{Meaning, Probe, probe};
use crate::text::remarks;
use crate::vocabulary::DecisionKind::{self, Choice, Correction, Deferral, Rule};

const PROBE: Probe<5> = probe!("acts");

/// The probe's classes, in its order.
pub const CLASSES: [Option<DecisionKind>; 5] =
    [None, Some(Rule), Some(Choice), Some(Correction), Some(Deferral)];

/// Who the probe is told has spoken.
pub const SPEAKER: &str = "person";

/// More than this was pasted, or is a whole brief.
const LONGEST: usize = 2000;

const SURE: f32 = 0.6;

/// A sentence among others must be surer, since there are more of them to be wrong about.
const SURE_IN_PASSING: f32 = 0.75;

/// What a person's message follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The agent has said nothing yet.
    Opening,
    Reply,
    /// Work that had not ended in a reply.
    Interruption,
    /// A tool call that they denied.
    Refusal,
    /// A question that the agent asked with a tool.
    Question,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Recognised {
    pub kind: DecisionKind,
    /// The part of the message that says it.
    pub words: Range<usize>,
    pub sureness: f32,
}

/// `passages` are those of the message that have been embedded.
pub fn recognise(
    text: &str,
    occasion: Occasion,
    passages: &[(Range<usize>, Meaning)],
) -> Option<Recognised> {
    if text.len() > LONGEST || text.trim().is_empty() {
        return None;
    }
    let whole = |kind, sureness| Recognised { kind, words: 0..text.len(), sureness };
    let judge = |words: Range<usize>, meaning: Option<&Meaning>| {
        let chances = PROBE.judge(&text[words.clone()], SPEAKER, meaning);
        let odds = correction_odds(&text[words.clone()], occasion);
        let weighed = CLASSES.into_iter().zip(chances).map(|(kind, chance)| {
            (kind, if kind == Some(Correction) { chance * odds } else { chance })
        });
        let total: f32 = weighed.clone().map(|(_, chance)| chance).sum();
        // A correction is often a choice and a rule as well, so it is enough that it is any of them.
        let settling = weighed.filter_map(|(kind, chance)| Some((kind?, chance / total)));
        let settling =
            settling.filter(|(kind, _)| occasion != Occasion::Opening || *kind != Correction);
        let (kind, own) = settling.clone().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let any: f32 = settling.map(|(_, chance)| chance).sum();
        Some(Recognised {
            kind,
            words,
            sureness: if kind == Rule { own } else { own.midpoint(any) },
        })
    };
    // An answer to a call is embedded together with that call, which the probe was not trained on.
    let is_answer = matches!(occasion, Occasion::Refusal | Occasion::Question);
    let first = passages.first().map(|(_, meaning)| meaning).filter(|_| !is_answer);
    let overall = judge(0..text.len(), first).filter(|it| match it.kind {
        Choice if is_question(text) => false,
        // There is little to choose among yet.
        Choice if occasion == Occasion::Opening => it.sureness >= SURE_IN_PASSING,
        _ => it.sureness >= SURE,
    });
    let in_passing = || {
        let judged = remarks(text).into_iter().filter_map(|words| {
            judge(
                words.clone(),
                passages.iter().find(|(range, _)| *range == words).map(|(_, meaning)| meaning),
            )
        });
        judged
            .filter(|it| it.sureness >= SURE_IN_PASSING && it.kind != Choice)
            .max_by(|a, b| a.sureness.total_cmp(&b.sureness))
    };
    let found = overall.or_else(in_passing);
    match occasion {
        Occasion::Opening | Occasion::Reply | Occasion::Interruption => found,
        _ if found.as_ref().is_some_and(|it| matches!(it.kind, Rule | Deferral)) => found,
        // People also stop a call only to ask about it.
        Occasion::Refusal if is_question(text) => found,
        Occasion::Refusal => Some(whole(Correction, 1.0)),
        Occasion::Question => Some(whole(Choice, 1.0)),
    }
}

/// The chance, by its words alone, that a message settles anything.
pub fn settling(text: &str) -> f32 {
    1.0 - PROBE.judge(text, SPEAKER, None)[0]
}

/// How much likelier a correction is than its words say. People break in mostly to object, and a
/// doubtful question is mostly just that.
fn correction_odds(words: &str, occasion: Occasion) -> f32 {
    match occasion {
        Occasion::Refusal => 3.0,
        _ if is_question(words) => 0.4,
        Occasion::Interruption => 3.0,
        _ => 1.3,
    }
}

fn is_question(words: &str) -> bool {
    words.trim_end().ends_with(['?', '？'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_known_by_its_words_alone() {
        for (occasion, text, kind) in [
            (Occasion::Opening, "From now on, never push straight to main.", Some(Rule)),
            (Occasion::Reply, "No, use a queue instead of a cron job.", Some(Correction)),
            (Occasion::Reply, "Let's go with the second option.", Some(Choice)),
            (Occasion::Reply, "Leave the exporter for later.", Some(Deferral)),
            (Occasion::Reply, "Add a test for the parser.", None),
            (Occasion::Opening, "No, use a queue instead of a cron job.", None),
            (Occasion::Refusal, "the staging bucket", Some(Correction)),
            (Occasion::Refusal, "what does that script do?", None),
            (Occasion::Question, "SQLite", Some(Choice)),
        ] {
            assert_eq!(recognise(text, occasion, &[]).map(|it| it.kind), kind, "{text}");
        }
    }
}
