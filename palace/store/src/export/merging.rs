//! From an export's lines to the records that sync merges, so that there is one merge.
//!
//! What the palace has already is offered with no version, and so keeps its place and its marks.

use loci_core::{
    About, AliasRecord, CardinalityRecord, ClosureRecord, Ends, Error, FactRecord, RecordId,
    Result, RoomRef, SourceNo, ThreadPlace, ThreadRecord, ThreadTitle, TitleKind, TunnelRecord,
    Version, redact,
};
use rusqlite::params;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ExportLine;
use crate::db::{Store, Writer};
use crate::replication::{Merger, drop_lost_quotes, fact_record, spot, tunnel_record};
use crate::sql::Queries;
use crate::{bookmarks, threads};

/// One line's fields.
#[derive(Clone, Copy)]
pub(super) struct Line<'a>(pub(super) &'a ExportLine);

impl Line<'_> {
    /// A missing field counts as null, and a text loses its private spans.
    pub(super) fn get<T: DeserializeOwned>(self, name: &str) -> Result<T> {
        let value = match self.0.get(name) {
            Some(Value::String(text)) => redact(text).into(),
            other => other.cloned().unwrap_or_default(),
        };
        serde_json::from_value(value).map_err(|_| wrong_kind(name))
    }

    fn flag(self, name: &str) -> Result<bool> {
        self.get(name).or_else(|_| self.get::<u8>(name).map(|number| number > 0))
    }

    /// It stands in a string, since many readers of JSON would round it.
    pub(super) fn long(self, name: &str) -> Result<i64> {
        self.get::<String>(name)?.parse().map_err(|_| wrong_kind(name))
    }

    fn born(self) -> Result<Version> {
        Ok((false, self.long("clock")?, self.long("origin")?).into())
    }
}

pub(super) fn wrong_kind(name: &str) -> Error {
    Error::invalid(format!("its {name:?} is of the wrong kind"))
}

/// The room that has this id, or the one that it was merged into.
pub(super) fn room(store: &Store, id: Option<RecordId>) -> Result<Option<RoomRef>> {
    let room = store.db.value("SELECT coalesce(merged_into, no) FROM rooms WHERE id = ?", [id])?;
    room.map(|room| spot(store, room)).transpose()
}

pub(super) fn thread(merger: &mut Merger, line: Line) -> Result<bool> {
    let (writer, id, born) = (merger.writer, line.get("id")?, line.born()?);
    let is_new = threads::get(writer, id)?.is_none();
    let version = if is_new { born } else { Version::default() };
    let kind = line.get("title_kind").unwrap_or(TitleKind::Host);
    let title = line.get::<Option<_>>("title")?.map(|text| ThreadTitle { kind, text });
    let about = About {
        agent: line.get("agent")?,
        branch: line.get("branch")?,
        topic_branch: line.get("topic_branch")?,
        topic: line.get("topic")?,
    };
    let (wing_chosen, room_chosen) = (line.flag("wing_chosen")?, line.flag("room_chosen")?);
    let place =
        room(writer, line.get("room")?)?.map(|spot| ThreadPlace { spot, wing_chosen, room_chosen });
    let record = ThreadRecord {
        id,
        born,
        key: line.get("key")?,
        host: line.get("host")?,
        parent: line.get("parent")?,
        title: version.of(title),
        about: version.of(about),
        place: version.of(place),
    };
    merger.take_thread(&record)?;
    if is_new {
        // Its drawers are yet to come.
        merger.joined.entry(merger.thread_no(id, &record.host)?).or_default();
        merger.place_thread(record)?;
        let sql = "UPDATE threads SET source = ?, folder = ? WHERE id = ?";
        let (source, folder) =
            (source(writer, line.get("source")?)?, line.get::<Option<String>>("folder")?);
        writer.db.run(sql, params![source, folder, id])?;
    }
    Ok(is_new)
}

/// Paths are in no record, since a sync keeps them on their machine.
pub(super) fn source(writer: &Writer, path: Option<String>) -> Result<Option<SourceNo>> {
    path.map(|path| bookmarks::find_or_add(writer, &path)).transpose()
}

pub(super) fn tunnel(merger: &mut Merger, line: Line) -> Result<bool> {
    let (writer, id, born) = (merger.writer, line.get("id")?, line.born()?);
    let Some(ends) = room(writer, line.get("one")?)?.zip(room(writer, line.get("other")?)?) else {
        return Ok(false);
    };
    let is_new = tunnel_record(writer, id)?.is_none();
    let version = if is_new { born } else { Version::default() };
    let (ends, label) = (version.of(Ends(ends.into())), version.of(line.get("label")?));
    merger.take_tunnel(TunnelRecord {
        id,
        born,
        ends,
        label,
        is_removed: line.flag("removed")?,
    })?;
    Ok(is_new)
}

pub(super) fn assertion(merger: &mut Merger, line: Line) -> Result<bool> {
    let fact = FactRecord {
        id: line.get("id")?,
        born: line.born()?,
        recorded_at: line.get("recorded_at")?,
        subject: line.get("subject")?,
        predicate: line.get("predicate")?,
        object: line.get("object")?,
        valid_from: line.get("valid_from")?,
        valid_to: line.get("valid_to")?,
        confidence: line.get("confidence")?,
        wing: line.get("wing")?,
        evidence: Vec::new(),
        closures: Vec::new(),
        teller: None,
    };
    let before = merger.merged.facts;
    merger.take_fact(&fact).map(|()| merger.merged.facts > before)
}

/// Adds to the assertion that a line names, if that was taken.
fn extend_fact(merger: &mut Merger, line: Line, add: impl FnOnce(&mut FactRecord)) -> Result<bool> {
    let id: RecordId = line.get("assertion")?;
    let Some(mut fact) = fact_record(merger.writer, id.0, |_| false)? else { return Ok(false) };
    add(&mut fact);
    drop_lost_quotes(merger.writer, std::slice::from_mut(&mut fact))?;
    merger.take_fact(&fact).map(|()| true)
}

pub(super) fn evidence(merger: &mut Merger, line: Line) -> Result<bool> {
    let cited = (line.get("drawer")?, line.get("quote")?);
    extend_fact(merger, line, |fact| fact.evidence.push(cited))
}

pub(super) fn closure(merger: &mut Merger, line: Line) -> Result<bool> {
    let closure = ClosureRecord {
        id: line.get("id")?,
        born: line.born()?,
        recorded_at: line.get("recorded_at")?,
        ends_at: line.get("ends_at")?,
        successor: line.get("successor")?,
    };
    extend_fact(merger, line, |fact| fact.closures.push(closure))
}

pub(super) fn cardinality(merger: &mut Merger, line: Line) -> Result<bool> {
    let (id, born, recorded_at) = (line.get("id")?, line.born()?, line.get("recorded_at")?);
    let (predicate, is_single) = (line.get("predicate")?, line.flag("is_single")?);
    merger
        .take_cardinality(&CardinalityRecord { id, born, recorded_at, predicate, is_single })
        .map(|()| true)
}

pub(super) fn alias(merger: &mut Merger, line: Line) -> Result<bool> {
    let (id, born, recorded_at) = (line.get("id")?, line.born()?, line.get("recorded_at")?);
    let (name, entity) = (line.get("name")?, line.get("entity")?);
    merger.take_alias(&AliasRecord { id, born, recorded_at, name, entity }).map(|()| true)
}
