//! Reading the manifests that the main line's commits changed, for what each declared from when to when.

use std::io;

use loci_core::{Bookmark, Declared, Time, decode, masked};
use loci_extract::manifests;
use loci_sources::git::Commit;
use loci_store::declarations::{self, Revision};
use loci_store::{bookmarks, drawers, fingerprints};

use super::{Fault, Reading};
use crate::session::commit_id;

const LARGEST_MANIFEST: u64 = 1 << 20;
const MANIFESTS_PER_WRITE: usize = 200;

impl Reading<'_> {
    /// Returns how many could not be had. If it is interrupted it must start afresh, so the bookmark says to until it is done.
    pub(super) fn declare(
        &self,
        mut changes: Vec<Commit>,
        is_from_start: bool,
    ) -> Result<usize, Fault> {
        let store = &self.sources.store;
        // A clock that was wrong must not put a later commit before an earlier one.
        let mut earliest = Time::from_millis(i64::MAX);
        for commit in changes.iter_mut().rev() {
            earliest = earliest.min(commit.landed_at);
            commit.landed_at = earliest;
        }
        let files: Vec<_> = changes
            .iter()
            .flat_map(|commit| commit.files.iter().map(move |file| (commit, file)))
            .collect();
        let source = store.change(|writer| {
            let source = match files.is_empty() {
                true => bookmarks::find_or_add(writer, &self.source)?,
                false => bookmarks::save_bookmark(
                    writer,
                    &self.source,
                    &Bookmark { fingerprint: String::new(), ..self.bookmark.clone() },
                )?,
            };
            is_from_start.then(|| declarations::clear(writer, source)).transpose().map(|_| source)
        })?;
        let mut missing = 0;
        for some in files.chunks(MANIFESTS_PER_WRITE) {
            let blobs: Vec<&str> = some
                .iter()
                .filter(|(_, it)| manifests::is_own(&it.path))
                .filter_map(|(_, it)| it.blob.as_deref())
                .collect();
            let mut texts = Vec::new();
            self.repository.each_blob(&blobs, LARGEST_MANIFEST, |bytes| {
                texts.push(
                    bytes.map(|bytes| decode(bytes).ok().map(|text| masked(text.into_owned()))),
                );
                io::Result::Ok(())
            })?;
            missing += texts.iter().filter(|text| text.is_none()).count();
            let mut texts = texts.into_iter();
            store.change(|writer| {
                let (forgotten, wing) = (fingerprints::forgotten_names(writer)?, self.wing()?);
                for (commit, file) in some {
                    let declared = match (&file.blob, manifests::of_lock_file(&file.path)) {
                        (None, _) => Some(Default::default()),
                        (_, Some(manager)) => Some([manager].into()),
                        _ => match texts.next().flatten() {
                            Some(text) => text.and_then(|text| manifests::read(&file.path, &text)),
                            // What an earlier one said cannot be taken to hold on.
                            None => Some(Default::default()),
                        },
                    };
                    // One that cannot be read says nothing, for or against.
                    let Some(mut declared) = declared else { continue };
                    let named = |it: &Declared| {
                        format!(
                            "{} {} {}",
                            file.path,
                            it.name,
                            it.version.as_deref().unwrap_or_default()
                        )
                    };
                    declared.retain(|it| {
                        forgotten.as_ref().is_none_or(|names| !names.cover(&named(it)))
                    });
                    let filed = drawers::lookup(writer, commit_id(&commit.hash).0)?
                        .map(|it| (it.no, it.wing));
                    let filed = filed.filter(|_| {
                        !self.sink.exclusions.covers_path(&self.project.checkout, &file.path)
                    });
                    let filed = filed.map(|(drawer, own)| (drawer, wing.unwrap_or(own)));
                    declarations::revise(
                        writer,
                        &Revision {
                            source,
                            path: &file.path,
                            commit: &commit.hash,
                            at: commit.landed_at,
                            filed,
                        },
                        declared,
                    )?;
                }
                Ok(())
            })?;
        }
        Ok(missing)
    }
}
