//! A folder that something else copies between machines, in any order and a part at a time.
//!
//! ```text
//! FOLDER/keys/HASH.age
//! FOLDER/LANE/README.txt
//! FOLDER/LANE/SHARD/SEQ-TAG.batch
//! ```
//!
//! A lane is named for the one palace that writes it, and no file is ever changed, so no two
//! machines can conflict. A tool may make copies all the same, and each counts as the batch itself.

mod members;
mod survey;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use age::pq::Identity;
use loci_core::{BatchName, Error, Result, SyncBatch, Time, Unreadable, at};
use loci_store::{Cursors, Folder, LedgerState, sync_dir};

pub use self::members::{Members, Roster};
use self::survey::Survey;
use crate::keys::{self, Keyring, Phrase};
use crate::transport::{Censor, Delivery, NewBatches, RemoteCondition, Transport};

const SHARD: u32 = 256;
/// Its absence shows that the folder was emptied.
const MARKER: &str = "README.txt";
const MARKER_TEXT: &str = "One Loci palace writes its changes here. `loci sync` reads them when it is given the folder above.\nDo not edit or remove these files.\n";
const UNFINISHED: &str = ".unfinished.tmp";

/// For this long after a folder was converted, the machines that wrote to it may not have been upgraded.
const PLAIN_GRACE_MILLIS: i64 = 30 * 86_400_000;

/// What a sync may do about a folder's encryption.
pub struct Sealing {
    /// The palace's folder, which has its keys.
    pub palace: Folder,
    /// To join a folder with.
    pub phrase: Option<Phrase>,
    /// For a folder that has none, in place of a random one.
    pub new_phrase: Option<Phrase>,
    /// Someone reads what it says, so it may convert a plain folder.
    pub is_by_hand: bool,
    /// It takes plain batches from anyone.
    pub takes_plain: bool,
    pub now: Time,
}

pub struct FolderTransport {
    path: PathBuf,
    sealing: Sealing,
    /// None until the folder has a key.
    ring: Option<Keyring>,
    identities: Vec<Identity>,
    /// What it held when it was greeted.
    survey: Survey,
}

fn lane_of(origin: i64) -> String {
    format!("{origin:016x}")
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// None if it is not there, which it may cease to be at any moment.
fn if_there<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match outcome {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some).map_err(at(path)),
    }
}

/// Where a batch is written. A name may have come in a batch, so it is not trusted to be one.
fn place_of(folder: &Path, BatchName { lane, seq, tag }: &BatchName) -> Option<PathBuf> {
    let shard = || folder.join(lane).join(format!("{:05}", seq / SHARD));
    (is_hex(lane, 16) && is_hex(tag, 10)).then(|| shard().join(format!("{seq:08}-{tag}.batch")))
}

impl FolderTransport {
    /// It is made unless it has been synced with before, when its absence is more likely a drive's.
    pub fn open(path: &Path, is_known: bool, sealing: Sealing) -> Result<Self> {
        let shown = path.display();
        if path.join("palace.db").exists() {
            return Err(Error::invalid(format!(
                "{shown} is a palace; sync both palaces with a third folder"
            )));
        }
        if path.is_file() {
            return Err(Error::invalid(format!("{shown} is a file; name a folder")));
        }
        if !path.is_dir() {
            if is_known || !path.parent().is_some_and(Path::is_dir) {
                return Err(Error::remote(format!(
                    "{shown} is not there; connect its drive, or make the folder to begin anew"
                )));
            }
            fs::create_dir_all(path).map_err(at(path))?;
        }
        let ring =
            Members { palace: &sealing.palace, folder: path }.enter(sealing.phrase.as_ref())?;
        let identities = ring.iter().flat_map(Keyring::identities).collect();
        Ok(Self { path: path.to_owned(), sealing, ring, identities, survey: Survey::default() })
    }

    /// Whether it has batches, and no key.
    pub fn is_unencrypted(path: &Path) -> Result<bool> {
        Ok(!path.join(members::RINGS).exists() && !Survey::of(path)?.batches().is_empty())
    }

    fn members(&self) -> Members<'_> {
        Members { palace: &self.sealing.palace, folder: &self.path }
    }

    fn takes_plain_in(&self, lane: &str) -> bool {
        let is_in_time =
            |ring: &Keyring| ring.plain.get(lane).is_some_and(|until| self.sealing.now < *until);
        self.sealing.takes_plain || self.ring.as_ref().is_none_or(is_in_time)
    }

    /// None if too little of it has arrived to tell.
    fn is_plain(&self, name: &BatchName) -> Option<bool> {
        let mut header = [0; SyncBatch::HEADER];
        let mut is_whole =
            |path: &PathBuf| File::open(path).and_then(|mut it| it.read_exact(&mut header)).is_ok();
        self.files(name).find(|path| is_whole(path))?;
        SyncBatch::tag_of(&header).map(|_| SyncBatch::is_plain(&header))
    }

    /// Makes the first key, unless that must be left to a person. Then it gives the reason.
    fn ensure_key(&mut self) -> Result<Option<String>> {
        if self.ring.is_some() {
            return Ok(None);
        }
        let (plain, shown) = (self.survey.batches(), self.path.display());
        if !plain.is_empty() && !self.sealing.is_by_hand {
            return Ok(Some(format!(
                "{shown} is not encrypted, so nothing more is sent to it; run `loci sync` by hand, which converts it"
            )));
        }
        let until = Time::from_millis(self.sealing.now.millis() + PLAIN_GRACE_MILLIS);
        let lanes = plain.into_iter().map(|name| (name.lane, until)).collect();
        let ring = self.members().found(self.sealing.new_phrase.as_ref(), lanes)?;
        (self.identities, self.ring) = (ring.identities(), Some(ring));
        Ok(None)
    }

    /// The files that hold a batch, or a part of it.
    fn files(&self, name: &BatchName) -> impl Iterator<Item = PathBuf> {
        let copies = self.survey.copies.iter().filter(|(of, _)| of.tag == name.tag);
        let all =
            place_of(&self.path, name).into_iter().chain(copies.map(|(_, path)| path.clone()));
        all.filter(|path| path.is_file())
    }

    fn remove(&self, name: &BatchName) -> Result<()> {
        self.files(name).try_for_each(|path| if_there(fs::remove_file(&path), &path).map(drop))
    }

    fn write(&self, lane: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if !lane.join(MARKER).exists() {
            fs::create_dir_all(lane)?;
            fs::write(lane.join(MARKER), MARKER_TEXT)?;
            sync_dir(&self.path);
        }
        write_whole(&lane.join(UNFINISHED), path, bytes)
    }
}

