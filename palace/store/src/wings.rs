//! Wings, and the folders, remotes and names that lead to each. A merged wing keeps its rooms, so
//! that the merge can be undone.

use std::collections::BTreeMap;

use loci_core::{
    Error, Hint, Key, Message, Result, RoomNo, Scope, WingId, WingNo, id, label, message, no_such,
    word_enum,
};
use rusqlite::params;

use crate::db::{Change, Field, Store, Writer};
use crate::sql::Queries;
use crate::{fingerprints, journal};

/// Something that a wing is known by. Two wings that share one are the same.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Locator {
    /// From `.loci.toml`.
    Id(String),
    /// Normalised, and without credentials.
    Remote(String),
    /// The label of a name that the user gave.
    Name(String),
    /// A folder on this machine.
    Path(String, FolderKind),
}

impl Locator {
    /// Its kind, value and footing.
    fn columns(&self) -> (&'static str, &str, Option<FolderKind>) {
        match self {
            Self::Id(id) => ("id", id, None),
            Self::Remote(remote) => ("remote", remote, None),
            Self::Name(name) => ("name", name, None),
            Self::Path(path, footing) => ("path", path, Some(*footing)),
        }
    }
}

word_enum! {
    /// What is known about a folder, from least to most.
    pub enum FolderKind {
        /// Nothing.
        Loose = "loose",
        /// It lies in a repository, whose root may be further up.
        Inside = "inside",
        /// It was seen to be the root of a project.
        Root = "root",
    }
}

/// The wing that goes by this name, or did before it was merged or renamed.
pub fn named(store: &Store, name: &str) -> Result<Option<WingNo>> {
    let sql = "SELECT home FROM wings WHERE label = ? ORDER BY home <> no, no";
    match store.db.value(sql, [label(name)])? {
        None => Ok(located(store, &Locator::Name(label(name)))?.map(|(wing, _)| wing)),
        found => Ok(found),
    }
}

/// Like [`named`], for a wing that must be there.
pub fn find(store: &Store, name: &str) -> Result<WingNo> {
    named(store, name)?.map_or_else(|| Err(Error::not_found(missing(store, name)?)), Ok)
}

