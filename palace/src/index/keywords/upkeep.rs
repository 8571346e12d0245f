//! Erasing deleted documents from the keyword index, and checking it.

use std::fs;

use tantivy::IndexWriter;
use tantivy::index::SegmentId;

use super::reader::Snapshot;
use super::{KeywordIndex, WRITER_MEMORY, directory, schema};
use crate::error::{Blame, Error, Result};
use crate::folder::{self, IfBusy, Task};
use crate::index::Soundness;

impl KeywordIndex<'_> {
    /// A deleted document's terms stay in its segment until that is merged.
    pub(crate) fn purge(&self) -> Result<()> {
        let _lock = self.folder.lock(Task::Keywords, IfBusy::Wait)?;
        let merge = || {
            let (index, mark) = self.open()?;
            self.extend(&index, mark, &mut |_| {}, &|| false)?;
            let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
            writer.set_merge_policy(Box::new(tantivy::merge_policy::NoMergePolicy));
            for segment in
                index.searchable_segment_metas()?.iter().filter(|segment| segment.has_deletes())
            {
                writer.merge(&[segment.id()]).wait()?;
            }
            writer.wait_merging_threads()?;
            // Also the files that an interrupted merge has left, which tantivy may not know of.
            let live: Vec<String> =
                index.searchable_segment_ids()?.iter().map(SegmentId::uuid_string).collect();
            for path in fs::read_dir(self.path()).in_index()?.flatten().map(|file| file.path()) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if !live.iter().any(|segment| name.starts_with(segment))
                    && !name.ends_with(".json")
                    && !name.ends_with(".lock")
                {
                    folder::remove(&path)?;
                }
            }
            Ok(())
        };
        // The next search builds it again.
        merge().or_else(|_: Error| self.remove())
    }

    /// Fails with [`Error::Index`] if it is damaged, or does not hold what the database does.
    pub(crate) fn check(&self) -> Result<Soundness> {
        let Some(_lock) = self.folder.lock_to_look(Task::Keywords) else {
            return Ok(Soundness::Busy);
        };
        if !self.path().join(super::META).exists() {
            return Ok(Soundness::Unbuilt);
        }
        let index = directory::open(&self.path())?;
        if let Some(file) = index.validate_checksum()?.iter().next() {
            return Err(Error::Index(format!("{} has a wrong checksum", file.display())));
        }
        let Ok((index, mark)) = self.open() else { return Ok(Soundness::Unbuilt) };
        if index.schema() != schema() {
            return Err(Error::Index("its fields are not Loci's".to_owned()));
        }
        let _moment = self.store.snapshot()?;
        let changed = self.store.changed_texts(mark)?;
        let [mut held, mut wanted] = [Snapshot::of(&index)?.alive(), self.store.all_drawers()?];
        for drawers in [&mut held, &mut wanted] {
            drawers.retain(|drawer| !changed.contains(drawer));
            drawers.sort();
        }
        if held != wanted {
            return Err(Error::Index(format!(
                "it holds {} drawers, which are not the database's {}",
                held.len(),
                wanted.len()
            )));
        }
        Ok(Soundness::Sound { drawers: held.len() as u64 })
    }
}