/// It is written as `unfinished`, in its folder or the one above, and then given its name.
fn write_whole(unfinished: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let [within, shard] = [unfinished, path].map(|file| file.parent().unwrap_or(file));
    fs::create_dir_all(shard)?;
    let _ = fs::remove_file(unfinished);
    let mut file = File::create_new(unfinished)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    drop(file);
    fs::rename(unfinished, path)?;
    sync_dir(shard);
    sync_dir(within);
    Ok(())
}

impl Transport for FolderTransport {
    fn handshake(&mut self, state: &mut LedgerState) -> Result<RemoteCondition> {
        let own = lane_of(state.origin);
        // What a sync was writing when it was killed may be forgotten later.
        let _ = fs::remove_file(self.path.join(&own).join(UNFINISHED));
        self.survey = Survey::of(&self.path)?;
        // Its keyring has not been copied yet.
        if self.ring.is_none()
            && self.survey.batches().iter().any(|it| self.is_plain(it) == Some(false))
        {
            return Err(self.members().locked_out(false));
        }
        if state.written.keys().any(|lane| !self.path.join(lane).join(MARKER).exists()) {
            return Ok(RemoteCondition::Emptied);
        }
        let last = state.written.get(&own).copied().unwrap_or(0);
        let batches: Vec<_> =
            self.survey.originals.iter().filter(|name| name.lane == own).collect();
        let is_foreign = batches.last().is_some_and(|batch| batch.seq > last)
            || batches.windows(2).any(|pair| pair[0].seq == pair[1].seq);
        Ok(if is_foreign { RemoteCondition::Impersonated } else { RemoteCondition::Familiar })
    }

    fn missing(&self, mut written: Vec<BatchName>) -> Vec<BatchName> {
        let there: HashSet<String> = self.lingering().into_iter().map(|name| name.tag).collect();
        written.retain(|name| !there.contains(&name.tag));
        written
    }

    fn news(&self, _: &Cursors) -> Result<NewBatches> {
        Ok(NewBatches { batches: self.lingering(), ..NewBatches::default() })
    }

    fn lingering(&self) -> Vec<BatchName> {
        self.survey.batches()
    }

    /// The first of its files that is whole, if any is.
    fn fetch(&self, name: &BatchName) -> Result<Option<Result<SyncBatch, Unreadable>>> {
        let mut found = None;
        for path in self.files(name) {
            if found.as_deref().is_some_and(SyncBatch::is_whole) {
                break;
            }
            found = if_there(fs::read(&path), &path)?.or(found);
        }
        Ok(found.map(|bytes| {
            match SyncBatch::is_plain(&bytes)
                && SyncBatch::is_whole(&bytes)
                && !self.takes_plain_in(&name.lane)
            {
                true => Err(Unreadable::Plain),
                false => {
                    SyncBatch::open_with(&bytes, |body| keys::decrypt_all(&self.identities, body))
                }
            }
        }))
    }

    fn unencrypted(&self, may_convert: bool) -> Vec<BatchName> {
        let mut batches = self.survey.batches();
        let is_wanted = self.ring.is_some() || (may_convert && self.sealing.is_by_hand);
        batches.retain(|name| {
            is_wanted && self.takes_plain_in(&name.lane) && self.is_plain(name) == Some(true)
        });
        batches
    }

    fn size(&self, name: &BatchName) -> Option<u64> {
        Some(self.files(name).next()?.metadata().ok()?.len())
    }

    fn deliver(
        &mut self,
        batch: &mut SyncBatch,
        state: &LedgerState,
        _: Censor,
    ) -> Result<Delivery> {
        if let Some(reason) = self.ensure_key()? {
            return Ok(Delivery::Refused(reason));
        }
        let key = Vec::from_iter(self.identities.first().map(|key| Box::new(key.to_public()) as _));
        let mut bytes = Vec::new();
        let sealed =
            batch.seal_encrypted(|body| keys::encrypt(&key, &*body, &mut bytes).map(|()| bytes))?;
        let lane = lane_of(state.origin);
        let seq = state.written.get(&lane).map_or(1, |last| last + 1);
        let name = BatchName { lane, seq, tag: sealed.tag };
        let path = place_of(&self.path, &name).unwrap_or_default();
        self.write(&self.path.join(&name.lane), &path, &sealed.bytes).map_err(at(&path))?;
        if let Some(old) = batch.replaces.last() {
            if !matches!(self.fetch(&name)?, Some(Ok(_))) {
                return Err(Error::remote(format!(
                    "{} does not read back as it was written; check its drive",
                    path.display()
                )));
            }
            self.remove(old)?;
        }
        Ok(Delivery::Kept(name))
    }

    fn discard(&self, name: &BatchName) {
        // Whoever replaced it removes it too, so a reader that may not write loses nothing.
        let _ = self.remove(name);
    }
}
