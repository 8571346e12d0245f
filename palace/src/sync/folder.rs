//! A folder that something else copies between machines, in any order and a part at a time.
//!
//! ```text
//! FOLDER/LANE/README.txt
//! FOLDER/LANE/SHARD/SEQ-TAG.batch
//! ```
//!
//! A lane is named for the one palace that writes it, and no file is ever changed, so no two
//! machines can conflict. Shards keep the listing short however many batches there are.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::depot::{Censor, Delivery, Depot, News, Standing};
use super::ledger::{Cursors, State};
use super::{BatchName, Parcel};
use crate::error::{Error, Result, at};
use crate::folder::sync_dir;

const SHARD: u32 = 256;
/// Its absence shows that the folder was emptied.
const MARKER: &str = "README.txt";
const MARKER_TEXT: &str = "One Loci palace writes its changes here. `loci sync` reads them when it is given the folder above.\nDo not edit or remove these files.\n";
const UNFINISHED: &str = ".unfinished.tmp";

pub(crate) struct SharedFolder(PathBuf);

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

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = if_there(fs::read_dir(folder), folder)?.into_iter().flatten().flatten();
    Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).collect())
}

impl SharedFolder {
    /// It is made unless it has been synced with before, when its absence is more likely a drive's.
    pub(crate) fn open(path: &Path, is_known: bool) -> Result<Self> {
        let shown = path.display();
        if path.join("palace.db").exists() {
            return Err(Error::Invalid(format!(
                "{shown} is a palace; sync both palaces with a third folder"
            )));
        }
        if path.is_file() {
            return Err(Error::Invalid(format!("{shown} is a file; name a folder")));
        }
        if !path.is_dir() {
            if is_known || !path.parent().is_some_and(Path::is_dir) {
                return Err(Error::Sync(format!(
                    "{shown} is not there; connect its drive, or make the folder to begin anew"
                )));
            }
            fs::create_dir_all(path).map_err(at(path))?;
        }
        Ok(Self(path.to_owned()))
    }

    /// A name may have come in a batch, so it is not trusted to be one.
    fn path(&self, BatchName { lane, seq, tag }: &BatchName) -> Option<PathBuf> {
        let shard = || self.0.join(lane).join(format!("{:05}", seq / SHARD));
        (is_hex(lane, 16) && is_hex(tag, 10)).then(|| shard().join(format!("{seq:08}-{tag}.batch")))
    }

    /// A lane's batches, from the start of the shard that `seq` lies in.
    fn batches(&self, lane: &str, seq: u32) -> Result<Vec<BatchName>> {
        let (folder, mut batches) = (self.0.join(lane), Vec::new());
        let is_late = |shard: &String| shard.parse().is_ok_and(|shard: u32| shard >= seq / SHARD);
        for shard in names_in(&folder)?.into_iter().filter(is_late) {
            let parse = |file: String| {
                let (seq, tag) = file.strip_suffix(".batch")?.split_once('-')?;
                let name = BatchName {
                    lane: lane.to_owned(),
                    seq: seq.parse().ok()?,
                    tag: tag.to_owned(),
                };
                self.path(&name).map(|_| name)
            };
            batches.extend(names_in(&folder.join(shard))?.into_iter().filter_map(parse));
        }
        batches.sort();
        Ok(batches)
    }

    fn write(&self, lane: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let (shard, unfinished) = (path.parent().unwrap_or(lane), lane.join(UNFINISHED));
        fs::create_dir_all(shard)?;
        if !lane.join(MARKER).exists() {
            fs::write(lane.join(MARKER), MARKER_TEXT)?;
            sync_dir(&self.0);
        }
        let mut file = File::create(&unfinished)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&unfinished, path)?;
        sync_dir(shard);
        sync_dir(lane);
        Ok(())
    }
}

impl Depot for SharedFolder {
    fn greet(&mut self, state: &mut State) -> Result<Standing> {
        let own = lane_of(state.origin);
        // What a sync was writing when it was killed may be forgotten later.
        let _ = fs::remove_file(self.0.join(&own).join(UNFINISHED));
        if state.written.keys().any(|lane| !self.0.join(lane).join(MARKER).exists()) {
            return Ok(Standing::Emptied);
        }
        let last = state.written.get(&own).copied().unwrap_or(0);
        let batches = self.batches(&own, last)?;
        let is_foreign = batches.last().is_some_and(|batch| batch.seq > last)
            || batches.windows(2).any(|pair| pair[0].seq == pair[1].seq);
        Ok(if is_foreign { Standing::Impersonated } else { Standing::Familiar })
    }

    fn news(&self, taken: &Cursors) -> Result<News> {
        let mut news = News::default();
        for lane in names_in(&self.0)?.into_iter().filter(|lane| is_hex(lane, 16)) {
            news.batches.extend(self.batches(&lane, taken.get(&lane).copied().unwrap_or(0))?);
        }
        Ok(news)
    }

    fn fetch(&self, name: &BatchName) -> Result<Option<Vec<u8>>> {
        self.path(name).map_or(Ok(None), |path| if_there(fs::read(&path), &path))
    }

    fn deliver(&mut self, parcel: &mut Parcel, state: &State, _: Censor) -> Result<Delivery> {
        let (sealed, lane) = (parcel.seal()?, lane_of(state.origin));
        let seq = state.written.get(&lane).map_or(1, |last| last + 1);
        let name = BatchName { lane, seq, tag: sealed.tag };
        let path = self.path(&name).unwrap_or_default();
        self.write(&self.0.join(&name.lane), &path, &sealed.bytes).map_err(at(&path))?;
        if let Some(old) = parcel.replaces.last().and_then(|old| self.path(old)) {
            if_there(fs::remove_file(&old), &old)?;
        }
        Ok(Delivery::Kept(name))
    }

    fn discard(&self, name: &BatchName) {
        // Whoever replaced it has removed it too, so a reader that may not write loses nothing.
        let _ = self.path(name).map(fs::remove_file);
    }
}
