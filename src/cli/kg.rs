//! `kg`: the knowledge graph.

mod args;
mod chart;

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use loci_palace::{
    Cardinality, Fact, FactList, FactQuery, FactQuestion, Facts, Moment, Notation, Start, Stated,
    brief,
};
use serde_json::json;

pub(crate) use self::args::Command;
use self::args::{Format, When};
use super::app::App;
use super::terminal::{BOLD, DIM, ID, Out, PLACE, count, paint};
use crate::cite;
use crate::times::Times;

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    let creates =
        matches!(command, Command::Add { .. } | Command::Predicate { .. } | Command::Alias { .. });
    let palace = if creates { app.create()? } else { app.open()? };
    let graph = palace.facts();
    let ask = |about, when: When, limit| {
        anyhow::Ok(graph.query(&FactQuery { about, moment: when.moment(app)?, limit })?)
    };
    match command {
        Command::Add { triple, from, to, support } => {
            let mut fact = support.for_triple(triple.into());
            fact.to = app.calendar.fact_time("--to", to.as_deref())?;
            fact.from = match from.as_deref() {
                Some(from) if from.eq_ignore_ascii_case("unknown") => Start::Unknown,
                from => app.calendar.fact_time("--from", from)?.map_or(Start::Now, Start::At),
            };
            recorded(app, &graph.add(&fact)?)
        }
        Command::Supersede { old, new, at, support } => {
            let mut fact =
                support.for_triple(loci_palace::Triple::new(old.subject, old.predicate, new));
            fact.from =
                app.calendar.fact_time("--at", at.as_deref())?.map_or(Start::Now, Start::At);
            recorded(app, &graph.supersede(&old.object, &fact)?)
        }
        Command::End { triple, at } => changed(
            app,
            "Ended",
            &vec![graph.end(&triple.into(), app.calendar.fact_time("--at", at.as_deref())?)?]
                .into(),
        ),
        Command::Retract { triple, at } => changed(
            app,
            "Retracted",
            &graph.retract(&triple.into(), app.calendar.fact_time("--at", at.as_deref())?)?,
        ),
        Command::Predicate { predicate, single, .. } => {
            let (cardinality, holds) = if single {
                (Cardinality::Single, "one value at a time; a later one ends the earlier")
            } else {
                (Cardinality::Multi, "any number of values")
            };
            graph.declare(&predicate, cardinality)?;
            app.print(&json!({ "predicate": predicate, "cardinality": cardinality }), |out| {
                writeln!(out, "{} holds {holds}.", paint(BOLD, &predicate))
            })
        }
        Command::Alias { name, entity, .. } => {
            match &entity {
                Some(entity) => app.warn(graph.alias(&name, entity)?),
                None => graph.unalias(&name)?,
            }
            let name = graph.shown_name(&name)?;
            let entity = entity.map(|entity| graph.shown_name(&entity)).transpose()?;
            app.print(&json!({ "name": name, "entity": entity }), |out| match &entity {
                Some(entity) => writeln!(
                    out,
                    "{} is now another name for {}.",
                    paint(PLACE, &name),
                    paint(PLACE, entity)
                ),
                None => writeln!(out, "{} is an entity of its own again.", paint(PLACE, &name)),
            })
        }
        Command::Query { entity, when } => {
            let none = "No facts held then; `loci kg timeline` shows those of all times.";
            answer(app, &ask(FactQuestion::Holding(Some(entity)), when, None)?, none)
        }
        Command::Path { from, to, when } => answer(
            app,
            &ask(FactQuestion::Path { from, to }, when, None)?,
            "No chain of facts joined them then.",
        ),
        Command::Neighbourhood { entity, hops, limit, when } => answer(
            app,
            &ask(FactQuestion::Near { entity, hops }, when, Some(limit))?,
            "No facts held then.",
        ),
        Command::Timeline { entity, known_at, limit } => {
            let history =
                ask(FactQuestion::History(entity), When { as_of: None, known_at }, limit)?;
            app.warn(&history.warnings);
            app.print(&history, |out| chart::draw(out, app, &history.facts))
        }
        Command::Stats { when } => stats(app, &graph, when.moment(app)?),
        Command::Export { format, when } => export(app, &graph, format, when.moment(app)?),
    }
}

