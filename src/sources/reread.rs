//! Reading known sources again: all of them after a reader has changed, and those that the palace asks for.

use std::path::{Path, PathBuf};

use loci_palace::{Bookmark, Calendar, NotUnicode, Palace, Placement, Result};

use super::bookmark::{Header, READERS_VERSION};
use super::discover::{Source, Standing};
use super::whole::Pour;
use super::{Miner, Report, Sink, claude_mem, document, survey};

/// Lost words are added and misread ones corrected. A file that is gone or unreadable is left as it
/// was filed, and is read anew whenever it is next mined.
pub(crate) fn reread(palace: &Palace, calendar: &Calendar) -> Result<Report> {
    let due = palace.rereads(READERS_VERSION)?;
    if due.is_empty() {
        return Ok(Report::default());
    }
    let exclusions = palace.porch().exclusions()?;
    let mut miner =
        Miner::new(Sink::Bulk(palace.bulk()), calendar, Placement::default(), exclusions);
    let mut databases = Vec::new();
    for (path, bookmark) in due {
        match Header::of(&bookmark) {
            Some(header) => reread_one(&mut miner, path.into(), &bookmark, header)?,
            None => databases.extend(claude_mem::is_outdated(&path, &bookmark).then_some(path)),
        }
    }
    let mut report = miner.finish()?;
    for database in databases {
        if let Ok(imported) = claude_mem::import(Path::new(&database), palace, calendar) {
            report.add(imported);
        }
    }
    palace.finish_rereads(READERS_VERSION).map(|()| report)
}

fn reread_one(miner: &mut Miner, path: PathBuf, bookmark: &Bookmark, header: Header) -> Result<()> {
    let Some(bytes) = path.metadata().ok().filter(|it| it.is_file()).map(|file| file.len()) else {
        return Ok(());
    };
    let is_asked_for = bookmark.fingerprint.is_empty() && header.shelf.is_none();
    // What has changed in an export or a document since waits until its owner files it.
    let is_as_it_was =
        header.is_of_a_log() || (bytes == bookmark.offset && !bookmark.fingerprint.is_empty());
    if !(is_asked_for || (is_as_it_was && header.upgrade_until(bookmark) > 0)) {
        return Ok(());
    }
    miner.placement = header.placement;
    let source = Source { path, bytes, standing: Standing::Found, shelf: header.shelf };
    let is_garbled = source.shelf.is_some() && survey::is_in_another_script(&source.path);
    let Some(shelf) =
        source.shelf.as_ref().filter(|_| is_garbled || survey::is_no_document(&source.path))
    else {
        return miner.mine(&source, &mut |_| {});
    };
    miner.report.notices.extend(is_garbled.then(|| {
        format!("{}: was filed as other letters, and has been removed; {NotUnicode}", source.name())
    }));
    let ignore = &mut |_| {};
    let mut pour = Pour::new(miner, &source.name(), true, ignore);
    document::disown(shelf, &mut pour.harvest);
    let outcome = pour.finish(bytes, "-".to_owned());
    miner.conclude(&source, outcome)
}
