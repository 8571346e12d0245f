//! A whole palace as lines of JSON, and back. Ids stand in for row numbers, and a line comes after
//! those that it refers to.

mod drawer_lines;
mod kinds;
mod line_check;

use loci_core::{
    DrawerId, Error, Filed, Result, Time, gist, id, label, mask, masked_object, redact,
};
use loci_graph::entity_key;
use rusqlite::types::{Value as Sql, ValueRef};
use serde_json::{Map, Value};

use self::drawer_lines::{lines_of, take_drawer};
use self::kinds::{AFTER_DRAWERS, BEFORE_DRAWERS, Kind};
pub use self::line_check::{LineCheck, is_known_type};
use crate::cards;
use crate::db::{Store, Writer};
use crate::sql::Queries;
use crate::tombstones::{self, key_of_title};

pub type ExportLine = Map<String, Value>;

/// It is given each line's type and fields.
pub(crate) type Emit<'a, E> = &'a mut dyn FnMut(&str, ExportLine) -> Result<(), E>;

fn is_time(field: &str) -> bool {
    field.ends_with("_at") || field.starts_with("valid_")
}

pub fn emit_all<E: From<Error>>(store: &Store, emit: Emit<E>) -> Result<(), E> {
    BEFORE_DRAWERS.iter().try_for_each(|kind| emit_rows(store, kind, emit))?;
    for no in cards::all(store)? {
        let [record, drawer] = lines_of(store, no)?;
        emit("record", record).and_then(|()| emit("drawer", drawer))?;
    }
    AFTER_DRAWERS.iter().try_for_each(|kind| emit_rows(store, kind, emit))
}

/// How many lines [`Self::emit_all`] gives.
pub fn count_lines(store: &Store) -> Result<u64> {
    let selects = BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).map(|kind| kind.select);
    let count = |select| {
        Ok(store.db.value(&format!("SELECT count(*) FROM ({select})"), [])?.unwrap_or(0_u64))
    };
    Ok(selects.map(count).sum::<Result<u64>>()? + 2 * cards::all(store)?.len() as u64)
}

fn emit_rows<E: From<Error>>(store: &Store, kind: &Kind, emit: Emit<E>) -> Result<(), E> {
    let mut statement = store.db.prepare(kind.select).map_err(Error::from)?;
    let mut lines = statement.query_map([], |row| line(store, row)).map_err(Error::from)?;
    lines.try_for_each(|line| emit(kind.name, line.map_err(Error::from)?))
}

fn line(store: &Store, row: &rusqlite::Row) -> rusqlite::Result<ExportLine> {
    let mut is_masked = false;
    let field = |(at, name): (usize, &str)| {
        let value = match row.get_ref(at)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(millis) if is_time(name) => {
                Time::from_millis(millis).to_string().into()
            }
            // Many readers of JSON would round them.
            ValueRef::Integer(number) if name == "clock" || name == "origin" => {
                number.to_string().into()
            }
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(_) => {
                let text: String = row.get(at)?;
                let shown = match name {
                    _ if store.reveals => text.clone(),
                    "object" => masked_object(&row.get::<_, String>("predicate")?, &text),
                    _ => mask(&text).into_owned(),
                };
                is_masked |= shown != text;
                shown.into()
            }
            ValueRef::Blob(_) => row.get::<_, DrawerId>(at)?.to_string().into(),
        };
        Ok((name.to_owned(), value))
    };
    let mut line = row
        .as_ref()
        .column_names()
        .enumerate()
        .map(field)
        .collect::<rusqlite::Result<ExportLine>>()?;
    line.extend(is_masked.then(|| ("is_masked".to_owned(), true.into())));
    Ok(line)
}

/// What became of a line.
pub enum Taken {
    Drawer(Filed),
    /// Whether it was new.
    Other(bool),
    Unknown,
}

/// Adds what a line says, unless the palace has it or has forgotten it. A line that is refused
/// changes nothing. `record` is the last line of that type.
pub fn take_line(
    writer: &Writer,
    kind: &str,
    line: &ExportLine,
    record: &ExportLine,
) -> Result<Taken> {
    writer.db.run("SAVEPOINT line", [])?;
    let taken = match BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).find(|known| known.name == kind) {
        Some(kind) => take_row(writer, kind, line).map(Taken::Other),
        None if kind == "drawer" => take_drawer(writer, line, record).map(Taken::Drawer),
        None => Ok(Taken::Unknown),
    };
    if matches!(taken, Err(Error::Invalid(_))) {
        writer.db.run("ROLLBACK TO line", [])?;
    }
    if matches!(taken, Ok(_) | Err(Error::Invalid(_))) {
        writer.db.run("RELEASE line", [])?;
    }
    taken
}

fn take_row(writer: &Writer, kind: &Kind, line: &ExportLine) -> Result<bool> {
    let key = kind.key.map(|field| id_in(line, field)).transpose()?;
    if let Some(key) = key.filter(|_| kind.name != "tombstone")
        && (tombstones::is_forgotten(writer, key)?
            || (kind.name == "title"
                && tombstones::is_forgotten(writer, key_of_title(DrawerId(key)))?))
    {
        return Ok(false);
    }
    let mut is_new = false;
    for sql in kind.insert {
        is_new = run_with(writer, sql, line)? > 0;
    }
    if let Some((change, key)) = kind.change.zip(key).filter(|_| is_new) {
        writer.record(change, key)?;
    }
    Ok(is_new)
}

/// Each `$parameter` is a field of the line, or is derived from one.
fn run_with(writer: &Writer, sql: &str, line: &ExportLine) -> Result<usize> {
    let mut statement = writer.db.prepare_cached(sql)?;
    for at in 1..=statement.parameter_count() {
        let name = statement.parameter_name(at).unwrap_or_default().trim_start_matches('$');
        let value = parameter(name, line)
            .ok_or_else(|| Error::invalid(format!("its {name:?} is of the wrong kind")))?;
        if let ("clock", Sql::Integer(clock)) = (name, &value) {
            writer.witness(*clock);
        }
        statement.raw_bind_parameter(at, value)?;
    }
    statement.raw_execute().map_err(|error| match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::ConstraintViolation) => Error::invalid(error.to_string()),
        _ => error.into(),
    })
}

fn id_in(line: &ExportLine, field: &str) -> Result<id::Key> {
    let id: DrawerId = line.get(field).and_then(Value::as_str).unwrap_or_default().parse()?;
    Ok(id.0)
}

fn parameter(name: &str, line: &ExportLine) -> Option<Sql> {
    let text = |field: &str| line.get(field).and_then(Value::as_str).map(redact);
    if let Some(field) = name.strip_prefix("key_of_") {
        return Some(text(field).map(|name| entity_key(&name)).into());
    }
    Some(match (name, line.get(name).unwrap_or(&Value::Null)) {
        ("label_of_name", _) => label(&text("name")?).into(),
        ("gist_of_name", _) => gist(&text("name")?).join(" ").into(),
        (_, Value::Null) => Sql::Null,
        (_, time) if is_time(name) => {
            serde_json::from_value::<Time>(time.clone()).ok()?.millis().into()
        }
        ("clock" | "origin", number) => number.as_str()?.parse::<i64>().ok()?.into(),
        (_, Value::String(_)) => text(name)?.into_owned().into(),
        (_, Value::Bool(flag)) => (*flag).into(),
        (_, Value::Number(number)) => {
            number.as_i64().map(Sql::Integer).or(number.as_f64().map(Sql::Real))?
        }
        _ => return None,
    })
}
