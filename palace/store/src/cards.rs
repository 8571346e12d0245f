//! Reading drawers. Secrets are masked here, on the way out, unless the store reveals them.

use loci_core::{
    Card, Correction, Drawer, DrawerId, DrawerNo, DrawerRecord, EDITORS, Error, Register, Result,
    Revision, RoomNo, Standpoint, ThreadNo, Time, View, Voice, id, masked,
};
use rusqlite::params;

use crate::db::Store;
use crate::sql::Queries;
use crate::{codec, decisions, drawers, seams, statements, tellers};

const WHOLE_CORRECTION: usize = 400;

/// What ranking and queueing need to know about a drawer, short of reading it.
#[derive(Debug, Clone, Copy)]
pub struct DrawerMeta {
    pub id: DrawerId,
    pub voice: Voice,
    pub register: Register,
    pub thread: Option<ThreadNo>,
    pub said_at: Time,
}

/// A drawer as the indexes read it, with its secrets masked.
pub struct Indexable {
    pub voice: Voice,
    pub register: Register,
    is_error: bool,
    author: Option<String>,
    tool: Option<String>,
    text: String,
    regarding: Option<String>,
}

impl Indexable {
    pub fn of(record: &DrawerRecord) -> Self {
        let mentions = record.mentions.value.clone();
        Self {
            voice: record.voice,
            register: record.register,
            is_error: record.is_error,
            author: mentions.author.map(masked),
            tool: record.tool.clone(),
            text: record.seams.masked(record.text.value.body.clone()),
            regarding: mentions.regarding.map(masked),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.voice, self.tool.as_deref(), &self.text)
    }

    /// What it is found by besides its own words: who said it, what it answers or lies in, and that
    /// it failed or changed a file.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let is_telling = matches!(self.voice, Voice::User | Voice::Document) || self.is_error;
        let regarding = self.regarding.as_deref().filter(|_| is_telling);
        let is_edit = self.voice == Voice::ToolCall
            && self.tool.as_deref().is_some_and(|tool| EDITORS.contains(&tool));
        [
            self.voice.speaker(self.author.as_deref()),
            regarding,
            self.is_error.then_some("error failed"),
            is_edit.then_some("file changed edited"),
        ]
        .into_iter()
        .flatten()
    }

    /// "Option B" is found by the question that it answers.
    pub fn context(&self) -> Option<&str> {
        self.regarding.as_deref().filter(|_| self.voice == Voice::User)
    }
}

/// With its secrets masked, unless the owner has asked for them.
pub fn get(store: &Store, no: DrawerNo) -> Result<Option<Drawer>> {
    let Some(mut drawer) = stored(store, no)? else { return Ok(None) };
    let card = &mut drawer.card;
    if let Some((kind, answers)) = decisions::on_card(store, no)? {
        (card.decision, card.answers) = (Some(kind), answers);
    }
    if let Some(decided) = decisions::overruling(store, no)?
        && let Some((meta, words)) =
            meta(store, decided.drawer)?.zip(indexable(store, decided.drawer)?)
    {
        // The words that settle it often need those around them.
        let text = if words.text.len() <= WHOLE_CORRECTION { words.text } else { decided.quote };
        let teammate = tellers::teammate_of(store, decided.drawer)?;
        card.corrected_by =
            Some(Box::new(Correction { id: meta.id, said_at: meta.said_at, text, teammate }));
    }
    Ok(Some(if store.reveals { drawer } else { drawer.masked() }))
}

/// The same for one that was read from a remote, in a wing of this name.
pub fn of_record(
    store: &Store,
    record: DrawerRecord,
    wing: String,
    remote: &str,
    standpoint: &Standpoint,
) -> Drawer {
    let teammate = standpoint.teammate(record.teller.as_ref());
    let mut drawer = record.into_drawer(wing, remote, store.now());
    drawer.card.teammate = teammate.map(|it| it.name);
    if store.reveals { drawer } else { drawer.masked() }
}

