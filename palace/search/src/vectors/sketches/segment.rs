//! A sealed run of passages, whose file never changes. It has their sketches twice: in the order of
//! their coming for a narrow filter, and list by list for a wide one.

use std::ops::Range;
use std::path::Path;
use std::slice::ChunksExact;

use bytemuck::{Pod, cast_slice, try_cast_slice};
use loci_core::{DrawerNo, Error, Result};
use serde::{Deserialize, Serialize};

use super::Visit;
use super::block::{Block, LANES, Sketch, centred};
use super::files::SketchFile;
use super::lists::{self, Direction};
use crate::allowed::Allowed;
use crate::vectors::{dot, mean};

/// How many passages a list has on average.
const LIST: usize = 256;

/// So many vectors are held at a time.
const BATCH: usize = 8192;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::vectors) struct Segment {
    pub(in crate::vectors) file: SketchFile,
    /// Its passages are numbered above `after`, and up to `last`.
    pub(in crate::vectors) after: u64,
    pub(in crate::vectors) last: u64,
    pub(in crate::vectors) count: u64,
    lists: usize,
    /// How many blocks they have together.
    listed: usize,
}

/// A segment's file, part by part.
pub(super) struct Sealed<'a> {
    in_order: &'a [u8],
    listed: &'a [u8],
    pub(super) centre: &'a [f32],
    /// For each block in order, its lowest and highest drawer.
    spans: &'a [[u32; 2]],
    /// For each listed block, one of its drawers.
    samples: &'a [u32],
    /// For each list, the block at which it ends.
    ends: &'a [u32],
    /// For each list, its passages' mean distance from the centre, and their mean product with it.
    means: &'a [[f32; 2]],
    axes: &'a [i8],
}

/// A list that is being gathered.
#[derive(Clone, Default)]
struct Gathered {
    members: Vec<usize>,
    sums: [f32; 2],
}

impl Segment {
    /// How many passages are sealed together.
    pub(in crate::vectors) const SIZE: u64 = 1 << 17;

    /// The lists are laid out by one passage in so many.
    pub(in crate::vectors) const SAMPLED: u64 = 8;

    /// Has `fill` add the passages that are numbered above `after` and up to `last`, in order.
    pub(in crate::vectors) fn seal(
        folder: &Path,
        [after, last]: [u64; 2],
        sample: Vec<Vec<f32>>,
        fill: impl FnOnce(Visit) -> Result<()>,
    ) -> Result<Self> {
        let (centre, wanted) =
            (mean(&sample), (sample.len() * Self::SAMPLED as usize).div_ceil(LIST));
        let sample =
            sample.into_iter().map(|vector| Ok(lists::direction(&centred(&vector, &centre)?)));
        let axes = lists::axes(&sample.collect::<Result<Vec<_>>>()?, wanted);
        let (sketches, gathered) = gather(&centre, &axes, fill)?;

        let (mut in_order, mut spans) = (Vec::new(), Vec::new());
        for block in sketches.chunks(LANES) {
            Block::write(block, &mut in_order);
            let widen =
                |[low, high]: [u32; 2], it: &Sketch| [low.min(it.drawer), high.max(it.drawer)];
            spans.push(block.iter().fold([u32::MAX, 0], widen));
        }
        let (mut listed, mut samples, mut ends, mut means) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Gathered { members, sums } in &gathered {
            for members in members.chunks(LANES) {
                Block::write(
                    &Vec::from_iter(members.iter().map(|at| sketches[*at].clone())),
                    &mut listed,
                );
                // Not always the first, or the oldest would stand for all.
                samples.push(sketches[members[samples.len() % members.len()]].drawer);
            }
            ends.push(samples.len() as u32);
            means.push(sums.map(|sum| sum / members.len().max(1) as f32));
        }
        let (axes, mut file) =
            (Vec::from_iter(axes.iter().map(|number| *number as i8)), SketchFile::new());
        file.append(
            folder,
            &[
                &in_order,
                &listed,
                cast_slice(&centre),
                cast_slice(&spans),
                cast_slice(&samples),
                cast_slice(&ends),
                cast_slice(&means),
                cast_slice(&axes),
            ],
        )?;
        Ok(Self {
            file,
            after,
            last,
            count: sketches.len() as u64,
            lists: ends.len(),
            listed: samples.len(),
        })
    }

