//! Writing drawers, and recognising those that are already here.

use loci_core::{
    DrawerId, DrawerNo, Fidelity, Hall, Key, Memory, Register, Result, RoomNo, SourceNo, ThreadNo,
    Time, Voice, WingNo, id,
};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::{Queries, THESE, drawer_list};
use crate::{codec, journal};

pub struct NewDrawer<'a> {
    pub id: DrawerId,
    pub text: &'a str,
    pub room: RoomNo,
    pub hall: Option<Hall>,
    pub room_chosen: bool,
    pub voice: Voice,
    pub register: Register,
    pub author: Option<&'a str>,
    pub host: Option<&'a str>,
    pub said_at: Time,
    pub source: Option<SourceNo>,
    pub thread: Option<ThreadNo>,
    pub reply_to: Option<DrawerId>,
    pub regarding: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub paths: &'a [String],
    pub is_error: bool,
    pub memory: Memory,
    pub fidelity: Fidelity,
}

/// What filing needs to know about a drawer that it meets again.
#[derive(Debug, Clone, Copy)]
pub struct Known {
    pub no: DrawerNo,
    pub id: DrawerId,
    pub wing: WingNo,
    pub thread: Option<ThreadNo>,
    pub said_at: Time,
    pub voice: Voice,
    fidelity: Fidelity,
    checksum: Key,
}

impl Known {
    pub fn has_text(&self, text: &str) -> bool {
        id::checksum(text) == self.checksum
    }

    pub fn checksum(&self) -> Key {
        self.checksum
    }
}

/// The drawer that has `key` as its id or as an alias.
pub fn lookup(store: &Store, key: Key) -> Result<Option<Known>> {
    Ok(store.db.row(
        "SELECT d.no, d.id, w.home, d.thread, d.said_at, d.fidelity, d.checksum, d.voice
         FROM drawers d JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
         WHERE d.no = coalesce((SELECT no FROM drawers WHERE id = ?1), (SELECT drawer FROM aliases WHERE key = ?1))",
        [key],
        |row| {
            Ok(Known {
                no: row.get(0)?,
                id: row.get(1)?,
                wing: row.get(2)?,
                thread: row.get(3)?,
                said_at: row.get(4)?,
                fidelity: row.get(5)?,
                checksum: row.get(6)?,
                voice: row.get(7)?,
            })
        },
    )?)
}

/// Whether `text` should replace the drawer's. A poorer copy never does, nor does a text
/// that was replaced before, so two copies of a file cannot take turns; and none replaces a
/// person's edit.
pub fn is_revision(store: &Store, drawer: &Known, text: &str, fidelity: Fidelity) -> Result<bool> {
    let checksum = id::checksum(text);
    let sql = "SELECT 1 FROM revisions WHERE drawer = ? AND checksum = ?";
    Ok(checksum != drawer.checksum
        && fidelity >= drawer.fidelity
        && store.db.value::<u8>(sql, params![drawer.no, checksum])?.is_none()
        && !journal::is_chosen(store, drawer.id.0, Field::Text)?)
}

/// Whether another source has these words of the user's within ten minutes of `time`.
pub fn has_prompt_near(store: &Store, text: &str, time: Time, source: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM drawers INDEXED BY drawers_by_time
               WHERE said_at BETWEEN ?1 - 600000 AND ?1 + 600000 AND voice = 'user' AND checksum IN (?2, ?3)
               AND source IS NOT (SELECT no FROM sources WHERE path = ?4)";
    let params = params![time, id::checksum(text), id::checksum(text.trim()), source];
    Ok(store.db.value::<u8>(sql, params)?.is_some())
}

pub fn note_in(store: &Store, room: RoomNo, text: &str) -> Result<Option<DrawerNo>> {
    let sql = "SELECT no FROM drawers WHERE voice = 'note' AND checksum = ? AND room = ?";
    Ok(store.db.value(sql, params![id::checksum(text), room])?)
}

pub fn insert(writer: &Writer, new: &NewDrawer) -> Result<DrawerNo> {
    let stamp = writer.record(Change::Text, new.id.0)?;
    insert_stamped(writer, new, stamp.clock, stamp.origin)
}

pub(crate) fn insert_stamped(
    writer: &Writer,
    new: &NewDrawer,
    clock: i64,
    origin: i64,
) -> Result<DrawerNo> {
    writer.db.run(
        "INSERT INTO drawers (
             id, room, hall, room_chosen, voice, register, author, host, said_at, filed_at,
             source, thread, reply_to, tool, is_error, memory, fidelity, checksum, clock, origin
         ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            new.id,
            new.room,
            new.hall,
            new.room_chosen,
            new.voice,
            new.register,
            new.author,
            new.host,
            new.said_at,
            writer.now,
            new.source,
            new.thread,
            new.reply_to,
            new.tool,
            new.is_error,
            new.memory,
            new.fidelity,
            id::checksum(new.text),
            clock,
            origin,
        ],
    )?;
    let no = DrawerNo(writer.db.last_insert_rowid().cast_unsigned());
    tally(writer, new.voice, new.register, 1)?;
    let (codec, body) = codec::encode(new.text);
    writer.db.run(
        "INSERT INTO texts VALUES (?, ?, ?, ?)",
        params![no, new.regarding, codec, body.as_ref()],
    )?;
    for path in new.paths {
        writer.db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", params![no, path])?;
    }
    Ok(no)
}

