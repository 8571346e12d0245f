//! Filing a large import in few transactions, without keeping hooks waiting.

use std::time::{Duration, Instant};

use loci_core::{Batch, Bookmark, Error, Filed, Result};
use loci_store::{Store, Writer, bookmarks};

use super::intake;

/// How long the palace is held while a writer waits. A hook that the commit outlasts uses the spool.
const SHORTEST_TURN: Duration = Duration::from_millis(100);

/// Each commit writes most of the index of ids, which grows. So with no one waiting, a turn lasts
/// this share of the import so far, and the work of committing stays in proportion.
const SHARE: u32 = 12;
const LONGEST_TURN: Duration = Duration::from_secs(8);

/// Other writers look for their turn every millisecond.
const GAP: Duration = Duration::from_millis(2);

/// Files many batches to a transaction, since an import of small files would otherwise spend its
/// time on syncing. Nothing is certain to be kept until [`Bulk::commit`] has returned.
pub(crate) struct Bulk<'a> {
    store: &'a Store,
    began: Instant,
    open: Option<(Writer<'a>, Instant)>,
}

impl<'a> Bulk<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, began: Instant::now(), open: None }
    }

    /// How far a source has been filed. It commits if that is due.
    pub(crate) fn bookmark(&mut self, source: &str) -> Result<Option<Bookmark>> {
        self.give_way()?;
        bookmarks::bookmark(self.store, source)
    }

    /// Any error but [`Error::Overtaken`] also takes
    /// back the batches since the last commit, with their bookmarks.
    pub(crate) fn file(&mut self, batch: Batch) -> Result<Filed> {
        let (writer, since) = match self.open.take() {
            Some(open) => open,
            None => (self.store.write_in_bulk()?, Instant::now()),
        };
        let filed = intake::file(&writer, batch);
        if matches!(filed, Ok(_) | Err(Error::Overtaken)) {
            self.open = Some((writer, since));
            self.give_way()?;
        }
        filed
    }

    /// Makes all that was filed so far durable, and findable by others.
    pub(crate) fn commit(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |(writer, _)| writer.commit())
    }

    fn give_way(&mut self) -> Result<()> {
        let Some(held) = self.open.as_ref().map(|(_, since)| since.elapsed()) else {
            return Ok(());
        };
        let turn = (SHORTEST_TURN + self.began.elapsed() / SHARE).min(LONGEST_TURN);
        if held > turn || (held > SHORTEST_TURN && self.store.has_waiting_writer()) {
            self.commit()?;
            std::thread::sleep(GAP);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use loci_store::{Folder, LockWait, open_store};

    use super::*;
    use crate::context::configured_remotes;

    #[test]
    fn a_long_turn_is_cut_short_for_a_writer_that_waits() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::new(scratch.path()).unwrap();
        folder.create().unwrap();
        let store = open_store(&folder, LockWait::Long, configured_remotes).unwrap();
        let mut bulk = Bulk::new(&store);
        bulk.began -= SHARE * LONGEST_TURN;
        bulk.open = Some((store.write_in_bulk().unwrap(), Instant::now() - 2 * SHORTEST_TURN));
        bulk.give_way().unwrap();
        assert!(bulk.open.is_some());

        let _waiting = folder.join_queue(Duration::ZERO);
        bulk.give_way().unwrap();
        assert!(bulk.open.is_none());
    }
}
