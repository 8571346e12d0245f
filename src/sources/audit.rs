//! The proof of capture: reading each transcript again, and looking for all of it in the palace.

use std::path::{Path, PathBuf};
use std::time::Duration;

use loci_palace::{Bookmark, Calendar, Palace, Placement, Result};
use serde::Serialize;

use super::bookmark::Header;
use super::harvest::Skip;
use super::{Documents, Miner, Report, Sink, Source, discover};

/// A transcript that changed this lately may be in the midst of a turn, which the next hook files.
const A_TURN: Duration = Duration::from_secs(600);

/// How the transcripts compare with the palace.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Audit {
    pub(crate) transcripts: u64,
    /// Those that were filed and have since been deleted, of which the palace has the only copy.
    pub(crate) expired: u64,
    /// What they hold that the palace has too.
    pub(crate) filed: u64,
    pub(crate) gaps: Vec<Gap>,
}

/// A transcript that holds more than the palace does.
#[derive(Debug, Serialize)]
pub(crate) struct Gap {
    pub(crate) path: String,
    pub(crate) unfiled: u64,
    /// Whether those are only its latest lines, which no hook has had yet.
    pub(crate) is_fresh: bool,
    /// Records and blocks that this version cannot read, or does not know.
    pub(crate) unread: u64,
    pub(crate) first_fault: Option<String>,
}

/// A transcript, and where its user had it filed.
struct Known {
    source: Source,
    placement: Placement,
}

/// None if the bookmark is not a transcript's.
fn placement_of(bookmark: &Bookmark) -> Option<Placement> {
    Header::of(bookmark).filter(Header::is_of_a_log).map(|header| header.placement)
}

/// Those that were ever filed, and then those in the hosts' folders that never were. Also how many are gone.
fn transcripts(palace: &Palace, folders: &[PathBuf]) -> Result<(Vec<Known>, u64)> {
    let (mut known, mut expired) = (Vec::new(), 0);
    for (path, bookmark) in palace.sources()? {
        let Some(placement) = placement_of(&bookmark) else { continue };
        match discover(&[path.into()], Documents::None).0.pop() {
            Some(source) => known.push(Known { source, placement }),
            None => expired += 1,
        }
    }
    for source in discover(folders, Documents::None).0 {
        if source.path.extension().is_some_and(|extension| extension == "jsonl")
            && palace.bookmark(&source.name())?.as_ref().and_then(placement_of).is_none()
        {
            known.push(Known { source: source.unbidden(), placement: Placement::default() });
        }
    }
    Ok((known, expired))
}

fn read(sink: Sink, palace: &Palace, calendar: &Calendar, known: &Known) -> Result<Report> {
    let mut miner =
        Miner::new(sink, calendar, known.placement.clone(), palace.porch().exclusions()?);
    miner.mine(&known.source, &mut |_| {})?;
    miner.finish()
}

fn is_in_use(file: &Path) -> bool {
    file.metadata()
        .and_then(|file| file.modified())
        .is_ok_and(|time| !time.elapsed().is_ok_and(|age| age > A_TURN))
}

/// `folders` are those that hooks should have filed all of.
pub(crate) fn audit(palace: &Palace, calendar: &Calendar, folders: &[PathBuf]) -> Result<Audit> {
    let (known, expired) = transcripts(palace, folders)?;
    let mut audit = Audit { expired, ..Audit::default() };
    for known @ Known { source, .. } in &known {
        let report = read(Sink::Rehearsal(palace.rehearse()), palace, calendar, known)?;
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
pub(crate) fn catch_up(palace: &Palace, calendar: &Calendar, folders: &[PathBuf]) -> Result<u64> {
    let known = transcripts(palace, folders)?.0.into_iter();
    let reports = known.map(|known| read(Sink::Mending(palace), palace, calendar, &known));
    let others = std::iter::once_with(|| super::reread(palace, calendar));
    reports
        .chain(others)
        .map(|report| report.map(|report| report.added + report.revised + report.withdrawn))
        .sum()
}
