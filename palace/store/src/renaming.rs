//! Taking forgotten words out of titles, labels and the names of places, diaries, tools and files.

use loci_core::{
    DrawerId, Error, Result, RoomNo, SourceNo, ThreadNo, TunnelId, WingId, WingNo, id, mask,
};
use rusqlite::params;
use rusqlite::types::FromSql;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::tombstones::{self, key_of_title};
use crate::{corrections, fingerprints, threads, wings};

/// The things whose names pass a test.
#[derive(Debug, Default)]
pub struct Named {
    pub threads: Vec<ThreadNo>,
    pub rooms: Vec<RoomNo>,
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
    pub descriptions: Vec<String>,
}

pub fn find(store: &Store, test: &dyn Fn(&str) -> bool) -> Result<Named> {
    let mut named = Named::default();
    let said = &mut named.descriptions;
    named.threads = those(
        store,
        "SELECT no, concat_ws(' / ', title, branch, topic_branch, topic, agent, folder, nullif(key, title)) FROM threads",
        test,
        ("thread's name", said),
    )?;
    named.rooms =
        those(store, "SELECT no, name FROM rooms WHERE label <> 'general'", test, ("room", said))?;
    named.tunnels = those(
        store,
        "SELECT id, label FROM tunnels WHERE label NOT NULL",
        test,
        ("tunnel's label", said),
    )?;
    named.waiting_titles =
        those(store, "SELECT drawer, title FROM waiting_titles", test, ("title", said))?;
    named.wings = those(store, "SELECT no, name FROM wings", test, ("wing's name", said))?;
    named.locators =
        those(store, "SELECT value, value FROM locators", test, ("way to a wing", said))?;
    named.sources = those(store, "SELECT no, path FROM sources", test, ("file's name", said))?;
    let sql =
        "SELECT DISTINCT author, author FROM drawers WHERE voice = 'diary' AND author NOT NULL";
    named.diaries = those(store, sql, test, ("diary's name", said))?;
    let sql = "SELECT DISTINCT tool, tool FROM drawers WHERE tool NOT NULL";
    named.tools = those(store, sql, test, ("tool's name", said))?;
    // These repeat some of the above.
    let unsaid = &mut Vec::new();
    named.keys = those(store, "SELECT no, key FROM threads", test, ("", unsaid))?;
    let sql = "SELECT no, (SELECT coalesce(group_concat(atom, ' / '), '') FROM json_tree(state) WHERE type = 'text')
               FROM sources WHERE json_valid(state)";
    named.bookmarks = those(store, sql, test, ("", unsaid))?;
    Ok(named)
}

/// The first column of the rows whose second passes the test, each of which is also described.
fn those<T: FromSql>(
    store: &Store,
    sql: &str,
    test: &dyn Fn(&str) -> bool,
    (noun, descriptions): (&str, &mut Vec<String>),
) -> Result<Vec<T>> {
    let mut rows: Vec<(T, String)> = store.db.rows(sql, [], |row| row.try_into())?;
    rows.retain(|(_, name)| test(name));
    descriptions.extend(rows.iter().map(|(_, name)| format!("{noun} \"{}\"", mask(name))));
    Ok(rows.into_iter().map(|(thing, _)| thing).collect())
}

/// The titles whose threads have not come yet. Nothing tells which source gave one, or what it sums up.
pub fn waiting(store: &Store) -> Result<Named> {
    let waiting_titles =
        store.db.rows("SELECT drawer FROM waiting_titles", [], |row| row.get(0))?;
    Ok(Named { waiting_titles, ..Named::default() })
}

pub fn drop_labels(writer: &Writer, named: &Named) -> Result<()> {
    for tunnel in &named.tunnels {
        writer.db.run("UPDATE tunnels SET label = NULL WHERE id = ?", [tunnel])?;
        writer.record_field(Change::Tunnel, tunnel.0, Field::Label, true)?;
    }
    for drawer in &named.waiting_titles {
        threads::take_title_for(writer, *drawer)?;
        tombstones::bury(writer, Change::Thread, key_of_title(*drawer))?;
    }
    give_pseudonyms(writer, named)
}

/// What must still be told apart gets a name that says nothing. A folder's or a file's is a keyed
/// hash of the old one, so that it is still recognised.
fn give_pseudonyms(writer: &Writer, named: &Named) -> Result<()> {
    let Some(secret) = fingerprints::secret(writer)? else { return Ok(()) };
    let hide = |sql: &str, no: u64| {
        let name: String = writer.db.value(sql, [no])?.unwrap_or_default();
        let is_hidden = name.len() == secret.pseudonym("").len() && name.starts_with("forgotten-");
        Ok::<_, Error>(if is_hidden { name } else { secret.pseudonym(&name) })
    };
    for wing in &named.wings {
        let id = wings::id(writer, *wing)?;
        let name = format!("wing-{}", &WingId(id).short()[..6]);
        writer
            .db
            .run("UPDATE wings SET name = ?1, label = ?1 WHERE no = ?2", params![name, wing])?;
        writer.record_field(Change::Wing, id, Field::Name, true)?;
    }
    for value in &named.locators {
        let sql = "UPDATE OR REPLACE locators SET value = ?2 WHERE value = ?1 RETURNING wing";
        for wing in writer.db.rows(sql, [value, &secret.pseudonym(value)], |row| row.get(0))? {
            writer.record(Change::Wing, wings::id(writer, wing)?)?;
        }
    }
    for thread in &named.keys {
        let key = hide("SELECT key FROM threads WHERE no = ?", thread.0)?;
        writer.db.run("UPDATE threads SET key = ? WHERE no = ?", params![key, thread])?;
    }
    for source in named.sources.iter().chain(&named.bookmarks) {
        let path = hide("SELECT path FROM sources WHERE no = ?", source.0)?;
        writer
            .db
            .run("UPDATE sources SET path = ?, state = '' WHERE no = ?", params![path, source])?;
    }
    for diary in &named.diaries {
        let sql =
            "UPDATE drawers SET author = ?2 WHERE voice = 'diary' AND author = ?1 RETURNING id";
        let name = format!("agent-{}", &DrawerId(id::random()).short()[..6]);
        for entry in writer.db.rows(sql, [diary, &name], |row| row.get(0))? {
            writer.record_field(Change::Text, entry, Field::Mentions, true)?;
        }
    }
    for tool in &named.tools {
        let sql = "SELECT no, voice, register FROM drawers WHERE tool = ?";
        for (drawer, voice, register) in writer.db.rows(sql, [tool], |row| row.try_into())? {
            corrections::correct_voice(writer, drawer, voice, register, None)?;
        }
    }
    Ok(())
}
