//! Every rule that finds something in a session, behind one trait. To add one, write a file like
//! `extractors/languages.rs`, name it in the list, and raise [`VERSION`].

mod changes;
mod commands;
mod commits;
mod fixes;
mod installs;
mod languages;
mod manifest_edits;
mod topics;

use loci_core::{Finding, Result};

use crate::session::Session;

/// Raise it when a rule changes: all is then derived again.
pub const VERSION: u32 = 1;

trait Extractor {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>>;
}

const EXTRACTORS: &[&dyn Extractor] = &[
    &changes::Changes,
    &commands::Commands,
    &commits::Commits,
    &fixes::Fixes,
    &installs::Installs,
    &languages::Languages,
    &manifest_edits::ManifestEdits,
    &topics::Topics,
];

pub fn extract(session: &Session) -> Result<Vec<Finding>> {
    let all = EXTRACTORS.iter().map(|extractor| extractor.extract(session));
    Ok(all.collect::<Result<Vec<_>>>()?.concat())
}
