//! A [`Filter`] as SQL. Users' words only ever travel as parameters.

use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{params, params_from_iter};

use super::{Queries, Store};
use crate::error::{Error, Result};
use crate::filing::{confidence, label};
use crate::filter::Filter;
use crate::id::{self, DrawerNo, RoomNo, ThreadId, ThreadNo, WingNo};
use crate::text::fold;
use crate::tunnels::Network;

/// Conditions on `drawers d`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Selection {
    conditions: Vec<String>,
    pub(super) values: Vec<Value>,
    thread: Option<ThreadNo>,
    pub(crate) warnings: Vec<String>,
}

impl Selection {
    pub(crate) fn keeps_all(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Keeps only what people and agents said to each other.
    pub(crate) fn only_prose(&mut self) {
        self.conditions
            .push("d.register <> 'traffic' AND d.voice NOT IN ('prompt', 'document')".to_owned());
    }

    /// Keeps only these drawers, unless there are none.
    pub(crate) fn only(&mut self, drawers: &[DrawerNo]) {
        let list = (!drawers.is_empty()).then(|| json_list(drawers.iter().map(|no| no.0)));
        self.any_of("d.no IN (SELECT value FROM json_each(?))", list);
    }

    pub(super) fn sql(&self) -> String {
        if self.keeps_all() { "true".to_owned() } else { self.conditions.join(" AND ") }
    }

    pub(super) fn params(&self) -> impl rusqlite::Params {
        params_from_iter(&self.values)
    }

    pub(super) fn thread(&self) -> Option<ThreadNo> {
        self.thread
    }

    /// Adds `condition`, whose one `?` stands for the list of `values`, unless there are none.
    fn any_of<T: Into<Value>>(&mut self, condition: &str, values: impl IntoIterator<Item = T>) {
        let before = self.values.len();
        self.values.extend(values.into_iter().map(Into::into));
        if self.values.len() > before {
            self.conditions
                .push(condition.replace('?', &vec!["?"; self.values.len() - before].join(", ")));
        }
    }

    fn nothing(&mut self, warning: String) {
        self.conditions.push("false".to_owned());
        self.warnings.push(warning);
    }
}

impl Store {
    pub(crate) fn select(&self, filter: &Filter) -> Result<Selection> {
        let mut selection = Selection::default();
        self.select_rooms(filter, &mut selection)?;
        selection.any_of("d.hall IN (?)", filter.halls.iter().map(ToString::to_string));
        selection.any_of("d.voice IN (?)", filter.voices.iter().map(ToString::to_string));
        selection.any_of("d.memory IN (?)", filter.memories.iter().map(ToString::to_string));
        let condition = "d.source IN (SELECT no FROM sources WHERE path IN (?))";
        selection.any_of(condition, filter.sources.iter().cloned());
        selection.any_of("d.is_error AND ?", filter.failed.then_some(true));
        selection.any_of("d.pinned AND ?", filter.pinned.then_some(true));
        selection.any_of("d.todo IN (?)", filter.todos.iter().map(ToString::to_string));
        selection.any_of("d.expires_at <= ?", filter.expired.then(|| self.now().millis()));
        selection.any_of("d.expires_at < ?", filter.expires_before.map(|time| time.millis()));
        selection
            .any_of("d.invalidates_when IS NOT NULL AND ?", filter.conditional.then_some(true));
        selection.any_of(
            "coalesce(d.confidence, 1) >= ?",
            filter.min_confidence.map(confidence).transpose()?,
        );
        selection.any_of("d.confidence <= ?", filter.max_confidence.map(confidence).transpose()?);
        selection.any_of("d.said_at >= ?", filter.since.map(|time| time.millis()));
        selection.any_of("d.said_at < ?", filter.before.map(|time| time.millis()));
        if filter.since.zip(filter.before).is_some_and(|(since, before)| since >= before) {
            selection
                .warnings
                .push("no time is both at or after --since and earlier than --before".to_owned());
        }

        for (column, wanted) in
            [("author", &filter.authors), ("host", &filter.hosts), ("tool", &filter.tools)]
        {
            let sql = format!("SELECT DISTINCT {column} FROM drawers WHERE {column} IS NOT NULL");
            let is_match = |stored: &str, wanted: &str| label(stored) == label(wanted);
            self.spellings(
                &mut selection,
                column,
                &sql,
                wanted,
                is_match,
                &format!("d.{column} IN (?)"),
            )?;
        }
        // A fork's file holds drawers that were first read from another.
        let condition = "d.no IN (WITH read AS (SELECT no FROM sources WHERE path IN (?))
            SELECT no FROM drawers WHERE source IN read UNION SELECT drawer FROM threads t JOIN members ON thread = t.no WHERE t.source IN read)";
        let is_within = |stored: &str, wanted: &str| {
            !wanted.is_empty() && Path::new(stored).starts_with(wanted)
        };
        self.spellings(
            &mut selection,
            "source",
            "SELECT path FROM sources",
            &filter.read_from,
            is_within,
            condition,
        )?;
        let condition = "d.no IN (SELECT drawer FROM paths WHERE path IN (?))";
        self.spellings(
            &mut selection,
            "file",
            "SELECT DISTINCT path FROM paths",
            &filter.files,
            is_same_file,
            condition,
        )?;

