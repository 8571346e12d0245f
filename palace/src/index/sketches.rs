//! A sketch of each passage's vector, a bit to a dimension, in a file that is only appended to.
//!
//! Going through a million of them takes a few milliseconds, whatever the filter, and nominates the
//! passages whose real vectors are then compared. A sketch holds the signs of the vector less the
//! centre of all, and two numbers that make the estimate unbiased, as in RaBitQ (Gao and Long, 2024).

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::iter::repeat;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::vectors::dot;
use crate::error::{Blame, Error, Result, at};
use crate::folder::sync_dir;
use crate::id::{self, DrawerNo};
use crate::search::Candidates;

const EXTENSION: &str = "sketches";

/// A record is little-endian words: its drawer and passage, its two numbers, and then its signs.
/// It fills whole lines of the cache, each of which the widest CPUs take in one step.
type Word = [u8; 8];
const LINE: usize = 8;
const HEADER_WORDS: usize = 2;

/// A query keeps this many bits of each dimension.
const PLANES: usize = 3;

/// Describes the part of a file that is complete.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Sketches {
    name: String,
    /// The number of the last passage.
    pub(super) last: u64,
    count: u64,
    centre: Vec<f32>,
    /// How many there were when the centre was taken.
    centred_at: u64,
}

/// Keeps the file mapped from one search to the next.
#[derive(Default)]
pub(super) struct Mapping(RefCell<Option<Mapped>>);

struct Mapped {
    name: String,
    bytes: Mmap,
    /// Each record's drawer. Close together, they let a filter pass over records without reading them.
    drawers: Vec<u32>,
}

impl Sketches {
    /// An empty generation, for about `expected` passages.
    pub(super) fn new(centre: Vec<f32>, expected: u64) -> Self {
        let name = format!("{:032x}.{EXTENSION}", u128::from_be_bytes(id::random()));
        Self { name, last: 0, count: 0, centre, centred_at: expected }
    }

    fn words(&self) -> usize {
        (HEADER_WORDS + self.centre.len().div_ceil(64)).next_multiple_of(LINE)
    }

    fn bytes(&self) -> u64 {
        self.count * (self.words() * size_of::<Word>()) as u64
    }

    fn path(&self, folder: &Path) -> PathBuf {
        folder.join(&self.name)
    }

    /// Whether its file is whole, and the centre was taken from a fair share of the passages.
    pub(super) fn is_sound(&self, folder: &Path) -> bool {
        self.count < 4 * self.centred_at
            && self.path(folder).metadata().is_ok_and(|file| file.len() >= self.bytes())
    }

