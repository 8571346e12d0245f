//! Finding and keeping the secrets that lie across neighbours in a thread. They are kept, so that reading
//! a drawer reads no other, and one half stays masked when the other is forgotten.

mod names;

use std::collections::HashSet;
use std::rc::Rc;

use rusqlite::params;

use super::journal::Change;
use super::{Queries, Store, Writer, codec};
use crate::error::Result;
use crate::id::DrawerNo;
use crate::privacy::Seams;

/// How many drawers a transaction searches besides its own, of those that an earlier release filed.
const BACKLOG_SHARE: u64 = 1000;

/// How many drawers one secret is followed through.
const MOST_PIECES: usize = 128;

/// Reads the texts at seams. Drawers are mostly searched in their order, so it keeps the last.
struct Finder<'a> {
    store: &'a Store,
    last: Option<(DrawerNo, Option<Rc<str>>)>,
}

impl<'a> Finder<'a> {
    fn new(store: &'a Store) -> Self {
        Self { store, last: None }
    }

    /// None of a call, which is whole JSON, and of a row that is damaged.
    fn text(&self, no: DrawerNo) -> Result<Option<Rc<str>>> {
        if let Some((_, text)) = self.last.as_ref().filter(|(last, _)| *last == no) {
            return Ok(text.clone());
        }
        let sql = "SELECT codec, body FROM drawers CROSS JOIN texts ON drawer = no WHERE no = ? AND voice <> 'tool_call'";
        Ok(self.store.db.row(sql, [no], |row| Ok(codec::text(row).ok()))?.flatten().map(Rc::from))
    }

    /// Those before and after it in each of its threads: the nearest, and the nearest that is not abandoned.
    fn neighbours(&self, no: DrawerNo) -> Result<[Vec<DrawerNo>; 2]> {
        let sql = "SELECT (SELECT drawer FROM members WHERE thread = m.thread AND position < m.position ORDER BY position DESC),
                          (SELECT drawer FROM members WHERE thread = m.thread AND position < m.position AND NOT abandoned ORDER BY position DESC),
                          (SELECT drawer FROM members WHERE thread = m.thread AND position > m.position ORDER BY position),
                          (SELECT drawer FROM members WHERE thread = m.thread AND position > m.position AND NOT abandoned ORDER BY position)
                   FROM members m WHERE drawer = ?";
        let mut sides = [Vec::new(), Vec::new()];
        self.store.db.rows(sql, [no], |row| {
            (0..4).try_for_each(|at| {
                let (side, near) = (&mut sides[at / 2], row.get::<_, Option<DrawerNo>>(at)?);
                side.extend(near.filter(|near| !side.contains(near)));
                Ok(())
            })
        })?;
        Ok(sides)
    }

    /// The texts before one that a secret runs into, since a key is known by its opening.
    fn earlier(&self, mut no: DrawerNo) -> Result<String> {
        let mut earlier = String::new();
        for _ in 0..MOST_PIECES {
            if !self.store.kept_seams(no)?.is_empty()
                && let Some(&before) = self.neighbours(no)?[0].first()
                && let Some(text) = self.text(before)?
            {
                earlier.insert_str(0, &text);
                no = before;
            } else {
                break;
            }
        }
        Ok(earlier)
    }

    /// What a drawer and its neighbours hide. `is_due` spares those after it that will be searched anyway.
    fn around(
        &mut self,
        no: DrawerNo,
        is_due: impl Fn(DrawerNo) -> bool,
    ) -> Result<Vec<(DrawerNo, Seams)>> {
        let (own, mut found) = (self.text(no)?, Vec::new());
        if let Some(text) = &own {
            let [before, after] = self.neighbours(no)?;
            let pairs = before.into_iter().map(|before| [before, no]);
            for pair in pairs
                .chain(after.into_iter().filter(|after| !is_due(*after)).map(|after| [no, after]))
            {
                let read =
                    |drawer| if drawer == no { Ok(Some(text.clone())) } else { self.text(drawer) };
                if let Some((first, second)) = read(pair[0])?.zip(read(pair[1])?) {
                    let seams = Seams::between(&self.earlier(pair[0])?, &first, &second);
                    found
                        .extend(pair.into_iter().zip(seams).filter(|(_, seams)| !seams.is_empty()));
                }
            }
        }
        self.last = Some((no, own));
        Ok(found)
    }
}

