//! How far each file has been read, and which must be read again.

use rusqlite::params;

use super::{Queries, Store, Writer};
use crate::error::Result;
use crate::filing::Bookmark;
use crate::id::{self, DrawerId, SourceNo, ThreadNo};

impl Store {
    /// The row of a file, also if its name was forgotten.
    fn source_no(&self, path: &str) -> Result<Option<(SourceNo, bool)>> {
        let sql = "SELECT no, path <> ?1 FROM sources WHERE path IN (?1, ?2)";
        Ok(self.db.row(sql, params![path, self.pseudonym(path)?], |row| row.try_into())?)
    }

    pub(crate) fn bookmark(&self, path: &str) -> Result<Option<Bookmark>> {
        let Some((no, _)) = self.source_no(path)? else { return Ok(None) };
        let sql = "SELECT offset, fingerprint, state, entries FROM sources WHERE no = ?";
        Ok(self.db.row(sql, [no], bookmark)?)
    }

    pub(crate) fn bookmarks(&self) -> Result<Vec<(String, Bookmark)>> {
        self.bookmarks_where("true")
    }

    /// All of them until this version of the readers has been over them; then those that are due.
    pub(crate) fn rereads(&self, readers: u32) -> Result<Vec<(String, Bookmark)>> {
        let done: Option<u32> = self.db.value("SELECT version FROM readers", [])?;
        if done < Some(readers) {
            return self.bookmarks();
        }
        self.bookmarks_where("no IN (SELECT source FROM rereads WHERE awaits IS NULL)")
    }

    fn bookmarks_where(&self, condition: &str) -> Result<Vec<(String, Bookmark)>> {
        let sql = format!(
            "SELECT offset, fingerprint, state, entries, path FROM sources WHERE {condition} ORDER BY no"
        );
        Ok(self.db.rows(&sql, [], |row| Ok((row.get(4)?, bookmark(row)?)))?)
    }
}

/// Too short to confirm a guess by.
fn short_hash(prompt: &str) -> u16 {
    let [high, low, ..] = id::checksum(prompt.trim());
    u16::from_be_bytes([high, low])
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
        let Bookmark { offset, fingerprint, state, entries } = bookmark;
        let Some((no, is_forgotten)) = self.source_no(path)? else {
            let sql = "INSERT INTO sources (path, offset, fingerprint, state, entries) VALUES (?, ?, ?, ?, ?)";
            self.db.run(sql, params![path, offset, fingerprint, state, entries])?;
            return Ok(SourceNo(self.db.last_insert_rowid().cast_unsigned()));
        };
        // A state may name a folder. Without it, the file is read from its start each time.
        let must_go =
            is_forgotten && self.forgotten_names()?.is_some_and(|names| names.cover(state));
        let sql =
            "UPDATE sources SET offset = ?, fingerprint = ?, state = ?, entries = ? WHERE no = ?";
        self.db.run(
            sql,
            params![offset, fingerprint, if must_go { "" } else { state }, entries, no],
        )?;
        Ok(no)
    }

    /// A file that is only named as a source, and has not been read.
    pub(crate) fn source(&self, path: &str) -> Result<SourceNo> {
        match self.source_no(path)? {
            Some((no, _)) => Ok(no),
            None => self.save_bookmark(path, &Bookmark::default()),
        }
    }

    /// Has a source read again: soon, or once a conversation opens with a prompt.
    pub(crate) fn reread(&self, source: SourceNo, awaits: Option<&str>) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO rereads VALUES (?, ?)";
        self.db.run(sql, params![source, awaits.map(short_hash)])?;
        if awaits.is_none() { self.rewind_due() } else { Ok(()) }
    }

    pub(crate) fn announce_opening(&self, prompt: &str) -> Result<()> {
        let sql = "UPDATE rereads SET awaits = NULL WHERE awaits = ?";
        if self.db.run(sql, [short_hash(prompt)])? > 0 { self.rewind_due() } else { Ok(()) }
    }

    /// With no fingerprint, a bookmark is not gone on from.
    fn rewind_due(&self) -> Result<()> {
        let sql = "UPDATE sources SET fingerprint = '' WHERE no IN (SELECT source FROM rereads WHERE awaits IS NULL)";
        Ok(self.db.run(sql, []).map(drop)?)
    }

    pub(crate) fn finish_rereads(&self, readers: u32) -> Result<()> {
        self.db.run("UPDATE readers SET version = max(version, ?)", [readers])?;
        Ok(self.db.run("DELETE FROM rereads WHERE awaits IS NULL", []).map(drop)?)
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
