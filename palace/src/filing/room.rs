//! Which room: a thread's topic, looked at again whenever the thread grows.

use loci_core::{
    Entry, GENERAL, Placement, Result, RoomNo, TitleKind, Voice, WingNo, checked_name, masked,
    names,
};
use loci_store::{ThreadFacts, ThreadRow, Writer, fingerprints, rooms, threads};

use super::topic;
use crate::project::Project;

/// A key phrase comes from a thread's opening alone, so a long thread keeps its room, and a new
/// turn costs no more than an early one.
pub(super) const OPENING_DRAWERS: u32 = 300;
const OPENING_PROMPTS: u32 = 6;
const OPENING_REPLIES: u32 = 60;

/// Reads a thread's first texts in one voice, up to a number.
type Opening<'a> = &'a dyn Fn(Voice, u32) -> Result<Vec<String>>;

/// Places a thread that holds nothing yet, by the entries that it is about to hold.
pub(super) fn first(
    writer: &Writer,
    thread: &mut ThreadRow,
    wing: WingNo,
    placement: &Placement,
    project: Option<&Project>,
    entries: &[&Entry],
) -> Result<RoomNo> {
    let opening = |voice, limit| {
        let voiced =
            entries.iter().take(OPENING_DRAWERS as usize).filter(|entry| entry.voice == voice);
        Ok(voiced.take(limit as usize).map(|entry| masked(entry.text.clone())).collect())
    };
    place(writer, thread, wing, placement, project, &opening)
}

/// Moves a thread to the room that it now belongs in, and its subagents with it.
pub(super) fn settle(
    writer: &Writer,
    thread: &mut ThreadRow,
    wing: WingNo,
    placement: &Placement,
    project: Option<&Project>,
) -> Result<()> {
    let no = thread.no;
    let room = place(writer, thread, wing, placement, project, &|voice, limit| {
        threads::opening(writer, no, voice, limit, OPENING_DRAWERS)
    })?;
    for mut subagent in threads::subagents(writer, thread.id)? {
        let is_chosen = subagent.facts.room_chosen || subagent.facts.wing_chosen;
        if subagent.room.is_some() && !is_chosen {
            threads::move_to(writer, &mut subagent, room)?;
        }
    }
    Ok(())
}

fn place(
    writer: &Writer,
    thread: &mut ThreadRow,
    wing: WingNo,
    placement: &Placement,
    project: Option<&Project>,
    opening: Opening,
) -> Result<RoomNo> {
    let parent = thread.parent.map(|parent| threads::get(writer, parent)).transpose()?.flatten();
    let kept = thread.room.filter(|_| thread.facts.room_chosen);
    let name = match (&placement.room, kept.or(parent.and_then(|parent| parent.room))) {
        (Some(name), _) => name.clone(),
        (None, Some(room)) => rooms::name(writer, room)?,
        (None, None) => by_rules(writer, thread, wing, project, opening)?,
    };
    let room = rooms::find_or_create(writer, wing, &name)?;
    threads::move_to(writer, thread, room)?;
    Ok(room)
}

fn by_rules(
    writer: &Writer,
    thread: &mut ThreadRow,
    wing: WingNo,
    project: Option<&Project>,
    opening: Opening,
) -> Result<String> {
    let configured = project.and_then(|project| checked_name(project.config.room.as_deref()?).ok());
    let facts = &thread.facts;
    let titled = |by| {
        facts
            .title
            .as_ref()
            .filter(|(kind, _)| *kind == by)
            .and_then(|(_, title)| names::of_title(title))
    };
    let given = configured.or_else(|| titled(TitleKind::User));
    let branch = || names::of_branch(facts.topic_branch.as_deref()?, "");
    let topic = match given
        .clone()
        .or_else(branch)
        .or_else(|| titled(TitleKind::Host))
        .or_else(|| titled(TitleKind::Final))
    {
        Some(topic) => topic,
        None => {
            let (prompts, replies) = (
                opening(Voice::User, OPENING_PROMPTS)?,
                opening(Voice::Assistant, OPENING_REPLIES)?,
            );
            topic::key_phrase(&prompts, &replies, project.map_or("", Project::name))
                .unwrap_or_else(|| GENERAL.to_owned())
        }
    };
    // What is left may have a forgotten text in another letter case.
    let is_final = matches!(facts.title, Some((TitleKind::Final, _)));
    let names = if is_final { fingerprints::forgotten_names(writer)? } else { None };
    let topic =
        if names.is_some_and(|names| names.cover(&topic)) { GENERAL.to_owned() } else { topic };
    if let Some(room) = thread.room.filter(|_| facts.topic.as_ref() == Some(&topic)) {
        return rooms::name(writer, room);
    }
    let kindred = if given.is_some() { None } else { kindred(writer, thread, wing, &topic)? };
    let facts = ThreadFacts { topic: Some(topic.clone()), ..thread.facts.clone() };
    threads::update(writer, thread, facts)?;
    Ok(kindred.unwrap_or(topic))
}

/// An existing room of like meaning: the same gist, or all of it but one word.
fn kindred(
    writer: &Writer,
    thread: &ThreadRow,
    wing: WingNo,
    topic: &str,
) -> Result<Option<String>> {
    let gist = names::gist(topic);
    let without = |left_out| {
        gist.iter()
            .enumerate()
            .filter(|(at, _)| *at != left_out)
            .map(|(_, stem)| stem.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let broader = (0..gist.len()).rev().filter(|_| gist.len() > 2).map(without);
    for candidate in std::iter::once(gist.join(" ")).filter(|gist| !gist.is_empty()).chain(broader)
    {
        if let Some(name) = rooms::with_gist(writer, &candidate, wing, thread.id)? {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
