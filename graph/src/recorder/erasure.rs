//! The one exception to appending: what a person has asked to be forgotten.

use std::collections::BTreeSet;

use rusqlite::types::FromSql;
use rusqlite::{Connection, params};

use crate::error::Result;
use crate::names::{Entity, entity_key};
use crate::{EvidenceId, Graph, Recorder, Triple};

/// What is to leave the graph.
#[derive(Debug, Clone, Default)]
pub struct Erasure {
    /// Citations of these, and the assertions that have no other evidence.
    pub drawers: Vec<EvidenceId>,
    pub scopes: Vec<[u8; 16]>,
    /// Names and predicates that are [named after](is_named_after) this, and the assertions that use those.
    pub containing: Option<String>,
    /// Statements of any kind, by their ids.
    pub statements: Vec<[u8; 16]>,
    /// Leaves the aliases of names that no assertion has any more, which other machines may still need.
    pub keeps_aliases: bool,
}

impl Erasure {
    fn statement_list(&self) -> String {
        hex_list(self.statements.iter().copied().map(EvidenceId))
    }
}

/// An assertion that an erasure takes.
#[derive(Debug, Clone)]
pub struct Erased {
    pub id: [u8; 16],
    pub triple: Triple,
    no: i64,
    entities: [Entity; 2],
}

/// What an erasure took.
#[derive(Debug, Clone)]
pub struct Erasures {
    pub assertions: Vec<Erased>,
    /// The ids of the statements that made aliases and declared predicates, and of ends that were named.
    pub others: Vec<[u8; 16]>,
}

fn hex_list(ids: impl IntoIterator<Item = EvidenceId>) -> String {
    format!("[{}]", ids.into_iter().map(|id| format!("\"{id}\"")).collect::<Vec<_>>().join(","))
}

/// Whether a name has exactly this text, or its words in any case and with any signs between them.
/// `Ann` is in `Anna` and in `ask-ann`, but not in `planning`.
pub fn is_named_after(name: &str, text: &str) -> bool {
    let words = |text: &str| {
        let key = entity_key(text);
        let words = key.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(|word| format!(" {word} ")).collect::<String>()
    };
    let wanted = words(text);
    !text.is_empty()
        && (name.contains(text) || (!wanted.is_empty() && words(name).contains(&wanted)))
}

const ENTITIES: &str = "SELECT no, name FROM entities";
const DECLARED: &str = "SELECT id, predicate FROM cardinalities WHERE clock > 0";

impl Erasure {
    /// The rows of a query whose second column is named after the erasure's text.
    fn named<T: FromSql>(&self, graph: &Graph, sql: &str) -> Result<Vec<(T, String)>> {
        let Some(text) = &self.containing else { return Ok(Vec::new()) };
        let mut statement = graph.db.prepare(sql)?;
        let rows = statement.query_map([], |row| <(T, String)>::try_from(row))?;
        let is_wanted = |row: &rusqlite::Result<(T, String)>| {
            row.as_ref().map_or(true, |(_, name)| is_named_after(name, text))
        };
        Ok(rows.filter(is_wanted).collect::<rusqlite::Result<_>>()?)
    }

    fn numbers(&self, graph: &Graph, sql: &str) -> Result<Vec<i64>> {
        Ok(self.named(graph, sql)?.into_iter().map(|(no, _)| no).collect())
    }

    /// The names that an erasure would take though no assertion has them: aliases, and declared predicates.
    pub fn names_in(&self, graph: &Graph) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        for (no, name) in self.named(graph, ENTITIES)? {
            names.extend((!is_asserted(graph.db, Entity(no))?).then_some(name));
        }
        names.extend(self.named::<[u8; 16]>(graph, DECLARED)?.into_iter().map(|(_, name)| name));
        Ok(names.into_iter().map(graph.names.mask).collect())
    }

    pub fn assertions_in(&self, graph: &Graph) -> Result<Vec<Erased>> {
        let mut statement = graph.db.prepare(
            "WITH gone AS MATERIALIZED (SELECT unhex(value) FROM json_each(?1)),
                  named AS MATERIALIZED (SELECT value FROM json_each(?3))
             SELECT no, id, subject, predicate, object FROM assertions WHERE no IN (
                 SELECT assertion FROM evidence e WHERE drawer IN gone
                     AND NOT EXISTS (SELECT 1 FROM evidence WHERE assertion = e.assertion AND drawer NOT IN gone)
                 UNION SELECT no FROM assertions WHERE scope IN (SELECT unhex(value) FROM json_each(?2))
                 UNION SELECT no FROM assertions WHERE subject IN named OR object IN named
                 UNION SELECT no FROM assertions WHERE id IN (SELECT unhex(value) FROM json_each(?5))
                 UNION SELECT value FROM json_each(?4))",
        )?;
        let name = format!("{:?}", self.numbers(graph, ENTITIES)?);
        let predicate =
            format!("{:?}", self.numbers(graph, "SELECT no, predicate FROM assertions")?);
        let scopes = hex_list(self.scopes.iter().copied().map(EvidenceId));
        let rows = statement.query_map(
            params![
                hex_list(self.drawers.iter().copied()),
                scopes,
                name,
                predicate,
                self.statement_list()
            ],
            |row| row.try_into(),
        )?;
        let erased = |row: rusqlite::Result<(_, _, _, String, _)>| {
            let (no, id, subject, predicate, object) = row?;
            let entities = [Entity(subject), Entity(object)];
            Ok(Erased {
                id,
                triple: Triple::new(
                    graph.names.name(entities[0])?,
                    &predicate,
                    graph.names.object(&predicate, entities[1])?,
                ),
                no,
                entities,
            })
        };
        rows.map(erased).collect()
    }
}

