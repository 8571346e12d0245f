//! Appending to the graph. Each statement is checked against all that is known.

mod derivations;
mod erasure;
mod review;

use rusqlite::{Connection, params};
use serde::Serialize;

pub use self::erasure::{Erased, Erasure, Erasures, is_named_after};
pub use self::review::Review;
use crate::Mask;
use crate::error::{GraphError, Result};
use crate::names::{self, Entity, entity_key, predicate_key};
use crate::windows::{Edge, Window};
use crate::{Cardinality, EvidenceId, Fact, Graph, Time, Triple};

/// Names a statement, and orders it among all others on every machine.
#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    /// Unique everywhere.
    pub id: [u8; 16],
    /// Of two statements that conflict, the higher (clock, origin) wins.
    pub clock: i64,
    pub origin: i64,
}

/// When a fact began to hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Start {
    /// When it is recorded, unless the fact holds already.
    #[default]
    Now,
    At(Time),
    /// Before anything else that is known.
    Unknown,
}

/// A statement that a triple holds.
#[derive(Debug, Clone)]
pub struct Assertion {
    pub triple: Triple,
    pub from: Start,
    /// The first instant at which it no longer does.
    pub to: Option<Time>,
    /// From 0 to 1.
    pub confidence: Option<f64>,
    /// Drawers that bear it out, each with its words if they were picked out.
    pub evidence: Vec<(EvidenceId, Option<String>)>,
    /// An opaque key to find it by with [`Graph::latest_in`].
    pub scope: Option<[u8; 16]>,
}

impl Assertion {
    pub fn new(triple: Triple) -> Self {
        Self {
            triple,
            from: Start::Now,
            to: None,
            confidence: None,
            evidence: Vec::new(),
            scope: None,
        }
    }
}

/// What an assertion did.
#[derive(Debug, Clone, Serialize)]
pub struct Recorded {
    pub fact: Fact,
    /// False if it joined a fact that was already known.
    pub is_new: bool,
    /// The facts that it brought to an end.
    pub ended: Vec<Fact>,
    /// Other values that hold alongside a new one, if the predicate's cardinality is undeclared.
    pub alongside: Vec<Fact>,
    /// How its window came out otherwise than its writer may expect.
    #[serde(skip)]
    pub surprises: Vec<String>,
}

impl Recorded {
    /// Names the values that hold alongside it, if any do.
    pub fn describe_alongside(&self) -> Option<String> {
        const NAMED: usize = 5;

        let named = self.alongside.iter().rev().take(NAMED);
        let mut others: Vec<String> = named.map(|fact| format!("\"{}\"", fact.triple)).collect();
        let more = self.alongside.len() - others.len();
        others.extend((more > 0).then(|| format!("{more} more")));
        let verb = if self.alongside.len() == 1 { "holds" } else { "hold" };
        (!others.is_empty()).then(|| format!("{} {verb} as well", others.join(" and ")))
    }

    fn surprises(&self, assertion: &Assertion, now: Time) -> Vec<String> {
        let Fact { triple, valid_to, replaced_by, .. } = &self.fact;
        let replaced = replaced_by.as_ref().zip(*valid_to).filter(|(_, end)| assertion.to.is_none() && *end <= now).map(|(other, end)| {
            format!("\"{triple}\" is not current, since {other} starts later, at {end}; if it should be, give it a later start")
        });
        let outlasts = assertion.to.filter(|to| valid_to.is_none_or(|end| end > *to)).map(|to| {
            format!("\"{triple}\" was already known to hold beyond {to}, and still does; to cut it short, end it")
        });
        [replaced, outlasts].into_iter().flatten().collect()
    }
}

/// Writes within the caller's transaction, which must be rolled back after an error.
pub struct Recorder<'a> {
    pub(crate) db: &'a Connection,
    now: Time,
    stamp: &'a dyn Fn() -> rusqlite::Result<Stamp>,
    mask: Mask,
}

impl<'a> Recorder<'a> {
    /// `stamp` is called once for each statement, and can journal it.
    pub fn new(
        db: &'a Connection,
        now: Time,
        stamp: &'a dyn Fn() -> rusqlite::Result<Stamp>,
    ) -> Self {
        Self { db, now, stamp, mask: |text| text }
    }

