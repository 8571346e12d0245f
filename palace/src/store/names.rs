//! Taking forgotten words out of titles, labels and the names of places, diaries, tools and files.

use rusqlite::params;
use rusqlite::types::FromSql;

use super::journal::{Change, Field};
use super::select::json_list;
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{self, DrawerId, DrawerNo, Key, RoomNo, SourceNo, ThreadNo, TunnelId, WingNo};
use crate::privacy::mask;

/// Marks the title that waits for a drawer as forgotten.
pub(super) fn key_of_title(drawer: DrawerId) -> Key {
    id::derive("title", &[&drawer.0])
}

/// The things whose names pass a test.
#[derive(Debug, Default)]
pub(crate) struct Named {
    pub(crate) threads: Vec<ThreadNo>,
    pub(crate) rooms: Vec<RoomNo>,
    tunnels: Vec<TunnelId>,
    waiting_titles: Vec<DrawerId>,
    wings: Vec<WingNo>,
    /// Threads by their hosts' names for them, such as a file's.
    keys: Vec<ThreadNo>,
    locators: Vec<String>,
    sources: Vec<SourceNo>,
    /// Sources whose bookmarks name a folder or a wing.
    bookmarks: Vec<SourceNo>,
    diaries: Vec<String>,
    tools: Vec<String>,
    /// Each of those, for a person.
    pub(crate) descriptions: Vec<String>,
}

impl Store {
    pub(crate) fn named(&self, test: &dyn Fn(&str) -> bool) -> Result<Named> {
        let mut named = Named::default();
        let said = &mut named.descriptions;
        named.threads = self.those(
            "SELECT no, concat_ws(' / ', title, branch, topic_branch, topic, agent, folder, nullif(key, title)) FROM threads",
            test,
            ("thread's name", said),
        )?;
        named.rooms = self.those(
            "SELECT no, name FROM rooms WHERE label <> 'general'",
            test,
            ("room", said),
        )?;
        named.tunnels = self.those(
            "SELECT id, label FROM tunnels WHERE label NOT NULL",
            test,
            ("tunnel's label", said),
        )?;
        named.waiting_titles =
            self.those("SELECT drawer, title FROM waiting_titles", test, ("title", said))?;
        named.wings = self.those("SELECT no, name FROM wings", test, ("wing's name", said))?;
        named.locators =
            self.those("SELECT value, value FROM locators", test, ("way to a wing", said))?;
        named.sources = self.those("SELECT no, path FROM sources", test, ("file's name", said))?;
        let sql =
            "SELECT DISTINCT author, author FROM drawers WHERE voice = 'diary' AND author NOT NULL";
        named.diaries = self.those(sql, test, ("diary's name", said))?;
        let sql = "SELECT DISTINCT tool, tool FROM drawers WHERE tool NOT NULL";
        named.tools = self.those(sql, test, ("tool's name", said))?;
        // These repeat some of the above.
        let unsaid = &mut Vec::new();
        named.keys = self.those("SELECT no, key FROM threads", test, ("", unsaid))?;
        let sql = "SELECT no, (SELECT coalesce(group_concat(atom, ' / '), '') FROM json_tree(state) WHERE type = 'text')
                   FROM sources WHERE json_valid(state)";
        named.bookmarks = self.those(sql, test, ("", unsaid))?;
        Ok(named)
    }

    /// The first column of the rows whose second passes the test, each of which is also described.
    fn those<T: FromSql>(
        &self,
        sql: &str,
        test: &dyn Fn(&str) -> bool,
        (noun, descriptions): (&str, &mut Vec<String>),
    ) -> Result<Vec<T>> {
        let mut rows: Vec<(T, String)> = self.db.rows(sql, [], |row| row.try_into())?;
        rows.retain(|(_, name)| test(name));
        descriptions.extend(rows.iter().map(|(_, name)| format!("{noun} \"{}\"", mask(name))));
        Ok(rows.into_iter().map(|(thing, _)| thing).collect())
    }

    /// The titles whose threads have not come yet. Nothing tells which source gave one, or what it sums up.
    pub(crate) fn waiting(&self) -> Result<Named> {
        let waiting_titles =
            self.db.rows("SELECT drawer FROM waiting_titles", [], |row| row.get(0))?;
        Ok(Named { waiting_titles, ..Named::default() })
    }

    pub(crate) fn rooms_of(&self, drawers: &[DrawerNo]) -> Result<Vec<RoomNo>> {
        let sql = "SELECT DISTINCT room FROM drawers WHERE no IN (SELECT value FROM json_each(?))";
        Ok(self.db.rows(sql, [json_list(drawers.iter().map(|no| no.0))], |row| row.get(0))?)
    }
}