        if let Some(name) = &filter.thread {
            selection.thread = self.find_thread(name)?;
            match selection.thread {
                Some(no) => selection.any_of(
                    "d.no IN (SELECT drawer FROM members WHERE thread = ?)",
                    [no.0.cast_signed()],
                ),
                None => selection
                    .nothing(format!("no thread has the id {name:?}; `loci threads` lists them")),
            }
        }
        Ok(selection)
    }

    fn select_rooms(&self, filter: &Filter, selection: &mut Selection) -> Result<()> {
        if filter.wings.is_empty() && filter.rooms.is_empty() {
            let fault =
                "tunnels widen a wing or a room, and none is given; name one, or leave tunnels out";
            return if filter.tunnels { Err(Error::Invalid(fault.to_owned())) } else { Ok(()) };
        }
        let mut wings = Vec::new();
        for name in &filter.wings {
            match self.wing_named(name)? {
                Some(wing) => wings.push(wing.0),
                None => selection.warnings.push(self.no_such_wing(name)?),
            }
        }
        let labels: Vec<String> = filter.rooms.iter().map(|name| label(name)).collect();
        for (name, label) in filter.rooms.iter().zip(&labels) {
            if self.db.value::<u8>("SELECT 1 FROM rooms WHERE label = ?", [label])?.is_none() {
                selection.warnings.push(self.no_such_room(None, name)?);
            }
        }
        let mut rooms: Vec<RoomNo> = self.db.rows(
            "SELECT coalesce(r.merged_into, r.no) FROM rooms r JOIN wings w ON w.no = r.wing
             WHERE (?1 OR w.home IN (SELECT value FROM json_each(?2)))
               AND iif(?3, r.merged_into IS NULL, r.label IN (SELECT value FROM json_each(?4)))",
            params![
                filter.wings.is_empty(),
                json_list(wings),
                labels.is_empty(),
                json_list(labels)
            ],
            |row| row.get(0),
        )?;
        if filter.tunnels {
            rooms = Network::read(self)?.widen(&rooms);
        }
        selection.any_of(
            "d.room IN (SELECT value FROM json_each(?))",
            [json_list(rooms.iter().map(|room| room.0))],
        );
        Ok(())
    }

