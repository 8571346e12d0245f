//! The knowledge graph as part of a palace: its evidence is drawers, and its scopes are wings.

mod mentions;
mod query;

pub(crate) use self::mentions::{add_mentioned, phrases};
use std::io::{self, Write};
use std::ops::ControlFlow;

use loci_core::{
    Drawer, Error, Fact, Filter, Hint, Relation, Result, Time, Triple, Warnings, brief, mask,
    masked, message, readable, redact,
};
use loci_graph::{
    Assertion, Cardinality, Diagram, EvidenceId, FactId, GraphError, Mentioned, Notation, Recorded,
    Review, Start, Stats, mask_object,
};
use loci_store::{
    Store, Writer, cards, derived, key_of_triple, overview, select, tombstones, wings,
};
use serde::Serialize;

pub use self::query::{FactList, FactQuery, FactQuestion, Moment};
use crate::context::part;
use crate::derived::CONVERSATION;
use crate::filing::{WingRef, find_or_make_wing, refuse_stars};

/// A statement that a triple holds.
#[derive(Debug, Clone)]
pub struct NewFact {
    pub triple: Triple,
    pub from: Start,
    /// The first instant at which it no longer does.
    pub to: Option<Time>,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    pub evidence: Vec<String>,
    /// Words that stand in one of those drawers, but for spacing.
    pub quotes: Vec<String>,
    /// The wing whose wake-up it belongs in. By default it is that of its first evidence, else
    /// that of the fact it supersedes; with none of these it belongs in all.
    pub wing: Option<WingRef>,
}

impl NewFact {
    pub fn new(triple: Triple) -> Self {
        Self {
            triple,
            from: Start::Now,
            to: None,
            confidence: None,
            evidence: Vec::new(),
            quotes: Vec::new(),
            wing: None,
        }
    }
}

/// What recording a fact did.
#[derive(Debug, Clone, Serialize)]
pub struct Stated {
    /// The fact, and those that it ended.
    #[serde(flatten)]
    pub recorded: Recorded,
    /// What its writer may not expect, and what to do about it.
    pub warnings: Warnings,
}

impl From<Recorded> for Stated {
    fn from(recorded: Recorded) -> Self {
        let advise =
            |others| message!("{others}; if one replaces the other, ", Hint::Supersede, "");
        let mut warnings = Warnings::from_iter(recorded.describe_alongside().map(advise));
        warnings.extend(recorded.surprises.clone());
        Self { recorded, warnings }
    }
}

part! {
    /// The knowledge graph.
    Facts
}

