//! Removing what a reader once took for a message. Nothing was forgotten, so no tombstone is left.

use loci_core::{DrawerId, DrawerNo, Entry, Keys, Result, ThreadId, Voice};
use loci_store::{Known, ThreadRow, Writer, corrections, drawers, refile, threads};

/// Removes these drawers of a thread, and the results of those that are calls. Returns how many went.
pub(super) fn some(writer: &Writer, thread: ThreadId, ids: &[DrawerId]) -> Result<u64> {
    let Some(thread) = threads::get(writer, thread)?.filter(|_| !ids.is_empty()) else {
        return Ok(0);
    };
    let mut drawers = Vec::new();
    for id in ids {
        // An alias leads to another message, which was taken for the same.
        let Some(known) = drawers::lookup(writer, id.0)?.filter(|known| known.id == *id) else {
            continue;
        };
        if known.voice == Voice::ToolCall {
            for result in refile::results_of(writer, thread.no, known.id)? {
                drawers.extend(drawers::lookup(writer, result.0)?);
            }
        }
        drawers.push(known);
    }
    remove(writer, &thread, &drawers)
}

pub(super) fn all(writer: &Writer, thread: ThreadId) -> Result<u64> {
    let Some(thread) = threads::get(writer, thread)? else { return Ok(0) };
    remove(writer, &thread, &refile::known_in(writer, thread.no)?)
}

/// What a person has edited, marked or cited stays, though no longer as their words.
fn remove(writer: &Writer, thread: &ThreadRow, drawers: &[Known]) -> Result<u64> {
    let mut gone = Vec::new();
    for drawer in drawers {
        if thread.parent.is_some()
            && threads::holders(writer, &[drawer.no])? != [(thread.no, drawer.no)]
        {
            // A subagent's copy of it says nothing about the original.
            refile::leave(writer, thread, drawer)?;
        } else if !refile::is_marked(writer, drawer.no)? {
            gone.push(drawer.no);
        } else if drawer.voice == Voice::User {
            corrections::correct_voice(
                writer,
                drawer.no,
                Voice::Prompt,
                Voice::Prompt.register(),
                None,
            )?;
        }
    }
    gone.sort();
    gone.dedup();
    withdraw(writer, &gone).and_then(|()| unplace_if_empty(writer, thread))?;
    Ok(gone.len() as u64)
}

fn withdraw(writer: &Writer, drawers: &[DrawerNo]) -> Result<()> {
    if drawers.is_empty() {
        return Ok(());
    }
    let mut threads: Vec<_> =
        threads::holders(writer, drawers)?.into_iter().map(|(no, _)| no).collect();
    threads.dedup();
    corrections::withdraw(writer, drawers)?;
    threads.into_iter().try_for_each(|thread| {
        let thread = threads::require(writer, thread)?;
        threads::touch(writer, thread.id).and_then(|()| unplace_if_empty(writer, &thread))
    })
}

fn unplace_if_empty(writer: &Writer, thread: &ThreadRow) -> Result<()> {
    if threads::length(writer, thread.id)? == 0 {
        threads::unplace(writer, thread.no)
    } else {
        Ok(())
    }
}

/// Before an entry whose id has changed is filed: makes the drawer under its former id its own, if it
/// can be no other message's. Returns that drawer.
pub(super) fn claim_former(writer: &Writer, entry: &Entry, keys: &Keys) -> Result<Option<Known>> {
    let Some((thread, id)) = entry.formerly else { return Ok(None) };
    let Some((thread, former)) = threads::get(writer, thread)?.zip(drawers::lookup(writer, id.0)?)
    else {
        return Ok(None);
    };
    let is_only_here = threads::holders(writer, &[former.no])? == [(thread.no, former.no)];
    if drawers::lookup(writer, keys.id.0)?.is_none()
        && (is_only_here || former.has_text(&entry.text))
    {
        drawers::add_alias(writer, keys.id.0, former.no)?;
    }
    Ok(Some(former))
}

/// After it was filed as `drawer` in `now`: takes the former one out of where it no longer belongs.
/// Returns how many drawers went.
pub(super) fn release_former(
    writer: &Writer,
    entry: &Entry,
    former: &Known,
    (drawer, now): (DrawerNo, ThreadId),
) -> Result<u64> {
    let thread =
        entry.formerly.map(|(thread, _)| threads::get(writer, thread)).transpose()?.flatten();
    let Some(thread) = thread.filter(|thread| former.no != drawer || thread.id != now) else {
        return Ok(0);
    };
    if threads::holders(writer, &[former.no])? == [(thread.no, former.no)] {
        return remove(writer, &thread, &[*former]);
    }
    if former.no != drawer {
        refile::drop_revision(writer, former.no, &entry.text)?;
    }
    refile::leave(writer, &thread, former)
        .and_then(|()| unplace_if_empty(writer, &thread))
        .map(|()| 0)
}
