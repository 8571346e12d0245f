//! The knowledge graph.

use anyhow::{Result, bail};
use loci_palace::{
    Fact, FactQuery, FactQuestion, Moment, NewFact, Recorded, Start, Stated, Triple, brief,
};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::refuse_unused;
use crate::mcp::page::Answer;
use crate::mcp::session::Session;
use crate::mcp::tool::{Effect, Tool};
use crate::times::Times;

const MOST_FACTS: usize = 200;

/// What is true of an entity now, or was on a date, with dates and evidence. Without an entity, the
/// latest facts.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Facts {
    entity: Option<String>,
    /// What was true on this date
    as_of: Option<String>,
    /// Going by what had been recorded by this date
    known_at: Option<String>,
    /// Ended facts too
    history: Option<bool>,
    /// Give the chain of facts from entity to this one
    path_to: Option<String>,
}

impl Tool for Facts {
    const NAME: &str = "facts";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Answer> {
        let graph = cx.palace.facts();
        let as_of = cx.calendar.fact_time("as_of", self.as_of)?;
        let moment = Moment { as_of, known_at: cx.calendar.fact_time("known_at", self.known_at)? };
        let history = self.history == Some(true);
        let is_one_time = as_of.is_some() || self.path_to.is_some();
        refuse_unused(
            "with as_of or path_to, which are about one time",
            &[("history", history && is_one_time)],
        )?;
        let limit = self.entity.is_none().then_some(MOST_FACTS);
        let about = match (self.entity, self.path_to) {
            (Some(from), Some(to)) => FactQuestion::Path { from, to },
            (None, Some(_)) => bail!("path_to needs a start; give entity too"),
            (entity, None) if history => FactQuestion::History(entity),
            (entity, None) => FactQuestion::Holding(entity),
        };
        let answer = graph.query(&FactQuery { about, moment, limit })?;
        let lines = answer.facts.iter().map(|fact| {
            let quotes: String =
                fact.quotes.iter().map(|quote| format!(" “{}”", brief(&quote.text, 200))).collect();
            cx.fact(fact) + &quotes
        });
        Ok(Answer::quoting(lines)
            .or_say("No such facts. Try history, or `search`.")
            .noting(answer.warnings))
    }
}

/// Record a decision or lasting truth as subject, predicate, object (api, uses, Postgres), with
/// evidence. Facts hold side by side, so when one takes another's place, give replaces.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordFact {
    subject: String,
    predicate: String,
    object: String,
    /// Default add. end: it is no longer so. retract: it never was
    #[schemars(extend("enum" = ["add", "end", "retract"]))]
    action: Option<String>,
    /// The old object, which ends where this begins
    replaces: Option<String>,
    /// When it began or ended; default now
    at: Option<String>,
    /// Ids of memories that bear it out
    #[serde(default)]
    evidence: Vec<String>,
    /// Exact words from the evidence
    quote: Option<String>,
    /// 0 to 1
    confidence: Option<f64>,
    /// Default: the evidence's, else the current project
    wing: Option<String>,
}

impl Tool for RecordFact {
    const NAME: &str = "record_fact";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Answer> {
        let graph = cx.palace.facts();
        let triple = Triple::new(self.subject, self.predicate, self.object);
        let at = cx.calendar.fact_time("at", self.at)?;
        let told = |verb: &str, fact: &Fact| format!("{verb}: {}", cx.fact(fact));
        let action = self.action.map(|action| action.to_lowercase());
        if let Some(action @ ("end" | "retract")) = action.as_deref() {
            refuse_unused(
                &format!("with action {action}, which records no new fact"),
                &[
                    ("replaces", self.replaces.is_some()),
                    ("evidence", !self.evidence.is_empty()),
                    ("quote", self.quote.is_some()),
                    ("confidence", self.confidence.is_some()),
                    ("wing", self.wing.is_some()),
                ],
            )?;
        }
        match action.as_deref() {
            None | Some("add") => {}
            Some("end") => {
                return Ok(Answer::saying([format!(
                    "Ended: {}",
                    cx.fact(&graph.end(&triple, at)?)
                )]));
            }
            Some("retract") => {
                let retracted = graph.retract(&triple, at)?;
                let lines = retracted.facts.iter().map(|fact| told("Retracted", fact));
                let lines =
                    lines.chain(retracted.reopened.iter().map(|fact| told("Reopened", fact)));
                return Ok(Answer::saying(lines).noting(retracted.warnings));
            }
            Some(other) => bail!("action: {other:?} is not one of add, end, retract"),
        }
        let mut fact = NewFact::new(triple);
        fact.from = at.map_or(Start::Now, Start::At);
        fact.evidence = self.evidence.clone();
        fact.quotes.extend(self.quote);
        fact.confidence = self.confidence;
        let has_wing = !fact.evidence.is_empty() || self.replaces.is_some();
        fact.wing = (self.wing.is_some() || !has_wing).then(|| cx.wing(self.wing));
        let Stated { recorded: Recorded { fact, is_new, ended, .. }, warnings } =
            match self.replaces {
                Some(old) => graph.supersede(&old, &fact)?,
                None => graph.add(&fact)?,
            };
        let recorded = told(if is_new { "Recorded" } else { "Confirmed" }, &fact);
        Ok(Answer::saying(
            [recorded].into_iter().chain(ended.iter().map(|fact| told("Ended", fact))),
        )
        .noting(warnings))
    }
}
