//! What a palace keeps of keys: its backups' phrase, and its way into each folder. All cryptography is age's.

mod phrase;
mod ring;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use age::pq::Identity;
use loci_core::{Error, Result, at};
use loci_store::{Folder, IfBusy, Task};
use serde::{Deserialize, Serialize};

pub use self::phrase::Phrase;
pub(crate) use self::ring::{Keyring, member_named};

/// The file `keys.json`.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keys {
    /// The first is for new backups.
    pub backups: Vec<KeptPhrase>,
    /// By their paths.
    pub(crate) folders: BTreeMap<String, Membership>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KeptPhrase {
    pub phrase: Phrase,
    /// Its user has shown that they have it.
    pub is_confirmed: bool,
}

impl KeptPhrase {
    /// The one that was given, or else a new one.
    pub fn new(given: Option<&Phrase>) -> Self {
        Self {
            phrase: given.cloned().unwrap_or_else(Phrase::generate),
            is_confirmed: given.is_some(),
        }
    }
}

/// This palace's way into one folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Membership {
    pub(crate) phrases: Vec<KeptPhrase>,
    /// If it joined as a member: a secret key of its own, so that the member's is needed only once.
    pub(crate) device: Option<String>,
    pub(crate) ring: Keyring,
    /// It is no remote any more.
    #[serde(default)]
    pub(crate) is_left: bool,
}

impl Keys {
    pub fn read(palace: &Folder) -> Result<Self> {
        let path = palace.keys();
        match std::fs::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes.map_err(at(&path))?).map_err(|_| {
                Error::invalid(format!(
                    "{} is damaged; move it away, and join each folder again with its phrase",
                    path.display()
                ))
            }),
        }
    }

    /// One process at a time. What it has made is on disk before anything is encrypted with it.
    pub fn change<T>(palace: &Folder, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        palace.make()?;
        let _lock = palace.lock(Task::Keys, IfBusy::Wait)?;
        let before = Self::read(palace)?;
        let mut keys = before.clone();
        let outcome = change(&mut keys)?;
        if keys != before {
            palace.replace(&palace.keys(), &keys.to_json())?;
            loci_store::sync_dir(palace.path());
        }
        Ok(outcome)
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// Takes what it lacks from the keys that a backup held.
    pub fn adopt(&mut self, json: &str) {
        let Self { backups, folders } = serde_json::from_str(json).unwrap_or_default();
        backups.into_iter().for_each(|kept| keep(&mut self.backups, kept));
        folders
            .into_iter()
            .for_each(|(path, membership)| _ = self.folders.entry(path).or_insert(membership));
    }

    pub fn confirm_backups(&mut self, phrase: &Phrase) {
        keep(&mut self.backups, KeptPhrase::new(Some(phrase)));
    }

    /// A warning for each phrase that Loci made, and that its user may never have seen.
    pub fn unconfirmed(&self) -> Vec<String> {
        let folders = self.folders.keys().filter_map(|path| self.unconfirmed_folder(path));
        self.unconfirmed_backups().into_iter().chain(folders).collect()
    }

    pub fn unconfirmed_backups(&self) -> Option<String> {
        self.backups.first().filter(|it| !it.is_confirmed).map(|_| {
            "no backup can be restored without its recovery phrase; keep what `loci backup --phrase` prints, and give it to `loci backup --confirm`".to_owned()
        })
    }

    pub fn unconfirmed_folder(&self, path: &str) -> Option<String> {
        let Membership { phrases, is_left, .. } = self.folders.get(path)?;
        (!is_left && !phrases.is_empty() && phrases.iter().all(|it| !it.is_confirmed)).then(|| {
            format!("without this palace, {path} opens only with its recovery phrase; keep what `loci remote phrase {path}` prints, and give it to the same with --confirm")
        })
    }

    /// Its key is kept, since it may be the only one.
    pub fn leave(&mut self, path: &str) {
        self.folders.get_mut(path).into_iter().for_each(|own| own.is_left = true);
    }
}

pub(crate) fn keep(phrases: &mut Vec<KeptPhrase>, new: KeptPhrase) {
    match phrases.iter_mut().find(|known| known.phrase == new.phrase) {
        Some(known) => known.is_confirmed |= new.is_confirmed,
        None => phrases.push(new),
    }
}

pub(crate) fn encrypt(
    recipients: &[Box<dyn age::Recipient>],
    mut plain: impl Read,
    to: impl Write,
) -> io::Result<()> {
    let encryptor = age::Encryptor::with_recipients(recipients.iter().map(|it| &**it));
    let mut writer = encryptor.map_err(io::Error::other)?.wrap_output(to)?;
    io::copy(&mut plain, &mut writer).and_then(|_| writer.finish()).map(drop)
}

/// None if no identity opens it. Reading fails where it was altered or cut.
pub(crate) fn decrypt<'a, R: Read>(
    identities: impl Iterator<Item = &'a dyn age::Identity>,
    from: R,
) -> Option<impl Read> {
    age::Decryptor::new(from).ok()?.decrypt(identities).ok()
}

pub(crate) fn decrypt_all(identities: &[Identity], bytes: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    decrypt(identities.iter().map(|it| it as _), bytes)?.read_to_end(&mut plain).ok().map(|_| plain)
}
