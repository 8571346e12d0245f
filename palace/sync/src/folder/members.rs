//! Who can open a folder. Its keyring lies in `FOLDER/keys`, encrypted for each member.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use age::pq::Identity;
use loci_core::{Error, Result, Time, at};
use loci_store::Folder;
use serde::Serialize;

use super::{if_there, write_whole};
use crate::keys::{self, KeptPhrase, Keyring, Keys, Membership, Phrase, member_named};

pub(super) const RINGS: &str = "keys";
const CLASSIC: &str = "classic.age";
const LARGEST_RING: u64 = 16 << 20;

/// A palace's way into a folder.
pub struct Members<'a> {
    pub palace: &'a Folder,
    pub folder: &'a Path,
}

#[derive(Debug, Serialize)]
pub struct Roster {
    /// Their public keys; for a recovery phrase, a name.
    pub members: Vec<String>,
    /// Of the current key. It is the same in every palace that has that.
    pub fingerprint: String,
}

impl Membership {
    fn identities(&self) -> Vec<Identity> {
        let device = self.device.iter().flat_map(|key| key.parse());
        self.phrases.iter().map(|kept| kept.phrase.identity()).chain(device).collect()
    }

    fn roster(&self) -> Roster {
        Roster {
            members: self.ring.members().cloned().collect(),
            fingerprint: self.ring.fingerprint(),
        }
    }
}

