//! A folder's keys and members. Each member can open it, and two copies of it merge.
//!
//! Batches are encrypted to a key whose public half stands nowhere but here. So only a member can
//! write one, as only a member can read one.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use age::pq::Identity;
use age::secrecy::ExposeSecret;
use loci_core::{Error, Result, Time};
use serde::{Deserialize, Serialize};

use super::Phrase;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keyring {
    /// All that batches were ever encrypted with.
    keys: BTreeSet<String>,
    current: Generation,
    /// By their names: the public keys of each one and of its palaces.
    members: BTreeMap<String, BTreeSet<String>>,
    removed: BTreeSet<String>,
    /// The lanes that were plain when the folder was converted, and until when they may go on so.
    pub(crate) plain: BTreeMap<String, Time>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Generation {
    number: u32,
    key: String,
    /// The members who never had it.
    without: BTreeSet<String>,
}

fn new_key() -> String {
    Identity::generate().to_string().expose_secret().to_owned()
}

fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].to_owned()
}

fn recipient(text: &str) -> Option<Box<dyn age::Recipient>> {
    text.parse::<age::pq::Recipient>().ok().map(|it| Box::new(it) as _)
}

#[expect(deprecated, reason = "these are the keys that people have")]
fn classic_recipient(text: &str) -> Option<Box<dyn age::Recipient>> {
    let ssh = || Some(Box::new(text.parse::<age::ssh::Recipient>().ok()?) as _);
    text.parse::<age::x25519::Recipient>().ok().map(|it| Box::new(it) as _).or_else(ssh)
}

/// A public key as a member's name: without the comment that an SSH key may have.
pub(crate) fn member_named(text: &str) -> Result<String> {
    let words =
        text.split_whitespace().take(if text.trim_start().starts_with("ssh-") { 2 } else { 1 });
    let name = words.collect::<Vec<_>>().join(" ");
    recipient(&name).or_else(|| classic_recipient(&name)).map(|_| name).ok_or_else(|| {
        Error::invalid(
            "that is no public key; give age1…, or the line in an id_ed25519.pub or id_rsa.pub",
        )
    })
}

impl Keyring {
    pub(crate) fn new() -> Self {
        let current = Generation { number: 1, key: new_key(), without: BTreeSet::new() };
        let (members, removed, plain) = Default::default();
        Self { keys: [current.key.clone()].into(), current, members, removed, plain }
    }

    /// What two people compare to know that they have the same.
    pub(crate) fn fingerprint(&self) -> String {
        digest(&self.current.key)
    }

    /// A phrase's own public key is never shown, since whoever has it can write a keyring for it.
    pub(crate) fn name_of(phrase: &Phrase) -> String {
        format!("phrase-{}", digest(&phrase.identity().to_public().to_string()))
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &String> {
        self.members.keys()
    }

    pub(crate) fn has(&self, member: &str) -> bool {
        self.members.contains_key(member)
    }

    pub(crate) fn admit_phrase(&mut self, phrase: &Phrase) -> Result<()> {
        self.admit(&Self::name_of(phrase), phrase.identity().to_public().to_string())
    }

    pub(crate) fn admit(&mut self, member: &str, public_key: String) -> Result<()> {
        if self.removed.contains(member) {
            return Err(Error::invalid(
                "that member was removed, which is for good; make a new key for them",
            ));
        }
        self.members.entry(member.to_owned()).or_default().insert(public_key);
        Ok(())
    }

    /// Gives a member's palace a key of its own, and returns it.
    pub(crate) fn admit_device(&mut self, member: &str) -> Result<String> {
        let key = Identity::generate();
        self.admit(member, key.to_public().to_string())
            .map(|()| key.to_string().expose_secret().to_owned())
    }

    pub(crate) fn remove(&mut self, member: &str) {
        self.removed.insert(member.to_owned());
        self.settle();
    }

    pub(crate) fn is_related_to(&self, other: &Self) -> bool {
        !self.keys.is_disjoint(&other.keys)
    }

    /// Whether nothing would be lost with the other.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.keys.is_superset(&other.keys) && self.removed.is_superset(&other.removed)
    }

    /// A removed member still has the old keys, so only a keyring that has the current one, or that the
    /// user `vouches` for, can bring members or a new key.
    pub(crate) fn merge(&mut self, other: &Self, vouches: bool) {
        if vouches || other.keys.contains(&self.current.key) {
            self.current = self.current.clone().max(other.current.clone());
            for (name, keys) in &other.members {
                self.members.entry(name.clone()).or_default().extend(keys.iter().cloned());
            }
            for (lane, until) in &other.plain {
                self.plain
                    .entry(lane.clone())
                    .and_modify(|own| *own = (*own).min(*until))
                    .or_insert(*until);
            }
        }
        self.keys.extend(other.keys.iter().cloned());
        self.removed.extend(other.removed.iter().cloned());
        self.settle();
    }

    /// Makes a new key if someone who was removed has the current one.
    fn settle(&mut self) {
        self.members.retain(|name, _| !self.removed.contains(name));
        if self.current.without != self.removed {
            let number = self.current.number.saturating_add(1);
            self.current = Generation { number, key: new_key(), without: self.removed.clone() };
            self.keys.insert(self.current.key.clone());
        }
    }

    /// The current one first.
    pub(crate) fn identities(&self) -> Vec<Identity> {
        let others = self.keys.iter().filter(|key| **key != self.current.key);
        [&self.current.key].into_iter().chain(others).flat_map(|key| key.parse()).collect()
    }

    /// Encrypted for the post-quantum keys, which every palace has, and for the classic ones, with which
    /// members join. age does not mix the two in a file. Either is empty if there is no such key.
    pub(crate) fn sealed(&self) -> io::Result<[Vec<u8>; 2]> {
        let seal = |parse: fn(&str) -> Option<Box<dyn age::Recipient>>| {
            let recipients =
                Vec::from_iter(self.members.values().flatten().filter_map(|key| parse(key)));
            let mut bytes = Vec::new();
            if !recipients.is_empty() {
                super::encrypt(&recipients, &*serde_json::to_vec(self)?, &mut bytes)?;
            }
            io::Result::Ok(bytes)
        };
        Ok([seal(recipient)?, seal(classic_recipient)?])
    }

    pub(crate) fn opens_with(&self, identity: &Identity) -> bool {
        let public_key = identity.to_public().to_string();
        self.members.values().any(|keys| keys.contains(&public_key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(members: &[&str]) -> Keyring {
        let mut ring = Keyring::new();
        members.iter().for_each(|name| ring.admit(name, (*name).to_owned()).unwrap());
        ring
    }

    #[test]
    fn two_removals_at_once_end_in_a_key_that_neither_member_has() {
        let mut one = with(&["a", "b", "c"]);
        let mut other = one.clone();
        one.remove("a");
        other.remove("b");
        let known = [one.current.key.clone(), other.current.key.clone()];
        for _ in 0..2 {
            one.merge(&other, false);
            other.merge(&one, false);
        }
        assert!(one == other && one.members().eq(["c"]) && !known.contains(&one.current.key));
    }

    #[test]
    fn a_removed_member_cannot_let_itself_in_again() {
        let mut ring = with(&["a", "b"]);
        let mut theirs = ring.clone();
        ring.remove("b");
        theirs.admit("b again", String::new()).unwrap();
        theirs.current = Generation { number: 9, key: new_key(), without: ring.removed.clone() };
        let before = ring.fingerprint();
        ring.merge(&theirs, false);
        assert!(ring.members().eq(["a"]) && ring.fingerprint() == before);
    }
}
