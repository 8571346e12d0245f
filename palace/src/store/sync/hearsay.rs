//! Wings' names that only a teammate has used.
//!
//! A shared wing may answer to many names, through its renames and merges. If a project here happens
//! to have one of those, filing it by that name would share it.

use rusqlite::params;

use crate::error::Result;
use crate::filing::label;
use crate::id::{self, Key, WingNo};
use crate::store::journal::Field;
use crate::store::{Queries, Store, Writer};
use crate::sync::Scope;

fn key_of(name: &str) -> Key {
    id::derive("wing's name", &[label(name).as_bytes()])
}

impl Store {
    /// Whether only a teammate calls a wing by this name, when it may be shared under another.
    pub(crate) fn is_hearsay(&self, name: &str, wing: WingNo) -> Result<bool> {
        let sql = "SELECT 1 FROM stamps, wings w LEFT JOIN locators l ON l.wing = w.no AND l.kind = 'name'
                   WHERE key = ?1 AND field = ?2 AND w.home = ?3 AND (w.label <> ?4 OR l.value <> ?4)";
        let params = params![key_of(name), Field::Hearsay, wing, label(name)];
        Ok(self.db.value::<u8>(sql, params)?.is_some())
    }
}

impl Writer<'_> {
    /// Notes a name that a teammate has sent, unless it already means something here.
    pub(super) fn hear_of(&self, name: &str) -> Result<()> {
        if self.wing_named(name)?.is_none() {
            let sql = "INSERT OR IGNORE INTO stamps VALUES (?, ?, false, 0, 0)";
            self.db.run(sql, params![key_of(name), Field::Hearsay])?;
        }
        Ok(())
    }

    /// Notes that the user has used a name.
    pub(crate) fn vouch_for(&self, name: &str) -> Result<()> {
        Ok(self.db.run("DELETE FROM stamps WHERE key = ?", [key_of(name)]).map(drop)?)
    }

    pub(crate) fn vouch_for_shared(&self, scopes: &[Scope]) -> Result<()> {
        scopes.iter().flat_map(Scope::names).try_for_each(|name| self.vouch_for(name))
    }
}
