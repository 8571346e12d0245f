use std::io;
use std::path::{Path, PathBuf};

use loci_graph::GraphError;
use loci_models::ModelError;
use rusqlite::ErrorCode;

/// What went wrong. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot use {}: {cause}; check the path, its permissions and the free space", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the palace stayed locked by another process; try again when that has finished")]
    Busy,
    #[error(
        "palace.db is damaged ({0}); `loci doctor --fix` salvages it, or `loci restore` a backup"
    )]
    Damaged(String),
    #[error(
        "the disk is full or a file is at its size limit, so that was not written; all that was filed before is kept. Make room, and try again"
    )]
    Full,
    #[error("{} is read-only, so nothing was written; make it writable, and try again", .0.display())]
    ReadOnly(PathBuf),
    #[error("palace.db was replaced while this ran, so nothing was written; try again")]
    Replaced,
    #[error("palace.db failed: {0}; check the palace's permissions and the free space")]
    Database(String),
    #[error("{} is not a palace; name another folder with --palace", .0.display())]
    Foreign(PathBuf),
    #[error(
        "this palace has format {found}, and this version of Loci knows formats up to {known}; upgrade Loci"
    )]
    TooNew { found: usize, known: usize },
    #[error("there is no palace at {} yet; `loci mine` or `loci add` creates it", .0.display())]
    NoPalace(PathBuf),
    #[error("{}: {cause}; correct or remove that file", path.display())]
    Config { path: PathBuf, cause: String },
    #[error("the index failed: {0}; check the free space, and run `loci doctor --fix`")]
    Index(String),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(
        "no drawer has the id {0:?}; `loci search` and `loci list` print ids, and a remote hit can only be read until its wing is synced"
    )]
    NoSuchDrawer(String),
    #[error("{prefix:?} begins several ids, such as {first} and {second}; give more of it")]
    AmbiguousId { prefix: String, first: String, second: String },
    #[error("another process filed part of this source meanwhile; read it again from its bookmark")]
    Overtaken,
    #[error(transparent)]
    Graph(GraphError),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Sync(String),
}

/// The result of anything a palace does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Busy,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            Some(ErrorCode::DiskFull) => Self::Full,
            _ if lacks_room(&error) => Self::Database(format!(
                "{error}, as when a quota or a limit on a file's size is reached"
            )),
            _ => Self::Database(error.to_string()),
        }
    }
}

fn lacks_room(error: &rusqlite::Error) -> bool {
    use rusqlite::ffi::{SQLITE_FULL, SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE};
    let code = error.sqlite_error().map(|error| error.extended_code.get());
    matches!(code, Some(SQLITE_FULL | SQLITE_IOERR_WRITE | SQLITE_IOERR_SHMSIZE))
}

impl From<GraphError> for Error {
    fn from(error: GraphError) -> Self {
        match error {
            GraphError::Database(error) => error.into(),
            GraphError::Invalid(message) => Self::Invalid(message),
            error => Self::Graph(error),
        }
    }
}

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        Self::Index(error.to_string())
    }
}

/// Names what failed, where `?` alone would blame the wrong thing or nothing.
pub(crate) trait Blame<T> {
    /// A fault in derived data, which can be thrown away and made again.
    fn in_index(self) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> Blame<T> for Result<T, E> {
    fn in_index(self) -> Result<T> {
        self.map_err(|error| {
            // Hours of embedding must not be thrown away for want of room.
            let is_full = (&error as &dyn std::error::Error).downcast_ref().is_some_and(lacks_room);
            if is_full { Error::Full } else { Error::Index(error.to_string()) }
        })
    }
}

/// For `map_err`: an I/O fault at `path`.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}
