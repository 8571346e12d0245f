//! The languages that a project is written in: those of which a conversation edited several files.

use std::collections::BTreeMap;

use loci_core::{Change, Finding, Relation, Result};

use super::Extractor;
use crate::is_in;
use crate::session::{Edited, Session};

/// One file may be a throwaway script.
const FEWEST_FILES: usize = 2;

const LANGUAGES: [(&str, &str); 16] = [
    ("Rust", "rs"),
    ("Go", "go"),
    ("Python", "py"),
    ("TypeScript", "ts tsx mts"),
    ("JavaScript", "js jsx mjs cjs"),
    ("Java", "java"),
    ("Kotlin", "kt"),
    ("Swift", "swift"),
    ("Ruby", "rb"),
    ("PHP", "php"),
    ("C#", "cs"),
    ("C", "c"),
    ("C++", "cc cpp cxx hpp"),
    ("Elixir", "ex exs"),
    ("Dart", "dart"),
    ("Zig", "zig"),
];

pub(super) struct Languages;

impl Extractor for Languages {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let mut files: BTreeMap<&str, BTreeMap<&str, &Edited>> = BTreeMap::new();
        for edit in session
            .edits()
            .filter(|it| it.change != Change::Delete && !loci_core::is_absolute(&it.path))
        {
            // `vite.config.js` says nothing of the project's own code.
            let extension = edit
                .path
                .rsplit_once('.')
                .filter(|(stem, _)| !stem.ends_with("config"))
                .map(|(_, it)| it);
            if let Some((language, _)) =
                LANGUAGES.iter().find(|(_, known)| extension.is_some_and(|it| is_in(known, it)))
            {
                files.entry(language).or_default().entry(&edit.path).or_insert(edit);
            }
        }
        let findings = files.into_iter().filter_map(|(language, files)| {
            let mut edits: Vec<&Edited> = files.into_values().collect();
            edits.sort_by_key(|edit| edit.at);
            let first = edits.get(..FEWEST_FILES)?;
            Some(Finding::new(
                Relation::WrittenIn,
                language,
                first[0].at,
                first.iter().map(|edit| edit.call).collect(),
            ))
        });
        Ok(findings.collect())
    }
}
