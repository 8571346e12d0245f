use std::cmp::Ordering;

use crate::id::DrawerNo;

/// The drawers that a filter keeps. Both legs look at no others.
#[derive(Debug)]
pub(crate) enum Candidates {
    All,
    Only { drawers: Vec<DrawerNo>, bits: Vec<u64> },
}

impl Candidates {
    pub(crate) fn only(drawers: Vec<DrawerNo>) -> Self {
        let mut bits = vec![0; drawers.iter().max().map_or(0, |last| last.0 as usize / 64 + 1)];
        for no in &drawers {
            bits[no.0 as usize / 64] |= 1 << (no.0 % 64);
        }
        Self::Only { drawers, bits }
    }

    pub(crate) fn contains(&self, no: DrawerNo) -> bool {
        match self {
            Self::All => true,
            Self::Only { bits, .. } => {
                bits.get(no.0 as usize / 64).is_some_and(|word| word >> (no.0 % 64) & 1 == 1)
            }
        }
    }

    pub(crate) fn listed(&self) -> Option<&[DrawerNo]> {
        match self {
            Self::All => None,
            Self::Only { drawers, .. } => Some(drawers),
        }
    }
}

/// A drawer with one leg's score. Of two that tie, the later filed is the greater.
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
