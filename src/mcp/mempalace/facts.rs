//! The knowledge graph. There a bare date as an end includes its day.

use anyhow::{Context, Result, ensure};
use loci_palace::{
    DAY_MILLIS, Fact, Moment, NewFact, Start, Time, Triple, Warnings, end_of, fact_id, label,
};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, how_many, merged, warned, whole_id, with};
use crate::mcp::session::Session;
use crate::mcp::tool::Effect;
use crate::times::Times;

fn arrows(Triple { subject, predicate, object }: &Triple) -> String {
    format!("{subject} → {predicate} → {object}")
}

fn entity_id(name: &str) -> String {
    name.to_lowercase().replace(' ', "_").replace('\'', "")
}

fn recorded(fact: &Fact) -> Value {
    json!({ "triple_id": fact_id(fact), "fact": arrows(&fact.triple) })
}

/// A bound at midnight is a day, unless it is a changeover among `all`.
fn described(fact: &Fact, all: &[Fact]) -> Value {
    let spelled = |time: Time, is_changeover: bool, days_back: i64| match time.millis() % DAY_MILLIS
    {
        0 if !is_changeover => {
            format!("{:.10}", Time::from_millis(time.millis() - days_back * DAY_MILLIS).to_string())
        }
        _ => Time::from_millis(time.millis() - time.millis().rem_euclid(1000)).to_string(),
    };
    let Triple { subject, predicate, object } = &fact.triple;
    let is_replacement = all
        .iter()
        .any(|old| old.valid_to == fact.valid_from && old.replaced_by.as_ref() == Some(object));
    json!({
        "subject": subject, "predicate": predicate, "object": object,
        "valid_from": fact.valid_from.map(|from| spelled(from, is_replacement, 0)),
        "valid_to": fact.valid_to.map(|to| spelled(to, fact.replaced_by.is_some(), 1)),
        "current": fact.valid_to.is_none(),
    })
}

/// What is, was and will be true of a person, project or thing.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Query {
    entity: String,
    /// Only what held on this date
    as_of: Option<String>,
    /// outgoing, incoming or both
    direction: Option<String>,
}

impl Tool for Query {
    const NAME: &str = "mempalace_kg_query";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let wanted = self.direction.as_deref().unwrap_or("both");
        ensure!(
            matches!(wanted, "outgoing" | "incoming" | "both"),
            "there is no direction {wanted:?}; use outgoing, incoming or both"
        );
        let as_of = cx.calendar.fact_time("as_of", self.as_of.as_deref())?;
        let graph = cx.palace.facts();
        let names = graph.entities_like(&self.entity)?;
        let entity = if let [only] = &names[..] { only } else { &self.entity };
        let all = cx.palace.facts().all(Some(entity))?;
        let own = graph.entity(entity)?.unwrap_or_default();

        let direction =
            |fact: &Fact| if fact.triple.subject == own { "outgoing" } else { "incoming" };
        let mut facts: Vec<&Fact> =
            all.iter().filter(|fact| as_of.is_none_or(|time| fact.holds_at(time))).collect();
        facts.retain(|fact| wanted == "both" || wanted == direction(fact));
        facts.sort_by_key(|fact| direction(fact) == "incoming");
        let those = |test: &dyn Fn(&Fact) -> bool| {
            let more = |fact: &Fact| json!({ "direction": direction(fact), "confidence": fact.confidence.unwrap_or(1.0), "source_closet": null });
            facts
                .iter()
                .filter(|fact| test(fact))
                .map(|fact| merged(described(fact, &all), more(fact)))
                .collect::<Value>()
        };
        let now = as_of.unwrap_or(cx.now());
        let answer = json!({
            "entity": entity, "as_of": self.as_of, "facts": those(&|_| true), "count": facts.len(),
            "active_facts": those(&|fact| fact.holds_at(now)),
            "historical_facts": those(&|fact| fact.valid_to.is_some_and(|to| to <= now)),
            "future_facts": those(&|fact| fact.valid_from.is_some_and(|from| from > now)),
        });
        let candidates = (names.len() > 1).then(|| {
            names
                .iter()
                .map(|name| json!({ "id": entity_id(name), "name": name }))
                .collect::<Value>()
        });
        Ok(with(
            with(answer, "resolved_from", (*entity != self.entity).then_some(self.entity.as_str())),
            "candidates",
            candidates,
        ))
    }
}

/// Record a fact, such as Ferry runs_on batteries.
#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "a fact's evidence is a drawer here")]
pub(super) struct Add {
    subject: String,
    predicate: String,
    object: String,
    /// A date or time; default: unknown
    valid_from: Option<String>,
    /// Its last day, or the time at which it ended
    valid_to: Option<String>,
    source_closet: Option<String>,
    source_file: Option<String>,
    /// The drawer that bears it out
    source_drawer_id: Option<String>,
}

