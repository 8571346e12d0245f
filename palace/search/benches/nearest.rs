//! The vector leg of a search, beside an exact scan: `nearest PASSAGES QUERIES COUNT SCRATCH`.
//!
//! The first two are a palace's `vectors.db`. Where the passages are fewer than `COUNT`, the rest are
//! mixtures of three. That serves to time a search, but only real vectors tell its recall.

#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up should stop")]

use std::path::Path;
use std::time::Instant;

use half::f16;
use half::vec::HalfFloatVecExt;
use loci_core::{DrawerNo, from_halves};
use loci_search::{Allowed, Vectors};
use loci_store::{Folder, LockWait, Queries, open_store};
use rusqlite::Connection;

/// As many as a search for ten hits asks for.
const ASKED: usize = 100;

/// An exact scan of more vectors is made for only a few of the queries.
const MOST_COMPARED: u64 = 100_000_000;

type Keeps = fn(u64, u64) -> bool;

/// Drawers come in threads of twenty.
const FILTERS: [(&str, Keeps); 4] = [
    ("All", |_, _| true),
    ("A tenth, of every time", |no, _| no / 20 % 10 == 3),
    ("A tenth, of one time", |no, count| no * 10 / count == 3),
    ("A hundredth, of every time", |no, _| no / 20 % 100 == 3),
];

fn read(file: &str) -> Vec<Vec<f32>> {
    let sql = "SELECT numbers FROM passages p JOIN vectors v ON v.no = p.vector ORDER BY drawer";
    Connection::open(file)
        .unwrap()
        .rows(sql, [], |row| Ok(from_halves(row.get_ref(0)?.as_blob()?)))
        .unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    let add = |sums: [f32; 16], (a, b): (&[f32; 16], &[f32; 16])| {
        std::array::from_fn(|at| sums[at] + a[at] * b[at])
    };
    a.as_chunks().0.iter().zip(b.as_chunks().0).fold([0.0; 16], add).iter().sum()
}

fn nth(real: &[Vec<f32>], no: u64) -> Vec<f16> {
    let other = |odd: u64| &real[(no.wrapping_mul(odd) >> 24) as usize % real.len()];
    let mut vector = real[no as usize % real.len()].clone();
    if no as usize >= real.len() {
        let others = other(0x9e37_79b9_7f4a_7c15).iter().zip(other(0xbf58_476d_1ce4_e5b9));
        vector.iter_mut().zip(others).for_each(|(a, (b, c))| *a += 0.4 * (b - c));
        let scale = dot(&vector, &vector).sqrt().recip();
        vector.iter_mut().for_each(|number| *number *= scale);
    }
    Vec::from_f32_slice(&vector)
}

/// Returns, for each query and filter, the ten nearest.
fn fill(
    file: &Path,
    real: &[Vec<f32>],
    count: u64,
    queries: &[Vec<f32>],
) -> Vec<[Vec<(f32, u64)>; 4]> {
    let (db, mut exact) =
        (Connection::open(file).unwrap(), vec![<[Vec<(f32, u64)>; 4]>::default(); queries.len()]);
    db.execute_batch("PRAGMA synchronous = OFF; BEGIN").unwrap();
    for no in 0..count {
        let bytes = Vec::from_iter(nth(real, no).iter().flat_map(|number| number.to_le_bytes()));
        db.run("INSERT INTO vectors VALUES (?1, ?1, ?2)", (no + 1, &bytes)).unwrap();
        db.run("INSERT INTO passages VALUES (?1 + 1, ?1, 0, 0, ?1 + 1)", [no]).unwrap();
        let (vector, is_kept) = (from_halves(&bytes), FILTERS.map(|(_, keeps)| keeps(no, count)));
        for (query, exact) in queries.iter().zip(&mut exact) {
            let cosine = dot(query, &vector);
            for (best, is_kept) in exact.iter_mut().zip(is_kept) {
                if is_kept && best.get(9).is_none_or(|(tenth, _)| cosine > *tenth) {
                    best.insert(best.partition_point(|(other, _)| *other > cosine), (cosine, no));
                    best.truncate(10);
                }
            }
        }
        if no % 100_000 == 0 {
            db.execute_batch("COMMIT; BEGIN").unwrap();
        }
    }
    db.execute_batch("COMMIT").unwrap();
    exact
}

/// The milliseconds that one thread takes to compare a query with so many vectors in memory.
fn exact_scan(real: &[Vec<f32>], query: &[f32], count: u64) -> f64 {
    let (start, all) = (Instant::now(), real.iter().cycle().take(count as usize));
    std::hint::black_box(all.map(|vector| dot(query, vector)).fold(0.0, f32::max));
    start.elapsed().as_secs_f64() * 1000.0
}

fn main() {
    let args = Vec::from_iter(std::env::args().skip(1).filter(|arg| arg != "--bench"));
    let [passages, queries, count, scratch] = &args[..] else { return };
    let (real, queries, count) = (read(passages), read(queries), count.parse::<u64>().unwrap());
    let scratch = tempfile::tempdir_in(scratch).unwrap();
    let store =
        open_store(&Folder::new(scratch.path()).unwrap(), LockWait::Long, |_| Vec::new()).unwrap();
    let vectors = Vectors::create(scratch.path(), &store).unwrap();
    let compared = &queries[..queries.len().min((MOST_COMPARED / count) as usize)];
    let exact = fill(&scratch.path().join("vectors.db"), &real, count, compared);
    let start = Instant::now();
    vectors.sketching().sketch_all().unwrap();
    let (kind, sealing) =
        (if count as usize > real.len() { "mixed" } else { "real" }, start.elapsed());
    println!(
        "\n| {count} {kind} vectors, sketched in {sealing:.0?} | Median | 95th percentile | Of the exact ten, for {} queries |\n|---|---|---|---|",
        compared.len()
    );
    println!("| An exact scan | {:.0} ms | | |", exact_scan(&real, &queries[0], count));
    for (at, (name, keeps)) in FILTERS.into_iter().enumerate() {
        let allowed = match at {
            0 => Allowed::all_but(&[]),
            _ => Allowed::Only((0..count).filter(|no| keeps(*no, count)).map(DrawerNo).collect()),
        };
        let search = |query: &Vec<f32>| {
            let start = Instant::now();
            (vectors.nearest(query, &allowed, ASKED).unwrap(), start.elapsed())
        };
        // The first round brings the files into the page cache.
        let answers = Vec::from_iter(queries.iter().map(search));
        let mut times = Vec::from_iter(queries.iter().map(|query| search(query).1));
        times.sort();
        let hits = answers.iter().zip(&exact).flat_map(|((found, _), exact)| {
            exact[at].iter().filter(|(_, no)| found.contains(&DrawerNo(*no)))
        });
        let (median, high) = (times[times.len() / 2], times[times.len() * 95 / 100]);
        println!(
            "| {name} | {median:.1?} | {high:.1?} | {:.1}% |",
            10.0 * hits.count() as f64 / exact.len() as f64
        );
    }
}
