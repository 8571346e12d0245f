//! From MemPalace's rows to drawers. A long drawer is several rows there, and one here.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use loci_core::{Calendar, Error, Filed, Voice, open_private_spans};
use loci_sources::{BATCH_ENTRIES, Fields, Report, Skip, TEXT, rows};
use loci_store::Store;
use serde_json::Value;

use super::is_refusal;
use crate::context::Context;
use crate::filing::{self, ForeignDrawer, Note};

const HOST: &str = "mempalace";

/// What MemPalace lists a row under if it has no wing.
const UNKNOWN: &str = "unknown";

pub(super) fn import(
    file: &Path,
    collection: &str,
    cx: &Context,
    calendar: &Calendar,
    report: &mut Report,
) -> Result<()> {
    let (mut batch, mut chunked) = (Vec::new(), BTreeMap::<String, Vec<(String, Value)>>::new());
    let outcome = rows::each(file, collection, &mut |id, row| {
        if let Some(parent) = row.owned("parent_drawer_id").or(row.owned("parent_entry_id")) {
            chunked.entry(parent).or_default().push((id, row));
        } else if row["ingest_mode"] == "registry" {
            report.skip(Skip::Bookkeeping);
        } else if let Some(text) = row.text(TEXT) {
            batch.push(drawer(id, text, &row, calendar));
        } else {
            report.skip(Skip::Empty);
        }
        if batch.len() as u64 >= BATCH_ENTRIES {
            adopt(&std::mem::take(&mut batch), cx, report)?;
        }
        Ok(())
    });
    adopt(&batch, cx, report)?;
    // Unless all rows were read, a chunk may be missing.
    outcome?;
    let mut joined = Vec::new();
    for (id, mut chunks) in chunked {
        chunks.sort_by_key(|(id, chunk)| (chunk["chunk_index"].as_u64(), id.clone()));
        if chunks.iter().zip(0_u64..).any(|((_, chunk), index)| chunk["chunk_index"] != index) {
            report
                .warnings
                .push(format!("{id} has lost a chunk in MemPalace; the others were joined"));
        }
        let text: String = chunks.iter().filter_map(|(_, chunk)| chunk.text(TEXT)).collect();
        let whole = joined.push_mut(drawer(id, &text, &chunks[0].1, calendar));
        whole.aliases = chunks.into_iter().map(|(id, _)| id).collect();
    }
    joined.chunks(BATCH_ENTRIES as usize).try_for_each(|batch| adopt(batch, cx, report))
}

fn adopt(drawers: &[ForeignDrawer], cx: &Context, report: &mut Report) -> Result<()> {
    match (adopt_all(&cx.store, drawers), drawers) {
        (Err(error), [drawer]) if is_refusal(&error) => {
            report.fail(format!("{}: {error}", drawer.id))
        }
        (Err(error), _) if is_refusal(&error) => {
            drawers.chunks(1).try_for_each(|one| adopt(one, cx, report))?
        }
        (filed, _) => {
            report.count(filed?, BTreeMap::new());
            let cut = drawers.iter().filter(|drawer| open_private_spans(0, &drawer.note.text) > 0);
            report.warnings.extend(cut.map(|drawer| {
                format!("{}: a <private> tag is left open, which hides the rest of it", drawer.id)
            }));
        }
    }
    Ok(())
}

fn drawer(id: String, text: &str, row: &Value, calendar: &Calendar) -> ForeignDrawer {
    let voice = match (row.text("ingest_mode"), row.text("role")) {
        _ if row["type"] == "diary_entry" => Voice::Diary,
        (Some("sweep"), Some("user")) => Voice::User,
        (Some("sweep"), _) => Voice::Assistant,
        // Cut from a file, or from both sides of a conversation.
        (Some(_), _) => Voice::Document,
        _ if row.get("source_mtime").is_some() => Voice::Document,
        _ => Voice::Note,
    };
    let mut note = Note::new(text, row.text("wing").unwrap_or(UNKNOWN));
    (note.room, note.source) = (row.owned("room"), row.owned("source_file"));
    // `filed_at` has no zone, and is in that of the machine that wrote it.
    note.said_at = ["timestamp", "authored_at", "filed_at"]
        .iter()
        .find_map(|field| calendar.parse(row.text(field)?).ok());
    (note.author, note.regarding) = match voice {
        Voice::Diary => (
            Some(row.text("agent").unwrap_or(UNKNOWN).to_owned()),
            row.owned("topic").filter(|topic| topic != "general"),
        ),
        Voice::Note => (row.owned("added_by"), None),
        _ => (None, None),
    };
    ForeignDrawer::new(HOST, id, voice, note)
}

/// In one transaction.
fn adopt_all(store: &Store, drawers: &[ForeignDrawer]) -> Result<Filed, Error> {
    store.change(|writer| {
        let mut filed = Filed::default();
        for drawer in drawers {
            filed += filing::adopt(writer, drawer)?;
        }
        Ok(filed)
    })
}