    /// Has `fill` add passages, in order, and syncs them. Readers go by the old description until
    /// the new one is saved.
    pub(super) fn extend(
        &mut self,
        folder: &Path,
        fill: impl FnOnce(&mut dyn FnMut(u64, DrawerNo, &[f32]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(folder);
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let mut file = BufWriter::new(file.map_err(at(&path))?);
        file.seek(SeekFrom::Start(self.bytes())).map_err(at(&path))?;
        fill(&mut |passage, drawer, vector| {
            file.write_all(self.sketch(passage, drawer, vector)?.as_flattened())
                .map_err(at(&path))?;
            (self.last, self.count) = (passage, self.count + 1);
            Ok(())
        })?;
        file.flush().and_then(|()| file.get_ref().sync_data()).map_err(at(&path))?;
        sync_dir(folder);
        Ok(())
    }

    fn sketch(&self, passage: u64, drawer: DrawerNo, vector: &[f32]) -> Result<Vec<Word>> {
        let rest = self.centred(vector)?;
        let size: f32 = rest.iter().map(|number| number.abs()).sum();
        let (scale, shift) =
            (dot(&rest, &rest) / size.max(f32::MIN_POSITIVE), dot(&rest, &self.centre));
        let pair = |low: u32, high: u32| (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
        let header = [
            pair(drawer.0.try_into().in_index()?, passage.try_into().in_index()?),
            pair(scale.to_bits(), shift.to_bits()),
        ];
        let signs = rest.chunks(64).map(|numbers| bits(numbers, |x| x > 0.0).to_le_bytes());
        Ok(header
            .into_iter()
            .chain(signs)
            .chain(repeat(Word::default()))
            .take(self.words())
            .collect())
    }

    fn centred(&self, vector: &[f32]) -> Result<Vec<f32>> {
        if vector.len() != self.centre.len() {
            return Err(Error::Index("a vector has the wrong length".to_owned()));
        }
        Ok(vector.iter().zip(&self.centre).map(|(number, centre)| number - centre).collect())
    }

    /// The numbers of the `count` passages of candidates that seem nearest to `query`, in no order.
    pub(super) fn nominate(
        &self,
        folder: &Path,
        mapping: &Mapping,
        query: &[f32],
        candidates: &Candidates,
        count: usize,
    ) -> Result<Vec<u32>> {
        let mapped = self.map(folder, mapping.0.take())?;
        let records = mapped.bytes[..self.bytes() as usize].as_chunks().0.as_chunks().0;
        let probe = Probe::new(&self.centred(query)?);
        let best = Scan { probe, records, drawers: &mapped.drawers, candidates, count }.run();
        mapping.0.replace(Some(mapped));
        Ok(best.into_iter().map(|(_, passage)| passage).collect())
    }

    fn map(&self, folder: &Path, kept: Option<Mapped>) -> Result<Mapped> {
        // Checked each time, since reading a mapped page that has been cut off would be a crash.
        let file = File::open(self.path(folder)).in_index()?;
        if file.metadata().in_index()?.len() < self.bytes() {
            return Err(Error::Index("the sketches are truncated".to_owned()));
        }
        if let Some(kept) =
            kept.filter(|kept| kept.name == self.name && kept.drawers.len() as u64 == self.count)
        {
            return Ok(kept);
        }
        // SAFETY: Loci never changes or cuts off the bytes that a description covers.
        let bytes = unsafe { Mmap::map(&file) }.in_index()?;
        let words = bytes[..self.bytes() as usize].as_chunks().0;
        let drawers = words.iter().step_by(self.words()).map(|word| halves(*word).0).collect();
        Ok(Mapped { name: self.name.clone(), bytes, drawers })
    }
}

fn halves(word: Word) -> (u32, u32) {
    let word = u64::from_le_bytes(word);
    (word as u32, (word >> 32) as u32)
}

fn bits(numbers: &[f32], is_set: impl Fn(f32) -> bool) -> u64 {
    numbers.iter().enumerate().map(|(at, number)| u64::from(is_set(*number)) << at).sum()
}

/// A query with each number rounded to one of a few levels, and each bit of the levels in a plane
/// of its own, so that its product with signs is a count of the bits that differ.
struct Probe {
    lines: Vec<Line>,
    step: f32,
    /// The count for signs that have nothing to do with it.
    even: f32,
}

#[derive(Clone, Default)]
struct Line {
    planes: [[u64; LINE]; PLANES],
    /// Leaves out the header.
    mask: [u64; LINE],
}

impl Probe {
    const TOP: f32 = ((1 << PLANES) - 1) as f32;

    fn new(query: &[f32]) -> Self {
        // For eight levels of normally distributed numbers, this step loses the least.
        let step = 0.586 * (dot(query, query) / query.len() as f32).sqrt().max(f32::MIN_POSITIVE);
        let level =
            |number: f32| (number / step + Self::TOP / 2.0).round().clamp(0.0, Self::TOP) as u8;
        let mut lines =
            vec![Line::default(); (HEADER_WORDS + query.len().div_ceil(64)).div_ceil(LINE)];
        for (numbers, word) in query.chunks(64).zip(HEADER_WORDS..) {
            let Line { planes, mask } = &mut lines[word / LINE];
            mask[word % LINE] = u64::MAX;
            for (plane, words) in planes.iter_mut().enumerate() {
                words[word % LINE] = bits(numbers, |x| level(x) >> plane & 1 == 1);
            }
        }
        Self { lines, step, even: Self::TOP * query.len() as f32 / 2.0 }
    }

    /// Its product with a vector of 1 for each set bit and −1 for each other.
    #[inline(always)]
    fn times(&self, record: &[[Word; LINE]]) -> f32 {
        let mut differing = 0;
        for (words, Line { planes, mask }) in record.iter().zip(&self.lines) {
            for at in 0..LINE {
                let signs = u64::from_le_bytes(words[at]) & mask[at];
                for (plane, words) in planes.iter().enumerate() {
                    differing += u64::from((signs ^ words[at]).count_ones()) << plane;
                }
            }
        }
        self.step * (self.even - differing as u32 as f32)
    }
}

struct Scan<'a> {
    probe: Probe,
    records: &'a [[Word; LINE]],
    drawers: &'a [u32],
    candidates: &'a Candidates,
    count: usize,
}

impl Scan<'_> {
    fn run(&self) -> Vec<(f32, u32)> {
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx512f,avx512vpopcntdq")]
            fn with_avx512(scan: &Scan) -> Vec<(f32, u32)> {
                scan.best()
            }
            #[target_feature(enable = "popcnt")]
            fn with_popcnt(scan: &Scan) -> Vec<(f32, u32)> {
                scan.best()
            }
            if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vpopcntdq") {
                // SAFETY: this CPU was just seen to have the instructions.
                return unsafe { with_avx512(self) };
            }
            if is_x86_feature_detected!("popcnt") {
                // SAFETY: as above.
                return unsafe { with_popcnt(self) };
            }
        }
        self.best()
    }

    #[inline(always)]
    fn best(&self) -> Vec<(f32, u32)> {
        let (mut best, mut threshold) = (Vec::new(), f32::MIN);
        for (record, drawer) in self.records.chunks_exact(self.probe.lines.len()).zip(self.drawers)
        {
            if !self.candidates.contains(DrawerNo((*drawer).into())) {
                continue;
            }
            let (scale, shift) = halves(record[0][1]);
            let estimate = f32::from_bits(scale) * self.probe.times(record) + f32::from_bits(shift);
            if estimate > threshold {
                best.push((estimate, halves(record[0][0]).1));
                if best.len() / 2 > self.count {
                    threshold = keep_best(&mut best, self.count);
                }
            }
        }
        keep_best(&mut best, self.count);
        best
    }
}

