//! The graph as a whole. These read every fact, but hold only one subject's at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::ControlFlow;

use serde::Serialize;

use crate::error::Result;
use crate::names::{Entity, entity_key};
use crate::windows::Window;
use crate::{Cardinality, Fact, Graph, Time};

/// The size of the graph.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Stats {
    /// Entities in any fact. An alias is not one more.
    pub entities: u64,
    /// Different triples that have not been retracted.
    pub facts: u64,
    /// Those of them that hold at the time asked about.
    pub current: u64,
    pub assertions: u64,
    /// Those in use or declared.
    pub predicates: Vec<Predicate>,
    /// Those in force.
    pub aliases: Vec<Alias>,
}

/// A predicate, and how it is used.
#[derive(Debug, Clone, Serialize)]
pub struct Predicate {
    /// In lower case, with underscores between its words.
    pub name: String,
    /// None if it has not been declared.
    pub cardinality: Option<Cardinality>,
    pub facts: u64,
}

/// Another name for an entity.
#[derive(Debug, Clone, Serialize)]
pub struct Alias {
    pub name: String,
    /// The name that it leads to in the end.
    pub entity: String,
}

/// An entity, and how much has been said of it.
#[derive(Debug, Clone, Serialize)]
pub struct Mentioned {
    /// As facts spell it.
    pub name: String,
    /// How many assertions have it as their subject or object, under any of its names, less those retracted.
    pub assertions: u64,
}

