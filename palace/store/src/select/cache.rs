//! The drawers that a selection keeps.
//!
//! An agent searches the same wing again and again, and listing a large one costs as much as the
//! search. So the last few answers are kept, and mended from the journal.

use loci_core::{DrawerNo, Result};
use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::saved::Saved;
use crate::db::Store;
use crate::drawer_set::DrawerSet;
use crate::journal;
use crate::selection::{Answer, Selection};
use crate::sql::{Queries, json_list};

const MOST_ANSWERS: usize = 32;
/// Past this many journal entries, asking again is as quick as mending.
const MOST_CHANGES: u64 = 2000;

/// So many are listed in a millisecond, and so many mended.
const FEW_DRAWERS: usize = 4000;
const FEW_CHANGES: u64 = 50;

pub fn drawer_set(store: &Store, selection: &Selection) -> Result<DrawerSet> {
    // A fork joins drawers to its thread without a change to any of them.
    if selection.thread().is_some() {
        return afresh(store, selection);
    }
    let mut answers = store.answers.0.borrow_mut();
    let earlier = answers.iter().position(|answer| answer.selection == *selection);
    // Before reading, so that a change in between is seen the next time.
    let mark = journal::head_mark(store)?;
    let mended = earlier.and_then(|at| answers.remove(at)).map(|answer| mend(store, answer));
    let drawers = match mended.transpose()?.flatten() {
        Some(drawers) => drawers,
        None => afresh(store, selection)?,
    };
    answers.truncate(MOST_ANSWERS - 1);
    answers.push_front(Answer { selection: selection.clone(), mark, drawers: drawers.clone() });
    Ok(drawers)
}

/// The same for a hook, whose process is gone before the next prompt. A large answer is kept on disk.
pub fn lasting_drawer_set(store: &Store, selection: &Selection) -> Result<DrawerSet> {
    let (file, head) = (Saved::of(store, selection), journal::head_mark(store)?);
    if let Some((mark, drawers)) = file.read()
        && let Some(drawers) = mend(store, Answer { selection: selection.clone(), mark, drawers })?
    {
        if head.seq.saturating_sub(mark.seq) > FEW_CHANGES {
            file.write(head, &drawers);
        }
        return Ok(drawers);
    }
    let drawers = drawer_set(store, selection)?;
    if drawers.iter().nth(FEW_DRAWERS).is_some() {
        file.write(head, &drawers);
    }
    Ok(drawers)
}

fn afresh(store: &Store, selection: &Selection) -> Result<DrawerSet> {
    let sql = format!("SELECT drawer_set(no) FROM drawers d WHERE {}", selection.sql());
    Ok(store.db.value(&sql, selection.params())?.unwrap_or_default())
}

fn mend(
    store: &Store,
    Answer { selection, mark, mut drawers }: Answer,
) -> Result<Option<DrawerSet>> {
    let Some(changed) = journal::changed_drawers(store, mark, MOST_CHANGES)? else {
        return Ok(None);
    };
    if !changed.is_empty() {
        let kept = among(store, &selection, &changed)?;
        changed.into_iter().for_each(|no| drawers.set(no, kept.contains(no)));
    }
    Ok(Some(drawers))
}

/// Those of a few drawers that are selected.
pub fn among(store: &Store, selection: &Selection, drawers: &[DrawerNo]) -> Result<DrawerSet> {
    let sql = format!(
        "SELECT d.no FROM json_each(?) few CROSS JOIN drawers d NOT INDEXED ON d.no = few.value WHERE {}",
        selection.sql()
    );
    let few = Value::from(json_list(drawers.iter().map(|no| no.0)));
    let params = params_from_iter(std::iter::once(&few).chain(&selection.values));
    Ok(store.db.rows(&sql, params, |row| row.get(0))?.into_iter().collect())
}
