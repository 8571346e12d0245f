//! Erasing the traces of what was forgotten. It can be interrupted, and stays owed until it has run to its end.

use std::path::{Path, PathBuf};

use loci_core::{Error, Hint, Message, Result, message};
use loci_search::Vectors;
use loci_store::{Deletions, Folder, IfBusy, Task, deletions, folder, purges, rooms, verify};

use crate::context::Context;
use crate::filing::apply_deletions;
use crate::sources::Sources;
use crate::{derived, salvage, tidy};

pub(crate) fn replaced(cx: &Context) -> Vec<PathBuf> {
    let entries = cx.folder.replaced().read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_dir() && !path.is_symlink()).collect()
}

/// Has a replaced database forget what the palace has. A damaged one cannot be changed, so what
/// can be read of it is put into a sound one first.
fn purge_replaced(folder: &Path, deleted: &Deletions) -> Result<()> {
    let purge = || {
        let palace = Context::open(folder)?;
        if palace.store.exists() {
            verify::check(&palace.store)?;
            palace.store.change(|writer| apply_deletions(writer, deleted))?;
        }
        run(&palace)
    };
    match purge() {
        Err(Error::Damaged(_) | Error::NotAPalace(_) | Error::TooNew { .. }) => {
            salvage::run(folder)?;
            folder::remove(&Folder::new(folder)?.replaced()).and_then(|()| purge())
        }
        outcome => outcome,
    }
}

/// A warning, if a forgetting has not erased its traces yet.
pub(crate) fn warning(cx: &Context) -> Result<Option<Message>> {
    Ok(purges::owed(&cx.store)?.map(|_| message!("{UNPURGED}; ", Hint::RunIndex, " erases them")))
}

/// Erases what forgetting has left in the indexes and the database's file, if anything.
pub(crate) fn run(cx: &Context) -> Result<()> {
    let Some(purge) = purges::owed(&cx.store)? else { return Ok(()) };
    cx.store.ensure_writable()?;
    // The spool may have a copy of a message that was filed.
    Sources(cx).unspool()?;
    let replaced = replaced(cx);
    if !replaced.is_empty() {
        let deleted = deletions::read(&cx.store)?;
        replaced.iter().try_for_each(|folder| purge_replaced(folder, &deleted))?;
    }
    cx.keywords().purge()?;
    // A topic that only the forgotten words held up loses its room, and that room its name.
    derived::catch_up(cx, IfBusy::Leave, &mut |_| {})?;
    cx.store.change(|writer| rooms::clear_away(writer, &[]))?;
    tidy::strip_plan(&cx.folder)?;
    {
        // Whoever is embedding sees that a purge is owed, and gives way.
        let _lock = cx.folder.lock(Task::Vectors, IfBusy::Wait)?;
        Vectors::paths(&cx.folder).iter().try_for_each(|path| Vectors::purge(path, &cx.store))?;
    }
    {
        let _lock = cx.folder.lock(Task::Replace, IfBusy::Wait)?;
        folder::remove(&cx.folder.staging())?;
    }
    purges::complete(&cx.store, purge)
}

pub(crate) const UNPURGED: &str = "traces of what was forgotten are still on disk";

pub(crate) fn explain(fault: &Error) -> Message {
    // The rest of its message is about a write that was undone, and this one was not.
    message!("{UNPURGED}, since ", fault.cause(), "; ", Hint::RunIndex, " erases them")
}
