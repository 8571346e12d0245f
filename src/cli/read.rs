//! `show`, `timeline`, `list` and `threads`: reading without ranking.

use std::cell::RefCell;
use std::io;

use anyhow::Result;
use indicatif::HumanCount;
use loci_palace::{Drawer, Listing, Opened, Stream, Thread, Warnings, readable};
use serde::ser::{Error as _, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::app::App;
use super::filters::Filters;
use super::remote;
use super::render::{self, Snippet};
use super::terminal::{BAD, BOLD, DIM, ID, Out, PLACE, count, inert, paint};
use crate::{cite, say};

/// How many a person is shown unasked. A program gets them all.
const PAGE: usize = 20;

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// Ids of drawers, threads or anything else, or any unique prefixes of them
    #[arg(required = true)]
    ids: Vec<String>,
    /// Print each drawer's earlier texts too
    #[arg(long)]
    revisions: bool,
    /// Where to look for an id that is not in this palace [default: every PostgreSQL remote]
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, default_missing_value = "")]
    remote: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct TimelineArgs {
    /// A drawer's id, or a thread's to start at its beginning
    id: String,
    /// How many neighbours on each side
    #[arg(long, value_name = "N", default_value_t = 5)]
    around: u32,
    /// Where to look for an id that is not in this palace [default: every PostgreSQL remote]
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, default_missing_value = "")]
    remote: Option<String>,
}

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// How many at most [default: 20, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn show(app: &App, args: &ShowArgs) -> Result<()> {
    let palace = app.open()?;
    let servers = remote::reach(args.remote.clone());
    let opened = args
        .ids
        .iter()
        .map(|id| palace.drawers().open_id(id, &servers))
        .collect::<Result<Vec<_>, _>>()?;
    let drawers: Vec<&Drawer> = opened.iter().flat_map(|opened| &opened.drawers).collect();
    let damaged = drawers.iter().filter(|drawer| drawer.is_damaged);
    let ids = damaged.map(|drawer| drawer.card.id.short());
    app.warn(ids.map(|id| format!("drawer {id} has changed on disk; run `loci doctor --fix`")));
    let named: Vec<_> = opened.iter().flat_map(|opened| &opened.subject).collect();
    app.print(&json!({ "drawers": drawers, "named": named }), |out| {
        for (index, Opened { subject, drawers, .. }) in opened.iter().enumerate() {
            write!(out, "{}", if index > 0 { "\n" } else { "" })?;
            if let Some(subject) = subject {
                let gap = if drawers.is_empty() { "" } else { "\n" };
                writeln!(out, "{}{gap}", paint(BOLD, cite::subject(subject)))?;
            }
            whole(out, app, drawers, args.revisions)?;
        }
        Ok(())
    })
}

pub(super) fn whole(
    out: Out,
    app: &App,
    drawers: &[Drawer],
    with_revisions: bool,
) -> io::Result<()> {
    for (index, drawer @ Drawer { card, text, revisions, .. }) in drawers.iter().enumerate() {
        writeln!(out, "{}{}", if index > 0 { "\n" } else { "" }, render::heading(app, card))?;
        let earlier = (!revisions.is_empty() && !with_revisions)
            .then(|| format!("{}; see `loci show --revisions`", revisions.len()));
        for (name, value) in [
            ("memory", Some(render::record(app, card))),
            ("thread", card.thread.map(|thread| thread.short())),
            ("remote", card.remote.clone()),
            ("source", card.source.clone()),
            ("regarding", card.regarding.clone()),
            ("earlier texts", earlier),
        ] {
            value.map_or(Ok(()), |value| say!(out, DIM, "{name}: {value}"))?;
        }
        render::notices(app, card)
            .try_for_each(|notice| writeln!(out, "{}", paint(BAD, notice)))?;
        let body = |text: &str| inert(text.strip_suffix('\n').unwrap_or(text)).into_owned();
        match drawer.diff() {
            Some(diff) => writeln!(out).and_then(|()| render::diff(out, "", &diff))?,
            None => writeln!(out, "\n{}", body(text))?,
        }
        for revision in revisions.iter().rev().filter(|_| with_revisions) {
            let until = format!("Until {}:", app.calendar.minute(revision.replaced_at));
            writeln!(out, "\n{}\n{}", paint(DIM, until), body(&revision.text))?;
        }
    }
    Ok(())
}

