//! `demo`: the real import and real searches, on made-up conversations in a scratch palace.

mod script;

use anyhow::{Context, Result};
use loci_palace::{
    Cardinality, FactQuery, FactQuestion, Moment, NewFact, Palace, Search, Start, Triple,
    WhyRequest,
};
use serde_json::{Value, json};

use super::app::App;
use super::terminal::{BOLD, DIM, Out, paint};
use super::{history, kg, mine, overview, search, tunnel};
use crate::history_text::HistoryText;

/// What each search shows, its query, and the wing that it is confined to.
const SEARCHES: &[(&str, &str, Option<&str>)] = &[
    (
        "By meaning: the answer shares no word with the question.",
        "clock change broke our schedule",
        None,
    ),
    ("By exact identifier, from deep inside a tool's output.", "E_TIDE_4417", None),
    (
        "A decision that was only ever typed while refusing a command.",
        "which package manager do I want",
        None,
    ),
    ("Filtered first, then ranked.", "why SQLite", Some("orchard")),
];

const FILE: &str = "src/timetable.rs";

/// What the kiosks kept their sales in, from when, and a query that finds the evidence for it.
const STORES: &[(&str, &str, Option<&str>)] = &[
    ("the office server", "2023-05-01", None),
    ("SQLite", "2025-02-11", Some("Agreed, SQLite on the kiosks")),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Keep the scratch palace, to try other commands on
    #[arg(long)]
    keep: bool,
}

fn step(out: Out, comment: &str, command: &str) -> std::io::Result<()> {
    writeln!(
        out,
        "{}\n{}",
        paint(DIM, format!("# {comment}")),
        paint(BOLD, format!("$ loci {command}"))
    )
}

pub(super) fn run(app: &App, args: &Args) -> Result<()> {
    let scratch = tempfile::Builder::new()
        .prefix("loci-demo-")
        .disable_cleanup(args.keep)
        .tempdir()
        .context("cannot make a scratch folder")?;
    let transcripts = scratch.path().join("transcripts");
    script::write(&transcripts).context("cannot write the sample conversations")?;
    let folder = scratch.path().join("palace");
    let palace = Palace::create(&folder)?;

    app.say(|out| step(out, "Made-up Claude Code sessions, filed in a scratch palace. The first run downloads a 220 MB model.", "mine transcripts"))?;
    let mined = mine::mine(app, &palace, &mine::Args::of(vec![transcripts]))?;

    let wings = palace.places().map()?;
    app.say(|out| {
        writeln!(out)?;
        step(out, "A wing for each project, and a room for each topic.", "map")?;
        overview::describe_map(out, app, &wings)?;
        writeln!(out)
    })?;

    let mut searches = Vec::new();
    for (comment, query, wing) in SEARCHES {
        let mut search = Search::new(*query);
        search.limit = 1;
        search.filter.wings.extend(wing.map(str::to_owned));
        let found = palace.search(&search)?;
        app.say(|out| {
            step(
                out,
                comment,
                &format!(
                    "search {query:?}{} --limit 1",
                    wing.map(|wing| format!(" --wing {wing}")).unwrap_or_default()
                ),
            )?;
            if found.hits.is_empty() {
                writeln!(out, "Nothing found by keyword alone.\n")?;
            }
            search::describe(out, app, &found)
        })?;
        searches.push(json!({ "query": query, "hits": found.hits }));
    }

    let tunnels = palace.places().tunnels(None)?;
    app.say(|out| {
        step(
            out,
            "Two projects met the same topic, so a tunnel joins their rooms.",
            "tunnel list",
        )?;
        tunnel::describe(out, &tunnels)?;
        writeln!(out)
    })?;
    let request = WhyRequest {
        target: FILE.to_owned(),
        folder: scratch.path().to_owned(),
        wing: None,
        limit: None,
    };
    let why = palace.history().why(&request)?;
    app.say(|out| {
        step(out, "Why is this file as it is?", &format!("why {FILE}"))?;
        history::describe(out, &HistoryText::why(&why, &app.calendar))
    })?;
    let derived = ask(
        app,
        &palace,
        "Facts that nobody entered: they follow from a command that succeeded.",
        "orchard",
        None,
    )?;
    app.say(|out| writeln!(out))?;
    let questions = ask_about_time(app, &palace)?;

    let kept = args.keep.then(|| folder.display().to_string());
    app.print(
        &json!({ "mined": mined, "wings": wings, "searches": searches, "tunnels": tunnels, "why": why, "derived": derived["facts"], "questions": questions, "palace": kept }),
        |out| {
            if let Some(folder) = &kept {
                writeln!(out, "See it:     loci --palace {folder:?} serve")?;
            }
            writeln!(out, "Now yours:  {}", paint(BOLD, "loci setup"))
        },
    )
}

fn ask_about_time(app: &App, palace: &Palace) -> Result<Vec<Value>> {
    let graph = palace.facts();
    graph.declare("keep_sales_in", Cardinality::Single)?;
    app.say(|out| {
        step(
            out,
            "Facts have dates. This predicate holds one value at a time.",
            "kg predicate keep_sales_in --single",
        )
    })?;
    for (store, day, evidence) in STORES {
        let mut fact = NewFact::new(Triple::new("kiosks", "keep_sales_in", *store));
        fact.from = Start::At(app.calendar.parse_for_fact(day)?);
        if let Some(query) = evidence {
            fact.evidence.extend(
                palace.search(&Search::new(*query))?.hits.first().map(|hit| hit.card.id.short()),
            );
        }
        graph.add(&fact)?;
        let flags: String = fact.evidence.iter().map(|id| format!(" --evidence {id}")).collect();
        let command = format!("$ loci kg add kiosks keep_sales_in {store:?} --from {day}{flags}");
        app.say(|out| writeln!(out, "{}", paint(BOLD, command)))?;
    }

    let questions = vec![
        ask(app, palace, "What is true now?", "kiosks", None)?,
        ask(app, palace, "And what was true then?", "kiosks", Some("2024-06"))?,
    ];
    app.say(|out| writeln!(out))?;
    Ok(questions)
}

fn ask(
    app: &App,
    palace: &Palace,
    comment: &str,
    entity: &str,
    day: Option<&str>,
) -> Result<Value> {
    let as_of = day.map(|day| app.calendar.parse_for_fact(day)).transpose()?;
    let (about, moment) =
        (FactQuestion::Holding(Some(entity.into())), Moment { as_of, known_at: None });
    let facts = palace.facts().query(&FactQuery { about, moment, limit: None })?.facts;
    let flag = day.map(|day| format!(" --as-of {day}")).unwrap_or_default();
    app.say(|out| {
        writeln!(out)?;
        step(out, comment, &format!("kg query {entity}{flag}"))?;
        facts.iter().try_for_each(|fact| writeln!(out, "{}", kg::line(app, fact)))
    })?;
    Ok(json!({ "entity": entity, "as_of": as_of, "facts": facts }))
}
