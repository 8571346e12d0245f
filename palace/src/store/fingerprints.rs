//! Keeping the fingerprints of what was forgotten.

use std::collections::{BTreeSet, HashSet};

use rusqlite::params;

use super::journal::Field;
use super::select::json_list;
use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::id::{self, ThreadId, ThreadNo};
use crate::privacy::{Phrases, Remnant, Secret};

/// Stands for no thread in particular.
pub(super) const EVERYWHERE: ThreadId = ThreadId([0; 16]);

/// The texts that were forgotten everywhere, which no name that was there then may bring back.
pub(crate) struct ForgottenNames {
    pub(crate) secret: Secret,
    phrases: Phrases,
}

impl ForgottenNames {
    pub(crate) fn find<'a>(&self, name: &'a str) -> Vec<&'a str> {
        self.phrases.find(&self.secret, name)
    }

    pub(crate) fn cover(&self, name: &str) -> bool {
        !self.find(name).is_empty()
    }
}

impl Store {
    /// None until something is forgotten.
    pub(crate) fn secret(&self) -> Result<Option<Secret>> {
        Ok(self.db.value("SELECT secret FROM fingerprint_key", [])?.map(Secret))
    }

    /// What a path or name is kept as, if it was forgotten.
    pub(super) fn pseudonym(&self, name: &str) -> Result<Option<String>> {
        Ok(self.secret()?.map(|secret| secret.pseudonym(name)))
    }

    pub(crate) fn forgotten_names(&self) -> Result<Option<ForgottenNames>> {
        let both = self.secret()?.zip(self.remnant(EVERYWHERE)?);
        Ok(both.map(|(secret, remnant)| ForgottenNames { secret, phrases: remnant.phrases }))
    }

    pub(crate) fn remnant(&self, thread: ThreadId) -> Result<Option<Remnant>> {
        let sql = "SELECT body FROM remnants WHERE thread = ?";
        let body: Option<String> = self.db.value(sql, [thread])?;
        Ok(body.and_then(|body| serde_json::from_str(&body).ok()))
    }

    /// The threads whose remnants may share some of these sentences.
    pub(crate) fn probe(&self, sentences: &HashSet<u32>) -> Result<BTreeSet<ThreadId>> {
        let sql = "SELECT thread FROM probes WHERE sentence IN (SELECT value FROM json_each(?))";
        let list = json_list(sentences.iter().copied().map(u64::from));
        Ok(self.db.rows(sql, [list], |row| row.get(0))?.into_iter().collect())
    }

    /// Whether forgetting has taken anything from a thread.
    pub(crate) fn has_forgotten_in(&self, thread: ThreadId) -> Result<bool> {
        self.is_chosen(thread.0, Field::Redone)
    }

    pub(crate) fn host_of(&self, thread: ThreadNo) -> Result<String> {
        Ok(self.db.value("SELECT host FROM threads WHERE no = ?", [thread])?.unwrap_or_default())
    }
}

impl Writer<'_> {
    /// The palace's secret, which becomes `wanted`, or a new one, if it has none.
    pub(crate) fn make_secret(&self, wanted: Option<Secret>) -> Result<Secret> {
        let secret = self.secret()?.or(wanted).unwrap_or_else(|| {
            let halves = [id::random(), id::random()];
            Secret(std::array::from_fn(|at| halves[at / 16][at % 16]))
        });
        self.db.run("INSERT OR IGNORE INTO fingerprint_key VALUES (1, ?)", [secret.0])?;
        Ok(secret)
    }

    pub(crate) fn keep_remnant(&self, thread: ThreadId, remnant: &Remnant) -> Result<()> {
        let body = serde_json::to_string(remnant).expect("its keys are numbers");
        let sql = "INSERT INTO remnants (thread, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2";
        self.db.run(sql, params![thread, body])?;
        let sql = "INSERT OR IGNORE INTO probes SELECT value, ?2 FROM json_each(?1)";
        self.db.run(sql, params![json_list(remnant.probes().map(u64::from)), thread])?;
        Ok(())
    }

    pub(crate) fn keep_forgotten_name(&self, text: &str) -> Result<()> {
        let mut remnant = self.remnant(EVERYWHERE)?.unwrap_or_default();
        remnant.phrases.add(&self.make_secret(None)?, text);
        self.keep_remnant(EVERYWHERE, &remnant)
    }
}
