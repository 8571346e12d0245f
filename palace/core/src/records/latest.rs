//! One field with its last change. Merging two gives the same in any order, any number of times.

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use crate::secrets::masked;
use crate::vocabulary::{Memory, Todo};

/// Who changed a field and when, in the order in which changes beat each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "(bool, i64, i64)", into = "(bool, i64, i64)")]
pub struct Version {
    pub by_person: bool,
    pub clock: i64,
    pub origin: i64,
}

impl Version {
    /// That of a row's creation, which stands for every field that has not changed since.
    pub fn birth(clock: i64, origin: i64) -> Self {
        Self { by_person: false, clock, origin }
    }

    pub fn of<T>(self, value: T) -> Latest<T> {
        Latest { version: self, value }
    }

    pub fn time(self) -> Time {
        Time::from_millis(self.clock >> 16)
    }
}

impl From<(bool, i64, i64)> for Version {
    fn from((by_person, clock, origin): (bool, i64, i64)) -> Self {
        // Leaves the hybrid clock room to count on.
        Self { by_person, clock: clock.clamp(0, i64::MAX >> 1), origin }
    }
}

impl From<Version> for (bool, i64, i64) {
    fn from(version: Version) -> Self {
        (version.by_person, version.clock, version.origin)
    }
}

/// What a field may hold.
pub trait Mergeable: Clone + PartialEq {
    /// Hides its secrets.
    fn mask(&mut self) {}

    /// Leaves out the words that forgetting may have taken.
    fn blank(&mut self) {}

    /// A value of higher rank beats a later one.
    fn rank(&self) -> u8 {
        0
    }

    /// Whether this is what masking makes of another value.
    fn is_mask_of(&self, other: &Self) -> bool {
        self != other && {
            let mut masked = other.clone();
            masked.mask();
            masked == *self
        }
    }
}

impl Mergeable for bool {}

impl Mergeable for f64 {}

impl Mergeable for Memory {}

impl Mergeable for Todo {}

impl Mergeable for String {
    fn mask(&mut self) {
        *self = masked(std::mem::take(self));
    }
}

impl<T: Mergeable> Mergeable for Option<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(Mergeable::mask);
    }

    fn blank(&mut self) {
        *self = None;
    }

    fn rank(&self) -> u8 {
        self.as_ref().map_or(0, Mergeable::rank)
    }
}

impl<T: Mergeable> Mergeable for Vec<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(Mergeable::mask);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Latest<T> {
    pub version: Version,
    pub value: T,
}

impl<T: Mergeable> Latest<T> {
    pub fn beats(&self, other: &Self) -> bool {
        let order = |Self { version, value }: &Self| {
            (version.by_person, value.rank(), version.clock, version.origin)
        };
        order(self) > order(other)
    }

    /// A masked copy and its original are one value, of which the original is kept.
    pub fn merge(&mut self, theirs: Self) {
        let is_newer = theirs.beats(self);
        if (is_newer && !theirs.value.is_mask_of(&self.value))
            || self.value.is_mask_of(&theirs.value)
        {
            self.value = theirs.value;
        }
        if is_newer {
            self.version = theirs.version;
        }
    }

    /// Blanks this if another value has taken its place. The blank loses to every other.
    pub fn give_way(&mut self, present: &Self) {
        let is_same = self.value == present.value || self.value.is_mask_of(&present.value);
        if present.beats(self) && !is_same {
            self.withdraw();
        }
    }

    pub fn withdraw(&mut self) {
        self.value.blank();
        self.version = Version::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(by_person: bool, clock: i64, value: &str) -> Latest<String> {
        Latest { version: Version { by_person, clock, origin: 1 }, value: value.to_owned() }
    }

    fn merged(one: &Latest<String>, other: &Latest<String>) -> Latest<String> {
        let [mut forth, mut back] = [one.clone(), other.clone()];
        forth.merge(other.clone());
        back.merge(one.clone());
        assert_eq!(forth, back);
        forth
    }

    #[test]
    fn a_person_beats_a_later_rule() {
        assert_eq!(merged(&at(true, 1, "mine"), &at(false, 9, "rule's")).value, "mine");
        assert_eq!(merged(&at(true, 1, "mine"), &at(true, 2, "yours")).value, "yours");
    }

    #[test]
    fn a_masked_copy_never_replaces_its_original() {
        let original = "password = hunter2-Xk91-plover";
        let copy = masked(original.to_owned());
        assert_ne!(copy, original);
        for clock in [1, 5, 9] {
            assert_eq!(merged(&at(false, 5, original), &at(false, clock, &copy)).value, original);
        }
    }
}