impl Facts<'_> {
    /// Records a fact, in one transaction with the check of its evidence.
    pub fn add(&self, fact: &NewFact) -> Result<Stated> {
        self.store.change(|writer| {
            let assertion = assertion(writer, fact)?;
            writer.state(|recorder| recorder.assert(&assertion)).map(Stated::from)
        })
    }

    /// Takes over another tool's record of a fact, and of the object that it replaced. Returns false
    /// if that brings no news, so what has since been ended or retracted here stays so.
    pub fn adopt(&self, fact: &NewFact, replaced: Option<&str>) -> Result<bool> {
        self.store.change(|writer| {
            let (graph, triple) = (writer.graph(None), &public(&fact.triple));
            let from = if let Start::At(from) = fact.from { Some(from) } else { None };
            let ends = graph.stated_ends(triple, from)?;
            let holds_at = |object: &str, time| -> Result<bool> {
                let sought = Triple { object: object.to_owned(), ..triple.clone() };
                Ok(graph.holds(&sought, time)?)
            };
            if ends.contains(&fact.to)
                || (ends.is_empty() && tombstones::is_forgotten(writer, key_of_triple(triple))?)
            {
                return Ok(false);
            }
            if let Some(to) = fact.to.filter(|_| ends.contains(&None)) {
                let is_open = holds_at(&triple.object, to)?;
                is_open.then(|| writer.state(|recorder| recorder.end(triple, to))).transpose()?;
                return Ok(is_open);
            }
            let assertion = assertion(writer, fact)?;
            let just_before = from.map(|from| Time::from_millis(from.millis() - 1));
            match replaced.map(redact).zip(just_before) {
                Some((old, time)) if old != triple.object && holds_at(&old, time)? => {
                    writer.state(|recorder| recorder.supersede(&old, &assertion))?
                }
                _ => writer.state(|recorder| recorder.assert(&assertion))?,
            };
            Ok(true)
        })
    }

    /// Ends the fact with the `old` object where the new one starts.
    pub fn supersede(&self, old: &str, new: &NewFact) -> Result<Stated> {
        self.store.change(|writer| {
            let assertion = assertion(writer, new)?;
            let at = if let Start::At(at) = new.from { at } else { writer.now() };
            let old = Triple { object: redact(old).into_owned(), ..assertion.triple.clone() };
            let old = unmasked(writer, old, Some(at))?;
            writer.state(|recorder| recorder.adopt(&old, Some(at)))?;
            writer.state(|recorder| match recorder.check_end(&old, at) {
                // What began this very instant has no history to lose.
                Err(GraphError::EndAtStart { .. }) if new.from == Start::Now => Ok(()),
                checked => checked,
            })?;
            writer.state(|recorder| recorder.supersede(&old.object, &assertion)).map(Stated::from)
        })
    }

    /// Records that a fact stopped being so, at a time or now. Its object may be given masked.
    pub fn end(&self, triple: &Triple, at: Option<Time>) -> Result<Fact> {
        self.store.change(|writer| {
            let at = at.unwrap_or_else(|| writer.now());
            let triple = unmasked(writer, public(triple), Some(at))?;
            writer.state(|recorder| recorder.adopt(&triple, Some(at)))?;
            writer.state(|recorder| recorder.check_end(&triple, at))?;
            writer.state(|recorder| recorder.end(&triple, at))
        })
    }

    /// Records that a triple never held: at all, or in its window at `at`. Returns those facts.
    pub fn retract(&self, triple: &Triple, at: Option<Time>) -> Result<FactList> {
        self.store.change(|writer| {
            let triple = unmasked(writer, public(triple), at)?;
            writer.state(|recorder| recorder.adopt(&triple, at))?;
            derive_again(writer, &triple)?;
            let history = || writer.graph(None).stated().about(&triple.subject, None);
            let before = history()?;
            let mut answer = FactList::from(writer.state(|recorder| recorder.retract(&triple, at))?);
            let after = history()?;
            let gave_way = |old: &&Fact| {
                answer.facts.iter().any(|Fact { triple, valid_from, .. }| {
                    (&triple.subject, &triple.predicate, *valid_from)
                        == (&old.triple.subject, &old.triple.predicate, old.valid_to)
                })
            };
            for (old, end) in before.iter().filter(gave_way).filter_map(|it| Some((it, it.valid_to?))) {
                match after.iter().find(|new| new.triple == old.triple && new.holds_at(end)) {
                    Some(new) => answer.reopened.push(new.clone()),
                    None => answer.warnings.push(format!(
                        "\"{}\" stays ended, since more than this had ended it; if it still holds, add it again from its end",
                        old.triple
                    )),
                }
            }
            Ok(answer)
        })
    }

    /// Carries out a verdict on just the fact that has this id.
    pub fn review(&self, id: &FactId, review: Review) -> Result<Fact> {
        let review = match review {
            Review::Correct(object) => Review::Correct(redact(&object).into_owned()),
            other => other,
        };
        self.store.change(|writer| {
            if let Review::Correct(object) = &review
                && writer.graph(None).fact_by_id(id)?.triple.object.contains("****")
            {
                refuse_stars(object)?;
            }
            let fact = writer.state(|recorder| recorder.review(id, &review))?;
            derive_again(writer, &fact.triple).map(|()| fact)
        })
    }

    /// Declares how many values a predicate holds, for its past facts too.
    pub fn declare(&self, predicate: &str, cardinality: Cardinality) -> Result<()> {
        self.store.change(|writer| {
            writer.state(|recorder| recorder.declare(&redact(predicate), cardinality))
        })
    }

    /// Makes `name` another name for `entity`. Returns a warning if that looks misspelt.
    pub fn alias(&self, name: &str, entity: &str) -> Result<Option<String>> {
        self.store.change(|writer| {
            let graph = writer.graph(None);
            let near = if graph.knows(entity)? {
                None
            } else {
                graph.names.similar_names(entity)?.into_iter().find(|near| near != name)
            };
            writer.state(|recorder| recorder.alias(&redact(name), &redact(entity)))?;
            Ok(near.map(|near| {
                format!("{entity:?} is a new entity; if you meant {near:?}, give the alias again")
            }))
        })
    }

    /// Makes an alias an entity of its own again, with the facts that were asserted under it.
    pub fn unalias(&self, name: &str) -> Result<()> {
        self.store.change(|writer| writer.state(|recorder| recorder.unalias(name)))
    }

    /// How facts spell the entity that has this name or alias.
    pub fn entity(&self, name: &str) -> Result<Option<String>> {
        Ok(self.store.graph(None).names.entity_name(name)?)
    }

    /// A name as it may be shown: masked, if it is a secret as some fact's object.
    pub fn shown_name(&self, name: &str) -> Result<String> {
        Ok(self.store.graph(None).names.shown_name(name)?)
    }

    /// The entity of this name if there is one, and else a few whose names have these words.
    pub fn entities_like(&self, name: &str) -> Result<Vec<String>> {
        let graph = self.store.graph(None);
        Ok(if graph.knows(name)? {
            vec![name.to_owned()]
        } else {
            graph.names.names_with(name, 20)?
        })
    }

    /// Up to `limit` entities with `part` in a name, the most mentioned first. Conversations, and their
    /// files and errors, would crowd out the rest, so they come last.
    pub fn entities(&self, part: &str, limit: usize) -> Result<Vec<Mentioned>> {
        let _moment = self.store.snapshot()?;
        let minor =
            [Relation::Changed, Relation::Committed, Relation::FixedBy].map(Relation::as_str);
        Ok(self.store.graph(None).most_mentioned(part, &minor, limit)?)
    }

    /// The title of the conversation that an entity stands for, if it stands for one.
    pub fn title(&self, entity: &str) -> Result<Option<String>> {
        let is_short_id = |id: &&str| id.len() == 10 && id.bytes().all(|it| it.is_ascii_hexdigit());
        let Some(id) = entity.strip_prefix(CONVERSATION).filter(is_short_id) else {
            return Ok(None);
        };
        let _moment = self.store.snapshot()?;
        let filter = Filter { thread: Some(id.to_owned()), ..Filter::default() };
        let selection = select::resolve(&self.store, &filter)?;
        let (mut threads, _) = overview::list_threads(&self.store, &selection, Some(1))?;
        Ok(threads.pop().map(|thread| thread.title))
    }

    pub fn stats(&self, moment: Moment) -> Result<Stats> {
        crate::derived::freshen(self)?;
        let _moment = self.store.snapshot()?;
        Ok(self.store.graph(moment.known_at).stats(self.as_of(moment))?)
    }

    /// Draws every fact that held at a moment, one at a time. The inner error is `out`'s.
    pub fn draw(
        &self,
        out: impl Write,
        notation: Notation,
        moment: Moment,
    ) -> Result<io::Result<()>> {
        let _moment = self.store.snapshot()?;
        let mut diagram = match Diagram::new(out, notation) {
            Ok(diagram) => diagram,
            Err(error) => return Ok(Err(error)),
        };
        let add = |fact: Fact| {
            diagram.add(&fact.triple).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        };
        let flow = self.store.graph(moment.known_at).each_fact(self.as_of(moment), add)?;
        Ok(flow.break_value().map_or_else(|| diagram.finish(), Err))
    }

    fn as_of(&self, moment: Moment) -> Time {
        moment.as_of.unwrap_or_else(|| self.store.now())
    }
}

