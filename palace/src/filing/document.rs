//! Documents: files that are read whole, and whose sections come and go.

use std::collections::HashSet;

use super::batch::Conversation;
use super::names::label;
use super::project::Project;
use crate::error::Result;
use crate::id::{DrawerNo, ThreadId, ThreadNo, WingNo};
use crate::store::{Store, Writer};

/// The host of every document's thread, and part of its id.
pub(crate) const HOST: &str = "document";

/// A document is known by its project and its path there. A project may gain an id or a remote, and
/// its wing may be merged, so a thread under any of those serves. `wing` is the project's own.
pub(super) fn thread(
    store: &Store,
    document: &Conversation,
    project: Option<&Project>,
    wing: Option<WingNo>,
) -> Result<ThreadId> {
    let mut scopes: Vec<String> = match project {
        Some(project) => project.config.id.iter().chain(&project.remote).cloned().collect(),
        None => document.wing.as_deref().map(label).into_iter().collect(),
    };
    let wings = wing.map(|wing| store.wing_ids(wing)).transpose()?.unwrap_or_default();
    scopes.extend(wings.into_iter().map(|id| format!("{:032x}", u128::from_be_bytes(id))));
    let ids: Vec<_> =
        scopes.iter().map(|scope| ThreadId::new(HOST, &[scope, &document.key])).collect();
    for id in &ids {
        if store.thread(*id)?.is_some() {
            return Ok(*id);
        }
    }
    Ok(ids.first().copied().unwrap_or(document.id))
}

/// Retires the sections that a document no longer has, and brings back those that it has again.
/// Returns how many it retired.
pub(super) fn keep_only(writer: &Writer, thread: ThreadNo, sections: &[DrawerNo]) -> Result<u64> {
    let (sections, mut retired): (HashSet<_>, _) = (sections.iter().collect(), 0);
    for (drawer, was_gone) in writer.members(thread)? {
        let is_gone = !sections.contains(&drawer);
        if is_gone != was_gone {
            writer.set_abandoned(thread, drawer, is_gone)?;
            writer.retire(drawer, is_gone)?;
            retired += u64::from(is_gone);
        }
    }
    Ok(retired)
}
