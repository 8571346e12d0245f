use std::cmp::Ordering;

use crate::id::DrawerNo;

/// The drawers that a filter keeps. Both legs look at no others.
#[derive(Debug)]
pub(crate) enum Candidates {
    AllBut(Bits),
    Only(Vec<DrawerNo>, Bits),
}

/// A set of drawers that answers in constant time.
#[derive(Debug)]
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    fn new(drawers: &[DrawerNo]) -> Self {
        let mut bits = vec![0; drawers.iter().max().map_or(0, |last| last.0 as usize / 64 + 1)];
        for no in drawers {
            bits[no.0 as usize / 64] |= 1 << (no.0 % 64);
        }
        Self(bits)
    }

    fn contains(&self, no: DrawerNo) -> bool {
        self.0.get(no.0 as usize / 64).is_some_and(|word| word >> (no.0 % 64) & 1 == 1)
    }
}

impl Candidates {
    pub(crate) fn all_but(drawers: &[DrawerNo]) -> Self {
        Self::AllBut(Bits::new(drawers))
    }

    /// Those of `drawers` that are candidates here.
    pub(crate) fn among(&self, mut drawers: Vec<DrawerNo>) -> Self {
        drawers.retain(|no| self.contains(*no));
        let bits = Bits::new(&drawers);
        Self::Only(drawers, bits)
    }

    pub(crate) fn contains(&self, no: DrawerNo) -> bool {
        match self {
            Self::AllBut(bits) => !bits.contains(no),
            Self::Only(_, bits) => bits.contains(no),
        }
    }

    pub(crate) fn listed(&self) -> Option<&[DrawerNo]> {
        match self {
            Self::AllBut(_) => None,
            Self::Only(drawers, _) => Some(drawers),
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
