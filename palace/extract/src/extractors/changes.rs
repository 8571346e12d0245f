//! Which files a conversation changed, and which it renamed.

use std::collections::BTreeMap;

use loci_core::{Change, Finding, Relation, Result, file_name};

use super::Extractor;
use crate::session::{Edited, Session};

pub(super) struct Changes;

impl Extractor for Changes {
    fn extract(&self, session: &Session) -> Result<Vec<Finding>> {
        let (mut files, mut renames) = (BTreeMap::<&str, Finding>::new(), Vec::new());
        for Edited { call, at, path, change } in session.edits() {
            let about = |relation| Finding {
                key: file_name(path).to_owned(),
                ..Finding::new(relation, path, *at, vec![*call])
            };
            if let Change::MovedFrom(old) = change {
                renames.push(Finding { detail: Some(old.clone()), ..about(Relation::Renamed) });
            }
            let file = files.entry(path).or_insert_with(|| about(Relation::Changed));
            file.evidence
                .extend(file.evidence.last().is_some_and(|last| last != call).then_some(*call));
        }
        Ok(files.into_values().chain(renames).collect())
    }
}
