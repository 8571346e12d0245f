//! The rows of MemPalace's knowledge graph, each with the names of its subject and object.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::foreign_db::Database;

pub fn triples(file: &Path) -> Result<Vec<Value>> {
    let db = Database::copy_of(file)?;
    ensure!(
        db.has_table("triples")?,
        "{0} holds no facts; if it is a copy, copy {0}-wal too",
        file.display()
    );
    // Of two with one start the ended comes first, or it would be taken for the other's end.
    db.rows(
        "SELECT coalesce(s.name, t.subject) AS subject_name, coalesce(o.name, t.object) AS object_name, t.*
         FROM triples t LEFT JOIN entities s ON s.id = t.subject LEFT JOIN entities o ON o.id = t.object
         ORDER BY t.valid_from, t.valid_to IS NULL, t.rowid",
        [],
    )
}