/// Returns the best estimate that it dropped.
fn keep_best(estimates: &mut Vec<(f32, u32)>, count: usize) -> f32 {
    if estimates.len() <= count {
        return f32::MIN;
    }
    let (dropped, _) = *estimates.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0)).1;
    estimates.truncate(count);
    dropped
}

/// Removes earlier generations. One that a search holds open on Windows stays until the next time.
pub(super) fn remove_others(folder: &Path, current: Option<&Sketches>) {
    let current = current.map(|sketches| sketches.path(folder));
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == EXTENSION)
            && Some(&path) != current.as_ref()
        {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Far from the origin, as some models' vectors are, and of a length that fills no whole word.
    fn vector(seed: u64) -> Vec<f32> {
        let noise = |at: u64| {
            f32::from(id::derive("test", &[&seed.to_le_bytes(), &at.to_le_bytes()])[0]) / 255.0
        };
        let vector: Vec<f32> = (0..200).map(|at| noise(at) + 0.5).collect();
        vector.iter().map(|number| number / dot(&vector, &vector).sqrt()).collect()
    }

    #[test]
    fn the_nearest_are_nominated_across_appends_and_within_the_filter() {
        let folder = tempfile::tempdir().unwrap();
        let vectors: Vec<Vec<f32>> = (0..1000).map(vector).collect();
        let centre =
            (0..200).map(|at| vectors.iter().map(|vector| vector[at]).sum::<f32>() / 1000.0);
        let (mut sketches, mapping) = (Sketches::new(centre.collect(), 1000), Mapping::default());
        let odd = Candidates::all_but(&(0..1000).step_by(2).map(DrawerNo).collect::<Vec<_>>());
        for mut range in [0..400, 400..1000] {
            let end = range.end;
            sketches
                .extend(folder.path(), |add| {
                    range.try_for_each(|no| add(no, DrawerNo(no), &vectors[no as usize]))
                })
                .unwrap();
            for query in (2000..2010).map(vector) {
                let nominated =
                    sketches.nominate(folder.path(), &mapping, &query, &odd, 40).unwrap();
                let likeness = |no: &u64| dot(&query, &vectors[*no as usize]);
                let nearest =
                    (1..end).step_by(2).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap();
                assert!(nominated.len() == 40 && nominated.iter().all(|no| no % 2 == 1));
                assert!(nominated.contains(&(nearest as u32)));
            }
        }
        File::options()
            .write(true)
            .open(sketches.path(folder.path()))
            .unwrap()
            .set_len(100)
            .unwrap();
        assert!(!sketches.is_sound(folder.path()));
        assert!(sketches.nominate(folder.path(), &mapping, &vectors[0], &odd, 40).is_err());
    }
}
