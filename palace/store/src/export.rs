//! A whole palace as lines of JSON, and back. Ids stand in for row numbers, and a line comes after
//! those that it refers to.

mod drawer_lines;
mod kinds;
mod line_check;
mod merging;
mod part;

use std::collections::HashSet;
use std::sync::LazyLock;

use loci_core::{
    DrawerId, Error, Filed, Result, Standpoint, Teller, Time, gist, label, mask, masked_object,
};
use rusqlite::types::{Value as Sql, ValueRef};
use serde_json::{Map, Value};

use self::drawer_lines::{lines_of, take_drawer};
use self::kinds::{AFTER_DRAWERS, BEFORE_DRAWERS, Intake, Kind};
pub use self::line_check::{LineCheck, is_known_type};
use self::merging::{Line, wrong_kind};
pub use self::part::{Contents, Part};
use crate::db::{Store, Writer};
use crate::journal;
use crate::replication::{MergeOptions, Merger};
use crate::sql::Queries;
use crate::tombstones::{self, key_of_title};

pub type ExportLine = Map<String, Value>;

/// It is given each line's type and fields.
pub(crate) type Emit<'a, E> = &'a mut dyn FnMut(&str, ExportLine) -> Result<(), E>;

fn is_time(field: &str) -> bool {
    field.ends_with("_at") || field.starts_with("valid_")
}

pub fn emit_all<E: From<Error>>(store: &Store, part: &Part, emit: Emit<E>) -> Result<(), E> {
    BEFORE_DRAWERS.iter().try_for_each(|kind| emit_rows(store, part, kind, emit))?;
    for no in &part.drawers {
        let [record, drawer] = lines_of(store, *no)?;
        emit("record", record).and_then(|()| emit("drawer", drawer))?;
    }
    AFTER_DRAWERS.iter().try_for_each(|kind| emit_rows(store, part, kind, emit))
}

/// How many lines [`emit_all`] gives.
pub fn count_lines(store: &Store, part: &Part) -> Result<u64> {
    let count = |kind| {
        let sql = format!("SELECT count(*) FROM ({})", part.select(kind));
        Ok(store.db.value(&sql, part.params())?.unwrap_or(0_u64))
    };
    Ok(BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).map(count).sum::<Result<u64>>()?
        + 2 * part.drawers.len() as u64)
}

fn emit_rows<E: From<Error>>(
    store: &Store,
    part: &Part,
    kind: &Kind,
    emit: Emit<E>,
) -> Result<(), E> {
    let mut statement = store.db.prepare(&part.select(kind)).map_err(Error::from)?;
    let mut lines =
        statement.query_map(part.params(), |row| line(store, row)).map_err(Error::from)?;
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

static AT_HOME: LazyLock<Standpoint> =
    LazyLock::new(|| Standpoint { user: Teller::user("", None), is_own: true });

/// What became of a line.
pub enum Taken {
    Drawer(Filed),
    /// Whether it was new.
    Other(bool),
    Unknown,
}

/// Lines on their way into a palace, within one transaction.
pub struct Importer<'a>(Merger<'a>);

impl<'a> Importer<'a> {
    pub fn new(writer: &'a Writer) -> Result<Self> {
        // It is the user's own act, so it is this palace's change, and may join any wings.
        let echo = journal::origin(writer)?;
        let options = MergeOptions {
            echo,
            scopes: &[],
            familiar: HashSet::new(),
            standpoint: &AT_HOME,
            shares_personal: true,
        };
        Ok(Self(Merger::new(writer, options)))
    }

    /// Adds what a line says, unless the palace has it or has forgotten it. A line that is refused
    /// changes nothing. `record` is the last line of that type.
    pub fn take(&mut self, kind: &str, line: &ExportLine, record: &ExportLine) -> Result<Taken> {
        let merger = &mut self.0;
        let known = BEFORE_DRAWERS.iter().chain(AFTER_DRAWERS).find(|known| known.name == kind);
        merger.writer.attempt(|| match known {
            Some(kind) => take_row(merger, kind, Line(line)).map(Taken::Other),
            None if kind == "drawer" => take_drawer(merger, line, record).map(Taken::Drawer),
            None => Ok(Taken::Unknown),
        })?
    }

    pub fn finish(self) -> Result<()> {
        self.0.order_threads()
    }
}

fn take_row(merger: &mut Merger, kind: &Kind, line: Line) -> Result<bool> {
    let (writer, key) =
        (merger.writer, kind.key.map(|field| line.get::<DrawerId>(field)).transpose()?);
    if let Some(id) = key.filter(|_| kind.name != "tombstone")
        && (tombstones::is_forgotten(writer, id.0)?
            || (kind.name == "title" && tombstones::is_forgotten(writer, key_of_title(id))?))
    {
        return Ok(false);
    }
    match kind.import {
        Intake::Merge(merge) => merge(merger, line),
        Intake::Row(statements, change) => {
            let is_new = statements.iter().try_fold(0, |_, sql| run_with(writer, sql, line))? > 0;
            change
                .zip(key)
                .filter(|_| is_new)
                .map(|(change, id)| writer.record(change, id.0))
                .transpose()?;
            Ok(is_new)
        }
    }
}

/// Each `$parameter` is a field of the line, or is derived from one.
fn run_with(writer: &Writer, sql: &str, line: Line) -> Result<usize> {
    let mut statement = writer.db.prepare_cached(sql)?;
    for at in 1..=statement.parameter_count() {
        let name = statement.parameter_name(at).unwrap_or_default().trim_start_matches('$');
        let value = parameter(name, line)?;
        if let ("clock", Sql::Integer(clock)) = (name, &value) {
            writer.observe_clock(*clock);
        }
        statement.raw_bind_parameter(at, value)?;
    }
    statement.raw_execute().map_err(|error| match error.sqlite_error_code() {
        Some(rusqlite::ErrorCode::ConstraintViolation) => Error::invalid(error.to_string()),
        _ => error.into(),
    })
}

fn parameter(name: &str, line: Line) -> Result<Sql> {
    Ok(match name {
        "label_of_name" => label(&line.get::<String>("name")?).into(),
        "gist_of_name" => gist(&line.get::<String>("name")?).join(" ").into(),
        "clock" | "origin" => line.long(name)?.into(),
        _ => match line.get(name)? {
            Value::Null => Sql::Null,
            Value::String(text) => text.into(),
            Value::Bool(flag) => flag.into(),
            other => other.as_i64().ok_or_else(|| wrong_kind(name))?.into(),
        },
    })
}
