//! A whole palace as lines of JSON, and back. Ids stand in for row numbers, and a line comes after
//! those that it refers to.

mod drawers;
mod kinds;
mod roll;

use loci_graph::{Time, entity_key};
use rusqlite::types::{Value as Sql, ValueRef};
use serde_json::{Map, Value};

use self::kinds::{AFTER_DRAWERS, BEFORE_DRAWERS, Kind};
pub(crate) use self::roll::{Roll, is_known_type};
use super::names::key_of_title;
use super::{Queries, Store, Writer};
use crate::error::{Error, Result};
use crate::filing::{Filed, gist, label};
use crate::id::{self, DrawerId, DrawerNo};
use crate::privacy::{mask, masked_object, redact};

pub(crate) type Line = Map<String, Value>;

/// It is given each line's type and fields.
pub(crate) type Emit<'a, E> = &'a mut dyn FnMut(&str, Line) -> Result<(), E>;

fn is_time(field: &str) -> bool {
    field.ends_with("_at") || field.starts_with("valid_")
}

impl Store {
    pub(crate) fn emit_all<E: From<Error>>(&self, emit: Emit<E>) -> Result<(), E> {
        BEFORE_DRAWERS.iter().try_for_each(|kind| self.emit_rows(kind, emit))?;
        for no in self.all_drawers()? {
            let [record, drawer] = self.drawer_lines(no)?;
            emit("record", record).and_then(|()| emit("drawer", drawer))?;
        }
        AFTER_DRAWERS.iter().try_for_each(|kind| self.emit_rows(kind, emit))
    }

    /// How many lines [`Self::emit_all`] gives.
    pub(crate) fn count_lines(&self) -> Result<u64> {
        let selects = BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).map(|kind| kind.select);
        let count = |select| {
            Ok(self.db.value(&format!("SELECT count(*) FROM ({select})"), [])?.unwrap_or(0_u64))
        };
        Ok(selects.map(count).sum::<Result<u64>>()? + 2 * self.all_drawers()?.len() as u64)
    }

    fn emit_rows<E: From<Error>>(&self, kind: &Kind, emit: Emit<E>) -> Result<(), E> {
        let mut statement = self.db.prepare(kind.select).map_err(Error::from)?;
        let mut lines = statement.query_map([], |row| self.line(row)).map_err(Error::from)?;
        lines.try_for_each(|line| emit(kind.name, line.map_err(Error::from)?))
    }

    fn line(&self, row: &rusqlite::Row) -> rusqlite::Result<Line> {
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
                        _ if self.reveals => text.clone(),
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
            .collect::<rusqlite::Result<Line>>()?;
        line.extend(is_masked.then(|| ("is_masked".to_owned(), true.into())));
        Ok(line)
    }

    /// What tombstones from elsewhere have overtaken: drawers, and those that facts still cite.
    pub(crate) fn overtaken(&self) -> Result<(Vec<DrawerNo>, Vec<DrawerId>)> {
        let drawers = "SELECT no FROM tombstones JOIN drawers ON id = key UNION SELECT a.drawer FROM tombstones JOIN aliases a USING (key)";
        let cited = "SELECT DISTINCT key FROM evidence e JOIN tombstones ON key = e.drawer";
        Ok((
            self.db.rows(drawers, [], |row| row.get(0))?,
            self.db.rows(cited, [], |row| row.get(0))?,
        ))
    }
}

/// What became of a line.
pub(crate) enum Taken {
    Drawer(Filed),
    /// Whether it was new.
    Other(bool),
    Unknown,
}

impl Writer<'_> {
    /// Adds what a line says, unless the palace has it or has forgotten it. A line that is refused
    /// changes nothing. `record` is the last line of that type.
    pub(crate) fn take_line(&self, kind: &str, line: &Line, record: &Line) -> Result<Taken> {
        self.db.run("SAVEPOINT line", [])?;
        let taken =
            match BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).find(|known| known.name == kind) {
                Some(kind) => self.take_row(kind, line).map(Taken::Other),
                None if kind == "drawer" => self.take_drawer(line, record).map(Taken::Drawer),
                None => Ok(Taken::Unknown),
            };
        if matches!(taken, Err(Error::Invalid(_))) {
            self.db.run("ROLLBACK TO line", [])?;
        }
        if matches!(taken, Ok(_) | Err(Error::Invalid(_))) {
            self.db.run("RELEASE line", [])?;
        }
        taken
    }

    fn take_row(&self, kind: &Kind, line: &Line) -> Result<bool> {
        let key = kind.key.map(|field| id_in(line, field)).transpose()?;
        if let Some(key) = key.filter(|_| kind.name != "tombstone")
            && (self.is_forgotten(key)?
                || (kind.name == "title" && self.is_forgotten(key_of_title(DrawerId(key)))?))
        {
            return Ok(false);
        }
        let mut is_new = false;
        for sql in kind.insert {
            is_new = self.run_with(sql, line)? > 0;
        }
        if let Some((change, key)) = kind.change.zip(key).filter(|_| is_new) {
            self.record(change, key)?;
        }
        Ok(is_new)
    }

    /// Each `$parameter` is a field of the line, or is derived from one.
    fn run_with(&self, sql: &str, line: &Line) -> Result<usize> {
        let mut statement = self.db.prepare_cached(sql)?;
        for at in 1..=statement.parameter_count() {
            let name = statement.parameter_name(at).unwrap_or_default().trim_start_matches('$');
            let value = parameter(name, line)
                .ok_or_else(|| Error::Invalid(format!("its {name:?} is of the wrong kind")))?;
            if let ("clock", Sql::Integer(clock)) = (name, &value) {
                self.witness(*clock);
            }
            statement.raw_bind_parameter(at, value)?;
        }
        statement.raw_execute().map_err(|error| match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::ConstraintViolation) => Error::Invalid(error.to_string()),
            _ => error.into(),
        })
    }
}

fn id_in(line: &Line, field: &str) -> Result<id::Key> {
    let id: DrawerId = line.get(field).and_then(Value::as_str).unwrap_or_default().parse()?;
    Ok(id.0)
}

fn parameter(name: &str, line: &Line) -> Option<Sql> {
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
