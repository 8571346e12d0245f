//! A host's database, of which the sessions that have changed are read.

use std::collections::BTreeMap;
use std::io;

use loci_core::{Bookmark, Entry, Placement};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bookmark::READERS_VERSION;
use super::{BATCH_ENTRIES, FileError, Miner, OnBatch};
use crate::discover::{Scope, Source};
use crate::foreign_db::Database;
use crate::formats::{FileContext, SCHEMAS, Schema};
use crate::json::{self, Fields};
use crate::parsed::Parsed;
use crate::report::FileWarnings;
use crate::sink::{Resume, Withheld};

/// So many of a session's last entries may still grow.
const UNSETTLED: usize = 32;

/// A bookmark's. The palace clears it to have a source read again.
const FINGERPRINT: &str = "database";

/// How far it has been read.
#[derive(Default, Serialize, Deserialize)]
struct State {
    version: u32,
    placement: Placement,
    is_a_hosts: bool,
    has_withheld: bool,
    /// By their ids: what showed their last change, and what of them has been filed.
    sessions: BTreeMap<String, (String, Settled)>,
}

/// How many entries a session began with, and a hash of them.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Settled(usize, u64);

impl Settled {
    fn of(entries: &[Entry]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for entry in entries {
            hasher
                .update(&entry.hosted_id().map(|id| id.0).unwrap_or_default())
                .update(entry.text.as_bytes());
        }
        let [a, b, c, d, e, f, ..] = *hasher.finalize().as_bytes();
        Self(entries.len(), u64::from_le_bytes([a, b, c, d, e, f, 0, 0]))
    }
}

/// By its name, so that no one else's database is so much as opened.
pub(super) fn schema_of(context: &FileContext, head: &[u8]) -> Option<&'static Schema> {
    let is_its =
        |schema: &&Schema| schema.files.iter().any(|name| context.name().starts_with(name));
    SCHEMAS.iter().filter(|_| head.starts_with(b"SQLite format 3\0")).find(is_its)
}

pub(super) fn read(
    miner: &mut Miner,
    (source, schema): (&Source, &Schema),
    bookmark: Option<Bookmark>,
    context: &FileContext,
    on_batch: OnBatch,
) -> Result<(), FileError> {
    let refused = |cause: anyhow::Error| FileError::Refused(format!("{cause:#}"));
    let db = Database::in_place(&source.path).map_err(refused)?;
    if !db.has_table(schema.table).map_err(refused)? {
        return Err(FileError::Unrecognised);
    }
    // What is read while its host writes is read again, so it is no fault either.
    let checked = |outcome: anyhow::Result<()>| match db.is_sound() {
        true => outcome.map_err(refused),
        false => Err(FileError::Changed),
    };
    let mut sessions = Vec::new();
    checked(db.rows(schema.sessions, []).map(|rows| sessions = rows))?;
    let (mut from, mut state) = resume(miner, bookmark);
    let stamp = |row: &Value| json::spelled(&row["changed"]);
    sessions.retain(|row| {
        is_wanted(row, &source.scope)
            && state.sessions.get(row.str("id")).is_none_or(|(seen, _)| *seen != stamp(row))
    });

    let (mut warnings, mut withheld) = (FileWarnings::new(&source.name()), Withheld::default());
    let mut batch = Parsed::default();
    for (nth, row) in sessions.iter().enumerate() {
        let mut parsed = Parsed::default();
        checked((schema.read)(&db, row, context, &mut parsed))?;
        if source.scope.admits(&parsed) {
            warnings.note(&format!("session {}", row.str("id")), Ok(()), &mut parsed);
            miner.exclude(&mut parsed, &mut withheld);
            let (seen, settled) = state.sessions.entry(row.str("id").to_owned()).or_default();
            *seen = stamp(row);
            miner.report.bytes_read += drop_settled(&mut parsed, settled);
            batch.append(parsed);
        }
        let is_last = nth + 1 == sessions.len() || miner.report.bytes_read >= miner.allowance;
        if is_last || batch.entries() >= BATCH_ENTRIES {
            state.has_withheld |= withheld.entries > 0;
            let to = Bookmark {
                offset: 0,
                fingerprint: FINGERPRINT.to_owned(),
                state: serde_json::to_string(&state).map_err(io::Error::from)?,
                // It only has to grow, so that two readers notice each other.
                entries: from.as_ref().map_or(0, |it| it.entries) + 1,
            };
            miner.file(std::mem::take(&mut batch), &source.name(), from.replace(to.clone()), to)?;
        }
        on_batch(source.bytes / sessions.len() as u64);
        if is_last {
            break;
        }
    }
    miner.report.take(warnings);
    Ok(())
}

fn resume(miner: &Miner, bookmark: Option<Bookmark>) -> (Option<Bookmark>, State) {
    let state = bookmark.as_ref().and_then(|it| serde_json::from_str::<State>(&it.state).ok());
    let is_current = |state: &State| {
        (state.version, &state.placement) == (READERS_VERSION, &miner.placement)
            && match miner.sink.resume() {
                Resume::Never => false,
                Resume::IfCertain => !state.has_withheld,
                Resume::Always => true,
            }
    };
    let placement = miner.placement.clone();
    match bookmark.filter(|it| it.fingerprint == FINGERPRINT).zip(state.filter(is_current)) {
        Some((bookmark, state)) => (Some(bookmark), state),
        None => (
            None,
            State { version: READERS_VERSION, placement, is_a_hosts: true, ..State::default() },
        ),
    }
}

fn is_wanted(row: &Value, scope: &Scope) -> bool {
    match scope {
        Scope::Session(id) => row["id"] == **id || row["parent"] == **id,
        scope => row.text("folder").is_none_or(|folder| scope.holds(folder)),
    }
}

/// Leaves out the beginning of a session if that is as it was filed, and notes its beginning now.
/// Returns the bytes that are left.
fn drop_settled(parsed: &mut Parsed, settled: &mut Settled) -> u64 {
    let Some(entries) = parsed.batch.conversations.first_mut().map(|it| &mut it.entries) else {
        return 0;
    };
    let now = Settled::of(&entries[..entries.len().saturating_sub(UNSETTLED)]);
    let before = std::mem::replace(settled, now);
    if entries.get(..before.0).is_some_and(|first| Settled::of(first) == before) {
        entries.drain(..before.0);
    }
    entries.iter().map(|entry| entry.text.len() as u64).sum()
}
