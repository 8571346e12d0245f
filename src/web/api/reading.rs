//! The routes that read drawers, threads and places. Every list is capped, so that no page grows with the palace.

use anyhow::Context;
use loci_palace::{
    Drawer, Error, Filter, Listing, Message, Palace, Reach, Search, Voice, readable,
};
use serde_json::{Value, json};

use super::Answer;
use super::params::Params;
use crate::hosts::project_folder;
use crate::web::markdown;

/// How much of a text is given in a list, and how much is ever rendered.
const LISTED_BYTES: usize = 16_000;
const RENDERED_BYTES: usize = 200_000;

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
        shown["is_diff"] = drawer.diff().is_some().into();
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

fn page(params: &Params, listing: &Listing<Drawer>, from: usize) -> Answer {
    let drawers = Vec::from_iter(listing.items.iter().map(|drawer| shown(drawer, LISTED_BYTES)));
    params.answer(
        json!({ "drawers": drawers, "from": from, "total": listing.total }),
        &listing.warnings,
    )
}

pub(super) fn pulse(palace: &Palace, params: &mut Params) -> Answer {
    let (now, drawers) = (params.calendar.now(), palace.drawers());
    let capture = palace.hook_state().capture(now);
    Ok(
        json!({ "pulse": drawers.pulse()?, "is_settling": drawers.is_settling()?, "capture": capture, "now": now }),
    )
}

pub(super) fn status(palace: &Palace, params: &mut Params) -> Answer {
    let status = palace.status()?;
    params.answer(json!(status), &status.warnings)
}

pub(super) fn map(palace: &Palace, _: &mut Params) -> Answer {
    Ok(json!(palace.places().map_with_tunnels()?))
}

pub(super) fn search(palace: &Palace, params: &mut Params) -> Answer {
    let usual = Search::new(params.required("q")?);
    let search = Search {
        filter: params.filter()?,
        limit: params.limit()?,
        calendar: Some(params.calendar.clone()),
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
    params.answer(json!(found), &found.warnings)
}

pub(super) fn drawers(palace: &Palace, params: &mut Params) -> Answer {
    let (filter, stretch) = (params.filter()?, params.stretch()?);
    page(
        params,
        &palace.drawers().list_from(&filter, stretch.start, Some(stretch.len()))?,
        stretch.start,
    )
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
    let stretch = params.stretch()?;
    let listing = palace.drawers().threads(&params.filter()?, Some(stretch.end))?;
    let threads = listing.items.get(stretch.start..).unwrap_or_default();
    params.answer(
        json!({ "threads": threads, "from": stretch.start, "total": listing.total }),
        &listing.warnings,
    )
}

/// A stretch of a thread: from a number, or around a drawer.
pub(super) fn thread(palace: &Palace, params: &mut Params) -> Answer {
    let (id, limit) = (params.required("id")?, params.limit()?);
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
    let mut answer = page(params, &palace.drawers().list_from(&filter, from, Some(limit))?, from)?;
    answer["thread"] = json!(thread);
    Ok(answer)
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
