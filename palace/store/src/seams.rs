//! Finding and keeping the secrets that lie across neighbours in a thread. They are kept, so that reading
//! a drawer reads no other, and one half stays masked when the other is forgotten.

use std::rc::Rc;

use loci_core::{DrawerNo, Result, Seams};
use rusqlite::params;

use crate::codec;
use crate::db::{Store, Writer};
use crate::sql::Queries;

/// How many drawers one secret is followed through.
const MOST_PIECES: usize = 128;

/// Reads the texts at seams. Drawers are mostly searched in their order, so it keeps the last.
pub(crate) struct Finder<'a> {
    store: &'a Store,
    last: Option<(DrawerNo, Option<Rc<str>>)>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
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
            if !kept(self.store, no)?.is_empty()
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
    pub(crate) fn around(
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

pub(crate) fn kept(store: &Store, no: DrawerNo) -> Result<Seams> {
    let json: Option<String> = store.db.value("SELECT parts FROM seams WHERE drawer = ?", [no])?;
    Ok(json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default())
}

/// The last drawer that has been searched, if there are others after it.
pub(crate) fn searched_to(store: &Store) -> Result<Option<DrawerNo>> {
    Ok(store
        .db
        .value("SELECT last FROM seam_search WHERE last < (SELECT max(no) FROM drawers)", [])?)
}

/// Also those that have not been kept yet.
pub(crate) fn of(store: &Store, no: DrawerNo) -> Result<Seams> {
    let mut seams = kept(store, no)?;
    if searched_to(store)?.is_some() {
        let found = Finder::new(store).around(no, |_| false)?;
        found.iter().filter(|(of, _)| *of == no).for_each(|(_, found)| _ = seams.add(found));
    }
    Ok(seams)
}

/// Returns whether any was new.
pub(crate) fn keep(writer: &Writer, no: DrawerNo, found: &Seams) -> Result<bool> {
    let mut seams = kept(writer, no)?;
    let is_new = seams.add(found);
    if is_new {
        writer.db.run(
            "INSERT OR REPLACE INTO seams VALUES (?, ?)",
            params![no, serde_json::json!(seams).to_string()],
        )?;
    }
    Ok(is_new)
}
