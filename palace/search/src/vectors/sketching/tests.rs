//! Made-up vectors, enough for two segments, against an exact scan.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use loci_core::DrawerNo;
use loci_store::{Folder, LockWait, Store, open_store};
use tempfile::TempDir;

use super::*;
use crate::allowed::Allowed;
use crate::vectors::{dot, pack};

const TOPICS: u64 = 300;

/// One of some topics, far from the origin as some models' vectors are.
fn vector(no: u64) -> Vec<f32> {
    let noise = |seed: u64, at: u64| {
        let mixed = (seed * 64 + at + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 56) as f32 / 255.0
    };
    let vector =
        Vec::from_iter((0..36).map(|at| noise(no % TOPICS, at) + 0.4 * noise(TOPICS + no, at)));
    let length = dot(&vector, &vector).sqrt();
    vector.iter().map(|number| number / length).collect()
}

fn open(folder: &Path) -> (Vectors, Store) {
    let store = open_store(&Folder::new(folder).unwrap(), LockWait::Long, |_| Vec::new()).unwrap();
    (Vectors::create(&folder.join("vectors"), &store).unwrap(), store)
}

/// Each drawer has one passage, of its own number.
struct Index {
    vectors: Vectors,
    all: Vec<(DrawerNo, Vec<f32>)>,
    kept: (Store, TempDir),
}

impl Index {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (vectors, store) = open(scratch.path());
        Self { vectors, all: Vec::new(), kept: (store, scratch) }
    }

    fn grow_to(&mut self, count: u64) {
        self.fill_to(count);
        self.vectors.sketching().sketch_all().unwrap();
    }

    fn fill_to(&mut self, count: u64) {
        let tx = self.vectors.db.unchecked_transaction().unwrap();
        for no in self.all.len() as u64 + 1..=count {
            let packed = pack(&vector(no));
            tx.run("INSERT INTO vectors VALUES (?1, ?1, ?2)", (no, &packed)).unwrap();
            tx.run("INSERT INTO passages VALUES (?1, ?1, 0, 0, ?1)", [no]).unwrap();
            self.all.push((DrawerNo(no), loci_core::from_halves(&packed)));
        }
        tx.commit().unwrap();
    }

    fn assert_finds_the_nearest(&self, keeps: impl Fn(u64) -> bool) {
        let kept = Vec::from_iter(self.all.iter().filter(|(no, _)| keeps(no.0)));
        let allowed = Allowed::Only(kept.iter().map(|(no, _)| *no).collect());
        let query = vector(TOPICS * 5000);
        let mut exact = Vec::from_iter(kept.iter().map(|(no, vector)| (-dot(&query, vector), *no)));
        exact.select_nth_unstable_by(10, |a, b| a.0.total_cmp(&b.0));
        let found = self.vectors.nearest(&query, &allowed, 200).unwrap();
        assert!(found.len() == 200 && found.iter().all(|no| keeps(no.0)));
        assert!(exact[..10].iter().filter(|(_, no)| found.contains(no)).count() >= 9);
    }

    fn files(&self) -> HashSet<PathBuf> {
        let paths = fs::read_dir(&self.vectors.path).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|it| it == "sketches")).collect()
    }

    fn sketches(&self) -> Sketches {
        self.vectors.state().unwrap().sketches
    }
}

#[test]
fn the_tail_takes_whole_blocks_and_the_rest_are_compared() {
    let mut index = Index::new();
    for (count, sketched) in [(2000, 0), (2100, 2080), (2200, 2080), (2700, 2688)] {
        index.grow_to(count);
        assert_eq!(index.sketches().last(), sketched);
        index.assert_finds_the_nearest(|no| no % 2 == 0);
    }

    let tail = index.files().into_iter().next().unwrap();
    fs::write(&tail, [fs::read(&tail).unwrap(), b"what a kill left".to_vec()].concat()).unwrap();
    index.vectors.sketching().drop_stray_sketches().unwrap();
    assert!(!tail.exists() && index.sketches().last() == 2688);

    index.files().iter().for_each(|file| fs::remove_file(file).unwrap());
    index.vectors.db.run("DELETE FROM passages WHERE no > 1000", []).unwrap();
    index.vectors.sketching().sketch_all().unwrap();
    assert!(!index.vectors.sketching().lacks_sketches().unwrap(), "too few are left for a tail");
}

#[test]
fn segments_serve_any_filter_and_outlast_damage_and_forgetting() {
    let mut index = Index::new();
    index.grow_to(3000);
    index.grow_to(2 * Segment::SIZE + 3008);
    assert_eq!((index.files().len(), index.sketches().count()), (3, index.all.len() as u64));
    assert!(!index.vectors.sketching().lacks_sketches().unwrap());
    index.assert_finds_the_nearest(|_| true);
    index.assert_finds_the_nearest(|no| (130_000..133_000).contains(&no));
    // All over the palace, and on other topics than the query.
    index.assert_finds_the_nearest(|no| no % 30 == 7);

    // A kill leaves a file that no description has.
    let before = index.files();
    fs::write(index.vectors.path.join("half.sketches"), "half").unwrap();
    index.vectors.db.run("DELETE FROM passages WHERE no <= ?", [Segment::SIZE - 1001]).unwrap();
    index.all.drain(..Segment::SIZE as usize - 1001);
    index.vectors.sketching().drop_stray_sketches().unwrap();
    let anew = Vec::from_iter(index.files().difference(&before).cloned());
    assert_eq!(
        (anew.len(), index.files().len()),
        (1, 3),
        "only the segment that had them is replaced"
    );
    assert_eq!(index.sketches().count(), index.all.len() as u64);
    let first = |no| no <= Segment::SIZE;
    index.assert_finds_the_nearest(first);

    let length = anew[0].metadata().unwrap().len();
    fs::write(&anew[0], vec![0xff; length as usize]).unwrap();
    assert!(!index.sketches().are_intact(&index.vectors.path));
    index.vectors.nearest(&vector(1), &Allowed::all_but(&[]), 10).unwrap();
    File::options().write(true).open(&anew[0]).unwrap().set_len(100).unwrap();
    assert!(index.vectors.sketching().lacks_sketches().unwrap());
    index.assert_finds_the_nearest(first);
    index.vectors.sketching().sketch_all().unwrap();
    assert!(index.sketches().are_intact(&index.vectors.path));

    index.vectors.db.run("DELETE FROM passages WHERE no <= ?", [Segment::SIZE]).unwrap();
    index.vectors.sketching().drop_stray_sketches().unwrap();
    assert_eq!(index.files().len(), 2);
}

/// It runs itself as the process that is killed, each time as soon as that has begun a new file.
#[test]
fn kills_while_sealing_leave_an_index_that_answers_and_mends() {
    if let Some(folder) = std::env::var_os("SKETCH_IN") {
        return open(folder.as_ref()).0.sketching().sketch_all().unwrap();
    }
    let mut index = Index::new();
    index.grow_to(3000);
    index.fill_to(Segment::SIZE + 3008);
    for _ in 0..2 {
        let before = index.files();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .arg("kills_while_sealing")
            .env("SKETCH_IN", index.kept.1.path())
            .stdout(Stdio::null());
        let mut child = child.spawn().unwrap();
        while index.files().is_subset(&before) && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(index.sketches().are_intact(&index.vectors.path));
        index.assert_finds_the_nearest(|no| no % 30 == 7);
    }
    index.vectors.sketching().drop_stray_sketches().unwrap();
    assert_eq!((index.files().len(), index.sketches().count()), (2, index.all.len() as u64));
    index.assert_finds_the_nearest(|_| true);
}
