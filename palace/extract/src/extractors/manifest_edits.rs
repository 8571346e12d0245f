//! What an edit to one of the project's manifests added, changed and removed. Reading one says nothing.

use std::collections::{BTreeSet, HashMap};

use loci_core::{Change, Declared, Finding, Relation, Result};

use super::Extractor;
use crate::manifests::{is_own, read, read_part};
use crate::session::{Edited, Event, Session};

pub(super) struct ManifestEdits;

impl Extractor for ManifestEdits {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let (mut texts, mut findings) = (HashMap::<&str, String>::new(), Vec::new());
        for event in &session.events {
            let Edited { call, at, path, change } = match event {
                Event::Saw { path, text } => {
                    texts.insert(path, text.clone());
                    continue;
                }
                Event::Edited(edit) if is_own(&edit.path) && !session.is_in_a_clone(&edit.path) => {
                    edit
                }
                _ => continue,
            };
            let before = texts.remove(path.as_str());
            let after = match (change, &before) {
                (Change::Write(text), _) => Some(text.clone()),
                (Change::Replace { old, new }, Some(text)) if text.contains(old) => {
                    Some(text.replacen(old, new, 1))
                }
                _ => None,
            };
            let whole = |text: &Option<String>| read(path, text.as_ref()?);
            let (old, new) = match (whole(&before), whole(&after), change) {
                (Some(old), Some(new), _) => (old, new),
                (None, Some(new), Change::Write(_)) => (BTreeSet::new(), new),
                (.., Change::Replace { old, new }) => (read_part(path, old), read_part(path, new)),
                _ => Default::default(),
            };
            texts.extend(after.map(|text| (path.as_str(), text)));

            let finding = |it: &Declared, weight| Finding {
                detail: it.version.clone(),
                weight,
                ..Finding::new(it.relation, &it.name, *at, vec![*call])
            };
            let is_kept = |gone: &&Declared| {
                new.iter().any(|it| (it.relation, &it.name) == (gone.relation, &gone.name))
            };
            findings.extend(old.iter().filter(|it| !is_kept(it)).map(|it| finding(it, 0)));
            findings.extend(new.difference(&old).map(|it| finding(it, 1)));
        }
        // Managers are told by their use.
        findings.retain(|finding| finding.relation != Relation::PackageManager);
        Ok(findings)
    }
}
