//! A drawer's two lines: its record, with what only a palace needs, and then what `show` gives.

use loci_core::{
    DrawerId, DrawerNo, Error, Fidelity, Filed, Hall, Memory, Redactor, Register, Result, RoomNo,
    ThreadId, Time, Todo, Unclosed, Voice, checked_name, confidence, id, mask,
};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::ExportLine;
use crate::db::{Field, Store, Writer};
use crate::drawers::{self, Known, NewDrawer};
use crate::sql::Queries;
use crate::{
    bookmarks, cards, codec, corrections, journal, rooms, threads, tidying, tombstones, verify,
    wings,
};

/// The first exports had none.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    drawer: Option<DrawerId>,
    /// A room's id has a drawer's form.
    room: Option<DrawerId>,
    room_chosen: bool,
    hall_chosen: bool,
    register: Option<Register>,
    fidelity: Option<Fidelity>,
    /// Whether secrets in it were masked. The text itself may then replace it.
    is_masked: bool,
    reply_to: Option<DrawerId>,
    aliases: Vec<DrawerId>,
    /// Each with its position there, and whether it is abandoned.
    threads: Vec<(ThreadId, u64, bool)>,
}

#[derive(Deserialize)]
struct Incoming {
    id: DrawerId,
    text: String,
    wing: String,
    room: String,
    voice: Voice,
    said_at: Time,
    filed_at: Option<Time>,
    hall: Option<Hall>,
    author: Option<String>,
    host: Option<String>,
    thread: Option<ThreadId>,
    source: Option<String>,
    memory: Memory,
    confidence: Option<f64>,
    expires_at: Option<Time>,
    folded_under: Option<DrawerId>,
    invalidates_when: Option<String>,
    todo: Option<Todo>,
    tool: Option<String>,
    regarding: Option<String>,
    #[serde(default)]
    pinned: bool,
    #[serde(default)]
    is_error: bool,
    #[serde(default)]
    is_damaged: bool,
    #[serde(default)]
    abandoned: bool,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    revisions: Vec<Earlier>,
    #[serde(skip)]
    record: Record,
}

#[derive(Deserialize)]
struct Earlier {
    text: String,
    replaced_at: Time,
}

pub(crate) fn lines_of(store: &Store, no: DrawerNo) -> Result<[ExportLine; 2]> {
    let stored = cards::stored(store, no)?
        .ok_or_else(|| Error::Damaged("a drawer has no text".to_owned()))?;
    let drawer = if store.reveals { stored.clone() } else { stored.clone().masked() };
    let sql = "SELECT r.id, room_chosen, hall_chosen, register, fidelity, reply_to FROM drawers d JOIN rooms r ON r.no = d.room WHERE d.no = ?";
    let (room, room_chosen, hall_chosen, register, fidelity, reply_to) =
        store.db.prepare_cached(sql)?.query_row([no], |row| row.try_into())?;
    let sql = "SELECT id, position, abandoned FROM members JOIN threads ON no = thread WHERE drawer = ? ORDER BY no";
    let record = Record {
        drawer: Some(drawer.card.id),
        room,
        room_chosen,
        hall_chosen,
        register,
        fidelity,
        is_masked: drawer != stored,
        reply_to,
        aliases: store
            .db
            .rows("SELECT key FROM aliases WHERE drawer = ?", [no], |row| row.get(0))?,
        threads: store.db.rows(sql, [no], |row| row.try_into())?,
    };
    Ok([json!(record), json!(drawer)]
        .map(|line| if let Value::Object(fields) = line { fields } else { ExportLine::new() }))
}

