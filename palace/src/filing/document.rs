//! Documents: files that are read whole, and whose sections come and go.

use std::collections::HashSet;

use loci_core::{Conversation, DOCUMENT_HOST, DrawerNo, Result, ThreadId, ThreadNo, WingNo, label};
use loci_store::{Store, Writer, card_fields, threads, wings};

use crate::project::Project;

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
    let wings = wing.map(|wing| wings::ids(store, wing)).transpose()?.unwrap_or_default();
    scopes.extend(wings.into_iter().map(|id| format!("{:032x}", u128::from_be_bytes(id))));
    let ids: Vec<_> =
        scopes.iter().map(|scope| ThreadId::new(DOCUMENT_HOST, &[scope, &document.key])).collect();
    for id in &ids {
        if threads::get(store, *id)?.is_some() {
            return Ok(*id);
        }
    }
    Ok(ids.first().copied().unwrap_or(document.id))
}

/// Retires the sections that a document no longer has, and brings back those that it has again.
/// Returns how many it retired.
pub(super) fn keep_only(writer: &Writer, thread: ThreadNo, sections: &[DrawerNo]) -> Result<u64> {
    let (sections, mut retired): (HashSet<_>, _) = (sections.iter().collect(), 0);
    for (drawer, was_gone) in threads::members(writer, thread)? {
        let is_gone = !sections.contains(&drawer);
        if is_gone != was_gone {
            threads::set_abandoned(writer, thread, drawer, is_gone)?;
            card_fields::retire(writer, drawer, is_gone)?;
            retired += u64::from(is_gone);
        }
    }
    Ok(retired)
}
