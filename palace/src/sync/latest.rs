//! One field with its last change. Merging two gives the same in any order, any number of times.

use loci_graph::Time;
use serde::{Deserialize, Serialize};

use crate::privacy::masked;
use crate::vocabulary::{Memory, Todo};

/// Who changed a field and when, in the order in which changes beat each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "(bool, i64, i64)", into = "(bool, i64, i64)")]
pub(crate) struct Version {
    pub(crate) by_person: bool,
    pub(crate) clock: i64,
    pub(crate) origin: i64,
}

impl Version {
    /// That of a row's creation, which stands for every field that has not changed since.
    pub(crate) fn birth(clock: i64, origin: i64) -> Self {
        Self { by_person: false, clock, origin }
    }

    pub(crate) fn time(self) -> Time {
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
pub(crate) trait Value: Clone + PartialEq {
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

impl Value for bool {}
impl Value for f64 {}
impl Value for Memory {}
impl Value for Todo {}

impl Value for String {
    fn mask(&mut self) {
        *self = masked(std::mem::take(self));
    }
}

impl<T: Value> Value for Option<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(Value::mask);
    }

    fn blank(&mut self) {
        *self = None;
    }

    fn rank(&self) -> u8 {
        self.as_ref().map_or(0, Value::rank)
    }
}

impl<T: Value> Value for Vec<T> {
    fn mask(&mut self) {
        self.iter_mut().for_each(Value::mask);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Latest<T> {
    pub(crate) version: Version,
    pub(crate) value: T,
}

impl<T: Value> Latest<T> {
    pub(crate) fn beats(&self, other: &Self) -> bool {
        let order = |Self { version, value }: &Self| {
            (version.by_person, value.rank(), version.clock, version.origin)
        };
        order(self) > order(other)
    }

    /// A masked copy and its original are one value, of which the original is kept.
    pub(crate) fn merge(&mut self, theirs: Self) {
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
    pub(crate) fn give_way(&mut self, present: &Self) {
        let is_same = self.value == present.value || self.value.is_mask_of(&present.value);
        if present.beats(self) && !is_same {
            self.withdraw();
        }
    }

    pub(crate) fn withdraw(&mut self) {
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