    /// Like [`Graph::masked`], for the facts that it returns.
    #[must_use]
    pub fn masked(self, mask: Mask) -> Self {
        Self { mask, ..self }
    }

    /// Removes every citation of a drawer that was forgotten, with its quotes. The facts stay.
    pub fn withdraw(&self, drawer: EvidenceId) -> Result<()> {
        self.db.execute("DELETE FROM evidence WHERE drawer = ?", [drawer.0])?;
        Ok(())
    }

    pub(crate) fn graph(&self) -> Graph<'a> {
        Graph::new(self.db).stated().masked(self.mask)
    }

    /// Records that a triple holds. A repeat with a start of its own is kept as it is: a value that
    /// arrives later may end the first assertion and not the second. One without only confirms.
    pub fn assert(&self, assertion: &Assertion) -> Result<Recorded> {
        let mut assertion = assertion.clone();
        if assertion.from == Start::Now && assertion.to.is_none() {
            let windows = self.graph().windows_for(&assertion.triple)?;
            if let Some(window) = windows.iter().find(|window| window.contains(self.now)) {
                assertion.from = window.from.time().map_or(Start::Unknown, Start::At);
            }
        }
        self.outcome(self.insert(&assertion)?, &assertion)
    }

    /// Refuses a time for an end that is likelier a slip than meant: one that would erase a fact, or
    /// cut a window that is over and leave a later one open.
    pub fn check_end(&self, triple: &Triple, at: Time) -> Result<()> {
        let (window, now) = (self.window_at(triple, at)?, Edge::At(self.now));
        let open = self.existing(triple)?.into_iter().find(|it| it.to > now.max(it.from));
        let triple = Box::new(self.graph().triple(window.first())?);
        if window.from == Edge::At(at) {
            return Err(GraphError::EndAtStart { triple, start: at });
        }
        match open.and_then(|open| open.from.time()) {
            Some(start) if window.to <= now => Err(GraphError::EarlierWindow { triple, start }),
            _ => Ok(()),
        }
    }

    /// Ends the fact that holds at `at`.
    pub fn end(&self, triple: &Triple, at: Time) -> Result<Fact> {
        let window = self.window_at(triple, at)?;
        self.close(std::slice::from_ref(&window), Some(at), None)?;
        self.fact_with(window.first().no, triple)
    }

    /// Ends the fact with the `old` object where `new` starts, and records that one replaced the other.
    pub fn supersede(&self, old: &str, new: &Assertion) -> Result<Recorded> {
        let old = Triple { object: old.to_owned(), ..new.triple.clone() };
        let at = self.start(new).ok_or_else(|| {
            GraphError::Invalid(
                "a replacement needs a start; give the time of the change".to_owned(),
            )
        })?;
        let window = self.window_at(&old, at)?;
        if self.graph().names.find(&new.triple.object)? == Some(window.first().object) {
            return Err(GraphError::Invalid(format!(
                "{:?} cannot replace itself; name another value",
                old.object
            )));
        }
        let old_scope = self.scope_of(window.first().no)?;
        let no = self.insert(&Assertion { scope: new.scope.or(old_scope), ..new.clone() })?;
        self.close(std::slice::from_ref(&window), Some(at), Some(no))?;
        Ok(Recorded {
            ended: vec![self.fact_with(window.first().no, &old)?],
            ..self.outcome(no, new)?
        })
    }

    /// Records that a triple never held: at all, or in its window at `at`. Returns those facts.
    /// What they alone had ended holds on.
    pub fn retract(&self, triple: &Triple, at: Option<Time>) -> Result<Vec<Fact>> {
        let mut windows = self.existing(triple)?;
        if let Some(at) = at {
            windows.retain(|window| window.contains(at));
            if windows.is_empty() {
                return Err(GraphError::Invalid(format!(
                    "\"{triple}\" did not hold at {at}; give a time within the window to retract"
                )));
            }
        }
        let facts = windows.iter().map(|window| self.graph().fact(window)).collect();
        self.close(&windows, None, None)?;
        facts
    }

    /// Declares how many values a predicate holds, for its past facts too.
    pub fn declare(&self, predicate: &str, cardinality: Cardinality) -> Result<()> {
        let key = predicate_key(predicate);
        names::check("predicate", predicate, &key)?;
        let Stamp { id, clock, origin } = (self.stamp)()?;
        let row = params![key, clock, origin, id, cardinality == Cardinality::Single, self.now];
        self.db.execute("INSERT INTO cardinalities VALUES (?, ?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    /// Makes `name` another name for `entity`. Their facts are read as one entity's.
    pub fn alias(&self, name: &str, entity: &str) -> Result<()> {
        let (alias, target) = (self.entity("alias", name)?, self.entity("entity", entity)?);
        let graph = self.graph();
        let mut trail = vec![target];
        while let Some(next) =
            graph.names.target(trail[trail.len() - 1])?.filter(|next| !trail.contains(next))
        {
            trail.push(next);
        }
        if trail.contains(&alias) {
            return Err(GraphError::Invalid(format!(
                "{entity:?} is already a name for {name:?}; an alias needs two entities"
            )));
        }
        self.point(alias, Some(target))
    }

    /// Makes an alias an entity of its own again, with the facts that were asserted under it.
    pub fn unalias(&self, name: &str) -> Result<()> {
        let graph = self.graph();
        match graph.names.spelled(name)? {
            Some(alias) if graph.names.target(alias)?.is_some() => self.point(alias, None),
            _ => Err(GraphError::NoSuchAlias(name.to_owned())),
        }
    }

    fn scope_of(&self, assertion: i64) -> Result<Option<[u8; 16]>> {
        Ok(self.db.query_row("SELECT scope FROM assertions WHERE no = ?", [assertion], |row| {
            row.get(0)
        })?)
    }

    fn point(&self, alias: Entity, target: Option<Entity>) -> Result<()> {
        let Stamp { id, clock, origin } = (self.stamp)()?;
        let row = params![alias.0, clock, origin, id, target.map(|target| target.0), self.now];
        self.db.execute("INSERT INTO entity_aliases VALUES (?, ?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    /// The row for a name, made if need be.
    fn entity(&self, role: &str, name: &str) -> Result<Entity> {
        let key = entity_key(name);
        names::check(role, name, &key)?;
        if let Some(entity) = self.graph().names.spelled(name)? {
            return Ok(entity);
        }
        let sql = "INSERT INTO entities (id, key, name) VALUES (randomblob(16), ?, ?)";
        Ok(Entity(self.db.prepare_cached(sql)?.insert([&key, name.trim()])?))
    }

    fn start(&self, assertion: &Assertion) -> Option<Time> {
        match assertion.from {
            Start::Now => Some(self.now),
            Start::At(time) => Some(time),
            Start::Unknown => None,
        }
    }

    fn insert(&self, assertion: &Assertion) -> Result<i64> {
        let Assertion { triple, to, confidence, evidence, scope, .. } = assertion;
        let from = self.start(assertion);
        if let Some((start, end)) = from.zip(*to).filter(|(start, end)| end <= start) {
            return Err(GraphError::EndBeforeStart { start, end });
        }
        if let Some(confidence) = confidence.filter(|confidence| !(0.0..=1.0).contains(confidence))
        {
            return Err(GraphError::Invalid(format!(
                "a confidence of {confidence} is out of range; give one from 0 to 1"
            )));
        }
        let predicate = predicate_key(&triple.predicate);
        names::check("predicate", &triple.predicate, &predicate)?;
        let (subject, object) =
            (self.entity("subject", &triple.subject)?, self.entity("object", &triple.object)?);

        let Stamp { id, clock, origin } = (self.stamp)()?;
        let mut statement = self.db.prepare_cached(
            "INSERT INTO assertions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        let no = statement.insert(params![
            id, subject.0, predicate, object.0, from, to, confidence, scope, self.now, clock,
            origin
        ])?;
        for (drawer, quote) in evidence {
            self.db
                .prepare_cached("INSERT INTO evidence VALUES (?, ?, ?)")?
                .execute(params![no, drawer.0, quote])?;
        }
        Ok(no)
    }

    fn close(
        &self,
        windows: &[Window],
        ends_at: Option<Time>,
        successor: Option<i64>,
    ) -> Result<()> {
        let Stamp { id, clock, origin } = (self.stamp)()?;
        let mut statement =
            self.db.prepare_cached("INSERT INTO closures VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        for claim in windows.iter().flat_map(|window| &window.claims) {
            statement
                .execute(params![claim.no, id, ends_at, successor, self.now, clock, origin])?;
        }
        Ok(())
    }

    fn existing(&self, triple: &Triple) -> Result<Vec<Window>> {
        let graph = self.graph();
        match graph.windows_for(triple)? {
            windows if windows.is_empty() => Err(GraphError::NoSuchFact {
                triple: Box::new(triple.clone()),
                near: near(&graph, triple)?,
            }),
            windows => Ok(windows),
        }
    }

    /// The window that an end at `at` would close. One that already ends then may be ended again.
    fn window_at(&self, triple: &Triple, at: Time) -> Result<Window> {
        let windows = self.existing(triple)?;
        let ends_then = || windows.iter().find(|window| window.to == Edge::At(at));
        if let Some(window) = windows.iter().find(|window| window.contains(at)).or_else(ends_then) {
            return Ok(window.clone());
        }
        let later_start =
            windows.iter().filter_map(|window| window.from.time()).find(|start| *start > at);
        let ended_at = windows.iter().filter_map(|window| window.to.time()).max().unwrap_or(at);
        Err(match later_start {
            Some(start) => GraphError::EndBeforeStart { start, end: at },
            None => GraphError::AlreadyEnded {
                triple: Box::new(self.graph().triple(windows[0].first())?),
                ended_at,
            },
        })
    }

    /// The windows of a triple's subject and predicate, with the one that holds assertion `no` apart.
    fn split(&self, no: i64, triple: &Triple) -> Result<(Window, Vec<Window>)> {
        let graph = self.graph();
        let subject = graph.names.find(&triple.subject)?;
        let mut windows = subject
            .map(|subject| graph.group(subject, &predicate_key(&triple.predicate)))
            .transpose()?
            .unwrap_or_default();
        let at = windows.iter().position(|window| window.claims.iter().any(|claim| claim.no == no));
        Ok((windows.remove(at.ok_or(rusqlite::Error::QueryReturnedNoRows)?), windows))
    }

    fn fact_with(&self, no: i64, triple: &Triple) -> Result<Fact> {
        self.graph().fact(&self.split(no, triple)?.0)
    }

    fn outcome(&self, no: i64, assertion: &Assertion) -> Result<Recorded> {
        let (graph, triple) = (self.graph(), &assertion.triple);
        let (own, others) = self.split(no, triple)?;
        let is_new = own.claims.len() == 1;
        let starts_it = own.first().no == no;
        let is_undeclared = graph.cardinality(&triple.predicate)?.is_none();
        let facts = |test: &dyn Fn(&&Window) -> bool| {
            others.iter().filter(test).map(|window| graph.fact(window)).collect::<Result<Vec<_>>>()
        };
        let recorded = Recorded {
            ended: facts(&|other| {
                starts_it && other.to == own.from && other.replaced_by == Some(own.first().object)
            })?,
            alongside: facts(&|other| {
                is_new && is_undeclared && other.from.max(own.from) < other.to.min(own.to)
            })?,
            fact: graph.fact(&own)?,
            is_new,
            surprises: Vec::new(),
        };
        Ok(Recorded { surprises: recorded.surprises(assertion, self.now), ..recorded })
    }
}

/// Up to three facts that a triple which is not one may have been meant as.
fn near(graph: &Graph, wanted: &Triple) -> Result<Vec<Triple>> {
    let mut names = vec![wanted.subject.clone(), wanted.object.clone()];
    names.extend(
        [graph.names.similar_names(&wanted.subject)?, graph.names.similar_names(&wanted.object)?]
            .concat(),
    );
    let alike = |a: &str, b: &str| strsim::jaro_winkler(&entity_key(a), &entity_key(b)).powi(3);
    let mut near = Vec::new();
    for entity in names.iter().filter_map(|name| graph.names.find(name).transpose()) {
        for window in graph.touching(entity?)? {
            let triple = graph.triple(window.first())?;
            let ends = |a, b| alike(&triple.subject, a) + alike(&triple.object, b);
            let either_way = ends(&wanted.subject, &wanted.object)
                .max(ends(&wanted.object, &wanted.subject) - 0.1);
            near.push((
                either_way + alike(&triple.predicate, &predicate_key(&wanted.predicate)),
                triple,
            ));
        }
    }
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    near.dedup_by(|a, b| a.1 == b.1);
    Ok(near
        .into_iter()
        .filter(|(likeness, _)| *likeness >= 1.0)
        .take(3)
        .map(|(_, triple)| triple)
        .collect())
}