impl When {
    fn moment(&self, app: &App) -> Result<Moment> {
        Ok(Moment {
            as_of: app.calendar.fact_time("--as-of", self.as_of.as_deref())?,
            known_at: app.calendar.fact_time("--known-at", self.known_at.as_deref())?,
        })
    }
}

/// A fact on one line, with its window and evidence.
pub(super) fn line(app: &App, fact: &Fact) -> impl Display {
    fmt::from_fn(|f| {
        let triple = &fact.triple;
        write!(
            f,
            "{} {} {}  ",
            paint(PLACE, &triple.subject),
            paint(BOLD, &triple.predicate),
            paint(PLACE, &triple.object)
        )?;
        write!(f, "{}", paint(DIM, cite::standing(fact, app.now(), &app.calendar)))?;
        fact.evidence.iter().try_for_each(|id| write!(f, "  {}", paint(ID, format!("{id:.10}"))))
    })
}

fn answer(app: &App, answer: &FactList, if_none: &str) -> Result<()> {
    app.warn(&answer.warnings);
    app.print(answer, |out| {
        if answer.facts.is_empty() && answer.warnings.is_empty() {
            writeln!(out, "{if_none}")?;
        }
        for fact in &answer.facts {
            writeln!(out, "{}", line(app, fact))?;
            for quote in &fact.quotes {
                writeln!(out, "    {}", paint(DIM, format!("“{}”", brief(&quote.text, 300))))?;
            }
        }
        Ok(())
    })
}

fn told(out: Out, app: &App, verb: &str, facts: &[Fact]) -> io::Result<()> {
    facts.iter().try_for_each(|fact| writeln!(out, "{verb}: {}", line(app, fact)))
}

fn changed(app: &App, verb: &str, changed: &FactList) -> Result<()> {
    app.warn(&changed.warnings);
    app.print(changed, |out| {
        told(out, app, verb, &changed.facts)?;
        told(out, app, "Reopened", &changed.reopened)
    })
}

fn recorded(app: &App, stated @ Stated { recorded, warnings }: &Stated) -> Result<()> {
    app.warn(warnings);
    let (mut document, facts) = (json!(stated), std::slice::from_ref(&recorded.fact));
    document["facts"] = json!(facts);
    app.print(&document, |out| {
        told(out, app, if recorded.is_new { "Recorded" } else { "Confirmed" }, facts)?;
        told(out, app, "Ended", &recorded.ended)
    })
}

fn stats(app: &App, graph: &Facts, moment: Moment) -> Result<()> {
    let stats = graph.stats(moment)?;
    app.print(&stats, |out| {
        let (facts, entities) = (count(stats.facts, "fact"), count(stats.entities, "entity"));
        writeln!(
            out,
            "{facts} ({} current) about {entities}, from {}.",
            stats.current,
            count(stats.assertions, "assertion")
        )?;
        let widest = stats
            .predicates
            .iter()
            .map(|predicate| predicate.name.chars().count())
            .max()
            .unwrap_or(0);
        for predicate in &stats.predicates {
            let declared = predicate.cardinality.map_or("", |cardinality| {
                if cardinality == Cardinality::Single { "  single" } else { "  multi" }
            });
            writeln!(
                out,
                "{:widest$} {:>7}{}",
                paint(BOLD, &predicate.name),
                predicate.facts,
                paint(DIM, declared)
            )?;
        }
        stats.aliases.iter().try_for_each(|alias| {
            writeln!(
                out,
                "{} is an alias of {}",
                paint(PLACE, &alias.name),
                paint(PLACE, &alias.entity)
            )
        })
    })
}

fn export(app: &App, graph: &Facts, format: Format, moment: Moment) -> Result<()> {
    let notation = match format {
        Format::Dot => Notation::Dot,
        Format::Mermaid => Notation::Mermaid,
    };
    if app.json {
        let mut text = Vec::new();
        graph.draw(&mut text, notation, moment)??;
        return app.print(&json!({ "text": String::from_utf8_lossy(&text) }), |_| Ok(()));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    graph.draw(&mut out, notation, moment)??;
    Ok(out.flush()?)
}