/// As it was said, which nothing may be derived from that leaves the palace.
pub fn stored(store: &Store, no: DrawerNo) -> Result<Option<Drawer>> {
    let (paths, seams) = (paths(store, no)?, seams::of(store, no)?);
    let sql = "SELECT replaced_at, codec, body FROM revisions WHERE drawer = ? ORDER BY no";
    let revisions = store.db.rows(sql, [no], |row| {
        Ok(Revision { replaced_at: row.get(0)?, text: codec::text(row)? })
    })?;
    let mut drawer = store.db.row(
        "SELECT d.id, home.name AS wing, r.name AS room, d.hall, d.voice, d.author, d.host, th.id AS thread,
                d.said_at, d.filed_at, s.path AS source, d.memory, d.confidence, d.tool, d.is_error,
                d.expires_at, d.invalidates_when, d.pinned, d.todo, d.checksum, t.regarding, t.codec, t.body,
                coalesce((SELECT min(abandoned) FROM members WHERE drawer = d.no), 0) AS abandoned,
                (SELECT teammate FROM tellers WHERE key = d.id) AS teammate,
                (SELECT under FROM folds WHERE drawer = d.no AND at = d.expires_at) AS folded_under
         FROM drawers d
         JOIN texts t ON t.drawer = d.no
         JOIN rooms r ON r.no = d.room
         JOIN wings w ON w.no = r.wing
         JOIN wings home ON home.no = w.home
         LEFT JOIN threads th ON th.no = d.thread
         LEFT JOIN sources s ON s.no = d.source
         WHERE d.no = ?",
        [no],
        |row| {
            let expires_at: Option<Time> = row.get("expires_at")?;
            let card = Card {
                id: row.get("id")?,
                wing: row.get("wing")?,
                room: row.get("room")?,
                hall: row.get("hall")?,
                voice: row.get("voice")?,
                author: row.get("author")?,
                teammate: row.get("teammate")?,
                host: row.get("host")?,
                thread: row.get("thread")?,
                said_at: row.get("said_at")?,
                filed_at: row.get("filed_at")?,
                source: row.get("source")?,
                memory: row.get("memory")?,
                confidence: row.get("confidence")?,
                expires_at,
                is_expired: expires_at.is_some_and(|end| end <= store.now()),
                folded_under: row.get("folded_under")?,
                invalidates_when: row.get("invalidates_when")?,
                pinned: row.get("pinned")?,
                todo: row.get("todo")?,
                outdated: None, decision: None, answers: None, corrected_by: None, revisited_by: None,
                tool: row.get("tool")?,
                paths,
                is_error: row.get("is_error")?,
                regarding: row.get("regarding")?,
                abandoned: row.get("abandoned")?,
                remote: None,
            };
            let text = codec::text(row)?;
            Ok(Drawer { card, is_damaged: id::checksum(&text) != row.get::<_, id::Key>("checksum")?, text, revisions, seams })
        },
    )?;
    if let Some(Drawer { card, .. }) = &mut drawer {
        card.outdated = statements::outdated(store, card.id)?.map(Box::new);
    }
    Ok(drawer)
}

/// A drawer that was seen in this same transaction.
pub fn require(store: &Store, no: DrawerNo) -> Result<Drawer> {
    get(store, no)?.ok_or_else(|| Error::Damaged("a drawer has no text".to_owned()))
}

pub fn get_all(store: &Store, nos: impl IntoIterator<Item = DrawerNo>) -> Result<Vec<Drawer>> {
    nos.into_iter().filter_map(|no| get(store, no).transpose()).collect()
}

pub fn meta(store: &Store, no: DrawerNo) -> Result<Option<DrawerMeta>> {
    Ok(store.db.row(
        "SELECT id, voice, register, thread, said_at FROM drawers WHERE no = ?",
        [no],
        |row| {
            Ok(DrawerMeta {
                id: row.get(0)?,
                voice: row.get(1)?,
                register: row.get(2)?,
                thread: row.get(3)?,
                said_at: row.get(4)?,
            })
        },
    )?)
}

pub fn indexable(store: &Store, no: DrawerNo) -> Result<Option<Indexable>> {
    let sql = "SELECT voice, register, tool, regarding, author, is_error, codec, body FROM drawers JOIN texts ON drawer = no WHERE no = ?";
    let seams = seams::of(store, no)?;
    Ok(store.db.row(sql, [no], |row| {
        Ok(Indexable {
            voice: row.get(0)?,
            register: row.get(1)?,
            tool: row.get(2)?,
            regarding: row.get::<_, Option<String>>(3)?.map(masked),
            author: row.get(4)?,
            is_error: row.get(5)?,
            text: seams.masked(codec::text(row)?),
        })
    })?)
}

/// The one drawer whose id starts with `prefix`, or that has it as an alias or had it in another tool.
pub fn find(store: &Store, prefix: &str) -> Result<DrawerNo> {
    let missing = || Error::NoSuchDrawer(prefix.to_owned());
    let Some((low, high)) = id::prefix_range(id::bare_id(prefix)) else {
        let known = drawers::lookup(store, DrawerId::foreign(id::bare_id(prefix)).0)?;
        return known.map(|known| known.no).ok_or_else(missing);
    };
    let sql = "SELECT no, id FROM drawers WHERE id BETWEEN ? AND ? LIMIT 2";
    match store.db.rows(sql, [low, high], |row| <(DrawerNo, DrawerId)>::try_from(row))?[..] {
        [] => drawers::lookup(store, low)?
            .filter(|_| low == high)
            .map(|known| known.no)
            .ok_or_else(missing),
        [(no, _)] => Ok(no),
        [(_, first), (_, second), ..] => Err(Error::ambiguous(prefix, first, second)),
    }
}

