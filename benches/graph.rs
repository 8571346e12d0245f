//! Questions to a knowledge graph of a million facts, through `Palace`.

#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

use std::cell::Cell;
use std::hint::black_box;
use std::path::Path;

use criterion::Criterion;
use loci_graph::{Assertion, Cardinality, Recorder, Stamp, Start};
use loci_palace::{FactQuery, FactQuestion, Moment, Palace, Time, Triple};

const FACTS: u64 = 1_000_000;

/// Each is the subject of 50 facts and the object of 50.
const ENTITIES: u64 = 20_000;

const PREDICATES: [&str; 5] = ["uses", "calls", "owns", "reviews", "hosted_on"];

fn entity(number: u64) -> String {
    format!("service-{}", number % ENTITIES)
}

fn day(number: u64) -> Time {
    Time::from_millis(1_577_836_800_000 + 86_400_000 * number.cast_signed())
}

/// In one transaction, and in rounds, so that an entity's facts lie far apart on disk.
fn fill(folder: &Path) {
    drop(Palace::create(folder).unwrap());
    let mut db = rusqlite::Connection::open(folder.join("palace.db")).unwrap();
    db.pragma_update(None, "cache_size", -1_000_000).unwrap();
    let tx = db.transaction().unwrap();
    let clock = Cell::new(0_i64);
    let stamp = || {
        clock.update(|clock| clock + 1);
        Ok(Stamp { id: i128::from(clock.get()).to_be_bytes(), clock: clock.get(), origin: 1 })
    };
    let recorder = Recorder::new(&tx, day(2000), &stamp);
    recorder.declare("hosted_on", Cardinality::Single).unwrap();
    for number in 0..FACTS {
        let round = number / ENTITIES;
        let predicate = PREDICATES[round as usize % PREDICATES.len()];
        let mut assertion = Assertion::new(Triple::new(
            entity(number),
            predicate,
            entity(number + 1 + round * round * 7),
        ));
        assertion.from = Start::At(day(round * 30));
        recorder.assert(&assertion).unwrap();
    }
    tx.commit().unwrap();
}

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    fill(scratch.path());
    let palace = Palace::open(scratch.path()).unwrap();
    let graph = palace.facts();
    assert_eq!(palace.status().unwrap().facts, FACTS);
    assert_eq!(graph.all(Some(&entity(7))).unwrap().len(), 100);

    // Another entity each time, so that the page cache does not flatter it.
    let turn = Cell::new(0);
    let next = || entity(turn.replace(turn.get() + 7919));
    let then = Moment { as_of: Some(day(1000)), known_at: None };
    let ask = |about| graph.query(&FactQuery { about, moment: then, limit: None }).unwrap();
    let mut criterion = Criterion::default().configure_from_args();
    criterion.bench_function("query as of a date", |b| {
        b.iter(|| black_box(ask(FactQuestion::Holding(Some(next())))))
    });
    criterion
        .bench_function("timeline", |b| b.iter(|| black_box(graph.all(Some(&next())).unwrap())));
    criterion.bench_function("path", |b| {
        b.iter(|| black_box(ask(FactQuestion::Path { from: next(), to: next() })))
    });
    criterion.final_summary();
}