impl Writer<'_> {
    pub(crate) fn drop_labels(&self, named: &Named) -> Result<()> {
        for tunnel in &named.tunnels {
            self.db.run("UPDATE tunnels SET label = NULL WHERE id = ?", [tunnel])?;
            self.record_field(Change::Tunnel, tunnel.0, Field::Label, true)?;
        }
        for drawer in &named.waiting_titles {
            self.take_title_for(*drawer)?;
            self.bury(Change::Thread, key_of_title(*drawer))?;
        }
        self.give_pseudonyms(named)
    }

    /// What must still be told apart gets a name that says nothing. A folder's or a file's is a keyed
    /// hash of the old one, so that it is still recognised.
    fn give_pseudonyms(&self, named: &Named) -> Result<()> {
        let Some(secret) = self.secret()? else { return Ok(()) };
        let hide = |sql: &str, no: u64| {
            let name: String = self.db.value(sql, [no])?.unwrap_or_default();
            let is_hidden =
                name.len() == secret.pseudonym("").len() && name.starts_with("forgotten-");
            Ok::<_, crate::Error>(if is_hidden { name } else { secret.pseudonym(&name) })
        };
        for wing in &named.wings {
            let id = self.wing_id(*wing)?;
            let name = format!("wing-{}", &crate::WingId(id).short()[..6]);
            self.db
                .run("UPDATE wings SET name = ?1, label = ?1 WHERE no = ?2", params![name, wing])?;
            self.record_field(Change::Wing, id, Field::Name, true)?;
        }
        for value in &named.locators {
            let sql = "UPDATE OR REPLACE locators SET value = ?2 WHERE value = ?1 RETURNING wing";
            for wing in self.db.rows(sql, [value, &secret.pseudonym(value)], |row| row.get(0))? {
                self.record(Change::Wing, self.wing_id(wing)?)?;
            }
        }
        for thread in &named.keys {
            let key = hide("SELECT key FROM threads WHERE no = ?", thread.0)?;
            self.db.run("UPDATE threads SET key = ? WHERE no = ?", params![key, thread])?;
        }
        for source in named.sources.iter().chain(&named.bookmarks) {
            let path = hide("SELECT path FROM sources WHERE no = ?", source.0)?;
            self.db.run(
                "UPDATE sources SET path = ?, state = '' WHERE no = ?",
                params![path, source],
            )?;
        }
        for diary in &named.diaries {
            let sql =
                "UPDATE drawers SET author = ?2 WHERE voice = 'diary' AND author = ?1 RETURNING id";
            let name = format!("agent-{}", &DrawerId(id::random()).short()[..6]);
            for entry in self.db.rows(sql, [diary, &name], |row| row.get(0))? {
                self.record_field(Change::Text, entry, Field::Mentions, true)?;
            }
        }
        for tool in &named.tools {
            let sql = "SELECT no, voice, register FROM drawers WHERE tool = ?";
            for (drawer, voice, register) in self.db.rows(sql, [tool], |row| row.try_into())? {
                self.correct_voice(drawer, voice, register, None)?;
            }
        }
        Ok(())
    }

    /// Empties a room into another, and leaves no redirect.
    pub(crate) fn evacuate(&self, room: RoomNo, into: RoomNo) -> Result<()> {
        let moved: Vec<DrawerId> = self.db.rows(
            "UPDATE drawers SET room = ?2 WHERE room = ?1 RETURNING id",
            [room, into],
            |row| row.get(0),
        )?;
        self.nudge_all(
            Change::Thread,
            "UPDATE threads SET room = ?2 WHERE room = ?1",
            [room, into],
        )?;
        moved
            .into_iter()
            .try_for_each(|drawer| self.record_field(Change::Card, drawer.0, Field::Room, true))
    }

    /// Takes a thread that holds nothing out of its room.
    pub(crate) fn unplace(&self, thread: ThreadNo) -> Result<()> {
        Ok(self.db.run("UPDATE threads SET room = NULL WHERE no = ?", [thread]).map(drop)?)
    }

    /// Deletes those of these rooms that are empty, with their tunnels and earlier names, and every
    /// other empty one that nothing leads to. A thread leaves such rooms behind as its topic changes.
    pub(crate) fn clear_away(&self, rooms: &[RoomNo]) -> Result<()> {
        let empty: Vec<(RoomNo, Key)> = self.db.rows(
            "WITH empty AS (
                 SELECT no FROM rooms r WHERE NOT EXISTS (SELECT 1 FROM drawers WHERE room = r.no) AND NOT EXISTS (SELECT 1 FROM threads WHERE room = r.no)
                   AND (no IN (SELECT value FROM json_each(?1)) OR (merged_into IS NULL
                        AND no NOT IN (SELECT one FROM tunnels UNION SELECT other FROM tunnels UNION SELECT merged_into FROM rooms WHERE merged_into NOT NULL))))
             SELECT no, id FROM rooms WHERE no IN empty OR merged_into IN empty ORDER BY merged_into IS NULL",
            [json_list(rooms.iter().map(|room| room.0))],
            |row| row.try_into(),
        )?;
        for (room, id) in empty {
            let tunnels: Vec<Key> = self.db.rows(
                "DELETE FROM tunnels WHERE ?1 IN (one, other) RETURNING id",
                [room],
                |row| row.get(0),
            )?;
            tunnels.into_iter().try_for_each(|tunnel| self.bury(Change::Tunnel, tunnel))?;
            self.db.run("DELETE FROM rooms WHERE no = ?", params![room])?;
            self.bury(Change::Room, id)?;
        }
        Ok(())
    }
}
