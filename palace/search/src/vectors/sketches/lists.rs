//! Sorting passages into lists of those that point the same way from the centre, by spherical k-means.

use fearless_simd::{Level, dispatch};
use loci_core::beside;

use crate::vectors::dot;

/// More change a search's recall by less than a thousandth.
const ROUNDS: usize = 5;

/// A direction in small whole numbers, which are multiplied several times as fast as floats.
pub(super) type Direction = Vec<i16>;

/// The length of a [`Direction`].
pub(super) const LENGTH: f32 = 127.0;

pub(super) fn direction(vector: &[f32]) -> Direction {
    let scale = LENGTH / dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter().map(|number| (number * scale + 0.5_f32.copysign(*number)) as i16).collect()
}

/// The product of a direction with each of `axes`, which lie end to end.
pub(super) fn products<T: Copy + Into<i16>>(direction: &[i16], axes: &[T]) -> Vec<i32> {
    let mut products = vec![0_i32; axes.len() / direction.len()];
    dispatch!(Level::new(), _ => for (sum, axis) in products.iter_mut().zip(axes.chunks_exact(direction.len())) {
        for (a, b) in direction.iter().zip(axis) {
            *sum = sum.wrapping_add(i32::from(*a) * i32::from((*b).into()));
        }
    });
    products
}

/// For each direction, the place of the axis that is nearest to it.
pub(super) fn assign(directions: &[Direction], axes: &[i16]) -> Vec<usize> {
    let nearest = |direction: &Direction| {
        let products = products(direction, axes);
        let most = products.iter().copied().max();
        products.iter().position(|product| Some(*product) == most).unwrap_or(0)
    };
    let each = |directions: &[Direction]| Vec::from_iter(directions.iter().map(nearest));
    let (first, second) = directions.split_at(directions.len() / 2);
    <[_; 2]>::from(beside(|| each(first), || each(second))).concat()
}

/// At most `count` axes, end to end, that a sample gathers around.
pub(super) fn axes(sample: &[Direction], count: usize) -> Vec<i16> {
    let seeds = sample.iter().step_by(sample.len().div_ceil(count).max(1));
    let mut axes: Vec<Direction> = seeds.cloned().collect();
    for _ in 0..ROUNDS {
        let mut sums: Vec<Vec<f32>> = axes.iter().map(|axis| vec![0.0; axis.len()]).collect();
        for (member, list) in sample.iter().zip(assign(sample, &axes.concat())) {
            sums[list].iter_mut().zip(member).for_each(|(sum, number)| *sum += f32::from(*number));
        }
        axes = sums.iter().map(|sum| direction(sum)).collect();
    }
    axes.concat()
}
