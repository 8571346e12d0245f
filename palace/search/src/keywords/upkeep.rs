//! Erasing deleted documents from the keyword index, and checking it.

use std::fs;

use loci_core::{Error, IndexFault, Result};
use loci_store::{IfBusy, Task, cards, folder, journal};
use tantivy::IndexWriter;
use tantivy::index::SegmentId;

use super::reader::Snapshot;
use super::{KeywordIndex, META, WRITER_MEMORY, directory, schema};
use crate::soundness::Soundness;

impl KeywordIndex<'_> {
    /// A deleted document's terms stay in its segment until that is merged.
    pub fn purge(&self) -> Result<()> {
        let _lock = self.folder.lock(Task::Keywords, IfBusy::Wait)?;
        let merge = || {
            let (index, mark) = self.open()?;
            self.extend(&index, mark, &mut |_| {}, &|| false)?;
            let mut writer: IndexWriter =
                index.writer_with_num_threads(1, WRITER_MEMORY).in_index()?;
            writer.set_merge_policy(Box::new(tantivy::merge_policy::NoMergePolicy));
            for segment in index
                .searchable_segment_metas()
                .in_index()?
                .iter()
                .filter(|segment| segment.has_deletes())
            {
                writer.merge(&[segment.id()]).wait().in_index()?;
            }
            writer.wait_merging_threads().in_index()?;
            // Also the files that an interrupted merge has left, which tantivy may not know of.
            let live: Vec<String> = index
                .searchable_segment_ids()
                .in_index()?
                .iter()
                .map(SegmentId::uuid_string)
                .collect();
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
    pub fn check(&self) -> Result<Soundness> {
        let Some(_lock) = self.folder.lock_to_look(Task::Keywords) else {
            return Ok(Soundness::Busy);
        };
        if !self.path().join(META).exists() {
            return Ok(Soundness::Unbuilt);
        }
        let index = directory::open(&self.path())?;
        if let Some(file) = index.validate_checksum().in_index()?.iter().next() {
            return Err(Error::Index(format!("{} has a wrong checksum", file.display())));
        }
        let Ok((index, mark)) = self.open() else { return Ok(Soundness::Unbuilt) };
        if index.schema() != schema() {
            return Err(Error::Index("its fields are not Loci's".to_owned()));
        }
        let _moment = self.store.snapshot()?;
        let changed = journal::changed_texts(self.store, mark)?;
        let [mut held, mut wanted] = [Snapshot::of(&index)?.alive(), cards::all(self.store)?];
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
