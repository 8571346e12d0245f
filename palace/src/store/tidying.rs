//! What tidying looks through, and folding.

use loci_graph::Time;
use rusqlite::params;

use super::select::json_list;
use super::{Queries, Setting, Store, Writer, codec};
use crate::error::Result;
use crate::filing::{ATTIC, GENERAL};
use crate::id::{DrawerId, DrawerNo, ThreadNo, WingNo};
use crate::privacy::masked;
use crate::tunnels::Place;
use crate::vocabulary::Voice;

/// A text longer than this is a document or a paste, and no note or plain statement.
const LONGEST_WRITING: u32 = 4000;

/// Something that a person, or an agent on purpose, wrote, and that is still in search.
#[derive(Debug)]
pub(crate) struct Writing {
    pub(crate) id: DrawerId,
    pub(crate) wing: WingNo,
    pub(crate) place: Place,
    pub(crate) voice: Voice,
    pub(crate) author: Option<String>,
    pub(crate) said_at: Time,
    pub(crate) is_pinned: bool,
    /// It is no working memory, and does not expire.
    pub(crate) is_lasting: bool,
    /// With its secrets masked.
    pub(crate) text: String,
    pub(crate) has_secret: bool,
}

impl Store {
    /// The newest first. Todos are left out, and so is what a rewind took back.
    pub(crate) fn each_writing(&self, mut visit: impl FnMut(Writing)) -> Result<()> {
        let mut statement = self.db.prepare(
            "SELECT d.id, w.home, d.voice, d.author, d.said_at, d.pinned, d.expires_at IS NULL AND d.memory <> 'working',
                    (SELECT name FROM wings WHERE no = w.home), r.name, t.codec, t.body
             FROM drawers d INDEXED BY drawers_by_voice JOIN texts t ON t.drawer = d.no JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
             WHERE d.voice IN ('user', 'note', 'diary') AND d.register = 'human' AND d.todo IS NULL
               AND coalesce(d.expires_at > ?1, true) AND length(t.body) <= ?2
               AND NOT coalesce((SELECT min(abandoned) FROM members WHERE drawer = d.no), 0)
             ORDER BY d.said_at DESC, d.no DESC",
        )?;
        let mut rows = statement.query(params![self.now(), LONGEST_WRITING])?;
        while let Some(row) = rows.next()? {
            let stored = codec::text(row)?;
            if stored.len() <= LONGEST_WRITING as usize {
                let (id, wing, voice, author, said_at, is_pinned, is_lasting, home, room) =
                    row.try_into()?;
                let place = Place { wing: home, room };
                let (text, author) = (masked(stored.clone()), Option::map(author, masked));
                let has_secret = text != stored;
                visit(Writing {
                    id,
                    wing,
                    place,
                    voice,
                    author,
                    said_at,
                    is_pinned,
                    is_lasting,
                    text,
                    has_secret,
                });
            }
        }
        Ok(())
    }

    /// The conversations that the rules found no topic for, the latest first.
    pub(crate) fn unfiled_threads(&self) -> Result<Vec<(ThreadNo, WingNo)>> {
        Ok(self.db.rows(
            "SELECT t.no, w.home FROM rooms r JOIN threads t ON t.room = r.no JOIN wings w ON w.no = r.wing
             WHERE r.label = ? AND NOT t.room_chosen AND t.parent IS NULL ORDER BY t.active_at DESC",
            [GENERAL],
            |row| row.try_into(),
        )?)
    }

    /// Working memory whose time is up, and that still lies among the rest.
    pub(crate) fn spent_working_memory(&self) -> Result<Vec<DrawerNo>> {
        Ok(self.db.rows(
            "SELECT d.no FROM drawers d JOIN rooms r ON r.no = d.room
             WHERE d.expires_at <= ? AND d.memory = 'working' AND r.label <> ? ORDER BY d.expires_at DESC",
            params![self.now(), ATTIC],
            |row| row.get(0),
        )?)
    }

    /// The other notes that are folded under any of these.
    pub(crate) fn folded_under(&self, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
        Ok(self.db.rows(
            "WITH these AS MATERIALIZED (SELECT value FROM json_each(?))
             SELECT d.id FROM folds f JOIN drawers d ON d.no = f.drawer AND d.expires_at = f.at JOIN drawers u ON u.id = f.under
             WHERE u.no IN these AND d.no NOT IN these",
            [json_list(drawers.iter().map(|no| no.0))],
            |row| row.get(0),
        )?)
    }
}

impl Writer<'_> {
    pub(crate) fn fold(&self, note: DrawerId, under: DrawerId) -> Result<()> {
        self.set(note, Setting::ExpiresAt(Some(self.now)))?;
        self.mark_folded(self.find_drawer(&note.to_string())?, under)
    }

    /// Gives this as the reason for a drawer's present expiry.
    pub(super) fn mark_folded(&self, drawer: DrawerNo, under: DrawerId) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO folds SELECT no, ?, expires_at FROM drawers WHERE no = ? AND expires_at NOT NULL";
        Ok(self.db.run(sql, params![under, drawer]).map(drop)?)
    }
}
