//! Another program's database, read from a copy. Even opening one read-only may fold its log in, or
//! leave files beside it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params};
use serde_json::Value;
use tempfile::TempDir;

/// What is not yet in the main file lies in one of the others.
const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
const TRIES: usize = 3;

pub(crate) struct Database {
    db: Connection,
    original: PathBuf,
    /// Dropped after the connection, as Windows needs.
    _folder: TempDir,
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

impl Database {
    pub(crate) fn copy_of(file: &Path) -> Result<Self> {
        let state = || {
            SUFFIXES.map(|suffix| {
                fs::metadata(with_suffix(file, suffix))
                    .ok()
                    .map(|it| (it.len(), it.modified().ok()))
            })
        };
        for _ in 0..TRIES {
            let before = state();
            let (folder, copy) = copy(file).with_context(|| {
                format!("cannot copy {} to the temporary folder; check its permissions and the free space there", file.display())
            })?;
            if state() == before {
                return Ok(Self {
                    db: Connection::open(copy)?,
                    original: file.to_owned(),
                    _folder: folder,
                });
            }
        }
        bail!(
            "{} keeps changing; stop the program that writes it, and import again",
            file.display()
        )
    }

    /// Each row as an object. A blob of eight bytes is a big-endian number, and any other is null.
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let unreadable = || {
            format!(
                "cannot read {}; check that it is whole, and of the program that you named",
                self.original.display()
            )
        };
        let mut statement = self.db.prepare_cached(sql).with_context(unreadable)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.query(params).with_context(unreadable)?;
        while let Some(row) = rows.next().with_context(unreadable)? {
            let fields = names
                .iter()
                .enumerate()
                .map(|(at, name)| Ok((name.clone(), value(row.get_ref(at)?))));
            visit(fields.collect::<rusqlite::Result<Value>>().with_context(unreadable)?)?;
        }
        Ok(())
    }

    pub(crate) fn rows(&self, sql: &str, params: impl Params) -> Result<Vec<Value>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    pub(crate) fn has_table(&self, name: &str) -> Result<bool> {
        Ok(!self.rows("SELECT 1 FROM sqlite_schema WHERE name = ?", [name])?.is_empty())
    }
}

fn copy(file: &Path) -> io::Result<(TempDir, PathBuf)> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.tempdir()?;
    let copy = folder.path().join("copy.db");
    for suffix in SUFFIXES {
        // `fs::copy` would keep a read-only file so.
        match File::open(with_suffix(file, suffix)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && !suffix.is_empty() => {}
            original => {
                _ = io::copy(&mut original?, &mut File::create(with_suffix(&copy, suffix))?)?
            }
        }
    }
    Ok((folder, copy))
}

fn value(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into(),
        ValueRef::Blob(bytes) => bytes.try_into().ok().map(i64::from_be_bytes).into(),
    }
}
