//! Reading facts, an entity at a time.

mod derived;
mod ends;
mod survey;
mod walk;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, ToSql, params};

pub use self::derived::Derived;
pub use self::survey::{Alias, Mentioned, Predicate, Stats};
pub use self::walk::Walk;
use crate::error::{GraphError, Result};
use crate::names::{Entity, Mask, Names, predicate_key};
use crate::windows::{Claim, Edge, Window, windows};
use crate::{Cardinality, EvidenceId, Fact, FactId, Quote, Time, Triple};

/// The graph as it was known at one time. It remembers what it has read, so make a new one after
/// a write.
pub struct Graph<'a> {
    pub(crate) db: &'a Connection,
    pub(crate) known_at: Time,
    pub names: Names<'a>,
    cardinalities: RefCell<HashMap<String, Option<Cardinality>>>,
    shows_derived: bool,
}

/// The query for the claims that meet a condition. `?1` is the time of knowing.
macro_rules! claims_where {
    ($condition:literal) => {
        concat!(
            "SELECT no, subject, predicate, object, valid_from, valid_to, clock, origin, recorded_at, confidence,
                    EXISTS (SELECT 1 FROM evidence WHERE assertion = no),
                    EXISTS (SELECT 1 FROM closures WHERE assertion = no),
                    (SELECT d.no FROM derivations d INDEXED BY derivations_by_object
                     WHERE (d.object, d.subject, d.predicate, d.valid_from) = (a.object, a.subject, a.predicate, a.valid_from))
             FROM assertions a WHERE recorded_at <= ?1 AND ",
            $condition
        )
    };
}

impl<'a> Graph<'a> {
    /// With everything that has been recorded.
    pub fn new(db: &'a Connection) -> Self {
        Self::known_at(db, Time::from_millis(i64::MAX))
    }

    /// With only what had been recorded by `time`, aliases and cardinalities too.
    pub fn known_at(db: &'a Connection, time: Time) -> Self {
        Self {
            db,
            known_at: time,
            names: Names { db, known_at: time, resolved: RefCell::default(), mask: |text| text },
            cardinalities: RefCell::default(),
            shows_derived: true,
        }
    }

    /// Leaves out the facts that rules have worked out.
    #[must_use]
    pub fn stated(self) -> Self {
        Self { shows_derived: false, ..self }
    }

    /// Hides part of what it gives, such as secrets.
    #[must_use]
    pub fn masked(self, mask: Mask) -> Self {
        Self { names: Names { mask, ..self.names }, ..self }
    }

    /// The facts that an entity is the subject or object of: those that held at `as_of`, or its
    /// whole history.
    pub fn about(&self, name: &str, as_of: Option<Time>) -> Result<Vec<Fact>> {
        let Some(spelled) = self.names.spelled(name)? else { return Ok(Vec::new()) };
        let mut windows = self.touching(self.names.resolve(spelled)?)?;
        // An alias of today may be used to ask about a time before it was made.
        if windows.is_empty() {
            windows =
                self.touching(self.names.resolve(Self::new(self.db).names.resolve(spelled)?)?)?;
        }
        self.facts(windows, as_of)
    }

    /// Fails if it has changed or gone since it was given that id.
    pub fn fact_by_id(&self, id: &FactId) -> Result<Fact> {
        let mut windows = self.outgoing(id.subject)?;
        windows.retain(|window| FactId::of(window) == *id);
        self.facts(windows, None)?.pop().ok_or(GraphError::Changed)
    }

