//! Reading the facts that rules have worked out. Whatever was stated comes first: a derivation stops
//! where a statement of it begins, is hidden by a retracted one, and makes way for a rival.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use rusqlite::{ToSql, params};

use crate::error::Result;
use crate::names::{Entity, entity_key, mask_object};
use crate::windows::{Claim, Edge, Window};
use crate::{EvidenceId, Fact, Graph, Time, Triple};

/// All that was stated of one subject and predicate.
#[derive(Default)]
struct Stated {
    assertions: Vec<Asserted>,
    windows: Vec<Window>,
}

/// An assertion as it was made, before any end.
struct Asserted {
    object: Entity,
    span: Range<Edge>,
    is_retracted: bool,
}

impl Stated {
    /// What is left of a derivation's window.
    fn leaves(&self, claim: &Claim, is_exclusive: bool) -> Vec<Range<Edge>> {
        let mut own = claim.from..claim.to;
        let overlaps = |span: Range<Edge>| span.start.max(claim.from) < span.end.min(claim.to);
        if self
            .assertions
            .iter()
            .any(|it| it.is_retracted && it.object == claim.object && overlaps(it.span.clone()))
        {
            return Vec::new();
        }
        for stated in self
            .windows
            .iter()
            .filter(|it| it.first().object == claim.object && overlaps(it.from..it.to))
        {
            own.end = own.end.min(stated.from);
        }
        let mut pieces = vec![own];
        for rival in self.windows.iter().filter(|_| is_exclusive) {
            let around = |piece: Range<Edge>| {
                [piece.start..piece.end.min(rival.from), piece.start.max(rival.to)..piece.end]
            };
            pieces = pieces.into_iter().flat_map(around).filter(|it| !it.is_empty()).collect();
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}

/// The derived facts of a graph.
#[derive(Clone, Copy)]
pub struct Derived<'a>(pub(super) &'a Graph<'a>);

impl Derived<'_> {
    /// The derived facts of an entity with one predicate, of all time, in the order of their starts.
    pub fn about(&self, name: &str, predicate: &str) -> Result<Vec<Fact>> {
        let Some(subject) = self.0.names.spelled(name)? else { return Ok(Vec::new()) };
        let condition = "subject = ?2 AND predicate = ?3 ORDER BY valid_from";
        self.0.facts(self.windows_where(condition, &[&subject.0, &predicate])?, None)
    }

    /// Whether someone has said that a triple did not hold at this time.
    pub fn is_retracted(&self, triple: &Triple, at: Time) -> Result<bool> {
        let Some((subject, object)) =
            self.0.names.find(&triple.subject)?.zip(self.0.names.find(&triple.object)?)
        else {
            return Ok(false);
        };
        let denies = |it: &Asserted| {
            it.is_retracted && it.object == object && it.span.contains(&Edge::At(at))
        };
        Ok(self.assertions_of(subject, &triple.predicate)?.iter().any(denies))
    }

    /// To confirm a fact is not to say that it holds for ever. It ends when its rule sees it end.
    pub(super) fn follow(&self, mut claim: Claim) -> Result<Claim> {
        if let Some(no) = claim.confirms {
            let mut statement =
                self.0.db.prepare_cached("SELECT valid_to FROM derivations WHERE no = ?")?;
            let end: Option<Time> = statement.query_row([no], |row| row.get(0))?;
            let end = end.filter(|end| *end <= self.0.known_at);
            claim.to = claim.to.min(end.map_or(Edge::Never, Edge::At));
        }
        Ok(claim)
    }

    pub(crate) fn outgoing(&self, subject: Entity) -> Result<Vec<Window>> {
        self.of_entity(subject, "subject = ?2 ORDER BY predicate, valid_from")
    }

    pub(crate) fn incoming(&self, object: Entity) -> Result<Vec<Window>> {
        let mut windows = self.of_entity(object, "object = ?2 ORDER BY valid_from")?;
        windows.retain(|window| window.first().subject != object);
        Ok(windows)
    }

    pub(crate) fn latest(&self, count: u32) -> Result<Vec<Window>> {
        self.windows_where("true ORDER BY valid_from DESC LIMIT ?2", &[&count])
    }

    fn of_entity(&self, entity: Entity, condition: &str) -> Result<Vec<Window>> {
        let mut windows = Vec::new();
        for spelling in self.0.names.spellings(entity)? {
            windows.extend(self.windows_where(condition, &[&spelling.0])?);
        }
        Ok(windows)
    }

    fn windows_where(&self, condition: &str, values: &[&dyn ToSql]) -> Result<Vec<Window>> {
        if !self.0.shows_derived {
            return Ok(Vec::new());
        }
        let mut statement = self.0.db.prepare_cached(&format!(
            "SELECT no, subject, predicate, object, valid_from, valid_to, recorded_at, is_exclusive
             FROM derivations WHERE recorded_at <= ?1 AND {condition}"
        ))?;
        let mut rows = statement.query(&*[&[&self.0.known_at as &dyn ToSql], values].concat())?;
        let (mut windows, mut groups) = (Vec::new(), HashMap::<_, Stated>::new());
        while let Some(row) = rows.next()? {
            let claim = Claim {
                no: -row.get::<_, i64>(0)?,
                subject: self.0.names.resolve(Entity(row.get(1)?))?,
                predicate: row.get(2)?,
                object: self.0.names.resolve(Entity(row.get(3)?))?,
                from: Edge::At(row.get(4)?),
                to: row.get::<_, Option<Time>>(5)?.map_or(Edge::Never, Edge::At),
                successor: None,
                reopened_at: None,
                order: (0, 0),
                recorded_at: row.get(6)?,
                confidence: None,
                has_evidence: false,
                confirms: None,
            };
            let stated = match groups.entry((claim.subject, claim.predicate.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(Stated {
                    assertions: self.assertions_of(claim.subject, &claim.predicate)?,
                    windows: self.0.group(claim.subject, &claim.predicate)?,
                }),
            };
            let is_exclusive = row.get(7)? || self.0.is_single(&claim.predicate)?;
            windows.extend(stated.leaves(&claim, is_exclusive).into_iter().map(|piece| Window {
                from: piece.start,
                to: piece.end,
                replaced_by: None,
                claims: vec![claim.clone()],
            }));
        }
        Ok(windows)
    }

    fn assertions_of(&self, subject: Entity, predicate: &str) -> Result<Vec<Asserted>> {
        let mut statement = self.0.db.prepare_cached(
            "SELECT object, valid_from, valid_to,
                    EXISTS (SELECT 1 FROM closures c WHERE assertion = no AND ends_at IS NULL AND c.recorded_at <= ?1)
             FROM assertions WHERE recorded_at <= ?1 AND subject = ?2 AND predicate = ?3",
        )?;
        let mut all = Vec::new();
        for spelling in self.0.names.spellings(subject)? {
            let values = params![self.0.known_at, spelling.0, predicate];
            for row in statement.query_map(values, |row| row.try_into())? {
                let (object, from, to, is_retracted): (_, Option<Time>, Option<Time>, _) = row?;
                all.push(Asserted {
                    object: self.0.names.resolve(Entity(object))?,
                    span: from.map_or(Edge::Always, Edge::At)..to.map_or(Edge::Never, Edge::At),
                    is_retracted,
                });
            }
        }
        Ok(all)
    }

    /// Adds what only the derivation's row knows.
    pub(super) fn complete(&self, fact: Fact, no: i64) -> Result<Fact> {
        let (to, replaced_by, version, commit, evidence, spelling): (Option<Time>, Option<String>, _, _, Vec<u8>, String) = self.0
            .db
            .prepare_cached("SELECT valid_to, replaced_by, version, commit_hash, evidence, spelling FROM derivations WHERE no = ?")?
            .query_row([no], |row| row.try_into())?;
        let shown =
            |object: String| mask_object(self.0.names.mask, &fact.triple.predicate, &object);
        let object =
            Some(shown(spelling)).filter(|it| entity_key(it) == entity_key(&fact.triple.object));
        Ok(Fact {
            triple: Triple {
                object: object.unwrap_or(fact.triple.object.clone()),
                ..fact.triple.clone()
            },
            replaced_by: replaced_by.filter(|_| to == fact.valid_to).map(shown),
            evidence: evidence.as_chunks().0.iter().copied().map(EvidenceId).collect(),
            derived: true,
            version,
            commit,
            ..fact
        })
    }
}