impl Tool for Add {
    const NAME: &str = "mempalace_kg_add";
    const EFFECT: Effect = Effect::Adds;
    const INERT: &[&str] = &["source_closet", "source_file"];

    fn run(self, cx: &Session) -> Result<Value> {
        let graph = cx.palace.facts();
        let mut fact = NewFact::new(Triple::new(self.subject, self.predicate, self.object));
        fact.to =
            self.valid_to.map(|to| end_of(&to, &cx.calendar)).transpose().context("valid_to")?;
        // Without a start it would cover the time in which it is known not to have held.
        let is_same =
            |known: &Fact| label(&known.triple.to_string()) == label(&fact.triple.to_string());
        let is_known = fact.to.is_none()
            && cx.palace.facts().all(Some(&fact.triple.subject))?.iter().any(is_same);
        let unstated = if is_known { Start::Now } else { Start::Unknown };
        fact.from = cx
            .calendar
            .fact_time("valid_from", self.valid_from.as_deref())?
            .map_or(unstated, Start::At);
        let (known, unknown): (Vec<String>, _) = self
            .source_drawer_id
            .into_iter()
            .partition(|id| whole_id(id).is_ok() && cx.palace.drawers().show(&[id]).is_ok());
        fact.evidence = known;
        let added = graph.add(&fact)?;
        let ended = added.recorded.ended.iter().map(|ended| {
            format!(
                "this ends \"{}\", since that predicate holds one value at a time",
                ended.triple
            )
        });
        let warnings: Warnings = ended
            .chain(
                unknown
                    .iter()
                    .map(|id| format!("no drawer has the id {id:?}, so the fact has no evidence")),
            )
            .collect();
        Ok(warned(recorded(&added.recorded.fact), warnings))
    }
}

/// Record that a fact stopped being so.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Invalidate {
    subject: String,
    predicate: String,
    object: String,
    /// Its last day, or the time at which it ended; default: now
    ended: Option<String>,
}

impl Tool for Invalidate {
    const NAME: &str = "mempalace_kg_invalidate";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        let at = self
            .ended
            .as_deref()
            .map(|ended| end_of(ended, &cx.calendar))
            .transpose()
            .context("ended")?;
        let fact =
            cx.palace.facts().end(&Triple::new(self.subject, self.predicate, self.object), at)?;
        Ok(json!({ "fact": arrows(&fact.triple), "ended": described(&fact, &[])["valid_to"] }))
    }
}

/// Replace one value of a fact with another, at one instant.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Supersede {
    subject: String,
    predicate: String,
    old_object: String,
    new_object: String,
    /// Default: now
    at: Option<String>,
}

impl Tool for Supersede {
    const NAME: &str = "mempalace_kg_supersede";
    const EFFECT: Effect = Effect::Adds;

    fn run(self, cx: &Session) -> Result<Value> {
        let mut new = NewFact::new(Triple::new(self.subject, self.predicate, self.new_object));
        new.from = cx.calendar.fact_time("at", self.at.as_deref())?.map_or(Start::Now, Start::At);
        let fact = cx.palace.facts().supersede(&self.old_object, &new)?.recorded.fact;
        Ok(with(recorded(&fact), "superseded", Some(self.old_object)))
    }
}

/// The facts about one entity or all, in the order of their starts.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Timeline {
    entity: Option<String>,
    /// 1 to 100; default 100
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Tool for Timeline {
    const NAME: &str = "mempalace_kg_timeline";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (mut all, offset, limit) = (
            cx.palace.facts().all(self.entity.as_deref())?,
            self.offset.unwrap_or(0),
            how_many(self.limit, 100),
        );
        all.sort_by_key(|fact| fact.valid_from.is_none());
        let timeline: Vec<Value> =
            all.iter().skip(offset).take(limit).map(|fact| described(fact, &all)).collect();
        let entity = self.entity.as_deref().unwrap_or("all");
        Ok(
            json!({ "entity": entity, "count": timeline.len(), "total": all.len(), "offset": offset, "limit": limit, "timeline": timeline }),
        )
    }
}

/// The size of the knowledge graph.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Stats {}

impl Tool for Stats {
    const NAME: &str = "mempalace_kg_stats";
    const EFFECT: Effect = Effect::Reads;

    fn run(self, cx: &Session) -> Result<Value> {
        let (stats, all) =
            (cx.palace.facts().stats(Moment::default())?, cx.palace.facts().all(None)?);
        let current = all.iter().filter(|fact| fact.valid_to.is_none()).count();
        let used: Vec<String> = stats
            .predicates
            .into_iter()
            .filter(|predicate| predicate.facts > 0)
            .map(|predicate| predicate.name)
            .collect();
        Ok(
            json!({ "entities": stats.entities, "triples": all.len(), "current_facts": current, "expired_facts": all.len() - current, "relationship_types": used }),
        )
    }
}
