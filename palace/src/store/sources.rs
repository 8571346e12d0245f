//! How far each file has been read.

use rusqlite::params;

use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::filing::Bookmark;
use crate::id::{DrawerId, SourceNo, ThreadNo};

impl Store {
    pub(crate) fn bookmark(&self, path: &str) -> Result<Option<Bookmark>> {
        Ok(self.db.row(
            "SELECT offset, fingerprint, state, entries FROM sources WHERE path = ?",
            [path],
            bookmark,
        )?)
    }

    pub(crate) fn bookmarks(&self) -> Result<Vec<(String, Bookmark)>> {
        let sql = "SELECT offset, fingerprint, state, entries, path FROM sources ORDER BY no";
        Ok(self.db.rows(sql, [], |row| Ok((row.get(4)?, bookmark(row)?)))?)
    }
}

fn bookmark(row: &rusqlite::Row) -> rusqlite::Result<Bookmark> {
    Ok(Bookmark {
        offset: row.get(0)?,
        fingerprint: row.get(1)?,
        state: row.get(2)?,
        entries: row.get(3)?,
    })
}

impl Writer<'_> {
    pub(crate) fn save_bookmark(&self, path: &str, bookmark: &Bookmark) -> Result<SourceNo> {
        let mut statement = self.db.prepare_cached(
            "INSERT INTO sources (path, offset, fingerprint, state, entries) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (path) DO UPDATE SET offset = ?2, fingerprint = ?3, state = ?4, entries = ?5
             RETURNING no",
        )?;
        let Bookmark { offset, fingerprint, state, entries } = bookmark;
        Ok(statement
            .query_row(params![path, offset, fingerprint, state, entries], |row| row.get(0))?)
    }

    /// A file that is only named as a source, and has not been read.
    pub(crate) fn source(&self, path: &str) -> Result<SourceNo> {
        let known = self.db.value("SELECT no FROM sources WHERE path = ?", [path])?;
        known.map_or_else(|| self.save_bookmark(path, &Bookmark::default()), Ok)
    }

    /// Makes a file the one that a document follows. The one before, in another checkout, is then
    /// read again though it has not changed.
    pub(crate) fn take_over(&self, document: ThreadNo, source: SourceNo) -> Result<()> {
        let sql = "UPDATE sources SET fingerprint = '' WHERE no <> ?2 AND no = (SELECT source FROM threads WHERE no = ?1)";
        self.db.run(sql, params![document, source])?;
        self.db.run("UPDATE threads SET source = ?2 WHERE no = ?1", params![document, source])?;
        Ok(())
    }

    /// For a source that is being read from its start again.
    pub(crate) fn clear_repeats(&self, source: SourceNo) -> Result<()> {
        self.db.run("DELETE FROM repeats WHERE source = ?", [source])?;
        Ok(())
    }

    /// Counts one more of the message whose first occurrence is `first`, and returns how many
    /// came before it.
    pub(crate) fn count_repeat(&self, source: SourceNo, first: DrawerId) -> Result<u64> {
        let sql = "INSERT INTO repeats VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count - 1";
        Ok(self.db.value(sql, params![source, first])?.unwrap_or(0))
    }
}
