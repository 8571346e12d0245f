//! The one exception to appending: what a person has asked to be forgotten.

use rusqlite::{Connection, params};

use crate::error::Result;
use crate::names::{Entity, entity_key, predicate_key};
use crate::{EvidenceId, Graph, Recorder, Triple};

/// What is to leave the graph.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Erasure {
    /// Citations of these, and the assertions that have no other evidence.
    pub drawers: Vec<EvidenceId>,
    /// The assertions in these scopes.
    pub scopes: Vec<[u8; 16]>,
    /// Names and predicates with this in them, in any case, and the assertions that use those.
    pub containing: Option<String>,
}

/// An assertion that an erasure takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Erased {
    /// The id of its statement.
    pub id: [u8; 16],
    /// What it said.
    pub triple: Triple,
    no: i64,
    entities: [Entity; 2],
}

fn hex_list(ids: impl IntoIterator<Item = EvidenceId>) -> String {
    format!("[{}]", ids.into_iter().map(|id| format!("\"{id}\"")).collect::<Vec<_>>().join(","))
}

impl Erasure {
    /// The text as it would stand in a name's key and in a predicate.
    fn keys(&self) -> [Option<String>; 2] {
        [entity_key, predicate_key]
            .map(|key| self.containing.as_deref().map(key).filter(|key| !key.is_empty()))
    }
}

impl Graph<'_> {
    /// The assertions that an erasure would take.
    pub fn erased_by(&self, erasure: &Erasure) -> Result<Vec<Erased>> {
        let mut statement = self.db.prepare(
            "WITH gone AS MATERIALIZED (SELECT unhex(value) FROM json_each(?1)),
                  named AS MATERIALIZED (SELECT no FROM entities WHERE ?3 NOT NULL AND instr(key, ?3))
             SELECT no, id, subject, predicate, object FROM assertions WHERE no IN (
                 SELECT assertion FROM evidence e WHERE drawer IN gone
                     AND NOT EXISTS (SELECT 1 FROM evidence WHERE assertion = e.assertion AND drawer NOT IN gone)
                 UNION SELECT no FROM assertions WHERE scope IN (SELECT unhex(value) FROM json_each(?2))
                 UNION SELECT no FROM assertions WHERE ?3 NOT NULL AND (subject IN named OR object IN named OR instr(predicate, ?4)))",
        )?;
        let [name, predicate] = erasure.keys();
        let scopes = hex_list(erasure.scopes.iter().copied().map(EvidenceId));
        let rows = statement.query_map(
            params![hex_list(erasure.drawers.iter().copied()), scopes, name, predicate],
            |row| row.try_into(),
        )?;
        let erased = |row: rusqlite::Result<(_, _, _, String, _)>| {
            let (no, id, subject, predicate, object) = row?;
            let entities = [Entity(subject), Entity(object)];
            Ok(Erased {
                id,
                triple: Triple::new(self.name(entities[0])?, predicate, self.name(entities[1])?),
                no,
                entities,
            })
        };
        rows.map(erased).collect()
    }
}

impl Recorder<'_> {
    /// Deletes assertions with their ends, and the names that nothing else uses. No query finds them
    /// again, on either time axis.
    pub fn erase(&self, erasure: &Erasure) -> Result<Vec<Erased>> {
        let (db, erased) = (self.db, self.graph().erased_by(erasure)?);
        db.execute(
            "DELETE FROM evidence WHERE drawer IN (SELECT unhex(value) FROM json_each(?))",
            [hex_list(erasure.drawers.iter().copied())],
        )?;
        let nos = format!("{:?}", erased.iter().map(|erased| erased.no).collect::<Vec<_>>());
        for change in [
            "DELETE FROM evidence WHERE assertion",
            "DELETE FROM closures WHERE assertion",
            "UPDATE closures SET successor = NULL WHERE successor",
            "DELETE FROM assertions WHERE no",
        ] {
            db.execute(&format!("{change} IN (SELECT value FROM json_each(?))"), [&nos])?;
        }

        let ([name, predicate], graph) = (erasure.keys(), self.graph());
        db.execute(
            "DELETE FROM cardinalities WHERE clock > 0 AND instr(predicate, ?)",
            [predicate],
        )?;
        let mut statement =
            db.prepare("SELECT no FROM entities WHERE ?1 NOT NULL AND instr(key, ?1)")?;
        let mut unused: Vec<i64> =
            statement.query_map([name], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        for entity in erased.iter().flat_map(|erased| erased.entities) {
            let spellings = graph.spellings(graph.resolve(entity)?)?;
            if !spellings
                .iter()
                .try_fold(false, |any, spelling| is_asserted(db, *spelling).map(|is| any || is))?
            {
                unused.extend(spellings.iter().map(|spelling| spelling.0));
            }
        }
        let unused = format!("{unused:?}");
        // An alias that led to one is undone, or an older alias of that name would hold again.
        for change in [
            "DELETE FROM entity_aliases WHERE name",
            "UPDATE entity_aliases SET entity = NULL WHERE entity",
            "DELETE FROM entities WHERE no",
        ] {
            db.execute(&format!("{change} IN (SELECT value FROM json_each(?))"), [&unused])?;
        }
        Ok(erased)
    }
}

fn is_asserted(db: &Connection, entity: Entity) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM assertions WHERE subject = ?1 OR object = ?1")?
        .exists([entity.0])?)
}
