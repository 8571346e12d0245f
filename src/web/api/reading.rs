//! The routes that change nothing. Every list is capped, so that no page grows with the palace.

use anyhow::{Context, Result};
use loci_palace::{
    Drawer, Error, FactList, FactQuery, FactQuestion, Filter, Listing, Message, Moment, Palace,
    Reach, Search, Voice, readable,
};
use serde_json::{Value, json};

use super::Answer;
use super::params::{Params, spelled};
use crate::hosts::project_folder;
use crate::web::markdown;

const USUAL_LIMIT: usize = 50;
const HIGHEST_LIMIT: usize = 1000;

/// How much of a text is given in a list, and how much is ever rendered.
const LISTED_BYTES: usize = 16_000;
const RENDERED_BYTES: usize = 200_000;

fn limit(params: &mut Params) -> Result<usize> {
    let wanted = params.number("limit")?.unwrap_or(USUAL_LIMIT);
    if wanted > HIGHEST_LIMIT {
        params.warnings.push(format!("limit was lowered to {HIGHEST_LIMIT}, its highest"));
    }
    Ok(wanted.min(HIGHEST_LIMIT))
}

/// A drawer with up to `most` bytes of its text, and that made fit to read.
pub(super) fn shown(drawer: &Drawer, most: usize) -> Value {
    let head = |text: &str, most: usize| text[..text.floor_char_boundary(most)].to_owned();
    let readable = readable(drawer);
    let is_prose =
        !matches!(drawer.card.voice, Voice::ToolCall | Voice::ToolResult) && is_markdown(drawer);
    let mut shown = json!(drawer.card);
    shown["text"] = head(&drawer.text, most).into();
    shown["is_cut"] = (drawer.text.len() > most).into();
    if is_prose && readable.len().min(most) <= RENDERED_BYTES {
        shown["markdown"] = json!(markdown::render(&head(&readable, most)));
    } else {
        shown["readable"] = head(&readable, most).into();
    }
    if most == usize::MAX {
        shown["revisions"] = json!(drawer.revisions);
    }
    shown
}

/// Any but a section of a source file.
fn is_markdown(Drawer { card, .. }: &Drawer) -> bool {
    let extension =
        card.source.as_deref().and_then(|path| path.rsplit('.').next()).map(str::to_lowercase);
    card.voice != Voice::Document
        || extension.is_none_or(|it| ["md", "markdown", "mdx", "txt"].contains(&it.as_str()))
}

fn page(listing: &Listing<Drawer>, from: usize) -> Value {
    let drawers: Vec<Value> =
        listing.items.iter().map(|drawer| shown(drawer, LISTED_BYTES)).collect();
    json!({ "drawers": drawers, "from": from, "total": listing.total, "warnings": spelled(&listing.warnings) })
}

pub(super) fn pulse(palace: &Palace, params: &mut Params) -> Answer {
    let now = params.calendar.now();
    Ok(
        json!({ "pulse": palace.drawers().pulse()?, "capture": palace.hook_state().capture(now), "now": now }),
    )
}

pub(super) fn status(palace: &Palace, _: &mut Params) -> Answer {
    Ok(json!(palace.status()?))
}

pub(super) fn map(palace: &Palace, _: &mut Params) -> Answer {
    Ok(json!(palace.places().map_with_tunnels()?))
}

pub(super) fn search(palace: &Palace, params: &mut Params) -> Answer {
    let usual = Search::new(params.required("q")?);
    let search = Search {
        filter: params.filter()?,
        limit: limit(params)?,
        mode: params.text("mode").map_or(Ok(usual.mode), |mode| mode.parse()).context("mode")?,
        by_thread: params.flag("by_thread")?,
        include_expired: params.flag("include_expired")?,
        rerank: params.flag("rerank")?,
        explain: params.flag("explain")?,
        servers: if params.flag("remote")? { Reach::All } else { Reach::None },
        folder: Some(project_folder(None)),
        ..usual
    };
    let found = palace.search(&search)?;
    let mut answer = json!(found);
    answer["warnings"] = spelled(&found.warnings).into();
    Ok(answer)
}

