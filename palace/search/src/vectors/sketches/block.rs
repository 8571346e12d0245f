//! Sketches lie side by side in blocks, so that one step of a vector unit serves a whole block.
//!
//! A sketch holds the signs of its vector less the centre of all, and two numbers that make the
//! estimate unbiased, as in RaBitQ (Gao and Long, 2024).

use std::ops::RangeInclusive;

use loci_core::{DrawerNo, Error, IndexFault, Result};

use crate::vectors::dot;

/// The sketches in a block.
pub(super) const LANES: usize = 32;

/// Eight signs of each sketch.
pub(super) type Row = [u8; LANES];

/// Four little-endian bytes of each sketch.
type Column = [[u8; 4]; LANES];

const COLUMNS: usize = 4;

#[derive(Clone)]
pub(super) struct Sketch {
    scale: f32,
    /// Its product with the centre.
    pub(super) shift: f32,
    pub(super) drawer: u32,
    passage: u32,
    signs: Vec<u8>,
}

pub(super) fn centred(vector: &[f32], centre: &[f32]) -> Result<Vec<f32>> {
    if vector.len() != centre.len() || vector.is_empty() {
        return Err(Error::Index("a vector has the wrong length".to_owned()));
    }
    Ok(vector.iter().zip(centre).map(|(number, centre)| number - centre).collect())
}

impl Sketch {
    /// `rest` is the vector less the centre.
    pub(super) fn new(
        drawer: DrawerNo,
        passage: u64,
        rest: &[f32],
        centre: &[f32],
    ) -> Result<Self> {
        let size: f32 = rest.iter().map(|number| number.abs()).sum();
        let byte = |numbers: &[f32]| {
            numbers.iter().enumerate().map(|(bit, number)| u8::from(*number > 0.0) << bit).sum()
        };
        Ok(Self {
            scale: dot(rest, rest) / size.max(f32::MIN_POSITIVE),
            shift: dot(rest, centre),
            drawer: drawer.0.try_into().in_index()?,
            passage: passage.try_into().in_index()?,
            signs: rest.chunks(8).map(byte).collect(),
        })
    }
}

/// In the order that a scan reads it, which is what lets the CPU fetch ahead.
pub(super) struct Block<'a> {
    pub(super) signs: &'a [Row],
    scales: &'a Column,
    shifts: &'a Column,
    drawers: &'a Column,
    passages: &'a Column,
}

impl<'a> Block<'a> {
    pub(super) fn size(dimensions: usize) -> usize {
        COLUMNS * size_of::<Column>() + dimensions.div_ceil(8) * size_of::<Row>()
    }

    /// Appends a block of up to [`LANES`] sketches. Its spare lanes are further from any query than all.
    pub(super) fn write(sketches: &[Sketch], bytes: &mut Vec<u8>) {
        let spare = Sketch { shift: f32::NEG_INFINITY, ..sketches[0].clone() };
        let lanes: [&Sketch; LANES] =
            std::array::from_fn(|lane| sketches.get(lane).unwrap_or(&spare));
        for at in 0..spare.signs.len() {
            bytes.extend(lanes.map(|one| one.signs[at]));
        }
        let fields =
            lanes.map(|one| [one.scale.to_bits(), one.shift.to_bits(), one.drawer, one.passage]);
        for at in 0..COLUMNS {
            bytes.extend(fields.iter().flat_map(|fields| fields[at].to_le_bytes()));
        }
    }

    #[inline(always)]
    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let (signs, columns) = bytes.split_last_chunk::<{ COLUMNS * size_of::<Column>() }>()?;
        let [scales, shifts, drawers, passages] =
            columns.as_chunks().0.as_chunks().0.first_chunk()?;
        Some(Self { signs: signs.as_chunks().0, scales, shifts, drawers, passages })
    }

    #[inline(always)]
    pub(super) fn drawer(&self, lane: usize) -> DrawerNo {
        DrawerNo(u32::from_le_bytes(self.drawers[lane]).into())
    }

    /// From the first of its drawers to the last. Passages are embedded a thread at a time, so they are
    /// seldom far apart.
    pub(super) fn span(&self) -> RangeInclusive<DrawerNo> {
        let drawers = (0..LANES).map(|lane| self.drawer(lane));
        let widen = |span: RangeInclusive<DrawerNo>, no: DrawerNo| {
            no.min(*span.start())..=no.max(*span.end())
        };
        drawers.fold(self.drawer(0)..=self.drawer(0), widen)
    }

    #[inline(always)]
    pub(super) fn passage(&self, lane: usize) -> u32 {
        u32::from_le_bytes(self.passages[lane])
    }

    /// From a centred query's product with the signs to its cosine, less the query's product with the centre.
    #[inline(always)]
    pub(super) fn estimate(&self, lane: usize, product: f32) -> f32 {
        f32::from_le_bytes(self.scales[lane]) * product + f32::from_le_bytes(self.shifts[lane])
    }
}