pub fn name(store: &Store, wing: WingNo) -> Result<String> {
    Ok(store.db.query_row("SELECT name FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
}

/// A wing's id, and then those of the wings that were merged into it.
pub fn ids(store: &Store, wing: WingNo) -> Result<Vec<Key>> {
    let sql = "SELECT id FROM wings WHERE home = ? ORDER BY home <> no";
    Ok(store.db.rows(sql, [wing], |row| row.get(0))?)
}

/// The wing that a locator leads to and, for a path, the most that is known about it.
pub fn located(store: &Store, locator: &Locator) -> Result<Option<(WingNo, Option<FolderKind>)>> {
    let (kind, value, _) = locator.columns();
    // A forgotten folder still leads to its wing. A forgotten name is free again.
    let pseudonym = fingerprints::pseudonym(store, value)?.filter(|_| kind != "name");
    Ok(store.db.row(
        "SELECT home, footing FROM locators l JOIN wings w ON w.no = l.wing
         WHERE kind = ?1 AND value IN (?2, ?3) AND machine = (SELECT iif(?1 = 'path', machine, x'') FROM palace)",
        params![kind, value, pseudonym],
        |row| row.try_into(),
    )?)
}

/// Whether a wing is known by nothing but a name.
pub fn has_only_a_name(store: &Store, wing: WingNo) -> Result<bool> {
    let sql = "SELECT 1 FROM wings w JOIN locators l ON l.wing = w.no WHERE w.home = ? AND l.kind <> 'name'";
    Ok(store.db.value::<u8>(sql, [wing])?.is_none())
}

pub fn of_room(store: &Store, room: RoomNo) -> Result<WingNo> {
    let mut statement = store
        .db
        .prepare_cached("SELECT home FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.no = ?")?;
    Ok(statement.query_row([room], |row| row.get(0))?)
}

/// The wings of folders under `path` that were in some repository, but not seen as its root.
pub fn inside(writer: &Writer, path: &str) -> Result<Vec<WingNo>> {
    Ok(writer.db.rows(
        "SELECT DISTINCT home FROM locators l JOIN wings w ON w.no = l.wing
         WHERE kind = 'path' AND machine = (SELECT machine FROM palace)
           AND value > ?1 || '/' AND value < ?1 || '0' AND footing = ?2",
        params![path, FolderKind::Inside],
        |row| row.get(0),
    )?)
}

pub fn create(writer: &Writer, name: &str) -> Result<WingNo> {
    note_own_name(writer, name)?;
    let id = id::random();
    let stamp = writer.record(Change::Wing, id)?;
    let sql = "INSERT INTO wings (id, name, label, clock, origin) VALUES (?, ?, ?, ?, ?)";
    writer.db.run(sql, params![id, name, label(name), stamp.clock, stamp.origin])?;
    let wing = WingNo(writer.db.last_insert_rowid().cast_unsigned());
    writer.db.run("UPDATE wings SET home = no WHERE no = ?", [wing])?;
    Ok(wing)
}

pub fn add_locator(writer: &Writer, wing: WingNo, locator: &Locator) -> Result<()> {
    let (kind, value, footing) = locator.columns();
    if located(writer, locator)?.is_none_or(|(_, known)| known < footing) {
        writer.db.run(
            "INSERT INTO locators SELECT ?1, iif(?1 = 'path', machine, x''), ?2, ?3, ?4 FROM palace WHERE true
             ON CONFLICT DO UPDATE SET footing = ?4",
            params![kind, value, wing, footing],
        )?;
        writer.record(Change::Wing, id(writer, wing)?)?;
    }
    Ok(())
}

/// The old name goes on leading to the wing, for the scripts and settings that use it.
pub fn rename(writer: &Writer, wing: WingNo, name: &str) -> Result<()> {
    note_own_name(writer, name)?;
    let sql = "INSERT OR REPLACE INTO locators SELECT 'name', x'', label, no, NULL FROM wings WHERE no = ?";
    writer.db.run(sql, [wing])?;
    writer.db.run(
        "UPDATE wings SET name = ?, label = ? WHERE no = ?",
        params![name, label(name), wing],
    )?;
    writer.record_field(Change::Wing, id(writer, wing)?, Field::Name, true)
}

/// Nothing moves, so clearing the redirect undoes the merge. No rule joins a wing that a person
/// has set apart.
pub fn merge(writer: &Writer, from: WingNo, into: WingNo, by_person: bool) -> Result<()> {
    for wing in [from, into] {
        if !by_person && journal::is_chosen(writer, id(writer, wing)?, Field::MergedInto)? {
            return Ok(());
        }
    }
    writer.db.run("UPDATE wings SET merged_into = ?2 WHERE no = ?1", [from, into])?;
    writer.db.run("UPDATE wings SET home = ?2 WHERE home = ?1", [from, into])?;
    writer.record_field(Change::Wing, id(writer, from)?, Field::MergedInto, by_person)
}

/// Sets the merged wing of this name apart again, with those that were merged into it.
pub fn unmerge(writer: &Writer, name: &str) -> Result<Option<WingNo>> {
    let sql = "SELECT no FROM wings WHERE label = ? AND merged_into IS NOT NULL ORDER BY no DESC";
    let Some(wing) = writer.db.value(sql, [label(name)])? else { return Ok(None) };
    writer.db.run("UPDATE wings SET merged_into = NULL WHERE no = ?", [wing])?;
    writer.db.run(
        "WITH RECURSIVE family (no) AS (SELECT ?1 UNION SELECT w.no FROM wings w JOIN family f ON w.merged_into = f.no)
         UPDATE wings SET home = ?1 WHERE no IN family",
        [wing],
    )?;
    writer.record_field(Change::Wing, id(writer, wing)?, Field::MergedInto, true)?;
    Ok(Some(wing))
}

pub fn id(writer: &Writer, wing: WingNo) -> Result<Key> {
    Ok(writer.db.query_row("SELECT id FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
}

/// A wing whose id lies in this range, and the wing that it is now part of.
pub fn between(store: &Store, (low, high): (Key, Key)) -> Result<Option<(WingId, WingNo)>> {
    let sql = "SELECT id, home FROM wings WHERE id BETWEEN ? AND ? LIMIT 1";
    Ok(store.db.row(sql, [low, high], |row| row.try_into())?)
}

/// Whether only a teammate calls a wing by this name, when it may be shared under another.
pub fn is_teammates_name(store: &Store, name: &str, wing: WingNo) -> Result<bool> {
    let sql =
        "SELECT 1 FROM stamps, wings w LEFT JOIN locators l ON l.wing = w.no AND l.kind = 'name'
               WHERE key = ?1 AND field = ?2 AND w.home = ?3 AND (w.label <> ?4 OR l.value <> ?4)";
    let params = params![key_of(name), Field::TeammatesName, wing, label(name)];
    Ok(store.db.value::<u8>(sql, params)?.is_some())
}

/// Notes a name that a teammate has sent, unless it already means something here.
pub(crate) fn note_teammates_name(writer: &Writer, name: &str) -> Result<()> {
    if named(writer, name)?.is_none() {
        let sql = "INSERT OR IGNORE INTO stamps VALUES (?, ?, false, 0, 0)";
        writer.db.run(sql, params![key_of(name), Field::TeammatesName])?;
    }
    Ok(())
}

/// Notes that the user has used a name.
pub(crate) fn note_own_name(writer: &Writer, name: &str) -> Result<()> {
    Ok(writer.db.run("DELETE FROM stamps WHERE key = ?", [key_of(name)]).map(drop)?)
}

pub fn note_shared_names(writer: &Writer, scopes: &[Scope]) -> Result<()> {
    scopes.iter().flat_map(Scope::names).try_for_each(|name| note_own_name(writer, name))
}

pub(crate) fn missing(store: &Store, name: &str) -> Result<Message> {
    let known = store.db.rows("SELECT name FROM wings WHERE home = no", [], |row| row.get(0))?;
    Ok(message!("", no_such("wing", name, &known), " ", Hint::ListPlaces, " lists them."))
}

fn key_of(name: &str) -> Key {
    id::derive("wing's name", &[label(name).as_bytes()])
}

/// The wing that has a name now, or had it before and not just on a teammate's machine.
pub fn bearer(store: &Store, name: &str) -> Result<Option<WingNo>> {
    let Some(wing) = named(store, name)? else { return Ok(None) };
    let is_borne =
        !is_teammates_name(store, name, wing)? || label(&self::name(store, wing)?) == label(name);
    Ok(is_borne.then_some(wing))
}

/// The wing that the user calls `name`, made if need be.
pub fn find_or_create(writer: &Writer, name: &str) -> Result<WingNo> {
    if let Some(wing) = bearer(writer, name)? {
        note_own_name(writer, name)?;
        return Ok(wing);
    }
    let wing = create(writer, name)?;
    add_locator(writer, wing, &Locator::Name(label(name)))?;
    Ok(wing)
}

/// What is known of where a wing's project lay.
#[derive(Debug, Default)]
pub struct Whereabouts {
    /// On this machine.
    pub folders: Vec<String>,
    /// Its remotes and ids.
    pub identities: Vec<String>,
}

/// Of every wing that filing made for a folder, and that nobody has named.
pub fn whereabouts(store: &Store) -> Result<BTreeMap<WingNo, Whereabouts>> {
    let sql = "SELECT home, kind = 'path', value FROM locators l JOIN wings w ON w.no = l.wing
               WHERE machine IN (x'', (SELECT machine FROM palace))
                 AND home NOT IN (SELECT home FROM locators JOIN wings ON no = wing WHERE kind = 'name')";
    let mut all: BTreeMap<WingNo, Whereabouts> = BTreeMap::new();
    for (wing, is_path, value) in store.db.rows(sql, [], |row| row.try_into())? {
        let known = all.entry(wing).or_default();
        if is_path { &mut known.folders } else { &mut known.identities }.push(value);
    }
    Ok(all)
}

/// The paths within its project that a wing's tools were given.
pub fn files(store: &Store, wing: WingNo) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT path FROM wings w JOIN rooms r ON r.wing = w.no JOIN drawers d ON d.room = r.no JOIN paths ON drawer = d.no
               WHERE w.home = ? AND d.voice = 'tool_call' AND path NOT LIKE '/%'";
    Ok(store.db.rows(sql, [wing], |row| row.get(0))?)
}

/// The wing that it is now part of.
pub fn home(store: &Store, wing: WingNo) -> Result<WingNo> {
    Ok(store.db.query_row("SELECT home FROM wings WHERE no = ?", [wing], |row| row.get(0))?)
}

/// The names that a wing has, had, and has taken in.
pub fn names(store: &Store, wing: WingNo) -> Result<Vec<String>> {
    let sql = "SELECT name FROM wings WHERE home = ?1
               UNION SELECT value FROM locators JOIN wings ON no = wing WHERE home = ?1 AND kind = 'name'";
    Ok(store.db.rows(sql, [wing], |row| row.get(0))?)
}