    /// Keeps the stored spellings that match. SQLite folds case in ASCII only, so Rust compares.
    fn spellings(
        &self,
        selection: &mut Selection,
        noun: &str,
        all: &str,
        wanted: &[String],
        is_match: impl Fn(&str, &str) -> bool,
        condition: &str,
    ) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let stored: Vec<String> = self.db.rows(all, [], |row| row.get(0))?;
        let matching: Vec<&String> = stored
            .iter()
            .filter(|name| wanted.iter().any(|wanted| is_match(name, wanted)))
            .collect();
        let unknown =
            wanted.iter().filter(|wanted| !matching.iter().any(|name| is_match(name, wanted)));
        selection.warnings.extend(unknown.map(|wanted| no_such(noun, wanted, &stored)));
        if matching.is_empty() {
            selection.conditions.push("false".to_owned());
        } else {
            let list = json_list(matching.into_iter().cloned());
            selection.any_of(&condition.replace('?', "SELECT value FROM json_each(?)"), [list]);
        }
        Ok(())
    }

    pub(super) fn no_such_wing(&self, name: &str) -> Result<String> {
        let known = self.db.rows("SELECT name FROM wings WHERE home = no", [], |row| row.get(0))?;
        Ok(format!("{} `loci map` lists them.", no_such("wing", name, &known)))
    }

    pub(super) fn no_such_room(&self, wing: Option<WingNo>, name: &str) -> Result<String> {
        let known = self.db.rows(
            "SELECT r.name FROM rooms r JOIN wings w ON w.no = r.wing WHERE r.merged_into IS NULL AND w.home = coalesce(?, w.home)",
            [wing],
            |row| row.get(0),
        )?;
        let noun = wing
            .map(|wing| self.wing_name(wing))
            .transpose()?
            .map_or("room".to_owned(), |wing| format!("room in {wing}"));
        Ok(format!("{} `loci map` lists them.", no_such(&noun, name, &known)))
    }

    /// The drawers whose time is up.
    pub(crate) fn expired(&self) -> Result<Vec<DrawerNo>> {
        Ok(self
            .db
            .rows("SELECT no FROM drawers WHERE expires_at <= ?", [self.now()], |row| row.get(0))?)
    }

    /// The thread that its host calls `name`, or whose id or host's name starts with it.
    pub(crate) fn find_thread(&self, name: &str) -> Result<Option<ThreadNo>> {
        let name = name.trim();
        let (low, high) = id::prefix_range(name).unzip();
        let read = |row: &rusqlite::Row| <(ThreadNo, ThreadId)>::try_from(row);
        let mut found = self.db.rows(
            "SELECT no, id FROM threads WHERE room IS NOT NULL AND active_at IS NOT NULL AND (key = ? OR id BETWEEN ? AND ?) LIMIT 2",
            params![name, low, high],
            read,
        )?;
        if found.is_empty() && !name.is_empty() {
            let sql = "SELECT no, id FROM threads WHERE room IS NOT NULL AND active_at IS NOT NULL AND key > ?1 AND key < ?1 || char(0x10ffff) LIMIT 2";
            found = self.db.rows(sql, [name], read)?;
        }
        match found[..] {
            [(_, first), (_, second), ..] => Err(Error::AmbiguousId {
                prefix: name.to_owned(),
                first: first.to_string(),
                second: second.to_string(),
            }),
            _ => Ok(found.first().map(|(no, _)| *no)),
        }
    }

    pub(crate) fn any_selected(&self, selection: &Selection) -> Result<bool> {
        let sql = format!("SELECT 1 FROM drawers d WHERE {} LIMIT 1", selection.sql());
        Ok(self.db.value::<u8>(&sql, selection.params())?.is_some())
    }

    pub(crate) fn count_selected(&self, selection: &Selection) -> Result<u64> {
        let sql = format!("SELECT count(*) FROM drawers d WHERE {}", selection.sql());
        Ok(self.db.value(&sql, selection.params())?.unwrap_or(0))
    }

    /// The newest selected drawer of each thread, and all that have none, newest first.
    pub(crate) fn listed_by_thread(&self, selection: &Selection) -> Result<Vec<DrawerNo>> {
        let sql = format!(
            "SELECT no FROM (SELECT no, said_at, row_number() OVER (PARTITION BY coalesce(thread, -no) ORDER BY said_at DESC, no DESC) AS place
                             FROM drawers d WHERE {})
             WHERE place = 1 ORDER BY said_at DESC, no DESC",
            selection.sql()
        );
        Ok(self.db.rows(&sql, selection.params(), |row| row.get(0))?)
    }

    /// The first selected drawers: a thread's in its own order, any others newest first.
    pub(crate) fn listed(
        &self,
        selection: &Selection,
        limit: Option<usize>,
    ) -> Result<Vec<DrawerNo>> {
        let order = match selection.thread {
            Some(ThreadNo(thread)) => {
                format!("(SELECT position FROM members WHERE thread = {thread} AND drawer = d.no)")
            }
            None => "d.said_at DESC, d.no DESC".to_owned(),
        };
        let sql = format!(
            "SELECT no FROM drawers d WHERE {} ORDER BY {order} LIMIT {}",
            selection.sql(),
            sql_limit(limit)
        );
        Ok(self.db.rows(&sql, selection.params(), |row| row.get(0))?)
    }
}

/// One parameter for `json_each`, as a list may be longer than a statement has parameters.
pub(super) fn json_list<T: Into<serde_json::Value>>(values: impl IntoIterator<Item = T>) -> String {
    serde_json::Value::from_iter(values).to_string()
}

pub(super) fn sql_limit(limit: Option<usize>) -> i64 {
    limit.and_then(|limit| limit.try_into().ok()).unwrap_or(-1)
}

pub(crate) fn no_such(noun: &str, name: &str, known: &[String]) -> String {
    let wanted = label(name);
    let likeness = |known: &String| match label(known) {
        known if known.contains(&wanted) => 1.0,
        known => strsim::jaro_winkler(&known, &wanted),
    };
    let scored = known.iter().map(|known| (likeness(known), known));
    match scored.filter(|(likeness, _)| *likeness > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, near)) => format!("no {noun} is called {name:?}; did you mean {near:?}?"),
        None => format!("no {noun} is called {name:?}."),
    }
}

/// A path in the form in which paths are compared, between slashes.
pub(crate) fn enclosed(path: &str) -> String {
    format!("/{}/", fold(path).replace('\\', "/").trim_start_matches("./").trim_matches('/'))
}

/// On any system.
pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}

/// Whether `wanted` is a run of whole components of `stored`, or an absolute path that ends in it.
fn is_same_file(stored: &str, wanted: &str) -> bool {
    let is_absolute = is_absolute(wanted);
    let (stored, wanted) = (enclosed(stored), enclosed(wanted));
    stored.contains(&wanted) || (is_absolute && wanted.ends_with(&stored))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_matches_by_whole_components() {
        for wanted in [
            "main.rs",
            "SRC/Main.rs",
            "./src/main.rs",
            r"src\main.rs",
            "src/",
            "/work/app/src/main.rs",
        ] {
            assert!(is_same_file("src/main.rs", wanted), "{wanted}");
        }
        for wanted in ["ain.rs", "main", "tests/src/main.rs", "%"] {
            assert!(!is_same_file("src/main.rs", wanted), "{wanted}");
        }
    }
}