    pub(super) fn read<'a>(&self, mut bytes: &'a [u8], dimensions: usize) -> Result<Sealed<'a>> {
        fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: usize) -> Option<&'a [T]> {
            try_cast_slice(bytes.split_off(..count.checked_mul(size_of::<T>())?)?).ok()
        }
        let (blocks, size) = ((self.count as usize).div_ceil(LANES), Block::size(dimensions));
        let mut read = || {
            Some(Sealed {
                in_order: take(&mut bytes, blocks.checked_mul(size)?)?,
                listed: take(&mut bytes, self.listed.checked_mul(size)?)?,
                centre: take(&mut bytes, dimensions)?,
                spans: take(&mut bytes, blocks)?,
                samples: take(&mut bytes, self.listed)?,
                ends: take(&mut bytes, self.lists)?,
                means: take(&mut bytes, self.lists)?,
                axes: take(&mut bytes, self.lists * dimensions)?,
            })
        };
        read()
            .filter(|_| bytes.is_empty())
            .ok_or_else(|| Error::Index("a segment is misshapen".to_owned()))
    }
}

/// Sketches each passage, and puts it on the list of the nearest axis.
fn gather(
    centre: &[f32],
    axes: &[i16],
    fill: impl FnOnce(Visit) -> Result<()>,
) -> Result<(Vec<Sketch>, Vec<Gathered>)> {
    let (mut sketches, mut lengths, mut places) = (Vec::new(), Vec::new(), Vec::new());
    let mut waiting: Vec<Direction> = Vec::new();
    fill(&mut |passage, drawer, vector| {
        let rest = centred(vector, centre)?;
        sketches.push(Sketch::new(drawer, passage, &rest, centre)?);
        lengths.push(dot(&rest, &rest).sqrt());
        waiting.push(lists::direction(&rest));
        if waiting.len() == BATCH {
            places.extend(lists::assign(&std::mem::take(&mut waiting), axes));
        }
        Ok(())
    })?;
    places.extend(lists::assign(&waiting, axes));
    let mut gathered = vec![Gathered::default(); axes.len() / centre.len().max(1)];
    for (at, place) in places.into_iter().enumerate() {
        let Gathered { members, sums: [length, shift] } = &mut gathered[place];
        members.push(at);
        *length += lengths[at];
        *shift += sketches[at].shift;
    }
    Ok((sketches, gathered))
}

impl<'a> Sealed<'a> {
    fn blocks(&self, bytes: &'a [u8]) -> ChunksExact<'a, u8> {
        bytes.chunks_exact(Block::size(self.centre.len()))
    }

    /// The blocks in order that may hold a candidate.
    pub(super) fn in_order(&self, candidates: &Allowed) -> impl Iterator<Item = &'a [u8]> {
        let is_wanted = |[low, high]: [u32; 2]| {
            candidates.may_lie_in(|| DrawerNo(low.into())..=DrawerNo(high.into()))
        };
        self.blocks(self.in_order)
            .zip(self.spans)
            .filter(move |(_, span)| is_wanted(**span))
            .map(|(block, _)| block)
    }

    /// For each list, its blocks, and the cosine with `query` of a passage that would lie on its axis.
    pub(super) fn lists(&self, query: &[f32]) -> impl Iterator<Item = (Range<usize>, f32)> {
        let rest = Vec::from_iter(query.iter().zip(self.centre).map(|(a, b)| a - b));
        let (base, step) =
            (dot(query, self.centre), dot(&rest, &rest).sqrt() / lists::LENGTH.powi(2));
        let products =
            lists::products(&lists::direction(&rest), self.axes).into_iter().zip(self.means);
        let cosines = products
            .map(move |(product, [length, shift])| base + shift + length * step * product as f32);
        let ranges = self
            .ends
            .iter()
            .scan(0, |start, end| Some(std::mem::replace(start, *end as usize)..*end as usize));
        ranges.zip(cosines)
    }

    /// About how many candidates these listed blocks hold.
    pub(super) fn estimate(&self, blocks: Range<usize>, candidates: &Allowed) -> usize {
        let samples = self.samples.get(blocks).unwrap_or_default().iter();
        LANES * samples.filter(|drawer| candidates.contains(DrawerNo((**drawer).into()))).count()
    }

    pub(super) fn listed(&self, blocks: Range<usize>) -> impl Iterator<Item = &'a [u8]> {
        self.blocks(self.listed).skip(blocks.start).take(blocks.len())
    }
}
