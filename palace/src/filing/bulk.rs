use std::time::{Duration, Instant};

use super::batch::{Batch, Bookmark, Filed};
use super::intake;
use crate::error::{Error, Result};
use crate::store::{Store, Writer};

/// How long the palace is held at a time. With its commit, that is less than a hook will wait.
const TURN: Duration = Duration::from_millis(200);

/// Other writers look for their turn every millisecond.
const GAP: Duration = Duration::from_millis(2);

/// Files many batches to a transaction, since an import of small files would otherwise spend its
/// time on syncing. Nothing is certain to be kept until [`Bulk::commit`] has returned.
pub struct Bulk<'a> {
    store: &'a Store,
    open: Option<(Writer<'a>, Instant)>,
}

impl<'a> Bulk<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, open: None }
    }

    /// Like [`Palace::bookmark`](crate::Palace::bookmark). It commits if that is due.
    pub fn bookmark(&mut self, source: &str) -> Result<Option<Bookmark>> {
        self.give_way()?;
        self.store.bookmark(source)
    }

    /// Like [`Palace::file`](crate::Palace::file). Any error but [`Error::Overtaken`] also takes
    /// back the batches since the last commit, with their bookmarks.
    pub fn file(&mut self, batch: Batch) -> Result<Filed> {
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
    pub fn commit(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |(writer, _)| writer.commit())
    }

    fn give_way(&mut self) -> Result<()> {
        if self.open.as_ref().is_some_and(|(_, since)| since.elapsed() > TURN) {
            self.commit()?;
            std::thread::sleep(GAP);
        }
        Ok(())
    }
}
