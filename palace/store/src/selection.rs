//! A [`loci_core::Filter`] as conditions on drawers. Users' words only ever travel as parameters.

use std::cell::RefCell;
use std::collections::VecDeque;

use loci_core::{DrawerNo, Message, ThreadNo, Warnings};
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use crate::drawer_set::DrawerSet;
use crate::sql::json_list;
use crate::watermark::Watermark;

/// Conditions on `drawers d`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection {
    pub(crate) conditions: Vec<String>,
    pub values: Vec<Value>,
    pub(crate) thread: Option<ThreadNo>,
    pub warnings: Warnings,
}

impl Selection {
    pub fn keeps_all(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Keeps only what people and agents said to each other.
    pub fn only_prose(&mut self) {
        self.conditions.push(
            "d.register <> 'traffic' AND d.voice NOT IN ('prompt', 'document', 'tool_result')"
                .to_owned(),
        );
    }

    /// Keeps only these drawers, unless there are none.
    pub fn only(&mut self, drawers: &[DrawerNo]) {
        let list = (!drawers.is_empty()).then(|| json_list(drawers.iter().map(|no| no.0)));
        self.any_of("d.no IN (SELECT value FROM json_each(?))", list);
    }

    pub fn sql(&self) -> String {
        if self.keeps_all() { "true".to_owned() } else { self.conditions.join(" AND ") }
    }

    pub fn params(&self) -> impl rusqlite::Params {
        params_from_iter(&self.values)
    }

    pub fn thread(&self) -> Option<ThreadNo> {
        self.thread
    }

    /// Adds `condition`, whose one `?` stands for the list of `values`, unless there are none.
    pub(crate) fn any_of<T: Into<Value>>(
        &mut self,
        condition: &str,
        values: impl IntoIterator<Item = T>,
    ) {
        let before = self.values.len();
        self.values.extend(values.into_iter().map(Into::into));
        if self.values.len() > before {
            self.conditions
                .push(condition.replace('?', &vec!["?"; self.values.len() - before].join(", ")));
        }
    }

    pub(crate) fn nothing(&mut self, warning: Message) {
        self.conditions.push("false".to_owned());
        self.warnings.push(warning);
    }
}

/// The most recently used first.
#[derive(Default)]
pub(crate) struct Answers(pub(crate) RefCell<VecDeque<Answer>>);

pub(crate) struct Answer {
    pub(crate) selection: Selection,
    pub(crate) mark: Watermark,
    pub(crate) drawers: DrawerSet,
}
