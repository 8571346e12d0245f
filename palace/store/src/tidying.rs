//! What tidying looks through, and folding.

use loci_core::{
    ATTIC, DrawerId, DrawerNo, GENERAL, Place, Result, ThreadNo, Time, Voice, WingNo, masked,
};
use rusqlite::params;

use crate::card_fields::{self, Setting};
use crate::db::{Store, Writer};
use crate::sql::{Queries, json_list};
use crate::{cards, codec};

/// A text longer than this is a document or a paste, and no note or plain statement.
const LONGEST_WRITING: u32 = 4000;

/// Something that a person, or an agent on purpose, wrote, and that is still in search.
#[derive(Debug)]
pub struct Writing {
    pub id: DrawerId,
    pub wing: WingNo,
    pub place: Place,
    pub voice: Voice,
    pub author: Option<String>,
    pub said_at: Time,
    pub is_pinned: bool,
    /// It is no working memory, and does not expire.
    pub is_lasting: bool,
    /// With its secrets masked.
    pub text: String,
    pub has_secret: bool,
}

/// The newest first. Todos are left out, and so is what a rewind took back.
pub fn each_writing(store: &Store, mut visit: impl FnMut(Writing)) -> Result<()> {
    let mut statement = store.db.prepare(
        "SELECT d.id, w.home, d.voice, coalesce((SELECT teammate FROM tellers WHERE key = d.id), d.author),
                d.said_at, d.pinned, d.expires_at IS NULL AND d.memory <> 'working',
                (SELECT name FROM wings WHERE no = w.home), r.name, t.codec, t.body
         FROM drawers d INDEXED BY drawers_by_voice JOIN texts t ON t.drawer = d.no JOIN rooms r ON r.no = d.room JOIN wings w ON w.no = r.wing
         WHERE d.voice IN ('user', 'note', 'diary') AND d.register = 'human' AND d.todo IS NULL
           AND coalesce(d.expires_at > ?1, true) AND length(t.body) <= ?2
           AND NOT coalesce((SELECT min(abandoned) FROM members WHERE drawer = d.no), 0)
         ORDER BY d.said_at DESC, d.no DESC",
    )?;
    let mut rows = statement.query(params![store.now(), LONGEST_WRITING])?;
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
pub fn unfiled_threads(store: &Store) -> Result<Vec<(ThreadNo, WingNo)>> {
    Ok(store.db.rows(
        "SELECT t.no, w.home FROM rooms r JOIN threads t ON t.room = r.no JOIN wings w ON w.no = r.wing
         WHERE r.label = ? AND NOT t.room_chosen AND t.parent IS NULL ORDER BY t.active_at DESC",
        [GENERAL],
        |row| row.try_into(),
    )?)
}

/// Working memory whose time is up, and that still lies among the rest.
pub fn spent_working_memory(store: &Store) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows(
        "SELECT d.no FROM drawers d JOIN rooms r ON r.no = d.room
         WHERE d.expires_at <= ? AND d.memory = 'working' AND r.label <> ? ORDER BY d.expires_at DESC",
        params![store.now(), ATTIC],
        |row| row.get(0),
    )?)
}

/// The other notes that are folded under any of these.
pub fn folded_under(store: &Store, drawers: &[DrawerNo]) -> Result<Vec<DrawerId>> {
    Ok(store.db.rows(
        "WITH these AS MATERIALIZED (SELECT value FROM json_each(?))
         SELECT d.id FROM folds f JOIN drawers d ON d.no = f.drawer AND d.expires_at = f.at JOIN drawers u ON u.id = f.under
         WHERE u.no IN these AND d.no NOT IN these",
        [json_list(drawers.iter().map(|no| no.0))],
        |row| row.get(0),
    )?)
}

pub fn fold(writer: &Writer, note: DrawerId, under: DrawerId) -> Result<()> {
    card_fields::set(writer, note, Setting::ExpiresAt(Some(writer.now)))?;
    mark_folded(writer, cards::find(writer, &note.to_string())?, under)
}

/// Gives this as the reason for a drawer's present expiry.
pub(crate) fn mark_folded(writer: &Writer, drawer: DrawerNo, under: DrawerId) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO folds SELECT no, ?, expires_at FROM drawers WHERE no = ? AND expires_at NOT NULL";
    Ok(writer.db.run(sql, params![under, drawer]).map(drop)?)
}
