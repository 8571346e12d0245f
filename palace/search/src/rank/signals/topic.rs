//! How close its conversation comes to the query in meaning, by its best few drawers. A chance
//! likeness stands alone, and a matter that was really discussed does not.

use crate::rank::Scoring;

const BEST: usize = 3;

/// The others count as at least this share of the best, or a short conversation could never win.
const LEAST: f32 = 0.5;

pub(super) fn value(at: &Scoring) -> Option<f32> {
    if at.candidate.place.is_none() {
        return at.likeness(at.candidate);
    }
    let mut all: Vec<f32> = at.thread().filter_map(|(_, it)| at.likeness(it)).collect();
    all.sort_by(|a, b| b.total_cmp(a));
    let least = LEAST * all.first()?;
    all.resize(BEST, least);
    Some(all.iter().map(|it| it.max(least)).sum::<f32>() / BEST as f32)
}
