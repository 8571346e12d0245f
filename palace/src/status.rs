//! What a palace holds, and what is amiss with it.

use std::collections::BTreeMap;

use loci_core::{Result, Time, Voice, Warnings};
use loci_store::{folder, overview};
use loci_sync::Keys;
use serde::Serialize;

use crate::context::Context;
use crate::hook_state::HookHealth;
use crate::models::{ModelStatus, Models};
use crate::purge;
use crate::remotes::{RemoteStatus, Remotes};

/// What a palace holds, and what it has yet to index.
#[derive(Debug, Clone, Serialize)]
pub struct Status {
    pub palace: String,
    pub drawers: u64,
    pub threads: u64,
    pub wings: u64,
    pub rooms: u64,
    /// How many facts the knowledge graph holds, ended ones included.
    pub facts: u64,
    pub voices: BTreeMap<Voice, u64>,
    pub first_said_at: Option<Time>,
    pub last_said_at: Option<Time>,
    /// Drawers that meaning search cannot find yet.
    pub pending_vectors: u64,
    /// Whether traces of what was forgotten have yet to be erased.
    pub is_purging: bool,
    pub model: ModelStatus,
    pub database_bytes: u64,
    pub index_bytes: u64,
    pub capture: HookHealth,
    /// How far behind each remote is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remotes: Vec<RemoteStatus>,
    pub warnings: Warnings,
}

pub(crate) fn read(cx: &Context) -> Result<Status> {
    let (model, mut warnings) = Models(cx).status();
    if !cx.store.exists() {
        warnings = Warnings::from_iter([cx.no_palace()]);
    }
    let capture = cx.hook_state().capture(cx.store.now());
    warnings.extend(capture.warnings());
    warnings.extend(Models(cx).suggest_indexing());
    let unpurged = purge::warning(cx)?;
    let is_purging = unpurged.is_some();
    warnings.extend(unpurged);
    warnings.extend(
        Keys::read(&cx.folder).map_or_else(|fault| vec![fault.to_string()], |it| it.unconfirmed()),
    );
    let pending_vectors = Models(cx).count_pending()?;
    // Of faulty settings, the model's warning tells already.
    let remotes = Remotes(cx).list().unwrap_or_default();
    let _moment = cx.store.snapshot()?;
    let voices = overview::count_by_voice(&cx.store)?;
    let (threads, wings, rooms) = overview::count_places(&cx.store)?;
    let (first_said_at, last_said_at) = overview::time_span(&cx.store)?;
    Ok(Status {
        palace: cx.folder.path().display().to_string(),
        drawers: voices.values().sum(),
        threads,
        wings,
        rooms,
        facts: cx.store.graph(None).count_facts()?,
        voices,
        first_said_at,
        last_said_at,
        pending_vectors,
        is_purging,
        model,
        database_bytes: folder::size(&cx.folder.database()),
        index_bytes: folder::size(&cx.folder.index()),
        capture,
        remotes,
        warnings,
    })
}