pub(super) fn timeline(app: &App, args: &TimelineArgs) -> Result<()> {
    let palace = app.open()?;
    let servers = remote::reach(args.remote.clone());
    let timeline = palace.drawers().timeline(&args.id, args.around, &servers)?;
    app.print(&timeline, |out| {
        timeline.drawers.iter().try_for_each(|drawer| {
            let is_centre = timeline.centre == Some(drawer.card.id);
            write!(out, "{}", paint(BOLD, if is_centre { "▶ " } else { "" }))?;
            in_brief(out, app, drawer, if is_centre { 12 } else { 3 })
        })
    })
}

pub(super) fn in_brief(out: Out, app: &App, drawer: &Drawer, lines: usize) -> io::Result<()> {
    render::entry(
        out,
        app,
        &drawer.card,
        &Snippet { text: &readable(drawer), highlights: &[], lines },
    )
}

impl ListArgs {
    fn limit(&self, app: &App) -> Option<usize> {
        self.limit.or((!app.json).then_some(PAGE))
    }
}

pub(super) fn list(app: &App, args: ListArgs) -> Result<()> {
    let limit = args.limit(app);
    let (palace, filter) = (app.open()?, args.filters.resolve(app)?);
    let drawers = palace.drawers();
    if !app.json {
        return print(app, "drawer", &drawers.list(&filter, limit)?, |out, drawer| {
            in_brief(out, app, drawer, 2)
        });
    }
    let Stream { items, total, warnings } = drawers.stream(&filter, limit)?;
    app.warn(&warnings);
    let mut fault = None;
    let drawers = RefCell::new(items.map(|drawer| drawer.map_err(|error| fault = Some(error))));
    let printed = app.print(&Streamed { drawers, total, warnings }, |_| Ok(()));
    fault.map_or(printed, |fault| Err(fault.into()))
}

/// Each drawer is read as it is written, since a whole palace may not fit in memory.
#[derive(Serialize)]
#[serde(bound = "I: Iterator<Item = Result<Drawer, ()>>")]
struct Streamed<I> {
    #[serde(serialize_with = "one_by_one")]
    drawers: RefCell<I>,
    total: u64,
    warnings: Warnings,
}

fn one_by_one<S: Serializer>(
    drawers: &RefCell<impl Iterator<Item = Result<Drawer, ()>>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    drawers.borrow_mut().try_for_each(|drawer| {
        list.serialize_element(&drawer.map_err(|()| S::Error::custom("a drawer cannot be read"))?)
    })?;
    list.end()
}

pub(super) fn threads(app: &App, args: ListArgs) -> Result<()> {
    let limit = args.limit(app);
    let listing = app.open()?.drawers().threads(&args.filters.resolve(app)?, limit)?;
    print(app, "thread", &listing, |out, thread: &Thread| {
        let place = paint(PLACE, format!("{}/{}", thread.wing, thread.room));
        let role = thread.parent.map(|parent| {
            format!(", {} of {}", thread.agent.as_deref().unwrap_or("subagent"), parent.short())
        });
        let size = paint(
            DIM,
            count(thread.drawers, "drawer")
                + &role.unwrap_or_default()
                + &crate::cite::from_teammate(thread.teammate.as_ref()),
        );
        writeln!(
            out,
            "{}  {}  {place}  {size}",
            paint(ID, thread.id.short()),
            app.calendar.minute(thread.last_said_at)
        )?;
        Snippet { text: &thread.title, highlights: &[], lines: 1 }.write(out, app.width)
    })
}

fn print<T: Serialize>(
    app: &App,
    noun: &str,
    listing: &Listing<T>,
    describe: impl Fn(Out, &T) -> io::Result<()>,
) -> Result<()> {
    let Listing { items, total, warnings, .. } = listing;
    app.warn(warnings);
    app.print(&json!({ format!("{noun}s"): items, "total": total, "warnings": warnings }), |out| {
        items.iter().try_for_each(|item| describe(out, item))?;
        match total.saturating_sub(items.len() as u64) {
            _ if *total == 0 => writeln!(out, "No {noun}s."),
            0 => Ok(()),
            more => say!(out, DIM, "{} more; raise --limit, or add a filter", HumanCount(more)),
        }
    })
}
