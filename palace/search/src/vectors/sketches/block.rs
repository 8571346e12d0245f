//! Sketches lie side by side in blocks, so that one step of a vector unit serves a whole block.
//!
//! A sketch holds the signs of its vector less the centre of all, and two numbers that make the
//! estimate unbiased, as in RaBitQ (Gao and Long, 2024).

use std::ops::RangeInclusive;

use loci_core::DrawerNo;

use crate::vectors::dot;

/// The sketches in a block.
pub(super) const LANES: usize = 32;

/// Eight signs of each sketch.
pub(super) type Row = [u8; LANES];

/// Four little-endian bytes of each sketch.
type Column = [[u8; 4]; LANES];

const COLUMNS: usize = 4;

pub(super) type Span = RangeInclusive<DrawerNo>;

pub(super) struct Sketch {
    /// Its scale, shift, drawer and passage.
    fields: [[u8; 4]; COLUMNS],
    signs: Vec<u8>,
}

impl Sketch {
    /// `rest` is the vector less the centre.
    pub(super) fn new(drawer: u32, passage: u32, rest: &[f32], centre: &[f32]) -> Self {
        let size: f32 = rest.iter().map(|number| number.abs()).sum();
        let (scale, shift) = (dot(rest, rest) / size.max(f32::MIN_POSITIVE), dot(rest, centre));
        let byte = |numbers: &[f32]| {
            numbers.iter().enumerate().map(|(bit, number)| u8::from(*number > 0.0) << bit).sum()
        };
        Self {
            fields: [scale.to_bits(), shift.to_bits(), drawer, passage].map(u32::to_le_bytes),
            signs: rest.chunks(8).map(byte).collect(),
        }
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

    pub(super) fn bytes_of(sketches: &[Sketch; LANES]) -> Vec<u8> {
        let columns =
            (0..COLUMNS).flat_map(|at| sketches.iter().flat_map(move |one| one.fields[at]));
        let rows = (0..sketches[0].signs.len())
            .flat_map(|at| sketches.iter().map(move |one| one.signs[at]));
        rows.chain(columns).collect()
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
    pub(super) fn span(&self) -> Span {
        let drawers = (0..LANES).map(|lane| self.drawer(lane));
        let widen = |span: Span, no: DrawerNo| no.min(*span.start())..=no.max(*span.end());
        drawers.fold(self.drawer(0)..=self.drawer(0), widen)
    }

    #[inline(always)]
    pub(super) fn passage(&self, lane: usize) -> u32 {
        u32::from_le_bytes(self.passages[lane])
    }

    /// From a centred query's product with the signs to its cosine, give or take a constant.
    #[inline(always)]
    pub(super) fn estimate(&self, lane: usize, product: f32) -> f32 {
        f32::from_le_bytes(self.scales[lane]) * product + f32::from_le_bytes(self.shifts[lane])
    }
}
