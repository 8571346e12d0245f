//! A folder that something else copies between machines, in any order and a part at a time.
//!
//! ```text
//! FOLDER/LANE/README.txt
//! FOLDER/LANE/SHARD/SEQ-TAG.batch
//! ```
//!
//! A lane is named for the one palace that writes it, and no file is ever changed, so no two
//! machines can conflict. A tool may make copies all the same, and each counts as the batch itself.

mod survey;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use loci_core::{BatchName, Error, Result, SyncBatch, at};
use loci_store::{Cursors, LedgerState, sync_dir};

use self::survey::Survey;
use crate::transport::{Censor, Delivery, NewBatches, RemoteCondition, Transport};

const SHARD: u32 = 256;
/// Its absence shows that the folder was emptied.
const MARKER: &str = "README.txt";
const MARKER_TEXT: &str = "One Loci palace writes its changes here. `loci sync` reads them when it is given the folder above.\nDo not edit or remove these files.\n";
const UNFINISHED: &str = ".unfinished.tmp";

pub struct FolderTransport {
    path: PathBuf,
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
    pub fn open(path: &Path, is_known: bool) -> Result<Self> {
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
        Ok(Self { path: path.to_owned(), survey: Survey::default() })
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
        let (shard, unfinished) = (path.parent().unwrap_or(lane), lane.join(UNFINISHED));
        fs::create_dir_all(shard)?;
        if !lane.join(MARKER).exists() {
            fs::write(lane.join(MARKER), MARKER_TEXT)?;
            sync_dir(&self.path);
        }
        let _ = fs::remove_file(&unfinished);
        let mut file = File::create_new(&unfinished)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&unfinished, path)?;
        sync_dir(shard);
        sync_dir(lane);
        Ok(())
    }
}

impl Transport for FolderTransport {
    fn handshake(&mut self, state: &mut LedgerState) -> Result<RemoteCondition> {
        let own = lane_of(state.origin);
        // What a sync was writing when it was killed may be forgotten later.
        let _ = fs::remove_file(self.path.join(&own).join(UNFINISHED));
        self.survey = Survey::of(&self.path)?;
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
    fn fetch(&self, name: &BatchName) -> Result<Option<Vec<u8>>> {
        let mut found = None;
        for path in self.files(name) {
            if found.as_deref().is_some_and(SyncBatch::is_whole) {
                break;
            }
            found = if_there(fs::read(&path), &path)?.or(found);
        }
        Ok(found)
    }

    fn deliver(
        &mut self,
        batch: &mut SyncBatch,
        state: &LedgerState,
        _: Censor,
    ) -> Result<Delivery> {
        let (sealed, lane) = (batch.seal()?, lane_of(state.origin));
        let seq = state.written.get(&lane).map_or(1, |last| last + 1);
        let name = BatchName { lane, seq, tag: sealed.tag };
        let path = place_of(&self.path, &name).unwrap_or_default();
        self.write(&self.path.join(&name.lane), &path, &sealed.bytes).map_err(at(&path))?;
        batch.replaces.last().map_or(Ok(()), |old| self.remove(old))?;
        Ok(Delivery::Kept(name))
    }

    fn discard(&self, name: &BatchName) {
        // Whoever replaced it removes it too, so a reader that may not write loses nothing.
        let _ = self.remove(name);
    }
}