impl Graph<'_> {
    /// Up to `limit` entities with `part` in one of their names, the most mentioned first. Those that
    /// only derived facts of the `minor` predicates have come last.
    pub fn most_mentioned(
        &self,
        part: &str,
        minor: &[&str],
        limit: usize,
    ) -> Result<Vec<Mentioned>> {
        let aliases: HashMap<Entity, Entity> = self.aliases()?.into_iter().collect();
        let mut statement = self.db.prepare_cached(
            "WITH standing AS NOT MATERIALIZED (
                      SELECT subject, object FROM assertions WHERE no NOT IN (SELECT assertion FROM closures WHERE ends_at IS NULL)),
                  unstated AS NOT MATERIALIZED (
                      SELECT subject, predicate, object FROM derivations d
                      WHERE ?2 AND NOT EXISTS (SELECT 1 FROM assertions WHERE (subject, predicate, object) = (d.subject, d.predicate, d.object)))
             SELECT no, (SELECT count(*) FROM standing WHERE subject = e.no) + (SELECT count(*) FROM standing WHERE object = e.no)
                      + (SELECT count(*) FROM unstated WHERE subject = e.no OR object = e.no),
                    (SELECT count(*) FROM unstated WHERE (subject = e.no OR object = e.no) AND predicate IN (SELECT value FROM json_each(?3)))
             FROM entities e WHERE instr(key, ?1)",
        )?;
        let mut counts: HashMap<Entity, (u64, bool)> = HashMap::new();
        for row in statement
            .query_map((entity_key(part), self.shows_derived, format!("{minor:?}")), |row| {
                row.try_into()
            })?
        {
            let (no, count, minor): (i64, u64, u64) = row?;
            let (sum, is_major) =
                counts.entry(aliases.get(&Entity(no)).copied().unwrap_or(Entity(no))).or_default();
            (*sum, *is_major) = (*sum + count, *is_major || count > minor);
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(entity, (count, is_major))| (!is_major, Reverse(count), entity));
        let mut mentioned = Vec::new();
        for (entity, (count, _)) in counts {
            if mentioned.len() == limit {
                break;
            }
            let (name, is_shown) =
                (self.names.name(entity)?, self.names.disguise(entity)?.is_none());
            let is_match = entity_key(&name).contains(&entity_key(part))
                || aliases.values().any(|target| *target == entity);
            // What was retracted may have been derived again since.
            let assertions = if count > 0 { count } else { self.touching(entity)?.len() as u64 };
            mentioned.extend(
                (is_shown && is_match && assertions > 0).then_some(Mentioned { name, assertions }),
            );
        }
        Ok(mentioned)
    }

    /// Calls `visit` with every fact that held at `as_of`, until it breaks.
    pub fn each_fact<B>(
        &self,
        as_of: Time,
        mut visit: impl FnMut(Fact) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        for subject in self.subjects()? {
            let flow = self
                .facts(self.windows_of_subject(subject)?, Some(as_of))?
                .into_iter()
                .try_for_each(&mut visit);
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// [`Stats::facts`] alone, which SQLite can count without deriving any windows.
    pub fn count_facts(&self) -> Result<u64> {
        let pairs: Vec<String> = self
            .aliases()?
            .iter()
            .map(|(name, entity)| format!("[{}, {}]", name.0, entity.0))
            .collect();
        Ok(self.db.query_row(
            "WITH aliases AS MATERIALIZED (SELECT value ->> 0 AS name, value ->> 1 AS entity FROM json_each(?1))
             SELECT count(*) FROM (
                 SELECT DISTINCT coalesce(s.entity, subject), predicate, coalesce(o.entity, object)
                 FROM (SELECT subject, predicate, object FROM assertions
                       WHERE recorded_at <= ?2 AND no NOT IN (SELECT assertion FROM closures WHERE ends_at IS NULL AND recorded_at <= ?2)
                       UNION ALL SELECT subject, predicate, object FROM derivations d WHERE recorded_at <= ?2
                           AND NOT EXISTS (SELECT 1 FROM assertions WHERE (subject, predicate, object) = (d.subject, d.predicate, d.object)))
                 LEFT JOIN aliases s ON s.name = subject LEFT JOIN aliases o ON o.name = object)",
            (format!("[{}]", pairs.join(", ")), self.known_at),
            |row| row.get(0),
        )?)
    }

    /// Counts entities, facts and predicates, and those facts that hold at `as_of`.
    pub fn stats(&self, as_of: Time) -> Result<Stats> {
        let mut stats = Stats::default();
        let mut declared = self
            .db
            .prepare("SELECT DISTINCT predicate FROM cardinalities WHERE recorded_at <= ?")?;
        let mut predicates: BTreeMap<String, u64> = declared
            .query_map([self.known_at], |row| Ok((row.get(0)?, 0)))?
            .collect::<rusqlite::Result<_>>()?;
        let mut entities = HashSet::new();
        for subject in self.subjects()? {
            let windows = self.windows_of_subject(subject)?;
            stats.current += windows.iter().filter(|window| window.contains(as_of)).count() as u64;
            for (predicate, object) in windows
                .iter()
                .map(|window| (&window.first().predicate, window.first().object))
                .collect::<HashSet<_>>()
            {
                stats.facts += 1;
                *predicates.entry(predicate.clone()).or_default() += 1;
                entities.extend([subject, object]);
            }
        }
        stats.entities = entities.len() as u64;
        stats.assertions = self.db.query_row(
            "SELECT count(*) FROM assertions WHERE recorded_at <= ?",
            [self.known_at],
            |row| row.get(0),
        )?;
        for (name, facts) in predicates {
            stats.predicates.push(Predicate { cardinality: self.cardinality(&name)?, name, facts });
        }
        for (name, entity) in self.aliases()? {
            stats.aliases.push(Alias {
                name: self.names.listed_name(name)?,
                entity: self.names.listed_name(entity)?,
            });
        }
        Ok(stats)
    }

    fn windows_of_subject(&self, subject: Entity) -> Result<Vec<Window>> {
        // Or the cache would grow to hold every entity.
        self.names.resolved.borrow_mut().clear();
        self.outgoing(subject)
    }

    /// Every resolved entity that was ever a subject.
    fn subjects(&self) -> Result<Vec<Entity>> {
        let aliases: BTreeMap<Entity, Entity> = self.aliases()?.into_iter().collect();
        let mut subjects = entities(
            self.db,
            "SELECT DISTINCT subject FROM assertions UNION SELECT subject FROM derivations",
        )?;
        subjects
            .iter_mut()
            .for_each(|subject| *subject = aliases.get(subject).copied().unwrap_or(*subject));
        subjects.sort();
        subjects.dedup();
        Ok(subjects)
    }

    /// Each alias in force, and the entity that it resolves to.
    fn aliases(&self) -> Result<Vec<(Entity, Entity)>> {
        let names = entities(self.db, "SELECT DISTINCT name FROM entity_aliases")?;
        let mut pairs = names
            .into_iter()
            .map(|name| Ok((name, self.names.resolve(name)?)))
            .collect::<Result<Vec<_>>>()?;
        pairs.retain(|(name, entity)| name != entity);
        Ok(pairs)
    }
}

fn entities(db: &rusqlite::Connection, sql: &str) -> Result<Vec<Entity>> {
    Ok(db
        .prepare(sql)?
        .query_map([], |row| row.get(0).map(Entity))?
        .collect::<rusqlite::Result<_>>()?)
}
