//! A drawer's two lines: its record, with what only a palace needs, and then what `show` gives.

use loci_core::{
    DrawerId, DrawerNo, DrawerPlace, DrawerRecord, Earlier, Error, Expiry, Fidelity, Filed, Hall,
    HallChoice, Memory, Mentions, RecordId, Redactor, Register, Result, Revision, Seams, Teller,
    Text, ThreadId, Time, Todo, Unclosed, Version, Voice, checked_name, mask,
};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ExportLine, merging};
use crate::db::{Field, Store, Writer};
use crate::replication::{Merger, spot};
use crate::sql::Queries;
use crate::{cards, corrections, drawers, journal, rooms, tombstones, verify, wings};

/// The first exports had none.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    drawer: Option<DrawerId>,
    room: Option<RecordId>,
    room_chosen: bool,
    hall_chosen: bool,
    register: Option<Register>,
    fidelity: Option<Fidelity>,
    /// Whether secrets in it were masked. The text itself may then replace it.
    is_masked: bool,
    reply_to: Option<DrawerId>,
    aliases: Vec<RecordId>,
    /// Each with its position there, and whether it is abandoned.
    threads: Vec<(ThreadId, u32, bool)>,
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
    teammate: Option<String>,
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
    revisions: Vec<Revision>,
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

pub(super) fn take_drawer(
    merger: &mut Merger,
    line: &ExportLine,
    record: &ExportLine,
) -> Result<Filed> {
    let writer = merger.writer;
    let mut drawer =
        Incoming::deserialize(line).map_err(|error| Error::invalid(error.to_string()))?;
    let record = Record::deserialize(record)
        .ok()
        .filter(|it| it.drawer == Some(drawer.id))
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
    let Incoming { id, is_damaged, filed_at, .. } = drawer;
    if tombstones::is_forgotten(writer, id.0)? || tombstones::is_withdrawn(writer, id)? {
        return Ok(Filed { forgotten: 1, ..Filed::default() });
    }
    let (born, source, is_masked) = (writer.next_version(), drawer.source.take(), record.is_masked);
    let keys = std::iter::once(id.0).chain(record.aliases.iter().map(|alias| alias.0));
    let Some(known) =
        keys.into_iter().find_map(|key| drawers::lookup(writer, key).transpose()).transpose()?
    else {
        merger.take_drawer(drawer.into_record(writer, record, born)?)?;
        let sql = "UPDATE drawers SET filed_at = coalesce(?, filed_at), source = ? WHERE id = ?";
        writer.db.run(sql, params![filed_at, merging::source(writer, source)?, id])?;
        let doubt = || {
            format!(
                "drawer {} had changed on disk before it was exported; check its text",
                id.short()
            )
        };
        return Ok(Filed {
            added: 1,
            warnings: is_damaged.then(doubt).into_iter().collect(),
            ..Filed::default()
        });
    };

    // An export does not say when a text was written, so it counts as written now, or not at all.
    let mut theirs = DrawerRecord {
        earlier: Vec::new(),
        ..drawer.into_record(writer, record, Version::default())?
    };
    let Text { body, fidelity } = &theirs.text.value;
    // A masked or damaged text is worse than ours, and one from before an erasure may hold what was erased.
    let is_sound = !is_masked && !is_damaged && !corrections::has_erased_texts(writer, known.id)?;
    // We have only the masked copy of it.
    let unmasks = !known.has_text(body) && known.has_text(&mask(body));
    // Otherwise it must be one that we never had, or an old export would undo an edit.
    let is_new = is_sound && (unmasks || drawers::is_revision(writer, &known, body, *fidelity)?);
    let is_revised = is_new || is_sound && verify::restore_text(writer, &known, body)?;
    if is_new {
        let by_person = journal::is_chosen(writer, known.id.0, Field::Text)?;
        theirs.text.version = Version { by_person, ..born };
    } else {
        theirs.text.withdraw();
    }
    merger.take_drawer(theirs)?;
    Ok(Filed { revised: is_revised.into(), unchanged: (!is_revised).into(), ..Filed::default() })
}

impl Incoming {
    fn into_record(
        self,
        writer: &Writer,
        mut record: Record,
        born: Version,
    ) -> Result<DrawerRecord> {
        let spot = match merging::room(writer, record.room)? {
            Some(spot) => spot,
            None => {
                let wing = wings::find_or_create(writer, &checked_name(&self.wing)?)?;
                spot(writer, rooms::find_or_create(writer, wing, &checked_name(&self.room)?)?)?
            }
        };
        if record.threads.is_empty() {
            record.threads.extend(self.thread.map(|thread| (thread, 0, self.abandoned)));
        }
        // As the poorest kind of copy, a masked text gives way to the real one.
        let fidelity = if record.is_masked { Some(Fidelity::Preview) } else { record.fidelity };
        let earlier =
            |Revision { text, replaced_at }| Earlier { written: born, replaced_at, body: text };
        let Self { author, regarding, paths, folded_under, .. } = self;
        Ok(DrawerRecord {
            id: self.id,
            born,
            aliases: record.aliases,
            voice: self.voice,
            register: record.register.unwrap_or(self.voice.register()),
            host: self.host,
            tool: self.tool,
            is_error: self.is_error,
            reply_to: record.reply_to,
            said_at: self.said_at,
            thread: self.thread,
            members: record
                .threads
                .iter()
                .map(|&(thread, position, _)| (thread, position))
                .collect(),
            abandoned_in: born.of(record.threads.iter().filter(|it| it.2).map(|it| it.0).collect()),
            text: born.of(Text { body: self.text, fidelity: fidelity.unwrap_or(Fidelity::Whole) }),
            earlier: self.revisions.into_iter().map(earlier).collect(),
            mentions: born.of(Mentions { author, regarding, paths }),
            place: born.of(DrawerPlace { spot, is_chosen: record.room_chosen }),
            hall: born.of(HallChoice { hall: self.hall, is_chosen: record.hall_chosen }),
            memory: born.of(self.memory),
            confidence: born.of(self.confidence),
            expiry: born.of(self.expires_at.map(|at| Expiry { at, folded_under })),
            invalidates_when: born.of(self.invalidates_when),
            pinned: born.of(self.pinned),
            todo: born.of(self.todo),
            voiced: None,
            erased: None,
            withdrawals: tombstones::withdrawals(writer, self.id)?,
            seams: Seams::default(),
            teller: self.teammate.map(|name| Teller::teammate(&name, None)),
        })
    }
}
