//! Every way in which an operation fails. Callers tell them apart by variant, never by their words.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use loci_graph::GraphError;
use rusqlite::ErrorCode;

use crate::message;
use crate::messages::{Hint, Message};

/// What went wrong. Each has a cause and a next step.
#[derive(Debug)]
pub enum Error {
    Io {
        path: PathBuf,
        cause: io::Error,
    },
    Busy,
    Damaged(String),
    Full,
    ReadOnly(PathBuf),
    Replaced,
    /// On Windows, which replaces no file that is open.
    InUse,
    Database(String),
    NotAPalace(PathBuf),
    TooNew {
        found: usize,
        known: usize,
    },
    NoPalace(PathBuf),
    Config {
        path: PathBuf,
        cause: String,
    },
    /// A fault in derived data, which can be thrown away and made again.
    Index(String),
    /// The models crate's own error. It costs a search only its meaning.
    Model(Box<dyn std::error::Error + Send + Sync>),
    NoSuchDrawer(String),
    AmbiguousId {
        prefix: String,
        first: String,
        second: String,
    },
    /// Another process has moved the source's bookmark.
    Overtaken,
    Graph(GraphError),
    /// What the request names is not there, or not as it must be.
    NotFound(Message),
    /// The request is at fault, whatever the palace holds.
    Invalid(Message),
    Remote(Message),
    /// Another program's file, or an export, cannot be used.
    Unreadable(Message),
}

impl Error {
    pub fn invalid(message: impl Into<Message>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn not_found(message: impl Into<Message>) -> Self {
        Self::NotFound(message.into())
    }

    pub fn remote(message: impl Into<Message>) -> Self {
        Self::Remote(message.into())
    }

    pub fn model(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Model(Box::new(cause))
    }

    pub fn ambiguous(prefix: &str, first: impl ToString, second: impl ToString) -> Self {
        Self::AmbiguousId {
            prefix: prefix.to_owned(),
            first: first.to_string(),
            second: second.to_string(),
        }
    }

    /// What happened, without what follows from it.
    pub fn cause(&self) -> Message {
        match self {
            Self::Io { path, cause } => format!("cannot use {}: {cause}", path.display()).into(),
            Self::Busy => "the palace stayed locked by another process".into(),
            Self::Damaged(cause) => message!("palace.db is damaged ({cause})"),
            Self::Full => "the disk is full or a file is at its size limit".into(),
            Self::ReadOnly(path) => format!("{} is read-only", path.display()).into(),
            Self::Replaced => "palace.db was replaced while this ran".into(),
            Self::InUse => "palace.db is open in another program".into(),
            Self::Database(cause) => message!("palace.db failed: {cause}"),
            Self::NotAPalace(path) => format!("{} is not a palace", path.display()).into(),
            Self::TooNew { found, known } => message!(
                "this palace has format {found}, and this version of Loci knows formats up to {known}"
            ),
            Self::NoPalace(path) => format!("there is no palace at {} yet", path.display()).into(),
            Self::Config { path, cause } => format!("{}: {cause}", path.display()).into(),
            Self::Index(cause) => message!("the index failed: {cause}"),
            Self::Model(cause) => cause.to_string().into(),
            Self::NoSuchDrawer(id) => message!("no drawer has the id {id:?}"),
            Self::AmbiguousId { prefix, first, second } => {
                message!("{prefix:?} begins several ids, such as {first} and {second}")
            }
            Self::Overtaken => "another process filed part of this source meanwhile".into(),
            Self::Graph(cause) => cause.to_string().into(),
            Self::NotFound(message)
            | Self::Invalid(message)
            | Self::Remote(message)
            | Self::Unreadable(message) => message.clone(),
        }
    }

    /// The cause, and the next step.
    pub fn message(&self) -> Message {
        self.cause().then(match self {
            Self::Io { .. } => "; check the path, its permissions and the free space".into(),
            Self::Busy => "; try again when that has finished".into(),
            Self::Damaged(_) => message!("; ", Hint::RunDoctor, " salvages it, or `loci restore` a backup"),
            Self::Full => ", so that was not written; all that was filed before is kept. Make room, and try again".into(),
            Self::ReadOnly(_) => ", so nothing was written; make it writable, and try again".into(),
            Self::Replaced => ", so nothing was written; try again".into(),
            Self::InUse => ", so nothing was changed; close your agents and `loci serve`, and try again".into(),
            Self::Database(_) => "; check the palace's permissions and the free space".into(),
            Self::NotAPalace(_) => "; name another folder with --palace".into(),
            Self::TooNew { .. } => "; upgrade Loci, or if you have, restart this program".into(),
            Self::NoPalace(_) => message!("; ", Hint::FileSomething, " creates it"),
            Self::Config { .. } => "; correct or remove that file".into(),
            Self::Index(_) => message!("; check the free space, and run ", Hint::RunDoctor, ""),
            Self::NoSuchDrawer(_) => message!("; ", Hint::FindIds, ", and a remote hit can only be read until its wing is synced"),
            Self::AmbiguousId { .. } => "; give more of it".into(),
            Self::Overtaken => "; read it again from its bookmark".into(),
            _ => Message::default(),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message().fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Message {
    fn from(error: Error) -> Self {
        error.message()
    }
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
            GraphError::Invalid(message) => Self::invalid(message),
            error => Self::Graph(error),
        }
    }
}

/// Names what failed, where `?` alone would blame the wrong thing or nothing.
pub trait IndexFault<T> {
    /// A fault in derived data, which can be thrown away and made again.
    fn in_index(self) -> Result<T>;
}

impl<T, E: std::error::Error + 'static> IndexFault<T> for Result<T, E> {
    fn in_index(self) -> Result<T> {
        self.map_err(|error| {
            // Hours of embedding must not be thrown away for want of room.
            let is_full = (&error as &dyn std::error::Error).downcast_ref().is_some_and(lacks_room);
            if is_full { Error::Full } else { Error::Index(error.to_string()) }
        })
    }
}

/// For `map_err`: an I/O fault at `path`.
pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { path: path.to_owned(), cause }
}
