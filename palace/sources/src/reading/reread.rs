//! Reading known sources again: all of them after a reader has changed, and those that the palace asks for.

use std::path::{Path, PathBuf};

use loci_core::{Bookmark, NotUnicode, Progress, Result};

use super::Miner;
use super::bookmark::Header;
use super::claude_mem::{is_outdated_database, read_claude_mem};
use super::whole::WholeFile;
use crate::discover::{Interest, Scope, Source, survey};
use crate::formats::document;
use crate::report::Report;

/// Lost words are added and misread ones corrected. A file that is gone or unreadable is left as it
/// was filed, and is read anew whenever it is next mined.
pub fn read_again(
    mut miner: Miner,
    due: Vec<(String, Bookmark)>,
    progress: &mut dyn FnMut(Progress),
) -> Result<Report> {
    let (mut done, total) = (0, due.iter().map(|(_, bookmark)| bookmark.offset).sum());
    for (path, bookmark) in due {
        progress(Progress::Rereading { done, total });
        done += bookmark.offset;
        match Header::of(&bookmark) {
            Some(header) => reread_one(&mut miner, path.into(), &bookmark, header)?,
            None if is_outdated_database(&path, &bookmark) => {
                let _ = read_claude_mem(Path::new(&path), &mut miner);
            }
            None => {}
        }
    }
    miner.finish()
}

fn reread_one(miner: &mut Miner, path: PathBuf, bookmark: &Bookmark, header: Header) -> Result<()> {
    let Some(bytes) = path.metadata().ok().filter(|it| it.is_file()).map(|file| file.len()) else {
        return Ok(());
    };
    let is_asked_for = bookmark.fingerprint.is_empty() && header.place.is_none();
    // What has changed in an export or a document since waits until its owner files it.
    let is_as_it_was =
        header.is_of_a_log() || (bytes == bookmark.offset && !bookmark.fingerprint.is_empty());
    if !(is_asked_for || (is_as_it_was && header.upgrade_until(bookmark) > 0)) {
        return Ok(());
    }
    miner.placement = header.placement;
    let source =
        Source { path, bytes, interest: Interest::Found, place: header.place, scope: Scope::All };
    let is_garbled = source.place.is_some() && survey::is_in_another_script(&source.path);
    let Some(place) =
        source.place.as_ref().filter(|_| is_garbled || survey::is_no_document(&source.path))
    else {
        return miner.mine(&source, &mut |_| {});
    };
    miner.report.notices.extend(is_garbled.then(|| {
        format!(
            "{}: was filed as other letters, and has been removed; {}",
            source.name(),
            NotUnicode
        )
    }));
    let ignore = &mut |_| {};
    let mut whole = WholeFile::new(miner, &source.name(), true, ignore);
    document::disown(place, &mut whole.parsed);
    let outcome = whole.finish(bytes, "-".to_owned());
    miner.conclude(&source, outcome)
}
