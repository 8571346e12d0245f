//! Where a remote is: a folder, or a PostgreSQL server.

use std::fmt;
use std::path::{Path, PathBuf};

use loci_core::{Error, Result, at};

use crate::postgres::{Server, is_connection_string};

/// It prints without a password.
#[derive(Clone)]
pub enum Address {
    Folder(PathBuf),
    Postgres(Server),
}

impl Address {
    /// A relative path is taken from `base`.
    pub fn parse(text: &str, base: &Path) -> Result<Self> {
        let (text, lower) = (text.trim(), text.trim().to_lowercase());
        if is_connection_string(text) {
            return Server::parse(text).map(Self::Postgres);
        }
        // It is not repeated, since it may have a password.
        if text.is_empty()
            || ["://", "password=", "postgres:", "postgresql:"]
                .iter()
                .any(|sign| lower.contains(sign))
        {
            return Err(Error::invalid(
                "that is no remote's address; give a folder, or postgres://USER@HOST/DATABASE",
            ));
        }
        let in_home = Path::new(text).strip_prefix("~").ok().zip(std::env::home_dir());
        let path = in_home.map_or_else(|| base.join(text), |(rest, home)| home.join(rest));
        let path = std::path::absolute(&path).map_err(at(&path))?;
        // The ledger knows it by its path, which must be the same before it is made and after.
        let real = path.ancestors().find_map(|known| {
            Some(
                dunce::canonicalize(known)
                    .ok()?
                    .join(path.strip_prefix(known).ok()?)
                    .components()
                    .collect(),
            )
        });
        Ok(Self::Folder(real.unwrap_or(path)))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Postgres(server) => server.fmt(f),
        }
    }
}
