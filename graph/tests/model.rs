//! Random histories, arriving in shuffled order, against a model that looks at one instant at a time.
#![cfg(test)]

use std::collections::BTreeSet;

use loci_graph::{
    Assertion, Cardinality, Fact, Graph, MIGRATIONS, Recorder, Stamp, Start, Time, Triple,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rusqlite::Connection;

/// Both axes run from 0 to just under this. -1 stands for "before anything", and this for "never".
const DAYS: i64 = 8;

/// `x` can become an alias of `a`, and `y` of `x` or `b`.
const NAMES: [&str; 5] = ["a", "b", "c", "x", "y"];
const PREDICATES: [&str; 2] = ["p", "q"];

type Names = (usize, usize, usize);

#[derive(Debug, Clone, Copy)]
enum Action {
    Assert(Names, i64, i64),
    End(Names, i64),
    Supersede(Names, usize, i64),
    Retract(Names),
    Declare(usize, bool),
    Alias(usize, Option<usize>),
}

/// `clock` is its place in the order of recording, which is not that of arrival.
#[derive(Debug, Clone, Copy)]
struct Statement {
    action: Action,
    recorded: i64,
    clock: i64,
}

fn triple((subject, predicate, object): Names) -> Triple {
    Triple::new(NAMES[subject], PREDICATES[predicate], NAMES[object])
}

/// Returns whether the statement was accepted.
fn record(db: &Connection, Statement { action, recorded, clock }: Statement) -> bool {
    let calls = std::cell::Cell::new(0);
    let stamp = || {
        calls.set(calls.get() + 1);
        let clock = clock * 10 + calls.get();
        Ok(Stamp { id: i128::from(clock).to_be_bytes(), clock, origin: 1 })
    };
    let (recorder, day) =
        (Recorder::new(db, Time::from_millis(recorded), &stamp), Time::from_millis);
    let assertion = |names, from, to| {
        let mut assertion = Assertion::new(triple(names));
        assertion.from = if from < 0 { Start::Unknown } else { Start::At(day(from)) };
        assertion.to = (to < DAYS).then(|| day(to));
        assertion
    };
    match action {
        Action::Assert(names, from, to) => recorder.assert(&assertion(names, from, to)).is_ok(),
        Action::End(names, at) => recorder.end(&triple(names), day(at)).is_ok(),
        Action::Supersede((s, p, old), new, at) => {
            recorder.supersede(NAMES[old], &assertion((s, p, new), at, DAYS)).is_ok()
        }
        Action::Retract(names) => recorder.retract(&triple(names), None).is_ok(),
        Action::Declare(p, single) => recorder
            .declare(PREDICATES[p], if single { Cardinality::Single } else { Cardinality::Multi })
            .is_ok(),
        Action::Alias(name, Some(entity)) => recorder.alias(NAMES[name], NAMES[entity]).is_ok(),
        Action::Alias(name, None) => recorder.unalias(NAMES[name]).is_ok(),
    }
}

struct Asserted {
    names: Names,
    from: i64,
    to: i64,
    by: Statement,
    /// (recorded, end, the assertion that took over); a retraction ends it before everything.
    closures: Vec<(i64, i64, Option<usize>)>,
}

const RETRACTED: i64 = -2;

#[derive(Default)]
struct Model {
    asserted: Vec<Asserted>,
    settings: Vec<Statement>,
}

impl Model {
    fn setting<T>(&self, known: i64, pick: impl Fn(Action) -> Option<T>) -> Option<T> {
        let known = self.settings.iter().filter(|statement| statement.recorded <= known);
        known
            .filter_map(|statement| Some((statement.clock, pick(statement.action)?)))
            .max_by_key(|(clock, _)| *clock)
            .map(|(_, value)| value)
    }

    fn resolve(&self, name: usize, known: i64) -> usize {
        let target = self.setting(known, |action| {
            if let Action::Alias(alias, target) = action
                && alias == name
            {
                Some(target)
            } else {
                None
            }
        });
        target.flatten().map_or(name, |target| self.resolve(target, known))
    }

    fn resolved(&self, (s, p, o): Names, known: i64) -> Names {
        (self.resolve(s, known), p, self.resolve(o, known))
    }

    /// The ends that stand, and those that a retraction undid. `is_own` is false for a retracted
    /// successor's, of which only supersessions are handed back.
    fn ends(&self, asserted: &Asserted, known: i64, is_own: bool) -> [Vec<i64>; 2] {
        let [mut standing, mut undone] = [Vec::new(), Vec::new()];
        for &(_, end, next) in asserted.closures.iter().filter(|closure| closure.0 <= known) {
            match next.map(|next| &self.asserted[next]) {
                Some(next) if next.closures.iter().any(|it| it.0 <= known && it.1 == RETRACTED) => {
                    standing.extend(self.ends(next, known, false)[0].iter().map(|it| end.max(*it)));
                    undone.push(end);
                }
                next => standing.extend((is_own || next.is_some()).then_some(end)),
            }
        }
        [standing, undone]
    }

    /// By what was stated about its triple alone.
    fn stated_end(&self, asserted: &Asserted, known: i64) -> i64 {
        if asserted.by.recorded > known {
            return RETRACTED;
        }
        let [standing, undone] = self.ends(asserted, known, true);
        let again = self.asserted.iter().filter(|again| {
            self.resolved(again.names, known) == self.resolved(asserted.names, known)
                && again.from > asserted.from
                && undone.iter().any(|end| again.from >= *end)
                && self.stated_end(again, known) != RETRACTED
        });
        again.map(|again| again.from).chain(standing).fold(asserted.to, i64::min)
    }

    fn end(&self, asserted: &Asserted, known: i64) -> i64 {
        let (s, p, o) = self.resolved(asserted.names, known);
        let is_single = self.setting(known, |action| {
            if let Action::Declare(declared, single) = action
                && declared == p
            {
                Some(single)
            } else {
                None
            }
        });
        let rivals = self.asserted.iter().filter(|rival| {
            let (rs, rp, ro) = self.resolved(rival.names, known);
            let is_later = (rival.from, rival.by.clock) > (asserted.from, asserted.by.clock);
            is_single == Some(true)
                && (rs, rp) == (s, p)
                && ro != o
                && is_later
                && rival.from < self.stated_end(rival, known)
        });
        rivals.map(|rival| rival.from).fold(self.stated_end(asserted, known), i64::min)
    }

    fn holding(&self, day: i64, known: i64) -> BTreeSet<Names> {
        let held = self
            .asserted
            .iter()
            .filter(|asserted| (asserted.from..self.end(asserted, known)).contains(&day));
        held.map(|asserted| self.resolved(asserted.names, known)).collect()
    }

    fn live(&self, names: Names) -> Vec<usize> {
        let is_live = |asserted: &Asserted| {
            self.resolved(asserted.names, DAYS) == self.resolved(names, DAYS)
                && self.stated_end(asserted, DAYS) != RETRACTED
        };
        (0..self.asserted.len()).filter(|at| is_live(&self.asserted[*at])).collect()
    }

    /// The assertions of the unbroken run of days that an end on `day` would close.
    fn seen_by_end(&self, names: Names, day: i64) -> Vec<usize> {
        let holds = |day| self.holding(day, DAYS).contains(&self.resolved(names, DAYS));
        let first = (-1..day).rev().take_while(|day| holds(*day)).last().unwrap_or(day);
        let after = (day..DAYS).find(|day| !holds(*day)).unwrap_or(DAYS);
        let place = |asserted: &Asserted| asserted.from.min(self.end(asserted, DAYS));
        self.live(names)
            .into_iter()
            .filter(|at| (first..=after).contains(&place(&self.asserted[*at])))
            .collect()
    }

    fn close(&mut self, seen: &[usize], recorded: i64, end: i64, next: Option<usize>) -> bool {
        seen.iter().for_each(|at| self.asserted[*at].closures.push((recorded, end, next)));
        !seen.is_empty()
    }

    fn record(&mut self, by: Statement) -> bool {
        let asserted = |names, from, to| Asserted { names, from, to, by, closures: Vec::new() };
        match by.action {
            Action::Assert(_, from, to) if to <= from => return false,
            Action::Assert(names, from, to) => self.asserted.push(asserted(names, from, to)),
            Action::End(names, day) => {
                return self.close(&self.seen_by_end(names, day), by.recorded, day, None);
            }
            Action::Supersede(names @ (s, p, old), new, day) => {
                if self.resolve(old, DAYS) == self.resolve(new, DAYS)
                    || !self.close(
                        &self.seen_by_end(names, day),
                        by.recorded,
                        day,
                        Some(self.asserted.len()),
                    )
                {
                    return false;
                }
                self.asserted.push(asserted((s, p, new), day, DAYS));
            }
            Action::Retract(names) => {
                return self.close(&self.live(names), by.recorded, RETRACTED, None);
            }
            Action::Alias(name, None) if self.resolve(name, DAYS) == name => return false,
            Action::Declare(..) | Action::Alias(..) => self.settings.push(by),
        }
        true
    }
}

/// A history in the order of recording, and the same in another order.
fn histories(with_closures: bool) -> impl Strategy<Value = (Vec<Statement>, Vec<Statement>)> {
    let names = || {
        (
            prop_oneof![4 => Just(0), 2 => Just(3), 1 => Just(1)],
            prop_oneof![4 => Just(0), 1 => Just(1)],
            0..5_usize,
        )
    };
    let closures = prop_oneof![
        3 => (names(), 0..DAYS).prop_map(|(names, at)| Action::End(names, at)),
        3 => (names(), 0..5_usize, 0..DAYS).prop_map(|(names, new, at)| Action::Supersede(names, new, at)),
        1 => names().prop_map(Action::Retract),
        1 => (3..5_usize).prop_map(|name| Action::Alias(name, None)),
    ];
    let action = prop_oneof![
        10 => (names(), -1..DAYS, prop_oneof![3 => Just(DAYS), 1 => 0..DAYS]).prop_map(|(names, from, to)| Action::Assert(names, from, to)),
        2 => (0..2_usize, prop::bool::weighted(0.8)).prop_map(|(predicate, single)| Action::Declare(predicate, single)),
        2 => prop::sample::select(&[(3, 0), (4, 3), (4, 1)][..]).prop_map(|(name, entity)| Action::Alias(name, Some(entity))),
        9 => closures,
    ];
    let wanted = move |action: &Action| {
        with_closures
            || matches!(
                action,
                Action::Assert(..) | Action::Declare(..) | Action::Alias(_, Some(_))
            )
    };
    prop::collection::vec((0..DAYS, action), 1..30).prop_flat_map(move |mut actions| {
        actions.retain(|(_, action)| wanted(action));
        actions.sort_by_key(|(recorded, _)| *recorded);
        let history: Vec<_> = actions
            .into_iter()
            .zip(1..)
            .map(|((recorded, action), clock)| Statement { action, recorded, clock })
            .collect();
        (Just(history.clone()), Just(history).prop_shuffle())
    })
}

fn database() -> Connection {
    let db = Connection::open_in_memory().unwrap();
    db.execute_batch(&MIGRATIONS.concat()).unwrap();
    db
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn agrees_with_the_model_on_both_axes((_, shuffled) in histories(true)) {
        let (db, mut model) = (database(), Model::default());
        for statement in shuffled {
            prop_assert_eq!(record(&db, statement), model.record(statement), "{:?}", statement);
        }
        for known in 0..DAYS {
            let graph = Graph::known_at(&db, Time::from_millis(known));
            for day in -1..DAYS {
                let holding = model.holding(day, known);
                for name in (0..NAMES.len()).filter(|name| model.resolve(*name, known) == model.resolve(*name, DAYS)) {
                    let entity = model.resolve(name, known);
                    let expected: Vec<Triple> = holding.iter().filter(|(s, _, o)| [*s, *o].contains(&entity)).map(|names| triple(*names)).collect();
                    let mut found: Vec<Triple> = graph.about(NAMES[name], Some(Time::from_millis(day))).unwrap().into_iter().map(|fact| fact.triple).collect();
                    found.sort();
                    prop_assert_eq!(found, expected, "{} on day {}, as known on day {}", NAMES[name], day, known);
                }
            }
            let stats = graph.stats(Time::from_millis(3)).unwrap();
            prop_assert_eq!((stats.current as usize, stats.facts), (model.holding(3, known).len(), graph.count_facts().unwrap()));
        }
    }

    /// Ends and retractions are left out, since they apply to the assertions that they saw.
    #[test]
    fn the_order_of_arrival_changes_no_window((history, shuffled) in histories(false)) {
        let windows = |statements: Vec<Statement>| {
            let db = database();
            statements.into_iter().for_each(|statement| _ = record(&db, statement));
            let about = |known, name| Graph::known_at(&db, Time::from_millis(known)).about(name, None).unwrap();
            let sorted = |mut facts: Vec<Fact>| {
                facts.sort_by_key(|fact| (fact.triple.clone(), fact.valid_from));
                // An id means something in one graph only.
                Vec::from_iter(facts.into_iter().map(|fact| Fact { id: "0.0..0.".parse().unwrap(), ..fact }))
            };
            (0..DAYS).flat_map(|known| NAMES.map(|name| sorted(about(known, name)))).collect::<Vec<_>>()
        };
        prop_assert_eq!(windows(history), windows(shuffled));
    }
}
