//! A small map of the latest records, for a reader's state.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// How far back a record is looked for. It bounds a bookmark's size.
const REMEMBERED: usize = 128;

/// The latest of many pairs.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Recent<T>(VecDeque<(String, T)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Recent<T> {
    pub(crate) fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().rev().find(|(held, _)| held == key).map(|(_, value)| value)
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<T> {
        let at = self.0.iter().rposition(|(held, _)| held == key)?;
        self.0.remove(at).map(|(_, value)| value)
    }

    pub(crate) fn put(&mut self, key: &str, value: T) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back((key.to_owned(), value));
    }
}
