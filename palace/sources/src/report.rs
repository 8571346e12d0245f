//! What an import has to tell.

use std::collections::BTreeMap;

use loci_core::{Filed, Warnings};
use serde::Serialize;

use crate::parsed::Parsed;
use crate::skip::Skip;

const WARNINGS_PER_FILE: usize = 20;

/// What an import did.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub added: u64,
    pub unchanged: u64,
    pub revised: u64,
    /// Sections that their documents no longer have.
    pub retired: u64,
    /// Removed, since an older reader misread them or they have been marked private.
    pub withdrawn: u64,
    /// Filed without a private span.
    pub redacted: u64,
    pub skipped: BTreeMap<Skip, u64>,
    /// Files in a known format.
    pub files: u64,
    /// The commits that were read from repositories.
    pub commits: u64,
    /// Files and folders that could not be read.
    pub failed: u64,
    /// Other files that were found in the folders.
    pub ignored: u64,
    /// Less than the files' size where they had been filed before.
    pub bytes_read: u64,
    pub warnings: Warnings,
    /// Those of the warnings that mean that something said was not filed, or not understood.
    #[serde(skip)]
    pub losses: Vec<String>,
    /// What must be told even of a reading that no one asked for.
    #[serde(skip)]
    pub notices: Vec<String>,
    /// How many of the added lie before where their sources had been read to.
    #[serde(skip)]
    pub missed: u64,
}

impl Report {
    pub fn fail(&mut self, warning: String) {
        self.failed += 1;
        self.losses.push(warning.clone());
        self.warnings.push(warning);
    }

    /// Takes in what a reading that no one asked for has changed.
    pub fn add(&mut self, other: Self) {
        self.added += other.added;
        self.revised += other.revised;
        self.withdrawn += other.withdrawn;
        self.warnings.extend(other.notices);
    }

    /// Takes in all that the filing of a repository's commits has to tell.
    pub fn include(&mut self, other: Self) {
        let Self { added, unchanged, revised, redacted, commits, skipped, warnings, .. } = other;
        self.commits += commits;
        self.count(
            Filed { added, unchanged, revised, redacted, warnings, ..Filed::default() },
            skipped,
        );
    }

    pub fn skip(&mut self, why: Skip) {
        *self.skipped.entry(why).or_default() += 1;
    }

    pub(super) fn take(&mut self, warnings: FileWarnings) {
        let FileWarnings { name, lines, more, first_loss, .. } = warnings;
        self.losses.extend(first_loss);
        self.warnings.extend(lines);
        self.warnings.extend((more > 0).then(|| format!("{name}: {more} more lines with faults")));
    }

    pub fn count(&mut self, filed: Filed, skipped: BTreeMap<Skip, u64>) {
        self.added += filed.added;
        self.unchanged += filed.unchanged;
        self.revised += filed.revised;
        self.withdrawn += filed.withdrawn;
        self.retired += filed.retired;
        self.redacted += filed.redacted;
        for (why, count) in skipped
            .into_iter()
            .chain([(Skip::Private, filed.private), (Skip::Forgotten, filed.forgotten)])
        {
            if count > 0 {
                *self.skipped.entry(why).or_default() += count;
            }
        }
        for warning in filed.warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// One file's warnings, of which a damaged file could give thousands.
#[derive(Default)]
pub(crate) struct FileWarnings {
    name: String,
    /// The file within an archive.
    member: String,
    lines: Vec<String>,
    more: u64,
    first_loss: Option<String>,
}

impl FileWarnings {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(super) fn enter(&mut self, member: &str) {
        self.member = format!("/{member}");
    }

    /// `place` is a line's number, an item's, or empty.
    fn placed(&self, place: &str, message: &str) -> String {
        let colon = if place.is_empty() { "" } else { ":" };
        format!("{}{}{colon}{place}: {message}", self.name, self.member)
    }

    pub(super) fn add(&mut self, place: &str, message: &str) {
        if self.lines.len() < WARNINGS_PER_FILE {
            self.lines.push(self.placed(place, message));
        } else {
            self.more += 1;
        }
    }

    /// Takes how the reading of a record went, and the reader's remarks on it.
    pub(super) fn note(&mut self, place: &str, outcome: Result<(), String>, parsed: &mut Parsed) {
        parsed.remarks.drain(..).for_each(|remark| self.add(place, &remark));
        for unknown in std::mem::take(&mut parsed.unknown) {
            self.first_loss = self.first_loss.take().or(Some(self.placed(place, &unknown)));
            self.add(place, &unknown);
        }
        if let Err(cause) = outcome {
            parsed.skip(Skip::Unreadable);
            let noun = if place.starts_with("item") { "item" } else { "line" };
            let message = format!("{cause}; skipped until the {noun} is corrected");
            self.first_loss = self.first_loss.take().or(Some(self.placed(place, &message)));
            self.add(place, &message);
        }
    }
}
