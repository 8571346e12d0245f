//! Writing drawers, and recognising those that are already here.

use loci_graph::Time;
use rusqlite::params;

use super::journal::{Change, Field};
use super::{Queries, Store, Writer, codec};
use crate::error::Result;
use crate::filing::Fidelity;
use crate::id::{self, DrawerId, DrawerNo, Key, RoomNo, SourceNo, ThreadNo, WingNo};
use crate::vocabulary::{Hall, Memory, Register, Voice};

pub(crate) struct NewDrawer<'a> {
    pub(crate) id: DrawerId,
    pub(crate) text: &'a str,
    pub(crate) room: RoomNo,
    pub(crate) hall: Option<Hall>,
    pub(crate) room_chosen: bool,
    pub(crate) voice: Voice,
    pub(crate) register: Register,
    pub(crate) author: Option<&'a str>,
    pub(crate) host: Option<&'a str>,
    pub(crate) said_at: Time,
    pub(crate) source: Option<SourceNo>,
    pub(crate) thread: Option<ThreadNo>,
    pub(crate) reply_to: Option<DrawerId>,
    pub(crate) regarding: Option<&'a str>,
    pub(crate) tool: Option<&'a str>,
    pub(crate) paths: &'a [String],
    pub(crate) is_error: bool,
    pub(crate) memory: Memory,
    pub(crate) fidelity: Fidelity,
}

/// What filing needs to know about a drawer that it meets again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Known {
    pub(crate) no: DrawerNo,
    pub(crate) id: DrawerId,
    pub(crate) wing: WingNo,
    pub(crate) thread: Option<ThreadNo>,
    pub(crate) said_at: Time,
    pub(crate) voice: Voice,
    fidelity: Fidelity,
    checksum: Key,
}

impl Known {
    pub(crate) fn has_text(&self, text: &str) -> bool {
        id::checksum(text) == self.checksum
    }

    pub(crate) fn checksum(&self) -> Key {
        self.checksum
    }
}

