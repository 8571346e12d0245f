//! Another program's database, read so that nothing of it changes, and no file is left beside it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::Value;
use tempfile::TempDir;

use crate::json::LARGEST_DOCUMENT;

/// What is not yet in the main file lies in one of the others.
const SUFFIXES: [&str; 3] = ["", "-wal", "-journal"];
const TRIES: usize = 3;

pub(crate) const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

pub(crate) struct Database {
    db: Connection,
    original: PathBuf,
    /// Dropped after the connection, as Windows needs.
    _folder: Option<TempDir>,
    /// For one that is read without locks: how its files were before.
    unlocked: Option<State>,
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The length and time of each of its files.
type State = [Option<(u64, Option<SystemTime>)>; SUFFIXES.len()];

fn state(file: &Path) -> State {
    SUFFIXES.map(|suffix| {
        fs::metadata(with_suffix(file, suffix)).ok().map(|it| (it.len(), it.modified().ok()))
    })
}

impl Database {
    /// For one that is too large to copy at every turn. While its program has a write-ahead log open, a
    /// reader holds up no one. Otherwise a lock would, so it takes none: see [`Self::is_sound`].
    pub(crate) fn in_place(file: &Path) -> Result<Self> {
        let before = state(file);
        let is_shared = match before {
            [_, Some(_), _] if with_suffix(file, "-shm").exists() => true,
            [_, None, None | Some((0, _))] => false,
            _ => return Self::copy_of(file),
        };
        let path = file.as_os_str().as_encoded_bytes();
        let address =
            format!("file:{}?immutable={}", percent_encode(path, NON_ALPHANUMERIC), !is_shared);
        let db = Connection::open_with_flags(
            address,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )?;
        Ok(Self {
            db,
            original: file.to_owned(),
            _folder: None,
            unlocked: (!is_shared).then_some(before),
        })
    }

    /// Whether what has been read can be trusted. It cannot if it was written meanwhile, and not locked.
    pub(crate) fn is_sound(&self) -> bool {
        self.unlocked.is_none_or(|before| before == state(&self.original))
    }

    pub(crate) fn copy_of(file: &Path) -> Result<Self> {
        for _ in 0..TRIES {
            let before = state(file);
            let (folder, copy) = copy(file).with_context(|| {
                format!("cannot copy {} to the temporary folder; check its permissions and the free space there", file.display())
            })?;
            if state(file) == before {
                return Ok(Self {
                    db: Connection::open(copy)?,
                    original: file.to_owned(),
                    _folder: Some(folder),
                    unlocked: None,
                });
            }
        }
        bail!(
            "{} keeps changing; stop the program that writes it, and import again",
            file.display()
        )
    }

    /// Each row as an object. A blob of eight bytes is a big-endian number, one in Zstandard is its text,
    /// and any other is null.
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
    let builder = &mut tempfile::Builder::new();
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
        ValueRef::Blob(bytes) if bytes.starts_with(ZSTD) => {
            let mut text = String::new();
            let unpack = |it: zstd::Decoder<_>| it.take(LARGEST_DOCUMENT).read_to_string(&mut text);
            zstd::Decoder::new(bytes).and_then(unpack).map_or(Value::Null, |_| text.into())
        }
        ValueRef::Blob(bytes) => bytes.try_into().ok().map(i64::from_be_bytes).into(),
    }
}