/// A fact's id in MemPalace's form. Only its tools give one, and nothing stores it.
pub fn fact_id(Fact { triple, valid_from, .. }: &Fact) -> String {
    let words = triple.to_string().to_lowercase().replace(' ', "_").replace('\'', "");
    format!("t_{words}_{:.12}", blake3::hash(format!("{valid_from:?}").as_bytes()).to_hex())
}

/// What a derived fact had replaced holds on once its wing is derived again.
fn derive_again(writer: &Writer, triple: &Triple) -> Result<()> {
    let wing = wings::named(writer, &triple.subject)?;
    wing.map_or(Ok(()), |wing| derived::mark_stale(writer, derived::Owner::Wing(wing)))
}

fn public(Triple { subject, predicate, object }: &Triple) -> Triple {
    Triple::new(redact(subject), redact(predicate), redact(object))
}

/// The one fact that is shown as `triple`, if that has a mask in it: of those at `at`, or of all.
fn unmasked(store: &Store, triple: Triple, at: Option<Time>) -> Result<Triple> {
    if !triple.object.contains("***") {
        return Ok(triple);
    }
    let facts = store.graph(None).masked(|text| text).about(&triple.subject, at)?;
    let mut alike = facts.into_iter().map(|fact| fact.triple).filter(|plain| {
        plain.predicate == triple.predicate
            && mask_object(masked, &plain.predicate, &plain.object) == triple.object
    });
    Ok(match (alike.next(), alike.next()) {
        (Some(plain), None) => plain,
        _ => triple,
    })
}

pub(crate) fn assertion(writer: &Writer, fact: &NewFact) -> Result<Assertion> {
    let mut assertion = Assertion::new(public(&fact.triple));
    (assertion.from, assertion.to, assertion.confidence) = (fact.from, fact.to, fact.confidence);
    let drawers = fact
        .evidence
        .iter()
        .map(|id| cards::require(writer, cards::find(writer, id)?))
        .collect::<Result<Vec<_>>>()?;
    let wing = fact.wing.clone().or_else(|| Some(drawers.first()?.card.wing.as_str().into()));
    if let Some(wing) = wing {
        assertion.scope = wings::ids(writer, find_or_make_wing(writer, &wing)?)?.first().copied();
    }
    let cite = |drawer: &Drawer| EvidenceId(drawer.card.id.0);
    assertion.evidence = drawers.iter().map(|drawer| (cite(drawer), None)).collect();
    for quote in &fact.quotes {
        let Some(source) = drawers.iter().find(|drawer| is_quoted_from(quote, drawer)) else {
            let fault = if drawers.is_empty() {
                "has no evidence to stand in; name its drawer too".into()
            } else {
                message!("is not in the evidence; copy the words from ", Hint::Show, "")
            };
            let quote = brief(quote, 60);
            return Err(Error::not_found(message!("the quote {quote:?} ", fault, "")));
        };
        assertion.evidence.push((cite(source), Some(quote.trim().to_owned())));
    }
    Ok(assertion)
}

/// Spacing is ignored, since a quote is often copied from wrapped output.
fn is_quoted_from(quote: &str, drawer: &Drawer) -> bool {
    let flat = |text: &str| brief(text, usize::MAX);
    let quote = flat(&mask(quote));
    !quote.is_empty()
        && [&drawer.text, &*readable(drawer)].iter().any(|text| flat(&mask(text)).contains(&quote))
}