/// Gives a drawer new text, and keeps the old as a revision.
pub fn revise(
    writer: &Writer,
    drawer: &Known,
    text: &str,
    fidelity: Fidelity,
    by_person: bool,
) -> Result<()> {
    writer.db.run(
        "INSERT INTO revisions (drawer, replaced_at, checksum, clock, origin, codec, body)
         SELECT d.no, ?2, d.checksum, coalesce(s.clock, d.clock), coalesce(s.origin, d.origin), t.codec, t.body
         FROM drawers d JOIN texts t ON t.drawer = d.no LEFT JOIN stamps s ON s.key = d.id AND s.field = ?3
         WHERE d.no = ?1",
        params![drawer.no, writer.now, Field::Text],
    )?;
    set_text(writer, drawer.no, text, fidelity)?;
    writer.record_field(Change::Text, drawer.id.0, Field::Text, by_person)
}

pub(crate) fn set_text(
    writer: &Writer,
    drawer: DrawerNo,
    text: &str,
    fidelity: Fidelity,
) -> Result<()> {
    let (codec, body) = codec::encode(text);
    writer.db.run(
        "UPDATE texts SET codec = ?, body = ? WHERE drawer = ?",
        params![codec, body.as_ref(), drawer],
    )?;
    writer.db.run(
        "UPDATE drawers SET checksum = ?, fidelity = ? WHERE no = ?",
        params![id::checksum(text), fidelity, drawer],
    )?;
    Ok(())
}

/// Makes a drawer rank as tool traffic does.
pub fn mark_as_echo(writer: &Writer, id: DrawerId) -> Result<()> {
    let sql = "SELECT voice, register FROM drawers WHERE id = ? AND register <> ?";
    let Some((voice, register)) =
        writer.db.row(sql, params![id, Register::Traffic], |row| row.try_into())?
    else {
        return Ok(());
    };
    writer
        .db
        .run("UPDATE drawers SET register = ? WHERE id = ?", params![Register::Traffic, id])?;
    tally(writer, voice, register, -1)?;
    tally(writer, voice, Register::Traffic, 1)?;
    writer.record_field(Change::Text, id.0, Field::Register, false)
}

/// Counts a drawer in, or out. A trigger would cost every insertion a statement journal.
pub(crate) fn tally(writer: &Writer, voice: Voice, register: Register, change: i64) -> Result<()> {
    let sql =
        "INSERT INTO tallies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3";
    Ok(writer.db.run(sql, params![voice, register, change]).map(drop)?)
}

pub fn set_said_at(writer: &Writer, drawer: &Known, said_at: Time) -> Result<()> {
    writer.db.run("UPDATE drawers SET said_at = ? WHERE no = ?", params![said_at, drawer.no])?;
    writer.record_field(Change::Card, drawer.id.0, Field::SaidAt, false)
}

/// Lets `key` name a drawer too, unless it already names one. Returns whether it is new.
pub fn add_alias(writer: &Writer, key: Key, drawer: DrawerNo) -> Result<bool> {
    Ok(writer.db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", params![key, drawer])? > 0)
}

/// For a change to a drawer that no stamp covers.
pub fn touch(writer: &Writer, drawer: DrawerId) -> Result<()> {
    Ok(writer.record(Change::Card, drawer.0).map(drop)?)
}

pub(crate) fn aliases_of(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
    let sql = format!("SELECT key FROM aliases WHERE drawer IN {THESE}");
    Ok(store.db.rows(&sql, [drawer_list(drawers)], |row| row.get(0))?)
}

pub fn ids(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
    Ok(store.db.rows(
        &format!("SELECT id FROM drawers WHERE no IN {THESE} ORDER BY no"),
        [drawer_list(drawers)],
        |row| row.get(0),
    )?)
}

/// The filed commits that changed a path, the newest first: in one wing, or in any.
pub fn commits_on(
    store: &Store,
    wing: Option<WingNo>,
    path: &str,
) -> Result<Vec<(DrawerNo, Time)>> {
    let sql = "SELECT d.no, said_at FROM paths p CROSS JOIN drawers d ON d.no = p.drawer JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
               WHERE path = ?1 AND host = ?2 AND w.home = coalesce(?3, w.home) ORDER BY said_at DESC";
    Ok(store.db.rows(sql, params![path, loci_core::GIT_HOST, wing], |row| row.try_into())?)
}