/// A drawer among its neighbours: in its thread, or for a note, in its room.
pub fn around(store: &Store, no: DrawerNo, each_side: u32) -> Result<Vec<DrawerNo>> {
    let sql = "SELECT thread, room, said_at FROM drawers WHERE no = ?";
    let (thread, room, said_at): (Option<ThreadNo>, RoomNo, i64) =
        store.db.query_row(sql, [no], |row| row.try_into())?;
    Ok(match thread {
        Some(thread) => store.db.rows(
            "SELECT near.drawer FROM members m JOIN members near ON near.thread = m.thread
             WHERE m.thread = ?1 AND m.drawer = ?2 AND near.position BETWEEN m.position - ?3 AND m.position + ?3
             ORDER BY near.position",
            params![thread, no, each_side],
            |row| row.get(0),
        )?,
        None => store.db.rows(
            "SELECT * FROM (SELECT no, said_at FROM drawers WHERE room = ?1 AND (said_at, no) <= (?2, ?3)
                            ORDER BY said_at DESC, no DESC LIMIT ?4 + 1)
             UNION ALL
             SELECT * FROM (SELECT no, said_at FROM drawers WHERE room = ?1 AND (said_at, no) > (?2, ?3)
                            ORDER BY said_at, no LIMIT ?4)
             ORDER BY said_at, no",
            params![room, said_at, no, each_side],
            |row| row.get(0),
        )?,
    })
}

/// Every drawer, in the order of filing.
pub fn all(store: &Store) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows("SELECT no FROM drawers ORDER BY no", [], |row| row.get(0))?)
}

/// The names of the people who have spoken.
pub fn speakers(store: &Store) -> Result<Vec<String>> {
    // From each name to the next, so that their messages are not gone through.
    let sql = "WITH RECURSIVE names (name) AS (
            SELECT '' UNION ALL
            SELECT (SELECT min(author) FROM drawers INDEXED BY speakers WHERE voice = 'user' AND author > name)
            FROM names WHERE name NOT NULL)
        SELECT name FROM names WHERE name <> ''";
    Ok(store.db.rows(sql, [], |row| row.get(0))?)
}

/// The drawers that get vectors.
pub fn embeddable(store: &Store) -> Result<Vec<DrawerNo>> {
    Ok(store.db.rows("SELECT no FROM drawers WHERE register <> ?", [Register::Traffic], |row| {
        row.get(0)
    })?)
}

/// How many drawers get vectors.
pub fn count_embeddable(store: &Store) -> Result<u64> {
    let sql = "SELECT coalesce(sum(count), 0) FROM tallies WHERE register <> ?";
    Ok(store.db.value(sql, [Register::Traffic])?.unwrap_or(0))
}

/// How many of those were filed after this one.
pub fn count_embeddable_after(store: &Store, last: DrawerNo) -> Result<u64> {
    let sql = "SELECT count(*) FROM tallies t CROSS JOIN drawers d INDEXED BY drawers_by_voice USING (voice, register)
               WHERE t.register <> ? AND d.no > ?";
    Ok(store.db.value(sql, params![Register::Traffic, last])?.unwrap_or(0))
}

pub fn paths(store: &Store, drawer: DrawerNo) -> Result<Vec<String>> {
    Ok(store.db.rows("SELECT path FROM paths WHERE drawer = ?", [drawer], |row| row.get(0))?)
}

/// Whether a rule may choose its hall: a prompt, reply or note that this palace filed, and nobody has sorted.
pub fn is_open_to_a_hall(store: &Store, drawer: DrawerNo) -> Result<bool> {
    let sql = "SELECT 1 FROM drawers WHERE no = ? AND NOT hall_chosen AND todo IS NULL AND voice IN ('user', 'assistant', 'note', 'diary')
               AND (source NOT NULL OR origin = (SELECT origin FROM palace))";
    Ok(store.db.value::<u8>(sql, [drawer])?.is_some())
}

/// A drawer's id, and when it entered this palace.
pub fn citation(store: &Store, drawer: DrawerNo) -> Result<Option<(DrawerId, Time)>> {
    Ok(store
        .db
        .row("SELECT id, filed_at FROM drawers WHERE no = ?", [drawer], |row| row.try_into())?)
}