pub(super) fn drawers(palace: &Palace, params: &mut Params) -> Answer {
    let from = params.number("from")?.unwrap_or(0);
    Ok(page(&palace.drawers().list_from(&params.filter()?, from, Some(limit(params)?))?, from))
}

pub(super) fn drawer(palace: &Palace, params: &mut Params) -> Answer {
    Ok(palace
        .drawers()
        .show(&[params.required("id")?])?
        .iter()
        .map(|drawer| shown(drawer, usize::MAX))
        .next()
        .into())
}

pub(super) fn threads(palace: &Palace, params: &mut Params) -> Answer {
    let (from, limit) = (params.number("from")?.unwrap_or(0), limit(params)?);
    let listing = palace.drawers().threads(&params.filter()?, Some(from.saturating_add(limit)))?;
    let threads = listing.items.get(from..).unwrap_or_default();
    Ok(
        json!({ "threads": threads, "from": from, "total": listing.total, "warnings": spelled(&listing.warnings) }),
    )
}

/// A stretch of a thread: from a number, or around a drawer.
pub(super) fn thread(palace: &Palace, params: &mut Params) -> Answer {
    let (id, limit) = (params.required("id")?, limit(params)?);
    let from = match (params.number("from")?, params.text("at")) {
        (from, None) => from.unwrap_or(0),
        (None, Some(drawer)) => {
            let place = palace.drawers().place_in_thread(&id, &drawer)?;
            let elsewhere =
                || format!("drawer {drawer} is not in this thread, so this is its start");
            params.warnings.extend(place.is_none().then(elsewhere));
            place.unwrap_or(0).saturating_sub(limit / 2)
        }
        (Some(_), Some(_)) => Err(Error::invalid("from and at each say where to start; give one"))?,
    };
    let filter = Filter { thread: Some(id), ..Filter::default() };
    let mut threads = palace.drawers().threads(&filter, Some(1))?;
    let thread = threads.items.pop().ok_or_else(|| {
        Error::not_found(threads.warnings.into_iter().fold(Message::default(), Message::then))
    })?;
    let mut answer = page(&palace.drawers().list_from(&filter, from, Some(limit))?, from);
    answer["thread"] = json!(thread);
    Ok(answer)
}

pub(super) fn entities(palace: &Palace, params: &mut Params) -> Answer {
    let part = params.text("q").unwrap_or_default();
    Ok(json!({ "entities": palace.facts().entities(&part, limit(params)?)? }))
}

/// An entity's whole history, or what held at one time. If that is too much, the latest to begin.
pub(super) fn facts(palace: &Palace, params: &mut Params) -> Answer {
    let (entity, limit) = (params.required("entity")?, Some(limit(params)?));
    let moment =
        Moment { as_of: params.fact_time("as_of")?, known_at: params.fact_time("known_at")? };
    let name = palace.facts().entity(&entity)?;
    let about = if moment.as_of.is_some() { FactQuestion::Holding } else { FactQuestion::History }(
        Some(entity),
    );
    let FactList { facts, earlier, warnings, .. } =
        palace.facts().query(&FactQuery { about, moment, limit })?;
    let times =
        || facts.iter().chain(&earlier).flat_map(|it| [it.valid_from, it.valid_to]).flatten();
    let (first, last, total) = (times().min(), times().max(), facts.len() + earlier.len());
    Ok(
        json!({ "entity": name, "facts": facts, "total": total, "first": first, "last": last, "warnings": spelled(&warnings) }),
    )
}

pub(super) fn diaries(palace: &Palace, _: &mut Params) -> Answer {
    Ok(json!({ "diaries": palace.diaries().list()? }))
}

pub(super) fn activity(palace: &Palace, params: &mut Params) -> Answer {
    let today = params.calendar.day(params.calendar.now());
    Ok(
        json!({ "days": palace.drawers().activity(&params.filter()?, &params.calendar)?, "today": today }),
    )
}
