//! The drawers that a search may return. Filters are applied before ranking, never after it.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use loci_core::DrawerNo;
use loci_store::DrawerSet;

/// The drawers that a filter keeps. No candidate source looks at others.
#[derive(Debug)]
pub enum Allowed {
    AllBut(DrawerSet),
    Only(DrawerSet),
}

impl Allowed {
    pub fn all_but(drawers: &[DrawerNo]) -> Self {
        Self::AllBut(drawers.iter().copied().collect())
    }

    /// Those of `drawers` that are candidates here.
    pub fn among(&self, mut drawers: DrawerSet) -> Self {
        match self {
            Self::AllBut(excluded) => drawers.retain(excluded, false),
            Self::Only(included) => drawers.retain(included, true),
        }
        Self::Only(drawers)
    }

    pub fn contains(&self, no: DrawerNo) -> bool {
        match self {
            Self::AllBut(excluded) => !excluded.contains(no),
            Self::Only(included) => included.contains(no),
        }
    }

    pub(crate) fn may_lie_in(&self, drawers: impl FnOnce() -> RangeInclusive<DrawerNo>) -> bool {
        match self {
            Self::AllBut(_) => true,
            Self::Only(included) => included.may_hold(&drawers()),
        }
    }

    /// All of them, if they are known to be no more than `most`.
    pub fn few(&self, most: usize) -> Option<Vec<DrawerNo>> {
        let Self::Only(drawers) = self else { return None };
        Some(drawers.iter().take(most + 1).collect::<Vec<_>>()).filter(|few| few.len() <= most)
    }
}

/// A drawer with one source's score. Of two that tie, the later filed is the greater.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scored {
    pub(crate) no: DrawerNo,
    pub(crate) score: f32,
}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(self.no.cmp(&other.no))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scored {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Scored {}
