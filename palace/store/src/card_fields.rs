//! Changing what a drawer's card says.

use loci_core::{DrawerId, DrawerNo, Hall, Memory, Result, RoomNo, Time, Todo};
use rusqlite::{ToSql, params};

use crate::db::{Change, Field, Writer};
use crate::sql::Queries;
use crate::{cards, journal};

/// A value that a person gives to one field of a card.
#[derive(Debug, Clone, Copy)]
pub enum Setting<'a> {
    Room(RoomNo),
    Hall(Option<Hall>),
    Memory(Memory),
    Confidence(Option<f64>),
    ExpiresAt(Option<Time>),
    InvalidatesWhen(Option<&'a str>),
    Pinned(bool),
    Todo(Todo),
}

pub fn set(writer: &Writer, drawer: DrawerId, setting: Setting) -> Result<()> {
    let (field, value): (Field, &dyn ToSql) = match &setting {
        Setting::Room(room) => (Field::Room, room),
        Setting::Hall(hall) => (Field::Hall, hall),
        Setting::Memory(memory) => (Field::Memory, memory),
        Setting::Confidence(confidence) => (Field::Confidence, confidence),
        Setting::ExpiresAt(time) => (Field::ExpiresAt, time),
        Setting::InvalidatesWhen(condition) => (Field::InvalidatesWhen, condition),
        Setting::Pinned(pinned) => (Field::Pinned, pinned),
        Setting::Todo(todo) => (Field::Todo, todo),
    };
    // Each of these fields is spelled as its column.
    let sql = match field {
        Field::Room | Field::Hall => {
            format!("UPDATE drawers SET {field} = ?, {field}_chosen = 1 WHERE id = ?")
        }
        _ => format!("UPDATE drawers SET {field} = ? WHERE id = ?"),
    };
    writer.db.run(&sql, params![value, drawer])?;
    writer.record_field(Change::Card, drawer.0, field, true)
}

/// Takes a section out of search, or puts it back, unless a person has set when it expires.
pub fn retire(writer: &Writer, drawer: DrawerNo, is_gone: bool) -> Result<()> {
    let Some(id) = cards::meta(writer, drawer)?.map(|drawer| drawer.id) else { return Ok(()) };
    if journal::is_chosen(writer, id.0, Field::ExpiresAt)? {
        return Ok(());
    }
    let sql = "UPDATE drawers SET expires_at = ? WHERE no = ?";
    writer.db.run(sql, params![is_gone.then_some(writer.now), drawer])?;
    writer.record_field(Change::Card, id.0, Field::ExpiresAt, false)
}

/// Gives a drawer the hall that the rules now find, unless a person has chosen one.
pub fn reclassify(writer: &Writer, drawer: DrawerId, hall: Option<Hall>) -> Result<()> {
    let sql = "UPDATE drawers SET hall = ?1 WHERE id = ?2 AND NOT hall_chosen AND hall IS NOT ?1";
    if writer.db.run(sql, params![hall, drawer])? > 0 {
        writer.record_field(Change::Card, drawer.0, Field::Hall, false)?;
    }
    Ok(())
}