impl Members<'_> {
    fn address(&self) -> String {
        self.folder.display().to_string()
    }

    /// The keyring as it now is; none if the folder has none and this palace has had none.
    pub(crate) fn enter(&self, given: Option<&Phrase>) -> Result<Option<Keyring>> {
        let ring = Keys::change(self.palace, |keys| {
            Ok(self.current(keys, given)?.map(|it| it.ring.clone()))
        })?;
        ring.map(|ring| self.change(|_| Ok(())).map(|_| ring)).transpose()
    }

    /// Makes the folder's first key. Its `plain` lanes may go on so until their times.
    pub(crate) fn found(
        &self,
        given: Option<&Phrase>,
        plain: BTreeMap<String, Time>,
    ) -> Result<Keyring> {
        let (kept, mut ring) = (KeptPhrase::new(given), Keyring::new());
        ring.admit_phrase(&kept.phrase)?;
        ring.plain = plain;
        let membership =
            Membership { phrases: vec![kept], device: None, is_left: false, ring: ring.clone() };
        Keys::change(self.palace, |keys| {
            keys.folders.insert(self.address(), membership);
            Ok(())
        })?;
        self.publish(&ring, Vec::new()).map(|()| ring)
    }

    pub fn join_by_phrase(&self, phrase: &Phrase) -> Result<Roster> {
        self.change(|keys| self.join(keys, &[&phrase.identity()], Some(phrase)).map(drop))
    }

    /// `key` is the text of a member's private key, of age or SSH. It is not kept.
    pub fn join_by_key(&self, key: &str) -> Result<Roster> {
        let (identity, name) = identity_in(key)?;
        self.change(|keys| {
            let membership = self.join(keys, &[&*identity], None)?;
            membership.device = Some(membership.ring.admit_device(&name)?);
            Ok(())
        })
    }

    pub fn roster(&self) -> Result<Roster> {
        self.change(|keys| self.own(keys).map(drop))
    }

    pub fn add(&self, public_key: &str) -> Result<Roster> {
        let name = member_named(public_key)?;
        self.change(|keys| self.own(keys)?.ring.admit(&name, name.clone()))
    }

    /// What is written from now on has a new key. If this palace's own way in goes, it gets a new phrase.
    pub fn remove(&self, member: &str) -> Result<Roster> {
        let name = member_named(member).unwrap_or_else(|_| member.trim().to_owned());
        self.change(|keys| {
            let own = self.own(keys)?;
            if !own.ring.has(&name) {
                return Err(Error::not_found(format!(
                    "that is no member; `loci remote members {}` lists them",
                    self.address()
                )));
            }
            own.ring.remove(&name);
            own.phrases.retain(|kept| own.ring.has(&Keyring::name_of(&kept.phrase)));
            if !own.identities().iter().any(|it| own.ring.opens_with(it)) {
                own.phrases.push(KeptPhrase::new(None));
                own.ring.admit_phrase(&own.phrases[0].phrase)?;
            }
            Ok(())
        })
    }

    /// It needs no folder, which may be gone.
    pub fn phrase(&self) -> Result<Phrase> {
        let keys = Keys::read(self.palace)?;
        let own = keys.folders.get(&self.address()).ok_or_else(|| self.stranger())?;
        own.phrases.first().map(|kept| kept.phrase.clone()).ok_or_else(|| {
            Error::not_found("this palace joined as a member, and so has no phrase; ask for it where the folder was first synced")
        })
    }

    pub fn confirm(&self, phrase: &Phrase) -> Result<()> {
        Keys::change(self.palace, |keys| {
            let own = keys.folders.get_mut(&self.address()).ok_or_else(|| self.stranger())?;
            let kept = own.phrases.iter_mut().find(|kept| kept.phrase == *phrase);
            kept.map(|kept| kept.is_confirmed = true).ok_or_else(|| {
                Error::invalid(format!(
                    "that is not its phrase; `loci remote phrase {}` prints it",
                    self.address()
                ))
            })
        })
    }

    /// The palace has the new keyring before the folder does.
    fn change(&self, change: impl FnOnce(&mut Keys) -> Result<()>) -> Result<Roster> {
        let (before, after) = Keys::change(self.palace, |keys| {
            let before = keys.folders.get(&self.address()).map(Membership::identities);
            change(keys)?;
            Ok((before, keys.folders.get(&self.address()).cloned().ok_or_else(|| self.stranger())?))
        })?;
        let identities = [before.unwrap_or_default(), after.identities()].concat();
        self.publish(
            &after.ring,
            self.opened(&Vec::from_iter(identities.iter().map(|it| it as _)))?,
        )?;
        Ok(after.roster())
    }

    fn own<'k>(&self, keys: &'k mut Keys) -> Result<&'k mut Membership> {
        self.current(keys, None)?.ok_or_else(|| self.stranger())
    }

    fn stranger(&self) -> Error {
        let folder = self.address();
        Error::not_found(format!(
            "this palace has no key for {folder}; the first `loci sync` that sends anything makes one, and `loci remote join {folder}` takes another machine's"
        ))
    }

    fn join<'k>(
        &self,
        keys: &'k mut Keys,
        identities: &[&dyn age::Identity],
        phrase: Option<&Phrase>,
    ) -> Result<&'k mut Membership> {
        let rings = self.opened(identities)?;
        let Some((_, first)) = rings.first() else {
            let cause = if self.files()?.is_empty() {
                "has no keys yet; sync from the first machine, and wait for the copy"
            } else {
                "does not open with that; check that it is this folder's, and that the folder has been copied whole"
            };
            return Err(Error::invalid(format!("{} {cause}", self.address())));
        };
        let new = || Membership {
            phrases: Vec::new(),
            device: None,
            is_left: false,
            ring: first.clone(),
        };
        let own = keys.folders.entry(self.address()).or_insert_with(new);
        rings.iter().for_each(|(_, ring)| own.ring.merge(ring, true));
        phrase
            .into_iter()
            .for_each(|phrase| keys::keep(&mut own.phrases, KeptPhrase::new(Some(phrase))));
        own.phrases.retain(|kept| own.ring.has(&Keyring::name_of(&kept.phrase)));
        Ok(own)
    }

    /// This palace's membership, with all that the folder has to add to it.
    fn current<'k>(
        &self,
        keys: &'k mut Keys,
        given: Option<&Phrase>,
    ) -> Result<Option<&'k mut Membership>> {
        let opens = |own: &Membership| {
            self.opened(&Vec::from_iter(own.identities().iter().map(|it| it as _)))
        };
        let (address, has_rings) = (self.address(), !self.files()?.is_empty());
        let is_in = |own: &&Membership| opens(own).is_ok_and(|rings| !rings.is_empty());
        if has_rings && keys.folders.get(&address).filter(is_in).is_none() {
            // It may have been moved. A phrase alone does not show that, since two folders may share one.
            let is_same = |own: &&Membership| {
                opens(own)
                    .is_ok_and(|rings| rings.iter().any(|(_, ring)| ring.is_related_to(&own.ring)))
            };
            match (keys.folders.values().find(is_same).cloned(), given) {
                (Some(moved), _) => drop(keys.folders.insert(address.clone(), moved)),
                (None, Some(phrase)) => drop(self.join(keys, &[&phrase.identity()], given)?),
                (None, None) => return Err(self.locked_out(keys.folders.contains_key(&address))),
            }
        }
        let Some(own) = keys.folders.get_mut(&address) else { return Ok(None) };
        own.is_left = false;
        let phrases = Vec::from_iter(own.phrases.iter().map(|kept| Keyring::name_of(&kept.phrase)));
        let mut rings = opens(own)?;
        // Anyone can encrypt for a member's public key, so a keyring must show that it knows a secret.
        rings.retain(|(_, ring)| {
            ring.is_related_to(&own.ring)
                || own.device.is_none() && phrases.iter().any(|it| ring.has(it))
        });
        rings.iter().for_each(|(_, ring)| own.ring.merge(ring, false));
        Ok(Some(own))
    }

    pub(crate) fn locked_out(&self, was_a_member: bool) -> Error {
        let folder = self.address();
        let cause = match was_a_member {
            true => "no longer opens with this palace's key, unless it is still being copied",
            false => "is encrypted",
        };
        Error::remote(format!(
            "{folder} {cause}; run `loci remote phrase` on a machine that syncs with it, and give that to `loci remote join {folder}` here"
        ))
    }

    /// Puts a keyring in the folder if it is not there, in the place of those that it has taken in.
    fn publish(&self, ring: &Keyring, present: Vec<(PathBuf, Keyring)>) -> Result<()> {
        if present.iter().all(|(_, it)| it != ring) {
            let (rings, [main, classic]) =
                (self.folder.join(RINGS), ring.sealed().map_err(at(self.folder))?);
            let path = rings.join(format!("{}.age", &blake3::hash(&main).to_hex()[..12]));
            for (path, bytes) in [(path.with_extension(CLASSIC), classic), (path, main)] {
                if !bytes.is_empty() {
                    write_whole(&path.with_extension("tmp"), &path, &bytes).map_err(at(&path))?;
                }
            }
        }
        // Whoever wrote the newer removes them too, so a reader that may not write loses nothing.
        let older = present.iter().filter(|(_, it)| it != ring && ring.includes(it));
        older
            .flat_map(|(path, _)| [path.with_extension(CLASSIC), path.clone()])
            .for_each(|path| _ = fs::remove_file(path));
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        let rings = self.folder.join(RINGS);
        let entries = if_there(fs::read_dir(&rings), &rings)?.into_iter().flatten().flatten();
        Ok(entries
            .filter(|it| it.file_name().to_string_lossy().contains(".age"))
            .map(|it| it.path())
            .filter(|it| it.is_file())
            .collect())
    }

    fn opened(&self, identities: &[&dyn age::Identity]) -> Result<Vec<(PathBuf, Keyring)>> {
        let open = |path: PathBuf| {
            let plain = keys::decrypt(
                identities.iter().copied(),
                fs::File::open(&path).ok()?.take(LARGEST_RING),
            )?;
            Some((path, serde_json::from_reader(BufReader::new(plain)).ok()?))
        };
        Ok(self.files()?.into_iter().filter_map(open).collect())
    }
}

/// With the name of the member whose it is.
#[expect(deprecated, reason = "these are the keys that people have")]
fn identity_in(text: &str) -> Result<(Box<dyn age::Identity>, String)> {
    for line in text.lines().map(str::trim) {
        if let Ok(key) = line.parse::<Identity>() {
            return Ok((Box::new(key.clone()), key.to_public().to_string()));
        }
        if let Ok(key) = line.parse::<age::x25519::Identity>() {
            return Ok((Box::new(key.clone()), key.to_public().to_string()));
        }
    }
    let key = age::ssh::Identity::from_buffer(text.as_bytes(), None).ok();
    match key.and_then(|key| Some((age::ssh::Recipient::try_from(key.clone()).ok()?, key))) {
        Some((public, key @ age::ssh::Identity::Unencrypted(_))) => {
            Ok((Box::new(key), public.to_string()))
        }
        Some(_) => Err(Error::invalid(
            "that key has a passphrase; give a copy without one (`ssh-keygen -p -f COPY`), which is needed only once",
        )),
        None => Err(Error::invalid(
            "that is no private key of age, Ed25519 or RSA; name the file without .pub",
        )),
    }
}
