//! Keeping the fingerprints of what was forgotten.

use std::collections::{BTreeSet, HashSet};

use loci_core::{Phrases, Remnant, Result, Secret, ThreadId, id};
use rusqlite::params;

use crate::db::{Store, Writer};
use crate::sql::{Queries, json_list};

/// Stands for no thread in particular.
pub(crate) const EVERYWHERE: ThreadId = ThreadId([0; 16]);

/// The texts that were forgotten everywhere, which no name that was there then may bring back.
pub struct ForgottenNames {
    pub secret: Secret,
    phrases: Phrases,
}

impl ForgottenNames {
    pub fn find<'a>(&self, name: &'a str) -> Vec<&'a str> {
        self.phrases.find(&self.secret, name)
    }

    pub fn cover(&self, name: &str) -> bool {
        !self.find(name).is_empty()
    }
}

/// None until something is forgotten.
pub fn secret(store: &Store) -> Result<Option<Secret>> {
    Ok(store.db.value("SELECT secret FROM fingerprint_key", [])?.map(Secret))
}

/// What a path or name is kept as, if it was forgotten.
pub(crate) fn pseudonym(store: &Store, name: &str) -> Result<Option<String>> {
    Ok(secret(store)?.map(|secret| secret.pseudonym(name)))
}

pub fn forgotten_names(store: &Store) -> Result<Option<ForgottenNames>> {
    let both = secret(store)?.zip(remnant(store, EVERYWHERE)?);
    Ok(both.map(|(secret, remnant)| ForgottenNames { secret, phrases: remnant.phrases }))
}

pub fn remnant(store: &Store, thread: ThreadId) -> Result<Option<Remnant>> {
    let sql = "SELECT body FROM remnants WHERE thread = ?";
    let body: Option<String> = store.db.value(sql, [thread])?;
    Ok(body.and_then(|body| serde_json::from_str(&body).ok()))
}

/// The threads whose remnants may share some of these sentences.
pub fn probe(store: &Store, sentences: &HashSet<u32>) -> Result<BTreeSet<ThreadId>> {
    let sql = "SELECT thread FROM probes WHERE sentence IN (SELECT value FROM json_each(?))";
    let list = json_list(sentences.iter().copied().map(u64::from));
    Ok(store.db.rows(sql, [list], |row| row.get(0))?.into_iter().collect())
}

/// The palace's secret, which becomes `wanted`, or a new one, if it has none.
pub fn make_secret(writer: &Writer, wanted: Option<Secret>) -> Result<Secret> {
    let secret = secret(writer)?.or(wanted).unwrap_or_else(|| {
        let halves = [id::random(), id::random()];
        Secret(std::array::from_fn(|at| halves[at / 16][at % 16]))
    });
    writer.db.run("INSERT OR IGNORE INTO fingerprint_key VALUES (1, ?)", [secret.0])?;
    Ok(secret)
}

pub fn keep_remnant(writer: &Writer, thread: ThreadId, remnant: &Remnant) -> Result<()> {
    let body = serde_json::to_string(remnant).expect("its keys are numbers");
    let sql =
        "INSERT INTO remnants (thread, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2";
    writer.db.run(sql, params![thread, body])?;
    let sql = "INSERT OR IGNORE INTO probes SELECT value, ?2 FROM json_each(?1)";
    writer.db.run(sql, params![json_list(remnant.probes().map(u64::from)), thread])?;
    Ok(())
}

pub fn keep_forgotten_name(writer: &Writer, text: &str) -> Result<()> {
    let mut remnant = remnant(writer, EVERYWHERE)?.unwrap_or_default();
    remnant.phrases.add(&make_secret(writer, None)?, text);
    keep_remnant(writer, EVERYWHERE, &remnant)
}
