//! A set of drawers by their row numbers, as a filter gives it to the indexes.

use std::ops::RangeInclusive;

use loci_core::DrawerNo;
use rusqlite::functions::{Aggregate, Context};
use rusqlite::types::{FromSql, FromSqlResult, ValueRef};

/// A set of drawers, a bit to each.
#[derive(Debug, Clone, Default)]
pub struct DrawerSet(Vec<u64>);

impl DrawerSet {
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn contains(&self, no: DrawerNo) -> bool {
        self.0.get(no.0 as usize / 64).is_some_and(|word| word >> (no.0 % 64) & 1 == 1)
    }

    /// False only if it holds none of these. It looks no further than is quick.
    pub fn may_hold(&self, drawers: &RangeInclusive<DrawerNo>) -> bool {
        let (first, last) = (drawers.start().0 as usize / 64, drawers.end().0 as usize / 64);
        last > first + 64 || (first..=last).any(|at| self.0.get(at).is_some_and(|word| *word != 0))
    }

    pub fn set(&mut self, no: DrawerNo, is_in: bool) {
        let at = no.0 as usize / 64;
        if at >= self.0.len() {
            self.0.resize(at + 1, 0);
        }
        self.0[at] = self.0[at] & !(1 << (no.0 % 64)) | u64::from(is_in) << (no.0 % 64);
    }

    /// Keeps those that are in `other`, or else those that are not.
    pub fn retain(&mut self, other: &Self, is_in_other: bool) {
        let others = other.0.iter().copied().chain(std::iter::repeat(0));
        for (word, other) in self.0.iter_mut().zip(others) {
            *word &= if is_in_other { other } else { !other };
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = DrawerNo> {
        self.0.iter().zip((0..).step_by(64)).flat_map(|(&word, first)| {
            let some = |word: u64| (word != 0).then_some(word);
            std::iter::successors(some(word), move |word| some(word & (word - 1)))
                .map(move |word| DrawerNo(first + u64::from(word.trailing_zeros())))
        })
    }
}

impl FromIterator<DrawerNo> for DrawerSet {
    fn from_iter<I: IntoIterator<Item = DrawerNo>>(drawers: I) -> Self {
        let mut set = Self::default();
        drawers.into_iter().for_each(|no| set.set(no, true));
        set
    }
}

/// The SQL function `drawer_set(no)`. Gathering a wide filter's rows inside SQLite is quicker than
/// stepping through them.
pub(crate) struct Gather;

impl Aggregate<DrawerSet, Vec<u8>> for Gather {
    fn init(&self, _: &mut Context) -> rusqlite::Result<DrawerSet> {
        Ok(DrawerSet::default())
    }

    fn step(&self, row: &mut Context, set: &mut DrawerSet) -> rusqlite::Result<()> {
        row.get(0).map(|no| set.set(no, true))
    }

    fn finalize(&self, _: &mut Context, set: Option<DrawerSet>) -> rusqlite::Result<Vec<u8>> {
        Ok(set.unwrap_or_default().to_bytes())
    }
}

impl FromSql for DrawerSet {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_blob().map(Self::from_bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::btree_set;

    use super::*;

    proptest::proptest! {
        #[test]
        fn it_agrees_with_a_plain_set(a in btree_set(0..300_u64, 0..99), b in btree_set(0..200_u64, 0..99)) {
            let set = |numbers: &BTreeSet<u64>| numbers.iter().map(|no| DrawerNo(*no)).collect::<DrawerSet>();
            for (first, last) in b.iter().zip(b.iter().skip(1)) {
                let may_hold = set(&a).may_hold(&(DrawerNo(*first)..=DrawerNo(*last)));
                assert!(may_hold || a.range(first..=last).next().is_none());
            }
            for (is_in_other, expected) in [(true, &a & &b), (false, &a - &b)] {
                let mut kept = set(&a);
                kept.retain(&set(&b), is_in_other);
                assert!(kept.iter().map(|no| no.0).eq(expected));
            }
        }
    }
}
