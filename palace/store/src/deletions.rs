//! Carrying what a palace has forgotten into another copy of its database: a backup that is being
//! restored, or one that was replaced.

use loci_core::{DrawerId, DrawerNo, Key, Phrases, Remnant, Result, Secret, ThreadId};
use rusqlite::params;

use crate::db::{Field, Store, Writer};
use crate::fingerprints::{self, EVERYWHERE};
use crate::sql::Queries;
use crate::{codec, drawers, tombstones};

/// All that a palace knows of what must not be in it.
#[derive(Default)]
pub struct Deletions {
    /// Each with its clock, its origin and the wing that it lay in.
    tombstones: Vec<(Key, i64, i64, Option<Key>)>,
    secret: Option<Secret>,
    remnants: Vec<(ThreadId, Remnant)>,
    /// What is left of the drawers that were marked private in part.
    pub shortened: Vec<(DrawerId, String)>,
}

pub fn read(store: &Store) -> Result<Deletions> {
    let sql = "SELECT key, clock, origin, wing FROM tombstones LEFT JOIN graves USING (key)";
    let tombstones = store.db.rows(sql, [], |row| row.try_into())?;
    let mut remnants = Vec::new();
    for thread in store.db.rows("SELECT thread FROM remnants", [], |row| row.get(0))? {
        remnants.extend(fingerprints::remnant(store, thread)?.map(|remnant| (thread, remnant)));
    }
    let sql = "SELECT d.id, t.codec, t.body FROM stamps JOIN drawers d ON d.id = key JOIN texts t ON t.drawer = d.no WHERE field = ?";
    let shortened =
        store.db.rows(sql, [Field::Erased], |row| Ok((row.get(0)?, codec::text(row)?)))?;
    Ok(Deletions { tombstones, secret: fingerprints::secret(store)?, remnants, shortened })
}

impl Deletions {
    /// Copies the tombstones. Returns whether any was new, and the drawers here that some withdraw.
    pub fn copy_tombstones(&self, writer: &Writer) -> Result<(bool, Vec<DrawerNo>)> {
        let (mut has_news, mut withdrawn) = (false, Vec::new());
        for (key, clock, origin, wing) in &self.tombstones {
            writer.observe_clock(*clock);
            let drawer = tombstones::withdrawn_by(*key);
            if let Some(known) = drawers::lookup(writer, drawer.0)?.filter(|it| it.id == drawer) {
                withdrawn.push(known.no);
                continue;
            }
            let sql = "INSERT OR IGNORE INTO tombstones VALUES (?, NULL, ?, ?)";
            has_news |= writer.db.run(sql, params![key, clock, origin])? > 0;
            let sql = "INSERT OR IGNORE INTO graves SELECT ?1, ?2 WHERE ?2 NOT NULL";
            writer.db.run(sql, params![key, wing])?;
        }
        Ok((has_news, withdrawn))
    }

    /// Copies the fingerprints. Returns the forgotten names that are news here, and their key.
    pub fn copy_fingerprints(&self, writer: &Writer) -> Result<Option<(Secret, Phrases)>> {
        let Some(secret) = self.secret else { return Ok(None) };
        let known = fingerprints::remnant(writer, EVERYWHERE)?.unwrap_or_default().phrases;
        if fingerprints::make_secret(writer, Some(secret))? == secret {
            for (thread, theirs) in &self.remnants {
                let mut remnant = theirs.clone();
                remnant.merge_gone(&fingerprints::remnant(writer, *thread)?.unwrap_or_default());
                fingerprints::keep_remnant(writer, *thread, &remnant)?;
            }
        }
        let names = self.remnants.iter().find(|(thread, _)| *thread == EVERYWHERE);
        Ok(names.map(|(_, names)| (secret, names.phrases.without(&known))))
    }
}
