//! The proof of capture: reading each transcript again, and looking for all of it in the palace.

use std::path::{Path, PathBuf};
use std::time::Duration;

use loci_core::{Placement, Progress, Result};
use loci_sources::{Documents, Report, Skip, Source, discover, placement_of_transcript};
use loci_store::{Store, bookmarks};
use serde::Serialize;

use super::Sources;
use super::sink::Destination;
use crate::filing::DryRun;

/// A transcript that changed this lately may be in the midst of a turn, which the next hook files.
const A_TURN: Duration = Duration::from_secs(600);

/// How the transcripts compare with the palace.
#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub transcripts: u64,
    /// Those that were filed and have since been deleted, of which the palace has the only copy.
    pub expired: u64,
    /// What they hold that the palace has too.
    pub filed: u64,
    pub gaps: Vec<Gap>,
}

/// A transcript that holds more than the palace does.
#[derive(Debug, Serialize)]
pub struct Gap {
    pub path: String,
    pub unfiled: u64,
    /// Whether those are only its latest lines, which no hook has had yet.
    pub is_fresh: bool,
    /// Records and blocks that this version cannot read, or does not know.
    pub unread: u64,
    pub first_fault: Option<String>,
}

/// A transcript, and where its user had it filed.
struct Known {
    source: Source,
    placement: Placement,
}

/// Those that were ever filed, and then those in the hosts' folders that never were. Also how many are gone.
fn transcripts(store: &Store, folders: &[PathBuf]) -> Result<(Vec<Known>, u64)> {
    let (mut known, mut expired) = (Vec::new(), 0);
    for (path, bookmark) in bookmarks::bookmarks(store)? {
        let Some(placement) = placement_of_transcript(&bookmark) else { continue };
        match discover(&[path.into()], Documents::None).0.pop() {
            Some(source) => known.push(Known { source, placement }),
            None => expired += 1,
        }
    }
    for source in discover(folders, Documents::None).0 {
        if bookmarks::bookmark(store, &source.name())?
            .as_ref()
            .and_then(placement_of_transcript)
            .is_none()
        {
            known.push(Known { source: source.unasked(), placement: Placement::default() });
        }
    }
    Ok((known, expired))
}

fn is_in_use(file: &Path) -> bool {
    file.metadata()
        .and_then(|file| file.modified())
        .is_ok_and(|time| !time.elapsed().is_ok_and(|age| age > A_TURN))
}

impl<'a> Sources<'a> {
    /// `folders` are those, and the files, that hooks should have filed all of.
    pub(crate) fn audit(&self, folders: &[PathBuf]) -> Result<Audit> {
        let (known, expired) = transcripts(&self.store, folders)?;
        let mut audit = Audit { expired, ..Audit::default() };
        for known @ Known { source, .. } in &known {
            let report = self.read(Destination::DryRun(DryRun::new(&self.0.store)), known)?;
            audit.transcripts += report.files + report.failed;
            audit.filed += report.unchanged + report.revised;
            let skipped = |why| report.skipped.get(&why).copied().unwrap_or(0);
            let unread = skipped(Skip::Unknown) + skipped(Skip::Unreadable) + report.failed;
            if report.added + unread > 0 {
                audit.gaps.push(Gap {
                    path: source.name().into_owned(),
                    unfiled: report.added,
                    is_fresh: report.missed == 0 && is_in_use(&source.path),
                    unread,
                    first_fault: report.losses.into_iter().next(),
                });
            }
        }
        Ok(audit)
    }

    /// Files every transcript again from its start, and returns how many drawers that added or mended.
    pub(crate) fn catch_up(
        &self,
        folders: &[PathBuf],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<u64> {
        let (mut all, transcripts) = (Report::default(), transcripts(&self.store, folders)?.0);
        let (mut done, total) = (0, transcripts.iter().map(|known| known.source.bytes).sum());
        for known in transcripts {
            progress(Progress::Rereading { done, total });
            done += known.source.bytes;
            all.add(self.read(Destination::Mending(&self.0.store), &known)?);
        }
        all.add(self.reread(progress)?);
        Ok(all.added + all.revised + all.withdrawn)
    }

    fn read(&self, to: Destination<'a>, known: &Known) -> Result<Report> {
        let mut miner = self.miner(to, known.placement.clone())?;
        miner.mine(&known.source, &mut |_| {})?;
        miner.finish()
    }
}