impl Recorder<'_> {
    /// Deletes assertions with their ends, and the names that nothing else uses. No query finds them
    /// again, on either time axis. What it returns is not masked.
    pub fn erase(&self, erasure: &Erasure) -> Result<Erasures> {
        let (db, graph) = (self.db, Graph::new(self.db));
        let erased = erasure.assertions_in(&graph)?;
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

        let mut others = Vec::new();
        let mut unused = erasure.numbers(&graph, ENTITIES)?;
        let mut loosened: Vec<Entity> = erased.iter().flat_map(|erased| erased.entities).collect();
        for (table, names) in [
            ("closures", "NULL, NULL"),
            ("cardinalities", "NULL, NULL"),
            ("entity_aliases", "name, entity"),
        ] {
            let sql = format!(
                "DELETE FROM {table} WHERE ?1 <> '[]' AND clock > 0 AND id IN (SELECT unhex(value) FROM json_each(?1)) RETURNING id, {names}"
            );
            for row in
                db.prepare(&sql)?.query_map([erasure.statement_list()], |row| row.try_into())?
            {
                let (id, name, entity): (_, Option<i64>, Option<i64>) = row?;
                others.push(id);
                loosened.extend(name.into_iter().chain(entity).map(Entity));
            }
        }
        for (id, _) in erasure.named::<[u8; 16]>(&graph, DECLARED)? {
            db.execute("DELETE FROM cardinalities WHERE id = ?", [id])?;
            others.push(id);
        }
        for entity in loosened {
            if erasure.keeps_aliases && is_aliased(db, entity)? {
                continue;
            }
            let spellings = graph.names.spellings(graph.names.resolve(entity)?)?;
            if !spellings
                .iter()
                .try_fold(false, |any, spelling| is_in_a_fact(db, *spelling).map(|is| any || is))?
            {
                unused.extend(spellings.iter().map(|spelling| spelling.0));
            }
        }
        let unused = format!("{unused:?}");
        // An alias that led to one is undone, or an older alias of that name would hold again.
        for change in [
            "DELETE FROM entity_aliases WHERE name",
            "UPDATE entity_aliases SET entity = NULL WHERE entity",
        ] {
            let sql = format!("{change} IN (SELECT value FROM json_each(?)) RETURNING id");
            for id in db.prepare(&sql)?.query_map([&unused], |row| row.get(0))? {
                others.push(id?);
            }
        }
        let named = "subject IN (SELECT value FROM json_each(?1)) OR object IN (SELECT value FROM json_each(?1))";
        let others_of_derived = self.remove_derivations(named, &unused)?;
        db.execute("DELETE FROM entities WHERE no IN (SELECT value FROM json_each(?))", [&unused])?;
        self.drop_unused(others_of_derived)?;
        Ok(Erasures { assertions: erased, others })
    }

    /// Whether one of the triples that a statement was about has had a later one, other than `apart`.
    pub fn is_built_upon(&self, statement: [u8; 16], apart: &[[u8; 16]]) -> Result<bool> {
        let mut later = self.db.prepare_cached(
            "WITH own AS (SELECT no, clock FROM assertions WHERE id = ?1
                          UNION SELECT assertion, clock FROM closures WHERE id = ?1 OR successor = (SELECT no FROM assertions WHERE id = ?1)
                          UNION SELECT successor, clock FROM closures WHERE id = ?1),
                  alike AS (SELECT b.no, b.id, b.clock FROM own JOIN assertions a USING (no)
                            JOIN assertions b USING (subject, predicate, object))
             SELECT id FROM (SELECT id, clock FROM alike UNION SELECT id, clock FROM closures WHERE assertion IN (SELECT no FROM alike))
             WHERE clock > (SELECT min(clock) FROM own)",
        )?;
        let later = later
            .query_map(params![statement], |row| row.get(0))?
            .collect::<rusqlite::Result<Vec<[u8; 16]>>>()?;
        Ok(later.iter().any(|id| !apart.contains(id)))
    }
}

fn is_asserted(db: &Connection, entity: Entity) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM assertions WHERE subject = ?1 OR object = ?1")?
        .exists([entity.0])?)
}

fn is_in_a_fact(db: &Connection, entity: Entity) -> Result<bool> {
    let sql = "SELECT 1 FROM derivations WHERE subject = ?1 OR object = ?1";
    Ok(is_asserted(db, entity)? || db.prepare_cached(sql)?.exists([entity.0])?)
}

fn is_aliased(db: &Connection, entity: Entity) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM entity_aliases WHERE name = ?1 OR entity = ?1")?
        .exists([entity.0])?)
}
