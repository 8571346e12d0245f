//! Carrying what a palace has forgotten into another copy of its database: a backup that is being
//! restored, or one that was replaced.

use std::cell::RefCell;
use std::collections::BTreeSet;

use loci_graph::is_named_after;
use rusqlite::params;

use super::fingerprints::EVERYWHERE;
use super::journal::Field;
use super::{Queries, Store, Writer, codec};
use crate::error::Result;
use crate::filing::{self, Doomed};
use crate::filter::Filter;
use crate::id::{DrawerId, Key, ThreadId};
use crate::privacy::{Phrases, Remnant, Secret};

/// All that a palace knows of what must not be in it.
#[derive(Default)]
pub(crate) struct Losses {
    /// Each with its clock, its origin and the wing that it lay in.
    tombstones: Vec<(Key, i64, i64, Option<Key>)>,
    secret: Option<Secret>,
    remnants: Vec<(ThreadId, Remnant)>,
    /// What is left of the drawers that were marked private in part.
    shortened: Vec<(DrawerId, String)>,
}

impl Store {
    pub(crate) fn losses(&self) -> Result<Losses> {
        let sql = "SELECT key, clock, origin, wing FROM tombstones LEFT JOIN graves USING (key)";
        let tombstones = self.db.rows(sql, [], |row| row.try_into())?;
        let mut remnants = Vec::new();
        for thread in self.db.rows("SELECT thread FROM remnants", [], |row| row.get(0))? {
            remnants.extend(self.remnant(thread)?.map(|remnant| (thread, remnant)));
        }
        let sql = "SELECT d.id, t.codec, t.body FROM stamps JOIN drawers d ON d.id = key JOIN texts t ON t.drawer = d.no WHERE field = ?";
        let shortened =
            self.db.rows(sql, [Field::Erased], |row| Ok((row.get(0)?, codec::text(row)?)))?;
        Ok(Losses { tombstones, secret: self.secret()?, remnants, shortened })
    }
}

impl Writer<'_> {
    /// Forgets here what this copy has not heard of yet.
    pub(crate) fn take_losses(&self, losses: &Losses) -> Result<()> {
        let (mut has_news, mut withdrawn) = (false, Vec::new());
        for (key, clock, origin, wing) in &losses.tombstones {
            self.witness(*clock);
            match self.known(Store::withdrawn_by(*key).0)? {
                Some(known) if known.id == Store::withdrawn_by(*key) => withdrawn.push(known.no),
                _ => {
                    let sql = "INSERT OR IGNORE INTO tombstones VALUES (?, NULL, ?, ?)";
                    has_news |= self.db.run(sql, params![key, clock, origin])? > 0;
                    let sql = "INSERT OR IGNORE INTO graves SELECT ?1, ?2 WHERE ?2 NOT NULL";
                    self.db.run(sql, params![key, wing])?;
                }
            }
        }
        // First, so that the drawers which go next leave their fingerprints under the same key.
        let known = self.remnant(EVERYWHERE)?.unwrap_or_default().phrases;
        if losses.secret.is_some() && Some(self.make_secret(losses.secret)?) == losses.secret {
            for (thread, theirs) in &losses.remnants {
                let mut remnant = theirs.clone();
                remnant.merge_gone(&self.remnant(*thread)?.unwrap_or_default());
                self.keep_remnant(*thread, &remnant)?;
            }
        }
        if has_news {
            self.obey()?;
        }
        if !withdrawn.is_empty() {
            filing::forget(
                self,
                &Doomed { drawers: withdrawn, is_withdrawal: true, ..Doomed::default() },
            )?;
        }
        for (id, text) in &losses.shortened {
            let Some(known) = self.known(id.0)? else { continue };
            if !self.has_erased_texts(known.id)? || !known.has_text(text) {
                filing::shorten(self, &known, text, self.is_edited(known.id)?)?;
            }
        }
        let names = losses.remnants.iter().find(|(thread, _)| *thread == EVERYWHERE);
        match names.zip(losses.secret) {
            Some(((_, names), secret)) => {
                self.forget_names(&secret, &names.phrases.without(&known))
            }
            None => Ok(()),
        }
    }

    /// Only their hashes are known, so their spellings are taken from the names that have them.
    fn forget_names(&self, secret: &Secret, phrases: &Phrases) -> Result<()> {
        if phrases.is_empty() {
            return Ok(());
        }
        let spellings = RefCell::new(BTreeSet::new());
        let note = |name: &str| {
            spellings
                .borrow_mut()
                .extend(phrases.find(secret, name).into_iter().map(str::to_owned));
            false
        };
        let everything = self.select(&Filter::default())?;
        self.named(&note).and_then(|_| self.mentions_where(&everything, &note))?;
        let sql = "SELECT name FROM entities UNION SELECT predicate FROM assertions UNION SELECT predicate FROM cardinalities";
        self.db.rows(sql, [], |row| row.get(0).map(|name: String| note(&name)))?;
        for text in spellings.into_inner() {
            let mut doomed = Doomed::default();
            doomed.take_names(self, &everything, &text, &|name| is_named_after(name, &text))?;
            filing::forget(self, &doomed)?;
        }
        Ok(())
    }
}