impl Store {
    pub(super) fn kept_seams(&self, no: DrawerNo) -> Result<Seams> {
        let json: Option<String> =
            self.db.value("SELECT parts FROM seams WHERE drawer = ?", [no])?;
        Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
    }

    /// The last drawer that has been searched, if there are others after it.
    fn searched_to(&self) -> Result<Option<DrawerNo>> {
        Ok(self
            .db
            .value("SELECT last FROM seam_search WHERE last < (SELECT max(no) FROM drawers)", [])?)
    }

    /// Also those that have not been kept yet.
    pub(super) fn seams(&self, no: DrawerNo) -> Result<Seams> {
        let mut seams = self.kept_seams(no)?;
        if self.searched_to()?.is_some() {
            let found = Finder::new(self).around(no, |_| false)?;
            found.iter().filter(|(of, _)| *of == no).for_each(|(_, found)| _ = seams.add(found));
        }
        Ok(seams)
    }

    /// Searches what an earlier release has filed, or a salvage has copied. Each commit does its share.
    pub(crate) fn finish_seams(&self) -> Result<()> {
        while self.searched_to()?.is_some() {
            self.change(|_| Ok(()))?;
        }
        Ok(())
    }
}

impl Writer<'_> {
    /// Returns whether any was new.
    pub(super) fn keep_seams(&self, no: DrawerNo, found: &Seams) -> Result<bool> {
        let mut seams = self.kept_seams(no)?;
        let is_new = seams.add(found);
        if is_new {
            self.db.run(
                "INSERT OR REPLACE INTO seams VALUES (?, ?)",
                params![no, serde_json::json!(seams).to_string()],
            )?;
        }
        Ok(is_new)
    }

    /// Searches the drawers that got their texts after this entry of the journal.
    pub(super) fn find_seams(&self, after: u64) -> Result<()> {
        let sql = "SELECT d.no FROM journal j CROSS JOIN drawers d ON d.id = j.key WHERE seq > ? AND kind = ?";
        let written: Vec<DrawerNo> =
            self.db.rows(sql, params![after, Change::Text], |row| row.get(0))?;
        let (last, mut queue) = (self.searched_to()?, Vec::new());
        if let Some(last) = last {
            let sql = "SELECT no FROM drawers WHERE no > ? ORDER BY no LIMIT ?";
            queue =
                self.db.rows(sql, params![last, written.len() as u64 + BACKLOG_SHARE], |row| {
                    row.get(0)
                })?;
            self.db.run("UPDATE seam_search SET last = ?", [queue.last()])?;
        }
        let is_unsearched = |no: &DrawerNo| last.is_some_and(|last| *no > last);
        let unseen: HashSet<DrawerNo> = written.iter().copied().filter(is_unsearched).collect();
        queue.extend(written.into_iter().filter(|no| !is_unsearched(no)));
        queue.reverse();

        let (mut finder, mut found) = (Finder::new(self), Vec::new());
        while let Some(no) = queue.pop() {
            for (drawer, seams) in finder.around(no, |after| after > no && is_unsearched(&after))? {
                if self.keep_seams(drawer, &seams)? {
                    // The secret may go on into its other neighbour.
                    queue.push(drawer);
                    found.push(drawer);
                }
            }
        }
        if found.is_empty() {
            return Ok(());
        }
        let before = self.journal_head()?;
        self.unname_seams(&found)?;
        self.mark_redone(before)?;
        // The others have been indexed, and perhaps sent, with their part of the secret.
        found.retain(|drawer| !unseen.contains(drawer));
        for id in self.ids(&found)? {
            let before = self.journal_head()?;
            self.record(Change::Text, id.0)?;
            self.erase_traces(id, before)?;
        }
        Ok(())
    }
}