pub(crate) fn take_drawer(
    writer: &Writer,
    line: &ExportLine,
    record: &ExportLine,
) -> Result<Filed> {
    let mut drawer =
        Incoming::deserialize(line).map_err(|error| Error::invalid(error.to_string()))?;
    drawer.record = Record::deserialize(record)
        .ok()
        .filter(|record| record.drawer == Some(drawer.id))
        .unwrap_or_default();
    let earlier = drawer.revisions.iter_mut().map(|earlier| &mut earlier.text);
    for text in earlier
        .chain([&mut drawer.text])
        .chain(&mut drawer.regarding)
        .chain(&mut drawer.invalidates_when)
    {
        // It was filed before, so a tag that is still open in it hides nothing.
        *text = Redactor::new(0, Unclosed::IsText).redact(text).into_owned();
    }
    let Record { is_masked, fidelity, aliases, .. } = &drawer.record;
    let fidelity = if *is_masked { Fidelity::Preview } else { fidelity.unwrap_or(Fidelity::Whole) };
    let mut filed = Filed::default();
    if tombstones::is_forgotten(writer, drawer.id.0)?
        || tombstones::is_withdrawn(writer, drawer.id)?
    {
        return Ok(Filed { forgotten: 1, ..filed });
    }
    let no = match drawers::lookup(writer, drawer.id.0)? {
        Some(known) => {
            let is_revised = !is_masked
                && !drawer.is_damaged
                && !corrections::has_erased_texts(writer, known.id)?
                && take_text(writer, &known, &drawer.text, fidelity)?;
            (filed.revised, filed.unchanged) = (is_revised.into(), (!is_revised).into());
            known.no
        }
        None => {
            filed.added = 1;
            filed.warnings.extend(drawer.is_damaged.then(|| {
                format!(
                    "drawer {} had changed on disk before it was exported; check its text",
                    drawer.id.short()
                )
            }));
            insert_incoming(writer, &drawer, fidelity)?
        }
    };
    aliases.iter().try_for_each(|alias| drawers::add_alias(writer, alias.0, no).map(drop))?;
    let first = drawer
        .thread
        .filter(|_| drawer.record.threads.is_empty())
        .map(|thread| (thread, 0, drawer.abandoned));
    for (thread, position, is_abandoned) in drawer.record.threads.iter().copied().chain(first) {
        let joined = writer.db.run(
            "INSERT OR IGNORE INTO members
             SELECT no, iif(EXISTS (SELECT 1 FROM members WHERE thread = no AND position = ?2), (SELECT max(position) + 1 FROM members WHERE thread = no), ?2), ?3, ?4
             FROM threads WHERE id = ?1",
            params![thread, position.min(u32::MAX.into()), no, is_abandoned],
        )?;
        if joined > 0 {
            let sql = "UPDATE threads SET room = coalesce(room, (SELECT room FROM drawers WHERE no = ?2)), active_at = max(coalesce(active_at, ?3), ?3) WHERE id = ?1";
            writer.db.run(sql, params![thread, no, drawer.said_at])?;
        }
    }
    Ok(filed)
}

/// Returns whether the text took the place of the drawer's.
fn take_text(writer: &Writer, known: &Known, text: &str, fidelity: Fidelity) -> Result<bool> {
    let unmasks = !known.has_text(text) && known.has_text(&mask(text));
    if unmasks || drawers::is_revision(writer, known, text, fidelity)? {
        let by_person = journal::is_chosen(writer, known.id.0, Field::Text)?;
        return drawers::revise(writer, known, text, fidelity, by_person).map(|()| true);
    }
    verify::restore_text(writer, known, text)
}

fn insert_incoming(writer: &Writer, drawer: &Incoming, fidelity: Fidelity) -> Result<DrawerNo> {
    let Incoming { record, voice, .. } = drawer;
    let room: RoomNo = match writer
        .db
        .value("SELECT coalesce(merged_into, no) FROM rooms WHERE id = ?", [record.room])?
    {
        Some(room) => room,
        None => rooms::find_or_create(
            writer,
            wings::find_or_create(writer, &checked_name(&drawer.wing)?)?,
            &checked_name(&drawer.room)?,
        )?,
    };
    let source =
        drawer.source.as_deref().map(|path| bookmarks::find_or_add(writer, path)).transpose()?;
    let thread = |id: ThreadId| match threads::get(writer, id)? {
        Some(thread) => Ok(thread),
        None => threads::create(
            writer,
            id,
            &id.to_string(),
            drawer.host.as_deref().unwrap_or_default(),
            None,
            source,
        ),
    };
    let no = drawers::insert(
        writer,
        &NewDrawer {
            id: drawer.id,
            text: &drawer.text,
            room,
            hall: drawer.hall,
            room_chosen: record.room_chosen,
            voice: *voice,
            register: record.register.unwrap_or(voice.register()),
            author: drawer.author.as_deref().or((*voice == Voice::Diary).then_some("unknown")),
            host: drawer.host.as_deref(),
            said_at: drawer.said_at,
            source,
            thread: drawer.thread.map(thread).transpose()?.map(|thread| thread.no),
            reply_to: record.reply_to,
            regarding: drawer.regarding.as_deref(),
            tool: drawer.tool.as_deref(),
            paths: &drawer.paths,
            is_error: drawer.is_error,
            memory: drawer.memory,
            fidelity,
        },
    )?;
    writer.db.run(
        "UPDATE drawers SET filed_at = coalesce(?, filed_at), hall_chosen = ?, confidence = ?, expires_at = ?, invalidates_when = ?, pinned = ?, todo = ? WHERE no = ?",
        params![drawer.filed_at, record.hall_chosen, drawer.confidence.map(confidence).transpose()?, drawer.expires_at, drawer.invalidates_when, drawer.pinned, drawer.todo, no],
    )?;
    drawer.folded_under.map(|under| tidying::mark_folded(writer, no, under)).transpose()?;
    for Earlier { text, replaced_at } in &drawer.revisions {
        let (codec, body) = codec::encode(text);
        writer.db.run(
            "INSERT INTO revisions SELECT NULL, no, ?, ?, clock, origin, ?, ? FROM drawers WHERE no = ?",
            params![replaced_at, id::checksum(text), codec, body.as_ref(), no],
        )?;
    }
    Ok(no)
}
