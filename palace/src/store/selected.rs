//! The drawers that a selection keeps.
//!
//! An agent searches the same wing again and again, and listing a large one costs as much as the
//! search. So the last few answers are kept, and mended from the journal.

use std::cell::RefCell;
use std::collections::VecDeque;

use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::select::json_list;
use super::{DrawerSet, Queries, Selection, Store, Watermark};
use crate::error::Result;
use crate::id::DrawerNo;

const MOST_ANSWERS: usize = 32;
/// Past this many journal entries, asking again is as quick as mending.
const MOST_CHANGES: u64 = 2000;

/// The most recently used first.
#[derive(Default)]
pub(super) struct Answers(RefCell<VecDeque<Answer>>);

struct Answer {
    selection: Selection,
    mark: Watermark,
    drawers: DrawerSet,
}

impl Store {
    pub(crate) fn selected(&self, selection: &Selection) -> Result<DrawerSet> {
        // A fork joins drawers to its thread without a change to any of them.
        if selection.thread().is_some() {
            return self.select_afresh(selection);
        }
        let mut answers = self.answers.0.borrow_mut();
        let earlier = answers.iter().position(|answer| answer.selection == *selection);
        // Before reading, so that a change in between is seen the next time.
        let mark = self.head_mark()?;
        let mended = earlier.and_then(|at| answers.remove(at)).map(|answer| self.mend(answer));
        let drawers = match mended.transpose()?.flatten() {
            Some(drawers) => drawers,
            None => self.select_afresh(selection)?,
        };
        answers.truncate(MOST_ANSWERS - 1);
        answers.push_front(Answer { selection: selection.clone(), mark, drawers: drawers.clone() });
        Ok(drawers)
    }

    fn select_afresh(&self, selection: &Selection) -> Result<DrawerSet> {
        let sql = format!("SELECT drawer_set(no) FROM drawers d WHERE {}", selection.sql());
        Ok(self.db.value(&sql, selection.params())?.unwrap_or_default())
    }

    fn mend(&self, Answer { selection, mark, mut drawers }: Answer) -> Result<Option<DrawerSet>> {
        let Some(changed) = self.changed_drawers(mark, MOST_CHANGES)? else { return Ok(None) };
        if !changed.is_empty() {
            let kept = self.selected_among(&selection, &changed)?;
            changed.into_iter().for_each(|no| drawers.set(no, kept.contains(no)));
        }
        Ok(Some(drawers))
    }

    /// Those of a few drawers that are selected.
    pub(crate) fn selected_among(
        &self,
        selection: &Selection,
        drawers: &[DrawerNo],
    ) -> Result<DrawerSet> {
        let sql = format!(
            "SELECT d.no FROM json_each(?) few CROSS JOIN drawers d NOT INDEXED ON d.no = few.value WHERE {}",
            selection.sql()
        );
        let few = Value::from(json_list(drawers.iter().map(|no| no.0)));
        let params = params_from_iter(std::iter::once(&few).chain(&selection.values));
        Ok(self.db.rows(&sql, params, |row| row.get(0))?.into_iter().collect())
    }
}