    /// The ends that a triple was ever asserted with from this start, retracted or not.
    pub fn stated_ends(&self, triple: &Triple, from: Option<Time>) -> Result<Vec<Option<Time>>> {
        let mut statement = self.db.prepare_cached(
            "SELECT valid_to FROM assertions WHERE subject = ? AND predicate = ? AND object = ? AND valid_from IS ?",
        )?;
        let number = |name| self.names.spelled(name).map(|entity| entity.map(|entity| entity.0));
        let params = (
            number(&triple.subject)?,
            predicate_key(&triple.predicate),
            number(&triple.object)?,
            from,
        );
        Ok(statement.query_map(params, |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Whether a triple was ever asserted, under any names, even if it has been retracted.
    pub fn ever_asserted(&self, triple: &Triple) -> Result<bool> {
        let Some((subject, object)) =
            self.names.find(&triple.subject)?.zip(self.names.find(&triple.object)?)
        else {
            return Ok(false);
        };
        let mut statement = self.db.prepare_cached(
            "SELECT 1 FROM assertions WHERE subject = ? AND predicate = ? AND object = ?",
        )?;
        for subject in self.names.spellings(subject)? {
            for object in self.names.spellings(object)? {
                if statement.exists(params![
                    subject.0,
                    predicate_key(&triple.predicate),
                    object.0
                ])? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    pub fn holds(&self, triple: &Triple, at: Time) -> Result<bool> {
        Ok(self.windows_for(triple)?.iter().any(|window| window.contains(at)))
    }

    pub fn derived(&self) -> Derived<'_> {
        Derived(self)
    }

    pub fn knows(&self, name: &str) -> Result<bool> {
        Ok(self.names.spelled(name)?.is_some())
    }

    /// The last to have ended by `now` of the facts that a drawer is evidence for. One that holds
    /// again does not count, nor one that gave way to a value that the drawer bears out too.
    pub fn outdating(&self, drawer: EvidenceId, now: Time) -> Result<Option<Fact>> {
        let citing = claims_where!("no IN (SELECT assertion FROM evidence WHERE drawer = ?2)");
        let cited = self.windows_of(self.claims(citing, &[&drawer.0])?)?;
        let mut ended: Vec<&Window> = cited.iter().filter(|it| it.to <= Edge::At(now)).collect();
        ended.sort_by_key(|window| window.to);
        for window in ended.into_iter().rev() {
            let Claim { subject, predicate, object, .. } = window.first();
            let is_cited =
                |other: &Window| cited.iter().any(|it| it.first().no == other.first().no);
            let bears_out = |other: &Window| {
                other.first().object == *object || (window.replaced_by.is_some() && is_cited(other))
            };
            if !self.group(*subject, predicate)?.iter().any(|it| it.contains(now) && bears_out(it))
            {
                return self.fact(window).map(Some);
            }
        }
        Ok(None)
    }

    /// The fact that took an ended fact's place.
    pub fn successor(&self, fact: &Fact) -> Result<Option<Fact>> {
        let Triple { subject, predicate, .. } = &fact.triple;
        let Some((object, end)) = fact.replaced_by.as_ref().zip(fact.valid_to) else {
            return Ok(None);
        };
        let windows = self.windows_for(&Triple::new(subject, predicate, object))?;
        let window = windows
            .iter()
            .find(|window| window.contains(end))
            .or(windows.iter().find(|window| window.from == Edge::At(end)));
        window.map(|window| self.fact(window)).transpose()
    }

    /// The facts behind the last `assertions` assertions, the latest first. Derived facts fill what is left.
    pub fn latest(&self, assertions: u32, as_of: Option<Time>) -> Result<Vec<Fact>> {
        let claims =
            self.claims(claims_where!("true ORDER BY no DESC LIMIT ?2"), &[&assertions])?;
        let derived = self.derived().latest(assertions.saturating_sub(claims.len() as u32))?;
        self.facts([self.windows_of(claims)?, derived].concat(), as_of)
    }

    /// Like [`Graph::latest`], among those made in a scope, or in none.
    pub fn latest_in(
        &self,
        scope: Option<[u8; 16]>,
        assertions: u32,
        as_of: Option<Time>,
    ) -> Result<Vec<Fact>> {
        let claims = self.claims(
            claims_where!("scope IS ?3 ORDER BY no DESC LIMIT ?2"),
            &[&assertions, &scope],
        )?;
        self.facts(self.windows_of(claims)?, as_of)
    }

    /// Whether [`Graph::latest`] leaves any out when it is asked for this many.
    pub fn has_more_assertions_than(&self, count: u32) -> Result<bool> {
        let sql = "SELECT 1 FROM assertions WHERE recorded_at <= ?1
                   UNION ALL SELECT 1 FROM derivations WHERE ?3 AND recorded_at <= ?1 LIMIT 1 OFFSET ?2";
        Ok(self.db.prepare_cached(sql)?.exists(params![
            self.known_at,
            count,
            self.shows_derived
        ])?)
    }

    /// How a predicate has been declared, if at all. One that has not holds many values.
    pub fn cardinality(&self, predicate: &str) -> Result<Option<Cardinality>> {
        if let Some(known) = self.cardinalities.borrow().get(predicate) {
            return Ok(*known);
        }
        let sql = "SELECT is_single FROM cardinalities WHERE predicate = ? AND recorded_at <= ? ORDER BY clock DESC, origin DESC LIMIT 1";
        let is_single = self
            .db
            .prepare_cached(sql)?
            .query_row(params![predicate_key(predicate), self.known_at], |row| row.get(0))
            .optional()?;
        let cardinality = is_single
            .map(|is_single| if is_single { Cardinality::Single } else { Cardinality::Multi });
        self.cardinalities.borrow_mut().insert(predicate.to_owned(), cardinality);
        Ok(cardinality)
    }

    fn is_single(&self, predicate: &str) -> Result<bool> {
        Ok(self.cardinality(predicate)? == Some(Cardinality::Single))
    }

    /// The windows that a resolved entity is the subject of.
    pub(crate) fn outgoing(&self, entity: Entity) -> Result<Vec<Window>> {
        let stated =
            self.windows_in(self.claims_of(entity, claims_where!("subject = ?2"), None)?)?;
        Ok([stated, self.derived().outgoing(entity)?].concat())
    }

    /// Those, and then the ones that it is the object of.
    pub(crate) fn touching(&self, entity: Entity) -> Result<Vec<Window>> {
        let mut windows = self.outgoing(entity)?;
        let mut incoming = self.claims_of(entity, claims_where!("object = ?2"), None)?;
        incoming.retain(|claim| claim.subject != entity);
        for ((subject, predicate), claims) in grouped(incoming) {
            // Another object can end this one only if the predicate is single-valued.
            let found = if self.is_single(&predicate)? {
                self.group(subject, &predicate)?
            } else {
                self.windows_in(claims)?
            };
            windows.extend(found.into_iter().filter(|window| window.first().object == entity));
        }
        windows.extend(self.derived().incoming(entity)?);
        Ok(windows)
    }

    /// The stated windows of one resolved subject and predicate.
    pub(crate) fn group(&self, subject: Entity, predicate: &str) -> Result<Vec<Window>> {
        self.windows_in(self.claims_of(
            subject,
            claims_where!("subject = ?2 AND predicate = ?3"),
            Some(predicate),
        )?)
    }

    pub(crate) fn windows_for(&self, triple: &Triple) -> Result<Vec<Window>> {
        let Some((subject, object)) =
            self.names.find(&triple.subject)?.zip(self.names.find(&triple.object)?)
        else {
            return Ok(Vec::new());
        };
        let mut windows = self.group(subject, &predicate_key(&triple.predicate))?;
        windows.retain(|window| window.first().object == object);
        Ok(windows)
    }

    /// The windows that these claims are part of, in the claims' order.
    fn windows_of(&self, claims: Vec<Claim>) -> Result<Vec<Window>> {
        let places: HashMap<i64, usize> = claims.iter().map(|claim| claim.no).zip(0..).collect();
        let place = |window: &Window| {
            window.claims.iter().filter_map(|claim| places.get(&claim.no).copied()).min()
        };
        let mut windows = Vec::new();
        for (subject, predicate) in grouped(claims).into_keys() {
            windows.extend(
                self.group(subject, &predicate)?
                    .into_iter()
                    .filter(|window| place(window).is_some()),
            );
        }
        windows.sort_by_key(place);
        Ok(windows)
    }

    fn windows_in(&self, claims: Vec<Claim>) -> Result<Vec<Window>> {
        let mut all = Vec::new();
        for ((_, predicate), claims) in grouped(claims) {
            all.extend(windows(claims, self.is_single(&predicate)?));
        }
        Ok(all)
    }

    /// Runs a query for claims once for each spelling of an entity.
    fn claims_of(&self, entity: Entity, sql: &str, predicate: Option<&str>) -> Result<Vec<Claim>> {
        let mut claims = Vec::new();
        for spelling in self.names.spellings(entity)? {
            claims.extend(match &predicate {
                Some(predicate) => self.claims(sql, &[&spelling.0, predicate])?,
                None => self.claims(sql, &[&spelling.0])?,
            });
        }
        Ok(claims)
    }

    fn claims(&self, sql: &str, values: &[&dyn ToSql]) -> Result<Vec<Claim>> {
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(&*[&[&self.known_at as &dyn ToSql], values].concat())?;
        let mut claims = Vec::new();
        while let Some(row) = rows.next()? {
            let claim = Claim {
                no: row.get(0)?,
                subject: self.names.resolve(Entity(row.get(1)?))?,
                predicate: row.get(2)?,
                object: self.names.resolve(Entity(row.get(3)?))?,
                from: row.get::<_, Option<Time>>(4)?.map_or(Edge::Always, Edge::At),
                to: row.get::<_, Option<Time>>(5)?.map_or(Edge::Never, Edge::At),
                successor: None,
                reopened_at: None,
                order: (row.get(6)?, row.get(7)?),
                recorded_at: row.get(8)?,
                confidence: row.get(9)?,
                has_evidence: row.get(10)?,
                confirms: row.get(12)?,
            };
            let claim = self.derived().follow(claim)?;
            claims.extend(if row.get(11)? { self.close(claim)? } else { Some(claim) });
        }
        Ok(claims)
    }

    /// The facts of the windows that held at `as_of`, or of all that ever held.
    pub(crate) fn facts(&self, windows: Vec<Window>, as_of: Option<Time>) -> Result<Vec<Fact>> {
        let held =
            |window: &&Window| as_of.map_or(window.from < window.to, |time| window.contains(time));
        windows.iter().filter(held).map(|window| self.fact(window)).collect()
    }

    pub(crate) fn triple(&self, claim: &Claim) -> Result<Triple> {
        Ok(Triple::new(
            self.names.name(claim.subject)?,
            &claim.predicate,
            self.names.object(&claim.predicate, claim.object)?,
        ))
    }

    pub(crate) fn fact(&self, window: &Window) -> Result<Fact> {
        let mut claims: Vec<&Claim> = window.claims.iter().collect();
        claims.sort_by_key(|claim| claim.order);
        let mut fact = Fact {
            id: FactId::of(window),
            triple: self.triple(window.first())?,
            valid_from: window.from.time(),
            valid_to: window.to.time(),
            replaced_by: window
                .replaced_by
                .map(|object| self.names.object(&window.first().predicate, object))
                .transpose()?,
            recorded_at: claims
                .iter()
                .fold(window.first().recorded_at, |first, claim| first.min(claim.recorded_at)),
            confidence: claims.iter().rev().find_map(|claim| claim.confidence),
            evidence: Vec::new(),
            quotes: Vec::new(),
            derived: false,
            version: None,
            commit: None,
        };
        if let Some(no) = window.first().derivation() {
            return self.derived().complete(fact, no);
        }
        if let Some(no) = window.first().confirms {
            let Fact { version, commit, .. } = self.derived().complete(fact.clone(), no)?;
            (fact.version, fact.commit) = (version, commit);
        }
        let mut cited = HashSet::new();
        for claim in claims.iter().filter(|claim| claim.has_evidence) {
            let mut statement = self.db.prepare_cached(
                "SELECT drawer, quote FROM evidence WHERE assertion = ? ORDER BY rowid",
            )?;
            for row in statement.query_map([claim.no], |row| {
                Ok((EvidenceId(row.get(0)?), row.get::<_, Option<String>>(1)?))
            })? {
                let (drawer, quote) = row?;
                fact.evidence.extend(cited.insert(drawer).then_some(drawer));
                fact.quotes.extend(
                    quote
                        .map(|text| Quote { drawer, text: (self.names.mask)(text) })
                        .filter(|quote| !fact.quotes.contains(quote)),
                );
            }
        }
        Ok(fact)
    }
}

fn grouped(claims: Vec<Claim>) -> BTreeMap<(Entity, String), Vec<Claim>> {
    let mut groups: BTreeMap<_, Vec<Claim>> = BTreeMap::new();
    for claim in claims {
        groups.entry((claim.subject, claim.predicate.clone())).or_default().push(claim);
    }
    groups
}
