//! What a tidying did, in words. They come from the palace as it is now, since its record has no text.

use loci_core::{DrawerNo, Key, Result, ThreadId, brief};
use loci_graph::mask_object;
use rusqlite::params;

use super::{STATEMENT, TUNNEL};
use crate::db::Store;
use crate::sql::Queries;
use crate::{cards, overview, threads};

const LONGEST_QUOTE: usize = 80;

/// None for a change that only follows from another, and for a thing that is gone.
pub(super) fn describe(
    store: &Store,
    cell: &str,
    key: Key,
    was: Option<i64>,
) -> Result<Option<String>> {
    let room = || -> Result<String> {
        Ok(store
            .db
            .value("SELECT name FROM rooms WHERE no = ?", [was])?
            .unwrap_or_else(|| "its room".to_owned()))
    };
    let drawer = |condition: &str| -> Result<Option<String>> {
        let no: Option<DrawerNo> = store
            .db
            .value(&format!("SELECT no FROM drawers WHERE id = ? AND {condition}"), [key])?;
        Ok(cards::get_all(store, no)?.pop().map(|it| brief(&it.text, LONGEST_QUOTE)))
    };
    Ok(match cell {
        "drawers_expires_at" => drawer("true")?.map(|text| format!("Put away the note “{text}”")),
        "drawers_room" => drawer("room_chosen")?.zip(Some(room()?)).map(|(text, room)| format!("Moved “{text}” out of {room}")),
        "threads_room" => match threads::get(store, ThreadId(key))?.filter(|it| it.room.is_some()) {
            Some(thread) => Some(format!("Moved the thread “{}” out of {}", overview::summarise(store, thread.no)?.title, room()?)),
            None => None,
        },
        "rooms_merged_into" => store.db.value(
            "SELECT format('Merged the room %s into %s', a.name, b.name) FROM rooms a JOIN rooms b ON b.no = a.merged_into WHERE a.id = ?",
            [key],
        )?,
        TUNNEL => store.db.value(
            "SELECT format('Added a tunnel between %s and %s', a.name, b.name)
             FROM tunnels t JOIN rooms a ON a.no = one JOIN rooms b ON b.no = other WHERE t.id = ?",
            [key],
        )?,
        STATEMENT => statement(store, key)?,
        _ => None,
    })
}

fn statement(store: &Store, key: Key) -> Result<Option<String>> {
    let found: Option<(String, String, String, String)> = store.db.row(
        "SELECT deed, s.name, predicate, o.name FROM (
             SELECT 'Added the fact' AS deed, subject, predicate, object FROM assertions WHERE id = ?1
             UNION SELECT 'Ended the fact', subject, predicate, object FROM assertions WHERE no IN (SELECT assertion FROM closures WHERE id = ?1)
             UNION SELECT 'Joined two names:', name, 'is', entity FROM entity_aliases WHERE id = ?1
         ) JOIN entities s ON s.no = subject JOIN entities o ON o.no = object",
        params![key],
        |row| row.try_into(),
    )?;
    Ok(found.map(|(deed, subject, predicate, object)| {
        let (subject, object) =
            (store.mask()(subject), mask_object(store.mask(), &predicate, &object));
        format!("{deed} “{subject} {} {object}”", predicate.replace('_', " "))
    }))
}