impl Store {
    /// The drawer that has `key` as its id or as an alias.
    pub(crate) fn known(&self, key: Key) -> Result<Option<Known>> {
        Ok(self.db.row(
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

    pub(crate) fn has_tombstones(&self) -> Result<bool> {
        Ok(self.db.value::<u8>("SELECT 1 FROM tombstones", [])?.is_some())
    }

    pub(crate) fn is_forgotten(&self, key: Key) -> Result<bool> {
        Ok(self.db.value::<u8>("SELECT 1 FROM tombstones WHERE key = ?", [key])?.is_some())
    }

    /// Whether `text` should replace the drawer's. A poorer copy never does, nor does a text
    /// that was replaced before, so two copies of a file cannot take turns; and none replaces a
    /// person's edit.
    pub(crate) fn is_revision(
        &self,
        drawer: &Known,
        text: &str,
        fidelity: Fidelity,
    ) -> Result<bool> {
        let checksum = id::checksum(text);
        let sql = "SELECT 1 FROM revisions WHERE drawer = ? AND checksum = ?";
        Ok(checksum != drawer.checksum
            && fidelity >= drawer.fidelity
            && self.db.value::<u8>(sql, params![drawer.no, checksum])?.is_none()
            && !self.is_chosen(drawer.id.0, Field::Text)?)
    }

    /// Whether another source has these words of the user's within ten minutes of `time`.
    pub(crate) fn has_prompt_near(&self, text: &str, time: Time, source: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM drawers INDEXED BY drawers_by_time
                   WHERE said_at BETWEEN ?1 - 600000 AND ?1 + 600000 AND voice = 'user' AND checksum IN (?2, ?3)
                   AND source IS NOT (SELECT no FROM sources WHERE path = ?4)";
        let params = params![time, id::checksum(text), id::checksum(text.trim()), source];
        Ok(self.db.value::<u8>(sql, params)?.is_some())
    }

    pub(crate) fn note_in(&self, room: RoomNo, text: &str) -> Result<Option<DrawerNo>> {
        let sql = "SELECT no FROM drawers WHERE voice = 'note' AND checksum = ? AND room = ?";
        Ok(self.db.value(sql, params![id::checksum(text), room])?)
    }
}

impl Writer<'_> {
    pub(crate) fn insert_drawer(&self, new: &NewDrawer) -> Result<DrawerNo> {
        let stamp = self.record(Change::Text, new.id.0)?;
        self.insert_stamped(new, stamp.clock, stamp.origin)
    }

    pub(super) fn insert_stamped(
        &self,
        new: &NewDrawer,
        clock: i64,
        origin: i64,
    ) -> Result<DrawerNo> {
        self.db.run(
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
                self.now,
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
        let no = DrawerNo(self.db.last_insert_rowid().cast_unsigned());
        self.tally(new.voice, new.register, 1)?;
        let (codec, body) = codec::encode(new.text);
        self.db.run(
            "INSERT INTO texts VALUES (?, ?, ?, ?)",
            params![no, new.regarding, codec, body.as_ref()],
        )?;
        for path in new.paths {
            self.db.run("INSERT OR IGNORE INTO paths VALUES (?, ?)", params![no, path])?;
        }
        Ok(no)
    }

    /// Gives a drawer new text, and keeps the old as a revision.
    pub(crate) fn revise(
        &self,
        drawer: &Known,
        text: &str,
        fidelity: Fidelity,
        by_person: bool,
    ) -> Result<()> {
        self.db.run(
            "INSERT INTO revisions (drawer, replaced_at, checksum, clock, origin, codec, body)
             SELECT d.no, ?2, d.checksum, coalesce(s.clock, d.clock), coalesce(s.origin, d.origin), t.codec, t.body
             FROM drawers d JOIN texts t ON t.drawer = d.no LEFT JOIN stamps s ON s.key = d.id AND s.field = ?3
             WHERE d.no = ?1",
            params![drawer.no, self.now, Field::Text],
        )?;
        self.set_text(drawer.no, text, fidelity)?;
        self.record_field(Change::Text, drawer.id.0, Field::Text, by_person)
    }

    pub(super) fn set_text(&self, drawer: DrawerNo, text: &str, fidelity: Fidelity) -> Result<()> {
        let (codec, body) = codec::encode(text);
        self.db.run(
            "UPDATE texts SET codec = ?, body = ? WHERE drawer = ?",
            params![codec, body.as_ref(), drawer],
        )?;
        self.db.run(
            "UPDATE drawers SET checksum = ?, fidelity = ? WHERE no = ?",
            params![id::checksum(text), fidelity, drawer],
        )?;
        Ok(())
    }

    /// Makes a drawer rank as tool traffic does.
    pub(crate) fn mark_as_echo(&self, id: DrawerId) -> Result<()> {
        let sql = "SELECT voice, register FROM drawers WHERE id = ? AND register <> ?";
        let Some((voice, register)) =
            self.db.row(sql, params![id, Register::Traffic], |row| row.try_into())?
        else {
            return Ok(());
        };
        self.db
            .run("UPDATE drawers SET register = ? WHERE id = ?", params![Register::Traffic, id])?;
        self.tally(voice, register, -1)?;
        self.tally(voice, Register::Traffic, 1)?;
        self.record_field(Change::Text, id.0, Field::Register, false)
    }

    /// Counts a drawer in, or out. A trigger would cost every insertion a statement journal.
    pub(super) fn tally(&self, voice: Voice, register: Register, change: i64) -> Result<()> {
        let sql =
            "INSERT INTO tallies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3";
        Ok(self.db.run(sql, params![voice, register, change]).map(drop)?)
    }

    pub(crate) fn set_said_at(&self, drawer: &Known, said_at: Time) -> Result<()> {
        self.db.run("UPDATE drawers SET said_at = ? WHERE no = ?", params![said_at, drawer.no])?;
        self.record_field(Change::Card, drawer.id.0, Field::SaidAt, false)
    }

    /// Lets `key` name a drawer too, unless it already names one. Returns whether it is new.
    pub(crate) fn add_alias(&self, key: Key, drawer: DrawerNo) -> Result<bool> {
        Ok(self.db.run("INSERT OR IGNORE INTO aliases VALUES (?, ?)", params![key, drawer])? > 0)
    }

    /// For a change to a drawer that no stamp covers.
    pub(crate) fn touch_drawer(&self, drawer: DrawerId) -> Result<()> {
        Ok(self.record(Change::Card, drawer.0).map(drop)?)
    }
}
