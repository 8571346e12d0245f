//! Writing what rules have worked out. None of it is stamped, since every machine works it out anew.

use rusqlite::{ToSql, params};

use crate::error::Result;
use crate::names::{self, entity_key, predicate_key};
use crate::{Assertion, Derivation, Graph, Recorder, Start, Time, Triple};

impl Recorder<'_> {
    /// Puts these in the place of all that `owner` had. One with a name that no entity may have is left out.
    pub fn derive(&self, owner: i64, scope: [u8; 16], facts: &[Derivation]) -> Result<()> {
        let loosened = self.remove_derivations("owner = ?", &owner)?;
        let is_name = |name: &str| names::check("name", name, &entity_key(name)).is_ok();
        let mut insert = self.db.prepare_cached(
            "INSERT INTO derivations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        for fact in
            facts.iter().filter(|it| is_name(&it.triple.subject) && is_name(&it.triple.object))
        {
            insert.execute(params![
                owner,
                scope,
                self.entity("subject", &fact.triple.subject)?.0,
                fact.triple.predicate,
                self.entity("object", &fact.triple.object)?.0,
                fact.from,
                fact.to,
                fact.replaced_by,
                fact.version,
                fact.commit,
                fact.is_exclusive,
                fact.recorded_at,
                fact.evidence.iter().flat_map(|id| id.0).collect::<Vec<u8>>(),
                fact.triple.object,
            ])?;
        }
        self.drop_unused(loosened)
    }

    /// Takes back all that one owner had, or that any had.
    pub fn underive(&self, owner: Option<i64>) -> Result<()> {
        let condition = if owner.is_some() { "owner = ?" } else { "? IS NULL" };
        self.drop_unused(self.remove_derivations(condition, &owner)?)
    }

    /// States a derived fact as it stands, in its window at `at` or in all, so that it can be ended or
    /// retracted. That statement travels, and outlasts every later run of the rule.
    pub fn adopt(&self, triple: &Triple, at: Option<Time>) -> Result<()> {
        let graph = Graph::new(self.db);
        let Some((subject, object)) =
            graph.names.find(&triple.subject)?.zip(graph.names.find(&triple.object)?)
        else {
            return Ok(());
        };
        for window in graph.derived().outgoing(subject)? {
            let claim = window.first();
            if (claim.object, &claim.predicate) != (object, &predicate_key(&triple.predicate))
                || at.is_some_and(|at| !window.contains(at))
            {
                continue;
            }
            let (fact, sql) = (graph.fact(&window)?, "SELECT scope FROM derivations WHERE no = ?");
            self.insert(&Assertion {
                from: fact.valid_from.map_or(Start::Unknown, Start::At),
                to: fact.valid_to,
                evidence: fact.evidence.into_iter().map(|id| (id, None)).collect(),
                scope: self.db.query_row(sql, [claim.derivation()], |row| row.get(0))?,
                ..Assertion::new(fact.triple)
            })?;
        }
        Ok(())
    }

    /// Returns the entities that they had.
    pub(super) fn remove_derivations(
        &self,
        condition: &str,
        value: &dyn ToSql,
    ) -> Result<Vec<i64>> {
        let sql = format!("DELETE FROM derivations WHERE {condition} RETURNING subject, object");
        let mut statement = self.db.prepare_cached(&sql)?;
        let pairs = statement.query_map([value], |row| Ok([row.get(0)?, row.get(1)?]))?;
        Ok(pairs.collect::<rusqlite::Result<Vec<[i64; 2]>>>()?.concat())
    }

    /// A name is a trace of its evidence, so none outlasts its last use.
    pub(super) fn drop_unused(&self, entities: Vec<i64>) -> Result<()> {
        if entities.is_empty() {
            return Ok(());
        }
        let mut statement = self.db.prepare_cached(
            "DELETE FROM entities AS e WHERE no IN (SELECT value FROM json_each(?))
               AND NOT EXISTS (SELECT 1 FROM derivations WHERE subject = e.no OR object = e.no)
               AND NOT EXISTS (SELECT 1 FROM assertions WHERE subject = e.no OR object = e.no)
               AND NOT EXISTS (SELECT 1 FROM entity_aliases WHERE name = e.no OR entity = e.no)",
        )?;
        Ok(statement.execute([format!("{entities:?}")]).map(drop)?)
    }
}
